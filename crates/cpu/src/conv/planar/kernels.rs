//! The planar algorithm's microkernel. Bound by the unaligned input loads, one per tap.
#![allow(unsafe_code)]

use crate::gemm::{MAX_CHAIN, Offsets};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

/// The widest tile along a plane, in registers. The input is read in whole tiles, so it needs this much slack.
pub const MAX_VECTORS: usize = 8;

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
                4 | 7.. => dispatch!(simd => self.run_planes::<_, 4>(simd, plane, adds, queue)),
                3 | 5 | 6 => dispatch!(simd => self.run_planes::<_, 3>(simd, plane, adds, queue)),
                2 => dispatch!(simd => self.run_planes::<_, 2>(simd, plane, adds, queue)),
                _ => dispatch!(simd => self.run_tiles::<_, 1, MAX_VECTORS>(simd, plane, adds, queue)),
            };
        }
    }

    #[inline(always)]
    fn run_planes<S: Simd, const N: usize>(self, simd: S, plane: usize, adds: bool, queue: &mut Prefetcher) -> usize {
        if const { has_32_registers::<S>() && N == 2 } {
            self.run_tiles::<S, N, MAX_VECTORS>(simd, plane, adds, queue)
        } else if const { has_32_registers::<S>() || N == 2 } {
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
                    for vector in 0..VECTORS {
                        let values = input.load(simd, vector * lanes);
                        for (index, sums) in sums.iter_mut().enumerate() {
                            sums[vector] = values.mul_add(weights.get(index), sums[vector]);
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
