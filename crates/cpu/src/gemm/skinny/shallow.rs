//! A kernel for a K of at most eight, where a tile's setup and stores would take longer than its FMAs.
//!
//! A few rows of `a` stay in registers, broadcast, while the kernel runs along whole rows of `b` and `c`.
#![allow(unsafe_code)]

use super::tiny::Matrices;
use crate::gemm::fma::{Fma, dispatch_fma, fma_lanes};
use crate::gemm::{Arch, Matmul};
use crate::memory::cache::starts_line;
use crate::simd::*;

pub const MAX_K: usize = 8;
const MAX_ROWS: usize = 4;

/// How many bytes ahead `c` is prefetched.
const C_AHEAD: usize = 1024;

/// Each row takes a register for each k, and one for its sums.
const fn height(k: usize, registers: usize) -> usize {
    let rows = (registers - 1) / (k + 1);
    if rows < MAX_ROWS { rows } else { MAX_ROWS }
}

pub fn cycles([m, n, k]: [usize; 3], arch: Arch) -> f64 {
    let rows = height(k, 8 * arch.nr / arch.fma_lanes);
    let step = (0.5 * (rows * k) as f64).max(k as f64) + 1.0 + rows as f64;
    m.div_ceil(rows) as f64 * (30.0 + (rows * k) as f64 + n.div_ceil(arch.fma_lanes) as f64 * step)
}

/// `b` and `c` must have stride 1 along N.
pub fn multiply<R: Real>(matmul: &Matmul, all: &Matrices<R>) {
    macro_rules! by_depth {
        ($($k:literal)*) => {
            match matmul.k {
                $($k => dispatch_fma!(fma => run::<R, _, $k>(fma, *matmul, *all)),)*
                k => unreachable!("a K of {k} is not shallow"),
            }
        };
    }
    by_depth!(1 2 3 4 5 6 7 8)
}

#[inline(always)]
fn run<R: Real, F: Fma, const K: usize>(fma: F, Matmul { batch, m, n, a, b, c, .. }: Matmul, all: Matrices<R>) {
    let (lanes, rows, [alpha, beta]) = (fma_lanes::<R, F>(), const { height(K, F::REGISTERS) }, all.scales);
    let (zero, is_scaled) = (fma.splat(R::ZERO), alpha != R::ONE || beta != R::ZERO);
    // Short rows prefetch the next few rows instead.
    let ahead = if n * size_of::<R>() > 4 * C_AHEAD { C_AHEAD / size_of::<R>() } else { rows * c.strides[0] };
    for entry in 0..batch {
        let from = all.b.part(b.at(entry, [0; 2]), (K - 1) * b.strides[1] + n);
        for top in (0..m).step_by(rows) {
            let (mut factors, mut to) = ([[zero; K]; MAX_ROWS], [all.c; MAX_ROWS]);
            unroll!(4, row => if row < rows {
                // The edge repeats its last row.
                let own = (top + row).min(m - 1);
                unroll!(8, k => if k < K { factors[row][k] = fma.splat(all.a.get(a.at(entry, [own, k]))) });
                to[row] = all.c.part(c.at(entry, [own, 0]), n);
            });
            for_each_vector!(at, count in n, lanes => {
                let mut sums = [zero; MAX_ROWS];
                // SAFETY: the views were cut to hold `n` columns, and `from` those of the last k.
                unsafe {
                    unroll!(8, k => if k < K {
                        let own = from.part_unchecked(k * b.strides[1] + at, count);
                        let values = if count == lanes { fma.load(own, 0) } else { fma.load_first(own, 0, count) };
                        unroll!(4, row => if row < rows { sums[row] = fma.mul_add_registers::<R>(values, factors[row][k], sums[row]) });
                    });
                    unroll!(4, row => if row < rows && is_scaled {
                        sums[row] = sums[row] * alpha;
                        if beta != R::ZERO {
                            sums[row] = fma.mul_add(fma.load_first(*to[row].part_unchecked(at, count), 0, count), beta, sums[row]);
                        }
                    });
                    unroll!(4, row => if row < rows {
                        let own = to[row].part_unchecked(at, count);
                        if F::BYTES == 64 || starts_line::<R>(at) {
                            own.prefetch(ahead);
                        }
                        if count == lanes { fma.store(own, 0, sums[row]) } else { fma.store_first(own, 0, count, sums[row]) }
                    });
                }
            });
        }
    }
}
