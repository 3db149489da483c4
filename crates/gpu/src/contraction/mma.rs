//! The kernels for the matrix units that a single wave drives: NVIDIA's `mma`, and AMD's MFMA and WMMA.

use anyroc_core::config::CONFIG;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use super::{A, Along, B, C, Contraction, D, Job, Schedule};
use crate::arch::TensorCores;
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;

const SOURCE: Source = Source::new("waves", "contraction/mma.hip");

/// A wave's share of a tile, in both directions.
const WAVE_SIDE: usize = 32;
pub const STEP_BYTES: usize = 128;

pub fn availability(gpu: &Gpu) -> Result<()> {
    ensure!(
        gpu.arch.tensor_cores.is_some(),
        Unsupported,
        "it needs the matrix units of Ampere, CDNA 2, RDNA 3 or a later chip"
    );
    Ok(())
}

/// Whether the units multiply this type, as the settings allow.
pub fn takes(gpu: &Gpu, input: DataType) -> bool {
    match (gpu.arch.tensor_cores, input) {
        (_, DataType::F16) if gpu.arch.flushes_f16 => false,
        (Some(_), DataType::F16 | DataType::Bf16) | (Some(TensorCores::Mfma), DataType::F32) => true,
        (Some(TensorCores::MmaSync), DataType::F32) => CONFIG.splits_f32,
        _ => false,
    }
}

pub fn check(gpu: &Gpu, contraction: &Contraction) -> Result<()> {
    availability(gpu)?;
    let input = contraction.types.input;
    ensure!(takes(gpu, input), Unsupported, "the units take no {input}, or ANYROC_SPLIT_F32 is 0");
    ensure!(contraction.has_small_offsets(), Unsupported, "an offset needs more than 29 bits");
    Ok(())
}

/// How the threads of this many waves read tiles of this size.
pub fn with_reading(
    member: Specialisation,
    contraction: &Contraction,
    [rows, columns]: [usize; 2],
    waves: usize,
) -> Specialisation {
    let [a_along_depth, b_along_depth] = contraction.factors_run_along_depth();
    // A thread turns a piece that runs along the lines, so a wide one would leave threads without any.
    let width = |operand, along_depth, along, lines: usize| match along_depth {
        true => contraction.width(operand, Along::Depth),
        false => contraction.width(operand, along).min(4).min((lines / 4 / waves).max(1)),
    };
    member
        .define("COLUMNS", columns)
        .define("A_ALONG_DEPTH", a_along_depth)
        .define("A_WIDTH", width(A, a_along_depth, Along::Rows, rows))
        .define("B_ALONG_DEPTH", b_along_depth)
        .define("B_WIDTH", width(B, b_along_depth, Along::Columns, columns))
}

pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    check(gpu, contraction)?;
    let input = contraction.types.input;
    let (rows, columns): (usize, usize) = match (contraction.rows.size(), contraction.columns.len) {
        (65.., ..=16) => (128, 16),
        (65.., ..=32) => (128, 32),
        (1024.., _) if contraction.depth.size() >= 256 && input.size() == 2 => (128, 64),
        _ => (64, 64),
    };
    let waves = rows / WAVE_SIDE * columns.div_ceil(WAVE_SIDE);
    let blocks = if input == DataType::F32 && columns > 16 { 12 } else { 16 } / waves;
    let depth_step = STEP_BYTES / input.size();
    let schedule =
        Schedule::whole(rows, columns, depth_step).filling(contraction, blocks * gpu.sm_count(), 4 * depth_step);
    // The sums of f32 round once a fragment.
    let schedule = schedule.accurate(contraction, if input == DataType::F32 { 16 } else { TENSOR_CORE_TERMS });

    let along = if contraction.columns_first() { Along::Columns } else { Along::Rows };
    let d_width = contraction.width(C, along).min(contraction.width(D, along)).min(VECTOR_BYTES / size_of::<f32>());
    let member = with_reading(SOURCE.with_threads(waves * gpu.target.wave_size), contraction, [rows, columns], waves)
        .define("BLOCKS", blocks)
        .define("ROWS", rows)
        .define("CLIPPED", contraction.is_clipped())
        .define("COLUMNS_FIRST", contraction.columns_first())
        .define("D_WIDTH", d_width)
        .define("PARTIAL", schedule.parts(contraction).0 > 1);
    let (packed, places) = contraction.with_packed_places()?;
    packed.job(gpu, member, schedule, schedule.tiles(contraction), places)
}
