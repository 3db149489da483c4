//! The soft-margin and multi-margin losses.

use std::ffi::c_long;

use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs, Formula};
use anyroc_core::ops::formula_sum::{FormulaSum, FormulaSumArgs};
use anyroc_core::ops::multi_margin::{MultiMargin, MultiMarginArgs};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::tensor::{Input, Layout, MAX_RANK, Tensor};

use super::operands::no_workspace;
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use miopenLossReductionMode_t::*;

/// Whether a loss is given for each element or sample, or as one number.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum miopenLossReductionMode_t {
    MIOPEN_LOSS_REDUCTION_NONE = 0,
    MIOPEN_LOSS_REDUCTION_SUM = 1,
    MIOPEN_LOSS_REDUCTION_MEAN = 2,
}

/// What each of `count` losses is multiplied by.
fn scale(reduction: miopenLossReductionMode_t, count: usize) -> f64 {
    if reduction == MIOPEN_LOSS_REDUCTION_MEAN { 1.0 / count as f64 } else { 1.0 }
}

/// A tensor's first element, repeated to fill `lens`.
fn repeated(tensor: &Tensor, lens: &[usize]) -> Result<Tensor> {
    Ok(Tensor { layout: Layout::new(lens, &[0; MAX_RANK][..lens.len()])?, ..*tensor })
}

fn is_squared(p: c_long) -> Result<bool> {
    ensure!(p == 1 || p == 2, InvalidValue, "p is {p}, but must be 1 or 2");
    Ok(p == 2)
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetSoftMarginLossForwardWorkspaceSize(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    targetDesc: miopenTensorDescriptor_t,
    outputDesc: miopenTensorDescriptor_t,
    reduction: Enum<miopenLossReductionMode_t>,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        reduction.get("reduction")?;
        no_workspace(
            handle,
            &[("inputDesc", inputDesc), ("targetDesc", targetDesc), ("outputDesc", outputDesc)],
            sizeInBytes,
        )
    })
}

/// `log(1 + exp(-input * target))` for each element, or the sum or the mean of those. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSoftMarginLossForward(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    targetDesc: miopenTensorDescriptor_t,
    target: In<c_void>,
    outputDesc: miopenTensorDescriptor_t,
    output: Out<c_void>,
    reduction: Enum<miopenLossReductionMode_t>,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (context, reduction) = (handle.get("handle")?, reduction.get("reduction")?);
        let (x, t) = (input.described("input", inputDesc)?, target.described("target", targetDesc)?);
        let (y, inputs) = (output.described("output", outputDesc)?, [("input", &x.tensor), ("target", &t.tensor)]);
        if reduction == MIOPEN_LOSS_REDUCTION_NONE {
            let problem = Elementwise::formula(Formula::SoftMargin, &inputs, ("output", &y))?;
            return context.run(problem, &ElementwiseArgs::plain([x.buffer, t.buffer, Input::NONE], y.buffer));
        }
        ensure!(y.elements() == 1, InvalidSize, "output has lengths {:?}, but a reduced loss is one number", y.lens());
        let total = repeated(&y, &[1; MAX_RANK][..x.rank()])?;
        let args =
            FormulaSumArgs { inputs: [x.buffer, t.buffer], output: y.buffer, alpha: scale(reduction, x.elements()) };
        context.run(FormulaSum::new(Formula::SoftMargin, inputs, ("output", &total))?, &args)
    })
}

/// The gradient of `miopenSoftMarginLossForward`. `doutput` has the lengths of `input`, or just one element.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSoftMarginLossBackward(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    targetDesc: miopenTensorDescriptor_t,
    target: In<c_void>,
    doutputDesc: miopenTensorDescriptor_t,
    doutput: In<c_void>,
    dinputDesc: miopenTensorDescriptor_t,
    dinput: Out<c_void>,
    reduction: Enum<miopenLossReductionMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let (context, reduction) = (handle.get("handle")?, reduction.get("reduction")?);
        let (x, t) = (input.described("input", inputDesc)?, target.described("target", targetDesc)?);
        let (dy, dx) = (doutput.described("doutput", doutputDesc)?, dinput.described("dinput", dinputDesc)?);
        let gradient = if dy.elements() == 1 { repeated(&dy, x.lens())? } else { dy.tensor };
        let inputs = [("doutput", &gradient), ("input", &x), ("target", &t)];
        let problem = Elementwise::formula(Formula::SoftMarginGradient, &inputs, ("dinput", &dx))?;
        let args = ElementwiseArgs::plain([dy.buffer, x.buffer, t.buffer], dx.buffer);
        context.run(problem, &ElementwiseArgs { alpha: scale(reduction, x.elements()), ..args })
    })
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetMultiMarginLossForwardWorkspaceSize(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    targetDesc: miopenTensorDescriptor_t,
    weightDesc: miopenTensorDescriptor_t,
    outputDesc: miopenTensorDescriptor_t,
    p: c_long,
    _margin: f32,
    reduction: Enum<miopenLossReductionMode_t>,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        reduction.get("reduction")?;
        is_squared(p)?;
        no_workspace(
            handle,
            &[
                ("inputDesc", inputDesc),
                ("targetDesc", targetDesc),
                ("weightDesc", weightDesc),
                ("outputDesc", outputDesc),
            ],
            sizeInBytes,
        )
    })
}

/// PyTorch's multi-class hinge loss of `input`, which has samples and classes. `target` is int64, and `p` is 1 or 2.
///
/// A sample whose target is not a class adds nothing to a sum, and has its own output left as it was. The workspace may
/// be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenMultiMarginLossForward(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    targetDesc: miopenTensorDescriptor_t,
    target: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    outputDesc: miopenTensorDescriptor_t,
    output: Out<c_void>,
    p: c_long,
    margin: f32,
    reduction: Enum<miopenLossReductionMode_t>,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (context, reduction) = (handle.get("handle")?, reduction.get("reduction")?);
        let (x, t) = (input.described("input", inputDesc)?, target.described("target", targetDesc)?);
        let (w, y) = (weight.described("weight", weightDesc)?, output.described("output", outputDesc)?);
        let problem = MultiMargin::new([&x, &t, &w], &y, is_squared(p)?, reduction != MIOPEN_LOSS_REDUCTION_NONE)?;
        let buffers = Buffers { inputs: [x.buffer, t.buffer, w.buffer], outputs: [y.buffer] };
        let scale = scale(reduction, problem.samples);
        context.run(problem, &MultiMarginArgs { buffers, margin: margin.into(), scale })
    })
}
