//! Matrix-vector routines. Each function serves every storage of its routine, and its Hermitian twin.

use anyroc_core::ops::blas::{Multiplication, Structure};

use super::array::{Shaped, Source, Storage, Target, Triangle, sizes};
use super::call::{Call, Scalar, TypedScalar};
use super::product::{AlphaBeta, multiply, solve};
use super::types::{rocblas_diagonal, rocblas_fill, rocblas_operation};
use crate::abi::prelude::*;

/// An empty matrix leaves `y` unscaled.
#[inline(always)]
fn times_vector(call: &Call, alpha: Scalar, a: Shaped<In<c_void>>, x: Source, beta: Scalar, y: Target) -> Result<()> {
    let (x, y) = (x.nonzero_increment_vector(call, a.sizes[1])?, y.nonzero_increment_vector(call, a.sizes[0])?);
    if a.is_empty() { Ok(()) } else { multiply(call, Multiplication::Plain, AlphaBeta::Both(alpha, beta), [a, x], y) }
}

pub fn gemv(
    call: &Call,
    trans: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    alpha: Scalar,
    a: Source,
    x: Source,
    beta: Scalar,
    y: Target,
) -> Result<()> {
    let (op, sizes) = (trans.get("trans")?, sizes(["m", "n"], [m, n])?);
    a.leading(1)?;
    times_vector(call, alpha, a.matrix(call, sizes)?.with_op(op), x, beta, y)
}

pub fn gbmv(
    call: &Call,
    trans: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    kl: i64,
    ku: i64,
    alpha: Scalar,
    a: Source,
    x: Source,
    beta: Scalar,
    y: Target,
) -> Result<()> {
    let (op, [m, n, kl, ku]) = (trans.get("trans")?, sizes(["m", "n", "kl", "ku"], [m, n, kl, ku])?);
    times_vector(call, alpha, a.banded(call, [m, n], [kl, ku])?.with_op(op), x, beta, y)
}

pub fn symv(
    call: &Call,
    rest: Structure,
    uplo: Enum<rocblas_fill>,
    n: i64,
    storage: Storage,
    alpha: Scalar,
    a: Source,
    x: Source,
    beta: Scalar,
    y: Target,
) -> Result<()> {
    let half = Triangle::new(uplo, rest)?;
    times_vector(call, alpha, a.triangle(call, storage, at_least(0, "n", n)?, half)?, x, beta, y)
}

pub fn trmv(
    call: &Call,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    diag: Enum<rocblas_diagonal>,
    n: i64,
    storage: Storage,
    a: Source,
    x: Target,
) -> Result<()> {
    let (half, op, n) = (Triangle::triangular(uplo, diag)?, trans.get("trans")?, at_least(0, "n", n)?);
    let (a, x) = (a.triangle(call, storage, n, half)?.with_op(op), x.nonzero_increment_vector(call, n)?);
    multiply(call, Multiplication::InPlace, AlphaBeta::Known(TypedScalar::unused(&x)), [a, x.as_source()], x)
}

pub fn trsv(
    call: &Call,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    diag: Enum<rocblas_diagonal>,
    n: i64,
    storage: Storage,
    a: Source,
    x: Target,
) -> Result<()> {
    let (half, op, n) = (Triangle::triangular(uplo, diag)?, trans.get("trans")?, at_least(0, "n", n)?);
    solve(call, None, a.triangle(call, storage, n, half)?.with_op(op), x.nonzero_increment_vector(call, n)?)
}

pub fn ger(
    call: &Call,
    conjugates: bool,
    m: i64,
    n: i64,
    alpha: Scalar,
    x: Source,
    y: Source,
    a: Target,
) -> Result<()> {
    let [m, n] = sizes(["m", "n"], [m, n])?;
    a.leading(1)?;
    let factors =
        [x.nonzero_increment_vector(call, m)?, y.nonzero_increment_vector(call, n)?.transposed_view(conjugates)];
    multiply(call, Multiplication::Plain, AlphaBeta::Alpha(alpha, 1.0), factors, a.matrix(call, [m, n])?)
}

pub fn syr(
    call: &Call,
    rest: Structure,
    storage: Storage,
    uplo: Enum<rocblas_fill>,
    n: i64,
    alpha: Scalar,
    x: Source,
    a: Target,
) -> Result<()> {
    syr2(call, Multiplication::Plain, rest, storage, uplo, n, alpha, x, x, a)
}

pub fn syr2(
    call: &Call,
    kind: Multiplication,
    rest: Structure,
    storage: Storage,
    uplo: Enum<rocblas_fill>,
    n: i64,
    alpha: Scalar,
    x: Source,
    y: Source,
    a: Target,
) -> Result<()> {
    let (half, n) = (Triangle::new(uplo, rest)?, at_least(0, "n", n)?);
    let factors = [
        x.nonzero_increment_vector(call, n)?,
        y.nonzero_increment_vector(call, n)?.transposed_view(rest == Structure::Hermitian),
    ];
    multiply(call, kind, AlphaBeta::Alpha(alpha, 1.0), factors, a.triangle(call, storage, n, half)?)
}
