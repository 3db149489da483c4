//! Plans `wgmma.hip`, the general kernel for Hopper's tensor cores.

mod patch;
mod tiling;

use anyroc_core::config::CONFIG;
use anyroc_core::error::Result;
use anyroc_core::tensor::{DataType, VECTOR_BYTES};
use anyroc_core::{ensure, error};
use bytemuck::Zeroable;

use self::patch::{Extra, Patches};
use self::tiling::{STAGES, TABLE_BYTES, Tiling, a_access, b_has_vectors, tilings};
use super::mma::STEP_BYTES;
use super::{B, Contraction, Dim, Launcher, Schedule, with_packed_b};
use crate::arch::SM_REGISTERS;
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;

const GATHER: Source = Source::new("wgmma", "contraction/wgmma/wgmma.hip");
const PATCHES: Source = Source::new("wgmma_patches", "contraction/wgmma/wgmma.hip");
const PACK_B: Source = Source::new("wgmma_pack_b", "contraction/wgmma/pack_b.hip");

pub const WARPGROUP_THREADS: usize = 128;

/// The registers that a producer thread needs beside its data in flight.
const ADDRESSING_REGISTERS: usize = 40;

pub fn availability(gpu: &Gpu) -> Result<()> {
    ensure!(gpu.arch.wgmma, Unsupported, "it needs an NVIDIA Hopper GPU");
    Ok(())
}

/// What the halo and pointwise kernels need: half types, 32-bit offsets, and a K that is accurate without split-K.
pub fn check_unsplit_halves(gpu: &Gpu, op: &Contraction) -> Result<()> {
    availability(gpu)?;
    let (input, max_k) = (op.types.input, op.max_k(TENSOR_CORE_TERMS));
    ensure!(matches!(input, DataType::F16 | DataType::Bf16), Unsupported, "{input} is not supported");
    ensure!(op.k.size() <= max_k, Unsupported, "a sum has more than {max_k} terms");
    op.check_32_bit_offsets()
}

fn check(gpu: &Gpu, op: &Contraction) -> Result<()> {
    availability(gpu)?;
    let input = op.types.input;
    ensure!(matches!(input, DataType::F32 | DataType::F16 | DataType::Bf16), Unsupported, "{input} is not supported");
    ensure!(input != DataType::F32 || CONFIG.splits_f32, Unsupported, "ANYROC_SPLIT_F32 is 0");
    ensure!(op.has_32_bit_indices(), Unsupported, "an index needs more than 30 bits");
    Ok(())
}

/// A rough time, if [`plan`] takes the contraction.
pub fn cycles(gpu: &Gpu, op: &Contraction) -> Option<f64> {
    check(gpu, op).ok()?;
    tilings(gpu, op, Patches::of(op).as_ref()).first().map(|tiling| tiling.cycles(gpu, op) as f64)
}

/// Uses the tiling that the cost model ranks at `rank`, where 0 is the best.
pub fn plan(gpu: &'static Gpu, op: &Contraction, rank: usize) -> Result<Launcher> {
    check(gpu, op)?;
    let patches = Patches::of(op);
    let tiling = tilings(gpu, op, patches.as_ref()).get(rank).copied();
    let tiling = tiling.ok_or_else(|| error!(Unsupported, "there is no tiling of rank {rank}"))?;
    let (Tiling { shape, schedule, .. }, patches) = (tiling, patches.filter(|_| tiling.patch_pixels.is_some()));
    let (op, mut extra) = patches.as_ref().map_or((op, Extra::zeroed()), |patches| (&patches.op, patches.extra));
    let packed;
    (packed, extra.bounds) = op.with_packed_coords()?;
    extra.patch_words = (tiling.patch_pixels.unwrap_or(0) * STEP_BYTES / size_of::<u32>()) as u32;

    let blocks = schedule.tiles(op).min(gpu.sm_count() * shape.blocks);
    let multiply = packed.launcher(gpu, main_kernel(gpu, op, &tiling, patches), schedule, blocks, extra)?;
    if !tiling.packs_b {
        return Ok(multiply);
    }

    let all_of_m = Schedule::new(op.m.size(), schedule.tile_n, schedule.tile_k);
    let steps = all_of_m.tiles(op) * op.k.size().div_ceil(schedule.tile_k).max(1);
    let kernel = with_stage(PACK_B.with_threads(WARPGROUP_THREADS), op, &tiling, true)
        .shared_bytes(tiling.stage_bytes() + TABLE_BYTES)
        .constant("CONSUMERS", 1);
    let pack = packed.unfused().launcher(gpu, kernel, all_of_m, steps, extra)?;
    Ok(with_packed_b(gpu, steps * tiling.stage_bytes(), pack, multiply))
}

fn main_kernel(gpu: &Gpu, op: &Contraction, tiling: &Tiling, patches: Option<Patches>) -> Specialisation {
    let (shape, warpgroups) = (tiling.shape, tiling.shape.consumers + 1);
    let threads = warpgroups * WARPGROUP_THREADS;
    let producer = if tiling.packs_b && patches.is_none() { ADDRESSING_REGISTERS } else { shape.producer_registers };
    let consumer = (SM_REGISTERS / (threads * shape.blocks) / 8 * 8 * warpgroups - producer) / shape.consumers / 8 * 8;
    let kernel = match patches {
        Some(patches) => PATCHES
            .with_threads(threads)
            .define("USES_PATCH_LOADER", 1)
            .constant("CHANNELS_LAST", patches.is_channels_last)
            .constant("PIXEL_WIDTH", patches.pixel_width)
            .constant("BYTES_IN_FLIGHT", 4 * (producer - ADDRESSING_REGISTERS)),
        None => GATHER.with_threads(threads),
    };
    with_instruction(with_stage(kernel, op, tiling, false), op.types.input, shape.tile_n, None)
        .shared_bytes(tiling.shared_bytes())
        .constants(["CONSUMERS", "BLOCKS", "STAGES"], [shape.consumers, shape.blocks, STAGES])
        .constants(["PRODUCER_REGISTERS", "CONSUMER_REGISTERS"], [producer, consumer])
        .constant("FIXED_BYTES", tiling.fixed_bytes())
        .constants(["B_IS_PACKED", "HAS_FAST_F64"], [tiling.packs_b, gpu.has_fast_f64()])
}

/// Adds the constants of `stage.h`. An operand's layout is left out of a kernel that does not load it.
fn with_stage(kernel: Specialisation, op: &Contraction, tiling: &Tiling, is_pack_b: bool) -> Specialisation {
    let (is_split, has_patches) = (tiling.schedule.splits(op) > 1, tiling.patch_pixels.is_some());
    let gathers_a = !has_patches && !is_pack_b;
    let b_k_major = is_pack_b == tiling.packs_b && (op.n.strides[B] != 1 || op.n.len == 1);
    let (d_vectors, d_pairs) = match (is_split, op.is_row_major()) {
        (true, true) => (op.n.len.is_multiple_of(4), false),
        (true, false) => (false, op.m.size().is_multiple_of(2)),
        _ => (op.output_width(Dim::N) * op.types.output.size() == VECTOR_BYTES, op.output_width(Dim::M) > 1),
    };
    kernel
        .constant("TILE_N", tiling.shape.tile_n)
        // With patches the bounds check runs once per step, which is not worth a second kernel.
        .constants(["PADDED", "SPLIT_K", "A_PATCHES"], [op.is_padded() || has_patches, is_split, has_patches])
        .constants(["A_VECTORS", "A_ROW_PAIRS"], if gathers_a { a_access(op) } else { [false; 2] })
        .constants(["B_K_MAJOR", "B_VECTORS"], [b_k_major, b_k_major && b_has_vectors(op)])
        .constants(["D_VECTORS", "D_ROW_PAIRS"], [d_vectors, d_pairs && !d_vectors])
        .alias("Stored", if is_split { DataType::F32 } else { op.types.output })
}

/// Defines the macros of `tile/wgmma.h` for a wgmma of this N. `trans` is `None` if A is in registers, and otherwise
/// says which of A and B are MN-major.
pub fn with_instruction(kernel: Specialisation, input: DataType, n: usize, trans: Option<[bool; 2]>) -> Specialisation {
    let Some(flags) = trans else { return with_register_instruction(kernel, input, n, false) };
    with_operands(kernel, input, n, (operand(n / 2), n / 2 + 1), &flags)
}

/// The same with A in registers.
pub fn with_register_instruction(
    kernel: Specialisation,
    input: DataType,
    n: usize,
    b_mn_major: bool,
) -> Specialisation {
    with_operands(kernel, input, n, (format!("{{{}}}", list(n / 2..n / 2 + 4, operand)), n / 2 + 4), &[b_mn_major])
}

fn operand(number: usize) -> String {
    format!("%{number}")
}

fn list(numbers: std::ops::Range<usize>, item: fn(usize) -> String) -> String {
    Vec::from_iter(numbers.map(item)).join(",")
}

/// `a` is the text of that operand, and `b` the number of B's.
fn with_operands(
    kernel: Specialisation,
    input: DataType,
    n: usize,
    (a, b): (String, usize),
    trans: &[bool],
) -> Specialisation {
    let (count, transposes) = (n / 2, String::from_iter(trans.iter().map(|&flag| format!(", {}", u8::from(flag)))));
    let name = if input == DataType::F32 { DataType::Bf16 } else { input }.name();
    let (shape, accs, adds) = (format!("m64n{n}k16.f32.{name}.{name}"), list(0..count, operand), b + 1);
    let wgmma = format!("wgmma.mma_async.sync.aligned.{shape} {{{accs}}}, {a}, %{b}, adds, 1, 1{transposes}");
    kernel
        .define("WGMMA", format_args!(r#""{{ .reg .pred adds; setp.ne.b32 adds, %{adds}, 0; {wgmma}; }}""#))
        .define("WGMMA_ACCS", list(0..count, |number| format!(r#""+f"(acc[{number}])"#)))
}
