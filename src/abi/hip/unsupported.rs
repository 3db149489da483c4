//! Calls that programs make for an optional feature, and go on without. They link, and are refused.

use super::event::hipEvent_t;
use super::{check_flags, hipError_t};
use crate::abi::prelude::*;

pub const HIP_IPC_HANDLE_SIZE: usize = 64;
pub const hipIpcMemLazyEnablePeerAccess: c_uint = 0x1;

#[repr(C)]
pub struct hipIpcMemHandle_t {
    reserved: [c_char; HIP_IPC_HANDLE_SIZE],
}

#[repr(C)]
pub struct hipIpcEventHandle_t {
    reserved: [c_char; HIP_IPC_HANDLE_SIZE],
}

const NO_SHARING: &str = "memory and events cannot be shared with another process";
const NO_PROFILER: &str = "there is no profiler to control";

/// Always `hipErrorNotSupported`.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipIpcGetMemHandle(
    _handle: Out<hipIpcMemHandle_t>,
    _devPtr: Out<c_void>,
) -> hipError_t {
    guard(|| Err(error!(Unsupported, "{NO_SHARING}")))
}

/// Always `hipErrorNotSupported`.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipIpcOpenMemHandle(
    _devPtr: Out<*mut c_void>,
    _handle: hipIpcMemHandle_t,
    flags: c_uint,
) -> hipError_t {
    guard(|| check_flags(flags, hipIpcMemLazyEnablePeerAccess).and(Err(error!(Unsupported, "{NO_SHARING}"))))
}

/// Always `hipErrorNotSupported`.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipIpcCloseMemHandle(
    _devPtr: Out<c_void>,
) -> hipError_t {
    guard(|| Err(error!(Unsupported, "{NO_SHARING}")))
}

/// Always `hipErrorNotSupported`.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipIpcGetEventHandle(
    _handle: Out<hipIpcEventHandle_t>,
    _event: hipEvent_t,
) -> hipError_t {
    guard(|| Err(error!(Unsupported, "{NO_SHARING}")))
}

/// Always `hipErrorNotSupported`.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipIpcOpenEventHandle(
    _event: Out<hipEvent_t>,
    _handle: hipIpcEventHandle_t,
) -> hipError_t {
    guard(|| Err(error!(Unsupported, "{NO_SHARING}")))
}

/// Always `hipErrorNotSupported`, as in HIP.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipProfilerStart() -> hipError_t {
    guard(|| Err(error!(Unsupported, "{NO_PROFILER}")))
}

/// Always `hipErrorNotSupported`, as in HIP.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipProfilerStop() -> hipError_t {
    guard(|| Err(error!(Unsupported, "{NO_PROFILER}")))
}
