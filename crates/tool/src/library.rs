//! The commands that `libanyroc.so` carries out. The tool's run path finds it.
#![allow(unsafe_code)]

use std::error::Error;
use std::ffi::c_int;
use std::process::ExitCode;

use libloading::Library;

use crate::Outcome;

/// The library reads the process's arguments itself.
pub fn run() -> Outcome {
    // SAFETY: the library is our own, and `src/tool/mod.rs` gives the function this signature.
    let status = unsafe {
        Library::new("libanyroc.so.0")
            .and_then(|library| Ok(library.get::<extern "C" fn() -> c_int>("anyroc_tool_main")?()))
    };
    let status = status.map_err(|error| {
        format!("{}; use the anyroc in dist/bin or in an install", error.source().unwrap_or(&error))
    })?;
    Ok(ExitCode::from(status as u8))
}
