//! Lines on stderr.

use std::fmt;
use std::io::Write;

use crate::config::CONFIG;

/// Prints one line, in one write so that threads do not mix. A closed stderr is not an error.
pub fn warn(message: impl fmt::Display) {
    let _ = std::io::stderr().write_all(format!("anyroc: {message}\n").as_bytes());
}

/// Prints one line if `ANYROC_LOG` asks for it.
pub fn info(message: impl fmt::Display) {
    if CONFIG.log {
        warn(message);
    }
}
