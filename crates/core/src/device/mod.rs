//! What every back end offers: the HIP runtime's services and a catalog of solvers.

mod call;
pub mod capture;
mod events;
mod graph;
mod limits;
mod memory;
mod module;
mod node;
mod pool;
mod properties;
mod streams;
mod timing;
mod virtual_memory;

pub use capture::{CAPTURE_UNSUPPORTED, Capture, CaptureMode, Capturing, Frontier, SlowPath, Work};
pub use events::{Event, EventOptions, Events};
pub use graph::{Difference, Duplicate, Executable, Graph, Mismatch};
pub use limits::{Limit, Limits};
pub use memory::{Fill, Hint, Memory, MemoryKind, PointerInfo, Region, Transfer, Volume};
pub use module::{Arguments, Binary, Function, Module, ModuleLaunch, Modules, NO_BINARY_FOR_GPU, Program};
pub use node::{Edge, Node, NodeId, NodeKind};
pub use pool::{Pool, PoolAttribute, Pools, Usage};
pub use properties::Properties;
pub use streams::{HostFunction, StreamOptions, Streams};
pub use virtual_memory::{Access, Physical, VirtualMemory};

use crate::error::Result;
use crate::solver::{Catalog, FindDb, Stream};

pub trait Backend: Sync {
    /// Its value of `ANYROC_BACKEND`.
    fn name(&self) -> &'static str;
    /// At least 1.
    fn device_count(&self) -> usize;
    /// `ordinal` is below the count.
    fn device(&'static self, ordinal: usize) -> Result<&'static dyn Device>;
    /// The calling thread's device. On a GPU it is the vendor's, so a framework's choice counts too.
    fn current_ordinal(&self) -> Result<usize>;
    fn set_current_ordinal(&'static self, ordinal: usize) -> Result<()>;
    /// Describes a device without starting it.
    fn properties(&self, ordinal: usize) -> Result<Properties>;
    fn can_access_peer(&self, ordinal: usize, peer: usize) -> Result<bool>;
}

/// One device. No method changes which device is current for the caller.
pub trait Device: Memory + Pools + VirtualMemory + Streams + Events + Capturing + Limits + Sync {
    fn ordinal(&self) -> usize;
    fn catalog(&'static self) -> &'static Catalog;
    /// Where search results are kept on disk, if anywhere.
    fn find_db(&self) -> Option<&dyn FindDb> {
        None
    }
    /// Queues a flush of the L2 cache, and says whether the device has such a flush.
    fn flush_cache(&'static self, _: Stream) -> bool {
        false
    }
    /// hipRTC and the module calls, or why the device has none.
    fn modules(&'static self) -> Result<&'static dyn Modules>;
    fn synchronize(&self) -> Result<()>;
}
