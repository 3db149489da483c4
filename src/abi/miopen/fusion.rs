//! Running fused operations.

use anyroc_core::ops::batch_norm::{self, BatchNormArgs};
use anyroc_core::ops::chain::{ChainArgs, StageArgs};
use anyroc_core::ops::convolution::ConvolutionArgs;
use anyroc_core::ops::epilogue::EpilogueArgs;
use anyroc_core::ops::fused::{FusedConvolution, FusedConvolutionArgs};
use anyroc_core::ops::fusion::{self, Pass, Problem, Step};
use anyroc_core::tensor::{Input, Output, Tensor};

use super::activation::miopenActivationDescriptor_t;
use super::call::{Call, Sequence};
use super::convolution_descriptor::miopenConvolutionDescriptor_t;
use super::convolution_request::is_direct;
use super::convolution_request::miopenConvFwdAlgorithm_t;
use super::fusion_args::miopenOperatorArgs_t;
use super::fusion_plan::miopenFusionPlanDescriptor_t;
use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{ActivationDescriptor, FusionArgs, FusionPlan, MiopenContext, StepArgs};

/// Runs a compiled plan. The tensors have the plan's lengths and type, and any strides. `output` may be `input` unless
/// a convolution reads the one and writes the other.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenExecuteFusionPlan(
    handle: miopenHandle_t,
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    outputDesc: miopenTensorDescriptor_t,
    output: Out<c_void>,
    args: miopenOperatorArgs_t,
) -> miopenStatus_t {
    guard(|| {
        let (x, y) = (input.described("input", inputDesc)?, output.described("output", outputDesc)?);
        execute(&handle.get("handle")?, &fusePlanDesc.get("fusePlanDesc")?, &x, &y, &args.get("args")?)
    })
}

/// `miopenExecuteFusionPlan`. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenExecuteFusionPlan_v2(
    handle: miopenHandle_t,
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    outputDesc: miopenTensorDescriptor_t,
    output: Out<c_void>,
    args: miopenOperatorArgs_t,
    _workspace: Out<c_void>,
    _workspaceSize: usize,
) -> miopenStatus_t {
    guard(|| {
        let (x, y) = (input.described("input", inputDesc)?, output.described("output", outputDesc)?);
        execute(&handle.get("handle")?, &fusePlanDesc.get("fusePlanDesc")?, &x, &y, &args.get("args")?)
    })
}

/// `y = activation(alpha1 * convolution(x, w) + alpha2 * z + bias)`, for any activation. `z` may be `y`.
///
/// A null scalar is 1. `z` and its descriptor are not read if `alpha2` is 0, or if both `z` and `alpha2` are null.
/// The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBiasActivationForward(
    handle: miopenHandle_t,
    alpha1: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    algo: Enum<miopenConvFwdAlgorithm_t>,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
    alpha2: In<c_void>,
    zDesc: miopenTensorDescriptor_t,
    z: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    activationDesc: miopenActivationDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, geometry, exact) = (handle.get("handle")?, convDesc.get("convDesc")?.geometry, is_direct(algo)?);
        let ActivationDescriptor { mode, coefficients } = activationDesc.get("activationDesc")?;
        let (x, w, y) = (x.described("x", xDesc)?, w.described("w", wDesc)?, y.described("y", yDesc)?);
        xDesc.check_no_cast("xDesc").and(wDesc.check_no_cast("wDesc"))?;
        let factor = |name, scalar: In<c_void>| if scalar.is_null() { Ok(1.0) } else { scalar.factor(name, &y) };
        let (alpha, z_factor) = (factor("alpha1", alpha1)?, factor("alpha2", alpha2)?);
        let has_z = z_factor != 0.0 && !(z.is_null() && alpha2.is_null());
        let (bias, z) = (bias.described("bias", biasDesc)?, has_z.then(|| z.described("z", zDesc)).transpose()?);

        let mut problem =
            FusedConvolution::new(&geometry, [&x, &w, &y], [Some(&bias), z.as_deref()], mode, alpha != 1.0)?;
        let convolution = ConvolutionArgs { inputs: [x.buffer, w.buffer], output: y.buffer, alpha, beta: 0.0 };
        let z = z.map_or(Input::NONE, |z| z.buffer);
        let epilogue = EpilogueArgs { bias: bias.buffer, z, z_factor, coefficients };
        let mut args = FusedConvolutionArgs { base: convolution, epilogue };
        problem.base.exact = exact;
        problem.absorb_z(&mut args)?;
        context.run(problem, &args)
    })
}

fn execute(
    context: &MiopenContext,
    plan: &FusionPlan,
    x: &Described<Input>,
    y: &Described<Output>,
    args: &FusionArgs,
) -> Result<()> {
    ensure!(plan.is_compiled, InvalidValue, "fusePlanDesc is not compiled");
    check_fits("inputDesc", x, &plan.input)?;
    check_fits("outputDesc", y, &plan.output)?;
    let checked = plan.steps.iter().enumerate().map(|(number, step)| match args.0.get(number) {
        Some(Some((checked_for, args))) if checked_for == step => Ok(*args),
        _ => Err(error!(InvalidValue, "args has nothing for step {number} of this plan")),
    });
    let args: Vec<_> = checked.collect::<Result<_>>()?;
    sequence(&plan.steps, args, x, y, plan.exact)?.run(context, &[])
}

/// The calls that run some steps, each of which has its own arguments.
pub fn sequence(
    steps: &[Step],
    args: Vec<StepArgs>,
    x: &Described<Input>,
    y: &Described<Output>,
    exact: bool,
) -> Result<Sequence> {
    let is_scaled = |number: usize| matches!(args[number], StepArgs::Convolution { alpha, .. } if alpha != 1.0);
    let passes = fusion::passes(steps, x, y, exact, is_scaled)?;
    let scratch_bytes = passes.iter().filter_map(|pass| Some(pass.scratch.as_ref()?.end)).max().unwrap_or(0);
    let (x, y) = (x.buffer, y.buffer);
    Ok(Sequence::new(scratch_bytes, move |scratch| {
        let mut input = x;
        Vec::from_iter(passes.iter().map(|pass| {
            let output = pass.scratch.as_ref().map_or(y, |bytes| scratch.skip(bytes.start.min(scratch.bytes())));
            bind(pass, &args, std::mem::replace(&mut input, *output), output)
        }))
    }))
}

pub fn check_fits(name: &str, given: &Tensor, planned: &Tensor) -> Result<()> {
    let [given, planned] = [given, planned].map(|tensor| (tensor.data_type, tensor.lens()));
    ensure!(
        given == planned,
        InvalidSize,
        "{name} is {} {:?}, but the plan's is {} {:?}",
        given.0,
        given.1,
        planned.0,
        planned.1
    );
    Ok(())
}

fn bind(pass: &Pass, args: &[StepArgs], input: Input, output: Output) -> Box<dyn Call> {
    // A stage's affine step is its first, and its activation its last.
    let stages = pass.stages.iter().map(|steps| match (args[steps.start], args[steps.end - 1]) {
        (StepArgs::Stage(first), StepArgs::Stage(last)) => StageArgs { coefficients: last.coefficients, ..first },
        _ => unreachable!("a stage holds no convolution"),
    });
    let chain = ChainArgs::new(input, output, &stages.collect::<Vec<_>>());
    match (&pass.problem, args[pass.first]) {
        (Problem::Convolution(problem), StepArgs::Convolution { w, alpha }) => {
            let convolution = ConvolutionArgs { inputs: [input, w], output, alpha, beta: 0.0 };
            let StageArgs { parameters: [_, bias, ..], coefficients, .. } = chain.stages[0];
            let epilogue = EpilogueArgs { bias, z: Input::NONE, z_factor: 0.0, coefficients };
            Box::new((problem.clone(), FusedConvolutionArgs { base: convolution, epilogue }))
        }
        (Problem::Chain(problem), _) => Box::new((problem.clone(), chain)),
        (Problem::BatchNorm(problem), StepArgs::BatchNorm(mut args)) => {
            match &mut args.pass {
                batch_norm::Pass::Forward { .. } => args.x = input,
                batch_norm::Pass::Backward { dy, .. } => *dy = input,
            }
            Box::new((problem.clone(), BatchNormArgs { output, coefficients: chain.stages[0].coefficients, ..args }))
        }
        _ => unreachable!("a step's arguments were checked against it"),
    }
}
