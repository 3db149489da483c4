//! The back ends, and the choice of the one that the process uses unless a handle names another.

use std::sync::{LazyLock, Once, OnceLock};

use anyroc_core::config::CONFIG;
use anyroc_core::device::{Backend, SlowPath};
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::{error, log};
use anyroc_gpu::vendor::{Finding, cuda, rocm};

/// Fails with `NoDevice` where the machine has no such device, and with any other kind where it has an unusable one.
type Start = fn() -> Result<&'static dyn Backend>;

/// In order of preference.
pub const BACKENDS: &[(&str, Start)] = &[("rocm", rocm::start), ("cuda", cuda::start), ("cpu", anyroc_launcher::start)];

/// The process's back end, started by the first call.
pub fn active() -> Result<&'static dyn Backend> {
    static ACTIVE: LazyLock<Result<&'static dyn Backend>> = LazyLock::new(|| match &CONFIG.backend {
        Some(name) => named(name)
            .map_err(|error| Error::new(ErrorKind::NoDevice, format_args!("ANYROC_BACKEND is {name}, but {error}"))),
        None => first_usable(),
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

/// A back end, started by the first call that names it.
pub fn named(name: &str) -> Result<&'static dyn Backend> {
    static STARTED: [OnceLock<Result<&'static dyn Backend>>; BACKENDS.len()] = [const { OnceLock::new() }; _];
    static LOG: Once = Once::new();
    // Logging keeps every call on the slow path.
    LOG.call_once(|| std::mem::forget(CONFIG.log.then(SlowPath::enter)));
    let place = BACKENDS.iter().position(|(known, _)| *known == name);
    let place = place.ok_or_else(|| error!(InvalidValue, "it must be rocm, cuda or cpu"))?;
    STARTED[place].get_or_init(BACKENDS[place].1).clone()
}

fn first_usable() -> Result<&'static dyn Backend> {
    for (name, _) in BACKENDS {
        match named(name) {
            Ok(backend) => return Ok(backend),
            Err(error) if error.kind() == ErrorKind::NoDevice => log::info(error.about(name)),
            Err(error) => log::warn(format_args!("a GPU is present, but the {name} back end cannot use it: {error}")),
        }
    }
    Err(error!(NoDevice, "no back end could start"))
}
