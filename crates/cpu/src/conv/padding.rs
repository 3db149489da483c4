//! Keeps an infinity or NaN from being multiplied by the zeros of packed padding, which would give a spurious NaN.
//!
//! A kernel whose other factor is not finite splits its patch into regions, each with only the taps inside the image.

use std::ops::Range;

use anyroc_core::ops::convolution::SPATIAL;

use super::geometry::Conv;
use super::patch::Patch;
use crate::index::unflatten;
use crate::memory::View;
use crate::simd::*;

/// A box of a patch's steps, in each of its images, over which the same taps are inside the input.
pub struct Region {
    extent: [usize; 4],
    filter: [usize; SPATIAL],
    /// They count from the patch's origin.
    steps: [Range<usize>; SPATIAL],
    taps: [Range<usize>; SPATIAL],
}

impl Region {
    /// The regions that make up a patch.
    pub fn all(conv: &Conv, patch: Patch) -> impl Iterator<Item = Self> {
        let runs = [0, 1, 2].map(|dim| {
            let mut runs: Vec<[Range<usize>; 2]> = Vec::new();
            for step in 0..patch.extent[dim + 1] {
                let taps = taps_inside(conv, dim, patch.origin[dim + 1] + step);
                match runs.last_mut() {
                    Some([steps, known]) if *known == taps => steps.end += 1,
                    _ => runs.push([step..step + 1, taps]),
                }
            }
            runs
        });
        let (counts, filter) = (runs.each_ref().map(Vec::len), conv.filter());
        (0..counts.iter().product()).map(move |index| {
            let chosen = unflatten(index, counts);
            let [steps, taps] = [0, 1].map(|side| [0, 1, 2].map(|dim| runs[dim][chosen[dim]][side].clone()));
            Self { extent: patch.extent, filter, steps, taps }
        })
    }

    /// The index in the patch of each row's first step.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        let ([images, depth, height, width], [planes, rows, columns]) = (self.extent, &self.steps);
        let planes = (0..images).flat_map(move |image| planes.clone().map(move |plane| image * depth + plane));
        planes.flat_map(move |plane| rows.clone().map(move |row| (plane * height + row) * width + columns.start))
    }

    pub fn has_every_tap(&self) -> bool {
        self.taps.each_ref().map(Range::len) == self.filter
    }

    pub fn width(&self) -> usize {
        self.steps[2].len()
    }

    /// The indices of its steps in the patch.
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        self.rows().flat_map(|first| first..first + self.width())
    }

    /// The K indices whose tap is inside the input, where K runs over `taps` for each of `ic` channels.
    pub fn k_indices(&self, ic: usize, taps: impl ExactSizeIterator<Item = usize>) -> impl Iterator<Item = usize> {
        let (count, inside) = (taps.len(), self.inside(taps));
        let (mut start, mut index) = (0, 0);
        (0..ic * inside.len()).map(move |_| {
            let place = start + inside[index];
            (start, index) = if index + 1 == inside.len() { (start + count, 0) } else { (start, index + 1) };
            place
        })
    }

    /// The indices among `taps` of those that are inside the input.
    pub fn inside(&self, taps: impl Iterator<Item = usize>) -> Vec<usize> {
        let is_inside = |tap| unflatten(tap, self.filter).iter().zip(&self.taps).all(|(tap, own)| own.contains(tap));
        taps.enumerate().filter(|&(_, tap)| is_inside(tap)).map(|(place, _)| place).collect()
    }
}

fn taps_inside(conv: &Conv, dim: usize, step: usize) -> Range<usize> {
    conv.axes[dim].taps_reaching(step..step + 1, conv.input.lens[dim])
}

/// Whether a tap lies over the padding at any step of the patch.
pub fn meets_padding(conv: &Conv, Patch { origin, extent }: Patch) -> bool {
    (0..SPATIAL).any(|dim| {
        let ends = [origin[dim + 1], origin[dim + 1] + extent[dim + 1] - 1];
        ends.iter().any(|&step| taps_inside(conv, dim, step).len() < conv.axes[dim].offsets.len())
    })
}

/// Whether `count` runs of `len` values, which start `pitch` apart, hold no infinity or NaN.
pub fn is_finite<R: Real>(values: View<R>, count: usize, pitch: usize, len: usize) -> bool {
    let [count, len] = if len == pitch { [1, count * len] } else { [count, len] };
    dispatch!(simd => {
        let mut seen = R::ZERO.splat(simd).to_bytes();
        for run in 0..count {
            let run = values.part(run * pitch, len);
            for_each_vector!(at, count in len, lanes_of::<R>(simd) => {
                let values = run.load_first(simd, at, count);
                #[allow(clippy::eq_op, reason = "the difference is 0 just where the value is finite")]
                let difference = values - values;
                seen |= difference.to_bytes();
            });
        }
        seen.as_slice().iter().all(|&byte| byte == 0)
    })
}
