//! Scatter-add. Rows are sorted by their destination, so one task sums all that share one, in f64. Memory bounds it.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::scatter_add::{INPUTS, ScatterAdd};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};

use crate::convert::{Sink, Source, add_to_f64};
use crate::index::{inner_runs, nth_block};
use crate::memory::{Scratch, ViewMut, collect};
use crate::simd::*;
use crate::{Cpu, pool};

pub const SCATTER_ADD: Solver<Cpu, ScatterAdd> = Solver::exact("cpu-scatter-add", plan);

const BLOCK: usize = 1024;

/// The destination of a row with an index out of range. It sorts last.
const NOWHERE: usize = usize::MAX;

fn plan(cpu: &'static Cpu, task: &Task<ScatterAdd>) -> Result<Plan<ScatterAdd>> {
    let (mut composite, problem) = (Composite::new(cpu), task.problem.clone());
    let packing = composite.pack(&task.tensors, task.aligned, ScatterAdd::is_dense)?;
    Ok(composite.plan::<ScatterAdd>(move |run, args| {
        packing.run(run, args, |buffers| {
            run.launch(
                buffers.outputs[0],
                |_| with_real!(problem.tensors.input(0).data_type, R => add::<R>(&problem, buffers)),
            )
        })
    }))
}

/// A row's offset in `dx`. It reports the indices that are out of range.
fn destination(problem: &ScatterAdd, Buffers { inputs, outputs }: &Buffers<INPUTS, 2>, row: usize) -> usize {
    problem.indexed().enumerate().fold(0, |offset: usize, (which, (len, stride))| {
        let index = Source::new(&inputs[1 + which], problem.index_type()).get(row) as isize;
        let index = if index < 0 { index + len as isize } else { index } as usize;
        if index < len {
            return offset.saturating_add(index * stride);
        }
        ViewMut::<i32>::new(&outputs[1]).set(which * problem.error_stride(), -1);
        NOWHERE
    })
}

fn add<R: Real>(problem: &ScatterAdd, buffers: &Buffers<INPUTS, 2>) -> Result<()> {
    let (columns, data_type) = (problem.columns.elements(), problem.tensors.input(0).data_type);
    let (dy, dx) = (Source::new(&buffers.inputs[0], data_type), Sink::of(ViewMut::new(&buffers.outputs[0]), data_type));
    let threads = pool::threads_for_bytes(3 * problem.rows * columns * data_type.size());
    let (mut terms, mut totals) = (Scratch::<R>::new(threads, BLOCK)?, Scratch::<f64>::new(threads, BLOCK)?);
    let mut rows = collect(problem.rows, |row| (destination(problem, buffers, row), row))?;
    rows.sort_unstable();
    let rows = &rows[..rows.partition_point(|row| row.0 != NOWHERE)];
    if rows.is_empty() {
        return Ok(());
    }

    let (terms, totals, blocks) = (terms.parts(), totals.parts(), columns.div_ceil(BLOCK));
    let stride = problem.columns.axes()[0].strides[0];
    pool::parallel_for(threads, rows.len() * blocks, |tasks, thread| {
        for (first, block) in tasks.map(|task| (task / blocks, task % blocks)) {
            let offset = rows[first].0;
            if first > 0 && rows[first - 1].0 == offset {
                continue;
            }

            for (run, [within]) in inner_runs(&problem.columns, nth_block(columns, BLOCK, block)) {
                let totals = totals(thread).part(0, run.len());
                dx.as_source().load(offset + within, stride, totals);
                for &(_, row) in rows[first..].iter().take_while(|row| row.0 == offset) {
                    add_to_f64(dy.view(row * columns + run.start, 1, terms(thread).part(0, run.len())), totals);
                }
                dx.store(*totals, offset + within, stride);
            }
        }
    });
    Ok(())
}
