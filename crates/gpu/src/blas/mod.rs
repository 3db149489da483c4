//! BLAS other than the real GEMM. A kernel is specialised on its element types and little else: storage, structure,
//! batching and pointer mode are run-time parameters.

mod combine;
pub mod kernel;
mod level1;
mod level3;
mod product;
pub mod solve;

pub(super) use combine::{COMBINE_COLUMNS, COMBINE_TILES};
pub(super) use level1::{GIVENS, REDUCE, ROTATE};
pub(super) use level3::{AS_GEMM, PRODUCT_IN_HALVES, SOLVE_IN_HALVES};
pub(super) use product::{DIRECT, GEMV, MATVEC, UPDATE};
pub(super) use solve::SUBSTITUTION;
