//! How a recurrence is shared among threads.
//!
//! They split the directions and the samples where they can, since they then never meet. Where the batch is small or the
//! weights overflow L2, they split the units too and join after every step.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::rnn::Recurrence;

use crate::gemm::Arch;
use crate::memory::collect;
use crate::pool;

/// The multiply-adds that are worth a thread: in a whole call, and between two joins.
const GRAIN: usize = 1 << 19;
const STEP_GRAIN: usize = 1 << 16;

/// With fewer samples than this, loading the weights takes longer than multiplying by them: from L2, and from beyond.
const MIN_SAMPLES: [usize; 2] = [4, 24];

/// Each direction has a task for each group and each part.
pub struct Partition {
    pub threads: usize,
    /// Of samples.
    pub groups: Vec<Range<usize>>,
    /// Of blocks.
    pub parts: Vec<Range<usize>>,
    /// Of up to NR units.
    pub blocks: Vec<Range<usize>>,
}

impl Partition {
    /// Each sample of a step is multiplied by `weights` elements.
    pub fn new(problem: &Recurrence, weights: usize, arch: Arch) -> Result<Self> {
        let (widest, rows) = (problem.batches.widest(), problem.batches.rows());
        let work = |samples: usize| weights.saturating_mul(samples);
        let threads =
            pool::threads_for(work(rows.max(problem.batches.steps() * MIN_SAMPLES[0]) * problem.directions), GRAIN);
        let each = threads.div_ceil(problem.directions);
        let count = match widest >= each * MIN_SAMPLES[usize::from(weights > arch.l2 * 3 / 4)] {
            true => 1,
            false => {
                each.min(problem.hidden.div_ceil(arch.nr)).min(work(widest.max(MIN_SAMPLES[0])) / STEP_GRAIN).max(1)
            }
        };

        // Parts are equal to within a register, so each may end in a narrow block.
        let (mut parts, mut blocks) = (Vec::new(), Vec::new());
        for part in 0..count {
            let registers = pool::share(problem.hidden.div_ceil(arch.fma_lanes), count, part);
            let (first, end) = (blocks.len(), problem.hidden.min(registers.end * arch.fma_lanes));
            let starts = (registers.start * arch.fma_lanes..end).step_by(arch.nr);
            blocks.extend(starts.map(|start| start..end.min(start + arch.nr)));
            parts.push(first..blocks.len());
        }
        Ok(Self { threads, groups: groups(problem, (each / count).clamp(1, widest.div_ceil(2)))?, parts, blocks })
    }
}

/// Groups get equal numbers of rows, so those of short sequences have more samples.
fn groups(problem: &Recurrence, count: usize) -> Result<Vec<Range<usize>>> {
    let (widest, rows) = (problem.batches.widest(), problem.batches.rows());
    let rows_below =
        |end: usize| problem.batches.spans().iter().map(|span| span.steps * span.batch.min(end)).sum::<usize>();
    let boundary = |group: usize| {
        let (wanted, bits) = (pool::share(rows, count, group).start, (0..=widest.ilog2()).rev());
        bits.fold(0, |end, bit| {
            if end | 1 << bit <= widest && rows_below(end | 1 << bit) <= wanted { end | 1 << bit } else { end }
        })
    };
    collect(count, |group| boundary(group)..boundary(group + 1))
}
