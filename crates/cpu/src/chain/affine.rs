//! `clamp((x - center)·scale + shift + weight·z)` over dense rows, with coefficients from a table. Bandwidth-bound.
//!
//! A group is the elements that share coefficients, such as a channel. A row lies within one group (NCHW) or across
//! consecutive groups (NHWC). Subtracting the center first avoids cancellation when the mean is large.

use crate::memory::cache::{self, LINE, PREFETCH_BYTES, starts_line};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// A table's columns: the center, scale, shift and weight.
pub const COLUMNS: usize = 4;

pub struct Rows<'a, T: Element> {
    pub y: ViewMut<'a, T>,
    pub x: View<'a, T>,
    pub z: View<'a, T>,
    pub table: [View<'a, T::Real>; COLUMNS],
    /// From row to row in `y`, `x`, `z` and the table.
    pub pitches: [usize; 4],
    pub count: usize,
    pub len: usize,
    /// The clamp's lower and upper bound. NaN passes through.
    pub bounds: [T::Real; 2],
    /// The previous block, which is flushed a cache line at a time while this one is computed.
    pub pending: WriteBuffer<'a>,
}

pub type Kernel<T> = fn(&Rows<T>);

pub fn kernel<T: Element>(across: bool, has_z: bool) -> Kernel<T> {
    match (across, has_z) {
        (false, false) => |rows| dispatch!(simd => apply::<T, _, false, false>(simd, rows)),
        (false, true) => |rows| dispatch!(simd => apply::<T, _, false, true>(simd, rows)),
        (true, false) => |rows| dispatch!(simd => apply::<T, _, true, false>(simd, rows)),
        (true, true) => |rows| dispatch!(simd => apply::<T, _, true, true>(simd, rows)),
    }
}

#[inline(always)]
fn apply<T: Element, S: Simd, const ACROSS: bool, const HAS_Z: bool>(simd: S, rows: &Rows<T>) {
    let Rows { y, x, z, table, pitches, count: row_count, len, bounds, mut pending } = *rows;
    let (low, high, ahead) = (bounds[0].splat(simd), bounds[1].splat(simd), 2 * PREFETCH_BYTES / size_of::<T>());
    let (mut entry, columns) = ([low; COLUMNS], COLUMNS - usize::from(!HAS_Z));
    // Two vectors a step where one is less than a cache line.
    let (width, parts) = const { (lanes::<T, S>(), if lanes::<T, S>() * size_of::<T>() < LINE { 2 } else { 1 }) };
    for row in 0..row_count {
        let (y, x) = (y.part(row * pitches[0], len), x.part(row * pitches[1], len));
        let z = if HAS_Z { z.part(row * pitches[2], len) } else { x };
        let mut table = table;
        for column in 0..columns {
            match ACROSS {
                true => table[column] = table[column].part(row * pitches[3], len),
                false => entry[column] = table[column].get(row * pitches[3]).splat(simd),
            }
        }
        for_each_vector!(start, elements in len, parts * width => {
            for part in 0..parts {
                let (at, count) = (start + part * width, elements.saturating_sub(part * width).min(width));
                if count == 0 {
                    break;
                }
                for column in 0..if ACROSS { columns } else { 0 } {
                    entry[column] = table[column].load_first(simd, at, count);
                }
                let [center, scale, shift, weight] = entry;
                let mut values = (x.load_first(simd, at, count) - center).mul_add(scale, shift);
                if HAS_Z {
                    values = z.load_first(simd, at, count).mul_add(weight, values);
                }
                y.store_first(simd, at, count, values.at_most(high).at_least(low));
            }
            if parts * width * size_of::<T>() == LINE || starts_line::<T>(start) {
                x.prefetch(start + ahead);
                if HAS_Z {
                    z.prefetch(start + ahead);
                }
                pending.flush_line(simd);
            }
        });
    }
    pending.flush(simd);
}

/// A block on its way from a buffer to the output, by non-temporal stores. Those need whole cache lines, which short
/// rows seldom fill. Flushing one block while the next is computed also overlaps the reads with the writes.
#[derive(Clone, Copy)]
pub struct WriteBuffer<'a> {
    from: View<'a, u8>,
    to: ViewMut<'a, u8>,
    /// The whole cache lines of both that have yet to be flushed.
    lines: (View<'a, Line>, ViewMut<'a, Line>),
}

type Line = [u8; LINE];

impl<'a> WriteBuffer<'a> {
    pub fn empty() -> Self {
        let (from, to) = (View::of(&[]), ViewMut::of(&mut []));
        Self { from, to, lines: (from.cast(), to.cast()) }
    }

    /// `to` sets the length.
    #[inline]
    pub fn new(from: View<'a, u8>, to: ViewMut<'a, u8>) -> Self {
        let (address, len) = (to.as_ptr().addr(), to.len());
        // The partial lines at the ends go through the cache, where a miss would hold up every later store.
        for (edge, at) in [(address, 0), (address + len, len - 1)] {
            if !edge.is_multiple_of(LINE) {
                to.prefetch(at);
            }
        }
        let (from, head) = (from.part(0, len), cache::to_line_start(to.as_ptr()).min(len));
        Self { from, to, lines: (from.skip(head).cast(), to.skip(head).cast()) }
    }

    /// Flushes one cache line, if a whole one is left.
    #[inline(always)]
    pub fn flush_line<S: Simd>(&mut self, simd: S) -> bool {
        let (from, to) = self.lines;
        if to.is_empty() || from.is_empty() {
            return false;
        }
        self.lines = (from.part(1, from.len() - 1), to.part(1, to.len() - 1));
        crate::copy::copy_line_nt(simd, from.part(0, 1).cast(), to.part(0, 1).cast());
        true
    }

    #[inline(always)]
    pub fn flush<S: Simd>(mut self, simd: S) {
        while self.flush_line(simd) {}
        let (head, len) = (cache::to_line_start(self.to.as_ptr()).min(self.to.len()), self.to.len());
        for edge in [0..head, len - (len - head) % LINE..len] {
            if !edge.is_empty() {
                self.to.copy_from(edge.start, self.from.part(edge.start, edge.len()));
            }
        }
    }
}
