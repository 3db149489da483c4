//! Kernel nodes.

use anyroc_core::device::{Arguments, ModuleLaunch, Node, NodeKind};

use super::nodes::{new_node, node_of_kind, read, set, update};
use super::{hipGraph_t, hipGraphExec_t, hipGraphNode_t};
use crate::abi::hip::function::kernel_at;
use crate::abi::hip::hipError_t;
use crate::abi::hip::launch::{arguments, dim3, shape};
use crate::abi::hip::launch_attribute::{Words, hipLaunchAttributeID, hipLaunchAttributeValue, read_value};
use crate::abi::prelude::*;
use crate::handles::{GraphNode, registry};

/// `func` is a kernel's host function, or a `hipFunction_t`. The arguments are as for `hipModuleLaunchKernel`.
#[repr(C)]
pub struct hipKernelNodeParams {
    blockDim: dim3,
    extra: Out<*mut c_void>,
    func: Out<c_void>,
    gridDim: dim3,
    kernelParams: Out<*mut c_void>,
    sharedMemBytes: c_uint,
}

/// A node that replaces `old` stays cooperative.
pub fn kernel(parameters: In<hipKernelNodeParams>, old: Option<hipGraphNode_t>) -> Result<Node> {
    let hipKernelNodeParams { blockDim, extra, func, gridDim, kernelParams, sharedMemBytes } =
        parameters.read("pNodeParams")?;
    let launch = shape(gridDim.0, blockDim.0, sharedMemBytes as usize, arguments(kernelParams, extra)?);
    let old = old.map(|node| read(node, NodeKind::Kernel)).transpose()?;
    let is_cooperative = matches!(old, Some(Node::Kernel(_, ModuleLaunch { is_cooperative: true, .. })));
    Ok(Node::Kernel(kernel_at("func", *func)?, ModuleLaunch { is_cooperative, ..launch }))
}

fn describe(node: hipGraphNode_t) -> Result<hipKernelNodeParams> {
    let named = match read(node, NodeKind::Kernel)? {
        Node::Kernel(function, launch) => registry::name_of(&function).map(|name| (name, launch)),
        _ => None,
    };
    let foreign = hipError_t::hipErrorInvalidDeviceFunction as u32;
    let (func, launch) =
        named.ok_or_else(|| error!(Hip(foreign), "the node is a library's, and not one of the program's kernels"))?;
    let Arguments::Pointers(list) = launch.arguments else {
        return Err(error!(Unsupported, "the arguments were packed, and this back end does not know where each lies"));
    };
    // SAFETY: the graph lends the arguments, and the function's name is never dereferenced.
    let [func, kernelParams, extra] = [func, list, 0].map(|address| unsafe { Out::from_address(address) });
    Ok(hipKernelNodeParams {
        blockDim: dim3(launch.block),
        extra: extra.typed_mut(),
        func,
        gridDim: dim3(launch.grid),
        kernelParams: kernelParams.typed_mut(),
        sharedMemBytes: launch.shared_bytes,
    })
}

fn node_attribute(attr: Enum<hipLaunchAttributeID>) -> Result<hipLaunchAttributeID> {
    let id = attr.get("attr")?;
    ensure!(id != hipLaunchAttributeID::hipLaunchAttributeSynchronizationPolicy, InvalidValue, "a node has no {attr}");
    Ok(id)
}

fn is_cooperative(GraphNode { graph, id }: &GraphNode) -> Result<bool> {
    Ok(matches!(graph.inner.node(*id)?, Node::Kernel(_, ModuleLaunch { is_cooperative: true, .. })))
}

fn set_cooperative(node: hipGraphNode_t, is_cooperative: bool) -> Result<()> {
    match read(node, NodeKind::Kernel)? {
        Node::Kernel(_, launch) if launch.is_cooperative == is_cooperative => Ok(()),
        Node::Kernel(function, launch) => set(node, Node::Kernel(function, ModuleLaunch { is_cooperative, ..launch })),
        _ => Err(error!(InvalidValue, "the node is a library's, and not one of the program's kernels")),
    }
}

/// Adds a launch, with a copy of its arguments.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddKernelNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    pNodeParams: In<hipKernelNodeParams>,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(kernel(pNodeParams, None)?))
}

/// A launch's parameters. The arguments are the node's, and last until it is changed. A node that was captured from a
/// library's call gives `hipErrorInvalidDeviceFunction`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphKernelNodeGetParams(
    node: hipGraphNode_t,
    pNodeParams: Out<hipKernelNodeParams>,
) -> hipError_t {
    guard(|| pNodeParams.required("pNodeParams").and_then(|_| pNodeParams.write("pNodeParams", describe(node)?)))
}

/// Changes a launch in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphKernelNodeSetParams(
    node: hipGraphNode_t,
    pNodeParams: In<hipKernelNodeParams>,
) -> hipError_t {
    guard(|| set(node, kernel(pNodeParams, Some(node))?))
}

/// Changes a launch in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecKernelNodeSetParams(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    pNodeParams: In<hipKernelNodeParams>,
) -> hipError_t {
    guard(|| update(hGraphExec, node, kernel(pNodeParams, Some(node))?))
}

/// Makes a launch cooperative or not. Any other attribute is a hint, which is only kept.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphKernelNodeSetAttribute(
    hNode: hipGraphNode_t,
    attr: Enum<hipLaunchAttributeID>,
    value: In<hipLaunchAttributeValue>,
) -> hipError_t {
    guard(|| {
        let (GraphNode { graph, id }, attribute) = (node_of_kind(hNode, NodeKind::Kernel)?, node_attribute(attr)?);
        let words = read_value(attribute, value)?;
        if attribute == hipLaunchAttributeID::hipLaunchAttributeCooperative {
            set_cooperative(hNode, words[0] != 0)?;
        }
        graph.with_node(id, |node| _ = node.given.attributes.insert(attr.number(), words))
    })
}

/// What `hipGraphKernelNodeSetAttribute` sets.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphKernelNodeGetAttribute(
    hNode: hipGraphNode_t,
    attr: Enum<hipLaunchAttributeID>,
    value: Out<hipLaunchAttributeValue>,
) -> hipError_t {
    guard(|| {
        let (node, mut default) = (node_of_kind(hNode, NodeKind::Kernel)?, Words::default());
        default[0] = (node_attribute(attr)? == hipLaunchAttributeID::hipLaunchAttributeCooperative
            && is_cooperative(&node)?)
        .into();
        let words = node.graph.with_node(node.id, |node| node.given.attributes.get(&attr.number()).copied())?;
        value.cast().write("value", words.unwrap_or(default))
    })
}

/// Gives one kernel node the attributes of another.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphKernelNodeCopyAttributes(hSrc: hipGraphNode_t, hDst: hipGraphNode_t) -> hipError_t {
    guard(|| {
        let (from, to) = (node_of_kind(hSrc, NodeKind::Kernel)?, node_of_kind(hDst, NodeKind::Kernel)?);
        set_cooperative(hDst, is_cooperative(&from)?)?;
        let attributes = from.graph.with_node(from.id, |node| node.given.attributes.clone())?;
        to.graph.with_node(to.id, |node| node.given.attributes = attributes)
    })
}
