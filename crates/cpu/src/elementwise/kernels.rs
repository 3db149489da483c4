//! Each function over dense runs. Memory bounds all but the transcendental ones.

use std::any::Any;
use std::ops::Range;

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::elementwise::{BinaryOp, Function};
use anyroc_core::tensor::DataType;

use crate::memory::cache::{self, LINE};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The inputs are at least as long as the output, and each is the output or apart from it.
pub struct Runs<'a> {
    pub inputs: [View<'a, u8>; 3],
    pub output: ViewMut<'a, u8>,
    /// Whether whole vectors of the output pass the cache by.
    pub streaming: bool,
}

pub type Kernel<R> = fn(&Activator<R>, &Runs);

/// Whether the function looks at each input.
#[inline]
pub const fn reads(function: Function) -> [bool; 3] {
    match function {
        Function::Convert | Function::Activation(_) => [true, false, false],
        Function::ActivationGradient(mode) => gradient_reads(mode),
        Function::Binary(_) => [true, true, false],
    }
}

/// For runs of the compute type.
pub fn kernel<R: Real>(function: Function) -> Kernel<R> {
    match function {
        Function::Convert => kernel(Function::Activation(Activation::Identity)),
        Function::Activation(mode) => activation_kernel::<R>(mode),
        Function::ActivationGradient(mode) => with_activation!(mode, MODE => run::<R, Backward<MODE>>),
        Function::Binary(BinaryOp::Add) => run::<R, Binary<{ BinaryOp::Add as usize }>>,
        Function::Binary(BinaryOp::Mul) => run::<R, Binary<{ BinaryOp::Mul as usize }>>,
        Function::Binary(BinaryOp::Min) => run::<R, Binary<{ BinaryOp::Min as usize }>>,
        Function::Binary(BinaryOp::Max) => run::<R, Binary<{ BinaryOp::Max as usize }>>,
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
    with_activation!(mode, MODE => run::<T, Forward<MODE>>)
}

/// A function as a type, so that each kernel holds the code of one alone.
trait Formula {
    const FUNCTION: Function;
    fn of<R: Real, S: Simd>(simd: S, activator: Activator<R>, inputs: [Vector<R, S>; 3]) -> Vector<R, S>;
}

struct Forward<const MODE: usize>;
struct Backward<const MODE: usize>;
struct Binary<const OP: usize>;

impl<const MODE: usize> Formula for Forward<MODE> {
    const FUNCTION: Function = Function::Activation(Activation::ALL[MODE]);

    #[inline(always)]
    fn of<R: Real, S: Simd>(simd: S, activator: Activator<R>, inputs: [Vector<R, S>; 3]) -> Vector<R, S> {
        activator.forward::<MODE, S>(simd, inputs[0])
    }
}

impl<const MODE: usize> Formula for Backward<MODE> {
    const FUNCTION: Function = Function::ActivationGradient(Activation::ALL[MODE]);

    #[inline(always)]
    fn of<R: Real, S: Simd>(simd: S, activator: Activator<R>, inputs: [Vector<R, S>; 3]) -> Vector<R, S> {
        activator.backward::<MODE, S>(simd, inputs)
    }
}

impl<const OP: usize> Formula for Binary<OP> {
    const FUNCTION: Function = Function::Binary([BinaryOp::Add, BinaryOp::Mul, BinaryOp::Min, BinaryOp::Max][OP]);

    #[inline(always)]
    fn of<R: Real, S: Simd>(_: S, activator: Activator<R>, inputs: [Vector<R, S>; 3]) -> Vector<R, S> {
        let (a, b) = (inputs[0] * activator.coefficients[0], inputs[1] * activator.coefficients[1]);
        match Self::FUNCTION {
            Function::Binary(BinaryOp::Add) => a + b,
            Function::Binary(BinaryOp::Mul) => a * b,
            Function::Binary(BinaryOp::Min) => b.simd_eq(b).select(a.at_most(b), b),
            _ => b.simd_eq(b).select(a.at_least(b), b),
        }
    }
}

fn run<T: Element, F: Formula>(activator: &Activator<T::Real>, runs: &Runs) {
    dispatch!(simd => for piece in cache::pieces::<T>(runs.output.len() / size_of::<T>()) {
        apply::<T, F, _>(simd, *activator, runs, piece);
    });
}

#[inline(always)]
fn apply<T: Element, F: Formula, S: Simd>(simd: S, activator: Activator<T::Real>, runs: &Runs, piece: Range<usize>) {
    let (output, reads) = (runs.output.cast::<T>().part(piece.start, piece.len()), const { reads(F::FUNCTION) });
    let (mut inputs, mut values) = ([*output; 3], [T::Real::ZERO.splat(simd); 3]);
    for which in 0..3 {
        if reads[which] {
            inputs[which] = runs.inputs[which].cast().part(piece.start, output.len());
        }
    }
    // A line is stored all at once: one that passes the cache by in parts costs several times as much.
    let (width, line, lead, mut at) = (lanes::<T, S>(), LINE / size_of::<T>(), cache::lead::<T>(), 0);
    while line <= output.len() && at <= output.len() - line {
        let mut results = [values[0]; LINE / 8];
        for (part, result) in results.iter_mut().enumerate().take(line / width) {
            load(simd, &inputs, reads, at + part * width, width, &mut values);
            *result = F::of(simd, activator, values);
        }
        for which in 0..3 {
            if reads[which] {
                inputs[which].prefetch(at + lead);
            }
        }
        for (part, &result) in results.iter().enumerate().take(line / width) {
            output.put(simd, at + part * width, width, result, runs.streaming);
        }
        at += line;
    }
    while at < output.len() {
        load(simd, &inputs, reads, at, output.len() - at, &mut values);
        output.store_first(simd, at, output.len() - at, F::of(simd, activator, values));
        at += width;
    }
}

#[inline(always)]
fn load<T: Element, S: Simd>(
    simd: S,
    inputs: &[View<T>; 3],
    reads: [bool; 3],
    at: usize,
    count: usize,
    values: &mut [Vector<T::Real, S>; 3],
) {
    for which in 0..3 {
        if reads[which] {
            values[which] = inputs[which].load_first(simd, at, count);
        }
    }
}
