//! The blocks that `hipMalloc` and its relatives have handed out, and the memory that has been registered.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::{MemoryKind, PointerInfo};
use anyroc_core::error::Result;
use anyroc_core::host::capacity;
use anyroc_core::{ensure, error};

const ALIGNMENT: usize = 256;
const ALREADY_REGISTERED: u32 = 712;
const NOT_REGISTERED: u32 = 713;

static PADDING: AtomicUsize = AtomicUsize::new(0);

/// Pads later blocks, unless AddressSanitizer is watching their ends. Many programs' kernels write a little past an
/// allocation, which a GPU forgives and the C library's heap does not.
pub fn pad_allocations() {
    // SAFETY: it only looks the name up.
    if unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__asan_init".as_ptr()) }.is_null() {
        PADDING.store(1024, Ordering::Relaxed);
    }
}

/// Linux may overcommit and kill the process later; a GPU would refuse now.
pub fn check_capacity(bytes: usize) -> Result<()> {
    /// Below this size, reading the memory limits would cost more than a block's first use.
    const MIN_CHECKED_BYTES: usize = 64 << 20;
    if bytes >= MIN_CHECKED_BYTES {
        let (_, total) = capacity::free_and_total();
        ensure!(total == 0 || bytes <= total, OutOfMemory, "{bytes} bytes are more than the host's {total}");
    }
    Ok(())
}

/// Uninitialised host memory, released on drop. It never comes from the allocator's reserve.
pub struct Block {
    pub address: usize,
    layout: Layout,
}

impl Block {
    pub fn new(bytes: usize) -> Result<Self> {
        check_capacity(bytes)?;
        let refused = || error!(OutOfMemory, "the host cannot provide {bytes} bytes");
        let padded = bytes.max(1).saturating_add(PADDING.load(Ordering::Relaxed));
        let layout = Layout::from_size_align(padded, ALIGNMENT).map_err(|_| refused())?;
        // SAFETY: the size is not 0.
        let address = unsafe { System.alloc(layout) } as usize;
        if address == 0 { Err(refused()) } else { Ok(Self { address, layout }) }
    }

    pub fn bytes(&self) -> usize {
        self.layout.size()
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
    pub bytes: usize,
    kind: MemoryKind,
    /// `None` for the caller's own memory, which it has registered, and for addresses that it has reserved.
    owner: Option<Arc<dyn Any + Send + Sync>>,
    /// Whether a graph allocates it.
    pub is_of_graph: bool,
}

fn blocks() -> MutexGuard<'static, BTreeMap<usize, Allocation>> {
    static BLOCKS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Allocation {
    pub fn allocate(kind: MemoryKind, bytes: usize) -> Result<Self> {
        let block = Block::new(bytes)?;
        let start = block.address;
        Ok(Self::owned_by(Arc::new(block), kind, start, bytes))
    }

    pub fn owned_by(owner: Arc<dyn Any + Send + Sync>, kind: MemoryKind, start: usize, bytes: usize) -> Self {
        Self { start, bytes, kind, owner: Some(owner), is_of_graph: false }
    }

    fn unowned(kind: MemoryKind, range: Range<usize>) -> Self {
        Self { start: range.start, bytes: range.len(), kind, owner: None, is_of_graph: false }
    }

    /// Adds it to the table of live allocations, and returns its address.
    pub fn list(&self) -> usize {
        blocks().insert(self.start, self.clone());
        self.start
    }

    /// # Safety
    /// Nothing may use the block afterwards.
    pub unsafe fn unlist(&self) {
        unlist(self.start);
    }
}

pub fn list_reservation(range: Range<usize>) {
    Allocation::unowned(MemoryKind::Device, range).list();
}

pub fn unlist(start: usize) {
    blocks().remove(&start);
}

pub fn allocation_at(address: usize) -> Result<Allocation> {
    let known = blocks().get(&address).filter(|known| known.owner.is_some()).cloned();
    known.ok_or_else(|| error!(InvalidPointer, "{address:#x} is not the start of an allocation"))
}

pub fn graph_allocation_at(address: usize) -> Result<Allocation> {
    let block = allocation_at(address)?;
    ensure!(block.is_of_graph, InvalidPointer, "a graph can free only what a graph allocates, and not {address:#x}");
    Ok(block)
}

pub fn register(Range { start, end }: Range<usize>) -> Result<()> {
    let mut blocks = blocks();
    let overlaps = blocks.range(..end).next_back().is_some_and(|(other, known)| other + known.bytes > start);
    ensure!(!overlaps, Hip(ALREADY_REGISTERED), "a part of {start:#x} to {end:#x} is registered or allocated already");
    blocks.insert(start, Allocation::unowned(MemoryKind::Pinned, start..end));
    Ok(())
}

pub fn unregister(address: usize) -> Result<()> {
    let is_registered = |known: &Allocation| known.owner.is_none() && known.kind == MemoryKind::Pinned;
    let was_registered = blocks().extract_if(address..=address, |_, known| is_registered(known)).count() > 0;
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
