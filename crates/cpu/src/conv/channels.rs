//! Some of one group's channels, and the part of the filter that joins them.

use std::ops::Range;

use super::geometry::Flow;
use crate::convert::{Loop, Sink, Source, reversed};
use crate::gemm::Machine;
use crate::index::{piece_of, unflatten};
use crate::memory::{Lookahead, View, ViewMut};
use crate::simd::Real;

/// The ranges count from the start of the group.
#[derive(Clone)]
pub struct Channels {
    pub group: usize,
    pub inputs: Range<usize>,
    pub outputs: Range<usize>,
}

impl Channels {
    /// One of the blocks with so many inputs and outputs. Neighbours differ in their inputs.
    pub fn of_block(flow: &Flow, [inputs, outputs]: [usize; 2], block: usize) -> Self {
        let [group, output, input] =
            unflatten(block, [flow.groups, flow.outputs.div_ceil(outputs), flow.inputs.div_ceil(inputs)]);
        Self { group, inputs: piece_of(flow.inputs, inputs, input), outputs: piece_of(flow.outputs, outputs, output) }
    }

    /// The `index`th piece of `width` outputs, if there is one.
    pub fn panel(&self, width: usize, index: usize) -> Option<Self> {
        Some(Self { outputs: piece(&self.outputs, width, index)?, ..self.clone() })
    }

    pub fn first_panel(self, width: usize) -> Self {
        self.panel(width, 0).unwrap_or(self)
    }

    pub fn panels(&self, width: usize) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| self.panel(width, index))
    }

    /// The `index`th piece of `len` inputs, if there is one.
    pub fn chunk(&self, len: usize, index: usize) -> Option<Self> {
        Some(Self { inputs: piece(&self.inputs, len, index)?, ..self.clone() })
    }

    /// The inputs as channels of the whole image.
    pub fn image_inputs(&self, flow: &Flow) -> Range<usize> {
        self.group * flow.inputs + self.inputs.start..self.group * flow.inputs + self.inputs.end
    }

    pub fn image_outputs(&self, flow: &Flow) -> Range<usize> {
        self.group * flow.outputs + self.outputs.start..self.group * flow.outputs + self.outputs.end
    }

    /// Lays the filter out by input, tap and output, with `width` outputs to a line.
    pub fn pack_filter<R: Real>(
        &self,
        flow: &Flow,
        filter: Source,
        packed: ViewMut<R>,
        width: usize,
        machine: Machine,
    ) {
        if !self.outputs.len().is_multiple_of(machine.tile_lanes) {
            // The spare lanes are multiplied too, and stale subnormals in them would be slow.
            packed.fill(R::ZERO);
        }
        let (at, loops) = self.filter(flow, width);
        filter.read(at, packed, &loops);
    }

    /// The reverse of [`Self::pack_filter`].
    pub fn write_filter<R: Real>(&self, flow: &Flow, packed: View<R>, width: usize, sink: Sink) {
        let (at, loops) = self.filter(flow, width);
        sink.write(packed, at, &reversed(loops));
    }

    pub fn foresee_filter(&self, flow: &Flow, filter: Source, ahead: &mut Lookahead) {
        let (at, loops) = self.filter(flow, 0);
        filter.foresee(at, &loops, ahead);
    }

    fn filter(&self, flow: &Flow, width: usize) -> (usize, [Loop; 6]) {
        let loops = flow.filter_loops([1, self.inputs.len(), self.outputs.len()], [0, flow.taps() * width, 1, width]);
        (flow.filter_at(self.group, self.inputs.start, self.outputs.start), loops)
    }
}

fn piece(range: &Range<usize>, len: usize, index: usize) -> Option<Range<usize>> {
    let start = range.start + index * len;
    (start < range.end).then(|| start..range.end.min(start + len))
}
