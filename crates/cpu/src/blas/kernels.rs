//! Level-1 kernels on dense runs. All are bandwidth-bound.
//!
//! Complex numbers stay interleaved in a register. A product is then the register times the real part, plus the
//! register with each pair swapped times the imaginary part, under alternating signs.

use std::ops::Range;

use super::number::Number;
use crate::convert::add_to_f64;
use crate::memory::cache::{self, PREFETCH_BYTES};
use crate::memory::{View, ViewMut};
use crate::simd::*;

pub type Register<N, S> = Vector<<N as Number>::Part, S>;

#[inline(always)]
pub fn zero<N: Number, S: Simd>(simd: S) -> Register<N, S> {
    <N::Part as Real>::ZERO.splat(simd)
}

/// Swaps the real and imaginary part of each number.
#[inline(always)]
pub fn swap_pairs<R: Real, S: Simd>(values: Vector<R, S>) -> Vector<R, S> {
    let mut result = values;
    for (lane, slot) in result.as_mut_slice().iter_mut().enumerate() {
        *slot = values.as_slice()[lane ^ 1];
    }
    result
}

#[inline(always)]
fn alternating<R: Real, S: Simd>(simd: S, pair: [R; 2]) -> Vector<R, S> {
    pair[0].splat(simd).interleave(pair[1].splat(simd)).0
}

/// A scalar, broadcast for multiplying registers.
#[derive(Clone, Copy)]
pub struct Coefficient<N: Number, S: Simd>([Register<N, S>; 2]);

impl<N: Number, S: Simd> Coefficient<N, S> {
    /// `conjugates` applies to the values that it multiplies.
    #[inline(always)]
    pub fn new(simd: S, factor: N, conjugates: bool) -> Self {
        let [re, im] = factor.parts();
        match N::IS_COMPLEX {
            true if conjugates => Self([alternating(simd, [re, -re]), im.splat(simd)]),
            true => Self([re.splat(simd), alternating(simd, [-im, im])]),
            false => Self([re.splat(simd); 2]),
        }
    }

    #[inline(always)]
    pub fn times(&self, values: Register<N, S>) -> Register<N, S> {
        let product = values * self.0[0];
        if N::IS_COMPLEX { swap_pairs::<N::Part, S>(values).mul_add(self.0[1], product) } else { product }
    }

    #[inline(always)]
    pub fn add_to(&self, sums: Register<N, S>, values: Register<N, S>) -> Register<N, S> {
        let sums = values.mul_add(self.0[0], sums);
        if N::IS_COMPLEX { swap_pairs::<N::Part, S>(values).mul_add(self.0[1], sums) } else { sums }
    }
}

/// The accumulators of a dot product.
#[derive(Clone, Copy)]
pub struct DotProduct<N: Number, S: Simd>(pub [Register<N, S>; 2]);

impl<N: Number, S: Simd> DotProduct<N, S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self([zero::<N, S>(simd); 2])
    }

    #[inline(always)]
    pub fn add(&mut self, x: Register<N, S>, y: Register<N, S>) {
        self.0[0] = x.mul_add(y, self.0[0]);
        if N::IS_COMPLEX {
            self.0[1] = x.mul_add(swap_pairs::<N::Part, S>(y), self.0[1]);
        }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Self) {
        self.0 = [self.0[0] + other.0[0], self.0[1] + other.0[1]];
    }

    /// Reduces up to eight real or four complex dot products. `conjugates` applies to their first factors.
    #[inline(always)]
    pub fn totals<const COUNT: usize>(simd: S, all: [Self; COUNT], conjugates: bool) -> [N; COUNT] {
        let (one, lanes) = (<N::Part as Real>::ONE, lanes::<N::Part, S>());
        let (mut sums, signs) = ([zero::<N, S>(simd); 8], alternating(simd, [one, -one]));
        for (which, Self([straight, crossed])) in all.into_iter().enumerate() {
            match N::IS_COMPLEX {
                true if conjugates => [sums[2 * which], sums[2 * which + 1]] = [straight, crossed * signs],
                true => [sums[2 * which], sums[2 * which + 1]] = [straight * signs, crossed],
                false => sums[which] = straight,
            }
        }
        // Each round adds neighbouring lanes and so joins two registers, which amortises the shuffles.
        unroll!(4, round => if 1 << round < lanes {
            let count = ((COUNT * N::PARTS) >> round).max(1);
            unroll!(4, pair => if 2 * pair < count {
                let (left, right) = (sums[2 * pair], sums[(2 * pair + 1).min(count - 1)]);
                sums[pair] = left.unzip_low(right) + left.unzip_high(right);
            });
        });
        let mut totals = [N::ZERO; COUNT];
        for (which, total) in totals.iter_mut().enumerate() {
            let part = |at: usize| sums[at / lanes].as_slice()[at % lanes];
            *total = N::from_parts(part(which * N::PARTS), part((which + 1) * N::PARTS - 1));
        }
        totals
    }
}

/// `to = Σ factor * run`. A run may be `to`.
#[inline]
pub fn weighted_sum<N: Number, const TERMS: usize>(terms: [(N, View<N>); TERMS], to: ViewMut<N>) {
    weighted_sum_of_parts::<N, N::Part, TERMS>(terms.map(|(factor, run)| (factor, run.cast())), to.cast());
}

#[inline]
pub fn weighted_sum_of_parts<N: Number, T: Element<Real = N::Part>, const TERMS: usize>(
    terms: [(N, View<T>); TERMS],
    to: ViewMut<T>,
) {
    // A real factor must leave the other part of an infinite element alone.
    if N::IS_COMPLEX && terms.iter().all(|(factor, _)| factor.is_real()) {
        return add_terms::<N::Part, T, TERMS>(terms.map(|(factor, run)| (factor.parts()[0], run)), to);
    }
    add_terms(terms, to);
}

#[inline(never)]
fn add_terms<N: Number, T: Element<Real = N::Part>, const TERMS: usize>(terms: [(N, View<T>); TERMS], to: ViewMut<T>) {
    dispatch!(simd, terms, to => {
        let mut factors = [Coefficient::new(simd, N::ZERO, false); TERMS];
        for term in 0..TERMS {
            factors[term] = Coefficient::new(simd, terms[term].0, false);
        }
        // A short first piece aligns the other stores to cache lines.
        let skew = cache::to_line_start(to.as_ptr()) / N::PARTS * N::PARTS;
        let (head, distance) = (if to.len() < 256 { to.len() } else { skew }, cache::prefetch_distance::<T>());
        let (mut piece, mut rest) = (0..head, cache::pieces::<T>(to.len() - head));
        loop {
            let to = to.part(piece.start, piece.len());
            let mut runs = [*to; TERMS];
            for term in 0..TERMS {
                runs[term] = terms[term].1.part(piece.start, piece.len());
            }
            for_each_vector!(at, count in to.len(), lanes_of::<T>(simd) => {
                runs.iter().for_each(|run| run.prefetch(at + distance));
                let mut sums = factors[0].times(runs[0].load_first(simd, at, count));
                for term in 1..TERMS {
                    sums = factors[term].add_to(sums, runs[term].load_first(simd, at, count));
                }
                to.store_first(simd, at, count, sums);
            });
            let Some(next) = rest.next() else { return };
            piece = head + next.start..head + next.end;
        }
    });
}

/// `to = alpha * a + beta * b`, where a run is read only if its scalar is not 0.
#[inline]
pub fn axpby<'a, N: Number>(
    [alpha, beta]: [N; 2],
    a: impl FnOnce() -> View<'a, N>,
    b: impl FnOnce() -> View<'a, N>,
    to: ViewMut<N>,
) {
    match (alpha == N::ZERO, beta == N::ZERO) {
        (true, true) => to.fill(N::ZERO),
        (true, false) => weighted_sum([(beta, b())], to),
        (false, true) => weighted_sum([(alpha, a())], to),
        (false, false) => weighted_sum([(beta, b()), (alpha, a())], to),
    }
}

pub fn conjugate<N: Number>(run: ViewMut<N>) {
    (0..run.len()).for_each(|at| run.set(at, run.get(at).conjugate_if(true)));
}

/// The element to prefetch from position `at` of a run of `len`, whose successor starts `next` elements on. The
/// distance is short because several runs are in flight.
#[inline(always)]
pub fn prefetch_index<T>(at: usize, len: usize, next: usize) -> usize {
    let early = at + PREFETCH_BYTES / 2 / size_of::<T>();
    early.wrapping_add(if early < len { 0 } else { next.wrapping_sub(len) })
}

/// A long sum in blocks: `add` adds one block's terms to zeroed `sums`. The old values and the blocks are added in
/// `totals`, which has an f64 for each real or imaginary part.
pub fn sum_in_blocks<N: Number>(
    blocks: impl Iterator<Item = Range<usize>>,
    sums: ViewMut<N>,
    totals: ViewMut<f64>,
    mut add: impl FnMut(Range<usize>),
) {
    let (parts, totals) = (sums.cast::<N::Part>(), totals.part(0, sums.len() * N::PARTS));
    totals.fill(0.0);
    for block in blocks {
        add_to_f64(*parts, totals);
        sums.fill(N::ZERO);
        add(block);
    }
    (0..parts.len()).for_each(|at| parts.set(at, N::Part::from_f64(totals.get(at) + parts.get(at).to_f64())));
}
