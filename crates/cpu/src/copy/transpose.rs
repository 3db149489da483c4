//! Transpose kernels: item `j` of input row `i` becomes item `i` of output row `j`.
//!
//! Tables give the rows' byte offsets, so one row may span several axes. Shuffle-bound when in cache.
#![allow(unsafe_code)]

use super::runs::{copy_bytes, copy_lines_nt, two_moves};
use crate::memory::cache::LINE;
use crate::memory::{View, ViewMut};
use crate::simd::*;

#[derive(Clone, Copy)]
pub struct Tile<'a> {
    pub x: View<'a, u8>,
    pub x_rows: &'a [usize],
    pub y: ViewMut<'a, u8>,
    pub y_rows: &'a [usize],
    /// It needs output rows that start on cache lines.
    pub non_temporal: bool,
}

/// For items of `item` bytes.
pub fn transpose(tile: &Tile, item: usize) {
    match item {
        1 => transpose_elements::<1>(tile),
        2 => transpose_elements::<2>(tile),
        4 => transpose_elements::<4>(tile),
        8 => transpose_elements::<8>(tile),
        _ => transpose_items(tile, item),
    }
}

/// One item at a time.
pub fn transpose_items(tile: &Tile, item: usize) {
    dispatch!(simd => match item {
        _ if tile.non_temporal && item.is_multiple_of(LINE) => each_item(*tile, item, inlined!(|x, y| copy_lines_nt(simd, x, y))),
        2..=4 => each_item(*tile, item, two_moves::<2, false>),
        5..=8 => each_item(*tile, item, two_moves::<4, false>),
        9..=16 => each_item(*tile, item, two_moves::<8, false>),
        17..=32 => each_item(*tile, item, two_moves::<16, false>),
        33..=64 => each_item(*tile, item, two_moves::<32, false>),
        65..=128 => each_item(*tile, item, two_moves::<64, false>),
        _ => each_item(*tile, item, inlined!(|x, y| copy_bytes(simd, x, y))),
    });
}

#[inline(always)]
fn each_item(Tile { x, x_rows, y, y_rows, .. }: Tile, item: usize, copy: impl Fn(View<u8>, ViewMut<u8>)) {
    let reach = x_rows.iter().max().map_or(0, |last| last + item);
    for (j, &y_row) in y_rows.iter().enumerate() {
        let (x, y) = (x.part(j * item, reach), y.part(y_row, x_rows.len() * item));
        for (i, &x_row) in x_rows.iter().enumerate() {
            // SAFETY: the views were cut to hold the furthest items.
            unsafe { copy(x.part_unchecked(x_row, item), y.part_unchecked(i * item, item)) };
        }
    }
}

#[inline(never)]
fn transpose_elements<const SIZE: usize>(tile: &Tile) {
    dispatch!(simd => transpose_squares::<SIZE, _>(simd, *tile));
}

/// A square is transposed in registers, one for each of its output rows. Narrow elements move in 32-bit lanes, from
/// two or four input rows at once, so that no square needs more than 16 registers.
#[inline(always)]
fn transpose_squares<const SIZE: usize, S: Simd>(simd: S, Tile { x, x_rows, y, y_rows, non_temporal }: Tile) {
    let (bytes, height, width) = (S::u8s::LEN, S::u8s::LEN / SIZE, registers::<SIZE, S>());
    for (across, y_rows) in y_rows.chunks(width).enumerate() {
        let x = x.skip(across * width * SIZE);
        // Each cache line of the output is stored all at once, from as many squares as that takes.
        let lines = if y_rows.len() == width { x_rows.len() * SIZE / LINE } else { 0 };
        for (line, x_rows) in x_rows.chunks_exact(LINE / SIZE).take(lines).enumerate() {
            let mut squares = [[S::u8s::splat(simd, 0); 16]; LINE / 16];
            for (square, x_rows) in squares.iter_mut().zip(x_rows.chunks_exact(height)) {
                *square = transpose_square::<SIZE, true, S>(simd, Square { x, x_rows, columns: width });
            }
            let (y, squares) = (y.skip(line * LINE), &squares[..LINE / bytes]);
            if non_temporal {
                unroll!(16, at => if at < width {
                    for (part, square) in squares.iter().enumerate() {
                        y.part(y_rows[at], LINE).store_bits_nt(simd, part * bytes, square[at]);
                    }
                });
            } else {
                unroll!(16, at => if at < width {
                    for (part, square) in squares.iter().enumerate() {
                        y.part(y_rows[at], LINE).store_bits(part * bytes, square[at]);
                    }
                });
            }
        }
        for (down, x_rows) in x_rows[lines * LINE / SIZE..].chunks(height).enumerate() {
            if const { SIZE >= 4 && is_avx512::<S>() } {
                let (square, y) = (Square { x, x_rows, columns: y_rows.len() }, y.skip(lines * LINE + down * bytes));
                match 2 * y_rows.len() <= width {
                    true => transpose_edge::<SIZE, S>(simd, square, y, &y_rows[..y_rows.len().min(width / 2)]),
                    false => transpose_edge::<SIZE, S>(simd, square, y, y_rows),
                }
                continue;
            }
            let square = transpose_square::<SIZE, false, S>(simd, Square { x, x_rows, columns: y_rows.len() });
            for (&row, &bits) in y_rows.iter().zip(&square) {
                let y = y.skip(row + lines * LINE + down * bytes);
                if x_rows.len() == height {
                    y.store_bits(0, bits)
                } else {
                    y.cast::<[u8; SIZE]>().store_first_bits(simd, 0, x_rows.len(), bits)
                }
            }
        }
    }
}

/// A partial square, where masks are cheap enough to keep it in registers. The shuffles for rows that `y_rows` cannot have
/// are dropped.
#[inline(always)]
fn transpose_edge<const SIZE: usize, S: Simd>(simd: S, square: Square, y: ViewMut<u8>, y_rows: &[usize]) {
    let mut values = [S::u8s::splat(simd, 0); 16];
    unroll!(16, at => if at < registers::<SIZE, S>() {
        values[at] = load_row::<SIZE, false, S>(simd, square, at);
    });
    let values = if const { SIZE == 8 } { transposed::<u64, S>(values) } else { transposed::<u32, S>(values) };
    unroll!(16, at => if at < registers::<SIZE, S>() && at < y_rows.len() {
        y.part(y_rows[at], square.x_rows.len() * SIZE).cast::<[u8; SIZE]>().store_first_bits(simd, 0, square.x_rows.len(), values[at]);
    });
}

#[derive(Clone, Copy)]
struct Square<'a> {
    x: View<'a, u8>,
    x_rows: &'a [usize],
    columns: usize,
}

const fn registers<const SIZE: usize, S: Simd>() -> usize {
    side::<S>(if SIZE == 8 { 8 } else { 4 })
}

/// Loads and transposes a square. Only a `WHOLE` one has all its rows and columns.
#[inline(always)]
fn transpose_square<const SIZE: usize, const WHOLE: bool, S: Simd>(simd: S, square: Square) -> [S::u8s; 16] {
    let mut values = [S::u8s::splat(simd, 0); 16];
    if WHOLE {
        unroll!(16, at => if at < registers::<SIZE, S>() {
            values[at] = gather::<SIZE, true, S>(simd, square, at);
        });
    } else {
        for (at, value) in values.iter_mut().enumerate().take((square.x_rows.len() * SIZE).div_ceil(SIZE.max(4))) {
            *value = gather::<SIZE, false, S>(simd, square, at);
        }
    }
    if const { SIZE == 8 } { transposed::<u64, S>(values) } else { transposed::<u32, S>(values) }
}

/// One register of a square, before the transpose.
#[inline(always)]
fn gather<const SIZE: usize, const WHOLE: bool, S: Simd>(simd: S, square: Square, register: usize) -> S::u8s {
    if const { SIZE >= 4 } {
        return load_row::<SIZE, WHOLE, S>(simd, square, register);
    }
    let mut lanes = S::u32s::splat(simd, 0);
    for part in 0..4 / SIZE {
        let row = load_row::<SIZE, WHOLE, S>(simd, square, register * (4 / SIZE) + part);
        let halves = if const { SIZE == 1 } { row.widen().0 } else { row.bitcast() };
        lanes |= halves.widen().0 << (part * SIZE * 8) as u32;
    }
    lanes.bitcast()
}

#[inline(always)]
fn load_row<const SIZE: usize, const WHOLE: bool, S: Simd>(simd: S, square: Square, row: usize) -> S::u8s {
    let mut bytes = S::u8s::splat(simd, 0);
    if WHOLE {
        let from = square.x.part(square.x_rows[row], registers::<SIZE, S>() * SIZE);
        ViewMut::of(bytes.as_mut_slice()).copy_from(0, from);
    } else if let Some(&offset) = square.x_rows.get(row) {
        bytes =
            square.x.part(offset, square.columns * SIZE).cast::<[u8; SIZE]>().load_first_bits(simd, 0, square.columns);
    }
    bytes
}
