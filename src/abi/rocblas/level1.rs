//! Vector routines.

use super::call::{Call, Factor, ONE, Pointer, Source, Target, ZERO};
use crate::abi::prelude::*;
use crate::ops::blas::{Axpy, AxpyArgs, Dot, DotArgs, Scal, ScalArgs};

pub fn scal(call: &Call, n: i64, alpha: Factor, x: Target) -> Result<()> {
    let data_type = call.scalar_type()?;
    let Some(problem) = Scal::new(data_type, n, x.step)? else { return Ok(()) };
    let args = ScalArgs { alpha: call.scalar(alpha, false)?, x: x.output(data_type, &problem.x)? };
    if args.alpha == ONE { Ok(()) } else { call.run(problem, &args) }
}

pub fn axpy(call: &Call, n: i64, alpha: Factor, x: Source, y: Target) -> Result<()> {
    let data_type = call.scalar_type()?;
    let Some(problem) = Axpy::new(data_type, n, x.step, y.step)? else { return Ok(()) };
    let alpha = call.scalar(alpha, x.pointer.is_null() || y.pointer.is_null())?;
    if alpha == ZERO {
        return Ok(());
    }
    let args = AxpyArgs { alpha, x: x.input(data_type, &problem.x)?, y: y.output(data_type, &problem.y)? };
    call.run(problem, &args)
}

pub fn dot(call: &Call, n: i64, x: Source, y: Source, result: Pointer<Out<c_void>>) -> Result<()> {
    let data_type = call.scalar_type()?;
    let Some(problem) = Dot::new(data_type, n, x.step, y.step)? else { return call.zero_result(result) };
    let (x, y) = (x.input(data_type, &problem.x)?, y.input(data_type, &problem.y)?);
    call.with_result(result, &|result| call.run(problem.clone(), &DotArgs { x, y, result }))
}
