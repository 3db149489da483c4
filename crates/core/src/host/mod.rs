//! Running safely inside the caller's process: its memory, threads, floating-point mode, forks and exit.
#![allow(unsafe_code)]

pub mod affinity;
pub mod capacity;
mod float_mode;
pub mod memory;
pub mod process;
pub mod thread;

pub use float_mode::StandardFloats;
