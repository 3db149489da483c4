//! Allocation and copies on a GPU. Pointers are the vendor's own, and it checks them.
#![allow(unsafe_code)]

use std::ops::Range;

use anyroc_core::device::capture::with_relaxed_capture;
use anyroc_core::device::{Device, Hint, Memory, MemoryKind, PointerInfo, Region, Streams, Transfer};
use anyroc_core::error::Result;
use anyroc_core::host::capacity;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::Output;
use anyroc_core::{ensure, error, log};

use super::quarantine::live_stream;
use super::{Gpu, virtual_memory};
use crate::sys::runtime;

impl Gpu {
    /// A device synchronisation invalidates every capture, in any mode. During one, we rely on the driver's own wait.
    pub(super) fn synchronize_unless_capturing(&self) -> Result<()> {
        self.active_captures.if_none(|| self.synchronize())
    }

    fn allocation_at(&self, address: usize) -> Result<PointerInfo> {
        let block = self.pointer_info(address)?.filter(|block| block.start == address);
        block.ok_or_else(|| error!(InvalidPointer, "{address:#x} is not the start of an allocation"))
    }

    /// Checks that the rows stay within their allocation, and returns its kind if the driver knows it.
    fn check_region(&self, name: &str, region: Region, width: usize, height: usize) -> Result<Option<MemoryKind>> {
        let Some(block) = self.pointer_info(region.address)? else { return Ok(None) };
        let bytes = region.pitch.saturating_mul(height - 1).saturating_add(width);
        let room = block.start + block.bytes - region.address;
        ensure!(
            bytes <= room,
            InvalidSize,
            "{name}: {bytes} bytes run past the end of its allocation, {room} bytes on"
        );
        Ok(Some(block.kind))
    }
}

impl Memory for Gpu {
    fn set_peer_access(&self, peer: usize, is_enabled: bool) -> Result<()> {
        let _context = self.enter()?;
        self.vendor.set_peer_access(peer, is_enabled).inspect_err(|_| self.vendor.clear_last_error())
    }

    fn memory_info(&self) -> Result<(usize, usize)> {
        // SAFETY: the call writes two sizes.
        self.get(|api, (free, total)| unsafe { (api.memory_info)(free, total) })
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<usize> {
        let attempt = || {
            // SAFETY: each call writes one address.
            self.get(|api, address| unsafe {
                match kind {
                    MemoryKind::Device => (api.allocate)(address, bytes),
                    MemoryKind::Pinned => (api.allocate_pinned)(address, bytes, runtime::HOST_PORTABLE_AND_MAPPED),
                    MemoryKind::Managed => (api.allocate_managed)(address, bytes, runtime::ATTACH_GLOBAL),
                }
            })
        };
        // Managed memory spills to the host. Any size would be granted, and then hang the GPU when touched.
        if kind != MemoryKind::Pinned && bytes > self.properties.memory_bytes {
            let on_host = if kind == MemoryKind::Managed { capacity::free_and_total().1 } else { 0 };
            let limit = self.properties.memory_bytes + on_host;
            ensure!(bytes <= limit, OutOfMemory, "{bytes} bytes are more than the {limit} that the device can have");
        }
        self.retry_without_scratch(Stream::NULL, attempt)
    }

    unsafe fn free(&self, address: usize) -> Result<()> {
        let block = self.allocation_at(address)?;
        self.synchronize_unless_capturing()?;
        // SAFETY: the driver knows the block, and the caller gives it up.
        self.call(|api| unsafe {
            if block.kind == MemoryKind::Pinned { (api.free_pinned)(address) } else { (api.free)(address) }
        })
    }

    fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<usize> {
        live_stream(stream)?;
        ensure!(bytes <= self.properties.memory_bytes, OutOfMemory, "{bytes} bytes are more than the device has");
        self.retry_without_scratch(stream, || {
            // SAFETY: the call writes one address.
            self.get(|api, address| unsafe { (api.allocate_on)(address, bytes, stream.0) })
        })
    }

    unsafe fn free_on(&self, stream: Stream, address: usize) -> Result<()> {
        // What a capture has allocated is not yet known to the driver as memory.
        if !self.stream_is_capturing(stream)? && self.allocation_at(address)?.kind != MemoryKind::Device {
            // SAFETY: the caller gives the block up.
            return unsafe { self.free(address) };
        }
        // SAFETY: as above.
        self.call(|api| unsafe { (api.pool_free)(address, stream.0) })
    }

    fn register(&self, range: Range<usize>) -> Result<()> {
        // SAFETY: the driver checks the range.
        self.call(|api| unsafe { (api.register)(range.start, range.len(), runtime::HOST_PORTABLE_AND_MAPPED) })
    }

    fn unregister(&self, address: usize) -> Result<()> {
        self.synchronize_unless_capturing()?;
        // SAFETY: the driver checks the address.
        self.call(|api| unsafe { (api.unregister)(address) })
    }

    fn mapped_address(&self, address: usize) -> Result<usize> {
        // SAFETY: the call writes one address.
        self.get(|api, mapped| unsafe { (api.mapped_address)(mapped, address, 0) })
    }

    /// A driver refuses the hints that its device cannot follow, which changes no result.
    fn hint(&self, range: Range<usize>, ordinal: i32, hint: Hint) {
        // SAFETY: the driver checks the range.
        let outcome = self.call(|api| unsafe {
            match hint {
                Hint::Prefetch(stream) => (api.prefetch)(range.start, range.len(), ordinal, stream.0),
                Hint::Advice(advice) => (api.advise)(range.start, range.len(), advice, ordinal),
            }
        });
        outcome.unwrap_or_else(|error| log::info(error.about("a hint on managed memory has no effect")));
    }

    fn pointer_info(&self, address: usize) -> Result<Option<PointerInfo>> {
        let _context = self.enter()?;
        let block = if address == 0 { None } else { self.vendor.pointer_info(address)? };
        let Some(range) = virtual_memory::reservation_of(address) else { return Ok(block) };
        Ok(block.map(|block| PointerInfo { start: range.start, bytes: range.len(), ..block }))
    }

    unsafe fn copy(&self, transfer: Transfer, stream: Stream) -> Result<()> {
        live_stream(stream)?;
        let _context = self.enter()?;
        let to = self.check_region("dst", transfer.to, transfer.width, transfer.height)?;
        let from = self.check_region("src", transfer.from, transfer.width, transfer.height)?;
        // SAFETY: the caller vouches for both regions.
        unsafe { self.vendor.copy(transfer, stream)? };
        // HIP finishes such a copy before it returns; CUDA may only have staged it.
        if (to.is_none() || from.is_none()) && !self.stream_is_capturing(stream)? {
            with_relaxed_capture(self, || self.synchronize_stream(stream))?;
        }
        Ok(())
    }

    unsafe fn set(&self, to: Region, element: &[u8], count: usize, height: usize, stream: Stream) -> Result<()> {
        let stream = live_stream(stream)?;
        let kind = self.check_region("dst", to, count.saturating_mul(element.len()), height)?;
        let is_known = kind.is_some() || self.stream_is_capturing(Stream(stream))?;
        ensure!(is_known, InvalidPointer, "dst is ordinary host memory, which the GPU cannot set");
        let set_row = |row: usize| {
            let address = to.address + row * to.pitch;
            // SAFETY: the caller vouches for the region.
            self.call(|api| unsafe {
                match *element {
                    [a, b] => (api.set_16)(address, u16::from_ne_bytes([a, b]), count, stream),
                    [a, b, c, d] => (api.set_32)(address, i32::from_ne_bytes([a, b, c, d]), count, stream),
                    _ => (api.set_8)(address, element[0], count, stream),
                }
            })
        };
        match *element {
            [byte] if height > 1 => {
                // SAFETY: as above.
                self.call(|api| unsafe { (api.set_rows)(to.address, to.pitch, byte.into(), count, height, stream) })
            }
            _ => (0..height).try_for_each(set_row),
        }
    }

    fn with_scratch(&self, stream: Stream, bytes: usize, work: &mut dyn FnMut(Output) -> Result<()>) -> Result<()> {
        self.scratch(stream, [bytes], |[block]| work(block))
    }
}
