//! The MIOpen, rocBLAS and HIP host interfaces on an AMD GPU, an NVIDIA GPU or a CPU.
//!
//! The supported interface is the C one in `include/`. [`backend`] is public only for the tests.

mod abi;
pub mod backend;
mod handles;
mod tool;
