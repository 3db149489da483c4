//! What every backward-weights solver shares: a sum over the batch that gives the same bits on every run.

use std::ops::Range;

use crate::backend::cpu::gemm::{Machine, add_parts};
use crate::backend::cpu::memory::{Scratch, ViewMut};
use crate::backend::cpu::pool;
use crate::backend::cpu::simd::Real;
use crate::error::Result;

/// Blocks of the filter, each a sum over patches. Where blocks are too few to keep the threads busy, each is summed
/// in parts that the plan fixes, and the parts are then added in order.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    blocks: usize,
    patches: usize,
    parts: usize,
    /// The elements of one block's sums.
    len: usize,
    pub threads: usize,
    pub cycles: f64,
}

impl Reduction {
    /// `costs` are the cycles to add one patch to a block, and to finish a block.
    pub fn new(blocks: usize, patches: usize, len: usize, [add, finish]: [f64; 2], machine: Machine) -> Self {
        let threads = pool::threads();
        let option = |parts: usize| {
            let tasks = blocks.saturating_mul(parts);
            let (threads, cycles) = Machine::spread(tasks, patches.div_ceil(parts) as f64 * add);
            let merge = 2.0 * (parts - 1) as f64 * machine.copy(len, false);
            let cycles = cycles + blocks.div_ceil(threads) as f64 * (finish + merge);
            Self { blocks, patches, parts, len, threads, cycles }
        };
        let counts = [threads.div_ceil(blocks), threads.div_ceil(2 * blocks), (2 * threads).div_ceil(blocks), threads];
        let splits = counts.into_iter().filter(|_| blocks < 4 * threads).map(|parts| option(parts.min(patches)));
        splits.fold(option(1), |best, next| if next.cycles < best.cycles { next } else { best })
    }

    /// `adder(thread)` makes a function that sets a block's sums to the total over some patches. `finish` gets the
    /// thread, a block and its whole sums.
    pub fn run<R: Real, Add: FnMut(usize, Range<usize>, ViewMut<R>)>(
        &self,
        adder: impl Fn(usize) -> Add + Sync,
        finish: impl Fn(usize, usize, ViewMut<R>) + Sync,
    ) -> Result<()> {
        let Self { blocks, patches, parts, len, threads, .. } = *self;
        let mut sums = Scratch::<R>::new(if parts > 1 { blocks * parts } else { threads }, len)?;
        let sums = sums.parts();
        pool::run_by_thread(threads, blocks * parts, |tasks, thread| {
            let mut add = adder(thread);
            for task in tasks {
                // A thread's tasks are the blocks of one part, so that it reads one stretch of the batch.
                add(
                    task % blocks,
                    pool::share(patches, parts, task / blocks),
                    sums(if parts > 1 { task } else { thread }),
                );
                if parts == 1 {
                    finish(thread, task, sums(thread));
                }
            }
        });
        if parts > 1 {
            const SLICE: usize = 4096;
            let slices = len.div_ceil(SLICE);
            pool::run(threads, blocks * slices, |task, _| {
                let (block, at) = (task / slices, task % slices * SLICE);
                add_parts(parts, |part| sums(part * blocks + block).part(at, SLICE.min(len - at)));
            });
            pool::run(threads, blocks, |block, thread| finish(thread, block, sums(block)));
        }
        Ok(())
    }
}
