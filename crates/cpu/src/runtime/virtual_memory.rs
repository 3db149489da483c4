//! Virtual memory on the host: anonymous files, mapped into reserved ranges of addresses.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};

use anyroc_core::device::{Access, Physical, VirtualMemory};
use anyroc_core::error::{Error, Result};
use anyroc_core::{ensure, error};
use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED, PROT_NONE, PROT_READ, PROT_WRITE, c_int};

use super::{allocations, queue};
use crate::Cpu;

/// A multiple of every page size. The recommended size is NVIDIA's, and keeps the number of open files low.
const GRANULARITY: [usize; 2] = [64 << 10, 2 << 20];
const RESERVED: c_int = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

fn refusal(what: &str) -> Error {
    error!(OutOfMemory, "the system refuses {what}: {}", io::Error::last_os_error())
}

/// Maps a range with no access, and gives its start.
///
/// # Safety
/// With `MAP_FIXED`, the range must be ours and unused.
unsafe fn map(range: Range<usize>, flags: c_int, file: c_int, offset: usize) -> Result<usize> {
    // SAFETY: the caller vouches for what this replaces.
    let start = unsafe { libc::mmap(range.start as _, range.len(), PROT_NONE, flags, file, offset as libc::off_t) };
    if start == libc::MAP_FAILED { Err(refusal("the mapping")) } else { Ok(start as usize) }
}

struct Pages(File);

impl Physical for Pages {
    unsafe fn map(&self, range: Range<usize>, offset: usize) -> Result<()> {
        // SAFETY: the caller says that the range is reserved and unused.
        unsafe { map(range, MAP_SHARED | MAP_FIXED, self.0.as_raw_fd(), offset).map(drop) }
    }
}

impl VirtualMemory for Cpu {
    fn granularity(&self, is_recommended: bool) -> Result<usize> {
        Ok(GRANULARITY[usize::from(is_recommended)])
    }

    fn create_physical(&self, bytes: usize) -> Result<Box<dyn Physical>> {
        allocations::check_capacity(bytes)?;
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"hipMemCreate".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(refusal("another open file"));
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(bytes as u64).map_err(|error| error!(OutOfMemory, "{bytes} bytes are refused: {error}"))?;
        Ok(Box::new(Pages(file)))
    }

    fn reserve(&self, bytes: usize, alignment: usize, hint: usize) -> Result<usize> {
        let alignment = alignment.max(GRANULARITY[1]);
        let padded = bytes.checked_add(alignment).filter(|padded| padded.checked_add(hint).is_some());
        let padded = padded.ok_or_else(|| error!(OutOfMemory, "{bytes} bytes leave the address space"))?;
        // SAFETY: the mapping replaces nothing, and only its own padding is given back.
        let start = unsafe {
            let first = map(hint..hint + padded, RESERVED, -1, 0)?;
            let start = first.next_multiple_of(alignment);
            libc::munmap(first as _, start - first);
            libc::munmap((start + bytes) as _, first + padded - start - bytes);
            start
        };
        allocations::list_reservation(start..start + bytes);
        Ok(start)
    }

    unsafe fn unreserve(&self, range: Range<usize>) -> Result<()> {
        allocations::unlist(range.start);
        // SAFETY: the caller gives the range up.
        unsafe { libc::munmap(range.start as _, range.len()) };
        Ok(())
    }

    unsafe fn unmap(&self, range: Range<usize>) -> Result<()> {
        queue::wait_for_device()?;
        // SAFETY: the caller gives the mapping up, and the work that it queued is done.
        unsafe { map(range, RESERVED | MAP_FIXED, -1, 0).map(drop) }
    }

    unsafe fn set_access(&self, range: Range<usize>, access: Access) -> Result<()> {
        let protection = match access {
            Access::None => PROT_NONE,
            Access::Read => PROT_READ,
            Access::ReadWrite => PROT_READ | PROT_WRITE,
        };
        if access != Access::ReadWrite {
            queue::wait_for_device()?;
        }
        // SAFETY: the range is one of the caller's mappings.
        let status = unsafe { libc::mprotect(range.start as _, range.len(), protection) };
        ensure!(status == 0, OutOfMemory, "the system refuses the access: {}", io::Error::last_os_error());
        Ok(())
    }
}
