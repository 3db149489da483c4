//! BLAS and LAPACK solvers that every device shares, since they only call its other solvers.

mod as_gemm;
mod builder;
mod lu;
mod qr;
mod recursive;

pub use as_gemm::{as_gemm, plan_as_gemm};
pub use lu::{plan_lu_solve, plan_recursive_lu};
pub use qr::{plan_blocked_qr, plan_least_squares};
pub use recursive::{product_in_halves, solve_in_halves};
