//! The memcpy and memset families. A copy's direction comes from its pointers, whatever its `kind` says.

use std::ffi::{c_uchar, c_ushort};

use super::device::ordinal;
use super::memory::hipDeviceptr_t;
use super::status::report_deferred;
use super::{hipError_t, hipStream_t};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::abi::transfer::Order::{self, AwaitedOn, Now, QueuedOn};
use crate::abi::transfer::{self, Rows};

/// The direction of a copy. Any of these values will do, since the pointers tell.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipMemcpyKind {
    hipMemcpyHostToHost = 0,
    hipMemcpyHostToDevice = 1,
    hipMemcpyDeviceToHost = 2,
    hipMemcpyDeviceToDevice = 3,
    hipMemcpyDefault = 4,
    hipMemcpyDeviceToDeviceNoCU = 1024,
}

/// cbindgen:ignore
pub const ANY_KIND: Enum<hipMemcpyKind> = Enum::of(hipMemcpyKind::hipMemcpyDefault);

pub fn copy(dst: Out<c_void>, src: In<c_void>, bytes: usize, kind: Enum<hipMemcpyKind>, order: Order) -> Result<()> {
    copy_rows((dst, bytes), (src, bytes), [bytes, 1], kind, order)
}

pub fn copy_rows(
    (dst, dpitch): (Out<c_void>, usize),
    (src, spitch): (In<c_void>, usize),
    [width, height]: [usize; 2],
    kind: Enum<hipMemcpyKind>,
    order: Order,
) -> Result<()> {
    use hipError_t::{hipErrorInvalidMemcpyDirection, hipErrorInvalidPitchValue};
    if width == 0 || height == 0 {
        return Ok(());
    }
    kind.get("kind").map_err(|error| error!(Hip(hipErrorInvalidMemcpyDirection as u32), "{error}"))?;
    for (name, pitch) in [("dpitch", dpitch), ("spitch", spitch)] {
        at_least(width, name, pitch).map_err(|error| error!(Hip(hipErrorInvalidPitchValue as u32), "{error}"))?;
    }
    let (to, from) =
        (Rows { name: "dst", pointer: dst, pitch: dpitch }, Rows { name: "src", pointer: src, pitch: spitch });
    if !matches!(order, QueuedOn(_)) {
        report_deferred()?;
    }
    transfer::copy(current_device()?, to, from, [width, height], order)
}

pub fn set(dst: Out<c_void>, element: &[u8], count: usize, order: Order) -> Result<()> {
    set_rows((dst, count.saturating_mul(element.len())), element, [count, 1], order)
}

pub fn set_rows(
    (dst, pitch): (Out<c_void>, usize),
    element: &[u8],
    [count, height]: [usize; 2],
    order: Order,
) -> Result<()> {
    if count == 0 || height == 0 {
        return Ok(());
    }
    let to = Rows { name: "dst", pointer: dst, pitch: at_least(count, "pitch", pitch)? };
    transfer::fill(current_device()?, to, element, [count, height], order)
}

/// Copies on the null stream, and waits until the bytes have landed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy(
    dst: Out<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| copy(dst, src, sizeBytes, kind, Now))
}

/// Queues a copy on `stream`. Host memory that is not pinned is done with by the time the call returns.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyAsync(
    dst: Out<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy(dst, src, sizeBytes, kind, QueuedOn(stream)))
}

/// Copies on `stream`, and waits for that stream.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyWithStream(
    dst: Out<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy(dst, src, sizeBytes, kind, AwaitedOn(stream)))
}

/// `hipMemcpy` from the host to the device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyHtoD(dst: hipDeviceptr_t, src: In<c_void>, sizeBytes: usize) -> hipError_t {
    guard(|| copy(dst, src, sizeBytes, ANY_KIND, Now))
}

/// Like `hipMemcpyHtoD`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyHtoDAsync(
    dst: hipDeviceptr_t,
    src: In<c_void>,
    sizeBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy(dst, src, sizeBytes, ANY_KIND, QueuedOn(stream)))
}

/// `hipMemcpy` from the device to the host.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyDtoH(dst: Out<c_void>, src: hipDeviceptr_t, sizeBytes: usize) -> hipError_t {
    guard(|| copy(dst, *src, sizeBytes, ANY_KIND, Now))
}

/// Like `hipMemcpyDtoH`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyDtoHAsync(
    dst: Out<c_void>,
    src: hipDeviceptr_t,
    sizeBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy(dst, *src, sizeBytes, ANY_KIND, QueuedOn(stream)))
}

/// `hipMemcpy` within device memory.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyDtoD(dst: hipDeviceptr_t, src: hipDeviceptr_t, sizeBytes: usize) -> hipError_t {
    guard(|| copy(dst, *src, sizeBytes, ANY_KIND, Now))
}

/// Like `hipMemcpyDtoD`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyDtoDAsync(
    dst: hipDeviceptr_t,
    src: hipDeviceptr_t,
    sizeBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy(dst, *src, sizeBytes, ANY_KIND, QueuedOn(stream)))
}

/// `hipMemcpy` from one device to another.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyPeer(
    dst: Out<c_void>,
    dstDeviceId: c_int,
    src: In<c_void>,
    srcDeviceId: c_int,
    sizeBytes: usize,
) -> hipError_t {
    guard(|| {
        ordinal("dstDeviceId", dstDeviceId).and(ordinal("srcDeviceId", srcDeviceId))?;
        copy(dst, src, sizeBytes, ANY_KIND, Now)
    })
}

/// Like `hipMemcpyPeer`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyPeerAsync(
    dst: Out<c_void>,
    dstDeviceId: c_int,
    src: In<c_void>,
    srcDeviceId: c_int,
    sizeBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| {
        ordinal("dstDeviceId", dstDeviceId).and(ordinal("srcDeviceId", srcDeviceId))?;
        copy(dst, src, sizeBytes, ANY_KIND, QueuedOn(stream))
    })
}

/// Copies `height` rows of `width` bytes, whose starts are a pitch apart, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy2D(
    dst: Out<c_void>,
    dpitch: usize,
    src: In<c_void>,
    spitch: usize,
    width: usize,
    height: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| copy_rows((dst, dpitch), (src, spitch), [width, height], kind, Now))
}

/// Like `hipMemcpy2D`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy2DAsync(
    dst: Out<c_void>,
    dpitch: usize,
    src: In<c_void>,
    spitch: usize,
    width: usize,
    height: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy_rows((dst, dpitch), (src, spitch), [width, height], kind, QueuedOn(stream)))
}

/// Sets bytes to the low byte of `value` on the null stream, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset(dst: Out<c_void>, value: c_int, sizeBytes: usize) -> hipError_t {
    guard(|| set(dst, &[value as u8], sizeBytes, Now))
}

/// Like `hipMemset`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetAsync(
    dst: Out<c_void>,
    value: c_int,
    sizeBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| set(dst, &[value as u8], sizeBytes, QueuedOn(stream)))
}

/// Sets `count` bytes, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetD8(dst: hipDeviceptr_t, value: c_uchar, count: usize) -> hipError_t {
    guard(|| set(dst, &[value], count, Now))
}

/// Like `hipMemsetD8`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetD8Async(
    dst: hipDeviceptr_t,
    value: c_uchar,
    count: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| set(dst, &[value], count, QueuedOn(stream)))
}

/// Sets `count` 16-bit elements, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetD16(dst: hipDeviceptr_t, value: c_ushort, count: usize) -> hipError_t {
    guard(|| set(dst, &value.to_ne_bytes(), count, Now))
}

/// Like `hipMemsetD16`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetD16Async(
    dst: hipDeviceptr_t,
    value: c_ushort,
    count: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| set(dst, &value.to_ne_bytes(), count, QueuedOn(stream)))
}

/// Sets `count` 32-bit elements, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetD32(dst: hipDeviceptr_t, value: c_int, count: usize) -> hipError_t {
    guard(|| set(dst, &value.to_ne_bytes(), count, Now))
}

/// Like `hipMemsetD32`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemsetD32Async(
    dst: hipDeviceptr_t,
    value: c_int,
    count: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| set(dst, &value.to_ne_bytes(), count, QueuedOn(stream)))
}

/// Sets `height` rows of `width` bytes, whose starts are `pitch` apart, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset2D(
    dst: Out<c_void>,
    pitch: usize,
    value: c_int,
    width: usize,
    height: usize,
) -> hipError_t {
    guard(|| set_rows((dst, pitch), &[value as u8], [width, height], Now))
}

/// Like `hipMemset2D`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset2DAsync(
    dst: Out<c_void>,
    pitch: usize,
    value: c_int,
    width: usize,
    height: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| set_rows((dst, pitch), &[value as u8], [width, height], QueuedOn(stream)))
}
