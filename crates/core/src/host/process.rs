//! What happens to the process as a whole: forks, its exit, and a closed stderr.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use rustix::io::Errno;

use super::thread::BlockedSignals;
use crate::error;
use crate::error::{Error, Result};

/// Both vendors' numbers for a driver that has not started in this process, and for one that has shut down.
const NOT_INITIALIZED: u32 = 3;
pub const DEINITIALIZED: u32 = 4;

/// One of those numbers, once the GPU's driver must not be called.
static GPU_ERROR: AtomicU32 = AtomicU32::new(0);

/// A driver's threads and mappings do not survive a `fork`, and a child that calls it may hang.
pub fn lose_gpu_on_fork() {
    extern "C" fn handler() {
        GPU_ERROR.store(NOT_INITIALIZED, Ordering::Relaxed);
    }
    // SAFETY: the handler only stores to an atomic, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// A driver that was opened just now is torn down before the exit handlers that the program already has.
pub fn lose_gpu_on_exit() {
    extern "C" fn handler() {
        GPU_ERROR.store(DEINITIALIZED, Ordering::Relaxed);
    }
    // SAFETY: as above.
    unsafe { libc::atexit(handler) };
}

#[inline]
pub fn check_gpu_is_reachable() -> Result<()> {
    match GPU_ERROR.load(Ordering::Relaxed) {
        0 => Ok(()),
        code => Err(gpu_error(code)),
    }
}

#[cold]
fn gpu_error(code: u32) -> Error {
    match code {
        DEINITIALIZED => error!(Hip(code), "the process is exiting, and the GPU's driver has shut down"),
        _ => error!(Hip(code), "the GPU was started before a fork, so only the parent process can use it"),
    }
}

/// `before` runs on a thread that is about to fork, and `after` in the parent once it has.
pub fn around_forks(before: extern "C" fn(), after: extern "C" fn()) {
    // SAFETY: both are safe functions, and the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(after), None) };
}

/// The number of forks between the process that loaded the library and this one.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// A lazy value that is initialised again in the child of a fork, because the parent's refers to threads that the child
/// lacks.
pub struct PerProcess<T> {
    current: AtomicPtr<Generation<T>>,
    make: fn() -> T,
    shared: PhantomData<T>,
}

struct Generation<T> {
    forks: u32,
    value: T,
    /// Keeps the parent's value reachable, so that leak checkers do not report it.
    _inherited: *mut Self,
}

impl<T> PerProcess<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { current: AtomicPtr::new(null_mut()), make, shared: PhantomData }
    }

    #[inline]
    pub fn get(&'static self) -> &'static T {
        let current = self.current.load(Ordering::Acquire);
        // SAFETY: a generation that has been published is never changed or freed.
        match unsafe { current.as_ref() } {
            Some(generation) if generation.forks == FORKS.load(Ordering::Relaxed) => &generation.value,
            _ => self.replace(current),
        }
    }

    #[cold]
    fn replace(&'static self, stale: *mut Generation<T>) -> &'static T {
        static COUNT_FORKS: Once = Once::new();
        extern "C" fn count() {
            FORKS.fetch_add(1, Ordering::Relaxed);
        }
        // SAFETY: the handler only adds to an atomic, and the library is never unloaded.
        COUNT_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count)) });
        let generation = Generation { forks: FORKS.load(Ordering::Relaxed), value: (self.make)(), _inherited: stale };
        let new = Box::into_raw(Box::new(generation));
        if self.current.compare_exchange(stale, new, Ordering::AcqRel, Ordering::Relaxed).is_err() {
            // SAFETY: another thread was first, so the box was never shared.
            drop(unsafe { Box::from_raw(new) });
        }
        self.get()
    }
}

/// Takes no lock, which a `fork` could leave held. A closed stderr is no error, and a broken pipe raises no signal.
pub fn write_to_stderr(mut bytes: &[u8]) {
    let blocked = BlockedSignals::only(libc::SIGPIPE);
    while !bytes.is_empty() {
        match rustix::io::write(std::io::stderr(), bytes) {
            Ok(written @ 1..) => bytes = &bytes[written..],
            Err(Errno::INTR) => {}
            Err(Errno::PIPE) => return blocked.discard_one(),
            _ => return,
        }
    }
}
