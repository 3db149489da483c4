//! The AMD and NVIDIA back ends: the runtime calls, the kernel compiler, our own solvers and the vendors' libraries.

mod adam;
mod arch;
mod attention;
mod blas;
mod contraction;
mod conv;
mod copy;
mod cost;
mod ctc;
mod dropout;
mod elementwise;
mod gemm;
mod jit;
mod kthvalue;
mod l2_flush;
mod lapack;
mod lrn;
mod matmul;
mod multi_margin;
mod norm;
mod pooling;
mod reduce;
mod rnn;
mod rope;
mod runtime;
mod scatter_add;
mod softmax;
mod solvers;
mod summation;
pub mod sys;
mod tile;
pub mod vendor;

pub use runtime::HostAllocator;
pub use runtime::background::finish_compiles;
