//! The kernel that takes any contraction.

use anyroc_core::error::Result;

use super::{Contraction, Job, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::summation::MAX_ROUNDINGS;

const SOURCE: Source = Source::new("tiled", "contraction/tiled.hip");
const THREADS: usize = 256;

/// After this much depth a thread moves its sums to a second level of accumulators.
const RUN_DEPTH: usize = MAX_ROUNDINGS;

pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    let fills_large_tiles = contraction.rows.size().min(contraction.columns.len) > 96
        && contraction.outputs() >= gpu.sm_count() * 128 * 128
        && contraction.types.input.accumulator().size() == 4;
    let (rows, columns, side) = match contraction.columns.len {
        ..=16 if contraction.rows.size() > 64 => (256, 16, 4),
        _ if fills_large_tiles => (128, 128, 8),
        _ => (64, 64, 4),
    };
    let member = SOURCE
        .with_threads(THREADS)
        .define("ROWS", rows)
        .define("COLUMNS", columns)
        .define("SIDE", side)
        .define("RUN_DEPTH", RUN_DEPTH)
        .define("Place", if farthest_place(contraction) < 1 << 27 { "u32" } else { "u64" });
    let schedule = Schedule::whole(rows, columns, 16)
        .filling(contraction, 3 * gpu.sm_count(), 128)
        .accurate(contraction, RUN_DEPTH / 2);
    contraction.job(gpu, member, schedule, schedule.tiles(contraction), ())
}

/// A bound on how far from 0 any place or window edge lies.
fn farthest_place(contraction: &Contraction) -> usize {
    let Some(window) = contraction.window else { return 0 };
    let reach = |dim: usize| {
        let loops = [contraction.rows.spatial[dim], contraction.depth.spatial[dim]];
        let travel = loops.iter().map(|each| each.len.saturating_mul(each.step.unsigned_abs()));
        travel.fold(window.start[dim].unsigned_abs() + window.lens[dim], usize::saturating_add)
    };
    (0..3).map(reach).max().unwrap_or(0)
}
