//! The three ways in which a node's parameters are written: to a new node, to a node, and to an instance.

use anyroc_core::device::{Node, NodeId, NodeKind};

use super::instance::instance_at;
use super::{dependencies_in, graph_at, hipGraph_t, hipGraphExec_t, hipGraphNode_t, node_at};
use crate::abi::prelude::*;
use crate::handles::graph::Reference;
use crate::handles::{Graph, GraphNode};

/// A node's work, with what only its handle keeps.
pub struct Parameters {
    pub node: Node,
    pub words: Option<[usize; 20]>,
    /// The user objects of a child graph.
    pub objects: Vec<Reference>,
}

impl From<Node> for Parameters {
    fn from(node: Node) -> Self {
        Self { node, words: None, objects: Vec::new() }
    }
}

/// Where a new node goes, and where its handle does.
pub struct NewNode {
    handle: Out<hipGraphNode_t>,
    pub graph: Graph,
    dependencies: Vec<NodeId>,
}

pub fn new_node(
    handle: Out<hipGraphNode_t>,
    graph: hipGraph_t,
    list: In<hipGraphNode_t>,
    count: usize,
) -> Result<NewNode> {
    let graph = handle.required("pGraphNode").and(graph_at("graph", graph))?;
    Ok(NewNode { handle, dependencies: dependencies_in(&graph, "pDependencies", list, count)?, graph })
}

impl NewNode {
    pub fn add(&self, parameters: impl Into<Parameters>) -> Result<()> {
        self.add_and_find(parameters.into()).map(drop)
    }

    pub fn add_and_find(&self, Parameters { node, words, objects }: Parameters) -> Result<NodeId> {
        // SAFETY: the C caller vouches for the work that it describes.
        let id = unsafe { self.graph.inner.add(&self.dependencies, &node)? };
        self.graph.notes.lock().objects.extend(objects);
        self.graph.with_node(id, |node| node.given.words = words)?;
        self.handle.write("pGraphNode", Token::from_bits(self.graph.token_of(id)?)).map(|()| id)
    }
}

pub fn node_of_kind(node: hipGraphNode_t, kind: NodeKind) -> Result<GraphNode> {
    let node = node_at("node", node)?;
    let own = node.graph.inner.kind(node.id)?;
    ensure!(own == kind, InvalidValue, "node is of the kind {own:?}, and not {kind:?}");
    Ok(node)
}

pub fn read(node: hipGraphNode_t, kind: NodeKind) -> Result<Node> {
    node_of_kind(node, kind).and_then(|GraphNode { graph, id }| graph.inner.node(id))
}

/// For a node whose kind does not fit what it holds, which only another library's can be.
pub fn unreadable<T>() -> Result<T> {
    Err(error!(Unsupported, "the node is another library's, and cannot be read"))
}

pub fn set(node: hipGraphNode_t, parameters: impl Into<Parameters>) -> Result<()> {
    let Parameters { node: work, words, .. } = parameters.into();
    let GraphNode { graph, id } = node_of_kind(node, work.kind())?;
    // SAFETY: the C caller vouches for the work that it describes.
    unsafe { graph.inner.set(id, &work)? };
    graph.with_node(id, |node| node.given.words = words)
}

pub fn update(instance: hipGraphExec_t, node: hipGraphNode_t, parameters: impl Into<Parameters>) -> Result<()> {
    let (Parameters { node: work, objects, .. }, instance) = (parameters.into(), instance_at("hGraphExec", instance)?);
    // SAFETY: the C caller vouches for the work that it describes.
    unsafe { instance.inner.set(node_of_kind(node, work.kind())?.id, &work)? };
    instance.objects.lock().extend(objects);
    Ok(())
}
