//! The kernel for a batch of tiny matrices.

use super::{A, Along, B, C, Contraction, D, Job, Schedule};
use crate::backend::gpu::Gpu;
use crate::backend::gpu::kernel::{Source, kernel_source};
use crate::ensure;
use crate::error::Result;

const SOURCE: Source = kernel_source!("small", "activation", "contraction", "small");
const THREADS: usize = 128;
const LONGEST_SIDE: usize = 32;

pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    let sides = [contraction.rows.size(), contraction.columns.len, contraction.depth.size()];
    let is_tiny = sides.iter().all(|&side| side <= LONGEST_SIDE && side.is_multiple_of(4));
    ensure!(is_tiny, Unsupported, "a size is above {LONGEST_SIDE} or no multiple of 4");
    ensure!(
        contraction.window.is_none() && contraction.outputs() < 1 << 34,
        Unsupported,
        "it is no batch of plain matrices"
    );
    let has_vectors = |operand, along| {
        let element = if matches!(operand, C | D) { contraction.types.output } else { contraction.types.input };
        contraction.width(operand, along) >= 4.min(16 / element.size())
    };
    let [a_along_depth, b_along_depth] = [A, B].map(|operand| has_vectors(operand, Along::Depth));
    let readable = (a_along_depth || has_vectors(A, Along::Rows)) && (b_along_depth || has_vectors(B, Along::Columns));
    ensure!(
        readable && has_vectors(C, Along::Rows) && has_vectors(D, Along::Rows),
        Unsupported,
        "the strides allow no vectors"
    );

    let member =
        SOURCE.with_threads(THREADS).define("A_ALONG_DEPTH", a_along_depth).define("B_ALONG_DEPTH", b_along_depth);
    let schedule = Schedule::whole(4, 4, 4);
    contraction.job(gpu, member, schedule, schedule.tiles(contraction).div_ceil(THREADS), ())
}
