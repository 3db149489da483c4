//! Scratch memory, from a stream-ordered pool of our own. During a capture it belongs to the graph.
#![allow(unsafe_code)]

use std::ffi::c_int;

use super::Gpu;
use crate::backend::{Device, MemoryKind};
use crate::ensure;
use crate::error::Result;
use crate::solver::Stream;
use crate::sys::Handle;
use crate::sys::runtime::{POOL_RELEASE_THRESHOLD, PoolProperties};
use crate::tensor::Output;

const ALIGNMENT: usize = 256;

impl Gpu {
    /// What the pool keeps between calls. A plan that needs more would pay the driver for it every time.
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
        let total = sizes.iter().fold(0usize, |total, bytes| total.saturating_add(bytes.next_multiple_of(ALIGNMENT)));
        if total == 0 {
            return work([Output::NONE; N]);
        }
        ensure!(
            total < self.properties.memory_bytes,
            OutOfMemory,
            "{total} bytes of scratch memory do not fit the device"
        );
        let _entered = self.enter()?;
        let start = match self.pool() {
            // SAFETY: the pool is ours, and the call writes one address.
            Some(pool) => self.get(|api, address| unsafe { (api.pool_allocate)(address, total, pool, stream.0) })?,
            None => self.allocate(MemoryKind::Device, total)?,
        };
        let mut next = start;
        let outcome = work(sizes.map(|bytes| {
            // SAFETY: the blocks are disjoint parts of an allocation that is released only after the stream's work.
            let block = unsafe { Output::new(next, bytes) };
            next += bytes.next_multiple_of(ALIGNMENT);
            block
        }));
        // SAFETY: the allocation is ours, and both calls wait for the work that uses it.
        let released = unsafe {
            if self.pool().is_some() { self.call(|api| (api.pool_free)(start, stream.0)) } else { self.free(start) }
        };
        outcome.and(released)
    }

    /// Gives the driver back what the pool holds and no work needs.
    pub(super) fn release_idle_scratch(&self) -> Result<()> {
        let Some(&Some(pool)) = self.pool.get() else { return Ok(()) };
        self.synchronize()?;
        // SAFETY: the pool is ours.
        self.call(|api| unsafe { (api.pool_trim)(pool, 0) })
    }

    fn pool(&self) -> Option<Handle> {
        *self.pool.get_or_init(|| {
            let properties = PoolProperties::on_device(self.ordinal() as c_int);
            let mut kept = self.kept_scratch_bytes() as u64;
            // SAFETY: the first call reads the properties and writes one handle; the second reads a u64.
            unsafe {
                let pool = self.get(|api, pool| (api.pool_create)(pool, &properties)).ok()?;
                self.call(|api| (api.pool_set)(pool, POOL_RELEASE_THRESHOLD, (&raw mut kept).cast())).ok()?;
                Some(pool)
            }
        })
    }
}
