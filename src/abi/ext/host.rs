//! What a framework needs to host the library: handles on any back end, its own threads and memory, and compiling ahead.

use anyroc_core::error::Error;
use anyroc_cpu::pool;
use anyroc_gpu::HostAllocator;

use crate::abi::hip::hipStream_t;
use crate::abi::miopen::{miopenAllocatorFunction, miopenDeallocatorFunction, miopenHandle_t, miopenStatus_t};
use crate::abi::prelude::*;
use crate::backend;
use crate::handles::MiopenContext;

/// Calls `work(data)` once on each of at least one and at most `threads` threads, and returns when all those calls have.
/// `flags` is 0. `GOMP_parallel`, which GNU's, LLVM's and Intel's OpenMP all export, is such a function.
pub type anyroc_fork_t = Option<
    unsafe extern "C" fn(
        work: unsafe extern "C" fn(data: *mut c_void),
        data: *mut c_void,
        threads: c_uint,
        flags: c_uint,
    ),
>;

/// `miopenCreateWithStream` on a device of the back end "rocm", "cuda" or "cpu", whichever one the process uses otherwise.
/// The handle takes that device's own pointers and streams. HIP's calls stay with the process's back end.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_create_handle(
    handle: Out<miopenHandle_t>,
    backend: In<c_char>,
    device: c_int,
    stream: hipStream_t,
) -> miopenStatus_t {
    guard(|| {
        let (name, ordinal) = (backend.text("backend")?, at_least(0, "device", device)?);
        let name = name.to_string_lossy();
        let unusable = |error: Error| Error::new(error.kind(), format_args!("backend is {name}, but {error}"));
        let backend = backend::named(&name).map_err(unusable)?;
        let count = backend.device_count();
        ensure!(ordinal < count, InvalidValue, "device is {ordinal}, but {name} has {count}");
        handle.create("handle", MiopenContext::new(backend.device(ordinal)?, stream))
    })
}

/// In a dry run, a handle's operations check their arguments and make their plans, and touch no tensor. So other threads
/// can compile a network's kernels ahead of its first step. A plan depends on whether the pointers are aligned to 16
/// bytes. Find times nothing, and fusion plans and solutions are only checked.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_set_dry_run(handle: miopenHandle_t, enable: Bool) -> miopenStatus_t {
    guard(|| handle.update("handle", |context| context.is_dry_run = enable.get()))
}

/// Gives the CPU back end's later calls at most `threads` threads, or the default number for 0. With `fork` they are the
/// host's, and with null the library's own. A problem that has run already keeps its plan, and so gets no more threads.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_set_host_threads(threads: c_int, fork: anyroc_fork_t) -> miopenStatus_t {
    // SAFETY: the C caller vouches for its function.
    guard(|| at_least(0, "threads", threads).map(|threads| unsafe { pool::set_host_threads(threads, fork) }))
}

/// Makes the handle's operations on a GPU take their scratch memory from a framework's stream-ordered allocator, or with
/// two nulls from the library's pool again. The CPU back end does not use it.
///
/// A block must be aligned to 256 bytes. It goes back on the same thread before the call returns, the latest first, while
/// work that uses it is still queued on the handle's stream. In a capture it must last as long as the graph.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_set_scratch_allocator(
    handle: miopenHandle_t,
    allocator: miopenAllocatorFunction,
    deallocator: miopenDeallocatorFunction,
    context: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let is_whole = allocator.is_some() == deallocator.is_some();
        ensure!(is_whole, InvalidPointer, "only one of allocator and deallocator is null");
        let functions = allocator.zip(deallocator);
        // SAFETY: the C caller vouches for its functions.
        let own = functions.map(|(allocate, free)| unsafe { HostAllocator::new(allocate, free, context.address()) });
        handle.update("handle", |context| context.scratch_allocator = own)
    })
}
