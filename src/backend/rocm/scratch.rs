//! Scratch memory from plain allocations, each with an event that says when its last user is done.
//!
//! HIP's own stream-ordered pools are not used: users of ROCm 6.3 to 7.2 report that they run out of memory early, and
//! that they zero blocks which are still in use.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::runtime::Amd;
use crate::backend::gpu::{Gpu, Lender};
use crate::backend::{Device, Event, EventOptions, MemoryKind};
use crate::error::Result;
use crate::solver::Stream;
use crate::sys::hip;

const SMALLEST_BLOCK: usize = 1 << 20;

/// The blocks that no call is holding, smallest first. Work that was queued earlier may still use them.
pub(super) struct Shelf {
    amd: &'static Amd,
    blocks: Mutex<Vec<Block>>,
}

struct Block {
    address: usize,
    bytes: usize,
    /// Its last user.
    stream: Stream,
    done: Event,
    /// The capture that has it. Such a block is never freed or lent elsewhere, since its graph may run at any time.
    capture: Option<u64>,
}

impl Lender for Shelf {
    fn lend(&self, gpu: &Gpu, stream: Stream, bytes: usize, work: &mut dyn FnMut(usize) -> Result<()>) -> Result<()> {
        let capture = self.capture_on(stream)?;
        let block = match self.take(gpu, stream, capture, bytes) {
            Some(block) => block,
            None => self.despite_captures(|| self.new_block(gpu, capture, bytes))?,
        };
        let outcome = match capture {
            Some(_) => work(block.address),
            // One number names every thread's own stream, so even the last user's stream has to wait.
            None => gpu.wait_for_event(stream, block.done).and_then(|()| {
                let outcome = work(block.address);
                outcome.and(gpu.record_event(block.done, stream))
            }),
        };
        let mut blocks = self.blocks();
        let place = blocks.partition_point(|other| other.bytes < block.bytes);
        blocks.insert(place, Block { stream, capture, ..block });
        outcome
    }

    fn release_idle(&self, gpu: &Gpu) -> Result<()> {
        let idle: Vec<_> = self.blocks().extract_if(.., |block| block.capture.is_none()).collect();
        idle.into_iter().try_for_each(|block| {
            // SAFETY: the block is off the shelf, and freeing waits for the work that uses it.
            unsafe { gpu.free(block.address) }.and(gpu.destroy_event(block.done))
        })
    }
}

impl Shelf {
    pub(super) fn new(amd: &'static Amd) -> Self {
        Self { amd, blocks: Mutex::default() }
    }

    fn blocks(&self) -> MutexGuard<'_, Vec<Block>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The smallest block that fits and that `stream` can use without waiting for another stream.
    fn take(&self, gpu: &Gpu, stream: Stream, capture: Option<u64>, bytes: usize) -> Option<Block> {
        let mut blocks = self.blocks();
        let fits = |block: &Block, capture| block.bytes >= bytes && block.capture == capture;
        let own = blocks.iter().position(|block| fits(block, capture) && block.stream == stream);
        let is_idle = |block: &Block| self.despite_captures(|| gpu.event_has_happened(block.done)).unwrap_or(false);
        let place = own.or_else(|| blocks.iter().position(|block| fits(block, None) && is_idle(block)))?;
        Some(blocks.remove(place))
    }

    fn new_block(&self, gpu: &Gpu, capture: Option<u64>, bytes: usize) -> Result<Block> {
        // Few sizes, so that a run of growing problems makes few blocks.
        let step = (bytes.next_power_of_two() / 4).max(SMALLEST_BLOCK);
        let bytes = bytes.next_multiple_of(step);
        let kept: usize = self.blocks().iter().filter(|block| block.capture.is_none()).map(|block| block.bytes).sum();
        if kept > gpu.kept_scratch_bytes() && capture.is_none() {
            self.release_idle(gpu)?;
        }
        let done = gpu.create_event(EventOptions { untimed: true, blocking: false })?;
        let address = gpu.allocate(MemoryKind::Device, bytes).inspect_err(|_| drop(gpu.destroy_event(done)))?;
        Ok(Block { address, bytes, stream: Stream::NULL, done, capture })
    }

    /// The number of the capture that is recording the stream's work.
    fn capture_on(&self, stream: Stream) -> Result<Option<u64>> {
        if stream == Stream::NULL {
            return Ok(None);
        }
        let Amd { runtime, hip, .. } = self.amd;
        // SAFETY: the stream is the vendor's, and the call writes an int and a u64.
        let (status, id) = runtime.get(|(status, id)| unsafe { (hip.capture_info)(stream.0, status, id) })?;
        Ok((status != 0).then_some(id))
    }

    /// Runs calls that HIP refuses during a capture unless the thread says that the graph does not depend on them.
    fn despite_captures<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut mode = hip::CAPTURE_RELAXED;
        // SAFETY: the call reads and writes one int.
        let mut exchange = || self.amd.runtime.check(unsafe { (self.amd.hip.exchange_capture_mode)(&mut mode) });
        exchange()?;
        let outcome = work();
        exchange().and(outcome)
    }
}
