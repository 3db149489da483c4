//! Allocation, copies and fills of host memory.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::device::{Memory, MemoryKind, PointerInfo, Region, Transfer};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::host::capacity;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::Output;
use tinyvec::ArrayVec;

use super::allocations::{self, Allocation, Block};
use super::capture::{self, Node};
use super::queue::{self, Step};
use super::streams::{self, IMMEDIATE, StreamId};
use crate::Cpu;
use crate::memory::Scratch;

/// Below this size, reading the memory limits would cost more than a block's first use.
const MIN_CHECKED_BYTES: usize = 64 << 20;

fn check_rows(region: Region, width: usize, height: usize) -> Result<()> {
    allocations::check_range(region.address, region.pitch.saturating_mul(height - 1).saturating_add(width))
}

impl Cpu {
    fn new_block(&self, kind: MemoryKind, bytes: usize) -> Result<Allocation> {
        // Linux may overcommit and kill the process later; a GPU would refuse now.
        if bytes >= MIN_CHECKED_BYTES {
            let (_, total) = self.memory_info()?;
            ensure!(total == 0 || bytes <= total, OutOfMemory, "{bytes} bytes are more than the host's {total}");
        }
        Allocation::allocate(kind, bytes)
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
        block.is_captured = capture::should_record(stream)?;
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
        if capture::should_record(stream)? {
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
                let [from, to] = [from, to].map(|region| (region.address + row * region.pitch) as *mut u8);
                // SAFETY: the caller vouches for both regions, and `copy` allows them to overlap.
                unsafe { std::ptr::copy(from, to, width) }
            }
            Ok(())
        };
        let is_pageable = [to, from].iter().any(|region| allocations::find(region.address).is_none());
        match is_pageable && !capture::should_record(stream)? {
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
