//! Scratch memory from a framework's stream-ordered allocator, for the calls that one thread makes on one stream.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::SCRATCH_ALIGNMENT;
use anyroc_core::{ensure, error};

thread_local! {
    static CURRENT: Cell<Option<(HostAllocator, Stream)>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub struct HostAllocator {
    allocate: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void, *mut c_void),
    context: usize,
}

/// Ends an allocator's turn when it is dropped.
pub struct Entered(Option<(HostAllocator, Stream)>);

impl HostAllocator {
    /// # Safety
    /// With `context`, `allocate` gives null or device memory of the size asked for. A block that `free` gets is not
    /// reused before the work already queued on the stream of [`Self::enter`] is done.
    pub unsafe fn new(
        allocate: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
        free: unsafe extern "C" fn(*mut c_void, *mut c_void),
        context: usize,
    ) -> Self {
        Self { allocate, free, context }
    }

    /// Makes it the source of this thread's scratch memory on `stream`.
    #[inline(never)]
    pub fn enter(self, stream: Stream) -> Entered {
        Entered(CURRENT.replace(Some((self, stream))))
    }

    pub(super) fn current(stream: Stream) -> Option<Self> {
        CURRENT.get().filter(|(_, own)| *own == stream).map(|(allocator, _)| allocator)
    }

    /// As [`ScratchPool::lend`](super::ScratchPool::lend).
    pub(super) fn lend(self, bytes: usize, work: &mut dyn FnMut(usize) -> Result<()>) -> Result<()> {
        let context = self.context as *mut c_void;
        // SAFETY: whoever made `self` vouched for its functions.
        let block = unsafe { (self.allocate)(context, bytes) };
        ensure!(!block.is_null(), OutOfMemory, "the handle's allocator has no {bytes} bytes of scratch memory");
        let outcome = match block.addr() % SCRATCH_ALIGNMENT {
            0 => work(block.addr()),
            _ => {
                Err(error!(InvalidPointer, "the allocator gave {block:?}, which is not aligned to {SCRATCH_ALIGNMENT}"))
            }
        };
        // SAFETY: the same, and all work that uses the block is queued.
        unsafe { (self.free)(context, block) };
        outcome
    }
}

impl Drop for Entered {
    #[inline(never)]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}
