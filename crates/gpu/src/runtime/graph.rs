//! The vendor's graphs and their instances.
#![allow(unsafe_code)]

use std::any::Any;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::{Difference, Duplicate, Edge, Executable, Graph, Mismatch, Node, NodeId, NodeKind};
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::Gpu;
use super::node::Place;
use super::quarantine::live_stream;
use crate::sys::graphs::{GraphApi, UPDATE_FAILURE};
use crate::sys::runtime::GRAPH_FREES_ON_LAUNCH;
use crate::sys::{Dialect, Handle};

/// A graph, or a child that one holds.
pub(super) struct GpuGraph {
    root: Arc<Root>,
    handle: Handle,
}

struct Root {
    gpu: &'static Gpu,
    handle: Handle,
    state: Mutex<State>,
}

struct State {
    owner: Owner,
    scratch: Vec<Arc<Scratch>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Us,
    Capture,
    /// The vendor ends the graph of a capture that fails.
    Nobody,
}

/// A capture's scratch memory, which lasts as long as any graph or instance with its nodes.
struct Scratch {
    gpu: &'static Gpu,
    capture: u64,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.gpu.scratch_pool.on_graph_destroy(self.capture);
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        if locked(&self.state).owner == Owner::Us {
            // SAFETY: the graph is ours and is not used again.
            let _ = self.gpu.call(|api| unsafe { (api.graph_destroy)(self.handle) });
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The scratch memory that a node brings along.
fn scratch_of(node: &Node) -> Result<Vec<Arc<Scratch>>> {
    let Node::Child(child) = node else { return Ok(Vec::new()) };
    Ok(GpuGraph::of(&**child)?.scratch())
}

impl GpuGraph {
    pub(super) fn new(gpu: &'static Gpu, handle: Handle, owner: Owner) -> Arc<Self> {
        let state = Mutex::new(State { owner, scratch: Vec::new() });
        Arc::new(Self { root: Arc::new(Root { gpu, handle, state }), handle })
    }

    pub(super) fn of(graph: &dyn Graph) -> Result<&Self> {
        (graph as &dyn Any).downcast_ref().ok_or_else(|| error!(InvalidValue, "the graph is of another back end"))
    }

    pub(super) fn handle(&self) -> Result<Handle> {
        ensure!(
            locked(&self.root.state).owner != Owner::Nobody,
            InvalidValue,
            "the graph ended with its failed capture"
        );
        Ok(self.handle)
    }

    pub(super) fn set_owner(&self, owner: Owner) {
        locked(&self.root.state).owner = owner;
    }

    pub(super) fn keep_scratch(&self, capture: u64) {
        locked(&self.root.state).scratch.push(Arc::new(Scratch { gpu: self.root.gpu, capture }));
    }

    fn node_count(&self) -> Result<usize> {
        let (gpu, api, graph) = self.parts()?;
        // SAFETY: the graph is ours, and with a null list the call writes only a count.
        gpu.get(|_, count| unsafe { (api.nodes)(graph, null_mut(), count) })
    }

    fn scratch(&self) -> Vec<Arc<Scratch>> {
        locked(&self.root.state).scratch.clone()
    }

    fn parts(&self) -> Result<(&'static Gpu, &'static GraphApi, Handle)> {
        Ok((self.root.gpu, self.root.gpu.vendor.extensions().graphs.get()?, self.handle()?))
    }
}

impl Graph for GpuGraph {
    fn nodes(&self) -> Result<Vec<NodeId>> {
        let (gpu, api, graph) = self.parts()?;
        let mut count = self.node_count()?;
        let mut nodes = vec![NodeId(0); count];
        if count > 0 {
            // SAFETY: the graph is ours, and the call writes at most `count` handles.
            gpu.call(|_| unsafe { (api.nodes)(graph, nodes.as_mut_ptr().cast(), &mut count) })?;
        }
        nodes.truncate(count);
        Ok(nodes)
    }

    fn edges(&self) -> Result<Vec<Edge>> {
        let (gpu, api, graph) = self.parts()?;
        // SAFETY: the graph is ours. With null lists the calls write a count, and otherwise at most that many items.
        let list = |from, to, types, count: &mut usize| unsafe {
            match gpu.vendor.extensions().typed_edges.get() {
                Ok(typed) => (typed.edges)(graph, from, to, types, count),
                Err(_) => (api.edges)(graph, from, to, count),
            }
        };
        let mut count = gpu.get(|_, count| list(null_mut(), null_mut(), null_mut(), count))?;
        let (mut from, mut to, mut types) = (vec![0; count], vec![0; count], vec![0; count]);
        if count > 0 {
            gpu.call(|_| list(from.as_mut_ptr(), to.as_mut_ptr(), types.as_mut_ptr(), &mut count))?;
        }
        Ok(from.into_iter().zip(to).take(count).map(|(from, to)| [NodeId(from), NodeId(to)]).collect())
    }

    fn kind(&self, id: NodeId) -> Result<NodeKind> {
        /// HIP's copies from and to symbols.
        const SYMBOL_COPIES: [i32; 2] = [12, 13];
        let (gpu, api, _) = self.parts()?;
        // SAFETY: the node is the graph's, and the call writes one int.
        let number = gpu.get(|_, kind| unsafe { (api.kind)(id.0, kind) })?;
        let is_copy = gpu.target.dialect == Dialect::Hip && SYMBOL_COPIES.contains(&number);
        let kind = NodeKind::from_repr(number).or(is_copy.then_some(NodeKind::Copy));
        kind.ok_or_else(|| error!(Unsupported, "the node is of the vendor's type {number}"))
    }

    fn node(&self, id: NodeId) -> Result<Node> {
        let child = |handle| Arc::new(Self { root: Arc::clone(&self.root), handle }) as Arc<dyn Graph>;
        self.root.gpu.read_node(id, self.kind(id)?, &child)
    }

    unsafe fn add(&self, after: &[NodeId], node: &Node) -> Result<NodeId> {
        let (mut made, scratch) = (0, scratch_of(node)?);
        let place = Place::New { made: &raw mut made, graph: self.handle()?, after };
        // SAFETY: the caller vouches for the node.
        unsafe { self.root.gpu.put_node(place, node)? };
        locked(&self.root.state).scratch.extend(scratch);
        Ok(NodeId(made))
    }

    unsafe fn set(&self, id: NodeId, node: &Node) -> Result<()> {
        // SAFETY: the caller vouches for the node.
        self.handle().and_then(|_| unsafe { self.root.gpu.put_node(Place::Node(id.0), node) })
    }

    fn remove(&self, id: NodeId) -> Result<()> {
        let (gpu, api, _) = self.parts()?;
        // SAFETY: the node is the graph's.
        gpu.call(|_| unsafe { (api.remove)(id.0) })
    }

    fn set_edges(&self, edges: &[Edge], are_present: bool) -> Result<()> {
        let (gpu, api, graph) = self.parts()?;
        let [from, to] = [0, 1].map(|side| Vec::from_iter(edges.iter().map(|edge| edge[side].0)));
        let change = if are_present { api.add_edges } else { api.remove_edges };
        // SAFETY: the nodes are the graph's, and the call reads both lists.
        gpu.call(|_| unsafe { change(graph, from.as_ptr(), to.as_ptr(), edges.len()) })
    }

    fn duplicate(&self) -> Result<Duplicate> {
        let (gpu, api, graph) = self.parts()?;
        // SAFETY: the graph is ours, and the call writes one handle.
        let copy = Self::new(gpu, gpu.get(|_, copy| unsafe { (api.duplicate)(copy, graph) })?, Owner::Us);
        locked(&copy.root.state).scratch = self.scratch();
        let pair = |id: NodeId| {
            // SAFETY: the node is the graph's, and the call writes one handle.
            Ok([id, NodeId(gpu.get(|_, found| unsafe { (api.counterpart)(found, id.0, copy.handle) })?)])
        };
        let pairs = self.nodes()?.into_iter().map(pair).collect::<Result<_>>()?;
        Ok((copy, pairs))
    }

    fn instantiate(&self, frees_on_launch: bool) -> Result<Arc<dyn Executable>> {
        let (graph, flags) = (self.handle()?, if frees_on_launch { GRAPH_FREES_ON_LAUNCH } else { 0 });
        // SAFETY: the graph is ours, and the call writes one handle.
        let handle = self.root.gpu.get(|api, handle| unsafe { (api.graph_instantiate)(handle, graph, flags) })?;
        let (node_count, scratch) = (self.node_count().ok(), Mutex::new(self.scratch()));
        Ok(Arc::new(Instance { root: Arc::clone(&self.root), handle, node_count, scratch }))
    }
}

struct Instance {
    root: Arc<Root>,
    handle: Handle,
    node_count: Option<usize>,
    scratch: Mutex<Vec<Arc<Scratch>>>,
}

impl Instance {
    fn parts(&self) -> Result<(&'static Gpu, &'static GraphApi)> {
        Ok((self.root.gpu, self.root.gpu.vendor.extensions().graphs.get()?))
    }
}

impl Executable for Instance {
    fn launch(&self, stream: Stream) -> Result<()> {
        live_stream(stream)?;
        let gpu = self.root.gpu;
        // SAFETY: the instance is ours, and the stream is the vendor's.
        gpu.call(|api| unsafe { (api.graph_launch)(self.handle, stream.0) })?;
        locked(&self.scratch).iter().try_for_each(|own| gpu.scratch_pool.on_graph_launch(gpu, own.capture, stream))
    }

    fn upload(&self, stream: Stream) -> Result<()> {
        live_stream(stream)?;
        let (gpu, api) = self.parts()?;
        // SAFETY: the instance is ours, and the stream is the vendor's.
        gpu.call(|_| unsafe { (api.upload)(self.handle, stream.0) })
    }

    unsafe fn set(&self, id: NodeId, node: &Node) -> Result<()> {
        let scratch = scratch_of(node)?;
        // SAFETY: the caller vouches for the node.
        unsafe { self.root.gpu.put_node(Place::Instance(self.handle, id.0), node)? };
        locked(&self.scratch).extend(scratch);
        Ok(())
    }

    fn set_enabled(&self, id: NodeId, is_enabled: bool) -> Result<()> {
        let (gpu, api) = self.parts()?;
        // SAFETY: the instance is ours, and the node is alive.
        gpu.call(|_| unsafe { (api.set_enabled)(self.handle, id.0, is_enabled.into()) })
    }

    fn is_enabled(&self, id: NodeId) -> Result<bool> {
        let (gpu, api) = self.parts()?;
        // SAFETY: as above, and the call writes one int.
        Ok(gpu.get(|_, is_enabled| unsafe { (api.is_enabled)(self.handle, id.0, is_enabled) })? != 0)
    }

    fn update(&self, graph: &dyn Graph) -> Result<Option<Mismatch>> {
        let ((gpu, api), graph, mut node, mut reason) = (self.parts()?, GpuGraph::of(graph)?, 0, 0);
        let handle = graph.handle()?;
        // CUDA may call the first node that has no partner unsupported instead.
        if self.node_count != Some(graph.node_count()?) {
            return Ok(Some(Mismatch { reason: Difference::Topology, node: None }));
        }
        // SAFETY: both are ours, and the call writes a handle and an int.
        match gpu.call(|_| unsafe { (api.update)(self.handle, handle, &mut node, &mut reason) }) {
            Ok(()) => *locked(&self.scratch) = graph.scratch(),
            Err(error) if error.kind() == ErrorKind::Hip(UPDATE_FAILURE as u32) => {
                // CUDA has one more reason, a changed attribute.
                let reason = Difference::from_repr(reason).unwrap_or(Difference::Parameters);
                return Ok(Some(Mismatch { reason, node: (node != 0).then_some(NodeId(node)) }));
            }
            Err(error) => return Err(error),
        }
        Ok(None)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the instance is ours and is not used again. The driver lets a launch that is under way finish.
        let _ = self.root.gpu.call(|api| unsafe { (api.instance_destroy)(self.handle) });
    }
}
