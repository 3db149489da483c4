//! Software prefetch of what a task needs next. The microkernel issues it a cache line at a time between its FMAs, so
//! that packing and unpacking find their data in L2.

use tinyvec::ArrayVec;

use super::cache::LINE;
use super::{View, access};
use crate::simd::{Simd, inlined};

/// Runs of cache lines, repeated in two nested loops.
#[derive(Clone, Copy, Default)]
struct Region {
    start: usize,
    bytes: usize,
    /// Each loop's length and distance in bytes, the inner first.
    loops: [(usize, usize); 2],
    position: [usize; 2],
}

/// The most addresses that [`Prefetcher::take`] gives at once, by default.
const BATCH: usize = 64;

const URGENT_RATE: usize = 3;
const MAX_BURST: usize = 48;

/// A queue of regions. It is only a hint, so what does not fit is dropped.
#[derive(Default)]
pub struct Prefetcher {
    regions: ArrayVec<[Region; 5]>,
    /// What is left of the current run.
    run: std::ops::Range<usize>,
    batch: Vec<usize>,
    /// About how many lines have been queued, or each call's part of them.
    lines: usize,
    is_urgent: bool,
    burst: usize,
    /// Unless it is 0, the microkernel also prefetches its `b` this many elements further on.
    pub next_panel: usize,
}

impl<T: bytemuck::Pod> View<'_, T> {
    /// Queues prefetches of all its elements.
    pub fn queue(self, queue: &mut Prefetcher) {
        queue.push(self.as_ptr().addr(), size_of::<T>(), [(self.len(), 1)]);
    }
}

impl Prefetcher {
    /// For a caller whose micro-tiles are long enough to prefetch this many lines each.
    pub fn with_batch(lines: usize) -> Self {
        Self { batch: vec![0; lines], ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.regions.clear();
        (self.run, self.lines, self.is_urgent, self.burst) = (0..0, 0, false, 0);
    }

    /// Says that this many calls of a kernel are to take equal parts of what has been queued.
    pub fn share_among(&mut self, calls: usize) {
        self.lines = self.lines.div_ceil(calls);
    }

    /// The lines for one of those calls.
    #[inline(always)]
    pub fn share(&self) -> usize {
        self.lines
    }

    /// Asks for a higher rate if more is queued than the usual one would reach before the data is needed.
    /// The usual rate is so many lines in each of so many tiles.
    pub fn pace(&mut self, [tiles, each]: [usize; 2]) {
        self.is_urgent = self.lines > tiles * each;
        self.burst = self.lines.div_ceil(tiles.max(1)).saturating_sub(URGENT_RATE * each).min(MAX_BURST);
    }

    /// The lines that even that rate leaves over, for each tile to issue at once.
    #[inline(always)]
    pub fn burst(&self) -> usize {
        self.burst
    }

    /// As a multiple of the usual one.
    #[inline(always)]
    pub fn rate(&self) -> usize {
        if self.is_urgent { URGENT_RATE } else { 1 }
    }

    /// Queues the elements of `size` bytes that `dims`, as lengths and strides, reach from `start`.
    pub fn push(&mut self, start: usize, size: usize, dims: impl IntoIterator<Item = (usize, usize)>) {
        let mut dims: ArrayVec<[(usize, usize); 6]> = dims.into_iter().collect();
        dims.sort_unstable_by_key(|&(_, stride)| stride);
        let (mut region, mut loops) = (Region { start, bytes: size, loops: [(1, 0); 2], position: [0; 2] }, 0);
        for (len, pitch) in dims.into_iter().map(|(len, stride)| (len, stride * size)) {
            match len {
                0 => return,
                1 => {}
                _ if loops == 0 && pitch <= region.bytes + LINE => region.bytes += (len - 1) * pitch,
                _ if loops == 1 && pitch == region.loops[0].0 * region.loops[0].1 => region.loops[0].0 *= len,
                _ if loops < 2 => (region.loops[loops], loops) = ((len, pitch), loops + 1),
                _ => {}
            }
        }
        self.batch.resize(self.batch.len().max(BATCH), 0);
        self.lines += (start % LINE + region.bytes).div_ceil(LINE) * region.loops[0].0 * region.loops[1].0;
        self.regions.try_push(region);
    }

    /// The addresses of the next few cache lines.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, max: usize) -> &[usize] {
        let taken = if self.run.is_empty() && self.regions.is_empty() { 0 } else { self.fill_batch(simd, max) };
        &self.batch[..taken]
    }

    /// Out of line, since its callers have many instantiations.
    #[inline(never)]
    fn fill_batch<S: Simd>(&mut self, simd: S, max: usize) -> usize {
        simd.vectorize(inlined!(|| {
            let (wanted, mut taken) = (self.batch.len().min(max), 0);
            while taken < wanted && (!self.run.is_empty() || self.start_run()) {
                let count = self.run.len().div_ceil(LINE).min(wanted - taken);
                for (index, line) in self.batch[taken..taken + count].iter_mut().enumerate() {
                    *line = self.run.start + index * LINE;
                }
                self.run.start += count * LINE;
                taken += count;
            }
            taken
        }))
    }

    /// Calls `work` with each index below `count`, and up to `each` addresses to prefetch.
    #[inline(always)]
    pub fn interleave<S: Simd>(&mut self, simd: S, count: usize, each: usize, mut work: impl FnMut(usize, &[usize])) {
        let (each, mut lines) = (each.min(BATCH), &[][..]);
        for index in 0..count {
            if lines.is_empty() {
                lines = self.take(simd, each * (count - index));
            }
            let current;
            (current, lines) = lines.split_at(each.min(lines.len()));
            work(index, current);
        }
    }

    /// Prefetches the first two addresses, and removes them.
    #[inline(always)]
    pub fn issue_pair(lines: &mut &[usize]) {
        if let Some((pair, rest)) = lines.split_first_chunk::<2>() {
            pair.iter().copied().for_each(Self::issue);
            *lines = rest;
        }
    }

    #[inline(always)]
    fn start_run(&mut self) -> bool {
        let Some(Region { start, bytes, loops, position }) = self.regions.first_mut() else { return false };
        let first = *start + position[0] * loops[0].1 + position[1] * loops[1].1;
        self.run = first / LINE * LINE..first + *bytes;
        *position = if position[0] + 1 < loops[0].0 { [position[0] + 1, position[1]] } else { [0, position[1] + 1] };
        if position[1] == loops[1].0 {
            self.regions.remove(0);
        }
        true
    }

    #[inline(always)]
    pub fn issue(line: usize) {
        access::prefetch::<false>(std::ptr::without_provenance(line));
    }
}
