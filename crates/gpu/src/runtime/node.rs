//! Writing and reading the nodes of the vendor's graphs.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::Arc;

use anyroc_core::device::{Arguments, Device, Event, Fill, Graph, ModuleLaunch, Node, NodeId, NodeKind, Volume};
use anyroc_core::error;
use anyroc_core::error::Result;

use super::Gpu;
use super::function::{LoadedFunction, NativeLaunch};
use super::graph::GpuGraph;
use crate::sys::Handle;
use crate::sys::graphs::{AllocationNode, HostNode, NODE_IS_COOPERATIVE, NodeAttribute};
use crate::sys::runtime::PoolProperties;

/// Where a node's parameters go.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    New {
        made: *mut Handle,
        graph: Handle,
        after: &'a [NodeId],
    },
    Node(Handle),
    /// An instance, and a node of its graph.
    Instance(Handle, Handle),
}

/// Null for an empty list, as HIP demands.
pub fn list_start(nodes: &[NodeId]) -> *const Handle {
    if nodes.is_empty() { std::ptr::null() } else { nodes.as_ptr().cast() }
}

/// Calls the one of a node's three functions that writes to a [`Place`]. Only the first and last take a context.
macro_rules! put {
    ($place:expr, [$add:expr, $set:expr, $update:expr], ($($value:expr),+) $(, $context:expr)?) => {
        match $place {
            Place::New { made, graph, after } => $add(made, graph, list_start(after), after.len(), $($value),+ $(, $context)?),
            Place::Node(node) => $set(node, $($value),+),
            Place::Instance(instance, node) => $update(instance, node, $($value),+ $(, $context)?),
        }
    };
}
pub(crate) use put;

/// The nodes whose structs differ between the vendors.
#[derive(Clone, Copy)]
pub enum NativeNode {
    Kernel(NativeLaunch),
    Copy(Volume),
    Fill(Fill),
}

/// The device is current in these calls.
pub trait NodeCalls: Sync {
    /// # Safety
    /// The place must be alive, and the node's work safe whenever it runs.
    unsafe fn put(&self, place: Place, node: NativeNode, context: Handle) -> c_int;
    /// `id` is alive and of that kind, which is a kernel, a copy or a fill.
    fn get(&self, gpu: &Gpu, id: NodeId, kind: NodeKind) -> Result<NativeNode>;
}

impl Gpu {
    /// # Safety
    /// The place must be alive, and the node's work safe whenever it runs.
    pub(super) unsafe fn put_node(&self, place: Place, node: &Node) -> Result<()> {
        let (api, calls) = (self.vendor.extensions().graphs.get()?, self.vendor.node_calls()?);
        // SAFETY: the caller vouches for the place and the work. Each call reads one struct, and a new node's writes one
        // handle.
        unsafe {
            let native = |node| self.call(|_| calls.put(place, node, self.context));
            match (node, place) {
                (Node::Kernel(function, launch), _) => {
                    LoadedFunction::of(&**function)?
                        .with_native(launch, |launch| native(NativeNode::Kernel(launch)))?;
                    let node = match place {
                        Place::New { made, .. } if launch.is_cooperative => *made,
                        Place::Node(node) if launch.is_cooperative || self.is_cooperative(NodeId(node)) => node,
                        _ => return Ok(()),
                    };
                    let value = NodeAttribute([launch.is_cooperative.into(), 0, 0, 0, 0, 0, 0, 0]);
                    self.call(|_| (api.set_attribute)(node, NODE_IS_COOPERATIVE, &value))
                }
                (Node::Copy(volume), _) => native(NativeNode::Copy(*volume)),
                (Node::Fill(fill), _) => native(NativeNode::Fill(*fill)),
                (&Node::Host(function, data), _) => {
                    let call = HostNode { function: Some(function), data };
                    self.call(|_| put!(place, [api.add_host, api.set_host, api.update_host], (&call)))
                }
                (Node::Wait(event), _) => {
                    self.call(|_| put!(place, [api.add_wait, api.set_wait, api.update_wait], (event.0)))
                }
                (Node::Record(event), _) => {
                    self.call(|_| put!(place, [api.add_record, api.set_record, api.update_record], (event.0)))
                }
                (Node::Child(child), Place::Instance(instance, node)) => {
                    let child = GpuGraph::of(&**child)?.handle()?;
                    self.call(|_| (api.update_child)(instance, node, child))
                }
                (Node::Child(child), Place::New { made, graph, after }) => {
                    let child = GpuGraph::of(&**child)?.handle()?;
                    self.call(|_| (api.add_child)(made, graph, list_start(after), after.len(), child))
                }
                (Node::Empty, Place::New { made, graph, after }) => {
                    self.call(|_| (api.add_empty)(made, graph, list_start(after), after.len()))
                }
                (&Node::Allocate { bytes, .. }, Place::New { made, graph, after }) => {
                    let pool = PoolProperties::on_device(self.ordinal() as c_int);
                    let mut block = AllocationNode { pool, bytes, ..AllocationNode::default() };
                    self.call(|_| (api.add_allocation)(made, graph, list_start(after), after.len(), &mut block))
                }
                (&Node::Free(address), Place::New { made, graph, after }) => {
                    self.call(|_| (api.add_free)(made, graph, list_start(after), after.len(), address))
                }
                _ => Err(error!(InvalidValue, "such a node cannot be written there")),
            }
        }
    }

    fn is_cooperative(&self, NodeId(node): NodeId) -> bool {
        let Ok(api) = self.vendor.extensions().graphs.get() else { return false };
        // SAFETY: the node is a live kernel's, and the call writes one attribute.
        let value = self.get(|_, value| unsafe { (api.attribute)(node, NODE_IS_COOPERATIVE, value) });
        value.is_ok_and(|NodeAttribute(words)| words[0] as u32 != 0)
    }

    /// `id` is alive and of that kind. `child` wraps the handle of a child graph.
    pub(super) fn read_node(
        &self,
        id: NodeId,
        kind: NodeKind,
        child: &dyn Fn(Handle) -> Arc<dyn Graph>,
    ) -> Result<Node> {
        let (api, node) = (self.vendor.extensions().graphs.get()?, id.0);
        // SAFETY: each call suits the node's kind, and writes one value of the type that it is given.
        unsafe {
            Ok(match kind {
                NodeKind::Kernel | NodeKind::Copy | NodeKind::Fill => {
                    match self.vendor.node_calls()?.get(self, id, kind) {
                        Ok(NativeNode::Kernel(launch)) => self.kernel_node(id, launch),
                        Ok(NativeNode::Copy(volume)) => Node::Copy(volume),
                        Ok(NativeNode::Fill(fill)) => Node::Fill(fill),
                        Err(_) if kind == NodeKind::Kernel => Node::Opaque,
                        Err(error) => return Err(error),
                    }
                }
                NodeKind::Host => {
                    let HostNode { function, data } = self.get(|_, call| (api.host)(node, call))?;
                    function.map_or(Node::Opaque, |function| Node::Host(function, data))
                }
                NodeKind::Child => Node::Child(child(self.get(|_, graph| (api.child)(node, graph))?)),
                NodeKind::Empty => Node::Empty,
                NodeKind::Wait => Node::Wait(Event(self.get(|_, event| (api.wait)(node, event))?)),
                NodeKind::Record => Node::Record(Event(self.get(|_, event| (api.record)(node, event))?)),
                NodeKind::Allocate => {
                    let AllocationNode { bytes, address, .. } = self.get(|_, block| (api.allocation)(node, block))?;
                    Node::Allocate { bytes, address }
                }
                NodeKind::Free => {
                    Node::Free(self.get(|_, address: &mut usize| (api.free)(node, (&raw mut *address).cast()))?)
                }
            })
        }
    }

    fn kernel_node(&self, id: NodeId, launch: NativeLaunch) -> Node {
        let NativeLaunch { function, grid, block, shared_bytes, list, extra } = launch;
        let Some(function) = self.functions.find(function) else { return Node::Opaque };
        let arguments = match list == 0 && extra != 0 {
            // SAFETY: the function is ours, so this is the node's copy of the keys that `with_native` wrote.
            true => unsafe {
                let [_, address, _, bytes] = *(extra as *const [usize; 4]);
                Arguments::Packed { address, bytes: *(bytes as *const usize) }
            },
            false => Arguments::Pointers(list),
        };
        let shared_bytes = shared_bytes - function.moved_shared_bytes;
        Node::Kernel(
            function,
            ModuleLaunch { grid, block, shared_bytes, arguments, is_cooperative: self.is_cooperative(id) },
        )
    }
}
