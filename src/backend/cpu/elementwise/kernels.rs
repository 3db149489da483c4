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

pub(super) type Kernel<R> = fn(&Activator<R>, &Runs<R>);

/// Whether the function looks at each input.
#[inline]
pub(super) const fn reads(function: Function) -> [bool; 3] {
    match function {
        Function::Convert | Function::Activation(_) => [true, false, false],
        Function::ActivationGradient(mode) => gradient_reads(mode),
        Function::Binary(_) => [true, true, false],
    }
}

pub(super) fn kernel<R: Real>(function: Function) -> Kernel<R> {
    match function {
        Function::Convert => kernel(Function::Activation(Activation::Identity)),
        Function::Activation(mode) => with_activation!(mode, MODE => run::<R, Forward<MODE>>),
        Function::ActivationGradient(mode) => with_activation!(mode, MODE => run::<R, Backward<MODE>>),
        Function::Binary(BinaryOp::Add) => run::<R, Binary<{ BinaryOp::Add as usize }>>,
        Function::Binary(BinaryOp::Mul) => run::<R, Binary<{ BinaryOp::Mul as usize }>>,
        Function::Binary(BinaryOp::Min) => run::<R, Binary<{ BinaryOp::Min as usize }>>,
        Function::Binary(BinaryOp::Max) => run::<R, Binary<{ BinaryOp::Max as usize }>>,
    }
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

fn run<R: Real, F: Formula>(activator: &Activator<R>, runs: &Runs<R>) {
    dispatch!(simd => apply::<R, F, _>(simd, *activator, runs));
}

#[inline(always)]
fn apply<R: Real, F: Formula, S: Simd>(simd: S, activator: Activator<R>, runs: &Runs<R>) {
    let Runs { mut inputs, output, streaming } = *runs;
    let (len, width, reads) = (output.len(), lanes::<R, S>(), const { reads(F::FUNCTION) });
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
        let result = F::of(simd, activator, values);
        match streaming && count == width {
            true => output.stream_bits(simd, at, result.bitcast()),
            false => output.store_first(simd, at, count, result),
        }
    });
}
