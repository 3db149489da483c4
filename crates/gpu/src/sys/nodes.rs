//! Kernel, copy and fill nodes, whose structs differ between the vendors.

use std::ffi::{c_int, c_uint};

use super::{Handle, function_table};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct CudaKernel {
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub arguments: Handle,
    pub extra: Handle,
}

/// One side of a `CUDA_MEMCPY3D`.
#[derive(Default)]
#[repr(C)]
pub struct CudaEndpoint {
    pub position: [usize; 3],
    pub level: usize,
    pub memory_type: c_uint,
    pub host: Handle,
    pub device: Handle,
    pub array: Handle,
    pub reserved: Handle,
    pub pitch: usize,
    pub slice_rows: usize,
}

#[derive(Default)]
#[repr(C)]
pub struct CudaCopy {
    pub from: CudaEndpoint,
    pub to: CudaEndpoint,
    pub extent: [usize; 3],
}

#[derive(Default)]
#[repr(C)]
pub struct CudaFill {
    pub address: Handle,
    pub pitch: usize,
    pub value: c_uint,
    pub element_bytes: c_uint,
    pub count: usize,
    pub height: usize,
}

function_table! {
    pub struct CudaNodes {
        fn add_kernel(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, kernel: *const CudaKernel) -> c_int = "cuGraphAddKernelNode";
        fn kernel(node: Handle, kernel: *mut CudaKernel) -> c_int = "cuGraphKernelNodeGetParams";
        fn set_kernel(node: Handle, kernel: *const CudaKernel) -> c_int = "cuGraphKernelNodeSetParams";
        fn update_kernel(instance: Handle, node: Handle, kernel: *const CudaKernel) -> c_int = "cuGraphExecKernelNodeSetParams";
        fn add_copy(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, copy: *const CudaCopy, context: Handle) -> c_int = "cuGraphAddMemcpyNode";
        fn copy(node: Handle, copy: *mut CudaCopy) -> c_int = "cuGraphMemcpyNodeGetParams";
        fn set_copy(node: Handle, copy: *const CudaCopy) -> c_int = "cuGraphMemcpyNodeSetParams";
        fn update_copy(instance: Handle, node: Handle, copy: *const CudaCopy, context: Handle) -> c_int = "cuGraphExecMemcpyNodeSetParams";
        fn add_fill(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, fill: *const CudaFill, context: Handle) -> c_int = "cuGraphAddMemsetNode";
        fn fill(node: Handle, fill: *mut CudaFill) -> c_int = "cuGraphMemsetNodeGetParams";
        fn set_fill(node: Handle, fill: *const CudaFill) -> c_int = "cuGraphMemsetNodeSetParams";
        fn update_fill(instance: Handle, node: Handle, fill: *const CudaFill, context: Handle) -> c_int = "cuGraphExecMemsetNodeSetParams";
    }
}

#[derive(Default)]
#[repr(C)]
pub struct HipKernel {
    pub block: [c_uint; 3],
    pub extra: Handle,
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub arguments: Handle,
    pub shared_bytes: c_uint,
}

/// One side of a `hipMemcpy3DParms`.
#[derive(Default)]
#[repr(C)]
pub struct HipEndpoint {
    pub array: Handle,
    pub position: [usize; 3],
    pub address: Handle,
    pub pitch: usize,
    pub width: usize,
    pub slice_rows: usize,
}

#[derive(Default)]
#[repr(C)]
pub struct HipCopy {
    pub from: HipEndpoint,
    pub to: HipEndpoint,
    pub extent: [usize; 3],
    pub kind: c_int,
}

#[derive(Default)]
#[repr(C)]
pub struct HipFill {
    pub address: Handle,
    pub element_bytes: c_uint,
    pub height: usize,
    pub pitch: usize,
    pub value: c_uint,
    pub count: usize,
}

function_table! {
    pub struct HipNodes {
        fn add_kernel(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, kernel: *const HipKernel) -> c_int = "hipGraphAddKernelNode";
        fn kernel(node: Handle, kernel: *mut HipKernel) -> c_int = "hipGraphKernelNodeGetParams";
        fn set_kernel(node: Handle, kernel: *const HipKernel) -> c_int = "hipGraphKernelNodeSetParams";
        fn update_kernel(instance: Handle, node: Handle, kernel: *const HipKernel) -> c_int = "hipGraphExecKernelNodeSetParams";
        fn add_copy(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, copy: *const HipCopy) -> c_int = "hipGraphAddMemcpyNode";
        fn copy(node: Handle, copy: *mut HipCopy) -> c_int = "hipGraphMemcpyNodeGetParams";
        fn set_copy(node: Handle, copy: *const HipCopy) -> c_int = "hipGraphMemcpyNodeSetParams";
        fn update_copy(instance: Handle, node: Handle, copy: *mut HipCopy) -> c_int = "hipGraphExecMemcpyNodeSetParams";
        fn add_linear(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize, to: Handle, from: Handle, bytes: usize, kind: c_int
        ) -> c_int = "hipGraphAddMemcpyNode1D";
        fn set_linear(node: Handle, to: Handle, from: Handle, bytes: usize, kind: c_int) -> c_int = "hipGraphMemcpyNodeSetParams1D";
        fn update_linear(instance: Handle, node: Handle, to: Handle, from: Handle, bytes: usize, kind: c_int) -> c_int = "hipGraphExecMemcpyNodeSetParams1D";
        fn add_fill(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, fill: *const HipFill) -> c_int = "hipGraphAddMemsetNode";
        fn fill(node: Handle, fill: *mut HipFill) -> c_int = "hipGraphMemsetNodeGetParams";
        fn set_fill(node: Handle, fill: *const HipFill) -> c_int = "hipGraphMemsetNodeSetParams";
        fn update_fill(instance: Handle, node: Handle, fill: *const HipFill) -> c_int = "hipGraphExecMemsetNodeSetParams";
    }
}
