//! hipBLAS's interface, declared in `hipblas/hipblas.h`, and the types that hipBLASLt shares with it.
//!
//! It is a second dialect of rocBLAS's table: an export translates its enums, and then calls the function that
//! rocBLAS's twin calls. Only the LAPACK routines are its own.
#![allow(clippy::too_many_arguments, reason = "each routine takes the arguments that hipBLAS gave it")]

/// cbindgen:ignore
pub mod common;
/// cbindgen:ignore
pub mod library_types;

mod gemm;
mod handle;
mod lapack;
mod types;

#[allow(unused_variables, reason = "some arguments are only hints")]
mod exports {
    use super::common::*;
    use super::gemm::*;
    use super::lapack::*;
    use super::library_types::*;
    use super::types::*;
    use crate::abi::rocblas::routines::*;

    include!(concat!(env!("OUT_DIR"), "/hipblas_exports.rs"));
}
