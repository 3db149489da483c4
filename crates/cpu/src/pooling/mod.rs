//! Pooling. Vectors run along the channels, along whole planes or along rows, whichever the layouts keep dense.
//!
//! Sums that are too long for f32 are kept in f64.

mod channels;
mod global;
mod indices;
mod nan;
mod rows;
mod rows_backward;
mod stride2;
mod window;

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Mode, Pooling, PoolingArgs};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::Layout;

use crate::convert::{Sink, Source, Writer, padded, writer_len};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const GLOBAL: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-planes", |_, task| {
    global::check(task)?;
    Ok(with_float!(task.data_type, T => plan::<T>(task, global::run::<T>)))
});

pub const CHANNELS: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-channels", |_, task| {
    ensure!(task.has_dense_channels(), Unsupported, "the layout is not channels-last");
    ensure!(!task.backward || !task.has_long_sums(), Unsupported, "too many windows overlap for f32 sums");
    Ok(with_float!(task.data_type, T => match task.has_long_sums() {
        true => plan_in_f64::<T>(task, channels::forward),
        false => plan::<T>(task, if task.backward { channels::backward::<T> } else { channels::forward }),
    }))
});

pub const STRIDE_2: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-strips", |_, task| {
    stride2::check(task)?;
    Ok(with_float!(task.data_type, T => plan::<T>(task, stride2::run::<T>)))
});

pub const ROWS: Solver<Cpu, Pooling> = Solver::exact("cpu-pooling-rows", |_, task| {
    Ok(with_float!(task.data_type, T => match task.has_long_sums() {
        true => plan_in_f64::<T>(task, if task.backward { rows_backward::run } else { rows::run }),
        false => plan::<T>(task, if task.backward { rows_backward::run } else { rows::run }),
    }))
});

const PREFETCH_BYTES: usize = 4096;

type Run<R> = fn(&Call<R>) -> Result<()>;

fn plan<T: Element>(problem: &Pooling, run: Run<T::Real>) -> Plan<Pooling> {
    plan_with(problem.clone(), window::kernel::<T>(problem), run)
}

fn plan_in_f64<T: Element>(problem: &Pooling, run: Run<f64>) -> Plan<Pooling> {
    plan_with(problem.clone(), window::sum_in_f64::<T>, run)
}

fn plan_with<R: Real>(problem: Pooling, reducer: window::Kernel<R>, run: Run<R>) -> Plan<Pooling> {
    let strides = |layout: &Layout| std::array::from_fn(|dim| layout.strides()[dim]);
    let (image, pooled) = (strides(&problem.image), strides(&problem.pooled));
    let indices = problem.indices.map_or([0; 5], |indices| strides(&indices.layout));
    let threads = pool::threads_for_bytes((problem.image.elements() + problem.pooled.elements()) * size_of::<R>());
    let w_axis = problem.extents[2];
    let has_empty_columns = [0, w_axis.pooled - 1].iter().any(|&at| w_axis.window_range(at).is_empty());
    Box::new(move |_, args| {
        run(&Call { problem: &problem, args, reducer, image, pooled, indices, has_empty_columns, threads })?;
        if problem.propagates_nan {
            nan::propagate(&problem, args, threads);
        }
        Ok(())
    })
}

/// The arguments common to all kernels.
struct Call<'a, R> {
    problem: &'a Pooling,
    args: &'a PoolingArgs,

    reducer: window::Kernel<R>,
    /// The strides of the image, the pooled tensor and the indices.
    image: [usize; 5],
    pooled: [usize; 5],
    indices: [usize; 5],
    /// Whether the first or the last window of a row lies wholly in the padding.
    has_empty_columns: bool,
    threads: usize,
}

/// One thread's writers and buffers.
struct Worker<'a, R: Real> {
    values: Writer<'a, R>,
    /// For a forward pass that keeps indices.
    indices: Option<Writer<'a, R>>,
    buffers: [ViewMut<'a, R>; 3],
}

impl<R: Real> Call<'_, R> {
    fn input(&self) -> View<'_, u8> {
        View::new(&self.args.input)
    }

    fn source(&self) -> Source<'_> {
        Source::new(&self.args.input, self.problem.data_type)
    }

    #[inline(always)]
    fn divisor(&self, dim: usize, at: usize) -> R {
        real(self.problem.divisor(dim, at))
    }

    /// The depth's and the height's factors of an average's divisor.
    #[inline(always)]
    fn row_divisor(&self, od: usize, oh: usize) -> R {
        self.divisor(0, od) * self.divisor(1, oh)
    }

    /// For each output column. Average pooling: 1 over the width's factor of the divisor. Max pooling: what the width
    /// adds to the index of the window's first position.
    fn fill_column_terms(&self, terms: ViewMut<R>) {
        if self.problem.mode != Mode::Max {
            (0..terms.len()).for_each(|at| terms.set(at, R::ONE / self.divisor(2, at)));
        } else if self.problem.indices.is_some() && !self.problem.backward {
            (0..terms.len()).for_each(|at| indices::set(terms, at, self.problem.first_index_term(2, at)));
        }
    }

    /// Overwrites the maxima and the indices of those windows in a row that hold nothing but padding.
    #[inline(always)]
    fn fill_empty_windows(&self, is_row_empty: bool, results: [ViewMut<R>; 2]) {
        if is_row_empty || self.has_empty_columns {
            self.fill_windows_outside(is_row_empty, results);
        }
    }

    #[cold]
    fn fill_windows_outside(&self, is_row_empty: bool, [values, argmax]: [ViewMut<R>; 2]) {
        let axis = self.problem.extents[2];
        let [start, end] = if is_row_empty {
            [0; 2]
        } else {
            [axis.windows_covering(0).start, axis.windows_covering(axis.image - 1).end]
        };
        for ow in (0..start).chain(end..self.problem.extents[2].pooled) {
            values.set(ow, R::from_f64(self.problem.empty_result()));
            if self.problem.indices.is_some() {
                indices::set(argmax, ow, 0);
            }
        }
    }

    /// The offsets of one position in the image, the pooled tensor and the indices.
    #[inline(always)]
    fn offsets(&self, at: [usize; 5]) -> [usize; 3] {
        [offset(&self.image, at), offset(&self.pooled, at), offset(&self.indices, at)]
    }

    /// Splits `count` tasks among the threads, each with three buffers of these lengths. The kernel writes runs of at most
    /// `longest` elements, with these strides in the output and in the indices.
    fn parallel_for(
        &self,
        count: usize,
        (longest, steps): (usize, [usize; 2]),
        [first, second, third]: [usize; 3],
        work: &(dyn Fn(Range<usize>, &mut Worker<R>) + Sync),
    ) -> Result<()> {
        let &Self { problem, args, .. } = self;
        let index_size = problem.indices.filter(|_| !problem.backward).map(|indices| indices.size);
        let lens =
            [writer_len(longest), index_size.map_or(0, |_| writer_len(longest)), first, second, third].map(padded);
        let mut scratch = Scratch::new(self.threads, lens.iter().sum())?;
        let (parts, sink) = (scratch.parts(), Sink::new(&args.output, problem.data_type, [args.alpha, args.beta]));
        pool::parallel_for(self.threads, count, |tasks, thread| {
            let [values, indices, buffers @ ..] = parts(thread).split(lens);
            let indices = index_size.map(|size| indices::writer(&args.indices, size, steps[1], indices));
            work(tasks, &mut Worker { values: Writer::new(sink, steps[0], &[], values), indices, buffers });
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
