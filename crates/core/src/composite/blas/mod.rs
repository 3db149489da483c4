//! BLAS solvers that every device shares, since they only call its other solvers.

mod as_gemm;
mod builder;
mod recursive;

pub use as_gemm::{as_gemm, plan_as_gemm};
pub use recursive::{product_in_halves, solve_in_halves};
