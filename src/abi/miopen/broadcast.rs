//! Arithmetic between a tensor and one that repeats: `miopenOpTensor` and a convolution's bias.

use anyroc_core::ops::elementwise::{BinaryOp, Elementwise, ElementwiseArgs};
use anyroc_core::tensor::Input;

use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// An operation on two elements. The minimum and the maximum pass NaN on.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenTensorOp_t {
    miopenTensorOpAdd = 0,
    miopenTensorOpMul = 1,
    miopenTensorOpMin = 2,
    miopenTensorOpMax = 3,
}

/// `C = op(alpha1 * A, alpha2 * B) + beta * C`. `A` and `B` repeat along their dimensions of length 1, and either may
/// be `C`. The scalars are floats, or doubles for double tensors.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenOpTensor(
    handle: miopenHandle_t,
    tensorOp: Enum<miopenTensorOp_t>,
    alpha1: In<c_void>,
    aDesc: miopenTensorDescriptor_t,
    A: In<c_void>,
    alpha2: In<c_void>,
    bDesc: miopenTensorDescriptor_t,
    B: In<c_void>,
    beta: In<c_void>,
    cDesc: miopenTensorDescriptor_t,
    C: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let context = handle.get("handle")?;
        let op = [BinaryOp::Add, BinaryOp::Mul, BinaryOp::Min, BinaryOp::Max][tensorOp.get("tensorOp")? as usize];
        let (a, b, c) = (aDesc.tensor("aDesc")?, bDesc.tensor("bDesc")?, cDesc.tensor("cDesc")?);
        let (inputs, output) = ([A.input("A", &a)?, B.input("B", &b)?, Input::NONE], C.output("C", &c)?);
        let coefficients = [alpha1.factor("alpha1", &c)?, alpha2.factor("alpha2", &c)?, 0.0];
        let args = ElementwiseArgs { inputs, output, alpha: 1.0, beta: beta.factor("beta", &c)?, coefficients };
        context.run(Elementwise::binary(op, &a, &b, &c)?, &args)
    })
}

/// `y = alpha * (y + b) + beta * y`, so alpha 1 and beta 0 add the bias. `b` repeats along its dimensions of length 1.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForwardBias(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    bDesc: miopenTensorDescriptor_t,
    b: In<c_void>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, b) = (handle.get("handle")?, b.described("b", bDesc)?);
        let Described { tensor: y, buffer: output } = y.described("y", yDesc)?;
        let (alpha, beta) = (alpha.factor("alpha", &y)?, beta.factor("beta", &y)?);
        let (inputs, coefficients) = ([*output, b.buffer, Input::NONE], [alpha + beta, alpha, 0.0]);
        let problem =
            Elementwise::binary(BinaryOp::Add, &y, &b, &y).map_err(|error| error.about("y is A and C, b is B"))?;
        context.run(problem, &ElementwiseArgs { inputs, output, alpha: 1.0, beta: 0.0, coefficients })
    })
}
