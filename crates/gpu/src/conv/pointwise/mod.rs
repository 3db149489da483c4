//! The kernel for half-typed convolutions of one tap on Hopper's matrix units.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use crate::contraction::wgmma::{self, Factors, check_unsplit_depth, with_product};
use crate::contraction::{A, Along, B, C, Contraction, D, Job, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("pointwise", "conv/pointwise/pointwise.hip");

pub const TILE_PIXELS: usize = 128;
pub const GROUP_CHANNELS: usize = 64;
const GROUP_THREADS: usize = 128;
const DEPTH: usize = 64;
const STAGES: usize = 3;
const ELEMENT_BYTES: usize = 2;

/// The rows must be pixels, and the depth only channels.
pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    wgmma::availability(gpu)?;
    let input = contraction.types.input;
    ensure!(matches!(input, DataType::F16 | DataType::Bf16), Unsupported, "the inputs are {input}");
    ensure!(!contraction.is_clipped(), Unsupported, "windows reach outside the image");
    check_unsplit_depth(contraction)?;
    ensure!(contraction.has_small_offsets(), Unsupported, "an offset needs more than 29 bits");
    ensure!(contraction.origins == [0; 4], Unsupported, "an operand does not start at its first element");

    let contraction = &contraction.as_plain_matrices().unwrap_or(*contraction);
    let (groups, blocks) = block_shape(gpu, contraction);
    let schedule = Schedule::whole(TILE_PIXELS, groups * GROUP_CHANNELS, DEPTH);
    let shared_bytes = STAGES * (schedule.rows + schedule.columns) * DEPTH * ELEMENT_BYTES;
    let a = Access::of(contraction, &[A], Along::Rows, Along::Depth);
    let b = Access::of(contraction, &[B], Along::Columns, Along::Depth);
    let d = Access::of(contraction, &[C, D], Along::Rows, Along::Columns);
    let factors = Factors::BothShared { turned: [b.is_planar, a.is_planar] };
    let mut member = with_product(SOURCE.with_threads(groups * GROUP_THREADS), input, TILE_PIXELS, factors)
        .shared_bytes(shared_bytes)
        .define("SHARED_BYTES", shared_bytes)
        .define("BLOCKS", blocks);
    for (name, access) in [("A", a), ("B", b), ("D", d)] {
        member =
            member.define(&format!("{name}_PLANAR"), access.is_planar).define(&format!("{name}_WIDTH"), access.width);
    }
    contraction.job(gpu, member, schedule, schedule.tiles(contraction).min(gpu.sm_count() * blocks), ())
}

/// A block's groups of threads, and how many blocks fit a processor. Two groups share one read of the pixels.
fn block_shape(gpu: &Gpu, contraction: &Contraction) -> (usize, usize) {
    let wide_tiles = Schedule::whole(TILE_PIXELS, 2 * GROUP_CHANNELS, DEPTH).tiles(contraction);
    let is_wide = contraction.columns.len > GROUP_CHANNELS && 2 * wide_tiles > gpu.sm_count();
    if is_wide { (2, 2) } else { (1, 3) }
}

/// How `panel.hip` moves an operand: whole vectors of channels, or else what the strides allow of its places.
struct Access {
    is_planar: bool,
    width: usize,
}

impl Access {
    fn of(contraction: &Contraction, operands: &[usize], places: Along, channels: Along) -> Self {
        let width = |along| operands.iter().map(|&operand| contraction.width(operand, along)).min().unwrap_or(1);
        let is_planar = width(channels) * ELEMENT_BYTES < VECTOR_BYTES;
        Self { is_planar, width: width(if is_planar { places } else { channels }) }
    }
}
