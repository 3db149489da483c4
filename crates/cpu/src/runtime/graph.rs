//! A graph on the host: its nodes in the order of their making, each with those that it follows.
#![allow(unsafe_code)]

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::{Duplicate, Edge, Executable, Graph, Node, NodeId, NodeKind};
use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use super::allocations::{self, Block};
use super::instance::Instance;
use super::node::{HostNode, KernelCall};
use super::queue::Point;
use super::{events, pools};

#[derive(Default)]
pub struct HostGraph(Mutex<Nodes>);

#[derive(Clone)]
pub struct Nodes {
    pub vertices: BTreeMap<NodeId, Vertex>,
    /// The graph's own, and then those of the graphs that it is a copy of.
    pub scratch: Vec<Arc<Mutex<Scratch>>>,
}

#[derive(Clone)]
pub struct Vertex {
    pub node: HostNode,
    pub dependencies: Vec<NodeId>,
    pub is_enabled: bool,
}

/// Memory that a graph's launches share, so that each must follow the last.
#[derive(Default)]
pub struct Scratch {
    pub blocks: Vec<Block>,
    /// The end of the last launch that was queued.
    pub last_launch: Option<Point>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_id() -> NodeId {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NodeId(NEXT.fetch_add(1, Ordering::Relaxed))
}

impl Default for Nodes {
    fn default() -> Self {
        Self { vertices: BTreeMap::new(), scratch: vec![Arc::default()] }
    }
}

impl Nodes {
    fn vertex(&mut self, id: NodeId) -> Result<&mut Vertex> {
        self.vertices.get_mut(&id).ok_or_else(|| error!(InvalidValue, "the node is not in the graph"))
    }

    /// The same nodes under new ids, and each old id with its new one.
    fn renumbered(self) -> (Self, BTreeMap<NodeId, NodeId>) {
        let (mut copy, ids) = (Self::default(), BTreeMap::from_iter(self.vertices.keys().map(|&id| (id, new_id()))));
        for (id, mut vertex) in self.vertices {
            vertex.dependencies.iter_mut().for_each(|dependency| *dependency = ids[dependency]);
            if let HostNode::Child(child) = &mut vertex.node {
                *child = Arc::new(child.snapshot().renumbered().0.into());
            }
            copy.vertices.insert(ids[&id], vertex);
        }
        copy.scratch.extend(self.scratch.into_iter().filter(|scratch| !locked(scratch).blocks.is_empty()));
        (copy, ids)
    }

    /// Each node after those that it follows, and otherwise in the order of their making.
    pub fn in_order(&self) -> Result<Vec<&Vertex>> {
        let (mut waits, mut followers) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for (&id, vertex) in &self.vertices {
            waits.insert(id, vertex.dependencies.len());
            vertex.dependencies.iter().for_each(|&dependency| followers.entry(dependency).or_default().push(id));
        }
        let mut ready = BTreeSet::from_iter(waits.iter().filter(|(_, count)| **count == 0).map(|(&id, _)| id));
        let mut order = Vec::new();
        while let Some(id) = ready.pop_first() {
            order.push(&self.vertices[&id]);
            for follower in followers.remove(&id).unwrap_or_default() {
                if *waits.entry(follower).and_modify(|count| *count -= 1).or_default() == 0 {
                    ready.insert(follower);
                }
            }
        }
        ensure!(order.len() == self.vertices.len(), InvalidValue, "the graph's dependencies form a cycle");
        Ok(order)
    }
}

impl From<Nodes> for HostGraph {
    fn from(nodes: Nodes) -> Self {
        Self(Mutex::new(nodes))
    }
}

impl HostGraph {
    pub fn of(graph: &dyn Graph) -> Result<&Self> {
        (graph as &dyn Any).downcast_ref().ok_or_else(|| error!(InvalidValue, "the graph is of another back end"))
    }

    pub fn lock(&self) -> MutexGuard<'_, Nodes> {
        locked(&self.0)
    }

    /// A copy with the same ids, which no change to the graph or its children reaches.
    pub fn snapshot(&self) -> Nodes {
        let mut nodes = self.lock().clone();
        for vertex in nodes.vertices.values_mut() {
            if let HostNode::Child(child) = &mut vertex.node {
                *child = Arc::new(child.snapshot().into());
            }
        }
        nodes
    }

    /// A dependency may have been removed while a capture still names it.
    pub fn push(&self, dependencies: &[NodeId], node: HostNode) -> NodeId {
        let (mut nodes, id) = (self.lock(), new_id());
        let dependencies = dependencies.iter().copied().filter(|id| nodes.vertices.contains_key(id)).collect();
        nodes.vertices.insert(id, Vertex { node, dependencies, is_enabled: true });
        id
    }

    /// These nodes, and all that they follow.
    pub fn ancestors(&self, ids: &[NodeId]) -> BTreeSet<NodeId> {
        let (nodes, mut found, mut pending) = (self.lock(), BTreeSet::new(), ids.to_vec());
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(nodes.vertices.get(&id).into_iter().flat_map(|vertex| &vertex.dependencies));
            }
        }
        found
    }

    fn without_memory_nodes(&self) -> Result<Nodes> {
        let nodes = self.snapshot();
        let is_memory = |vertex: &Vertex| matches!(vertex.node, HostNode::Allocate(_) | HostNode::Free(_));
        ensure!(
            !nodes.vertices.values().any(is_memory),
            Unsupported,
            "a graph that allocates or frees cannot be copied"
        );
        Ok(nodes)
    }
}

/// # Safety
/// A kernel's arguments must be those that it takes.
pub unsafe fn own(node: &Node) -> Result<HostNode> {
    Ok(match node {
        // SAFETY: the caller vouches for the arguments.
        Node::Kernel(function, launch) => HostNode::Kernel(unsafe { KernelCall::new(function, *launch)? }),
        Node::Opaque => return Err(error!(InvalidValue, "a library's node comes only from a capture")),
        Node::Child(child) => {
            HostNode::Child(Arc::new(HostGraph::of(&**child)?.without_memory_nodes()?.renumbered().0.into()))
        }
        Node::Allocate { bytes, .. } => HostNode::Allocate(pools::allocate_for_graph(*bytes)?),
        Node::Free(address) => HostNode::Free(allocations::graph_allocation_at(*address)?),
        Node::Wait(event) | Node::Record(event) => events::check(*event).map(|()| HostNode::Plain(node.clone()))?,
        Node::Copy(_) | Node::Fill(_) | Node::Host(..) | Node::Empty => HostNode::Plain(node.clone()),
    })
}

impl Graph for HostGraph {
    fn nodes(&self) -> Result<Vec<NodeId>> {
        Ok(self.lock().vertices.keys().copied().collect())
    }

    fn edges(&self) -> Result<Vec<Edge>> {
        let nodes = self.lock();
        Ok(nodes
            .vertices
            .iter()
            .flat_map(|(&to, vertex)| vertex.dependencies.iter().map(move |&from| [from, to]))
            .collect())
    }

    fn kind(&self, id: NodeId) -> Result<NodeKind> {
        Ok(self.lock().vertex(id)?.node.kind())
    }

    fn node(&self, id: NodeId) -> Result<Node> {
        Ok(self.lock().vertex(id)?.node.describe())
    }

    unsafe fn add(&self, dependencies: &[NodeId], node: &Node) -> Result<NodeId> {
        // SAFETY: the caller vouches for the node.
        let node = unsafe { own(node)? };
        let allocates = |start| {
            let is_block = |vertex: &Vertex| matches!(&vertex.node, HostNode::Allocate(block) if block.start == start);
            self.lock().vertices.values().any(is_block)
        };
        match &node {
            HostNode::Allocate(block) => _ = block.list(),
            // SAFETY: the block is in use only during a launch, which lists it again.
            HostNode::Free(block) if allocates(block.start) => unsafe { block.unlist() },
            _ => {}
        }
        Ok(self.push(dependencies, node))
    }

    unsafe fn set(&self, id: NodeId, node: &Node) -> Result<()> {
        // SAFETY: the caller vouches for the node.
        let node = unsafe { own(node)? };
        self.lock().vertex(id).map(|vertex| vertex.node = node)
    }

    fn remove(&self, id: NodeId) -> Result<()> {
        let mut nodes = self.lock();
        let is_memory = matches!(nodes.vertex(id)?.node, HostNode::Allocate(_) | HostNode::Free(_));
        ensure!(!is_memory, Unsupported, "a node that allocates or frees cannot be removed");
        nodes.vertices.remove(&id);
        nodes.vertices.values_mut().for_each(|vertex| vertex.dependencies.retain(|&other| other != id));
        Ok(())
    }

    fn set_edges(&self, edges: &[Edge], are_present: bool) -> Result<()> {
        let mut nodes = self.lock();
        for (at, &[from, to]) in edges.iter().enumerate() {
            let is_present = nodes.vertex(to)?.dependencies.contains(&from);
            let state = if is_present { "exists already" } else { "does not exist" };
            ensure!(is_present != are_present, InvalidValue, "dependency {at} {state}");
        }
        for &[from, to] in edges {
            let dependencies = &mut nodes.vertex(to)?.dependencies;
            if are_present { dependencies.push(from) } else { dependencies.retain(|&other| other != from) }
        }
        Ok(())
    }

    fn duplicate(&self) -> Result<Duplicate> {
        let (copy, ids) = self.without_memory_nodes()?.renumbered();
        Ok((Arc::new(Self::from(copy)), ids.into_iter().map(Into::into).collect()))
    }

    fn instantiate(&self, _frees_on_launch: bool) -> Result<Arc<dyn Executable>> {
        Ok(Arc::new(Instance::new(self.snapshot())?))
    }
}
