//! Small matrices, alone or in a batch, with no packing, tables or scratch memory.
//!
//! A tile is one register of a column of `D` by up to eight columns. Loads bound the speed of one matrix, and memory
//! that of a long batch.
#![allow(unsafe_code)]

use super::Product;
use crate::backend::cpu::memory::{View, ViewMut};
use crate::backend::cpu::pool;
use crate::backend::cpu::simd::*;

/// The multiplications that are worth a thread, and a task.
const GRAIN: usize = 1 << 16;

/// How far ahead a batch is fetched, in bytes.
const AHEAD: usize = 4096;

#[derive(Clone, Copy)]
struct Matrices<'a, R> {
    a: View<'a, R>,
    b: View<'a, R>,
    out: ViewMut<'a, R>,
    scales: [R; 2],
}

/// The rows of `a` and `out` must have stride 1.
#[inline]
pub fn multiply<R: Real>(product: &Product, [a, b]: [View<R>; 2], out: ViewMut<R>, scales: [R; 2]) {
    let all = Matrices { a, b, out, scales };
    if product.batch == 1 {
        return multiply_some(product, &all, 0..1);
    }
    let each = product.rows.max(8) * product.columns * product.depth;
    let threads = pool::threads_for(product.batch.saturating_mul(each), GRAIN);
    pool::run_chunks(threads, product.batch, GRAIN.div_ceil(each), |range, _| multiply_some(product, &all, range));
}

fn multiply_some<R: Real>(product: &Product, all: &Matrices<R>, range: std::ops::Range<usize>) {
    dispatch!(simd => for matrix in range {
        multiply_one(simd, product, *all, matrix);
    })
}

#[inline(always)]
fn multiply_one<R: Real, S: Simd>(simd: S, product: &Product, all: Matrices<R>, matrix: usize) {
    let mut column = 0;
    while column < product.columns {
        let width = [8, 4, 1].into_iter().find(|&width| width <= product.columns - column).unwrap_or(1);
        for_each_vector!(row, count in product.rows, lanes::<R, S>() => {
            let tile = Matrices {
                a: all.a.skip(product.a.at(matrix, [row, 0])),
                b: all.b.skip(product.b.at(matrix, [column, 0])),
                out: all.out.skip(product.out.at(matrix, [row, column])),
                ..all
            };
            match width {
                8 => tile.run::<S, 8>(simd, product, count),
                4 => tile.run::<S, 4>(simd, product, count),
                _ => tile.run::<S, 1>(simd, product, count),
            }
        });
        column += width;
    }
}

impl<R: Real> Matrices<'_, R> {
    #[inline(always)]
    fn run<S: Simd, const WIDTH: usize>(self, simd: S, product: &Product, rows: usize) {
        let (a_step, [b_column, b_step], last) = (product.a.strides[1], product.b.strides, product.depth - 1);
        let (a, b) = (self.a.part(0, last * a_step + rows), self.b.part(0, (WIDTH - 1) * b_column + last * b_step + 1));
        let (mut sums, ahead) = ([R::ZERO.splat(simd); WIDTH], AHEAD / size_of::<R>());
        for step in 0..product.depth {
            a.prefetch_far(step * a_step + ahead);
            let line = a.load_first(simd, step * a_step, rows);
            for (column, sum) in sums.iter_mut().enumerate() {
                // SAFETY: `b` was cut to reach the last step of the last column.
                let factor = unsafe { b.part_unchecked(column * b_column + step * b_step, 1) }.get(0);
                *sum = factor.splat(simd).mul_add(line, *sum);
            }
        }
        let [alpha, beta] = self.scales;
        for (column, sum) in sums.into_iter().enumerate() {
            let out = self.out.part(column * product.out.strides[1], rows);
            b.prefetch_far(column * b_column + ahead);
            out.prefetch_far(ahead);
            let result =
                if beta == R::ZERO { sum * alpha } else { out.load_first(simd, 0, rows).mul_add(beta, sum * alpha) };
            out.store_first(simd, 0, rows, result);
        }
    }
}
