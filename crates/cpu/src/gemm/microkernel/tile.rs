//! One register tile, of a macro-tile that has passed its bounds check.
#![allow(unsafe_code)]

use super::{MR, MacroTile, nr_vectors};
use crate::convert::PostOps;
use crate::gemm::Offsets;
use crate::gemm::fma::{Fma, fma_lanes};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

pub const K_UNROLL: usize = 4;

// Addressing modes: where a tile gets the offsets for each k.
pub const BY_TABLE: usize = 0;
/// The rows of `b` are adjacent.
pub const PACKED_B: usize = 1;
/// The rows of `b` are adjacent, and so are the elements of each row of `a`.
pub const PACKED_BOTH: usize = 2;
/// The elements of each row of `a` are adjacent, and the rows of `b` evenly spaced.
pub const STRIDED: usize = 3;

pub(super) struct MicroTile<'a, R: Real, F: Fma, const ROWS: usize, const VECTORS: usize> {
    fma: F,
    /// Each row's start. These three views are read beyond their ends, as far as `check_bounds` allows.
    a: [View<'a, R>; ROWS],
    b: View<'a, R>,
    pub c: ViewMut<'a, R>,
    rows: &'a [[usize; 2]; ROWS],
}

type Accumulators<R, F, const ROWS: usize, const VECTORS: usize> = [[<F as Fma>::Register<R>; VECTORS]; ROWS];

impl<'a, R: Real, F: Fma, const ROWS: usize, const VECTORS: usize> MicroTile<'a, R, F, ROWS, VECTORS> {
    /// The cache lines that one unrolled iteration prefetches. More would delay the loads of `b`.
    pub const PREFETCHES: usize = nr_vectors::<F>() / 2;
    /// Fewer than eight accumulators would wait for their own results, so the odd steps then get a second set.
    const ALTERNATES: bool = ROWS * VECTORS < 8;

    #[inline(always)]
    pub(super) fn new(fma: F, block: &MacroTile<'a, R>, rows: &'a [[usize; 2]; ROWS], panel: usize) -> Self {
        let mut a = [block.a; ROWS];
        // SAFETY: these views are empty.
        let (b, c) = unsafe {
            (0..ROWS).for_each(|row| a[row] = block.a.part_unchecked(rows[row][0], 0));
            let first = panel * fma_lanes::<R, F>() * nr_vectors::<F>();
            (block.b.part_unchecked(panel * block.panel_pitch, 0), block.c.part_unchecked(first, 0))
        };
        Self { fma, a, b, c, rows }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, like_c: View<R>, ahead: usize) {
        for row in self.rows {
            let start = row[1].wrapping_add(ahead);
            (0..(VECTORS * F::BYTES).div_ceil(64))
                .for_each(|line| like_c.prefetch(start.wrapping_add(line * 64 / size_of::<R>())));
        }
    }

    #[inline(always)]
    pub(super) fn sum<const MODE: usize>(
        &mut self,
        initial: &[R; MR],
        k_offsets: Offsets,
        (lines, more): (&[usize], &[usize]),
        [b_ahead, lines_ahead]: [usize; 2],
    ) -> Accumulators<R, F, ROWS, VECTORS> {
        let (steps, b_step) = (k_offsets.offsets(), k_offsets.strides()[1].unwrap_or(0));
        let start = (self.a, self.b);
        let offsets = |step: usize, listed: [usize; 2]| match MODE {
            BY_TABLE => listed,
            STRIDED => [step % K_UNROLL, 0],
            _ => [if MODE == PACKED_B { listed[0] } else { step }, step * VECTORS * fma_lanes::<R, F>()],
        };
        let [mut acc, mut odd] = [[[self.fma.splat(R::ZERO); VECTORS]; ROWS]; 2];
        unroll!(6, row => if row < ROWS { acc[row] = [self.fma.splat(initial[row]); VECTORS] });
        let ((groups, rest), mut lines) = (steps.as_chunks::<K_UNROLL>(), lines.chunks_exact(Self::PREFETCHES));
        let mut more = more.chunks_exact(2 * Self::PREFETCHES);
        for (group, listed) in groups.iter().enumerate() {
            if let Some(lines) = lines.next() {
                lines.iter().copied().for_each(Prefetcher::issue);
            }
            if const { matches!(MODE, BY_TABLE | STRIDED) && VECTORS == nr_vectors::<F>() } && lines_ahead > 0 {
                listed.iter().for_each(inlined!(|listed| start.1.prefetch_l2(listed[1] + b_ahead)));
                if lines_ahead > 1 {
                    listed
                        .iter()
                        .for_each(inlined!(|listed| start.1.prefetch_l2(listed[1] + b_ahead + 64 / size_of::<R>())));
                }
            }
            unroll!(4, step => {
                if step == 2 && let Some(lines) = more.next() {
                    lines.iter().copied().for_each(Prefetcher::issue);
                }
                let acc = if Self::ALTERNATES && step % 2 == 1 { &mut odd } else { &mut acc };
                self.step(offsets(group * K_UNROLL + step, listed[step]), acc);
                if MODE == STRIDED {
                    self.b = self.b.advanced(b_step);
                }
            });
            // A broadcast within an FMA is one micro-op only without an index register.
            if MODE == STRIDED {
                self.a.iter_mut().for_each(inlined!(|row| *row = row.advanced(K_UNROLL)));
            }
        }
        for (sum, odd) in acc.as_flattened_mut().iter_mut().zip(odd.as_flattened()).filter(|_| Self::ALTERNATES) {
            *sum = self.fma.add_old(*odd, R::ONE, *sum);
        }
        (self.a, self.b) = start;
        for &listed in rest {
            self.step(listed, &mut acc);
        }
        acc
    }

    #[inline(always)]
    fn step(&self, [in_a, in_b]: [usize; 2], acc: &mut Accumulators<R, F, ROWS, VECTORS>) {
        let (fma, lanes) = (self.fma, fma_lanes::<R, F>());
        // SAFETY: `check_bounds` found these registers in bounds at the largest offset of any k.
        let b = unsafe { self.b.part_unchecked(in_b, VECTORS * lanes) };
        let mut line = [fma.splat(R::ZERO); VECTORS];
        for (vector, slot) in line.iter_mut().enumerate() {
            *slot = fma.load(b, vector * lanes);
        }
        #[allow(clippy::needless_range_loop, reason = "a row indexes both its operand and its sums")]
        for row in 0..ROWS {
            // SAFETY: `check_bounds` found the largest k offset of the furthest row in bounds.
            let a_value = unsafe { self.a[row].part_unchecked(in_a, 1) }.get(0);
            for vector in 0..VECTORS {
                acc[row][vector] = fma.barrier::<R>(fma.mul_add(line[vector], a_value, acc[row][vector]));
            }
        }
    }

    #[inline(always)]
    pub(super) fn store(
        &self,
        mut acc: Accumulators<R, F, ROWS, VECTORS>,
        n: usize,
        [alpha, beta]: [R; 2],
        post_ops: Option<PostOps<R>>,
    ) {
        let (fma, lanes) = (self.fma, fma_lanes::<R, F>());
        let whole = (VECTORS - 1) * lanes;
        let tail = (n - whole).min(lanes);
        let mut c = [self.c; ROWS];
        for (c, row) in c.iter_mut().zip(self.rows) {
            // SAFETY: `check_bounds` found every column of the furthest row in bounds.
            *c = unsafe { c.part_unchecked(row[1], whole + tail) };
        }
        if alpha != R::ONE {
            for sum in acc.as_flattened_mut() {
                *sum = *sum * alpha;
            }
        }
        if beta != R::ZERO {
            for row in 0..ROWS {
                for (vector, sum) in acc[row].iter_mut().enumerate() {
                    let at = vector * lanes;
                    let old = if at < whole { fma.load(*c[row], at) } else { fma.load_first(*c[row], at, tail) };
                    *sum = fma.add_old(old, beta, *sum);
                }
            }
        }
        if let Some(PostOps { bias, residual, numbers }) = post_ops {
            let ([factor, low, high], bias) = (numbers.map(R::from_f64), bias.part(0, VECTORS * lanes));
            unroll!(6, row => if row < ROWS {
                let residual = residual.map(|residual| residual.part(self.rows[row][1], VECTORS * lanes));
                unroll!(4, vector => if vector < VECTORS {
                    let mut sum = acc[row][vector] + fma.load(bias, vector * lanes);
                    if let Some(residual) = residual {
                        sum = fma.mul_add(fma.load(residual, vector * lanes), factor, sum);
                    }
                    acc[row][vector] = fma.barrier::<R>(fma.clamp(sum, low, high));
                });
            });
        }
        unroll!(6, row => unroll!(4, vector => if row < ROWS && vector < VECTORS {
            acc[row][vector] = fma.finish::<R>(acc[row][vector]);
        }));
        for row in 0..ROWS {
            for (vector, &sum) in acc[row][..VECTORS - 1].iter().enumerate() {
                fma.store(c[row], vector * lanes, sum);
            }
            fma.store_first(c[row], whole, tail, acc[row][VECTORS - 1]);
        }
    }
}
