//! The HIP runtime's services on a GPU of either vendor, and scratch memory.

mod device;
mod fence;
mod free_list;
mod graph;
mod l2_flush;
mod module;
mod platform;
mod scratch;
mod vendor;

pub use device::Gpu;
pub use fence::Fence;
pub use free_list::FreeList;
pub use platform::Platform;
pub use scratch::{DriverPool, Lender};
pub use vendor::Vendor;
