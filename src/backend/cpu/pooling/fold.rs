//! The sum or the maximum of several runs of the image, element by element: a window's pixels, or its rows.
//!
//! A few runs at a time meet in a register, so that even a window as large as the image is read in order.

use super::{Call, indices};
use crate::backend::cpu::memory::{View, ViewMut};
use crate::backend::cpu::simd::*;
use crate::backend::cpu::sweep::LINE;
use crate::ops::pooling::{Mode, Pooling};

/// The vectors that a loop takes at once, to share its bookkeeping.
pub(super) const UNROLLED: usize = 4;

const GROUP: usize = 9;
const PREFETCH_BYTES: usize = 4096;

/// The start of a run, and the index of its elements.
#[derive(Clone, Copy, Default)]
struct Tap {
    offset: usize,
    index: u32,
}

pub(super) struct Fold<'a, R> {
    kernel: Kernel<R>,
    image: View<'a, u8>,
    step: usize,
    identity: R,
    values: ViewMut<'a, R>,
    indices: ViewMut<'a, R>,
    taps: [Tap; GROUP],
    count: usize,
    /// Whether `values` holds the result of earlier taps.
    continues: bool,
}

pub(super) type Kernel<R> = fn(&Fold<R>, divisor: Option<R>);

pub(super) fn kernel<T: Element>(problem: &Pooling) -> Kernel<T::Real> {
    match (problem.mode, problem.indices) {
        (Mode::Max, Some(_)) => |fold, _| dispatch!(simd => fold_group::<T, _, true, true>(simd, fold, None)),
        (Mode::Max, None) => |fold, _| dispatch!(simd => fold_group::<T, _, true, false>(simd, fold, None)),
        _ => |fold, divisor| dispatch!(simd => fold_group::<T, _, false, false>(simd, fold, divisor)),
    }
}

impl<'a, R: Real> Fold<'a, R> {
    /// For runs whose elements are `step` apart.
    pub fn new(call: &'a Call<R>, step: usize) -> Self {
        let (identity, none) = (R::from_f64(call.problem.identity()), ViewMut::of(&mut []));
        let (kernel, image, taps) = (call.fold, call.input(), [Tap::default(); GROUP]);
        Self { kernel, image, step, identity, values: none, indices: none, taps, count: 0, continues: false }
    }

    #[inline(always)]
    pub fn begin(&mut self, [values, indices]: [ViewMut<'a, R>; 2], len: usize) {
        (self.values, self.indices, self.count, self.continues) = (values.part(0, len), indices, 0, false);
    }

    #[inline(always)]
    pub fn add(&mut self, offset: usize, index: u32) {
        if self.count == GROUP {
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

#[inline(always)]
fn fold_group<T: Element, S: Simd, const MAX: bool, const INDEXED: bool>(
    simd: S,
    fold: &Fold<T::Real>,
    divisor: Option<T::Real>,
) {
    let (len, width) = (fold.values.len(), lanes::<T, S>());
    let unrolled = if fold.step == 1 { len - len % (UNROLLED * width) } else { 0 };
    for at in (0..unrolled).step_by(UNROLLED * width) {
        fold_vectors::<T, S, MAX, INDEXED, UNROLLED>(simd, fold, divisor, at, width);
    }
    for at in (unrolled..len).step_by(width) {
        fold_vectors::<T, S, MAX, INDEXED, 1>(simd, fold, divisor, at, width.min(len - at));
    }
}

/// `N` vectors of `count` elements each.
#[inline(always)]
fn fold_vectors<T: Element, S: Simd, const MAX: bool, const INDEXED: bool, const N: usize>(
    simd: S,
    fold: &Fold<T::Real>,
    divisor: Option<T::Real>,
    at: usize,
    count: usize,
) {
    let (&Fold { step, identity, continues, .. }, width) = (fold, lanes::<T, S>());
    let (image, values, indices) =
        (fold.image.cast::<T>(), fold.values.part(at, N * count), fold.indices.part(at, N * count));
    let (mut results, mut winners) = ([identity.splat(simd); N], [indices::splat::<T::Real, S>(simd, 0); N]);
    for vector in 0..if MAX && continues { N } else { 0 } {
        results[vector] = values.load_first(simd, vector * width, count);
        if INDEXED {
            winners[vector] = indices.load_first(simd, vector * width, count);
        }
    }
    for tap in &fold.taps[..fold.count] {
        let step = if N > 1 { 1 } else { step };
        let run = image.part(tap.offset + at * step, (N * count - 1) * step + 1);
        for (vector, (result, winner)) in results.iter_mut().zip(&mut winners).enumerate() {
            if (vector * width * size_of::<T>()).is_multiple_of(LINE) {
                run.prefetch_far(vector * width + PREFETCH_BYTES / size_of::<T>());
            }
            let next = if N > 1 {
                run.load(simd, vector * width)
            } else if step == 1 {
                run.load_first(simd, 0, count)
            } else {
                let mut gathered = identity.splat(simd);
                gather(run, step, &mut gathered.as_mut_slice()[..count]);
                gathered
            };
            if INDEXED {
                *winner = next.simd_gt(*result).select(indices::splat::<T::Real, S>(simd, tap.index), *winner);
            }
            *result = if MAX { result.at_least(next) } else { *result + next };
        }
    }
    let weight = divisor.map_or(T::Real::ONE, |divisor| T::Real::ONE / divisor);
    for (vector, (mut result, winner)) in results.into_iter().zip(winners).enumerate() {
        if !MAX && continues {
            result += values.load_first(simd, vector * width, count);
        }
        values.store_first(simd, vector * width, count, if MAX { result } else { result * weight });
        if INDEXED {
            indices.store_first(simd, vector * width, count, winner);
        }
    }
}

#[cold]
#[inline(never)]
fn gather<T: Element>(from: View<T>, step: usize, to: &mut [T::Real]) {
    to.iter_mut().enumerate().for_each(|(at, lane)| *lane = from.get(at * step).widen());
}
