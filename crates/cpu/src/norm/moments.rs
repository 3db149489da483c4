//! Batch norm's sums over a block: of `d` and `d²`, and for backward of `dy` and `dy·d`. They are bandwidth-bound.
//!
//! In the f64 totals, `d` is `x` minus its group's first element. Within a block it is `x` minus a pivot, a typical
//! value of that block, which keeps the partial sums small whatever the mean is. The change of origin is done in f64.

use crate::memory::cache::{PREFETCH_BYTES, starts_line};
use crate::memory::{View, ViewMut};
use crate::reduce::blocking::{Block, Totals};
use crate::simd::*;

/// `K` is 2, or 4 to read `dy` too.
pub fn add<T: Element, const K: usize>(inputs: [View<T>; 2], block: &Block, totals: Totals<K>) {
    match (block.run.len == 1, block.along().strides[..2] == [1, 1]) {
        (true, true) => dispatch!(simd => across(simd, inputs, block, totals)),
        (false, true) => dispatch!(simd => within(simd, inputs, block, totals)),
        _ => scalar_kernel(inputs, block, totals),
    }
}

#[inline(always)]
fn accumulate<R: Real, S: Simd, const K: usize>(sums: &mut [Vector<R, S>; K], d: Vector<R, S>, dy: Vector<R, S>) {
    sums[0] += d;
    sums[1] = d.mul_add(d, sums[1]);
    if K == 4 {
        sums[K - 2] += dy;
        sums[K - 1] = dy.mul_add(d, sums[K - 1]);
    }
}

/// The sums over `count` elements, after adding `shift` to each `d`.
#[inline(always)]
fn shifted<const K: usize>(mut sums: [f64; K], count: f64, shift: f64) -> [f64; K] {
    sums[1] += shift * (2.0 * sums[0] + count * shift);
    sums[0] += count * shift;
    if K == 4 {
        sums[K - 1] += shift * sums[K - 2];
    }
    sums
}

#[inline(always)]
fn add_to<const K: usize>(totals: Totals<K>, group: usize, sums: [f64; K]) {
    for column in 0..K {
        totals[column].set(group, totals[column].get(group) + sums[column]);
    }
}

#[inline(always)]
fn across<T: Element, S: Simd, const K: usize>(simd: S, [x, dy]: [View<T>; 2], block: &Block, totals: Totals<K>) {
    let Block { origin, groups, rows, .. } = *block;
    let totals = totals.map(|column| column.part(0, groups.len));
    let (width, (interleaved_rows, rest)) = (lanes::<T, S>(), block.interleaved_rows());
    let (pivots, mut columns) = (block.column::<T::Real>(K), [block.column::<T::Real>(0); K]);
    for (number, column) in columns.iter_mut().enumerate() {
        *column = block.column(number);
        column.fill(T::Real::ZERO);
    }
    // The pivot is a median of three, which an outlier cannot move.
    let samples = block.rows_of(x, 0, [0, rows.len / 3, 2 * rows.len / 3]);
    for_each_vector!(at, count in groups.len, width => {
        let (a, b) = (samples[0].load_first(simd, at, count), samples[1].load_first(simd, at, count));
        let median = a.at_most(b).at_least(a.at_least(b).at_most(samples[2].load_first(simd, at, count)));
        pivots.store_first(simd, at, count, median);
    });
    for row_set in interleaved_rows {
        add_rows(simd, [x, dy], block, row_set, *pivots, columns);
    }
    for row in rest {
        add_rows(simd, [x, dy], block, [row], *pivots, columns);
    }
    for at in (0..groups.len).step_by(width) {
        let firsts = x.load_first(simd, origin + at, width.min(groups.len - at));
        for (group, first) in (at..groups.len).zip(firsts.as_slice()) {
            let mut narrow = [0.0; K];
            for column in 0..K {
                narrow[column] = columns[column].get(group).to_f64();
            }
            add_to(totals, group, shifted(narrow, rows.len as f64, pivots.get(group).to_f64() - first.to_f64()));
        }
    }
}

#[inline(always)]
fn add_rows<T: Element, S: Simd, const K: usize, const N: usize>(
    simd: S,
    [x, dy]: [View<T>; 2],
    block: &Block,
    rows: [usize; N],
    pivots: View<T::Real>,
    columns: [ViewMut<T::Real>; K],
) {
    let (block, x) = (*block, block.rows_of(x, 0, rows));
    let dy = if K == 4 { block.rows_of(dy, 1, rows) } else { x };
    for_each_vector!(at, count in block.groups.len, lanes::<T, S>() => {
        let pivot = pivots.load_first(simd, at, count);
        let mut sums = [pivot; K];
        for column in 0..K {
            sums[column] = columns[column].load_first(simd, at, count);
        }
        for row in 0..N {
            let (d, gradient) = (x[row].load_first(simd, at, count) - pivot, dy[row].load_first(simd, at, count));
            accumulate::<T::Real, S, K>(&mut sums, d, gradient);
        }
        for column in 0..K {
            columns[column].store_first(simd, at, count, sums[column]);
        }
        if starts_line::<T>(at) {
            for row in 0..N {
                x[row].prefetch(at + block.prefetch_distance::<T>(0, at));
                if K == 4 {
                    dy[row].prefetch(at + block.prefetch_distance::<T>(1, at));
                }
            }
        }
    });
}

#[inline(always)]
fn within<T: Element, S: Simd, const K: usize>(simd: S, [x, dy]: [View<T>; 2], block: &Block, totals: Totals<K>) {
    let Block { offsets, origin, groups, rows, run, .. } = *block;
    let (zero, width) = (T::Real::ZERO.splat(simd), lanes::<T, S>());
    let (head, prefetch_distance) = (run.len.min(width), PREFETCH_BYTES / size_of::<T>());
    let (share, members) = (T::Real::from_f64(1.0 / head as f64), (rows.len * run.len) as f64);
    for group in 0..groups.len {
        let (in_x, in_dy) = (offsets[0] + group * groups.strides[0], offsets[1] + group * groups.strides[1]);
        let (mut pivot, mut has_moved) = ((x.load_first(simd, in_x, head) * share).reduce_sum(), false);
        let narrow = loop {
            let mut sums = [zero; K];
            for row in 0..rows.len {
                let x = x.part(in_x + row * rows.strides[0], run.len);
                let dy = if K == 4 { dy.part(in_dy + row * rows.strides[1], run.len) } else { x };
                for_each_vector!(at, count in run.len, width => {
                    if starts_line::<T>(at) {
                        x.prefetch(at + prefetch_distance);
                        if K == 4 {
                            dy.prefetch(at + prefetch_distance);
                        }
                    }
                    let d = (x.load_first(simd, at, count) - pivot).first_or(count, zero);
                    accumulate::<T::Real, S, K>(&mut sums, d, dy.load_first(simd, at, count));
                });
            }
            let mut narrow = [0.0; K];
            for column in 0..K {
                narrow[column] = sums[column].reduce_sum().to_f64();
            }
            // An outlier has put the pivot over three deviations from the mean, where the sums would cancel.
            if has_moved || narrow[0] * narrow[0] <= 0.9 * members * narrow[1] {
                break narrow;
            }
            (pivot, has_moved) = (pivot + T::Real::from_f64(narrow[0] / members), true);
        };
        let first = x.load_first(simd, origin + group * groups.strides[0], 1).as_slice()[0];
        add_to(totals, group, shifted(narrow, members, pivot.to_f64() - first.to_f64()));
    }
}

fn scalar_kernel<T: Element, const K: usize>([x, dy]: [View<T>; 2], block: &Block, totals: Totals<K>) {
    for group in 0..block.groups.len {
        let (first, mut sums) = (x.get(block.origin + group * block.groups.strides[0]).widen_f64(), [0.0; K]);
        for [in_x, in_dy, _] in block.members(group) {
            let d = x.get(in_x).widen_f64() - first;
            let gradient = if K == 4 { dy.get(in_dy).widen_f64() } else { 0.0 };
            sums.iter_mut().zip([d, d * d, gradient, gradient * d]).for_each(|(sum, term)| *sum += term);
        }
        add_to(totals, group, sums);
    }
}
