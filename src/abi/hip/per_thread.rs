//! The names that AMD's header calls under `HIP_API_PER_THREAD_DEFAULT_STREAM`. In each, the null stream means the
//! calling thread's.

use std::ffi::c_ulonglong;

use anyroc_core::solver::Stream;

use super::callback::{self, hipHostFn_t, hipStreamCallback_t};
use super::copy::{self, hipMemcpyKind};
use super::event::{self, hipEvent_t};
use super::graph::capture::{self, hipStreamCaptureMode, hipStreamCaptureStatus};
use super::graph::{hipGraph_t, hipGraphExec_t, hipGraphNode_t, instance};
use super::launch::{self, dim3};
use super::volume::{self, hipExtent, hipMemcpy3DParms, hipPitchedPtr};
use super::{hipError_t, hipStream_t, stream, symbol};
use crate::abi::prelude::*;
use crate::abi::transfer::Order;

const NOW: Order = Order::AwaitedOn(Stream::PER_THREAD);

fn own(stream: hipStream_t) -> Stream {
    if stream == Stream::NULL { Stream::PER_THREAD } else { stream }
}

/// `hipMemcpy` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy_spt(
    dst: Out<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| copy::copy(dst, src, sizeBytes, kind, NOW))
}

/// `hipMemcpy2D` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy2D_spt(
    dst: Out<c_void>,
    dpitch: usize,
    src: In<c_void>,
    spitch: usize,
    width: usize,
    height: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| copy::copy_rows((dst, dpitch), (src, spitch), [width, height], kind, NOW))
}

/// `hipMemcpy3D` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy3D_spt(p: In<hipMemcpy3DParms>) -> hipError_t {
    guard(|| p.read("p")?.submit(NOW))
}

/// `hipMemcpyToSymbol` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyToSymbol_spt(
    symbol: In<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| symbol::copy_to(symbol, src, [offset, sizeBytes], kind, NOW))
}

/// `hipMemcpyFromSymbol` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyFromSymbol_spt(
    dst: Out<c_void>,
    symbol: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| symbol::copy_from(dst, symbol, [offset, sizeBytes], kind, NOW))
}

/// `hipMemset` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset_spt(dst: Out<c_void>, value: c_int, sizeBytes: usize) -> hipError_t {
    guard(|| copy::set(dst, &[value as u8], sizeBytes, NOW))
}

/// `hipMemset2D` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset2D_spt(
    dst: Out<c_void>,
    pitch: usize,
    value: c_int,
    width: usize,
    height: usize,
) -> hipError_t {
    guard(|| copy::set_rows((dst, pitch), &[value as u8], [width, height], NOW))
}

/// `hipMemset3D` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset3D_spt(pitchedDevPtr: hipPitchedPtr, value: c_int, extent: hipExtent) -> hipError_t {
    guard(|| volume::set_box(pitchedDevPtr, value, extent, NOW))
}

/// `hipMemcpyAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyAsync_spt(
    dst: Out<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    copy::anyroc_hipMemcpyAsync(dst, src, sizeBytes, kind, own(stream))
}

/// `hipMemcpy2DAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy2DAsync_spt(
    dst: Out<c_void>,
    dpitch: usize,
    src: In<c_void>,
    spitch: usize,
    width: usize,
    height: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    copy::anyroc_hipMemcpy2DAsync(dst, dpitch, src, spitch, width, height, kind, own(stream))
}

/// `hipMemsetAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetAsync_spt(
    dst: Out<c_void>,
    value: c_int,
    sizeBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    copy::anyroc_hipMemsetAsync(dst, value, sizeBytes, own(stream))
}

/// `hipMemset2DAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset2DAsync_spt(
    dst: Out<c_void>,
    pitch: usize,
    value: c_int,
    width: usize,
    height: usize,
    stream: hipStream_t,
) -> hipError_t {
    copy::anyroc_hipMemset2DAsync(dst, pitch, value, width, height, own(stream))
}

/// `hipMemcpy3DAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy3DAsync_spt(p: In<hipMemcpy3DParms>, stream: hipStream_t) -> hipError_t {
    volume::anyroc_hipMemcpy3DAsync(p, own(stream))
}

/// `hipMemset3DAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset3DAsync_spt(
    pitchedDevPtr: hipPitchedPtr,
    value: c_int,
    extent: hipExtent,
    stream: hipStream_t,
) -> hipError_t {
    volume::anyroc_hipMemset3DAsync(pitchedDevPtr, value, extent, own(stream))
}

/// `hipMemcpyToSymbolAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyToSymbolAsync_spt(
    symbol: In<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    symbol::anyroc_hipMemcpyToSymbolAsync(symbol, src, sizeBytes, offset, kind, own(stream))
}

/// `hipMemcpyFromSymbolAsync` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyFromSymbolAsync_spt(
    dst: Out<c_void>,
    symbol: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    symbol::anyroc_hipMemcpyFromSymbolAsync(dst, symbol, sizeBytes, offset, kind, own(stream))
}

/// `hipStreamQuery` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamQuery_spt(stream: hipStream_t) -> hipError_t {
    stream::anyroc_hipStreamQuery(own(stream))
}

/// `hipStreamSynchronize` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamSynchronize_spt(stream: hipStream_t) -> hipError_t {
    stream::anyroc_hipStreamSynchronize(own(stream))
}

/// `hipStreamGetPriority` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetPriority_spt(stream: hipStream_t, priority: Out<c_int>) -> hipError_t {
    stream::anyroc_hipStreamGetPriority(own(stream), priority)
}

/// `hipStreamGetFlags` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetFlags_spt(stream: hipStream_t, flags: Out<c_uint>) -> hipError_t {
    stream::anyroc_hipStreamGetFlags(own(stream), flags)
}

/// `hipStreamWaitEvent` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamWaitEvent_spt(stream: hipStream_t, event: hipEvent_t, flags: c_uint) -> hipError_t {
    stream::anyroc_hipStreamWaitEvent(own(stream), event, flags)
}

/// `hipStreamAddCallback` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamAddCallback_spt(
    stream: hipStream_t,
    callback: hipStreamCallback_t,
    userData: Out<c_void>,
    flags: c_uint,
) -> hipError_t {
    callback::anyroc_hipStreamAddCallback(own(stream), callback, userData, flags)
}

/// `hipLaunchHostFunc` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchHostFunc_spt(
    stream: hipStream_t,
    r#fn: hipHostFn_t,
    userData: Out<c_void>,
) -> hipError_t {
    callback::anyroc_hipLaunchHostFunc(own(stream), r#fn, userData)
}

/// `hipEventRecord` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventRecord_spt(event: hipEvent_t, stream: hipStream_t) -> hipError_t {
    event::anyroc_hipEventRecord(event, own(stream))
}

/// `hipLaunchKernel` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchKernel_spt(
    function_address: In<c_void>,
    numBlocks: dim3,
    dimBlocks: dim3,
    args: Out<*mut c_void>,
    sharedMemBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    launch::anyroc_hipLaunchKernel(function_address, numBlocks, dimBlocks, args, sharedMemBytes, own(stream))
}

/// `hipLaunchCooperativeKernel` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchCooperativeKernel_spt(
    f: In<c_void>,
    gridDim: dim3,
    blockDimX: dim3,
    kernelParams: Out<*mut c_void>,
    sharedMemBytes: c_uint,
    stream: hipStream_t,
) -> hipError_t {
    launch::anyroc_hipLaunchCooperativeKernel(f, gridDim, blockDimX, kernelParams, sharedMemBytes, own(stream))
}

/// `hipGraphLaunch` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphLaunch_spt(graphExec: hipGraphExec_t, stream: hipStream_t) -> hipError_t {
    instance::anyroc_hipGraphLaunch(graphExec, own(stream))
}

/// `hipStreamBeginCapture` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamBeginCapture_spt(
    stream: hipStream_t,
    mode: Enum<hipStreamCaptureMode>,
) -> hipError_t {
    capture::anyroc_hipStreamBeginCapture(own(stream), mode)
}

/// `hipStreamEndCapture` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamEndCapture_spt(stream: hipStream_t, pGraph: Out<hipGraph_t>) -> hipError_t {
    capture::anyroc_hipStreamEndCapture(own(stream), pGraph)
}

/// `hipStreamIsCapturing` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamIsCapturing_spt(
    stream: hipStream_t,
    pCaptureStatus: Out<hipStreamCaptureStatus>,
) -> hipError_t {
    capture::anyroc_hipStreamIsCapturing(own(stream), pCaptureStatus)
}

/// `hipStreamGetCaptureInfo` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetCaptureInfo_spt(
    stream: hipStream_t,
    pCaptureStatus: Out<hipStreamCaptureStatus>,
    pId: Out<c_ulonglong>,
) -> hipError_t {
    capture::anyroc_hipStreamGetCaptureInfo(own(stream), pCaptureStatus, pId)
}

/// `hipStreamGetCaptureInfo_v2` for per-thread default streams.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetCaptureInfo_v2_spt(
    stream: hipStream_t,
    captureStatus_out: Out<hipStreamCaptureStatus>,
    id_out: Out<c_ulonglong>,
    graph_out: Out<hipGraph_t>,
    dependencies_out: Out<*const hipGraphNode_t>,
    numDependencies_out: Out<usize>,
) -> hipError_t {
    capture::anyroc_hipStreamGetCaptureInfo_v2(
        own(stream),
        captureStatus_out,
        id_out,
        graph_out,
        dependencies_out,
        numDependencies_out,
    )
}
