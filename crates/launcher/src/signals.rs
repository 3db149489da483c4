//! Turning a kernel's bad address into the end of its launch.
//!
//! The handler takes a signal only if a kernel's own code raised it, since those frames own nothing and hold no lock. Any
//! other goes to the handler that the process had before.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::mem::{transmute, zeroed};
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libc::{SA_ONSTACK, SA_RESETHAND, SA_SIGINFO, SIG_DFL, SIG_IGN, sigaction, siginfo_t, stack_t, ucontext_t};

use crate::context::{Context, abandon};
use crate::sanitizer;

const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
/// The process's own handlers may run on it too. Only the pages that are touched take memory.
const STACK_BYTES: usize = 256 << 10;

struct Installed {
    previous: [sigaction; 2],
    /// Set on the threads that have run a kernel. On another, the first use of a thread-local variable may allocate.
    key: libc::pthread_key_t,
}

/// `None` where AddressSanitizer reports these signals, with the source line.
static INSTALLED: OnceLock<Option<Installed>> = OnceLock::new();

fn install() -> Option<&'static Installed> {
    let mut is_first = false;
    // SAFETY: the calls write only what they are given, and zeros are a valid action.
    let installed = INSTALLED.get_or_init(|| unsafe {
        let (mut key, mut previous) = (0, zeroed::<[sigaction; 2]>());
        is_first = !sanitizer::is_present() && libc::pthread_key_create(&mut key, Some(release_stack)) == 0;
        SIGNALS.iter().zip(&mut previous).for_each(|(&signal, action)| _ = sigaction(signal, null(), action));
        is_first.then_some(Installed { previous, key })
    });
    let installed = installed.as_ref()?;
    for (&signal, previous) in SIGNALS.iter().zip(&installed.previous).filter(|_| is_first) {
        let sa_flags = previous.sa_flags & !SA_RESETHAND | SA_SIGINFO | SA_ONSTACK;
        let action = sigaction { sa_sigaction: handle as *const () as usize, sa_flags, ..*previous };
        // SAFETY: the handler has the signature that `SA_SIGINFO` asks for, and the library is never unloaded.
        unsafe { sigaction(signal, &action, null_mut()) };
    }
    Some(installed)
}

/// Catches the faults of the kernels that this thread runs. It must have used [`Context::make_current`].
pub fn watch_thread() {
    let Some(&Installed { key, .. }) = install() else { return };
    // SAFETY: the key is live, and the new mapping stays until `release_stack` has taken it from the thread.
    unsafe {
        if !libc::pthread_getspecific(key).is_null() {
            return;
        }
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let stack = libc::mmap(null_mut(), STACK_BYTES, access, flags, -1, 0);
        if stack == libc::MAP_FAILED {
            return;
        }
        // A kernel that has overflowed its stack leaves no room there for the handler.
        if libc::pthread_setspecific(key, stack) != 0 {
            release_stack(stack);
        } else if signal_stack().ss_flags & libc::SS_DISABLE != 0 {
            libc::sigaltstack(&stack_t { ss_sp: stack, ss_flags: 0, ss_size: STACK_BYTES }, null_mut());
        }
    }
}

fn signal_stack() -> stack_t {
    let mut stack = stack_t { ss_sp: null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: the call only writes the struct.
    unsafe { libc::sigaltstack(null(), &mut stack) };
    stack
}

unsafe extern "C" fn release_stack(stack: *mut c_void) {
    // SAFETY: `watch_thread` mapped it for this thread, which is not in a handler.
    unsafe {
        if signal_stack().ss_sp == stack {
            libc::sigaltstack(&stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 }, null_mut());
        }
        libc::munmap(stack, STACK_BYTES);
    }
}

unsafe extern "C" fn handle(signal: c_int, info: *mut siginfo_t, state: *mut c_void) {
    let Some(Some(Installed { previous, key })) = INSTALLED.get() else { return };
    let previous = &previous[usize::from(signal == SIGNALS[1])];
    // SAFETY: the system passes valid pointers. The previous handler is called as its flags say.
    unsafe {
        let is_fault = (*info).si_code > 0;
        if is_fault && !libc::pthread_getspecific(*key).is_null() && redirect(&mut *state.cast(), (*info).si_addr()) {
            return;
        }
        if previous.sa_flags & SA_RESETHAND != 0 {
            libc::signal(signal, SIG_DFL);
        }
        match previous.sa_sigaction {
            SIG_IGN if !is_fault => {}
            // A fault comes again once this returns, and so ends the process where it happened.
            SIG_DFL | SIG_IGN => {
                libc::signal(signal, SIG_DFL);
                if !is_fault {
                    libc::raise(signal);
                }
            }
            handler if previous.sa_flags & SA_SIGINFO == 0 => {
                transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal)
            }
            handler => transmute::<usize, unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                signal, info, state,
            ),
        }
    }
}

/// Has the thread go on in [`abandon`], if it was in a kernel, or in a function such as `memcpy` that a kernel called and
/// that has made no frame.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
unsafe fn redirect(state: &mut ucontext_t, address: *mut c_void) -> bool {
    let Some((code, launcher)) = Context::running() else { return false };
    // Below the launcher's frames, and aligned as at the start of a function.
    let (stack, target) = ((launcher as usize - 256) & !15, abandon as *const () as usize);
    #[cfg(target_arch = "x86_64")]
    {
        let registers = &mut state.uc_mcontext.gregs;
        let [counter, top, argument] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RDI].map(|name| name as usize);
        let is_overflow = (address as usize).abs_diff(registers[top] as usize) < 1 << 16;
        // SAFETY: the fault is far from the top of the stack, so that is mapped.
        let is_called = || !is_overflow && code.contains(unsafe { &*(registers[top] as *const usize) });
        if !code.contains(&(registers[counter] as usize)) && !is_called() {
            return false;
        }
        (registers[counter], registers[top], registers[argument]) = (target as _, (stack - 8) as _, address as _);
    }
    #[cfg(target_arch = "aarch64")]
    {
        let machine = &mut state.uc_mcontext;
        if ![machine.pc, machine.regs[30]].iter().any(|&place| code.contains(&(place as usize))) {
            return false;
        }
        (machine.pc, machine.sp, machine.regs[0]) = (target as _, stack as _, address as _);
    }
    true
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
unsafe fn redirect(_: &mut ucontext_t, _: *mut c_void) -> bool {
    false
}

/// The loaded segment that has this address.
pub fn segment_of(address: usize) -> Range<usize> {
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader describes one object with its headers, and passes on the pointer to the range.
        let (object, found) = unsafe { (&*object, &mut *found.cast::<Range<usize>>()) };
        // SAFETY: as above.
        let headers = unsafe { std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        let mut segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD).map(|header| {
            let start = object.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            start..start + header.p_memsz as usize
        });
        segments.find(|segment| segment.contains(&found.start)).map(|segment| *found = segment).is_some().into()
    }
    let mut found = address..address;
    // SAFETY: the callback takes this pointer.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}
