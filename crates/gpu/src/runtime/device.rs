//! The HIP runtime's services on one GPU. Pointers, streams and events are the vendor's own, and it checks them.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use anyroc_core::config::CONFIG;
use anyroc_core::device::graph::despite_captures;
use anyroc_core::device::{
    Device, Event, EventOptions, Hint, HostFunction, MemoryKind, Modules, PointerInfo, Properties, Region,
    StreamOptions, Transfer,
};
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::host::{capacity, process};
use anyroc_core::solver::{Archive, Catalog, Stream};
use anyroc_core::tensor::Output;
use anyroc_core::{ensure, error, log};

use super::graph::Begun;
use super::{Lender, Vendor, l2_flush};
use crate::jit::cache;
use crate::jit::compiler::Target;
use crate::jit::kernel::Loaded;
use crate::solvers;
use crate::sys::Handle;
use crate::sys::runtime::{self, Runtime};

pub struct Gpu {
    pub(crate) vendor: &'static dyn Vendor,
    pub(crate) runtime: &'static Runtime,
    pub properties: Properties,
    pub(crate) target: Target,
    pub(crate) loaded: Loaded,
    pub(crate) lender: Box<dyn Lender>,
    pub(crate) begun: Begun,
    ordinal: usize,
    context: Handle,
    catalog: OnceLock<Catalog>,
}

/// Keeps a device current, and gives the thread its own context back when dropped.
pub struct Entered {
    vendor: &'static dyn Vendor,
    displaced: Option<Handle>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(context) = self.displaced {
            let _ = self.vendor.set_current_context(context);
        }
    }
}

impl Gpu {
    pub(crate) fn new(vendor: &'static dyn Vendor, ordinal: usize) -> Result<Self> {
        let properties = vendor.properties(ordinal)?;
        Ok(Self {
            vendor,
            runtime: vendor.runtime(),
            target: vendor.target(&properties),
            lender: vendor.lender(&properties),
            properties,
            loaded: Loaded::default(),
            begun: Begun::default(),
            ordinal,
            context: vendor.context_of(ordinal)?,
            catalog: OnceLock::new(),
        })
    }

    pub fn enter(&self) -> Result<Entered> {
        process::check_gpu_is_reachable()?;
        let displaced = Some(self.vendor.current_context()?).filter(|&current| current != self.context);
        if displaced.is_some() {
            self.vendor.set_current_context(self.context)?;
        }
        Ok(Entered { vendor: self.vendor, displaced })
    }

    pub fn processors(&self) -> usize {
        self.properties.processors.max(1) as usize
    }

    /// Whether the matrix instructions take subnormal f16 inputs for 0, as the MI200's do.
    pub fn mfma_flushes_f16(&self) -> bool {
        self.target.architecture == "gfx90a"
    }

    /// Makes one runtime call with the device current.
    pub(crate) fn call(&self, call: impl FnOnce(&Runtime) -> c_int) -> Result<()> {
        let _entered = self.enter()?;
        self.runtime.check(call(self.runtime)).inspect_err(|_| self.vendor.forget_error())
    }

    /// The same for a call that writes one result.
    pub(crate) fn get<T: Default>(&self, call: impl FnOnce(&Runtime, &mut T) -> c_int) -> Result<T> {
        let _entered = self.enter()?;
        self.runtime.get(|result| call(self.runtime, result)).inspect_err(|_| self.vendor.forget_error())
    }

    fn search_key(&self, key: &str) -> cache::Key {
        let Properties { name, processors, .. } = &self.properties;
        let versions = (env!("CARGO_PKG_VERSION"), &self.vendor.compiler().version, self.vendor.convolutions_version());
        cache::Key::of(format!("search {versions:?} {name} {processors} {} {key}", CONFIG.splits_f32).as_bytes())
    }

    pub(crate) fn is_ready(&self, query: impl FnOnce(&Runtime) -> c_int) -> Result<bool> {
        let _entered = self.enter()?;
        match query(self.runtime) {
            runtime::NOT_READY => Ok(false),
            code => self.runtime.check(code).map(|()| true),
        }
    }

    /// A wait for the whole device spoils every capture, in any mode. During one, the driver's own wait must do.
    fn synchronize_unless_capturing(&self) -> Result<()> {
        if self.begun.is_empty() { self.synchronize() } else { Ok(()) }
    }

    fn allocation_at(&self, address: usize) -> Result<PointerInfo> {
        let block = self.pointer_info(address)?.filter(|block| block.start == address);
        block.ok_or_else(|| error!(InvalidPointer, "{address:#x} is not the start of an allocation"))
    }

    /// Refuses rows that run out of their block, and says what memory they are in.
    fn locate(&self, name: &str, region: Region, width: usize, height: usize) -> Result<Option<MemoryKind>> {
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

impl Archive for Gpu {
    fn read(&self, key: &str) -> Option<String> {
        String::from_utf8(cache::read(&self.search_key(key))?).ok()
    }

    fn write(&self, key: &str, record: &str) {
        cache::write(&self.search_key(key), record.as_bytes());
    }
}

impl Device for Gpu {
    fn ordinal(&self) -> usize {
        self.ordinal
    }

    fn catalog(&'static self) -> &'static Catalog {
        self.catalog.get_or_init(|| solvers::catalog(self))
    }

    fn sweep_cache(&'static self, stream: Stream) -> bool {
        self.properties.l2_bytes > 0 && l2_flush::sweep_cache(self, stream).is_ok()
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }

    fn modules(&'static self) -> Result<&'static dyn Modules> {
        Ok(self)
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes nothing.
        self.call(|api| unsafe { (api.synchronize)() })
    }

    fn set_peer_access(&self, peer: usize, is_enabled: bool) -> Result<()> {
        let _entered = self.enter()?;
        self.vendor.set_peer_access(peer, is_enabled).inspect_err(|_| self.vendor.forget_error())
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
        // Managed memory spills to the host. It would be promised whatever the size, and hang the card when touched.
        if kind != MemoryKind::Pinned && bytes > self.properties.memory_bytes {
            let on_host = if kind == MemoryKind::Managed { capacity::free_and_total().1 } else { 0 };
            let limit = self.properties.memory_bytes + on_host;
            ensure!(bytes <= limit, OutOfMemory, "{bytes} bytes are more than the {limit} that the device can have");
        }
        self.insist_on(Stream::NULL, attempt)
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
        ensure!(bytes <= self.properties.memory_bytes, OutOfMemory, "{bytes} bytes are more than the device has");
        // SAFETY: the call writes one address.
        self.insist_on(stream, || self.get(|api, address| unsafe { (api.allocate_on)(address, bytes, stream.0) }))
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
        outcome.unwrap_or_else(|fault| log::info(fault.about("a hint on managed memory has no effect")));
    }

    fn pointer_info(&self, address: usize) -> Result<Option<PointerInfo>> {
        let _entered = self.enter()?;
        if address == 0 { Ok(None) } else { self.vendor.pointer_info(address) }
    }

    unsafe fn copy(&self, transfer: Transfer, stream: Stream) -> Result<()> {
        let _entered = self.enter()?;
        let to = self.locate("dst", transfer.to, transfer.width, transfer.height)?;
        let from = self.locate("src", transfer.from, transfer.width, transfer.height)?;
        // SAFETY: the caller vouches for both regions.
        unsafe { self.vendor.copy(transfer, stream)? };
        // HIP finishes such a copy before it returns; CUDA may only have staged it.
        if (to.is_none() || from.is_none()) && !self.stream_is_capturing(stream)? {
            despite_captures(self, || self.synchronize_stream(stream))?;
        }
        Ok(())
    }

    unsafe fn set(
        &self,
        to: Region,
        element: &[u8],
        count: usize,
        height: usize,
        Stream(stream): Stream,
    ) -> Result<()> {
        let kind = self.locate("dst", to, count.saturating_mul(element.len()), height)?;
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

    fn stream_priorities(&self) -> Result<RangeInclusive<i32>> {
        // SAFETY: the call writes two ints.
        let (least, greatest) =
            self.get(|api, (least, greatest)| unsafe { (api.stream_priorities)(least, greatest) })?;
        Ok(greatest..=least)
    }

    fn create_stream(&self, options: StreamOptions) -> Result<Stream> {
        let flags = if options.non_blocking { runtime::STREAM_NON_BLOCKING } else { 0 };
        // SAFETY: the call writes one handle.
        self.get(|api, stream| unsafe { (api.stream_create)(stream, flags, options.priority) }).map(Stream)
    }

    fn destroy_stream(&self, stream: Stream) -> Result<()> {
        ensure!(!stream.is_built_in(), InvalidHandle, "stream {} is built in", stream.0);
        let _entered = self.enter()?;
        self.lender.stream_ends(self, stream).unwrap_or_else(log::info);
        // SAFETY: the stream is the vendor's own, as are the streams and events below.
        self.call(|api| unsafe { (api.stream_destroy)(stream.0) })?;
        self.begun.remove(stream).into_iter().for_each(|capture| self.lender.graph_is_gone(capture));
        Ok(())
    }

    fn stream_options(&self, stream: Stream) -> Result<StreamOptions> {
        if stream.is_built_in() {
            return Ok(StreamOptions::default());
        }
        // SAFETY: the call writes one int.
        let flags = self.get(|api, flags| unsafe { (api.stream_flags)(stream.0, flags) })?;
        // SAFETY: the call writes one int.
        let priority = self.get(|api, priority| unsafe { (api.stream_priority)(stream.0, priority) })?;
        Ok(StreamOptions { non_blocking: flags & runtime::STREAM_NON_BLOCKING != 0, priority })
    }

    fn synchronize_stream(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream is the vendor's.
        self.call(|api| unsafe { (api.stream_synchronize)(stream.0) })
    }

    fn stream_is_idle(&self, stream: Stream) -> Result<bool> {
        // SAFETY: the stream is the vendor's.
        self.is_ready(|api| unsafe { (api.stream_query)(stream.0) })
    }

    fn stream_is_capturing(&self, stream: Stream) -> Result<bool> {
        // SAFETY: the stream is the vendor's, and the call writes one int.
        Ok(stream != Stream::NULL
            && self.get(|api, status| unsafe { (api.stream_capture_status)(stream.0, status) })? != 0)
    }

    fn wait_for_event(&self, stream: Stream, event: Event) -> Result<()> {
        // SAFETY: the stream and the event are the vendor's.
        self.call(|api| unsafe { (api.stream_wait)(stream.0, event.0, 0) })
    }

    fn capture_external_wait(&self, stream: Stream, event: Event) -> Result<()> {
        // SAFETY: the stream and the event are the vendor's.
        self.call(|api| unsafe { (api.stream_wait)(stream.0, event.0, runtime::EVENT_WAIT_EXTERNAL) })
    }

    unsafe fn call_host(&self, stream: Stream, function: HostFunction, data: usize) -> Result<()> {
        // SAFETY: the stream is the vendor's, and the caller vouches for the call.
        self.call(|api| unsafe { (api.call_host)(stream.0, function, data) })
    }

    fn create_event(&self, options: EventOptions) -> Result<Event> {
        let flags = (u32::from(options.untimed) * runtime::EVENT_DISABLE_TIMING)
            | (u32::from(options.blocking) * runtime::EVENT_BLOCKING_SYNC);
        // SAFETY: the call writes one handle.
        self.get(|api, event| unsafe { (api.event_create)(event, flags) }).map(Event)
    }

    fn destroy_event(&self, event: Event) -> Result<()> {
        // SAFETY: the event is the vendor's.
        self.call(|api| unsafe { (api.event_destroy)(event.0) })
    }

    fn record_event(&self, event: Event, stream: Stream) -> Result<()> {
        // SAFETY: the stream and the event are the vendor's.
        self.call(|api| unsafe { (api.event_record)(event.0, stream.0) })
    }

    fn synchronize_event(&self, event: Event) -> Result<()> {
        // SAFETY: the event is the vendor's.
        self.call(|api| unsafe { (api.event_synchronize)(event.0) })
    }

    fn event_has_happened(&self, event: Event) -> Result<bool> {
        // SAFETY: the event is the vendor's.
        self.is_ready(|api| unsafe { (api.event_query)(event.0) })
    }

    fn milliseconds_between(&self, start: Event, stop: Event) -> Result<f32> {
        // SAFETY: the events are the vendor's, and the call writes one float.
        let elapsed = self.get(|api, elapsed| unsafe { (api.event_elapsed)(elapsed, start.0, stop.0) });
        elapsed.map_err(|fault| match fault.kind() {
            ErrorKind::InvalidHandle => fault.about("start or stop was never recorded, or has hipEventDisableTiming"),
            _ => fault,
        })
    }
}
