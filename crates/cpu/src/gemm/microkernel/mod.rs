//! The MR × NR microkernel under GEMM and convolution, and the macrokernel that loops over it.
//!
//! MR is 6, and NR is four registers where there are 32 and two elsewhere. Each k broadcasts MR elements of `a` and
//! loads a row of `b`, so it is FMA-bound as long as `b` comes from L2. Offset tables replace strides,
//! so `a` needs no packing. Reading them takes a tenth of the time on narrow registers, so packed operands skip them.

mod tile;

use std::ops::Range;

use self::tile::{BY_TABLE, K_UNROLL, MicroTile, PACKED_B, PACKED_BOTH, STRIDED};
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
        let mut above = 0;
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
                MicroTiles { block: self, rows, above, panels, n, post_ops }.run(fma, height, queue);
                // Only whole tiles apply them in registers, which keeps the code small.
                if let Some(post_ops) = post_ops.filter(|_| height < MR || n < panel) {
                    post_ops.skip([first; 2]).apply(self.c.skip(first), columns, rows);
                }
            }
            above += count;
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
    /// The tiles above these rows.
    above: usize,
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
            let lines_ahead = match self.block.m_offsets.offsets().len().div_ceil(MR) {
                _ if next_panel == 0 => 0,
                ..4 => 2,
                _ => 1,
            };
            for (index, rows) in self.rows.as_chunks::<ROWS>().0.iter().enumerate() {
                // The tiles of a panel share the lines of each row of the next.
                let first_line = (self.above + index) * lines_ahead % (VECTORS * F::BYTES).div_ceil(64);
                let b_ahead = [next_panel + first_line * 64 / size_of::<R>(), lines_ahead];
                let initial = fma.initial(self.block, rows);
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
                    let acc = tile.sum::<MODE>(&initial, self.block.k_offsets, lines, b_ahead);
                    tile.store(acc, self.n, [self.block.alpha, self.block.beta], post_ops);
                }
            }
        }))
    }
}
