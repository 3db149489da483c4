//! A patch of some groups, packed as `[pixel][channel][group]`, and their filters as `[input][tap][output][group]`.

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::kernel;
use crate::conv::geometry::Conv;
use crate::conv::packing::{Order, PackedPatch, Packing};
use crate::conv::patch::{Patch, Patches};
use crate::convert::{Loop, Sink, Source, axis, reversed};
use crate::gemm::{Arch, block_size};
use crate::index::nth_block;
use crate::memory::{Prefetcher, View};
use crate::simd::Real;

const MAX_STEPS: usize = 768;

pub struct Layout {
    pub patches: Patches,
    /// The groups of a task, and the room that they take.
    pub groups: usize,
    pub pitch: usize,
    pub input: Image,
    pub output: Image,
    pub filter_len: usize,
}

/// The packing of an image whose groups have so many channels.
pub struct Image {
    pub packing: Packing,
    channels: usize,
    pitch: usize,
}

impl Layout {
    pub fn options(conv: &Conv, arch: Arch) -> Result<Vec<Self>> {
        let weights = (conv.taps() * conv.ic).saturating_mul(conv.oc);
        ensure!(4 * conv.groups > arch.lanes.max(4), Unsupported, "there are too few groups to fill a register");
        ensure!(conv.ic.max(conv.oc) <= 2 * arch.line, Unsupported, "each group has enough channels to fill registers");
        ensure!(weights <= arch.l2 / arch.lanes && conv.phases() <= 1024, Unsupported, "the filter is too large");
        // More groups make longer runs where the channels are last.
        let most = if conv.input.is_channels_last() { (arch.l2 / 4 / weights).max(arch.lanes) } else { arch.lanes };
        let mut sizes =
            [1, 4, 16].map(|registers| block_size(conv.groups, most.min(registers * arch.lanes), arch.lanes)).to_vec();
        sizes.dedup();
        let mut options = Vec::new();
        for groups in sizes {
            let pitch = if groups <= arch.line { groups.next_multiple_of(arch.lanes) } else { arch.pitch(groups) };
            let [ic, oc] = [conv.ic, conv.oc].map(|each| Order::Interleaved(each * pitch));
            for patches in Patches::options(conv.steps(), (MAX_STEPS / conv.phases()).max(6)) {
                let input =
                    Image { packing: Packing::input(conv, patches, ic, false, arch)?, channels: conv.ic, pitch };
                let output =
                    Image { packing: Packing::output(conv, patches, oc, None, arch)?, channels: conv.oc, pitch };
                options.push(Self { patches, groups, pitch, input, output, filter_len: weights * pitch });
            }
        }
        Ok(options)
    }

    pub fn blocks(&self, conv: &Conv) -> usize {
        conv.groups.div_ceil(self.groups)
    }

    pub fn block(&self, conv: &Conv, index: usize) -> Range<usize> {
        nth_block(conv.groups, self.groups, index)
    }

    /// The loops that pack the filters of so many groups.
    pub fn filter_loops(&self, conv: &Conv, groups: usize) -> [Loop; 6] {
        let tap = conv.oc * self.pitch;
        conv.filter_loops([groups, conv.ic, conv.oc], [1, conv.taps() * tap, self.pitch, tap])
    }

    /// The cycles of a task that makes so many calls of the kernel, with these sizes.
    pub fn cost(&self, calls: usize, sizes: [usize; 3], copies: f64, arch: Arch) -> f64 {
        let products = (calls * self.groups.div_ceil(arch.lanes)) as f64 * (60.0 + kernel::cycles(sizes, arch));
        let working_set = self.input.packing.len + self.output.packing.len + self.filter_len;
        (600.0 + copies + products)
            * arch.l2_penalty(2 * working_set)
            * if working_set > 640 * arch.line { 1.15 } else { 1.0 }
    }
}

impl Image {
    fn channels_of(&self, groups: &Range<usize>) -> Range<usize> {
        groups.start * self.channels..groups.end * self.channels
    }

    /// The loops that pack a box, with its channels split into groups.
    fn loops(&self, [all, images, d, h, w]: [Loop; 5]) -> [Loop; 6] {
        let (&Self { channels, pitch, .. }, stride) = (self, all.strides[0]);
        [axis(all.len / channels, stride * channels, 1), axis(channels, stride, pitch), images, d, h, w]
    }

    pub fn pack_cost(&self, groups: usize, arch: Arch) -> f64 {
        self.packing.copy_cost(self.channels * groups, arch, |loops| arch.nest_cost(&self.loops(loops)))
    }

    pub fn unpack_cost(&self, groups: usize, arch: Arch) -> f64 {
        self.packing.copy_cost(self.channels * groups, arch, |loops| arch.nest_cost(&reversed(self.loops(loops))))
    }

    pub fn pack<R: Real>(&self, source: Source, patch: Patch, groups: &Range<usize>, packed: &mut PackedPatch<R>) {
        let to = packed.view;
        let copy = |[at, slot]: [usize; 2], loops| source.read(at, to.skip(slot), &self.loops(loops));
        self.packing.pack_with(patch, self.channels_of(groups), packed, copy);
    }

    pub fn unpack<R: Real>(&self, packed: View<R>, patch: Patch, groups: &Range<usize>, sink: Sink) {
        self.packing.unpack_with(patch, self.channels_of(groups), sink, |slot, at, loops| {
            sink.write(packed.skip(slot), at, &reversed(self.loops(reversed(*loops))))
        });
    }

    pub fn prefetch(&self, source: Source, patch: Patch, groups: &Range<usize>, queue: &mut Prefetcher) {
        self.packing.prefetch(source, patch, self.channels_of(groups), queue);
    }
}
