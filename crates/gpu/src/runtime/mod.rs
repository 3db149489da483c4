//! The HIP runtime's services on a GPU of either vendor, and scratch memory.

mod device;
mod fence;
mod free_list;
mod graph;
pub mod kernel;
mod memory;
mod module;
mod platform;
mod scratch;
mod streams;
pub mod tensor_map;
mod vendor;

pub use device::{Gpu, Solvers};
pub use fence::Fence;
pub use free_list::FreeList;
pub use platform::Platform;
pub use scratch::{DriverPool, ScratchPool};
pub use vendor::Vendor;
