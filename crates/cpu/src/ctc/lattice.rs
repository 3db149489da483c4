//! The recursion of CTC, on the extended-range probabilities of `ops::ctc`. Arithmetic bounds it.
//!
//! A row holds the probabilities of arriving at each state at one step, before that step's emission. Blanks and labels
//! lie apart, so that every access is a dense vector. Label `j` is in slot `j + 1`, between blanks `j` and `j + 1`, and
//! slots 0 and `L + 1` never emit.

use std::f64::consts::{LN_2, LOG2_E};

use crate::memory::{View, ViewMut};
use crate::simd::*;

/// Packed probabilities. Sums of any number of the first stay finite.
pub const ZERO: f64 = -1e200;
pub const ONE: f64 = 0.0;

/// 1.5·2^52: a small whole number plus this has that number in its lowest bits.
const MAGIC: f64 = (3u64 << 51) as f64;
const BIAS: f64 = 1023.0;

type Doubles<S> = Vector<f64, S>;

/// `mantissa·2^exponent`, with a mantissa of at least 1 and a whole exponent.
#[derive(Clone, Copy)]
struct Extended<S: Simd> {
    mantissa: Doubles<S>,
    exponent: Doubles<S>,
}

/// For a whole exponent. Below the normal range it gives 0.
#[inline(always)]
fn power_of_two<S: Simd>(exponent: Doubles<S>) -> Doubles<S> {
    let clamped = exponent.at_least(exponent.constant(-BIAS)).at_most(exponent.constant(BIAS));
    Doubles::<S>::from_bits((clamped + exponent.constant(MAGIC + BIAS)).to_bits() << 52)
}

impl<S: Simd> Extended<S> {
    #[inline(always)]
    fn unpack(packed: Doubles<S>) -> Self {
        let exponent = packed.floor();
        Self { mantissa: packed - exponent + packed.constant(1.0), exponent }
    }

    #[inline(always)]
    fn load(simd: S, from: View<f64>, at: usize, count: usize) -> Self {
        Self::unpack(from.load_first(simd, at, count))
    }

    #[inline(always)]
    fn pack(self) -> Doubles<S> {
        let Self { mantissa, exponent } = self;
        let biased = Doubles::<S>::from_bits((mantissa.to_bits() >> 52) | mantissa.constant(MAGIC).to_bits());
        let shift = biased - mantissa.constant(MAGIC + BIAS);
        (exponent + shift) + mantissa.mul_sub(power_of_two::<S>(-shift), mantissa.constant(1.0))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let is_larger = self.exponent.simd_gt(other.exponent);
        let (high, low) = (self.or(is_larger, other), other.or(is_larger, self));
        Self { mantissa: low.mantissa.mul_add(power_of_two::<S>(low.exponent - high.exponent), high.mantissa), ..high }
    }

    /// `self` where `mask` holds, and `other` elsewhere.
    #[inline(always)]
    fn or(self, mask: Mask<f64, S>, other: Self) -> Self {
        Self {
            mantissa: mask.select(self.mantissa, other.mantissa),
            exponent: mask.select(self.exponent, other.exponent),
        }
    }
}

/// A packed probability's natural logarithm.
pub fn logarithm(packed: f64) -> f64 {
    if packed < ZERO / 2.0 { f64::NEG_INFINITY } else { packed.floor() * LN_2 + (packed - packed.floor()).ln_1p() }
}

/// A step's emissions and posteriors have a place for each label slot, and then one for the blank.
pub const fn emissions_len(labels: usize) -> usize {
    labels + 3
}

/// A row has `L + 1` blanks, and then the label slots.
pub const fn row_len(labels: usize) -> usize {
    2 * labels + 3
}

/// Packs natural logarithms in place.
#[inline(always)]
pub fn pack_logarithms<S: Simd>(simd: S, values: ViewMut<f64>) {
    for_each_vector!(at, count in values.len(), lanes::<f64, S>() => {
        let binary = (values.load_first(simd, at, count) * LOG2_E).at_least(ZERO.splat(simd));
        let exponent = binary.floor();
        values.store_first(simd, at, count, exponent + (((binary - exponent) * LN_2).exp() - 1.0));
    });
}

/// Computes the `next` row from a row and its emissions. `skips[j]` is 1 if a path may go from label `j - 1` straight
/// to label `j`, and otherwise 0.
#[inline(always)]
pub fn advance<S: Simd>(simd: S, [row, emissions, skips]: [View<f64>; 3], next: ViewMut<f64>, is_backward: bool) {
    let (blanks, [before, after]) = (skips.len(), if is_backward { [1, 0] } else { [0, 1] });
    let (labels, next_labels) = (row.skip(blanks), next.skip(blanks));
    let of_blank = Extended::<S>::unpack(emissions.get(blanks + 1).splat(simd));
    next_labels.set(before * blanks, ZERO);
    for_each_vector!(at, count in blanks, lanes::<f64, S>() => {
        let blank = Extended::load(simd, row, at, count).times(of_blank);
        let earlier = Extended::load(simd, labels, at + before, count).times(Extended::load(simd, emissions, at + before, count));
        let later = Extended::load(simd, labels, at + after, count).times(Extended::load(simd, emissions, at + after, count));
        let to_blank = blank.plus(earlier);
        let may_skip = skips.load_first(simd, at, count).simd_gt(0f64.splat(simd));
        next.store_first(simd, at, count, to_blank.pack());
        next_labels.store_first(simd, at + after, count, later.plus(to_blank.or(may_skip, blank)).pack());
    });
}

/// Fills `shares` with `forward·backward·weight / total` for each label slot, and their sum over the blanks.
/// `weights` is laid out as `shares` is, and `total` is packed.
#[inline(always)]
pub fn posteriors<S: Simd>(simd: S, [forward, backward, weights]: [View<f64>; 3], total: f64, shares: ViewMut<f64>) {
    let (blanks, zero) = (shares.len() - 2, 0f64.splat(simd));
    let total = Extended::<S>::unpack(total.splat(simd));
    let inverse = Extended::<S> { mantissa: 2f64.splat(simd) / total.mantissa, exponent: -total.exponent - 1.0 };
    let (of_blank, mut sum) = (Extended::unpack(weights.get(blanks + 1).splat(simd)).times(inverse), zero);
    for_each_vector!(at, count in blanks, lanes::<f64, S>() => {
        let blank = Extended::load(simd, forward, at, count).times(Extended::load(simd, backward, at, count)).times(of_blank);
        sum += (blank.mantissa * power_of_two::<S>(blank.exponent)).first_or(count, zero);
        let paths = Extended::load(simd, forward, blanks + at, count).times(Extended::load(simd, backward, blanks + at, count));
        let label = paths.times(Extended::load(simd, weights, at, count)).times(inverse);
        shares.store_first(simd, at, count, label.mantissa * power_of_two::<S>(label.exponent));
    });
    shares.set(blanks + 1, sum.reduce_sum());
}

/// A packed probability as a plain number.
#[inline(always)]
pub fn plain(packed: f64) -> f64 {
    let exponent = packed.floor();
    (packed - exponent + 1.0) * f64::from_bits(((exponent.clamp(-BIAS, BIAS) + BIAS) as u64) << 52)
}
