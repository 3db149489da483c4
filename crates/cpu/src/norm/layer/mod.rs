//! Layer, RMS and group norm. Memory bounds them.
//!
//! A task takes whole rows, and writes each while it is in the cache. A few long rows are split by columns instead,
//! with one job for the sums and another for the output.

mod call;
mod kernels;

use std::ops::Range;

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::norm::{BIAS, Norm, NormTensors, Shape, WEIGHT};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::Walk;

use crate::convert::{Source, add_to_f64};
use crate::index::ranges;
use crate::memory::cache::LINE;
use crate::memory::{Scratch, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};
use call::{Call, MAX_BATCH, batch_rows};
use kernels::{Moments, Sums};

pub const NORM: Solver<Cpu, Norm> = Solver::exact("cpu-norm", |cpu, task| plan(cpu, task, Tasks::new(task)))
    .with_variants(|cpu, task| Ok(vec![plan(cpu, task, Tasks::split(task.shape, pool::threads(), 3))?]));

/// The most rows that add to one accumulator of a parameter's gradient.
const MAX_ROWS: usize = 512;

/// The rows and the columns, each in equal parts.
#[derive(Clone, Copy)]
struct Tasks {
    shape: Shape,
    threads: usize,
    row_parts: usize,
    column_parts: usize,
}

impl Tasks {
    fn new(problem: &Norm) -> Self {
        let (shape, row_bytes) = (problem.shape, problem.shape.len * problem.data_type().size());
        let threads = pool::threads_for_bytes(2 * shape.rows * row_bytes);
        let is_uneven = shape.rows < 4 * threads && !shape.rows.is_multiple_of(threads);
        if is_uneven && row_bytes >= threads * (16 << 10) {
            return Self::split(shape, threads, threads);
        }
        // More tasks balance the load, but each has accumulators to clear and to add up.
        let for_balance = if threads > 1 && shape.rows >= 128 * threads { 4 * threads } else { threads };
        let for_accuracy = if problem.gradients() == [false; 2] { 1 } else { shape.rows.div_ceil(MAX_ROWS) };
        Self { shape, threads, row_parts: for_balance.max(for_accuracy).min(shape.rows), column_parts: 1 }
    }

    fn split(shape: Shape, threads: usize, parts: usize) -> Self {
        let column_parts = parts.min(shape.len.div_ceil(LINE));
        Self { shape, threads, row_parts: shape.rows.div_ceil(MAX_ROWS), column_parts }
    }

    fn count(self) -> usize {
        self.row_parts * self.column_parts
    }

    /// Columns are cut at multiples of a cache line.
    fn get(self, task: usize) -> (Range<usize>, Range<usize>) {
        let lines = pool::share(self.shape.len.div_ceil(LINE), self.column_parts, task % self.column_parts);
        let rows = pool::share(self.shape.rows, self.row_parts, task / self.column_parts);
        (rows, lines.start * LINE..self.shape.len.min(lines.end * LINE))
    }

    /// The set of gradient accumulators that a task adds to. Tasks share one where their columns share no parameter.
    fn slot(self, task: usize) -> usize {
        if self.shape.spatial == 1 { task / self.column_parts } else { task }
    }

    /// The partial sums that split rows need.
    fn partials(self) -> usize {
        if self.column_parts > 1 { self.shape.rows * self.column_parts } else { 0 }
    }

    /// Calls `sum` on every task's part of every row, and then `write` with what `merge` makes of the row's sums.
    fn run(self, partials: ViewMut<Sums>, steps: &Steps) {
        let parts = self.column_parts;
        if parts > 1 {
            pool::run(self.threads, self.count(), |task, _| {
                let ((rows, columns), mut sums) = (self.get(task), [Sums::default()]);
                for row in rows {
                    (steps.sum)(task, row, columns.clone(), &mut sums);
                    partials.set(row * parts + task % parts, sums[0]);
                }
            });
        }
        pool::run(self.threads, self.count(), |task, _| {
            let ((rows, columns), mut sums) = (self.get(task), [Sums::default(); MAX_BATCH]);
            for batch in ranges(rows, steps.batch_rows) {
                let sums = &mut sums[..batch.len()];
                if parts == 1 {
                    (steps.sum)(task, batch.start, columns.clone(), sums);
                } else {
                    let merged =
                        |row| (0..parts).map(|part| partials.get(row * parts + part)).fold([0.0; 4], steps.merge);
                    sums.iter_mut().zip(batch.clone()).for_each(|(sums, row)| *sums = merged(row));
                }
                (steps.write)(batch.start, columns.clone(), sums);
            }
            (steps.finish)();
        });
    }
}

/// It takes a task, the first of some rows, and some columns.
type Summer<'a> = dyn Fn(usize, usize, Range<usize>, &mut [Sums]) + Sync + 'a;
type Writer<'a> = dyn Fn(usize, Range<usize>, &[Sums]) + Sync + 'a;

struct Steps<'a> {
    batch_rows: usize,
    sum: &'a Summer<'a>,
    merge: fn(Sums, Sums) -> Sums,
    write: &'a Writer<'a>,
    finish: &'a (dyn Fn() + Sync),
}

fn plan(cpu: &'static Cpu, task: &Task<Norm>, tasks: Tasks) -> Result<Plan<Norm>> {
    let (mut composite, problem) = (Composite::new(cpu), task.problem.clone());
    let packing = composite.pack(&problem.tensors, task.aligned, |which, tensor| problem.is_dense(which, tensor))?;
    let (rows, work) = (problem.rows(&packing.tensors), with_float!(problem.data_type(), T => work::<T> as Work));
    Ok(composite.plan::<Norm>(move |run, args| {
        packing.run(run, &args.buffers, |buffers| {
            run.launch(buffers.outputs[0], |_| work((&problem, &packing.tensors, &rows), tasks, buffers, args.epsilon))
        })
    }))
}

type Work = fn((&Norm, &NormTensors, &Walk<4>), Tasks, &Buffers<7, 3>, f64) -> Result<()>;

fn work<T: Element>(
    (problem, tensors, rows): (&Norm, &NormTensors, &Walk<4>),
    tasks: Tasks,
    buffers: &Buffers<7, 3>,
    epsilon: f64,
) -> Result<()> {
    let count = problem.shape.parameters();
    let mut widened = Scratch::<T::Real>::new(2, if tensors.inputs[WEIGHT].is_some() { count } else { 0 })?;
    let (widened, mut partials) = (widened.parts(), Scratch::<Sums>::new(1, tasks.partials())?);
    let parameters = [WEIGHT, BIAS].map(|which| {
        let source = Source::new(&buffers.inputs[which], tensors.inputs[which]?.data_type);
        Some(source.view(0, 1, widened(which - WEIGHT)))
    });
    let call = Call::<T>::new((problem, tensors, rows), buffers, parameters, epsilon);
    if problem.is_backward() {
        return backward(&call, tasks, partials.view());
    }
    let steps = Steps {
        batch_rows: batch_rows(problem.shape, size_of::<T>()),
        sum: &|_, first_row, columns, sums| call.moments(first_row, columns, sums),
        merge: |a, b| Moments::from(a).merge(b.into()).into(),
        write: &|first_row, columns, sums| call.normalise(first_row, columns, sums),
        finish: &|| call.output.fence(),
    };
    tasks.run(partials.view(), &steps);
    Ok(())
}

fn backward<T: Element>(call: &Call<T>, tasks: Tasks, partials: ViewMut<Sums>) -> Result<()> {
    const BLOCK: usize = 512;
    let count = if call.extras.iter().any(Option::is_some) { tasks.shape.parameters() } else { 0 };
    let slots = tasks.slot(tasks.count() - 1) + 1;
    let mut scratch = Scratch::<T::Real>::new(2 * slots, count)?;
    let (accumulators, threads) = (scratch.parts(), pool::threads_for_bytes(2 * slots * count * size_of::<T::Real>()));
    pool::run(threads, 2 * slots, |part, _| accumulators(part).fill(T::Real::ZERO));

    let steps = Steps {
        batch_rows: batch_rows(tasks.shape, size_of::<T>()),
        sum: &|task, first_row, columns, sums| {
            let gradients = [0, 1].map(|which| call.extras[which].map(|_| accumulators(2 * tasks.slot(task) + which)));
            call.gradient_sums(first_row, columns, gradients, sums);
        },
        merge: |a, b| [a[0] + b[0], a[1] + b[1], b[2], b[3]],
        write: &|first_row, columns, sums| call.data_gradient(first_row, columns, sums),
        finish: &|| call.output.fence(),
    };
    tasks.run(partials, &steps);

    pool::parallel_for(threads, count, |all, _| {
        for (block, which) in ranges(all, BLOCK).flat_map(|block| [(block.clone(), 0), (block, 1)]) {
            let Some(sink) = call.extras[which] else { continue };
            let mut totals = [0.0; BLOCK];
            let totals = ViewMut::of(&mut totals[..block.len()]);
            (0..slots)
                .for_each(|slot| add_to_f64(*accumulators(2 * slot + which).part(block.start, block.len()), totals));
            sink.store(*totals, block.start, 1);
        }
    });
    Ok(())
}
