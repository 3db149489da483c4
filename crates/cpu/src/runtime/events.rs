//! The CPU's events.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use anyroc_core::device::{Event, EventOptions, Events};
use anyroc_core::error::{Error, Result};
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::capture::{self, CapturePoint};
use super::queue::{self, Point, Step};
use super::streams::{self, StreamId};
use crate::Cpu;

const HIP_NOT_READY: u32 = 600;

/// When a record was reached, once it has been.
#[derive(Clone, Default)]
pub struct Time(Arc<OnceLock<Instant>>);

impl Time {
    fn get(&self) -> Instant {
        *self.0.get_or_init(Instant::now)
    }

    /// The work that notes it.
    pub fn noting(self) -> impl Fn(Stream) -> Result<()> {
        move |_| {
            self.get();
            Ok(())
        }
    }
}

#[derive(Clone)]
enum Record {
    Never,
    /// `end` is `None` if the stream had nothing queued.
    At {
        time: Time,
        stream: StreamId,
        end: Option<Point>,
    },
    Captured(CapturePoint),
}

#[derive(Clone)]
struct State {
    options: EventOptions,
    record: Record,
}

fn events() -> MutexGuard<'static, BTreeMap<usize, State>> {
    static EVENTS: Mutex<BTreeMap<usize, State>> = Mutex::new(BTreeMap::new());
    EVENTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn state(event: Event) -> Result<State> {
    events().get(&event.0).cloned().ok_or_else(|| no_such_event(event))
}

fn no_such_event(event: Event) -> Error {
    error!(InvalidHandle, "event {:#x} was destroyed or never created", event.0)
}

impl Record {
    /// The step to wait for. The host cannot ask about a point in a graph.
    fn end(&self) -> Result<Option<Point>> {
        match self {
            Self::Never => Ok(None),
            Self::At { end, .. } => Ok(*end),
            Self::Captured(mark) => Err(capture::captured_event(mark)),
        }
    }
}

pub fn check(event: Event) -> Result<()> {
    state(event).map(drop)
}

/// An event that has been destroyed stays so.
pub fn record_at(event: Event, time: Time, stream: StreamId, end: Option<Point>) {
    events().entry(event.0).and_modify(|state| state.record = Record::At { time, stream, end });
}

pub fn record_now(event: Event) {
    record_at(event, Time(Arc::new(Instant::now().into())), StreamId::IMMEDIATE, None);
}

pub fn wait_on(stream: StreamId, event: Event) -> Result<()> {
    match (state(event)?.record, capture::should_record(stream)?) {
        (Record::Captured(mark), _) => capture::follow(stream, &mark),
        (Record::At { .. }, true) => Err(capture::isolated(stream)),
        (Record::At { end: Some(end), .. }, false) if !end.is_reached() => {
            queue::push(stream, vec![Step::Wait(end)]).map(drop)
        }
        _ => Ok(()),
    }
}

/// The end of the event's latest record, if that is still queued.
pub fn pending_end(event: Event) -> Option<Point> {
    let Record::At { end, .. } = state(event).ok()?.record else { return None };
    end.filter(|end| !end.is_reached())
}

/// Whether the event has happened, after a wait for it if `waits`.
fn poll(event: Event, waits: bool) -> Result<bool> {
    let record = state(event)?.record;
    let end = record.end()?;
    capture::refuse_unsafe_call()?;
    match end {
        Some(end) if waits => end.wait()?,
        Some(end) if !end.is_reached() => return Ok(false),
        _ => {}
    }
    let Record::At { stream, .. } = record else { return Ok(true) };
    queue::report_failure(|other| stream.includes(other)).map(|()| true)
}

impl Events for Cpu {
    fn create_event(&self, options: EventOptions) -> Result<Event> {
        // Far from small integers, which a caller might pass by mistake.
        static NEXT: AtomicUsize = AtomicUsize::new(0x6 << 56);
        let number = NEXT.fetch_add(16, Ordering::Relaxed);
        events().insert(number, State { options, record: Record::Never });
        Ok(Event(number))
    }

    fn destroy_event(&self, event: Event) -> Result<()> {
        events().remove(&event.0).map(drop).ok_or_else(|| no_such_event(event))
    }

    fn record_event(&self, event: Event, stream: Stream) -> Result<()> {
        let stream = streams::checked(stream)?;
        state(event)?;
        match (capture::mark(stream)?, Time::default()) {
            (Some(mark), _) => _ = events().entry(event.0).and_modify(|state| state.record = Record::Captured(mark)),
            (None, time) => record_at(event, time.clone(), stream, queue::submit(stream, time.noting())?),
        }
        Ok(())
    }

    fn synchronize_event(&self, event: Event) -> Result<()> {
        poll(event, true).map(drop)
    }

    fn event_has_happened(&self, event: Event) -> Result<bool> {
        poll(event, false)
    }

    fn milliseconds_between(&self, start: Event, stop: Event) -> Result<f32> {
        let recorded = |name, event| {
            let State { options, record } = state(event)?;
            let end = record.end()?;
            ensure!(!options.untimed, InvalidHandle, "{name} was created with hipEventDisableTiming");
            let Record::At { time, .. } = record else {
                return Err(error!(InvalidHandle, "{name} was never recorded"));
            };
            Ok((time, end))
        };
        let [start, stop] = [recorded("start", start)?, recorded("stop", stop)?].map(|(time, end)| {
            // In the child of a fork, a record that was still queued has no time yet.
            end.is_none_or(Point::is_reached).then(|| time.get())
        });
        let (start, stop) =
            start.zip(stop).ok_or_else(|| error!(Hip(HIP_NOT_READY), "start or stop has not happened"))?;
        Ok((stop.duration_since(start).as_secs_f32() - start.duration_since(stop).as_secs_f32()) * 1e3)
    }
}
