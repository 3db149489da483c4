//! Workspace. Routines use the library's own scratch memory, so these calls matter only to libraries built on rocBLAS.

use anyroc_core::device::MemoryKind;

use super::handle::rocblas_handle;
use super::types::rocblas_status;
use crate::abi::guard::{Export, Status, export_of, guard_as};
use crate::abi::prelude::*;
use crate::handles::{BlasAllocation, BlasContext, Object};

/// Each part of an allocation starts at a multiple of this.
const PART_ALIGNMENT: usize = 64;

/// cbindgen:ignore
type Allocation = Token<BlasAllocation>;

/// Until `rocblas_stop_device_memory_size_query`, routines on the handle do nothing and answer
/// `rocblas_status_size_unchanged`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_start_device_memory_size_query(handle: rocblas_handle) -> rocblas_status {
    let start = || handle.update(|context| std::mem::replace(&mut context.in_size_query, true));
    let export = export_of(&start);
    guard_as(export, || Ok(if start()? { mismatch(export, "has started already") } else { Status::SUCCESS }))
}

/// Ends a size query. Routines need no workspace, so the size is the most that callers have stated during it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_stop_device_memory_size_query(
    handle: rocblas_handle,
    size: Out<usize>,
) -> rocblas_status {
    let stop = |context: &mut BlasContext| {
        if context.in_size_query {
            size.write("size", context.queried_bytes)?;
            context.queried_bytes = 0;
        }
        Result::<bool>::Ok(std::mem::take(&mut context.in_size_query))
    };
    let export = export_of(&stop);
    guard_as(export, || Ok(if handle.update(stop)?? { Status::SUCCESS } else { mismatch(export, "was not started") }))
}

/// Leaves a message, for a status that no kind of error stands for.
fn mismatch(export: Export, state: &str) -> rocblas_status {
    let _: rocblas_status = guard_as(export, || Err(error!(InvalidValue, "the handle's size query {state}")));
    rocblas_status::rocblas_status_size_query_mismatch
}

/// Whether a size query is under way on the handle.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_is_device_memory_size_query(handle: rocblas_handle) -> bool {
    handle.get().is_ok_and(|context| context.in_size_query)
}

/// Checks the handle and leaves the memory unused, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_workspace(
    handle: rocblas_handle,
    _addr: Out<c_void>,
    size: usize,
) -> rocblas_status {
    guard(|| handle.update(|context| context.workspace_bytes = size))
}

/// True for every valid handle: the library always manages its own scratch memory.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_is_managing_device_memory(handle: rocblas_handle) -> bool {
    handle.get().is_ok()
}

/// False for every handle, for the same reason.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_is_user_managing_device_memory(_handle: rocblas_handle) -> bool {
    false
}

/// Keeps a size for `rocblas_get_device_memory_size`. It sets no limit on scratch memory.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_device_memory_size(handle: rocblas_handle, size: usize) -> rocblas_status {
    guard(|| handle.update(|context| context.workspace_bytes = size))
}

/// The size that `rocblas_set_workspace` or `rocblas_set_device_memory_size` last gave, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_device_memory_size(handle: rocblas_handle, size: Out<usize>) -> rocblas_status {
    guard(|| size.write("size", handle.get()?.workspace_bytes))
}

/// Has no effect, since a new handle holds no memory.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_device_malloc_set_default_memory_size(_size: usize) {}

/// The first `count` sizes, rounded up, and their total.
fn part_sizes(count: usize, sizes: &[usize]) -> Result<(Vec<usize>, usize)> {
    ensure!(count <= sizes.len(), InvalidSize, "count is {count}, but must be at most {}", sizes.len());
    let rounded: Option<Vec<_>> =
        sizes[..count].iter().map(|size| size.checked_next_multiple_of(PART_ALIGNMENT)).collect();
    let total = rounded.as_ref().and_then(|all| all.iter().try_fold(0usize, |total, size| total.checked_add(*size)));
    rounded.zip(total).ok_or_else(|| error!(OutOfMemory, "the sizes add up to more than any memory"))
}

fn note_sizes(export: Export, handle: rocblas_handle, count: usize, sizes: &[usize]) -> Result<rocblas_status> {
    handle.update(|context| {
        let (total, before) = (part_sizes(count, sizes)?.1, context.queried_bytes);
        if !context.in_size_query {
            return Ok(mismatch(export, "was not started"));
        }
        context.queried_bytes = before.max(total);
        Ok(if total > before {
            rocblas_status::rocblas_status_size_increased
        } else {
            rocblas_status::rocblas_status_size_unchanged
        })
    })?
}

fn lend(handle: rocblas_handle, res: Out<Allocation>, count: usize, sizes: &[usize]) -> Result<()> {
    let (device, place) = (handle.get()?.device, res.checked("res")?);
    let (sizes, total) = part_sizes(at_least(1, "count", count)?, sizes)?;
    let block = if total > 0 { device.allocate(MemoryKind::Device, total)? } else { 0 };
    let mut end = block;
    let parts = sizes.iter().map(|&size| {
        end += size;
        if size > 0 { end - size } else { 0 }
    });
    let allocation = BlasAllocation { device, block, parts: parts.collect() };
    Token::create(allocation.clone()).map(|token| place.set(token)).inspect_err(|_| drop(release(&allocation)))
}

fn release(allocation: &BlasAllocation) -> Result<()> {
    // SAFETY: the allocation's token is gone, so the caller has no more claim on the block.
    if allocation.block == 0 { Ok(()) } else { unsafe { allocation.device.free(allocation.block) } }
}

/// ROCm answers a bad allocation as it does a bad pointer.
fn as_pointer_error(error: anyroc_core::error::Error) -> anyroc_core::error::Error {
    error!(InvalidPointer, "{error}")
}

fn part(allocation: Allocation, index: Option<usize>, res: Out<usize>) -> Result<()> {
    let parts = allocation.get("ptr").map_err(as_pointer_error)?.parts;
    let address = index.or((parts.len() == 1).then_some(0)).and_then(|index| parts.get(index));
    res.write("res", *address.ok_or_else(|| error!(InvalidPointer, "the allocation has {} parts", parts.len()))?)
}

/// `header.in` declares these, since two are variadic. Stable Rust cannot define such a function, but on x86-64 and
/// AArch64 Linux variadic integers travel just as named ones do. So they name 16, and use the first `count`.
macro_rules! allocation_exports {
    ($($size:ident)*) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn anyroc_rocblas_set_optimal_device_memory_size_impl(
            handle: rocblas_handle,
            count: usize,
            $($size: usize),*
        ) -> rocblas_status {
            let export = export_of(&|| ());
            guard_as(export, || note_sizes(export, handle, count, &[$($size),*]))
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn anyroc_rocblas_device_malloc_alloc(
            handle: rocblas_handle,
            res: Out<Allocation>,
            count: usize,
            $($size: usize),*
        ) -> rocblas_status {
            guard(|| lend(handle, res, count, &[$($size),*]))
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn anyroc_rocblas_device_malloc_success(ptr: Allocation) -> bool {
            ptr.get("ptr").is_ok()
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn anyroc_rocblas_device_malloc_ptr(ptr: Allocation, res: Out<usize>) -> rocblas_status {
            guard(|| part(ptr, None, res))
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn anyroc_rocblas_device_malloc_get(ptr: Allocation, index: usize, res: Out<usize>) -> rocblas_status {
            guard(|| part(ptr, Some(index), res))
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn anyroc_rocblas_device_malloc_free(ptr: Allocation) -> rocblas_status {
            guard_release(|| match ptr.bits() {
                0 => Ok(()),
                token => release(&BlasAllocation::table().remove(token, "ptr").map_err(as_pointer_error)?),
            })
        }
    };
}

allocation_exports!(s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s12 s13 s14 s15);
