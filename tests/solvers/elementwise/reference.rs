//! The elementwise functions from their definitions.

use std::f64::consts::{PI, SQRT_2};

use anyroc_core::ops::activation::Activation::{self, *};
use anyroc_core::ops::elementwise::{BinaryOp, Formula, Function};
use anyroc_core::tensor::DataType;

use crate::harness::Sum;

/// A function's value. The magnitude is what one rounding anywhere in the formula is relative to: more than the
/// value where terms cancel or an exponential magnifies. `None` where rounding decides which branch is taken.
pub fn apply(function: Function, [a, b, c]: [f64; 3], coefficients: [f64; 3], epsilon: f64) -> Option<Sum> {
    match function {
        Function::Convert => Some(plain(a)),
        Function::Activation(mode) => forward(mode, a, coefficients, epsilon),
        Function::ActivationGradient(mode) => backward(mode, [a, b, c], coefficients, epsilon),
        Function::Binary(op) => Some(binary(op, coefficients[0] * a, coefficients[1] * b)),
        Function::Formula(which) => Some(formula(which, [a, b, c])),
    }
}

pub fn formula(which: Formula, [a, b, c]: [f64; 3]) -> Sum {
    let logistic = |x: f64| 1.0 / (1.0 + (-x).exp());
    match which {
        Formula::Glu => magnified(a * logistic(b), 1.0 + (-b).max(0.0)),
        Formula::GluGateGradient => magnified(a * b * logistic(c) * logistic(-c), 1.0 + c.abs()),
        Formula::SoftMargin => magnified((-a * b).max(0.0) + (-(a * b).abs()).exp().ln_1p(), 1.0 + (a * b).max(0.0)),
        Formula::SoftMarginGradient => magnified(-a * c * logistic(-b * c), 1.0 + (b * c).max(0.0)),
        Formula::PreluGradient => plain(if b > 0.0 { a } else { a * c }),
        Formula::PreluSlopeGradient => plain(if b > 0.0 { 0.0 } else { a * b }),
        Formula::RoundToF8 => plain(nearest_f8(a, 3, 8)),
        Formula::RoundToBf8 => plain(nearest_f8(a, 2, 16)),
    }
}

/// A search of every code of an 8-bit float without infinities. Even codes come first, and so win ties.
fn nearest_f8(x: f64, bits: i32, bias: i32) -> f64 {
    let value = |code: i32| {
        let (exponent, fraction) = (code >> bits, code % (1 << bits));
        f64::from(fraction + (exponent.min(1) << bits)) * 2f64.powi(exponent.max(1) - bias - bits)
    };
    let (values, wanted) = ((0..128).step_by(2).chain((1..128).step_by(2)).map(value), x.abs().min(value(127)));
    let nearest = values.min_by(|a, b| (a - wanted).abs().total_cmp(&(b - wanted).abs())).unwrap();
    if x.is_finite() { nearest.copysign(x) } else { f64::NAN }
}

/// An activation of a value that is itself only within `tolerance` times its magnitude, which the result allows for.
pub fn activate(mode: Activation, x: Sum, coefficients: [f64; 3], data_type: DataType, tolerance: f64) -> Option<Sum> {
    let at = |side: f64| {
        forward(mode, x.value + side * tolerance * x.magnitude, coefficients, Activation::epsilon(data_type))
    };
    let (below, mut result, above) = (at(-1.0)?, at(0.0)?, at(1.0)?);
    result.magnitude +=
        (below.value - result.value).abs().max((above.value - result.value).abs()) / tolerance.max(1e-300);
    // A power may overflow in f32, or jump where its base passes ε.
    (result.magnitude < 1e30 && (mode != Power || (below.value == 0.0) == (above.value == 0.0))).then_some(result)
}

/// Whether small integers give exact results.
pub fn is_piecewise_linear(function: Function) -> bool {
    match function {
        Function::Activation(mode) | Function::ActivationGradient(mode) => {
            !matches!(mode, Logistic | Tanh | SoftRelu | Power | Elu | Gelu | GeluTanh | Silu)
        }
        Function::Convert | Function::Binary(_) => true,
        Function::Formula(which) => {
            which.input_count() == 1 || matches!(which, Formula::PreluGradient | Formula::PreluSlopeGradient)
        }
    }
}

fn plain(value: f64) -> Sum {
    magnified(value, 1.0)
}

fn magnified(value: f64, factor: f64) -> Sum {
    Sum { value, magnitude: if value == 0.0 { 0.0 } else { value.abs() * factor } }
}

/// The base of a power, and how much its own rounding is magnified by cancellation.
fn power_base(x: f64, [alpha, beta, _]: [f64; 3], epsilon: f64) -> Option<(f64, f64)> {
    let (base, terms) = (alpha + beta * x, alpha.abs() + (beta * x).abs());
    let undecided = x.is_finite() && (base - epsilon).abs() < 1e-6 * terms;
    (!undecided).then_some((base, terms / base))
}

/// What GELU or SiLU multiplies x by, and its derivative.
fn gate(mode: Activation, x: f64) -> (f64, f64) {
    let (u, slope) = match mode {
        Gelu => return (libm::erfc(-x / SQRT_2) / 2.0, (-x * x / 2.0).exp() / (2.0 * PI).sqrt()),
        GeluTanh => ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3)), (2.0 / PI).sqrt() * (1.0 + 0.134145 * x * x)),
        _ => (x / 2.0, 0.5),
    };
    (1.0 / (1.0 + (-2.0 * u).exp()), slope / (2.0 * u.cosh().powi(2)))
}

fn forward(mode: Activation, x: f64, coefficients: [f64; 3], epsilon: f64) -> Option<Sum> {
    let [alpha, beta, gamma] = coefficients;
    let decay = 1.0 + (-x).max(0.0);
    Some(match mode {
        _ if x.is_nan() => plain(x),
        Identity => plain(x),
        Logistic => magnified(1.0 / (1.0 + (-x).exp()), decay),
        Tanh => plain(beta * (alpha * x).tanh()),
        Relu => plain(x.max(0.0)),
        SoftRelu => magnified(x.max(0.0) + (-x.abs()).exp().ln_1p(), decay),
        Abs => plain(x.abs()),
        Power => match power_base(x, coefficients, epsilon)? {
            (base, _) if base <= epsilon => plain(0.0),
            (base, cancelled) => magnified(base.powf(gamma), 1.0 + gamma.abs() * (cancelled + base.ln().abs())),
        },
        ClippedRelu => plain(x.max(0.0).min(alpha)),
        LeakyRelu => plain(if x > 0.0 { x } else { alpha * x }),
        Elu => plain(if x > 0.0 { x } else { alpha * x.exp_m1() }),
        Clamp => plain(x.min(beta).max(alpha)),
        // These are x/2 plus x/2 times an odd function, two terms that cancel for negative x.
        Gelu | GeluTanh | Silu => Sum { value: x * gate(mode, x).0, magnitude: x.abs() },
    })
}

fn backward(mode: Activation, [dy, x, y]: [f64; 3], coefficients: [f64; 3], epsilon: f64) -> Option<Sum> {
    let [alpha, beta, gamma] = coefficients;
    let passed_if = |condition| plain(if condition { dy } else { 0.0 });
    let times_sum = |factor: f64, a: f64, b: f64| Sum::of_products(&[factor; 2], &[a, b]);
    Some(match mode {
        Identity => plain(dy),
        Logistic => times_sum(dy * y, 1.0, -y),
        Tanh if beta.abs() <= epsilon => plain(0.0),
        Tanh => times_sum(dy * alpha, beta, -y * y / beta),
        Relu => passed_if(x > 0.0),
        SoftRelu if x.is_nan() => return None,
        SoftRelu => magnified(dy / (1.0 + (-x.min(50.0)).exp()), 1.0 + (-x).max(0.0)),
        Abs => plain(if x > 0.0 { dy } else { -dy }),
        Power => match power_base(x, coefficients, epsilon)? {
            (base, _) if base <= epsilon => plain(0.0),
            (base, cancelled) => magnified(dy * beta * gamma * y / base, 1.0 + cancelled),
        },
        ClippedRelu => passed_if(0.0 < x && x <= alpha),
        LeakyRelu => plain(if x > 0.0 { dy } else { alpha * dy }),
        Elu if x > 0.0 => plain(dy),
        Elu => times_sum(dy, y, alpha),
        Clamp => passed_if(alpha < x && x <= beta),
        Gelu | GeluTanh | Silu => {
            let x = x.clamp(-1e3, 1e3);
            let (gate, slope) = gate(mode, x);
            Sum { value: dy * (gate + x * slope), magnitude: dy.abs() }
        }
    })
}

fn binary(op: BinaryOp, a: f64, b: f64) -> Sum {
    match op {
        _ if a.is_nan() || b.is_nan() => plain(f64::NAN),
        BinaryOp::Add => Sum::of_products(&[a, b], &[1.0; 2]),
        BinaryOp::Mul => plain(a * b),
        BinaryOp::Min => plain(a.min(b)),
        BinaryOp::Max => plain(a.max(b)),
    }
}
