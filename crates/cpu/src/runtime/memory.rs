//! Allocation, copies and fills of host memory.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::device::{Fill, Memory, MemoryKind, Node, PointerInfo, Pool, Region, Transfer};
use anyroc_core::error::Result;
use anyroc_core::host::capacity;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::Output;

use super::allocations::{self, Allocation, Block};
use super::node::HostNode;
use super::queue::{self, Step};
use super::streams::{self, StreamId};
use super::{capture, pools};
use crate::Cpu;
use crate::memory::Scratch;

fn check_rows(region: Region, width: usize, height: usize) -> Result<()> {
    allocations::check_range(region.address, region.pitch.saturating_mul(height - 1).saturating_add(width))
}

/// # Safety
/// Both regions must be valid.
pub unsafe fn copy_now(Transfer { to, from, width, height }: Transfer) {
    for row in 0..height {
        let [from, to] = [from, to].map(|region| (region.address + row * region.pitch) as *mut u8);
        // SAFETY: the caller vouches for both regions, and `copy` allows them to overlap.
        unsafe { std::ptr::copy(from, to, width) }
    }
}

/// # Safety
/// The region must be valid.
pub unsafe fn fill_now(Fill { to, value, element_bytes, count, height }: Fill) {
    for row in 0..height {
        let start = (to.address + row * to.pitch) as *mut u8;
        // SAFETY: the caller lends the region for writing, and the slice is only written.
        let row = unsafe { std::slice::from_raw_parts_mut(start, count * element_bytes) };
        match element_bytes {
            2 => row.as_chunks_mut().0.fill((value as u16).to_ne_bytes()),
            4 => row.as_chunks_mut().0.fill(value.to_ne_bytes()),
            _ => row.fill(value as u8),
        }
    }
}

/// Runs a node in the stream's order, or adds it to the graph that the stream is capturing.
fn submit(stream: StreamId, node: HostNode) -> Result<()> {
    match capture::should_record(stream)? {
        true => capture::record(stream, node),
        false => queue::submit(stream, move |_| node.run()).map(drop),
    }
}

impl Memory for Cpu {
    fn memory_info(&self) -> Result<(usize, usize)> {
        Ok(capacity::free_and_total())
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<usize> {
        capture::refuse_unsafe_call()?;
        Ok(Allocation::allocate(kind, bytes)?.list())
    }

    unsafe fn free(&self, address: usize) -> Result<()> {
        let block = allocations::allocation_at(address)?;
        capture::refuse_unsafe_call().and_then(|()| queue::wait_for_device())?;
        // SAFETY: the caller gives the block up, and the work that it queued is done.
        unsafe { block.unlist() };
        Ok(())
    }

    fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<usize> {
        pools::DEFAULT.clone().allocate(stream, bytes)
    }

    unsafe fn free_on(&self, stream: Stream, address: usize) -> Result<()> {
        let (block, stream) = (allocations::allocation_at(address)?, streams::checked(stream)?);
        match capture::should_record(stream)? {
            true => drop(allocations::graph_allocation_at(address)?),
            false => capture::refuse_unsafe_call()?,
        }
        // The node keeps the memory until the stream's earlier work is done.
        submit(stream, HostNode::Free(block.clone()))?;
        // SAFETY: the caller gives the block up, now or at the end of each launch.
        unsafe { block.unlist() };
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

    unsafe fn copy(&self, transfer: Transfer, stream: Stream) -> Result<()> {
        let (stream, Transfer { to, from, width, height }) = (streams::checked(stream)?, transfer);
        check_rows(to, width, height).map_err(|error| error.about("dst"))?;
        check_rows(from, width, height).map_err(|error| error.about("src"))?;
        let copy = HostNode::Plain(Node::Copy(transfer.into()));
        let is_pageable = [to, from].iter().any(|region| allocations::find(region.address).is_none());
        match is_pageable && !capture::should_record(stream)? {
            true => queue::run_in_order(stream, || copy.run()),
            false => submit(stream, copy),
        }
    }

    unsafe fn set(&self, to: Region, element: &[u8], count: usize, height: usize, stream: Stream) -> Result<()> {
        let (stream, element_bytes) = (streams::checked(stream)?, element.len());
        check_rows(to, count.saturating_mul(element_bytes), height).map_err(|error| error.about("dst"))?;
        let value = element.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
        submit(stream, HostNode::Plain(Node::Fill(Fill { to, value, element_bytes, count, height })))
    }

    fn with_scratch(&self, stream: Stream, bytes: usize, work: &mut dyn FnMut(Output) -> Result<()>) -> Result<()> {
        let stream = StreamId::from(stream);
        if capture::is_capturing(stream) {
            let block = Block::new(bytes)?;
            // SAFETY: the graph gets both the block and the work.
            let scratch = unsafe { Output::new(block.address, bytes) };
            return capture::keep(stream, block).and_then(|()| work(scratch));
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
