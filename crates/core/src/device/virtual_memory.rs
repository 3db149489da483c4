//! Address ranges, and the device memory that a program maps into them.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::error::Result;

/// CUDA and HIP use the same numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i32)]
pub enum Access {
    #[default]
    None = 0,
    Read = 1,
    ReadWrite = 3,
}

/// Memory that has no address of its own. It is released when this is dropped and nothing maps it.
pub trait Physical: Send + Sync {
    /// Maps its bytes from `offset` on, with no access.
    ///
    /// # Safety
    /// The range must be reserved, and not mapped.
    unsafe fn map(&self, range: Range<usize>, offset: usize) -> Result<()>;
}

/// Addresses, offsets and sizes are multiples of the host's page size, and those of memory of the granularity.
pub trait VirtualMemory {
    /// The minimum, or else the size that performs best.
    fn granularity(&self, is_recommended: bool) -> Result<usize>;
    fn create_physical(&'static self, bytes: usize) -> Result<Box<dyn Physical>>;
    /// `alignment` is 0 or a power of two. The range may not start at `hint`.
    fn reserve(&self, bytes: usize, alignment: usize, hint: usize) -> Result<usize>;
    /// # Safety
    /// The range must be a whole reservation with nothing mapped.
    unsafe fn unreserve(&self, range: Range<usize>) -> Result<()>;
    /// # Safety
    /// The range must be a whole mapping that nothing uses any more.
    unsafe fn unmap(&self, range: Range<usize>) -> Result<()>;
    /// Sets what this device may do in a range.
    ///
    /// # Safety
    /// The range must be mapped.
    unsafe fn set_access(&self, range: Range<usize>, access: Access) -> Result<()>;
}
