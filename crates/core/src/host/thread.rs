//! Threads straight from the C library. Rust's own, and its thread-locals with destructors, end the process if
//! `malloc` fails while they are being set up.

use std::ffi::{CString, c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use libc::{SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};

/// An id that is unique among running threads.
pub fn this_thread() -> usize {
    // SAFETY: the call takes nothing.
    unsafe { libc::pthread_self() as usize }
}

/// Starts a detached thread. Returns false if the system refuses.
pub fn detach(name: String, stack_bytes: usize, work: impl FnOnce() + Send + 'static) -> bool {
    let named = move || {
        // SAFETY: the name is a C string, which the call copies.
        unsafe { libc::pthread_setname_np(libc::pthread_self(), CString::new(name).unwrap_or_default().as_ptr()) };
        work();
    };
    // SAFETY: the work borrows nothing, and the thread is detached once.
    unsafe { start(stack_bytes, Box::new(named)).map(|thread| libc::pthread_detach(thread)).is_some() }
}

/// Maps each item on a thread of its own, or on this one if the system refuses. A panic comes back to the caller.
pub fn parallel_map<T: Sync, R: Send>(stack_bytes: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut outcomes = Vec::from_iter(items.iter().map(|_| None));
    let (work, mut threads) = (&work, Vec::with_capacity(items.len()));
    for (item, outcome) in items.iter().zip(&mut outcomes) {
        let task = move || *outcome = Some(catch_unwind(AssertUnwindSafe(|| work(item))));
        // SAFETY: every thread is joined below, and nothing unwinds before that.
        threads.extend(unsafe { start(stack_bytes, Box::new(task)) });
    }
    for thread in threads {
        // SAFETY: the thread is joinable.
        unsafe { libc::pthread_join(thread, null_mut()) };
    }
    let finish = |(item, outcome)| match outcome {
        Some(Ok(result)) => result,
        Some(Err(panic)) => resume_unwind(panic),
        None => work(item),
    };
    items.iter().zip(outcomes).map(finish).collect()
}

type Work<'a> = Box<dyn FnOnce() + Send + 'a>;

/// # Safety
/// What `work` borrows must outlive the thread.
unsafe fn start(stack_bytes: usize, work: Work) -> Option<libc::pthread_t> {
    extern "C" fn run(work: *mut c_void) -> *mut c_void {
        // SAFETY: `start` passed ownership of this box.
        let work = unsafe { Box::from_raw(work.cast::<Work>()) };
        work();
        null_mut()
    }
    let cpus = super::affinity::wider_mask();
    // The thread inherits the mask, so the program's signals go to the program's threads.
    let _blocked = BlockedSignals::all_but(&[SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP]);
    let (mut attributes, mut thread, work) = (MaybeUninit::uninit(), 0, Box::into_raw(Box::new(work)));
    // SAFETY: the attributes are set up before their use, and the box goes either to the thread or back to us.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_bytes);
        cpus.map(|cpus| libc::pthread_attr_setaffinity_np(attributes.as_mut_ptr(), size_of_val(&cpus), &cpus));
        let status = libc::pthread_create(&mut thread, attributes.as_ptr(), run, work.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if status != 0 {
            drop(Box::from_raw(work));
        }
        (status == 0).then_some(thread)
    }
}

/// A futex-based thread parker. An unpark that comes first is not lost, and a thread may wake spuriously.
#[derive(Default)]
pub struct Parker(AtomicU32);

impl Parker {
    const EMPTY: u32 = 0;
    const PARKED: u32 = 1;
    const NOTIFIED: u32 = 2;

    pub fn park(&self) {
        if self.0.swap(Self::PARKED, Ordering::Acquire) != Self::NOTIFIED {
            self.futex(libc::FUTEX_WAIT, Self::PARKED);
        }
        self.0.swap(Self::EMPTY, Ordering::Acquire);
    }

    #[inline]
    pub fn unpark(&self) {
        if self.0.swap(Self::NOTIFIED, Ordering::Release) == Self::PARKED {
            self.futex(libc::FUTEX_WAKE, 1);
        }
    }

    fn futex(&self, operation: c_int, value: u32) {
        let (operation, no_timeout) = (operation | libc::FUTEX_PRIVATE_FLAG, null::<libc::timespec>());
        // SAFETY: the kernel only reads the word.
        unsafe { libc::syscall(libc::SYS_futex, self.0.as_ptr(), operation, value, no_timeout) };
    }
}

/// A function that runs at the end of each thread that has asked for it.
pub struct TlsDestructor {
    function: extern "C" fn(*mut c_void),
    key: OnceLock<Option<libc::pthread_key_t>>,
}

impl TlsDestructor {
    pub const fn new(function: extern "C" fn(*mut c_void)) -> Self {
        Self { function, key: OnceLock::new() }
    }

    /// Registers it for the calling thread. Returns false if the system is out of keys or memory.
    #[cold]
    pub fn register(&self) -> bool {
        let mut key = 0;
        // SAFETY: the call writes one key, and the library is never unloaded.
        let create = || (unsafe { libc::pthread_key_create(&mut key, Some(self.function)) } == 0).then_some(key);
        // SAFETY: the key is never deleted, and its value only has to differ from null.
        self.key
            .get_or_init(create)
            .is_some_and(|key| unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) } == 0)
    }
}

/// Blocks signals on this thread until it is dropped.
pub(super) struct BlockedSignals {
    blocked: libc::sigset_t,
    before: libc::sigset_t,
}

impl BlockedSignals {
    pub(super) fn only(signal: c_int) -> Self {
        // SAFETY: both calls write the set.
        Self::block(|set| unsafe {
            libc::sigemptyset(set);
            libc::sigaddset(set, signal);
        })
    }

    fn all_but(signals: &[c_int]) -> Self {
        // SAFETY: both calls write the set.
        Self::block(|set| unsafe {
            libc::sigfillset(set);
            signals.iter().for_each(|&signal| _ = libc::sigdelset(set, signal));
        })
    }

    fn block(fill: impl FnOnce(&mut libc::sigset_t)) -> Self {
        // SAFETY: a set is plain data, and the call reads one and writes the other.
        unsafe {
            let [mut blocked, mut before] = std::mem::zeroed();
            fill(&mut blocked);
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            Self { blocked, before }
        }
    }

    /// Consumes one pending signal, so that it is never delivered.
    pub(super) fn discard_one(self) {
        // SAFETY: the call reads the set and the timeout, which is 0.
        unsafe { libc::sigtimedwait(&self.blocked, null_mut(), &std::mem::zeroed()) };
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the call reads the set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, null_mut()) };
    }
}
