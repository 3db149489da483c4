//! AMD's own rocBLAS.

use std::ffi::{c_char, c_int, c_uint};

use super::{Handle, function_table};

pub const MEMORY_ERROR: c_int = 5;
pub const INTERNAL_ERROR: c_int = 6;
/// The three statuses that report on a call which succeeded.
pub const PERF_DEGRADED: c_int = 7;
pub const SIZE_INCREASED: c_int = 9;
pub const SIZE_UNCHANGED: c_int = 10;

pub const F16: c_int = 150;
pub const F32: c_int = 151;
pub const F64: c_int = 152;
pub const I8: c_int = 160;
pub const I32: c_int = 162;
pub const BF16: c_int = 168;

pub const SCALARS_ON_HOST: c_int = 0;
pub const SCALARS_ON_DEVICE: c_int = 1;
pub const NO_ATOMICS: c_int = 0;
pub const DEFAULT_MATH: c_int = 0;
pub const XF32_MATH: c_int = 1;
pub const STANDARD_ALGORITHM: c_int = 0;
pub const FP16_ALT: c_uint = 4;
pub const FP16_ALT_ROUNDED: c_uint = 16;

function_table! {
    pub struct Rocblas {
        fn create(handle: *mut Handle) -> c_int = "rocblas_create_handle";
        fn status_string(status: c_int) -> *const c_char = "rocblas_status_to_string";
        fn set_stream(handle: Handle, stream: Handle) -> c_int = "rocblas_set_stream";
        fn set_pointer_mode(handle: Handle, mode: c_int) -> c_int = "rocblas_set_pointer_mode";
        fn set_atomics_mode(handle: Handle, mode: c_int) -> c_int = "rocblas_set_atomics_mode";
        fn set_math_mode(handle: Handle, mode: c_int) -> c_int = "rocblas_set_math_mode";
        fn set_workspace(handle: Handle, address: Handle, bytes: usize) -> c_int = "rocblas_set_workspace";
        fn start_size_query(handle: Handle) -> c_int = "rocblas_start_device_memory_size_query";
        fn stop_size_query(handle: Handle, bytes: *mut usize) -> c_int = "rocblas_stop_device_memory_size_query";
        fn gemm(
            handle: Handle, a_operation: c_int, b_operation: c_int, m: c_int, n: c_int, k: c_int, alpha: Handle,
            a: Handle, a_type: c_int, lda: c_int, a_stride: i64, b: Handle, b_type: c_int, ldb: c_int, b_stride: i64, beta: Handle,
            c: Handle, c_type: c_int, ldc: c_int, c_stride: i64, d: Handle, d_type: c_int, ldd: c_int, d_stride: i64,
            batch: c_int, compute_type: c_int, algorithm: c_int, solution: c_int, flags: c_uint
        ) -> c_int = "rocblas_gemm_strided_batched_ex";
    }
}
