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

#[allow(unused_variables, reason = "some arguments are only hints")]
mod exports {
    use super::array::{Array, Storage};
    use super::call::{Form, Pointer, Type, routine};
    use super::extended::*;
    use super::gemm::*;
    use super::handle::rocblas_handle;
    use super::host_copy::*;
    use super::level1::*;
    use super::level2::*;
    use super::level3::*;
    use super::types::rocblas_datatype::*;
    use super::types::*;
    use crate::abi::hip::hipStream_t;
    use crate::abi::prelude::*;
    use crate::abi::transfer::Order;
    use anyroc_core::ops::blas::{Multiplication, ReduceKind, Structure};

    include!(concat!(env!("OUT_DIR"), "/rocblas_exports.rs"));
}
