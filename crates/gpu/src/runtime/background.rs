//! Compiling kernels on threads that outlive the call which needs them.
#![allow(unsafe_code)]

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyroc_core::host::process::PerProcess;
use anyroc_core::host::thread;

use super::Gpu;
use super::loading::{COMPILER_STACK_BYTES, LazyKernel, MAX_COMPILERS};

#[derive(Default)]
struct Compiles {
    /// The kernels' addresses.
    running: Mutex<Vec<usize>>,
    has_ended: Condvar,
}

static COMPILES: PerProcess<Compiles> = PerProcess::new(Compiles::default);

fn running() -> MutexGuard<'static, Vec<usize>> {
    COMPILES.get().running.lock().unwrap_or_else(PoisonError::into_inner)
}

fn address(kernel: &LazyKernel) -> usize {
    std::ptr::from_ref(kernel).addr()
}

/// Takes a kernel off the list, even after a panic or if its thread never starts.
struct Listed(&'static LazyKernel);

impl Drop for Listed {
    fn drop(&mut self) {
        running().retain(|&other| other != address(self.0));
        COMPILES.get().has_ended.notify_all();
    }
}

/// Says whether each kernel has its code or a thread. A compile that fails is repeated by the call that needs it.
pub fn start(gpu: &'static Gpu, kernels: &[&'static LazyKernel]) -> bool {
    kernels.iter().all(|&kernel| {
        let mut running = running();
        if kernel.has_code() || running.contains(&address(kernel)) {
            return true;
        }
        if running.len() >= MAX_COMPILERS {
            return false;
        }
        running.push(address(kernel));
        drop(running);
        let listed = Listed(kernel);
        thread::detach("anyroc-compile".into(), COMPILER_STACK_BYTES, move || {
            let listed = listed;
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| listed.0.code(gpu)));
        })
    })
}

/// Whether the kernel needs no compile beyond one that has begun.
pub fn has_started(kernel: &LazyKernel) -> bool {
    running().contains(&address(kernel)) || kernel.has_code()
}

/// Says whether none of the kernels is still being compiled.
pub fn wait_for(kernels: &[&'static LazyKernel], limit: Duration) -> bool {
    let has_any = |running: &mut Vec<usize>| kernels.iter().any(|kernel| running.contains(&address(kernel)));
    let outcome = COMPILES.get().has_ended.wait_timeout_while(running(), limit, has_any);
    !has_any(&mut outcome.unwrap_or_else(PoisonError::into_inner).0)
}

/// Waits for every compile that a call has left running.
pub fn finish_compiles() {
    drop(COMPILES.get().has_ended.wait_while(running(), |running| !running.is_empty()));
}

/// A compiler must not be running when its static objects are destroyed. Exit handlers run newest first, so call this
/// after it has made them, which a whole compile does.
pub fn finish_at_exit() {
    extern "C" fn handler() {
        finish_compiles();
    }
    // SAFETY: the handler is a safe function, and the library is never unloaded.
    unsafe { libc::atexit(handler) };
}
