//! Graphs: work that is recorded or built once, and launched many times.
#![allow(unsafe_code)]

use std::any::Any;
use std::sync::Arc;

use super::node::{Edge, Node, NodeId, NodeKind};
use crate::error::Result;
use crate::solver::Stream;

/// A copy of a graph, and each node with its counterpart there.
pub type Duplicate = (Arc<dyn Graph>, Vec<[NodeId; 2]>);

/// A `hipGraph_t`. Every id that it is given is one of its nodes, and every graph and function is of its back end.
pub trait Graph: Any + Send + Sync {
    fn nodes(&self) -> Result<Vec<NodeId>>;
    fn edges(&self) -> Result<Vec<Edge>>;
    fn kind(&self, id: NodeId) -> Result<NodeKind>;
    fn node(&self, id: NodeId) -> Result<Node>;
    /// # Safety
    /// The node's work must be safe whenever an instance of the graph runs it.
    unsafe fn add(&self, dependencies: &[NodeId], node: &Node) -> Result<NodeId>;
    /// Changes a node to another of its kind, which is not `Empty`, `Child` or about memory.
    ///
    /// # Safety
    /// As for [`Self::add`].
    unsafe fn set(&self, id: NodeId, node: &Node) -> Result<()>;
    fn remove(&self, id: NodeId) -> Result<()>;
    /// Adds or removes edges. One that is in that state already is refused.
    fn set_edges(&self, edges: &[Edge], are_present: bool) -> Result<()>;
    fn duplicate(&self) -> Result<Duplicate>;
    /// With `frees_on_launch`, a launch first releases what the one before allocated and did not free.
    fn instantiate(&self, frees_on_launch: bool) -> Result<Arc<dyn Executable>>;
}

/// A `hipGraphExec_t`. It keeps whatever its graph owns alive, and knows nodes by their ids in that graph. No change
/// reaches a launch that is queued already.
pub trait Executable: Send + Sync {
    fn launch(&self, stream: Stream) -> Result<()>;
    /// Does the work of a first launch ahead of it.
    fn upload(&self, _stream: Stream) -> Result<()> {
        Ok(())
    }
    /// Changes a node to another of its kind, which is not `Empty` or about memory.
    ///
    /// # Safety
    /// As for [`Graph::add`].
    unsafe fn set(&self, id: NodeId, node: &Node) -> Result<()>;
    /// The node is a kernel, a copy or a fill.
    fn set_enabled(&self, id: NodeId, is_enabled: bool) -> Result<()>;
    fn is_enabled(&self, id: NodeId) -> Result<bool>;
    /// Takes the parameters of a graph of the same shape, or else changes nothing.
    fn update(&self, graph: &dyn Graph) -> Result<Option<Mismatch>>;
}

/// Why a graph cannot update an instance, and at which of the graph's nodes.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    pub reason: Difference,
    pub node: Option<NodeId>,
}

/// CUDA and HIP use the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(i32)]
pub enum Difference {
    Other = 1,
    Topology = 2,
    NodeKind = 3,
    Function = 4,
    Parameters = 5,
    UnsupportedNode = 6,
    UnsupportedFunction = 7,
}
