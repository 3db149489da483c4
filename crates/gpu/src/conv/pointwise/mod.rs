//! Plans `pointwise.hip`, for 16-bit 1×1 convolution on Hopper's tensor cores.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;

use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::contraction::{A, B, Contraction, Dim, Launcher, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("pointwise", "conv/pointwise/pointwise.hip");

pub const TILE_M: usize = 128;
pub const WARPGROUP_N: usize = 64;
const TILE_K: usize = 64;
const STAGES: usize = 3;
const ELEMENT_BYTES: usize = 2;

/// M must be pixels, and K only channels.
pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    wgmma::check_unsplit_halves(gpu, op)?;
    ensure!(!op.is_padded(), Unsupported, "padding is not supported");
    ensure!(op.origins == [0; 4], Unsupported, "an operand does not start at its first element");
    let op = &op.simplified();

    // Two warpgroups share one load of the pixels.
    let wide_tiles = Schedule::new(TILE_M, 2 * WARPGROUP_N, TILE_K).tiles(op);
    let (warpgroups, blocks_per_sm) =
        if op.n.len > WARPGROUP_N && 2 * wide_tiles > gpu.sm_count() { (2, 2) } else { (1, 3) };
    let schedule = Schedule::new(TILE_M, warpgroups * WARPGROUP_N, TILE_K);
    let shared_bytes = STAGES * (schedule.tile_m + schedule.tile_n) * TILE_K * ELEMENT_BYTES;

    // A, B and D each move in whole vectors of channels if they can, and otherwise in what their rows allow.
    let of_channels = [op.width(A, Dim::K), op.width(B, Dim::K), op.output_width(Dim::N)];
    let of_rows = [op.width(A, Dim::M), op.width(B, Dim::N), op.output_width(Dim::M)];
    let planar = of_channels.map(|width| width * ELEMENT_BYTES < VECTOR_BYTES);
    let widths = [0, 1, 2].map(|index| if planar[index] { of_rows[index] } else { of_channels[index] });
    let kernel = SOURCE.with_threads(warpgroups * WARPGROUP_THREADS).shared_bytes(shared_bytes);
    let kernel = wgmma::with_instruction(kernel, op.types.input, TILE_M, Some([planar[B], planar[A]]))
        .constants(["BLOCKS", "SHARED_BYTES"], [blocks_per_sm, shared_bytes])
        .constants(["A_PLANAR", "B_PLANAR", "D_PLANAR"], planar)
        .constants(["A_WIDTH", "B_WIDTH", "D_WIDTH"], widths);
    op.launcher(gpu, kernel, schedule, schedule.tiles(op).min(gpu.sm_count() * blocks_per_sm), ())
}
