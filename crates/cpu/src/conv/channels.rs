//! Some of one group's channels, and the part of the filter that joins them.

use std::ops::Range;

use super::geometry::Conv;
use crate::convert::{Loop, Sink, Source, reversed};
use crate::gemm::Arch;
use crate::index::{nth_block, unflatten};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::Real;

/// The ranges count from the start of the group.
#[derive(Clone)]
pub struct Channels {
    pub group: usize,
    pub ic: Range<usize>,
    pub oc: Range<usize>,
}

impl Channels {
    /// One of the blocks with so many inputs and outputs. Neighbours differ in their inputs.
    pub fn of_block(conv: &Conv, [ic, oc]: [usize; 2], block: usize) -> Self {
        let [group, output, input] = unflatten(block, [conv.groups, conv.oc.div_ceil(oc), conv.ic.div_ceil(ic)]);
        Self { group, ic: nth_block(conv.ic, ic, input), oc: nth_block(conv.oc, oc, output) }
    }

    /// The `index`th piece of `width` outputs, if there is one.
    pub fn panel(&self, width: usize, index: usize) -> Option<Self> {
        Some(Self { oc: piece(&self.oc, width, index)?, ..self.clone() })
    }

    pub fn first_panel(self, width: usize) -> Self {
        self.panel(width, 0).unwrap_or(self)
    }

    pub fn panels(&self, width: usize) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| self.panel(width, index))
    }

    /// The `index`th piece of `len` inputs, if there is one.
    pub fn ic_block(&self, len: usize, index: usize) -> Option<Self> {
        Some(Self { ic: piece(&self.ic, len, index)?, ..self.clone() })
    }

    /// The inputs as channels of the whole image.
    pub fn global_ic(&self, conv: &Conv) -> Range<usize> {
        self.group * conv.ic + self.ic.start..self.group * conv.ic + self.ic.end
    }

    pub fn global_oc(&self, conv: &Conv) -> Range<usize> {
        self.group * conv.oc + self.oc.start..self.group * conv.oc + self.oc.end
    }

    /// Lays the filter out by input, tap and output, with `width` outputs to a line.
    pub fn pack_filter<R: Real>(&self, conv: &Conv, filter: Source, packed: ViewMut<R>, width: usize, arch: Arch) {
        if !self.oc.len().is_multiple_of(arch.fma_lanes) {
            // The spare lanes are multiplied too, and stale subnormals in them would be slow.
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

    pub fn prefetch_filter(&self, conv: &Conv, filter: Source, queue: &mut Prefetcher) {
        let (at, loops) = self.filter(conv, 0);
        filter.prefetch(at, &loops, queue);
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
