//! Streams and host functions.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ops::RangeInclusive;

use super::events::Event;
use crate::error::Result;
use crate::solver::Stream;

pub type HostFunction = unsafe extern "C" fn(*mut c_void);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamOptions {
    pub non_blocking: bool,
    /// Lower numbers go first. One outside the device's range is clamped to it.
    pub priority: i32,
}

pub trait Streams {
    /// From the most urgent to the least.
    fn stream_priorities(&self) -> Result<RangeInclusive<i32>>;
    fn create_stream(&self, options: StreamOptions) -> Result<Stream>;
    fn destroy_stream(&self, stream: Stream) -> Result<()>;
    fn stream_options(&self, stream: Stream) -> Result<StreamOptions>;
    /// The device of a stream that is not built in, which may be another than this one.
    fn stream_ordinal(&self, stream: Stream) -> Result<usize>;
    fn synchronize_stream(&self, stream: Stream) -> Result<()>;
    fn stream_is_idle(&self, stream: Stream) -> Result<bool>;
    /// Whether work on the stream is being recorded into a graph rather than run.
    fn stream_is_capturing(&self, stream: Stream) -> Result<bool>;
    fn wait_for_event(&self, stream: Stream, event: Event) -> Result<()>;
    /// Makes the graph that the stream is capturing wait, at each launch, for the event's latest record.
    fn capture_external_wait(&self, stream: Stream, event: Event) -> Result<()>;
    /// Makes that graph record the event at each launch.
    fn capture_external_record(&self, stream: Stream, event: Event) -> Result<()>;
    /// Calls `work` now, or gives `None` if it would have to wait for a host function on the stream. A GPU's plans only
    /// queue work, so they never wait.
    fn run_inline(&self, stream: Stream, work: &dyn Fn(Stream) -> Result<()>) -> Option<Result<()>> {
        Some(work(stream))
    }
    /// Calls `work` that synchronises with its stream anyway. On the CPU it starts once the stream's earlier work is
    /// done.
    fn run_blocking(&self, stream: Stream, work: &mut dyn FnMut(Stream) -> Result<()>) -> Result<()> {
        work(stream)
    }
    /// Queues a call of `function` with `data`.
    ///
    /// # Safety
    /// That call must be safe on any thread, and as often as a graph that captures it is launched.
    unsafe fn call_host(&self, stream: Stream, function: HostFunction, data: usize) -> Result<()>;
}
