//! Plans `small.hip`, for a batch of tiny matrices.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;

use crate::contraction::{A, B, Contraction, Dim, Launcher, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("small", "gemm/small.hip");
const THREADS: usize = 128;
const MAX_SIZE: usize = 32;

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    let sizes = [op.m.size(), op.n.len, op.k.size()];
    ensure!(sizes.iter().all(|&size| size <= MAX_SIZE), Unsupported, "m, n or k is above {MAX_SIZE}");
    let [input_width, output_width] = [op.types.input, op.types.output].map(|each| 4.min(VECTOR_BYTES / each.size()));
    let k_major = [A, B].map(|operand| op.width(operand, Dim::K) >= input_width);
    let has_vectors = (k_major[A] || op.width(A, Dim::M) >= input_width)
        && (k_major[B] || op.width(B, Dim::N) >= input_width)
        && op.output_width(Dim::M) >= output_width
        && sizes.iter().all(|size| size.is_multiple_of(4));

    let schedule = Schedule::new(if has_vectors { 4 } else { 1 }, 4, 4);
    ensure!(schedule.tiles(op) < 1 << 31, Unsupported, "the batch needs more than 2^31 threads");
    let kernel = SOURCE.with_threads(THREADS).constant("TILE_M", schedule.tile_m);
    let kernel = kernel.constants(["A_K_MAJOR", "B_K_MAJOR"], k_major.map(|is| is && has_vectors));
    op.launcher(gpu, kernel, schedule, schedule.tiles(op).div_ceil(THREADS), ())
}
