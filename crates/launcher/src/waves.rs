//! Scheduling a block a wave at a time, for kernels whose waves may wait for each other or whose threads are fibers.

use anyroc_fatbin::cpu::{MAX_THREADS, WAVE, Wait};

use crate::context::Fault;

pub const MAX_WAVES: usize = MAX_THREADS / WAVE;

/// After this many rounds in which some wave was spinning, other blocks get a turn.
const SPIN_ROUNDS: usize = 64;

/// Why a block has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    Spinning,
    AtGridBarrier,
}

/// The threads of a block.
pub trait Threads {
    /// The lanes of a wave that wait earliest in the code, and what for. `None` once all have finished.
    fn earliest(&mut self, wave: usize) -> Option<(u32, Wait)>;
    /// See [`crate::exchange::exchange`].
    fn exchange(&mut self, wait: Wait, first: usize, masks: &[u32]);
    /// Runs those lanes until they wait again.
    fn resume(&mut self, wave: usize, mask: u32) -> Result<(), Fault>;
}

#[derive(Default)]
pub struct Waves {
    /// The lanes that have been let through a barrier and have not run since.
    released: [u32; MAX_WAVES],
}

impl Waves {
    /// Runs the block until it stops. A call after [`Stop::AtGridBarrier`] takes it through that barrier.
    pub fn run(&mut self, threads: &mut dyn Threads, waves: usize) -> Result<Stop, Fault> {
        let mut spin_rounds = 0;
        let mut arrived = [0; MAX_WAVES];
        let mut barrier = None;
        while spin_rounds < SPIN_ROUNDS {
            // Each wave takes one step a round, which keeps them about as close together as on a GPU.
            let (mut has_run, mut is_spinning) = (false, false);
            for (wave, (released, arrived)) in self.released[..waves].iter_mut().zip(&mut arrived).enumerate() {
                let mut mask = std::mem::take(released);
                if mask == 0 {
                    let Some((lanes, wait)) = (*arrived == 0).then(|| threads.earliest(wave)).flatten() else {
                        continue;
                    };
                    if wait.is_barrier() {
                        (*arrived, barrier) = (lanes, barrier.max(Some(wait)));
                        continue;
                    }
                    threads.exchange(wait, wave, &[lanes]);
                    (mask, is_spinning) = (lanes, is_spinning || wait == Wait::Spin);
                }
                threads.resume(wave, mask)?;
                has_run = true;
            }
            spin_rounds += usize::from(is_spinning);
            if has_run {
                continue;
            }
            // As on AMD's GPUs, a barrier counts the waves that have not finished, wherever they wait.
            let Some(barrier) = barrier.take() else { return Ok(Stop::Finished) };
            threads.exchange(barrier, 0, &arrived[..waves]);
            self.released = std::mem::take(&mut arrived);
            if barrier == Wait::GridBarrier {
                return Ok(Stop::AtGridBarrier);
            }
        }
        Ok(Stop::Spinning)
    }
}
