//! Memory pools, and the counters of the memory that graphs allocate.

use std::collections::BTreeMap;
use std::ffi::c_uchar;
use std::sync::{Arc, LazyLock};

use anyroc_core::device::{self, Access, Device, PoolAttribute, Usage};

use super::device::{device_at, ordinal};
use super::memory::track_allocation;
use super::settings::with_settings;
use super::virtual_memory::{
    access_rules, hipMemAccessDesc, hipMemAccessFlags, hipMemAllocationHandleType, hipMemAllocationType, hipMemLocation,
};
use super::{as_invalid_value, hipError_t, hipStream_t};
use crate::abi::prelude::*;
use crate::handles::{Pool, Shared};

/// cbindgen:ignore
pub type hipMemPool_t = Token<Pool>;

/// The first three are an `int`, and the others a `uint64_t`.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipMemPoolAttr {
    hipMemPoolReuseFollowEventDependencies = 1,
    hipMemPoolReuseAllowOpportunistic = 2,
    hipMemPoolReuseAllowInternalDependencies = 3,
    /// The bytes that the pool keeps when they are not in use.
    hipMemPoolAttrReleaseThreshold = 4,
    hipMemPoolAttrReservedMemCurrent = 5,
    hipMemPoolAttrReservedMemHigh = 6,
    hipMemPoolAttrUsedMemCurrent = 7,
    hipMemPoolAttrUsedMemHigh = 8,
}

/// Each is a `uint64_t`.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipGraphMemAttributeType {
    hipGraphMemAttrUsedMemCurrent = 0,
    hipGraphMemAttrUsedMemHigh = 1,
    hipGraphMemAttrReservedMemCurrent = 2,
    hipGraphMemAttrReservedMemHigh = 3,
}

#[repr(C)]
pub struct hipMemPoolProps {
    allocType: Enum<hipMemAllocationType>,
    handleTypes: Enum<hipMemAllocationHandleType>,
    location: hipMemLocation,
    win32SecurityAttributes: *mut c_void,
    /// 0 is no limit.
    maxSize: usize,
    reserved: [c_uchar; 56],
}

impl hipMemPoolProps {
    pub fn of(device: &dyn Device) -> Self {
        Self {
            allocType: Enum::of(hipMemAllocationType::hipMemAllocationTypePinned),
            handleTypes: Enum::of(hipMemAllocationHandleType::hipMemHandleTypeNone),
            location: hipMemLocation::of(device),
            win32SecurityAttributes: std::ptr::null_mut(),
            maxSize: 0,
            reserved: [0; 56],
        }
    }

    pub fn device(&self) -> Result<&'static dyn Device> {
        self.location.holding(self.allocType, self.handleTypes)
    }
}

fn pool(mem_pool: hipMemPool_t) -> Result<Pool> {
    mem_pool.get("mem_pool").map_err(as_invalid_value)
}

fn create(device: &'static dyn Device, inner: Arc<dyn device::Pool>, is_default: bool) -> Result<hipMemPool_t> {
    Token::create(Pool { device, inner, is_default, access: Shared::default() })
}

fn default_pool(device: &'static dyn Device) -> Result<hipMemPool_t> {
    static DEFAULTS: LazyLock<Shared<BTreeMap<usize, usize>>> = LazyLock::new(Shared::default);
    let mut defaults = DEFAULTS.lock();
    if let Some(&token) = defaults.get(&device.ordinal()) {
        return Ok(Token::from_bits(token));
    }
    create(device, device.default_pool()?, true).inspect(|token| _ = defaults.insert(device.ordinal(), token.bits()))
}

/// The pool that `hipDeviceSetMemPool` has chosen, unless it has been destroyed.
fn chosen_pool(ordinal: usize) -> Option<(hipMemPool_t, Pool)> {
    let token = Token::from_bits(with_settings(ordinal, |settings| settings.pool)?);
    Some((token, pool(token).ok()?))
}

pub fn allocate_on(device: &dyn Device, stream: hipStream_t, bytes: usize) -> Result<usize> {
    match chosen_pool(device.ordinal()) {
        Some((_, pool)) => pool.inner.allocate(stream, bytes),
        None => device.allocate_on(stream, bytes),
    }
}

fn pool_attribute(attr: Enum<hipMemPoolAttr>) -> Result<PoolAttribute> {
    Ok(PoolAttribute::from_repr(attr.get("attr")? as c_int).expect("the numbers are HIP's"))
}

fn graph_attribute(attr: Enum<hipGraphMemAttributeType>) -> Result<PoolAttribute> {
    use PoolAttribute::{PeakReserved, PeakUsed, Reserved, Used};
    Ok([Used, PeakUsed, Reserved, PeakReserved][attr.get("attr")? as usize])
}

fn get(usage: &dyn Usage, attribute: PoolAttribute, value: Out<c_void>) -> Result<()> {
    match (usage.attribute(attribute)?, attribute.is_switch()) {
        (number, true) => value.typed_mut().write("value", number as c_int),
        (number, false) => value.typed_mut().write("value", number),
    }
}

fn set(usage: &dyn Usage, attribute: PoolAttribute, value: In<c_void>) -> Result<()> {
    use PoolAttribute::{PeakReserved, PeakUsed, Reserved, Used};
    ensure!(![Reserved, Used].contains(&attribute), InvalidValue, "attr is a current size, which cannot be set");
    let number = match attribute.is_switch() {
        true => u64::from(value.typed::<c_int>().read("value")? != 0),
        false => value.typed().read("value")?,
    };
    let is_peak = [PeakReserved, PeakUsed].contains(&attribute);
    ensure!(!is_peak || number == 0, InvalidValue, "value is {number}, but a peak can only be reset to 0");
    usage.set_attribute(attribute, number)
}

/// Makes a pool on a device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPoolCreate(mem_pool: Out<hipMemPool_t>, pool_props: In<hipMemPoolProps>) -> hipError_t {
    guard(|| {
        let (place, properties) = (mem_pool.checked("mem_pool")?, pool_props.read("pool_props")?);
        let device = properties.device()?;
        create(device, device.create_pool(properties.maxSize)?, false).map(|token| place.set(token))
    })
}

/// Ends a pool. Its blocks last until they are freed, and a device that used it goes back to its default pool.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPoolDestroy(mem_pool: hipMemPool_t) -> hipError_t {
    guard_release(|| {
        ensure!(!pool(mem_pool)?.is_default, InvalidValue, "mem_pool is a device's default pool");
        mem_pool.destroy("mem_pool")
    })
}

/// The pool that a device starts with.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetDefaultMemPool(mem_pool: Out<hipMemPool_t>, device: c_int) -> hipError_t {
    guard(|| mem_pool.write("mem_pool", default_pool(device_at("device", device)?)?))
}

/// The pool that `hipMallocAsync` uses on a device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetMemPool(mem_pool: Out<hipMemPool_t>, device: c_int) -> hipError_t {
    guard(|| {
        let device = device_at("device", device).map_err(as_invalid_value)?;
        mem_pool.write(
            "mem_pool",
            chosen_pool(device.ordinal()).map_or_else(|| default_pool(device), |(token, _)| Ok(token))?,
        )
    })
}

/// Chooses one of a device's pools for `hipMallocAsync`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceSetMemPool(device: c_int, mem_pool: hipMemPool_t) -> hipError_t {
    guard(|| {
        let (ordinal, own) = (ordinal("device", device).map_err(as_invalid_value)?, pool(mem_pool)?.device.ordinal());
        ensure!(own == ordinal, Hip(hipError_t::hipErrorInvalidDevice as u32), "mem_pool is of device {own}");
        with_settings(ordinal, |settings| settings.pool = Some(mem_pool.bits()));
        Ok(())
    })
}

/// Like `hipMallocAsync`, from a given pool.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMallocFromPoolAsync(
    dev_ptr: Out<*mut c_void>,
    size: usize,
    mem_pool: hipMemPool_t,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| {
        let pool = pool(mem_pool)?;
        track_allocation(("dev_ptr", dev_ptr), size, |_| pool.inner.allocate(stream, size))
    })
}

/// Releases a pool's unused memory, down to `min_bytes_to_hold` reserved.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPoolTrimTo(mem_pool: hipMemPool_t, min_bytes_to_hold: usize) -> hipError_t {
    guard_release(|| pool(mem_pool)?.inner.trim(min_bytes_to_hold))
}

/// One of a pool's settings or counters.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPoolGetAttribute(
    mem_pool: hipMemPool_t,
    attr: Enum<hipMemPoolAttr>,
    value: Out<c_void>,
) -> hipError_t {
    guard(|| get(&*pool(mem_pool)?.inner, pool_attribute(attr)?, value))
}

/// Changes one of a pool's settings, or resets a peak with 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPoolSetAttribute(
    mem_pool: hipMemPool_t,
    attr: Enum<hipMemPoolAttr>,
    value: Out<c_void>,
) -> hipError_t {
    guard(|| set(&*pool(mem_pool)?.inner, pool_attribute(attr)?, *value))
}

/// Sets what other devices may do with a pool's blocks. Its own device can always read and write.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPoolSetAccess(
    mem_pool: hipMemPool_t,
    desc_list: In<hipMemAccessDesc>,
    count: usize,
) -> hipError_t {
    guard(|| {
        let (pool, rules) = (pool(mem_pool)?, access_rules("desc_list", desc_list, count)?);
        let is_own = |device: &dyn Device| device.ordinal() == pool.device.ordinal();
        let limits_own = rules.iter().any(|&(device, access)| is_own(device) && access != Access::ReadWrite);
        ensure!(!limits_own, Hip(hipError_t::hipErrorInvalidDevice as u32), "a pool's own device keeps its access");
        rules.into_iter().filter(|&(device, _)| !is_own(device)).try_for_each(|(peer, access)| {
            pool.inner
                .set_access(peer.ordinal(), access)
                .map(|()| _ = pool.access.lock().insert(peer.ordinal(), access))
        })
    })
}

/// What a device may do with a pool's blocks.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPoolGetAccess(
    flags: Out<Enum<hipMemAccessFlags>>,
    mem_pool: hipMemPool_t,
    location: Out<hipMemLocation>,
) -> hipError_t {
    guard(|| {
        let (pool, ordinal) =
            (pool(mem_pool)?, location.read("location")?.device().map_err(as_invalid_value)?.ordinal());
        let of_peer = pool.access.lock().get(&ordinal).copied().unwrap_or_default();
        let access = if ordinal == pool.device.ordinal() { Access::ReadWrite } else { of_peer };
        flags.write("flags", Enum::from_number(access as c_int))
    })
}

/// A counter of the memory that graphs allocate on a device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetGraphMemAttribute(
    device: c_int,
    attr: Enum<hipGraphMemAttributeType>,
    value: Out<c_void>,
) -> hipError_t {
    guard(|| get(&*device_at("device", device)?.graph_memory(), graph_attribute(attr)?, value))
}

/// Resets a peak of that memory, with a value of 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceSetGraphMemAttribute(
    device: c_int,
    attr: Enum<hipGraphMemAttributeType>,
    value: Out<c_void>,
) -> hipError_t {
    guard(|| set(&*device_at("device", device)?.graph_memory(), graph_attribute(attr)?, *value))
}

/// Releases the part of that memory which is not in use.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGraphMemTrim(device: c_int) -> hipError_t {
    guard_release(|| device_at("device", device)?.graph_memory().trim(0))
}
