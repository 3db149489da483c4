//! Plans `mma.hip`, for warp-level tensor cores: NVIDIA's `mma.sync`, and AMD's MFMA and WMMA.

use anyroc_core::config::CONFIG;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use super::access::BoundsCheck;
use super::{A, B, Contraction, Dim, Launcher, Schedule};
use crate::arch::TensorCores;
use crate::jit::source::{Source, Specialisation, twin};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;

const SOURCE: Source = Source::new("mma", "contraction/mma.hip");

/// The M and the largest N of a warp's tile.
const WARP_TILE: usize = 32;
/// The K of one main-loop step.
pub const STEP_BYTES: usize = 128;

twin! {
    struct Extra {
        bounds: BoundsCheck,
    }
}

pub fn availability(gpu: &Gpu) -> Result<()> {
    ensure!(
        gpu.arch.tensor_cores.is_some(),
        Unsupported,
        "it needs the tensor cores of Ampere, CDNA 2, RDNA 3 or later"
    );
    Ok(())
}

/// Whether the tensor cores multiply this type, as the settings allow.
pub fn supports(gpu: &Gpu, input: DataType) -> bool {
    match (gpu.arch.tensor_cores, input) {
        (Some(_), DataType::F16) => !gpu.arch.flushes_f16,
        (Some(_), DataType::Bf16) | (Some(TensorCores::Mfma), DataType::F32) => true,
        (Some(TensorCores::MmaSync), DataType::F32) => CONFIG.splits_f32,
        _ => false,
    }
}

pub fn check(gpu: &Gpu, op: &Contraction) -> Result<()> {
    availability(gpu)?;
    let input = op.types.input;
    ensure!(supports(gpu, input), Unsupported, "the tensor cores do not take {input}, or ANYROC_SPLIT_F32 is 0");
    op.check_32_bit_offsets()
}

/// A kernel of this many warps with the constants of `mma_loaders.h`, for tiles of this M and N.
pub fn with_loaders(source: Source, gpu: &Gpu, op: &Contraction, tile: [usize; 2], warps: usize) -> Specialisation {
    let k_major = op.are_k_major();
    let widths = [(A, Dim::M), (B, Dim::N)].map(|(operand, mn)| match k_major[operand] {
        true => op.width(operand, Dim::K),
        // A thread transposes as many rows as it loads at once, so wide loads would leave threads idle.
        false => op.width(operand, mn).min(4).min((tile[operand] / 4 / warps).max(1)),
    });
    source
        .with_threads(warps * gpu.target.wave_size)
        .constants(["TILE_M", "TILE_N"], tile)
        .constants(["A_K_MAJOR", "B_K_MAJOR"], k_major)
        .constants(["A_WIDTH", "B_WIDTH"], widths)
}

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    check(gpu, op)?;
    let (is_f32, tile_k) = (op.types.input == DataType::F32, STEP_BYTES / op.types.input.size());
    let (tile_m, tile_n): (usize, usize) = match (op.m.size(), op.n.len) {
        (65.., ..=16) => (128, 16),
        (65.., ..=32) => (128, 32),
        (1024.., _) if op.k.size() >= 256 && !is_f32 => (128, 64),
        _ => (64, 64),
    };
    let warps = tile_m / WARP_TILE * tile_n.div_ceil(WARP_TILE);
    let blocks_per_sm = if is_f32 && tile_n > 16 { 12 } else { 16 } / warps;
    // f32 accumulators round once per fragment.
    let schedule = Schedule::new(tile_m, tile_n, tile_k)
        .split_to_fill(op, blocks_per_sm * gpu.sm_count(), 4 * tile_k)
        .split_for_accuracy(op, if is_f32 { 16 } else { TENSOR_CORE_TERMS });

    let d_width = op.output_width(if op.is_row_major() { Dim::N } else { Dim::M }).min(VECTOR_BYTES / size_of::<f32>());
    let kernel = with_loaders(SOURCE, gpu, op, [tile_m, tile_n], warps)
        .constants(["BLOCKS", "D_WIDTH"], [blocks_per_sm, d_width])
        .constants(["PADDED", "ROW_MAJOR", "SPLIT_K"], [op.is_padded(), op.is_row_major(), schedule.splits(op) > 1]);
    let (packed, bounds) = op.with_packed_coords()?;
    packed.launcher(gpu, kernel, schedule, schedule.tiles(op), Extra { bounds })
}
