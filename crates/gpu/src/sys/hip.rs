//! The parts of the HIP runtime that CUDA's driver has with other signatures.

use std::ffi::{c_int, c_uint};

use bytemuck::Zeroable;

use super::{Handle, function_table};

pub const INVALID_DEVICE: c_int = 101;

pub const COPY_DEFAULT: c_int = 4;

pub const MEMORY_UNREGISTERED: c_int = 0;
pub const MEMORY_HOST: c_int = 1;

pub const HAS_COOPERATIVE_LAUNCH: c_int = 10;
pub const HAS_VIRTUAL_MEMORY: c_int = 89;
pub const WALL_CLOCK_KHZ: c_int = 10017;

/// CUDA's is 0.
pub const LAUNCH_END: usize = 3;

/// `hipDeviceProp_tR0600`, which ROCm 6 and 7 share. Runs of fields that we do not read are kept as bytes.
#[derive(Zeroable)]
#[repr(C)]
pub struct DeviceProperties {
    pub name: [u8; 256],
    pub uuid: [u8; 16],
    windows_identity: [u8; 16],
    pub memory_bytes: usize,
    pub shared_bytes_per_block: usize,
    pub registers_per_block: c_int,
    pub wave_size: c_int,
    max_pitch: usize,
    pub max_threads_per_block: c_int,
    pub max_block: [c_int; 3],
    pub max_grid: [c_int; 3],
    pub clock_khz: c_int,
    pub constant_bytes: usize,
    pub major: c_int,
    pub minor: c_int,
    texture_alignments: [u8; 20],
    pub processors: c_int,
    has_timeout: c_int,
    pub integrated: c_int,
    texture_limits: [u8; 180],
    pub ecc: c_int,
    pub pci_bus: c_int,
    pub pci_device: c_int,
    pub pci_domain: c_int,
    has_tcc_driver: c_int,
    pub copy_engines: c_int,
    unified_addressing: c_int,
    pub memory_clock_khz: c_int,
    pub memory_bus_bits: c_int,
    pub l2_bytes: c_int,
    persisting_l2_bytes: c_int,
    pub max_threads_per_processor: c_int,
    cache_features: [u8; 20],
    pub registers_per_processor: c_int,
    pub managed_memory: c_int,
    board_features: [u8; 20],
    pub concurrent_managed_access: c_int,
    host_access_features: [u8; 32],
    pub max_blocks_per_processor: c_int,
    registration_features: [u8; 28],
    pub memory_pools: c_int,
    other_features: [u8; 412],
    /// With the target's features, such as `gfx942:sramecc+:xnack-`.
    pub architecture: [u8; 256],
    pub shared_bytes_per_processor: usize,
    amd_features: [u8; 48],
}

#[derive(Default)]
#[repr(C)]
pub struct PointerAttributes {
    pub memory_type: c_int,
    pub ordinal: c_int,
    pub device: Handle,
    pub host: Handle,
    pub managed: c_int,
    pub flags: c_uint,
}

function_table! {
    pub struct Hip {
        fn runtime_version(version: *mut c_int) -> c_int = "hipRuntimeGetVersion";
        fn properties(properties: *mut DeviceProperties, device: c_int) -> c_int = "hipGetDevicePropertiesR0600";
        fn take_last_error() -> c_int = "hipGetLastError";
        fn current_device(device: *mut c_int) -> c_int = "hipGetDevice";
        fn set_current_device(device: c_int) -> c_int = "hipSetDevice";
        fn enable_peer_access(peer: c_int, flags: c_uint) -> c_int = "hipDeviceEnablePeerAccess";
        fn disable_peer_access(peer: c_int) -> c_int = "hipDeviceDisablePeerAccess";
        fn pointer_attributes(attributes: *mut PointerAttributes, address: Handle) -> c_int = "hipPointerGetAttributes";
        fn address_range(start: *mut Handle, bytes: *mut usize, address: Handle) -> c_int = "hipMemGetAddressRange";
        fn copy(to: Handle, from: Handle, bytes: usize, kind: c_int, stream: Handle) -> c_int = "hipMemcpyAsync";
        fn copy_rows(
            to: Handle, to_pitch: usize, from: Handle, from_pitch: usize, width: usize, height: usize, kind: c_int, stream: Handle
        ) -> c_int = "hipMemcpy2DAsync";
        fn device_attribute(value: *mut c_int, attribute: c_int, device: c_int) -> c_int = "hipDeviceGetAttribute";
        fn stream_device(stream: Handle) -> c_int = "hipGetStreamDeviceId";
    }
}
