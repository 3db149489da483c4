//! The streams and events that a program has destroyed last.
//!
//! NVIDIA's driver reads a handle unchecked, and a list of live ones would leave out those that a framework made. A list
//! of destroyed ones is right only while the driver cannot use their addresses again, so their destruction is put off.

use std::collections::VecDeque;
use std::sync::{PoisonError, RwLock};

use anyroc_core::device::Event;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use crate::sys::Handle;

const CONTEXT_IS_DESTROYED: u32 = 709;

/// A blocking stream adds to the cost of each launch on the null stream, so few are kept.
pub(super) static STREAMS: Quarantine = Quarantine::new(16);
pub(super) static EVENTS: Quarantine = Quarantine::new(128);

pub(super) struct Quarantine {
    /// Oldest first.
    handles: RwLock<VecDeque<Handle>>,
    capacity: usize,
}

impl Quarantine {
    const fn new(capacity: usize) -> Self {
        Self { handles: RwLock::new(VecDeque::new()), capacity }
    }

    fn holds(&self, handle: Handle) -> bool {
        self.handles.read().unwrap_or_else(PoisonError::into_inner).contains(&handle)
    }

    /// Gives the handle that the driver is to destroy now, if there is one.
    pub(super) fn admit(&self, handle: Handle) -> Option<Handle> {
        let mut handles = self.handles.write().unwrap_or_else(PoisonError::into_inner);
        // Two threads may have raced to destroy it.
        if handles.contains(&handle) {
            return None;
        }
        let oldest = if handles.len() == self.capacity { handles.pop_front() } else { None };
        if handles.try_reserve(1).is_err() {
            return Some(handle);
        }
        handles.push_back(handle);
        oldest
    }
}

/// The vendor's handle of a stream that is not known to be destroyed.
#[inline]
pub(super) fn live_stream(stream: Stream) -> Result<Handle> {
    let is_live = stream.is_built_in() || !STREAMS.holds(stream.0);
    ensure!(is_live, Hip(CONTEXT_IS_DESTROYED), "stream {:#x} was destroyed", stream.0);
    Ok(stream.0)
}

pub(super) fn live_event(event: Event) -> Result<Handle> {
    ensure!(!EVENTS.holds(event.0), InvalidHandle, "event {:#x} was destroyed", event.0);
    Ok(event.0)
}

#[test]
fn the_oldest_leaves_and_none_enters_twice() {
    let quarantine = Quarantine::new(2);
    assert_eq!([1, 2, 2, 3, 4].map(|handle| quarantine.admit(handle)), [None, None, None, Some(1), Some(2)]);
    assert!(quarantine.holds(3) && !quarantine.holds(2));
}
