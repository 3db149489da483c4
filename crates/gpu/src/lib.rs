//! The AMD and NVIDIA back ends: the runtime calls, the kernel compiler, our own solvers and the vendors' libraries.

mod blas;
mod contraction;
mod conv;
mod elementwise;
mod gemm;
mod grouped;
mod jit;
mod l2_flush;
mod lrn;
mod nest;
mod pooling;
mod runtime;
mod sets;
mod shifted_rows;
mod solvers;
mod summation;
pub mod sys;
mod transpose;
pub mod vendor;
