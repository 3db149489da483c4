//! Plans `skinny.hip`, for gemv and for a GEMM whose N is at most 8.

use anyroc_core::ensure;
use anyroc_core::error::Result;

use crate::contraction::{A, B, Contraction, Launcher, Loop, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::tile::vector_width;

const SOURCE: Source = Source::new("skinny", "gemm/skinny.hip");
const LANES: usize = 32;
const LANE_SETS: usize = 8;
const MAX_N: usize = 8;

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    ensure!(op.n.len <= MAX_N, Unsupported, "m and n are both above {MAX_N}");
    let (m, k, tile_n, wanted_blocks) = (op.m.channel, op.k.channel, op.n.len.next_power_of_two(), 4 * gpu.sm_count());
    let is_k_major = m.len == 1 || (k.len > 1 && k.strides[A].abs() <= m.strides[A].abs());
    // The widest load along `inner`, when loads start at each iteration of `outer`. The kernel handles the tail.
    let width_of = |operand: usize, inner: Loop, outer: Loop| {
        let starts = [outer, op.batch].map(|each| if each.len > 1 { each.strides[operand] } else { 0 });
        let starts = starts.into_iter().chain([op.origins[operand]]).map(isize::unsigned_abs);
        vector_width(op.aligned && inner.strides[operand] == 1, op.types.input.size(), starts).min(8)
    };

    let width = if is_k_major { width_of(A, k, m) } else { width_of(A, m, k).min(1 << m.len.trailing_zeros()) };
    let (schedule, unroll, tiles_per_block) = if is_k_major {
        // Several rows share each load of B, which matters when B has several columns.
        let (tile_m, tile_k) = (if m.len < 4 { 1 } else { tile_n.clamp(2, 4) }, LANES * width);
        let is_long_gemv = tile_n == 1 && tile_m > 1 && k.len >= 16 * tile_k;
        let schedule = Schedule::new(tile_m, tile_n, tile_k).split_to_fill(op, wanted_blocks * LANE_SETS, 8 * tile_k);
        (schedule.split_for_accuracy(op, LANES), if is_long_gemv { 8 } else { 8 / tile_m.max(2) }, LANE_SETS)
    } else {
        let schedule = Schedule::new(LANES * width, tile_n, 64).split_to_fill(op, wanted_blocks, 256);
        (schedule.split_for_accuracy(op, LANE_SETS), 8, 1)
    };
    let b_has_vectors = is_k_major && k.strides[B] == 1 && width_of(B, k, op.n) >= width;
    let kernel = SOURCE
        .with_threads(LANES * LANE_SETS)
        .constants(["TILE_M", "TILE_N", "WIDTH", "UNROLL"], [schedule.tile_m, tile_n, width, unroll])
        .constants(["A_K_MAJOR", "B_VECTORS"], [is_k_major, b_has_vectors]);
    op.launcher(gpu, kernel, schedule, schedule.tiles(op).div_ceil(tiles_per_block), ())
}
