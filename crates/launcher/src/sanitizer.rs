//! Telling AddressSanitizer about memory that it cannot see the bounds of. These do nothing in a process without it.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

type Mark = Option<unsafe extern "C" fn(usize, usize)>;

fn find(name: &CStr) -> Mark {
    // SAFETY: the result is null or the sanitizer's function, which is how an `Option` of one is laid out.
    unsafe { std::mem::transmute::<*mut c_void, Mark>(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) }
}

pub fn is_present() -> bool {
    find(c"__asan_poison_memory_region").is_some()
}

/// # Safety
/// The range must be the caller's own memory.
pub unsafe fn poison(address: usize, bytes: usize) {
    static POISON: LazyLock<Mark> = LazyLock::new(|| find(c"__asan_poison_memory_region"));
    // SAFETY: the caller vouches for the range.
    POISON.inspect(|poison| unsafe { poison(address, bytes) });
}

/// # Safety
/// The range must be the caller's own memory.
pub unsafe fn unpoison(address: usize, bytes: usize) {
    static UNPOISON: LazyLock<Mark> = LazyLock::new(|| find(c"__asan_unpoison_memory_region"));
    // SAFETY: the caller vouches for the range.
    UNPOISON.inspect(|unpoison| unsafe { unpoison(address, bytes) });
}
