//! Max pooling that propagates NaN. The kernels skip NaN, so a second pass looks for any and corrects their windows.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyroc_core::ops::pooling::{Pooling, PoolingArgs};
use anyroc_core::tensor::{Layout, Walk};

use super::indices;
use crate::convert::{Sink, Source};
use crate::index::{coordinates, inner_runs};
use crate::memory::{View, ViewMut};
use crate::pool;
use crate::simd::*;

pub fn propagate(problem: &Pooling, args: &PoolingArgs, threads: usize) {
    if with_float!(problem.data_type, T => has_nan(View::<T>::new(&args.input), &problem.image, threads)) {
        correct_windows(problem, args, threads);
    }
}

fn has_nan<T: Element>(x: View<T>, layout: &Layout, threads: usize) -> bool {
    let (walk, found) = (Walk::new([layout]), AtomicBool::new(false));
    let [step] = walk.axes()[0].strides;
    pool::parallel_for(threads, walk.elements(), |steps, _| {
        for (run, [start]) in inner_runs(&walk, steps) {
            let is_nan = match step {
                1 => dispatch!(simd => run_has_nan(simd, x.part(start, run.len()))),
                _ => (0..run.len()).any(|at| x.get(start + at * step).widen_f64().is_nan()),
            };
            if is_nan {
                return found.store(true, Relaxed);
            }
        }
    });
    found.into_inner()
}

#[inline(always)]
fn run_has_nan<T: Element, S: Simd>(simd: S, run: View<T>) -> bool {
    let mut last_nan = T::Real::ZERO.splat(simd);
    for_each_vector!(at, count in run.len(), lanes::<T, S>() => {
        let next = run.load_first(simd, at, count);
        last_nan = next.simd_eq(next).select(last_nan, next);
    });
    last_nan.reduce_sum().to_f64().is_nan()
}

#[cold]
fn correct_windows(problem: &Pooling, args: &PoolingArgs, threads: usize) {
    let x = Source::new(&args.input, problem.data_type);
    let y = Sink::new(&args.output, problem.data_type, [1.0, 0.0]);
    let offset = |layout: &Layout, at: [usize; 5]| at.iter().zip(layout.strides()).map(|(at, step)| at * step).sum();
    let lens = std::array::from_fn(|dim| problem.pooled.lens()[dim]);
    pool::parallel_for(threads, problem.pooled.elements(), |steps, _| {
        for at @ [n, c, od, oh, ow] in coordinates(steps, lens) {
            let [slices, rows, columns] = [0, 1, 2].map(|dim| problem.extents[dim].window_range(at[dim + 2]).rev());
            let lines = slices.flat_map(|d| rows.clone().map(move |h| (d, h)));
            let mut positions = lines.flat_map(|(d, h)| columns.clone().map(move |w| [n, c, d, h, w]));
            let Some([_, _, d, h, w]) = positions.find(|&position| x.get(offset(&problem.image, position)).is_nan())
            else {
                continue;
            };
            y.set(offset(&problem.pooled, at), f64::NAN);
            if let Some(kept) = &problem.indices {
                let terms = [problem.index_term(0, od, d), problem.index_term(1, oh, h), problem.index_term(2, ow, w)];
                let index = terms.into_iter().fold(0, u32::wrapping_add);
                indices::write_one(ViewMut::new(&args.indices), kept.size, offset(&kept.layout, at), index);
            }
        }
    });
}
