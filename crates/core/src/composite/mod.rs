//! Solvers made of other solvers, which any device can use, and the one [`Composite`] that builds them.

pub mod attention;
pub mod blas;
pub mod broadcast;
pub mod fusion;
pub mod losses;
pub mod matmul;
mod packing;
pub mod rnn;
mod sequence;
mod staging;

pub use packing::Packing;
pub use sequence::{Composite, Run, Scratch, Step};
pub use staging::{Staged, Staging};
