//! Pooling. Vectors run along the channels, along whole planes or along rows, whichever the layouts keep dense.

mod channels;
mod fold;
mod indices;
mod planes;
mod rows;
mod rows_backward;
mod strips;

use std::ops::Range;

use super::Cpu;
use super::memory::{Scratch, View, ViewMut};
use super::simd::*;
use super::staging::{Storage, Target, Writer, carve, carved_len, writer_room};
use super::sweep;
use crate::ensure;
use crate::error::Result;
use crate::ops::pooling::{Mode, Pooling, PoolingArgs};
use crate::solver::{Plan, Solver};
use crate::tensor::Layout;

pub(super) const PLANES: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-planes", |_, task| {
    let nest = planes::Nest::new(task)?;
    Ok(with_float!(task.data_type, T => plan::<T>(task, move |call| nest.run::<T>(call))))
});

pub(super) const CHANNELS: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-channels", |_, task| {
    ensure!(task.has_dense_channels(), Unsupported, "the channels do not lie side by side");
    Ok(with_float!(task.data_type, T => {
        plan::<T>(task, if task.backward { channels::backward::<T> } else { channels::forward })
    }))
});

pub(super) const STRIPS: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-strips", |_, task| {
    strips::check(task)?;
    Ok(with_float!(task.data_type, T => plan::<T>(task, strips::run::<T>)))
});

pub(super) const ROWS: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-rows", |_, task| {
    Ok(with_float!(task.data_type, T => plan::<T>(task, if task.backward { rows_backward::run } else { rows::run })))
});

fn plan<T: Element>(
    problem: &Pooling,
    run: impl Fn(&Call<T::Real>) -> Result<()> + Send + Sync + 'static,
) -> Plan<Pooling> {
    let (problem, fold) = (problem.clone(), fold::kernel::<T>(problem));
    let strides = |layout: &Layout| std::array::from_fn(|dim| layout.strides()[dim]);
    let (image, pooled) = (strides(&problem.image), strides(&problem.pooled));
    let indices = problem.indices.map_or([0; 5], |indices| strides(&indices.layout));
    let threads = sweep::threads_for((problem.image.elements() + problem.pooled.elements()) * size_of::<T::Real>());
    let storage = Storage::of::<T>();
    Box::new(move |_, args| run(&Call { problem: &problem, args, storage, fold, image, pooled, indices, threads }))
}

/// What every kernel works from.
struct Call<'a, R> {
    problem: &'a Pooling,
    args: &'a PoolingArgs,
    storage: Storage<R>,
    fold: fold::Kernel<R>,
    /// The strides of the three layouts.
    image: [usize; 5],
    pooled: [usize; 5],
    indices: [usize; 5],
    threads: usize,
}

/// One thread's way to the outputs, and its buffers.
struct Worker<'a, R: Real> {
    values: Writer<'a, R>,
    /// For a forward pass that keeps indices.
    indices: Option<Writer<'a, R>>,
    buffers: [ViewMut<'a, R>; 3],
}

/// The runs that a kernel writes.
struct Runs {
    longest: usize,
    /// The strides along a run of the output and of the indices.
    steps: [usize; 2],
}

impl<R: Real> Call<'_, R> {
    fn input(&self) -> View<'_, u8> {
        View::new(&self.args.input)
    }

    #[inline(always)]
    fn divisor(&self, dim: usize, at: usize) -> R {
        real(self.problem.divisor(dim, at))
    }

    /// What the depth and the height add to an average's divisor.
    #[inline(always)]
    fn row_divisor(&self, od: usize, oh: usize) -> R {
        self.divisor(0, od) * self.divisor(1, oh)
    }

    /// Gives an average the reciprocal of what the width adds to each column's divisor.
    fn fill_column_weights(&self, weights: ViewMut<R>) {
        if self.problem.mode != Mode::Max {
            (0..weights.len()).for_each(|at| weights.set(at, R::ONE / self.divisor(2, at)));
        }
    }

    /// The offsets of one position in the image, the pooled tensor and the indices.
    #[inline(always)]
    fn offsets(&self, at: [usize; 5]) -> [usize; 3] {
        [offset(&self.image, at), offset(&self.pooled, at), offset(&self.indices, at)]
    }

    /// Shares `count` steps out among the threads, each with buffers of these lengths.
    fn share_out(
        &self,
        count: usize,
        Runs { longest, steps }: Runs,
        [first, second, third]: [usize; 3],
        work: &(dyn Fn(Range<usize>, &mut Worker<R>) + Sync),
    ) -> Result<()> {
        let &Self { problem, args, .. } = self;
        let written = problem.indices.filter(|_| !problem.backward).map(|indices| indices::storage(indices.size));
        let lens = [writer_room(longest), written.map_or(0, |_| writer_room(longest)), first, second, third];
        let mut scratch = Scratch::new(self.threads, carved_len(lens))?;
        let parts = scratch.parts();
        let target = Target::new(&args.output, steps[0].max(1), args.alpha, args.beta);
        let index_target = Target::new(&args.indices, steps[1].max(1), 1.0, 0.0);
        sweep::share_out(self.threads, count, |steps, thread| {
            let [values, indices, buffers @ ..] = carve(parts(thread), lens);
            let indices = written.map(|storage| Writer::new(storage, index_target, indices));
            work(steps, &mut Worker { values: Writer::new(self.storage, target, values), indices, buffers });
        });
        Ok(())
    }
}

impl<'a, R: Real> Worker<'a, R> {
    /// Room for a run of values and one of indices. With no indices to keep, the second is not to be touched.
    #[inline(always)]
    fn runs(&mut self, [values_at, indices_at]: [usize; 2], len: usize) -> [ViewMut<'a, R>; 2] {
        let values = self.values.run(values_at, len);
        [values, self.indices.as_mut().map_or(values, |writer| writer.run(indices_at, len))]
    }
}

#[inline(always)]
fn offset(strides: &[usize; 5], at: [usize; 5]) -> usize {
    (0..5).map(|dim| strides[dim] * at[dim]).sum()
}

#[inline(always)]
fn real<R: Real>(count: usize) -> R {
    R::from_f64(count as isize as f64)
}
