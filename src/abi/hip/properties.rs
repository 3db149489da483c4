//! HIP's record of a device, filled from the back end's [`Properties`].

use anyroc_core::device::Properties;
use bytemuck::Zeroable;

use crate::abi::prelude::*;
use crate::handles::registry;

/// All the bits of `hipDeviceArch_t` but those for surfaces and dynamic parallelism.
const LANGUAGE_FEATURES: c_uint = 0xbfff;

#[derive(Zeroable)]
#[repr(C)]
pub struct hipUUID {
    bytes: [c_char; 16],
}

/// Bit fields, which the header spells out by hand. They describe the kernel language, so are 0 unless
/// `hipcc` has built the program.
///
/// cbindgen:ignore
#[derive(Zeroable)]
#[repr(transparent)]
pub struct hipDeviceArch_t(c_uint);

/// What a device says of itself. Fields about features that this library lacks, such as textures, are 0.
#[derive(Zeroable)]
#[repr(C)]
pub struct hipDeviceProp_tR0600 {
    pub name: [c_char; 256],
    pub uuid: hipUUID,
    pub luid: [c_char; 8],
    pub luidDeviceNodeMask: c_uint,
    pub totalGlobalMem: usize,
    pub sharedMemPerBlock: usize,
    pub regsPerBlock: c_int,
    pub warpSize: c_int,
    pub memPitch: usize,
    pub maxThreadsPerBlock: c_int,
    pub maxThreadsDim: [c_int; 3],
    pub maxGridSize: [c_int; 3],
    pub clockRate: c_int,
    pub totalConstMem: usize,
    pub major: c_int,
    pub minor: c_int,
    pub textureAlignment: usize,
    pub texturePitchAlignment: usize,
    pub deviceOverlap: c_int,
    pub multiProcessorCount: c_int,
    pub kernelExecTimeoutEnabled: c_int,
    pub integrated: c_int,
    pub canMapHostMemory: c_int,
    pub computeMode: c_int,
    pub maxTexture1D: c_int,
    pub maxTexture1DMipmap: c_int,
    pub maxTexture1DLinear: c_int,
    pub maxTexture2D: [c_int; 2],
    pub maxTexture2DMipmap: [c_int; 2],
    pub maxTexture2DLinear: [c_int; 3],
    pub maxTexture2DGather: [c_int; 2],
    pub maxTexture3D: [c_int; 3],
    pub maxTexture3DAlt: [c_int; 3],
    pub maxTextureCubemap: c_int,
    pub maxTexture1DLayered: [c_int; 2],
    pub maxTexture2DLayered: [c_int; 3],
    pub maxTextureCubemapLayered: [c_int; 2],
    pub maxSurface1D: c_int,
    pub maxSurface2D: [c_int; 2],
    pub maxSurface3D: [c_int; 3],
    pub maxSurface1DLayered: [c_int; 2],
    pub maxSurface2DLayered: [c_int; 3],
    pub maxSurfaceCubemap: c_int,
    pub maxSurfaceCubemapLayered: [c_int; 2],
    pub surfaceAlignment: usize,
    pub concurrentKernels: c_int,
    pub ECCEnabled: c_int,
    pub pciBusID: c_int,
    pub pciDeviceID: c_int,
    pub pciDomainID: c_int,
    pub tccDriver: c_int,
    pub asyncEngineCount: c_int,
    pub unifiedAddressing: c_int,
    pub memoryClockRate: c_int,
    pub memoryBusWidth: c_int,
    pub l2CacheSize: c_int,
    pub persistingL2CacheMaxSize: c_int,
    pub maxThreadsPerMultiProcessor: c_int,
    pub streamPrioritiesSupported: c_int,
    pub globalL1CacheSupported: c_int,
    pub localL1CacheSupported: c_int,
    pub sharedMemPerMultiprocessor: usize,
    pub regsPerMultiprocessor: c_int,
    pub managedMemory: c_int,
    pub isMultiGpuBoard: c_int,
    pub multiGpuBoardGroupID: c_int,
    pub hostNativeAtomicSupported: c_int,
    pub singleToDoublePrecisionPerfRatio: c_int,
    pub pageableMemoryAccess: c_int,
    pub concurrentManagedAccess: c_int,
    pub computePreemptionSupported: c_int,
    pub canUseHostPointerForRegisteredMem: c_int,
    pub cooperativeLaunch: c_int,
    pub cooperativeMultiDeviceLaunch: c_int,
    pub sharedMemPerBlockOptin: usize,
    pub pageableMemoryAccessUsesHostPageTables: c_int,
    pub directManagedMemAccessFromHost: c_int,
    pub maxBlocksPerMultiProcessor: c_int,
    pub accessPolicyMaxWindowSize: c_int,
    pub reservedSharedMemPerBlock: usize,
    pub hostRegisterSupported: c_int,
    pub sparseHipArraySupported: c_int,
    pub hostRegisterReadOnlySupported: c_int,
    pub timelineSemaphoreInteropSupported: c_int,
    pub memoryPoolsSupported: c_int,
    pub gpuDirectRDMASupported: c_int,
    pub gpuDirectRDMAFlushWritesOptions: c_uint,
    pub gpuDirectRDMAWritesOrdering: c_int,
    pub memoryPoolSupportedHandleTypes: c_uint,
    pub deferredMappingHipArraySupported: c_int,
    pub ipcEventSupported: c_int,
    pub clusterLaunch: c_int,
    pub unifiedFunctionPointers: c_int,
    pub reserved: [c_int; 63],
    pub hipReserved: [c_int; 32],
    pub gcnArchName: [c_char; 256],
    pub maxSharedMemoryPerMultiProcessor: usize,
    pub clockInstructionRate: c_int,
    pub arch: hipDeviceArch_t,
    pub hdpMemFlushCntl: *mut c_uint,
    pub hdpRegFlushCntl: *mut c_uint,
    pub cooperativeMultiDeviceUnmatchedFunc: c_int,
    pub cooperativeMultiDeviceUnmatchedGridDim: c_int,
    pub cooperativeMultiDeviceUnmatchedBlockDim: c_int,
    pub cooperativeMultiDeviceUnmatchedSharedMem: c_int,
    pub isLargeBar: c_int,
    pub asicRevision: c_int,
}

impl From<Properties> for hipDeviceProp_tR0600 {
    fn from(device: Properties) -> Self {
        Self {
            name: text(&device.name),
            gcnArchName: text(&device.architecture),
            uuid: hipUUID { bytes: device.uuid.map(|byte| byte as c_char) },
            major: device.capability[0],
            minor: device.capability[1],
            pciDomainID: device.pci[0],
            pciBusID: device.pci[1],
            pciDeviceID: device.pci[2],
            integrated: device.integrated.into(),
            hostNativeAtomicSupported: crate::backend::active().is_ok_and(|backend| backend.name() == "cpu").into(),
            ECCEnabled: device.ecc.into(),
            managedMemory: device.managed_memory.into(),
            concurrentManagedAccess: device.concurrent_managed_access.into(),
            memoryPoolsSupported: device.memory_pools.into(),
            cooperativeLaunch: device.cooperative_launch.into(),
            arch: hipDeviceArch_t(if registry::has_retargeted_code() { LANGUAGE_FEATURES } else { 0 }),

            multiProcessorCount: device.sm_count,
            clockRate: device.clock_khz,
            clockInstructionRate: device.clock_khz,
            warpSize: device.wave_size,
            maxThreadsPerBlock: device.max_threads_per_block,
            maxThreadsPerMultiProcessor: device.max_threads_per_sm,
            maxBlocksPerMultiProcessor: device.max_blocks_per_sm,
            maxThreadsDim: device.max_block,
            maxGridSize: device.max_grid,
            regsPerBlock: device.registers_per_block,
            regsPerMultiprocessor: device.registers_per_sm,
            asyncEngineCount: device.copy_engines,
            deviceOverlap: (device.copy_engines > 0).into(),
            concurrentKernels: (device.copy_engines > 0).into(),

            totalGlobalMem: device.memory_bytes,
            memoryClockRate: device.memory_clock_khz,
            memoryBusWidth: device.memory_bus_bits,
            l2CacheSize: device.l2_bytes.try_into().unwrap_or(c_int::MAX),
            totalConstMem: device.constant_bytes,
            sharedMemPerBlock: device.shared_bytes_per_block,
            sharedMemPerBlockOptin: device.max_shared_bytes_per_block,
            sharedMemPerMultiprocessor: device.shared_bytes_per_sm,
            maxSharedMemoryPerMultiProcessor: device.shared_bytes_per_sm,

            // Every back end promises these.
            memPitch: c_int::MAX as usize,
            canMapHostMemory: 1,
            hostRegisterSupported: 1,
            unifiedAddressing: 1,
            streamPrioritiesSupported: 1,
            ..Zeroable::zeroed()
        }
    }
}

fn text<const N: usize>(text: &str) -> [c_char; N] {
    let mut array = [0; N];
    array[..N - 1].iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte as c_char);
    array
}
