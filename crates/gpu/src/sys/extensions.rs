//! The functions that only a program's own calls need. A driver that lacks some still runs the libraries.

use std::ffi::{c_int, c_uint, c_void};

use anyroc_core::error::Result;

use super::graphs::{CaptureInto, ExternalRecord, GraphApi, TypedEdges};
use super::{Dialect, Handle, Library, function_table};

pub const JIT_MAX_REGISTERS: c_int = 0;
pub const JIT_ERROR_LOG: c_int = 5;
pub const JIT_ERROR_LOG_BYTES: c_int = 6;

/// A table, or why the driver does not have it.
pub struct Optional<T>(pub Result<T>);

impl<T> Optional<T> {
    pub fn get(&self) -> Result<&T> {
        self.0.as_ref().map_err(Clone::clone)
    }
}

pub struct Extensions {
    pub graphs: Optional<GraphApi>,
    pub capture_into: Optional<CaptureInto>,
    pub external_record: Optional<ExternalRecord>,
    pub typed_edges: Optional<TypedEdges>,
    pub pools: Optional<PoolApi>,
    pub virtual_memory: Optional<VirtualApi>,
    pub limits: Optional<LimitApi>,
    pub schedule: Optional<ScheduleApi>,
    pub jit: Optional<JitApi>,
}

impl Extensions {
    pub fn load(library: &Library, dialect: Dialect) -> Self {
        Self {
            graphs: Optional(GraphApi::load(library, dialect)),
            capture_into: Optional(CaptureInto::load(library, dialect)),
            external_record: Optional(ExternalRecord::load(library, dialect)),
            typed_edges: Optional(TypedEdges::load(library, dialect)),
            pools: Optional(PoolApi::load(library, dialect)),
            virtual_memory: Optional(VirtualApi::load(library, dialect)),
            limits: Optional(LimitApi::load(library, dialect)),
            schedule: Optional(ScheduleApi::load(library, dialect)),
            jit: Optional(JitApi::load(library, dialect)),
        }
    }
}

#[repr(C)]
pub struct AccessRule {
    location_type: c_int,
    ordinal: c_int,
    access: c_int,
}

impl AccessRule {
    pub fn new(ordinal: usize, access: c_int) -> Self {
        Self { location_type: 1, ordinal: ordinal as c_int, access }
    }
}

#[repr(C)]
pub struct PhysicalProperties {
    allocation_type: c_int,
    handle_types: c_int,
    location_type: c_int,
    ordinal: c_int,
    reserved: [u64; 2],
}

impl PhysicalProperties {
    pub fn on_device(ordinal: usize) -> Self {
        Self { allocation_type: 1, handle_types: 0, location_type: 1, ordinal: ordinal as c_int, reserved: [0; 2] }
    }
}

function_table! {
    pub struct PoolApi {
        fn default_pool(pool: *mut Handle, device: c_int) -> c_int = "cuDeviceGetDefaultMemPool" | "hipDeviceGetDefaultMemPool";
        fn destroy(pool: Handle) -> c_int = "cuMemPoolDestroy" | "hipMemPoolDestroy";
        fn attribute(pool: Handle, attribute: c_int, value: *mut c_void) -> c_int = "cuMemPoolGetAttribute" | "hipMemPoolGetAttribute";
        fn set_access(pool: Handle, rules: *const AccessRule, count: usize) -> c_int = "cuMemPoolSetAccess" | "hipMemPoolSetAccess";
        fn graph_attribute(device: c_int, attribute: c_int, value: *mut c_void) -> c_int = "cuDeviceGetGraphMemAttribute" | "hipDeviceGetGraphMemAttribute";
        fn set_graph_attribute(device: c_int, attribute: c_int, value: *mut c_void) -> c_int = "cuDeviceSetGraphMemAttribute" | "hipDeviceSetGraphMemAttribute";
        fn trim_graphs(device: c_int) -> c_int = "cuDeviceGraphMemTrim" | "hipDeviceGraphMemTrim";
    }
}

function_table! {
    pub struct VirtualApi {
        fn granularity(bytes: *mut usize, properties: *const PhysicalProperties, option: c_int) -> c_int = "cuMemGetAllocationGranularity" | "hipMemGetAllocationGranularity";
        fn create(memory: *mut Handle, bytes: usize, properties: *const PhysicalProperties, flags: u64) -> c_int = "cuMemCreate" | "hipMemCreate";
        fn release(memory: Handle) -> c_int = "cuMemRelease" | "hipMemRelease";
        fn reserve(address: *mut Handle, bytes: usize, alignment: usize, hint: Handle, flags: u64) -> c_int = "cuMemAddressReserve" | "hipMemAddressReserve";
        fn unreserve(address: Handle, bytes: usize) -> c_int = "cuMemAddressFree" | "hipMemAddressFree";
        fn map(address: Handle, bytes: usize, offset: usize, memory: Handle, flags: u64) -> c_int = "cuMemMap" | "hipMemMap";
        fn unmap(address: Handle, bytes: usize) -> c_int = "cuMemUnmap" | "hipMemUnmap";
        fn set_access(address: Handle, bytes: usize, rules: *const AccessRule, count: usize) -> c_int = "cuMemSetAccess" | "hipMemSetAccess";
    }
}

function_table! {
    pub struct LimitApi {
        fn limit(bytes: *mut usize, limit: c_int) -> c_int = "cuCtxGetLimit" | "hipDeviceGetLimit";
        fn set_limit(limit: c_int, bytes: usize) -> c_int = "cuCtxSetLimit" | "hipDeviceSetLimit";
    }
}

function_table! {
    /// From CUDA 12.1 on.
    pub struct ScheduleApi {
        fn set_flags(flags: c_uint) -> c_int = "cuCtxSetFlags" | "hipSetDeviceFlags";
    }
}

function_table! {
    /// Loads PTX with options for the driver's compiler.
    pub struct JitApi {
        fn load_with(module: *mut Handle, image: *const c_void, count: c_uint, options: *mut c_int, values: *mut usize) -> c_int = "cuModuleLoadDataEx";
    }
}
