//! Streams and events on a GPU. They are the vendor's own.
#![allow(unsafe_code)]

use std::ops::RangeInclusive;

use anyroc_core::device::{Event, EventOptions, Events, HostFunction, StreamOptions, Streams};
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, log};

use super::Gpu;
use super::quarantine::{EVENTS, Quarantine, STREAMS, live_event, live_stream};
use crate::sys::graphs::EVENT_RECORD_EXTERNAL;
use crate::sys::{Dialect, Handle, runtime};

impl Gpu {
    /// What the vendor is to destroy, now that the program has destroyed `handle`. AMD's runtime checks its own.
    fn due(&self, quarantine: &Quarantine, handle: Handle) -> Option<Handle> {
        if self.target.dialect == Dialect::Hip { Some(handle) } else { quarantine.admit(handle) }
    }
}

impl Streams for Gpu {
    fn stream_priorities(&self) -> Result<RangeInclusive<i32>> {
        // SAFETY: the call writes two ints.
        let (least, greatest) =
            self.get(|api, (least, greatest)| unsafe { (api.stream_priorities)(least, greatest) })?;
        Ok(greatest..=least)
    }

    fn create_stream(&self, options: StreamOptions) -> Result<Stream> {
        let flags = if options.non_blocking { runtime::STREAM_NON_BLOCKING } else { 0 };
        // SAFETY: the call writes one handle.
        self.get(|api, stream| unsafe { (api.stream_create)(stream, flags, options.priority) }).map(Stream)
    }

    fn destroy_stream(&self, stream: Stream) -> Result<()> {
        live_stream(stream)?;
        ensure!(!stream.is_built_in(), InvalidHandle, "stream {} is built in", stream.0);
        let _context = self.enter()?;
        self.scratch_pool.on_stream_destroy(self, stream).unwrap_or_else(log::info);
        // Only the driver's call ends a capture.
        let is_capturing = self.target.dialect != Dialect::Hip && self.stream_is_capturing(stream).unwrap_or(true);
        if let Some(due) = if is_capturing { Some(stream.0) } else { self.due(&STREAMS, stream.0) } {
            // SAFETY: the stream is the vendor's own, as are the streams and events below.
            self.call(|api| unsafe { (api.stream_destroy)(due) })?;
        }
        self.active_captures.remove(stream).into_iter().for_each(|capture| self.abandon(capture));
        Ok(())
    }

    fn stream_options(&self, stream: Stream) -> Result<StreamOptions> {
        live_stream(stream)?;
        if stream.is_built_in() {
            return Ok(StreamOptions::default());
        }
        // SAFETY: the call writes one int.
        let flags = self.get(|api, flags| unsafe { (api.stream_flags)(stream.0, flags) })?;
        // SAFETY: the call writes one int.
        let priority = self.get(|api, priority| unsafe { (api.stream_priority)(stream.0, priority) })?;
        Ok(StreamOptions { non_blocking: flags & runtime::STREAM_NON_BLOCKING != 0, priority })
    }

    fn stream_ordinal(&self, stream: Stream) -> Result<usize> {
        live_stream(stream)?;
        let _context = self.enter()?;
        self.vendor.stream_ordinal(stream)
    }

    fn synchronize_stream(&self, stream: Stream) -> Result<()> {
        live_stream(stream)?;
        // SAFETY: the stream is the vendor's.
        self.call(|api| unsafe { (api.stream_synchronize)(stream.0) })
    }

    fn stream_is_idle(&self, stream: Stream) -> Result<bool> {
        live_stream(stream)?;
        // SAFETY: the stream is the vendor's.
        self.is_ready(|api| unsafe { (api.stream_query)(stream.0) })
    }

    fn stream_is_capturing(&self, stream: Stream) -> Result<bool> {
        live_stream(stream)?;
        // SAFETY: the stream is the vendor's, and the call writes one int.
        Ok(stream != Stream::NULL
            && self.get(|api, status| unsafe { (api.stream_capture_status)(stream.0, status) })? != 0)
    }

    fn wait_for_event(&self, stream: Stream, event: Event) -> Result<()> {
        live_stream(stream)?;
        live_event(event)?;
        // SAFETY: the stream and the event are the vendor's.
        self.call(|api| unsafe { (api.stream_wait)(stream.0, event.0, 0) })
    }

    fn capture_external_wait(&self, stream: Stream, event: Event) -> Result<()> {
        live_stream(stream)?;
        live_event(event)?;
        // SAFETY: the stream and the event are the vendor's.
        self.call(|api| unsafe { (api.stream_wait)(stream.0, event.0, runtime::EVENT_WAIT_EXTERNAL) })
    }

    fn capture_external_record(&self, stream: Stream, event: Event) -> Result<()> {
        live_stream(stream)?;
        live_event(event)?;
        let api = self.vendor.extensions().external_record.get()?;
        // SAFETY: the stream and the event are the vendor's.
        self.call(|_| unsafe { (api.record)(event.0, stream.0, EVENT_RECORD_EXTERNAL) })
    }

    fn run_inline(&self, stream: Stream, work: &dyn Fn(Stream) -> Result<()>) -> Option<Result<()>> {
        Some(live_stream(stream).and_then(|_| work(stream)))
    }

    fn run_blocking(&self, stream: Stream, work: &mut dyn FnMut(Stream) -> Result<()>) -> Result<()> {
        live_stream(stream).and_then(|_| work(stream))
    }

    unsafe fn call_host(&self, stream: Stream, function: HostFunction, data: usize) -> Result<()> {
        live_stream(stream)?;
        // SAFETY: the stream is the vendor's, and the caller vouches for the call.
        self.call(|api| unsafe { (api.call_host)(stream.0, function, data) })
    }
}

impl Events for Gpu {
    fn create_event(&self, options: EventOptions) -> Result<Event> {
        let flags = (u32::from(options.untimed) * runtime::EVENT_DISABLE_TIMING)
            | (u32::from(options.blocking) * runtime::EVENT_BLOCKING_SYNC);
        // SAFETY: the call writes one handle.
        self.get(|api, event| unsafe { (api.event_create)(event, flags) }).map(Event)
    }

    fn destroy_event(&self, event: Event) -> Result<()> {
        live_event(event)?;
        // SAFETY: the event is the vendor's.
        self.due(&EVENTS, event.0).map_or(Ok(()), |due| self.call(|api| unsafe { (api.event_destroy)(due) }))
    }

    fn record_event(&self, event: Event, stream: Stream) -> Result<()> {
        live_stream(stream)?;
        live_event(event)?;
        // SAFETY: the stream and the event are the vendor's.
        self.call(|api| unsafe { (api.event_record)(event.0, stream.0) })
    }

    fn synchronize_event(&self, event: Event) -> Result<()> {
        live_event(event)?;
        // SAFETY: the event is the vendor's.
        self.call(|api| unsafe { (api.event_synchronize)(event.0) })
    }

    fn event_has_happened(&self, event: Event) -> Result<bool> {
        live_event(event)?;
        // SAFETY: the event is the vendor's.
        self.is_ready(|api| unsafe { (api.event_query)(event.0) })
    }

    fn milliseconds_between(&self, start: Event, stop: Event) -> Result<f32> {
        live_event(start)?;
        live_event(stop)?;
        // SAFETY: the events are the vendor's, and the call writes one float.
        let elapsed = self.get(|api, elapsed| unsafe { (api.event_elapsed)(elapsed, start.0, stop.0) });
        elapsed.map_err(|error| match error.kind() {
            ErrorKind::InvalidHandle => error.about("start or stop was never recorded, or has hipEventDisableTiming"),
            _ => error,
        })
    }
}
