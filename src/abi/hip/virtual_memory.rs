//! Virtual memory: reserved addresses, into which a program maps memory as it needs it.

use std::ffi::c_ulonglong;
use std::ops::Range;

use anyroc_core::device::{Access, Device};

use super::device::device_at;
use super::{as_invalid_value, hipError_t};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::backend;
use crate::handles::address_space::{Pages, PhysicalMemory, address_space};

/// No host has smaller pages.
const PAGE_BYTES: usize = 4096;

/// cbindgen:ignore
pub type hipMemGenericAllocationHandle_t = Token<PhysicalMemory>;

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipMemLocationType {
    hipMemLocationTypeInvalid = 0,
    /// The only one that pools and virtual memory take.
    hipMemLocationTypeDevice = 1,
    hipMemLocationTypeHost = 2,
    hipMemLocationTypeHostNuma = 3,
    hipMemLocationTypeHostNumaCurrent = 4,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct hipMemLocation {
    r#type: Enum<hipMemLocationType>,
    id: c_int,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipMemAccessFlags {
    hipMemAccessFlagsProtNone = 0,
    hipMemAccessFlagsProtRead = 1,
    hipMemAccessFlagsProtReadWrite = 3,
}

#[repr(C)]
pub struct hipMemAccessDesc {
    location: hipMemLocation,
    flags: Enum<hipMemAccessFlags>,
}

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipMemAllocationType {
    hipMemAllocationTypeInvalid = 0,
    hipMemAllocationTypePinned = 1,
    /// The same as pinned.
    hipMemAllocationTypeUncached = 0x4000_0000,
}

/// Checked, and without effect: no memory can be shared with another process.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipMemAllocationHandleType {
    hipMemHandleTypeNone = 0,
    hipMemHandleTypePosixFileDescriptor = 1,
    hipMemHandleTypeWin32 = 2,
    hipMemHandleTypeWin32Kmt = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipMemAllocationGranularity_flags {
    hipMemAllocationGranularityMinimum = 0,
    hipMemAllocationGranularityRecommended = 1,
}

/// cbindgen:ignore
#[repr(C)]
pub struct hipMemAllocationProp {
    r#type: Enum<hipMemAllocationType>,
    requestedHandleType: Enum<hipMemAllocationHandleType>,
    location: hipMemLocation,
    unused: [u64; 2],
}

impl hipMemLocation {
    pub fn of(device: &dyn Device) -> Self {
        Self { r#type: Enum::of(hipMemLocationType::hipMemLocationTypeDevice), id: device.ordinal() as c_int }
    }

    pub fn device(self) -> Result<&'static dyn Device> {
        let is_device = self.r#type.known() == Some(hipMemLocationType::hipMemLocationTypeDevice);
        ensure!(is_device, InvalidValue, "the location's type is {}, but must be a device", self.r#type);
        device_at("the location's id", self.id)
    }

    /// The device of memory that is described so.
    pub fn holding(
        self,
        kind: Enum<hipMemAllocationType>,
        handles: Enum<hipMemAllocationHandleType>,
    ) -> Result<&'static dyn Device> {
        let is_known = kind.get("the allocation's type")? != hipMemAllocationType::hipMemAllocationTypeInvalid;
        ensure!(is_known, InvalidValue, "the allocation's type is {kind}");
        handles.get("the handle type").and_then(|_| self.device()).map_err(as_invalid_value)
    }
}

impl hipMemAllocationProp {
    fn device(&self) -> Result<&'static dyn Device> {
        self.location.holding(self.r#type, self.requestedHandleType)
    }
}

pub fn access_rules(
    name: &str,
    list: In<hipMemAccessDesc>,
    count: usize,
) -> Result<Vec<(&'static dyn Device, Access)>> {
    let rule = |hipMemAccessDesc { location, flags }| {
        let access = match flags.get("the access")? {
            hipMemAccessFlags::hipMemAccessFlagsProtNone => Access::None,
            hipMemAccessFlags::hipMemAccessFlagsProtRead => Access::Read,
            hipMemAccessFlags::hipMemAccessFlagsProtReadWrite => Access::ReadWrite,
        };
        Ok((location.device()?, access))
    };
    let devices = backend::active()?.device_count();
    ensure!(count <= devices, InvalidSize, "{name} has {count} items, but the device count is {devices}");
    list.list_of(name, count)?.into_iter().map(rule).collect()
}

fn range_of(name: &str, pointer: In<c_void>, size: usize) -> Result<Range<usize>> {
    let start = pointer.required(name)?;
    let end = start.checked_add(at_least(1, "size", size)?);
    Ok(start..end.ok_or_else(|| error!(InvalidSize, "{size} bytes from {start:#x} leave the address space"))?)
}

fn no_flags(flags: c_ulonglong) -> Result<()> {
    ensure!(flags == 0, InvalidValue, "flags is {flags:#x}, but must be 0");
    Ok(())
}

fn memory(handle: hipMemGenericAllocationHandle_t) -> Result<PhysicalMemory> {
    handle.get("handle").map_err(as_invalid_value)
}

/// What sizes, offsets and addresses of such memory must be multiples of, or had better be.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemGetAllocationGranularity(
    granularity: Out<usize>,
    prop: In<hipMemAllocationProp>,
    option: Enum<hipMemAllocationGranularity_flags>,
) -> hipError_t {
    guard(|| {
        let is_recommended =
            option.get("option")? == hipMemAllocationGranularity_flags::hipMemAllocationGranularityRecommended;
        granularity.write("granularity", prop.read("prop")?.device()?.granularity(is_recommended)?)
    })
}

/// Makes device memory that has no address until it is mapped. `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemCreate(
    handle: Out<hipMemGenericAllocationHandle_t>,
    size: usize,
    prop: In<hipMemAllocationProp>,
    flags: c_ulonglong,
) -> hipError_t {
    guard(|| {
        let (place, device) = (handle.checked("handle")?, prop.read("prop")?.device()?);
        let granularity = no_flags(flags).and_then(|()| device.granularity(false))?;
        ensure!(
            size > 0 && size.is_multiple_of(granularity),
            InvalidSize,
            "size is {size}, which is no multiple of {granularity}"
        );
        let token = Pages::create(device, size, prop.untyped().typed().read("prop")?)?.retain()?;
        place.set(Token::from_bits(token));
        Ok(())
    })
}

/// Ends a handle. Its memory lasts for as long as it is mapped.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemRelease(handle: hipMemGenericAllocationHandle_t) -> hipError_t {
    guard_release(|| memory(handle)?.release())
}

/// The handle of the memory that is mapped at an address. It then needs one more `hipMemRelease`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemRetainAllocationHandle(
    handle: Out<hipMemGenericAllocationHandle_t>,
    addr: Out<c_void>,
) -> hipError_t {
    guard(|| {
        let place = handle.checked("handle")?;
        address_space().mapping_at(addr.address())?.memory.retain().map(|token| place.set(Token::from_bits(token)))
    })
}

/// What `hipMemCreate` was given.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemGetAllocationPropertiesFromHandle(
    prop: Out<hipMemAllocationProp>,
    handle: hipMemGenericAllocationHandle_t,
) -> hipError_t {
    guard(|| prop.cast().write("prop", memory(handle)?.properties))
}

/// Reserves whole pages of addresses. `alignment` is 0 or a power of two, `addr` is a hint, and `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemAddressReserve(
    ptr: Out<*mut c_void>,
    size: usize,
    alignment: usize,
    addr: Out<c_void>,
    flags: c_ulonglong,
) -> hipError_t {
    guard(|| {
        let place = no_flags(flags).and_then(|()| ptr.checked("ptr"))?;
        ensure!(size > 0 && size.is_multiple_of(PAGE_BYTES), InvalidSize, "size is {size}, which is not whole pages");
        ensure!(alignment.count_ones() <= 1, InvalidValue, "alignment is {alignment}, which is no power of two");
        let start = address_space().reserve(current_device()?, size, alignment, addr.address())?;
        place.set(start as *mut c_void);
        Ok(())
    })
}

/// Ends a whole reservation, in which nothing is mapped.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemAddressFree(devPtr: Out<c_void>, size: usize) -> hipError_t {
    guard_release(|| address_space().unreserve(range_of("devPtr", *devPtr, size)?))
}

/// Maps memory at reserved addresses. No device may use it before `hipMemSetAccess`. `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemMap(
    ptr: Out<c_void>,
    size: usize,
    offset: usize,
    handle: hipMemGenericAllocationHandle_t,
    flags: c_ulonglong,
) -> hipError_t {
    guard(|| {
        let (range, memory) = (no_flags(flags).and_then(|()| range_of("ptr", *ptr, size))?, memory(handle)?);
        address_space().map(range, memory, offset)
    })
}

/// Waits for the device, and ends one or more whole mappings.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemUnmap(ptr: Out<c_void>, size: usize) -> hipError_t {
    // SAFETY: the C caller gives the range up.
    guard_release(|| unsafe { address_space().unmap(range_of("ptr", *ptr, size)?) })
}

/// Sets what devices may do in one or more whole mappings.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemSetAccess(
    ptr: Out<c_void>,
    size: usize,
    desc: In<hipMemAccessDesc>,
    count: usize,
) -> hipError_t {
    guard(|| {
        let (range, rules) = (
            range_of("ptr", *ptr, size)?,
            access_rules("desc", desc, at_least(1, "count", count)?).map_err(as_invalid_value)?,
        );
        rules.into_iter().try_for_each(|(device, access)| address_space().set_access(range.clone(), device, access))
    })
}

/// A device's `hipMemAccessFlags` at a mapped address.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemGetAccess(
    flags: Out<c_ulonglong>,
    location: In<hipMemLocation>,
    ptr: Out<c_void>,
) -> hipError_t {
    guard(|| {
        let ordinal = location.read("location")?.device().map_err(as_invalid_value)?.ordinal();
        let access = address_space().mapping_at(ptr.address())?.access.get(&ordinal).copied();
        flags.write("flags", access.unwrap_or_default() as c_ulonglong)
    })
}
