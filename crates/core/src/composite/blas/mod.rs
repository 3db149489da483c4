//! BLAS solvers that every device shares, since they only arrange its other solvers.

mod as_gemm;
mod halves;
mod script;

pub use as_gemm::{as_gemm, plan_as_gemm};
pub use halves::{product_in_halves, solve_in_halves};
