//! Layer, add-layer, group and T5 (RMS) norm.

use anyroc_core::ops::norm::{Kind, Norm, NormArgs};
use anyroc_core::tensor::{Input, Output};

use super::operands::{Read, input, no_workspace, optional_input, optional_output, output, unzip};
use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use miopenNormMode_t::*;

/// Whether a norm has a weight and a bias. Each function has one mode without them, and uses them in all the others.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum miopenNormMode_t {
    /// Layer or group norm without them, despite the name.
    MIOPEN_ELEMENTWISE_AFFINE = 0,
    MIOPEN_WEIGHT_BIAS = 1,
    /// Add-layer norm without them.
    MIOPEN_ELEMENTWISE_AFFINE_FUSED_ADD = 2,
    MIOPEN_WEIGHT_BIAS_FUSED_ADD = 3,
    /// T5 norm without a weight.
    MIOPEN_ELEMENTWISE_AFFINE_T5 = 4,
    MIOPEN_WEIGHT_BIAS_T5 = 5,
}

/// The weight and the bias, unless `mode` is the function's `plain` one.
fn parameters(
    mode: Enum<miopenNormMode_t>,
    plain: miopenNormMode_t,
    weight: Read,
    bias: Option<Read>,
) -> Result<[Option<Described<Input>>; 2]> {
    if mode.get("mode")? == plain {
        return Ok([None, None]);
    }
    Ok([input("weight", weight)?, bias.map_or(Ok(None), |bias| optional_input("bias", bias))?])
}

fn layer(normalized_dim: i32) -> Result<Kind> {
    Ok(Kind::Layer { first_dim: at_least(0, "normalized_dim", normalized_dim)? })
}

fn rms(xDesc: miopenTensorDescriptor_t) -> Result<Kind> {
    Ok(Kind::Rms { first_dim: xDesc.tensor("xDesc")?.rank() - 1 })
}

fn run(
    handle: miopenHandle_t,
    kind: Kind,
    inputs: [Option<Described<Input>>; 7],
    outputs: [Option<Described<Output>>; 3],
    epsilon: f32,
) -> Result<()> {
    let (tensors, buffers) = unzip(inputs, outputs);
    handle.get("handle")?.run(Norm::new(kind, tensors)?, &NormArgs { buffers, epsilon: epsilon.into() })
}

/// `y = (x - mean) * rstd * weight + bias` over the dimensions from `normalized_dim` on. `y` may be `x`.
///
/// `rstd` is `1 / sqrt(variance + epsilon)`. `bias`, `mean` and `rstd` may be null. Parameters and statistics may have
/// another float type than `x`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenLayerNormForward(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    epsilon: f32,
    normalized_dim: i32,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    meanDesc: miopenTensorDescriptor_t,
    mean: Out<c_void>,
    rstdDesc: miopenTensorDescriptor_t,
    rstd: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let [weight, bias] = parameters(mode, MIOPEN_ELEMENTWISE_AFFINE, (weightDesc, weight), Some((biasDesc, bias)))?;
        let (mean, rstd) = (optional_output("mean", (meanDesc, mean))?, optional_output("rstd", (rstdDesc, rstd))?);
        let inputs = [input("x", (xDesc, x))?, None, None, weight, bias, None, None];
        run(handle, layer(normalized_dim)?, inputs, [output("y", (yDesc, y))?, mean, rstd], epsilon)
    })
}

/// `miopenLayerNormForward` of `x + x2`. The sum is not stored.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenAddLayerNormForward(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    x2Desc: miopenTensorDescriptor_t,
    x2: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    epsilon: f32,
    normalized_dim: i32,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    meanDesc: miopenTensorDescriptor_t,
    mean: Out<c_void>,
    rstdDesc: miopenTensorDescriptor_t,
    rstd: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let plain = MIOPEN_ELEMENTWISE_AFFINE_FUSED_ADD;
        let [weight, bias] = parameters(mode, plain, (weightDesc, weight), Some((biasDesc, bias)))?;
        let (mean, rstd) = (optional_output("mean", (meanDesc, mean))?, optional_output("rstd", (rstdDesc, rstd))?);
        let inputs = [input("x", (xDesc, x))?, input("x2", (x2Desc, x2))?, None, weight, bias, None, None];
        run(handle, layer(normalized_dim)?, inputs, [output("y", (yDesc, y))?, mean, rstd], epsilon)
    })
}

/// `miopenLayerNormForward` over each group of a sample's channels, with a weight and a bias for each channel.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGroupNormForward(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    num_groups: u64,
    epsilon: f32,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    meanDesc: miopenTensorDescriptor_t,
    mean: Out<c_void>,
    rstdDesc: miopenTensorDescriptor_t,
    rstd: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let [weight, bias] = parameters(mode, MIOPEN_ELEMENTWISE_AFFINE, (weightDesc, weight), Some((biasDesc, bias)))?;
        let (mean, rstd) = (optional_output("mean", (meanDesc, mean))?, optional_output("rstd", (rstdDesc, rstd))?);
        let inputs = [input("x", (xDesc, x))?, None, None, weight, bias, None, None];
        let kind = Kind::Group { groups: at_least(1, "num_groups", num_groups)? };
        run(handle, kind, inputs, [output("y", (yDesc, y))?, mean, rstd], epsilon)
    })
}

/// RMS norm over the last dimension: `y = x * rstd * weight`, with `rstd = 1 / sqrt(mean(x * x) + epsilon)`, which may
/// be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenT5LayerNormForward(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    epsilon: f32,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    rstdDesc: miopenTensorDescriptor_t,
    rstd: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let [weight, _] = parameters(mode, MIOPEN_ELEMENTWISE_AFFINE_T5, (weightDesc, weight), None)?;
        let inputs = [input("x", (xDesc, x))?, None, None, weight, None, None, None];
        let outputs = [output("y", (yDesc, y))?, None, optional_output("rstd", (rstdDesc, rstd))?];
        run(handle, rms(xDesc)?, inputs, outputs, epsilon)
    })
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetLayerNormBackwardWorkspaceSize(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    dyDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    weightDesc: miopenTensorDescriptor_t,
    meanDesc: miopenTensorDescriptor_t,
    rstdDesc: miopenTensorDescriptor_t,
    normalized_dim: i32,
    dxDesc: miopenTensorDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    dbDesc: miopenTensorDescriptor_t,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        mode.get("mode")?;
        layer(normalized_dim)?;
        no_workspace(
            handle,
            &[
                ("dyDesc", dyDesc),
                ("xDesc", xDesc),
                ("weightDesc", weightDesc),
                ("meanDesc", meanDesc),
                ("rstdDesc", rstdDesc),
                ("dxDesc", dxDesc),
                ("dwDesc", dwDesc),
                ("dbDesc", dbDesc),
            ],
            sizeInBytes,
        )
    })
}

/// The gradients of `miopenLayerNormForward`, from the statistics that it saved. `dx` may be `x` or `dy`.
///
/// `dw` and `db` are overwritten in every mode, unless they are null. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenLayerNormBackward(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    meanDesc: miopenTensorDescriptor_t,
    mean: In<c_void>,
    rstdDesc: miopenTensorDescriptor_t,
    rstd: In<c_void>,
    normalized_dim: i32,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    dwDesc: miopenTensorDescriptor_t,
    dw: Out<c_void>,
    dbDesc: miopenTensorDescriptor_t,
    db: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let [weight, _] = parameters(mode, MIOPEN_ELEMENTWISE_AFFINE, (weightDesc, weight), None)?;
        let (mean, rstd) = (input("mean", (meanDesc, mean))?, input("rstd", (rstdDesc, rstd))?);
        let inputs = [input("x", (xDesc, x))?, None, input("dy", (dyDesc, dy))?, weight, None, mean, rstd];
        let (dw, db) = (optional_output("dw", (dwDesc, dw))?, optional_output("db", (dbDesc, db))?);
        run(handle, layer(normalized_dim)?, inputs, [output("dx", (dxDesc, dx))?, dw, db], 0.0)
    })
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetT5LayerNormBackwardWorkspaceSize(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    dyDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    weightDesc: miopenTensorDescriptor_t,
    rstdDesc: miopenTensorDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        mode.get("mode")?;
        no_workspace(
            handle,
            &[
                ("dyDesc", dyDesc),
                ("xDesc", xDesc),
                ("weightDesc", weightDesc),
                ("rstdDesc", rstdDesc),
                ("dxDesc", dxDesc),
                ("dwDesc", dwDesc),
            ],
            sizeInBytes,
        )
    })
}

/// The gradients of `miopenT5LayerNormForward`, as `miopenLayerNormBackward` gives them.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenT5LayerNormBackward(
    handle: miopenHandle_t,
    mode: Enum<miopenNormMode_t>,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    rstdDesc: miopenTensorDescriptor_t,
    rstd: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    dwDesc: miopenTensorDescriptor_t,
    dw: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let [weight, _] = parameters(mode, MIOPEN_ELEMENTWISE_AFFINE_T5, (weightDesc, weight), None)?;
        let (dy, rstd) = (input("dy", (dyDesc, dy))?, input("rstd", (rstdDesc, rstd))?);
        let inputs = [input("x", (xDesc, x))?, None, dy, weight, None, None, rstd];
        let outputs = [output("dx", (dxDesc, dx))?, optional_output("dw", (dwDesc, dw))?, None];
        run(handle, rms(xDesc)?, inputs, outputs, 0.0)
    })
}
