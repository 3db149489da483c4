//! The microkernel under GEMM and convolution.
//!
//! A tile is up to six rows by one panel of columns, four registers wide where there are 32 and two elsewhere. Each
//! step broadcasts one element of `a` a row and loads the panel's line of `b`, so the multipliers bound the speed as
//! long as `b` comes from the second-level cache. `a` is reached through tables and so needs no packing.
#![allow(unsafe_code)]

use super::table::Entries;
use crate::backend::cpu::memory::{Lookahead, View, ViewMut};
use crate::backend::cpu::simd::*;

pub const TILE_ROWS: usize = 6;

/// A tile of this many steps lasts long enough to fetch its output meanwhile.
const LONG_TILE: usize = 24;

const fn panel_vectors<S: Simd>() -> usize {
    if is_avx512::<S>() || cfg!(target_arch = "aarch64") { 4 } else { 2 }
}

/// The columns of a register and of a panel.
#[derive(Clone, Copy)]
pub struct Widths {
    pub lanes: usize,
    pub panel: usize,
}

impl Widths {
    pub fn of<R: Real>() -> Self {
        fn at<R: Real, S: Simd>(_: S) -> Widths {
            Widths { lanes: lanes::<R, S>(), panel: lanes::<R, S>() * panel_vectors::<S>() }
        }
        dispatch!(simd => at::<R, _>(simd))
    }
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
        dispatch!(simd => self.multiply_at(simd, ahead))
    }

    #[inline(always)]
    fn multiply_at<S: Simd>(&self, simd: S, ahead: &mut Lookahead) {
        let (lanes, steps) = (lanes::<R, S>(), self.steps.offsets());
        let panel = lanes * panel_vectors::<S>();
        let [a_reach, b_reach] = if steps.is_empty() { [0; 2] } else { self.steps.largest().map(|last| last + 1) };
        let mut rest = self.rows.offsets();
        while !rest.is_empty() {
            // Two middling tiles are faster than a full one and a sliver.
            let height = if (7..10).contains(&rest.len()) { rest.len().div_ceil(2) } else { rest.len().min(TILE_ROWS) };
            let rows;
            (rows, rest) = rest.split_at(height);
            for (index, first) in (0..self.columns).step_by(panel).enumerate() {
                let columns = panel.min(self.columns - first);
                let vectors = columns.div_ceil(lanes);
                let b = self.b.part(index * self.panel_pitch, b_reach + vectors * lanes - 1);
                let (lines, out) = (ahead.take(steps.len() / 2), self.out.skip(first));
                let tile = Tile { block: self, rows, a_reach, b, out, columns, lines };
                match height {
                    1 => tile.run_rows::<S, 1>(simd, vectors),
                    2 => tile.run_rows::<S, 2>(simd, vectors),
                    3 => tile.run_rows::<S, 3>(simd, vectors),
                    4 => tile.run_rows::<S, 4>(simd, vectors),
                    5 => tile.run_rows::<S, 5>(simd, vectors),
                    _ => tile.run_rows::<S, 6>(simd, vectors),
                }
            }
        }
    }
}

struct Tile<'a, R> {
    block: &'a Block<'a, R>,
    rows: &'a [[usize; 2]],
    /// Beyond every step's offset in `a`.
    a_reach: usize,
    /// Holds the tile's registers at every step's offset.
    b: View<'a, R>,
    out: ViewMut<'a, R>,
    columns: usize,
    /// Lines to fetch, one for each pair of steps.
    lines: &'a [usize],
}

impl<R: Real> Tile<'_, R> {
    #[inline(always)]
    fn run_rows<S: Simd, const ROWS: usize>(&self, simd: S, vectors: usize) {
        match vectors {
            1 => self.enter::<S, ROWS, 1>(simd),
            _ if const { panel_vectors::<S>() == 2 } => self.enter::<S, ROWS, 2>(simd),
            2 => self.enter::<S, ROWS, 2>(simd),
            3 => self.enter::<S, ROWS, 3>(simd),
            _ => self.enter::<S, ROWS, 4>(simd),
        }
    }

    /// A function of its own for each size, so that each has all the registers.
    #[inline(never)]
    fn enter<S: Simd, const ROWS: usize, const VECTORS: usize>(&self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || self.run::<S, ROWS, VECTORS>(simd),
        )
    }

    #[inline(always)]
    fn run<S: Simd, const ROWS: usize, const VECTORS: usize>(&self, simd: S) {
        let (block, lanes, rows) = (self.block, lanes::<R, S>(), &self.rows[..ROWS]);
        let mut a = [block.a; ROWS];
        for row in 0..ROWS {
            a[row] = block.a.part(rows[row][0], self.a_reach);
        }
        let mut sums = [[R::ZERO.splat(simd); VECTORS]; ROWS];
        let (pairs, last) = block.steps.offsets().as_chunks::<2>();
        if pairs.len() >= LONG_TILE / 2 {
            for row in rows {
                (0..(VECTORS * lanes * size_of::<R>()).div_ceil(64))
                    .for_each(|line| self.out.prefetch(row[1] + line * 64 / size_of::<R>()));
            }
        }
        let (fetching, plain) = pairs.split_at(self.lines.len());
        for (pair, &line) in fetching.iter().zip(self.lines) {
            Lookahead::fetch(line);
            self.step(simd, &a, pair[0], &mut sums);
            self.step(simd, &a, pair[1], &mut sums);
        }
        for pair in plain {
            self.step(simd, &a, pair[0], &mut sums);
            self.step(simd, &a, pair[1], &mut sums);
        }
        if let Some(&last) = last.first() {
            self.step(simd, &a, last, &mut sums);
        }

        let (alpha, beta, whole) = (block.alpha, block.beta, (VECTORS - 1) * lanes);
        let tail = (self.columns - whole).min(lanes);
        if alpha != R::ONE {
            for sum in sums.as_flattened_mut() {
                *sum *= alpha;
            }
        }
        if beta != R::ZERO {
            for row in 0..ROWS {
                let out = self.out.part(rows[row][1], whole + tail);
                for (vector, sum) in sums[row].iter_mut().enumerate() {
                    let at = vector * lanes;
                    let old = if at < whole { out.load(simd, at) } else { out.load_first(simd, at, tail) };
                    *sum = old.mul_add(beta, *sum);
                }
            }
        }
        for row in 0..ROWS {
            let out = self.out.part(rows[row][1], whole + tail);
            for (vector, &sum) in sums[row][..VECTORS - 1].iter().enumerate() {
                out.store(simd, vector * lanes, sum);
            }
            out.store_first(simd, whole, tail, sums[row][VECTORS - 1]);
        }
    }

    #[inline(always)]
    fn step<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        a: &[View<R>; ROWS],
        [in_a, in_b]: [usize; 2],
        sums: &mut [[Vector<R, S>; VECTORS]; ROWS],
    ) {
        let lanes = lanes::<R, S>();
        // SAFETY: `multiply_at` cut `b` to hold these registers at the largest offset of any step.
        let b = unsafe { self.b.part_unchecked(in_b, VECTORS * lanes) };
        let mut line = [R::ZERO.splat(simd); VECTORS];
        for (vector, slot) in line.iter_mut().enumerate() {
            *slot = b.load(simd, vector * lanes);
        }
        for row in 0..ROWS {
            // SAFETY: each row's view is `a_reach` long, which is beyond the offset of any step.
            let factor = unsafe { a[row].part_unchecked(in_a, 1) }.get(0).splat(simd);
            for vector in 0..VECTORS {
                sums[row][vector] = factor.mul_add(line[vector], sums[row][vector]);
            }
        }
    }
}
