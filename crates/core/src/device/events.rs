//! HIP events.

use crate::error::Result;
use crate::solver::Stream;

/// A `hipEvent_t`: the vendor's own event on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Event(pub usize);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventOptions {
    pub untimed: bool,
    /// Whether a thread that waits for it sleeps rather than spins.
    pub blocking: bool,
}

pub trait Events {
    fn create_event(&self, options: EventOptions) -> Result<Event>;
    fn destroy_event(&self, event: Event) -> Result<()>;
    fn record_event(&self, event: Event, stream: Stream) -> Result<()>;
    fn synchronize_event(&self, event: Event) -> Result<()>;
    /// As `hipEventQuery`. An event that was never recorded counts as complete.
    fn event_has_happened(&self, event: Event) -> Result<bool>;
    /// An unrecorded or untimed event is an `InvalidHandle`, and a pending one is `hipErrorNotReady`.
    fn milliseconds_between(&self, start: Event, stop: Event) -> Result<f32>;
}
