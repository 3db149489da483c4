//! The types of `hipblas-common/hipblas-common.h`, which hipBLAS and hipBLASLt share.

use anyroc_core::error::{Error, ErrorKind};
use anyroc_core::tensor::DataType;

use crate::abi::guard::Status;
use crate::abi::prelude::*;

/// What a call returns. After a failure, `anyroc_last_error` gives the cause.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipblasStatus_t {
    HIPBLAS_STATUS_SUCCESS = 0,
    /// A null or destroyed handle or descriptor, or no device.
    HIPBLAS_STATUS_NOT_INITIALIZED = 1,
    HIPBLAS_STATUS_ALLOC_FAILED = 2,
    /// A bad pointer, size or value.
    HIPBLAS_STATUS_INVALID_VALUE = 3,
    HIPBLAS_STATUS_MAPPING_ERROR = 4,
    HIPBLAS_STATUS_EXECUTION_FAILED = 5,
    HIPBLAS_STATUS_INTERNAL_ERROR = 6,
    HIPBLAS_STATUS_NOT_SUPPORTED = 7,
    HIPBLAS_STATUS_ARCH_MISMATCH = 8,
    HIPBLAS_STATUS_HANDLE_IS_NULLPTR = 9,
    /// A number that is none of its enum's values.
    HIPBLAS_STATUS_INVALID_ENUM = 10,
    HIPBLAS_STATUS_UNKNOWN = 11,
}

/// For [`ErrorKind::Hipblas`].
///
/// cbindgen:ignore
pub const INVALID_ENUM: u32 = hipblasStatus_t::HIPBLAS_STATUS_INVALID_ENUM as u32;

impl Status for hipblasStatus_t {
    const SUCCESS: Self = Self::HIPBLAS_STATUS_SUCCESS;

    fn failure(kind: ErrorKind) -> Self {
        use ErrorKind::*;
        match kind {
            InvalidHandle | NoDevice => Self::HIPBLAS_STATUS_NOT_INITIALIZED,
            InvalidPointer | InvalidSize | InvalidValue | InvalidRank | Miopen(_) => Self::HIPBLAS_STATUS_INVALID_VALUE,
            Unsupported => Self::HIPBLAS_STATUS_NOT_SUPPORTED,
            OutOfMemory | Hip(2) => Self::HIPBLAS_STATUS_ALLOC_FAILED,
            Hipblas(number) => Enum::from_number(number as c_int).known().unwrap_or(Self::HIPBLAS_STATUS_UNKNOWN),
            Hip(_) | Internal => Self::HIPBLAS_STATUS_INTERNAL_ERROR,
        }
    }
}

impl<E: VariantArray + Copy> Enum<E> {
    /// Like [`Enum::get`], with the status that hipBLAS keeps for a bad enum.
    #[inline]
    pub fn listed(self, name: &str) -> Result<E> {
        self.known().ok_or_else(|| self.unlisted(name))
    }

    /// Out of line, since over a thousand exports check their enums.
    #[cold]
    #[inline(never)]
    fn unlisted(self, name: &str) -> Error {
        error!(Hipblas(INVALID_ENUM), "{}", self.get(name).err().expect("the number is no variant"))
    }
}

/// What `op()` does to a stored, column-major matrix: nothing, a transpose or a conjugate transpose.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipblasOperation_t {
    HIPBLAS_OP_N = 111,
    HIPBLAS_OP_T = 112,
    HIPBLAS_OP_C = 113,
}

/// The type of a GEMM's arithmetic. A `FAST` one lets the inputs be rounded to the type that it names, and a `PEDANTIC`
/// one forbids such rounding whatever the math mode.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipblasComputeType_t {
    HIPBLAS_COMPUTE_16F = 0,
    HIPBLAS_COMPUTE_16F_PEDANTIC = 1,
    HIPBLAS_COMPUTE_32F = 2,
    HIPBLAS_COMPUTE_32F_PEDANTIC = 3,
    HIPBLAS_COMPUTE_32F_FAST_16F = 4,
    HIPBLAS_COMPUTE_32F_FAST_16BF = 5,
    HIPBLAS_COMPUTE_32F_FAST_TF32 = 6,
    HIPBLAS_COMPUTE_64F = 7,
    HIPBLAS_COMPUTE_64F_PEDANTIC = 8,
    HIPBLAS_COMPUTE_32I = 9,
    HIPBLAS_COMPUTE_32I_PEDANTIC = 10,
    HIPBLAS_COMPUTE_32F_FAST_8F_FNUZ = 100,
    HIPBLAS_COMPUTE_32F_FAST_8BF_FNUZ = 101,
    HIPBLAS_COMPUTE_32F_FAST_8F8BF_FNUZ = 102,
    HIPBLAS_COMPUTE_32F_FAST_8BF8F_FNUZ = 103,
}

impl hipblasComputeType_t {
    /// The type of alpha and beta, or of their parts if they are complex.
    #[inline]
    pub fn data_type(self) -> DataType {
        match self {
            Self::HIPBLAS_COMPUTE_16F | Self::HIPBLAS_COMPUTE_16F_PEDANTIC => DataType::F16,
            Self::HIPBLAS_COMPUTE_64F | Self::HIPBLAS_COMPUTE_64F_PEDANTIC => DataType::F64,
            Self::HIPBLAS_COMPUTE_32I | Self::HIPBLAS_COMPUTE_32I_PEDANTIC => DataType::I32,
            _ => DataType::F32,
        }
    }

    #[inline]
    pub fn is_pedantic(self) -> bool {
        use hipblasComputeType_t::*;
        matches!(
            self,
            HIPBLAS_COMPUTE_16F_PEDANTIC
                | HIPBLAS_COMPUTE_32F_PEDANTIC
                | HIPBLAS_COMPUTE_64F_PEDANTIC
                | HIPBLAS_COMPUTE_32I_PEDANTIC
        )
    }

    /// Whether f32 inputs may be rounded to TF32, which is at least as precise as any type that a `FAST` one names.
    #[inline]
    pub fn allows_tf32(self) -> bool {
        self.data_type() == DataType::F32 && self != Self::HIPBLAS_COMPUTE_32F && !self.is_pedantic()
    }
}
