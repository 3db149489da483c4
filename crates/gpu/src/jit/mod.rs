//! Compiling kernels at run time: ours, and a program's own.

pub mod compiler;
pub mod program;
pub mod ptx;
pub mod source;
