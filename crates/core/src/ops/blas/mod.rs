//! BLAS problems. Real GEMM on strided matrices has its own, and six general problems cover every other routine.

mod gemm;
mod matrix;
mod operand;
mod overlap;
mod problem;

pub use gemm::{Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
pub use matrix::Matrix;
pub use operand::{ALL, Batch, Operand, Structure};
pub use overlap::check_disjoint;
pub use problem::*;

/// More elements than any address space holds, and few enough that no offset overflows.
const MAX_SPAN: u128 = 1 << 56;
