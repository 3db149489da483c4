//! Plans `small_k.hip`, for a GEMM whose K is at most 256 bytes.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;

use crate::contraction::mma::{self, STEP_BYTES};
use crate::contraction::{C, Contraction, D, Launcher, Schedule};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("small_k", "gemm/small_k.hip");
const WARPS: usize = 8;
const MAX_STEPS: usize = 2;
const MAX_TILE_M: usize = 256;

/// The largest M and N of a tile, best first. The first suits only half types.
const SHAPES: [[usize; 2]; 5] = [[MAX_TILE_M, 256], [MAX_TILE_M, 128], [128, 128], [64, 128], [32, 128]];

/// `padded_row(8)` in `tile/load.h`: the shared memory of eight rows of one K step.
const EIGHT_ROWS_BYTES: usize = 73 * VECTOR_BYTES;

twin! {
    struct Extra {
        tile_m: u32,
        tile_n: u32,
    }
}

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    mma::check(gpu, op)?;
    let (m, tile_k) = (op.m.channel, STEP_BYTES / op.types.input.size());
    let steps = op.k.size().div_ceil(tile_k).max(1);
    ensure!(steps <= MAX_STEPS, Unsupported, "k is more than {} bytes", MAX_STEPS * STEP_BYTES);
    ensure!(m.strides[C] == 1 && m.strides[D] == 1, Unsupported, "the output is not column-major");

    let balanced = |len: usize, max| len.div_ceil(len.div_ceil(max)).next_multiple_of(8);
    let schedule = |shape: [usize; 2]| Schedule::new(balanced(m.len, shape[0]), balanced(op.n.len, shape[1]), tile_k);
    // `Shared` in the kernel: `fallback_tile`, and each column's unaligned head and tail of up to eight elements.
    let fixed_bytes = |shape: [usize; 2]| VECTOR_BYTES + shape[1] * 2 * 8 * op.types.output.size();
    let shared_bytes =
        |shape| fixed_bytes(shape) + steps * (schedule(shape).tile_m + schedule(shape).tile_n) / 8 * EIGHT_ROWS_BYTES;

    let is_wide = op.types.input.size() == 2 && op.n.len > SHAPES[1][1];
    let suits = |&shape: &[usize; 2]| {
        let fills_gpu = schedule(shape).tiles(op) >= 2 * gpu.sm_count() || shape[0] <= 64;
        fills_gpu && 2 * shared_bytes(shape) <= gpu.properties.max_shared_bytes_per_block
    };
    let shape = SHAPES.into_iter().skip(usize::from(!is_wide)).find(suits).unwrap_or(SHAPES[SHAPES.len() - 1]);

    let kernel = mma::with_loaders(SOURCE, gpu, op, [MAX_TILE_M, shape[1]], WARPS)
        .constants(["STEPS", "FIXED_BYTES"], [steps, fixed_bytes(shape)])
        .shared_bytes(shared_bytes(shape));
    let schedule = schedule(shape);
    let extra = Extra { tile_m: schedule.tile_m as u32, tile_n: schedule.tile_n as u32 };
    op.launcher(gpu, kernel, schedule, schedule.tiles(op), extra)
}
