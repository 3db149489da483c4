//! Operations on whole tensors: transform, set and scale.

use anyroc_core::ops::copy::{Contiguous, ContiguousArgs, Fill, FillArgs};
use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs};
use anyroc_core::tensor::{DataType, Dims, Input, Layout, Output, Tensor};

use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::MiopenContext;

/// `y = alpha * x + beta * y`, between any two layouts of equal lengths, and any two types.
///
/// The scalars have the tensors' type, or are floats if the two types differ. Between int8 tensors of three or more
/// dimensions they are floats too, and a plain copy may pad the channels with zeros to a multiple of 4, or drop them.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenTransformTensor(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, x, y) = (handle.get("handle")?, x.described("x", xDesc)?, y.described("y", yDesc)?);
        let scalar_type = if x.data_type != y.data_type || is_int8_image(&x) { DataType::F32 } else { x.data_type };
        transform(&context, alpha.number("alpha", scalar_type)?, &x, beta.number("beta", scalar_type)?, &y)
    })
}

/// Sets every element of `y` to `*alpha`, which has the tensor's type.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetTensor(
    handle: miopenHandle_t,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    alpha: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, y) = (handle.get("handle")?, y.described("y", yDesc)?);
        context.run(Fill::new(&y)?, &FillArgs { bits: alpha.bits("alpha", y.data_type)?, y: y.buffer })
    })
}

/// Multiplies every element of `y` by `*alpha`, which has the tensor's type.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenScaleTensor(
    handle: miopenHandle_t,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    alpha: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, y) = (handle.get("handle")?, y.described("y", yDesc)?);
        let x = Described { tensor: y.tensor, buffer: *y.buffer };
        transform(&context, alpha.number("alpha", y.data_type)?, &x, 0.0, &y)
    })
}

fn transform(
    context: &MiopenContext,
    alpha: f64,
    x: &Described<Input>,
    beta: f64,
    y: &Described<Output>,
) -> Result<()> {
    if (alpha, beta) != (1.0, 0.0) || x.data_type != y.data_type {
        let inputs = [x.buffer, Input::NONE, Input::NONE];
        let args = ElementwiseArgs { inputs, output: y.buffer, alpha, beta, coefficients: [0.0; 3] };
        context.run(Elementwise::convert(x, y)?, &args)
    } else if is_int8_image(x) && x.rank() == y.rank() && x.lens()[1] != y.lens()[1] {
        repad_channels(context, x, y)
    } else {
        context.run(Contiguous::new(x, y)?, &ContiguousArgs { x: x.buffer, y: y.buffer })
    }
}

fn is_int8_image(tensor: &Tensor) -> bool {
    tensor.data_type == DataType::I8 && tensor.rank() >= 3
}

/// MIOpen's way to and from the channel counts that its int8 convolutions want.
fn repad_channels(context: &MiopenContext, x: &Described<Input>, y: &Described<Output>) -> Result<()> {
    let (from, to) = (x.lens()[1], y.lens()[1]);
    ensure!(
        if from < to { to == from.next_multiple_of(4) } else { from % 4 == 0 },
        InvalidSize,
        "x has {from} channels and y has {to}, but int8 channels are padded only to or from a multiple of 4"
    );
    let with_channels = |tensor: &Tensor, channels| {
        let mut lens: Dims = tensor.lens().iter().copied().collect();
        lens[1] = channels;
        Layout::new(&lens, tensor.strides()).map(|layout| Tensor { layout, ..*tensor })
    };
    y.check_writable("y")?;
    let copy = Contiguous::new(&with_channels(x, from.min(to))?, &with_channels(y, from.min(to))?)?;
    context.run(copy, &ContiguousArgs { x: x.buffer, y: y.buffer })?;
    if from < to {
        let padding = FillArgs { bits: 0, y: y.buffer.skip(from * y.strides()[1]) };
        context.run(Fill::new(&with_channels(y, to - from)?)?, &padding)?;
    }
    Ok(())
}
