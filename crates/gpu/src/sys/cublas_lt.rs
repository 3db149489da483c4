//! cuBLASLt. Its handle holds no stream and may be shared by threads.

use std::ffi::{c_char, c_int, c_void};

use super::{Handle, function_table};

pub const ALLOC_FAILED: c_int = 3;
pub const INVALID_VALUE: c_int = 7;
pub const ARCH_MISMATCH: c_int = 8;
pub const NOT_SUPPORTED: c_int = 15;

pub const REAL_32F: c_int = 0;
pub const REAL_64F: c_int = 1;
pub const REAL_16F: c_int = 2;
pub const REAL_8I: c_int = 3;
pub const REAL_32I: c_int = 10;
pub const REAL_16BF: c_int = 14;

pub const COMPUTE_32F: c_int = 68;
pub const COMPUTE_64F: c_int = 70;
pub const COMPUTE_32I: c_int = 72;
pub const COMPUTE_32F_FAST_TF32: c_int = 77;

pub const MATMUL_TRANSPOSE_A: c_int = 3;
pub const MATMUL_TRANSPOSE_B: c_int = 4;
pub const LAYOUT_BATCH_COUNT: c_int = 5;
pub const LAYOUT_BATCH_STRIDE: c_int = 6;
pub const PREFERENCE_MAX_WORKSPACE: c_int = 1;
pub const PREFERENCE_REDUCTION_MASK: c_int = 3;
/// For `A`, `B`, `C` and `D`.
pub const PREFERENCE_ALIGNMENTS: [c_int; 4] = [5, 6, 7, 8];

pub const REDUCTION_IN_PLACE: u32 = 1;
pub const REDUCTION_IN_COMPUTE_TYPE: u32 = 2;

pub type Algorithm = [u64; 8];

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct HeuristicResult {
    pub algorithm: Algorithm,
    pub workspace_bytes: usize,
    pub status: c_int,
    pub waves: f32,
    pub reserved: [c_int; 4],
}

function_table! {
    pub struct CublasLt {
        fn create(handle: *mut Handle) -> c_int = "cublasLtCreate";
        fn status_string(status: c_int) -> *const c_char = "cublasLtGetStatusString";
        fn matmul_create(matmul: *mut Handle, compute_type: c_int, scalar_type: c_int) -> c_int = "cublasLtMatmulDescCreate";
        fn matmul_set(matmul: Handle, attribute: c_int, value: *const c_void, bytes: usize) -> c_int = "cublasLtMatmulDescSetAttribute";
        fn matmul_destroy(matmul: Handle) -> c_int = "cublasLtMatmulDescDestroy";
        fn layout_create(layout: *mut Handle, data_type: c_int, rows: u64, columns: u64, leading: i64) -> c_int = "cublasLtMatrixLayoutCreate";
        fn layout_set(layout: Handle, attribute: c_int, value: *const c_void, bytes: usize) -> c_int = "cublasLtMatrixLayoutSetAttribute";
        fn layout_destroy(layout: Handle) -> c_int = "cublasLtMatrixLayoutDestroy";
        fn preference_create(preference: *mut Handle) -> c_int = "cublasLtMatmulPreferenceCreate";
        fn preference_set(preference: Handle, attribute: c_int, value: *const c_void, bytes: usize) -> c_int = "cublasLtMatmulPreferenceSetAttribute";
        fn preference_destroy(preference: Handle) -> c_int = "cublasLtMatmulPreferenceDestroy";
        fn suggest(
            handle: Handle, matmul: Handle, a: Handle, b: Handle, c: Handle, d: Handle, preference: Handle,
            wanted: c_int, suggestions: *mut HeuristicResult, found: *mut c_int
        ) -> c_int = "cublasLtMatmulAlgoGetHeuristic";
        fn matmul(
            handle: Handle, matmul: Handle, alpha: *const c_void, a: Handle, a_layout: Handle, b: Handle, b_layout: Handle,
            beta: *const c_void, c: Handle, c_layout: Handle, d: Handle, d_layout: Handle,
            algorithm: *const Algorithm, workspace: Handle, workspace_bytes: usize, stream: Handle
        ) -> c_int = "cublasLtMatmul";
    }
}
