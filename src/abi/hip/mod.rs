//! The host side of HIP, declared in `hip/hip_runtime_api.h`. Calls work on the calling thread's current device.

mod attribute;
mod callback;
mod copy;
mod device;
mod event;
mod function;
mod graph;
mod launch;
mod launch_attribute;
mod memory;
mod module;
mod placement;
mod properties;
mod registration;
mod settings;
mod status;
mod stream;
mod symbol;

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
