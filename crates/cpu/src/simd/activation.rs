//! The activation functions and their gradients on vectors.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use anyroc_core::ops::activation::Activation;
use anyroc_core::tensor::DataType;

use super::*;

/// `with_activation!(mode, MODE => expression)` evaluates the expression with `MODE` as that mode's constant.
macro_rules! with_activation {
    ($mode:expr, $name:ident => $body:expr) => {
        with_activation!(@arms $mode, $name, $body,
            Identity Logistic Tanh Relu SoftRelu Abs Power ClippedRelu LeakyRelu Elu Clamp Gelu GeluTanh Silu)
    };
    (@arms $mode:expr, $name:ident, $body:expr, $($variant:ident)*) => {
        match $mode {
            $(anyroc_core::ops::activation::Activation::$variant => {
                const $name: usize = anyroc_core::ops::activation::Activation::$variant as usize;
                $body
            })*
        }
    };
}
pub(crate) use with_activation;

/// A `match` whose other arms are not even compiled. Inlining them all first tripled the build time.
macro_rules! match_constant {
    ($mode:ident { $($variant:ident => $body:expr,)* }) => {
        $(if const { $mode == Activation::$variant as usize } { $body } else)* { unreachable!("no mode {}", $mode) }
    };
}

/// The coefficients of any mode. Its functions take the mode from [`with_activation!`].
#[derive(Clone, Copy)]
pub struct ActivationFn<R> {
    /// α, β and γ.
    pub coefficients: [R; 3],
    epsilon: R,
}

impl<R: Real> ActivationFn<R> {
    /// `data_type` is the tensors'.
    pub fn new(coefficients: [f64; 3], data_type: DataType) -> Self {
        Self { coefficients: coefficients.map(R::from_f64), epsilon: R::from_f64(Activation::epsilon(data_type)) }
    }

    #[inline(always)]
    pub fn forward<const MODE: usize, S: Simd>(self, simd: S, x: Vector<R, S>) -> Vector<R, S> {
        let [alpha, beta, gamma] = self.coefficients;
        let (alpha, beta, zero) = (alpha.splat(simd), beta.splat(simd), R::ZERO.splat(simd));
        match_constant!(MODE {
            Identity => x,
            Logistic => x.logistic(),
            Tanh => beta * (alpha * x).tanh(),
            Relu => x.at_least(zero),
            SoftRelu => x.softplus(),
            Abs => x.abs(),
            Power => {
                let (base, epsilon) = (x.mul_add(beta, alpha), self.epsilon.splat(simd));
                base.simd_le(epsilon).select(zero, power(base.at_least(epsilon), gamma))
            },
            ClippedRelu => x.at_least(zero).at_most(alpha),
            LeakyRelu => x.simd_gt(zero).select(x, alpha * x),
            Elu => x.simd_gt(zero).select(x, alpha * x.at_most(zero).exp_m1_of_negative()),
            Clamp => x.at_most(beta).at_least(alpha),
            Gelu => x * normal_cdf(x),
            GeluTanh => x * gelu_logit(x).logistic(),
            Silu => x * x.logistic(),
        })
    }

    /// Returns `dx`.
    #[inline(always)]
    pub fn backward<const MODE: usize, S: Simd>(self, simd: S, [dy, x, y]: [Vector<R, S>; 3]) -> Vector<R, S> {
        let [alpha, beta, gamma] = self.coefficients;
        let (alpha, beta, zero) = (alpha.splat(simd), beta.splat(simd), R::ZERO.splat(simd));
        let (epsilon, positive) = (self.epsilon.splat(simd), x.simd_gt(zero));
        match_constant!(MODE {
            Identity => dy,
            Logistic => dy * y * (R::ONE.splat(simd) - y),
            Tanh => beta.abs().simd_le(epsilon).select(zero, dy * alpha * (beta - y * y * beta.recip())),
            Relu => positive.select(dy, zero),
            SoftRelu => dy * x.logistic(),
            Abs => positive.select(dy, -dy),
            Power => {
                let base = x.mul_add(beta, alpha);
                base.simd_le(epsilon).select(zero, dy * (beta * gamma) * y / base)
            },
            ClippedRelu => (positive & x.simd_le(alpha)).select(dy, zero),
            LeakyRelu => positive.select(dy, alpha * dy),
            Elu => positive.select(dy, dy * (y + alpha)),
            Clamp => (x.simd_gt(alpha) & x.simd_le(beta)).select(dy, zero),
            Gelu => {
                let x = within(x, 40.0);
                let density = (x * x * x.constant(-0.5)).exp_of_negative() * x.constant(SQRT_2_OVER_PI / 2.0);
                dy * x.mul_add(density, normal_cdf(x))
            },
            GeluTanh => {
                let x = within(x, 40.0);
                let slope = (x * x).mul_add(x.constant(3.0 * GELU_LOGIT[1]), x.constant(GELU_LOGIT[0]));
                dy * gated_gradient(gelu_logit(x), x * slope)
            },
            Silu => dy * gated_gradient(within(x, 800.0), within(x, 800.0)),
        })
    }
}

/// Whether [`ActivationFn::backward`] reads `dy`, `x` and `y`.
pub const fn gradient_reads(mode: Activation) -> [bool; 3] {
    use Activation::*;
    [true, !matches!(mode, Identity | Logistic | Tanh), matches!(mode, Logistic | Tanh | Power | Elu)]
}

const SQRT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

/// The coefficients of x and x³ in [`gelu_logit`].
const GELU_LOGIT: [f64; 2] = [2.0 * SQRT_2_OVER_PI, 2.0 * SQRT_2_OVER_PI * 0.044715];

/// `ln(2Φ(-x)) / x` for x ≥ 0, from the highest power down. Fitted for the absolute error in Φ, which is 1.1e-8.
const NORMAL_TAIL: [f64; 8] = [
    -1.707_533_13e-6,
    2.465_607_4e-5,
    -1.184_714_05e-4,
    -1.161_022_06e-4,
    4.918_398_27e-3,
    -3.639_972_38e-2,
    -0.318_295_887,
    -0.797_885_563,
];

/// The standard normal distribution function Φ.
#[inline(always)]
fn normal_cdf<S: Simd, V: Math<S>>(mut x: V) -> V {
    if const { size_of::<V::Element>() == 8 } {
        for lane in x.as_mut_slice() {
            *lane = V::Element::from_f64(0.5 * libm::erfc(-FRAC_1_SQRT_2 * lane.to_f64()));
        }
        return x;
    }
    let (size, mut series) = (x.abs(), x.constant(NORMAL_TAIL[0]));
    for &term in &NORMAL_TAIL[1..] {
        series = series.mul_add(size, x.constant(term));
    }
    let tail = (series * size).exp_of_negative() * x.constant(0.5);
    x.simd_gt(x.constant(0.0)).select(x.constant(1.0) - tail, tail)
}

/// The tanh form of Φ is the logistic function of this, which does not cancel for negative x.
#[inline(always)]
fn gelu_logit<S: Simd, V: Math<S>>(x: V) -> V {
    x * (x * x).mul_add(x.constant(GELU_LOGIT[1]), x.constant(GELU_LOGIT[0]))
}

/// The derivative of `x·logistic(u(x))`, from u and x·u′.
#[inline(always)]
fn gated_gradient<S: Simd, V: Math<S>>(logit: V, x_times_slope: V) -> V {
    let (small, one) = ((-logit.abs()).exp_of_negative(), logit.constant(1.0));
    let large = one / (small + one);
    x_times_slope.mul_add(small * large * large, logit.simd_lt(logit.constant(0.0)).select(small * large, large))
}

/// Clamps to where a derivative has become 0 or 1, so that no infinity meets a 0.
#[inline(always)]
fn within<S: Simd, V: Math<S>>(x: V, bound: f64) -> V {
    x.at_most(x.constant(bound)).at_least(x.constant(-bound))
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
        _ => any_power(base, exponent),
    }
}

#[inline(never)]
fn any_power<S: Simd, V: Math<S>>(base: V, exponent: V::Element) -> V {
    base.token().vectorize(inlined!(|| base.pow(exponent)))
}

/// An activation as a slope for negative values, a lower bound and an upper bound, if it has that form.
pub fn piecewise_linear(activation: Activation, [alpha, beta, _]: [f64; 3]) -> Option<[f64; 3]> {
    let all = f64::INFINITY;
    match activation {
        Activation::Identity => Some([1.0, -all, all]),
        Activation::Relu => Some([1.0, 0.0, all]),
        Activation::ClippedRelu => Some([1.0, alpha.min(0.0), alpha]),
        Activation::LeakyRelu => Some([alpha, -all, all]),
        Activation::Clamp => Some([1.0, alpha, beta]),
        _ => None,
    }
}
