//! Stream-ordered scratch memory.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fmt::Display;

use anyroc_core::device::{Device, Memory, Streams};
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{Output, SCRATCH_ALIGNMENT};
use anyroc_core::{ensure, error};
use once_cell::sync::OnceCell;

use super::{Gpu, HostAllocator};
use crate::sys::Handle;
use crate::sys::runtime::{POOL_RELEASE_THRESHOLD, PoolProperties};

const MIN_FREE_BYTES_FOR_LIBRARIES: usize = 256 << 20;

impl Gpu {
    /// The pool's release threshold. A plan that needs more allocates from the driver on every call.
    pub fn kept_scratch_bytes(&self) -> usize {
        self.properties.memory_bytes / 16
    }

    /// Lends `work` blocks of these sizes for what it queues on `stream`.
    pub fn scratch<const N: usize>(
        &self,
        stream: Stream,
        sizes: [usize; N],
        work: impl FnOnce([Output; N]) -> Result<()>,
    ) -> Result<()> {
        let padded = sizes.iter().map(|bytes| bytes.checked_next_multiple_of(SCRATCH_ALIGNMENT).unwrap_or(usize::MAX));
        let total = padded.fold(0, usize::saturating_add);
        if total == 0 {
            return work([Output::NONE; N]);
        }
        ensure!(
            total < self.properties.memory_bytes,
            OutOfMemory,
            "{total} bytes of scratch memory do not fit the device"
        );
        let _context = self.enter()?;
        let (mut work, mut is_done) = (Some(work), false);
        let mut divide = |mut next: usize| {
            let blocks = sizes.map(|bytes| {
                // SAFETY: the blocks are disjoint parts of an allocation that is released only after the stream's work.
                let block = unsafe { Output::new(next, bytes) };
                next += bytes.next_multiple_of(SCRATCH_ALIGNMENT);
                block
            });
            work.take().map_or(Ok(()), |work| work(blocks)).inspect(|()| is_done = true)
        };
        let outcome = match HostAllocator::current(stream) {
            Some(allocator) => allocator.lend(total, &mut divide),
            None => self.scratch_pool.lend(self, stream, total, &mut divide),
        };
        // Releasing the blocks can fail too, and the work must not then run a second time.
        if is_done { outcome.map_err(Error::after_output) } else { outcome }
    }

    /// Tries an allocation for `stream`. If memory runs out, it releases idle scratch memory and tries again.
    pub(crate) fn retry_without_scratch(&self, stream: Stream, attempt: impl Fn() -> Result<usize>) -> Result<usize> {
        match attempt() {
            // Releasing waits for the device, which would invalidate a capture.
            Err(error)
                if error.kind() == ErrorKind::OutOfMemory
                    && self.active_captures.is_empty()
                    && !self.stream_is_capturing(stream)? =>
            {
                let released = self.active_captures.if_none(|| self.scratch_pool.release_idle(self));
                released.map_err(|_| error).and_then(|()| attempt())
            }
            outcome => outcome,
        }
    }

    /// The error for a vendor library's failure that names no cause. They fail like that when the GPU has no memory for
    /// the code that they load on first use.
    #[cold]
    pub fn library_error(&self, message: impl Display) -> Error {
        match self.memory_info() {
            Ok((free, _)) if free < MIN_FREE_BYTES_FOR_LIBRARIES => {
                error!(OutOfMemory, "{message}, with {free} bytes free")
            }
            _ => error!(Internal, "{message}"),
        }
    }
}

/// Where one device's scratch memory comes from.
pub trait ScratchPool: Send + Sync {
    /// Calls `work` once, with the address of `bytes` that are its own until what it queues on `stream` is done.
    /// The device is current.
    fn lend(&self, gpu: &Gpu, stream: Stream, bytes: usize, work: &mut dyn FnMut(usize) -> Result<()>) -> Result<()>;
    /// Returns unused memory to the driver.
    fn release_idle(&self, gpu: &Gpu) -> Result<()>;
    /// The stream is about to be destroyed. The device is current.
    fn on_stream_destroy(&self, _gpu: &Gpu, _stream: Stream) -> Result<()> {
        Ok(())
    }
    /// The graph of this capture has just been launched on `stream`.
    fn on_graph_launch(&self, _gpu: &Gpu, _capture: u64, _stream: Stream) -> Result<()> {
        Ok(())
    }
    /// The graph of this capture will not be launched again.
    fn on_graph_destroy(&self, _capture: u64) {}
}

/// A stream-ordered pool of the driver's. During a capture an allocation belongs to the graph.
#[derive(Default)]
pub struct DriverPool(OnceCell<Handle>);

impl DriverPool {
    pub fn take(&self, gpu: &Gpu, stream: Stream, bytes: usize) -> Result<usize> {
        let pool = *self.0.get_or_try_init(|| create_pool(gpu))?;
        // SAFETY: the pool is ours, and the call writes one address.
        let allocate = || gpu.get(|api, address| unsafe { (api.pool_allocate)(address, bytes, pool, stream.0) });
        gpu.retry_without_scratch(stream, allocate)
    }

    /// # Safety
    /// The block came from [`Self::take`], and all work that uses it is done or queued on `stream`.
    pub unsafe fn free(&self, gpu: &Gpu, stream: Stream, address: usize) -> Result<()> {
        // SAFETY: the caller gives the block up, and the call waits for the stream's work.
        gpu.call(|api| unsafe { (api.pool_free)(address, stream.0) })
    }
}

impl ScratchPool for DriverPool {
    fn lend(&self, gpu: &Gpu, stream: Stream, bytes: usize, work: &mut dyn FnMut(usize) -> Result<()>) -> Result<()> {
        let address = self.take(gpu, stream, bytes)?;
        let outcome = work(address);
        // SAFETY: the block is from the line above, and `work` used it on this stream.
        outcome.and(unsafe { self.free(gpu, stream, address) })
    }

    fn release_idle(&self, gpu: &Gpu) -> Result<()> {
        let Some(&pool) = self.0.get() else { return Ok(()) };
        gpu.synchronize()?;
        // SAFETY: the pool is ours.
        gpu.call(|api| unsafe { (api.pool_trim)(pool, 0) })
    }
}

fn create_pool(gpu: &Gpu) -> Result<Handle> {
    let properties = PoolProperties::on_device(gpu.ordinal() as c_int);
    let mut kept = gpu.kept_scratch_bytes() as u64;
    // SAFETY: the first call reads the properties and writes one handle; the second reads a u64.
    unsafe {
        let pool = gpu.get(|api, pool| (api.pool_create)(pool, &properties))?;
        gpu.call(|api| (api.pool_set)(pool, POOL_RELEASE_THRESHOLD, (&raw mut kept).cast()))?;
        Ok(pool)
    }
}
