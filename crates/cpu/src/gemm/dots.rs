//! GEMM with a small N, where `a` is contiguous along K: each result is a dot product.
//!
//! A tile is three rows by up to four columns, with the lanes along K, so `a` is not packed and no lane idles. KC
//! blocks keep `b` in L1, transposed if need be. `a` is read once, so it is bandwidth-bound.

use anyroc_core::error::Result;

use super::{Arch, Cascade, MAX_CHAIN, Matmul, block_size};
use crate::convert::{Sink, axis};
use crate::copy::{Block, copy_block};
use crate::index::nth_block;
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

pub const MAX_N: usize = 8;
const MR: usize = 3;
const MC: usize = 12 * MR;

/// The size of a KC block of `b`.
const KC_BYTES: usize = 32 << 10;

/// The minimum elements of `a` per thread.
const GRAIN: usize = 1 << 15;

/// `a` must have stride 1 along K. `prepare` runs before any output is written.
pub fn multiply<T: Element>(matmul: &Matmul, [a, b]: [View<T>; 2], sink: Sink, prepare: &dyn Fn()) -> Result<()> {
    let Matmul { batch, m, n, k, c, .. } = *matmul;
    let lanes = Arch::of::<T::Real>().lanes;
    let kc = block_size(k, (KC_BYTES / size_of::<T>() / n).min(MAX_CHAIN * lanes), 64);
    let (passes, cascade) = (k.div_ceil(kc), Cascade::new(kc / lanes, 1));
    let threads = pool::threads_for(batch.saturating_mul(m * k), GRAIN);
    let m_blocks = m.div_ceil(MC).next_multiple_of(threads.div_ceil(batch));
    let (mc, b_pitch) = (m.div_ceil(m_blocks).next_multiple_of(MR), kc.next_multiple_of(64));
    let m_blocks = m.div_ceil(mc);
    let mut scratch = (matmul.b.strides[1] != 1).then(|| Scratch::<T>::new(threads, n * b_pitch)).transpose()?;
    let scratch = scratch.as_mut().map(Scratch::parts);
    prepare();
    pool::run_by_thread(threads, batch.saturating_mul(m_blocks), |tasks, thread| {
        let mut packed_at = None;
        for task in tasks {
            let (entry, m) = (task / m_blocks, nth_block(m, mc, task % m_blocks));
            let mut sums = [T::Real::ZERO; MC * MAX_N];
            let (sums, pitch) = (ViewMut::of(&mut sums), matmul.a.strides[0]);
            let mut totals = cascade.needs_totals(passes).then_some([0f64; MC * MAX_N]);
            for (pass, first) in (0..k).step_by(kc).enumerate() {
                if pass > 0 && cascade.restarts(pass) {
                    sums.fill(T::Real::ZERO);
                }
                let (len, at) = (kc.min(k - first), matmul.b.at(entry, [0, first]));
                let (b, b_pitch) = match scratch.map(|parts| parts(thread)) {
                    None => (b.skip(at), matmul.b.strides[0]),
                    Some(packed) => {
                        if packed_at.replace([at, len]) != packed_at {
                            let [across, along] = matmul.b.strides;
                            let block =
                                Block { offsets: [0, at], run: axis(len, 1, along), rows: axis(n, b_pitch, across) };
                            copy_block(b.cast(), packed.cast(), size_of::<T>(), &block, false);
                        }
                        (*packed, b_pitch)
                    }
                };
                for top in m.clone().step_by(MR) {
                    // A tile at the edge repeats its last row.
                    let row = |row: usize| a.part(matmul.a.at(entry, [(top + row).min(m.end - 1), first]), len);
                    let next = match (top + MR < m.end, first + kc < k) {
                        (true, _) => MR * pitch,
                        (false, true) => kc.wrapping_sub((top - m.start) * pitch),
                        (false, false) => (MR * pitch).wrapping_sub(first),
                    };
                    let tile = Tile { a: std::array::from_fn(row), b, sums: sums.skip(top - m.start), next };
                    dispatch!(simd => tile.run(simd, n, b_pitch));
                }
                if let Some(totals) = &mut totals {
                    cascade.carry([pass, passes], sums, ViewMut::of(totals).cast());
                }
            }
            let loops = [axis(m.len(), 1, c.strides[0]), axis(n, MC, c.strides[1])];
            sink.write(*sums, c.at(entry, [m.start, 0]), &loops);
        }
    });
    Ok(())
}

#[derive(Clone, Copy)]
struct Tile<'a, T: Element> {
    a: [View<'a, T>; MR],
    b: View<'a, T>,
    sums: ViewMut<'a, T::Real>,
    /// The distance from a row to the same row of the next tile, for prefetching. It may wrap.
    next: usize,
}

impl<T: Element> Tile<'_, T> {
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S, n: usize, pitch: usize) {
        // With two passes, each prefetches half of the next tile, which keeps the memory traffic even.
        let (mut column, halves) = (0, !matches!(n, 1 | 2 | 4));
        while column < n {
            let tile = Self { b: self.b.skip(column * pitch), sums: self.sums.skip(column * MC), ..self };
            column += match n - column {
                4.. => tile.add::<S, 4>(simd, pitch, halves),
                2.. => tile.add::<S, 2>(simd, pitch, halves),
                _ => tile.add::<S, 1>(simd, pitch, halves),
            };
            self.next = self.next.wrapping_add(self.a[0].len() / 2);
        }
    }

    /// Returns `NR`.
    #[inline(always)]
    fn add<S: Simd, const NR: usize>(self, simd: S, pitch: usize, halves: bool) -> usize {
        let k = self.a[0].len();
        let a = self.a.map(|row| row.part(0, k));
        let b: [_; NR] = std::array::from_fn(|column| self.b.part(column * pitch, k));
        let mut totals = [[T::Real::ZERO.splat(simd); MR]; NR];
        for_each_vector!(at, count in k, lanes::<T, S>() => {
            let mut values = [T::Real::ZERO.splat(simd); MR];
            for row in 0..MR {
                values[row] = a[row].load_first(simd, at, count);
                a[row].prefetch_l2(self.next.wrapping_add(at >> usize::from(halves)));
            }
            for column in 0..NR {
                let factors = b[column].load_first(simd, at, count);
                for row in 0..MR {
                    totals[column][row] = barrier(values[row].mul_add(factors, totals[column][row]));
                }
            }
        });
        unroll!(16, index => if index < NR * MR {
            let (column, row) = (index / MR, index % MR);
            let at = column * MC + row;
            self.sums.set(at, self.sums.get(at) + totals[column][row].reduce_sum());
        });
        NR
    }
}
