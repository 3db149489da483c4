//! Allocation, and what is known about a pointer.

use std::ptr::null_mut;

use anyroc_core::device::{Device, MemoryKind, PointerInfo};

use super::device::hipInvalidDeviceId;
use super::{check_flags, hipError_t};
use crate::abi::prelude::*;
use crate::abi::{allocations, current_device};

/// The flags of `hipHostMalloc` are hints. Pinned memory is always coherent, and mapped on every device.
pub const hipHostMallocDefault: c_uint = 0x0;
pub const hipHostMallocPortable: c_uint = 0x1;
pub const hipHostMallocMapped: c_uint = 0x2;
pub const hipHostMallocWriteCombined: c_uint = 0x4;
pub const hipHostMallocUncached: c_uint = 0x1000_0000;
pub const hipHostMallocNumaUser: c_uint = 0x2000_0000;
pub const hipHostMallocCoherent: c_uint = 0x4000_0000;
pub const hipHostMallocNonCoherent: c_uint = 0x8000_0000;

pub const hipMemAttachGlobal: c_uint = 0x1;
pub const hipMemAttachHost: c_uint = 0x2;
pub const hipMemAttachSingle: c_uint = 0x4;

/// The flags of `hipExtMallocWithFlags` are checked, and have no effect.
pub const hipDeviceMallocDefault: c_uint = 0x0;
pub const hipDeviceMallocFinegrained: c_uint = 0x1;
pub const hipDeviceMallocUncached: c_uint = 0x3;
pub const hipDeviceMallocContiguous: c_uint = 0x4;

/// The rows of `hipMallocPitch` start at multiples of this, as every block does.
const PITCH_ALIGNMENT: usize = 256;

pub type hipDeviceptr_t = Out<c_void>;

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipMemoryType {
    /// Ordinary host memory.
    hipMemoryTypeUnregistered = 0,
    /// Pinned host memory.
    hipMemoryTypeHost = 1,
    hipMemoryTypeDevice = 2,
    hipMemoryTypeManaged = 3,
    hipMemoryTypeArray = 10,
    hipMemoryTypeUnified = 11,
}

/// What is known about a pointer.
#[repr(C)]
pub struct hipPointerAttribute_t {
    r#type: hipMemoryType,
    /// -2 for ordinary host memory.
    device: c_int,
    /// The pointer as each side can use it, or null.
    devicePointer: *mut c_void,
    hostPointer: *mut c_void,
    isManaged: c_int,
    allocationFlags: c_uint,
}

impl hipPointerAttribute_t {
    fn new(pointer: *mut c_void, info: Option<PointerInfo>) -> Result<Self> {
        let kind = info.map(|info| info.kind);
        let (r#type, devicePointer, hostPointer) = match kind {
            None => (hipMemoryType::hipMemoryTypeUnregistered, null_mut(), null_mut()),
            Some(MemoryKind::Device) => (hipMemoryType::hipMemoryTypeDevice, pointer, null_mut()),
            Some(MemoryKind::Pinned) => {
                (hipMemoryType::hipMemoryTypeHost, current_device()?.mapped_address(pointer as usize)? as _, pointer)
            }
            Some(MemoryKind::Managed) => (hipMemoryType::hipMemoryTypeManaged, pointer, pointer),
        };
        let (device, isManaged) =
            (info.map_or(hipInvalidDeviceId, |info| info.ordinal as c_int), kind == Some(MemoryKind::Managed));
        Ok(Self { r#type, device, devicePointer, hostPointer, isManaged: isManaged.into(), allocationFlags: 0 })
    }
}

/// Gives the caller the block that `make` allocates. As in HIP, it is null after a size of 0 and after a failure.
pub fn track_allocation(
    (name, ptr): (&str, Out<*mut c_void>),
    size: usize,
    make: impl FnOnce(&dyn Device) -> Result<usize>,
) -> Result<()> {
    ptr.write(name, null_mut())?;
    if size == 0 {
        return Ok(());
    }
    let address = make(current_device()?)?;
    allocations::add(address, size);
    ptr.write(name, address as *mut c_void)
}

/// Has `release` end the caller's block, unless the pointer is null.
pub fn untrack_allocation(name: &str, ptr: Out<c_void>, release: impl FnOnce(&dyn Device) -> Result<()>) -> Result<()> {
    if ptr.is_null() {
        return Ok(());
    }
    allocations::remove(ptr.address(), || release(current_device()?)).map_err(|error| error.about(name))
}

fn allocate(ptr: Out<*mut c_void>, kind: MemoryKind, size: usize) -> Result<()> {
    track_allocation(("ptr", ptr), size, |device| device.allocate(kind, size))
}

/// Gives the pitch.
pub fn allocate_rows(ptr: Out<*mut c_void>, width: usize, height: usize) -> Result<usize> {
    let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT).unwrap_or(width);
    allocate(ptr, MemoryKind::Device, pitch.saturating_mul(height)).map(|()| pitch)
}

fn allocate_pinned(ptr: Out<*mut c_void>, size: usize, flags: c_uint) -> Result<()> {
    let coherence = hipHostMallocCoherent | hipHostMallocNonCoherent;
    let placement = hipHostMallocDefault | hipHostMallocPortable | hipHostMallocMapped | hipHostMallocNumaUser;
    check_flags(flags, coherence | placement | hipHostMallocWriteCombined | hipHostMallocUncached)?;
    ensure!(flags & coherence != coherence, InvalidValue, "flags is {flags:#x}, both coherent and non-coherent");
    allocate(ptr, MemoryKind::Pinned, size)
}

fn free(ptr: Out<c_void>) -> Result<()> {
    // SAFETY: the C caller gives the block up.
    untrack_allocation("ptr", ptr, |device| unsafe { device.free(ptr.address()) })
}

/// Allocates memory on the current device, aligned to 256 bytes. A size of 0 gives a null pointer.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMalloc(ptr: Out<*mut c_void>, size: usize) -> hipError_t {
    guard(|| allocate(ptr, MemoryKind::Device, size))
}

/// Allocates `height` rows of at least `width` bytes on the current device, and says how far apart they are.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMallocPitch(
    ptr: Out<*mut c_void>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
) -> hipError_t {
    guard(|| pitch.required("pitch").and_then(|_| pitch.write("pitch", allocate_rows(ptr, width, height)?)))
}

/// Like `hipMallocPitch`, for elements of 4, 8 or 16 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemAllocPitch(
    dptr: Out<*mut c_void>,
    pitch: Out<usize>,
    widthInBytes: usize,
    height: usize,
    elementSizeBytes: c_uint,
) -> hipError_t {
    guard(|| {
        ensure!(
            [4, 8, 16].contains(&elementSizeBytes),
            InvalidValue,
            "elementSizeBytes is {elementSizeBytes}, but must be 4, 8 or 16"
        );
        pitch.required("pitch").and_then(|_| pitch.write("pitch", allocate_rows(dptr, widthInBytes, height)?))
    })
}

/// `hipMalloc` with a `hipDeviceMalloc` flag.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipExtMallocWithFlags(ptr: Out<*mut c_void>, sizeBytes: usize, flags: c_uint) -> hipError_t {
    guard(|| {
        let known =
            [hipDeviceMallocDefault, hipDeviceMallocFinegrained, hipDeviceMallocUncached, hipDeviceMallocContiguous];
        ensure!(known.contains(&flags), InvalidValue, "flags is {flags:#x}, which is no hipDeviceMalloc flag");
        allocate(ptr, MemoryKind::Device, sizeBytes)
    })
}

/// Allocates memory that both the host and the devices can use. It may be larger than a GPU's own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMallocManaged(ptr: Out<*mut c_void>, size: usize, flags: c_uint) -> hipError_t {
    guard(|| {
        let known = [hipMemAttachGlobal, hipMemAttachHost].contains(&flags);
        ensure!(known, InvalidValue, "flags is {flags:#x}, but must be hipMemAttachGlobal or hipMemAttachHost");
        allocate(ptr, MemoryKind::Managed, size)
    })
}

/// Allocates pinned host memory, which every device can reach at the same address.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipHostMalloc(ptr: Out<*mut c_void>, size: usize, flags: c_uint) -> hipError_t {
    guard(|| allocate_pinned(ptr, size, flags))
}

/// Another name for `hipHostMalloc`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipHostAlloc(ptr: Out<*mut c_void>, size: usize, flags: c_uint) -> hipError_t {
    guard(|| allocate_pinned(ptr, size, flags))
}

/// `hipHostMalloc` with the default flags.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMallocHost(ptr: Out<*mut c_void>, size: usize) -> hipError_t {
    guard(|| allocate(ptr, MemoryKind::Pinned, size))
}

/// Another name for `hipMallocHost`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemAllocHost(ptr: Out<*mut c_void>, size: usize) -> hipError_t {
    guard(|| allocate(ptr, MemoryKind::Pinned, size))
}

/// Waits for the device, and releases a block of any kind. A null pointer is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFree(ptr: Out<c_void>) -> hipError_t {
    guard_release(|| free(ptr))
}

/// Another name for `hipFree`, meant for pinned memory.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipHostFree(ptr: Out<c_void>) -> hipError_t {
    guard_release(|| free(ptr))
}

/// Another name for `hipHostFree`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFreeHost(ptr: Out<c_void>) -> hipError_t {
    guard_release(|| free(ptr))
}

/// The address at which devices see pinned memory. Only that of registered memory may differ from the host's. `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipHostGetDevicePointer(
    devPtr: Out<*mut c_void>,
    hstPtr: Out<c_void>,
    flags: c_uint,
) -> hipError_t {
    guard(|| {
        check_flags(flags, 0)?;
        let address = hstPtr.required("hstPtr")?;
        let mapped = match current_device()?.pointer_info(address)?.map(|info| info.kind) {
            Some(MemoryKind::Pinned) => current_device()?.mapped_address(address)?,
            Some(MemoryKind::Managed) => address,
            _ => return Err(error!(InvalidPointer, "hstPtr is {address:#x}, which is not pinned memory")),
        };
        devPtr.write("devPtr", mapped as *mut c_void)
    })
}

/// The free and total bytes of the current device. Either pointer may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemGetInfo(free: Out<usize>, total: Out<usize>) -> hipError_t {
    guard(|| {
        let (free_bytes, total_bytes) = current_device()?.memory_info()?;
        free.optional().set(free_bytes);
        total.optional().set(total_bytes);
        Ok(())
    })
}

/// The start and size of the block that holds `dptr`. Either result may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemGetAddressRange(
    pbase: Out<*mut c_void>,
    psize: Out<usize>,
    dptr: hipDeviceptr_t,
) -> hipError_t {
    guard(|| {
        let address = dptr.address();
        let missing = || error!(Hip(hipError_t::hipErrorNotFound as u32), "dptr is {address:#x}, which is in no block");
        let block = current_device()?.pointer_info(address)?.ok_or_else(missing)?;
        pbase.optional().set(block.start as *mut c_void);
        psize.optional().set(block.bytes);
        Ok(())
    })
}

/// Says what kind of memory `ptr` points into. Ordinary host memory and null are no errors.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipPointerGetAttributes(
    attributes: Out<hipPointerAttribute_t>,
    ptr: In<c_void>,
) -> hipError_t {
    guard(|| {
        let info = current_device()?.pointer_info(ptr.address())?;
        attributes.write("attributes", hipPointerAttribute_t::new(ptr.address() as *mut c_void, info)?)
    })
}

/// The size of the block that holds `ptr`, or 0 for a null pointer.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPtrGetInfo(ptr: Out<c_void>, size: Out<usize>) -> hipError_t {
    guard(|| size.write("size", if ptr.is_null() { 0 } else { block_of(*ptr)?.bytes }))
}

fn block_of(ptr: In<c_void>) -> Result<PointerInfo> {
    let address = ptr.address();
    current_device()?
        .pointer_info(address)?
        .ok_or_else(|| error!(InvalidPointer, "ptr is {address:#x}, which is in no block"))
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipPointer_attribute {
    /// This one and the next two are an `int`, and the others a pointer or a size.
    HIP_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    HIP_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    HIP_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
    HIP_POINTER_ATTRIBUTE_HOST_POINTER = 4,
    HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
    HIP_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
}

/// One thing that is known about a pointer into a block.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipPointerGetAttribute(
    data: Out<c_void>,
    attribute: Enum<hipPointer_attribute>,
    ptr: hipDeviceptr_t,
) -> hipError_t {
    use hipPointer_attribute::*;
    guard(|| {
        let block = block_of(*ptr)?;
        let all = hipPointerAttribute_t::new(ptr.address() as *mut c_void, Some(block))?;
        let (int, word) = (
            |value: c_int| data.typed_mut().write("data", value),
            |value: usize| data.typed_mut().write("data", value),
        );
        match attribute.get("attribute")? {
            HIP_POINTER_ATTRIBUTE_MEMORY_TYPE => int(all.r#type as c_int),
            HIP_POINTER_ATTRIBUTE_IS_MANAGED => int(all.isManaged),
            HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL => int(all.device),
            HIP_POINTER_ATTRIBUTE_DEVICE_POINTER => word(all.devicePointer as usize),
            HIP_POINTER_ATTRIBUTE_HOST_POINTER if all.hostPointer.is_null() => {
                Err(error!(InvalidPointer, "ptr is device memory"))
            }
            HIP_POINTER_ATTRIBUTE_HOST_POINTER => word(all.hostPointer as usize),
            HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR => word(block.start),
            HIP_POINTER_ATTRIBUTE_RANGE_SIZE => word(block.bytes),
        }
    })
}
