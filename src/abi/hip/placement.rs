//! Registered host memory, allocation in the order of a stream, and hints on where managed memory should lie.

use anyroc_core::device::{Hint, MemoryKind, PointerInfo};

use super::device::{hipCpuDeviceId, ordinal};
use super::hipError_t::{self, hipErrorHostMemoryAlreadyRegistered, hipErrorHostMemoryNotRegistered};
use super::memory::{hipMemAttachGlobal, hipMemAttachHost, hipMemAttachSingle, track_allocation, untrack_allocation};
use super::{check_flags, hipStream_t, pool};
use crate::abi::current_device;
use crate::abi::prelude::*;

/// The flags of `hipHostRegister` are hints. Registered memory is always mapped on every device.
pub const hipHostRegisterDefault: c_uint = 0x0;
pub const hipHostRegisterPortable: c_uint = 0x1;
pub const hipHostRegisterMapped: c_uint = 0x2;
pub const hipHostRegisterIoMemory: c_uint = 0x4;
pub const hipHostRegisterReadOnly: c_uint = 0x8;
pub const hipExtHostRegisterCoarseGrained: c_uint = 0x8;
pub const hipExtHostRegisterUncached: c_uint = 0x8000_0000;

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipMemoryAdvise {
    hipMemAdviseSetReadMostly = 1,
    hipMemAdviseUnsetReadMostly = 2,
    hipMemAdviseSetPreferredLocation = 3,
    hipMemAdviseUnsetPreferredLocation = 4,
    hipMemAdviseSetAccessedBy = 5,
    hipMemAdviseUnsetAccessedBy = 6,
    hipMemAdviseSetCoarseGrain = 100,
    hipMemAdviseUnsetCoarseGrain = 101,
}

fn hint(dev_ptr: In<c_void>, count: usize, device: c_int, hint: Hint) -> Result<()> {
    let (address, bytes, own) = (dev_ptr.required("dev_ptr")?, at_least(1, "count", count)?, current_device()?);
    if device != hipCpuDeviceId {
        ordinal("device", device)?;
    }
    let Some(block) = own.pointer_info(address)? else { return Ok(()) };
    let room = block.start + block.bytes - address;
    ensure!(bytes <= room, InvalidSize, "count is {count}, but the allocation ends {room} bytes on");
    if block.kind == MemoryKind::Managed {
        own.hint(address..address + bytes, device, hint);
    }
    Ok(())
}

/// Pins the caller's own memory, so that copies are faster and asynchronous, and kernels can reach it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipHostRegister(hostPtr: Out<c_void>, sizeBytes: usize, flags: c_uint) -> hipError_t {
    guard(|| {
        let (address, bytes) = (hostPtr.required("hostPtr")?, at_least(1, "sizeBytes", sizeBytes)?);
        let placement =
            hipHostRegisterDefault | hipHostRegisterPortable | hipHostRegisterMapped | hipHostRegisterIoMemory;
        let access = hipHostRegisterReadOnly | hipExtHostRegisterCoarseGrained | hipExtHostRegisterUncached;
        check_flags(flags, placement | access)?;
        ensure!(address.checked_add(bytes).is_some(), InvalidSize, "{bytes} bytes leave the address space");
        let (device, taken) = (current_device()?, hipErrorHostMemoryAlreadyRegistered as u32);
        match device.pointer_info(address)?.map(|block| block.kind) {
            None => device.register(address..address + bytes),
            Some(MemoryKind::Pinned) => Err(error!(Hip(taken), "hostPtr is {address:#x}, which is pinned already")),
            Some(_) => Err(error!(InvalidPointer, "hostPtr is {address:#x}, which is not host memory")),
        }
    })
}

/// Waits for the device, and undoes the `hipHostRegister` that was given this pointer.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipHostUnregister(hostPtr: Out<c_void>) -> hipError_t {
    guard_release(|| {
        let (address, device) = (hostPtr.required("hostPtr")?, current_device()?);
        let is_pinned = device.pointer_info(address)?.is_some_and(|block| block.kind == MemoryKind::Pinned);
        ensure!(
            is_pinned,
            Hip(hipErrorHostMemoryNotRegistered as u32),
            "hostPtr is {address:#x}, which is not registered"
        );
        device.unregister(address)
    })
}

/// Allocates device memory for the stream's later work, without waiting. Under capture the block belongs to the graph,
/// and has this address at every launch.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMallocAsync(dev_ptr: Out<*mut c_void>, size: usize, stream: hipStream_t) -> hipError_t {
    guard(|| track_allocation(("dev_ptr", dev_ptr), size, |device| pool::allocate_on(device, stream, size)))
}

/// Releases device memory after the stream's earlier work, without waiting. A null pointer is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFreeAsync(dev_ptr: Out<c_void>, stream: hipStream_t) -> hipError_t {
    guard_release(|| {
        // SAFETY: the C caller gives the block up.
        untrack_allocation("dev_ptr", dev_ptr, |device| unsafe { device.free_on(stream, dev_ptr.address()) })
    })
}

/// Asks for managed memory to be moved to a device or to `hipCpuDeviceId`. Other memory stays where it is.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemPrefetchAsync(
    dev_ptr: In<c_void>,
    count: usize,
    device: c_int,
    stream: hipStream_t,
) -> hipError_t {
    // A graph cannot hold a prefetch, and needs none to be right.
    guard(|| match current_device()?.capture_on(stream)? {
        Some(_) => Ok(()),
        None => hint(dev_ptr, count, device, Hint::Prefetch(stream)),
    })
}

/// Tells the driver how managed memory will be used. Advice that a device has no use for has no effect.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemAdvise(
    dev_ptr: In<c_void>,
    count: usize,
    advice: Enum<hipMemoryAdvise>,
    device: c_int,
) -> hipError_t {
    use hipMemoryAdvise::*;
    guard(|| {
        let names_device = matches!(
            advice.get("advice")?,
            hipMemAdviseSetPreferredLocation | hipMemAdviseSetAccessedBy | hipMemAdviseUnsetAccessedBy
        );
        hint(dev_ptr, count, if names_device { device } else { hipCpuDeviceId }, Hint::Advice(advice.number()))
    })
}

/// Says which streams will use managed memory. That is checked, and has no effect, since every stream may.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamAttachMemAsync(
    stream: hipStream_t,
    dev_ptr: Out<c_void>,
    length: usize,
    flags: c_uint,
) -> hipError_t {
    guard(|| {
        let is_known = [hipMemAttachGlobal, hipMemAttachHost, hipMemAttachSingle].contains(&flags);
        ensure!(is_known, InvalidValue, "flags is {flags:#x}, which is no hipMemAttach flag");
        let (address, device) = (dev_ptr.required("dev_ptr")?, current_device()?);
        let block = device.stream_options(stream).and_then(|_| device.pointer_info(address))?;
        let is_whole = |block: PointerInfo| block.kind == MemoryKind::Managed && [0, block.bytes].contains(&length);
        ensure!(
            block.is_some_and(is_whole),
            InvalidPointer,
            "dev_ptr and length are not a whole block of managed memory"
        );
        Ok(())
    })
}
