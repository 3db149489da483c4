//! rocBLAS's interface, declared in `rocblas/rocblas.h`.
//!
//! `build.rs` writes the routines' exports from the families in `table.rs`. Every type and form of a family ends in
//! one function here, which checks the arguments in rocBLAS's order: enums, then sizes, then whether there is anything
//! to do, then pointers.
#![allow(clippy::too_many_arguments, reason = "each routine takes the arguments that BLAS gave it")]

mod array;
mod call;
mod checked;
mod extended;
mod gemm;
mod handle;
mod host_copy;
mod level1;
mod level2;
mod level3;
mod product;
mod types;
mod workspace;

/// What the generated exports of either dialect use.
///
/// cbindgen:ignore
pub(super) mod routines {
    pub use anyroc_core::ops::blas::{Multiplication, ReduceKind, Structure};

    pub use super::array::{Array, Shaped, Source, Storage, Target};
    pub use super::call::{BlasStatus, Call, Form, Pointer, Scalar, Type, TypedScalar, routine};
    pub use super::checked::Checked;
    pub use super::extended::*;
    pub use super::gemm::*;
    pub use super::handle::{mode_of, rocblas_handle};
    pub use super::host_copy::*;
    pub use super::level1::*;
    pub use super::level2::*;
    pub use super::level3::*;
    pub use super::types::rocblas_datatype::*;
    pub use super::types::*;
    pub use crate::abi::hip::hipStream_t;
    pub use crate::abi::prelude::*;
    pub use crate::abi::transfer::Order;
}

#[allow(unused_variables, reason = "some arguments are only hints")]
mod exports {
    use super::routines::*;

    include!(concat!(env!("OUT_DIR"), "/rocblas_exports.rs"));
}
