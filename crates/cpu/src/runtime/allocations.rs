//! The blocks that `hipMalloc` and its relatives have handed out, and the memory that has been registered.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::{MemoryKind, PointerInfo};
use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

const ALIGNMENT: usize = 256;
const ALREADY_REGISTERED: u32 = 712;
const NOT_REGISTERED: u32 = 713;

/// Uninitialised host memory, released on drop. It never comes from the allocator's reserve.
pub struct Block {
    pub address: usize,
    layout: Layout,
}

impl Block {
    pub fn new(bytes: usize) -> Result<Self> {
        let refused = || error!(OutOfMemory, "the host cannot provide {bytes} bytes");
        let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).map_err(|_| refused())?;
        // SAFETY: the size is not 0.
        let address = unsafe { System.alloc(layout) } as usize;
        if address == 0 { Err(refused()) } else { Ok(Self { address, layout }) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` got this address with this layout.
        unsafe { System.dealloc(self.address as *mut u8, self.layout) }
    }
}

/// A range that `hipPointerGetAttributes` knows. A graph that allocates it shares its block.
#[derive(Clone)]
pub struct Allocation {
    pub start: usize,
    bytes: usize,
    kind: MemoryKind,
    /// `None` for the caller's own memory, which it has registered.
    block: Option<Arc<Block>>,
    /// Whether a graph allocates it.
    pub is_captured: bool,
}

fn blocks() -> MutexGuard<'static, BTreeMap<usize, Allocation>> {
    static BLOCKS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Allocation {
    pub fn allocate(kind: MemoryKind, bytes: usize) -> Result<Self> {
        let block = Block::new(bytes)?;
        Ok(Self { start: block.address, bytes, kind, block: Some(Arc::new(block)), is_captured: false })
    }

    /// Adds it to the table of live allocations, and returns its address.
    pub fn list(&self) -> usize {
        blocks().insert(self.start, self.clone());
        self.start
    }

    /// # Safety
    /// Nothing may use the block afterwards.
    pub unsafe fn unlist(&self) {
        blocks().remove(&self.start);
    }
}

pub fn allocation_at(address: usize) -> Result<Allocation> {
    let known = blocks().get(&address).filter(|known| known.block.is_some()).cloned();
    known.ok_or_else(|| error!(InvalidPointer, "{address:#x} is not the start of an allocation"))
}

pub fn register(Range { start, end }: Range<usize>) -> Result<()> {
    let mut blocks = blocks();
    let overlaps = blocks.range(..end).next_back().is_some_and(|(other, known)| other + known.bytes > start);
    ensure!(!overlaps, Hip(ALREADY_REGISTERED), "a part of {start:#x} to {end:#x} is registered or allocated already");
    let kind = MemoryKind::Pinned;
    blocks.insert(start, Allocation { start, bytes: end - start, kind, block: None, is_captured: false });
    Ok(())
}

pub fn unregister(address: usize) -> Result<()> {
    let was_registered = blocks().extract_if(address..=address, |_, known| known.block.is_none()).count() > 0;
    ensure!(was_registered, Hip(NOT_REGISTERED), "{address:#x} is not the start of registered memory");
    Ok(())
}

pub fn find(address: usize) -> Option<PointerInfo> {
    let blocks = blocks();
    let (_, &Allocation { start, bytes, kind, .. }) = blocks.range(..=address).next_back()?;
    (address - start < bytes).then_some(PointerInfo { kind, ordinal: 0, start, bytes })
}

/// Refuses a range that starts in one of our blocks and runs out of it.
pub fn check_range(address: usize, bytes: usize) -> Result<()> {
    let room = find(address).map_or(isize::MAX as usize, |block| block.start + block.bytes - address);
    ensure!(
        bytes <= room,
        InvalidSize,
        "{bytes} bytes from {address:#x} run past the end of its allocation, {room} bytes on"
    );
    Ok(())
}
