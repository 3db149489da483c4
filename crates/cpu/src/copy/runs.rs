//! Copies of a block, row by row: whole vectors where the output is dense, and single elements elsewhere.

use anyroc_core::tensor::Axis;
use bytemuck::Pod;

use super::blocks::Block;
use crate::memory::cache::{self, LINE, PREFETCH_BYTES};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// A shorter row is mostly partial cache lines, which non-temporal stores cannot fill.
pub const MIN_NT_BYTES: usize = 4 * LINE;

pub fn copy_rows<T: Pod>(x: View<u8>, y: ViewMut<u8>, block: &Block<2>, non_temporal: bool) {
    let (x, y) = (x.cast::<T>().skip(block.offsets[1]), y.cast::<T>().skip(block.offsets[0]));
    let Block { run: Axis { len, strides: [y_step, x_step] }, rows, .. } = *block;
    let non_temporal = non_temporal && len * size_of::<T>() >= MIN_NT_BYTES;
    dispatch!(simd, x, y, len, y_step, x_step, non_temporal, rows => for row in 0..rows.len {
        let x = x.part(row * rows.strides[1], (len - 1) * x_step + 1);
        let y = y.part(row * rows.strides[0], (len - 1) * y_step + 1);
        match [y_step, x_step] {
            [1, 1] => write_row::<_, false>(simd, x.cast(), y.cast(), non_temporal),
            [1, 0] => {
                let mut pattern = [0u8; LINE];
                ViewMut::of(&mut pattern).cast().fill(x.get(0));
                write_row::<_, true>(simd, View::of(&pattern), y.cast(), non_temporal);
            }
            _ => (0..len).for_each(|at| y.set(at * y_step, x.get(at * x_step))),
        }
    });
}

/// Fills `y` from `x`, which is one line of equal elements if `REPEATS`.
#[inline(always)]
fn write_row<S: Simd, const REPEATS: bool>(simd: S, x: View<u8>, y: ViewMut<u8>, non_temporal: bool) {
    if !non_temporal {
        return write_cached::<S, REPEATS>(simd, x, y);
    }
    let source = |at| if REPEATS { x } else { x.skip(at) };
    let mut at = cache::to_line_start(y.as_ptr());
    write_cached::<S, REPEATS>(simd, x, y.part(0, at));
    while at + LINE <= y.len() {
        if !REPEATS {
            x.prefetch(at + PREFETCH_BYTES);
        }
        copy_line_nt(simd, source(at), y.skip(at));
        at += LINE;
    }
    write_cached::<S, REPEATS>(simd, source(at), y.skip(at));
}

/// Copies the first cache line of `x` with non-temporal stores.
#[inline(always)]
pub fn copy_line_nt<S: Simd>(simd: S, x: View<u8>, y: ViewMut<u8>) {
    let (x, y) = (x.part(0, LINE), y.part(0, LINE));
    for vector in 0..LINE / S::u8s::LEN {
        y.store_bits_nt(simd, vector * S::u8s::LEN, x.load_bits(simd, vector * S::u8s::LEN));
    }
}

/// The same for all the whole cache lines of `y`.
#[inline(always)]
pub fn copy_lines_nt<S: Simd>(simd: S, x: View<u8>, y: ViewMut<u8>) {
    let y = y.cast::<[u8; LINE]>();
    let x = x.cast::<[u8; LINE]>().part(0, y.len());
    for line in 0..y.len() {
        copy_line_nt(simd, x.part(line, 1).cast(), y.part(line, 1).cast());
    }
}

/// Fills `y` from the start of `x`.
#[inline(always)]
pub fn copy_bytes<S: Simd>(simd: S, x: View<u8>, y: ViewMut<u8>) {
    write_cached::<S, false>(simd, x, y);
}

/// For a `y` of at least `SIZE` bytes, and at most twice that.
#[inline(always)]
pub fn two_moves<const SIZE: usize, const REPEATS: bool>(x: View<u8>, y: ViewMut<u8>) {
    for at in [0, y.len() - SIZE] {
        y.part(at, SIZE).cast().set(0, x.part(if REPEATS { 0 } else { at }, SIZE).cast::<[u8; SIZE]>().get(0));
    }
}

/// Any length is covered by moves of one size, the last overlapping its predecessor.
#[inline(always)]
fn write_cached<S: Simd, const REPEATS: bool>(simd: S, x: View<u8>, y: ViewMut<u8>) {
    let (len, width) = (y.len(), S::u8s::LEN);
    let x = if REPEATS { x } else { x.part(0, len) };
    match len {
        _ if len >= width => {
            let mut at = 0;
            while at < len - width {
                y.store_bits(at, x.load_bits::<S, S::u8s>(simd, if REPEATS { 0 } else { at }));
                at += width;
            }
            y.store_bits(len - width, x.load_bits::<S, S::u8s>(simd, if REPEATS { 0 } else { len - width }));
        }
        32.. => two_moves::<32, REPEATS>(x, y),
        16.. => two_moves::<16, REPEATS>(x, y),
        8.. => two_moves::<8, REPEATS>(x, y),
        4.. => two_moves::<4, REPEATS>(x, y),
        2.. => two_moves::<2, REPEATS>(x, y),
        1 => y.set(0, x.get(0)),
        0 => {}
    }
}
