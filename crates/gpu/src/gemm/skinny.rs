//! The kernel for a plain matrix times a few vectors.

use anyroc_core::ensure;
use anyroc_core::error::Result;

use crate::contraction::{A, B, Contraction, Job, Loop, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::tile::vector_width;

const SOURCE: Source = Source::new("skinny", "gemm/skinny.hip");
const THREADS: usize = 256;
const LANES: usize = 32;
const MAX_COLUMNS: usize = 8;

pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    let (rows, depth) = (contraction.rows.channel, contraction.depth.channel);
    ensure!(contraction.window.is_none(), Unsupported, "the matrix is a window");
    ensure!(contraction.columns.len <= MAX_COLUMNS, Unsupported, "both sides have more than {MAX_COLUMNS} vectors");
    let columns = contraction.columns.len.next_power_of_two();
    let along_depth = rows.len == 1 || (depth.len > 1 && depth.strides[A].abs() <= rows.strides[A].abs());

    // How wide a run along `moving` can be read, when runs start at each turn of `across`.
    let width_of = |operand: usize, moving: Loop, across: Loop| {
        let starts = [across, contraction.batch].map(|each| if each.len > 1 { each.strides[operand] } else { 0 });
        let starts = starts.into_iter().chain([contraction.origins[operand]]).map(isize::unsigned_abs);
        vector_width(contraction.aligned && moving.strides[operand] == 1, contraction.types.input.size(), starts).min(8)
    };
    let member = SOURCE.with_threads(THREADS).define("COLUMNS", columns).define("ALONG_DEPTH", u8::from(along_depth));
    let wanted_blocks = 8 * gpu.sm_count();

    if along_depth {
        let width = width_of(A, depth, rows);
        // Several rows share each read of B, which matters when B has several columns.
        let tile_rows = if rows.len < 4 { 1 } else { columns.clamp(2, 4) };
        let depth_step = LANES * width;
        let is_one_long_sum = columns == 1 && tile_rows > 1 && depth.len >= 16 * depth_step;
        let member = member
            .define("ROWS", tile_rows)
            .define("WIDTH", width)
            .define("STEPS", if is_one_long_sum { 8 } else { 8 / tile_rows.max(2) })
            .define("B_DENSE", depth.strides[B] == 1 && width_of(B, depth, contraction.columns) >= width);
        let groups = THREADS / LANES;
        let schedule = Schedule::whole(tile_rows, columns, depth_step)
            .filling(contraction, wanted_blocks * groups / 2, 8 * depth_step)
            .accurate(contraction, LANES);
        contraction.job(gpu, member, schedule, schedule.tiles(contraction).div_ceil(groups), ())
    } else {
        let width = width_of(A, rows, depth).min(1 << rows.len.trailing_zeros());
        let member =
            member.define("ROWS", LANES * width).define("WIDTH", width).define("STEPS", 8).define("B_DENSE", false);
        let schedule = Schedule::whole(LANES * width, columns, 64)
            .filling(contraction, wanted_blocks / 2, 256)
            .accurate(contraction, THREADS / LANES);
        contraction.job(gpu, member, schedule, schedule.tiles(contraction), ())
    }
}
