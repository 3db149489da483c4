//! Events. On a GPU they are the vendor's own.

use anyroc_core::device::{Event, EventOptions};

use super::status::{poll, report_deferred};
use super::{check_flags, hipError_t, hipStream_t};
use crate::abi::current_device;
use crate::abi::prelude::*;

pub const hipEventDefault: c_uint = 0x0;
/// A thread that waits for the event sleeps rather than spins.
pub const hipEventBlockingSync: c_uint = 0x1;
/// The event only orders work, which is cheaper.
pub const hipEventDisableTiming: c_uint = 0x2;
/// This flag and the three after it are accepted, and have no effect.
pub const hipEventInterprocess: c_uint = 0x4;
pub const hipEventDisableSystemFence: c_uint = 0x2000_0000;
pub const hipEventReleaseToDevice: c_uint = 0x4000_0000;
pub const hipEventReleaseToSystem: c_uint = 0x8000_0000;

pub const hipEventRecordDefault: c_uint = 0x0;
/// On a capturing stream, the graph records the event at each launch. Otherwise it has no effect.
pub const hipEventRecordExternal: c_uint = 0x1;

/// cbindgen:ignore
pub type hipEvent_t = Event;

pub fn non_null(name: &str, event: Event) -> Result<Event> {
    ensure!(event.0 != 0, InvalidHandle, "{name} is null");
    Ok(event)
}

fn create(event: Out<hipEvent_t>, flags: c_uint) -> Result<()> {
    let place = event.checked("event")?;
    let hints = hipEventInterprocess | hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    check_flags(flags, hipEventBlockingSync | hipEventDisableTiming | hints)?;
    let (untimed, blocking) = (flags & hipEventDisableTiming != 0, flags & hipEventBlockingSync != 0);
    current_device()?.create_event(EventOptions { untimed, blocking }).map(|event| place.set(event))
}

/// Makes an event on the current device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventCreate(event: Out<hipEvent_t>) -> hipError_t {
    guard(|| create(event, hipEventDefault))
}

/// Makes an event with any of the `hipEvent` flags.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventCreateWithFlags(event: Out<hipEvent_t>, flags: c_uint) -> hipError_t {
    guard(|| create(event, flags))
}

/// Ends an event. Streams that wait for it still do.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventDestroy(event: hipEvent_t) -> hipError_t {
    guard_release(|| current_device()?.destroy_event(non_null("event", event)?))
}

/// Makes an event stand for the work that is on `stream` so far.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventRecord(event: hipEvent_t, stream: hipStream_t) -> hipError_t {
    guard(|| current_device()?.record_event(non_null("event", event)?, stream))
}

/// Like `hipEventRecord`, with a `hipEventRecord` flag.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventRecordWithFlags(event: hipEvent_t, stream: hipStream_t, flags: c_uint) -> hipError_t {
    guard(|| {
        check_flags(flags, hipEventRecordDefault | hipEventRecordExternal)?;
        let (device, event) = (current_device()?, non_null("event", event)?);
        match flags == hipEventRecordExternal && device.stream_is_capturing(stream)? {
            true => device.capture_external_record(stream, event),
            false => device.record_event(event, stream),
        }
    })
}

/// Waits for an event. One that was never recorded has happened.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventSynchronize(event: hipEvent_t) -> hipError_t {
    guard_release(|| current_device()?.synchronize_event(non_null("event", event)?).and_then(|()| report_deferred()))
}

/// `hipSuccess` if an event has happened, and otherwise `hipErrorNotReady`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventQuery(event: hipEvent_t) -> hipError_t {
    poll(|| current_device()?.event_has_happened(non_null("event", event)?))
}

/// The milliseconds between two events, which must be timed and recorded. A pending one gives `hipErrorNotReady`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipEventElapsedTime(ms: Out<f32>, start: hipEvent_t, stop: hipEvent_t) -> hipError_t {
    guard(|| {
        let (ms, start, stop) = (ms.checked("ms")?, non_null("start", start)?, non_null("stop", stop)?);
        current_device()?.milliseconds_between(start, stop).map(|time| ms.set(time))
    })
}
