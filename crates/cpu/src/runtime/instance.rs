//! An instantiated graph on the host. A launch runs its nodes one by one, in an order that keeps every dependency.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyroc_core::device::{Difference, Executable, Graph, Mismatch, Node, NodeId};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::graph::{self, HostGraph, Nodes, Scratch, Vertex, locked};
use super::node::HostNode;
use super::queue::{self, Step};
use super::streams::{self, StreamId};
use super::{capture, events};

pub struct Instance(Mutex<State>);

struct State {
    nodes: Nodes,
    /// Made anew at the first launch after a change.
    schedule: Option<Arc<Schedule>>,
}

/// The enabled nodes in order, with those of children in their place.
#[derive(Default)]
struct Schedule {
    nodes: Vec<HostNode>,
    /// By address, which is the order in which they are locked.
    scratch: BTreeMap<usize, Arc<Mutex<Scratch>>>,
}

impl Schedule {
    fn of(nodes: &Nodes) -> Result<Arc<Self>> {
        let mut schedule = Self::default();
        schedule.extend(nodes).map(|()| Arc::new(schedule))
    }

    fn extend(&mut self, nodes: &Nodes) -> Result<()> {
        self.scratch.extend(nodes.scratch.iter().map(|scratch| (Arc::as_ptr(scratch) as usize, Arc::clone(scratch))));
        for vertex in nodes.in_order()?.into_iter().filter(|vertex| vertex.is_enabled) {
            match &vertex.node {
                HostNode::Child(child) => self.extend(&child.lock())?,
                node => self.nodes.push(node.clone()),
            }
        }
        Ok(())
    }

    fn can_run_inline(&self) -> bool {
        self.nodes.iter().all(|node| match node {
            HostNode::Plain(Node::Host(..)) => false,
            HostNode::Plain(Node::Wait(event)) => events::pending_end(*event).is_none(),
            _ => true,
        })
    }

    fn launch(self: &Arc<Self>, stream: StreamId) -> Result<()> {
        let mut scratch = Vec::from_iter(self.scratch.values().map(|scratch| locked(scratch)));
        let unfinished = scratch.iter().filter_map(|scratch| scratch.last_launch).filter(|end| !end.is_reached());
        let mut steps = Vec::from_iter(unfinished.map(Step::Wait));
        if steps.is_empty()
            && self.can_run_inline()
            && let Some(outcome) = stream.run_inline(|| self.nodes.iter().try_for_each(HostNode::run))
        {
            return queue::defer_fault(stream, outcome);
        }
        let mut records = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let schedule = Arc::clone(self);
            let work = Box::new(move |_| schedule.nodes[index].run());
            match node {
                HostNode::Plain(Node::Host(..)) => steps.push(Step::HostFunction(work)),
                HostNode::Plain(Node::Wait(event)) => steps.extend(events::pending_end(*event).map(Step::Wait)),
                HostNode::Plain(Node::Record(event)) => {
                    let time = events::Time::default();
                    steps.push(Step::Work(Box::new(time.clone().noting())));
                    records.push((*event, time, steps.len()));
                }
                _ => steps.push(Step::Work(work)),
            }
        }
        let count = steps.len();
        if count > 0 {
            let end = queue::push(stream, steps)?;
            scratch.iter_mut().for_each(|scratch| scratch.last_launch = Some(end));
            for (event, time, done) in records {
                events::record_at(event, time, stream, Some(end.earlier_by(count - done)));
            }
        }
        Ok(())
    }
}

/// Applies `change` to a node, which may be a child's.
fn with_vertex<T>(nodes: &mut Nodes, id: NodeId, change: &mut dyn FnMut(&mut Vertex) -> T) -> Option<T> {
    if let Some(vertex) = nodes.vertices.get_mut(&id) {
        return Some(change(vertex));
    }
    nodes.vertices.values().find_map(|vertex| match &vertex.node {
        HostNode::Child(child) => with_vertex(&mut child.lock(), id, change),
        _ => None,
    })
}

/// Nodes are paired in the order of their making.
fn mismatch(old: &Nodes, new: &Nodes) -> Option<Mismatch> {
    if old.vertices.len() != new.vertices.len() {
        return Some(Mismatch { reason: Difference::Topology, node: None });
    }
    let pairs = BTreeMap::from_iter(old.vertices.keys().zip(new.vertices.keys()));
    old.vertices.values().zip(&new.vertices).find_map(|(old, (&id, new))| {
        let follows_alike = old.dependencies.len() == new.dependencies.len()
            && old.dependencies.iter().all(|dependency| new.dependencies.contains(pairs[dependency]));
        let reason = match (&old.node, &new.node) {
            _ if !follows_alike => Difference::Topology,
            (HostNode::Child(old), HostNode::Child(new)) => mismatch(&old.lock(), &new.lock())?.reason,
            (old, new) if old.kind() != new.kind() => Difference::NodeKind,
            _ => return None,
        };
        Some(Mismatch { reason, node: Some(id) })
    })
}

/// The graphs have no [`mismatch`].
fn take_parameters(old: &mut Nodes, new: &Nodes) {
    old.scratch.truncate(1);
    old.scratch.extend(new.scratch.iter().cloned());
    for (old, new) in old.vertices.values_mut().zip(new.vertices.values()) {
        match (&old.node, &new.node) {
            (HostNode::Child(old), HostNode::Child(new)) => take_parameters(&mut old.lock(), &new.lock()),
            _ => old.node = new.node.clone(),
        }
    }
}

impl Instance {
    pub fn new(nodes: Nodes) -> Result<Self> {
        Ok(Self(Mutex::new(State { schedule: Some(Schedule::of(&nodes)?), nodes })))
    }

    fn change<T>(&self, id: NodeId, mut change: impl FnMut(&mut Vertex) -> T) -> Result<T> {
        let mut state = locked(&self.0);
        state.schedule = None;
        let outcome = with_vertex(&mut state.nodes, id, &mut change);
        outcome.ok_or_else(|| error!(InvalidValue, "the node was not in the graph when that was instantiated"))
    }
}

impl Executable for Instance {
    fn launch(&self, stream: Stream) -> Result<()> {
        let stream = streams::checked(stream)?;
        capture::refuse_implicit_wait(stream)?;
        let mut state = locked(&self.0);
        let schedule = state.schedule.clone().map_or_else(|| Schedule::of(&state.nodes), Ok)?;
        state.schedule = Some(Arc::clone(&schedule));
        drop(state);
        schedule.launch(stream)
    }

    fn upload(&self, stream: Stream) -> Result<()> {
        streams::checked(stream).map(drop)
    }

    unsafe fn set(&self, id: NodeId, node: &Node) -> Result<()> {
        // SAFETY: the caller vouches for the node.
        let node = unsafe { graph::own(node)? };
        self.change(id, |vertex| {
            if let (HostNode::Child(old), HostNode::Child(new)) = (&vertex.node, &node) {
                let (mut old, new) = (old.lock(), new.lock());
                ensure!(mismatch(&old, &new).is_none(), InvalidValue, "the child graph has another shape");
                take_parameters(&mut old, &new);
            } else {
                vertex.node = node.clone();
            }
            Ok(())
        })?
    }

    fn set_enabled(&self, id: NodeId, is_enabled: bool) -> Result<()> {
        self.change(id, |vertex| vertex.is_enabled = is_enabled)
    }

    fn is_enabled(&self, id: NodeId) -> Result<bool> {
        self.change(id, |vertex| vertex.is_enabled)
    }

    fn update(&self, graph: &dyn Graph) -> Result<Option<Mismatch>> {
        let (new, mut state) = (HostGraph::of(graph)?.snapshot(), locked(&self.0));
        let found = mismatch(&state.nodes, &new);
        if found.is_none() {
            take_parameters(&mut state.nodes, &new);
            state.schedule = None;
        }
        Ok(found)
    }
}
