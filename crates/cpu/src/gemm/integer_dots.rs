//! GEMM by inner products, for i8. A tile is four rows by up to four columns, of pairwise products in i32. Bandwidth-bound.

use super::Matmul;
use super::dot::first_bytes;
use crate::convert::{Sink, axis};
use crate::index::{nth_block, ranges};
use crate::memory::cache::LINE;
use crate::memory::{View, ViewMut};
use crate::pool;
use crate::simd::*;

const MR: usize = 4;
pub const MAX_N: usize = 8;
const MC: usize = 16 * MR;

/// The minimum elements of `a` per thread.
const GRAIN: usize = 1 << 17;

/// `a` and `b` must have stride 1 along K.
pub fn multiply(matmul: &Matmul, [a, b]: [View<u8>; 2], sink: Sink) {
    let (Matmul { batch, m, n, k, c, .. }, m_blocks) = (*matmul, matmul.m.div_ceil(MC));
    pool::run(pool::threads_for(batch.saturating_mul(m * k), GRAIN), batch.saturating_mul(m_blocks), |task, _| {
        let (entry, m, mut sums) = (task / m_blocks, nth_block(m, MC, task % m_blocks), [0; MC * MAX_N]);
        let sums = ViewMut::of(&mut sums);
        for rows in ranges(m.clone(), MR) {
            // A tile at the edge repeats its last row.
            let a = std::array::from_fn(|row| a.part(matmul.a.at(entry, [(rows.start + row).min(m.end - 1), 0]), k));
            let (next, mut column) = (MR * matmul.a.strides[0], 0);
            while column < n {
                let b = |index: usize| b.part(matmul.b.at(entry, [column + index, 0]), k);
                let sums = sums.skip(column * MC + rows.start - m.start);
                column += dispatch!(simd => match n - column {
                    4.. if const { cfg!(target_arch = "aarch64") } || lanes_of::<f32>(simd) == 16 => {
                        tile::<_, 4>(simd, a, std::array::from_fn(b), sums, next)
                    }
                    2.. => tile::<_, 2>(simd, a, std::array::from_fn(b), sums, next),
                    _ => tile::<_, 1>(simd, a, std::array::from_fn(b), sums, next),
                });
            }
        }
        let loops = [axis(m.len(), 1, c.strides[0]), axis(n, MC, c.strides[1])];
        sink.write_integers(sums, c.at(entry, [m.start, 0]), &loops);
    });
}

/// Returns `NR`. `next` is the distance to the same row of the next tile, for prefetching.
#[inline(always)]
fn tile<S: Simd, const NR: usize>(
    simd: S,
    a: [View<u8>; MR],
    b: [View<u8>; NR],
    sums: ViewMut<i32>,
    next: usize,
) -> usize {
    let (k, lanes, zero) = (a[0].len(), S::i16s::LEN, S::i16s::splat(simd, 0));
    let (a, b) = (a.map(|row| row.part(0, k)), b.map(|column| column.part(0, k)));
    let mut totals = [[S::i32s::splat(simd, 0); MR]; NR];
    for_each_vector!(start, len in k, LINE => {
        a.iter().for_each(inlined!(|row| row.prefetch_l2(start + next)));
        // One column has too few accumulators to hide their latency, so a cache line's products are added up first.
        let mut sums = if NR == 1 { [[S::i32s::splat(simd, 0); MR]; NR] } else { totals };
        unroll!(8, part => if part * lanes < len {
            let (at, count) = (start + part * lanes, lanes.min(len - part * lanes));
            let widened = inlined!(|line: View<u8>| first_bytes(simd, line.part(at, count), lanes).bitcast::<S::i8s>().widen().0);
            let mut factors = [zero; NR];
            unroll!(4, column => if column < NR { factors[column] = widened(b[column]) });
            unroll!(4, row => {
                let values = widened(a[row]);
                unroll!(4, column => if column < NR { sums[column][row] += values.pairwise_dot_product(factors[column]) });
            });
        });
        unroll!(4, row => if NR == 1 { sums[0][row] = barrier(sums[0][row]) + totals[0][row] });
        totals = sums;
    });
    unroll!(16, index => if index < NR * MR {
        sums.set(index / MR * MC + index % MR, totals[index / MR][index % MR].reduce_sum());
    });
    NR
}
