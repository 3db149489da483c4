//! The loader, and one table of functions for each vendor library. Nothing here is linked at build time.
#![allow(unsafe_code)]

mod loader;

pub mod blas;
pub mod blas_lt;
pub mod cublas;
pub mod cuda;
pub mod cudnn;
pub mod extensions;
pub mod graphs;
pub mod hip;
pub mod miopen;
pub mod nodes;
pub mod rocblas;
pub mod rtc;
pub mod runtime;

pub(crate) use loader::function_table;
pub use loader::{Declaration, JUMP_MARKER, Library, is_jump_library_loaded, site_packages, subfolders};

/// A vendor's opaque pointer, or an address on a device.
pub type Handle = usize;

/// Which vendor's symbols to load from a table whose functions both vendors have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    Hip,
}

impl From<Dialect> for usize {
    fn from(dialect: Dialect) -> Self {
        dialect as Self
    }
}
