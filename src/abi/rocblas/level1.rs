//! Vector routines. A size or batch count that is not positive is no error here.

use anyroc_core::ops::blas::{Args, Factor, Formula, GivensKind, Operand, Problem, ReduceKind, Rotation, Scalars};
use anyroc_core::tensor::{Input, Output};
use num_complex::Complex64;

use super::array::{Shaped, Source, Target};
use super::call::{Call, Form, Results, Scalar, TypedScalar};
use super::checked::Checked;
use crate::abi::prelude::*;
use crate::handles::BlasContext;

pub fn scal(call: &Call, n: i64, alpha: Scalar, x: Target) -> Result<()> {
    if call.is_no_op(n) || x.step <= 0 {
        return Ok(());
    }
    let (alpha, x) = (call.scalar(alpha, false)?, x.vector(call, n as usize)?);
    if alpha.is(1.0) {
        return x.pointer.required(x.name).map(drop);
    }
    let (old, unused) = (x.as_source(), x.as_source().unused());
    Checked::new(Formula::Scale, [alpha, alpha.with(0.0)], [&old, &unused], [&x])?.run(call)
}

pub fn copy(call: &Call, n: i64, x: Source, y: Target) -> Result<()> {
    if call.is_no_op(n) {
        return Ok(());
    }
    let (mut x, mut y) = (x.vector(call, n as usize)?, y.vector(call, n as usize)?);
    if y.strides[0] == 0 {
        // Only the last element stays.
        x.check_span(x.name)?;
        (x.operand.origin, x.operand.strides) = (x.offset([n as usize - 1, 0]), [1, 0]);
        (x.operand.sizes, y.operand.sizes) = ([1, 1], [1, 1]);
    }
    Checked::new(Formula::Copy, TypedScalar::unused(&y), [&x, &x.unused()], [&y])?.run(call)
}

pub fn axpy(call: &Call, n: i64, alpha: Scalar, x: Source, y: Target) -> Result<()> {
    if call.is_no_op(n) {
        return Ok(());
    }
    let alpha = call.scalar(alpha, x.pointer.is_null() || y.pointer.is_null())?;
    if alpha.is(0.0) {
        return Ok(());
    }
    let (x, y) = (x.vector(call, n as usize)?, y.vector(call, if y.step == 0 { 1 } else { n as usize })?);
    let old = y.as_source();
    let sum = Checked::new(Formula::Sum, [alpha, alpha.with(1.0)], [&x, &old], [&y])?;
    if x.sizes[0] == y.sizes[0] { sum.run(call) } else { add_total(call, alpha, [x.operand, y.operand], sum.args) }
}

/// With an increment of 0, the one element of `y` takes the total of `x`.
#[cold]
fn add_total(call: &Call, alpha: TypedScalar, [x, y]: [Operand; 2], args: Args<2, 1>) -> Result<()> {
    let total = Operand::dense(x.data_type.accumulator(), [1, 1], x.batch.count);
    let scalars = Scalars { types: [alpha.data_type; 2], on_device: matches!(alpha.factor, Factor::Device(_)) };
    call.device.with_scratch(call.stream, total.bytes(), &mut |scratch| {
        reduce(call, ReduceKind::Total, [(x, args.inputs[0]), (Operand::NONE, Input::NONE)], total, scratch)?;
        let args = Args { inputs: [*scratch, args.inputs[1]], ..args };
        call.run(Problem { kind: Formula::Sum, inputs: [total, y], outputs: [y], scalars }, &args)
    })
}

fn reduce(
    call: &Call,
    kind: ReduceKind,
    [x, y]: [(Operand, Input); 2],
    results: Operand,
    buffer: Output,
) -> Result<()> {
    let scalars = Scalars::on_host(x.0.data_type.accumulator());
    let args = Args { alpha: Factor::ONE, beta: Factor::ZERO, inputs: [x.1, y.1], outputs: [buffer] };
    call.run(Problem { kind, inputs: [x.0, y.0], outputs: [results], scalars }, &args)
}

pub fn dot(call: &Call, conjugates: bool, n: i64, x: Source, y: Source, results: Results) -> Result<()> {
    if call.is_no_op(n) {
        return if call.batch_count > 0 { call.zero_results(results) } else { Ok(()) };
    }
    let (x, y) = (x.vector(call, n as usize)?, y.vector(call, n as usize)?);
    let inputs = [(if conjugates { x.conjugate() } else { x.operand }, x.input()?), (y.operand, y.input()?)];
    call.with_results(results, &|results, buffer| reduce(call, ReduceKind::Dot, inputs, results, buffer))
}

/// asum, nrm2, iamax and iamin.
pub fn measure(call: &Call, kind: ReduceKind, n: i64, x: Source, results: Results) -> Result<()> {
    if call.is_no_op(n) || x.step <= 0 {
        return call.zero_results(results);
    }
    let x = x.vector(call, n as usize)?;
    let inputs = [(x.operand, x.input()?), (Operand::NONE, Input::NONE)];
    call.with_results(results, &|results, buffer| reduce(call, kind, inputs, results, buffer))
}

/// The scalars and the input of a rotation.
type Description = ([TypedScalar; 2], Shaped<In<c_void>>);

/// `describe` gets `x`.
fn rotate(
    call: &Call,
    kind: Rotation,
    n: i64,
    [x, y]: [Target; 2],
    describe: &dyn Fn(Shaped<In<c_void>>) -> Result<Description>,
) -> Result<()> {
    if call.is_no_op(n) {
        return Ok(());
    }
    let (x, y) = (x.vector(call, n as usize)?, y.vector(call, n as usize)?);
    let (scalars, input) = describe(x.as_source())?;
    Checked::new(kind, scalars, [&input], [&x, &y])?.run(call)
}

pub fn swap(call: &Call, n: i64, x: Target, y: Target) -> Result<()> {
    rotate(call, Rotation::Swap, n, [x, y], &|x| Ok((TypedScalar::unused(&x), x.unused())))
}

pub fn rot(call: &Call, n: i64, x: Target, y: Target, c: Scalar, s: Scalar) -> Result<()> {
    rotate(call, Rotation::Plane, n, [x, y], &|first| {
        // rocBLAS finds any null pointer before it reads a scalar.
        x.pointer.required("x").and(y.pointer.required("y"))?;
        c.pointer.required("c").and(s.pointer.required("s"))?;
        Ok(([call.scalar(c, false)?, call.scalar(s, false)?], first.unused()))
    })
}

pub fn rotm(call: &Call, n: i64, x: Target, y: Target, param: Source) -> Result<()> {
    if call.scalars_on_device || call.is_no_op(n) {
        return rotate(call, Rotation::Modified, n, [x, y], &|x| Ok((TypedScalar::unused(&x), param.vector(call, 5)?)));
    }
    param.pointer.required("param")?;
    let is_shared = call.form != Form::PointerArray && param.batch_stride == 0;
    let matrix = match is_shared {
        true => Rotation::modified_matrix(param.pointer.numbers("param", param.data_type()?)?),
        false => Some([0.0; 4]),
    };
    let Some([h11, h12, h21, h22]) = matrix else { return Ok(()) };
    rotate(call, Rotation::Matrix, n, [x, y], &|first| {
        x.pointer.required("x").and(y.pointer.required("y"))?;
        ensure!(call.form == Form::Plain, Unsupported, "a batch takes param only in device pointer mode");
        let row = |re, im| TypedScalar { factor: Factor::Host(Complex64::new(re, im)), data_type: first.data_type };
        Ok(([row(h11, h12), row(h21, h22)], first.unused()))
    })
}

pub fn rotg(call: &Call, a: Target, b: Target, c: Target, s: Target) -> Result<()> {
    construct(call, GivensKind::Plane, None, [a, b, c, s])
}

pub fn rotmg(call: &Call, d1: Target, d2: Target, x1: Target, y1: Source, param: Target) -> Result<()> {
    construct(call, GivensKind::Modified, Some(y1), [d1, d2, x1, param])
}

fn construct(call: &Call, kind: GivensKind, input: Option<Source>, [a, b, c, last]: [Target; 4]) -> Result<()> {
    if call.is_no_op(1) {
        return Ok(());
    }
    let last = last.vector(call, if kind == GivensKind::Modified { 5 } else { 1 })?;
    let input = input.map_or(Ok(last.as_source().unused()), |input| input.vector(call, 1))?;
    let outputs = [&a.vector(call, 1)?, &b.vector(call, 1)?, &c.vector(call, 1)?, &last];
    let construction = Checked::new(kind, TypedScalar::unused(&last), [&input], outputs)?;
    // In host pointer mode every operand is on the host.
    let on_host = || BlasContext { stream: anyroc_cpu::IMMEDIATE, ..BlasContext::new(anyroc_cpu::device()) };
    let context = if call.scalars_on_device { call.context } else { on_host() };
    construction.run(&Call { context, ..*call })
}
