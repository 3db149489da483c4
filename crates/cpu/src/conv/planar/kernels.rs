//! The planar algorithm's microkernels. Bound by the unaligned input loads, one per tap.
#![allow(unsafe_code)]

use crate::gemm::{MAX_CHAIN, Offsets};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

/// The widest tile along a plane, in registers. The input is read in whole tiles, so it needs this much slack.
pub const MAX_VECTORS: usize = 8;

/// The taps that share each load of `dy`.
pub const TAP_BLOCK: usize = 9;

/// One group's output planes, each a weighted sum of shifted input planes.
#[derive(Clone, Copy)]
pub struct ForwardKernel<'a, R> {
    pub filter: View<'a, R>,
    pub input: View<'a, R>,
    pub out: ViewMut<'a, R>,
    /// For each K index, the offset in the filter, where the planes' weights are adjacent, and in the input.
    pub ks: Offsets<'a>,
    pub planes: usize,
    pub plane_pitch: usize,
    pub len: usize,
    /// The input and output elements to prefetch for each output element.
    pub traffic: usize,
}

impl<R: Real> ForwardKernel<'_, R> {
    pub fn run(&self, queue: &mut Prefetcher) {
        for (index, ks) in self.ks.chunks(MAX_CHAIN).enumerate() {
            Self { ks, ..*self }.run_chain(index > 0, queue);
        }
    }

    /// `adds` says whether the output holds partial sums.
    fn run_chain(&self, adds: bool, queue: &mut Prefetcher) {
        let mut plane = 0;
        while plane < self.planes {
            plane += match self.planes - plane {
                4.. => dispatch!(simd => self.run_planes::<_, 4>(simd, plane, adds, queue)),
                3 => dispatch!(simd => self.run_planes::<_, 3>(simd, plane, adds, queue)),
                _ => dispatch!(simd => self.run_tiles::<_, 1, MAX_VECTORS>(simd, plane, adds, queue)),
            };
        }
    }

    #[inline(always)]
    fn run_planes<S: Simd, const N: usize>(self, simd: S, plane: usize, adds: bool, queue: &mut Prefetcher) -> usize {
        if const { has_32_registers::<S>() } {
            self.run_tiles::<S, N, 4>(simd, plane, adds, queue)
        } else if const { N == 3 } {
            self.run_tiles::<S, N, 3>(simd, plane, adds, queue)
        } else {
            self.run_tiles::<S, N, 2>(simd, plane, adds, queue)
        }
    }

    /// Returns `PLANES`.
    #[inline(always)]
    fn run_tiles<S: Simd, const PLANES: usize, const VECTORS: usize>(
        self,
        simd: S,
        plane: usize,
        adds: bool,
        queue: &mut Prefetcher,
    ) -> usize {
        let (lanes, ks, [last_weight, last_tap]) = (lanes::<R, S>(), self.ks.offsets(), self.ks.largest());
        let (width, tiles) = (VECTORS * lanes, self.len.div_ceil(VECTORS * lanes));
        let (filter, input) =
            (self.filter.part(plane, last_weight + PLANES), self.input.part(0, last_tap + tiles * width));
        // A tile prefetches as much as it reads and writes, spread over its K loop so as not to stall it.
        let pairs = (PLANES * VECTORS * S::u8s::LEN * self.traffic).div_ceil(128).min(ks.len());
        queue.interleave(
            simd,
            tiles,
            2 * pairs,
            inlined!(|tile, mut lines| {
                let (first, mut sums) = (tile * width, [[R::ZERO.splat(simd); VECTORS]; PLANES]);
                for &[weights, tap] in ks {
                    Prefetcher::issue_pair(&mut lines);
                    // SAFETY: both views were cut to hold the largest K offsets, in the last tile.
                    let (weights, input) =
                        unsafe { (filter.part_unchecked(weights, PLANES), input.part_unchecked(first + tap, width)) };
                    for (index, sums) in sums.iter_mut().enumerate() {
                        for (vector, sum) in sums.iter_mut().enumerate() {
                            *sum = input.load(simd, vector * lanes).mul_add(weights.get(index), *sum);
                        }
                    }
                }
                unroll!(4, index => if index < PLANES {
                    let out = self.out.part((plane + index) * self.plane_pitch + first, self.len - first);
                    unroll!(8, vector => if adds && vector < VECTORS && vector * lanes < out.len() {
                        sums[index][vector] += out.load_first(simd, vector * lanes, out.len() - vector * lanes);
                    });
                    unroll!(8, vector => if vector < VECTORS && out.len() >= width {
                        out.store(simd, vector * lanes, sums[index][vector]);
                    } else if vector < VECTORS && vector * lanes < out.len() {
                        out.store_first(simd, vector * lanes, out.len() - vector * lanes, sums[index][vector]);
                    });
                });
            }),
        );
        PLANES
    }
}

/// Dot products of planes of `dy` with shifted planes of `x`, over `width` elements of each of the `rows`.
#[derive(Clone, Copy)]
pub struct WgradKernel<'a, R> {
    pub x: View<'a, R>,
    pub dy: View<'a, R>,
    pub sums: ViewMut<'a, R>,
    /// Each tap's offset in `x`, and in the sums, where the planes are adjacent.
    pub taps: &'a [[usize; 2]],
    pub planes: usize,
    pub plane_pitch: usize,
    pub rows: &'a [usize],
    pub width: usize,
}

impl<R: Real> WgradKernel<'_, R> {
    pub fn add(&self, queue: &mut Prefetcher) {
        for first in (0..self.taps.len()).step_by(TAP_BLOCK) {
            let mut plane = 0;
            while plane < self.planes {
                plane += dispatch!(simd => self.add_some(simd, first, plane, queue));
            }
        }
    }

    /// Returns the planes done.
    #[inline(always)]
    fn add_some<S: Simd>(self, simd: S, first: usize, plane: usize, queue: &mut Prefetcher) -> usize {
        match plane + 2 <= self.planes {
            true if const { has_32_registers::<S>() } => self.dots::<S, 2>(simd, first, plane, queue),
            _ => self.dots::<S, 1>(simd, first, plane, queue),
        }
    }

    #[inline(always)]
    fn dots<S: Simd, const PLANES: usize>(self, simd: S, first: usize, plane: usize, queue: &mut Prefetcher) -> usize {
        let (taps, len) = (&self.taps[first..], self.rows[self.rows.len() - 1] + self.width);
        let x: [_; TAP_BLOCK] = std::array::from_fn(|tap| self.x.part(taps[tap.min(taps.len() - 1)][0], len));
        let dy: [_; PLANES] = std::array::from_fn(|index| self.dy.part((plane + index) * self.plane_pitch, len));
        let mut totals = [[R::ZERO.splat(simd); PLANES]; TAP_BLOCK];
        let pairs = (self.width * size_of::<R>()).div_ceil(64);
        queue.interleave(simd, self.rows.len(), 2 * pairs, inlined!(|row, mut lines| {
            let row = self.rows[row];
            assert!(row <= len - self.width);
            for_each_vector!(at, count in self.width, lanes::<R, S>() => {
                Prefetcher::issue_pair(&mut lines);
                let mut gradients = [R::ZERO.splat(simd); PLANES];
                for index in 0..PLANES {
                    // SAFETY: every view is `len` long, and the row was found to end within that.
                    gradients[index] = unsafe { dy[index].part_unchecked(row + at, count) }.load_first(simd, 0, count);
                }
                for tap in 0..TAP_BLOCK {
                    // SAFETY: the views of `x` are `len` long too.
                    let values = unsafe { x[tap].part_unchecked(row + at, count) }.load_first(simd, 0, count);
                    for index in 0..PLANES {
                        totals[tap][index] = values.mul_add(gradients[index], totals[tap][index]);
                    }
                }
            });
        }));
        unroll!(16, tap => if tap < TAP_BLOCK && tap < taps.len() {
            let sums = self.sums.part(taps[tap][1] + plane, PLANES);
            for (index, total) in totals[tap].into_iter().enumerate() {
                sums.set(index, sums.get(index) + total.reduce_sum());
            }
        });
        PLANES
    }
}
