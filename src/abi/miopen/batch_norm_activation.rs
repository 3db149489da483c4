//! Batch normalisation and the activation behind it, in the same passes.

use super::activation::miopenActivationDescriptor_t;
use super::batch_norm_request::{Backward, Forward, miopenBatchNormMode_t};
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// `miopenBatchNormalizationForwardTraining_V2`, with any activation before alpha and beta apply.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormForwardTrainingActivation(
    handle: miopenHandle_t,
    bn_mode: Enum<miopenBatchNormMode_t>,
    alpha: Out<c_void>,
    beta: Out<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    scaleDesc: miopenTensorDescriptor_t,
    biasVarDesc: miopenTensorDescriptor_t,
    savedMeanDesc: miopenTensorDescriptor_t,
    savedVarDesc: miopenTensorDescriptor_t,
    bnScale: Out<c_void>,
    bnBias: Out<c_void>,
    expAvgFactor: f64,
    resultRunningMean: Out<c_void>,
    resultRunningVariance: Out<c_void>,
    epsilon: f64,
    resultSaveMean: Out<c_void>,
    resultSaveInvVariance: Out<c_void>,
    activDesc: miopenActivationDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let parameters = [
            scaleDesc.tensor("scaleDesc")?,
            biasVarDesc.tensor("biasVarDesc")?,
            savedMeanDesc.tensor("savedMeanDesc")?,
            savedVarDesc.tensor("savedVarDesc")?,
        ];
        let call = Forward::new(handle, bn_mode, [alpha, beta], (xDesc, x), (yDesc, y), parameters, [bnScale, bnBias])?;
        call.with_activation(activDesc.get("activDesc")?).train(
            expAvgFactor,
            [resultRunningMean, resultRunningVariance],
            epsilon,
            [resultSaveMean, resultSaveInvVariance],
        )
    })
}

/// `miopenBatchNormalizationForwardInference_V2`, with any activation before alpha and beta apply.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormForwardInferenceActivation(
    handle: miopenHandle_t,
    bn_mode: Enum<miopenBatchNormMode_t>,
    alpha: Out<c_void>,
    beta: Out<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    scaleDesc: miopenTensorDescriptor_t,
    biasDesc: miopenTensorDescriptor_t,
    estMeanDesc: miopenTensorDescriptor_t,
    estVarianceDesc: miopenTensorDescriptor_t,
    bnScale: Out<c_void>,
    bnBias: Out<c_void>,
    estimatedMean: Out<c_void>,
    estimatedVariance: Out<c_void>,
    epsilon: f64,
    activDesc: miopenActivationDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let parameters = [
            scaleDesc.tensor("scaleDesc")?,
            biasDesc.tensor("biasDesc")?,
            estMeanDesc.tensor("estMeanDesc")?,
            estVarianceDesc.tensor("estVarianceDesc")?,
        ];
        let call = Forward::new(handle, bn_mode, [alpha, beta], (xDesc, x), (yDesc, y), parameters, [bnScale, bnBias])?;
        call.with_activation(activDesc.get("activDesc")?).infer([estimatedMean, estimatedVariance], epsilon)
    })
}

/// The gradients of `miopenBatchNormForwardTrainingActivation`. The activation's input is recomputed from `x`,
/// the scale and the bias.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormBackwardActivation(
    handle: miopenHandle_t,
    bn_mode: Enum<miopenBatchNormMode_t>,
    alphaDataDiff: In<c_void>,
    betaDataDiff: In<c_void>,
    alphaParamDiff: In<c_void>,
    betaParamDiff: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    scaleDesc: miopenTensorDescriptor_t,
    biasDesc: miopenTensorDescriptor_t,
    savedMeanDesc: miopenTensorDescriptor_t,
    savedVarianceDesc: miopenTensorDescriptor_t,
    bnScale: In<c_void>,
    bnBias: In<c_void>,
    resultBnScaleDiff: Out<c_void>,
    resultBnBiasDiff: Out<c_void>,
    epsilon: f64,
    savedMean: In<c_void>,
    savedInvVariance: In<c_void>,
    activDesc: miopenActivationDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let parameters = [
            scaleDesc.tensor("scaleDesc")?,
            biasDesc.tensor("biasDesc")?,
            savedMeanDesc.tensor("savedMeanDesc")?,
            savedVarianceDesc.tensor("savedVarianceDesc")?,
        ];
        let call = Backward::new(handle, bn_mode, (xDesc, x), (dyDesc, dy), (dxDesc, dx), parameters)?;
        let call = call.with_activation(activDesc.get("activDesc")?, bnBias)?;
        let scalars = [alphaDataDiff, betaDataDiff, alphaParamDiff, betaParamDiff];
        call.run(scalars, bnScale, [resultBnScaleDiff, resultBnBiasDiff], epsilon, [savedMean, savedInvVariance])
    })
}
