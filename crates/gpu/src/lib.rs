//! The AMD and NVIDIA back ends: the runtime calls, the kernel compiler, our own solvers and the vendors' libraries.

mod arch;
mod attention;
mod blas;
mod contraction;
mod conv;
mod copy;
mod ctc;
mod dropout;
mod elementwise;
mod gemm;
mod jit;
mod l2_flush;
mod lrn;
mod norm;
mod pooling;
mod reduce;
mod rnn;
mod runtime;
mod softmax;
mod solvers;
mod summation;
pub mod sys;
mod tile;
pub mod vendor;
