//! Each function over dense runs. All but the transcendental ones are bandwidth-bound.

use std::any::Any;
use std::ops::Range;

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::elementwise::{BinaryOp, Formula, Function};
use anyroc_core::tensor::DataType;

use crate::memory::cache::{self, LINE};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The inputs are at least as long as the output, and each is the output or disjoint from it.
pub struct Runs<'a> {
    pub inputs: [View<'a, u8>; 3],
    pub output: ViewMut<'a, u8>,
    pub non_temporal: bool,
}

pub type Kernel<R> = fn(&ActivationFn<R>, &Runs);

/// Whether the function reads each input.
#[inline]
pub const fn reads(function: Function) -> [bool; 3] {
    match function {
        Function::Convert | Function::Activation(_) => [true, false, false],
        Function::ActivationGradient(mode) => gradient_reads(mode),
        Function::Binary(_) => [true, true, false],
        Function::Formula(formula) => [true, formula.input_count() > 1, formula.input_count() > 2],
    }
}

/// For runs of the compute type.
pub fn kernel<R: Real>(function: Function) -> Kernel<R> {
    match function {
        Function::Convert => kernel(Function::Activation(Activation::Identity)),
        Function::Activation(mode) => activation_kernel::<R>(mode),
        Function::ActivationGradient(mode) => with_activation!(mode, MODE => run::<R, BACKWARD, MODE>),
        Function::Binary(BinaryOp::Add) => run::<R, BINARY, { BinaryOp::Add as usize }>,
        Function::Binary(BinaryOp::Mul) => run::<R, BINARY, { BinaryOp::Mul as usize }>,
        Function::Binary(BinaryOp::Min) => run::<R, BINARY, { BinaryOp::Min as usize }>,
        Function::Binary(BinaryOp::Max) => run::<R, BINARY, { BinaryOp::Max as usize }>,
        Function::Formula(formula) => [
            run::<R, FORMULA, 0>,
            run::<R, FORMULA, 1>,
            run::<R, FORMULA, 2>,
            run::<R, FORMULA, 3>,
            run::<R, FORMULA, 4>,
            run::<R, FORMULA, 5>,
            run::<R, FORMULA, 6>,
            run::<R, FORMULA, 7>,
        ][formula as usize],
    }
}

/// A kernel for runs of a storage type, if there is one. Only activations are worth the extra copies for half types.
pub fn direct<R: Real>(function: Function, data_type: DataType) -> Option<Kernel<R>> {
    match function {
        _ if data_type == R::TYPE => Some(kernel(function)),
        Function::Activation(mode) if const { size_of::<R>() == 4 } => with_type!(data_type, T in [F16 Bf16] => {
            (&activation_kernel::<T>(mode) as &dyn Any).downcast_ref().copied()
        }, else None),
        _ => None,
    }
}

pub fn activation_kernel<T: Element>(mode: Activation) -> Kernel<T::Real> {
    with_activation!(mode, MODE => run::<T, FORWARD, MODE>)
}

// A kernel's function is two const parameters, so that it holds the code of that function alone: one of these kinds,
// and the number of an `Activation`, a `BinaryOp` or a `Formula`.
const FORWARD: u8 = 0;
const BACKWARD: u8 = 1;
const BINARY: u8 = 2;
const FORMULA: u8 = 3;

fn run<T: Element, const KIND: u8, const OP: usize>(activation: &ActivationFn<T::Real>, runs: &Runs) {
    dispatch!(simd => for piece in cache::pieces::<T>(runs.output.len() / size_of::<T>()) {
        apply::<T, _, KIND, OP>(simd, *activation, runs, piece);
    });
}

#[inline(always)]
fn apply<T: Element, S: Simd, const KIND: u8, const OP: usize>(
    simd: S,
    f: ActivationFn<T::Real>,
    runs: &Runs,
    piece: Range<usize>,
) {
    let reads = const {
        match KIND {
            BACKWARD => gradient_reads(Activation::ALL[OP]),
            FORMULA => reads(Function::Formula(Formula::ALL[OP])),
            _ => [true, KIND == BINARY, false],
        }
    };
    let (output, zero) = (runs.output.cast::<T>().part(piece.start, piece.len()), T::Real::ZERO.splat(simd));
    let (mut inputs, non_temporal) = ([*output; 3], runs.non_temporal);
    unroll!([0 1 2] which => if reads[which] {
        inputs[which] = runs.inputs[which].cast().part(piece.start, output.len());
    });
    let compute = inlined!(|at: usize, count: usize| {
        let mut x = [zero; 3];
        unroll!([0 1 2] which => if reads[which] { x[which] = inputs[which].load_first(simd, at, count) });
        if const { KIND == FORWARD } {
            f.forward::<OP, S>(simd, x[0])
        } else if const { KIND == BACKWARD } {
            f.backward::<OP, S>(simd, x)
        } else if const { KIND == FORMULA } {
            formula::<T::Real, S>(simd, Formula::ALL[OP], x)
        } else {
            let (a, b) = (x[0] * f.coefficients[0], x[1] * f.coefficients[1]);
            match [BinaryOp::Add, BinaryOp::Mul, BinaryOp::Min, BinaryOp::Max][OP] {
                BinaryOp::Add => a + b,
                BinaryOp::Mul => a * b,
                BinaryOp::Min => b.simd_eq(b).select(a.at_most(b), b),
                BinaryOp::Max => b.simd_eq(b).select(a.at_least(b), b),
            }
        }
    });
    // A cache line is stored all at once: one that non-temporal stores fill in parts costs several times as much.
    let (width, line, distance, mut at) = (lanes::<T, S>(), LINE / size_of::<T>(), cache::prefetch_distance::<T>(), 0);
    while line <= output.len() && at <= output.len() - line {
        let mut results = [zero; LINE / 8];
        for (part, result) in results.iter_mut().enumerate().take(line / width) {
            *result = compute(at + part * width, width);
        }
        unroll!([0 1 2] which => if reads[which] { inputs[which].prefetch(at + distance) });
        for (part, &result) in results.iter().enumerate().take(line / width) {
            output.store_as(simd, at + part * width, width, result, non_temporal);
        }
        at += line;
    }
    while at < output.len() {
        output.store_first(simd, at, output.len() - at, compute(at, output.len() - at));
        at += width;
    }
}

#[inline(always)]
fn formula<R: Real, S: Simd>(simd: S, formula: Formula, [a, b, c]: [Vector<R, S>; 3]) -> Vector<R, S> {
    let zero = R::ZERO.splat(simd);
    match formula {
        Formula::Glu => a * b.logistic(),
        Formula::GluGateGradient => {
            let small = (-c.abs()).exp_of_negative();
            a * b * (small / ((small + R::ONE) * (small + R::ONE)))
        }
        Formula::SoftMargin => (-(a * b)).softplus(),
        Formula::SoftMarginGradient => -(a * c) * (-(b * c)).logistic(),
        Formula::PreluGradient => b.simd_gt(zero).select(a, a * c),
        Formula::PreluSlopeGradient => b.simd_gt(zero).select(zero, a * b),
        Formula::RoundToF8 => round::<R, S>(a, 3, [1.0 / 128.0, 240.0]),
        Formula::RoundToBf8 => round::<R, S>(a, 2, [1.0 / 32768.0, 57344.0]),
    }
}

/// To a format with these bits of fraction and this range of normal numbers.
#[inline(always)]
fn round<R: Real, S: Simd>(x: Vector<R, S>, bits: u32, [smallest, largest]: [f64; 2]) -> Vector<R, S> {
    let clamped = x.at_most(x.constant(largest)).at_least(x.constant(-largest));
    let power = Vector::<R, S>::from_bits(clamped.to_bits() & x.constant(f64::INFINITY).to_bits());
    // The last place of this number is that of the format, so adding it rounds.
    let shift = if size_of::<R>() == 4 { 23 } else { 52 } - bits;
    let magic = power.at_least(x.constant(smallest)) * x.constant(1.5 * (1u64 << shift) as f64);
    (clamped + magic) - magic + x * x.constant(0.0)
}
