//! Devices and versions.

use anyroc_core::device::{Device, Properties};

use super::attribute::hipDeviceAttribute_t;
use super::hipError_t;
use super::properties::{hipDeviceProp_tR0600, hipUUID};
use super::status::report_deferred;
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::backend;
use crate::handles::registry;

/// The host, where a hint names a device.
pub const hipCpuDeviceId: c_int = -1;
pub const hipInvalidDeviceId: c_int = -2;

pub const HIP_VERSION_MAJOR: c_int = 7;
pub const HIP_VERSION_MINOR: c_int = 2;
pub const HIP_VERSION_PATCH: c_int = 53211;
pub const HIP_VERSION: c_int = HIP_VERSION_MAJOR * 10_000_000 + HIP_VERSION_MINOR * 100_000 + HIP_VERSION_PATCH;

/// A device's number.
pub type hipDevice_t = c_int;

pub fn ordinal(name: &str, device: c_int) -> Result<usize> {
    let count = backend::active()?.device_count();
    usize::try_from(device).ok().filter(|&ordinal| ordinal < count).ok_or_else(|| {
        error!(Hip(hipError_t::hipErrorInvalidDevice as u32), "{name} is {device}, but the device count is {count}")
    })
}

pub fn device_at(name: &str, device: c_int) -> Result<&'static dyn Device> {
    backend::active()?.device(ordinal(name, device)?)
}

fn properties(name: &str, device: c_int) -> Result<Properties> {
    let backend = backend::active()?;
    let mut properties = backend.properties(ordinal(name, device)?)?;
    // Host code picks kernels by the architecture, so it is told the one that they were compiled as.
    if registry::has_retargeted_code() && backend.name() != "rocm" {
        properties.architecture = anyroc_fatbin::ARCHITECTURE.into();
        properties.capability = [10, 3];
        properties.shared_bytes_per_block = properties.max_shared_bytes_per_block.min(64 << 10);
    }
    Ok(properties)
}

/// Starts the back end, as any other call would. `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipInit(flags: c_uint) -> hipError_t {
    guard(|| super::check_flags(flags, 0).and_then(|()| backend::active().map(drop)))
}

/// The version of HIP whose interface this is: `HIP_VERSION`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipRuntimeGetVersion(runtimeVersion: Out<c_int>) -> hipError_t {
    guard(|| runtimeVersion.write("runtimeVersion", HIP_VERSION))
}

/// The same number as `hipRuntimeGetVersion` gives.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDriverGetVersion(driverVersion: Out<c_int>) -> hipError_t {
    guard(|| driverVersion.write("driverVersion", HIP_VERSION))
}

/// The number of the back end's devices. If the back end cannot start, that is 0 and the call fails.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetDeviceCount(count: Out<c_int>) -> hipError_t {
    guard(|| {
        let backend = backend::active();
        count.write("count", backend.as_ref().map_or(0, |backend| backend.device_count() as c_int))?;
        backend.map(drop)
    })
}

/// The calling thread's current device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetDevice(deviceId: Out<c_int>) -> hipError_t {
    guard(|| deviceId.write("deviceId", backend::active()?.current_ordinal()? as c_int))
}

/// Chooses the device for the calling thread's later allocations, streams, events and handles.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipSetDevice(deviceId: c_int) -> hipError_t {
    guard(|| backend::active()?.set_current_ordinal(ordinal("deviceId", deviceId)?))
}

/// Checks a device's number, and gives it back.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGet(device: Out<hipDevice_t>, ordinal: c_int) -> hipError_t {
    guard(|| device.write("device", self::ordinal("ordinal", ordinal)? as c_int))
}

/// Waits for all the work of the current device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceSynchronize() -> hipError_t {
    guard_release(|| current_device()?.synchronize().and_then(|()| report_deferred()))
}

/// Describes a device. The header also offers this as `hipGetDeviceProperties`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetDevicePropertiesR0600(prop: Out<hipDeviceProp_tR0600>, deviceId: c_int) -> hipError_t {
    guard(|| prop.write("prop", properties("deviceId", deviceId)?.into()))
}

/// One figure from a device's properties.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetAttribute(
    pi: Out<c_int>,
    attr: Enum<hipDeviceAttribute_t>,
    deviceId: c_int,
) -> hipError_t {
    guard(|| {
        let device = properties("deviceId", deviceId)?;
        pi.write("pi", attr.get("attr")?.of(device))
    })
}

/// A device's name, cut to fit `len` bytes with its closing 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetName(name: Out<c_char>, len: c_int, device: hipDevice_t) -> hipError_t {
    guard(|| name.write_text("name", at_least(1, "len", len)?, &properties("device", device)?.name))
}

/// A device's PCI address, as in "0000:3b:00.0", cut to fit `len` bytes with its closing 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetPCIBusId(pciBusId: Out<c_char>, len: c_int, device: c_int) -> hipError_t {
    guard(|| {
        let [domain, bus, slot] = properties("device", device)?.pci;
        pciBusId.write_text("pciBusId", at_least(1, "len", len)?, &format!("{domain:04x}:{bus:02x}:{slot:02x}.0"))
    })
}

/// The device at a PCI address, as `hipDeviceGetPCIBusId` writes one.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetByPCIBusId(device: Out<c_int>, pciBusId: In<c_char>) -> hipError_t {
    guard(|| {
        let (backend, text) = (backend::active()?, pciBusId.text("pciBusId")?.to_string_lossy().into_owned());
        let wanted =
            Vec::from_iter(text.split([':', '.']).take(3).map_while(|part| i32::from_str_radix(part, 16).ok()));
        let found =
            (0..backend.device_count()).find(|&at| backend.properties(at).is_ok_and(|own| own.pci[..] == wanted));
        let found = found.ok_or_else(|| error!(InvalidValue, "pciBusId is {text:?}, where there is no device"))?;
        device.write("device", found as c_int)
    })
}

/// A device's UUID, which is 0 for the CPU.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetUuid(uuid: Out<hipUUID>, device: hipDevice_t) -> hipError_t {
    guard(|| uuid.cast().write("uuid", properties("device", device)?.uuid))
}

/// The bytes of memory that a device has.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceTotalMem(bytes: Out<usize>, device: hipDevice_t) -> hipError_t {
    guard(|| bytes.write("bytes", properties("device", device)?.memory_bytes))
}

/// A device's generation, as its vendor numbers it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceComputeCapability(
    major: Out<c_int>,
    minor: Out<c_int>,
    device: hipDevice_t,
) -> hipError_t {
    guard(|| Out::write_each(["major", "minor"], [major, minor], properties("device", device)?.capability))
}

/// Whether one device can reach another's memory. A device is not its own peer.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceCanAccessPeer(
    canAccessPeer: Out<c_int>,
    deviceId: c_int,
    peerDeviceId: c_int,
) -> hipError_t {
    guard(|| {
        let (own, peer) = (ordinal("deviceId", deviceId)?, ordinal("peerDeviceId", peerDeviceId)?);
        canAccessPeer.write("canAccessPeer", (own != peer && backend::active()?.can_access_peer(own, peer)?).into())
    })
}

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipDeviceP2PAttr {
    hipDevP2PAttrPerformanceRank = 0,
    hipDevP2PAttrAccessSupported = 1,
    hipDevP2PAttrNativeAtomicSupported = 2,
    hipDevP2PAttrHipArrayAccessSupported = 3,
}

/// About the link between two different devices. Only access is reported, and the others are 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetP2PAttribute(
    value: Out<c_int>,
    attr: Enum<hipDeviceP2PAttr>,
    srcDevice: c_int,
    dstDevice: c_int,
) -> hipError_t {
    guard(|| {
        let is_access = attr.get("attr")? == hipDeviceP2PAttr::hipDevP2PAttrAccessSupported;
        let (own, peer) = (ordinal("srcDevice", srcDevice)?, ordinal("dstDevice", dstDevice)?);
        ensure!(own != peer, Hip(hipError_t::hipErrorInvalidDevice as u32), "both devices are {own}");
        value.write("value", (is_access && backend::active()?.can_access_peer(own, peer)?).into())
    })
}

fn set_peer_access(peerDeviceId: c_int, is_enabled: bool) -> Result<()> {
    let (device, peer) = (current_device()?, ordinal("peerDeviceId", peerDeviceId)?);
    ensure!(
        backend::active()?.can_access_peer(device.ordinal(), peer)?,
        Hip(hipError_t::hipErrorInvalidDevice as u32),
        "peerDeviceId is {peer}, which is no peer of device {}",
        device.ordinal()
    );
    device.set_peer_access(peer, is_enabled)
}

/// Lets the current device's kernels reach a peer's memory. `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceEnablePeerAccess(peerDeviceId: c_int, flags: c_uint) -> hipError_t {
    guard(|| super::check_flags(flags, 0).and_then(|()| set_peer_access(peerDeviceId, true)))
}

/// Undoes `hipDeviceEnablePeerAccess`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceDisablePeerAccess(peerDeviceId: c_int) -> hipError_t {
    guard(|| set_peer_access(peerDeviceId, false))
}
