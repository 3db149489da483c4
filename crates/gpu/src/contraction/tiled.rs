//! Plans `tiled.hip`, the SIMT kernel that takes any contraction.

use anyroc_core::error::Result;

use super::{Contraction, Launcher, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::summation::MAX_ROUNDINGS;

const SOURCE: Source = Source::new("tiled", "contraction/tiled.hip");

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    let fills_large_tiles = op.m.size().min(op.n.len) > 96
        && op.outputs() >= gpu.sm_count() * 128 * 128
        && op.types.input.accumulator().size() == 4;
    let (tile_m, tile_n, side) = match op.n.len {
        ..=16 if op.m.size() > 64 => (256, 16, 4),
        _ if fills_large_tiles => (128, 128, 8),
        _ => (64, 64, 4),
    };
    let kernel = SOURCE
        .with_threads(256)
        .constants(["TILE_M", "TILE_N", "SIDE", "FLUSH_K"], [tile_m, tile_n, side, MAX_ROUNDINGS])
        .alias("Coord", if max_coord(op) < 1 << 27 { "u32" } else { "u64" });
    let schedule = Schedule::new(tile_m, tile_n, 16).split_to_fill(op, 3 * gpu.sm_count(), 128);
    // The second level of accumulators rounds once for every FLUSH_K terms.
    let schedule = schedule.split_for_accuracy(op, MAX_ROUNDINGS / 2);
    op.launcher(gpu, kernel, schedule, schedule.tiles(op), ())
}

/// A bound on the magnitude of every coordinate and every edge of the image.
fn max_coord(op: &Contraction) -> usize {
    let Some(image) = op.image else { return 0 };
    let bound = |dim: usize| {
        let spans =
            [op.m.spatial[dim], op.k.spatial[dim]].map(|each| each.len.saturating_mul(each.step.unsigned_abs()));
        spans.into_iter().fold(image.start[dim].unsigned_abs() + image.lens[dim], usize::saturating_add)
    };
    (0..3).map(bound).max().unwrap_or(0)
}
