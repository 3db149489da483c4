//! The processor's parameters, and a rough cost model in cycles. It only has to rank blockings of the same work.

use std::sync::LazyLock;

use super::fma::{Fma, dispatch_fma, fma_lanes};
use super::microkernel::{MR, nr_vectors};
use crate::convert::{CopyNest, Loop};
use crate::simd::*;
use crate::{pool, system_number};

/// Handing work to another thread and waiting for it.
const FORK_JOIN_CYCLES: f64 = 4000.0;

#[derive(Clone, Copy)]
pub struct Arch {
    /// The vector registers, and the elements in one.
    pub registers: usize,
    pub lanes: usize,
    /// The elements in one of the microkernel's registers, which may be wider than those, and in a row of its tile.
    pub fma_lanes: usize,
    pub nr: usize,
    /// The elements in a cache line.
    pub line: usize,
    /// The elements in a core's L2.
    pub l2: usize,
}

impl Arch {
    pub fn of<R: Real>() -> Self {
        static L2_BYTES: LazyLock<usize> =
            LazyLock::new(|| match system_number("/sys/devices/system/cpu/cpu0/cache/index2/size", "") {
                0 => 1 << 20,
                kib => kib.clamp(512, 2048) << 10,
            });
        fn tile<R: Real, F: Fma>(_: F) -> [usize; 3] {
            [F::REGISTERS, fma_lanes::<R, F>(), nr_vectors::<F>()]
        }
        let [registers, lanes, _] = dispatch!(simd => tile::<R, _>(simd));
        let [_, fma_lanes, vectors] = dispatch_fma!(fma => tile::<R, _>(fma));
        let [line, l2] = [64, *L2_BYTES].map(|bytes| bytes / size_of::<R>());
        Self { registers, lanes, fma_lanes, nr: fma_lanes * vectors, line, l2 }
    }

    /// A row pitch that keeps rows aligned and spreads them over the sets of the cache.
    pub fn pitch(self, len: usize) -> usize {
        (len.div_ceil(self.line) | 1) * self.line
    }

    pub fn gemm_cost(self, m: usize, n: usize, k: usize) -> f64 {
        let tiles = m.div_ceil(MR) as f64 * n.div_ceil(self.nr) as f64;
        let sums = m as f64 * n.div_ceil(self.fma_lanes) as f64;
        // Assumes two FMA units, each with four cycles of latency.
        (sums / 2.0).max(tiles * 4.0) * k as f64 + tiles * 30.0 + sums
    }

    pub fn copy_cost(self, elements: usize, transposing: bool) -> f64 {
        100.0 + elements as f64 * (if transposing { 5.0 } else { 1.0 } / self.lanes as f64 + 7.0 / self.line as f64)
    }

    /// Of elements that are not in L2 yet, without any copy.
    pub fn fetch_cost(self, elements: usize) -> f64 {
        7.0 * elements as f64 / self.line as f64
    }

    /// A copy's own cycles, without those to fetch its data.
    pub fn nest_cost(self, loops: &[Loop]) -> f64 {
        CopyNest::new(loops).cycles(64 / self.line, self.lanes) as f64
    }

    /// The slowdown of a task whose working set has this many elements.
    pub fn l2_penalty(self, working_set: usize) -> f64 {
        1.0 + 0.25 * (working_set as f64 / self.l2 as f64 - 0.7).max(0.0)
    }

    /// The threads to use for equal tasks, and the time that they take.
    pub fn parallelize(tasks: usize, task_cycles: f64) -> (usize, f64) {
        let serial = tasks as f64 * task_cycles;
        let threads = pool::threads().min(tasks).min((serial / FORK_JOIN_CYCLES) as usize).max(1);
        // Threads never run quite evenly, and the more there are, the later the last task finishes.
        let lag = 0.1 * (threads as f64).log2();
        let parallel = (tasks.div_ceil(threads) as f64 + lag) * task_cycles + FORK_JOIN_CYCLES;
        if parallel < serial { (threads, parallel) } else { (1, serial) }
    }
}

/// The block size that cuts `len` most evenly into blocks of at most about `max`, as a multiple of `unit`.
pub fn block_size(len: usize, max: usize, unit: usize) -> usize {
    len.div_ceil(len.div_ceil((max / unit).max(1) * unit).max(1)).next_multiple_of(unit).min(len).max(1)
}

/// The block sizes worth trying for `len`, from about `max` down to `unit`.
pub fn block_sizes(len: usize, max: usize, unit: usize) -> Vec<usize> {
    let fewest = len.div_ceil(block_size(len, max, unit));
    let threads = pool::threads();
    let by_threads = (1..=4).map(|rounds| fewest.next_multiple_of(threads) + (rounds - 1) * threads);
    let counts =
        [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128].map(|factor| fewest * factor).into_iter().chain(by_threads);
    let mut lens: Vec<_> = counts.map(|count| len.div_ceil(count).next_multiple_of(unit).min(len)).collect();
    lens.sort_unstable_by(|a, b| b.cmp(a));
    lens.dedup();
    lens
}

/// The cheapest option, then a few whose costs differ enough for them to be really different.
pub fn shortlist<T>(mut options: Vec<T>, cost: impl Fn(&T) -> f64) -> Vec<T> {
    options.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
    let (lowest, mut last) = (options.first().map_or(0.0, &cost), 0.0);
    options.retain(|option| {
        let wanted = cost(option) >= 1.02 * last && cost(option) <= 1.25 * lowest;
        last = if wanted { cost(option) } else { last };
        wanted
    });
    options.truncate(4);
    options
}
