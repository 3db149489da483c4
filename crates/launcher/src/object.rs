//! A shared object that is loaded from memory.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_fatbin::cpu::{HOST_SYMBOL, Host, IMPORTS_SYMBOL, Import};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::context::HOST;

const SHARED_OBJECT_INIT_FAILED: u32 = 303;
/// The section that a debugger or a sanitizer's symboliser would open the file again for.
const LINE_TABLE: &[u8] = b".debug_line\0";

pub struct Object {
    handle: NonNull<c_void>,
    _file: Option<File>,
}

// SAFETY: the dynamic loader's handles belong to the process, and its functions are thread-safe.
unsafe impl Send for Object {}
// SAFETY: as above.
unsafe impl Sync for Object {}

/// The loader takes a path that it has seen for the same object, but a descriptor's number is soon used again. So a
/// serial number is spelt out in components that change nothing. The PID makes the path valid in a debugger too.
fn unique_path(file: &File) -> CString {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    let bits = (0..u64::BITS - serial.leading_zeros()).map(|bit| if serial >> bit & 1 == 0 { "/" } else { "./" });
    let process = std::fs::read_link("/proc/self").unwrap_or_else(|_| "self".into());
    let path = format!("/proc/{}/fd/{}{}", process.display(), String::from_iter(bits), file.as_raw_fd());
    CString::new(path).expect("a path has no NUL")
}

impl Object {
    /// Takes the variables that it imports from `module`.
    ///
    /// # Safety
    /// `code` must be a shared object that `hipcc` made.
    pub unsafe fn load(code: &[u8], module: Option<&Self>) -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| {
            error!(Hip(SHARED_OBJECT_INIT_FAILED), "the kernels' code cannot be loaded: {cause}")
        };
        let mut file =
            File::from(memfd_create(c"anyroc-kernels", MemfdFlags::CLOEXEC).map_err(|error| failed(&error))?);
        file.write_all(code).map_err(|error| failed(&error))?;
        // SAFETY: the caller vouches for the code. After a failure, the loader has a message for this thread.
        let handle = unsafe {
            let handle = NonNull::new(libc::dlopen(unique_path(&file).as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL));
            handle.ok_or_else(|| failed(&CStr::from_ptr(libc::dlerror()).to_string_lossy()))?
        };
        let has_lines = code.windows(LINE_TABLE.len()).rev().take(8192).any(|bytes| bytes == LINE_TABLE);
        let object = Self { handle, _file: has_lines.then_some(file) };
        // SAFETY: these symbols have these types, and nothing else uses the object yet.
        unsafe {
            object.symbol::<*const Host>(HOST_SYMBOL).inspect(|host| host.write(&HOST));
            let mut imports = object.symbol::<Import>(IMPORTS_SYMBOL);
            while let Some(mut import) = imports.filter(|import| !import.as_ref().symbol.is_null()) {
                let name = CStr::from_ptr(import.as_ref().symbol).to_string_lossy();
                let address = module.and_then(|module| module.symbol(&name));
                import.as_mut().address = address.ok_or_else(|| failed(&format_args!("{name} is missing")))?.as_ptr();
                imports = Some(import.add(1));
            }
        }
        Ok(object)
    }

    pub fn symbol<T>(&self, name: &str) -> Option<NonNull<T>> {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is open.
        NonNull::new(unsafe { libc::dlsym(self.handle.as_ptr(), name.as_ptr()) }.cast())
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: a launch keeps its function, and so its objects, until it is done.
        unsafe { libc::dlclose(self.handle.as_ptr()) };
    }
}
