//! The HIP runtime on the host. Work is done before its call returns, unless it is captured or behind a host function.
#![allow(unsafe_code)]

mod allocations;
mod capture;
mod events;
mod graph;
mod instance;
mod limits;
mod lock;
mod memory;
mod node;
mod pools;
mod queue;
pub mod streams;
mod virtual_memory;

use std::ops::RangeInclusive;

use anyroc_core::device::{Event, HostFunction, Node, StreamOptions, Streams};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use crate::Cpu;
pub use allocations::pad_allocations;
use node::HostNode;
use queue::Step;
use streams::{IMMEDIATE, StreamId};

const PRIORITIES: RangeInclusive<i32> = -1..=1;

pub fn synchronize() -> Result<()> {
    capture::refuse_device_wait()?;
    queue::wait_for_device().and_then(|()| queue::report_failure(|_| true))
}

impl Streams for Cpu {
    fn stream_priorities(&self) -> Result<RangeInclusive<i32>> {
        Ok(PRIORITIES)
    }

    fn create_stream(&self, options: StreamOptions) -> Result<Stream> {
        let priority = options.priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
        streams::create(StreamOptions { priority, ..options })
    }

    fn destroy_stream(&self, stream: Stream) -> Result<()> {
        streams::destroy(stream, capture::abandon)
    }

    fn stream_options(&self, stream: Stream) -> Result<StreamOptions> {
        streams::options(stream)
    }

    fn stream_ordinal(&self, stream: Stream) -> Result<usize> {
        streams::checked(stream).map(|_| 0)
    }

    fn synchronize_stream(&self, stream: Stream) -> Result<()> {
        if stream == IMMEDIATE {
            return Ok(());
        }
        let stream = streams::checked(stream)?;
        capture::refuse_wait(stream)?;
        queue::wait_for(|other| stream.includes(other))?;
        stream.wait_for_running();
        queue::report_failure(|other| stream.includes(other))
    }

    fn stream_is_idle(&self, stream: Stream) -> Result<bool> {
        let stream = streams::checked(stream)?;
        capture::refuse_wait(stream)?;
        let is_idle = !queue::has_steps(|other| stream.includes(other)) && !stream.is_running();
        queue::report_failure(|other| stream.includes(other)).map(|()| is_idle)
    }

    fn stream_is_capturing(&self, stream: Stream) -> Result<bool> {
        streams::checked(stream).map(capture::is_capturing)
    }

    fn wait_for_event(&self, stream: Stream, event: Event) -> Result<()> {
        events::wait_on(streams::checked(stream)?, event)
    }

    fn capture_external_wait(&self, stream: Stream, event: Event) -> Result<()> {
        events::check(event).and_then(|()| capture::record(stream.into(), HostNode::Plain(Node::Wait(event))))
    }

    fn capture_external_record(&self, stream: Stream, event: Event) -> Result<()> {
        events::check(event).and_then(|()| capture::record(stream.into(), HostNode::Plain(Node::Record(event))))
    }

    fn run_inline(&self, stream: Stream, work: &dyn Fn(Stream) -> Result<()>) -> Option<Result<()>> {
        StreamId::from(stream).run_inline(|| work(IMMEDIATE))
    }

    fn run_blocking(&self, stream: Stream, work: &mut dyn FnMut(Stream) -> Result<()>) -> Result<()> {
        let stream = streams::checked(stream)?;
        capture::refuse_wait(stream)?;
        queue::run_in_order(stream, || {
            queue::report_failure(|other| stream.includes(other)).and_then(|()| work(IMMEDIATE))
        })
    }

    unsafe fn call_host(&self, stream: Stream, function: HostFunction, data: usize) -> Result<()> {
        let stream = streams::checked(stream)?;
        let call = HostNode::Plain(Node::Host(function, data));
        match capture::should_record(stream)? {
            true => capture::record(stream, call),
            false => queue::push(stream, vec![Step::HostFunction(Box::new(move |_| call.run()))]).map(drop),
        }
    }
}
