//! The elementwise sum or maximum of several runs of the image (taps): a window's pixels, or its rows.
//!
//! A group of a few taps at a time is reduced in registers, so even a window as large as the image is read in order.

use anyroc_core::ops::pooling::{Mode, Pooling};

use super::{Call, PREFETCH_BYTES, indices};
use crate::convert::add_to_f64;
use crate::memory::cache::LINE;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The vectors in one iteration, to amortise the loop overhead.
pub const UNROLLED: usize = 4;

/// The taps in a group. Long sums take more, to amortise adding each group's sum to an f64.
const GROUP: usize = 9;
const LONG_GROUP: usize = 48;

/// The start of a run, and the argmax index of its elements.
#[derive(Clone, Copy, Default)]
struct Tap {
    offset: usize,
    index: u32,
}

pub struct WindowReducer<'a, R> {
    kernel: Kernel<R>,
    image: View<'a, u8>,
    step: usize,
    identity: R,
    empty_result: R,
    values: ViewMut<'a, R>,
    indices: ViewMut<'a, R>,
    taps: [Tap; LONG_GROUP],
    group: usize,
    count: usize,
    /// Whether `values` holds the result of earlier taps.
    continues: bool,
}

pub type Kernel<R> = fn(&WindowReducer<R>, divisor: Option<R>);

/// Covers the runs with calls of a kernel for `N` vectors: [`UNROLLED`] at a time, then singly.
macro_rules! for_each_part {
    ($type:ty, $reducer:ident, $kernel:ident $(::<$($flag:literal),*>($argument:expr))?) => {
        dispatch!(simd => {
            let (len, width) = ($reducer.values.len(), lanes_of::<$type>(simd));
            let unrolled = if $reducer.step == 1 { len - len % (UNROLLED * width) } else { 0 };
            for at in (0..unrolled).step_by(UNROLLED * width) {
                $kernel::<$type, _, $($($flag,)*)? UNROLLED>(simd, $reducer, $($argument,)? at, width);
            }
            for at in (unrolled..len).step_by(width) {
                $kernel::<$type, _, $($($flag,)*)? 1>(simd, $reducer, $($argument,)? at, width.min(len - at));
            }
        })
    };
}

pub fn kernel<T: Element>(problem: &Pooling) -> Kernel<T::Real> {
    match (problem.mode, problem.indices) {
        (Mode::Max, Some(_)) => |reducer, _| for_each_part!(T, reducer, reduce_vectors::<true, true>(None)),
        (Mode::Max, None) => |reducer, _| for_each_part!(T, reducer, reduce_vectors::<true, false>(None)),
        _ => |reducer, divisor| for_each_part!(T, reducer, reduce_vectors::<false, false>(divisor)),
    }
}

impl<'a, R: Real> WindowReducer<'a, R> {
    /// For runs whose elements are `step` apart.
    pub fn new(call: &'a Call<R>, step: usize) -> Self {
        let [identity, empty_result] = [call.problem.identity(), call.problem.empty_result()].map(R::from_f64);
        let (kernel, image, taps, none) =
            (call.reducer, call.input(), [Tap::default(); LONG_GROUP], ViewMut::of(&mut []));
        Self {
            kernel,
            image,
            step,
            identity,
            empty_result,
            values: none,
            indices: none,
            taps,
            group: if call.problem.has_long_sums() { LONG_GROUP } else { GROUP },
            count: 0,
            continues: false,
        }
    }

    #[inline(always)]
    pub fn begin(&mut self, [values, indices]: [ViewMut<'a, R>; 2], len: usize) {
        (self.values, self.indices, self.count, self.continues) = (values.part(0, len), indices, 0, false);
    }

    #[inline(always)]
    pub fn add(&mut self, offset: usize, index: u32) {
        if self.count == self.group {
            (self.kernel)(self, None);
            (self.count, self.continues) = (0, true);
        }
        self.taps[self.count] = Tap { offset, index };
        self.count += 1;
    }

    /// The divisor applies to sums alone.
    #[inline(always)]
    pub fn finish(&self, divisor: Option<R>) {
        (self.kernel)(self, divisor);
    }
}

/// `N` vectors of `count` elements each.
#[inline(always)]
fn reduce_vectors<T: Element, S: Simd, const MAX: bool, const INDEXED: bool, const N: usize>(
    simd: S,
    reducer: &WindowReducer<T::Real>,
    divisor: Option<T::Real>,
    at: usize,
    count: usize,
) {
    let (continues, width) = (reducer.continues, lanes::<T, S>());
    let (values, indices) = (reducer.values.part(at, N * count), reducer.indices.part(at, N * count));
    let (start, first) =
        if MAX && reducer.count == 0 { (reducer.empty_result, 0) } else { (reducer.identity, reducer.taps[0].index) };
    let (mut results, mut argmax) = ([start.splat(simd); N], [indices::splat::<T::Real, S>(simd, first); N]);
    for vector in 0..if MAX && continues { N } else { 0 } {
        results[vector] = values.load_first(simd, vector * width, count);
        if INDEXED {
            argmax[vector] = indices.load_first(simd, vector * width, count);
        }
    }
    reduce_taps::<T, S, MAX, INDEXED, N>(simd, reducer, at, count, [&mut results, &mut argmax]);
    let weight = divisor.map_or(T::Real::ONE, |divisor| T::Real::ONE / divisor);
    for (vector, (mut result, best_index)) in results.into_iter().zip(argmax).enumerate() {
        if !MAX && continues {
            result += values.load_first(simd, vector * width, count);
        }
        values.store_first(simd, vector * width, count, if MAX { result } else { result * weight });
        if INDEXED {
            indices.store_first(simd, vector * width, count, best_index);
        }
    }
}

/// The [`Kernel`] for long sums. Only the taps of one group are added in the compute type.
pub fn sum_in_f64<T: Element>(reducer: &WindowReducer<f64>, divisor: Option<f64>) {
    #[inline(always)]
    fn sum_taps<T: Element, S: Simd, const N: usize>(simd: S, reducer: &WindowReducer<f64>, at: usize, count: usize) {
        let [mut sums, mut unused] = [[T::Real::ZERO.splat(simd); N]; 2];
        reduce_taps::<T, S, false, false, N>(simd, reducer, at, count, [&mut sums, &mut unused]);
        for (vector, sums) in sums.iter().enumerate() {
            add_to_f64(View::of(&sums.as_slice()[..count]), reducer.values.skip(at + vector * count));
        }
    }
    let len = reducer.values.len();
    if !reducer.continues {
        reducer.values.fill(0.0);
    }
    for_each_part!(T, reducer, sum_taps);
    if let Some(divisor) = divisor {
        (0..len).for_each(|at| reducer.values.set(at, reducer.values.get(at) / divisor));
    }
}

/// Reduces a group's taps into `N` vectors of results and of indices.
#[inline(always)]
fn reduce_taps<T: Element, S: Simd, const MAX: bool, const INDEXED: bool, const N: usize>(
    simd: S,
    reducer: &WindowReducer<impl Real>,
    at: usize,
    count: usize,
    [results, argmax]: [&mut [Vector<T::Real, S>; N]; 2],
) {
    let (image, width, step) = (reducer.image.cast::<T>(), lanes::<T, S>(), if N > 1 { 1 } else { reducer.step });
    for tap in &reducer.taps[..reducer.count] {
        let run = image.part(tap.offset + at * step, (N * count - 1) * step + 1);
        for (vector, (result, best_index)) in results.iter_mut().zip(argmax.iter_mut()).enumerate() {
            if (vector * width * size_of::<T>()).is_multiple_of(LINE) {
                run.prefetch_l2(vector * width + PREFETCH_BYTES / size_of::<T>());
            }
            let next = if N > 1 {
                run.load(simd, vector * width)
            } else if step == 1 {
                run.load_first(simd, 0, count)
            } else {
                let mut gathered = T::Real::ZERO.splat(simd);
                gather(run, step, &mut gathered.as_mut_slice()[..count]);
                gathered
            };
            if INDEXED {
                *best_index = next.simd_gt(*result).select(indices::splat::<T::Real, S>(simd, tap.index), *best_index);
            }
            *result = if MAX { result.at_least(next) } else { *result + next };
        }
    }
}

#[cold]
#[inline(never)]
fn gather<T: Element>(from: View<T>, step: usize, to: &mut [T::Real]) {
    to.iter_mut().enumerate().for_each(|(at, lane)| *lane = from.get(at * step).widen());
}
