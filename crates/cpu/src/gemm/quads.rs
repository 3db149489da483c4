//! A microkernel for an N of up to one 512-bit register, where the usual one needs a broadcast for every FMA.
//!
//! A *quad* is four neighbours along K. A register of `b` holds one for each of four columns, and each broadcast of a quad
//! of `a` feeds four FMAs. So a tile is FMA-bound, and N is only rounded up to a multiple of four.
#![allow(unsafe_code)]

use fearless_simd::f32x4;

use super::{Arch, MR, MacroTile};
use crate::memory::Prefetcher;
use crate::simd::*;

pub const QUAD: usize = 4;

/// The columns of a panel of `b`.
pub const NR: usize = 16;

pub fn is_available(arch: Arch) -> bool {
    [arch.lanes, arch.line] == [NR; 2]
}

/// As [`Arch::gemm_cost`].
pub fn cycles(m: usize, n: usize, k: usize) -> f64 {
    let panel = |n: usize| {
        let (rows, vectors) = (m.next_multiple_of(MR / 2) as f64, n.div_ceil(QUAD) as f64);
        rows * (k.div_ceil(QUAD) as f64 * (0.5 * vectors).max(0.75) + 12.0)
    };
    (n / NR) as f64 * panel(NR) + if n.is_multiple_of(NR) { 0.0 } else { panel(n % NR) }
}

/// Each entry of the K offsets is a quad, and `b` is one panel. A lane must not have more than a chain of products.
pub fn multiply(tile: &MacroTile<f32>, queue: &mut Prefetcher) {
    match tile.n.div_ceil(QUAD) {
        1 => dispatch!(simd => multiply_with::<_, 1>(simd, *tile, queue)),
        2 => dispatch!(simd => multiply_with::<_, 2>(simd, *tile, queue)),
        3 => dispatch!(simd => multiply_with::<_, 3>(simd, *tile, queue)),
        _ => dispatch!(simd => multiply_with::<_, 4>(simd, *tile, queue)),
    }
}

#[inline(always)]
fn multiply_with<S: Simd, const VECTORS: usize>(simd: S, tile: MacroTile<f32>, queue: &mut Prefetcher) {
    if const { is_avx512::<S>() } {
        let each = queue.share().div_ceil(tile.m_offsets.offsets().len().div_ceil(MR).max(1));
        for rows in tile.m_offsets.offsets().chunks(MR) {
            // Each step prefetches one line, and what that leaves over goes at once.
            let lines = queue.take(simd, each);
            let (at_once, lines) = lines.split_at(lines.len().saturating_sub(tile.k_offsets.offsets().len()));
            at_once.iter().copied().for_each(Prefetcher::issue);
            match rows.len() > MR / 2 {
                true => micro_tile::<S, MR, VECTORS>(simd, &tile, rows, lines),
                false => micro_tile::<S, { MR / 2 }, VECTORS>(simd, &tile, rows, lines),
            }
        }
    } else {
        unreachable!("quads need AVX-512")
    }
}

#[inline(always)]
fn micro_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    tile: &MacroTile<f32>,
    rows: &[[usize; 2]],
    mut lines: &[usize],
) {
    let (steps, [a_step, b_step], zero) = (tile.k_offsets.offsets(), tile.k_offsets.largest(), 0f32.splat(simd));
    let (mut a, mut acc) = ([tile.a; ROWS], [[zero; QUAD]; ROWS]);
    if !steps.is_empty() {
        let b = tile.b.part(0, b_step + VECTORS * NR);
        // A tile at the edge repeats its last row.
        unroll!(6, row => if row < ROWS { a[row] = tile.a.part(rows[row.min(rows.len() - 1)][0], a_step + QUAD).advanced(0) });
        for &[in_a, in_b] in steps {
            if let Some((&line, rest)) = lines.split_first() {
                Prefetcher::issue(line);
                lines = rest;
            }
            let mut factors = [zero; VECTORS];
            // SAFETY: the views were cut to hold these at the largest offset of any step.
            unsafe {
                unroll!(4, at => if at < VECTORS { factors[at] = b.part_unchecked(in_b, VECTORS * NR).load(simd, at * NR) });
                unroll!(6, row => if row < ROWS {
                    let quad = S::f32s::block_splat(a[row].part_unchecked(in_a, QUAD).load_bits::<S, f32x4<S>>(simd, 0));
                    unroll!(4, at => if at < VECTORS { acc[row][at] = barrier(quad.mul_add(factors[at], acc[row][at])) });
                });
            }
        }
    }
    let add_pairs = inlined!(|low: S::f32s, high: S::f32s| low.unzip_low(high) + low.unzip_high(high));
    unroll!(6, row => if row < ROWS && row < rows.len() {
        let ([first, second, third, fourth], c) = (acc[row], tile.c.part(rows[row][1], tile.n));
        let mut sums = add_pairs(add_pairs(first, second), add_pairs(third, fourth)) * tile.alpha;
        if tile.beta != 0.0 {
            sums = c.load_first(simd, 0, tile.n).mul_add(tile.beta, sums);
        }
        c.store_first(simd, 0, tile.n, sums);
    });
}
