//! Convolution: workspace queries, Find and the three passes.

use anyroc_core::ops::convolution::Direction::{BackwardData, BackwardWeights, Forward};

use super::convolution_descriptor::miopenConvolutionDescriptor_t;
use super::convolution_request::{
    Pointers, Request, miopenConvBwdDataAlgorithm_t, miopenConvBwdWeightsAlgorithm_t, miopenConvFwdAlgorithm_t,
};
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// The header spells this out by hand, since its first field is an anonymous union of the three enums.
///
/// cbindgen:ignore
#[repr(C)]
pub struct miopenConvAlgoPerf_t {
    algo: c_int,
    time: f32,
    memory: usize,
}

impl Request {
    fn find(
        &self,
        pointers: Pointers,
        wanted: c_int,
        count: Out<c_int>,
        results: Out<miopenConvAlgoPerf_t>,
    ) -> Result<()> {
        at_least(1, "requestAlgoCount", wanted)?;
        let (count, results) = (count.checked("returnedAlgoCount")?, results.checked("perfResults")?);
        // 0 is the GEMM algorithm of each direction.
        results.set(miopenConvAlgoPerf_t { algo: 0, time: self.search(pointers)?, memory: 0 });
        count.set(1);
        Ok(())
    }
}

/// Checks the problem and answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForwardGetWorkSpaceSize(
    handle: miopenHandle_t,
    wDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?.write_workspace_size(workSpaceSize))
}

/// Times every solver on these buffers, which may overwrite `y`, and keeps the fastest for all later calls with this
/// problem on this device. It returns one result. A repeated Find only looks that up, and nothing is timed while the
/// stream is being captured.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFindConvolutionForwardAlgorithm(
    handle: miopenHandle_t,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    requestAlgoCount: c_int,
    returnedAlgoCount: Out<c_int>,
    perfResults: Out<miopenConvAlgoPerf_t>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
    _exhaustiveSearch: Bool,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?;
        request.find((x, w, y), requestAlgoCount, returnedAlgoCount, perfResults)
    })
}

/// `y = alpha * convolution(x, w) + beta * y`.
///
/// The scalars are floats, or doubles for double tensors. No Find need come first, and the workspace may be null.
/// The tensors share one float type, or `x` and `w` are int8 and `y` is int32, float or int8.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForward(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    algo: Enum<miopenConvFwdAlgorithm_t>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
) -> miopenStatus_t {
    guard(|| Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?.run(algo, alpha, beta, (x, w, y)))
}

/// Like `miopenConvolutionForwardGetWorkSpaceSize`, for a backward-data pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardDataGetWorkSpaceSize(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?.write_workspace_size(workSpaceSize))
}

/// Like `miopenFindConvolutionForwardAlgorithm`, for a backward-data pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFindConvolutionBackwardDataAlgorithm(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    requestAlgoCount: c_int,
    returnedAlgoCount: Out<c_int>,
    perfResults: Out<miopenConvAlgoPerf_t>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
    _exhaustiveSearch: Bool,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?;
        request.find((dy, w, dx), requestAlgoCount, returnedAlgoCount, perfResults)
    })
}

/// `dx = alpha * gradient + beta * dx`, for the gradient of `miopenConvolutionForward` with respect to `x`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardData(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    algo: Enum<miopenConvBwdDataAlgorithm_t>,
    beta: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
) -> miopenStatus_t {
    guard(|| Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?.run(algo, alpha, beta, (dy, w, dx)))
}

/// Like `miopenConvolutionForwardGetWorkSpaceSize`, for a backward-weights pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardWeightsGetWorkSpaceSize(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?;
        request.write_workspace_size(workSpaceSize)
    })
}

/// Like `miopenFindConvolutionForwardAlgorithm`, for a backward-weights pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFindConvolutionBackwardWeightsAlgorithm(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    dw: Out<c_void>,
    requestAlgoCount: c_int,
    returnedAlgoCount: Out<c_int>,
    perfResults: Out<miopenConvAlgoPerf_t>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
    _exhaustiveSearch: Bool,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?;
        request.find((dy, x, dw), requestAlgoCount, returnedAlgoCount, perfResults)
    })
}

/// `dw = alpha * gradient + beta * dw`, for the gradient of `miopenConvolutionForward` with respect to `w`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardWeights(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    algo: Enum<miopenConvBwdWeightsAlgorithm_t>,
    beta: In<c_void>,
    dwDesc: miopenTensorDescriptor_t,
    dw: Out<c_void>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?;
        request.run(algo, alpha, beta, (dy, x, dw))
    })
}
