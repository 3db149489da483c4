//! The kernels of [`super::planar`]. Each tap is an unaligned load of the input, and those bound the speed.

use crate::backend::cpu::memory::{Lookahead, View, ViewMut};
use crate::backend::cpu::simd::*;

/// The most registers along a plane that are summed together. The input is read in whole strips.
pub const STRIP: usize = 8;

/// The dot products that share each load of `dy`.
pub const TOGETHER: usize = 9;

/// One group's output planes, each a weighted sum of shifted input planes.
#[derive(Clone, Copy)]
pub struct Strips<'a, R> {
    pub filter: View<'a, R>,
    pub input: View<'a, R>,
    pub out: ViewMut<'a, R>,
    /// Each step's offset in the filter, where the planes' weights are neighbours, and in the input.
    pub steps: &'a [[usize; 2]],
    pub planes: usize,
    pub plane_pitch: usize,
    pub len: usize,
}

impl<R: Real> Strips<'_, R> {
    pub fn filter(&self, ahead: &mut Lookahead) {
        let whole = self.planes / 4 * 4;
        for plane in (0..whole).step_by(4) {
            dispatch!(simd => self.four_planes(simd, plane, ahead));
        }
        for plane in whole..self.planes {
            dispatch!(simd => self.sweep::<_, 1, STRIP>(simd, plane, ahead));
        }
    }

    #[inline(always)]
    fn four_planes<S: Simd>(self, simd: S, plane: usize, ahead: &mut Lookahead) {
        if const { is_avx512::<S>() || cfg!(target_arch = "aarch64") } {
            self.sweep::<S, 4, 4>(simd, plane, ahead)
        } else {
            self.sweep::<S, 4, 2>(simd, plane, ahead)
        }
    }

    #[inline(always)]
    fn sweep<S: Simd, const PLANES: usize, const VECTORS: usize>(self, simd: S, plane: usize, ahead: &mut Lookahead) {
        let lanes = lanes::<R, S>();
        for first in (0..self.len).step_by(VECTORS * lanes) {
            // As much as a strip reads and writes, in two halves so as not to stall.
            ahead.fetch_some(PLANES * VECTORS * S::u8s::LEN);
            let mut sums = [[R::ZERO.splat(simd); PLANES]; VECTORS];
            for &[weights, tap] in self.steps {
                let (weights, input) =
                    (self.filter.part(weights + plane, PLANES), self.input.part(first + tap, VECTORS * lanes));
                for (vector, sums) in sums.iter_mut().enumerate() {
                    let values = input.load(simd, vector * lanes);
                    for (index, sum) in sums.iter_mut().enumerate() {
                        *sum = values.mul_add(weights.get(index), *sum);
                    }
                }
            }
            ahead.fetch_some(PLANES * VECTORS * S::u8s::LEN);
            unroll!(8, vector => if vector < VECTORS && first + vector * lanes < self.len {
                let at = first + vector * lanes;
                for (index, &sum) in sums[vector].iter().enumerate() {
                    self.out.store_first(simd, (plane + index) * self.plane_pitch + at, self.len - at, sum);
                }
            });
        }
    }
}

/// Adds the dot product of `dy` with `x` at each of `taps` to `sums`, which are `pitch` apart. Only `width` elements
/// of each of the `rows` count.
#[inline(always)]
pub fn add_dots<R: Real, S: Simd>(
    simd: S,
    [x, dy]: [View<R>; 2],
    taps: &[usize],
    (rows, width): (&[usize], usize),
    (sums, pitch): (ViewMut<R>, usize),
    ahead: &mut Lookahead,
) {
    let len = rows[rows.len() - 1] + width;
    let (dy, x): (_, [_; TOGETHER]) =
        (dy.part(0, len), std::array::from_fn(|tap| x.part(taps[tap.min(taps.len() - 1)], len)));
    let mut totals = [R::ZERO.splat(simd); TOGETHER];
    for &row in rows {
        ahead.fetch_some(2 * width * size_of::<R>());
        for_each_vector!(at, count in width, lanes::<R, S>() => {
            let gradient = dy.load_first(simd, row + at, count);
            for tap in 0..TOGETHER {
                totals[tap] = x[tap].load_first(simd, row + at, count).mul_add(gradient, totals[tap]);
            }
        });
    }
    for tap in 0..TOGETHER {
        if tap < taps.len() {
            sums.set(tap * pitch, sums.get(tap * pitch) + totals[tap].reduce_sum());
        }
    }
}
