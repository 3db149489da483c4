//! `clamp((x - centre)·scale + shift + weight·z)` over dense rows, with coefficients from a table. Memory bounds it.
//!
//! A row lies within one group, whose coefficients are then broadcast, or across groups that follow one another.
//! Taking the centre off first keeps the digits that a large mean would cost.

use crate::backend::cpu::memory::{View, ViewMut};
use crate::backend::cpu::simd::*;
use crate::backend::cpu::sweep::PREFETCH_BYTES;

/// A table's columns: the centre, scale, shift and weight.
pub(super) const COLUMNS: usize = 4;

pub(super) struct Rows<'a, T: Element> {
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
}

pub(super) type Kernel<T> = fn(&Rows<T>);

pub(super) fn kernel<T: Element>(across: bool, has_z: bool) -> Kernel<T> {
    match (across, has_z) {
        (false, false) => |rows| dispatch!(simd => apply::<T, _, false, false>(simd, rows)),
        (false, true) => |rows| dispatch!(simd => apply::<T, _, false, true>(simd, rows)),
        (true, false) => |rows| dispatch!(simd => apply::<T, _, true, false>(simd, rows)),
        (true, true) => |rows| dispatch!(simd => apply::<T, _, true, true>(simd, rows)),
    }
}

#[inline(always)]
fn apply<T: Element, S: Simd, const ACROSS: bool, const HAS_Z: bool>(simd: S, rows: &Rows<T>) {
    let Rows { y, x, z, table, pitches, count: row_count, len, bounds } = *rows;
    let (least, most, ahead) = (bounds[0].splat(simd), bounds[1].splat(simd), PREFETCH_BYTES / size_of::<T>());
    let (mut entry, columns) = ([least; COLUMNS], COLUMNS - usize::from(!HAS_Z));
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
        for_each_vector!(at, count in len, lanes::<T, S>() => {
            for column in 0..if ACROSS { columns } else { 0 } {
                entry[column] = table[column].load_first(simd, at, count);
            }
            let [centre, scale, shift, weight] = entry;
            x.prefetch(at + ahead);
            let mut values = (x.load_first(simd, at, count) - centre).mul_add(scale, shift);
            if HAS_Z {
                z.prefetch(at + ahead);
                values = z.load_first(simd, at, count).mul_add(weight, values);
            }
            y.store_first(simd, at, count, values.at_most(most).at_least(least));
        });
    }
}
