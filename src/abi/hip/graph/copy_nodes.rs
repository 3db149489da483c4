//! Copy and fill nodes. A graph reads and writes their memory at each launch.

use anyroc_core::device::{Access, Fill, Node, NodeKind, Region};

use super::nodes::{Parameters, new_node, node_of_kind, read, set, unreadable, update};
use super::{hipGraph_t, hipGraphExec_t, hipGraphNode_t};
use crate::abi::current_device;
use crate::abi::hip::copy::hipMemcpyKind;
use crate::abi::hip::hipError_t;
use crate::abi::hip::symbol::part_of;
use crate::abi::hip::volume::{check_extent, hipMemcpy3DParms};
use crate::abi::prelude::*;
use crate::handles::GraphNode;

/// `height` rows of `width` elements of 1, 2 or 4 bytes.
#[repr(C)]
pub struct hipMemsetParams {
    dst: *mut c_void,
    elementSize: c_uint,
    height: usize,
    pitch: usize,
    value: c_uint,
    width: usize,
}

pub fn copy(given: hipMemcpy3DParms) -> Result<Parameters> {
    let volume = given.volume()?.ok_or_else(|| error!(InvalidSize, "the copy has no bytes"))?;
    Ok(Parameters { words: Some(given.words()), ..Node::Copy(volume).into() })
}

fn linear(dst: Out<c_void>, src: In<c_void>, count: usize, kind: Enum<hipMemcpyKind>) -> Result<Parameters> {
    copy(hipMemcpy3DParms::linear(dst, src, count, kind))
}

fn to_symbol(symbol: In<c_void>, src: In<c_void>, part: [usize; 2], kind: Enum<hipMemcpyKind>) -> Result<Parameters> {
    linear(part_of(symbol, part, kind, true)?, src, part[1], kind)
}

fn from_symbol(
    dst: Out<c_void>,
    symbol: In<c_void>,
    part: [usize; 2],
    kind: Enum<hipMemcpyKind>,
) -> Result<Parameters> {
    linear(dst, *part_of(symbol, part, kind, false)?, part[1], kind)
}

pub fn fill(parameters: In<hipMemsetParams>) -> Result<Node> {
    let hipMemsetParams { dst, elementSize, height, pitch, value, width } = parameters.read("the parameters")?;
    let (address, element_bytes) = (dst as usize, elementSize as usize);
    ensure!(address != 0, InvalidPointer, "dst is null");
    ensure!([1, 2, 4].contains(&element_bytes), InvalidValue, "elementSize is {elementSize}, but must be 1, 2 or 4");
    ensure!(
        address.is_multiple_of(element_bytes),
        InvalidSize,
        "dst is {address:#x}, which is not aligned for its elements"
    );
    let row = at_least(1, "width", width)?.saturating_mul(element_bytes);
    if at_least(1, "height", height)? > 1 {
        at_least(row, "pitch", pitch)?;
    }
    let end = pitch.saturating_mul(height - 1).saturating_add(row).saturating_add(address);
    check_extent(current_device()?, "dst", address, address..end, Access::ReadWrite)?;
    let value = value & (u32::MAX >> (32 - 8 * elementSize));
    Ok(Node::Fill(Fill { to: Region { address, pitch }, value, element_bytes, count: width, height }))
}

/// Adds a copy of a box.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddMemcpyNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    pCopyParams: In<hipMemcpy3DParms>,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(copy(pCopyParams.read("pCopyParams")?)?))
}

/// A copy's parameters. A linear one has a height and a depth of 1.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemcpyNodeGetParams(
    node: hipGraphNode_t,
    pNodeParams: Out<hipMemcpy3DParms>,
) -> hipError_t {
    guard(|| {
        let GraphNode { graph, id } = node_of_kind(node, NodeKind::Copy)?;
        if let Some(words) = graph.with_node(id, |node| node.given.words)? {
            return pNodeParams.cast().write("pNodeParams", words);
        }
        let Node::Copy(volume) = graph.inner.node(id)? else { return unreadable() };
        pNodeParams.write("pNodeParams", volume.into())
    })
}

/// Changes a copy in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemcpyNodeSetParams(
    node: hipGraphNode_t,
    pNodeParams: In<hipMemcpy3DParms>,
) -> hipError_t {
    guard(|| set(node, copy(pNodeParams.read("pNodeParams")?)?))
}

/// Changes a copy in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecMemcpyNodeSetParams(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    pNodeParams: Out<hipMemcpy3DParms>,
) -> hipError_t {
    guard(|| update(hGraphExec, node, copy(pNodeParams.read("pNodeParams")?)?))
}

/// Adds a linear copy.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddMemcpyNode1D(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    dst: Out<c_void>,
    src: In<c_void>,
    count: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(linear(dst, src, count, kind)?))
}

/// Changes a linear copy in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemcpyNodeSetParams1D(
    node: hipGraphNode_t,
    dst: Out<c_void>,
    src: In<c_void>,
    count: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| set(node, linear(dst, src, count, kind)?))
}

/// Changes a linear copy in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecMemcpyNodeSetParams1D(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    dst: Out<c_void>,
    src: In<c_void>,
    count: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| update(hGraphExec, node, linear(dst, src, count, kind)?))
}

/// Adds a copy to a variable.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddMemcpyNodeToSymbol(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    symbol: In<c_void>,
    src: In<c_void>,
    count: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| {
        new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(to_symbol(symbol, src, [offset, count], kind)?)
    })
}

/// Changes a copy to a variable in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemcpyNodeSetParamsToSymbol(
    node: hipGraphNode_t,
    symbol: In<c_void>,
    src: In<c_void>,
    count: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| set(node, to_symbol(symbol, src, [offset, count], kind)?))
}

/// Changes a copy to a variable in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecMemcpyNodeSetParamsToSymbol(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    symbol: In<c_void>,
    src: In<c_void>,
    count: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| update(hGraphExec, node, to_symbol(symbol, src, [offset, count], kind)?))
}

/// Adds a copy from a variable.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddMemcpyNodeFromSymbol(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    dst: Out<c_void>,
    symbol: In<c_void>,
    count: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| {
        new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(from_symbol(
            dst,
            symbol,
            [offset, count],
            kind,
        )?)
    })
}

/// Changes a copy from a variable in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemcpyNodeSetParamsFromSymbol(
    node: hipGraphNode_t,
    dst: Out<c_void>,
    symbol: In<c_void>,
    count: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| set(node, from_symbol(dst, symbol, [offset, count], kind)?))
}

/// Changes a copy from a variable in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecMemcpyNodeSetParamsFromSymbol(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    dst: Out<c_void>,
    symbol: In<c_void>,
    count: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| update(hGraphExec, node, from_symbol(dst, symbol, [offset, count], kind)?))
}

/// Adds a fill.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddMemsetNode(
    pGraphNode: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    pDependencies: In<hipGraphNode_t>,
    numDependencies: usize,
    pMemsetParams: In<hipMemsetParams>,
) -> hipError_t {
    guard(|| new_node(pGraphNode, graph, pDependencies, numDependencies)?.add(fill(pMemsetParams)?))
}

/// A fill's parameters.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemsetNodeGetParams(
    node: hipGraphNode_t,
    pNodeParams: Out<hipMemsetParams>,
) -> hipError_t {
    guard(|| {
        let Node::Fill(Fill { to, value, element_bytes, count: width, height }) = read(node, NodeKind::Fill)? else {
            return unreadable();
        };
        let (dst, elementSize) = (to.address as *mut c_void, element_bytes as c_uint);
        pNodeParams.write("pNodeParams", hipMemsetParams { dst, elementSize, height, pitch: to.pitch, value, width })
    })
}

/// Changes a fill in its graph. Instances keep what they had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphMemsetNodeSetParams(
    node: hipGraphNode_t,
    pNodeParams: In<hipMemsetParams>,
) -> hipError_t {
    guard(|| set(node, fill(pNodeParams)?))
}

/// Changes a fill in an instance, for its later launches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphExecMemsetNodeSetParams(
    hGraphExec: hipGraphExec_t,
    node: hipGraphNode_t,
    pNodeParams: In<hipMemsetParams>,
) -> hipError_t {
    guard(|| update(hGraphExec, node, fill(pNodeParams)?))
}
