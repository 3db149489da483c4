//! Stream capture, and the graphs that it makes.

use std::ffi::c_ulonglong;

use anyroc_core::device::{Capture, CaptureMode, Device};

use super::hipError_t::{self, hipErrorIllegalState, hipErrorStreamCaptureUnsupported};
use super::hipStream_t;
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::handles::{Graph, GraphExec};

/// cbindgen:ignore
pub type hipGraph_t = Token<Graph>;
/// cbindgen:ignore
pub type hipGraphExec_t = Token<GraphExec>;
/// cbindgen:ignore
pub type hipGraphNode_t = usize;

/// Which threads may not make calls that could disturb a capture, such as `hipMalloc`: all, the one that began it, or
/// none.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipStreamCaptureMode {
    hipStreamCaptureModeGlobal = 0,
    hipStreamCaptureModeThreadLocal = 1,
    hipStreamCaptureModeRelaxed = 2,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipStreamCaptureStatus {
    hipStreamCaptureStatusNone = 0,
    hipStreamCaptureStatusActive = 1,
    hipStreamCaptureStatusInvalidated = 2,
}

#[repr(C)]
pub enum hipGraphInstantiateFlags {
    /// A launch first releases what the one before allocated and did not free.
    hipGraphInstantiateFlagAutoFreeOnLaunch = 1,
    /// This flag and the last are accepted, and have no effect.
    hipGraphInstantiateFlagUpload = 2,
    /// Not supported.
    hipGraphInstantiateFlagDeviceLaunch = 4,
    hipGraphInstantiateFlagUseNodePriority = 8,
}

fn capture_mode(mode: Enum<hipStreamCaptureMode>) -> Result<CaptureMode> {
    Ok([CaptureMode::Global, CaptureMode::ThreadLocal, CaptureMode::Relaxed][mode.get("mode")? as usize])
}

fn status_of(capture: Option<Capture>) -> hipStreamCaptureStatus {
    hipStreamCaptureStatus::VARIANTS[capture.map_or(0, |capture| 1 + usize::from(capture.invalidated))]
}

pub fn refuse_capture(device: &dyn Device, stream: hipStream_t) -> Result<()> {
    let status = hipErrorStreamCaptureUnsupported as u32;
    ensure!(
        device.capture_on(stream)?.is_none(),
        Hip(status),
        "stream is capturing, and a graph cannot hold this call"
    );
    Ok(())
}

fn instantiate(pGraphExec: Out<hipGraphExec_t>, graph: hipGraph_t, flags: c_ulonglong) -> Result<()> {
    use hipGraphInstantiateFlags::*;
    let has = |flag| flags & flag as c_ulonglong != 0;
    let known = [hipGraphInstantiateFlagUpload, hipGraphInstantiateFlagUseNodePriority].map(|flag| flag as c_ulonglong);
    ensure!(!has(hipGraphInstantiateFlagDeviceLaunch), Unsupported, "a kernel cannot launch a graph");
    ensure!(flags & !(known[0] | known[1]) <= 1, InvalidValue, "flags is {flags:#x}, with bits that have no meaning");
    pGraphExec.required("pGraphExec")?;
    let (device, graph) = graph.get("graph").map_err(as_invalid_value)?;
    pGraphExec.create("pGraphExec", (device, graph.instantiate(has(hipGraphInstantiateFlagAutoFreeOnLaunch))?))
}

/// HIP calls a bad graph an invalid value.
fn as_invalid_value(error: anyroc_core::error::Error) -> anyroc_core::error::Error {
    error!(InvalidValue, "{error}")
}

/// From here on, work on `stream` is recorded rather than run. So is that of a stream which waits for an event that was
/// recorded on it meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamBeginCapture(stream: hipStream_t, mode: Enum<hipStreamCaptureMode>) -> hipError_t {
    guard(|| {
        let (device, mode) = (current_device()?, capture_mode(mode)?);
        ensure!(stream.0 > 1, Hip(hipErrorStreamCaptureUnsupported as u32), "the null stream cannot be captured");
        device.begin_capture(stream, mode, None)
    })
}

/// Ends a capture on the stream that began it. If the capture has failed, the graph is null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamEndCapture(stream: hipStream_t, pGraph: Out<hipGraph_t>) -> hipError_t {
    guard_release(|| {
        let device = current_device()?;
        ensure!(device.capture_on(stream)?.is_some(), Hip(hipErrorIllegalState as u32), "stream is not capturing");
        pGraph.write("pGraph", Token::from_bits(0))?;
        pGraph.create("pGraph", (device, device.end_capture(stream)?))
    })
}

/// Whether a stream's work is being recorded into a graph rather than run.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamIsCapturing(
    stream: hipStream_t,
    pCaptureStatus: Out<hipStreamCaptureStatus>,
) -> hipError_t {
    guard(|| pCaptureStatus.write("pCaptureStatus", status_of(current_device()?.capture_on(stream)?)))
}

/// Like `hipStreamIsCapturing`, and gives the number of a capture that is going on, unless `pId` is null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetCaptureInfo(
    stream: hipStream_t,
    pCaptureStatus: Out<hipStreamCaptureStatus>,
    pId: Out<c_ulonglong>,
) -> hipError_t {
    guard(|| {
        let capture = current_device()?.capture_on(stream)?;
        pCaptureStatus.write("pCaptureStatus", status_of(capture))?;
        pId.optional().set_all(capture.map(|capture| capture.id));
        Ok(())
    })
}

/// Swaps `*mode` with the calling thread's mode.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipThreadExchangeStreamCaptureMode(mode: Out<Enum<hipStreamCaptureMode>>) -> hipError_t {
    guard(|| {
        let old = current_device()?.exchange_capture_mode(capture_mode(mode.read("mode")?)?)?;
        mode.write("mode", Enum::from_number(old as c_int))
    })
}

/// Makes a graph ready to launch. The graph may be destroyed afterwards. A failure's cause goes to `pLogBuffer`, which
/// may be null like `pErrorNode`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphInstantiate(
    pGraphExec: Out<hipGraphExec_t>,
    graph: hipGraph_t,
    pErrorNode: Out<hipGraphNode_t>,
    pLogBuffer: Out<c_char>,
    bufferSize: usize,
) -> hipError_t {
    guard(|| {
        instantiate(pGraphExec, graph, 0).inspect_err(|error| {
            pErrorNode.optional().set(0);
            let _ = pLogBuffer.write_text("pLogBuffer", bufferSize, &error.to_string());
        })
    })
}

/// Like `hipGraphInstantiate`, with any of `hipGraphInstantiateFlags`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphInstantiateWithFlags(
    pGraphExec: Out<hipGraphExec_t>,
    graph: hipGraph_t,
    flags: c_ulonglong,
) -> hipError_t {
    guard(|| instantiate(pGraphExec, graph, flags))
}

/// Queues the recorded work, with the pointers and host scalars that it was recorded with.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphLaunch(graphExec: hipGraphExec_t, stream: hipStream_t) -> hipError_t {
    guard(|| {
        let (device, executable) = graphExec.get("graphExec").map_err(as_invalid_value)?;
        refuse_capture(device, stream).and_then(|()| executable.launch(stream))
    })
}

/// Ends a graph. What was instantiated from it goes on working.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphDestroy(graph: hipGraph_t) -> hipError_t {
    guard_release(|| graph.destroy("graph").map_err(as_invalid_value))
}

/// Ends an instantiated graph. A launch that is queued goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecDestroy(graphExec: hipGraphExec_t) -> hipError_t {
    guard_release(|| graphExec.destroy("graphExec").map_err(as_invalid_value))
}
