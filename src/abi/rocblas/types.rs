//! rocBLAS's scalar types, enums and statuses.

use anyroc_core::error::ErrorKind;
use anyroc_core::tensor::DataType;

use crate::abi::guard::{Status, intern};
use crate::abi::prelude::*;

pub type rocblas_int = i32;

/// The elements from one matrix or vector of a batch to the next.
pub type rocblas_stride = i64;

/// The bits of an IEEE half-precision number.
#[repr(C)]
pub struct rocblas_half {
    data: u16,
}

/// The upper 16 bits of a float.
#[repr(C)]
pub struct rocblas_bfloat16 {
    data: u16,
}

#[repr(C)]
pub struct rocblas_float_complex([f32; 2]);

#[repr(C)]
pub struct rocblas_double_complex([f64; 2]);

/// What a call returns. After a failure, `anyroc_last_error` gives the cause.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum rocblas_status {
    rocblas_status_success = 0,
    rocblas_status_invalid_handle = 1,
    rocblas_status_not_implemented = 2,
    rocblas_status_invalid_pointer = 3,
    /// A bad size, increment or leading dimension, or a misaligned pointer.
    rocblas_status_invalid_size = 4,
    rocblas_status_memory_error = 5,
    rocblas_status_internal_error = 6,
    rocblas_status_perf_degraded = 7,
    rocblas_status_size_query_mismatch = 8,
    rocblas_status_size_increased = 9,
    /// What every routine answers during a workspace size query.
    rocblas_status_size_unchanged = 10,
    rocblas_status_invalid_value = 11,
    rocblas_status_continue = 12,
    rocblas_status_check_numerics_fail = 13,
    rocblas_status_excluded_from_build = 14,
    rocblas_status_arch_mismatch = 15,
}

impl Status for rocblas_status {
    const SUCCESS: Self = Self::rocblas_status_success;

    fn failure(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidHandle => Self::rocblas_status_invalid_handle,
            ErrorKind::InvalidPointer => Self::rocblas_status_invalid_pointer,
            ErrorKind::InvalidSize | ErrorKind::InvalidRank => Self::rocblas_status_invalid_size,
            ErrorKind::InvalidValue | ErrorKind::Miopen(_) | ErrorKind::Hipblas(_) => {
                Self::rocblas_status_invalid_value
            }
            ErrorKind::Unsupported => Self::rocblas_status_not_implemented,
            ErrorKind::OutOfMemory | ErrorKind::Hip(2) => Self::rocblas_status_memory_error,
            ErrorKind::NoDevice | ErrorKind::Hip(_) | ErrorKind::Internal => Self::rocblas_status_internal_error,
        }
    }
}

/// The name of a status. The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_status_to_string(status: Enum<rocblas_status>) -> *const c_char {
    status.known().map_or(c"<undefined rocblas_status value>".as_ptr(), |status| intern(&format!("{status:?}")))
}

/// What `op()` does to a stored, column-major matrix.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum rocblas_operation {
    rocblas_operation_none = 111,
    rocblas_operation_transpose = 112,
    rocblas_operation_conjugate_transpose = 113,
}

impl Enum<rocblas_operation> {
    #[inline]
    pub fn transposes(self, name: &str) -> Result<bool> {
        Ok(self.get(name)? != rocblas_operation::rocblas_operation_none)
    }
}

/// Which triangle of a square matrix is stored. No routine takes both.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum rocblas_fill {
    rocblas_fill_upper = 121,
    rocblas_fill_lower = 122,
    rocblas_fill_full = 123,
}

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum rocblas_diagonal {
    rocblas_diagonal_non_unit = 131,
    /// The diagonal is 1, whatever is stored there.
    rocblas_diagonal_unit = 132,
}

/// Where the symmetric, triangular or diagonal matrix stands in a product. No routine takes both.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum rocblas_side {
    rocblas_side_left = 141,
    rocblas_side_right = 142,
    rocblas_side_both = 143,
}

impl Enum<rocblas_side> {
    pub fn is_left(self) -> Result<bool> {
        let side = self.get("side")?;
        ensure!(side != rocblas_side::rocblas_side_both, InvalidValue, "side is {self}, but must be left or right");
        Ok(side == rocblas_side::rocblas_side_left)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum rocblas_geam_ex_operation {
    /// `d = min(beta * c, min over k of alpha * (a + b))`.
    rocblas_geam_ex_operation_min_plus = 0,
    /// `d = beta * c + sum over k of min(alpha * a, alpha * b)`.
    rocblas_geam_ex_operation_plus_min = 1,
}

/// The bits of ROCm's `ROCBLAS_LAYER` variable, which anyroc does not read.
#[repr(C)]
#[allow(dead_code, reason = "only C programs use it")]
pub enum rocblas_layer_mode {
    rocblas_layer_mode_none = 0,
    rocblas_layer_mode_log_trace = 1,
    rocblas_layer_mode_log_bench = 2,
    rocblas_layer_mode_log_profile = 4,
    rocblas_layer_mode_log_internal = 8,
}

/// The bits of ROCm's `ROCBLAS_CHECK_NUMERICS` variable, which anyroc does not read.
#[repr(C)]
#[allow(dead_code, reason = "only C programs use it")]
pub enum rocblas_check_numerics_mode {
    rocblas_check_numerics_mode_no_check = 0,
    rocblas_check_numerics_mode_info = 1,
    rocblas_check_numerics_mode_warn = 2,
    rocblas_check_numerics_mode_fail = 4,
    rocblas_check_numerics_mode_only_nan_inf = 8,
}

/// An element type, real (`_r`) or complex (`_c`).
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum rocblas_datatype {
    rocblas_datatype_f16_r = 150,
    rocblas_datatype_f32_r = 151,
    rocblas_datatype_f64_r = 152,
    rocblas_datatype_f16_c = 153,
    rocblas_datatype_f32_c = 154,
    rocblas_datatype_f64_c = 155,
    rocblas_datatype_i8_r = 160,
    rocblas_datatype_u8_r = 161,
    rocblas_datatype_i32_r = 162,
    rocblas_datatype_u32_r = 163,
    rocblas_datatype_i8_c = 164,
    rocblas_datatype_u8_c = 165,
    rocblas_datatype_i32_c = 166,
    rocblas_datatype_u32_c = 167,
    rocblas_datatype_bf16_r = 168,
    rocblas_datatype_bf16_c = 169,
    rocblas_datatype_invalid = 255,
}

impl Enum<rocblas_datatype> {
    /// rocBLAS answers "not implemented" to any type that it does not take, even one that is no type at all.
    #[inline]
    pub fn data_type(self, name: &str) -> Result<DataType> {
        use rocblas_datatype::*;
        Ok(match self.known() {
            Some(rocblas_datatype_f16_r) => DataType::F16,
            Some(rocblas_datatype_f32_r) => DataType::F32,
            Some(rocblas_datatype_f64_r) => DataType::F64,
            Some(rocblas_datatype_i8_r) => DataType::I8,
            Some(rocblas_datatype_i32_r) => DataType::I32,
            Some(rocblas_datatype_bf16_r) => DataType::Bf16,
            Some(rocblas_datatype_f32_c) => DataType::C32,
            Some(rocblas_datatype_f64_c) => DataType::C64,
            _ => return Err(error!(Unsupported, "the type of {name} is {self}, which no routine takes")),
        })
    }
}

/// Both values run the best plan that the library knows for the problem.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum rocblas_gemm_algo {
    rocblas_gemm_algo_standard = 0,
    rocblas_gemm_algo_solution_index = 1,
}

/// Bits for the `flags` of the extended GEMMs. Those without a comment are hints, and have no effect.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum rocblas_gemm_flags {
    rocblas_gemm_flags_none = 0,
    rocblas_gemm_flags_use_cu_efficiency = 2,
    /// On gfx90a, keeps subnormal f16 inputs and lets all inputs be cut to bf16. Other devices always keep them.
    rocblas_gemm_flags_fp16_alt_impl = 4,
    /// Checks the call and does not run it.
    rocblas_gemm_flags_check_solution_index = 8,
    /// The same as `rocblas_gemm_flags_fp16_alt_impl`, but the inputs are rounded.
    rocblas_gemm_flags_fp16_alt_impl_rnz = 16,
    rocblas_gemm_flags_stochastic_rounding = 32,
}
