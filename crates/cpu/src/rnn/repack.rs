//! Padded sequences to and from the packed order, a row at a time.

use anyroc_core::ops::rnn::{Repack, RepackArgs};
use anyroc_core::solver::Solver;

use crate::memory::{View, ViewMut};
use crate::{Cpu, pool};

pub const REPACK: Solver<Cpu, Repack> = Solver::exact("cpu-repack", |_, task| {
    let problem = task.problem.clone();
    Ok(Box::new(move |_, args| {
        repack(&problem, args);
        Ok(())
    }))
});

fn repack(problem: &Repack, args: &RepackArgs) {
    let (from, to, bytes) = (View::<u8>::new(&args.from), ViewMut::new(&args.to), problem.row_bytes());
    let (spans, rows) = (problem.batches.spans(), problem.batches.rows());
    pool::parallel_for(pool::threads_for_bytes(2 * rows * bytes), rows, |rows, _| {
        for row in rows {
            let span = spans[spans.partition_point(|span| span.first_row <= row) - 1];
            let (step, rank) =
                (span.first_step + (row - span.first_row) / span.batch, (row - span.first_row) % span.batch);
            let padded = step * problem.strides[0] + problem.sample(rank) * problem.strides[1];
            let (source, target) = if problem.packs { (padded, row) } else { (row, padded) };
            to.copy_from(target * bytes, from.part(source * bytes, bytes));
        }
    });
}
