//! hipBLAS's scalar types and enums, and their translation to rocBLAS's.

use super::common::{hipblasOperation_t, hipblasStatus_t};
use super::library_types::hipDataType;
use crate::abi::guard::intern;
use crate::abi::rocblas::routines::*;

/// The elements from one matrix or vector of a batch to the next.
pub type hipblasStride = i64;

/// cbindgen:ignore
pub type hipblasHandle_t = rocblas_handle;
/// cbindgen:ignore
pub type hipblasHalf = rocblas_half;
/// cbindgen:ignore
pub type hipblasBfloat16 = rocblas_bfloat16;
/// cbindgen:ignore
pub type hipComplex = rocblas_float_complex;
/// cbindgen:ignore
pub type hipDoubleComplex = rocblas_double_complex;

impl BlasStatus for hipblasStatus_t {
    const IN_SIZE_QUERY: Self = Self::HIPBLAS_STATUS_SUCCESS;
}

/// The name of a status. The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasStatusToString(status: Enum<hipblasStatus_t>) -> *const c_char {
    status.known().map_or(c"<undefined hipblasStatus_t value>".as_ptr(), |status| intern(&format!("{status:?}")))
}

/// Which triangle of a square matrix is stored. No routine takes both.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasFillMode_t {
    HIPBLAS_FILL_MODE_UPPER = 121,
    HIPBLAS_FILL_MODE_LOWER = 122,
    HIPBLAS_FILL_MODE_FULL = 123,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasDiagType_t {
    HIPBLAS_DIAG_NON_UNIT = 131,
    /// The diagonal is 1, whatever is stored there.
    HIPBLAS_DIAG_UNIT = 132,
}

/// Where the symmetric, triangular or diagonal matrix stands in a product. No routine takes both.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasSideMode_t {
    HIPBLAS_SIDE_LEFT = 141,
    HIPBLAS_SIDE_RIGHT = 142,
    HIPBLAS_SIDE_BOTH = 143,
}

macro_rules! same_numbers {
    ($($hipblas:ty => $rocblas:ty,)*) => {$(
        impl Enum<$hipblas> {
            #[inline]
            pub fn translated(self, name: &str) -> Result<Enum<$rocblas>> {
                self.listed(name).map(|_| Enum::from_number(self.number()))
            }
        }
    )*};
}

same_numbers! {
    hipblasOperation_t => rocblas_operation,
    hipblasFillMode_t => rocblas_fill,
    hipblasDiagType_t => rocblas_diagonal,
    hipblasSideMode_t => rocblas_side,
}

/// ROCm 6's `hipblasDatatype_t` has rocBLAS's numbers. No `hipDataType` or `hipblasComputeType_t` has one of those, so one
/// function serves both of hipBLAS's sonames.
#[inline]
pub fn as_rocm_6_type(number: c_int) -> Option<Enum<rocblas_datatype>> {
    Enum::from_number(number).known().map(Enum::of)
}

/// The types that some routine takes.
///
/// cbindgen:ignore
const TYPES: [(hipDataType, rocblas_datatype); 8] = [
    (hipDataType::HIP_R_32F, rocblas_datatype_f32_r),
    (hipDataType::HIP_R_16F, rocblas_datatype_f16_r),
    (hipDataType::HIP_R_16BF, rocblas_datatype_bf16_r),
    (hipDataType::HIP_R_64F, rocblas_datatype_f64_r),
    (hipDataType::HIP_C_32F, rocblas_datatype_f32_c),
    (hipDataType::HIP_C_64F, rocblas_datatype_f64_c),
    (hipDataType::HIP_R_8I, rocblas_datatype_i8_r),
    (hipDataType::HIP_R_32I, rocblas_datatype_i32_r),
];

impl Enum<hipDataType> {
    #[inline]
    pub fn translated(self, name: &str) -> Result<Enum<rocblas_datatype>> {
        let known = TYPES.iter().find(|&&(own, _)| Self::of(own) == self).map(|&(_, twin)| Enum::of(twin));
        known.map_or_else(|| self.as_old_or_refused(name), Ok)
    }

    #[inline(never)]
    fn as_old_or_refused(self, name: &str) -> Result<Enum<rocblas_datatype>> {
        let refusal = || self.listed(name).and(Err(error!(Unsupported, "{name} is {self}, which no routine takes")));
        as_rocm_6_type(self.number()).map_or_else(refusal, Ok)
    }
}
