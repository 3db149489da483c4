//! The vendor's memory pools, for a program's own allocations.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::Arc;

use anyroc_core::device::{Access, Device, Pool, PoolAttribute, Pools, Usage};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use super::Gpu;
use super::quarantine::live_stream;
use crate::sys::Handle;
use crate::sys::extensions::{AccessRule, PoolApi};
use crate::sys::runtime::PoolProperties;

struct GpuPool {
    gpu: &'static Gpu,
    api: &'static PoolApi,
    handle: Handle,
    is_default: bool,
}

impl Gpu {
    fn pool_api(&self) -> Result<&'static PoolApi> {
        ensure!(self.properties.memory_pools, Unsupported, "the device has no memory pools");
        self.vendor.extensions().pools.get()
    }
}

impl Pools for Gpu {
    fn default_pool(&'static self) -> Result<Arc<dyn Pool>> {
        let api = self.pool_api()?;
        // SAFETY: the call writes one handle.
        let handle = self.get(|_, pool| unsafe { (api.default_pool)(pool, self.ordinal() as c_int) })?;
        Ok(Arc::new(GpuPool { gpu: self, api, handle, is_default: true }))
    }

    fn create_pool(&'static self, max_bytes: usize) -> Result<Arc<dyn Pool>> {
        let (api, mut properties) = (self.pool_api()?, PoolProperties::on_device(self.ordinal() as c_int));
        properties.max_bytes = max_bytes;
        // SAFETY: the call reads the properties and writes one handle.
        let handle = self.get(|runtime, pool| unsafe { (runtime.pool_create)(pool, &properties) })?;
        Ok(Arc::new(GpuPool { gpu: self, api, handle, is_default: false }))
    }

    fn graph_memory(&'static self) -> Arc<dyn Usage> {
        Arc::new(GraphMemory(self))
    }
}

impl Usage for GpuPool {
    fn attribute(&self, attribute: PoolAttribute) -> Result<u64> {
        // SAFETY: the pool is alive, and the call fills at most the low bytes of the zeroed value.
        self.gpu.get(|_, value: &mut u64| unsafe {
            (self.api.attribute)(self.handle, attribute as c_int, (&raw mut *value).cast())
        })
    }

    fn set_attribute(&self, attribute: PoolAttribute, mut value: u64) -> Result<()> {
        // SAFETY: the pool is alive, and the call reads at most the value.
        self.gpu.call(|api| unsafe { (api.pool_set)(self.handle, attribute as c_int, (&raw mut value).cast()) })
    }

    fn trim(&self, kept_bytes: usize) -> Result<()> {
        // SAFETY: the pool is alive.
        self.gpu.call(|api| unsafe { (api.pool_trim)(self.handle, kept_bytes) })
    }
}

impl Pool for GpuPool {
    fn allocate(self: Arc<Self>, stream: Stream, bytes: usize) -> Result<usize> {
        live_stream(stream)?;
        let gpu = self.gpu;
        ensure!(bytes <= gpu.properties.memory_bytes, OutOfMemory, "{bytes} bytes are more than the device has");
        // SAFETY: the pool is alive, and the call writes one address.
        let allocate = || gpu.get(|api, address| unsafe { (api.pool_allocate)(address, bytes, self.handle, stream.0) });
        gpu.retry_without_scratch(stream, allocate)
    }

    fn set_access(&self, peer: usize, access: Access) -> Result<()> {
        // SAFETY: the pool is alive, and the call reads one rule.
        self.gpu.call(|_| unsafe { (self.api.set_access)(self.handle, &AccessRule::new(peer, access as c_int), 1) })
    }
}

impl Drop for GpuPool {
    fn drop(&mut self) {
        if !self.is_default {
            // SAFETY: the pool is ours, and the driver keeps it until its blocks are freed.
            let _ = self.gpu.call(|_| unsafe { (self.api.destroy)(self.handle) });
        }
    }
}

struct GraphMemory(&'static Gpu);

/// Both vendors' number for a counter of the graphs' memory.
fn counter(attribute: PoolAttribute) -> c_int {
    match attribute {
        PoolAttribute::Used => 0,
        PoolAttribute::PeakUsed => 1,
        PoolAttribute::Reserved => 2,
        _ => 3,
    }
}

impl Usage for GraphMemory {
    fn attribute(&self, attribute: PoolAttribute) -> Result<u64> {
        let (api, device) = (self.0.pool_api()?, self.0.ordinal() as c_int);
        // SAFETY: the call writes one u64.
        self.0.get(|_, value: &mut u64| unsafe {
            (api.graph_attribute)(device, counter(attribute), (&raw mut *value).cast())
        })
    }

    fn set_attribute(&self, attribute: PoolAttribute, mut value: u64) -> Result<()> {
        let (api, device) = (self.0.pool_api()?, self.0.ordinal() as c_int);
        // SAFETY: the call reads one u64.
        self.0.call(|_| unsafe { (api.set_graph_attribute)(device, counter(attribute), (&raw mut value).cast()) })
    }

    fn trim(&self, _kept_bytes: usize) -> Result<()> {
        let api = self.0.pool_api()?;
        // SAFETY: the call takes no pointer.
        self.0.call(|_| unsafe { (api.trim_graphs)(self.0.ordinal() as c_int) })
    }
}
