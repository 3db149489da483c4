//! The pieces of the batch that tasks work on.

use crate::gemm::block_sizes;
use crate::index::unflatten;

/// A box of images and steps, as in [`super::geometry::Conv::steps`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    pub origin: [usize; 4],
    pub extent: [usize; 4],
}

impl Patch {
    pub fn steps(&self) -> usize {
        self.extent.iter().product()
    }
}

/// A cut along one dimension, whole in those inside it and one step thick in those outside. The steps of a patch at
/// the edge are therefore the first steps of a full one, and one table of offsets serves all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patches {
    lens: [usize; 4],
    pub extent: [usize; 4],
}

impl Patches {
    /// Ways to cut `lens` into patches of at most `most` steps, largest first.
    pub fn options(lens: [usize; 4], most: usize) -> Vec<Self> {
        let mut options = Vec::new();
        for dim in 0..4 {
            let inner: usize = lens[dim + 1..].iter().product();
            for piece in if inner <= most { block_sizes(lens[dim], most / inner, 1) } else { Vec::new() } {
                let mut extent = lens;
                extent[..dim].fill(1);
                extent[dim] = piece;
                options.push(Self { lens, extent });
            }
        }
        options.dedup();
        options
    }

    /// A cut along any dimensions, for a kernel that needs no table of offsets or whose extents keep to the rule.
    pub fn boxes(lens: [usize; 4], extent: [usize; 4]) -> Self {
        Self { lens, extent }
    }

    pub fn steps(&self) -> usize {
        self.extent.iter().product()
    }

    pub fn count(&self) -> usize {
        self.counts().iter().product()
    }

    /// So many come first, and the rest repeat them in other images.
    pub fn in_one_image(&self) -> usize {
        self.counts()[1..].iter().product()
    }

    pub fn get(&self, index: usize) -> Patch {
        let position = unflatten(index, self.counts());
        let origin = [0, 1, 2, 3].map(|dim| position[dim] * self.extent[dim]);
        Patch { origin, extent: [0, 1, 2, 3].map(|dim| self.extent[dim].min(self.lens[dim] - origin[dim])) }
    }

    fn counts(&self) -> [usize; 4] {
        [0, 1, 2, 3].map(|dim| self.lens[dim].div_ceil(self.extent[dim]))
    }
}
