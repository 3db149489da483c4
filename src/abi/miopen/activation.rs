//! Activation descriptors and the two passes.

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs};
use anyroc_core::tensor::Input;

use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::ActivationDescriptor;

/// An activation function with its coefficients a, b and g.
pub type miopenActivationDescriptor_t = Token<ActivationDescriptor>;

/// An activation function. The descriptor's `activAlpha`, `activBeta` and `activGamma` are a, b and g.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenActivationMode_t {
    /// x
    miopenActivationPASTHRU = 0,
    /// 1 / (1 + exp(-x))
    miopenActivationLOGISTIC = 1,
    /// b * tanh(a * x)
    miopenActivationTANH = 2,
    /// max(x, 0), with NaN passed on
    miopenActivationRELU = 3,
    /// log(1 + exp(x))
    miopenActivationSOFTRELU = 4,
    /// |x|
    miopenActivationABS = 5,
    /// pow(a + b * x, g), or 0 where the base is not positive
    miopenActivationPOWER = 6,
    /// min(a, max(x, 0))
    miopenActivationCLIPPEDRELU = 7,
    /// x where it is positive, else a * x
    miopenActivationLEAKYRELU = 8,
    /// x where it is positive, else a * (exp(x) - 1)
    miopenActivationELU = 9,
    /// max(a, min(b, x))
    miopenActivationCLAMP = 10,
}

impl miopenActivationMode_t {
    pub fn activation(self) -> Activation {
        Activation::ALL[self as usize]
    }

    pub fn of(activation: Activation) -> Result<Self> {
        let own = Self::VARIANTS.get(activation as usize).copied();
        own.ok_or_else(|| error!(Unsupported, "the activation is {activation:?}, for which MIOpen has no mode"))
    }
}

/// Makes a descriptor of the identity function.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateActivationDescriptor(
    activDesc: Out<miopenActivationDescriptor_t>,
) -> miopenStatus_t {
    guard(|| activDesc.create("activDesc", ActivationDescriptor::default()))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyActivationDescriptor(activDesc: miopenActivationDescriptor_t) -> miopenStatus_t {
    guard_release(|| activDesc.destroy("activDesc"))
}

/// Chooses the function and its coefficients.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetActivationDescriptor(
    activDesc: miopenActivationDescriptor_t,
    mode: Enum<miopenActivationMode_t>,
    activAlpha: f64,
    activBeta: f64,
    activGamma: f64,
) -> miopenStatus_t {
    guard(|| {
        let (mode, coefficients) = (mode.get("mode")?.activation(), [activAlpha, activBeta, activGamma]);
        activDesc.set("activDesc", ActivationDescriptor { mode, coefficients })
    })
}

/// Reads back a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetActivationDescriptor(
    activDesc: miopenActivationDescriptor_t,
    mode: Out<miopenActivationMode_t>,
    activAlpha: Out<f64>,
    activBeta: Out<f64>,
    activGamma: Out<f64>,
) -> miopenStatus_t {
    guard(|| {
        let (descriptor, mode) = (activDesc.get("activDesc")?, mode.checked("mode")?);
        let own = miopenActivationMode_t::of(descriptor.mode)?;
        let names = ["activAlpha", "activBeta", "activGamma"];
        Out::write_each(names, [activAlpha, activBeta, activGamma], descriptor.coefficients)?;
        mode.set(own);
        Ok(())
    })
}

/// `y = alpha * f(x) + beta * y`. `y` may be `x`. The scalars are floats, or doubles for double tensors.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenActivationForward(
    handle: miopenHandle_t,
    activDesc: miopenActivationDescriptor_t,
    alpha: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, ActivationDescriptor { mode, coefficients }) =
            (handle.get("handle")?, activDesc.get("activDesc")?);
        let (x, y) = (x.described("x", xDesc)?, y.described("y", yDesc)?);
        let (alpha, beta) = (alpha.factor("alpha", &y)?, beta.factor("beta", &y)?);
        let inputs = [x.buffer, Input::NONE, Input::NONE];
        let args = ElementwiseArgs { inputs, output: y.buffer, alpha, beta, coefficients };
        context.run(Elementwise::activation(mode, &x, &y)?, &args)
    })
}

/// `dx = alpha * dy * f'(x) + beta * dx`, where `y` is `f(x)`. `dx` may be any of the inputs.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenActivationBackward(
    handle: miopenHandle_t,
    activDesc: miopenActivationDescriptor_t,
    alpha: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, ActivationDescriptor { mode, coefficients }) =
            (handle.get("handle")?, activDesc.get("activDesc")?);
        let (y, dy) = (y.described("y", yDesc)?, dy.described("dy", dyDesc)?);
        let (x, dx) = (x.described("x", xDesc)?, dx.described("dx", dxDesc)?);
        let (alpha, beta) = (alpha.factor("alpha", &dx)?, beta.factor("beta", &dx)?);
        let inputs = [dy.buffer, x.buffer, y.buffer];
        let args = ElementwiseArgs { inputs, output: dx.buffer, alpha, beta, coefficients };
        context.run(Elementwise::activation_gradient(mode, &dy, &x, &y, &dx)?, &args)
    })
}
