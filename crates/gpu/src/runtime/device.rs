//! One GPU: its context, its solvers and the way to call its driver.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyroc_core::config::CONFIG;
use anyroc_core::device::{Device, Limit, Limits, Modules, Properties};
use anyroc_core::error::Result;
use anyroc_core::host::process;
use anyroc_core::solver::{Catalog, FindDb, Stream};
use anyroc_core::{disk_cache, log};

use super::capture::ActiveCaptures;
use super::function::Functions;
use super::loading::KernelCache;
use super::{ScratchPool, Vendor};
use crate::arch::Arch;
use crate::jit::compiler::Target;
use crate::sys::Handle;
use crate::sys::runtime::{self, Runtime};

/// What a device needs from the modules that are built on it.
#[derive(Clone, Copy)]
pub struct Solvers {
    pub catalog: fn(&'static Gpu) -> Catalog,
    pub flush_l2: fn(&'static Gpu, Stream) -> Result<()>,
}

pub struct Gpu {
    pub(crate) vendor: &'static dyn Vendor,
    pub(crate) runtime: &'static Runtime,
    pub properties: Properties,
    pub(crate) target: Target,
    pub(crate) arch: Arch,
    pub(crate) loaded: KernelCache,
    pub(crate) scratch_pool: Box<dyn ScratchPool>,
    pub(crate) active_captures: ActiveCaptures,
    pub(super) functions: Functions,
    /// Whether the program or we have sized the buffer of `printf`.
    pub(super) has_printf_limit: AtomicBool,
    ordinal: usize,
    pub(super) context: Handle,
    solvers: Solvers,
    catalog: OnceLock<Catalog>,
}

/// Keeps a device current, and restores the thread's previous context when dropped.
pub struct ContextGuard {
    vendor: &'static dyn Vendor,
    previous_context: Option<Handle>,
}

impl Drop for ContextGuard {
    fn drop(&mut self) {
        if let Some(context) = self.previous_context {
            let _ = self.vendor.set_current_context(context);
        }
    }
}

impl Gpu {
    pub(crate) fn new(vendor: &'static dyn Vendor, ordinal: usize, solvers: Solvers) -> Result<Self> {
        let properties = vendor.properties(ordinal)?;
        let target = vendor.target(&properties);
        Ok(Self {
            vendor,
            runtime: vendor.runtime(),
            arch: Arch::of(&target.architecture, target.wave_size),
            target,
            scratch_pool: vendor.scratch_pool(&properties),
            properties,
            loaded: KernelCache::default(),
            active_captures: ActiveCaptures::default(),
            functions: Functions::default(),
            has_printf_limit: false.into(),
            ordinal,
            context: vendor.context_of(ordinal)?,
            solvers,
            catalog: OnceLock::new(),
        })
    }

    pub fn enter(&self) -> Result<ContextGuard> {
        process::check_gpu_is_reachable()?;
        let previous_context = Some(self.vendor.current_context()?).filter(|&current| current != self.context);
        if previous_context.is_some() {
            self.vendor.set_current_context(self.context)?;
        }
        Ok(ContextGuard { vendor: self.vendor, previous_context })
    }

    pub fn sm_count(&self) -> usize {
        self.properties.sm_count.max(1) as usize
    }

    /// Other Hopper models, such as the H800 and the H20, have few f64 units.
    pub(crate) fn has_fast_f64(&self) -> bool {
        self.arch.wgmma && ["H100", "H200"].iter().any(|model| self.properties.name.contains(model))
    }

    /// Makes one runtime call with the device current.
    pub(crate) fn call(&self, call: impl FnOnce(&Runtime) -> c_int) -> Result<()> {
        let _context = self.enter()?;
        self.runtime.check(call(self.runtime)).inspect_err(|_| self.vendor.clear_last_error())
    }

    /// The same for a call that writes one result.
    pub(crate) fn get<T: Default>(&self, call: impl FnOnce(&Runtime, &mut T) -> c_int) -> Result<T> {
        let _context = self.enter()?;
        self.runtime.get(|result| call(self.runtime, result)).inspect_err(|_| self.vendor.clear_last_error())
    }

    fn search_key(&self, key: &str) -> disk_cache::Key {
        let Properties { name, sm_count: processors, .. } = &self.properties;
        let versions = (env!("CARGO_PKG_VERSION"), &self.vendor.compiler().version, self.vendor.convolutions_version());
        disk_cache::Key::of(format!("search {versions:?} {name} {processors} {} {key}", CONFIG.splits_f32).as_bytes())
    }

    pub(crate) fn is_ready(&self, query: impl FnOnce(&Runtime) -> c_int) -> Result<bool> {
        let _context = self.enter()?;
        match query(self.runtime) {
            runtime::NOT_READY => Ok(false),
            code => self.runtime.check(code).map(|()| true),
        }
    }
}

impl FindDb for Gpu {
    fn read(&self, key: &str) -> Option<String> {
        String::from_utf8(disk_cache::read(&self.search_key(key))?).ok()
    }

    fn write(&self, key: &str, record: &str) {
        disk_cache::write(&self.search_key(key), record.as_bytes());
    }
}

impl Limits for Gpu {
    fn limit(&self, limit: Limit) -> Result<usize> {
        let api = self.vendor.extensions().limits.get()?;
        // SAFETY: the call writes one size.
        self.get(|_, bytes| unsafe { (api.limit)(bytes, limit as c_int) })
    }

    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<()> {
        let api = self.vendor.extensions().limits.get()?;
        self.has_printf_limit.fetch_or(matches!(limit, Limit::PrintfBytes), Ordering::Relaxed);
        // SAFETY: the call takes no pointer.
        self.call(|_| unsafe { (api.set_limit)(limit as c_int, bytes) })
    }

    fn hint_schedule(&self, flags: u32) {
        let api = self.vendor.extensions().schedule.get();
        // SAFETY: the call takes no pointer.
        api.and_then(|api| self.call(|_| unsafe { (api.set_flags)(flags) })).unwrap_or_else(log::info);
    }
}

impl Device for Gpu {
    fn ordinal(&self) -> usize {
        self.ordinal
    }

    fn catalog(&'static self) -> &'static Catalog {
        self.catalog.get_or_init(|| (self.solvers.catalog)(self))
    }

    fn flush_cache(&'static self, stream: Stream) -> bool {
        self.properties.l2_bytes > 0 && (self.solvers.flush_l2)(self, stream).is_ok()
    }

    fn find_db(&self) -> Option<&dyn FindDb> {
        Some(self)
    }

    fn modules(&'static self) -> Result<&'static dyn Modules> {
        Ok(self)
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes nothing.
        self.call(|api| unsafe { (api.synchronize)() })
    }
}
