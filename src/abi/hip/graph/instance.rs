//! Instantiated graphs: making, launching and updating them.

use std::ffi::c_ulonglong;

use anyroc_core::device::{Mismatch, NodeId, NodeKind};

use super::capture::refuse_capture;
use super::{graph_at, hipGraph_t, hipGraphExec_t, hipGraphNode_t, node_at};
use crate::abi::hip::hipError_t::{self, hipErrorGraphExecUpdateFailure};
use crate::abi::hip::{as_invalid_value, hipStream_t};
use crate::abi::prelude::*;
use crate::handles::{GraphExec, GraphNode, Shared};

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

#[derive(Clone, Copy, VariantArray)]
#[repr(C)]
pub enum hipGraphInstantiateResult {
    hipGraphInstantiateSuccess = 0,
    hipGraphInstantiateError = 1,
}

#[repr(C)]
pub struct hipGraphInstantiateParams {
    errNode_out: hipGraphNode_t,
    flags: c_ulonglong,
    result_out: Enum<hipGraphInstantiateResult>,
    uploadStream: hipStream_t,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipGraphExecUpdateResult {
    hipGraphExecUpdateSuccess = 0,
    hipGraphExecUpdateError = 1,
    hipGraphExecUpdateErrorTopologyChanged = 2,
    hipGraphExecUpdateErrorNodeTypeChanged = 3,
    hipGraphExecUpdateErrorFunctionChanged = 4,
    hipGraphExecUpdateErrorParametersChanged = 5,
    hipGraphExecUpdateErrorNotSupported = 6,
    hipGraphExecUpdateErrorUnsupportedFunctionChange = 7,
}

pub fn instance_at(name: &str, instance: hipGraphExec_t) -> Result<GraphExec> {
    instance.get(name).map_err(as_invalid_value)
}

fn instantiate(pGraphExec: Out<hipGraphExec_t>, graph: hipGraph_t, flags: c_ulonglong) -> Result<()> {
    use hipGraphInstantiateFlags::*;
    let has = |flag| flags & flag as c_ulonglong != 0;
    let known = [hipGraphInstantiateFlagUpload, hipGraphInstantiateFlagUseNodePriority].map(|flag| flag as c_ulonglong);
    ensure!(!has(hipGraphInstantiateFlagDeviceLaunch), Unsupported, "a kernel cannot launch a graph");
    ensure!(flags & !(known[0] | known[1]) <= 1, InvalidValue, "flags is {flags:#x}, with bits that have no meaning");
    pGraphExec.required("pGraphExec")?;
    let graph = graph_at("graph", graph)?;
    let (inner, objects) = (graph.inner.instantiate(has(hipGraphInstantiateFlagAutoFreeOnLaunch))?, Shared::default());
    *objects.lock() = graph.notes.lock().objects.clone();
    pGraphExec.create("pGraphExec", GraphExec { device: graph.device, inner, flags, objects })
}

fn switchable(node: hipGraphNode_t) -> Result<NodeId> {
    let GraphNode { graph, id } = node_at("hNode", node)?;
    let kind = graph.inner.kind(id)?;
    let is_work = [NodeKind::Kernel, NodeKind::Copy, NodeKind::Fill].contains(&kind);
    ensure!(is_work, InvalidValue, "hNode is of the kind {kind:?}, but must be a kernel, a copy or a fill");
    Ok(id)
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
            pErrorNode.optional().set(Token::from_bits(0));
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

/// Like `hipGraphInstantiateWithFlags`, with the flags and the result in a struct.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphInstantiateWithParams(
    pGraphExec: Out<hipGraphExec_t>,
    graph: hipGraph_t,
    instantiateParams: Out<hipGraphInstantiateParams>,
) -> hipError_t {
    use hipGraphInstantiateResult::*;
    guard(|| {
        let given = instantiateParams.read("instantiateParams")?;
        let outcome = instantiate(pGraphExec, graph, given.flags);
        let result_out = Enum::of(if outcome.is_ok() { hipGraphInstantiateSuccess } else { hipGraphInstantiateError });
        instantiateParams.optional().set(hipGraphInstantiateParams {
            errNode_out: Token::from_bits(0),
            result_out,
            ..given
        });
        outcome
    })
}

/// The flags that a graph was instantiated with.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecGetFlags(graphExec: hipGraphExec_t, flags: Out<c_ulonglong>) -> hipError_t {
    guard(|| flags.write("flags", instance_at("graphExec", graphExec)?.flags))
}

/// Queues the graph's work, with the pointers and host scalars that its nodes were given.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphLaunch(graphExec: hipGraphExec_t, stream: hipStream_t) -> hipError_t {
    guard(|| {
        let GraphExec { device, inner, .. } = instance_at("graphExec", graphExec)?;
        refuse_capture(device, stream).and_then(|()| inner.launch(stream))
    })
}

/// Does the preparations of a first launch ahead of it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphUpload(graphExec: hipGraphExec_t, stream: hipStream_t) -> hipError_t {
    guard(|| instance_at("graphExec", graphExec)?.inner.upload(stream))
}

/// Gives an instance the parameters of a graph of the same shape, whose nodes were made in the same order. Any other
/// graph gives `hipErrorGraphExecUpdateFailure`, with the reason, and leaves the instance as it was.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecUpdate(
    hGraphExec: hipGraphExec_t,
    hGraph: hipGraph_t,
    hErrorNode_out: Out<hipGraphNode_t>,
    updateResult_out: Out<hipGraphExecUpdateResult>,
) -> hipError_t {
    guard(|| {
        let (instance, graph) = (instance_at("hGraphExec", hGraphExec)?, graph_at("hGraph", hGraph)?);
        let (node_out, result_out) =
            (hErrorNode_out.checked("hErrorNode_out")?, updateResult_out.checked("updateResult_out")?);
        let mismatch = instance.inner.update(&*graph.inner)?;
        // A driver may name a node of the instance's own graph, or of a child.
        let node =
            mismatch.and_then(|found| found.node).filter(|id| graph.inner.nodes().is_ok_and(|all| all.contains(id)));
        node_out.set(Token::from_bits(node.map_or(Ok(0), |id| graph.token_of(id))?));
        result_out.set(hipGraphExecUpdateResult::VARIANTS[mismatch.map_or(0, |found| found.reason as usize)]);
        if let Some(Mismatch { reason, .. }) = mismatch {
            return Err(error!(
                Hip(hipErrorGraphExecUpdateFailure as u32),
                "hGraph differs from the instance: {reason:?}"
            ));
        }
        let objects = graph.notes.lock().objects.clone();
        instance.objects.lock().extend(objects);
        Ok(())
    })
}

/// Leaves a kernel, a copy or a fill out of an instance's later launches, or takes it in again.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphNodeSetEnabled(
    hGraphExec: hipGraphExec_t,
    hNode: hipGraphNode_t,
    isEnabled: c_uint,
) -> hipError_t {
    guard(|| instance_at("hGraphExec", hGraphExec)?.inner.set_enabled(switchable(hNode)?, isEnabled != 0))
}

/// What `hipGraphNodeSetEnabled` sets.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphNodeGetEnabled(
    hGraphExec: hipGraphExec_t,
    hNode: hipGraphNode_t,
    isEnabled: Out<c_uint>,
) -> hipError_t {
    guard(|| {
        isEnabled
            .write("isEnabled", instance_at("hGraphExec", hGraphExec)?.inner.is_enabled(switchable(hNode)?)?.into())
    })
}

/// Ends an instantiated graph. A launch that is queued goes on. If the graph has user objects, this waits for the device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecDestroy(graphExec: hipGraphExec_t) -> hipError_t {
    guard_release(|| {
        let GraphExec { device, objects, .. } = graphExec.take("graphExec").map_err(as_invalid_value)?;
        if objects.lock().is_empty() { Ok(()) } else { device.synchronize() }
    })
}
