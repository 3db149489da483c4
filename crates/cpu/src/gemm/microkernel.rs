//! The microkernel under GEMM and convolution.
//!
//! A tile is up to six rows by one panel of columns, four registers wide where there are 32 and two elsewhere. Each
//! step broadcasts one element of `a` a row and loads the panel's line of `b`, so the multipliers bound the speed as
//! long as `b` comes from the second-level cache. `a` is reached through tables and so needs no packing. Reading
//! the tables takes a tenth of the time where registers are narrow, so whole tiles have forms for even steps.
#![allow(unsafe_code)]

use std::ops::Range;

use super::cascade::MAX_CHAIN;
use super::fma::{Multiplier, fma_lanes, with_multiplier};
use super::offsets::Entries;
use crate::memory::{Lookahead, View, ViewMut};
use crate::simd::*;

pub const TILE_ROWS: usize = 6;

/// A tile of this many steps lasts long enough to fetch its output meanwhile.
const LONG_TILE: usize = 24;

/// The steps of one turn of the inner loop.
const TURN: usize = 4;

// How a tile finds its steps.
const BY_TABLE: usize = 0;
/// The lines of `b` are neighbours.
const PACKED_B: usize = 1;
/// So are the elements of each row of `a`.
const PACKED_BOTH: usize = 2;

pub const fn panel_vectors<M: Multiplier>() -> usize {
    if M::REGISTERS == 32 { 4 } else { 2 }
}

/// `out[row][column] = alpha * Σ a[row][step] * b[step][column] + beta * out[row][column]`.
#[derive(Clone, Copy)]
pub struct Block<'a, R> {
    pub a: View<'a, R>,
    /// Read in whole registers, so up to the next multiple of the lanes.
    pub b: View<'a, R>,
    pub out: ViewMut<'a, R>,
    /// Offsets in `a` and `out`.
    pub rows: Entries<'a>,
    /// Offsets in `a` and `b`.
    pub steps: Entries<'a>,
    pub columns: usize,
    /// The distance in `b` from one panel to the next.
    pub panel_pitch: usize,
    pub alpha: R,
    pub beta: R,
}

impl<R: Real> Block<'_, R> {
    pub fn multiply(&self, ahead: &mut Lookahead) {
        if self.steps.offsets().len() > MAX_CHAIN {
            return self.multiply_in_chains(ahead);
        }
        with_multiplier!(unit => self.multiply_at(unit, ahead))
    }

    #[cold]
    fn multiply_in_chains(&self, ahead: &mut Lookahead) {
        for (index, steps) in self.steps.chunks(MAX_CHAIN).enumerate() {
            Self { steps, beta: if index == 0 { self.beta } else { R::ONE }, ..*self }.multiply(ahead);
        }
    }

    #[inline(always)]
    fn multiply_at<M: Multiplier>(&self, unit: M, ahead: &mut Lookahead) {
        let (lanes, mut rest) = (fma_lanes::<R, M>(), self.rows.offsets());
        let panel = lanes * panel_vectors::<M>();
        if rest.is_empty() || self.columns == 0 {
            return;
        }
        let panels = self.columns.div_ceil(panel);
        let last = self.columns - (panels - 1) * panel;
        self.check_reach([panels, panel, last.next_multiple_of(lanes)]);

        let whole = if last == panel { panels } else { panels - 1 };
        while !rest.is_empty() {
            // Two middling tiles are faster than a full one and a sliver.
            let (height, count) = match rest.len() {
                len @ ..=TILE_ROWS => (len, 1),
                len @ ..10 => (len.div_ceil(2), 1),
                len => (TILE_ROWS, len / TILE_ROWS - usize::from(matches!(len % TILE_ROWS, 1..=3))),
            };
            let rows;
            (rows, rest) = rest.split_at(height * count);
            for (panels, columns) in [(0..whole, panel), (whole..panels, last)] {
                if !panels.is_empty() {
                    Tiles { block: self, rows, panels, columns }.run(unit, height, ahead);
                }
            }
        }
    }

    /// Panics unless every offset that a tile forms is in bounds. `last` is the width that is read of the last panel.
    #[inline(always)]
    fn check_reach(&self, [panels, panel, last]: [usize; 3]) {
        let ([a_row, out_row], [a_step, b_step]) = (self.rows.largest(), self.steps.largest());
        self.out.part(out_row, self.columns);
        if !self.steps.offsets().is_empty() {
            self.a.skip(a_row).part(a_step, 1);
            self.b.skip((panels - 1) * self.panel_pitch).part(b_step, last);
            if panels > 1 {
                self.b.skip((panels - 2) * self.panel_pitch).part(b_step, panel);
            }
        }
    }
}

/// A rectangle of tiles of one size, in a block whose reach has been checked.
struct Tiles<'a, R> {
    block: &'a Block<'a, R>,
    rows: &'a [[usize; 2]],
    panels: Range<usize>,
    /// Of each panel.
    columns: usize,
}

impl<R: Real> Tiles<'_, R> {
    #[inline(always)]
    fn run<M: Multiplier>(&self, unit: M, height: usize, ahead: &mut Lookahead) {
        let (vectors, [a_step, b_step]) = (self.columns.div_ceil(fma_lanes::<R, M>()), self.block.steps.strides());
        let is_whole = height == TILE_ROWS && vectors == panel_vectors::<M>();
        match height {
            _ if is_whole && b_step == Some(vectors * fma_lanes::<R, M>()) => match a_step {
                Some(1) => self.run_whole::<M, PACKED_BOTH>(unit, ahead),
                _ => self.run_whole::<M, PACKED_B>(unit, ahead),
            },
            1 => self.run_rows::<M, 1>(unit, vectors, ahead),
            2 => self.run_rows::<M, 2>(unit, vectors, ahead),
            3 => self.run_rows::<M, 3>(unit, vectors, ahead),
            4 => self.run_rows::<M, 4>(unit, vectors, ahead),
            5 => self.run_rows::<M, 5>(unit, vectors, ahead),
            _ => self.run_rows::<M, 6>(unit, vectors, ahead),
        }
    }

    #[inline(always)]
    fn run_whole<M: Multiplier, const STEPS: usize>(&self, unit: M, ahead: &mut Lookahead) {
        if const { panel_vectors::<M>() == 2 } {
            self.enter::<M, TILE_ROWS, 2, STEPS>(unit, ahead)
        } else {
            self.enter::<M, TILE_ROWS, 4, STEPS>(unit, ahead)
        }
    }

    #[inline(always)]
    fn run_rows<M: Multiplier, const ROWS: usize>(&self, unit: M, vectors: usize, ahead: &mut Lookahead) {
        match vectors {
            1 => self.enter::<M, ROWS, 1, BY_TABLE>(unit, ahead),
            _ if const { panel_vectors::<M>() == 2 } => self.enter::<M, ROWS, 2, BY_TABLE>(unit, ahead),
            2 => self.enter::<M, ROWS, 2, BY_TABLE>(unit, ahead),
            3 => self.enter::<M, ROWS, 3, BY_TABLE>(unit, ahead),
            _ => self.enter::<M, ROWS, 4, BY_TABLE>(unit, ahead),
        }
    }

    /// A function of its own for each size, so that each has all the registers.
    #[inline(never)]
    fn enter<M: Multiplier, const ROWS: usize, const VECTORS: usize, const STEPS: usize>(
        &self,
        unit: M,
        ahead: &mut Lookahead,
    ) {
        unit.enter(inlined!(|| {
            let lines = self.block.steps.offsets().len() / TURN * Tile::<R, M, ROWS, VECTORS>::LINES_A_TURN;
            for rows in self.rows.as_chunks::<ROWS>().0 {
                for panel in self.panels.clone() {
                    let lines = ahead.take(unit.portable(), lines);
                    let tile = Tile::<R, M, ROWS, VECTORS>::new(unit, self.block, rows, panel);
                    let sums = tile.sum::<STEPS>(self.block.steps.offsets(), lines);
                    tile.store(sums, self.columns, self.block.alpha, self.block.beta);
                }
            }
        }))
    }
}

struct Tile<'a, R: Real, M: Multiplier, const ROWS: usize, const VECTORS: usize> {
    unit: M,
    /// Each row's start. These three views are read beyond their ends, as far as the block's check allows.
    a: [View<'a, R>; ROWS],
    b: View<'a, R>,
    out: ViewMut<'a, R>,
    rows: &'a [[usize; 2]; ROWS],
}

type Sums<R, M, const ROWS: usize, const VECTORS: usize> = [[<M as Multiplier>::Register<R>; VECTORS]; ROWS];

impl<'a, R: Real, M: Multiplier, const ROWS: usize, const VECTORS: usize> Tile<'a, R, M, ROWS, VECTORS> {
    /// The lines that a turn fetches for later. More would make the loads of `b` wait for them.
    const LINES_A_TURN: usize = panel_vectors::<M>() / 2;

    #[inline(always)]
    fn new(unit: M, block: &Block<'a, R>, rows: &'a [[usize; 2]; ROWS], panel: usize) -> Self {
        let mut a = [block.a; ROWS];
        // SAFETY: these views are empty.
        let (b, out) = unsafe {
            (0..ROWS).for_each(|row| a[row] = block.a.part_unchecked(rows[row][0], 0));
            let first = panel * fma_lanes::<R, M>() * panel_vectors::<M>();
            (block.b.part_unchecked(panel * block.panel_pitch, 0), block.out.part_unchecked(first, 0))
        };
        Self { unit, a, b, out, rows }
    }

    #[inline(always)]
    fn sum<const STEPS: usize>(&self, steps: &[[usize; 2]], lines: &[usize]) -> Sums<R, M, ROWS, VECTORS> {
        if steps.len() >= LONG_TILE {
            for row in self.rows {
                (0..(VECTORS * M::BYTES).div_ceil(64))
                    .for_each(|line| self.out.prefetch(row[1] + line * 64 / size_of::<R>()));
            }
        }
        let offsets = |step: usize, listed: [usize; 2]| match STEPS {
            BY_TABLE => listed,
            _ => [if STEPS == PACKED_B { listed[0] } else { step }, step * VECTORS * fma_lanes::<R, M>()],
        };
        let mut sums = [[self.unit.splat(R::ZERO); VECTORS]; ROWS];
        let ((turns, rest), mut lines) = (steps.as_chunks::<TURN>(), lines.chunks_exact(Self::LINES_A_TURN));
        for (turn, listed) in turns.iter().enumerate() {
            if let Some(lines) = lines.next() {
                lines.iter().copied().for_each(Lookahead::fetch);
            }
            unroll!(4, step => self.step(offsets(turn * TURN + step, listed[step]), &mut sums));
        }
        for &listed in rest {
            self.step(listed, &mut sums);
        }
        sums
    }

    #[inline(always)]
    fn step(&self, [in_a, in_b]: [usize; 2], sums: &mut Sums<R, M, ROWS, VECTORS>) {
        let (unit, lanes) = (self.unit, fma_lanes::<R, M>());
        // SAFETY: `check_reach` found these registers in bounds at the largest offset of any step.
        let b = unsafe { self.b.part_unchecked(in_b, VECTORS * lanes) };
        let mut line = [unit.splat(R::ZERO); VECTORS];
        for (vector, slot) in line.iter_mut().enumerate() {
            *slot = unit.load(b, vector * lanes);
        }
        #[allow(clippy::needless_range_loop, reason = "a row indexes both its operand and its sums")]
        for row in 0..ROWS {
            // SAFETY: `check_reach` found the largest step of the furthest row in bounds.
            let factor = unsafe { self.a[row].part_unchecked(in_a, 1) }.get(0);
            for vector in 0..VECTORS {
                sums[row][vector] = unit.settled::<R>(unit.mul_add(line[vector], factor, sums[row][vector]));
            }
        }
    }

    #[inline(always)]
    fn store(&self, mut sums: Sums<R, M, ROWS, VECTORS>, columns: usize, alpha: R, beta: R) {
        let (unit, lanes) = (self.unit, fma_lanes::<R, M>());
        let whole = (VECTORS - 1) * lanes;
        let tail = (columns - whole).min(lanes);
        let mut out = [self.out; ROWS];
        for (out, row) in out.iter_mut().zip(self.rows) {
            // SAFETY: `check_reach` found every column of the furthest row in bounds.
            *out = unsafe { out.part_unchecked(row[1], whole + tail) };
        }
        if alpha != R::ONE {
            for sum in sums.as_flattened_mut() {
                *sum = *sum * alpha;
            }
        }
        if beta != R::ZERO {
            for row in 0..ROWS {
                for (vector, sum) in sums[row].iter_mut().enumerate() {
                    let at = vector * lanes;
                    let old = if at < whole { unit.load(*out[row], at) } else { unit.load_first(*out[row], at, tail) };
                    *sum = unit.mul_add(old, beta, *sum);
                }
            }
        }
        for row in 0..ROWS {
            for (vector, &sum) in sums[row][..VECTORS - 1].iter().enumerate() {
                unit.store(out[row], vector * lanes, sum);
            }
            unit.store_first(out[row], whole, tail, sums[row][VECTORS - 1]);
        }
    }
}
