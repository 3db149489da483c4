//! Memory that a task needs soon. The microkernel fetches it a line at a time between its multiplications, so that
//! the copies before and after it find their data in the cache.

use tinyvec::ArrayVec;

use super::access;

const LINE: usize = 64;

/// Runs of lines, repeated in two nested loops.
#[derive(Clone, Copy, Default)]
struct Region {
    start: usize,
    bytes: usize,
    /// Each loop's length and distance in bytes, the inner first.
    loops: [(usize, usize); 2],
    position: [usize; 2],
}

/// A queue of regions. It is only a hint, so what does not fit is dropped.
#[derive(Default)]
pub struct Lookahead {
    regions: ArrayVec<[Region; 4]>,
    /// What is left of the current run.
    run: std::ops::Range<usize>,
}

impl Lookahead {
    pub fn clear(&mut self) {
        self.regions.clear();
        self.run = 0..0;
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.run.is_empty() && self.regions.is_empty()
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
        self.regions.try_push(region);
    }

    /// Moves the next lines' addresses to `lines`, and returns how many there were.
    #[inline(always)]
    pub fn take(&mut self, lines: &mut [usize]) -> usize {
        let mut taken = 0;
        while taken < lines.len() && (!self.run.is_empty() || self.start_run()) {
            let count = self.run.len().div_ceil(LINE).min(lines.len() - taken);
            for (index, line) in lines[taken..taken + count].iter_mut().enumerate() {
                *line = self.run.start + index * LINE;
            }
            self.run.start += count * LINE;
            taken += count;
        }
        taken
    }

    /// Fetches the next `bytes` at once, or the rest of the current run.
    #[inline(always)]
    pub fn fetch_some(&mut self, bytes: usize) {
        if !self.run.is_empty() || self.start_run() {
            let end = self.run.end.min(self.run.start + bytes);
            while self.run.start < end {
                Self::fetch(self.run.start);
                self.run.start += LINE;
            }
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
    pub fn fetch(line: usize) {
        access::prefetch::<false>(std::ptr::without_provenance(line));
    }
}
