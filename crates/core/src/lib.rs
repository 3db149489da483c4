//! What the back ends share: problem types, the choice among solvers, and the traits that hide which hardware runs.
//!
//! Each module imports only from those listed after it.

pub mod composite;

pub mod device;

pub mod solver;

pub mod ops;

pub mod tensor;

pub mod log;

pub mod host;

pub mod config;
pub mod disk_cache;
pub mod error;
