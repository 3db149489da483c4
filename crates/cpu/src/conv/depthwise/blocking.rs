//! Tasks and the packed filter. A task is a patch of one image for a block of groups, and is small enough that the next
//! one can be prefetched meanwhile.

use std::ops::Range;

use anyroc_core::error::Result;

use super::block::{Block, Kernel, Unit};
use super::line::Strides;
use super::shape::{Lanes, Shape};
use super::window::Tiles;
use crate::conv::geometry::Conv;
use crate::conv::patch::{Patch, Patches};
use crate::convert::{Sink, Source, reversed};
use crate::gemm::{Arch, MAX_ROUNDINGS, block_size};
use crate::index::nth_block;
use crate::memory::{View, ViewMut};
use crate::pool;
use crate::simd::*;

/// About the most cache lines that a task reads and writes.
const TASK_LINES: usize = 2048;

#[derive(Clone, Copy)]
pub struct Blocking {
    shape: Shape,
    pub patches: Patches,
    /// The groups in a block.
    pub groups: usize,
    pub packing: PackedFilter,
    /// The estimate for one task.
    pub cycles: f64,
}

pub struct Tables {
    pub tiles: Tiles,
    slides: bool,
    strides: Strides,
    units: Vec<Unit>,
}

/// The elements that one group of one image reads and writes.
fn traffic(conv: &Conv) -> usize {
    let [read, written] = [conv.input, conv.output].map(|image| image.lens.iter().product::<usize>());
    read.saturating_mul(conv.ic).min(1 << 48) + written * conv.oc
}

impl Blocking {
    /// `room` is as for [`PackedFilter::new`].
    pub fn options(conv: &Conv, room: usize, arch: Arch) -> Result<Vec<Self>> {
        let shape @ Shape { lanes, .. } = Shape::new(conv, arch)?;
        let cells = shape.cells(conv, arch);
        let (most, by_filter) = (TASK_LINES * arch.line, arch.l2 / 16 / (conv.ic * conv.oc * conv.taps()));
        // A task's memory is as contiguous as the cache allows: all channels of some rows, or whole planes.
        let (groups, units) = if lanes == Lanes::Channels {
            let groups = block_size(conv.groups, by_filter, 4 * arch.line / conv.oc);
            (groups, (groups * conv.oc).div_ceil(arch.lanes) * conv.phases())
        } else {
            let for_threads = conv.groups.saturating_mul(conv.batch) / (4 * pool::threads());
            let groups = block_size(conv.groups, (most / 2 / traffic(conv)).min(for_threads).min(by_filter / room), 1);
            (groups, groups * conv.oc * conv.phases() / conv.axes[2].period)
        };
        let packing = PackedFilter::new(conv, lanes, groups, room, arch);
        let each = 40.0 + conv.ic as f64 * shape.cycles(conv);
        let image = cells[1..].iter().product::<usize>();
        let moved = groups * traffic(conv).div_ceil(image);
        let option = |patches: Patches| {
            let cycles =
                1000.0 + patches.steps() as f64 * (40.0 + units as f64 * each + arch.copy_cost(moved, false) / 4.0);
            Self { shape, patches, groups, packing, cycles }
        };
        // A weight's gradient may round once for each register of a task.
        let tiles = (most / moved).min(MAX_ROUNDINGS / shape.registers);
        Ok(Patches::options(cells, tiles.clamp(1, image)).into_iter().map(option).collect())
    }

    pub fn blocks(&self, conv: &Conv) -> usize {
        conv.groups.div_ceil(self.groups)
    }

    /// The output registers of one unit in a task.
    pub fn registers(&self) -> usize {
        self.patches.steps() * self.shape.registers
    }

    pub fn tables(&self, conv: &Conv, arch: Arch) -> Result<Tables> {
        let Self { shape: shape @ Shape { lanes, slides, .. }, groups, packing, .. } = *self;
        let Conv { input, output, .. } = *conv;
        let ([_, by_input, by_output, by_tap], line) = (packing.pitches, lanes.line());
        let by_channel =
            |channel| Unit { channel, input: channel, output: channel, filter: channel, prefetch_at: channel };
        let by_plane = |channel: usize| {
            let first = channel / conv.oc * conv.ic;
            let [input, prefetch_at] = [first, first + channel % conv.ic].map(|plane| plane * input.channel_stride);
            Unit { channel, input, output: channel * output.channel_stride, filter: channel * by_output, prefetch_at }
        };
        let channels = 0..groups * conv.oc;
        let (units, round) = match lanes {
            Lanes::Channels => (channels.step_by(arch.lanes).map(by_channel).collect(), [0, by_output]),
            _ => (channels.map(by_plane).collect(), [input.channel_stride, by_input]),
        };
        let strides =
            [conv.axes[line].stride.wrapping_mul(input.strides[line]), conv.axes[line].period * output.strides[line]];
        let strides = Strides { lanes, line: strides, rounds: conv.ic, round };
        Ok(Tables { tiles: Tiles::new(conv, shape, by_tap, arch)?, slides, strides, units })
    }

    pub fn task(&self, conv: &Conv, [block, patch]: [usize; 2]) -> Task {
        let (groups, patch) = (nth_block(conv.groups, self.groups, block), self.patches.get(patch));
        let origin = [(&conv.input, conv.ic), (&conv.output, conv.oc)].map(|(image, channels)| {
            patch.origin[0] * image.batch_stride + groups.start * channels * image.channel_stride
        });
        Task { groups, patch, origin }
    }
}

pub struct Task {
    pub groups: Range<usize>,
    pub patch: Patch,
    /// Where its image's block starts in the input and the output.
    pub origin: [usize; 2],
}

impl Tables {
    /// Runs the first task while it prefetches the second.
    pub fn run<T: Element>(&self, conv: &Conv, tasks @ [task, _]: &[Task; 2], input: View<T>, kernel: impl Kernel<T>) {
        let channels = task.groups.len() * conv.oc;
        let units = &self.units[..self.units.partition_point(|unit| unit.channel < channels)];
        let [here, there] = tasks.each_ref().map(|task| self.tiles.start(task.patch, task.origin));
        let block = Block {
            kernel,
            slides: self.slides,
            input,
            strides: self.strides,
            units,
            channels,
            ahead: [0, 1].map(|side| there[side].wrapping_sub(here[side])),
        };
        dispatch!(simd => self.tiles.for_each(task.patch, task.origin, inlined!(|tile| block.run(simd, tile))));
    }
}

#[derive(Clone, Copy)]
pub struct PackedFilter {
    lanes: Lanes,
    /// The distances from one group, input channel, output channel and tap to the next.
    pub pitches: [usize; 4],
    pub len: usize,
}

impl PackedFilter {
    /// Where the lanes are columns, each weight gets `room` elements.
    pub fn new(conv: &Conv, lanes: Lanes, groups: usize, room: usize, arch: Arch) -> Self {
        if lanes == Lanes::Channels {
            let tap = arch.pitch(groups * conv.ic);
            let output = conv.taps() * tap;
            return Self { lanes, pitches: [conv.ic, 1, output, tap], len: conv.oc * output };
        }
        let input = conv.taps() * room;
        let (output, group) = (conv.ic * input, conv.oc * conv.ic * input);
        Self { lanes, pitches: [group, input, output, room], len: groups * group }
    }

    pub fn read<R: Real>(&self, conv: &Conv, filter: Source, groups: Range<usize>, packed: ViewMut<R>) {
        if self.lanes == Lanes::Channels {
            // The unused lanes are multiplied too, and stale subnormals there would be slow.
            packed.fill(R::ZERO);
        }
        let loops = conv.filter_loops([groups.len(), conv.ic, conv.oc], self.pitches);
        filter.read(conv.filter_at(groups.start, 0, 0), packed, &loops);
        if self.lanes == Lanes::Channels {
            dispatch!(simd => self.skew(simd, conv.oc, packed));
        }
    }

    /// Writes the filter's gradient. Where the lanes are columns, each weight has a register to reduce first.
    pub fn write<R: Real>(&self, conv: &Conv, sums: ViewMut<R>, groups: Range<usize>, sink: Sink) {
        let mut pitches = self.pitches;
        if self.lanes == Lanes::Channels {
            dispatch!(simd => self.skew(simd, conv.oc, sums));
        } else {
            let room = pitches[3];
            pitches = pitches.map(|pitch| pitch / room);
            dispatch!(simd => for weight in 0..groups.len() * pitches[0] {
                sums.set(weight, sums.load(simd, weight * room).reduce_sum());
            });
        }
        let loops = conv.filter_loops([groups.len(), conv.ic, conv.oc], pitches);
        sink.write(*sums, conv.filter_at(groups.start, 0, 0), &reversed(loops));
    }

    /// Reorders rows by output channel into rows by round, or back. In round `r`, input `i` feeds output `i ^ r`.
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
