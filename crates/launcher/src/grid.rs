//! Running the blocks of a launch on the pool.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyroc_core::host::StandardFloats;
use anyroc_cpu::pool;
use anyroc_fatbin::cpu::WAITS_FOR_BLOCKS;

use crate::block::{Block, Launch};
use crate::context::Fault;
use crate::waves::Stop;

/// A thread that falls behind leaves at most one such share of its blocks for the others to wait for.
const TASKS_PER_THREAD: usize = 32;
/// How long a thread's blocks may all wait before it starts one that it had left to the other threads.
const PATIENCE: Duration = Duration::from_millis(1);
/// The most blocks that a thread keeps spinning. A loop that only looks as if it waits must not start them all.
const MAX_SPINNING: usize = 256;

/// # Safety
/// The launch's arguments must be those that its kernel takes.
pub unsafe fn run(launch: &Launch) -> Result<(), Fault> {
    let (blocks, fault) = (launch.blocks(), OnceLock::new());
    let threads = pool::threads().min(blocks);
    let report = |outcome: Result<(), Fault>| _ = outcome.map_err(|found| fault.set(found));
    let _floats = StandardFloats::enter();
    if launch.kernel.flags & WAITS_FOR_BLOCKS != 0 {
        let grid = Grid { launch, threads, fault: &fault, next: 0.into(), arrivals: Mutex::default(), phase: 0.into() };
        // SAFETY: the caller vouches for the launch.
        pool::run(threads, threads, |_, _| report(unsafe { grid.work() }));
    } else {
        let chunk = blocks.div_ceil(threads * TASKS_PER_THREAD);
        pool::run_by_thread(threads, blocks.div_ceil(chunk), |tasks, _| {
            let numbers = tasks.flat_map(|task| task * chunk..blocks.min((task + 1) * chunk));
            // SAFETY: the caller vouches for the launch.
            report(unsafe { Block::new(launch) }.and_then(|mut block| {
                numbers.take_while(|_| fault.get().is_none()).try_for_each(|number| {
                    block.restart(number);
                    block.run().map(drop)
                })
            }));
        });
    }
    fault.into_inner().map_or(Ok(()), Err)
}

/// A launch whose blocks may wait for each other. They start in order, as on a GPU, and a thread whose blocks all wait
/// starts another. So it ends however few of the pool's threads take part.
struct Grid<'a> {
    launch: &'a Launch<'a>,
    threads: usize,
    fault: &'a OnceLock<Fault>,
    next: AtomicUsize,
    /// How many blocks wait at the grid barrier, and how many have finished.
    arrivals: Mutex<(usize, usize)>,
    /// The number of grid barriers that have opened.
    phase: AtomicUsize,
}

impl Grid<'_> {
    /// Gives the phase in which the block may go on.
    fn arrive(&self, has_finished: bool) -> usize {
        let (waiting, finished) = &mut *self.arrivals.lock().unwrap_or_else(PoisonError::into_inner);
        *(if has_finished { &mut *finished } else { &mut *waiting }) += 1;
        let next_phase = self.phase.load(Relaxed) + 1;
        if *waiting + *finished == self.launch.blocks() {
            *waiting = 0;
            self.phase.store(next_phase, Release);
        }
        next_phase
    }

    unsafe fn work(&self) -> Result<(), Fault> {
        let blocks = self.launch.blocks();
        let share = if self.launch.is_cooperative { blocks.div_ceil(self.threads) } else { 1 };
        let (mut parked, mut spare) = (VecDeque::<(Block, usize)>::new(), None);
        let mut deadline = Instant::now() + PATIENCE;
        while self.fault.get().is_none() {
            let may_start = parked.len() < share
                || (self.launch.is_cooperative || parked.len() < MAX_SPINNING) && Instant::now() >= deadline;
            let number = (may_start && self.next.load(Relaxed) < blocks).then(|| self.next.fetch_add(1, Relaxed));
            let mut block = if let Some(number) = number.filter(|&number| number < blocks) {
                // SAFETY: the caller vouches for the launch.
                let mut block = spare.take().map_or_else(|| unsafe { Block::new(self.launch) }, Ok)?;
                block.restart(number);
                if !self.launch.is_cooperative {
                    deadline = Instant::now() + PATIENCE;
                }
                block
            } else {
                let Some((mut block, phase)) = parked.pop_front() else { break };
                if self.phase.load(Acquire) < phase {
                    parked.push_back((block, phase));
                    std::thread::yield_now();
                    continue;
                }
                block.unpark();
                block
            };
            let phase = match block.run()? {
                Stop::Finished => {
                    self.arrive(true);
                    spare = Some(block);
                    continue;
                }
                Stop::AtGridBarrier if self.launch.is_cooperative => self.arrive(false),
                Stop::AtGridBarrier => return Err(Fault::GridBarrierWithoutCooperation),
                Stop::Spinning => {
                    // The block that it waits for may be on a thread that needs this core.
                    std::thread::yield_now();
                    0
                }
            };
            block.park();
            parked.push_back((block, phase));
        }
        Ok(())
    }
}
