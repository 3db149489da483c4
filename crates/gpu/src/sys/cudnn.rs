//! cuDNN 9's graph interface: descriptors with numbered attributes.

use std::ffi::{c_char, c_int, c_void};

use super::{Handle, function_table};

pub const PART_HAS_OTHER_VERSION: c_int = 1002;
pub const PART_DOES_NOT_LOAD: c_int = 1008;
pub const HOST_ALLOCATION_FAILED: c_int = 4003;
pub const DEVICE_ALLOCATION_FAILED: c_int = 4004;

pub const DATA_FLOAT: c_int = 0;
pub const DATA_DOUBLE: c_int = 1;
pub const DATA_HALF: c_int = 2;
pub const DATA_BFLOAT16: c_int = 9;

pub const CROSS_CORRELATION: c_int = 1;
pub const HEURISTIC_INSTANT: c_int = 0;
pub const HEURISTIC_FALLBACK: c_int = 2;

pub mod descriptor {
    pub const CONVOLUTION: i32 = 1;
    pub const ENGINE: i32 = 2;
    pub const ENGINE_CONFIG: i32 = 3;
    pub const HEURISTIC: i32 = 4;
    pub const PLAN: i32 = 5;
    pub const FORWARD: i32 = 10;
    pub const BACKWARD_FILTER: i32 = 11;
    pub const BACKWARD_DATA: i32 = 12;
    pub const GRAPH: i32 = 15;
    pub const VARIANT_PACK: i32 = 16;
    pub const TENSOR: i32 = 17;
    pub const ATTENTION: i32 = 41;
}

pub mod note {
    pub const TENSOR_CORE: i32 = 0;
    pub const DOWN_CONVERTS_INPUTS: i32 = 1;
    pub const REDUCED_PRECISION_SUMS: i32 = 2;
    pub const FFT: i32 = 3;
    pub const NONDETERMINISTIC: i32 = 4;
    pub const WINOGRAD: i32 = 5;
    pub const WINOGRAD_4X4: i32 = 6;
    pub const WINOGRAD_6X6: i32 = 7;
    pub const WINOGRAD_13X13: i32 = 8;
}

/// An attribute's number and the number of its type. `T` is how one value of that type is stored.
pub struct Attribute<T>(pub c_int, pub c_int, std::marker::PhantomData<T>);

pub mod attribute {
    use super::{Attribute, Handle};

    const fn typed<T>(number: i32, value_type: i32) -> Attribute<T> {
        Attribute(number, value_type, std::marker::PhantomData)
    }

    const fn integer(number: i32) -> Attribute<i64> {
        typed(number, 3)
    }

    pub const fn float(number: i32) -> Attribute<f32> {
        typed(number, 4)
    }

    pub const fn double(number: i32) -> Attribute<f64> {
        typed(number, 5)
    }

    pub const fn descriptor(number: i32) -> Attribute<Handle> {
        typed(number, 15)
    }

    pub const CONVOLUTION_COMPUTE_TYPE: Attribute<i32> = typed(100, 1);
    pub const CONVOLUTION_MODE: Attribute<i32> = typed(101, 7);
    pub const CONVOLUTION_DILATIONS: Attribute<i64> = integer(102);
    pub const CONVOLUTION_STRIDES: Attribute<i64> = integer(103);
    pub const CONVOLUTION_POST_PADDINGS: Attribute<i64> = integer(104);
    pub const CONVOLUTION_PRE_PADDINGS: Attribute<i64> = integer(105);
    pub const CONVOLUTION_SPATIAL_DIMS: Attribute<i64> = integer(106);
    pub const HEURISTIC_MODE: Attribute<i32> = typed(200, 8);
    pub const HEURISTIC_GRAPH: Attribute<Handle> = descriptor(201);
    pub const HEURISTIC_RESULTS: Attribute<Handle> = descriptor(202);
    pub const CONFIG_ENGINE: Attribute<Handle> = descriptor(300);
    pub const PLAN_HANDLE: Attribute<Handle> = typed(400, 0);
    pub const PLAN_CONFIG: Attribute<Handle> = descriptor(401);
    pub const PLAN_WORKSPACE_BYTES: Attribute<i64> = integer(402);
    pub const GRAPH_HANDLE: Attribute<Handle> = typed(800, 0);
    pub const GRAPH_OPERATIONS: Attribute<Handle> = descriptor(801);
    pub const TENSOR_ALIGNMENT: Attribute<i64> = integer(900);
    pub const TENSOR_DATA_TYPE: Attribute<i32> = typed(901, 1);
    pub const TENSOR_LENS: Attribute<i64> = integer(902);
    pub const TENSOR_STRIDES: Attribute<i64> = integer(903);
    pub const TENSOR_ID: Attribute<i64> = integer(906);
    pub const TENSOR_IS_BY_VALUE: Attribute<bool> = typed(908, 2);
    pub const PACK_IDS: Attribute<i64> = integer(1000);
    pub const PACK_ADDRESSES: Attribute<Handle> = typed(1001, 6);
    pub const PACK_WORKSPACE: Attribute<Handle> = typed(1003, 6);
    pub const ENGINE_NUMBER: Attribute<i64> = integer(1301);
    pub const ENGINE_NUMERICAL_NOTES: Attribute<i32> = typed(1303, 11);

    /// The numbers of a convolution operation's alpha, beta, convolution, `w`, `x` and `y`.
    pub const FORWARD: [i32; 6] = [700, 701, 702, 703, 704, 705];
    pub const BACKWARD_DATA: [i32; 6] = [706, 707, 708, 709, 710, 711];
    pub const BACKWARD_FILTER: [i32; 6] = [712, 713, 714, 715, 716, 717];

    /// The numbers of an attention operation's Q, K, V, O and scale.
    pub const ATTENTION: [i32; 5] = [2800, 2801, 2802, 2803, 2805];
}

function_table! {
    pub struct Cudnn {
        fn version() -> usize = "cudnnGetVersion";
        fn create(handle: *mut Handle) -> c_int = "cudnnCreate";
        fn set_stream(handle: Handle, stream: Handle) -> c_int = "cudnnSetStream";
        fn status_string(status: c_int) -> *const c_char = "cudnnGetErrorString";
        fn create_descriptor(kind: c_int, descriptor: *mut Handle) -> c_int = "cudnnBackendCreateDescriptor";
        fn destroy_descriptor(descriptor: Handle) -> c_int = "cudnnBackendDestroyDescriptor";
        fn set(descriptor: Handle, attribute: c_int, value_type: c_int, count: i64, values: *const c_void) -> c_int = "cudnnBackendSetAttribute";
        fn get(descriptor: Handle, attribute: c_int, value_type: c_int, capacity: i64, count: *mut i64, values: *mut c_void) -> c_int = "cudnnBackendGetAttribute";
        fn finalize(descriptor: Handle) -> c_int = "cudnnBackendFinalize";
        fn execute(handle: Handle, plan: Handle, variant_pack: Handle) -> c_int = "cudnnBackendExecute";
    }
}
