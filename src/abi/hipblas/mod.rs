//! hipBLAS's interface, and the types that hipBLASLt shares with it.
#![allow(dead_code, reason = "no export names these types yet")]

/// cbindgen:ignore
pub mod common;
/// cbindgen:ignore
pub mod library_types;
