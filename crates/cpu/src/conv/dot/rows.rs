//! Numbers a patch's steps as the rows of a GEMM whose kernel takes groups of evenly spaced rows.
//!
//! One line of the image can follow on from the last at the same spacing, through a few unused rows over the padding.
//! Where that wastes more, each line starts a new group instead.

use crate::conv::packing::Packing;

#[derive(Clone, Copy)]
pub struct Rows {
    /// By image and along each dimension, from one step to the next: in rows, and in the packed input.
    pub pitches: [usize; 4],
    strides: [usize; 4],
    group: usize,
}

impl Rows {
    pub fn new(input: &Packing, extent: [usize; 4], group: usize) -> Self {
        let (mut pitches, mut strides) = ([0; 4], input.step_strides());
        let (mut rows, mut is_even, mut spacing) = (1, group > 1, None);
        for dim in (0..4).rev().filter(|&dim| extent[dim] > 1) {
            pitches[dim] = match spacing {
                None => 1,
                Some(spacing) => {
                    let (even, apart) = (strides[dim] / spacing, usize::next_multiple_of(rows, group));
                    is_even &= strides[dim].is_multiple_of(spacing) && (rows..=apart).contains(&even);
                    if is_even { even } else { apart }
                }
            };
            spacing.get_or_insert(strides[dim]);
            rows += (extent[dim] - 1) * pitches[dim];
        }
        if spacing.is_none() {
            (pitches[3], strides[3]) = (1, 0);
        }
        Self { pitches, strides, group }
    }

    /// The rows, in whole groups, that cover a patch.
    pub fn count(&self, extent: [usize; 4]) -> usize {
        self.used(extent).next_multiple_of(self.group)
    }

    /// The rows up to a patch's last step.
    pub fn used(&self, extent: [usize; 4]) -> usize {
        (0..4).map(|dim| (extent[dim] - 1) * self.pitches[dim]).sum::<usize>() + 1
    }

    /// A row's step. That of an unused one is outside the patch.
    pub fn step(&self, mut row: usize) -> [usize; 4] {
        let mut step = [0; 4];
        for dim in (0..4).filter(|&dim| self.pitches[dim] > 0) {
            (step[dim], row) = (row / self.pitches[dim], row % self.pitches[dim]);
        }
        step
    }

    /// Where a row starts in the packed input. An unused one may lie beyond the end.
    pub fn offset(&self, row: usize) -> usize {
        self.step(row).iter().zip(self.strides).map(|(position, stride)| position * stride).sum()
    }
}
