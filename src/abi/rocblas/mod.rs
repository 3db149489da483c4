//! rocBLAS's interface, declared in `rocblas/rocblas.h`.
//!
//! `build.rs` writes the routines' exports from the families in `table.rs`. Every type and form of a family ends in
//! one function here, which checks the arguments in rocBLAS's order.

mod call;
mod handle;
mod host_copy;
mod level1;
mod level2;
mod level3;
mod types;

mod exports {
    use super::call::{Operand, Pointer, routine};
    use super::handle::rocblas_handle;
    use super::level1::*;
    use super::level2::*;
    use super::level3::*;
    use super::types::rocblas_datatype::*;
    use super::types::*;
    use crate::abi::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/rocblas_exports.rs"));
}
