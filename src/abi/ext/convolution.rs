//! Convolution with an epilogue whose parts are all optional, and the activations that MIOpen has no mode for.

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::convolution::ConvolutionArgs;
use anyroc_core::ops::epilogue::EpilogueArgs;
use anyroc_core::ops::fused::{FusedConvolution, FusedConvolutionArgs};
use anyroc_core::solver::Task;
use anyroc_core::tensor::Input;

use super::weights::{WeightsOperand, anyroc_weights_t};
use crate::abi::miopen::operands::{Read, Written, optional_input};
use crate::abi::miopen::{
    miopenActivationDescriptor_t, miopenConvolutionDescriptor_t, miopenHandle_t, miopenStatus_t,
    miopenTensorDescriptor_t,
};
use crate::abi::prelude::*;
use crate::handles::{ActivationDescriptor, MiopenContext};

/// What ends a convolution or a matmul. Each passes NaN on.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum anyroc_activation_t {
    ANYROC_ACTIVATION_NONE = 0,
    ANYROC_ACTIVATION_RELU = 1,
    /// min(max(x, 0), 6)
    ANYROC_ACTIVATION_RELU6 = 2,
    /// x times the standard normal distribution function of x
    ANYROC_ACTIVATION_GELU = 3,
    /// GELU's approximation by tanh
    ANYROC_ACTIVATION_GELU_TANH = 4,
    /// x / (1 + exp(-x))
    ANYROC_ACTIVATION_SILU = 5,
}

impl Enum<anyroc_activation_t> {
    /// With its coefficients, of which only the clipped ReLU reads one.
    pub(super) fn function(self) -> Result<(Activation, [f64; 3])> {
        use Activation::{ClippedRelu, Gelu, GeluTanh, Identity, Relu, Silu};
        Ok(([Identity, Relu, ClippedRelu, Gelu, GeluTanh, Silu][self.get("activation")? as usize], [6.0, 0.0, 0.0]))
    }
}

/// `y = activation(convolution(x, w) + bias + z)`. `bias` and `z` may be null, and `z` may be `y`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_convolution(
    handle: miopenHandle_t,
    convDesc: miopenConvolutionDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    zDesc: miopenTensorDescriptor_t,
    z: In<c_void>,
    activation: Enum<anyroc_activation_t>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, w) = (handle.get("handle")?, (w.described("w", wDesc)?, None));
        convolve(&context, convDesc, w, [(xDesc, x), (biasDesc, bias), (zDesc, z)], activation, (yDesc, y))
    })
}

/// `anyroc_convolution` with a constant filter.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_convolution_prepared(
    handle: miopenHandle_t,
    convDesc: miopenConvolutionDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    weights: anyroc_weights_t,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    zDesc: miopenTensorDescriptor_t,
    z: In<c_void>,
    activation: Enum<anyroc_activation_t>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let context = handle.get("handle")?;
        let w = weights.operand(&context)?;
        convolve(&context, convDesc, w, [(xDesc, x), (biasDesc, bias), (zDesc, z)], activation, (yDesc, y))
    })
}

fn convolve(
    context: &MiopenContext,
    convDesc: miopenConvolutionDescriptor_t,
    (w, prepared): WeightsOperand,
    [x, bias, z]: [Read; 3],
    activation: Enum<anyroc_activation_t>,
    y: Written,
) -> Result<()> {
    let (geometry, x, y) = (convDesc.get("convDesc")?.geometry, x.1.described("x", x.0)?, y.1.described("y", y.0)?);
    let (bias, z) = (optional_input("bias", bias)?, optional_input("z", z)?);
    let (mode, coefficients) = activation.function()?;
    let mut problem = FusedConvolution::new(&geometry, [&x, &w, &y], [bias.as_deref(), z.as_deref()], mode, false)?;
    let base = ConvolutionArgs { inputs: [x.buffer, w.buffer], output: y.buffer, alpha: 1.0, beta: 0.0 };
    if problem.epilogue.is_identity() && prepared.is_none() {
        return context.run(problem.base, &base);
    }
    let [bias, z] = [bias, z].map(|addend| addend.map_or(Input::NONE, |addend| addend.buffer));
    let mut args = FusedConvolutionArgs { base, epilogue: EpilogueArgs { bias, z, z_factor: 1.0, coefficients } };
    problem.absorb_z(&mut args)?;
    let Some(prepared) = prepared else { return context.run(problem, &args) };
    let task = Task::new(problem, &args)?;
    context.run_choice(&task, &prepared.convolution(&task)?, &args)
}

/// Sets a descriptor to one of these activations, so that batch norm can end in GELU or SiLU too.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_set_activation(
    activDesc: miopenActivationDescriptor_t,
    activation: Enum<anyroc_activation_t>,
) -> miopenStatus_t {
    guard(|| {
        let (mode, coefficients) = activation.function()?;
        activDesc.set("activDesc", ActivationDescriptor { mode, coefficients })
    })
}
