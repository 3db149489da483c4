//! The library's allocator: `malloc`, with a reserve for when that fails.
//!
//! Rust aborts when an ordinary allocation fails. Here the calls that are under way finish on the reserve, and later
//! ones are refused until `malloc` works again. What is too large for the reserve must be allocated fallibly.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use linked_list_allocator::Heap;

/// Its pages are not touched before they are needed.
const RESERVE_BYTES: usize = 8 << 20;
const MAX_RESERVE_BLOCK: usize = 2 << 20;
/// What `malloc` must be able to give for a shortage to be over.
const PROBE: Layout = Layout::new::<[u8; 64 << 10]>();

struct Reserve(UnsafeCell<MaybeUninit<[u8; RESERVE_BYTES]>>);

// SAFETY: only the heap hands its bytes out, under a lock.
unsafe impl Sync for Reserve {}

static RESERVE: Reserve = Reserve(UnsafeCell::new(MaybeUninit::uninit()));
static IS_EXHAUSTED: AtomicBool = AtomicBool::new(false);

/// Whether the reserve has been used since `malloc` was last seen to work. Nothing should be cached meanwhile.
#[inline]
pub fn is_exhausted() -> bool {
    IS_EXHAUSTED.load(Ordering::Relaxed)
}

/// Ends the shortage if `malloc` works again.
#[cold]
pub fn recover() -> bool {
    // SAFETY: the size is not 0, and the block is freed as it was allocated.
    let works = unsafe {
        NonNull::new(std::hint::black_box(System.alloc(PROBE))).map(|block| System.dealloc(block.as_ptr(), PROBE))
    };
    works.inspect(|()| IS_EXHAUSTED.store(false, Ordering::Relaxed)).is_some()
}

/// Code that has a fallback, or that would keep a block for long, treats one from the reserve as a failure.
#[inline]
pub fn is_from_reserve<T>(block: *const T) -> bool {
    block.addr().wrapping_sub(RESERVE.0.get().addr()) < RESERVE_BYTES
}

fn heap() -> MutexGuard<'static, Heap> {
    static HEAP: Mutex<Heap> = Mutex::new(Heap::empty());
    let mut heap = HEAP.lock().unwrap_or_else(PoisonError::into_inner);
    if heap.size() == 0 {
        // SAFETY: this happens once, and nothing else uses those bytes.
        unsafe { heap.init(RESERVE.0.get().cast(), RESERVE_BYTES) };
    }
    heap
}

#[cold]
fn alloc_from_reserve(layout: Layout) -> *mut u8 {
    if layout.size() > MAX_RESERVE_BLOCK {
        return null_mut();
    }
    IS_EXHAUSTED.store(true, Ordering::Relaxed);
    heap().allocate_first_fit(layout).map_or(null_mut(), NonNull::as_ptr)
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: each block comes from one of two allocators, and its address tells which. Callers keep the trait's rules,
// which are also those of both.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { alloc_from_reserve(layout) } else { block }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above, and a block has the size of its layout.
        unsafe {
            let block = NonNull::new(System.alloc_zeroed(layout));
            let from_reserve =
                || NonNull::new(alloc_from_reserve(layout)).inspect(|block| block.write_bytes(0, layout.size()));
            block.or_else(from_reserve).map_or(null_mut(), NonNull::as_ptr)
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            match is_from_reserve(block) {
                true => heap().deallocate(NonNull::new_unchecked(block), layout),
                false => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above. A `realloc` that fails leaves the old block as it was.
        unsafe {
            let resized = if is_from_reserve(old) { null_mut() } else { System.realloc(old, layout, bytes) };
            if !resized.is_null() {
                return resized;
            }
            let new = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(old, bytes.min(layout.size()));
                self.dealloc(old, layout);
            }
            new
        }
    }
}
