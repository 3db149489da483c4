//! The steps of fusion plans that train: batch norm by the batch's own statistics, and the gradients.

use anyroc_core::ops::batch_norm::{BatchNormArgs, Parameters, Pass};
use anyroc_core::ops::chain::StageArgs;
use anyroc_core::ops::fusion::Step;
use anyroc_core::tensor::{Input, Output};

use super::activation::miopenActivationMode_t;
use super::batch_norm_request::miopenBatchNormMode_t;
use super::fusion_args::miopenOperatorArgs_t;
use super::fusion_plan::{miopenFusionOpDescriptor_t, miopenFusionPlanDescriptor_t};
use super::miopenStatus_t;
use crate::abi::prelude::*;
use crate::handles::StepArgs;

/// A batch norm's arguments, but for those that come from its plan. `x` counts only in a backward pass.
pub fn batch_norm_args(x: Input, scale: Input, epsilon: f64, pass: Pass) -> StepArgs {
    let (output, coefficients) = (Output::NONE, [0.0; 3]);
    StepArgs::BatchNorm(BatchNormArgs { x, scale, output, alpha: 1.0, beta: 0.0, epsilon, coefficients, pass })
}

/// Adds a batch norm by the batch's own statistics. Its parameters are as `miopenDeriveBNTensorDescriptor` describes
/// them. With `runningMeanVariance` it also updates the running pair.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOpBatchNormForward(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    bnFwdOp: Out<miopenFusionOpDescriptor_t>,
    bn_mode: Enum<miopenBatchNormMode_t>,
    runningMeanVariance: Bool,
) -> miopenStatus_t {
    guard(|| {
        let (mode, keeps_running) = (bn_mode.mode()?, runningMeanVariance.get());
        fusePlanDesc.append("bnFwdOp", bnFwdOp, |x| {
            Ok(Step::BatchNorm { mode, parameters: Parameters::derived(mode, x)?, keeps_running })
        })
    })
}

/// Adds a batch norm's gradient. The plan's input is then `dy`, and its only other step an activation's gradient.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOpBatchNormBackward(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    bnBwdOp: Out<miopenFusionOpDescriptor_t>,
    bn_mode: Enum<miopenBatchNormMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let (mode, x) = (bn_mode.mode()?, fusePlanDesc.get("fusePlanDesc")?.input);
        let step = Step::BatchNormGradient { mode, parameters: Parameters::derived(mode, &x)?, x };
        fusePlanDesc.append("bnBwdOp", bnBwdOp, |_| Ok(step))
    })
}

/// Adds the gradient of the activation that followed the plan's batch norm in the forward pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOpActivationBackward(
    fusePlanDesc: miopenFusionPlanDescriptor_t,
    activBwdOp: Out<miopenFusionOpDescriptor_t>,
    mode: Enum<miopenActivationMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let step = Step::ActivationGradient(mode.get("mode")?.activation());
        fusePlanDesc.append("activBwdOp", activBwdOp, |_| Ok(step))
    })
}

/// Gives a batch norm its parameters and statistics. The saved pair may be null, and the running pair is read only
/// if the step keeps one. As in MIOpen, the scalars are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetOpArgsBatchNormForward(
    args: miopenOperatorArgs_t,
    bnOp: miopenFusionOpDescriptor_t,
    _alpha: In<c_void>,
    _beta: In<c_void>,
    bnScale: In<c_void>,
    bnBias: In<c_void>,
    savedMean: Out<c_void>,
    savedInvVariance: Out<c_void>,
    runningMean: Out<c_void>,
    runningVariance: Out<c_void>,
    expAvgFactor: f64,
    epsilon: f64,
) -> miopenStatus_t {
    let check = |parameters: Parameters, keeps_running: bool| {
        let [scale, bias, mean, variance] = parameters.tensors();
        let running =
            || Ok([runningMean.output("runningMean", &mean)?, runningVariance.output("runningVariance", &variance)?]);
        let saved =
            || Ok([savedMean.output("savedMean", &mean)?, savedInvVariance.output("savedInvVariance", &variance)?]);
        let pass = Pass::Forward {
            bias: bnBias.input("bnBias", &bias)?,
            running: keeps_running.then(running).transpose()?,
            average_factor: expAvgFactor,
            saved: (!savedMean.is_null() && !savedInvVariance.is_null()).then(saved).transpose()?,
        };
        Ok(batch_norm_args(Input::NONE, bnScale.input("bnScale", &scale)?, epsilon, pass))
    };
    guard(|| {
        args.fill("bnOp", bnOp, |step| {
            let Step::BatchNorm { parameters, keeps_running, .. } = step else { return None };
            Some(check(parameters, keeps_running))
        })
    })
}

/// Gives a batch norm's gradient its buffers. `x` has the descriptor that the plan was made with. The saved pair is
/// needed, since there is no epsilon to recompute it with. As in MIOpen, the scalars are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetOpArgsBatchNormBackward(
    args: miopenOperatorArgs_t,
    bnOp: miopenFusionOpDescriptor_t,
    _alpha: In<c_void>,
    _beta: In<c_void>,
    x: In<c_void>,
    bnScale: In<c_void>,
    bnBias: In<c_void>,
    resultBnScaleDiff: Out<c_void>,
    resultBnBiasDiff: Out<c_void>,
    savedMean: In<c_void>,
    savedInvVariance: In<c_void>,
) -> miopenStatus_t {
    let check = |parameters: Parameters, tensor| {
        let [scale, bias, mean, variance] = parameters.tensors();
        let of_scale = resultBnScaleDiff.output("resultBnScaleDiff", &bias)?;
        let pass = Pass::Backward {
            dy: Input::NONE,
            bias: bnBias.input("bnBias", &bias)?,
            saved: Some([savedMean.input("savedMean", &mean)?, savedInvVariance.input("savedInvVariance", &variance)?]),
            gradients: [of_scale, resultBnBiasDiff.output("resultBnBiasDiff", &bias)?],
            gradient_scalars: [1.0, 0.0],
        };
        Ok(batch_norm_args(x.input("x", &tensor)?, bnScale.input("bnScale", &scale)?, 0.0, pass))
    };
    guard(|| {
        args.fill("bnOp", bnOp, |step| {
            let Step::BatchNormGradient { parameters, x: tensor, .. } = step else { return None };
            Some(check(parameters, tensor))
        })
    })
}

/// Gives an activation's gradient its coefficients. No pointer is read: `y` is recomputed with the batch norm.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetOpArgsActivBackward(
    args: miopenOperatorArgs_t,
    activBwdOp: miopenFusionOpDescriptor_t,
    _alpha: In<c_void>,
    _beta: In<c_void>,
    _y: In<c_void>,
    _reserved: In<c_void>,
    activAlpha: f64,
    activBeta: f64,
    activGamma: f64,
) -> miopenStatus_t {
    guard(|| {
        let stage = StageArgs { coefficients: [activAlpha, activBeta, activGamma], ..StageArgs::NONE };
        args.fill("activBwdOp", activBwdOp, |step| {
            matches!(step, Step::ActivationGradient(_)).then_some(Ok(StepArgs::Stage(stage)))
        })
    })
}
