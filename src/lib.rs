//! The MIOpen, rocBLAS and HIP host interfaces on an AMD GPU, an NVIDIA GPU or a CPU.
//!
//! The supported interface is the C one in `include/`. The Rust modules are public only so that the tests and
//! benchmarks can reach single solvers. Each module imports from those below it alone.

mod abi;

mod handles;

pub mod backend;

pub mod solver;

pub mod ops;

pub mod tensor;

pub mod sys;

pub mod log;

mod host;

pub mod config;
pub mod error;
