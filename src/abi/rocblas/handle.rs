//! Handles, their modes, and the version.

use anyroc_core::device::{Event, MemoryKind};

use super::types::rocblas_status;
use crate::abi::current_device;
use crate::abi::hip::{hipEvent_t, hipStream_t};
use crate::abi::prelude::*;
use crate::handles::{BlasContext, Object, pages};

pub const ROCBLAS_VERSION_MAJOR: c_int = 5;
pub const ROCBLAS_VERSION_MINOR: c_int = 2;
pub const ROCBLAS_VERSION_PATCH: c_int = 0;

/// An address from [`pages`], or any other bits.
///
/// cbindgen:ignore
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct rocblas_handle(usize);

impl rocblas_handle {
    /// `place` is not null.
    pub fn create(place: Out<Self>) -> Result<()> {
        let token = BlasContext::table().insert(BlasContext::new(current_device()?))?;
        let page = pages::claim(token).inspect_err(|_| drop(BlasContext::table().remove(token, "handle")))?;
        place.write("handle", Self(page))
    }

    pub fn destroy(self) -> Result<()> {
        BlasContext::table().remove(pages::token(self.0)?, "handle").map(|_| pages::release(self.0))
    }

    #[inline]
    pub fn get(self) -> Result<BlasContext> {
        BlasContext::table().read(pages::token(self.0)?, "handle", |context| Ok(*context))
    }

    pub fn update<R>(self, change: impl FnOnce(&mut BlasContext) -> R) -> Result<R> {
        BlasContext::table().update(pages::token(self.0)?, "handle", change)
    }

    /// Sets a flag from an enum whose second variant turns it on.
    pub fn set_mode<E: VariantArray + Copy>(
        self,
        name: &str,
        mode: Enum<E>,
        flag: fn(&mut BlasContext) -> &mut bool,
    ) -> Result<()> {
        self.update(|context| mode.get(name).map(|_| *flag(context) = mode.number() == 1))?
    }
}

/// The variant of a two-valued enum that stands for a flag.
pub fn mode_of<E: VariantArray + Copy>(flag: bool) -> E {
    E::VARIANTS[usize::from(flag)]
}

/// Where alpha, beta and scalar results are.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum rocblas_pointer_mode {
    /// In host memory. They are read during the call, and a call with a scalar result waits for it.
    rocblas_pointer_mode_host = 0,
    /// In device memory. They are read and written when the work runs.
    rocblas_pointer_mode_device = 1,
}

/// Whether results may vary from run to run.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum rocblas_atomics_mode {
    rocblas_atomics_not_allowed = 0,
    rocblas_atomics_allowed = 1,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum rocblas_math_mode {
    /// Float GEMMs have float accuracy.
    rocblas_default_math = 0,
    /// Float GEMMs may round their inputs to 10 bits of mantissa.
    rocblas_xf32_xdl_math_op = 1,
}

/// What AMD's library picks GEMM kernels for. Here it changes nothing.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum rocblas_performance_metric {
    rocblas_default_performance_metric = 0,
    rocblas_device_efficiency_performance_metric = 1,
    rocblas_cu_efficiency_performance_metric = 2,
}

const RELEASE: &str = concat!("anyroc-", env!("CARGO_PKG_VERSION"));

fn write_whole_text(buf: Out<c_char>, len: usize, text: &str) -> Result<()> {
    buf.required("buf")?;
    buf.write_text("buf", at_least(text.len() + 1, "len", len)?, text)
}

fn version() -> String {
    format!("{ROCBLAS_VERSION_MAJOR}.{ROCBLAS_VERSION_MINOR}.{ROCBLAS_VERSION_PATCH}.anyroc")
}

/// The bytes that `rocblas_get_version_string` needs, its closing 0 included.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_version_string_size(len: Out<usize>) -> rocblas_status {
    guard(|| len.write("len", version().len() + 1))
}

/// The version of rocBLAS whose interface this is.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_version_string(buf: Out<c_char>, len: usize) -> rocblas_status {
    guard(|| write_whole_text(buf, len, &version()))
}

/// The bytes that `rocblas_get_commit_hash_string` needs, its closing 0 included.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_commit_hash_string_size(len: Out<usize>) -> rocblas_status {
    guard(|| len.write("len", RELEASE.len() + 1))
}

/// Names this release of anyroc, where rocBLAS names its commit.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_commit_hash_string(buf: Out<c_char>, len: usize) -> rocblas_status {
    guard(|| write_whole_text(buf, len, RELEASE))
}

/// Starts the current device now rather than in the first call that needs it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_initialize() {
    let _: rocblas_status = guard(|| current_device().map(|device| _ = device.catalog()));
}

/// Makes a handle that belongs to the current device, works on the null stream and takes scalars from the host.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_create_handle(handle: Out<rocblas_handle>) -> rocblas_status {
    guard(|| {
        ensure!(!handle.is_null(), InvalidHandle, "handle is null");
        rocblas_handle::create(handle)
    })
}

/// Ends a handle. Work that it has queued goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_destroy_handle(handle: rocblas_handle) -> rocblas_status {
    guard_release(|| handle.destroy())
}

/// Sends the handle's later work to a stream of its device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_stream(handle: rocblas_handle, stream: hipStream_t) -> rocblas_status {
    guard(|| handle.update(|context| context.stream = stream))
}

/// The stream that the handle works on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_stream(handle: rocblas_handle, stream: Out<hipStream_t>) -> rocblas_status {
    guard(|| stream.write("stream", handle.get()?.stream))
}

/// Says where alpha, beta and scalar results are.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_pointer_mode(
    handle: rocblas_handle,
    pointer_mode: Enum<rocblas_pointer_mode>,
) -> rocblas_status {
    guard(|| handle.set_mode("pointer_mode", pointer_mode, |context| &mut context.scalars_on_device))
}

/// Where alpha, beta and scalar results are.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_pointer_mode(
    handle: rocblas_handle,
    pointer_mode: Out<rocblas_pointer_mode>,
) -> rocblas_status {
    guard(|| pointer_mode.write("pointer_mode", mode_of(handle.get()?.scalars_on_device)))
}

/// Says whether results may vary from run to run. A new handle does not allow it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_atomics_mode(
    handle: rocblas_handle,
    atomics_mode: Enum<rocblas_atomics_mode>,
) -> rocblas_status {
    guard(|| handle.set_mode("atomics_mode", atomics_mode, |context| &mut context.allows_atomics))
}

/// Whether results may vary from run to run.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_atomics_mode(
    handle: rocblas_handle,
    atomics_mode: Out<rocblas_atomics_mode>,
) -> rocblas_status {
    guard(|| atomics_mode.write("atomics_mode", mode_of(handle.get()?.allows_atomics)))
}

/// Says whether float GEMMs may trade accuracy for speed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_math_mode(
    handle: rocblas_handle,
    math_mode: Enum<rocblas_math_mode>,
) -> rocblas_status {
    guard(|| handle.set_mode("math_mode", math_mode, |context| &mut context.allows_tf32))
}

/// Whether float GEMMs may trade accuracy for speed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_math_mode(
    handle: rocblas_handle,
    math_mode: Out<rocblas_math_mode>,
) -> rocblas_status {
    guard(|| math_mode.write("math_mode", mode_of(handle.get()?.allows_tf32)))
}

/// Keeps a metric for `rocblas_get_performance_metric`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_performance_metric(
    handle: rocblas_handle,
    metric: Enum<rocblas_performance_metric>,
) -> rocblas_status {
    guard(|| handle.update(|context| metric.get("metric").map(|metric| context.performance_metric = metric as u8))?)
}

/// The metric that was last set.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_performance_metric(
    handle: rocblas_handle,
    metric: Out<rocblas_performance_metric>,
) -> rocblas_status {
    guard(|| {
        metric.write("metric", rocblas_performance_metric::VARIANTS[usize::from(handle.get()?.performance_metric)])
    })
}

/// Has each later routine record these events before and after its work. A null event ends that.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_start_stop_events(
    handle: rocblas_handle,
    startEvent: hipEvent_t,
    stopEvent: hipEvent_t,
) -> rocblas_status {
    let events = Some([startEvent, stopEvent]).filter(|events| !events.contains(&Event::default()));
    guard(|| handle.update(|context| context.events = events))
}

/// Gives 0, the best fit, since every GEMM is planned for its own sizes. `fitness` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_solution_fitness_query(
    handle: rocblas_handle,
    fitness: Out<f64>,
) -> rocblas_status {
    guard(|| handle.get().map(|_| fitness.optional().set(0.0)))
}

/// Whether a pointer is to the memory of a device, managed memory included.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_pointer_to_mode(ptr: Out<c_void>) -> rocblas_pointer_mode {
    let mut on_device = false;
    let _: rocblas_status = guard(|| {
        on_device = current_device()?.pointer_info(ptr.address())?.is_some_and(|info| info.kind != MemoryKind::Pinned);
        Ok(())
    });
    mode_of(on_device)
}

/// Flushes the C streams and aborts the process. The library itself never calls it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_abort() -> ! {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    std::process::abort()
}
