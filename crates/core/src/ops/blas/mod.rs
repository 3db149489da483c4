//! BLAS problems. Real GEMM on strided matrices has its own, and six general ones cover all the rest.

mod gemm;
mod map;
mod matrix;
mod overlap;
mod problem;

pub use gemm::{Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
pub use map::{ALL, Batch, Operand, Rest};
pub use matrix::Matrix;
pub use overlap::check_apart;
pub use problem::*;

/// More elements than any address space holds, and few enough that no offset overflows.
const MAX_SPAN: u128 = 1 << 56;
