//! What every back end offers: the HIP runtime's services and a catalog of solvers.

mod call;
mod events;
pub mod graph;
mod memory;
mod module;
mod properties;
mod streams;
mod timing;

pub use events::{Event, EventOptions, Events};
pub use graph::{CAPTURE_UNSUPPORTED, Capture, CaptureMode, Capturing, Executable, Graph, SlowPath, Work};
pub use memory::{Hint, Memory, MemoryKind, PointerInfo, Region, Transfer};
pub use module::{Arguments, Binary, Function, Module, ModuleLaunch, Modules, Program};
pub use properties::Properties;
pub use streams::{HostFunction, StreamOptions, Streams};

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
pub trait Device: Memory + Streams + Events + Capturing + Sync {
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
