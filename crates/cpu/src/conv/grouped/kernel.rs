//! A microkernel whose every lane is a product of its own. A tile is six rows by up to four columns of registers, and loads
//! bound it.
#![allow(unsafe_code)]

use crate::gemm::{Arch, MAX_CHAIN, MR, Offsets};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

/// `c[m][n] = Σ a[m][k] * b[n][k]`, where each element is a register.
#[derive(Clone, Copy)]
pub struct LaneProducts<'a, R> {
    pub a: View<'a, R>,
    pub b: View<'a, R>,
    pub c: ViewMut<'a, R>,
    /// The offsets of each row in `a` and `c`, and of each k in `a` and `b`.
    pub rows: Offsets<'a>,
    pub ks: Offsets<'a>,
    pub columns: usize,
    /// From one column to the next, in `b` and in `c`.
    pub pitch: usize,
    /// The products that lie side by side, in whole registers.
    pub count: usize,
    /// Whether `c` holds partial sums.
    pub adds: bool,
}

pub fn cycles([m, n, k]: [usize; 3], arch: Arch) -> f64 {
    let tiles = n.div_ceil(arch.registers / 8) as f64;
    m.div_ceil(MR) as f64 * (k as f64 * (2.5 * n as f64 + 2.5 * tiles) + 30.0 * tiles + (MR * n) as f64)
}

impl<R: Real> LaneProducts<'_, R> {
    pub fn multiply(&self, queue: &mut Prefetcher) {
        for (index, ks) in self.ks.chunks(MAX_CHAIN).enumerate() {
            let own = Self { ks, adds: self.adds || index > 0, ..*self };
            dispatch!(simd => for first in (0..own.count).step_by(lanes_of::<R>(simd)) {
                let (own, mut column) = (Self { a: own.a.skip(first), b: own.b.skip(first), c: own.c.skip(first), ..own }, 0);
                while column < own.columns {
                    column += own.multiply_from(simd, column, queue);
                }
            });
        }
    }

    /// Gives the number of columns that it took.
    #[inline(always)]
    fn multiply_from<S: Simd>(self, simd: S, column: usize, queue: &mut Prefetcher) -> usize {
        match self.columns - column {
            4.. if const { has_32_registers::<S>() } => self.tiles::<S, 4>(simd, column, queue),
            2.. => self.tiles::<S, 2>(simd, column, queue),
            _ => self.tiles::<S, 1>(simd, column, queue),
        }
    }

    #[inline(always)]
    fn tiles<S: Simd, const COLUMNS: usize>(self, simd: S, column: usize, queue: &mut Prefetcher) -> usize {
        let (lanes, pitch, ks, zero) = (lanes::<R, S>(), self.pitch, self.ks.offsets(), R::ZERO.splat(simd));
        let ([a_step, b_step], width) = (self.ks.largest(), (COLUMNS - 1) * pitch + lanes);
        let b = self.b.part(column * pitch, b_step + width);
        let tiles = self.rows.offsets().len().div_ceil(MR) * self.count.div_ceil(lanes);
        let each = (queue.share() * COLUMNS).div_ceil((tiles * self.columns).max(1));
        for rows in self.rows.offsets().chunks(MR) {
            queue.take(simd, each).iter().copied().for_each(Prefetcher::issue);
            // A tile at the edge repeats its last row.
            let mut a = [self.a; MR];
            unroll!(6, row => a[row] = self.a.part(rows[row.min(rows.len() - 1)][0], a_step + lanes).advanced(0));
            let mut acc = [[zero; COLUMNS]; MR];
            for &[in_a, in_b] in ks {
                let mut factors = [zero; COLUMNS];
                // SAFETY: the views were cut to hold these registers at the largest offset of any k.
                unsafe {
                    unroll!(4, at => if at < COLUMNS { factors[at] = b.part_unchecked(in_b + at * pitch, lanes).load(simd, 0) });
                    unroll!(6, row => {
                        let values = a[row].part_unchecked(in_a, lanes).load(simd, 0);
                        unroll!(4, at => if at < COLUMNS { acc[row][at] = barrier(values.mul_add(factors[at], acc[row][at])) });
                    });
                }
            }
            unroll!(6, row => if row < rows.len() {
                let c = self.c.part(rows[row][1] + column * pitch, width);
                unroll!(4, at => if at < COLUMNS {
                    c.store(simd, at * pitch, if self.adds { acc[row][at] + c.load(simd, at * pitch) } else { acc[row][at] });
                });
            });
        }
        COLUMNS
    }
}
