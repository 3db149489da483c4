//! The activation functions and their gradients on vectors.

use super::*;
use crate::ops::activation::Activation;
use crate::tensor::DataType;

/// A mode with its coefficients. A kernel that is to hold one mode's code alone makes `mode` a constant.
#[derive(Clone, Copy)]
pub struct Activator<R> {
    pub mode: Activation,
    /// α, β and γ.
    pub coefficients: [R; 3],
    epsilon: R,
}

impl<R: Real> Activator<R> {
    /// `data_type` is the tensors'.
    pub fn new(mode: Activation, coefficients: [f64; 3], data_type: DataType) -> Self {
        Self { mode, coefficients: coefficients.map(R::from_f64), epsilon: R::from_f64(Activation::epsilon(data_type)) }
    }

    #[inline(always)]
    pub fn with_mode(self, mode: Activation) -> Self {
        Self { mode, ..self }
    }

    #[inline(always)]
    pub fn forward<S: Simd>(self, simd: S, x: Vector<R, S>) -> Vector<R, S> {
        let [alpha, beta, gamma] = self.coefficients;
        let (alpha, beta, zero) = (alpha.splat(simd), beta.splat(simd), R::ZERO.splat(simd));
        match self.mode {
            Activation::Identity => x,
            Activation::Logistic => x.logistic(),
            Activation::Tanh => beta * (alpha * x).tanh(),
            Activation::Relu => x.at_least(zero),
            Activation::SoftRelu => x.softplus(),
            Activation::Abs => x.abs(),
            Activation::Power => {
                let base = x.mul_add(beta, alpha);
                base.simd_le(self.epsilon.splat(simd))
                    .select(zero, power(base.at_least(self.epsilon.splat(simd)), gamma))
            }
            Activation::ClippedRelu => x.at_least(zero).at_most(alpha),
            Activation::LeakyRelu => x.simd_gt(zero).select(x, alpha * x),
            Activation::Elu => x.simd_gt(zero).select(x, alpha * x.at_most(zero).exp_m1_of_negative()),
            Activation::Clamp => x.at_most(beta).at_least(alpha),
        }
    }

    /// `dx`.
    #[inline(always)]
    pub fn backward<S: Simd>(self, simd: S, [dy, x, y]: [Vector<R, S>; 3]) -> Vector<R, S> {
        let [alpha, beta, gamma] = self.coefficients;
        let (alpha, beta, zero) = (alpha.splat(simd), beta.splat(simd), R::ZERO.splat(simd));
        let (epsilon, positive) = (self.epsilon.splat(simd), x.simd_gt(zero));
        match self.mode {
            Activation::Identity => dy,
            Activation::Logistic => dy * y * (R::ONE.splat(simd) - y),
            Activation::Tanh => beta.abs().simd_le(epsilon).select(zero, dy * alpha * (beta - y * y * beta.recip())),
            Activation::Relu => positive.select(dy, zero),
            Activation::SoftRelu => dy * x.logistic(),
            Activation::Abs => positive.select(dy, -dy),
            Activation::Power => {
                let base = x.mul_add(beta, alpha);
                base.simd_le(epsilon).select(zero, dy * (beta * gamma) * y / base)
            }
            Activation::ClippedRelu => (positive & x.simd_le(alpha)).select(dy, zero),
            Activation::LeakyRelu => positive.select(dy, alpha * dy),
            Activation::Elu => positive.select(dy, dy * (y + alpha)),
            Activation::Clamp => (x.simd_gt(alpha) & x.simd_le(beta)).select(dy, zero),
        }
    }
}

/// Whether [`Activator::backward`] looks at `dy`, `x` and `y`.
pub fn gradient_reads(mode: Activation) -> [bool; 3] {
    use Activation::*;
    [true, !matches!(mode, Identity | Logistic | Tanh), matches!(mode, Logistic | Tanh | Power | Elu)]
}

/// The usual exponents need no logarithm.
#[inline(always)]
fn power<S: Simd, V: Math<S>>(base: V, exponent: V::Element) -> V {
    match exponent.to_f64() {
        1.0 => base,
        2.0 => base * base,
        3.0 => base * base * base,
        0.5 => base.sqrt(),
        -0.5 => base.sqrt().recip(),
        -1.0 => base.recip(),
        _ => base.pow(exponent),
    }
}
