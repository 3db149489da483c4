//! The functions that build, read and update graphs. CUDA's are the versions that its drivers have had since 12.0.

use std::ffi::{c_int, c_uint, c_void};

use anyroc_core::device::HostFunction;

use super::runtime::PoolProperties;
use super::{Handle, function_table};

pub const UPDATE_FAILURE: c_int = 910;
pub const NODE_IS_COOPERATIVE: c_int = 2;
pub const SET_CAPTURE_DEPENDENCIES: c_uint = 1;
pub const EVENT_RECORD_EXTERNAL: c_uint = 1;

#[derive(Default)]
#[repr(C)]
pub struct HostNode {
    pub function: Option<HostFunction>,
    pub data: Handle,
}

#[derive(Default)]
#[repr(C)]
pub struct AllocationNode {
    pub pool: PoolProperties,
    pub access: Handle,
    pub access_count: usize,
    pub bytes: usize,
    pub address: Handle,
}

/// Its first word holds any attribute that we use.
#[derive(Default)]
#[repr(C)]
pub struct NodeAttribute(pub [u64; 8]);

function_table! {
    pub struct GraphApi {
        fn create(graph: *mut Handle, flags: c_uint) -> c_int = "cuGraphCreate" | "hipGraphCreate";
        fn duplicate(copy: *mut Handle, graph: Handle) -> c_int = "cuGraphClone" | "hipGraphClone";
        fn counterpart(found: *mut Handle, node: Handle, copy: Handle) -> c_int = "cuGraphNodeFindInClone" | "hipGraphNodeFindInClone";
        fn nodes(graph: Handle, nodes: *mut Handle, count: *mut usize) -> c_int = "cuGraphGetNodes" | "hipGraphGetNodes";
        fn edges(graph: Handle, from: *mut Handle, to: *mut Handle, count: *mut usize) -> c_int = "cuGraphGetEdges" | "hipGraphGetEdges";
        fn add_edges(graph: Handle, from: *const Handle, to: *const Handle, count: usize) -> c_int = "cuGraphAddDependencies" | "hipGraphAddDependencies";
        fn remove_edges(graph: Handle, from: *const Handle, to: *const Handle, count: usize) -> c_int = "cuGraphRemoveDependencies" | "hipGraphRemoveDependencies";
        fn kind(node: Handle, kind: *mut c_int) -> c_int = "cuGraphNodeGetType" | "hipGraphNodeGetType";
        fn remove(node: Handle) -> c_int = "cuGraphDestroyNode" | "hipGraphDestroyNode";
        fn attribute(node: Handle, id: c_int, value: *mut NodeAttribute) -> c_int = "cuGraphKernelNodeGetAttribute" | "hipGraphKernelNodeGetAttribute";
        fn set_attribute(node: Handle, id: c_int, value: *const NodeAttribute) -> c_int = "cuGraphKernelNodeSetAttribute" | "hipGraphKernelNodeSetAttribute";

        fn add_empty(node: *mut Handle, graph: Handle, after: *const Handle, count: usize) -> c_int = "cuGraphAddEmptyNode" | "hipGraphAddEmptyNode";
        fn add_host(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, call: *const HostNode) -> c_int = "cuGraphAddHostNode" | "hipGraphAddHostNode";
        fn host(node: Handle, call: *mut HostNode) -> c_int = "cuGraphHostNodeGetParams" | "hipGraphHostNodeGetParams";
        fn set_host(node: Handle, call: *const HostNode) -> c_int = "cuGraphHostNodeSetParams" | "hipGraphHostNodeSetParams";
        fn update_host(instance: Handle, node: Handle, call: *const HostNode) -> c_int = "cuGraphExecHostNodeSetParams" | "hipGraphExecHostNodeSetParams";
        fn add_child(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, child: Handle) -> c_int = "cuGraphAddChildGraphNode" | "hipGraphAddChildGraphNode";
        fn child(node: Handle, child: *mut Handle) -> c_int = "cuGraphChildGraphNodeGetGraph" | "hipGraphChildGraphNodeGetGraph";
        fn update_child(instance: Handle, node: Handle, child: Handle) -> c_int = "cuGraphExecChildGraphNodeSetParams" | "hipGraphExecChildGraphNodeSetParams";
        fn add_wait(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, event: Handle) -> c_int = "cuGraphAddEventWaitNode" | "hipGraphAddEventWaitNode";
        fn wait(node: Handle, event: *mut Handle) -> c_int = "cuGraphEventWaitNodeGetEvent" | "hipGraphEventWaitNodeGetEvent";
        fn set_wait(node: Handle, event: Handle) -> c_int = "cuGraphEventWaitNodeSetEvent" | "hipGraphEventWaitNodeSetEvent";
        fn update_wait(instance: Handle, node: Handle, event: Handle) -> c_int = "cuGraphExecEventWaitNodeSetEvent" | "hipGraphExecEventWaitNodeSetEvent";
        fn add_record(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, event: Handle) -> c_int = "cuGraphAddEventRecordNode" | "hipGraphAddEventRecordNode";
        fn record(node: Handle, event: *mut Handle) -> c_int = "cuGraphEventRecordNodeGetEvent" | "hipGraphEventRecordNodeGetEvent";
        fn set_record(node: Handle, event: Handle) -> c_int = "cuGraphEventRecordNodeSetEvent" | "hipGraphEventRecordNodeSetEvent";
        fn update_record(instance: Handle, node: Handle, event: Handle) -> c_int = "cuGraphExecEventRecordNodeSetEvent" | "hipGraphExecEventRecordNodeSetEvent";
        fn add_allocation(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, block: *mut AllocationNode) -> c_int = "cuGraphAddMemAllocNode" | "hipGraphAddMemAllocNode";
        fn allocation(node: Handle, block: *mut AllocationNode) -> c_int = "cuGraphMemAllocNodeGetParams" | "hipGraphMemAllocNodeGetParams";
        fn add_free(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, address: Handle) -> c_int = "cuGraphAddMemFreeNode" | "hipGraphAddMemFreeNode";
        fn free(node: Handle, address: *mut c_void) -> c_int = "cuGraphMemFreeNodeGetParams" | "hipGraphMemFreeNodeGetParams";

        fn upload(instance: Handle, stream: Handle) -> c_int = "cuGraphUpload" | "hipGraphUpload";
        fn update(instance: Handle, graph: Handle, node: *mut Handle, reason: *mut c_int) -> c_int = "cuGraphExecUpdate" | "hipGraphExecUpdate";
        fn is_enabled(instance: Handle, node: Handle, is_enabled: *mut c_uint) -> c_int = "cuGraphNodeGetEnabled" | "hipGraphNodeGetEnabled";
        fn set_enabled(instance: Handle, node: Handle, is_enabled: c_uint) -> c_int = "cuGraphNodeSetEnabled" | "hipGraphNodeSetEnabled";

        fn frontier(
            stream: Handle, status: *mut c_int, id: *mut u64, graph: *mut Handle, nodes: *mut *const Handle, count: *mut usize
        ) -> c_int = "cuStreamGetCaptureInfo_v2" | "hipStreamGetCaptureInfo_v2";
        fn set_frontier(stream: Handle, nodes: *mut Handle, count: usize, flags: c_uint) -> c_int = "cuStreamUpdateCaptureDependencies" | "hipStreamUpdateCaptureDependencies";
    }
}

function_table! {
    /// From CUDA 12.3 and ROCm 6.1 on.
    pub struct CaptureInto {
        fn begin(
            stream: Handle, graph: Handle, after: *const Handle, edges: Handle, count: usize, mode: c_int
        ) -> c_int = "cuStreamBeginCaptureToGraph" | "hipStreamBeginCaptureToGraph";
    }
}

function_table! {
    /// From ROCm 6.4 on.
    pub struct ExternalRecord {
        fn record(event: Handle, stream: Handle, flags: c_uint) -> c_int = "cuEventRecordWithFlags" | "hipEventRecordWithFlags";
    }
}

function_table! {
    /// From CUDA 12.3 on, where the plain calls refuse the edges of kernels that overlap.
    pub struct TypedEdges {
        fn edges(graph: Handle, from: *mut Handle, to: *mut Handle, types: *mut u64, count: *mut usize) -> c_int = "cuGraphGetEdges_v2";
    }
}
