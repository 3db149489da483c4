//! Each function over dense runs of the compute type. Memory bounds all but the transcendental ones.

use crate::backend::cpu::memory::{View, ViewMut};
use crate::backend::cpu::simd::*;
use crate::backend::cpu::sweep::PREFETCH_BYTES;
use crate::ops::activation::Activation;
use crate::ops::elementwise::{BinaryOp, Function};

/// The inputs are at least as long as the output, and each is the output or apart from it.
pub(super) struct Runs<'a, R> {
    pub inputs: [View<'a, R>; 3],
    pub output: ViewMut<'a, R>,
    /// Whether whole vectors of the output pass the cache by.
    pub streaming: bool,
}

/// Of the activator, a kernel takes the coefficients alone.
pub(super) type Kernel<R> = fn(&Activator<R>, &Runs<R>);

/// Whether the function looks at each input.
#[inline(always)]
pub(super) fn reads(function: Function) -> [bool; 3] {
    match function {
        Function::Convert | Function::Activation(_) => [true, false, false],
        Function::ActivationGradient(mode) => gradient_reads(mode),
        Function::Binary(_) => [true, true, false],
    }
}

pub(super) fn kernel<R: Real>(function: Function) -> Kernel<R> {
    macro_rules! one_for_each {
        ($value:expr, $kind:ident, $type:ident: $($variant:ident)*) => {
            match $value {
                $($type::$variant => |activator, runs| {
                    dispatch!(simd => apply(simd, Function::$kind($type::$variant), *activator, runs))
                },)*
            }
        };
        ($mode:expr, $kind:ident) => {
            one_for_each!($mode, $kind, Activation:
                Identity Logistic Tanh Relu SoftRelu Abs Power ClippedRelu LeakyRelu Elu Clamp)
        };
    }
    match function {
        Function::Convert => kernel(Function::Activation(Activation::Identity)),
        Function::Activation(mode) => one_for_each!(mode, Activation),
        Function::ActivationGradient(mode) => one_for_each!(mode, ActivationGradient),
        Function::Binary(op) => one_for_each!(op, Binary, BinaryOp: Add Mul Min Max),
    }
}

#[inline(always)]
fn apply<R: Real, S: Simd>(simd: S, function: Function, activator: Activator<R>, runs: &Runs<R>) {
    let Runs { mut inputs, output, streaming } = *runs;
    let (len, width, reads) = (output.len(), lanes::<R, S>(), reads(function));
    for which in 0..3 {
        if reads[which] {
            inputs[which] = inputs[which].part(0, len);
        }
    }
    let mut values = [R::ZERO.splat(simd); 3];
    for_each_vector!(at, count in len, width => {
        for which in 0..3 {
            if reads[which] {
                inputs[which].prefetch(at + PREFETCH_BYTES / size_of::<R>());
                values[which] = inputs[which].load_first(simd, at, count);
            }
        }
        let result = evaluate(simd, function, activator, values);
        match streaming && count == width {
            true => output.stream_bits(simd, at, result.bitcast()),
            false => output.store_first(simd, at, count, result),
        }
    });
}

#[inline(always)]
fn evaluate<R: Real, S: Simd>(
    simd: S,
    function: Function,
    activator: Activator<R>,
    values: [Vector<R, S>; 3],
) -> Vector<R, S> {
    match function {
        Function::Convert => values[0],
        Function::Activation(mode) => activator.with_mode(mode).forward(simd, values[0]),
        Function::ActivationGradient(mode) => activator.with_mode(mode).backward(simd, values),
        Function::Binary(op) => {
            let (a, b) = (values[0] * activator.coefficients[0], values[1] * activator.coefficients[1]);
            match op {
                BinaryOp::Add => a + b,
                BinaryOp::Mul => a * b,
                BinaryOp::Min => b.is_nan().select(b, a.at_most(b)),
                BinaryOp::Max => b.is_nan().select(b, a.at_least(b)),
            }
        }
    }
}
