//! Running a block of a kernel that is cut into regions.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use anyroc_fatbin::cpu::{EXIT, Frame, Region, Run, VARIES, WAVE, Wait};

use crate::context::{Context, Fault};
use crate::exchange::{exchange, mask_where};
use crate::waves::{MAX_WAVES, Stop, Threads};

/// A loop whose threads come in shorter runs than this gains nothing from vectors.
const MIN_MEAN_RUN: usize = 4;

/// The threads of a block, in the forms that scheduling needs.
pub struct Shape {
    pub size: [u32; 3],
    pub threads: usize,
    rows: Vec<Run>,
    masks: Vec<u32>,
}

impl Shape {
    pub fn new(size: [u32; 3]) -> Self {
        let threads = size.iter().product::<u32>() as usize;
        let mask = |wave: usize| u32::MAX >> (WAVE - WAVE.min(threads - wave * WAVE));
        let masks = (0..threads.div_ceil(WAVE)).map(mask).collect();
        let mut shape = Self { size, threads, rows: Vec::new(), masks };
        let starts = (0..threads as u32).step_by(size[0] as usize);
        shape.rows = starts.map(|rank| Run { thread: shape.thread(rank), len: size[0] }).collect();
        shape
    }

    pub fn waves(&self) -> usize {
        self.masks.len()
    }

    /// `threadIdx` and the rank.
    #[inline]
    pub fn thread(&self, rank: u32) -> [u32; 4] {
        let [width, height, _] = self.size;
        if rank < width {
            [rank, 0, 0, rank]
        } else {
            [rank % width, rank / width % height, rank / width / height, rank]
        }
    }

    /// The active lanes of the waves from `first` on, as runs. Gives their number.
    fn find_runs(&self, first: usize, masks: &[u32], runs: &mut Vec<Run>) -> usize {
        runs.clear();
        for (wave, &mask) in (first..).zip(masks) {
            let mut rest = u64::from(mask);
            while rest != 0 {
                let lane = rest.trailing_zeros();
                let thread = self.thread((wave * WAVE) as u32 + lane);
                let len = (rest >> lane).trailing_ones().min(self.size[0] - thread[0]);
                rest &= u64::MAX << (lane + len);
                match runs.last_mut() {
                    Some(last) if thread[0] != 0 && last.thread[3] + last.len == thread[3] => last.len += len,
                    _ => runs.push(Run { thread, len }),
                }
            }
        }
        masks.iter().map(|mask| mask.count_ones() as usize).sum()
    }
}

/// A block's progress through its regions.
pub struct Regions<'a> {
    regions: &'a [Region],
    shape: &'a Shape,
    context: *mut Context,
    /// The earliest region that threads wait for.
    at: i16,
    /// Whether all threads wait for it. The frame's `next` may then be stale, and `masks` and `runs` are.
    is_converged: bool,
    masks: [u32; MAX_WAVES],
    runs: Vec<Run>,
    active: usize,
    has_reported_barrier: bool,
}

impl<'a> Regions<'a> {
    /// # Safety
    /// `context` must describe a block of this shape and kernel for as long as this lives, and be current in its calls.
    pub unsafe fn new(regions: &'a [Region], shape: &'a Shape, context: *mut Context) -> Self {
        let (masks, runs) = ([0; MAX_WAVES], Vec::new());
        let mut this = Self {
            regions,
            shape,
            context,
            at: 0,
            is_converged: true,
            masks,
            runs,
            active: 0,
            has_reported_barrier: false,
        };
        this.frame().next[shape.threads..shape.waves() * WAVE].fill(EXIT);
        this
    }

    /// Puts all threads at the start, for [`Self::run_in_lockstep`].
    pub fn restart(&mut self) {
        (self.at, self.is_converged) = (0, true);
    }

    /// The same for scheduling by waves.
    pub fn restart_waves(&mut self) {
        let threads = self.shape.threads;
        self.frame().next[..threads].fill(0);
    }

    fn frame(&mut self) -> &mut Frame {
        // SAFETY: `new`'s caller vouches for the frame, and no kernel code runs while it is borrowed.
        unsafe { &mut *(*self.context).block.frame }
    }

    /// Runs the block as if it were one wave, until it stops. A call after a grid barrier takes it through that.
    #[inline]
    pub fn run_in_lockstep(&mut self) -> Result<Stop, Fault> {
        let shape = self.shape;
        while self.at != EXIT {
            let region = &self.regions[self.at as usize];
            if region.wait == Wait::GridBarrier {
                self.has_reported_barrier ^= true;
                if self.has_reported_barrier {
                    return Ok(Stop::AtGridBarrier);
                }
            }
            // SAFETY: as in `frame`.
            let frame = unsafe { &mut *(*self.context).block.frame };
            if self.is_converged {
                exchange(region.wait, frame, 0, &shape.masks);
                self.at = self.call(region, &shape.rows, shape.threads)?;
                if self.at != VARIES {
                    continue;
                }
            } else {
                exchange(region.wait, frame, 0, &self.masks[..shape.waves()]);
                self.call_for_runs(region)?;
            }
            self.find_earliest();
        }
        Ok(Stop::Finished)
    }

    /// Gives the region that all those threads wait for next, or [`VARIES`].
    #[inline]
    fn call(&self, region: &Region, runs: &[Run], threads: usize) -> Result<i16, Fault> {
        let whole_loop = region.run_whole_loop.filter(|_| threads < MIN_MEAN_RUN * runs.len());
        // SAFETY: `new`'s caller vouches for the context, and these threads wait for this region.
        unsafe { Context::call(self.context, whole_loop.unwrap_or(region.run), runs, null_mut())? };
        Ok(if whole_loop.is_some() { VARIES } else { region.next })
    }

    fn call_for_runs(&mut self, region: &Region) -> Result<(), Fault> {
        let next = self.call(region, &self.runs, self.active)?;
        if next != VARIES {
            // SAFETY: as in `frame`.
            let frame = unsafe { &mut *(*self.context).block.frame };
            self.runs.iter().for_each(|run| frame.next[run.thread[3] as usize..][..run.len as usize].fill(next));
        }
        Ok(())
    }

    fn find_earliest(&mut self) {
        let shape = self.shape;
        // SAFETY: as in `frame`.
        let next = unsafe { &(*(*self.context).block.frame).next };
        let extremes = |(min, max): (i16, i16), &next: &i16| (min.min(next), max.max(next));
        let (min, max) = next[..shape.threads].iter().fold((EXIT, 0), extremes);
        (self.at, self.is_converged) = (min, min == max);
        if !self.is_converged {
            let masks = &mut self.masks[..shape.waves()];
            masks.iter_mut().zip(next.as_chunks().0).for_each(|(mask, wave)| *mask = lanes_at(wave, min));
            self.active = shape.find_runs(0, masks, &mut self.runs);
        }
    }
}

#[inline]
fn lanes_at(next: &[i16; WAVE], region: i16) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: x86-64 includes SSE2, and the array is four vectors long.
    return unsafe {
        use std::arch::x86_64::*;
        let equal = |at: usize| _mm_cmpeq_epi16(_mm_loadu_si128(next[at..].as_ptr().cast()), _mm_set1_epi16(region));
        let half = |at: usize| (_mm_movemask_epi8(_mm_packs_epi16(equal(at), equal(at + 8))) as u32) << at;
        half(0) | half(16)
    };
    #[allow(unreachable_code)]
    mask_where(next, |&next| next == region)
}

impl Threads for Regions<'_> {
    fn earliest(&mut self, wave: usize) -> Option<(u32, Wait)> {
        let regions = self.regions;
        let next = &self.frame().next.as_chunks().0[wave];
        let earliest = next.iter().fold(EXIT, |min, &next| min.min(next));
        (earliest != EXIT).then(|| (lanes_at(next, earliest), regions[earliest as usize].wait))
    }

    fn exchange(&mut self, wait: Wait, first: usize, masks: &[u32]) {
        exchange(wait, self.frame(), first, masks);
    }

    fn resume(&mut self, wave: usize, mask: u32) -> Result<(), Fault> {
        let at = self.frame().next[wave * WAVE + mask.trailing_zeros() as usize];
        self.active = self.shape.find_runs(wave, &[mask], &mut self.runs);
        self.call_for_runs(&self.regions[at as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_join_across_waves_and_end_with_their_rows() {
        let (shape, mut runs) = (Shape::new([40, 2, 1]), Vec::new());
        assert_eq!(shape.masks, [u32::MAX, u32::MAX, 0xffff]);
        assert_eq!(shape.find_runs(0, &shape.masks, &mut runs), 80);
        assert_eq!(runs, shape.rows);
        assert_eq!(shape.find_runs(0, &[0xc000_0001, 0x3ff, 0], &mut runs), 13);
        let found = Vec::from_iter(runs.iter().map(|run| (run.thread, run.len)));
        assert_eq!(found, [([0, 0, 0, 0], 1), ([30, 0, 0, 30], 10), ([0, 1, 0, 40], 2)]);
    }
}
