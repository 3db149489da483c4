//! Lines on stderr.

use std::cell::Cell;
use std::fmt;

use crate::config::CONFIG;
use crate::error::Result;
use crate::host::process;

thread_local!(static IS_WITHIN_CALL: Cell<bool> = const { Cell::new(false) });

/// Prints one line, in one write so that threads do not mix.
pub fn warn(message: impl fmt::Display) {
    process::write_to_stderr(format!("anyroc: {message}\n").as_bytes());
}

/// Prints one line if `ANYROC_LOG` asks for it.
pub fn info(message: impl fmt::Display) {
    if CONFIG.log {
        warn(message);
    }
}

/// Prints a call's line and then makes the call, so that the log of a crash ends with its cause.
pub fn call(line: &str, work: &dyn Fn() -> Result<()>) -> Result<()> {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            IS_WITHIN_CALL.set(false);
        }
    }
    warn(line);
    IS_WITHIN_CALL.set(true);
    let _leave = Leave;
    work()
}

/// Whether a logged call is running. Its nested operations are not the program's calls, and are not logged.
pub fn is_within_call() -> bool {
    IS_WITHIN_CALL.get()
}
