//! The two passes of pooling.

use anyroc_core::ops::pooling::{Pooling, PoolingArgs};
use anyroc_core::tensor::{DataType, Output};

use super::pooling_descriptor::miopenPoolingDescriptor_t;
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

fn indices(problem: &Pooling, workSpace: Out<c_void>) -> Result<Output> {
    let Some(indices) = problem.indices else { return Ok(Output::NONE) };
    ensure!(!workSpace.is_null(), InvalidPointer, "workSpace is null, but max pooling keeps its indices there");
    let (address, size) = (workSpace.address(), indices.size);
    ensure!(
        address % size == 0,
        InvalidSize,
        "workSpace is {address:#x}, which is not aligned for {size}-byte indices"
    );
    workSpace.output_range("workSpace", DataType::I8, 0, problem.index_bytes())
}

/// `y = alpha * pool(x) + beta * y`. The scalars are floats, or doubles for double tensors. A length of `y` may also
/// be the one that rounding up gives.
///
/// Max pooling with `do_backward` leaves an index for each element of `y` in `workSpace`. They have no gaps, and
/// their channels come last if those of `y` do. A `workSpaceSize` of 0 means that the size is not known.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenPoolingForward(
    handle: miopenHandle_t,
    poolDesc: miopenPoolingDescriptor_t,
    alpha: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    do_backward: Bool,
    workSpace: Out<c_void>,
    workSpaceSize: usize,
) -> miopenStatus_t {
    guard(|| {
        let (context, x, y) = (handle.get("handle")?, x.described("x", xDesc)?, y.described("y", yDesc)?);
        let problem = Pooling::forward(&poolDesc.settings()?, &x, &y, do_backward.get())?;
        let (indices, needed) = (indices(&problem, workSpace)?, problem.index_bytes());
        ensure!(
            workSpaceSize == 0 || workSpaceSize >= needed,
            InvalidSize,
            "workSpaceSize is {workSpaceSize}, but the indices take {needed}"
        );
        let (alpha, beta) = (alpha.factor("alpha", &y)?, beta.factor("beta", &y)?);
        context.run(problem, &PoolingArgs { input: x.buffer, output: y.buffer, indices, alpha, beta })
    })
}

/// `dx = alpha * gradient + beta * dx`. Max pooling needs the `workSpace` of a forward pass with `do_backward` and the
/// same `yDesc`. `x` and `y` are not read and may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenPoolingBackward(
    handle: miopenHandle_t,
    poolDesc: miopenPoolingDescriptor_t,
    alpha: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    _y: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    _x: In<c_void>,
    beta: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    workSpace: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, dy, dx) = (handle.get("handle")?, dy.described("dy", dyDesc)?, dx.described("dx", dxDesc)?);
        let problem =
            Pooling::backward(&poolDesc.settings()?, &yDesc.tensor("yDesc")?, &dy, &xDesc.tensor("xDesc")?, &dx)?;
        let (alpha, beta) = (alpha.factor("alpha", &dx)?, beta.factor("beta", &dx)?);
        let indices = indices(&problem, workSpace)?;
        context.run(problem, &PoolingArgs { input: dy.buffer, output: dx.buffer, indices, alpha, beta })
    })
}
