//! BLAS beyond the real GEMM. A kernel is specialised on its element types and little else: storage, structure, batching
//! and pointer mode are its parameters.

mod combine;
mod launch;
mod level3;
mod product;
pub mod solve;
mod vectors;

pub(super) use combine::{COMBINE_LINES, COMBINE_TILES};
pub(super) use level3::{AS_GEMM, PRODUCT_IN_HALVES, SOLVE_IN_HALVES};
pub(super) use product::{DIRECT, GEMV, MATVEC, UPDATE};
pub(super) use solve::SUBSTITUTION;
pub(super) use vectors::{GIVENS, REDUCE, ROTATE};
