//! The choice of one back end for the process.

use std::sync::LazyLock;

use anyroc_core::config::CONFIG;
use anyroc_core::device::{Backend, SlowPath};
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::{error, log};
use anyroc_gpu::vendor::{Finding, cuda, rocm};

/// Fails with `NoDevice` where the machine has no such device, and with any other kind where it has an unusable one.
type Start = fn() -> Result<&'static dyn Backend>;

/// In order of preference.
pub const BACKENDS: &[(&str, Start)] = &[("rocm", rocm::start), ("cuda", cuda::start), ("cpu", anyroc_cpu::start)];

/// The process's back end, started by the first call.
pub fn active() -> Result<&'static dyn Backend> {
    static ACTIVE: LazyLock<Result<&'static dyn Backend>> = LazyLock::new(|| {
        // Logging keeps every call on the slow path.
        std::mem::forget(CONFIG.log.then(SlowPath::enter));
        match &CONFIG.backend {
            Some(name) => named(name).map_err(|error| {
                Error::new(ErrorKind::NoDevice, format_args!("ANYROC_BACKEND is {name}, but {error}"))
            }),
            None => first_usable(),
        }
    });
    ACTIVE.clone()
}

/// Opens the libraries that a back end would use, whether or not it has a device.
pub fn libraries_of(name: &str) -> Vec<Finding> {
    match name {
        "rocm" => rocm::survey(),
        "cuda" => cuda::survey(),
        _ => Vec::new(),
    }
}

fn named(name: &str) -> Result<&'static dyn Backend> {
    let found = BACKENDS.iter().find(|(known, _)| *known == name);
    found.ok_or_else(|| error!(InvalidValue, "it must be rocm, cuda or cpu"))?.1()
}

fn first_usable() -> Result<&'static dyn Backend> {
    for (name, start) in BACKENDS {
        match start() {
            Ok(backend) => return Ok(backend),
            Err(error) if error.kind() == ErrorKind::NoDevice => log::info(error.about(name)),
            Err(error) => log::warn(format_args!("a GPU is present, but the {name} back end cannot use it: {error}")),
        }
    }
    Err(error!(NoDevice, "no back end could start"))
}
