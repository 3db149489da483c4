//! Matmul descriptors.

use anyroc_core::ops::activation::Activation;
use anyroc_core::tensor::DataType;
use bytemuck::bytes_of_mut;

use super::attribute::{self, Attributes};
use super::layout::element_type;
use crate::abi::hipblas::common::{hipblasComputeType_t, hipblasOperation_t, hipblasStatus_t};
use crate::abi::hipblas::library_types::hipDataType;
use crate::abi::prelude::*;
use crate::handles::MatmulDescriptor;

/// cbindgen:ignore
pub(super) type hipblasLtMatmulDesc_t = Token<MatmulDescriptor>;

/// `HIPBLASLT_DATATYPE_INVALID`.
pub(super) const DEFAULT_TYPE: c_int = 255;

/// What follows `T = alpha * op(A) * op(B) + beta * C`. A bias has one element for each row, and is added before the
/// activation. AUX also stores the activation's input. GELU is the tanh form.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasLtEpilogue_t {
    HIPBLASLT_EPILOGUE_DEFAULT = 1,
    HIPBLASLT_EPILOGUE_RELU = 2,
    HIPBLASLT_EPILOGUE_BIAS = 4,
    HIPBLASLT_EPILOGUE_RELU_BIAS = 6,
    HIPBLASLT_EPILOGUE_GELU = 32,
    HIPBLASLT_EPILOGUE_GELU_BIAS = 36,
    HIPBLASLT_EPILOGUE_RELU_AUX = 130,
    HIPBLASLT_EPILOGUE_RELU_AUX_BIAS = 134,
    HIPBLASLT_EPILOGUE_GELU_AUX = 160,
    HIPBLASLT_EPILOGUE_GELU_AUX_BIAS = 164,
    /// T times GELU's derivative at the auxiliary matrix.
    HIPBLASLT_EPILOGUE_DGELU = 192,
    /// The same, and the sum of each of its rows goes to the bias pointer.
    HIPBLASLT_EPILOGUE_DGELU_BGRAD = 208,
    /// The sums of op(A) over k go to the bias pointer.
    HIPBLASLT_EPILOGUE_BGRADA = 256,
    /// The same for op(B).
    HIPBLASLT_EPILOGUE_BGRADB = 512,
    HIPBLASLT_EPILOGUE_SWISH_EXT = 65536,
    HIPBLASLT_EPILOGUE_SWISH_BIAS_EXT = 65540,
    /// Clamps to the range from the activation's first argument to its second.
    HIPBLASLT_EPILOGUE_CLAMP_EXT = 131072,
    HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT = 131076,
    HIPBLASLT_EPILOGUE_CLAMP_AUX_EXT = 131200,
    HIPBLASLT_EPILOGUE_CLAMP_AUX_BIAS_EXT = 131204,
    HIPBLASLT_EPILOGUE_SIGMOID_EXT = 262144,
    HIPBLASLT_EPILOGUE_SIGMOID_BIAS_EXT = 262148,
}

/// An epilogue's number is a sum of these and one activation's.
///
/// cbindgen:ignore
pub(super) mod bits {
    pub const BIAS: i32 = 4;
    pub const BGRAD: i32 = 16;
    pub const DGELU: i32 = 64;
    pub const AUX: i32 = 128;
    pub const BGRADA: i32 = 256;
    pub const BGRADB: i32 = 512;
}

impl hipblasLtEpilogue_t {
    pub(super) fn activation(self) -> Activation {
        match self as i32 & !(bits::BIAS | bits::BGRAD | bits::AUX) {
            2 => Activation::Relu,
            32 | bits::DGELU => Activation::GeluTanh,
            65536 => Activation::Silu,
            131072 => Activation::Clamp,
            262144 => Activation::Logistic,
            _ => Activation::Identity,
        }
    }
}

/// Where alpha and beta are.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipblasLtPointerMode_t {
    HIPBLASLT_POINTER_MODE_HOST = 0,
    HIPBLASLT_POINTER_MODE_DEVICE = 1,
    /// Alpha is on the device, with one element for each row of the output.
    HIPBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST = 4,
}

/// What the scale of A or B is: one number, or with OUTER_VEC one for each row of op(A) or column of op(B). Scales by
/// blocks are not supported.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipblasLtMatmulMatrixScale_t {
    HIPBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F = 0,
    HIPBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 = 1,
    HIPBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0 = 2,
    HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F = 3,
    HIPBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F = 4,
    HIPBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F = 5,
    HIPBLASLT_MATMUL_MATRIX_SCALE_END = 6,
}

/// A scale multiplies its matrix, and counts as 1 while its pointer is null.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasLtMatmulDescAttributes_t {
    /// hipblasOperation_t.
    HIPBLASLT_MATMUL_DESC_TRANSA = 0,
    HIPBLASLT_MATMUL_DESC_TRANSB = 1,
    /// hipblasLtEpilogue_t.
    HIPBLASLT_MATMUL_DESC_EPILOGUE = 2,
    /// The bias, or the bias gradient, which is summed over the batch too.
    HIPBLASLT_MATMUL_DESC_BIAS_POINTER = 3,
    /// hipDataType, by default D's.
    HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE = 4,
    HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER = 5,
    HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER = 6,
    HIPBLASLT_MATMUL_DESC_C_SCALE_POINTER = 7,
    HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER = 8,
    /// It multiplies what is stored in the auxiliary matrix.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER = 9,
    /// The auxiliary matrix, which has the sizes and the order of D.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER = 10,
    /// int64_t. 0 means no gaps, here and in the batch stride.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD = 11,
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE = 12,
    /// hipblasLtPointerMode_t.
    HIPBLASLT_MATMUL_DESC_POINTER_MODE = 13,
    /// It gets the largest magnitude in D, before D's scale and rounding.
    HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER = 14,
    /// hipDataType, by default D's.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE = 22,
    /// hipblasLtMatmulMatrixScale_t.
    HIPBLASLT_MATMUL_DESC_A_SCALE_MODE = 31,
    HIPBLASLT_MATMUL_DESC_B_SCALE_MODE = 32,
    /// hipDataType. If it is narrower than the matrix's, the scaled matrix is rounded to it.
    HIPBLASLT_MATMUL_DESC_COMPUTE_INPUT_TYPE_A_EXT = 100,
    HIPBLASLT_MATMUL_DESC_COMPUTE_INPUT_TYPE_B_EXT = 101,
    /// float.
    HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT = 102,
    HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT = 103,
    HIPBLASLT_MATMUL_DESC_MAX = 104,
}

impl Attributes for MatmulDescriptor {
    type Name = hipblasLtMatmulDescAttributes_t;

    fn field(&mut self, name: Self::Name) -> Option<&mut [u8]> {
        use hipblasLtMatmulDescAttributes_t::*;
        let after = |first: Self::Name| name as usize - first as usize;
        Some(match name {
            HIPBLASLT_MATMUL_DESC_TRANSA | HIPBLASLT_MATMUL_DESC_TRANSB => {
                bytes_of_mut(&mut self.operations[name as usize])
            }
            HIPBLASLT_MATMUL_DESC_EPILOGUE => bytes_of_mut(&mut self.epilogue),
            HIPBLASLT_MATMUL_DESC_BIAS_POINTER => bytes_of_mut(&mut self.bias),
            HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE => bytes_of_mut(&mut self.bias_type),
            HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER
            | HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER
            | HIPBLASLT_MATMUL_DESC_C_SCALE_POINTER
            | HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER
            | HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER => {
                bytes_of_mut(&mut self.scales[after(HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER)])
            }
            HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER => bytes_of_mut(&mut self.aux),
            HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD => bytes_of_mut(&mut self.aux_leading),
            HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE => bytes_of_mut(&mut self.aux_batch_stride),
            HIPBLASLT_MATMUL_DESC_POINTER_MODE => bytes_of_mut(&mut self.pointer_mode),
            HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER => bytes_of_mut(&mut self.amax),
            HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE => bytes_of_mut(&mut self.aux_type),
            HIPBLASLT_MATMUL_DESC_A_SCALE_MODE | HIPBLASLT_MATMUL_DESC_B_SCALE_MODE => {
                bytes_of_mut(&mut self.scale_modes[after(HIPBLASLT_MATMUL_DESC_A_SCALE_MODE)])
            }
            HIPBLASLT_MATMUL_DESC_COMPUTE_INPUT_TYPE_A_EXT | HIPBLASLT_MATMUL_DESC_COMPUTE_INPUT_TYPE_B_EXT => {
                bytes_of_mut(&mut self.compute_inputs[after(HIPBLASLT_MATMUL_DESC_COMPUTE_INPUT_TYPE_A_EXT)])
            }
            HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT | HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT => {
                bytes_of_mut(&mut self.activation_arguments[after(HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT)])
            }
            HIPBLASLT_MATMUL_DESC_MAX => return None,
        })
    }

    fn check(&self) -> Result<()> {
        for mode in self.scale_modes {
            let named = Enum::<hipblasLtMatmulMatrixScale_t>::from_number(mode);
            ensure!(matches!(mode, 0 | 2 | 3), InvalidValue, "the scale mode is {named}, which is not supported");
        }
        Ok(())
    }
}

/// Describes a matmul without transposes or an epilogue. Alpha and beta have the compute type, or are floats if
/// `scaleType` says so beside an integer one. Half types are summed in f32 even with `HIPBLAS_COMPUTE_16F`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulDescCreate(
    matmulDesc: Out<hipblasLtMatmulDesc_t>,
    computeType: Enum<hipblasComputeType_t>,
    scaleType: Enum<hipDataType>,
) -> hipblasStatus_t {
    use hipDataType::{HIP_R_8F_E4M3_FNUZ as F8, HIP_R_8F_E5M2_FNUZ as BF8, HIP_R_16BF, HIP_R_16F};
    use hipblasComputeType_t::*;
    guard(|| {
        let (compute, scale) = (computeType.get("computeType")?, element_type("scaleType", scaleType.number()));
        let scale = scale.ok().filter(|&scale| scale.size() >= 4 || scale == compute.data_type());
        let scale =
            scale.ok_or_else(|| error!(InvalidValue, "scaleType is {scaleType}, but computeType is {computeType}"))?;
        let rounded = match compute {
            HIPBLAS_COMPUTE_32F_FAST_16F => Some([HIP_R_16F; 2]),
            HIPBLAS_COMPUTE_32F_FAST_16BF => Some([HIP_R_16BF; 2]),
            HIPBLAS_COMPUTE_32F_FAST_8F_FNUZ => Some([F8, F8]),
            HIPBLAS_COMPUTE_32F_FAST_8BF_FNUZ => Some([BF8, BF8]),
            HIPBLAS_COMPUTE_32F_FAST_8F8BF_FNUZ => Some([F8, BF8]),
            HIPBLAS_COMPUTE_32F_FAST_8BF8F_FNUZ => Some([BF8, F8]),
            _ => None,
        };
        let descriptor = MatmulDescriptor {
            scalar: if (compute.data_type(), scale) == (DataType::I32, DataType::F32) {
                scale
            } else {
                compute.data_type()
            },
            allows_tf32: compute == HIPBLAS_COMPUTE_32F_FAST_TF32,
            default_compute_inputs: rounded.map_or([DEFAULT_TYPE; 2], |types| types.map(|own| own as c_int)),
            operations: [hipblasOperation_t::HIPBLAS_OP_N as c_int; 2],
            epilogue: hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_DEFAULT as c_int,
            bias: 0,
            bias_type: DEFAULT_TYPE,
            scales: [0; 5],
            scale_modes: [0; 2],
            aux: 0,
            aux_leading: 0,
            aux_batch_stride: 0,
            aux_type: DEFAULT_TYPE,
            pointer_mode: 0,
            amax: 0,
            compute_inputs: [DEFAULT_TYPE; 2],
            activation_arguments: [0.0; 2],
        };
        matmulDesc.create("matmulDesc", descriptor)
    })
}

/// Ends a matmul descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulDescDestroy(matmulDesc: hipblasLtMatmulDesc_t) -> hipblasStatus_t {
    guard_release(|| attribute::destroy("matmulDesc", matmulDesc))
}

/// Sets one attribute of a matmul descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulDescSetAttribute(
    matmulDesc: hipblasLtMatmulDesc_t,
    attr: Enum<hipblasLtMatmulDescAttributes_t>,
    buf: In<c_void>,
    sizeInBytes: usize,
) -> hipblasStatus_t {
    guard(|| attribute::set("matmulDesc", matmulDesc, attr, buf, sizeInBytes))
}

/// Gives one attribute of a matmul descriptor, or for a `sizeInBytes` of 0 its size.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulDescGetAttribute(
    matmulDesc: hipblasLtMatmulDesc_t,
    attr: Enum<hipblasLtMatmulDescAttributes_t>,
    buf: Out<c_void>,
    sizeInBytes: usize,
    sizeWritten: Out<usize>,
) -> hipblasStatus_t {
    guard(|| attribute::get("matmulDesc", matmulDesc, attr, (buf, sizeInBytes), sizeWritten))
}
