//! Child processes.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

static IS_VERBOSE: AtomicBool = AtomicBool::new(false);

/// From now on each command is printed before it runs.
pub fn show_commands() {
    IS_VERBOSE.store(true, Ordering::Relaxed);
}

pub fn run(command: &mut Command) -> Result<()> {
    if IS_VERBOSE.load(Ordering::Relaxed) {
        eprintln!("hipcc-cmd: {command:?}");
    }
    let program = command.get_program().display().to_string();
    let status = command.status().map_err(|error| format!("cannot run {program}: {error}"))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Error::Reported),
        None => Err(format!("{program} ended with {status}").into()),
    }
}
