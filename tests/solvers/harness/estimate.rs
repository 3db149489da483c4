//! A reference's answer for one element, and how far a solver may be from it.

use anyroc::tensor::DataType;

use super::{Data, round_to, unit_roundoff};

/// A solver must give some number within `slack` of `value`, correctly rounded to the output's type.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub slack: f64,
}

impl Estimate {
    /// For an element that the operation's definition leaves open.
    pub const ANY: Self = Self { value: 0.0, slack: f64::INFINITY };

    pub fn exactly(value: f64) -> Self {
        Self { value, slack: 0.0 }
    }

    /// An infinite or NaN value has no slack.
    pub fn within(value: f64, slack: f64) -> Self {
        Self { value, slack: if value.is_finite() { slack } else { 0.0 } }
    }

    pub(super) fn admits(self, data_type: DataType, found: f64, least_slack: f64) -> bool {
        let slack = self.slack.max(least_slack);
        (found - self.value).abs() <= slack
            || slack == f64::INFINITY
            || (found.is_nan() && self.value.is_nan())
            || (round_to(data_type, self.value - slack)..=round_to(data_type, self.value + slack)).contains(&found)
    }
}

/// The slack that every element of a bounded solver's output has.
pub(super) fn bounded_slack(data_type: DataType, estimates: &[Estimate]) -> f64 {
    let share = match data_type {
        DataType::F32 => 1e-4,
        DataType::F64 => 1e-12,
        _ => 2.0 * unit_roundoff(data_type),
    };
    // Inputs are about 1 in size, so an output that is smaller throughout has cancelled by chance.
    share * estimates.iter().map(|estimate| estimate.value.abs()).filter(|size| size.is_finite()).fold(1.0, f64::max)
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
    pub fn blend(self, alpha: f64, beta: f64, old: f64) -> Self {
        let mut sum = Self::default();
        if alpha != 0.0 {
            sum = Self { value: alpha * self.value, magnitude: alpha.abs() * self.magnitude };
        }
        if beta != 0.0 {
            sum.add(beta * old);
        }
        sum
    }

    /// What adding `terms` terms of either sign in the `accumulator` type may give, in any order.
    ///
    /// The root allows for matrix units, which truncate as they add. Inputs cut to TF32 or sums kept in a half type
    /// miss the bound by a factor of 3 at a thousand terms, and of 50 at ten.
    pub fn estimate(self, data: Data, accumulator: DataType, terms: usize) -> Estimate {
        let roundings = if data == Data::Integers { 0.0 } else { 16.0 + (terms as f64).sqrt() };
        Estimate::within(self.value, roundings * unit_roundoff(accumulator) * self.magnitude)
    }
}

#[test]
fn an_estimate_admits_only_what_rounds_from_its_range() {
    let admits = |estimate: Estimate, found| estimate.admits(DataType::F16, found, 0.0);
    assert!(admits(Estimate::exactly(2049.0), 2048.0) && !admits(Estimate::exactly(2049.0), 2050.0));
    assert!(admits(Estimate::within(2049.0, 0.1), 2050.0) && !admits(Estimate::within(2049.0, 0.1), 2052.0));
    assert!(admits(Estimate::exactly(0.0), -0.0) && !admits(Estimate::within(0.0, 1.0), f64::NAN));
    assert!(admits(Estimate::exactly(f64::NAN), f64::NAN) && !admits(Estimate::exactly(f64::NAN), 0.0));
}
