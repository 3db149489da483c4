//! What both GPU vendors share: the runtime calls, the kernel compiler, scratch memory and our own solvers.

pub mod blas;
mod cache;
pub mod compiler;
mod contraction;
pub mod convolution;
mod device;
mod elementwise;
pub mod gemm;
mod graph;
mod grouped;
mod kernel;
mod lrn;
mod module;
mod nest;
mod platform;
mod pooling;
mod program;
pub mod ptx;
mod scratch;
mod sets;
mod shifted_rows;
mod solvers;
pub mod staging;
mod startup;
mod sweep;
mod transpose;
mod vendor;

pub use device::Gpu;
pub use kernel::Launch;
pub use platform::Platform;
pub use scratch::{DriverPool, Lender};
pub use startup::Startup;
pub use vendor::Vendor;
