//! Handles and their modes. A handle is a `rocblas_handle`, and either interface sees what the other has set.

use super::common::hipblasStatus_t;
use super::types::hipblasHandle_t;
use crate::abi::rocblas::routines::*;

/// Where alpha, beta and scalar results are.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasPointerMode_t {
    /// In host memory. They are read during the call, and a call with a scalar result waits for it.
    HIPBLAS_POINTER_MODE_HOST = 0,
    /// In device memory. They are read and written when the work runs.
    HIPBLAS_POINTER_MODE_DEVICE = 1,
}

/// Whether results may vary from run to run.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasAtomicsMode_t {
    HIPBLAS_ATOMICS_NOT_ALLOWED = 0,
    HIPBLAS_ATOMICS_ALLOWED = 1,
}

/// As on ROCm, only the first two are supported.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasMath_t {
    /// Float GEMMs have float accuracy.
    HIPBLAS_DEFAULT_MATH = 0,
    /// Float GEMMs may round their inputs to 10 bits of mantissa.
    HIPBLAS_XF32_XDL_MATH = 1,
    HIPBLAS_PEDANTIC_MATH = 2,
    HIPBLAS_TF32_TENSOR_OP_MATH = 3,
    HIPBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 4,
    HIPBLAS_TENSOR_OP_MATH = 5,
}

/// Makes a handle that belongs to the current device, works on the null stream and takes scalars from the host.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasCreate(handle: Out<hipblasHandle_t>) -> hipblasStatus_t {
    guard(|| {
        ensure!(!handle.is_null(), Hipblas(hipblasStatus_t::HIPBLAS_STATUS_HANDLE_IS_NULLPTR as u32), "handle is null");
        hipblasHandle_t::create(handle)
    })
}

/// Ends a handle. Work that it has queued goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasDestroy(handle: hipblasHandle_t) -> hipblasStatus_t {
    guard_release(|| handle.destroy())
}

/// Sends the handle's later work to a stream of its device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasSetStream(handle: hipblasHandle_t, stream: hipStream_t) -> hipblasStatus_t {
    guard(|| handle.update(|context| context.stream = stream))
}

/// The stream that the handle works on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasGetStream(handle: hipblasHandle_t, stream: Out<hipStream_t>) -> hipblasStatus_t {
    guard(|| stream.write("stream", handle.get()?.stream))
}

/// Says where alpha, beta and scalar results are.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasSetPointerMode(
    handle: hipblasHandle_t,
    mode: Enum<hipblasPointerMode_t>,
) -> hipblasStatus_t {
    guard(|| mode.listed("mode").and_then(|_| handle.set_mode("mode", mode, |context| &mut context.scalars_on_device)))
}

/// Where alpha, beta and scalar results are.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasGetPointerMode(
    handle: hipblasHandle_t,
    mode: Out<hipblasPointerMode_t>,
) -> hipblasStatus_t {
    guard(|| mode.write("mode", mode_of(handle.get()?.scalars_on_device)))
}

/// Says whether results may vary from run to run. A new handle does not allow it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasSetAtomicsMode(
    handle: hipblasHandle_t,
    mode: Enum<hipblasAtomicsMode_t>,
) -> hipblasStatus_t {
    guard(|| mode.listed("mode").and_then(|_| handle.set_mode("mode", mode, |context| &mut context.allows_atomics)))
}

/// Whether results may vary from run to run.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasGetAtomicsMode(
    handle: hipblasHandle_t,
    mode: Out<hipblasAtomicsMode_t>,
) -> hipblasStatus_t {
    guard(|| mode.write("mode", mode_of(handle.get()?.allows_atomics)))
}

/// Says whether float GEMMs may trade accuracy for speed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasSetMathMode(handle: hipblasHandle_t, mode: Enum<hipblasMath_t>) -> hipblasStatus_t {
    guard(|| {
        let is_supported = mode.listed("mode")? as c_int <= hipblasMath_t::HIPBLAS_XF32_XDL_MATH as c_int;
        ensure!(is_supported, Unsupported, "mode is {mode}, but must be HIPBLAS_DEFAULT_MATH or HIPBLAS_XF32_XDL_MATH");
        handle.set_mode("mode", mode, |context| &mut context.allows_tf32)
    })
}

/// Whether float GEMMs may trade accuracy for speed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasGetMathMode(handle: hipblasHandle_t, mode: Out<hipblasMath_t>) -> hipblasStatus_t {
    guard(|| mode.write("mode", mode_of(handle.get()?.allows_tf32)))
}

/// Checks the handle and leaves the memory unused, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasSetWorkspace(
    handle: hipblasHandle_t,
    _addr: Out<c_void>,
    size: usize,
) -> hipblasStatus_t {
    guard(|| handle.update(|context| context.workspace_bytes = size))
}
