//! The library's exports. Pointers and integers become checked values here.
//!
//! An export takes its arguments in the types of [`argument`], runs inside [`guard::guard`], and checks everything
//! before it writes anything. Names follow ROCm's, and doc comments on exports and C types go into the headers.
#![allow(unsafe_code, non_camel_case_types, non_snake_case, non_upper_case_globals, clippy::enum_variant_names)]

mod ext;
mod hip;
mod hipblas;
mod hipblaslt;
mod hiprtc;
mod miopen;
mod rocblas;

mod allocations;
mod argument;
mod guard;
mod transfer;

/// What every file of exports uses.
mod prelude {
    pub use std::ffi::{c_char, c_int, c_uint, c_void};

    pub use strum::VariantArray;

    pub use super::argument::{Bool, Enum, In, Out, Token, at_least, to_int};
    pub use super::guard::{guard, guard_release};
    pub use anyroc_core::error::Result;
    pub use anyroc_core::{ensure, error};
}

use anyroc_core::device::Device;
use anyroc_core::error::Result;

use crate::backend;

fn current_device() -> Result<&'static dyn Device> {
    let backend = backend::active()?;
    backend.device(backend.current_ordinal()?)
}
