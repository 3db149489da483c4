//! Streams. On a GPU they are the vendor's own.

use anyroc_core::device::StreamOptions;
use anyroc_core::solver::Stream;

use super::device::hipDevice_t;
use super::event::{hipEvent_t, non_null};
use super::status::{poll, report_deferred};
use super::{check_flags, hipError_t, hipStream_t, launch_attribute};
use crate::abi::current_device;
use crate::abi::prelude::*;

/// A stream that waits for the null stream, and that the null stream waits for.
pub const hipStreamDefault: c_uint = 0x0;
/// A stream that is independent of the null stream.
pub const hipStreamNonBlocking: c_uint = 0x1;

pub const hipEventWaitDefault: c_uint = 0x0;
/// On a capturing stream, the graph waits at each launch for the event's latest record. Otherwise it has no effect.
pub const hipEventWaitExternal: c_uint = 0x1;

fn create(stream: Out<hipStream_t>, flags: c_uint, priority: c_int) -> Result<()> {
    let place = stream.checked("stream")?;
    check_flags(flags, hipStreamNonBlocking)?;
    let options = StreamOptions { non_blocking: flags == hipStreamNonBlocking, priority };
    current_device()?.create_stream(options).map(|stream| place.set(stream))
}

/// Makes a stream on the current device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamCreate(stream: Out<hipStream_t>) -> hipError_t {
    guard(|| create(stream, hipStreamDefault, 0))
}

/// Makes a stream that is `hipStreamDefault` or `hipStreamNonBlocking`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamCreateWithFlags(stream: Out<hipStream_t>, flags: c_uint) -> hipError_t {
    guard(|| create(stream, flags, 0))
}

/// Makes a stream with a priority. Lower numbers go first, and one outside the device's range is moved into it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamCreateWithPriority(
    stream: Out<hipStream_t>,
    flags: c_uint,
    priority: c_int,
) -> hipError_t {
    guard(|| create(stream, flags, priority))
}

/// The current device's stream priorities. The greatest is the lowest number. Either pointer may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDeviceGetStreamPriorityRange(
    leastPriority: Out<c_int>,
    greatestPriority: Out<c_int>,
) -> hipError_t {
    guard(|| {
        let range = current_device()?.stream_priorities()?;
        leastPriority.optional().set(*range.end());
        greatestPriority.optional().set(*range.start());
        Ok(())
    })
}

/// Ends a stream. Work that is queued on it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamDestroy(stream: hipStream_t) -> hipError_t {
    guard_release(|| {
        ensure!(stream != Stream::NULL, InvalidHandle, "stream is null");
        launch_attribute::forget_stream(stream);
        current_device()?.destroy_stream(stream)
    })
}

/// The flags that a stream was made with.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetFlags(stream: hipStream_t, flags: Out<c_uint>) -> hipError_t {
    guard(|| flags.write("flags", current_device()?.stream_options(stream)?.non_blocking.into()))
}

/// A stream's priority.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetPriority(stream: hipStream_t, priority: Out<c_int>) -> hipError_t {
    guard(|| priority.write("priority", current_device()?.stream_options(stream)?.priority))
}

fn ordinal_of(stream: hipStream_t) -> Result<c_int> {
    let device = current_device()?;
    Ok(if stream.is_built_in() { device.ordinal() } else { device.stream_ordinal(stream)? } as c_int)
}

/// The device that a stream was made on. The built-in streams are the current device's.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetDevice(stream: hipStream_t, device: Out<hipDevice_t>) -> hipError_t {
    guard(|| device.write("device", ordinal_of(stream)?))
}

/// Like `hipStreamGetDevice`, but it returns the device, or -1.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetStreamDeviceId(stream: hipStream_t) -> c_int {
    let mut ordinal = -1;
    let _: hipError_t = guard(|| ordinal_of(stream).map(|own| ordinal = own));
    ordinal
}

/// Waits for all the work on a stream.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamSynchronize(stream: hipStream_t) -> hipError_t {
    guard_release(|| current_device()?.synchronize_stream(stream).and_then(|()| report_deferred()))
}

/// `hipSuccess` if a stream's work is done, and otherwise `hipErrorNotReady`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamQuery(stream: hipStream_t) -> hipError_t {
    poll(|| current_device()?.stream_is_idle(stream))
}

/// Makes a stream's later work wait for an event's latest record.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: c_uint) -> hipError_t {
    guard(|| {
        check_flags(flags, hipEventWaitDefault | hipEventWaitExternal)?;
        let (device, event) = (current_device()?, non_null("event", event)?);
        match flags == hipEventWaitExternal && device.stream_is_capturing(stream)? {
            true => device.capture_external_wait(stream, event),
            false => device.wait_for_event(stream, event),
        }
    })
}
