//! One vendor's GPUs as a back end. A device starts when it is first used.
#![allow(unsafe_code)]

use std::ffi::c_int;

use anyroc_core::device::{Backend, Device, Properties};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::host::process;
use once_cell::sync::OnceCell;

use super::{Gpu, Solvers, Vendor};
use crate::sys::runtime::Runtime;

pub struct Platform {
    vendor: &'static dyn Vendor,
    solvers: Solvers,
    devices: Vec<OnceCell<Gpu>>,
}

impl Platform {
    /// Starts the driver and counts its devices, of which there must be at least one.
    pub fn count_devices(runtime: &Runtime) -> Result<usize> {
        // SAFETY: the first call takes no pointer, and the second writes one int.
        let count = unsafe {
            runtime.check((runtime.init)(0)).and_then(|()| runtime.get(|count| (runtime.device_count)(count)))?
        };
        ensure!(count > 0, NoDevice, "the driver finds no device");
        Ok(count as usize)
    }

    pub fn start(vendor: impl Vendor + 'static, device_count: usize, solvers: Solvers) -> &'static dyn Backend {
        process::lose_gpu_on_fork();
        let devices = std::iter::repeat_with(OnceCell::new).take(device_count).collect();
        Box::leak(Box::new(Self { vendor: Box::leak(Box::new(vendor)), solvers, devices }))
    }

    /// The vendor, unless its driver may no longer be called.
    fn live_vendor(&self) -> Result<&'static dyn Vendor> {
        process::check_gpu_is_reachable().map(|()| self.vendor)
    }
}

impl Backend for Platform {
    fn name(&self) -> &'static str {
        self.vendor.name()
    }

    fn device_count(&self) -> usize {
        self.devices.len()
    }

    fn device(&'static self, ordinal: usize) -> Result<&'static dyn Device> {
        Ok(self.devices[ordinal].get_or_try_init(|| Gpu::new(self.live_vendor()?, ordinal, self.solvers))?)
    }

    fn current_ordinal(&self) -> Result<usize> {
        self.live_vendor()?.current_ordinal()
    }

    fn set_current_ordinal(&'static self, ordinal: usize) -> Result<()> {
        self.live_vendor()?.set_current_context(self.vendor.context_of(ordinal)?)
    }

    fn properties(&self, ordinal: usize) -> Result<Properties> {
        match self.devices[ordinal].get() {
            Some(gpu) => Ok(gpu.properties.clone()),
            None => self.live_vendor()?.properties(ordinal),
        }
    }

    fn can_access_peer(&self, ordinal: usize, peer: usize) -> Result<bool> {
        let runtime = self.live_vendor()?.runtime();
        // SAFETY: the call writes one int.
        let can = |can: &mut c_int| unsafe { (runtime.can_access_peer)(can, ordinal as c_int, peer as c_int) };
        Ok(ordinal != peer && runtime.get(can)? != 0)
    }
}
