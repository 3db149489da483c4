//! A reference's answer for one element, and how far a solver may be from it.

use anyroc_core::solver::Accuracy;
use anyroc_core::tensor::DataType;

use super::element::largest;
use super::{Data, round_to, smallest_subnormal, unit_roundoff};

/// The most that any solver may be off by in f32, as a share of the sum of the terms' magnitudes.
const MAX_ERROR: f64 = 1e-4;
const MAX_F64_ERROR: f64 = 1e-12;

/// A solver must give some number within `tolerance` of `value`, correctly rounded to the output's type.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub tolerance: f64,
    /// What a bounded solver has in place of `tolerance`.
    bounded_tolerance: f64,
    /// No term is negative, so the result must not be, whatever the tolerance.
    non_negative: bool,
    may_be_nan: bool,
    /// Any infinity will do too.
    may_be_infinite: bool,
}

/// What one solver is allowed in one case.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub accuracy: Accuracy,
    /// Any element may be NaN.
    pub spreads_nan: bool,
}

impl Estimate {
    /// For an element that the operation's definition leaves open.
    pub const ANY: Self = Self::within(0.0, f64::INFINITY);

    pub const NOT_FINITE: Self = Self { may_be_infinite: true, ..Self::within(f64::NAN, 0.0) };

    pub fn exactly(value: f64) -> Self {
        Self::within(value, 0.0)
    }

    /// An infinite or NaN value has no tolerance.
    pub const fn within(value: f64, tolerance: f64) -> Self {
        let tolerance = if value.is_finite() { tolerance } else { 0.0 };
        Self {
            value,
            tolerance,
            bounded_tolerance: tolerance,
            non_negative: false,
            may_be_nan: false,
            may_be_infinite: false,
        }
    }

    pub fn widened(self, more: f64) -> Self {
        let more = if self.value.is_finite() { more } else { 0.0 };
        Self { tolerance: self.tolerance + more, bounded_tolerance: self.bounded_tolerance + more, ..self }
    }

    /// For an error that only a bounded solver may make.
    pub fn widened_if_bounded(self, more: f64) -> Self {
        Self { tolerance: self.tolerance, ..self.widened(more) }
    }

    /// How much more error a bounded solver may make.
    pub fn bounded_excess(self) -> f64 {
        (self.bounded_tolerance - self.tolerance).max(0.0)
    }

    /// After a function that keeps signs and whose slope is at most 1.
    pub fn through(self, function: impl Fn(f64) -> f64) -> Self {
        Self { value: function(self.value), ..self }
    }

    /// Holds an exact solver to no more than a bounded one.
    pub(super) fn bounded(self) -> Self {
        Self { tolerance: self.bounded_tolerance, ..self }
    }

    pub fn or_nan_if(self, may_be_nan: bool) -> Self {
        Self { may_be_nan, ..self }
    }

    pub(super) fn tolerance_for(self, accuracy: Accuracy) -> f64 {
        if accuracy == Accuracy::Bounded { self.bounded_tolerance } else { self.tolerance }
    }

    pub(super) fn admits(self, data_type: DataType, found: f64, allowance: Allowance) -> bool {
        let tolerance = self.tolerance_for(allowance.accuracy);
        if found.is_nan() {
            return self.value.is_nan() || self.may_be_nan || allowance.spreads_nan || tolerance == f64::INFINITY;
        }
        let is_near = (found - self.value).abs() <= tolerance
            || tolerance == f64::INFINITY
            || (self.may_be_infinite && found.is_infinite())
            || (round_to(data_type, self.value - tolerance)..=round_to(data_type, self.value + tolerance))
                .contains(&found);
        is_near && !(self.non_negative && found < 0.0)
    }
}

/// A sum, with the total size of its terms, which is what rounding errors grow with.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    pub value: f64,
    pub magnitude: f64,
}

impl Sum {
    pub fn of_products(a: &[f64], b: &[f64]) -> Self {
        let mut sum = Self::default();
        a.iter().zip(b).for_each(|(a, b)| sum.add(a * b));
        sum
    }

    pub fn add(&mut self, term: f64) {
        self.value += term;
        self.magnitude += term.abs();
    }

    pub fn merge(&mut self, other: Self) {
        self.value += other.value;
        self.magnitude += other.magnitude;
    }

    /// `alpha * self + beta * old`, where a scalar of 0 ignores what it multiplies.
    pub fn axpby(self, alpha: f64, beta: f64, old: f64) -> Self {
        let mut sum = Self::default();
        if alpha != 0.0 {
            sum = Self { value: alpha * self.value, magnitude: alpha.abs() * self.magnitude };
        }
        if beta != 0.0 {
            sum.add(beta * old);
        }
        sum
    }

    /// What adding `terms` terms of such data in the `accumulator` type may give, in any order.
    ///
    /// The errors of reals mostly cancel. Their root allows for tensor cores, which truncate as they add. Inputs cut to
    /// TF32 or sums kept in a half type miss the bound by a factor of 3 at a thousand terms, and of 50 at ten.
    /// Those of hard data may all have one sign, but however long the sum they must stay within [`MAX_ERROR`].
    pub fn estimate(self, data: Data, accumulator: DataType, terms: usize) -> Estimate {
        if !self.value.is_finite() || self.magnitude == 0.0 {
            return Estimate::exactly(self.value);
        }
        // A partial sum may overflow, before or after alpha.
        if self.magnitude > largest(accumulator) / 8.0 {
            return Estimate::ANY;
        }
        let roundings = match data {
            Data::Integers => 0.0,
            Data::Reals => 16.0 + (terms as f64).sqrt(),
            _ => 16.0 + terms as f64,
        };
        let share = (roundings * unit_roundoff(accumulator)).min(MAX_ERROR);
        let bounded_share = share.max(if accumulator == DataType::F64 { MAX_F64_ERROR } else { MAX_ERROR });
        // Below the normal range a rounding's error no longer shrinks with its result.
        let underflow = roundings * smallest_subnormal(accumulator);
        Estimate {
            bounded_tolerance: bounded_share * self.magnitude + underflow,
            non_negative: self.value == self.magnitude,
            ..Estimate::within(self.value, share * self.magnitude + underflow)
        }
    }
}

#[test]
fn an_estimate_admits_only_what_rounds_from_its_range() {
    let allowance = Allowance { accuracy: Accuracy::Exact, spreads_nan: false };
    let admits = |estimate: Estimate, found| estimate.admits(DataType::F16, found, allowance);
    assert!(admits(Estimate::exactly(2049.0), 2048.0) && !admits(Estimate::exactly(2049.0), 2050.0));
    assert!(admits(Estimate::within(2049.0, 0.1), 2050.0) && !admits(Estimate::within(2049.0, 0.1), 2052.0));
    assert!(admits(Estimate::exactly(0.0), -0.0) && !admits(Estimate::within(0.0, 1.0), f64::NAN));
    assert!(admits(Estimate::exactly(f64::NAN), f64::NAN) && !admits(Estimate::exactly(f64::NAN), 0.0));
}

#[test]
fn a_bounded_solver_answers_for_each_elements_own_terms() {
    let allowance = Allowance { accuracy: Accuracy::Bounded, spreads_nan: false };
    let admits = |terms: &[f64], found| {
        let estimate = Sum::of_products(terms, &[1.0; 2]).estimate(Data::NonNegative, DataType::F32, 2);
        estimate.admits(DataType::F32, found, allowance)
    };
    assert!(admits(&[1.0, -1.0], 1.9e-4) && !admits(&[1.0, -1.0], 2.1e-4));
    assert!(admits(&[0.0, 0.0], 0.0) && !admits(&[0.0, 0.0], 1e-45));
    assert!(admits(&[1e-45, 0.0], 0.0) && !admits(&[1e-45, 0.0], -1e-45));
    assert!(admits(&[f64::INFINITY, 1.0], f64::INFINITY) && !admits(&[f64::INFINITY, 1.0], f64::NAN));
}
