//! What one node of a graph does.

use std::sync::Arc;

use super::events::Event;
use super::graph::Graph;
use super::memory::{Fill, Volume};
use super::module::{Function, ModuleLaunch};
use super::streams::HostFunction;

/// A node of one graph: the vendor's own handle on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct NodeId(pub usize);

/// The second node follows the first.
pub type Edge = [NodeId; 2];

/// CUDA and HIP use the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(i32)]
pub enum NodeKind {
    Kernel = 0,
    Copy = 1,
    Fill = 2,
    Host = 3,
    Child = 4,
    Empty = 5,
    Wait = 6,
    Record = 7,
    Allocate = 10,
    Free = 11,
}

#[derive(Clone)]
pub enum Node {
    /// A graph copies the arguments that it is given. Those that it gives last until the node is changed or removed.
    Kernel(Arc<dyn Function>, ModuleLaunch),
    /// Captured work that is no kernel of the program's, such as a library's. It can be neither made nor read.
    Opaque,
    Copy(Volume),
    Fill(Fill),
    Host(HostFunction, usize),
    /// A graph copies the child that it is given, and gives that copy itself.
    Child(Arc<dyn Graph>),
    Empty,
    Wait(Event),
    Record(Event),
    /// The graph chooses the address.
    Allocate {
        bytes: usize,
        address: usize,
    },
    Free(usize),
}

impl Node {
    pub fn kind(&self) -> NodeKind {
        match self {
            Self::Kernel(..) | Self::Opaque => NodeKind::Kernel,
            Self::Copy(_) => NodeKind::Copy,
            Self::Fill(_) => NodeKind::Fill,
            Self::Host(..) => NodeKind::Host,
            Self::Child(_) => NodeKind::Child,
            Self::Empty => NodeKind::Empty,
            Self::Wait(_) => NodeKind::Wait,
            Self::Record(_) => NodeKind::Record,
            Self::Allocate { .. } => NodeKind::Allocate,
            Self::Free(_) => NodeKind::Free,
        }
    }
}
