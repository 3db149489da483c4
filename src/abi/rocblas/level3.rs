//! Matrix-matrix routines, apart from GEMM.

use anyroc_core::composite::Composite;
use anyroc_core::ops::blas::{Args, Formula, Multiplication, Operand, Problem, Scalars, Structure, Substitution};
use anyroc_core::tensor::Input;

use super::array::{Source, Target, Triangle, sizes};
use super::call::{Call, Scalar, TypedScalar};
use super::checked::Checked;
use super::product::{self, AlphaBeta, multiply, solve};
use super::types::rocblas_operation::{self, *};
use super::types::{rocblas_diagonal, rocblas_fill, rocblas_side};
use crate::abi::prelude::*;

pub fn gemmt(
    call: &Call,
    uplo: Enum<rocblas_fill>,
    transA: Enum<rocblas_operation>,
    transB: Enum<rocblas_operation>,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Target,
) -> Result<()> {
    let (half, ops) = (Triangle::new(uplo, Structure::Symmetric)?, [transA.get("transA")?, transB.get("transB")?]);
    let [n, k] = sizes(["n", "k"], [n, k])?;
    let factors = [a.op_matrix(call, ops[0], [n, k])?, b.op_matrix(call, ops[1], [k, n])?];
    multiply(
        call,
        Multiplication::Plain,
        AlphaBeta::Both(alpha, beta),
        factors,
        c.matrix(call, [n, n])?.with_triangle(half),
    )
}

pub fn symm(
    call: &Call,
    rest: Structure,
    side: Enum<rocblas_side>,
    uplo: Enum<rocblas_fill>,
    m: i64,
    n: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Target,
) -> Result<()> {
    let (is_left, half, [m, n]) = (side.is_left()?, Triangle::new(uplo, rest)?, sizes(["m", "n"], [m, n])?);
    let (a, b) = (a.matrix(call, [if is_left { m } else { n }; 2])?.with_triangle(half), b.matrix(call, [m, n])?);
    let factors = if is_left { [a, b] } else { [b, a] };
    multiply(call, Multiplication::Plain, AlphaBeta::Both(alpha, beta), factors, c.matrix(call, [m, n])?)
}

pub fn syrk(
    call: &Call,
    rest: Structure,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    beta: Scalar,
    c: Target,
) -> Result<()> {
    syrkx(call, Multiplication::Plain, rest, uplo, trans, n, k, alpha, a, a, beta, c)
}

pub fn syrkx(
    call: &Call,
    kind: Multiplication,
    rest: Structure,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Target,
) -> Result<()> {
    let (half, op, is_hermitian) = (Triangle::new(uplo, rest)?, trans.get("trans")?, rest == Structure::Hermitian);
    let fitting = if is_hermitian { rocblas_operation_conjugate_transpose } else { rocblas_operation_transpose };
    ensure!(
        op == rocblas_operation_none || op == fitting || !a.data_type()?.is_complex(),
        InvalidValue,
        "trans is {op:?}, but must be rocblas_operation_none or {fitting:?}"
    );
    let [n, k] = sizes(["n", "k"], [n, k])?;
    let factors = [a.op_matrix(call, op, [n, k])?, b.op_matrix(call, op, [n, k])?.transposed_view(is_hermitian)];
    multiply(call, kind, AlphaBeta::Both(alpha, beta), factors, c.matrix(call, [n, n])?.with_triangle(half))
}

pub fn trmm(
    call: &Call,
    side: Enum<rocblas_side>,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    diag: Enum<rocblas_diagonal>,
    m: i64,
    n: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    c: Target,
) -> Result<()> {
    let (is_left, half, op) = (side.is_left()?, Triangle::triangular(uplo, diag)?, trans.get("trans")?);
    let [m, n] = sizes(["m", "n"], [m, n])?;
    let (triangle, other) = (a.matrix(call, [if is_left { m } else { n }; 2])?, b.matrix(call, [m, n])?);
    let mut factors = if is_left {
        [triangle.with_triangle(half).with_op(op), other]
    } else {
        [other, triangle.with_triangle(half).with_op(op)]
    };
    let (alpha_beta, c) = (AlphaBeta::Alpha(alpha, 0.0), c.matrix(call, [m, n])?);
    let Some(product) = product::check(call, Multiplication::InPlace, alpha_beta, &mut factors, &c)? else {
        return Ok(());
    };
    let (is_apart, ldc) = (b.pointer.address() != c.pointer.address(), c.strides[1] as i64);
    ensure!(is_apart || b.step == ldc, InvalidValue, "B is C, but ldb is {} and ldc is {ldc}", b.step);
    product.run(call)
}

pub fn trsm(
    call: &Call,
    side: Enum<rocblas_side>,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    diag: Enum<rocblas_diagonal>,
    m: i64,
    n: i64,
    alpha: Scalar,
    a: Source,
    b: Target,
) -> Result<()> {
    let (is_left, half, op) = (side.is_left()?, Triangle::triangular(uplo, diag)?, trans.get("trans")?);
    let [m, n] = sizes(["m", "n"], [m, n])?;
    let (a, b) =
        (a.matrix(call, [if is_left { m } else { n }; 2])?.with_triangle(half).with_op(op), b.matrix(call, [m, n])?);
    if is_left {
        solve(call, Some(alpha), a, b)
    } else {
        solve(call, Some(alpha), a.transposed_view(false), b.transposed_view(false))
    }
}

/// A solve of the identity with a copy of `A`, which may be `invA`.
pub fn trtri(
    call: &Call,
    uplo: Enum<rocblas_fill>,
    diag: Enum<rocblas_diagonal>,
    n: i64,
    a: Source,
    inverse: Target,
) -> Result<()> {
    let (half, n) = (Triangle::triangular(uplo, diag)?, at_least(0, "n", n)?);
    let (a, inverse) = (a.matrix(call, [n, n])?.with_triangle(half), inverse.matrix(call, [n, n])?);
    if a.is_empty() {
        return Ok(());
    }
    let args = Checked::new(Substitution, TypedScalar::unused(&a), [&a], [&inverse])?.args;
    let (copy, scalars) = (Operand::dense(a.data_type, [n, n], a.batch.count), Scalars::on_host(a.data_type));
    copy.check_span("A")?;
    let mut composite = Composite::new(call.device);
    let scratch = composite.scratch(copy.bytes());
    composite.run(call.stream, &|run| {
        let combine = |kind, from: (Operand, Input), to, buffer| {
            let problem = Problem { kind, inputs: [from.0, Operand::NONE], outputs: [to], scalars };
            run.call(
                problem,
                &Args { alpha: args.alpha, beta: args.beta, inputs: [from.1, Input::NONE], outputs: [buffer] },
            )
        };
        combine(Formula::Copy, (a.operand, args.inputs[0]), copy, run.buffer(scratch))?;
        combine(Formula::Identity, (Operand::NONE, Input::NONE), inverse.operand, args.outputs[0])?;
        let (inputs, outputs) = ([a.with(copy).with_triangle(half).operand], [inverse.operand]);
        run.call(
            Problem { kind: Substitution, inputs, outputs, scalars },
            &Args { inputs: [*run.buffer(scratch)], ..args },
        )
    })
}

pub fn geam(
    call: &Call,
    transA: Enum<rocblas_operation>,
    transB: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    alpha: Scalar,
    a: Source,
    beta: Scalar,
    b: Source,
    c: Target,
) -> Result<()> {
    let (ops, sizes) = ([transA.get("transA")?, transB.get("transB")?], sizes(["m", "n"], [m, n])?);
    let (a, b, c) = (a.op_matrix(call, ops[0], sizes)?, b.op_matrix(call, ops[1], sizes)?, c.matrix(call, sizes)?);
    for input in [&a, &b].into_iter().filter(|input| input.pointer.address() == c.pointer.address()) {
        let is_alike = !input.transposed && input.strides == c.strides;
        ensure!(is_alike, InvalidSize, "{} is C, but is transposed or has another leading dimension", input.name);
    }
    if c.is_empty() {
        return Ok(());
    }
    let (alpha, beta) = (call.scalar(alpha, a.pointer.is_null())?, call.scalar(beta, b.pointer.is_null())?);
    if alpha.is(0.0) && beta.is(1.0) && b.pointer.address() == c.pointer.address() && b.batch == c.batch {
        return c.pointer.required(c.name).map(drop);
    }
    let [a, b] = [(alpha, a), (beta, b)].map(|(factor, input)| if factor.is(0.0) { input.unused() } else { input });
    Checked::new(Formula::Sum, [alpha, beta], [&a, &b], [&c])?.run(call)
}

pub fn dgmm(call: &Call, side: Enum<rocblas_side>, m: i64, n: i64, a: Source, x: Source, c: Target) -> Result<()> {
    let (is_left, [m, n]) = (side.is_left()?, sizes(["m", "n"], [m, n])?);
    let (a, x, c) = (a.matrix(call, [m, n])?, x.vector(call, if is_left { m } else { n })?, c.matrix(call, [m, n])?);
    if c.is_empty() {
        return Ok(());
    }
    let repeated = x.with(Operand { sizes: [m, n], ..if is_left { x.operand } else { x.transpose() } });
    Checked::new(Formula::Times, TypedScalar::unused(&c), [&a, &repeated], [&c])?.run(call)
}
