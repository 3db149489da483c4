//! The passes over a tile of scores between its products. Each column is one query.

use anyroc_core::ops::attention::DropoutMask;

use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The widest panel of any processor.
pub const MAX_COLUMNS: usize = 64;

/// Rows of whole registers.
#[derive(Clone, Copy)]
pub struct Rows<'a, R> {
    pub values: ViewMut<'a, R>,
    pub count: usize,
    pub columns: usize,
    pub pitch: usize,
}

impl<R: Real> Rows<'_, R> {
    /// The first column of each register.
    #[inline(always)]
    fn strips<S: Simd>(self, _: S) -> impl Iterator<Item = usize> {
        (0..self.columns / lanes::<R, S>()).map(|strip| strip * lanes::<R, S>())
    }

    /// The offsets of one column's elements.
    #[inline(always)]
    fn down(self, column: usize) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |row| row * self.pitch + column)
    }
}

/// `e^x` for an `x` that is not far above 0. Results near the subnormal range are 0, since products with them are slow.
#[inline(always)]
fn weight<R: Real, S: Simd>(x: Vector<R, S>) -> Vector<R, S> {
    let negligible = x.simd_lt(x.constant(if size_of::<R>() == 4 { -79.0 } else { -700.0 }));
    negligible.select(x.constant(f64::NEG_INFINITY), x).exp_of_negative()
}

/// One step of the online softmax. Scores become `e^(s - maximum)`, and `corrections` gets what the earlier steps'
/// sums must be multiplied by.
#[inline(never)]
pub fn exponentiate<R: Real>(scores: Rows<R>, [maxima, totals, corrections]: [ViewMut<R>; 3]) {
    #[inline(always)]
    fn run<R: Real, S: Simd>(simd: S, scores: Rows<R>, [maxima, totals, corrections]: [ViewMut<R>; 3]) {
        for column in scores.strips(simd) {
            let (old, zero) = (maxima.load(simd, column), R::ZERO.splat(simd));
            // Two chains hide the latency.
            let mut largest = [old; 2];
            for at in scores.down(column) {
                largest = [largest[1], largest[0].at_least(scores.values.load(simd, at))];
            }
            let maximum = largest[0].at_least(largest[1]);
            let shift = maximum.simd_eq(old.constant(f64::NEG_INFINITY)).select(zero, maximum);
            let (mut total, correction) = (zero, weight::<R, S>(old - shift));
            for at in scores.down(column) {
                let term = weight::<R, S>(scores.values.load(simd, at) - shift);
                scores.values.store(simd, at, term);
                total += term;
            }
            maxima.store(simd, column, maximum);
            totals.store(simd, column, totals.load(simd, column).mul_add(correction, total));
            corrections.store(simd, column, correction);
        }
    }
    dispatch!(simd => run(simd, scores, [maxima, totals, corrections]))
}

/// Adds a mask, times `sign`. Where that is -∞ so is the score, whatever the product was.
#[inline(never)]
pub fn add_mask<R: Real>(scores: Rows<R>, mask: View<R>, sign: R) {
    dispatch!(simd, scores, mask => for column in scores.strips(simd) {
        for at in scores.down(column) {
            let term = mask.load(simd, at) * sign;
            let is_hidden = term.simd_eq(term.constant(f64::NEG_INFINITY));
            scores.values.store(simd, at, is_hidden.select(term, scores.values.load(simd, at) + term));
        }
    })
}

/// Turns scores into P, and dP into dS. Both are 0 where the score is -∞. It gives the largest magnitude in dS.
#[inline(never)]
pub fn differentiate<R: Real>(scores: Rows<R>, gradients: ViewMut<R>, columns: [View<R>; 3]) -> f64 {
    #[inline(always)]
    fn run<R: Real, S: Simd>(simd: S, scores: Rows<R>, gradients: ViewMut<R>, columns: [View<R>; 3]) -> f64 {
        let mut largest = R::ZERO.splat(simd);
        for column in scores.strips(simd) {
            let (shift, factor) = (columns[0].load(simd, column), columns[1].load(simd, column));
            let delta = columns[2].load(simd, column);
            for at in scores.down(column) {
                let (score, zero) = (scores.values.load(simd, at), R::ZERO.splat(simd));
                let is_hidden = score.simd_eq(score.constant(f64::NEG_INFINITY));
                let p = is_hidden.select(zero, weight::<R, S>(score - shift) * factor);
                let ds = is_hidden.select(zero, p * (gradients.load(simd, at) - delta));
                scores.values.store(simd, at, p);
                gradients.store(simd, at, ds);
                largest = largest.at_least(ds.abs());
            }
        }
        largest_lane(largest.as_slice())
    }
    dispatch!(simd => run(simd, scores, gradients, columns))
}

fn largest_lane<R: Real>(lanes: &[R]) -> f64 {
    lanes.iter().fold(0.0, |largest, lane| lane.to_f64().max(largest))
}

/// Multiplies by factors whose rows are `pitch` apart. That is 0 for one factor a column.
#[inline(never)]
pub fn multiply<R: Real>(rows: Rows<R>, factors: View<R>, pitch: usize) {
    dispatch!(simd => for column in rows.strips(simd) {
        for (row, at) in rows.down(column).enumerate() {
            rows.values.store(simd, at, rows.values.load(simd, at) * factors.load(simd, row * pitch + column));
        }
    })
}

/// Each column's sum of products with the same one of `other`, times `factor`.
#[inline(never)]
pub fn column_dots<R: Real>(rows: Rows<R>, other: View<R>, factor: R, to: ViewMut<R>) {
    dispatch!(simd => for column in rows.strips(simd) {
        let mut sum = R::ZERO.splat(simd);
        for at in rows.down(column) {
            sum = rows.values.load(simd, at).mul_add(other.load(simd, at), sum);
        }
        to.store(simd, column, sum * factor);
    })
}

/// Fills each row of `width` columns with one value.
#[inline(never)]
pub fn broadcast<R: Real>(values: &[R], to: ViewMut<R>, width: usize) {
    let rows = Rows { values: to, count: values.len(), columns: width, pitch: width };
    dispatch!(simd => for column in rows.strips(simd) {
        for (at, value) in rows.down(column).zip(values) {
            to.store(simd, at, value.splat(simd));
        }
    })
}

/// It passes over NaN.
#[inline(never)]
pub fn largest_magnitude<R: Real>(values: View<R>, [rows, columns, pitch]: [usize; 3]) -> f64 {
    dispatch!(simd => {
        let mut largest = R::ZERO.splat(simd);
        for row in 0..rows {
            for_each_vector!(at, count in columns, largest.as_slice().len() => {
                largest = largest.at_least(values.load_first(simd, row * pitch + at, count).abs());
            });
        }
        largest_lane(largest.as_slice())
    })
}

/// Whether some rows, a pitch apart, hold no infinity or NaN.
#[inline(never)]
pub fn is_finite<R: Real>(values: View<R>, [rows, columns, pitch]: [usize; 3]) -> bool {
    dispatch!(simd, values => {
        // Times 0, such a value gives NaN. Only the sum of each row waits for the last one.
        let (zero, mut total) = (R::ZERO.splat(simd), R::ZERO.splat(simd));
        for row in 0..rows {
            let mut sum = zero;
            for_each_vector!(at, count in columns, zero.as_slice().len() => {
                sum = values.load_first(simd, row * pitch + at, count).mul_add(zero, sum);
            });
            total += sum;
        }
        total.reduce_sum().to_f64() == 0.0
    })
}

/// The fallback for a product whose values are not all finite, which leaves out the terms whose weight is 0.
///
/// To each row `i` of `sums` it adds the `terms` rows `k` of `vectors`, times `scalars[i·strides[0] + k·strides[1]]`.
#[inline(never)]
pub fn add_seen<R: Real>(
    sums: Rows<R>,
    (scalars, strides): (View<R>, [usize; 2]),
    (vectors, pitch): (View<R>, usize),
    terms: usize,
    scalars_weigh: bool,
) {
    dispatch!(simd, sums, scalars, vectors => for column in sums.strips(simd) {
        for first in (0..sums.count).step_by(4) {
            let (zero, rows) = (R::ZERO.splat(simd), [0, 1, 2, 3].map(|row| (first + row).min(sums.count - 1)));
            let mut parts = [zero; 4];
            for k in 0..terms {
                let vector = vectors.load(simd, k * pitch + column);
                unroll!(4, row => {
                    let scalar = scalars.get(rows[row] * strides[0] + k * strides[1]).splat(simd);
                    let is_unseen = if scalars_weigh { scalar } else { vector }.simd_eq(zero);
                    parts[row] = is_unseen.select(parts[row], scalar.mul_add(vector, parts[row]));
                });
            }
            for (row, part) in (first..sums.count).zip(parts) {
                let at = row * sums.pitch + column;
                sums.values.store(simd, at, sums.values.load(simd, at) + part);
            }
        }
    })
}

/// Fills `gains` with dropout's factor for each weight. `first_key` is a multiple of 16.
#[inline(never)]
pub fn dropout_gains<R: Real>(
    mask: &DropoutMask,
    places: impl Iterator<Item = [usize; 2]>,
    first_key: usize,
    gains: Rows<R>,
) {
    let (mut counters, mut is_lower) = ([0; MAX_COLUMNS], [0u32; MAX_COLUMNS]);
    for (column, [head, query]) in places.enumerate() {
        (counters[column], is_lower[column]) = (mask.first_counter(head, query), query as u32 / 8 % 2);
    }
    let (threshold, gain, columns) = (mask.threshold, R::from_f64(mask.gain), gains.columns.min(MAX_COLUMNS));
    // The compiler makes vectors of the loop over columns.
    dispatch!(_simd => for key in (0..gains.count).step_by(2).filter(|key| key % 16 < 8) {
        let mut rows = [[R::ZERO; MAX_COLUMNS]; 4];
        for column in 0..columns {
            let [a, b, c, d] = mask.words(counters[column], first_key + key);
            let (near, far) = if is_lower[column] == 0 { (a, c) } else { (b, d) };
            for (row, bits) in rows.iter_mut().zip([near & 0xffff, near >> 16, far & 0xffff, far >> 16]) {
                row[column] = if bits >= threshold { gain } else { R::ZERO };
            }
        }
        for (row, key) in rows.iter().zip([key, key + 1, key + 8, key + 9]).filter(|&(_, key)| key < gains.count) {
            gains.values.copy_from(key * gains.pitch, View::of(&row[..columns]));
        }
    })
}
