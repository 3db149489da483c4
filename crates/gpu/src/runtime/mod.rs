//! The HIP runtime's services on a GPU of either vendor, and scratch memory.

pub(crate) mod background;
mod capture;
mod device;
mod fence;
mod free_list;
pub mod function;
mod graph;
mod host_allocator;
pub mod kernel;
pub mod loading;
mod memory;
mod module;
pub mod node;
mod platform;
mod pools;
mod quarantine;
mod scratch;
mod streams;
pub mod tensor_map;
mod vendor;
mod virtual_memory;

pub use device::{Gpu, Solvers};
pub use fence::Fence;
pub use free_list::FreeList;
pub use host_allocator::HostAllocator;
pub use platform::Platform;
pub use scratch::{DriverPool, ScratchPool};
pub use vendor::Vendor;
