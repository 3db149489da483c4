//! `hipcc`: builds a HIP program's kernels into one binary for AMD GPUs, NVIDIA GPUs and CPUs.
//!
//! Clang compiles the device code once, as for one of AMD's GPUs and with AMD's headers. `ptx` and `cpu` each retarget
//! that bitcode, with what they share in `retarget`. `driver` bundles the results with AMD's own code, and has clang's
//! host pass embed the bundle.

mod cache;
mod cpu;
mod driver;
mod error;
mod llvm;
mod process;
mod ptx;
mod retarget;
pub mod toolchain;

pub use driver::main;
