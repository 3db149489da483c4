//! A device's flags and limits, and its reset.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyroc_core::device::Limit;

use super::hipError_t::{self, hipErrorUnsupportedLimit};
use super::{check_flags, status};
use crate::abi::prelude::*;
use crate::abi::{allocations, current_device};
use crate::handles::{Shared, registry};

/// How a thread waits for the device. These four are hints.
pub const hipDeviceScheduleAuto: c_uint = 0x0;
pub const hipDeviceScheduleSpin: c_uint = 0x1;
pub const hipDeviceScheduleYield: c_uint = 0x2;
pub const hipDeviceScheduleBlockingSync: c_uint = 0x4;
pub const hipDeviceScheduleMask: c_uint = 0x7;
/// This flag and the next are accepted, and have no effect.
pub const hipDeviceMapHost: c_uint = 0x8;
pub const hipDeviceLmemResizeToMax: c_uint = 0x10;

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipLimit_t {
    hipLimitStackSize = 0,
    hipLimitPrintfFifoSize = 1,
    hipLimitMallocHeapSize = 2,
}

#[derive(Clone, Copy, Debug, Default, VariantArray)]
#[repr(C)]
pub enum hipFuncCache_t {
    #[default]
    hipFuncCachePreferNone = 0,
    hipFuncCachePreferShared = 1,
    hipFuncCachePreferL1 = 2,
    hipFuncCachePreferEqual = 3,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipSharedMemConfig {
    hipSharedMemBankSizeDefault = 0,
    hipSharedMemBankSizeFourByte = 1,
    hipSharedMemBankSizeEightByte = 2,
}

/// What a reset undoes.
#[derive(Default)]
pub struct Settings {
    pub flags: c_uint,
    cache: hipFuncCache_t,
    /// The handle that `hipDeviceSetMemPool` was given.
    pub pool: Option<usize>,
}

pub fn with_settings<T>(ordinal: usize, work: impl FnOnce(&mut Settings) -> T) -> T {
    static ALL: LazyLock<Shared<BTreeMap<usize, Settings>>> = LazyLock::new(Shared::default);
    work(ALL.lock().entry(ordinal).or_default())
}

fn limit_of(limit: Enum<hipLimit_t>) -> Result<Limit> {
    let known = limit.get("limit").map_err(|error| error!(Hip(hipErrorUnsupportedLimit as u32), "{error}"))?;
    Ok([Limit::StackBytes, Limit::PrintfBytes, Limit::HeapBytes][known as usize])
}

/// Waits for the current device, frees what the program has allocated on it, and gives its variables and flags their
/// first values. Streams, events, graphs and library handles stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceReset() -> hipError_t {
    guard_release(|| {
        let device = current_device()?;
        // A failure that has been reported is over, but one that has broken the device comes again.
        let _ = status::report_deferred();
        device.synchronize().or_else(|_| device.synchronize())?;
        for start in allocations::starts() {
            if device.pointer_info(start)?.is_some_and(|block| block.ordinal == device.ordinal()) {
                // SAFETY: the C caller gives up all its blocks. One that another thread has just freed is refused.
                let _ = allocations::remove(start, || unsafe { device.free(start) });
            }
        }
        registry::unload(device.ordinal());
        if with_settings(device.ordinal(), std::mem::take).flags & hipDeviceScheduleMask != 0 {
            device.hint_schedule(hipDeviceScheduleAuto);
        }
        Ok(())
    })
}

/// Sets the current device's `hipDevice` flags, of which at most one may be a schedule.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipSetDeviceFlags(flags: c_uint) -> hipError_t {
    guard(|| {
        let schedules = hipDeviceScheduleSpin | hipDeviceScheduleYield | hipDeviceScheduleBlockingSync;
        check_flags(flags, schedules | hipDeviceMapHost | hipDeviceLmemResizeToMax)?;
        ensure!(
            (flags & schedules).count_ones() <= 1,
            InvalidValue,
            "flags is {flags:#x}, with more than one schedule"
        );
        let device = current_device()?;
        device.hint_schedule(flags & schedules);
        with_settings(device.ordinal(), |settings| settings.flags = flags & schedules);
        Ok(())
    })
}

/// The current device's schedule.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetDeviceFlags(flags: Out<c_uint>) -> hipError_t {
    guard(|| flags.write("flags", with_settings(current_device()?.ordinal(), |settings| settings.flags)))
}

/// Sets the bytes of a thread's stack, of `printf`'s buffer or of `malloc`'s heap, for the current device's kernels.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceSetLimit(limit: Enum<hipLimit_t>, value: usize) -> hipError_t {
    guard(|| current_device()?.set_limit(limit_of(limit)?, value))
}

/// What `hipDeviceSetLimit` sets. A driver may have rounded it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetLimit(pValue: Out<usize>, limit: Enum<hipLimit_t>) -> hipError_t {
    guard(|| pValue.write("pValue", current_device()?.limit(limit_of(limit)?)?))
}

/// Kept for `hipDeviceGetCacheConfig`, and without effect, as on AMD's GPUs.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceSetCacheConfig(cacheConfig: Enum<hipFuncCache_t>) -> hipError_t {
    guard(|| {
        let (cache, device) = (cacheConfig.get("cacheConfig")?, current_device()?);
        with_settings(device.ordinal(), |settings| settings.cache = cache);
        Ok(())
    })
}

/// What `hipDeviceSetCacheConfig` was given.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetCacheConfig(cacheConfig: Out<hipFuncCache_t>) -> hipError_t {
    guard(|| cacheConfig.write("cacheConfig", with_settings(current_device()?.ordinal(), |settings| settings.cache)))
}

/// Checked, and without effect: no device can change its banks.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceSetSharedMemConfig(config: Enum<hipSharedMemConfig>) -> hipError_t {
    guard(|| config.get("config").map(drop))
}

/// Banks of four bytes, on every device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetSharedMemConfig(pConfig: Out<hipSharedMemConfig>) -> hipError_t {
    guard(|| pConfig.write("pConfig", hipSharedMemConfig::hipSharedMemBankSizeFourByte))
}
