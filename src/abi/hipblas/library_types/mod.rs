//! The types of `hip/library_types.h`, which ROCm's math libraries share.

use anyroc_core::tensor::DataType;

use crate::abi::prelude::*;

/// An element type: real or complex, its bits, and whether it is a float, a bfloat, or a signed or unsigned integer.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipDataType {
    HIP_R_32F = 0,
    HIP_R_64F = 1,
    HIP_R_16F = 2,
    HIP_R_8I = 3,
    HIP_C_32F = 4,
    HIP_C_64F = 5,
    HIP_C_16F = 6,
    HIP_C_8I = 7,
    HIP_R_8U = 8,
    HIP_C_8U = 9,
    HIP_R_32I = 10,
    HIP_C_32I = 11,
    HIP_R_32U = 12,
    HIP_C_32U = 13,
    HIP_R_16BF = 14,
    HIP_C_16BF = 15,
    HIP_R_4I = 16,
    HIP_C_4I = 17,
    HIP_R_4U = 18,
    HIP_C_4U = 19,
    HIP_R_16I = 20,
    HIP_C_16I = 21,
    HIP_R_16U = 22,
    HIP_C_16U = 23,
    HIP_R_64I = 24,
    HIP_C_64I = 25,
    HIP_R_64U = 26,
    HIP_C_64U = 27,
    HIP_R_8F_E4M3 = 28,
    HIP_R_8F_E5M2 = 29,
    HIP_R_8F_UE8M0 = 30,
    HIP_R_6F_E2M3 = 31,
    HIP_R_6F_E3M2 = 32,
    HIP_R_4F_E2M1 = 33,
    HIP_R_8F_E4M3_FNUZ = 1000,
    HIP_R_8F_E5M2_FNUZ = 1001,
}

impl hipDataType {
    /// The type that BLAS routines compute with, if there is one.
    #[inline]
    pub fn data_type(self) -> Option<DataType> {
        Some(match self {
            Self::HIP_R_16F => DataType::F16,
            Self::HIP_R_16BF => DataType::Bf16,
            Self::HIP_R_32F => DataType::F32,
            Self::HIP_R_64F => DataType::F64,
            Self::HIP_R_8I => DataType::I8,
            Self::HIP_R_32I => DataType::I32,
            Self::HIP_C_32F => DataType::C32,
            Self::HIP_C_64F => DataType::C64,
            _ => return None,
        })
    }
}

/// A part of a library's version.
#[repr(C)]
#[allow(dead_code, reason = "only C programs use it")]
pub enum hipLibraryPropertyType {
    HIP_LIBRARY_MAJOR_VERSION = 0,
    HIP_LIBRARY_MINOR_VERSION = 1,
    HIP_LIBRARY_PATCH_LEVEL = 2,
}
