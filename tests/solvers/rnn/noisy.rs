//! f64 arithmetic that carries the variance of the rounding errors which a solver makes on the way.
//!
//! A worst-case bound grows by the sum of a row's weights at every step, and would soon admit anything.

use std::ops::{Add, Mul, Sub};

use anyroc_core::tensor::DataType;

use crate::harness::{Estimate, smallest_subnormal, unit_roundoff};

/// The standard deviations that a result may be off by. Each rounding already counts with its largest error.
const DEVIATIONS: f64 = 4.0;

/// The error of a logistic function or a tanh, in unit roundoffs.
const FUNCTION_ERROR: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub struct Noisy {
    pub value: f64,
    variance: f64,
    /// The type that arithmetic rounds to.
    accumulator: DataType,
}

impl Noisy {
    /// An input of a layer of this type.
    pub fn exact(data_type: DataType, value: f64) -> Self {
        Self { value, variance: 0.0, accumulator: data_type.accumulator() }
    }

    pub fn constant(self, value: f64) -> Self {
        Self { value, variance: 0.0, ..self }
    }

    fn result(self, value: f64, variance: f64, roundings: f64) -> Self {
        let error = roundings * unit_roundoff(self.accumulator) * value.abs() + smallest_subnormal(self.accumulator);
        Self { value, variance: variance + error * error, ..self }
    }

    /// After a store in this type that is read again.
    pub fn stored(self, data_type: DataType) -> Self {
        Self {
            accumulator: self.accumulator,
            ..Self { accumulator: data_type, ..self }.result(self.value, self.variance, 1.0)
        }
    }

    /// A sum of products, in any order.
    pub fn dot(self, pairs: impl Iterator<Item = (Self, Self)>) -> Self {
        let (mut sum, mut variance, mut magnitude, mut terms) = (0.0, 0.0, 0.0, 0.0f64);
        for (a, b) in pairs {
            (sum, magnitude, terms) = (sum + a.value * b.value, magnitude + (a.value * b.value).abs(), terms + 1.0);
            variance += a.variance_of_product(b);
        }
        let error = (16.0 + terms.sqrt()) / DEVIATIONS * unit_roundoff(self.accumulator) * magnitude;
        self.result(sum, variance + error * error, 0.0)
    }

    fn variance_of_product(self, other: Self) -> f64 {
        self.variance * (other.value * other.value + other.variance) + other.variance * self.value * self.value
    }

    /// `slope` gives the function's steepest slope beyond a distance from 0.
    fn squash(self, value: f64, slope: impl Fn(f64) -> f64) -> Self {
        let slope = slope((self.value.abs() - self.tolerance()).max(0.0));
        // An exponential may flush to zero.
        let flushed = smallest_subnormal(self.accumulator) / unit_roundoff(self.accumulator);
        self.result(value, self.variance * slope * slope + flushed * flushed, FUNCTION_ERROR)
    }

    pub fn logistic(self) -> Self {
        self.squash(1.0 / (1.0 + (-self.value).exp()), |x| 0.25 / (x / 2.0).cosh().powi(2))
    }

    pub fn tanh(self) -> Self {
        self.squash(self.value.tanh(), |x| 1.0 / x.cosh().powi(2))
    }

    pub fn relu(self) -> Self {
        let variance = if self.value < -self.tolerance() { 0.0 } else { self.variance };
        Self { value: if self.value <= 0.0 { 0.0 } else { self.value }, variance, ..self }
    }

    /// This gradient, back through a ReLU that gave `output`. Near 0 a solver may be on either side.
    pub fn through_relu(self, output: Self) -> Self {
        let doubt =
            if output.variance > 0.0 && output.value <= output.tolerance() { self.value * self.value } else { 0.0 };
        let passed = if output.value > 0.0 { self } else { self.constant(0.0) };
        Self { variance: passed.variance + doubt, ..passed }
    }

    fn tolerance(self) -> f64 {
        DEVIATIONS * self.variance.sqrt()
    }

    pub fn estimate(self) -> Estimate {
        Estimate::within(self.value, self.tolerance())
    }
}

impl Add for Noisy {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.result(self.value + other.value, self.variance + other.variance, 1.0)
    }
}

impl Sub for Noisy {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + Self { value: -other.value, ..other }
    }
}

impl Mul for Noisy {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.result(self.value * other.value, self.variance_of_product(other), 1.0)
    }
}
