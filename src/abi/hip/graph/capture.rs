//! Stream capture.

use std::collections::HashMap;
use std::ffi::{c_uchar, c_ulonglong};
use std::sync::LazyLock;

use anyroc_core::device::{Capture, CaptureMode, Device, Frontier};

use super::{dependencies_in, graph_at, hipGraph_t, hipGraphNode_t};
use crate::abi::current_device;
use crate::abi::hip::hipError_t::{self, hipErrorIllegalState, hipErrorStreamCaptureUnsupported};
use crate::abi::hip::{check_flags, hipStream_t};
use crate::abi::prelude::*;
use crate::handles::{Graph, Shared};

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
pub enum hipStreamUpdateCaptureDependenciesFlags {
    hipStreamAddCaptureDependencies = 0,
    hipStreamSetCaptureDependencies = 1,
}

/// Only plain dependencies are supported, in which all is 0.
#[repr(C)]
pub struct hipGraphEdgeData {
    from_port: c_uchar,
    reserved: [c_uchar; 5],
    to_port: c_uchar,
    r#type: c_uchar,
}

/// By capture: the graph that the program has a handle for before the end, and whether the program made it.
static GRAPHS: LazyLock<Shared<HashMap<u64, (usize, bool)>>> = LazyLock::new(Shared::default);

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

fn begin(stream: hipStream_t, mode: Enum<hipStreamCaptureMode>, from: Option<Frontier>) -> Result<()> {
    let (device, mode) = (current_device()?, capture_mode(mode)?);
    ensure!(stream.0 > 1, Hip(hipErrorStreamCaptureUnsupported as u32), "the null stream cannot be captured");
    device.begin_capture(stream, mode, from)
}

fn capture_on(device: &dyn Device, stream: hipStream_t) -> Result<Capture> {
    device.capture_on(stream)?.ok_or_else(|| error!(Hip(hipErrorIllegalState as u32), "stream is not capturing"))
}

fn end(stream: hipStream_t, pGraph: Out<hipGraph_t>) -> Result<()> {
    let device = current_device()?;
    let id = capture_on(device, stream)?.id;
    pGraph.write("pGraph", Token::from_bits(0))?;
    let ended = device.end_capture(stream);
    let known = if ended.is_ok() || device.capture_on(stream)?.is_none() { GRAPHS.lock().remove(&id) } else { None };
    let known = known.map(|(token, is_programs)| (hipGraph_t::from_bits(token), is_programs));
    match (ended, known) {
        (Ok(_), Some((token, _))) if token.get("graph").is_ok() => pGraph.write("pGraph", token),
        (Ok(inner), _) => pGraph.create("pGraph", Graph::new(device, inner)),
        (Err(error), Some((token, false))) => Err(error).inspect_err(|_| _ = token.take("graph").map(Graph::end)),
        (Err(error), _) => Err(error),
    }
}

/// The graph that a stream is capturing, with its handle, and the nodes that the next one follows.
fn frontier(stream: hipStream_t) -> Result<(hipGraph_t, Graph, Frontier)> {
    let device = current_device()?;
    let (id, frontier, mut graphs) = (capture_on(device, stream)?.id, device.frontier(stream)?, GRAPHS.lock());
    let token = match graphs.get(&id) {
        Some(&(token, _)) => Token::from_bits(token),
        None => Token::create(Graph::new(device, frontier.graph.clone()))
            .inspect(|token| _ = graphs.insert(id, (token.bits(), false)))?,
    };
    Ok((token, graph_at("the captured graph", token)?, frontier))
}

fn describe(stream: hipStream_t, status: Out<hipStreamCaptureStatus>, id: Out<c_ulonglong>) -> Result<Option<Capture>> {
    let capture = current_device()?.capture_on(stream)?;
    status.write("pCaptureStatus", status_of(capture))?;
    id.optional().set_all(capture.map(|capture| capture.id));
    Ok(capture)
}

fn describe_graph(
    stream: hipStream_t,
    capture: Option<Capture>,
    graph_out: Out<hipGraph_t>,
    (list_out, count_out): (Out<*const hipGraphNode_t>, Out<usize>),
) -> Result<()> {
    let is_wanted = [graph_out.address(), list_out.address(), count_out.address()] != [0; 3];
    if capture.is_some_and(|capture| !capture.invalidated) && is_wanted {
        let (token, graph, Frontier { nodes, .. }) = frontier(stream)?;
        let tokens = nodes.into_iter().map(|id| graph.token_of(id)).collect::<Result<Vec<_>>>()?;
        let mut notes = graph.notes.lock();
        // A list that has not changed keeps its address, since the program may still be reading it.
        let lent = notes.frontiers.entry(stream).or_default();
        if *lent != tokens {
            *lent = tokens;
        }
        graph_out.optional().set(token);
        list_out.optional().set(if lent.is_empty() { std::ptr::null() } else { lent.as_ptr().cast() });
        count_out.optional().set(lent.len());
    }
    Ok(())
}

/// From here on, work on `stream` is recorded rather than run. So is that of a stream which waits for an event that was
/// recorded on it meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamBeginCapture(stream: hipStream_t, mode: Enum<hipStreamCaptureMode>) -> hipError_t {
    guard(|| begin(stream, mode, None))
}

/// Like `hipStreamBeginCapture`, but the work goes into a graph that exists, after some of its nodes.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamBeginCaptureToGraph(
    stream: hipStream_t,
    graph: hipGraph_t,
    dependencies: In<hipGraphNode_t>,
    dependencyData: In<hipGraphEdgeData>,
    numDependencies: usize,
    mode: Enum<hipStreamCaptureMode>,
) -> hipError_t {
    guard(|| {
        let own = graph_at("graph", graph)?;
        let nodes = dependencies_in(&own, "dependencies", dependencies, numDependencies)?;
        let edges = dependencyData.untyped().typed::<u64>().list_of("dependencyData", nodes.len()).unwrap_or_default();
        ensure!(
            edges.iter().all(|&edge| edge == 0),
            Unsupported,
            "dependencyData asks for more than plain dependencies"
        );
        ensure!(!own.is_child, Unsupported, "graph belongs to a node");
        begin(stream, mode, Some(Frontier { graph: own.inner, nodes }))?;
        capture_on(current_device()?, stream).map(|capture| _ = GRAPHS.lock().insert(capture.id, (graph.bits(), true)))
    })
}

/// Ends a capture on the stream that began it. If the capture has failed, the graph is null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamEndCapture(stream: hipStream_t, pGraph: Out<hipGraph_t>) -> hipError_t {
    guard_release(|| end(stream, pGraph))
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
    guard(|| describe(stream, pCaptureStatus, pId).map(drop))
}

/// Also gives the graph of a valid capture, and the nodes that the stream's next one follows. That list lasts until the
/// next call on the stream. All but the status may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetCaptureInfo_v2(
    stream: hipStream_t,
    captureStatus_out: Out<hipStreamCaptureStatus>,
    id_out: Out<c_ulonglong>,
    graph_out: Out<hipGraph_t>,
    dependencies_out: Out<*const hipGraphNode_t>,
    numDependencies_out: Out<usize>,
) -> hipError_t {
    guard(|| {
        let capture = describe(stream, captureStatus_out, id_out)?;
        describe_graph(stream, capture, graph_out, (dependencies_out, numDependencies_out))
    })
}

/// Adds to the nodes that a capturing stream's next one follows, or with `hipStreamSetCaptureDependencies` replaces them.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamUpdateCaptureDependencies(
    stream: hipStream_t,
    dependencies: Out<hipGraphNode_t>,
    numDependencies: usize,
    flags: c_uint,
) -> hipError_t {
    use hipStreamUpdateCaptureDependenciesFlags::*;
    guard(|| {
        check_flags(flags, hipStreamSetCaptureDependencies as c_uint)?;
        let (_, graph, Frontier { mut nodes, .. }) = frontier(stream)?;
        let new = dependencies_in(&graph, "dependencies", *dependencies, numDependencies)?;
        nodes.retain(|id| flags == hipStreamAddCaptureDependencies as c_uint && !new.contains(id));
        nodes.extend(new);
        graph.device.set_frontier(stream, &nodes)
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
