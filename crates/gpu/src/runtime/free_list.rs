//! Scratch memory from plain allocations, each with a fence that says when its last user is done.
//!
//! It serves NVIDIA devices that have no memory pools, and all of AMD's: users of ROCm 6.3 to 7.2 report that HIP's
//! pools run out of memory early, and that they zero blocks which are still in use.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyroc_core::device::capture::{invalidated_capture, with_relaxed_capture};
use anyroc_core::device::{Capturing, Memory, MemoryKind};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use super::{Fence, Gpu, ScratchPool};

const MIN_BLOCK_BYTES: usize = 1 << 20;

/// The blocks that no call is holding, smallest first. Work that was queued earlier may still use them.
#[derive(Default)]
pub struct FreeList {
    blocks: Mutex<Vec<Block>>,
}

struct Block {
    address: usize,
    bytes: usize,
    last_use: Fence,
    /// The capture that has it, and on which of its streams. Such a block is not freed or lent elsewhere while its
    /// graph may still run.
    capture: Option<(u64, Stream)>,
}

impl Block {
    fn belongs_to(&self, capture: u64) -> bool {
        self.capture.is_some_and(|(id, _)| id == capture)
    }
}

impl ScratchPool for FreeList {
    fn lend(&self, gpu: &Gpu, stream: Stream, bytes: usize, work: &mut dyn FnMut(usize) -> Result<()>) -> Result<()> {
        let capture = match gpu.capture_on(stream)? {
            Some(capture) if capture.invalidated => return Err(invalidated_capture()),
            capture => capture.map(|capture| (capture.id, stream)),
        };
        let mut block = match self.take(gpu, stream, capture, bytes) {
            Some(block) => block,
            None => with_relaxed_capture(gpu, || self.new_block(gpu, capture.is_some(), bytes))?,
        };
        let outcome = match capture {
            Some(_) => work(block.address),
            None => block.last_use.order_before(gpu, stream).and_then(|()| {
                let outcome = work(block.address);
                outcome.and(block.last_use.record(gpu, stream))
            }),
        };
        let mut blocks = self.blocks();
        let index = blocks.partition_point(|other| other.bytes < block.bytes);
        blocks.insert(index, Block { capture, ..block });
        outcome
    }

    fn release_idle(&self, gpu: &Gpu) -> Result<()> {
        let idle: Vec<_> = self.blocks().extract_if(.., |block| block.capture.is_none()).collect();
        idle.into_iter().try_for_each(|block| {
            // SAFETY: the block is off the list, and both vendors' calls wait for the work that uses plain memory.
            gpu.call(|api| unsafe { (api.free)(block.address) }).and(block.last_use.destroy(gpu))
        })
    }

    fn on_graph_launch(&self, gpu: &Gpu, capture: u64, stream: Stream) -> Result<()> {
        let mut blocks = self.blocks();
        let mut own = blocks.iter_mut().filter(|block| block.belongs_to(capture));
        own.try_for_each(|block| block.last_use.record(gpu, stream))
    }

    fn on_graph_destroy(&self, capture: u64) {
        self.blocks().iter_mut().filter(|block| block.belongs_to(capture)).for_each(|block| block.capture = None);
    }
}

impl FreeList {
    fn blocks(&self) -> MutexGuard<'_, Vec<Block>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The smallest block that fits and that `stream` can use without waiting for another stream.
    fn take(&self, gpu: &Gpu, stream: Stream, capture: Option<(u64, Stream)>, bytes: usize) -> Option<Block> {
        let mut blocks = self.blocks();
        let fits = |block: &Block, capture| block.bytes >= bytes && block.capture == capture;
        let is_own =
            |block: &Block| fits(block, capture) && (capture.is_some() || block.last_use.is_pending_on(stream));
        let is_idle = |block: &mut Block| fits(block, None) && block.last_use.is_done(gpu).unwrap_or(false);
        let index = blocks.iter().position(is_own).or_else(|| blocks.iter_mut().position(is_idle))?;
        Some(blocks.remove(index))
    }

    fn new_block(&self, gpu: &Gpu, is_captured: bool, bytes: usize) -> Result<Block> {
        // Few sizes, so that a run of growing problems makes few blocks.
        let step = (bytes.next_power_of_two() / 4).max(MIN_BLOCK_BYTES);
        let bytes = bytes.next_multiple_of(step);
        let kept: usize = self.blocks().iter().filter(|block| block.capture.is_none()).map(|block| block.bytes).sum();
        if kept > gpu.kept_scratch_bytes() && !is_captured {
            self.release_idle(gpu)?;
        }
        let last_use = Fence::new(gpu)?;
        match gpu.allocate(MemoryKind::Device, bytes) {
            Ok(address) => Ok(Block { address, bytes, last_use, capture: None }),
            Err(error) => last_use.destroy(gpu).and(Err(error)),
        }
    }
}
