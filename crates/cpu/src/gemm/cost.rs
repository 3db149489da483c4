//! A rough model of one core, in cycles. It only has to rank ways of cutting up the same work.

use std::sync::LazyLock;

use super::fma::{Multiplier, fma_lanes, with_multiplier};
use super::microkernel::{TILE_ROWS, panel_vectors};
use crate::simd::*;
use crate::{pool, system_figure};

/// Handing work to another thread and waiting for it.
const HANDOVER: f64 = 4000.0;

#[derive(Clone, Copy)]
pub struct Machine {
    /// The vector registers, and the elements in one.
    pub registers: usize,
    pub lanes: usize,
    /// The columns in one register of a tile, which may be wider than those, and in a whole tile.
    pub tile_lanes: usize,
    pub panel: usize,
    /// The elements in a cache line.
    pub line: usize,
    /// The elements in a core's second-level cache.
    pub cache: usize,
}

impl Machine {
    pub fn of<R: Real>() -> Self {
        static CACHE_BYTES: LazyLock<usize> =
            LazyLock::new(|| match system_figure("/sys/devices/system/cpu/cpu0/cache/index2/size", "") {
                0 => 1 << 20,
                kib => kib.clamp(512, 2048) << 10,
            });
        fn tile<R: Real, M: Multiplier>(_: M) -> [usize; 3] {
            [M::REGISTERS, fma_lanes::<R, M>(), panel_vectors::<M>()]
        }
        let [registers, lanes, _] = dispatch!(simd => tile::<R, _>(simd));
        let [_, tile_lanes, vectors] = with_multiplier!(unit => tile::<R, _>(unit));
        let [line, cache] = [64, *CACHE_BYTES].map(|bytes| bytes / size_of::<R>());
        Self { registers, lanes, tile_lanes, panel: tile_lanes * vectors, line, cache }
    }

    /// A row pitch that keeps rows aligned and spreads them over the sets of the cache.
    pub fn pitch(self, len: usize) -> usize {
        (len.div_ceil(self.line) | 1) * self.line
    }

    pub fn multiply(self, rows: usize, columns: usize, depth: usize) -> f64 {
        let tiles = rows.div_ceil(TILE_ROWS) as f64 * columns.div_ceil(self.panel) as f64;
        let sums = rows as f64 * columns.div_ceil(self.tile_lanes) as f64;
        // Two multipliers, each with four cycles of latency.
        (sums / 2.0).max(tiles * 4.0) * depth as f64 + tiles * 30.0 + sums
    }

    pub fn copy(self, elements: usize, transposing: bool) -> f64 {
        100.0 + elements as f64 * (if transposing { 5.0 } else { 1.0 } / self.lanes as f64 + 7.0 / self.line as f64)
    }

    /// The slowdown of a task that keeps this many elements in use.
    pub fn crowding(self, held: usize) -> f64 {
        1.0 + 0.25 * (held as f64 / self.cache as f64 - 0.7).max(0.0)
    }

    /// The threads to use for equal tasks, and the time that they take.
    pub fn spread(tasks: usize, each: f64) -> (usize, f64) {
        let alone = tasks as f64 * each;
        let threads = pool::threads().min(tasks).min((alone / HANDOVER) as usize).max(1);
        // Threads never run quite evenly, and the more there are, the later the last task finishes.
        let lag = 0.1 * (threads as f64).log2();
        let together = (tasks.div_ceil(threads) as f64 + lag) * each + HANDOVER;
        if together < alone { (threads, together) } else { (1, alone) }
    }
}

/// The piece length that cuts `len` most evenly into pieces of at most about `most`, as a multiple of `unit`.
pub fn even_piece(len: usize, most: usize, unit: usize) -> usize {
    len.div_ceil(len.div_ceil((most / unit).max(1) * unit).max(1)).next_multiple_of(unit).min(len).max(1)
}

/// Distinct piece lengths worth trying for `len`, from about `most` down to `unit`.
pub fn pieces(len: usize, most: usize, unit: usize) -> Vec<usize> {
    let fewest = len.div_ceil(even_piece(len, most, unit));
    let threads = pool::threads();
    let by_threads = (1..=4).map(|rounds| fewest.next_multiple_of(threads) + (rounds - 1) * threads);
    let counts =
        [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128].map(|factor| fewest * factor).into_iter().chain(by_threads);
    let mut lens: Vec<_> = counts.map(|count| len.div_ceil(count).next_multiple_of(unit).min(len)).collect();
    lens.sort_unstable_by(|a, b| b.cmp(a));
    lens.dedup();
    lens
}

/// The cheapest option, then a few that are far enough behind it and each other to be really different.
pub fn shortlist<T>(mut options: Vec<T>, cost: impl Fn(&T) -> f64) -> Vec<T> {
    options.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
    let (least, mut last) = (options.first().map_or(0.0, &cost), 0.0);
    options.retain(|option| {
        let wanted = cost(option) >= 1.02 * last && cost(option) <= 1.25 * least;
        last = if wanted { cost(option) } else { last };
        wanted
    });
    options.truncate(4);
    options
}
