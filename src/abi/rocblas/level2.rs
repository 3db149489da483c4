//! Matrix-vector routines.
#![allow(clippy::too_many_arguments, reason = "each routine takes the arguments that BLAS gave it")]

use super::call::{Call, Factor, ONE, Source, Target, ZERO};
use super::types::rocblas_operation;
use crate::abi::prelude::*;
use crate::ops::blas::{Gemv, GemvArgs};
use crate::tensor::Input;

pub fn gemv(
    call: &Call,
    trans: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    alpha: Factor,
    a: Source,
    x: Source,
    beta: Factor,
    y: Target,
) -> Result<()> {
    let data_type = call.scalar_type()?;
    let problem = Gemv::new(data_type, trans.transposes("trans")?, [m, n], a.step, [x.step, y.step])?;
    let Some(problem) = problem else { return Ok(()) };
    let decisive = a.pointer.is_null() || x.pointer.is_null() || y.pointer.is_null();
    let (alpha, beta) = (call.scalar(alpha, decisive)?, call.scalar(beta, decisive)?);
    if (alpha, beta) == (ZERO, ONE) {
        return Ok(());
    }
    let y = y.output(data_type, &problem.y)?;
    if alpha == ZERO {
        return call.run(problem.without_product(), &GemvArgs { alpha, a: Input::NONE, x: Input::NONE, beta, y });
    }
    let args = GemvArgs { alpha, a: a.input(data_type, &problem.a)?, x: x.input(data_type, &problem.x)?, beta, y };
    call.run(problem, &args)
}
