//! The buffers and numbers that a fusion plan's steps take when it runs.

use std::sync::Arc;

use anyroc_core::ops::chain::{Affine, StageArgs};
use anyroc_core::ops::fusion::Step;

use super::batch_norm_request::estimates;
use super::fusion_plan::miopenFusionOpDescriptor_t;
use super::miopenStatus_t;
use crate::abi::prelude::*;
use crate::handles::{FusionArgs, FusionStep, StepArgs};

/// The arguments of a plan's steps. They serve any plan that has the same steps.
pub type miopenOperatorArgs_t = Token<FusionArgs>;

impl Token<FusionArgs> {
    /// Keeps what `check` makes of the step `op`. It gives `None` for another kind of step.
    pub fn fill(
        self,
        name: &str,
        op: miopenFusionOpDescriptor_t,
        check: impl FnOnce(Step) -> Option<Result<StepArgs>>,
    ) -> Result<()> {
        let FusionStep { number, step } = op.get(name)?;
        let checked = check(step).ok_or_else(|| error!(InvalidValue, "{name} is another kind of step"))??;
        self.update("args", |FusionArgs(all)| {
            let all = Arc::make_mut(all);
            all.resize(all.len().max(number + 1), None);
            all[number] = Some((step, checked));
        })
    }
}

/// Makes an empty set of arguments.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateOperatorArgs(args: Out<miopenOperatorArgs_t>) -> miopenStatus_t {
    guard(|| args.create("args", FusionArgs::default()))
}

/// Ends a set of arguments. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyOperatorArgs(args: miopenOperatorArgs_t) -> miopenStatus_t {
    guard_release(|| args.destroy("args"))
}

/// Gives a convolution its filter, and a factor for its result unless `alpha` is null. `beta` is not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetOpArgsConvForward(
    args: miopenOperatorArgs_t,
    convOp: miopenFusionOpDescriptor_t,
    alpha: In<c_void>,
    _beta: In<c_void>,
    w: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        args.fill("convOp", convOp, |step| {
            let Step::Convolution { w: tensor, .. } = step else { return None };
            let alpha = if alpha.is_null() { Ok(1.0) } else { alpha.factor("alpha", &tensor) };
            Some(alpha.and_then(|alpha| Ok(StepArgs::Convolution { w: w.input("w", &tensor)?, alpha })))
        })
    })
}

/// Gives a bias its values. As in MIOpen, the scalars are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetOpArgsBiasForward(
    args: miopenOperatorArgs_t,
    biasOp: miopenFusionOpDescriptor_t,
    _alpha: In<c_void>,
    _beta: In<c_void>,
    bias: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        args.fill("biasOp", biasOp, |step| {
            let Step::Affine(Affine::Bias { bias: tensor }) = step else { return None };
            Some(bias.input("bias", &tensor).map(StageArgs::bias).map(StepArgs::Stage))
        })
    })
}

/// Gives a batch norm its parameters and estimates. As in MIOpen, the scalars are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetOpArgsBatchNormInference(
    args: miopenOperatorArgs_t,
    bnOp: miopenFusionOpDescriptor_t,
    _alpha: In<c_void>,
    _beta: In<c_void>,
    bnScale: In<c_void>,
    bnBias: In<c_void>,
    estimatedMean: In<c_void>,
    estimatedVariance: In<c_void>,
    epsilon: f64,
) -> miopenStatus_t {
    guard(|| {
        args.fill("bnOp", bnOp, |step| {
            let Step::Affine(Affine::Normalize(parameters)) = step else { return None };
            Some(
                estimates(&parameters, [bnScale, bnBias, estimatedMean, estimatedVariance], epsilon)
                    .map(StepArgs::Stage),
            )
        })
    })
}

/// Gives an activation its coefficients. As in MIOpen, the scalars are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetOpArgsActivForward(
    args: miopenOperatorArgs_t,
    activFwdOp: miopenFusionOpDescriptor_t,
    _alpha: In<c_void>,
    _beta: In<c_void>,
    activAlpha: f64,
    activBeta: f64,
    activGamma: f64,
) -> miopenStatus_t {
    guard(|| {
        let stage = StageArgs { coefficients: [activAlpha, activBeta, activGamma], ..StageArgs::NONE };
        args.fill("activFwdOp", activFwdOp, |step| {
            matches!(step, Step::Activation(_)).then_some(Ok(StepArgs::Stage(stage)))
        })
    })
}
