//! The kernel for a batch of tiny matrices.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;

use crate::contraction::{A, Along, B, C, Contraction, D, Job, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("small", "gemm/small.hip");
const THREADS: usize = 128;
const LONGEST_SIDE: usize = 32;

pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    let sides = [contraction.rows.size(), contraction.columns.len, contraction.depth.size()];
    ensure!(sides.iter().all(|&side| side <= LONGEST_SIDE), Unsupported, "a size is above {LONGEST_SIDE}");
    ensure!(contraction.window.is_none(), Unsupported, "it is no batch of plain matrices");
    let has_vectors = |operand, along| {
        let element = if matches!(operand, C | D) { contraction.types.output } else { contraction.types.input };
        contraction.width(operand, along) >= 4.min(VECTOR_BYTES / element.size())
    };
    let [a_along_depth, b_along_depth] = [A, B].map(|operand| has_vectors(operand, Along::Depth));
    let readable = (a_along_depth || has_vectors(A, Along::Rows)) && (b_along_depth || has_vectors(B, Along::Columns));
    let writable = has_vectors(C, Along::Rows) && has_vectors(D, Along::Rows);
    let takes_vectors = readable && writable && sides.iter().all(|side| side.is_multiple_of(4));

    let schedule = Schedule::whole(if takes_vectors { 4 } else { 1 }, 4, 4);
    ensure!(schedule.tiles(contraction) < 1 << 31, Unsupported, "the batch needs more than 2^31 threads");
    let member = SOURCE
        .with_threads(THREADS)
        .define("TALL", schedule.rows)
        .define("A_ALONG_DEPTH", takes_vectors && a_along_depth)
        .define("B_ALONG_DEPTH", takes_vectors && b_along_depth);
    contraction.job(gpu, member, schedule, schedule.tiles(contraction).div_ceil(THREADS), ())
}
