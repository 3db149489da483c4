//! The filter of a block of groups, as the kernels hold it.

use std::ops::Range;

use super::shape::Lanes;
use crate::conv::geometry::Flow;
use crate::convert::{Sink, Source, reversed};
use crate::gemm::Machine;
use crate::memory::ViewMut;
use crate::simd::*;

#[derive(Clone, Copy)]
pub struct Packing {
    lanes: Lanes,
    /// The distances from one group, input channel, output channel and tap to the next.
    pub pitches: [usize; 4],
    pub len: usize,
}

impl Packing {
    /// Where the lanes are columns, each weight gets `room` elements.
    pub fn new(flow: &Flow, lanes: Lanes, groups: usize, room: usize, machine: Machine) -> Self {
        if lanes == Lanes::Channels {
            let tap = machine.pitch(groups * flow.inputs);
            let output = flow.taps() * tap;
            return Self { lanes, pitches: [flow.inputs, 1, output, tap], len: flow.outputs * output };
        }
        let input = flow.taps() * room;
        let (output, group) = (flow.inputs * input, flow.outputs * flow.inputs * input);
        Self { lanes, pitches: [group, input, output, room], len: groups * group }
    }

    pub fn read<R: Real>(&self, flow: &Flow, filter: Source, groups: Range<usize>, packed: ViewMut<R>) {
        if self.lanes == Lanes::Channels {
            // The spare lanes are multiplied too, and stale subnormals in them would be slow.
            packed.fill(R::ZERO);
        }
        filter.read(
            flow.filter_at(groups.start, 0, 0),
            packed,
            &flow.filter_loops([groups.len(), flow.inputs, flow.outputs], self.pitches),
        );
        if self.lanes == Lanes::Channels {
            dispatch!(simd => self.skew(simd, flow.outputs, packed));
        }
    }

    /// Writes a gradient, which has a register for each weight where the lanes are columns.
    pub fn write<R: Real>(&self, flow: &Flow, sums: ViewMut<R>, groups: Range<usize>, sink: Sink) {
        let mut pitches = self.pitches;
        if self.lanes == Lanes::Channels {
            dispatch!(simd => self.skew(simd, flow.outputs, sums));
        } else {
            let room = pitches[3];
            pitches = pitches.map(|pitch| pitch / room);
            dispatch!(simd => for weight in 0..groups.len() * pitches[0] {
                sums.set(weight, sums.load(simd, weight * room).reduce_sum());
            });
        }
        sink.write(
            *sums,
            flow.filter_at(groups.start, 0, 0),
            &reversed(flow.filter_loops([groups.len(), flow.inputs, flow.outputs], pitches)),
        );
    }

    /// Changes rows by output channel to rows by turn, or back. In turn `t`, input `i` meets output `i ^ t`.
    #[inline(always)]
    fn skew<R: Real, S: Simd>(&self, simd: S, outputs: usize, packed: ViewMut<R>) {
        let (pitch, lanes) = (self.pitches[2], lanes::<R, S>());
        for bit in (0..outputs.ilog2()).map(|bit| 1 << bit) {
            let bits = (0..lanes).map(|lane| u64::from(lane & bit != 0) << lane).sum();
            let moves = Mask::<R, S>::from_bitmask(simd, bits);
            for row in (0..outputs).filter(|row| row & bit == 0) {
                let (low, high) = (packed.part(row * pitch, pitch), packed.part((row + bit) * pitch, pitch));
                for at in (0..pitch).step_by(lanes) {
                    let (first, second) = (low.load(simd, at), high.load(simd, at));
                    low.store(simd, at, moves.select(second, first));
                    high.store(simd, at, moves.select(first, second));
                }
            }
        }
    }
}
