//! Rotary position embedding.

use anyroc_core::ops::rope::Rope;
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::tensor::{Input, Output};

use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

fn run(
    handle: miopenHandle_t,
    is_backward: bool,
    inputs: [Described<Input>; 3],
    output: Described<Output>,
) -> Result<()> {
    let problem = Rope::new(is_backward, inputs.each_ref().map(|input| &input.tensor), &output)?;
    handle.get("handle")?.run(problem, &Buffers { inputs: inputs.map(|input| input.buffer), outputs: [output.buffer] })
}

/// `y = x * cos + (-x1, x0) * sin` for each adjacent pair `(x0, x1)`. `y` may be `x`.
///
/// `cos` and `sin` have a value for each element, and repeat over the elements of `x` in row-major order.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRoPEForward(
    handle: miopenHandle_t,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    cosDesc: miopenTensorDescriptor_t,
    cos: In<c_void>,
    sinDesc: miopenTensorDescriptor_t,
    sin: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let inputs = [x.described("x", xDesc)?, cos.described("cos", cosDesc)?, sin.described("sin", sinDesc)?];
        run(handle, false, inputs, y.described("y", yDesc)?)
    })
}

/// The gradient of `miopenRoPEForward`. `dx` may be `dy`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRoPEBackward(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    cosDesc: miopenTensorDescriptor_t,
    cos: In<c_void>,
    sinDesc: miopenTensorDescriptor_t,
    sin: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let inputs = [dy.described("dy", dyDesc)?, cos.described("cos", cosDesc)?, sin.described("sin", sinDesc)?];
        run(handle, true, inputs, dx.described("dx", dxDesc)?)
    })
}
