//! Small matrices, alone or in a batch, with no offset tables, and in place where their type and strides allow. In
//! place, N may be any size.
//!
//! A tile is one or two registers of a column of `c` by up to eight columns. One matrix is load-bound, and a long batch
//! bandwidth-bound.
#![allow(unsafe_code)]

use anyroc_core::error::Result;

use super::fma::{Fma, dispatch_fma, fma_lanes};
use super::{Matmul, Operand};
use crate::convert::{Sink, Source, axis};
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

/// The minimum multiplications per thread and per task.
const GRAIN: usize = 1 << 16;

/// How far ahead a batch is prefetched.
const PREFETCH_BYTES: usize = 4096;

/// About what the packed matrices of one task take.
const PACKED_BYTES: usize = 24 << 10;

#[derive(Clone, Copy)]
struct Matrices<'a, R> {
    a: View<'a, R>,
    b: View<'a, R>,
    c: ViewMut<'a, R>,
    scales: [R; 2],
    /// The prefetch distance in each of the three. It may wrap.
    ahead: [usize; 3],
}

/// `a` and `c` must have stride 1 along M.
#[inline]
pub fn multiply<R: Real>(matmul: &Matmul, [a, b]: [View<R>; 2], c: ViewMut<R>, scales: [R; 2]) {
    let all = Matrices { a, b, c, scales, ahead: [PREFETCH_BYTES / size_of::<R>(); 3] };
    let column = matmul.m.max(8) * matmul.k;
    let each = column.saturating_mul(matmul.n);
    if matmul.batch == 1 && each <= 4 * GRAIN {
        return multiply_some(matmul, &all, 0..1);
    }
    let threads = pool::threads_for(matmul.batch.saturating_mul(each), GRAIN);
    if each <= GRAIN || matmul.batch >= threads * 4 {
        return pool::run_chunks(threads, matmul.batch, GRAIN.div_ceil(each), |range, _| {
            multiply_some(matmul, &all, range)
        });
    }
    for entry in 0..matmul.batch {
        pool::run_chunks(threads, matmul.n, GRAIN.div_ceil(column).next_multiple_of(8), |n, _| {
            let [b, c] = [matmul.b.strides[0], matmul.c.strides[1]].map(|stride| n.start * stride);
            let some = Matrices { b: all.b.skip(b), c: all.c.skip(c), ..all };
            multiply_some(&Matmul { n: n.len(), ..*matmul }, &some, entry..entry + 1);
        });
    }
}

/// For any type and strides: a few matrices at a time pass through L1 as packed `R`.
pub fn multiply_packed<R: Real>(matmul: &Matmul, [a, b]: [Source; 2], sink: Sink, prepare: &dyn Fn()) -> Result<()> {
    let Matmul { batch, m, n, k, .. } = *matmul;
    let packed = |strides, len: usize| Operand { origin: 0, batch_stride: len as isize, strides };
    let lens = [m * k, n * k, m * n];
    let b_strides = if matmul.b.strides[1] == 1 { [k, 1] } else { [1, n] };
    let compact =
        Matmul { a: packed([1, m], lens[0]), b: packed(b_strides, lens[1]), c: packed([1, m], lens[2]), ..*matmul };
    // A copy's loops cannot have negative strides.
    let ascends = [matmul.a, matmul.b, matmul.c].iter().all(|operand| operand.batch_stride >= 0);
    let each = lens.iter().sum::<usize>();
    let entries = if ascends { (PACKED_BYTES / size_of::<R>() / each).clamp(1, batch) } else { 1 };
    let threads = pool::threads_for(batch.saturating_mul(m.max(8) * n * k), GRAIN);
    let mut scratch = Scratch::<R>::new(threads, entries * each)?;
    let scratch = scratch.parts();
    prepare();
    pool::run_chunks(threads, batch, entries, |range, thread| {
        let [packed_a, packed_b, acc] = scratch(thread).split(lens.map(|len| entries * len));
        let loops = |[first, second]: [usize; 2], from: Operand, to: Operand| {
            let batch = axis(range.len(), from.batch_stride.unsigned_abs(), to.batch_stride.unsigned_abs());
            [axis(first, from.strides[0], to.strides[0]), axis(second, from.strides[1], to.strides[1]), batch]
        };
        a.read(matmul.a.at(range.start, [0, 0]), packed_a, &loops([m, k], matmul.a, compact.a));
        b.read(matmul.b.at(range.start, [0, 0]), packed_b, &loops([n, k], matmul.b, compact.b));
        // If the caller's matrices are contiguous too, these distances make the kernel prefetch the next few.
        let gap = |source: Source, operand: Operand, own: ViewMut<R>| {
            source.address(operand.at(range.end.min(batch - 1), [0, 0])).wrapping_sub(own.as_ptr().addr())
                / size_of::<R>()
        };
        let ahead = [gap(a, matmul.a, packed_a), gap(b, matmul.b, packed_b), gap(sink.as_source(), matmul.c, acc)];
        let all = Matrices { a: *packed_a, b: *packed_b, c: acc, scales: [R::ONE, R::ZERO], ahead };
        multiply_some(&compact, &all, 0..range.len());
        sink.write(*acc, matmul.c.at(range.start, [0, 0]), &loops([m, n], compact.c, matmul.c));
    });
    Ok(())
}

fn multiply_some<R: Real>(matmul: &Matmul, all: &Matrices<R>, range: std::ops::Range<usize>) {
    dispatch_fma!(fma => for entry in range {
        multiply_one(fma, matmul, *all, entry);
    })
}

#[inline(always)]
fn multiply_one<R: Real, F: Fma>(fma: F, matmul: &Matmul, all: Matrices<R>, entry: usize) {
    let lanes = fma_lanes::<R, F>();
    for row in (0..matmul.m).step_by(2 * lanes) {
        let (mut column, m) = (0, (2 * lanes).min(matmul.m - row));
        while column < matmul.n {
            let tile = Matrices {
                a: all.a.skip(matmul.a.at(entry, [row, 0])),
                b: all.b.skip(matmul.b.at(entry, [column, 0])),
                c: all.c.skip(matmul.c.at(entry, [row, column])),
                ..all
            };
            column += match (m > lanes, matmul.n - column) {
                (true, 8..) if const { F::REGISTERS == 32 } => tile.run::<F, 2, 8>(fma, matmul, m),
                (true, 4..) => tile.run::<F, 2, 4>(fma, matmul, m),
                (true, _) => tile.run::<F, 2, 1>(fma, matmul, m),
                (false, 8..) => tile.run::<F, 1, 8>(fma, matmul, m),
                (false, 4..) => tile.run::<F, 1, 4>(fma, matmul, m),
                (false, _) => tile.run::<F, 1, 1>(fma, matmul, m),
            };
        }
    }
}

impl<R: Real> Matrices<'_, R> {
    /// Only the last of the `VECTORS` may be partly filled. Returns `NR`.
    #[inline(always)]
    fn run<F: Fma, const VECTORS: usize, const NR: usize>(self, fma: F, matmul: &Matmul, m: usize) -> usize {
        let (a_step, [b_column, b_step], last) = (matmul.a.strides[1], matmul.b.strides, matmul.k - 1);
        let (a, b) = (self.a.part(0, last * a_step + m), self.b.part(0, (NR - 1) * b_column + last * b_step + 1));
        let (lanes, ahead) = (fma_lanes::<R, F>(), self.ahead);
        let count = |vector: usize| if vector + 1 < VECTORS { lanes } else { (m - vector * lanes).min(lanes) };
        let mut acc = [[fma.splat(R::ZERO); VECTORS]; NR];
        for step in 0..matmul.k {
            let mut line = [fma.splat(R::ZERO); VECTORS];
            for (vector, values) in line.iter_mut().enumerate() {
                // SAFETY: `a` was cut to reach the last row of the last k.
                let part = unsafe { a.part_unchecked(step * a_step + vector * lanes, count(vector)) };
                *values = fma.load_first(part, 0, count(vector));
                if (vector * F::BYTES).is_multiple_of(64) {
                    part.prefetch_l2(ahead[0]);
                }
            }
            for (column, acc) in acc.iter_mut().enumerate() {
                // SAFETY: `b` was cut to reach the last k of the last column.
                let factor = unsafe { b.part_unchecked(column * b_column + step * b_step, 1) }.get(0);
                for vector in 0..VECTORS {
                    acc[vector] = fma.barrier::<R>(fma.mul_add(line[vector], factor, acc[vector]));
                }
            }
        }
        let [alpha, beta] = self.scales;
        unroll!(16, index => if index < NR * VECTORS {
            let (column, vector) = (index / VECTORS, index % VECTORS);
            let c = self.c.part(column * matmul.c.strides[1] + vector * lanes, count(vector));
            if (vector * F::BYTES).is_multiple_of(64) {
                b.prefetch_l2(ahead[1].wrapping_add(column * b_column + vector * lanes));
                c.prefetch_l2(ahead[2]);
            }
            let mut sum = acc[column][vector] * alpha;
            if beta != R::ZERO {
                sum = fma.mul_add(fma.load_first(*c, 0, c.len()), beta, sum);
            }
            fma.store_first(c, 0, c.len(), sum);
        });
        NR
    }
}
