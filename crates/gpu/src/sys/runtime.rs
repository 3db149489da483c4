//! The functions that CUDA's driver and the HIP runtime have with the same signature. Their flags and error numbers agree.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use anyroc_core::error::{Error, ErrorKind, Result};

use super::{Handle, function_table};
use anyroc_core::device::HostFunction;

pub const NOT_READY: c_int = 600;
const ILLEGAL_ADDRESS: u32 = 700;
const LAUNCH_FAILURE: u32 = 719;

pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_BLOCKING_SYNC: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const EVENT_WAIT_EXTERNAL: c_uint = 1;
pub const HOST_PORTABLE_AND_MAPPED: c_uint = 3;
pub const ATTACH_GLOBAL: c_uint = 1;
pub const CAPTURE_INVALIDATED: c_int = 2;
pub const GRAPH_FREES_ON_LAUNCH: u64 = 1;
pub const FUNCTION_MAX_THREADS: c_int = 0;
pub const FUNCTION_STATIC_SHARED_BYTES: c_int = 1;
pub const LAUNCH_BUFFER: usize = 1;
pub const LAUNCH_BUFFER_SIZE: usize = 2;
pub const POOL_RELEASE_THRESHOLD: c_int = 4;

#[derive(Default)]
#[repr(C)]
pub struct PoolProperties {
    allocation_type: c_int,
    handle_types: c_int,
    location_type: c_int,
    ordinal: c_int,
    security: usize,
    pub max_bytes: usize,
    reserved: [u64; 7],
}

impl PoolProperties {
    pub fn on_device(ordinal: c_int) -> Self {
        Self { allocation_type: 1, location_type: 1, ordinal, ..Self::default() }
    }
}

function_table! {
    /// CUDA 13's header gives `prefetch`, `advise`, `capture_info` and `event_elapsed` later versions, and its driver
    /// keeps the symbols of these.
    pub struct Runtime {
        fn init(flags: c_uint) -> c_int = "cuInit" | "hipInit";
        fn error_string(code: c_int, text: *mut *const c_char) -> c_int = "cuGetErrorString" | "hipDrvGetErrorString";
        fn driver_version(version: *mut c_int) -> c_int = "cuDriverGetVersion" | "hipDriverGetVersion";
        fn device_count(count: *mut c_int) -> c_int = "cuDeviceGetCount" | "hipGetDeviceCount";
        fn can_access_peer(can: *mut c_int, device: c_int, peer: c_int) -> c_int = "cuDeviceCanAccessPeer" | "hipDeviceCanAccessPeer";
        fn synchronize() -> c_int = "cuCtxSynchronize" | "hipDeviceSynchronize";

        fn memory_info(free: *mut usize, total: *mut usize) -> c_int = "cuMemGetInfo_v2" | "hipMemGetInfo";
        fn allocate(address: *mut Handle, bytes: usize) -> c_int = "cuMemAlloc_v2" | "hipMalloc";
        fn allocate_pinned(address: *mut Handle, bytes: usize, flags: c_uint) -> c_int = "cuMemHostAlloc" | "hipHostMalloc";
        fn allocate_managed(address: *mut Handle, bytes: usize, flags: c_uint) -> c_int = "cuMemAllocManaged" | "hipMallocManaged";
        fn free(address: Handle) -> c_int = "cuMemFree_v2" | "hipFree";
        fn free_pinned(address: Handle) -> c_int = "cuMemFreeHost" | "hipHostFree";
        fn allocate_on(address: *mut Handle, bytes: usize, stream: Handle) -> c_int = "cuMemAllocAsync" | "hipMallocAsync";
        fn register(address: Handle, bytes: usize, flags: c_uint) -> c_int = "cuMemHostRegister_v2" | "hipHostRegister";
        fn unregister(address: Handle) -> c_int = "cuMemHostUnregister" | "hipHostUnregister";
        fn mapped_address(mapped: *mut Handle, address: Handle, flags: c_uint) -> c_int = "cuMemHostGetDevicePointer_v2" | "hipHostGetDevicePointer";
        fn prefetch(address: Handle, bytes: usize, device: c_int, stream: Handle) -> c_int = "cuMemPrefetchAsync" | "hipMemPrefetchAsync";
        fn advise(address: Handle, bytes: usize, advice: c_int, device: c_int) -> c_int = "cuMemAdvise" | "hipMemAdvise";
        fn set_8(to: Handle, value: u8, count: usize, stream: Handle) -> c_int = "cuMemsetD8Async" | "hipMemsetD8Async";
        fn set_16(to: Handle, value: u16, count: usize, stream: Handle) -> c_int = "cuMemsetD16Async" | "hipMemsetD16Async";
        fn set_32(to: Handle, value: c_int, count: usize, stream: Handle) -> c_int = "cuMemsetD32Async" | "hipMemsetD32Async";
        /// CUDA takes the value as a byte, in the same register.
        fn set_rows(to: Handle, pitch: usize, value: c_int, width: usize, height: usize, stream: Handle) -> c_int = "cuMemsetD2D8Async" | "hipMemset2DAsync";

        fn pool_create(pool: *mut Handle, properties: *const PoolProperties) -> c_int = "cuMemPoolCreate" | "hipMemPoolCreate";
        fn pool_set(pool: Handle, attribute: c_int, value: *mut c_void) -> c_int = "cuMemPoolSetAttribute" | "hipMemPoolSetAttribute";
        fn pool_trim(pool: Handle, bytes_to_keep: usize) -> c_int = "cuMemPoolTrimTo" | "hipMemPoolTrimTo";
        fn pool_allocate(address: *mut Handle, bytes: usize, pool: Handle, stream: Handle) -> c_int = "cuMemAllocFromPoolAsync" | "hipMallocFromPoolAsync";
        fn pool_free(address: Handle, stream: Handle) -> c_int = "cuMemFreeAsync" | "hipFreeAsync";

        fn stream_priorities(least: *mut c_int, greatest: *mut c_int) -> c_int = "cuCtxGetStreamPriorityRange" | "hipDeviceGetStreamPriorityRange";
        fn stream_create(stream: *mut Handle, flags: c_uint, priority: c_int) -> c_int = "cuStreamCreateWithPriority" | "hipStreamCreateWithPriority";
        fn stream_destroy(stream: Handle) -> c_int = "cuStreamDestroy_v2" | "hipStreamDestroy";
        fn stream_flags(stream: Handle, flags: *mut c_uint) -> c_int = "cuStreamGetFlags" | "hipStreamGetFlags";
        fn stream_priority(stream: Handle, priority: *mut c_int) -> c_int = "cuStreamGetPriority" | "hipStreamGetPriority";
        fn stream_synchronize(stream: Handle) -> c_int = "cuStreamSynchronize" | "hipStreamSynchronize";
        fn stream_query(stream: Handle) -> c_int = "cuStreamQuery" | "hipStreamQuery";
        fn stream_capture_status(stream: Handle, status: *mut c_int) -> c_int = "cuStreamIsCapturing" | "hipStreamIsCapturing";
        fn stream_wait(stream: Handle, event: Handle, flags: c_uint) -> c_int = "cuStreamWaitEvent" | "hipStreamWaitEvent";
        fn call_host(stream: Handle, function: HostFunction, data: Handle) -> c_int = "cuLaunchHostFunc" | "hipLaunchHostFunc";

        fn begin_capture(stream: Handle, mode: c_int) -> c_int = "cuStreamBeginCapture_v2" | "hipStreamBeginCapture";
        fn end_capture(stream: Handle, graph: *mut Handle) -> c_int = "cuStreamEndCapture" | "hipStreamEndCapture";
        fn capture_info(stream: Handle, status: *mut c_int, id: *mut u64) -> c_int = "cuStreamGetCaptureInfo" | "hipStreamGetCaptureInfo";
        fn exchange_capture_mode(mode: *mut c_int) -> c_int = "cuThreadExchangeStreamCaptureMode" | "hipThreadExchangeStreamCaptureMode";
        fn graph_instantiate(instance: *mut Handle, graph: Handle, flags: u64) -> c_int = "cuGraphInstantiateWithFlags" | "hipGraphInstantiateWithFlags";
        fn graph_launch(instance: Handle, stream: Handle) -> c_int = "cuGraphLaunch" | "hipGraphLaunch";
        fn graph_destroy(graph: Handle) -> c_int = "cuGraphDestroy" | "hipGraphDestroy";
        fn instance_destroy(instance: Handle) -> c_int = "cuGraphExecDestroy" | "hipGraphExecDestroy";

        fn event_create(event: *mut Handle, flags: c_uint) -> c_int = "cuEventCreate" | "hipEventCreateWithFlags";
        fn event_destroy(event: Handle) -> c_int = "cuEventDestroy_v2" | "hipEventDestroy";
        fn event_record(event: Handle, stream: Handle) -> c_int = "cuEventRecord" | "hipEventRecord";
        fn event_synchronize(event: Handle) -> c_int = "cuEventSynchronize" | "hipEventSynchronize";
        fn event_query(event: Handle) -> c_int = "cuEventQuery" | "hipEventQuery";
        fn event_elapsed(milliseconds: *mut f32, start: Handle, stop: Handle) -> c_int = "cuEventElapsedTime" | "hipEventElapsedTime";

        fn module_load(module: *mut Handle, image: *const c_void) -> c_int = "cuModuleLoadData" | "hipModuleLoadData";
        fn module_function(function: *mut Handle, module: Handle, name: *const c_char) -> c_int = "cuModuleGetFunction" | "hipModuleGetFunction";
        fn module_global(address: *mut Handle, bytes: *mut usize, module: Handle, name: *const c_char) -> c_int = "cuModuleGetGlobal_v2" | "hipModuleGetGlobal";
        fn module_unload(module: Handle) -> c_int = "cuModuleUnload" | "hipModuleUnload";
        fn function_attribute(value: *mut c_int, attribute: c_int, function: Handle) -> c_int = "cuFuncGetAttribute" | "hipFuncGetAttribute";
        fn resident_blocks(
            blocks: *mut c_int, function: Handle, threads: c_int, shared_bytes: usize
        ) -> c_int = "cuOccupancyMaxActiveBlocksPerMultiprocessor" | "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor";
        fn launch(
            function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint,
            shared_bytes: c_uint, stream: Handle, arguments: *mut *mut c_void, extra: *mut *mut c_void
        ) -> c_int = "cuLaunchKernel" | "hipModuleLaunchKernel";
        fn launch_cooperative(
            function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint,
            shared_bytes: c_uint, stream: Handle, arguments: *mut *mut c_void
        ) -> c_int = "cuLaunchCooperativeKernel" | "hipModuleLaunchCooperativeKernel";
    }
}

impl Runtime {
    pub fn check(&self, code: c_int) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(self.error(code)) }
    }

    /// Checks a call that writes one result.
    pub fn get<T: Default>(&self, call: impl FnOnce(&mut T) -> c_int) -> Result<T> {
        let mut result = T::default();
        self.check(call(&mut result)).map(|()| result)
    }

    #[cold]
    fn error(&self, code: c_int) -> Error {
        let kind = match code {
            1 => ErrorKind::InvalidValue,
            2 => ErrorKind::OutOfMemory,
            100 => ErrorKind::NoDevice,
            400 => ErrorKind::InvalidHandle,
            // CUDA tells apart more faults: a misaligned address or a wrong address space, and a bad stack, instruction or jump.
            716 | 717 => ErrorKind::Hip(ILLEGAL_ADDRESS),
            714 | 715 | 718 => ErrorKind::Hip(LAUNCH_FAILURE),
            801 => ErrorKind::Unsupported,
            _ => ErrorKind::Hip(code as u32),
        };
        let mut text = std::ptr::null();
        // SAFETY: the call writes null or the address of a static C string.
        let text = unsafe {
            (self.error_string)(code, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        Error::new(kind, format_args!("the GPU driver says \"{}\" ({code})", text.to_string_lossy()))
    }
}
