//! A few columns against many rows, where both run along the depth: each result is a dot product.
//!
//! A tile is three rows by up to four columns, with registers along the depth, so nothing is packed and no lane idles.
//! The depth goes in chunks that keep the columns in the first-level cache. The rows are read once, and memory bounds
//! the speed.

use super::{Cascade, MAX_CHAIN, Machine, Product, even_piece};
use crate::convert::{Sink, axis};
use crate::index::piece_of;
use crate::memory::{View, ViewMut};
use crate::pool;
use crate::simd::*;

pub const MAX_COLUMNS: usize = 8;
const TILE_ROWS: usize = 3;
const TASK_ROWS: usize = 12 * TILE_ROWS;

/// The bytes of all the columns in one chunk.
const CHUNK_BYTES: usize = 32 << 10;

/// The elements of `a` that are worth a thread.
const GRAIN: usize = 1 << 15;

/// The steps of `a` and `b` must have stride 1.
pub fn multiply<T: Element>(product: &Product, [a, b]: [View<T>; 2], sink: Sink) {
    let Product { batch, rows, columns, depth, out, .. } = *product;
    let lanes = Machine::of::<T::Real>().lanes;
    let chunk = even_piece(depth, (CHUNK_BYTES / size_of::<T>() / columns).min(MAX_CHAIN * lanes), 64);
    let (bands, passes, cascade) = (rows.div_ceil(TASK_ROWS), depth.div_ceil(chunk), Cascade::new(chunk / lanes, 1));
    let threads = pool::threads_for(batch.saturating_mul(rows * depth), GRAIN);
    pool::run(threads, batch.saturating_mul(bands), |task, _| {
        let (matrix, rows) = (task / bands, piece_of(rows, TASK_ROWS, task % bands));
        let mut sums = [T::Real::ZERO; TASK_ROWS * MAX_COLUMNS];
        let (sums, pitch) = (ViewMut::of(&mut sums), product.a.strides[0]);
        let mut totals = cascade.needs_totals(passes).then_some([0f64; TASK_ROWS * MAX_COLUMNS]);
        for (pass, first) in (0..depth).step_by(chunk).enumerate() {
            if pass > 0 && cascade.opens(pass) {
                sums.fill(T::Real::ZERO);
            }
            let (len, b) = (chunk.min(depth - first), b.skip(product.b.at(matrix, [0, first])));
            for top in rows.clone().step_by(TILE_ROWS) {
                // A tile at the edge repeats its last row.
                let row = |row: usize| a.part(product.a.at(matrix, [(top + row).min(rows.end - 1), first]), len);
                let next = match (top + TILE_ROWS < rows.end, first + chunk < depth) {
                    (true, _) => TILE_ROWS * pitch,
                    (false, true) => chunk.wrapping_sub((top - rows.start) * pitch),
                    (false, false) => (TILE_ROWS * pitch).wrapping_sub(first),
                };
                let tile = Tile { a: std::array::from_fn(row), b, sums: sums.skip(top - rows.start), next };
                dispatch!(simd => tile.sweep(simd, columns, product.b.strides[0]));
            }
            if let Some(totals) = &mut totals {
                cascade.carry([pass, passes], sums, ViewMut::of(totals).cast());
            }
        }
        let loops = [axis(rows.len(), 1, out.strides[0]), axis(columns, TASK_ROWS, out.strides[1])];
        sink.write(*sums, out.at(matrix, [rows.start, 0]), &loops);
    });
}

#[derive(Clone, Copy)]
struct Tile<'a, T: Element> {
    a: [View<'a, T>; TILE_ROWS],
    b: View<'a, T>,
    sums: ViewMut<'a, T::Real>,
    /// From a row to the one that takes its place in the next tile. It may wrap.
    next: usize,
}

impl<T: Element> Tile<'_, T> {
    #[inline(always)]
    fn sweep<S: Simd>(mut self, simd: S, columns: usize, pitch: usize) {
        // Each of two passes fetches half of the next tile, so that memory never rests.
        let (mut column, halves) = (0, !matches!(columns, 1 | 2 | 4));
        while column < columns {
            let tile = Self { b: self.b.skip(column * pitch), sums: self.sums.skip(column * TASK_ROWS), ..self };
            column += match columns - column {
                4.. => tile.add::<S, 4>(simd, pitch, halves),
                2.. => tile.add::<S, 2>(simd, pitch, halves),
                _ => tile.add::<S, 1>(simd, pitch, halves),
            };
            self.next = self.next.wrapping_add(self.a[0].len() / 2);
        }
    }

    /// Returns `COLUMNS`.
    #[inline(always)]
    fn add<S: Simd, const COLUMNS: usize>(self, simd: S, pitch: usize, halves: bool) -> usize {
        let depth = self.a[0].len();
        let a = self.a.map(|row| row.part(0, depth));
        let b: [_; COLUMNS] = std::array::from_fn(|column| self.b.part(column * pitch, depth));
        let mut totals = [[T::Real::ZERO.splat(simd); TILE_ROWS]; COLUMNS];
        for_each_vector!(at, count in depth, lanes::<T, S>() => {
            let mut values = [T::Real::ZERO.splat(simd); TILE_ROWS];
            for row in 0..TILE_ROWS {
                values[row] = a[row].load_first(simd, at, count);
                a[row].prefetch_far(self.next.wrapping_add(at >> usize::from(halves)));
            }
            for column in 0..COLUMNS {
                let factors = b[column].load_first(simd, at, count);
                for row in 0..TILE_ROWS {
                    totals[column][row] = settled(values[row].mul_add(factors, totals[column][row]));
                }
            }
        });
        unroll!(16, index => if index < COLUMNS * TILE_ROWS {
            let (column, row) = (index / TILE_ROWS, index % TILE_ROWS);
            let at = column * TASK_ROWS + row;
            self.sums.set(at, self.sums.get(at) + totals[column][row].reduce_sum());
        });
        COLUMNS
    }
}
