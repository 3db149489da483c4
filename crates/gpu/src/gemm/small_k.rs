//! The kernel for plain matrices with little depth, on the units of [`super::mma`].

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;

use crate::contraction::mma::{STEP_BYTES, check, with_reading};
use crate::contraction::{C, Contraction, D, Job, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("shallow", "gemm/small_k.hip");
const WAVES: usize = 8;
const MAX_STEPS: usize = 2;
const MAX_ROWS: usize = 256;

/// The most rows and columns of a tile, best first. The first suits half types alone.
const SHAPES: [[usize; 2]; 5] = [[MAX_ROWS, 256], [MAX_ROWS, 128], [128, 128], [64, 128], [32, 128]];

/// `staged_cells(8)` in the kernel: what eight lines of one step take in shared memory, with their padding.
const EIGHT_LINES_BYTES: usize = 73 * VECTOR_BYTES;

pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    check(gpu, contraction)?;
    let (rows, columns, types) = (contraction.rows.channel, contraction.columns.len, contraction.types);
    let depth_step = STEP_BYTES / types.input.size();
    let steps = contraction.depth.size().div_ceil(depth_step).max(1);
    ensure!(steps <= MAX_STEPS, Unsupported, "the depth is more than {} bytes", MAX_STEPS * STEP_BYTES);
    let is_by_columns = contraction.window.is_none() && rows.strides[C] == 1 && rows.strides[D] == 1;
    ensure!(is_by_columns, Unsupported, "the output's columns are not contiguous");

    let schedule = |[most_rows, most_columns]: [usize; 2]| {
        let evenly = |len: usize, most| len.div_ceil(len.div_ceil(most)).next_multiple_of(8);
        Schedule::whole(evenly(rows.len, most_rows), evenly(columns, most_columns), depth_step)
    };
    // A flag, and both ends of each column, which are at most eight elements long.
    let fixed_bytes = |shape: [usize; 2]| VECTOR_BYTES + shape[1] * 2 * 8 * types.output.size();
    let shared_bytes =
        |shape| fixed_bytes(shape) + steps * (schedule(shape).rows + schedule(shape).columns) / 8 * EIGHT_LINES_BYTES;

    let is_wide = types.input.size() == 2 && columns > SHAPES[1][1];
    let suits = |&shape: &[usize; 2]| {
        let fills_chip = schedule(shape).tiles(contraction) >= 2 * gpu.sm_count() || shape[0] <= 64;
        fills_chip && 2 * shared_bytes(shape) <= gpu.properties.max_shared_bytes_per_block
    };
    let shape = SHAPES.into_iter().skip(usize::from(!is_wide)).find(suits).unwrap_or(SHAPES[SHAPES.len() - 1]);

    let member =
        with_reading(SOURCE.with_threads(WAVES * gpu.target.wave_size), contraction, [MAX_ROWS, shape[1]], WAVES)
            .define("STEPS", steps)
            .define("FIXED_BYTES", fixed_bytes(shape))
            .shared_bytes(shared_bytes(shape));
    let schedule = schedule(shape);
    contraction.job(gpu, member, schedule, schedule.tiles(contraction), [schedule.rows as u32, schedule.columns as u32])
}
