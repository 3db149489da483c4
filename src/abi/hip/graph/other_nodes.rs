//! Nodes for host functions, child graphs, events and memory, and the calls that take a node of any type.

use anyroc_core::device::{Node, NodeKind};

use super::copy_nodes::{copy, fill};
use super::kernel_nodes::kernel;
use super::nodes::{NewNode, Parameters, new_node, node_of_kind, read, set, unreadable, update};
use super::{graph_at, hipGraph_t, hipGraphExec_t, hipGraphNode_t, hipGraphNodeType};
use crate::abi::allocations;
use crate::abi::hip::callback::hipHostFn_t;
use crate::abi::hip::event::hipEvent_t;
use crate::abi::hip::pool::hipMemPoolProps;
use crate::abi::hip::virtual_memory::{access_rules, hipMemAccessDesc};
use crate::abi::hip::volume::hipMemcpy3DParms;
use crate::abi::hip::{as_invalid_value, hipError_t};
use crate::abi::prelude::*;
use crate::handles::{Graph, GraphNode};

#[repr(C)]
pub struct hipHostNodeParams {
    r#fn: hipHostFn_t,
    userData: *mut c_void,
}

/// The memory is on the graph's device, and no other device gets access to it.
#[repr(C)]
pub struct hipMemAllocNodeParams {
    poolProps: hipMemPoolProps,
    accessDescs: In<hipMemAccessDesc>,
    accessDescCount: usize,
    bytesize: usize,
    dptr: *mut c_void,
}

#[repr(C)]
pub struct hipMemcpyNodeParams {
    flags: c_int,
    reserved: [c_int; 3],
    copyParams: hipMemcpy3DParms,
}

/// Its type, and a union of each type's parameters.
///
/// cbindgen:ignore
#[repr(C)]
pub struct hipGraphNodeParams([u64; 32]);

/// cbindgen:ignore
type AllocationWords = [usize; 15];

fn host(parameters: In<hipHostNodeParams>) -> Result<Node> {
    let hipHostNodeParams { r#fn, userData } = parameters.read("pNodeParams")?;
    Ok(Node::Host(r#fn.ok_or_else(|| error!(InvalidPointer, "fn is null"))?, userData as usize))
}

fn child(graph: hipGraph_t) -> Result<Parameters> {
    let graph = graph_at("childGraph", graph)?;
    let objects = graph.notes.lock().objects.clone();
    Ok(Parameters { objects, ..Node::Child(graph.inner).into() })
}

fn non_null(event: hipEvent_t) -> Result<hipEvent_t> {
    ensure!(event.0 != 0, InvalidValue, "event is null");
    Ok(event)
}

fn write_event(node: hipGraphNode_t, kind: NodeKind, event_out: Out<hipEvent_t>) -> Result<()> {
    let (Node::Wait(event) | Node::Record(event)) = read(node, kind)? else { return unreadable() };
    event_out.write("event_out", event)
}

fn add_allocation(new: &NewNode, parameters: Out<hipMemAllocNodeParams>) -> Result<()> {
    let given = parameters.read("pNodeParams")?;
    let (own, rules) = (
        new.graph.device.ordinal(),
        access_rules("accessDescs", given.accessDescs, given.accessDescCount).map_err(as_invalid_value)?,
    );
    let is_local =
        given.poolProps.device()?.ordinal() == own && rules.iter().all(|(device, _)| device.ordinal() == own);
    ensure!(is_local, Unsupported, "a graph's memory is only for its own device, {own}");
    let id = new.add_and_find(Node::Allocate { bytes: at_least(1, "bytesize", given.bytesize)?, address: 0 }.into())?;
    let Node::Allocate { address, .. } = new.graph.inner.node(id)? else { return unreadable() };
    allocations::add(address, given.bytesize);
    parameters.write("pNodeParams", hipMemAllocNodeParams { dptr: address as *mut c_void, ..given })?;
    let own: AllocationWords = parameters.cast().read("pNodeParams")?;
    new.graph.with_node(id, |node| node.given.words = Some(std::array::from_fn(|at| own.get(at).copied().unwrap_or(0))))
}

fn add_free(new: &NewNode, address: usize) -> Result<()> {
    ensure!(address != 0, InvalidPointer, "dev_ptr is null");
    allocations::remove(address, || new.add(Node::Free(address)))
}

/// The type in a `hipGraphNodeParams`, and the address of its union.
fn split(parameters: Out<hipGraphNodeParams>) -> Result<(hipGraphNodeType, Out<c_void>)> {
    let kind = parameters.untyped().typed::<Enum<hipGraphNodeType>>().read("nodeParams")?.get("the type")?;
    // SAFETY: the union is a part of the C caller's struct.
    Ok((kind, unsafe { Out::from_address(parameters.address() + 16) }))
}

/// The parameters of a type that a node can be changed to.
fn changeable(parameters: Out<hipGraphNodeParams>, old: Option<hipGraphNode_t>) -> Result<Parameters> {
    use hipGraphNodeType::*;
    let (kind, inner) = split(parameters)?;
    Ok(match kind {
        hipGraphNodeTypeKernel => kernel(inner.typed(), old)?.into(),
        hipGraphNodeTypeMemcpy => copy(inner.typed::<hipMemcpyNodeParams>().read("nodeParams")?.copyParams)?,
        hipGraphNodeTypeMemset => fill(inner.typed())?.into(),
        hipGraphNodeTypeHost => host(inner.typed())?.into(),
        hipGraphNodeTypeGraph => child(inner.typed().read("nodeParams")?)?,
        hipGraphNodeTypeWaitEvent => Node::Wait(non_null(inner.typed().read("nodeParams")?)?).into(),
        hipGraphNodeTypeEventRecord => Node::Record(non_null(inner.typed().read("nodeParams")?)?).into(),
        _ => return Err(error!(Unsupported, "a node of the type {kind:?} cannot be changed")),
    })
}

/// Adds a node that does nothing but order others.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddEmptyNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(Node::Empty))
}

/// Adds a call of a host function.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddHostNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    pNodeParams: In<hipHostNodeParams>,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(host(pNodeParams)?))
}

/// A host node's function and data.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphHostNodeGetParams(
    node: hipGraphNode_t,
    pNodeParams: Out<hipHostNodeParams>,
) -> hipError_t {
    guard(|| {
        let Node::Host(function, data) = read(node, NodeKind::Host)? else { return unreadable() };
        pNodeParams.write("pNodeParams", hipHostNodeParams { r#fn: Some(function), userData: data as *mut c_void })
    })
}

/// Changes a host node in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphHostNodeSetParams(
    node: hipGraphNode_t,
    pNodeParams: In<hipHostNodeParams>,
) -> hipError_t {
    guard(|| set(node, host(pNodeParams)?))
}

/// Changes a host node in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecHostNodeSetParams(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    pNodeParams: In<hipHostNodeParams>,
) -> hipError_t {
    guard(|| update(hGraphExec, node, host(pNodeParams)?))
}

/// Adds a copy of a graph that neither allocates nor frees.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddChildGraphNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    childGraph: hipGraph_t,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(child(childGraph)?))
}

/// The graph that a node holds. Changes to it change the node, and it ends with the node.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphChildGraphNodeGetGraph(node: hipGraphNode_t, pGraph: Out<hipGraph_t>) -> hipError_t {
    guard(|| {
        let (place, GraphNode { graph, id }) = (pGraph.checked("pGraph")?, node_of_kind(node, NodeKind::Child)?);
        let Node::Child(inner) = graph.inner.node(id)? else { return unreadable() };
        let create = || Token::create(Graph { is_child: true, ..Graph::new(graph.device, inner) }).map(Token::bits);
        let token = graph
            .with_node(id, |node| node.child.map_or_else(create, Ok).inspect(|&token| node.child = Some(token)))??;
        place.set(Token::from_bits(token));
        Ok(())
    })
}

/// Changes a child to a graph of the same shape in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecChildGraphNodeSetParams(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    childGraph: hipGraph_t,
) -> hipError_t {
    guard(|| update(hGraphExec, node, child(childGraph)?))
}

/// Adds a record of an event.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddEventRecordNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    event: hipEvent_t,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(Node::Record(non_null(event)?)))
}

/// That node's event.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphEventRecordNodeGetEvent(
    node: hipGraphNode_t,
    event_out: Out<hipEvent_t>,
) -> hipError_t {
    guard(|| write_event(node, NodeKind::Record, event_out))
}

/// Changes that node's event in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphEventRecordNodeSetEvent(node: hipGraphNode_t, event: hipEvent_t) -> hipError_t {
    guard(|| set(node, Node::Record(non_null(event)?)))
}

/// Changes that node's event in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecEventRecordNodeSetEvent(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    event: hipEvent_t,
) -> hipError_t {
    guard(|| update(hGraphExec, node, Node::Record(non_null(event)?)))
}

/// Adds a wait for an event's latest record.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddEventWaitNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    event: hipEvent_t,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(Node::Wait(non_null(event)?)))
}

/// That node's event.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphEventWaitNodeGetEvent(node: hipGraphNode_t, event_out: Out<hipEvent_t>) -> hipError_t {
    guard(|| write_event(node, NodeKind::Wait, event_out))
}

/// Changes that node's event in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphEventWaitNodeSetEvent(node: hipGraphNode_t, event: hipEvent_t) -> hipError_t {
    guard(|| set(node, Node::Wait(non_null(event)?)))
}

/// Changes that node's event in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecEventWaitNodeSetEvent(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    event: hipEvent_t,
) -> hipError_t {
    guard(|| update(hGraphExec, node, Node::Wait(non_null(event)?)))
}

/// Adds an allocation, and writes the address that it has at every launch to `dptr`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddMemAllocNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    pNodeParams: Out<hipMemAllocNodeParams>,
) -> hipError_t {
    guard(|| add_allocation(&new_node(pGraphNode, graph, pDependencies, numDependencies)?, pNodeParams))
}

/// An allocation's size and address.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemAllocNodeGetParams(
    node: hipGraphNode_t,
    pNodeParams: Out<hipMemAllocNodeParams>,
) -> hipError_t {
    guard(|| {
        let GraphNode { graph, id } = node_of_kind(node, NodeKind::Allocate)?;
        if let Some(words) = graph.with_node(id, |node| node.given.words)? {
            return pNodeParams.cast::<AllocationWords>().write("pNodeParams", std::array::from_fn(|at| words[at]));
        }
        let Node::Allocate { bytes: bytesize, address } = graph.inner.node(id)? else { return unreadable() };
        // SAFETY: the pointer is null.
        let accessDescs = unsafe { Out::from_address(0) }.typed();
        let (poolProps, dptr) = (hipMemPoolProps::of(graph.device), address as *mut c_void);
        pNodeParams
            .write("pNodeParams", hipMemAllocNodeParams { poolProps, accessDescs, accessDescCount: 0, bytesize, dptr })
    })
}

/// Adds the release of memory that this graph or another allocates.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddMemFreeNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    dev_ptr: Out<c_void>,
) -> hipError_t {
    guard(|| add_free(&new_node(pGraphNode, graph, pDependencies, numDependencies)?, dev_ptr.address()))
}

/// Writes the address that a node frees to the pointer at `dev_ptr`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemFreeNodeGetParams(node: hipGraphNode_t, dev_ptr: Out<c_void>) -> hipError_t {
    guard(|| {
        let Node::Free(address) = read(node, NodeKind::Free)? else { return unreadable() };
        dev_ptr.typed_mut().write("dev_ptr", address)
    })
}

/// Adds a node of any type.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    nodeParams: Out<hipGraphNodeParams>,
) -> hipError_t {
    guard(|| {
        let new = new_node(pGraphNode, graph, pDependencies, numDependencies)?;
        match split(nodeParams)? {
            (hipGraphNodeType::hipGraphNodeTypeEmpty, _) => new.add(Node::Empty),
            (hipGraphNodeType::hipGraphNodeTypeMemAlloc, inner) => add_allocation(&new, inner.typed_mut()),
            (hipGraphNodeType::hipGraphNodeTypeMemFree, inner) => add_free(&new, inner.typed().read("nodeParams")?),
            _ => new.add(changeable(nodeParams, None)?),
        }
    })
}

/// Changes a kernel, a copy, a fill, a host function or an event in its graph.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphNodeSetParams(
    node: hipGraphNode_t,
    nodeParams: Out<hipGraphNodeParams>,
) -> hipError_t {
    guard(|| {
        let parameters = changeable(nodeParams, Some(node))?;
        ensure!(
            parameters.node.kind() != NodeKind::Child,
            Unsupported,
            "a child graph can be replaced only in an instance"
        );
        set(node, parameters)
    })
}

/// Changes any of those, or a child graph, in an instance.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecNodeSetParams(
    graphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    nodeParams: Out<hipGraphNodeParams>,
) -> hipError_t {
    guard(|| update(graphExec, node, changeable(nodeParams, Some(node))?))
}
