//! Handles, and the version.

use crate::abi::current_device;
use crate::abi::hipblas::common::hipblasStatus_t;
use crate::abi::prelude::*;
use crate::backend;
use crate::handles::LtContext;

pub const HIPBLASLT_VERSION_MAJOR: c_int = 1;
pub const HIPBLASLT_VERSION_MINOR: c_int = 2;
pub const HIPBLASLT_VERSION_PATCH: c_int = 2;

/// cbindgen:ignore
pub(super) type hipblasLtHandle_t = Token<LtContext>;

/// Makes a handle that belongs to the current device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtCreate(handle: Out<hipblasLtHandle_t>) -> hipblasStatus_t {
    guard(|| handle.create("handle", LtContext(current_device()?)))
}

/// Ends a handle. Work that it has queued goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtDestroy(handle: hipblasLtHandle_t) -> hipblasStatus_t {
    guard_release(|| handle.destroy("handle"))
}

/// The version of hipBLASLt whose interface this is, as major * 100000 + minor * 100 + patch.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtGetVersion(handle: hipblasLtHandle_t, version: Out<c_int>) -> hipblasStatus_t {
    let number = HIPBLASLT_VERSION_MAJOR * 100_000 + HIPBLASLT_VERSION_MINOR * 100 + HIPBLASLT_VERSION_PATCH;
    guard(|| handle.get("handle").and_then(|_| version.write("version", number)))
}

/// Writes "anyroc" where hipBLASLt names its commit, which takes 7 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtGetGitRevision(handle: hipblasLtHandle_t, rev: Out<c_char>) -> hipblasStatus_t {
    guard(|| handle.get("handle").and_then(|_| rev.write_text("rev", usize::MAX, "anyroc")))
}

/// The current device's architecture, such as "gfx942" or "sm_90", in memory that the caller gives to `free`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtGetArchName(archName: Out<*mut c_char>) -> hipblasStatus_t {
    guard(|| {
        let (place, backend) = (archName.checked("archName")?, backend::active()?);
        let architecture = backend.properties(backend.current_ordinal()?)?.architecture;
        let name = architecture.split(':').next().unwrap_or_default();
        // SAFETY: the call reads no more than the name's bytes.
        let copy = unsafe { libc::strndup(name.as_ptr().cast(), name.len()) };
        ensure!(!copy.is_null(), OutOfMemory, "the host is out of memory");
        place.set(copy);
        Ok(())
    })
}
