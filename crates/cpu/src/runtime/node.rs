//! A graph's node on the host, with all that it needs to run.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use anyroc_core::device::{Arguments, Function, ModuleLaunch, Node, NodeKind, Work};
use anyroc_core::error;
use anyroc_core::error::Result;

use super::allocations::Allocation;
use super::graph::HostGraph;
use super::streams::IMMEDIATE;
use super::{events, memory};

#[derive(Clone)]
pub enum HostNode {
    /// One that owns nothing: a copy, a fill, a host function, a use of an event, or an empty one.
    Plain(Node),
    Kernel(Arc<KernelCall>),
    Library(Arc<Work>),
    Child(Arc<HostGraph>),
    Allocate(Allocation),
    Free(Allocation),
}

impl HostNode {
    pub fn describe(&self) -> Node {
        match self {
            Self::Plain(node) => node.clone(),
            Self::Kernel(call) => call.describe(),
            Self::Library(_) => Node::Opaque,
            Self::Child(graph) => Node::Child(graph.clone()),
            Self::Allocate(block) => Node::Allocate { bytes: block.bytes, address: block.start },
            Self::Free(block) => Node::Free(block.start),
        }
    }

    pub fn kind(&self) -> NodeKind {
        if matches!(self, Self::Kernel(_)) { NodeKind::Kernel } else { self.describe().kind() }
    }

    /// Does its work now. A wait is its caller's job, and a child has been replaced by its nodes.
    pub fn run(&self) -> Result<()> {
        // SAFETY: whoever added or captured the node vouched for its work.
        unsafe {
            match self {
                Self::Plain(Node::Copy(volume)) => volume.slices().for_each(|slice| memory::copy_now(slice)),
                Self::Plain(Node::Fill(fill)) => memory::fill_now(*fill),
                Self::Plain(Node::Host(function, data)) => function(*data as *mut _),
                Self::Plain(Node::Record(event)) => events::record_now(*event),
                Self::Kernel(call) => call.function.launch(call.launch, IMMEDIATE)?,
                Self::Library(work) => work(IMMEDIATE)?,
                Self::Allocate(block) => _ = block.list(),
                Self::Free(block) => block.unlist(),
                Self::Plain(_) | Self::Child(_) => {}
            }
        }
        Ok(())
    }
}

/// A launch with a copy of its arguments.
pub struct KernelCall {
    function: Arc<dyn Function>,
    /// Its arguments are in `packed`.
    launch: ModuleLaunch,
    packed: Vec<u128>,
    /// Programs edit the arguments that they are shown, so those are a second copy, with a pointer to each.
    shown: OnceLock<(Vec<u128>, Vec<usize>)>,
}

impl KernelCall {
    /// # Safety
    /// The arguments must be those that the kernel takes.
    pub unsafe fn new(function: &Arc<dyn Function>, launch: ModuleLaunch) -> Result<Arc<Self>> {
        function.check(&launch)?;
        let parameters = function.parameters().unwrap_or_default();
        let bytes = parameters.iter().map(|place| place.end).max().unwrap_or(0);
        let mut packed = vec![0u128; bytes.div_ceil(size_of::<u128>())];
        for (index, Range { start, end }) in parameters.iter().cloned().enumerate() {
            // SAFETY: the caller vouches for the arguments, and `check` has refused too few.
            let value = unsafe {
                let address = match launch.arguments {
                    Arguments::Pointers(list) => (list as *const usize).add(index).read_unaligned(),
                    Arguments::Packed { address, .. } => address + start,
                };
                if address == 0 {
                    return Err(error!(InvalidPointer, "the pointer to argument {index} is null"));
                }
                std::slice::from_raw_parts(address as *const u8, end - start)
            };
            bytemuck::cast_slice_mut(&mut packed)[start..end].copy_from_slice(value);
        }
        let launch =
            ModuleLaunch { arguments: Arguments::Packed { address: packed.as_ptr() as usize, bytes }, ..launch };
        Ok(Arc::new(Self { function: Arc::clone(function), launch, packed, shown: OnceLock::new() }))
    }

    fn describe(&self) -> Node {
        let (_, pointers) = self.shown.get_or_init(|| {
            let mut values = self.packed.clone();
            let (start, parameters) = (values.as_mut_ptr() as usize, self.function.parameters().unwrap_or_default());
            (values, parameters.iter().map(|place| start + place.start).collect())
        });
        let arguments = Arguments::Pointers(if pointers.is_empty() { 0 } else { pointers.as_ptr() as usize });
        Node::Kernel(Arc::clone(&self.function), ModuleLaunch { arguments, ..self.launch })
    }
}
