//! The MR × NR microkernel under GEMM and convolution, and the macrokernel that loops over it.
//!
//! MR is 6, and NR is four registers where there are 32 and two elsewhere. Each k broadcasts MR elements of `a` and
//! loads a row of `b`, so it is FMA-bound as long as `b` comes from L2. Offset tables replace strides,
//! so `a` needs no packing. Reading them takes a tenth of the time on narrow registers, so packed operands skip them.
#![allow(unsafe_code)]

use std::ops::Range;

use super::cascade::MAX_CHAIN;
use super::cost::Arch;
use super::fma::{Fma, dispatch_fma, fma_lanes};
use super::offsets::Offsets;
use crate::convert::PostOps;
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

pub const MR: usize = 6;

/// From this K on, a tile lasts long enough to prefetch its part of `c` meanwhile.
const MIN_K_TO_PREFETCH_C: usize = 24;

/// How many tiles ahead a shorter one prefetches.
const TILES_AHEAD: usize = 2;

const K_UNROLL: usize = 4;

// Addressing modes: where a tile gets the offsets for each k.
const BY_TABLE: usize = 0;
/// The rows of `b` are adjacent.
const PACKED_B: usize = 1;
/// The rows of `b` are adjacent, and so are the elements of each row of `a`.
const PACKED_BOTH: usize = 2;
/// The elements of each row of `a` are adjacent, and the rows of `b` evenly spaced.
const STRIDED: usize = 3;

pub const fn nr_vectors<F: Fma>() -> usize {
    if F::REGISTERS == 32 { 4 } else { 2 }
}

/// The tiles of a macro-tile of these sizes, and the cache lines that each prefetches unless they are urgent.
pub fn prefetch_capacity([m, n, k]: [usize; 3], arch: Arch) -> [usize; 2] {
    [m.div_ceil(MR) * n.div_ceil(arch.nr), k / K_UNROLL * (arch.nr / arch.fma_lanes / 2)]
}

/// `c[m][n] = alpha * Σ a[m][k] * b[k][n] + beta * c[m][n]`.
#[derive(Clone, Copy)]
pub struct MacroTile<'a, R> {
    pub a: View<'a, R>,
    /// It is read in whole registers, so up to the next multiple of the lanes.
    pub b: View<'a, R>,
    pub c: ViewMut<'a, R>,
    /// Each row's offsets in `a` and `c`.
    pub m_offsets: Offsets<'a>,
    /// Each k's offsets in `a` and `b`.
    pub k_offsets: Offsets<'a>,
    pub n: usize,
    /// The distance in `b` from one panel of NR columns to the next.
    pub panel_pitch: usize,
    pub alpha: R,
    pub beta: R,
}

impl<'a, R: Real> MacroTile<'a, R> {
    /// For generic code, where `R` is f32.
    pub fn as_f32(&self) -> MacroTile<'a, f32> {
        assert_eq!(size_of::<R>(), 4);
        let (Self { m_offsets, k_offsets, n, panel_pitch, .. }, [alpha, beta]) =
            (*self, [self.alpha, self.beta].map(|scale| scale.to_f64() as f32));
        MacroTile {
            a: self.a.cast(),
            b: self.b.cast(),
            c: self.c.cast(),
            m_offsets,
            k_offsets,
            n,
            panel_pitch,
            alpha,
            beta,
        }
    }

    pub fn multiply(&self, queue: &mut Prefetcher) {
        self.multiply_then(None, queue)
    }

    /// The channels of `post_ops` are the columns, and its residual has the offsets of `c`.
    pub fn multiply_then(&self, post_ops: Option<&PostOps<R>>, queue: &mut Prefetcher) {
        dispatch_fma!(fma => self.multiply_with(fma, MAX_CHAIN, post_ops, queue))
    }

    /// No register accumulates more than `chain` steps.
    #[inline(always)]
    pub fn multiply_with<F: Fma>(&self, fma: F, chain: usize, post_ops: Option<&PostOps<R>>, queue: &mut Prefetcher) {
        let (mut beta, mut left) = (self.beta, self.k_offsets.offsets().len());
        for k_offsets in self.k_offsets.chunks(chain) {
            left -= k_offsets.offsets().len();
            let chained = Self { k_offsets, beta: std::mem::replace(&mut beta, R::ONE), ..*self };
            chained.multiply_at(fma, post_ops.filter(|_| left == 0), queue);
        }
    }

    #[inline(always)]
    fn multiply_at<F: Fma>(&self, fma: F, post_ops: Option<&PostOps<R>>, queue: &mut Prefetcher) {
        let (lanes, mut rest) = (fma_lanes::<R, F>(), self.m_offsets.offsets());
        let panel = lanes * nr_vectors::<F>();
        if rest.is_empty() || self.n == 0 {
            return;
        }
        let panels = self.n.div_ceil(panel);
        let last = self.n - (panels - 1) * panel;
        self.check_bounds([panels, panel, last.next_multiple_of(lanes)]);

        let whole = if last == panel { panels } else { panels - 1 };
        while !rest.is_empty() {
            // Two medium tiles are faster than a full one and a very short one.
            let (height, count) = match rest.len() {
                len @ ..=MR => (len, 1),
                len @ ..10 => (len.div_ceil(2), 1),
                len => (MR, len / MR - usize::from(matches!(len % MR, 1..=3))),
            };
            let rows;
            (rows, rest) = rest.split_at(height * count);
            for (panels, n) in [(0..whole, panel), (whole..panels, last)] {
                if panels.is_empty() {
                    continue;
                }
                let (first, columns) = (panels.start * panel, panels.len() * n);
                MicroTiles { block: self, rows, panels, n, post_ops }.run(fma, height, queue);
                // Only whole tiles apply them in registers, which keeps the code small.
                if let Some(post_ops) = post_ops.filter(|_| height < MR || n < panel) {
                    post_ops.skip([first; 2]).apply(self.c.skip(first), columns, rows);
                }
            }
        }
    }

    /// Panics unless every offset that a tile forms is in bounds. `last` is the width that is read of the last panel.
    #[inline(always)]
    fn check_bounds(&self, [panels, panel, last]: [usize; 3]) {
        let ([a_row, c_row], [a_step, b_step]) = (self.m_offsets.largest(), self.k_offsets.largest());
        self.c.part(c_row, self.n);
        if !self.k_offsets.offsets().is_empty() {
            self.a.skip(a_row).part(a_step, 1);
            self.b.skip((panels - 1) * self.panel_pitch).part(b_step, last);
            if panels > 1 {
                self.b.skip((panels - 2) * self.panel_pitch).part(b_step, panel);
            }
        }
    }
}

/// A rectangle of micro-tiles of one size, in a macro-tile that has passed `check_bounds`.
struct MicroTiles<'a, R> {
    block: &'a MacroTile<'a, R>,
    rows: &'a [[usize; 2]],
    panels: Range<usize>,
    /// The columns of each panel.
    n: usize,
    post_ops: Option<&'a PostOps<'a, R>>,
}

impl<R: Real> MicroTiles<'_, R> {
    #[inline(always)]
    fn run<F: Fma>(&self, fma: F, height: usize, queue: &mut Prefetcher) {
        let (vectors, [a_step, b_step]) = (self.n.div_ceil(fma_lanes::<R, F>()), self.block.k_offsets.strides());
        let is_whole = height == MR && vectors == nr_vectors::<F>();
        match height {
            _ if is_whole && b_step == Some(vectors * fma_lanes::<R, F>()) => match a_step {
                Some(1) => self.run_whole::<F, PACKED_BOTH>(fma, queue),
                _ => self.run_whole::<F, PACKED_B>(fma, queue),
            },
            MR if a_step == Some(1) && b_step.is_some() => self.run_rows::<F, MR, STRIDED>(fma, vectors, queue),
            1 => self.run_rows::<F, 1, BY_TABLE>(fma, vectors, queue),
            2 => self.run_rows::<F, 2, BY_TABLE>(fma, vectors, queue),
            3 => self.run_rows::<F, 3, BY_TABLE>(fma, vectors, queue),
            4 => self.run_rows::<F, 4, BY_TABLE>(fma, vectors, queue),
            5 => self.run_rows::<F, 5, BY_TABLE>(fma, vectors, queue),
            _ => self.run_rows::<F, 6, BY_TABLE>(fma, vectors, queue),
        }
    }

    #[inline(always)]
    fn run_whole<F: Fma, const MODE: usize>(&self, fma: F, queue: &mut Prefetcher) {
        if const { nr_vectors::<F>() == 2 } {
            self.call::<F, MR, 2, MODE>(fma, queue)
        } else {
            self.call::<F, MR, 4, MODE>(fma, queue)
        }
    }

    #[inline(always)]
    fn run_rows<F: Fma, const ROWS: usize, const MODE: usize>(&self, fma: F, vectors: usize, queue: &mut Prefetcher) {
        match vectors {
            1 => self.call::<F, ROWS, 1, MODE>(fma, queue),
            _ if const { nr_vectors::<F>() == 2 } => self.call::<F, ROWS, 2, MODE>(fma, queue),
            2 => self.call::<F, ROWS, 2, MODE>(fma, queue),
            3 => self.call::<F, ROWS, 3, MODE>(fma, queue),
            _ => self.call::<F, ROWS, 4, MODE>(fma, queue),
        }
    }

    /// One function for each tile size, so that each gets all the registers.
    #[inline(never)]
    fn call<F: Fma, const ROWS: usize, const VECTORS: usize, const MODE: usize>(&self, fma: F, queue: &mut Prefetcher) {
        fma.enter(inlined!(|| {
            let lines = self.block.k_offsets.offsets().len() / K_UNROLL * MicroTile::<R, F, ROWS, VECTORS>::PREFETCHES;
            // A short tile ends before its own part of `c` could arrive, so it asks for that of a later one.
            let c_ahead = match self.block.k_offsets.offsets().len() {
                MIN_K_TO_PREFETCH_C.. => Some(0),
                _ => (self.panels.len() > TILES_AHEAD).then_some(TILES_AHEAD * VECTORS * fma_lanes::<R, F>()),
            };
            let (paced, burst) = (lines * queue.rate(), queue.burst());
            let is_whole =
                const { ROWS == MR && VECTORS == nr_vectors::<F>() } && self.n == VECTORS * fma_lanes::<R, F>();
            let post_ops = self.post_ops.filter(|_| is_whole);
            let next_panel = queue.next_panel;
            for (index, rows) in self.rows.as_chunks::<ROWS>().0.iter().enumerate() {
                // Successive tiles take different lines, and the hardware adds each one's neighbour.
                let b_ahead =
                    if next_panel > 0 { next_panel + [0, 2, 1, 3][index % 4] * 64 / size_of::<R>() } else { 0 };
                for panel in self.panels.clone() {
                    let taken = queue.take(fma.portable(), burst + paced);
                    let (at_once, taken) = taken.split_at(burst.min(taken.len()));
                    at_once.iter().copied().for_each(Prefetcher::issue);
                    let lines = taken.split_at(lines.min(taken.len()));
                    let mut tile = MicroTile::<R, F, ROWS, VECTORS>::new(fma, self.block, rows, panel);
                    if let Some(c_ahead) = c_ahead {
                        tile.prefetch(*tile.c, c_ahead);
                    }
                    let post_ops = post_ops.map(|post_ops| post_ops.skip([panel * self.n; 2]));
                    if let Some(residual) = post_ops.and_then(|post_ops| post_ops.residual) {
                        tile.prefetch(residual, 0);
                    }
                    let acc = tile.sum::<MODE>(self.block.k_offsets, lines, b_ahead);
                    tile.store(acc, self.n, [self.block.alpha, self.block.beta], post_ops);
                }
            }
        }))
    }
}

struct MicroTile<'a, R: Real, F: Fma, const ROWS: usize, const VECTORS: usize> {
    fma: F,
    /// Each row's start. These three views are read beyond their ends, as far as `check_bounds` allows.
    a: [View<'a, R>; ROWS],
    b: View<'a, R>,
    c: ViewMut<'a, R>,
    rows: &'a [[usize; 2]; ROWS],
}

type Accumulators<R, F, const ROWS: usize, const VECTORS: usize> = [[<F as Fma>::Register<R>; VECTORS]; ROWS];

impl<'a, R: Real, F: Fma, const ROWS: usize, const VECTORS: usize> MicroTile<'a, R, F, ROWS, VECTORS> {
    /// The cache lines that one unrolled iteration prefetches. More would delay the loads of `b`.
    const PREFETCHES: usize = nr_vectors::<F>() / 2;
    /// Fewer than eight accumulators would wait for their own results, so the odd steps then get a second set.
    const ALTERNATES: bool = ROWS * VECTORS < 8;

    #[inline(always)]
    fn new(fma: F, block: &MacroTile<'a, R>, rows: &'a [[usize; 2]; ROWS], panel: usize) -> Self {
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
    fn prefetch(&self, like_c: View<R>, ahead: usize) {
        for row in self.rows {
            let start = row[1].wrapping_add(ahead);
            (0..(VECTORS * F::BYTES).div_ceil(64))
                .for_each(|line| like_c.prefetch(start.wrapping_add(line * 64 / size_of::<R>())));
        }
    }

    #[inline(always)]
    fn sum<const MODE: usize>(
        &mut self,
        k_offsets: Offsets,
        (lines, more): (&[usize], &[usize]),
        b_ahead: usize,
    ) -> Accumulators<R, F, ROWS, VECTORS> {
        let (steps, b_step) = (k_offsets.offsets(), k_offsets.strides()[1].unwrap_or(0));
        let start = (self.a, self.b);
        let offsets = |step: usize, listed: [usize; 2]| match MODE {
            BY_TABLE => listed,
            STRIDED => [step % K_UNROLL, 0],
            _ => [if MODE == PACKED_B { listed[0] } else { step }, step * VECTORS * fma_lanes::<R, F>()],
        };
        let [mut acc, mut odd] = [[[self.fma.splat(R::ZERO); VECTORS]; ROWS]; 2];
        let ((groups, rest), mut lines) = (steps.as_chunks::<K_UNROLL>(), lines.chunks_exact(Self::PREFETCHES));
        let mut more = more.chunks_exact(2 * Self::PREFETCHES);
        for (group, listed) in groups.iter().enumerate() {
            if let Some(lines) = lines.next() {
                lines.iter().copied().for_each(Prefetcher::issue);
            }
            if const { matches!(MODE, BY_TABLE | STRIDED) && VECTORS == nr_vectors::<F>() } && b_ahead > 0 {
                listed.iter().for_each(inlined!(|listed| start.1.prefetch_l2(listed[1] + b_ahead)));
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
    fn store(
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
        for row in 0..ROWS {
            for (vector, &sum) in acc[row][..VECTORS - 1].iter().enumerate() {
                fma.store(c[row], vector * lanes, sum);
            }
            fma.store_first(c[row], whole, tail, acc[row][VECTORS - 1]);
        }
    }
}
