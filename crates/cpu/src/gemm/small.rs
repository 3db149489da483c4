//! Small matrices, alone or in a batch, with no tables, and in place where their type and strides allow. In place,
//! `B` and `D` may have any number of columns.
//!
//! A tile is one or two registers of a column of `D` by up to eight columns. Loads bound the speed of one matrix, and
//! memory that of a long batch.
#![allow(unsafe_code)]

use anyroc_core::error::Result;

use super::fma::{Multiplier, fma_lanes, with_multiplier};
use super::{Operand, Product};
use crate::convert::{Sink, Source, axis};
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

/// The multiplications that are worth a thread, and a task.
const GRAIN: usize = 1 << 16;

/// How far ahead a batch is fetched, in bytes.
const AHEAD: usize = 4096;

/// About what the staged matrices of one task take.
const STAGED_BYTES: usize = 24 << 10;

#[derive(Clone, Copy)]
struct Matrices<'a, R> {
    a: View<'a, R>,
    b: View<'a, R>,
    out: ViewMut<'a, R>,
    scales: [R; 2],
    /// From each of the three to what is worth fetching. It may wrap.
    ahead: [usize; 3],
}

/// The rows of `a` and `out` must have stride 1.
#[inline]
pub fn multiply<R: Real>(product: &Product, [a, b]: [View<R>; 2], out: ViewMut<R>, scales: [R; 2]) {
    let all = Matrices { a, b, out, scales, ahead: [AHEAD / size_of::<R>(); 3] };
    let column = product.rows.max(8) * product.depth;
    let each = column.saturating_mul(product.columns);
    if product.batch == 1 && each <= 4 * GRAIN {
        return multiply_some(product, &all, 0..1);
    }
    let threads = pool::threads_for(product.batch.saturating_mul(each), GRAIN);
    if each <= GRAIN || product.batch >= threads * 4 {
        return pool::run_chunks(threads, product.batch, GRAIN.div_ceil(each), |range, _| {
            multiply_some(product, &all, range)
        });
    }
    for matrix in 0..product.batch {
        pool::run_chunks(threads, product.columns, GRAIN.div_ceil(column).next_multiple_of(8), |columns, _| {
            let [b, out] = [product.b.strides[0], product.out.strides[1]].map(|stride| columns.start * stride);
            let some = Matrices { b: all.b.skip(b), out: all.out.skip(out), ..all };
            multiply_some(&Product { columns: columns.len(), ..*product }, &some, matrix..matrix + 1);
        });
    }
}

/// For any type and strides: a few matrices at a time pass through the first-level cache as packed `R`.
pub fn multiply_staged<R: Real>(product: &Product, [a, b]: [Source; 2], sink: Sink, prepare: &dyn Fn()) -> Result<()> {
    let Product { batch, rows, columns, depth, .. } = *product;
    let packed = |strides, len: usize| Operand { origin: 0, batch_stride: len as isize, strides };
    let lens = [rows * depth, columns * depth, rows * columns];
    let b_strides = if product.b.strides[1] == 1 { [depth, 1] } else { [1, columns] };
    let staged = Product {
        a: packed([1, rows], lens[0]),
        b: packed(b_strides, lens[1]),
        out: packed([1, rows], lens[2]),
        ..*product
    };
    // Loops cannot run backwards.
    let ascends = [product.a, product.b, product.out].iter().all(|operand| operand.batch_stride >= 0);
    let each = lens.iter().sum::<usize>();
    let together = if ascends { (STAGED_BYTES / size_of::<R>() / each).clamp(1, batch) } else { 1 };
    let threads = pool::threads_for(batch.saturating_mul(rows.max(8) * columns * depth), GRAIN);
    let mut scratch = Scratch::<R>::new(threads, together * each)?;
    let scratch = scratch.parts();
    prepare();
    pool::run_chunks(threads, batch, together, |range, thread| {
        let [own_a, own_b, sums] = scratch(thread).split(lens.map(|len| together * len));
        let loops = |[first, second]: [usize; 2], from: Operand, to: Operand| {
            let batch = axis(range.len(), from.batch_stride.unsigned_abs(), to.batch_stride.unsigned_abs());
            [axis(first, from.strides[0], to.strides[0]), axis(second, from.strides[1], to.strides[1]), batch]
        };
        a.read(product.a.at(range.start, [0, 0]), own_a, &loops([rows, depth], product.a, staged.a));
        b.read(product.b.at(range.start, [0, 0]), own_b, &loops([columns, depth], product.b, staged.b));
        // Where the caller's matrices are packed too, the kernel then fetches the next few.
        let distance = |source: Source, operand: Operand, own: ViewMut<R>| {
            source.address(operand.at(range.end.min(batch - 1), [0, 0])).wrapping_sub(own.as_ptr().addr())
                / size_of::<R>()
        };
        let ahead = [
            distance(a, product.a, own_a),
            distance(b, product.b, own_b),
            distance(sink.as_source(), product.out, sums),
        ];
        let all = Matrices { a: *own_a, b: *own_b, out: sums, scales: [R::ONE, R::ZERO], ahead };
        multiply_some(&staged, &all, 0..range.len());
        sink.write(*sums, product.out.at(range.start, [0, 0]), &loops([rows, columns], staged.out, product.out));
    });
    Ok(())
}

fn multiply_some<R: Real>(product: &Product, all: &Matrices<R>, range: std::ops::Range<usize>) {
    with_multiplier!(unit => for matrix in range {
        multiply_one(unit, product, *all, matrix);
    })
}

#[inline(always)]
fn multiply_one<R: Real, M: Multiplier>(unit: M, product: &Product, all: Matrices<R>, matrix: usize) {
    let lanes = fma_lanes::<R, M>();
    for row in (0..product.rows).step_by(2 * lanes) {
        let (mut column, rows) = (0, (2 * lanes).min(product.rows - row));
        while column < product.columns {
            let tile = Matrices {
                a: all.a.skip(product.a.at(matrix, [row, 0])),
                b: all.b.skip(product.b.at(matrix, [column, 0])),
                out: all.out.skip(product.out.at(matrix, [row, column])),
                ..all
            };
            column += match (rows > lanes, product.columns - column) {
                (true, 8..) if const { M::REGISTERS == 32 } => tile.run::<M, 2, 8>(unit, product, rows),
                (true, 4..) => tile.run::<M, 2, 4>(unit, product, rows),
                (true, _) => tile.run::<M, 2, 1>(unit, product, rows),
                (false, 8..) => tile.run::<M, 1, 8>(unit, product, rows),
                (false, 4..) => tile.run::<M, 1, 4>(unit, product, rows),
                (false, _) => tile.run::<M, 1, 1>(unit, product, rows),
            };
        }
    }
}

impl<R: Real> Matrices<'_, R> {
    /// Only the last of the `VECTORS` may be partly filled. Returns `WIDTH`.
    #[inline(always)]
    fn run<M: Multiplier, const VECTORS: usize, const WIDTH: usize>(
        self,
        unit: M,
        product: &Product,
        rows: usize,
    ) -> usize {
        let (a_step, [b_column, b_step], last) = (product.a.strides[1], product.b.strides, product.depth - 1);
        let (a, b) = (self.a.part(0, last * a_step + rows), self.b.part(0, (WIDTH - 1) * b_column + last * b_step + 1));
        let (lanes, ahead) = (fma_lanes::<R, M>(), self.ahead);
        let count = |vector: usize| if vector + 1 < VECTORS { lanes } else { (rows - vector * lanes).min(lanes) };
        let mut sums = [[unit.splat(R::ZERO); VECTORS]; WIDTH];
        for step in 0..product.depth {
            let mut line = [unit.splat(R::ZERO); VECTORS];
            for (vector, values) in line.iter_mut().enumerate() {
                // SAFETY: `a` was cut to reach the last row of the last step.
                let part = unsafe { a.part_unchecked(step * a_step + vector * lanes, count(vector)) };
                *values = unit.load_first(part, 0, count(vector));
                if (vector * M::BYTES).is_multiple_of(64) {
                    part.prefetch_far(ahead[0]);
                }
            }
            for (column, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `b` was cut to reach the last step of the last column.
                let factor = unsafe { b.part_unchecked(column * b_column + step * b_step, 1) }.get(0);
                for vector in 0..VECTORS {
                    sums[vector] = unit.settled::<R>(unit.mul_add(line[vector], factor, sums[vector]));
                }
            }
        }
        let [alpha, beta] = self.scales;
        unroll!(16, index => if index < WIDTH * VECTORS {
            let (column, vector) = (index / VECTORS, index % VECTORS);
            let out = self.out.part(column * product.out.strides[1] + vector * lanes, count(vector));
            if (vector * M::BYTES).is_multiple_of(64) {
                b.prefetch_far(ahead[1].wrapping_add(column * b_column + vector * lanes));
                out.prefetch_far(ahead[2]);
            }
            let mut sum = sums[column][vector] * alpha;
            if beta != R::ZERO {
                sum = unit.mul_add(unit.load_first(*out, 0, out.len()), beta, sum);
            }
            unit.store_first(out, 0, out.len(), sum);
        });
        WIDTH
    }
}
