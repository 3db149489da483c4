//! Batch normalisation.

use anyroc_core::tensor::{DataType, Layout, Tensor};

use super::batch_norm_request::{Backward, Forward, miopenBatchNormMode_t};
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::TensorDescriptor;

/// Describes the parameters that go with `x`. They are packed floats, whatever the type and layout of `x`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDeriveBNTensorDescriptor(
    derivedBnDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    bn_mode: Enum<miopenBatchNormMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let lens = bn_mode.mode()?.parameter_lens(&xDesc.tensor("xDesc")?.layout)?;
        derivedBnDesc
            .set("derivedBnDesc", TensorDescriptor::new(Some(Tensor::new(DataType::F32, Layout::packed(&lens)?))))
    })
}

/// `y = alpha * (bnScale * (x - mean) / sqrt(variance + epsilon) + bnBias) + beta * y`, with the batch's own mean and
/// biased variance. `y` may be `x`. The scalars are floats, or doubles for double tensors.
///
/// The running pair moves towards the mean and the unbiased variance by `expAvgFactor`. The saved pair gets the mean
/// and `1 / sqrt(variance + epsilon)`. A pair with a null pointer in it is left alone.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormalizationForwardTraining(
    handle: miopenHandle_t,
    bn_mode: Enum<miopenBatchNormMode_t>,
    alpha: Out<c_void>,
    beta: Out<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    bnScaleBiasMeanVarDesc: miopenTensorDescriptor_t,
    bnScale: Out<c_void>,
    bnBias: Out<c_void>,
    expAvgFactor: f64,
    resultRunningMean: Out<c_void>,
    resultRunningVariance: Out<c_void>,
    epsilon: f64,
    resultSaveMean: Out<c_void>,
    resultSaveInvVariance: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let parameters = [bnScaleBiasMeanVarDesc.tensor("bnScaleBiasMeanVarDesc")?; 4];
        let call = Forward::new(handle, bn_mode, [alpha, beta], (xDesc, x), (yDesc, y), parameters, [bnScale, bnBias])?;
        call.train(
            expAvgFactor,
            [resultRunningMean, resultRunningVariance],
            epsilon,
            [resultSaveMean, resultSaveInvVariance],
        )
    })
}

/// `miopenBatchNormalizationForwardTraining`, with a type for each parameter.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormalizationForwardTraining_V2(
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
) -> miopenStatus_t {
    guard(|| {
        let parameters = [
            scaleDesc.tensor("scaleDesc")?,
            biasVarDesc.tensor("biasVarDesc")?,
            savedMeanDesc.tensor("savedMeanDesc")?,
            savedVarDesc.tensor("savedVarDesc")?,
        ];
        let call = Forward::new(handle, bn_mode, [alpha, beta], (xDesc, x), (yDesc, y), parameters, [bnScale, bnBias])?;
        call.train(
            expAvgFactor,
            [resultRunningMean, resultRunningVariance],
            epsilon,
            [resultSaveMean, resultSaveInvVariance],
        )
    })
}

/// `y = alpha * (bnScale * (x - estimatedMean) / sqrt(estimatedVariance + epsilon) + bnBias) + beta * y`. If either
/// estimate is null, the batch's own statistics are used. `y` may be `x`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormalizationForwardInference(
    handle: miopenHandle_t,
    bn_mode: Enum<miopenBatchNormMode_t>,
    alpha: Out<c_void>,
    beta: Out<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    bnScaleBiasMeanVarDesc: miopenTensorDescriptor_t,
    bnScale: Out<c_void>,
    bnBias: Out<c_void>,
    estimatedMean: Out<c_void>,
    estimatedVariance: Out<c_void>,
    epsilon: f64,
) -> miopenStatus_t {
    guard(|| {
        let parameters = [bnScaleBiasMeanVarDesc.tensor("bnScaleBiasMeanVarDesc")?; 4];
        let call = Forward::new(handle, bn_mode, [alpha, beta], (xDesc, x), (yDesc, y), parameters, [bnScale, bnBias])?;
        call.infer([estimatedMean, estimatedVariance], epsilon)
    })
}

/// `miopenBatchNormalizationForwardInference`, with a type for each parameter.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormalizationForwardInference_V2(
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
) -> miopenStatus_t {
    guard(|| {
        let parameters = [
            scaleDesc.tensor("scaleDesc")?,
            biasDesc.tensor("biasDesc")?,
            estMeanDesc.tensor("estMeanDesc")?,
            estVarianceDesc.tensor("estVarianceDesc")?,
        ];
        let call = Forward::new(handle, bn_mode, [alpha, beta], (xDesc, x), (yDesc, y), parameters, [bnScale, bnBias])?;
        call.infer([estimatedMean, estimatedVariance], epsilon)
    })
}

/// The gradients of a training pass: `dx`, with the first alpha and beta, and those of the scale and the bias, with the
/// second. If either saved pointer is null, both statistics are worked out from `x`. `dx` may be `x` or `dy`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormalizationBackward(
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
    bnScaleBiasDiffDesc: miopenTensorDescriptor_t,
    bnScale: In<c_void>,
    resultBnScaleDiff: Out<c_void>,
    resultBnBiasDiff: Out<c_void>,
    epsilon: f64,
    savedMean: In<c_void>,
    savedInvVariance: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let parameters = [bnScaleBiasDiffDesc.tensor("bnScaleBiasDiffDesc")?; 4];
        let call = Backward::new(handle, bn_mode, (xDesc, x), (dyDesc, dy), (dxDesc, dx), parameters)?;
        let scalars = [alphaDataDiff, betaDataDiff, alphaParamDiff, betaParamDiff];
        call.run(scalars, bnScale, [resultBnScaleDiff, resultBnBiasDiff], epsilon, [savedMean, savedInvVariance])
    })
}

/// `miopenBatchNormalizationBackward`, with a type for each parameter. `biasDesc` describes both of their gradients.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenBatchNormalizationBackward_V2(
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
    savedVarDesc: miopenTensorDescriptor_t,
    bnScale: In<c_void>,
    resultBnScaleDiff: Out<c_void>,
    resultBnBiasDiff: Out<c_void>,
    epsilon: f64,
    savedMean: In<c_void>,
    savedInvVariance: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let parameters = [
            scaleDesc.tensor("scaleDesc")?,
            biasDesc.tensor("biasDesc")?,
            savedMeanDesc.tensor("savedMeanDesc")?,
            savedVarDesc.tensor("savedVarDesc")?,
        ];
        let call = Backward::new(handle, bn_mode, (xDesc, x), (dyDesc, dy), (dxDesc, dx), parameters)?;
        let scalars = [alphaDataDiff, betaDataDiff, alphaParamDiff, betaParamDiff];
        call.run(scalars, bnScale, [resultBnScaleDiff, resultBnBiasDiff], epsilon, [savedMean, savedInvVariance])
    })
}
