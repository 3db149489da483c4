//! NVRTC and hipRTC, which have the same signatures.

use std::ffi::{c_char, c_int};

use super::{Handle, function_table};

function_table! {
    pub struct Rtc {
        fn version(major: *mut c_int, minor: *mut c_int) -> c_int = "nvrtcVersion" | "hiprtcVersion";
        fn create(
            program: *mut Handle, source: *const c_char, name: *const c_char,
            header_count: c_int, headers: *const *const c_char, header_names: *const *const c_char
        ) -> c_int = "nvrtcCreateProgram" | "hiprtcCreateProgram";
        fn destroy(program: *mut Handle) -> c_int = "nvrtcDestroyProgram" | "hiprtcDestroyProgram";
        fn add_expression(program: Handle, expression: *const c_char) -> c_int = "nvrtcAddNameExpression" | "hiprtcAddNameExpression";
        fn lowered_name(program: Handle, expression: *const c_char, symbol: *mut *const c_char) -> c_int = "nvrtcGetLoweredName" | "hiprtcGetLoweredName";
        fn compile(program: Handle, option_count: c_int, options: *const *const c_char) -> c_int = "nvrtcCompileProgram" | "hiprtcCompileProgram";
        fn log_size(program: Handle, bytes: *mut usize) -> c_int = "nvrtcGetProgramLogSize" | "hiprtcGetProgramLogSize";
        fn log(program: Handle, log: *mut c_char) -> c_int = "nvrtcGetProgramLog" | "hiprtcGetProgramLog";
        fn code_size(program: Handle, bytes: *mut usize) -> c_int = "nvrtcGetCUBINSize" | "hiprtcGetCodeSize";
        fn code(program: Handle, code: *mut c_char) -> c_int = "nvrtcGetCUBIN" | "hiprtcGetCode";
    }
}

function_table! {
    /// What hipRTC lacks.
    pub struct Nvrtc {
        fn arch_count(count: *mut c_int) -> c_int = "nvrtcGetNumSupportedArchs";
        fn sm_versions(sm_versions: *mut c_int) -> c_int = "nvrtcGetSupportedArchs";
        fn ptx_size(program: Handle, bytes: *mut usize) -> c_int = "nvrtcGetPTXSize";
        fn ptx(program: Handle, text: *mut c_char) -> c_int = "nvrtcGetPTX";
    }
}
