//! What one task works on: a spatial block of the batch, and a block of channels.

use std::ops::Range;

use super::geometry::Conv;
use crate::convert::{Loop, Sink, Source, axis, reversed};
use crate::copy::{Tile, transpose};
use crate::gemm::quads::{self, QUAD};
use crate::gemm::{Arch, block_sizes};
use crate::index::{coordinates, nth_block, unflatten};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::Real;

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

/// A split into patches along one dimension: whole in those inside it, and one step thick in those outside. The steps
/// of an edge patch are therefore the first steps of a full one, and one offset table serves all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patches {
    lens: [usize; 4],
    pub extent: [usize; 4],
}

impl Patches {
    /// Ways to cut `lens` into patches of at most `max_steps` steps, largest first.
    pub fn options(lens: [usize; 4], max_steps: usize) -> Vec<Self> {
        let mut options = Vec::new();
        for dim in 0..4 {
            let inner: usize = lens[dim + 1..].iter().product();
            for piece in if inner <= max_steps { block_sizes(lens[dim], max_steps / inner, 1) } else { Vec::new() } {
                let mut extent = lens;
                extent[..dim].fill(1);
                extent[dim] = piece;
                options.push(Self { lens, extent });
            }
        }
        options.dedup();
        options
    }

    /// A split along any dimensions, for a kernel that needs no offset table or whose extents keep to the rule above.
    pub fn boxes(lens: [usize; 4], extent: [usize; 4]) -> Self {
        Self { lens, extent }
    }

    pub fn steps(&self) -> usize {
        self.extent.iter().product()
    }

    pub fn count(&self) -> usize {
        self.counts().iter().product()
    }

    /// The patches of the first image, which come first. The rest repeat them in other images.
    pub fn in_one_image(&self) -> usize {
        self.counts()[1..].iter().product()
    }

    /// The number of a patch among those of its image.
    pub fn index_in_image(&self, patch: Patch) -> usize {
        (1..4).fold(0, |index, dim| index * self.counts()[dim] + patch.origin[dim] / self.extent[dim])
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

/// Some input and output channels of one group, counted from the start of the group.
#[derive(Clone)]
pub struct Channels {
    pub group: usize,
    pub ic: Range<usize>,
    pub oc: Range<usize>,
}

impl Channels {
    /// How many blocks there are of these sizes.
    pub fn blocks(conv: &Conv, [ic, oc]: [usize; 2]) -> usize {
        conv.groups * conv.oc.div_ceil(oc) * conv.ic.div_ceil(ic)
    }

    /// The number of the block of these sizes that starts where this does.
    pub fn index(&self, conv: &Conv, [ic, oc]: [usize; 2]) -> usize {
        (self.group * conv.oc.div_ceil(oc) + self.oc.start / oc) * conv.ic.div_ceil(ic) + self.ic.start / ic
    }

    /// Block number `block` of those with these sizes. The input channels vary fastest.
    pub fn of_block(conv: &Conv, [ic, oc]: [usize; 2], block: usize) -> Self {
        let [group, output, input] = unflatten(block, [conv.groups, conv.oc.div_ceil(oc), conv.ic.div_ceil(ic)]);
        Self { group, ic: nth_block(conv.ic, ic, input), oc: nth_block(conv.oc, oc, output) }
    }

    /// The `index`th panel of `width` output channels, if there is one.
    pub fn panel(&self, width: usize, index: usize) -> Option<Self> {
        Some(Self { oc: piece(&self.oc, width, index)?, ..self.clone() })
    }

    /// The `index`th block of `len` input channels, if there is one.
    pub fn ic_block(&self, len: usize, index: usize) -> Option<Self> {
        Some(Self { ic: piece(&self.ic, len, index)?, ..self.clone() })
    }

    /// The input channels, counted over all groups.
    pub fn global_ic(&self, conv: &Conv) -> Range<usize> {
        self.group * conv.ic + self.ic.start..self.group * conv.ic + self.ic.end
    }

    pub fn global_oc(&self, conv: &Conv) -> Range<usize> {
        self.group * conv.oc + self.oc.start..self.group * conv.oc + self.oc.end
    }

    /// Packs the filter as `[ic][tap][oc]`, with a pitch of `width`.
    pub fn pack_filter<R: Real>(&self, conv: &Conv, filter: Source, packed: ViewMut<R>, width: usize, arch: Arch) {
        if !self.oc.len().is_multiple_of(arch.fma_lanes) {
            // The unused lanes are multiplied too, and stale subnormals there would be slow.
            packed.fill(R::ZERO);
        }
        let (at, loops) = self.filter(conv, width);
        filter.read(at, packed, &loops);
    }

    /// The reverse of [`Self::pack_filter`].
    pub fn write_filter<R: Real>(&self, conv: &Conv, packed: View<R>, width: usize, sink: Sink) {
        let (at, loops) = self.filter(conv, width);
        sink.write(packed, at, &reversed(loops));
    }

    /// Packs the filter as `[quad][tap][oc][ic]`, for [`crate::gemm::quads`].
    pub fn pack_quads<R: Real>(&self, conv: &Conv, filter: Source, packed: ViewMut<R>) {
        let (whole, rest, tap) = (self.ic.len() / QUAD, self.ic.len() % QUAD, quads::NR * QUAD);
        let pitch = conv.taps() * tap;
        // The kernel multiplies whole quads and whole registers.
        let clean = if self.oc.len() < quads::NR { 0 } else { whole };
        packed.part(clean * pitch, (self.ic.len().div_ceil(QUAD) - clean) * pitch).fill(R::ZERO);
        let is_dense = filter.data_type() == R::TYPE && conv.filter_strides[1] == 1 && whole > 0;
        if is_dense {
            self.transpose_quads(conv, filter, packed.cast(), size_of::<R>());
        }
        for (first, count, len) in
            [(0, if is_dense { 0 } else { whole }, QUAD), (whole, 1, rest)].into_iter().filter(|own| own.1 * own.2 > 0)
        {
            let mut loops = conv.filter_loops([1, len, self.oc.len()], [0, 1, QUAD, tap]);
            loops[5] = axis(count, QUAD * conv.filter_strides[1], pitch);
            let at = conv.filter_at(self.group, self.ic.start + first * QUAD, self.oc.start);
            filter.read(at, packed.skip(first * pitch), &loops);
        }
    }

    /// For whole quads that are contiguous and need no conversion. An element has `size` bytes.
    fn transpose_quads(&self, conv: &Conv, filter: Source, packed: ViewMut<u8>, size: usize) {
        let (tap_bytes, start) = (quads::NR * QUAD * size, conv.filter_at(self.group, self.ic.start, self.oc.start));
        let x_rows: [_; quads::NR] = std::array::from_fn(|oc| oc.wrapping_mul(conv.filter_strides[2] * size));
        let y_rows = Vec::from_iter((0..self.ic.len() / QUAD).map(|quad| quad * conv.taps() * tap_bytes));
        for (index, tap) in coordinates(0..conv.taps(), conv.filter()).enumerate() {
            let at = start + tap.iter().zip(conv.tap_strides).map(|(tap, stride)| tap * stride).sum::<usize>();
            let (x, y) = (filter.bytes().skip(at * size), packed.skip(index * tap_bytes));
            transpose(
                &Tile { x, x_rows: &x_rows[..self.oc.len()], y, y_rows: &y_rows, non_temporal: false },
                QUAD * size,
            );
        }
    }

    pub fn prefetch_filter(&self, conv: &Conv, filter: Source, queue: &mut Prefetcher) {
        let (at, loops) = self.filter(conv, 0);
        filter.prefetch_cold(at, &loops, queue);
    }

    fn filter(&self, conv: &Conv, width: usize) -> (usize, [Loop; 6]) {
        let loops = conv.filter_loops([1, self.ic.len(), self.oc.len()], [0, conv.taps() * width, 1, width]);
        (conv.filter_at(self.group, self.ic.start, self.oc.start), loops)
    }
}

fn piece(range: &Range<usize>, len: usize, index: usize) -> Option<Range<usize>> {
    let start = range.start + index * len;
    (start < range.end).then(|| start..range.end.min(start + len))
}
