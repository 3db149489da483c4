//! A program's own kernels on the CPU back end: loading what `hipcc` compiled, and running its blocks on the pool.
//!
//! [`anyroc_fatbin::cpu`] describes the compiled code.

mod block;
mod compiler;
mod context;
mod exchange;
mod fibers;
mod function;
mod grid;
mod module;
mod object;
mod regions;
mod sanitizer;
mod signals;
mod switch;
mod waves;

use anyroc_core::device::Backend;
use anyroc_core::error::Result;

/// Starts the CPU back end, with modules.
pub fn start() -> Result<&'static dyn Backend> {
    anyroc_cpu::set_modules(&module::Loader);
    anyroc_cpu::start()
}
