//! AMD's own MIOpen: what its convolutions need. In each direction `a` and `b` are the inputs.

use std::ffi::{c_char, c_int};

use super::{Handle, function_table};

pub const ALLOC_FAILED: c_int = 4;

pub const HALF: c_int = 0;
pub const FLOAT: c_int = 1;
pub const BFLOAT16: c_int = 5;

pub const NCHW: c_int = 0;
pub const NHWC: c_int = 1;
pub const NCDHW: c_int = 7;
pub const NDHWC: c_int = 8;

pub const CROSS_CORRELATION: c_int = 0;
pub const ATTRIBUTE_FP16_ALT: c_int = 0;

pub const GEMM: c_int = 0;
pub const DIRECT: c_int = 1;
pub const FFT: c_int = 2;
pub const WINOGRAD: c_int = 3;
pub const IMPLICIT_GEMM: c_int = 5;

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Solution {
    pub milliseconds: f32,
    pub workspace_bytes: usize,
    pub id: u64,
    pub algorithm: c_int,
}

#[derive(Default)]
#[repr(C)]
pub struct Found {
    pub algorithm: c_int,
    pub milliseconds: f32,
    pub workspace_bytes: usize,
}

function_table! {
    pub struct Miopen {
        fn create(handle: *mut Handle, stream: Handle) -> c_int = "miopenCreateWithStream";
        fn set_stream(handle: Handle, stream: Handle) -> c_int = "miopenSetStream";
        fn status_string(status: c_int) -> *const c_char = "miopenGetErrorString";

        fn tensor_create(tensor: *mut Handle) -> c_int = "miopenCreateTensorDescriptor";
        fn tensor_set(tensor: Handle, data_type: c_int, layout: c_int, lens: *const c_int, rank: c_int) -> c_int = "miopenSetNdTensorDescriptorWithLayout";
        fn tensor_destroy(tensor: Handle) -> c_int = "miopenDestroyTensorDescriptor";

        fn convolution_create(convolution: *mut Handle) -> c_int = "miopenCreateConvolutionDescriptor";
        fn convolution_set(
            convolution: Handle, dimensions: c_int, pads: *const c_int, strides: *const c_int, dilations: *const c_int, mode: c_int
        ) -> c_int = "miopenInitConvolutionNdDescriptor";
        fn convolution_set_groups(convolution: Handle, groups: c_int) -> c_int = "miopenSetConvolutionGroupCount";
        fn convolution_set_attribute(convolution: Handle, attribute: c_int, value: c_int) -> c_int = "miopenSetConvolutionAttribute";
        fn convolution_destroy(convolution: Handle) -> c_int = "miopenDestroyConvolutionDescriptor";
    }
}

function_table! {
    /// Forward, backward data and backward weights. Forward takes the filter first, except in `find`.
    pub struct ConvolutionApi {
        fn solutions(
            handle: Handle, a: Handle, b: Handle, convolution: Handle, output: Handle, limit: usize, count: *mut usize, solutions: *mut Solution
        ) -> c_int = "miopenConvolutionForwardGetSolution"
            | "miopenConvolutionBackwardDataGetSolution" | "miopenConvolutionBackwardWeightsGetSolution";
        fn workspace_bytes(
            handle: Handle, a: Handle, b: Handle, convolution: Handle, output: Handle, solution: u64, bytes: *mut usize
        ) -> c_int = "miopenConvolutionForwardGetSolutionWorkspaceSize"
            | "miopenConvolutionBackwardDataGetSolutionWorkspaceSize" | "miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize";
        fn compile(
            handle: Handle, a: Handle, b: Handle, convolution: Handle, output: Handle, solution: u64
        ) -> c_int = "miopenConvolutionForwardCompileSolution"
            | "miopenConvolutionBackwardDataCompileSolution" | "miopenConvolutionBackwardWeightsCompileSolution";
        fn run(
            handle: Handle, a: Handle, a_data: Handle, b: Handle, b_data: Handle, convolution: Handle, output: Handle, output_data: Handle,
            workspace: Handle, workspace_bytes: usize, solution: u64
        ) -> c_int = "miopenConvolutionForwardImmediate"
            | "miopenConvolutionBackwardDataImmediate" | "miopenConvolutionBackwardWeightsImmediate";
        fn find_workspace_bytes(
            handle: Handle, a: Handle, b: Handle, convolution: Handle, output: Handle, bytes: *mut usize
        ) -> c_int = "miopenConvolutionForwardGetWorkSpaceSize"
            | "miopenConvolutionBackwardDataGetWorkSpaceSize" | "miopenConvolutionBackwardWeightsGetWorkSpaceSize";
        fn find(
            handle: Handle, a: Handle, a_data: Handle, b: Handle, b_data: Handle, convolution: Handle, output: Handle, output_data: Handle,
            limit: c_int, count: *mut c_int, found: *mut Found, workspace: Handle, workspace_bytes: usize, exhaustive: bool
        ) -> c_int = "miopenFindConvolutionForwardAlgorithm"
            | "miopenFindConvolutionBackwardDataAlgorithm" | "miopenFindConvolutionBackwardWeightsAlgorithm";
    }
}
