//! The sum or the maximum of several runs of the image, element by element: a window's pixels, or its rows.
//!
//! A few runs at a time meet in a register, so that even a window as large as the image is read in order.

use super::{Call, indices};
use crate::backend::cpu::memory::{View, ViewMut};
use crate::backend::cpu::simd::*;
use crate::ops::pooling::{Mode, Pooling};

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
    let &Fold { step, identity, values, indices, continues, .. } = fold;
    let (image, taps) = (fold.image.cast::<T>(), &fold.taps[..fold.count]);
    for_each_vector!(at, count in values.len(), lanes::<T, S>() => {
        let (mut result, mut winners) = (identity.splat(simd), indices::splat::<T::Real, S>(simd, 0));
        if MAX && continues {
            result = values.load_first(simd, at, count);
            winners = if INDEXED { indices.load_first(simd, at, count) } else { winners };
        }
        for tap in taps {
            let next = if step == 1 {
                image.prefetch_far(tap.offset + at + PREFETCH_BYTES / size_of::<T>());
                image.load_first(simd, tap.offset + at, count)
            } else {
                let mut gathered = identity.splat(simd);
                gather(image.skip(tap.offset + at * step), step, &mut gathered.as_mut_slice()[..count]);
                gathered
            };
            if INDEXED {
                winners = next.simd_gt(result).select(indices::splat::<T::Real, S>(simd, tap.index), winners);
            }
            result = if MAX { result.at_least(next) } else { result + next };
        }
        if !MAX && continues {
            result += values.load_first(simd, at, count);
        }
        if let Some(divisor) = divisor {
            result /= divisor;
        }
        values.store_first(simd, at, count, result);
        if INDEXED {
            indices.store_first(simd, at, count, winners);
        }
    });
}

#[cold]
#[inline(never)]
fn gather<T: Element>(from: View<T>, step: usize, to: &mut [T::Real]) {
    to.iter_mut().enumerate().for_each(|(at, lane)| *lane = from.get(at * step).widen());
}
