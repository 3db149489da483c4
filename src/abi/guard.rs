//! The one panic boundary, and the message that a failed call leaves behind.

use std::any::type_name;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use anyroc_core::ensure;
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::host::{StandardFloats, memory, process};

const MESSAGE_BYTES: usize = 1024;

thread_local! {
    /// It has no destructor, so it still works while the thread or the process exits.
    static LAST_ERROR: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
}

/// What one of the interfaces returns.
pub trait Status {
    const SUCCESS: Self;
    fn failure(kind: ErrorKind) -> Self;
    /// Sees every status on its way out.
    fn note(&self) {}
}

/// Runs the body of an export. The closure must be written in the export, whose name is taken from the closure's type.
#[inline]
pub fn guard<S: Status>(body: impl FnOnce() -> Result<()>) -> S {
    guard_as(export_of(&body), || body().map(|()| S::SUCCESS))
}

/// Like [`guard`], for a call that ends work or gives memory back. It runs even when the host is out of memory, and
/// succeeds if the driver has shut down at exit.
#[inline]
pub fn guard_release<S: Status>(body: impl FnOnce() -> Result<()>) -> S {
    run(export_of(&body), true, || body().map(|()| S::SUCCESS))
}

/// Like [`guard`], for a body that picks its own status when it does not fail.
#[inline]
pub fn guard_as<S: Status>(export: Export, body: impl FnOnce() -> Result<S>) -> S {
    run(export, false, body)
}

#[inline]
fn run<S: Status>(export: Export, releases: bool, body: impl FnOnce() -> Result<S>) -> S {
    let _floats = StandardFloats::enter();
    let admitted = || {
        if memory::is_exhausted() {
            check_host_memory(releases)?;
        }
        body()
    };
    let outcome = catch_unwind(AssertUnwindSafe(admitted)).unwrap_or_else(|payload| Err(Error::from_panic(payload)));
    let status = outcome.unwrap_or_else(|error| record(export, releases, error).map_or(S::SUCCESS, S::failure));
    status.note();
    status
}

/// The path of a closure inside an export. It only names the export in messages.
#[derive(Clone, Copy)]
pub struct Export(&'static str);

pub fn export_of<F>(_closure: &F) -> Export {
    Export(type_name::<F>())
}

impl Export {
    /// ROCm's name for the function, or ours for one of our own.
    fn name(self) -> &'static str {
        let symbol = self.0.rsplit("::").find(|part| part.starts_with("anyroc_")).unwrap_or(self.0);
        if self.0.contains("::ext::") { symbol } else { symbol.trim_start_matches("anyroc_").trim_end_matches("_spt") }
    }
}

/// The allocator's reserve is for the calls that were under way when the host's memory ran out.
#[cold]
fn check_host_memory(releases: bool) -> Result<()> {
    ensure!(memory::recover() || releases, OutOfMemory, "the host is out of memory");
    Ok(())
}

/// `None` where the error is no failure: a driver that has shut down at exit has released everything already.
#[cold]
fn record(export: Export, releases: bool, error: Error) -> Option<ErrorKind> {
    if error.kind() == ErrorKind::Hip(process::DEINITIALIZED) && releases {
        return None;
    }
    let mut message = [0; MESSAGE_BYTES];
    // A message that is too long is cut short, and the last byte stays 0.
    let _ = write!(&mut message[..MESSAGE_BYTES - 1], "{}: {error}", export.name());
    LAST_ERROR.set(message);
    anyroc_core::log::info(format_args!("{}: {error}", export.name()));
    Some(error.kind())
}

/// Valid for as long as the thread lives.
pub fn last_error() -> *const c_char {
    LAST_ERROR.with(Cell::as_ptr).cast()
}

/// A C string that lives as long as the process. Callers pass a bounded set of texts.
pub fn intern(text: &str) -> *const c_char {
    static TEXTS: Mutex<BTreeMap<String, CString>> = Mutex::new(BTreeMap::new());
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    texts.entry(text.into()).or_insert_with(|| CString::new(text).unwrap_or_default()).as_ptr()
}

#[cfg(test)]
mod tests {
    use super::*;
    use anyroc_core::error;

    impl Status for Option<ErrorKind> {
        const SUCCESS: Self = None;

        fn failure(kind: ErrorKind) -> Self {
            Some(kind)
        }
    }

    fn anyroc_hipExample(body: fn() -> Result<()>) -> (Option<ErrorKind>, String) {
        let status = guard(|| body().and(Ok(())));
        (status, std::ffi::CStr::from_bytes_until_nul(&LAST_ERROR.get()).unwrap().to_string_lossy().into())
    }

    #[test]
    fn a_panic_becomes_a_status_and_a_message_that_outlasts_the_next_success() {
        let message = String::from("hipExample: a bug in anyroc: on purpose");
        assert_eq!(anyroc_hipExample(|| panic!("on purpose")), (Some(ErrorKind::Internal), message.clone()));
        assert_eq!(anyroc_hipExample(|| Ok(())), (None, message));
    }

    #[test]
    fn a_long_message_is_cut_short() {
        let (_, message) = anyroc_hipExample(|| Err(error!(InvalidValue, "{}", "x".repeat(5000))));
        assert_eq!(message.len(), MESSAGE_BYTES - 1);
    }
}
