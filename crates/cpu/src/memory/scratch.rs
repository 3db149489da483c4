//! Working memory that a calling thread keeps from call to call, since fresh pages cost more than most kernels.

use std::cell::RefCell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::host::memory;
use anyroc_core::host::thread::TlsDestructor;
use bytemuck::Pod;

use super::ViewMut;
use super::cache::LINE;

pub(super) const HUGE_PAGE: usize = 2 << 20;

/// A thread keeps no more than this between calls.
const MAX_KEPT_BYTES: usize = 256 << 20;

thread_local! {
    /// A stack, so that a repeated call gets each of its blocks back in the same role.
    static FREE_LIST: ManuallyDrop<RefCell<Vec<Vec<u8>>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

static TLS_DESTRUCTOR: TlsDestructor = TlsDestructor::new(release_blocks);

extern "C" fn release_blocks(_: *mut c_void) {
    FREE_LIST.with(|free| free.take());
}

/// Equal parts that each start on a cache line and hold stale data. The calling thread allocates it before any output
/// is written, usually with one part for each thread of the job.
pub struct Scratch<T> {
    block: Vec<u8>,
    len: usize,
    parts: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub fn new(parts: usize, len: usize) -> Result<Self> {
        let no_memory = || error!(OutOfMemory, "no room for {parts} × {len} elements of scratch memory");
        let part_bytes = len.checked_mul(size_of::<T>()).and_then(|bytes| bytes.checked_next_multiple_of(LINE));
        let bytes = part_bytes.and_then(|bytes| bytes.checked_mul(parts)).ok_or_else(no_memory)?;
        let mut block = FREE_LIST.with(|free| free.borrow_mut().pop()).unwrap_or_default();
        if block.len().checked_sub(padding(&block)).is_none_or(|room| room < bytes) {
            drop(block);
            block = bytes.checked_add(2 * alignment(bytes)).and_then(allocate).ok_or_else(no_memory)?;
        }
        Ok(Self { block, len, parts, element: PhantomData })
    }

    /// Gives the view of a part from its number. Tasks can share the function.
    pub fn parts<'a>(&'a mut self) -> impl Fn(usize) -> ViewMut<'a, T> + Copy + Sync {
        let (len, pitch) = (self.len, (self.len * size_of::<T>()).next_multiple_of(LINE));
        let skipped = padding(&self.block);
        let all = ViewMut::of(&mut self.block).part(skipped, pitch * self.parts);
        move |index| all.part(index * pitch, len * size_of::<T>()).cast()
    }

    /// The first part.
    pub fn view(&mut self) -> ViewMut<'_, T> {
        self.parts()(0)
    }
}

/// A large block sits on huge pages. Only then does it spread evenly over L2 and avoid TLB misses.
fn alignment(bytes: usize) -> usize {
    if bytes < HUGE_PAGE / 16 { LINE } else { HUGE_PAGE }
}

/// The bytes at the start of a block that are skipped to align it.
#[inline]
fn padding(block: &[u8]) -> usize {
    block.as_ptr().addr().wrapping_neg() & if block.len() < HUGE_PAGE { LINE - 1 } else { HUGE_PAGE - 1 }
}

#[cold]
fn allocate(bytes: usize) -> Option<Vec<u8>> {
    let attempt =
        || bytemuck::try_zeroed_vec::<u8>(bytes).ok().filter(|block| !memory::is_from_reserve(block.as_ptr()));
    let mut block = attempt().or_else(|| {
        FREE_LIST.with(|free| free.take());
        attempt()
    })?;
    if bytes >= HUGE_PAGE {
        let padding = padding(&block);
        super::access::prefer_huge_pages(&mut block[padding..][..(bytes - padding) / HUGE_PAGE * HUGE_PAGE]);
    }
    Some(block)
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        FREE_LIST.with(|free| {
            let mut free = free.borrow_mut();
            let fits = self.block.len() + free.iter().map(Vec::len).sum::<usize>() <= MAX_KEPT_BYTES;
            if fits && !memory::is_exhausted() && (free.capacity() > 0 || TLS_DESTRUCTOR.register()) {
                free.push(std::mem::take(&mut self.block));
            }
        });
    }
}

/// A table of `len` items for a plan, or an error if the caller's sizes make it too large.
pub fn collect<T>(len: usize, mut item: impl FnMut(usize) -> T) -> Result<Vec<T>> {
    try_collect(len, |index| Ok(item(index)))
}

pub fn try_collect<T>(len: usize, mut item: impl FnMut(usize) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| error!(OutOfMemory, "no room for a table of {len} entries"))?;
    for index in 0..len {
        items.push(item(index)?);
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;
    use anyroc_core::error::ErrorKind;

    #[test]
    fn parts_are_aligned_apart_and_reused() {
        let addresses = || {
            let mut scratch = Scratch::<f32>::new(2, 17).unwrap();
            [0, 1].map(scratch.parts()).map(|part| part.as_ptr().addr())
        };
        let [first, second] = addresses();
        assert_eq!((first % LINE, second - first), (0, 2 * LINE));
        assert_eq!(addresses(), [first, second]);
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for len in [1 << 58, usize::MAX] {
            assert_eq!(Scratch::<f64>::new(1, len).err().map(|error| error.kind()), Some(ErrorKind::OutOfMemory));
        }
    }
}
