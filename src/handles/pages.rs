//! Real addresses that stand for tokens.
//!
//! AMD's own clients read and write fields behind a `rocblas_handle`, so it is the address of a zeroed, writable page.
//! Nothing is kept in the page. Pages are handed out in rotation, so a stale address stays invalid for a long time.
#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

const PAGE_BYTES: usize = 4096;
const PAGES: usize = 16384;

static BASE: OnceLock<usize> = OnceLock::new();
/// Each page's token, or 0.
static TOKENS: [AtomicUsize; PAGES] = [const { AtomicUsize::new(0) }; PAGES];

/// Takes a page to stand for `token`.
pub fn claim(token: usize) -> Result<usize> {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let base = base()?;
    let mut pages = (0..PAGES).map(|_| NEXT.fetch_add(1, Ordering::Relaxed) % PAGES);
    let page = pages.find(|&page| TOKENS[page].compare_exchange(0, token, Ordering::AcqRel, Ordering::Relaxed).is_ok());
    Ok(base + PAGE_BYTES * page.ok_or_else(|| error!(OutOfMemory, "{PAGES} rocBLAS handles exist already"))?)
}

/// The token that `address` stands for.
#[inline]
pub fn token(address: usize) -> Result<usize> {
    ensure!(address != 0, InvalidHandle, "handle is null, but must be a rocBLAS handle");
    let entry = entry(address);
    let entry = entry.ok_or_else(|| error!(InvalidHandle, "handle is {address:#x}, which is not a rocBLAS handle"))?;
    let token = entry.load(Ordering::Acquire);
    ensure!(token != 0, InvalidHandle, "handle is {address:#x}, which was destroyed");
    Ok(token)
}

pub fn release(address: usize) {
    if let Some(entry) = entry(address) {
        // SAFETY: the page lies in our mapping, and Rust never looks at its bytes. This zeroes it and frees its memory.
        unsafe { libc::madvise(address as *mut libc::c_void, PAGE_BYTES, libc::MADV_DONTNEED) };
        entry.store(0, Ordering::Release);
    }
}

fn entry(address: usize) -> Option<&'static AtomicUsize> {
    let offset = address.checked_sub(*BASE.get()?)?;
    TOKENS.get(offset / PAGE_BYTES).filter(|_| offset % PAGE_BYTES == 0)
}

fn base() -> Result<usize> {
    if let Some(&base) = BASE.get() {
        return Ok(base);
    }
    let (bytes, access) = (PAGES * PAGE_BYTES, libc::PROT_READ | libc::PROT_WRITE);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping touches no existing memory.
    let mapping = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) };
    ensure!(mapping != libc::MAP_FAILED, OutOfMemory, "the host cannot reserve {bytes} bytes for rocBLAS handles");
    let base = *BASE.get_or_init(|| mapping as usize);
    if base != mapping as usize {
        // SAFETY: another thread's mapping won, so nobody knows of this one.
        unsafe { libc::munmap(mapping, bytes) };
    }
    Ok(base)
}
