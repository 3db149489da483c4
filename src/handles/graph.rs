//! What the handles of graphs, their nodes and instances, and user objects hold.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyroc_core::device::{self, Device, Executable, HostFunction, NodeId};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use super::Object;
use super::runtime::Shared;

#[derive(Clone)]
pub struct Graph {
    pub device: &'static dyn Device,
    pub inner: Arc<dyn device::Graph>,
    /// A node owns such a graph.
    pub is_child: bool,
    pub notes: Shared<GraphNotes>,
}

/// What is kept of a graph beside the back end's own state.
#[derive(Default)]
pub struct GraphNotes {
    /// The nodes that the program has handles for. They end with the graph.
    pub nodes: HashMap<NodeId, NodeNotes>,
    /// Of a clone: its node for each handle of the original.
    pub counterparts: HashMap<usize, NodeId>,
    pub objects: Vec<Reference>,
    /// The handles that `hipStreamGetCaptureInfo_v2` has lent for each stream.
    pub frontiers: HashMap<Stream, Vec<usize>>,
}

#[derive(Default)]
pub struct NodeNotes {
    pub token: usize,
    /// The handle of its child graph.
    pub child: Option<usize>,
    pub given: Given,
}

/// What a program has said of a node, and a back end does not keep.
#[derive(Clone, Default)]
pub struct Given {
    /// The struct of a copy or an allocation, as it was given.
    pub words: Option<[usize; 20]>,
    pub attributes: BTreeMap<i32, [i32; 16]>,
}

#[derive(Clone)]
pub struct GraphNode {
    pub graph: Graph,
    pub id: NodeId,
}

#[derive(Clone)]
pub struct GraphExec {
    pub device: &'static dyn Device,
    pub inner: Arc<dyn Executable>,
    pub flags: u64,
    pub objects: Shared<Vec<Reference>>,
}

impl Graph {
    pub fn new(device: &'static dyn Device, inner: Arc<dyn device::Graph>) -> Self {
        Self { device, inner, is_child: false, notes: Shared::default() }
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.inner, &other.inner)
    }

    /// Works on a node's notes, having given it a handle if it had none.
    pub fn with_node<T>(&self, id: NodeId, work: impl FnOnce(&mut NodeNotes) -> T) -> Result<T> {
        let mut notes = self.notes.lock();
        let node = notes.nodes.entry(id).or_default();
        if node.token == 0 {
            node.token = GraphNode::table().insert(GraphNode { graph: self.clone(), id })?;
        }
        Ok(work(node))
    }

    pub fn token_of(&self, id: NodeId) -> Result<usize> {
        self.with_node(id, |node| node.token)
    }

    /// Ends the handles of a node, and of all that it holds.
    pub fn end_node(&self, id: NodeId) {
        let mut notes = self.notes.lock();
        notes.counterparts.retain(|_, own| *own != id);
        let node = notes.nodes.remove(&id);
        drop(notes);
        node.into_iter().for_each(NodeNotes::end);
    }

    /// Ends the handles of all its nodes, which keep it alive.
    pub fn end(self) {
        let notes = std::mem::take(&mut *self.notes.lock());
        notes.nodes.into_values().for_each(NodeNotes::end);
    }
}

impl NodeNotes {
    fn end(self) {
        let _ = GraphNode::table().remove(self.token, "node");
        self.child.and_then(|token| Graph::table().remove(token, "child").ok()).into_iter().for_each(Graph::end);
    }
}

/// A program's resource, whose destructor runs when its last reference ends.
#[derive(Clone)]
pub struct UserObject {
    destroy: HostFunction,
    data: usize,
    references: u64,
}

impl UserObject {
    /// # Safety
    /// It must be safe to call `destroy` with `data` once, on any thread.
    pub unsafe fn new(destroy: HostFunction, data: usize, references: u64) -> Self {
        Self { destroy, data, references }
    }

    pub fn retain(token: usize, count: u64) -> Result<()> {
        Self::table().update(token, "object", |object| object.references += count)
    }

    /// As in HIP, a count beyond its references has no effect.
    pub fn release(token: usize, count: u64) -> Result<()> {
        let left = Self::table().update(token, "object", |object| {
            object.references.checked_sub(count).inspect(|&left| object.references = left)
        })?;
        if left == Some(0) {
            let Self { destroy, data, .. } = Self::table().remove(token, "object")?;
            // SAFETY: its maker vouched for this call, and the handle has ended, so there is no second one.
            unsafe { destroy(data as *mut _) };
        }
        Ok(())
    }
}

/// References that a graph or an instance holds to a user object.
pub struct Reference {
    pub token: usize,
    pub count: u64,
}

impl Reference {
    /// Takes references out of a list, if it has that many. They end when the result is dropped.
    pub fn split_off(list: &mut [Self], token: usize, count: u64) -> Option<Self> {
        list.iter().filter(|own| own.token == token).map(|own| own.count).sum::<u64>().checked_sub(count)?;
        list.iter_mut().filter(|own| own.token == token).fold(count, |wanted, own| {
            let taken = wanted.min(own.count);
            own.count -= taken;
            wanted - taken
        });
        Some(Self { token, count })
    }
}

impl Clone for Reference {
    fn clone(&self) -> Self {
        Self { token: self.token, count: UserObject::retain(self.token, self.count).map_or(0, |()| self.count) }
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        if self.count > 0 {
            let _ = UserObject::release(self.token, self.count);
        }
    }
}
