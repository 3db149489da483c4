//! Fused level-1 kernels on a few columns at once: BLIS's axpyf, dotxf and dotxaxpyf. Load-bound.
//!
//! A line is a stored column, or a stored row of a transposed matrix. The first takes an axpy, the second a dot
//! product, and a line of a symmetric matrix both. In a triangle or a band, masks cover the lines' ragged ends.

use std::ops::Range;

use super::kernels::{Coefficient, DotProduct, Register, prefetch_index, zero};
use super::number::Number;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// Positions and lengths count real and imaginary parts.
pub struct FusedColumns<'a, T, const COUNT: usize> {
    /// All of the same length.
    pub lines: [View<'a, T>; COUNT],
    /// The positions that every line stores.
    pub common: Range<usize>,
    /// The distance to the next group of lines, for prefetching.
    pub next: usize,
    /// Whether the lines are conjugated in the axpy, and in the dot product.
    pub conjugated: [bool; 2],
}

impl<T: Element, const COUNT: usize> FusedColumns<'_, T, COUNT> {
    /// With `AXPY`, adds each line times its factor to `sums`. With `DOT`, returns each line's dot product with `x`.
    /// `stored` gives the positions that a line stores.
    #[inline(always)]
    pub fn multiply<N: Number<Part = T::Real>, S: Simd, const AXPY: bool, const DOT: bool>(
        &self,
        simd: S,
        (factors, sums): ([N; COUNT], ViewMut<N>),
        x: View<N>,
        stored: impl Fn(usize) -> Range<usize>,
    ) -> [N; COUNT] {
        let (len, lanes) = (self.lines[0].len(), lanes::<T, S>());
        let mut pass = State::<N, T, S, COUNT, AXPY, DOT> {
            simd,
            lines: self.lines,
            sums: sums.cast().part(0, if AXPY { len } else { 0 }),
            x: x.cast().part(0, if DOT { len } else { 0 }),
            coefficients: [Coefficient::new(simd, N::ZERO, false); COUNT],
            products: [DotProduct::new(simd); COUNT],
        };
        #[allow(clippy::needless_range_loop, reason = "a loop of constant length keeps the arrays in registers")]
        for which in 0..COUNT {
            pass.lines[which] = self.lines[which].part(0, len);
            pass.coefficients[which] = Coefficient::new(simd, factors[which], self.conjugated[0]);
        }
        let (mut at, end) = (0, self.common.end.min(len));
        while at < len {
            while at >= self.common.start && lanes <= end && at <= end - lanes {
                pass.step(at, lanes, prefetch_index::<T>(at, len, self.next), |_, new, _| new);
                at += lanes;
            }
            if at < len {
                let (count, prefetch_at) = (lanes.min(len - at), prefetch_index::<T>(at, len, self.next));
                let mut lane_numbers = zero::<N, S>(simd);
                for (lane, place) in lane_numbers.as_mut_slice().iter_mut().enumerate() {
                    *place = T::Real::from_f64(lane as f64);
                }
                pass.step(
                    at,
                    count,
                    prefetch_at,
                    inlined!(|which, new, old| {
                        if self.common == (0..len) {
                            return new;
                        }
                        let lane = |place: usize| T::Real::from_f64((place as isize - at as isize) as f64);
                        let own = stored(which);
                        (lane_numbers.simd_ge(lane(own.start)) & lane_numbers.simd_lt(lane(own.end))).select(new, old)
                    }),
                );
                at += lanes;
            }
        }
        if DOT { DotProduct::totals(simd, pass.products, self.conjugated[1]) } else { [N::ZERO; COUNT] }
    }
}

struct State<'a, N: Number, T, S: Simd, const COUNT: usize, const AXPY: bool, const DOT: bool> {
    simd: S,
    lines: [View<'a, T>; COUNT],
    sums: ViewMut<'a, N::Part>,
    x: View<'a, N::Part>,
    coefficients: [Coefficient<N, S>; COUNT],
    products: [DotProduct<N, S>; COUNT],
}

impl<N: Number, T: Element<Real = N::Part>, S: Simd, const COUNT: usize, const AXPY: bool, const DOT: bool>
    State<'_, N, T, S, COUNT, AXPY, DOT>
{
    /// One register of each line. `choose` masks: it takes a line's number and a sum with and without its terms.
    #[inline(always)]
    fn step(
        &mut self,
        at: usize,
        count: usize,
        prefetch_at: usize,
        choose: impl Fn(usize, Register<N, S>, Register<N, S>) -> Register<N, S>,
    ) {
        // The running sum is added last, so it rounds less often and is off the dependency chain.
        let (simd, mut sum) = (self.simd, zero::<N, S>(self.simd));
        let across = if DOT { self.x.load_first(simd, at, count) } else { sum };
        unroll!(8, which => if which < COUNT {
            self.lines[which].prefetch(prefetch_at);
            let values = self.lines[which].load_first(simd, at, count);
            if AXPY {
                sum = choose(which, self.coefficients[which].add_to(sum, values), sum);
            }
            if DOT {
                let old = self.products[which];
                let mut new = old;
                new.add(values, across);
                self.products[which].0 = [choose(which, new.0[0], old.0[0]), choose(which, new.0[1], old.0[1])];
            }
        });
        if AXPY {
            self.sums.store_first(simd, at, count, self.sums.load_first(simd, at, count) + sum);
        }
    }
}
