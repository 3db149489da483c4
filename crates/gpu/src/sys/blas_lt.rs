//! cuBLASLt and hipBLASLt, which have the same functions and other numbers. A handle holds no stream.

use std::ffi::{c_int, c_void};

use super::{Dialect, Handle, function_table};

/// A constant in NVIDIA's headers and in AMD's.
#[derive(Clone, Copy)]
pub struct Number([c_int; 2]);

impl Number {
    pub const fn of(self, dialect: Dialect) -> c_int {
        self.0[dialect as usize]
    }
}

/// What only one of the libraries has. The other refuses this number.
const ABSENT: c_int = -1;

pub const ALLOC_FAILED: Number = Number([3, 2]);
pub const INVALID_VALUE: Number = Number([7, 3]);
pub const ARCH_MISMATCH: Number = Number([8, 8]);
pub const NOT_SUPPORTED: Number = Number([15, 7]);

pub const REAL_32F: c_int = 0;
pub const REAL_64F: c_int = 1;
pub const REAL_16F: c_int = 2;
pub const REAL_8I: c_int = 3;
pub const REAL_32I: c_int = 10;
pub const REAL_16BF: c_int = 14;
pub const REAL_E4M3: c_int = 28;
pub const REAL_E5M2: c_int = 29;
pub const REAL_E4M3_FNUZ: c_int = 1000;
pub const REAL_E5M2_FNUZ: c_int = 1001;

pub const COMPUTE_32F: Number = Number([68, 2]);
pub const COMPUTE_64F: Number = Number([70, 7]);
pub const COMPUTE_32I: Number = Number([72, 9]);
pub const COMPUTE_32F_FAST_TF32: Number = Number([77, 6]);

pub const NO_TRANSPOSE: Number = Number([0, 111]);
pub const TRANSPOSE: Number = Number([1, 112]);

pub const EPILOGUE_DEFAULT: u32 = 1;
/// The other epilogues are sums of these.
pub const EPILOGUE_RELU: u32 = 2;
pub const EPILOGUE_BIAS: u32 = 4;
pub const EPILOGUE_BGRAD: u32 = 16;
pub const EPILOGUE_GELU: u32 = 32;
pub const EPILOGUE_DGELU: u32 = 64;
pub const EPILOGUE_AUX: u32 = 128;
pub const EPILOGUE_BGRADA: u32 = 256;
pub const EPILOGUE_BGRADB: u32 = 512;
/// Only AMD has it.
pub const EPILOGUE_SWISH: u32 = 65536;

pub const MATMUL_TRANSPOSE_A: Number = Number([3, 0]);
pub const MATMUL_TRANSPOSE_B: Number = Number([4, 1]);
pub const MATMUL_EPILOGUE: Number = Number([7, 2]);
pub const MATMUL_BIAS: Number = Number([8, 3]);
pub const MATMUL_BIAS_TYPE: Number = Number([26, 4]);
pub const MATMUL_SCALE_A: Number = Number([17, 5]);
pub const MATMUL_SCALE_B: Number = Number([18, 6]);
pub const MATMUL_SCALE_C: Number = Number([19, 7]);
pub const MATMUL_SCALE_D: Number = Number([20, 8]);
pub const MATMUL_SCALE_AUX: Number = Number([23, 9]);
pub const MATMUL_AUX: Number = Number([11, 10]);
pub const MATMUL_AUX_LEADING: Number = Number([12, 11]);
pub const MATMUL_AUX_BATCH_STRIDE: Number = Number([13, 12]);
pub const MATMUL_AUX_TYPE: Number = Number([22, 22]);
pub const MATMUL_AMAX: Number = Number([21, 14]);
pub const MATMUL_SCALE_MODE_A: Number = Number([31, 31]);
pub const MATMUL_SCALE_MODE_B: Number = Number([32, 32]);
pub const SCALE_MODE_VECTOR: c_int = 3;

pub const LAYOUT_BATCH_COUNT: Number = Number([5, 0]);
pub const LAYOUT_BATCH_STRIDE: Number = Number([6, 1]);
pub const PREFERENCE_MAX_WORKSPACE: Number = Number([1, 1]);
pub const PREFERENCE_REDUCTION_MASK: Number = Number([3, ABSENT]);
/// For `A`, `B`, `C` and `D`.
pub const PREFERENCE_ALIGNMENTS: [Number; 4] =
    [Number([5, ABSENT]), Number([6, ABSENT]), Number([7, ABSENT]), Number([8, ABSENT])];

pub const CONFIG_SPLIT_K: c_int = 2;

pub const REDUCTION_IN_PLACE: u32 = 1;
pub const REDUCTION_IN_COMPUTE_TYPE: u32 = 2;

/// Room for either library's heuristic result: an algorithm, the bytes of its workspace, a status, and more.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct HeuristicResult([u64; 12]);

/// The offset of the workspace's size, which the status follows.
pub const RESULT_WORKSPACE: Number = Number([64, 24]);

impl HeuristicResult {
    /// The bytes of workspace, if the algorithm can be used.
    pub fn workspace_bytes(&self, dialect: Dialect) -> Option<usize> {
        let at = RESULT_WORKSPACE.of(dialect) as usize / size_of::<u64>();
        (self.0[at + 1] as c_int == 0).then_some(self.0[at] as usize)
    }
}

function_table! {
    pub struct BlasLt {
        fn create(handle: *mut Handle) -> c_int = "cublasLtCreate" | "hipblasLtCreate";
        fn matmul_create(matmul: *mut Handle, compute_type: c_int, scalar_type: c_int) -> c_int = "cublasLtMatmulDescCreate" | "hipblasLtMatmulDescCreate";
        fn matmul_set(matmul: Handle, attribute: c_int, value: *const c_void, bytes: usize) -> c_int = "cublasLtMatmulDescSetAttribute" | "hipblasLtMatmulDescSetAttribute";
        fn matmul_destroy(matmul: Handle) -> c_int = "cublasLtMatmulDescDestroy" | "hipblasLtMatmulDescDestroy";
        fn layout_create(layout: *mut Handle, data_type: c_int, rows: u64, columns: u64, leading: i64) -> c_int = "cublasLtMatrixLayoutCreate" | "hipblasLtMatrixLayoutCreate";
        fn layout_set(layout: Handle, attribute: c_int, value: *const c_void, bytes: usize) -> c_int = "cublasLtMatrixLayoutSetAttribute" | "hipblasLtMatrixLayoutSetAttribute";
        fn layout_destroy(layout: Handle) -> c_int = "cublasLtMatrixLayoutDestroy" | "hipblasLtMatrixLayoutDestroy";
        fn preference_create(preference: *mut Handle) -> c_int = "cublasLtMatmulPreferenceCreate" | "hipblasLtMatmulPreferenceCreate";
        fn preference_set(preference: Handle, attribute: c_int, value: *const c_void, bytes: usize) -> c_int = "cublasLtMatmulPreferenceSetAttribute" | "hipblasLtMatmulPreferenceSetAttribute";
        fn preference_destroy(preference: Handle) -> c_int = "cublasLtMatmulPreferenceDestroy" | "hipblasLtMatmulPreferenceDestroy";
        fn suggest(
            handle: Handle, matmul: Handle, a: Handle, b: Handle, c: Handle, d: Handle, preference: Handle,
            wanted: c_int, suggestions: *mut c_void, found: *mut c_int
        ) -> c_int = "cublasLtMatmulAlgoGetHeuristic" | "hipblasLtMatmulAlgoGetHeuristic";
        fn matmul(
            handle: Handle, matmul: Handle, alpha: *const c_void, a: Handle, a_layout: Handle, b: Handle, b_layout: Handle,
            beta: *const c_void, c: Handle, c_layout: Handle, d: Handle, d_layout: Handle,
            algorithm: *const c_void, workspace: Handle, workspace_bytes: usize, stream: Handle
        ) -> c_int = "cublasLtMatmul" | "hipblasLtMatmul";
    }
}

function_table! {
    /// What only cuBLASLt has.
    pub struct Algorithms {
        fn config_get(algorithm: *const c_void, attribute: c_int, value: *mut c_void, bytes: usize, written: *mut usize) -> c_int = "cublasLtMatmulAlgoConfigGetAttribute";
    }
}
