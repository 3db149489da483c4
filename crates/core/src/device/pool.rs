//! Pools of device memory that is allocated and freed in stream order.

use std::sync::Arc;

use super::virtual_memory::Access;
use crate::error::Result;
use crate::solver::Stream;

/// CUDA and HIP use the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(i32)]
pub enum PoolAttribute {
    FollowsEvents = 1,
    IsOpportunistic = 2,
    AddsDependencies = 3,
    /// The bytes that it keeps when they are not in use.
    ReleaseThreshold = 4,
    Reserved = 5,
    PeakReserved = 6,
    Used = 7,
    PeakUsed = 8,
}

impl PoolAttribute {
    /// Whether HIP and CUDA pass it as an `int`, rather than in 64 bits.
    pub fn is_switch(self) -> bool {
        matches!(self, Self::FollowsEvents | Self::IsOpportunistic | Self::AddsDependencies)
    }
}

/// The counters of a pool, or of the memory that graphs allocate, which has only the last four attributes.
pub trait Usage: Send + Sync {
    fn attribute(&self, attribute: PoolAttribute) -> Result<u64>;
    /// A peak is only set to 0, which resets it. `Reserved` and `Used` are never set.
    fn set_attribute(&self, attribute: PoolAttribute, value: u64) -> Result<()>;
    /// Releases unused memory, down to `kept_bytes` reserved.
    fn trim(&self, kept_bytes: usize) -> Result<()>;
}

/// Its blocks may outlive it.
pub trait Pool: Usage {
    /// As `Memory::allocate_on`.
    fn allocate(self: Arc<Self>, stream: Stream, bytes: usize) -> Result<usize>;
    /// Sets what another device may do with its blocks.
    fn set_access(&self, peer: usize, access: Access) -> Result<()>;
}

pub trait Pools {
    /// The pool of `Memory::allocate_on`.
    fn default_pool(&'static self) -> Result<Arc<dyn Pool>>;
    /// A `max_bytes` of 0 is no limit.
    fn create_pool(&'static self, max_bytes: usize) -> Result<Arc<dyn Pool>>;
    fn graph_memory(&'static self) -> Arc<dyn Usage>;
}
