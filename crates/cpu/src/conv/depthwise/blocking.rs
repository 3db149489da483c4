//! How the work is cut into tasks. Each is a patch of one image for a block of groups, and is small enough that the
//! next one can be fetched meanwhile.

use std::ops::Range;

use anyroc_core::error::Result;

use super::block::{Block, Kernel, Unit};
use super::filter::Packing;
use super::line::Steps;
use super::shape::{Lanes, Shape};
use super::window::Tiles;
use crate::conv::geometry::Flow;
use crate::conv::patch::{Patch, Patches};
use crate::gemm::{MAX_ROUNDINGS, Machine, even_piece};
use crate::index::piece_of;
use crate::memory::View;
use crate::pool;
use crate::simd::*;

/// About the most cache lines that a task reads and writes.
const TASK_LINES: usize = 2048;

#[derive(Clone, Copy)]
pub struct Cut {
    shape: Shape,
    pub patches: Patches,
    /// Of a block.
    pub groups: usize,
    pub packing: Packing,
    /// Of a task.
    pub cycles: f64,
}

pub struct Tables {
    pub tiles: Tiles,
    slides: bool,
    steps: Steps,
    units: Vec<Unit>,
}

/// The elements that one group of one image reads and writes.
fn traffic(flow: &Flow) -> usize {
    let [read, written] = [flow.input, flow.output].map(|image| image.lens.iter().product::<usize>());
    read.saturating_mul(flow.inputs).min(1 << 48) + written * flow.outputs
}

impl Cut {
    /// `room` is as for [`Packing::new`].
    pub fn options(flow: &Flow, room: usize, machine: Machine) -> Result<Vec<Self>> {
        let shape @ Shape { lanes, .. } = Shape::new(flow, machine)?;
        let cells = shape.cells(flow, machine);
        let (most, by_filter) =
            (TASK_LINES * machine.line, machine.cache / 16 / (flow.inputs * flow.outputs * flow.taps()));
        // A task's memory is as contiguous as the cache allows: all channels of some rows, or whole planes.
        let (groups, units) = if lanes == Lanes::Channels {
            let groups = even_piece(flow.groups, by_filter, 4 * machine.line / flow.outputs);
            (groups, (groups * flow.outputs).div_ceil(machine.lanes) * flow.phases())
        } else {
            let for_threads = flow.groups.saturating_mul(flow.batch) / (4 * pool::threads());
            let groups = even_piece(flow.groups, (most / 2 / traffic(flow)).min(for_threads).min(by_filter / room), 1);
            (groups, groups * flow.outputs * flow.phases() / flow.axes[2].period)
        };
        let packing = Packing::new(flow, lanes, groups, room, machine);
        let each = 40.0 + flow.inputs as f64 * shape.cycles(flow);
        let image = cells[1..].iter().product::<usize>();
        let moved = groups * traffic(flow).div_ceil(image);
        let option = |patches: Patches| {
            let cycles =
                1000.0 + patches.steps() as f64 * (40.0 + units as f64 * each + machine.copy(moved, false) / 4.0);
            Self { shape, patches, groups, packing, cycles }
        };
        // A weight's gradient may round once for each register of a task.
        let tiles = (most / moved).min(MAX_ROUNDINGS / shape.registers);
        Ok(Patches::options(cells, tiles.clamp(1, image)).into_iter().map(option).collect())
    }

    pub fn blocks(&self, flow: &Flow) -> usize {
        flow.groups.div_ceil(self.groups)
    }

    /// Those of one unit in a task.
    pub fn registers(&self) -> usize {
        self.patches.steps() * self.shape.registers
    }

    pub fn tables(&self, flow: &Flow, machine: Machine) -> Result<Tables> {
        let Self { shape: shape @ Shape { lanes, slides, .. }, groups, packing, .. } = *self;
        let Flow { input, output, .. } = *flow;
        let ([_, by_input, by_output, by_tap], line) = (packing.pitches, lanes.line());
        let by_channel = |channel| Unit { channel, input: channel, output: channel, filter: channel, fetched: channel };
        let by_plane = |channel: usize| {
            let first = channel / flow.outputs * flow.inputs;
            let [input, fetched] = [first, first + channel % flow.inputs].map(|plane| plane * input.channel_stride);
            Unit { channel, input, output: channel * output.channel_stride, filter: channel * by_output, fetched }
        };
        let channels = 0..groups * flow.outputs;
        let (units, turn) = match lanes {
            Lanes::Channels => (channels.step_by(machine.lanes).map(by_channel).collect(), [0, by_output]),
            _ => (channels.map(by_plane).collect(), [input.channel_stride, by_input]),
        };
        let steps =
            [flow.axes[line].stride.wrapping_mul(input.strides[line]), flow.axes[line].period * output.strides[line]];
        let steps = Steps { lanes, line: steps, turns: flow.inputs, turn };
        Ok(Tables { tiles: Tiles::new(flow, shape, by_tap, machine)?, slides, steps, units })
    }

    pub fn task(&self, flow: &Flow, [block, patch]: [usize; 2]) -> Task {
        let (groups, patch) = (piece_of(flow.groups, self.groups, block), self.patches.get(patch));
        let origin = [(&flow.input, flow.inputs), (&flow.output, flow.outputs)].map(|(image, channels)| {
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
    /// Does the first task while it fetches the second.
    pub fn run<T: Element>(&self, flow: &Flow, tasks @ [task, _]: &[Task; 2], input: View<T>, kernel: impl Kernel<T>) {
        let channels = task.groups.len() * flow.outputs;
        let units = &self.units[..self.units.partition_point(|unit| unit.channel < channels)];
        let [here, there] = tasks.each_ref().map(|task| self.tiles.start(task.patch, task.origin));
        let block = Block {
            kernel,
            slides: self.slides,
            input,
            steps: self.steps,
            units,
            channels,
            ahead: [0, 1].map(|side| there[side].wrapping_sub(here[side])),
        };
        dispatch!(simd => self.tiles.for_each(task.patch, task.origin, inlined!(|tile| block.run(simd, tile))));
    }
}
