//! Allocation, copies and scratch memory.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::error;
use crate::error::Result;
use crate::solver::Stream;
use crate::tensor::Output;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Device,
    /// Host memory that every device can reach at the same address.
    Pinned,
    Managed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerInfo {
    pub kind: MemoryKind,
    pub ordinal: usize,
    /// The block that holds the pointer.
    pub start: usize,
    pub bytes: usize,
}

/// Pitched memory: rows that start `pitch` bytes apart.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub address: usize,
    pub pitch: usize,
}

/// `height` rows of `width` bytes, neither 0, between host or device addresses. No pitch is below the width.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub to: Region,
    pub from: Region,
    pub width: usize,
    pub height: usize,
}

impl Transfer {
    pub fn linear(to: usize, from: usize, bytes: usize) -> Self {
        let [to, from] = [to, from].map(|address| Region { address, pitch: bytes });
        Self { to, from, width: bytes, height: 1 }
    }
}

/// `depth` slices, not 0, of which `first` is the first.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    pub first: Transfer,
    pub depth: usize,
    /// The rows from one slice to the next, in the destination and in the source. Neither is below the height.
    pub slice_rows: [usize; 2],
}

impl Volume {
    /// The same bytes in as few pitched copies as can be.
    pub fn slices(self) -> impl Iterator<Item = Transfer> {
        let Self { first, depth, slice_rows: [to_rows, from_rows] } = self;
        let is_one = to_rows == first.height && from_rows == first.height;
        let (count, height) = if is_one { (1, first.height * depth) } else { (depth, first.height) };
        let below = |region: Region, rows: usize| Region { address: region.address + rows * region.pitch, ..region };
        (0..count).map(move |at| Transfer {
            to: below(first.to, at * to_rows),
            from: below(first.from, at * from_rows),
            height,
            ..first
        })
    }
}

impl From<Transfer> for Volume {
    fn from(first: Transfer) -> Self {
        Self { first, depth: 1, slice_rows: [first.height; 2] }
    }
}

/// `height` rows of `count` elements, neither 0, that are set to the low `element_bytes` of `value`: 1, 2 or 4.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    pub to: Region,
    pub value: u32,
    pub element_bytes: usize,
    pub count: usize,
    pub height: usize,
}

/// What a program says about a range of managed memory.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    Prefetch(Stream),
    /// A `hipMemoryAdvise`.
    Advice(i32),
}

pub trait Memory {
    /// Lets this device's kernels reach the memory of a peer that it can access, or ends that.
    fn set_peer_access(&self, _peer: usize, _is_enabled: bool) -> Result<()> {
        Err(error!(Unsupported, "the device has no peers"))
    }
    /// Free and total bytes.
    fn memory_info(&self) -> Result<(usize, usize)>;
    /// `bytes` is not 0. The block is aligned to at least 256 bytes.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<usize>;
    /// Releases a block of any kind once the device is idle. Any other address is an `InvalidPointer`.
    ///
    /// # Safety
    /// Nothing may use the block afterwards.
    unsafe fn free(&self, address: usize) -> Result<()>;
    /// Device memory for the stream's later work. `bytes` is not 0.
    fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<usize>;
    /// Releases device memory after the stream's earlier work.
    ///
    /// # Safety
    /// Nothing else may use the block afterwards.
    unsafe fn free_on(&self, stream: Stream, address: usize) -> Result<()>;
    /// Pins pageable host memory, as `hipHostRegister` does.
    fn register(&self, range: Range<usize>) -> Result<()>;
    fn unregister(&self, address: usize) -> Result<()>;
    /// Where the device sees an address in pinned memory.
    fn mapped_address(&self, address: usize) -> Result<usize>;
    /// Passes on a hint about managed memory and a device, or the host as -1, where that can have an effect.
    fn hint(&self, _range: Range<usize>, _ordinal: i32, _hint: Hint) {}
    /// `None` for pageable host memory.
    fn pointer_info(&self, address: usize) -> Result<Option<PointerInfo>>;
    /// Queues a copy. Pageable host memory on either side may be reused once this returns. A range that runs
    /// out of a block from [`Self::allocate`] is refused.
    ///
    /// # Safety
    /// Both regions must be valid until the copy is done.
    unsafe fn copy(&self, transfer: Transfer, stream: Stream) -> Result<()>;
    /// Queues setting `height` rows of `count` elements to `element`, which has 1, 2 or 4 bytes.
    ///
    /// # Safety
    /// The region must be valid until that is done.
    unsafe fn set(&self, to: Region, element: &[u8], count: usize, height: usize, stream: Stream) -> Result<()>;
    /// Calls `work` with scratch memory, aligned to 256 bytes, that stays valid for whatever it queues on `stream`.
    fn with_scratch(&self, stream: Stream, bytes: usize, work: &mut dyn FnMut(Output) -> Result<()>) -> Result<()>;
}
