//! The parts of CUDA's driver that HIP has with other signatures.

use std::ffi::{c_char, c_int, c_uint, c_void};

use super::{Handle, function_table};

/// What the toolkit's link-time stub of the driver answers to every call.
pub const STUB_LIBRARY: c_int = 34;

pub const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
pub const FUNCTION_CARVEOUT: c_int = 9;

/// The largest pitch of a 2-D copy, on every card so far.
pub const MAX_PITCH: usize = i32::MAX as usize;

pub const MEMORY_HOST: c_uint = 1;
pub const MEMORY_UNIFIED: c_uint = 4;

pub const POINTER_MEMORY_TYPE: c_int = 2;
pub const POINTER_IS_MANAGED: c_int = 8;
pub const POINTER_DEVICE_ORDINAL: c_int = 9;
pub const POINTER_RANGE_START: c_int = 11;
pub const POINTER_RANGE_SIZE: c_int = 12;

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Attribute {
    MaxThreadsPerBlock = 1,
    MaxBlockX = 2,
    MaxBlockY = 3,
    MaxBlockZ = 4,
    MaxGridX = 5,
    MaxGridY = 6,
    MaxGridZ = 7,
    SharedBytesPerBlock = 8,
    ConstantBytes = 9,
    WarpSize = 10,
    RegistersPerBlock = 12,
    ClockKhz = 13,
    Processors = 16,
    Integrated = 18,
    Ecc = 32,
    PciBus = 33,
    PciDevice = 34,
    MemoryClockKhz = 36,
    MemoryBusBits = 37,
    L2Bytes = 38,
    MaxThreadsPerProcessor = 39,
    CopyEngines = 40,
    PciDomain = 50,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    SharedBytesPerProcessor = 81,
    RegistersPerProcessor = 82,
    ManagedMemory = 83,
    ConcurrentManagedAccess = 89,
    CooperativeLaunch = 95,
    MaxSharedBytesPerBlock = 97,
    VirtualMemory = 102,
    MaxBlocksPerProcessor = 106,
    MemoryPools = 115,
    ClusterLaunch = 120,
}

/// One side of a `CUDA_MEMCPY2D`.
#[derive(Default)]
#[repr(C)]
pub struct CopyEndpoint {
    pub x_bytes: usize,
    pub y: usize,
    pub memory_type: c_uint,
    pub host: Handle,
    pub device: Handle,
    pub array: Handle,
    pub pitch: usize,
}

#[repr(C)]
pub struct Copy2d {
    pub from: CopyEndpoint,
    pub to: CopyEndpoint,
    pub width: usize,
    pub height: usize,
}

pub const LAUNCH_COOPERATIVE: c_int = 2;

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`, which graphs can capture from this driver version on.
pub const LAUNCH_OVERLAPS: c_int = 6;
pub const FIRST_VERSION_TO_CAPTURE_OVERLAPS: c_int = 12030;

#[repr(C)]
pub struct LaunchAttribute {
    pub id: c_int,
    pub value: [u64; 8],
}

#[repr(C)]
pub struct LaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Handle,
    pub attributes: *const LaunchAttribute,
    pub attribute_count: c_uint,
}

function_table! {
    /// A `CUdevice` is its ordinal.
    pub struct Cuda {
        fn device_name(name: *mut c_char, capacity: c_int, device: c_int) -> c_int = "cuDeviceGetName";
        fn device_uuid(uuid: *mut [u8; 16], device: c_int) -> c_int = "cuDeviceGetUuid_v2";
        fn device_memory(bytes: *mut usize, device: c_int) -> c_int = "cuDeviceTotalMem_v2";
        fn device_attribute(value: *mut c_int, attribute: Attribute, device: c_int) -> c_int = "cuDeviceGetAttribute";
        fn primary_context(context: *mut Handle, device: c_int) -> c_int = "cuDevicePrimaryCtxRetain";
        fn current_context(context: *mut Handle) -> c_int = "cuCtxGetCurrent";
        fn set_current_context(context: Handle) -> c_int = "cuCtxSetCurrent";
        fn current_device(device: *mut c_int) -> c_int = "cuCtxGetDevice";
        fn enable_peer_access(peer: Handle, flags: c_uint) -> c_int = "cuCtxEnablePeerAccess";
        fn disable_peer_access(peer: Handle) -> c_int = "cuCtxDisablePeerAccess";
        fn pointer_attributes(count: c_uint, attributes: *const c_int, values: *const *mut c_void, address: Handle) -> c_int = "cuPointerGetAttributes";
        fn copy(to: Handle, from: Handle, bytes: usize, stream: Handle) -> c_int = "cuMemcpyAsync";
        fn copy_rows(copy: *const Copy2d, stream: Handle) -> c_int = "cuMemcpy2DAsync_v2";
        fn stream_id(stream: Handle, id: *mut u64) -> c_int = "cuStreamGetId";
        fn stream_context(stream: Handle, context: *mut Handle) -> c_int = "cuStreamGetCtx";
        fn launch(config: *const LaunchConfig, function: Handle, arguments: *const *const u8, extra: Handle) -> c_int = "cuLaunchKernelEx";
        fn encode_tensor_map(
            map: *mut TensorMap, data_type: c_int, rank: c_uint, address: Handle, lens: *const u64, strides: *const u64,
            box_lens: *const u32, steps: *const u32, interleave: c_int, swizzle: c_int, promotion: c_int, fill: c_int
        ) -> c_int = "cuTensorMapEncodeTiled";
        fn set_function_attribute(function: Handle, attribute: c_int, value: c_int) -> c_int = "cuFuncSetAttribute";
    }
}

/// The `CUtensorMapDataType` that moves elements of 1, 2 and 4 bytes.
pub const TENSOR_MAP_TYPES: [c_int; 3] = [0, 1, 2];
pub const TENSOR_MAP_SWIZZLE_128: c_int = 3;
pub const TENSOR_MAP_PROMOTE_128: c_int = 2;

#[derive(Default)]
#[repr(C, align(64))]
pub struct TensorMap(pub [u64; 16]);

function_table! {
    /// Drivers have it from CUDA 12.4 on.
    pub struct ParamInfo {
        fn argument(function: Handle, index: usize, offset: *mut usize, bytes: *mut usize) -> c_int = "cuFuncGetParamInfo";
    }
}
