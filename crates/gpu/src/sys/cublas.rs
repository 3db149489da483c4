//! cuBLAS's handle. Its routines are in `blas`, and its statuses are cuBLASLt's.

use std::ffi::c_int;

use super::{Handle, function_table};

function_table! {
    pub struct Cublas {
        fn create(handle: *mut Handle) -> c_int = "cublasCreate_v2";
        /// It also forgets the workspace.
        fn set_stream(handle: Handle, stream: Handle) -> c_int = "cublasSetStream_v2";
        fn set_pointer_mode(handle: Handle, on_device: c_int) -> c_int = "cublasSetPointerMode_v2";
        fn set_workspace(handle: Handle, address: Handle, bytes: usize) -> c_int = "cublasSetWorkspace_v2";
    }
}
