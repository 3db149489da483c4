//! GLU, and the gradients of PReLU.

use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs, Formula};
use anyroc_core::ops::formula_sum::{FormulaSum, FormulaSumArgs};
use anyroc_core::tensor::{Dims, Input, Tensor};

use super::operands::{Sequence, check_disjoint, dimension, no_workspace, slice};
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// The first half of a tensor along `dim`, and the bytes from there to the second.
fn halves(name: &str, tensor: &Tensor, dim: usize) -> Result<(Tensor, usize)> {
    let len = tensor.lens()[dim];
    ensure!(len.is_multiple_of(2), InvalidSize, "{name} has length {len} in dimension {dim}, which has no halves");
    slice(tensor, dim, [len / 2, len / 2, 1])
}

/// PReLU's weights, or their gradients, with a dimension for each of `x`.
fn along_channels(name: &str, weight: &Tensor, x: &Tensor) -> Result<Tensor> {
    let channels = x.lens().get(1).copied().filter(|_| weight.elements() > 1).unwrap_or(1);
    let lens: Dims = (0..x.rank()).map(|dim| if dim == 1 { channels } else { 1 }).collect();
    let layout = weight.reshaped(&lens).ok_or_else(|| {
        error!(InvalidSize, "{name} has lengths {:?}, but needs one element, or one for each channel", weight.lens())
    })?;
    Ok(Tensor { layout, ..*weight })
}

/// `output = a * sigmoid(b)`, where `a` and `b` are the halves of `input` along `dim`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGLUForward(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    outputDesc: miopenTensorDescriptor_t,
    output: Out<c_void>,
    dim: u32,
) -> miopenStatus_t {
    guard(|| {
        let (context, x) = (handle.get("handle")?, input.described("input", inputDesc)?);
        let y = output.described("output", outputDesc)?;
        let (half, offset) = halves("input", &x, dimension(dim, &x)?)?;
        let problem = Elementwise::formula(Formula::Glu, &[("half of input", &half); 2], ("output", &y))?;
        context.run(problem, &ElementwiseArgs::plain([x.buffer, x.buffer.skip(offset), Input::NONE], y.buffer))
    })
}

/// The gradient of `miopenGLUForward`. `inputGrad` must be disjoint from the inputs.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGLUBackward(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    outputGradDesc: miopenTensorDescriptor_t,
    outputGrad: In<c_void>,
    inputGradDesc: miopenTensorDescriptor_t,
    inputGrad: Out<c_void>,
    dim: u32,
) -> miopenStatus_t {
    guard(|| {
        let (context, x) = (handle.get("handle")?, input.described("input", inputDesc)?);
        let dy = outputGrad.described("outputGrad", outputGradDesc)?;
        let dx = inputGrad.described("inputGrad", inputGradDesc)?;
        ensure!(
            dx.lens() == x.lens(),
            InvalidSize,
            "inputGrad has lengths {:?}, but input has {:?}",
            dx.lens(),
            x.lens()
        );
        dx.check_writable("inputGrad")?;
        check_disjoint(("inputGrad", &dx), &[("input", &x, x.buffer), ("outputGrad", &dy, dy.buffer)])?;
        let dim = dimension(dim, &x)?;
        let ((x_half, to_b), (dx_half, to_db)) = (halves("input", &x, dim)?, halves("inputGrad", &dx, dim)?);
        let (gradient, half) = (("outputGrad", &dy.tensor), ("half of input", &x_half));
        let (output, b) = (("half of inputGrad", &dx_half), x.buffer.skip(to_b));

        let mut sequence = Sequence::new(&context);
        let args = ElementwiseArgs::plain([dy.buffer, b, Input::NONE], dx.buffer);
        sequence.add(Elementwise::formula(Formula::Glu, &[gradient, half], output)?, args)?;
        let args = ElementwiseArgs::plain([dy.buffer, x.buffer, b], dx.buffer.skip(to_db));
        sequence.add(Elementwise::formula(Formula::GluGateGradient, &[gradient, half, half], output)?, args)?;
        sequence.run()
    })
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetPReLUBackwardWorkspaceSize(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    weightDesc: miopenTensorDescriptor_t,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| no_workspace(handle, &[("inputDesc", inputDesc), ("weightDesc", weightDesc)], sizeInBytes))
}

/// The gradients of `x > 0 ? x : weight * x`, with one weight, or one for each index of dimension 1.
///
/// `dinput` may be `input` or `doutput`. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenPReLUBackward(
    handle: miopenHandle_t,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    doutputDesc: miopenTensorDescriptor_t,
    doutput: In<c_void>,
    dinputDesc: miopenTensorDescriptor_t,
    dinput: Out<c_void>,
    dweightDesc: miopenTensorDescriptor_t,
    dweight: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, x) = (handle.get("handle")?, input.described("input", inputDesc)?);
        let (w, dy) = (weight.described("weight", weightDesc)?, doutput.described("doutput", doutputDesc)?);
        let (dx, dw) = (dinput.described("dinput", dinputDesc)?, dweight.described("dweight", dweightDesc)?);
        let (count, wanted) = (dw.elements(), w.elements());
        ensure!(count == wanted, InvalidSize, "dweight has {count} elements, but weight has {wanted}");
        let inputs = [("input", &*x, x.buffer), ("weight", &w, w.buffer), ("doutput", &dy, dy.buffer)];
        check_disjoint(("dweight", &dw), &inputs)
            .and(check_disjoint(("dweight", &dw), &[("dinput", &dx, *dx.buffer)]))?;
        let slopes = along_channels("weight", &w, &x)?;
        let slopes = Tensor { layout: slopes.broadcast_to(x.lens()).expect("each length is 1 or that of x"), ..slopes };
        let (gradient, data) = (("doutput", &dy.tensor), ("input", &x.tensor));

        // The weights come first, since the other pass may overwrite what they read.
        let mut sequence = Sequence::new(&context);
        let sums = along_channels("dweight", &dw, &x)?;
        let problem = FormulaSum::new(Formula::PreluSlopeGradient, [gradient, data], ("dweight", &sums))?;
        sequence.add(problem, FormulaSumArgs { inputs: [dy.buffer, x.buffer], output: dw.buffer, alpha: 1.0 })?;
        let problem =
            Elementwise::formula(Formula::PreluGradient, &[gradient, data, ("weight", &slopes)], ("dinput", &dx))?;
        sequence.add(problem, ElementwiseArgs::plain([dy.buffer, x.buffer, w.buffer], dx.buffer))?;
        sequence.run()
    })
}
