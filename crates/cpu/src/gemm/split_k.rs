//! Deterministic split-K, for skinny GEMM, col2im and every backward-weights algorithm.

use anyroc_core::error::Result;

use super::{Arch, Cascade, add_parts};
use crate::memory::{Scratch, ViewMut};
use crate::pool;
use crate::simd::Real;

/// Blocks of the output, each a sum over patches. Where blocks are too few to keep the threads busy, each is summed in
/// a number of parts that the plan fixes, and the parts are then added in order.
#[derive(Clone, Copy, Debug)]
pub struct SplitK {
    blocks: usize,
    patches: usize,
    parts: usize,
    /// The elements of one block's sums.
    len: usize,
    cascade: Cascade,
    pub threads: usize,
    pub cycles: f64,
}

/// One patch's contribution to one block of the output.
#[derive(Clone, Copy)]
pub struct KBlock {
    pub block: usize,
    pub patch: usize,
}

/// A request to add one [`KBlock`] to a block's sums.
pub struct Update<'a, R> {
    pub k_block: KBlock,
    pub sums: ViewMut<'a, R>,
    /// Whether the sums hold nothing yet.
    pub is_first: bool,
    /// The one that the thread is likely to get next, for prefetching.
    pub next: Option<KBlock>,
}

impl SplitK {
    /// `costs` are the cycles to add one patch to a block, and to finish a block.
    pub fn new(blocks: usize, patches: usize, len: usize, cascade: Cascade, costs: [f64; 2], arch: Arch) -> Self {
        let ([add, finish], threads) = (costs, pool::threads());
        let option = |parts: usize| {
            let tasks = blocks.saturating_mul(parts);
            let (threads, cycles) = Arch::parallelize(tasks, patches.div_ceil(parts) as f64 * add);
            // A part's sums go to another core's cache and back.
            let merge = if parts > 1 { 3.0 * tasks as f64 * arch.copy_cost(len, false) / threads as f64 } else { 0.0 };
            let cycles = cycles + merge + blocks.div_ceil(threads) as f64 * finish;
            Self { blocks, patches, parts, len, cascade, threads, cycles }
        };
        let counts = [threads.div_ceil(blocks), threads.div_ceil(2 * blocks), (2 * threads).div_ceil(blocks), threads];
        let splits = counts.into_iter().filter(|_| blocks < 4 * threads).map(|parts| option(parts.min(patches)));
        splits.fold(option(1), |best, next| if next.cycles < best.cycles { next } else { best })
    }

    /// `updater(thread)` makes a thread's update function. `finish` gets `[block, piece]` and the complete sums.
    pub fn run<R: Real, Add: FnMut(Update<R>)>(
        &self,
        updater: impl Fn(usize) -> Add + Sync,
        pieces: usize,
        finish: impl Fn([usize; 2], ViewMut<R>) + Sync,
    ) -> Result<()> {
        self.run_after(&|| (), updater, pieces, finish)
    }

    /// `prepare` runs once the sums are allocated.
    pub fn run_after<R: Real, Add: FnMut(Update<R>)>(
        &self,
        prepare: &dyn Fn(),
        updater: impl Fn(usize) -> Add + Sync,
        pieces: usize,
        finish: impl Fn([usize; 2], ViewMut<R>) + Sync,
    ) -> Result<()> {
        let Self { blocks, patches, parts, len, cascade, threads, .. } = *self;
        let mut sums = Scratch::<R>::new(if parts > 1 { blocks * parts } else { threads }, len)?;
        let mut totals = Scratch::<R>::new(threads, cascade.totals_len::<R>(patches.div_ceil(parts), len))?;
        let (sums, totals) = (sums.parts(), totals.parts());
        prepare();
        // Consecutive tasks are the blocks of one part, so that a thread reads one range of the batch.
        let k_blocks = |task: usize| {
            pool::share(patches, parts, task / blocks).map(move |patch| KBlock { block: task % blocks, patch })
        };
        pool::run_by_thread(threads, blocks * parts, |tasks, thread| {
            let mut add = updater(thread);
            for task in tasks {
                let own = sums(if parts > 1 { task } else { thread });
                let mut following = (task..blocks * parts).flat_map(k_blocks).skip(1);
                let passes = k_blocks(task).len();
                for (pass, k_block) in k_blocks(task).enumerate() {
                    add(Update { k_block, sums: own, is_first: cascade.restarts(pass), next: following.next() });
                    cascade.carry([pass, passes], own, totals(thread));
                }
                if parts == 1 {
                    (0..pieces).for_each(|piece| finish([task, piece], own));
                }
            }
        });
        if parts > 1 {
            const SLICE: usize = 1024;
            let slices = len.div_ceil(SLICE);
            pool::run(threads, blocks * slices, |task, _| {
                let (block, at) = (task / slices, task % slices * SLICE);
                add_parts(parts, |part| sums(part * blocks + block).part(at, SLICE.min(len - at)));
            });
            pool::run(threads, blocks * pieces, |task, _| finish([task / pieces, task % pieces], sums(task / pieces)));
        }
        Ok(())
    }
}
