//! The host side of HIP, declared in `hip/hip_runtime_api.h`. Calls work on the calling thread's current device.

mod attribute;
mod callback;
mod context;
mod copy;
mod device;
mod event;
mod function;
mod graph;
mod launch;
mod launch_attribute;
mod memory;
mod module;
mod per_thread;
mod placement;
mod pool;
mod properties;
mod registration;
mod settings;
mod status;
mod stream;
mod symbol;
mod unsupported;
mod virtual_memory;
mod volume;

use anyroc_core::error::Error;
use anyroc_core::solver::Stream;
pub(super) use event::hipEvent_t;
pub use status::hipError_t;

use super::prelude::*;

/// cbindgen:ignore
pub type hipStream_t = Stream;

/// Refuses flags beyond those that a call knows.
fn check_flags(flags: c_uint, known: c_uint) -> Result<()> {
    ensure!(flags & !known == 0, InvalidValue, "flags is {flags:#x}, but only the bits {known:#x} have a meaning");
    Ok(())
}

/// HIP calls a bad graph, node, pool or handle of memory an invalid value.
fn as_invalid_value(error: Error) -> Error {
    error!(InvalidValue, "{error}")
}
