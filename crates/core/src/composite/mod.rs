//! Solvers made of other solvers, which any device can use.

pub mod blas;
pub mod broadcast;
pub mod fusion;
