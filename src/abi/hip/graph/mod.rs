//! Graphs and their shape. `capture` records them, `nodes` builds and edits them, and `instance` launches them.

pub mod capture;
mod copy_nodes;
pub mod instance;
mod kernel_nodes;
mod nodes;
mod other_nodes;
mod user_object;

use std::collections::HashSet;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

use anyroc_core::device::{Edge, NodeId};

use super::hipError_t::{self, hipErrorOperatingSystem};
use super::{as_invalid_value, check_flags};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::handles::{Graph, GraphExec, GraphNode};

/// cbindgen:ignore
pub type hipGraph_t = Token<Graph>;
/// cbindgen:ignore
pub type hipGraphExec_t = Token<GraphExec>;
/// cbindgen:ignore
pub type hipGraphNode_t = Token<GraphNode>;

/// A library's call is one or more kernel nodes, and a copy to or from a symbol is a plain copy.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipGraphNodeType {
    hipGraphNodeTypeKernel = 0,
    hipGraphNodeTypeMemcpy = 1,
    hipGraphNodeTypeMemset = 2,
    hipGraphNodeTypeHost = 3,
    hipGraphNodeTypeGraph = 4,
    hipGraphNodeTypeEmpty = 5,
    hipGraphNodeTypeWaitEvent = 6,
    hipGraphNodeTypeEventRecord = 7,
    hipGraphNodeTypeMemAlloc = 10,
    hipGraphNodeTypeMemFree = 11,
}

fn graph_at(name: &str, graph: hipGraph_t) -> Result<Graph> {
    graph.get(name).map_err(as_invalid_value)
}

fn node_at(name: &str, node: hipGraphNode_t) -> Result<GraphNode> {
    node.get(name).map_err(as_invalid_value)
}

fn ids_in(graph: &Graph, name: &str, list: In<hipGraphNode_t>, count: usize) -> Result<Vec<NodeId>> {
    let id_of = |token| {
        let node = node_at(name, token)?;
        ensure!(node.graph.is(graph), InvalidValue, "{name} has a node of another graph");
        Ok(node.id)
    };
    // Each is checked before the next is read, so a count that is too large stops at the first that is no node.
    if count == 0 { Ok(Vec::new()) } else { list.items(name, count)?.map(id_of).collect() }
}

/// The nodes that another is to follow.
fn dependencies_in(graph: &Graph, name: &str, list: In<hipGraphNode_t>, count: usize) -> Result<Vec<NodeId>> {
    let ids = ids_in(graph, name, list, count)?;
    ensure!(HashSet::<&NodeId>::from_iter(&ids).len() == count, InvalidValue, "{name} has a node twice");
    Ok(ids)
}

/// Writes as many handles as `count` has room for, and null in the rest. With null lists it only counts.
fn write_lists<const N: usize>(
    graph: &Graph,
    rows: Vec<[NodeId; N]>,
    lists: [Out<hipGraphNode_t>; N],
    count: Out<usize>,
) -> Result<()> {
    if lists.iter().all(|list| list.is_null()) {
        return count.write("the count", rows.len());
    }
    ensure!(lists.iter().all(|list| !list.is_null()), InvalidPointer, "one list is null, and the other is not");
    let (room, mut columns) = (count.read("the count")?, [const { Vec::new() }; N]);
    for row in rows.iter().take(room) {
        columns.iter_mut().zip(row).try_for_each(|(column, &id)| graph.token_of(id).map(|token| column.push(token)))?;
    }
    for (list, column) in lists.into_iter().zip(columns) {
        list.optional().set_all(column.into_iter().chain(std::iter::repeat(0)).take(room).map(Token::from_bits));
    }
    count.write("the count", rows.len().min(room))
}

fn write_nodes(
    graph: &Graph,
    ids: impl IntoIterator<Item = NodeId>,
    list: Out<hipGraphNode_t>,
    count: Out<usize>,
) -> Result<()> {
    write_lists(graph, ids.into_iter().map(|id| [id]).collect(), [list], count)
}

/// The nodes at the other end of the edges that have `node` at this `side`.
fn write_neighbours(node: hipGraphNode_t, side: usize, list: Out<hipGraphNode_t>, count: Out<usize>) -> Result<()> {
    let GraphNode { graph, id } = node_at("node", node)?;
    let edges = graph.inner.edges()?.into_iter().filter(|edge| edge[side] == id);
    write_nodes(&graph, edges.map(|edge| edge[1 - side]), list, count)
}

fn set_edges(graph: hipGraph_t, [from, to]: [In<hipGraphNode_t>; 2], count: usize, are_present: bool) -> Result<()> {
    let graph = graph_at("graph", graph)?;
    let (from, to) = (ids_in(&graph, "from", from, count)?, ids_in(&graph, "to", to, count)?);
    let edges = Vec::<Edge>::from_iter(from.into_iter().zip(to).map(Into::into));
    ensure!(edges.iter().all(|[from, to]| from != to), InvalidValue, "a node cannot follow itself");
    ensure!(HashSet::<&Edge>::from_iter(&edges).len() == count, InvalidValue, "a dependency is given twice");
    if edges.is_empty() { Ok(()) } else { graph.inner.set_edges(&edges, are_present) }
}

/// Makes an empty graph for the current device. `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphCreate(pGraph: Out<hipGraph_t>, flags: c_uint) -> hipError_t {
    guard(|| {
        let device = check_flags(flags, 0).and_then(|()| current_device())?;
        pGraph.create("pGraph", Graph::new(device, device.create_graph()?))
    })
}

/// Ends a graph and its nodes. What was instantiated or cloned from it goes on working.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphDestroy(graph: hipGraph_t) -> hipError_t {
    guard_release(|| {
        ensure!(!graph_at("graph", graph)?.is_child, InvalidValue, "graph belongs to a node, and ends with that");
        graph.take("graph").map(Graph::end).map_err(as_invalid_value)
    })
}

/// Copies a graph that neither allocates nor frees.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphClone(pGraphClone: Out<hipGraph_t>, originalGraph: hipGraph_t) -> hipError_t {
    guard(|| {
        let (place, original) = (pGraphClone.checked("pGraphClone")?, graph_at("originalGraph", originalGraph)?);
        let (inner, pairs) = original.inner.duplicate()?;
        let clone = Graph::new(original.device, inner);
        let objects = original.notes.lock().objects.clone();
        clone.notes.lock().objects = objects;
        let copy_notes = |[old, new]: [NodeId; 2]| {
            let (token, given) = original.with_node(old, |node| (node.token, node.given.clone()))?;
            clone.notes.lock().counterparts.insert(token, new);
            clone.with_node(new, |node| node.given = given)
        };
        let token = pairs.into_iter().try_for_each(copy_notes).and_then(|()| Token::create(clone.clone()));
        token.map(|token| place.set(token)).inspect_err(|_| clone.end())
    })
}

/// The copy of a node in a clone of its graph.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphNodeFindInClone(
    pNode: Out<hipGraphNode_t>,
    originalNode: hipGraphNode_t,
    clonedGraph: hipGraph_t,
) -> hipError_t {
    guard(|| {
        let clone = node_at("originalNode", originalNode).and(graph_at("clonedGraph", clonedGraph))?;
        let id = clone.notes.lock().counterparts.get(&originalNode.bits()).copied();
        let id = id.ok_or_else(|| error!(InvalidValue, "clonedGraph has no copy of originalNode"))?;
        pNode.write("pNode", Token::from_bits(clone.token_of(id)?))
    })
}

/// A graph's nodes. With a null list it only counts them; otherwise the count is the list's room, and becomes the number
/// written. The next four calls do the same.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphGetNodes(
    graph: hipGraph_t,
    nodes: Out<hipGraphNode_t>,
    numNodes: Out<usize>,
) -> hipError_t {
    guard(|| graph_at("graph", graph).and_then(|graph| write_nodes(&graph, graph.inner.nodes()?, nodes, numNodes)))
}

/// The nodes that follow no other.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphGetRootNodes(
    graph: hipGraph_t,
    pRootNodes: Out<hipGraphNode_t>,
    pNumRootNodes: Out<usize>,
) -> hipError_t {
    guard(|| {
        let graph = graph_at("graph", graph)?;
        let followers = HashSet::<NodeId>::from_iter(graph.inner.edges()?.into_iter().map(|[_, to]| to));
        let roots = graph.inner.nodes()?.into_iter().filter(|id| !followers.contains(id));
        write_nodes(&graph, roots, pRootNodes, pNumRootNodes)
    })
}

/// A graph's dependencies: each node in `to` follows its partner in `from`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphGetEdges(
    graph: hipGraph_t,
    from: Out<hipGraphNode_t>,
    to: Out<hipGraphNode_t>,
    numEdges: Out<usize>,
) -> hipError_t {
    guard(|| graph_at("graph", graph).and_then(|graph| write_lists(&graph, graph.inner.edges()?, [from, to], numEdges)))
}

/// The nodes that a node follows.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphNodeGetDependencies(
    node: hipGraphNode_t,
    pDependencies: Out<hipGraphNode_t>,
    pNumDependencies: Out<usize>,
) -> hipError_t {
    guard(|| write_neighbours(node, 1, pDependencies, pNumDependencies))
}

/// The nodes that follow a node.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphNodeGetDependentNodes(
    node: hipGraphNode_t,
    pDependentNodes: Out<hipGraphNode_t>,
    pNumDependentNodes: Out<usize>,
) -> hipError_t {
    guard(|| write_neighbours(node, 0, pDependentNodes, pNumDependentNodes))
}

/// Makes each node in `to` follow its partner in `from`. A cycle is found when the graph is instantiated.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphAddDependencies(
    graph: hipGraph_t,
    from: In<hipGraphNode_t>,
    to: In<hipGraphNode_t>,
    numDependencies: usize,
) -> hipError_t {
    guard(|| set_edges(graph, [from, to], numDependencies, true))
}

/// Undoes `hipGraphAddDependencies`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphRemoveDependencies(
    graph: hipGraph_t,
    from: In<hipGraphNode_t>,
    to: In<hipGraphNode_t>,
    numDependencies: usize,
) -> hipError_t {
    guard(|| set_edges(graph, [from, to], numDependencies, false))
}

/// What a node does.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphNodeGetType(node: hipGraphNode_t, pType: Out<Enum<hipGraphNodeType>>) -> hipError_t {
    guard(|| {
        let GraphNode { graph, id } = node_at("node", node)?;
        pType.write("pType", Enum::from_number(graph.inner.kind(id)? as c_int))
    })
}

/// Removes a node and its dependencies from its graph.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphDestroyNode(node: hipGraphNode_t) -> hipError_t {
    guard_release(|| {
        let GraphNode { graph, id } = node_at("node", node)?;
        graph.inner.remove(id).map(|()| graph.end_node(id))
    })
}

/// Writes a graph's nodes, by their types, and its dependencies to a file for Graphviz. `flags` has no effect.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipGraphDebugDotPrint(
    graph: hipGraph_t,
    path: In<c_char>,
    _flags: c_uint,
) -> hipError_t {
    guard(|| write_dot(&graph_at("graph", graph)?, &path.text("path")?))
}

fn write_dot(graph: &Graph, path: &std::ffi::CStr) -> Result<()> {
    let mut text = String::from("digraph {\n");
    for id in graph.inner.nodes()? {
        let _ = writeln!(text, "    {} [label=\"{:?}\"];", id.0, graph.inner.kind(id)?);
    }
    graph.inner.edges()?.iter().for_each(|[from, to]| _ = writeln!(text, "    {} -> {};", from.0, to.0));
    let written = std::fs::write(std::ffi::OsStr::from_bytes(path.to_bytes()), text + "}\n");
    written.map_err(|error| error!(Hip(hipErrorOperatingSystem as u32), "{path:?}: {error}"))
}
