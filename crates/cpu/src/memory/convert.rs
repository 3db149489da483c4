//! Dense runs between a stored type and the type that it is computed in.

use super::{View, ViewMut};
use crate::simd::*;

const PREFETCH_BYTES: usize = 2048;

/// Fills `to` from the start of `from`.
#[inline(always)]
pub fn widen_run<T: Element, S: Simd>(simd: S, from: View<T>, to: ViewMut<T::Real>) {
    let from = from.part(0, to.len());
    for_each_vector!(at, count in to.len(), lanes::<T, S>() => {
        from.prefetch(at + PREFETCH_BYTES / size_of::<T>());
        to.store_first(simd, at, count, from.load_first(simd, at, count));
    });
}

/// Stores `alpha·from + beta·to` at the start of `to`, which a beta of 0 leaves unread.
#[inline(always)]
pub fn narrow_run<T: Element, S: Simd>(
    simd: S,
    from: View<T::Real>,
    to: ViewMut<T>,
    [alpha, beta]: [T::Real; 2],
    streaming: bool,
) {
    let to = to.part(0, from.len());
    for_each_vector!(at, count in from.len(), lanes::<T, S>() => {
        from.prefetch(at + PREFETCH_BYTES / size_of::<T::Real>());
        let mut values = from.load_first(simd, at, count) * alpha;
        if beta != T::Real::ZERO {
            values = to.load_first(simd, at, count).mul_add(beta.splat(simd), values);
        }
        to.put(simd, at, count, values, streaming);
    });
}

/// Adds a run to the start of `totals`.
#[inline(always)]
pub fn add_to_f64<R: Real>(run: View<R>, totals: ViewMut<f64>) {
    // The compiler makes vectors of arrays, but not of views that may alias.
    let (octets, totals) = (run.cast::<[R; 8]>(), totals.part(0, run.len()));
    for at in 0..octets.len() {
        let (terms, mut sums) = (octets.get(at), totals.cast::<[f64; 8]>().get(at));
        (0..8).for_each(|lane| sums[lane] += terms[lane].to_f64());
        totals.cast().set(at, sums);
    }
    (8 * octets.len()..run.len()).for_each(|at| totals.set(at, totals.get(at) + run.get(at).to_f64()));
}
