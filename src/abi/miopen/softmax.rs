//! Softmax and its gradient.

use anyroc_core::ops::softmax::{Scope, Softmax, SoftmaxArgs};
use anyroc_core::tensor::Input;

use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// What softmax computes. Every algorithm subtracts the maximum first, so none overflows.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum miopenSoftmaxAlgorithm_t {
    /// The same as `MIOPEN_SOFTMAX_ACCURATE`.
    MIOPEN_SOFTMAX_FAST = 0,
    /// exp(x) / sum(exp(x))
    MIOPEN_SOFTMAX_ACCURATE = 1,
    /// x - log(sum(exp(x)))
    MIOPEN_SOFTMAX_LOG = 2,
}

/// What softmax sums over.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenSoftmaxMode_t {
    /// All of one sample.
    MIOPEN_SOFTMAX_MODE_INSTANCE = 0,
    /// The channels of one position.
    MIOPEN_SOFTMAX_MODE_CHANNEL = 1,
}

const PLAIN_ALGORITHM: Enum<miopenSoftmaxAlgorithm_t> = Enum::of(miopenSoftmaxAlgorithm_t::MIOPEN_SOFTMAX_ACCURATE);
const PLAIN_MODE: Enum<miopenSoftmaxMode_t> = Enum::of(miopenSoftmaxMode_t::MIOPEN_SOFTMAX_MODE_CHANNEL);

/// Whether the result is a logarithm, and what makes up a set.
pub fn variant(algorithm: Enum<miopenSoftmaxAlgorithm_t>, mode: Enum<miopenSoftmaxMode_t>) -> Result<(bool, Scope)> {
    let logarithmic = algorithm.get("algorithm")? == miopenSoftmaxAlgorithm_t::MIOPEN_SOFTMAX_LOG;
    Ok((logarithmic, [Scope::Instance, Scope::Channel][mode.get("mode")? as usize]))
}

/// `miopenSoftmaxForward_V2` with `MIOPEN_SOFTMAX_ACCURATE` and `MIOPEN_SOFTMAX_MODE_CHANNEL`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSoftmaxForward(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| forward(handle, [alpha, beta], (xDesc, x), (yDesc, y), variant(PLAIN_ALGORITHM, PLAIN_MODE)?))
}

/// `y = alpha * softmax(x) + beta * y`. `y` may be `x`. The scalars are floats, or doubles for double tensors.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSoftmaxForward_V2(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    algorithm: Enum<miopenSoftmaxAlgorithm_t>,
    mode: Enum<miopenSoftmaxMode_t>,
) -> miopenStatus_t {
    guard(|| forward(handle, [alpha, beta], (xDesc, x), (yDesc, y), variant(algorithm, mode)?))
}

/// `miopenSoftmaxBackward_V2` with `MIOPEN_SOFTMAX_ACCURATE` and `MIOPEN_SOFTMAX_MODE_CHANNEL`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSoftmaxBackward(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    beta: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        backward(handle, [alpha, beta], (yDesc, y), (dyDesc, dy), (dxDesc, dx), variant(PLAIN_ALGORITHM, PLAIN_MODE)?)
    })
}

/// `dx = alpha * gradient + beta * dx`, where `y` is the forward pass's result. `dx` may be `y` or `dy`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSoftmaxBackward_V2(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    beta: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    algorithm: Enum<miopenSoftmaxAlgorithm_t>,
    mode: Enum<miopenSoftmaxMode_t>,
) -> miopenStatus_t {
    guard(|| backward(handle, [alpha, beta], (yDesc, y), (dyDesc, dy), (dxDesc, dx), variant(algorithm, mode)?))
}

fn forward(
    handle: miopenHandle_t,
    [alpha, beta]: [In<c_void>; 2],
    (xDesc, x): (miopenTensorDescriptor_t, In<c_void>),
    (yDesc, y): (miopenTensorDescriptor_t, Out<c_void>),
    (logarithmic, scope): (bool, Scope),
) -> Result<()> {
    let (context, x, y) = (handle.get("handle")?, x.described("x", xDesc)?, y.described("y", yDesc)?);
    let problem = Softmax::forward(logarithmic, scope, &x, &y)?;
    let (alpha, beta) = (alpha.factor("alpha", &y)?, beta.factor("beta", &y)?);
    context.run(problem, &SoftmaxArgs { inputs: [x.buffer, Input::NONE], output: y.buffer, alpha, beta })
}

fn backward(
    handle: miopenHandle_t,
    [alpha, beta]: [In<c_void>; 2],
    (yDesc, y): (miopenTensorDescriptor_t, In<c_void>),
    (dyDesc, dy): (miopenTensorDescriptor_t, In<c_void>),
    (dxDesc, dx): (miopenTensorDescriptor_t, Out<c_void>),
    (logarithmic, scope): (bool, Scope),
) -> Result<()> {
    let (context, y) = (handle.get("handle")?, y.described("y", yDesc)?);
    let (dy, dx) = (dy.described("dy", dyDesc)?, dx.described("dx", dxDesc)?);
    let problem = Softmax::backward(logarithmic, scope, &y, &dy, &dx)?;
    let (alpha, beta) = (alpha.factor("alpha", &dx)?, beta.factor("beta", &dx)?);
    context.run(problem, &SoftmaxArgs { inputs: [y.buffer, dy.buffer], output: dx.buffer, alpha, beta })
}
