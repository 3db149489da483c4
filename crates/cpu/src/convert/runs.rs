//! Loads and stores of one run, between a storage type `T` and a compute type `R`.

use anyroc_core::tensor::DataType;

use crate::memory::cache::{self, LINE};
use crate::memory::{View, ViewMut};
use crate::simd::*;

const PREFETCH_BYTES: usize = 2048;

/// Whether whole registers convert between the two. Other pairs go through f64, one element at a time.
pub const fn has_vectors<T: Element, R>() -> bool {
    size_of::<T::Real>() == size_of::<R>() && !matches!(T::TYPE, DataType::I32 | DataType::I64)
}

/// `alpha·value + beta·old[0]`, rounded to `T`. A beta of 0 leaves `old` unread.
#[inline(always)]
pub fn blend<R: Real, T: Element>(value: R, old: View<T>, [alpha, beta]: [R; 2]) -> T {
    let value = alpha * value;
    T::narrow_f64(if beta == R::ZERO { value } else { value + beta * R::from_f64(old.get(0).widen_f64()) }.to_f64())
}

#[inline(never)]
pub fn load<T: Element, R: Real>(from: View<T>, stride: usize, to: ViewMut<R>) {
    if stride != 1 {
        return load_strided(from, stride, to);
    }
    let from = from.part(0, to.len());
    if const { has_vectors::<T, R>() } {
        dispatch!(simd => widen(simd, from, to.cast()))
    } else if const { size_of::<R>() == 8 } {
        dispatch!(_simd, from, to => for at in 0..to.len() { to.set(at, R::from_f64(from.get(at).widen_f64())) })
    } else {
        load_strided(from, 1, to)
    }
}

#[inline(never)]
fn load_strided<T: Element, R: Real>(from: View<T>, stride: usize, to: ViewMut<R>) {
    (0..to.len()).for_each(|at| to.set(at, R::from_f64(from.get(at * stride).widen_f64())));
}

#[inline(always)]
fn widen<T: Element, S: Simd>(simd: S, from: View<T>, to: ViewMut<T::Real>) {
    let from = from.part(0, to.len());
    for_each_vector!(at, count in to.len(), lanes::<T, S>() => {
        from.prefetch(at + PREFETCH_BYTES / size_of::<T>());
        to.store_first(simd, at, count, from.load_first(simd, at, count));
    });
}

/// `non_temporal` needs a beta of 0.
#[inline(never)]
pub fn store<T: Element, R: Real>(from: View<R>, to: ViewMut<T>, stride: usize, scales: [R; 2], non_temporal: bool) {
    if const { has_vectors::<T, R>() } && stride == 1 {
        let (from, scales) = (from.cast(), bytemuck::cast(scales));
        match non_temporal {
            true => dispatch!(simd => narrow_non_temporal(simd, from, to, scales)),
            false => dispatch!(simd => narrow(simd, from, to, scales)),
        }
    } else if const { !has_vectors::<T, R>() && size_of::<R>() == 8 } && stride == 1 {
        let to = to.part(0, from.len());
        dispatch!(_simd, from, to => for at in 0..to.len() { to.set(at, blend(from.get(at), *to.part(at, 1), scales)) })
    } else {
        store_strided(from, to, stride, scales)
    }
}

#[inline(never)]
fn store_strided<T: Element, R: Real>(from: View<R>, to: ViewMut<T>, stride: usize, scales: [R; 2]) {
    (0..from.len()).for_each(|at| to.set(at * stride, blend(from.get(at), *to.part(at * stride, 1), scales)));
}

#[inline(always)]
fn narrow<T: Element, S: Simd>(simd: S, from: View<T::Real>, to: ViewMut<T>, [alpha, beta]: [T::Real; 2]) {
    let (to, width) = (to.part(0, from.len()), lanes::<T, S>());
    for_each_vector!(start, len in from.len(), 2 * width => unroll!([0 1] part => if part * width < len {
        let (from, to) = (from.part(start, len), to.part(start, len));
        let (at, count) = (part * width, width.min(len - part * width));
        if cache::starts_line::<T::Real>(at) {
            from.prefetch(at + PREFETCH_BYTES / size_of::<T::Real>());
        }
        let mut values = from.load_first(simd, at, count) * alpha;
        if beta != T::Real::ZERO {
            values = to.load_first(simd, at, count).mul_add(beta.splat(simd), values);
        }
        to.store_first(simd, at, count, values);
    }));
}

/// Only whole cache lines gain from non-temporal stores, so the partial ones at both ends go through the cache.
#[inline(always)]
fn narrow_non_temporal<T: Element, S: Simd>(simd: S, from: View<T::Real>, to: ViewMut<T>, scales: [T::Real; 2]) {
    let (line, register) = (LINE / size_of::<T>(), S::u8s::LEN / size_of::<T>());
    let head = from.len().min(cache::to_line_start(to.as_ptr()));
    let end = head + (from.len() - head) / line * line;
    for at in (head..end).step_by(register) {
        let (mut bits, from) = (S::u8s::splat(simd, 0), from.part(at, register));
        for part in (0..register).step_by(lanes::<T, S>()) {
            if cache::starts_line::<T::Real>(part) {
                from.prefetch(part + PREFETCH_BYTES / size_of::<T::Real>());
            }
            ViewMut::of(bits.as_mut_slice()).cast::<T>().store(simd, part, from.load(simd, part) * scales[0]);
        }
        to.store_bits_nt(simd, at, bits);
    }
    for (at, len) in [(0, head), (end, from.len() - end)] {
        if len > 0 {
            store(from.part(at, len), to.skip(at), 1, scales, false);
        }
    }
}

/// Converts in place.
pub fn integers_to_floats(run: ViewMut<i32>) {
    #[inline(always)]
    fn convert<S: Simd>(simd: S, run: ViewMut<i32>) {
        for_each_vector!(at, count in run.len(), S::i32s::LEN => {
            let floats: S::f32s = run.load_first_bits(simd, at, count).bitcast::<S::i32s>().to_float();
            run.store_first_bits(simd, at, count, floats.bitcast());
        });
    }
    dispatch!(simd => convert(simd, run))
}

/// Adds a run to the start of `totals`.
#[inline(always)]
pub fn add_to_f64<R: Real>(run: View<R>, totals: ViewMut<f64>) {
    // The compiler vectorises arrays, but not views that may alias.
    let (octets, totals) = (run.cast::<[R; 8]>(), totals.part(0, run.len()));
    for at in 0..octets.len() {
        let (terms, mut sums) = (octets.get(at), totals.cast::<[f64; 8]>().get(at));
        (0..8).for_each(|lane| sums[lane] += terms[lane].to_f64());
        totals.cast().set(at, sums);
    }
    (8 * octets.len()..run.len()).for_each(|at| totals.set(at, totals.get(at) + run.get(at).to_f64()));
}
