//! The blocks that `hipMalloc` and its relatives have handed out.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::backend::{MemoryKind, PointerInfo};
use crate::error::Result;
use crate::{ensure, error};

const ALIGNMENT: usize = 256;

/// Uninitialised host memory, released on drop.
pub(super) struct Block {
    pub(super) address: usize,
    layout: Layout,
}

impl Block {
    pub(super) fn new(bytes: usize) -> Result<Self> {
        let refused = || error!(OutOfMemory, "the host cannot provide {bytes} bytes");
        let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).map_err(|_| refused())?;
        // SAFETY: the size is not 0.
        let address = unsafe { alloc::alloc(layout) } as usize;
        if address == 0 { Err(refused()) } else { Ok(Self { address, layout }) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` got this address with this layout.
        unsafe { alloc::dealloc(self.address as *mut u8, self.layout) }
    }
}

fn blocks() -> MutexGuard<'static, BTreeMap<usize, (Block, MemoryKind)>> {
    static BLOCKS: Mutex<BTreeMap<usize, (Block, MemoryKind)>> = Mutex::new(BTreeMap::new());
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn allocate(kind: MemoryKind, bytes: usize) -> Result<usize> {
    let block = Block::new(bytes)?;
    let address = block.address;
    blocks().insert(address, (block, kind));
    Ok(address)
}

/// # Safety
/// Nothing may use the block afterwards.
pub(super) unsafe fn free(address: usize) -> Result<()> {
    let block = blocks().remove(&address);
    block.map(drop).ok_or_else(|| error!(InvalidPointer, "{address:#x} is not the start of an allocation"))
}

pub(super) fn find(address: usize) -> Option<PointerInfo> {
    let blocks = blocks();
    let (&start, (block, kind)) = blocks.range(..=address).next_back()?;
    let bytes = block.layout.size();
    (address - start < bytes).then_some(PointerInfo { kind: *kind, ordinal: 0, start, bytes })
}

/// Refuses a range that starts in one of our blocks and runs out of it.
pub(super) fn check_range(address: usize, bytes: usize) -> Result<()> {
    let room = find(address).map_or(isize::MAX as usize, |block| block.start + block.bytes - address);
    ensure!(
        bytes <= room,
        InvalidSize,
        "{bytes} bytes from {address:#x} run past the end of its allocation, {room} bytes on"
    );
    Ok(())
}
