//! The HIP runtime on the host. Work is done before its call returns, unless it is captured or must follow a host
//! function.
#![allow(unsafe_code)]

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use anyroc_core::device::{
    Device, Event, EventOptions, Events, HostFunction, Memory, MemoryKind, Modules, PointerInfo, Region, StreamOptions,
    Streams, Transfer, Work,
};
use anyroc_core::error::Result;
use anyroc_core::host::capacity;
use anyroc_core::solver::{Catalog, Stream};
use anyroc_core::tensor::Output;
use anyroc_core::{ensure, error};
use tinyvec::ArrayVec;

use super::allocations::{self, Block, Known};
use super::graph::Node;
use super::queue::{self, Step};
use super::streams::{self, IMMEDIATE, StreamId};
use super::{capture, events};
use crate::memory::Scratch;
use crate::{Cpu, solvers};

const PRIORITIES: RangeInclusive<i32> = -1..=1;
/// Below this size, reading the memory limits would cost more than a block's first use.
const MIN_CHECKED_BYTES: usize = 64 << 20;

fn check_rows(region: Region, width: usize, height: usize) -> Result<()> {
    allocations::check_range(region.address, region.pitch.saturating_mul(height - 1).saturating_add(width))
}

impl Cpu {
    fn new_block(&self, kind: MemoryKind, bytes: usize) -> Result<Known> {
        // The kernel may promise more than it has and kill the process later; a GPU would refuse now.
        if bytes >= MIN_CHECKED_BYTES {
            let (_, total) = self.memory_info()?;
            ensure!(total == 0 || bytes <= total, OutOfMemory, "{bytes} bytes are more than the host's {total}");
        }
        Known::allocate(kind, bytes)
    }
}

impl Device for Cpu {
    fn ordinal(&self) -> usize {
        0
    }

    fn catalog(&'static self) -> &'static Catalog {
        self.catalog.get_or_init(|| solvers::catalog(self))
    }

    fn modules(&self) -> Result<&'static dyn Modules> {
        Err(error!(Unsupported, "the CPU back end cannot compile or run a program's own kernels; they need a GPU"))
    }

    fn synchronize(&self) -> Result<()> {
        capture::refuse_device_wait()?;
        queue::wait_for_device().and_then(|()| queue::report_failure(|_| true))
    }
}

impl Memory for Cpu {
    fn memory_info(&self) -> Result<(usize, usize)> {
        Ok(capacity::free_and_total())
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<usize> {
        capture::refuse_unsafe_call()?;
        Ok(self.new_block(kind, bytes)?.list())
    }

    unsafe fn free(&self, address: usize) -> Result<()> {
        let block = allocations::allocation_at(address)?;
        capture::refuse_unsafe_call().and_then(|()| queue::wait_for_device())?;
        // SAFETY: the caller gives the block up, and the work that it queued is done.
        unsafe { block.unlist() };
        Ok(())
    }

    fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<usize> {
        let (stream, mut block) = (streams::checked(stream)?, self.new_block(MemoryKind::Device, bytes)?);
        block.is_captured = capture::takes(stream)?;
        let again = block.clone();
        let list_again = move |_| {
            again.list();
            Ok(())
        };
        match block.is_captured {
            true => capture::record(stream, Node::Work(Box::new(list_again)))?,
            false => capture::refuse_unsafe_call()?,
        }
        Ok(block.list())
    }

    unsafe fn free_on(&self, stream: Stream, address: usize) -> Result<()> {
        let (block, stream) = (allocations::allocation_at(address)?, streams::checked(stream)?);
        if capture::takes(stream)? {
            ensure!(
                block.is_captured,
                InvalidPointer,
                "a graph can free only what a graph allocates, and not {address:#x}"
            );
        } else {
            capture::refuse_unsafe_call()?;
        }
        let owner = block.clone();
        // SAFETY: the caller gives the block up, now or at the end of each launch. The closure keeps its memory until
        // the stream's earlier work is done.
        unsafe {
            capture::submit(stream, move |_| {
                owner.unlist();
                Ok(())
            })?;
            block.unlist();
        }
        Ok(())
    }

    fn register(&self, range: Range<usize>) -> Result<()> {
        capture::refuse_unsafe_call().and_then(|()| allocations::register(range))
    }

    fn unregister(&self, address: usize) -> Result<()> {
        capture::refuse_unsafe_call()?;
        queue::wait_for_device().and_then(|()| allocations::unregister(address))
    }

    fn mapped_address(&self, address: usize) -> Result<usize> {
        Ok(address)
    }

    fn pointer_info(&self, address: usize) -> Result<Option<PointerInfo>> {
        Ok(allocations::find(address))
    }

    unsafe fn copy(&self, Transfer { to, from, width, height }: Transfer, stream: Stream) -> Result<()> {
        let stream = streams::checked(stream)?;
        check_rows(to, width, height).map_err(|error| error.about("dst"))?;
        check_rows(from, width, height).map_err(|error| error.about("src"))?;
        let copy = move |_| {
            for row in 0..height {
                // SAFETY: the caller vouches for both regions, and `copy` allows them to overlap.
                unsafe {
                    std::ptr::copy(
                        (from.address + row * from.pitch) as *const u8,
                        (to.address + row * to.pitch) as *mut u8,
                        width,
                    )
                }
            }
            Ok(())
        };
        let is_pageable = [to, from].iter().any(|region| allocations::find(region.address).is_none());
        match is_pageable && !capture::takes(stream)? {
            true => queue::run_in_order(stream, || copy(IMMEDIATE)),
            false => capture::submit(stream, copy),
        }
    }

    unsafe fn set(&self, to: Region, element: &[u8], count: usize, height: usize, stream: Stream) -> Result<()> {
        let stream = streams::checked(stream)?;
        let width = count.saturating_mul(element.len());
        check_rows(to, width, height).map_err(|error| error.about("dst"))?;
        let element: ArrayVec<[u8; 4]> = element.iter().copied().collect();
        capture::submit(stream, move |_| {
            for row in 0..height {
                // SAFETY: the caller lends the region for writing, and the slice is only written.
                let row = unsafe { std::slice::from_raw_parts_mut((to.address + row * to.pitch) as *mut u8, width) };
                match *element {
                    [a, b] => row.as_chunks_mut().0.fill([a, b]),
                    [a, b, c, d] => row.as_chunks_mut().0.fill([a, b, c, d]),
                    _ => row.fill(element[0]),
                }
            }
            Ok(())
        })
    }

    fn with_scratch(&self, stream: Stream, bytes: usize, work: &mut dyn FnMut(Output) -> Result<()>) -> Result<()> {
        let stream = StreamId::from(stream);
        if capture::is_capturing(stream) {
            let block = Block::new(bytes)?;
            // SAFETY: the graph gets both the block and the work.
            let scratch = unsafe { Output::new(block.address, bytes) };
            return capture::record(stream, Node::Work(queue::keep(block))).and_then(|()| work(scratch));
        }
        let mut block = Scratch::<u8>::new(1, bytes.saturating_add(256))?;
        let address = block.view().as_mut_ptr().expose_provenance().next_multiple_of(256);
        // SAFETY: the block is ours alone. The work is done when it returns, or else the block follows it in the queue.
        let outcome = work(unsafe { Output::new(address, bytes) });
        if stream.is_behind_queue() {
            let block = Arc::new(block);
            if queue::push(stream, vec![Step::Work(queue::keep(Arc::clone(&block)))]).is_err() {
                std::mem::forget(block);
            }
        }
        outcome
    }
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
        streams::destroy(stream)
    }

    fn stream_options(&self, stream: Stream) -> Result<StreamOptions> {
        streams::options(stream)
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
        events::capture_external_wait(stream.into(), event)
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
        let call: Work = Box::new(move |_| {
            // SAFETY: the caller vouches for the call.
            unsafe { function(data as *mut _) };
            Ok(())
        });
        match capture::takes(stream)? {
            true => capture::record(stream, Node::HostFunction(call)),
            false => queue::push(stream, vec![Step::HostFunction(call)]).map(drop),
        }
    }
}

impl Events for Cpu {
    fn create_event(&self, options: EventOptions) -> Result<Event> {
        Ok(events::create(options))
    }

    fn destroy_event(&self, event: Event) -> Result<()> {
        events::destroy(event)
    }

    fn record_event(&self, event: Event, stream: Stream) -> Result<()> {
        events::record(event, streams::checked(stream)?)
    }

    fn synchronize_event(&self, event: Event) -> Result<()> {
        events::synchronize(event)
    }

    fn event_has_happened(&self, event: Event) -> Result<bool> {
        events::has_happened(event)
    }

    fn milliseconds_between(&self, start: Event, stop: Event) -> Result<f32> {
        events::milliseconds_between(start, stop)
    }
}
