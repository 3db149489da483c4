//! The inner-product microkernel, for two operands that are both contiguous along K.
//!
//! The lanes run along K, so no lane idles however few the rows and columns are, and nothing is transposed. The price is
//! a reduction across the lanes at the end of each tile. A tile's rows stay in L1 while the columns go past them.
#![allow(unsafe_code)]

use super::cascade::MAX_CHAIN;
use super::cost::Arch;
use super::offsets::Offsets;
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

const MAX_ROWS: usize = 6;
const MAX_COLUMNS: usize = 4;

/// The prefetches that short tiles take from the queue together.
const MAX_TAKEN: usize = 256;

/// `c[m][n] = alpha * Σ a[m][k] * b[n][k] + beta * c[m][n]`, where K is some runs of equal length.
#[derive(Clone, Copy)]
pub struct InnerProducts<'a, T: Element> {
    pub a: View<'a, T>,
    pub b: View<'a, T::Real>,
    pub c: ViewMut<'a, T::Real>,
    /// The offsets of each row in `a` and `c`, of each column in `b` and `c`, and of each run in `a` and `b`.
    pub rows: Offsets<'a>,
    pub columns: Offsets<'a>,
    pub runs: Offsets<'a>,
    /// Of a run. All runs together must fit [`MAX_CHAIN`] registers.
    pub len: usize,
    /// Whether each run has its offset in `b` first.
    pub is_swapped: bool,
    /// If the rows are long and come from memory, their pitch. Each then prefetches its counterpart in the next tile.
    pub stream_pitch: Option<usize>,
    pub scales: [T::Real; 2],
}

impl<R: Real> InnerProducts<'_, R> {
    /// The same products, with the operands exchanged if that gives more rows.
    pub fn tallest(self) -> Self {
        let Self { a, b, rows, columns, is_swapped, .. } = self;
        match rows.offsets().len() < columns.offsets().len() {
            true => Self { a: b, b: a, rows: columns, columns: rows, is_swapped: !is_swapped, ..self },
            false => self,
        }
    }
}

/// The rows of a whole tile.
const fn height(registers: usize) -> usize {
    if registers == 32 { MAX_ROWS } else { MAX_ROWS / 2 }
}

impl Arch {
    /// The cycles of [`InnerProducts`] with so many registers along K.
    pub fn inner_cost(self, m: usize, n: usize, vectors: usize) -> f64 {
        let (rows, tiles) =
            (m.next_multiple_of(3) as f64, (m.div_ceil(height(self.registers)) * n.div_ceil(MAX_COLUMNS)) as f64);
        // Most loads cross a cache line.
        let loads = 0.8 * (rows * n.div_ceil(MAX_COLUMNS) as f64 + (n * m.div_ceil(height(self.registers))) as f64);
        loads.max(0.55 * rows * n as f64) * vectors as f64 + 3.0 * rows * n as f64 + 40.0 * tiles
    }
}

impl<T: Element> InnerProducts<'_, T> {
    /// It spreads its share of the queue evenly over its steps.
    pub fn multiply(&self, queue: &mut Prefetcher) {
        dispatch!(simd => self.multiply_with(simd, queue))
    }

    #[inline(always)]
    fn in_order(&self, run: &[usize; 2]) -> [usize; 2] {
        [run[usize::from(self.is_swapped)], run[usize::from(!self.is_swapped)]]
    }

    #[inline(always)]
    fn multiply_with<S: Simd>(&self, simd: S, queue: &mut Prefetcher) {
        let (rows, columns, runs) = (self.rows.offsets(), self.columns.offsets(), self.runs.offsets());
        if rows.is_empty() || columns.is_empty() {
            return;
        }
        let ([a_row, c_row], [b_column, c_column], [a_run, b_run]) =
            (self.rows.largest(), self.columns.largest(), self.in_order(&self.runs.largest()));
        self.c.skip(c_row).part(c_column, 1);
        if !runs.is_empty() {
            self.a.skip(a_row).part(a_run, self.len);
            self.b.skip(b_column).part(b_run, self.len);
        }
        let steps = runs.len() * self.len.div_ceil(lanes::<T, S>());
        assert!(steps <= MAX_CHAIN);
        // Fewer streams come faster from memory.
        let is_short = !has_32_registers::<S>() || (self.stream_pitch.is_some() && columns.len() <= MAX_COLUMNS);
        let height = if is_short { MAX_ROWS / 2 } else { MAX_ROWS };
        let across = columns.len().div_ceil(MAX_COLUMNS);
        let mut left = rows.len().div_ceil(height) * across;
        let share = queue.share().div_ceil(left);
        let (rate, mut lines) = (share.div_ceil(steps.max(1)), &[][..]);
        for rows in rows.chunks(height) {
            let (mut rest, mut ahead) = (columns, self.stream_pitch.map_or(0, |pitch| height * pitch));
            while !rest.is_empty() {
                // Two medium tiles are faster than a full one and a narrow one.
                let columns;
                (columns, rest) =
                    rest.split_at(if matches!(rest.len(), 5 | 6 | 9) { 3 } else { rest.len().min(MAX_COLUMNS) });
                if lines.is_empty() && share > 0 {
                    lines = queue.take(simd, share * left.min((MAX_TAKEN / share).max(1)));
                }
                let own;
                ((own, lines), left) = (lines.split_at(share.min(lines.len())), left.saturating_sub(1));
                let tile = Tile { all: self, rows, columns, lines: own, rate, ahead: std::mem::take(&mut ahead) };
                match rows.len() > MAX_ROWS / 2 {
                    true if const { has_32_registers::<S>() } => tile.run::<S, MAX_ROWS>(simd),
                    _ => tile.run::<S, { MAX_ROWS / 2 }>(simd),
                }
            }
        }
    }
}

/// Of products that have passed the bounds checks.
#[derive(Clone, Copy)]
struct Tile<'a, T: Element> {
    all: &'a InnerProducts<'a, T>,
    rows: &'a [[usize; 2]],
    columns: &'a [[usize; 2]],
    /// What it prefetches, and how many lines at each step.
    lines: &'a [usize],
    rate: usize,
    ahead: usize,
}

impl<T: Element> Tile<'_, T> {
    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(&self, simd: S) {
        match self.columns.len() {
            1 => self.call::<S, ROWS, 1>(simd),
            2 => self.call::<S, ROWS, 2>(simd),
            3 => self.call::<S, ROWS, 3>(simd),
            _ => self.call::<S, ROWS, 4>(simd),
        }
    }

    /// One function for each tile size, so that each gets all the registers.
    #[inline(never)]
    fn call<S: Simd, const ROWS: usize, const COLUMNS: usize>(&self, simd: S) {
        simd.vectorize(inlined!(|| {
            let (Self { all, rows, columns, mut lines, rate, ahead }, zero) = (*self, T::Real::ZERO.splat(simd));
            // A tile at the edge repeats its last row.
            let a: [_; ROWS] = std::array::from_fn(|row| rows[row.min(rows.len() - 1)][0]);
            let b: [_; COLUMNS] = std::array::from_fn(|column| columns[column][0]);
            // SAFETY: these views are empty.
            let (a, b) = unsafe { (a.map(|at| all.a.part_unchecked(at, 0).advanced(0)), b.map(|at| all.b.part_unchecked(at, 0).advanced(0))) };
            let mut acc = [zero; MAX_ROWS * MAX_COLUMNS];
            for run in all.runs.offsets() {
                let [a_run, b_run] = all.in_order(run);
                for_each_vector!(at, count in all.len, lanes::<T, S>() => {
                    if !lines.is_empty() {
                        let now;
                        (now, lines) = lines.split_at(rate.min(lines.len()));
                        now.iter().copied().for_each(Prefetcher::issue);
                    }
                    if ahead > 0 {
                        a.iter().for_each(inlined!(|row| row.prefetch_l2(a_run + at + ahead)));
                    }
                    let mut factors = [zero; COLUMNS];
                    for column in 0..COLUMNS {
                        // SAFETY: the furthest run of the furthest column was found in bounds.
                        factors[column] = unsafe { b[column].part_unchecked(b_run + at, count) }.load_first(simd, 0, count);
                    }
                    for row in 0..ROWS {
                        // SAFETY: so was that of the furthest row.
                        let values = unsafe { a[row].part_unchecked(a_run + at, count) }.load_first(simd, 0, count);
                        for column in 0..COLUMNS {
                            let sum = &mut acc[row * COLUMNS + column];
                            *sum = barrier(values.mul_add(factors[column], *sum));
                        }
                    }
                });
            }
            let sums = reduce::<T::Real, S>(simd, acc, ROWS * COLUMNS, all.scales[0]);
            let (beta, c) = (all.scales[1], all.c);
            for (&[_, row], sums) in rows.iter().zip(sums.as_chunks::<COLUMNS>().0) {
                for column in 0..COLUMNS {
                    // SAFETY: the furthest column of the furthest row was found in bounds.
                    let slot = unsafe { c.part_unchecked(row + columns[column][1], 1) };
                    slot.set(0, if beta == T::Real::ZERO { sums[column] } else { sums[column] + beta * slot.get(0) });
                }
            }
        }))
    }
}

/// `alpha` times the sum of the lanes, for each of the first `count` registers, which is a constant. Each round adds
/// neighbouring lanes, and so halves the registers.
#[inline(always)]
fn reduce<R: Real, S: Simd>(
    simd: S,
    mut acc: [Vector<R, S>; MAX_ROWS * MAX_COLUMNS],
    mut count: usize,
    alpha: R,
) -> [R; 32] {
    let lanes = lanes::<R, S>();
    unroll!(4, round => if 1 << round < lanes {
        unroll!(16, pair => if 2 * pair < count {
            let (first, second) = (acc[2 * pair % acc.len()], acc[(2 * pair + 1).min(count - 1)]);
            acc[pair] = first.unzip_low(second) + first.unzip_high(second);
        });
        count = count.div_ceil(2);
    });
    let mut sums = [R::ZERO; 32];
    unroll!(16, at => if at < count {
        ViewMut::of(&mut sums).store(simd, at * lanes, acc[at] * alpha);
    });
    sums
}
