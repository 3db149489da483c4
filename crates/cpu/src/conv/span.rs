//! One dimension of a packed patch.

use std::ops::Range;

use anyroc_core::error::Result;

use crate::index::steps_within;
use crate::memory::collect;

/// What one dimension of a packed patch holds: runs of evenly spaced positions of the image.
#[derive(Clone, Debug)]
pub struct Span {
    /// The image positions from one step to the next, and from one element of a run to the next.
    pub stride: usize,
    pub spacing: usize,
    /// Each run's start in the image, from the patch's first step, and its length.
    pub runs: Vec<(isize, usize)>,
    /// Each tap's run, and its index in that run.
    pub taps: Vec<[usize; 2]>,
    /// The length reserved for each run.
    pub len: usize,
}

impl Span {
    /// One run from the first tap to the last, unless much of that goes unused or `split` is set. Otherwise one run for
    /// each residue of the stride, so that consecutive steps are adjacent.
    pub fn new(offsets: &[isize], stride: usize, steps: usize, split: bool) -> Result<Self> {
        let mut order = collect(offsets.len(), |tap| tap)?;
        order.sort_unstable_by_key(|&tap| (offsets[tap].rem_euclid(stride as isize), offsets[tap]));
        let (mut runs, mut taps) = (collect(offsets.len(), |_| (0, 0))?, collect(offsets.len(), |_| [0; 2])?);
        runs.clear();
        for tap in order {
            let joins = |&(start, len): &(isize, usize)| {
                let gap = offsets[tap].abs_diff(start);
                gap.is_multiple_of(stride) && gap / stride <= len
            };
            if !runs.last().is_some_and(joins) {
                runs.push((offsets[tap], 0));
            }
            let run = runs.len() - 1;
            taps[tap] = [run, offsets[tap].abs_diff(runs[run].0) / stride];
            runs[run].1 = taps[tap][1] + steps;
        }
        runs.shrink_to_fit();
        let len = runs.iter().map(|run| run.1).max().unwrap_or(0);

        let (first, last) =
            offsets.iter().fold((isize::MAX, isize::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let whole = (steps - 1) * stride + last.abs_diff(first) + 1;
        if (split && stride > 1) || whole > (runs.len() * len).saturating_mul(5) / 4 {
            return Ok(Self { stride, spacing: stride, runs, taps, len });
        }
        let taps = collect(offsets.len(), |tap| [0, offsets[tap].abs_diff(first)])?;
        Ok(Self { stride, spacing: 1, runs: vec![(first, whole)], taps, len: whole })
    }

    /// `len` consecutive positions from `first` in every step.
    pub fn window(first: isize, len: usize, stride: usize, steps: usize, split: bool) -> Result<Self> {
        Self::new(&collect(len, |index| first + index as isize)?, stride, steps, split)
    }

    /// Where a tap is in the image, from its step.
    pub fn position(&self, tap: usize) -> isize {
        let [run, slot] = self.taps[tap];
        self.runs[run].0 + (slot * self.spacing) as isize
    }

    /// The elements of a run that are inside an image of `len`, and where the first of them is.
    pub fn inside(&self, run: usize, step: usize, len: usize) -> (Range<usize>, usize) {
        let (start, count) = self.runs[run];
        let start = start + (step * self.stride) as isize;
        let [before, at] = [-start, start].map(|position| position.max(0) as usize);
        let range = steps_within(at, self.spacing, count, before..before + len);
        let first = start + (range.start * self.spacing) as isize;
        (range, first as usize)
    }
}
