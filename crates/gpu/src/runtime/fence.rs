//! An event that may outlive its stream, or see it begin a capture.
//!
//! HIP's events remember their stream. `hipEventQuery` reads it even after it has been destroyed, and up to ROCm 7.2
//! invalidates any capture that it has begun since. `hipStreamWaitEvent` fails during such a capture.
//! `hipEventElapsedTime` looks only at the event, and tells just as well whether it has happened.
#![allow(unsafe_code)]

use std::time::Duration;

use anyroc_core::device::capture::{CAPTURE_ISOLATION, with_relaxed_capture};
use anyroc_core::device::{Event, EventOptions, Events, Streams};
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::solver::Stream;

use super::Gpu;

const POLL_INTERVAL: Duration = Duration::from_micros(20);

pub struct Fence {
    event: Event,
    /// Where it was last recorded, while that is not known to be done. It is only compared.
    pending_on: Option<Stream>,
}

impl Fence {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { event: gpu.create_event(EventOptions::default())?, pending_on: None })
    }

    pub(super) fn destroy(self, gpu: &Gpu) -> Result<()> {
        gpu.destroy_event(self.event)
    }

    /// Records it after the work queued so far on a stream that is not capturing.
    pub fn record(&mut self, gpu: &Gpu, stream: Stream) -> Result<()> {
        gpu.record_event(self.event, stream).map(|()| self.pending_on = Some(stream))
    }

    pub(super) fn is_pending_on(&self, stream: Stream) -> bool {
        self.pending_on == Some(stream)
    }

    pub(super) fn is_done(&mut self, gpu: &Gpu) -> Result<bool> {
        let Event(event) = self.event;
        // SAFETY: the event is ours, and the call writes one float.
        let query = || gpu.is_ready(|api| unsafe { (api.event_elapsed)(&mut 0.0, event, event) });
        if self.pending_on.is_some() && with_relaxed_capture(gpu, query)? {
            self.pending_on = None;
        }
        Ok(self.pending_on.is_none())
    }

    /// Makes later work on a stream that is not capturing wait for it.
    pub fn order_before(&mut self, gpu: &Gpu, stream: Stream) -> Result<()> {
        // The handle may be another thread's per-thread stream, or a new stream at an old address, so it waits too.
        if !self.is_pending_on(stream) && self.is_done(gpu)? {
            return Ok(());
        }
        match gpu.wait_for_event(stream, self.event) {
            Err(error) if error.kind() == ErrorKind::Hip(CAPTURE_ISOLATION) => {
                while !self.is_done(gpu)? {
                    std::thread::sleep(POLL_INTERVAL);
                }
                Ok(())
            }
            outcome => outcome,
        }
    }
}
