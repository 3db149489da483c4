//! The vendor's virtual memory.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use anyroc_core::device::{Access, Device, Physical, VirtualMemory};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use super::Gpu;
use crate::sys::Handle;
use crate::sys::extensions::{AccessRule, PhysicalProperties, VirtualApi};

/// A driver may describe an address by its one mapping, though a copy can go on into the next.
static RESERVATIONS: RwLock<Vec<Range<usize>>> = RwLock::new(Vec::new());

pub(super) fn reservation_of(address: usize) -> Option<Range<usize>> {
    RESERVATIONS.read().unwrap_or_else(PoisonError::into_inner).iter().find(|range| range.contains(&address)).cloned()
}

struct Pages {
    gpu: &'static Gpu,
    api: &'static VirtualApi,
    handle: Handle,
}

impl Physical for Pages {
    unsafe fn map(&self, range: Range<usize>, offset: usize) -> Result<()> {
        // SAFETY: the memory is ours, and the caller vouches for the range.
        self.gpu.call(|_| unsafe { (self.api.map)(range.start, range.len(), offset, self.handle, 0) })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and the driver keeps it for as long as it is mapped.
        let _ = self.gpu.call(|_| unsafe { (self.api.release)(self.handle) });
    }
}

impl Gpu {
    fn virtual_api(&self) -> Result<&'static VirtualApi> {
        ensure!(self.properties.virtual_memory, Unsupported, "the device has no virtual memory management");
        self.vendor.extensions().virtual_memory.get()
    }
}

impl VirtualMemory for Gpu {
    fn granularity(&self, is_recommended: bool) -> Result<usize> {
        let (api, properties) = (self.virtual_api()?, PhysicalProperties::on_device(self.ordinal()));
        // SAFETY: the call reads the properties and writes one size.
        self.get(|_, bytes| unsafe { (api.granularity)(bytes, &properties, is_recommended.into()) })
    }

    fn create_physical(&'static self, bytes: usize) -> Result<Box<dyn Physical>> {
        let (api, properties) = (self.virtual_api()?, PhysicalProperties::on_device(self.ordinal()));
        ensure!(bytes <= self.properties.memory_bytes, OutOfMemory, "{bytes} bytes are more than the device has");
        // SAFETY: the call reads the properties and writes one handle.
        let create = || self.get(|_, memory| unsafe { (api.create)(memory, bytes, &properties, 0) });
        Ok(Box::new(Pages { gpu: self, api, handle: self.retry_without_scratch(Stream::NULL, create)? }))
    }

    fn reserve(&self, bytes: usize, alignment: usize, hint: usize) -> Result<usize> {
        let api = self.virtual_api()?;
        // CUDA refuses a hint that it cannot follow.
        let hint = if hint.is_multiple_of(self.granularity(false)?.max(alignment)) { hint } else { 0 };
        // SAFETY: the call writes one address.
        let start = self.get(|_, start| unsafe { (api.reserve)(start, bytes, alignment, hint, 0) })?;
        RESERVATIONS.write().unwrap_or_else(PoisonError::into_inner).push(start..start + bytes);
        Ok(start)
    }

    unsafe fn unreserve(&self, range: Range<usize>) -> Result<()> {
        let api = self.virtual_api()?;
        RESERVATIONS.write().unwrap_or_else(PoisonError::into_inner).retain(|other| *other != range);
        // SAFETY: the caller gives the range up.
        self.call(|_| unsafe { (api.unreserve)(range.start, range.len()) })
    }

    unsafe fn unmap(&self, range: Range<usize>) -> Result<()> {
        let api = self.virtual_api()?;
        self.synchronize_unless_capturing()?;
        // SAFETY: the caller gives the mapping up.
        self.call(|_| unsafe { (api.unmap)(range.start, range.len()) })
    }

    unsafe fn set_access(&self, range: Range<usize>, access: Access) -> Result<()> {
        let (api, rule) = (self.virtual_api()?, AccessRule::new(self.ordinal(), access as c_int));
        // SAFETY: the range is mapped, and the call reads one rule.
        self.call(|_| unsafe { (api.set_access)(range.start, range.len(), &rule, 1) })
    }
}
