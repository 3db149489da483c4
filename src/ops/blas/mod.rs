//! BLAS problems. Sizes are checked in rocBLAS's order, and a call with nothing to do makes no problem.

mod gemm;
mod gemv;
mod level1;
mod operand;

pub use gemm::{Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
pub use gemv::{Gemv, GemvArgs};
pub use level1::{Axpy, AxpyArgs, Dot, DotArgs, Scal, ScalArgs};
pub use operand::{Matrix, Vector};
