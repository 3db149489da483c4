//! `clamp((x - center)·scale + shift + weight·z)` over dense rows, with coefficients from a table. Memory bounds it.
//!
//! A row lies within one group, whose coefficients are then broadcast, or across groups that follow one another.
//! Taking the centre off first keeps the digits that a large mean would cost.

use super::write_buffer::WriteBuffer;
use crate::memory::cache::{LINE, PREFETCH_BYTES, starts_line};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// A table's columns: the centre, scale, shift and weight.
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
    /// The least and greatest result. NaN passes through.
    pub bounds: [T::Real; 2],
    /// An earlier block, to send out meanwhile.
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
