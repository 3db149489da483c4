//! The GEMMs that take their types as arguments. Unlike rocBLAS's they work in place, and have compute types of their own.

use anyroc_core::tensor::DataType;

use super::common::{INVALID_ENUM, hipblasComputeType_t};
use super::types::as_rocm_6_type;
use crate::abi::rocblas::routines::*;
use crate::handles::BlasContext;

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasGemmAlgo_t {
    HIPBLAS_GEMM_DEFAULT = 160,
}

/// Bits with the meanings of `rocblas_gemm_flags`.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasGemmFlags_t {
    HIPBLAS_GEMM_FLAGS_NONE = 0,
    HIPBLAS_GEMM_FLAGS_USE_CU_EFFICIENCY = 2,
    HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL = 4,
    HIPBLAS_GEMM_FLAGS_CHECK_SOLUTION_INDEX = 8,
    HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL_RNZ = 16,
}

impl Enum<hipblasGemmAlgo_t> {
    #[inline]
    pub fn translated(self, name: &str) -> Result<Enum<rocblas_gemm_algo>> {
        self.listed(name).map(|_| Enum::of(rocblas_gemm_algo::rocblas_gemm_algo_standard))
    }
}

impl Enum<hipblasGemmFlags_t> {
    #[inline]
    pub fn translated(self, name: &str) -> Result<u32> {
        let known = hipblasGemmFlags_t::VARIANTS.iter().fold(0, |bits, &flag| bits | flag as u32);
        let flags = self.number() as u32;
        ensure!(
            flags & !known == 0,
            Hipblas(INVALID_ENUM),
            "{name} is {flags:#x}, but only the bits {known:#x} have a meaning"
        );
        Ok(flags)
    }
}

/// What a compute type says.
#[derive(Clone, Copy)]
pub struct Compute {
    /// The scalars' type if the matrices are real, and if they are complex.
    scalars: [Enum<rocblas_datatype>; 2],
    /// Unless it leaves that to the handle's math mode.
    allows_tf32: Option<bool>,
}

impl Enum<hipblasComputeType_t> {
    #[inline]
    pub fn translated(self, name: &str) -> Result<Compute> {
        let Some(compute) = self.known() else {
            // ROCm 6 names the scalars' type instead.
            let old = as_rocm_6_type(self.number()).map(|own| Compute { scalars: [own; 2], allows_tf32: None });
            return old
                .ok_or_else(|| error!(Hipblas(INVALID_ENUM), "{name} is {self}, which is not a hipblasComputeType_t"));
        };
        let scalars = match compute.data_type() {
            DataType::F16 => [rocblas_datatype_f16_r; 2],
            DataType::I32 => [rocblas_datatype_i32_r; 2],
            DataType::F64 => [rocblas_datatype_f64_r, rocblas_datatype_f64_c],
            _ => [rocblas_datatype_f32_r, rocblas_datatype_f32_c],
        };
        let allows_tf32 = (compute.allows_tf32() || compute.is_pedantic()).then_some(compute.allows_tf32());
        Ok(Compute { scalars: scalars.map(Enum::of), allows_tf32 })
    }
}

impl Compute {
    #[inline]
    pub fn scalar_type(self, output: Enum<rocblas_datatype>) -> Enum<rocblas_datatype> {
        let [real, complex] = self.scalars;
        if output == complex { complex } else { real }
    }
}

#[inline(always)]
pub fn gemm_in_place(
    call: &Call,
    transA: Enum<rocblas_operation>,
    transB: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Target,
    compute: Compute,
    algo: Enum<rocblas_gemm_algo>,
    flags: u32,
) -> Result<()> {
    let with_mode;
    // Copying the call would be a tenth of a tiny GEMM's time.
    let call = match compute.allows_tf32 {
        Some(allows_tf32) if allows_tf32 != call.allows_tf32 => {
            with_mode = Call { context: BlasContext { allows_tf32, ..call.context }, ..*call };
            &with_mode
        }
        _ => call,
    };
    gemm_ex(call, transA, transB, m, n, k, alpha, a, b, beta, c.as_source(), c, algo, 0, flags)
}
