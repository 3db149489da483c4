//! Building and compiling fusion plans.

use std::sync::Arc;

use anyroc_core::ops::batch_norm::Parameters;
use anyroc_core::ops::chain::Affine;
use anyroc_core::ops::fusion::{self, Problem, Step};
use anyroc_core::solver::Task;
use anyroc_core::tensor::Tensor;

use super::activation::miopenActivationMode_t;
use super::batch_norm_request::miopenBatchNormMode_t;
use super::convolution_descriptor::miopenConvolutionDescriptor_t;
use super::convolution_request::is_direct;
use super::convolution_request::miopenConvFwdAlgorithm_t;
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{FusionPlan, FusionStep};

/// Any sequence of convolutions, biases, batch norms and activations, or the gradient of a batch norm and an
/// activation.
pub type miopenFusionPlanDescriptor_t = Token<FusionPlan>;

/// One step of a plan. It ends with the plan.
pub type miopenFusionOpDescriptor_t = Token<FusionStep>;

/// How a plan's steps are joined.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenFusionDirection_t {
    /// Each step takes the output of the one before.
    miopenVerticalFusion = 0,
    /// Not implemented, as in MIOpen.
    miopenHorizontalFusion = 1,
}

impl Token<FusionPlan> {
    /// Adds the step that `make` gives for the plan's output so far.
    pub fn append(
        self,
        name: &str,
        op: Out<miopenFusionOpDescriptor_t>,
        make: impl FnOnce(&Tensor) -> Result<Step>,
    ) -> Result<()> {
        let (plan, place) = (self.get("fusePlanDesc")?, op.checked(name)?);
        let (step, number) = (make(&plan.output)?, plan.steps.len());
        let output = step.output(&plan.output)?;
        let token = Token::create(FusionStep { number, step })?;
        let (steps, tokens) = ([&plan.steps[..], &[step]].concat(), [&plan.tokens[..], &[token.bits()]].concat());
        let longer =
            FusionPlan { output, steps: Arc::new(steps), tokens: Arc::new(tokens), is_compiled: false, ..plan };
        self.set("fusePlanDesc", longer).map(|()| place.set(token)).inspect_err(|_| _ = token.destroy(name))
    }
}

/// Starts a plan with no steps.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateFusionPlan(
    fusePlanDesc: Out<miopenFusionPlanDescriptor_t>,
    fuseDirection: Enum<miopenFusionDirection_t>,
    inputDesc: miopenTensorDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let (direction, input) = (fuseDirection.get("fuseDirection")?, inputDesc.tensor("inputDesc")?);
        inputDesc.check_no_cast("inputDesc")?;
        let is_vertical = matches!(direction, miopenFusionDirection_t::miopenVerticalFusion);
        ensure!(is_vertical, Unsupported, "fuseDirection is {direction:?}, but plans are vertical");
        let plan = FusionPlan {
            input,
            output: input,
            steps: Arc::default(),
            tokens: Arc::default(),
            is_compiled: false,
            exact: false,
        };
        fusePlanDesc.create("fusePlanDesc", plan)
    })
}

/// Ends a plan and its steps. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyFusionPlan(fusePlanDesc: miopenFusionPlanDescriptor_t) -> miopenStatus_t {
    guard_release(|| {
        let plan = fusePlanDesc.take("fusePlanDesc")?;
        plan.tokens.iter().try_for_each(|&bits| miopenFusionOpDescriptor_t::from_bits(bits).destroy("a step"))
    })
}

/// Adds a forward convolution.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOpConvForward(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    convOp: Out<miopenFusionOpDescriptor_t>,
    convDesc: miopenConvolutionDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let (geometry, w) = (convDesc.get("convDesc")?.geometry, wDesc.tensor("wDesc")?);
        wDesc.check_no_cast("wDesc")?;
        fusePlanDesc.append("convOp", convOp, |_| Ok(Step::Convolution { geometry, w }))
    })
}

/// Adds a bias, which repeats along its dimensions of length 1.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOpBiasForward(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    biasOp: Out<miopenFusionOpDescriptor_t>,
    bDesc: miopenTensorDescriptor_t,
) -> miopenStatus_t {
    guard(|| fusePlanDesc.append("biasOp", biasOp, |x| Affine::bias(&bDesc.tensor("bDesc")?, x).map(Step::Affine)))
}

/// Adds a batch norm by estimates.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOpBatchNormInference(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    bnOp: Out<miopenFusionOpDescriptor_t>,
    bn_mode: Enum<miopenBatchNormMode_t>,
    bnScaleBiasMeanVarDesc: miopenTensorDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let (mode, tensor) = (bn_mode.mode()?, bnScaleBiasMeanVarDesc.tensor("bnScaleBiasMeanVarDesc")?);
        fusePlanDesc
            .append("bnOp", bnOp, |x| Ok(Step::Affine(Affine::Normalize(Parameters::new(mode, x, [&tensor; 4])?))))
    })
}

/// Adds an activation.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOpActivationForward(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    activFwdOp: Out<miopenFusionOpDescriptor_t>,
    mode: Enum<miopenActivationMode_t>,
) -> miopenStatus_t {
    guard(|| fusePlanDesc.append("activFwdOp", activFwdOp, |_| Ok(Step::Activation(mode.get("mode")?.activation()))))
}

/// Gives a step by its number, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFusionPlanGetOp(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    op_idx: c_int,
    op: Out<miopenFusionOpDescriptor_t>,
) -> miopenStatus_t {
    guard(|| {
        let tokens = fusePlanDesc.get("fusePlanDesc")?.tokens;
        let bits = tokens.get(at_least(0, "op_idx", op_idx)?);
        let bits =
            bits.ok_or_else(|| error!(InvalidValue, "op_idx is {op_idx}, but the plan has {} steps", tokens.len()))?;
        op.write("op", Token::from_bits(*bits))
    })
}

/// Checks the plan and prepares its kernels on the handle's device. Adding a step undoes this.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCompileFusionPlan(
    handle: miopenHandle_t,
    fusePlanDesc: miopenFusionPlanDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let (device, plan) = (handle.get("handle")?.device, fusePlanDesc.get("fusePlanDesc")?);
        ensure!(!plan.steps.is_empty(), InvalidValue, "fusePlanDesc has no steps");
        for pass in fusion::passes(&plan.steps, &plan.input, &plan.output, plan.exact, |_| false)? {
            match pass.problem {
                Problem::Convolution(problem) => drop(device.prepare(&Task { problem, aligned: true })?),
                Problem::BatchNorm(problem) => drop(device.prepare(&Task { problem, aligned: true })?),
                Problem::Chain(problem) => drop(device.prepare(&Task { problem, aligned: true })?),
            }
        }
        fusePlanDesc.update("fusePlanDesc", |plan| plan.is_compiled = true)
    })
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFusionPlanGetWorkSpaceSize(
    handle: miopenHandle_t,
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    workSpaceSize: Out<usize>,
    algo: Enum<miopenConvFwdAlgorithm_t>,
) -> miopenStatus_t {
    guard(|| {
        handle.get("handle")?;
        algo.get("algo")?;
        fusePlanDesc.get("fusePlanDesc")?;
        workSpaceSize.write("workSpaceSize", 0)
    })
}

/// Gives MIOpen's answer: direct, then Winograd.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFusionPlanConvolutionGetAlgo(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    requestAlgoCount: c_int,
    returnedAlgoCount: Out<c_int>,
    returnedAlgos: Out<miopenConvFwdAlgorithm_t>,
) -> miopenStatus_t {
    guard(|| {
        use miopenConvFwdAlgorithm_t::*;
        fusePlanDesc.get("fusePlanDesc")?;
        let (count, algos) =
            (at_least(1, "requestAlgoCount", requestAlgoCount)?.min(2), returnedAlgos.checked("returnedAlgos")?);
        returnedAlgoCount.write("returnedAlgoCount", count as c_int)?;
        algos.set_all([miopenConvolutionFwdAlgoDirect, miopenConvolutionFwdAlgoWinograd].into_iter().take(count));
        Ok(())
    })
}

/// The direct algorithm rules out Winograd's method. Any other runs the best plan that the library knows.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFusionPlanConvolutionSetAlgo(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    algo: Enum<miopenConvFwdAlgorithm_t>,
) -> miopenStatus_t {
    guard(|| {
        let exact = fusePlanDesc.get("fusePlanDesc").and(is_direct(algo))?;
        fusePlanDesc.update("fusePlanDesc", |plan| plan.exact = exact)
    })
}
