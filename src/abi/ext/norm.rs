//! Layer, RMS and group norm behind one pair of calls, with the gradients that MIOpen lacks.

use anyroc_core::ops::norm::{Kind, Norm, NormArgs};

use crate::abi::miopen::operands::{input, optional_input, optional_output, output, unzip};
use crate::abi::miopen::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// Which elements share their statistics, given a number `split`.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum anyroc_norm_t {
    /// Those of the dimensions from `split` on.
    ANYROC_NORM_LAYER = 0,
    /// The same, with the mean taken to be 0.
    ANYROC_NORM_RMS = 1,
    /// Each of `split` groups of a sample's channels. The weight and the bias go by channel.
    ANYROC_NORM_GROUP = 2,
}

fn kind_of(kind: Enum<anyroc_norm_t>, split: c_int) -> Result<Kind> {
    Ok(match kind.get("kind")? {
        anyroc_norm_t::ANYROC_NORM_LAYER => Kind::Layer { first_dim: at_least(0, "split", split)? },
        anyroc_norm_t::ANYROC_NORM_RMS => Kind::Rms { first_dim: at_least(0, "split", split)? },
        anyroc_norm_t::ANYROC_NORM_GROUP => Kind::Group { groups: at_least(1, "split", split)? },
    })
}

/// `y = (x - mean) * rstd * weight + bias`, with `rstd = 1 / sqrt(variance + epsilon)`. `y` may be `x`.
///
/// `weight`, `bias`, `mean` and `rstd` may be null, though a bias needs a weight. They may have any float type.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_norm_forward(
    handle: miopenHandle_t,
    kind: Enum<anyroc_norm_t>,
    split: c_int,
    epsilon: f64,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    weightDesc: miopenTensorDescriptor_t,
    weight: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    meanDesc: miopenTensorDescriptor_t,
    mean: Out<c_void>,
    rstdDesc: miopenTensorDescriptor_t,
    rstd: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let weight = optional_input("weight", (weightDesc, weight))?;
        let inputs =
            [input("x", (xDesc, x))?, None, None, weight, optional_input("bias", (biasDesc, bias))?, None, None];
        let (mean, rstd) = (optional_output("mean", (meanDesc, mean))?, optional_output("rstd", (rstdDesc, rstd))?);
        let (tensors, buffers) = unzip(inputs, [output("y", (yDesc, y))?, mean, rstd]);
        handle.get("handle")?.run(Norm::new(kind_of(kind, split)?, tensors)?, &NormArgs { buffers, epsilon })
    })
}

/// Overwrites `dx`, `dw` and `db` with the gradients of `anyroc_norm_forward`, from the statistics that it saved.
///
/// `weight`, `dw` and `db` may be null. RMS norm ignores `mean`. `dx` may be `x` or `dy`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_norm_backward(
    handle: miopenHandle_t,
    kind: Enum<anyroc_norm_t>,
    split: c_int,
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
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    dwDesc: miopenTensorDescriptor_t,
    dw: Out<c_void>,
    dbDesc: miopenTensorDescriptor_t,
    db: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let kind = kind_of(kind, split)?;
        let mean = if matches!(kind, Kind::Rms { .. }) { None } else { input("mean", (meanDesc, mean))? };
        let (weight, rstd) = (optional_input("weight", (weightDesc, weight))?, input("rstd", (rstdDesc, rstd))?);
        let inputs = [input("x", (xDesc, x))?, None, input("dy", (dyDesc, dy))?, weight, None, mean, rstd];
        let (dw, db) = (optional_output("dw", (dwDesc, dw))?, optional_output("db", (dbDesc, db))?);
        let (tensors, buffers) = unzip(inputs, [output("dx", (dxDesc, dx))?, dw, db]);
        handle.get("handle")?.run(Norm::new(kind, tensors)?, &NormArgs { buffers, epsilon: 0.0 })
    })
}
