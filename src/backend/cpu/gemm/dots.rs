//! A few columns against many rows, where both run along the depth: each result is a dot product.
//!
//! A tile is four rows by up to four columns, with registers along the depth, so nothing is packed and no lane idles.
//! The rows are read once, and memory bounds the speed.

use super::{Product, Sink, axis, piece_of};
use crate::backend::cpu::memory::{View, ViewMut};
use crate::backend::cpu::pool;
use crate::backend::cpu::simd::*;

pub const MOST_COLUMNS: usize = 8;
const TILE_ROWS: usize = 4;
const TASK_ROWS: usize = 8 * TILE_ROWS;

/// The elements of `a` that are worth a thread.
const GRAIN: usize = 1 << 15;

/// The steps of `a` and `b` must have stride 1.
pub fn multiply<T: Element>(product: &Product, [a, b]: [View<T>; 2], sink: Sink) {
    let Product { batch, rows, columns, depth, out, .. } = *product;
    let bands = rows.div_ceil(TASK_ROWS);
    let threads = pool::threads_for(batch.saturating_mul(rows * depth), GRAIN);
    pool::run(threads, batch.saturating_mul(bands), |task, _| {
        let (matrix, rows) = (task / bands, piece_of(rows, TASK_ROWS, task % bands));
        let mut sums = [T::Real::ZERO; TASK_ROWS * MOST_COLUMNS];
        let sums = ViewMut::of(&mut sums);
        for top in rows.clone().step_by(TILE_ROWS) {
            // A tile at the edge repeats its last row.
            let a = std::array::from_fn(|row| a.part(product.a.at(matrix, [(top + row).min(rows.end - 1), 0]), depth));
            let (b, sums) = (b.skip(product.b.at(matrix, [0, 0])), sums.skip(top - rows.start));
            dispatch!(simd => sweep(simd, product, a, b, sums));
        }
        let loops = [axis(rows.len(), 1, out.strides[0]), axis(columns, TASK_ROWS, out.strides[1])];
        sink.write(*sums, out.at(matrix, [rows.start, 0]), &loops);
    });
}

#[inline(always)]
fn sweep<T: Element, S: Simd>(simd: S, product: &Product, a: [View<T>; TILE_ROWS], b: View<T>, sums: ViewMut<T::Real>) {
    let (pitches, mut column) = ([TILE_ROWS * product.a.strides[0], product.b.strides[0]], 0);
    while column < product.columns {
        let (b, sums, left) = (b.skip(column * pitches[1]), sums.skip(column * TASK_ROWS), product.columns - column);
        column += if const { is_avx512::<S>() || cfg!(target_arch = "aarch64") } && left >= 4 {
            tile::<T, S, 4>(simd, a, b, pitches, sums)
        } else if left >= 2 {
            tile::<T, S, 2>(simd, a, b, pitches, sums)
        } else {
            tile::<T, S, 1>(simd, a, b, pitches, sums)
        };
    }
}

/// The pitches are from a row to the same one of the next tile, and from column to column. Returns `COLUMNS`.
#[inline(always)]
fn tile<T: Element, S: Simd, const COLUMNS: usize>(
    simd: S,
    a: [View<T>; TILE_ROWS],
    b: View<T>,
    [next_tile, next_column]: [usize; 2],
    sums: ViewMut<T::Real>,
) -> usize {
    let depth = a[0].len();
    let (a, b) = (
        a.map(|row| row.part(0, depth)),
        std::array::from_fn::<_, COLUMNS, _>(|column| b.part(column * next_column, depth)),
    );
    let mut totals = [[T::Real::ZERO.splat(simd); TILE_ROWS]; COLUMNS];
    for_each_vector!(at, count in depth, lanes::<T, S>() => {
        let mut values = [T::Real::ZERO.splat(simd); TILE_ROWS];
        for row in 0..TILE_ROWS {
            values[row] = a[row].load_first(simd, at, count);
            if COLUMNS > 1 {
                a[row].prefetch_far(at + next_tile);
            }
        }
        for column in 0..COLUMNS {
            let factors = b[column].load_first(simd, at, count);
            for row in 0..TILE_ROWS {
                totals[column][row] = values[row].mul_add(factors, totals[column][row]);
            }
        }
    });
    unroll!(16, index => if index < COLUMNS * TILE_ROWS {
        sums.set(index / TILE_ROWS * TASK_ROWS + index % TILE_ROWS, totals[index / TILE_ROWS][index % TILE_ROWS].reduce_sum());
    });
    COLUMNS
}
