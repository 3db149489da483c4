//! A few stored lines of a matrix at once, against a vector. Loads from the cache or from memory bound it.
//!
//! A line that is a column is spread over the sums, one that is a row is gathered into a sum, and a line of a symmetric
//! matrix is both. Lines of a triangle or a band start and end at different places, and masks cover those ragged ends.

use std::ops::Range;

use super::kernels::{Multiplier, Products, Register, ahead, zero};
use super::number::Number;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// Places and lengths count the parts of numbers.
pub struct Lines<'a, T, const COUNT: usize> {
    /// All as long.
    pub lines: [View<'a, T>; COUNT],
    /// The places that every line stores.
    pub common: Range<usize>,
    /// How far on the lines that come next start.
    pub next: usize,
    /// Whether the lines are conjugated as they are spread, and as they are gathered.
    pub conjugated: [bool; 2],
}

impl<T: Element, const COUNT: usize> Lines<'_, T, COUNT> {
    /// With `SPREADS`, adds each line times its factor to `sums`. With `GATHERS`, gives each line's dot product with
    /// `x`. `stored` gives the places that a line stores.
    #[inline(always)]
    pub fn multiply<N: Number<Part = T::Real>, S: Simd, const SPREADS: bool, const GATHERS: bool>(
        &self,
        simd: S,
        (factors, sums): ([N; COUNT], ViewMut<N>),
        x: View<N>,
        stored: impl Fn(usize) -> Range<usize>,
    ) -> [N; COUNT] {
        let (len, lanes) = (self.lines[0].len(), lanes::<T, S>());
        let mut pass = Pass::<N, T, S, COUNT, SPREADS, GATHERS> {
            simd,
            lines: self.lines,
            sums: sums.cast().part(0, if SPREADS { len } else { 0 }),
            x: x.cast().part(0, if GATHERS { len } else { 0 }),
            multipliers: [Multiplier::new(simd, N::ZERO, false); COUNT],
            products: [Products::new(simd); COUNT],
        };
        #[allow(clippy::needless_range_loop, reason = "a loop of constant length keeps the arrays in registers")]
        for which in 0..COUNT {
            pass.lines[which] = self.lines[which].part(0, len);
            pass.multipliers[which] = Multiplier::new(simd, factors[which], self.conjugated[0]);
        }
        let (mut at, end) = (0, self.common.end.min(len));
        while at < len {
            while at >= self.common.start && lanes <= end && at <= end - lanes {
                pass.step(at, lanes, ahead::<T>(at, len, self.next), |_, new, _| new);
                at += lanes;
            }
            if at < len {
                let (count, early) = (lanes.min(len - at), ahead::<T>(at, len, self.next));
                let mut places = zero::<N, S>(simd);
                for (lane, place) in places.as_mut_slice().iter_mut().enumerate() {
                    *place = T::Real::from_f64(lane as f64);
                }
                pass.step(
                    at,
                    count,
                    early,
                    inlined!(|which, new, old| {
                        if self.common == (0..len) {
                            return new;
                        }
                        let lane = |place: usize| T::Real::from_f64((place as isize - at as isize) as f64);
                        let own = stored(which);
                        (places.simd_ge(lane(own.start)) & places.simd_lt(lane(own.end))).select(new, old)
                    }),
                );
                at += lanes;
            }
        }
        if GATHERS { Products::totals(simd, pass.products, self.conjugated[1]) } else { [N::ZERO; COUNT] }
    }
}

struct Pass<'a, N: Number, T, S: Simd, const COUNT: usize, const SPREADS: bool, const GATHERS: bool> {
    simd: S,
    lines: [View<'a, T>; COUNT],
    sums: ViewMut<'a, N::Part>,
    x: View<'a, N::Part>,
    multipliers: [Multiplier<N, S>; COUNT],
    products: [Products<N, S>; COUNT],
}

impl<N: Number, T: Element<Real = N::Part>, S: Simd, const COUNT: usize, const SPREADS: bool, const GATHERS: bool>
    Pass<'_, N, T, S, COUNT, SPREADS, GATHERS>
{
    /// One register of each line. `choose` takes a line's number and a sum with and without its terms.
    #[inline(always)]
    fn step(
        &mut self,
        at: usize,
        count: usize,
        early: usize,
        choose: impl Fn(usize, Register<N, S>, Register<N, S>) -> Register<N, S>,
    ) {
        // The running sum joins last: it rounds less often, and short lines do not wait for it.
        let (simd, mut spread) = (self.simd, zero::<N, S>(self.simd));
        let across = if GATHERS { self.x.load_first(simd, at, count) } else { spread };
        unroll!(8, which => if which < COUNT {
            self.lines[which].prefetch(early);
            let values = self.lines[which].load_first(simd, at, count);
            if SPREADS {
                spread = choose(which, self.multipliers[which].add_to(spread, values), spread);
            }
            if GATHERS {
                let old = self.products[which];
                let mut new = old;
                new.add(values, across);
                self.products[which].0 = [choose(which, new.0[0], old.0[0]), choose(which, new.0[1], old.0[1])];
            }
        });
        if SPREADS {
            self.sums.store_first(simd, at, count, self.sums.load_first(simd, at, count) + spread);
        }
    }
}
