//! The shape of a tile: a line of registers, whose lanes are channels or columns.

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use crate::conv::geometry::{Flow, Taps};
use crate::gemm::{MAX_ROUNDINGS, Machine, even_piece};

/// The most taps that share their loads.
pub const STROKE: usize = 3;

/// A shorter line does not pay for its start, and the places of a longer one would not fit the bits of a stroke.
const SHORTEST_SLIDE: usize = 12;
const LONGEST_SLIDE: usize = 60;

/// What the lanes of a register hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lanes {
    /// Channels of one pixel. The line then runs along the width, and otherwise along the height.
    Channels,
    Columns,
    /// Every other column of the input, as a stride of 2 asks.
    EvenColumns,
    /// Each column of the input twice, as the gradient of a stride of 2 asks.
    DoubledColumns,
}

impl Lanes {
    /// The dimension of a tile's line.
    pub fn line(self) -> usize {
        if self == Self::Channels { 2 } else { 1 }
    }

    /// The registers of the input that make one.
    #[inline(always)]
    pub fn loads(self) -> usize {
        if self == Self::EvenColumns { 2 } else { 1 }
    }
}

fn lanes_for(flow: &Flow, machine: Machine) -> Result<Lanes> {
    let Flow { input, output, inputs, outputs, axes: [.., ref width], .. } = *flow;
    ensure!(flow.input_type.is_float(), Unsupported, "the inputs are integers");
    ensure!(inputs.max(outputs) <= 16, Unsupported, "each group has many channels");
    let few_windows = flow.taps() <= 256 && flow.phases() <= 64 && output.lens.iter().all(|&len| len <= 1 << 16);
    ensure!(few_windows, Unsupported, "the tiles would need too large tables");
    ensure!(inputs * flow.taps() <= MAX_ROUNDINGS, Unsupported, "each sum is too long for one register");
    let holds_groups = inputs == outputs && machine.lanes.is_multiple_of(inputs);
    if holds_groups && input.is_channels_last() && output.is_channels_last() {
        return Ok(Lanes::Channels);
    }
    match ([input.strides[2], output.strides[2]], width.stride, width.period) {
        ([1, 1], 1, 1) => Ok(Lanes::Columns),
        ([1, 1], 2, 1) => Ok(Lanes::EvenColumns),
        ([1, 1], 1, 2) => Ok(Lanes::DoubledColumns),
        _ => Err(error!(Unsupported, "neither whole groups nor columns fill a register")),
    }
}

/// Whether it is a depthwise 3×3 filter of stride 1 without gaps, of which every output meets the image.
fn can_slide(flow: &Flow) -> bool {
    let fits = |dim: usize| {
        let Taps { period, stride, ref offsets, ref phases, .. } = flow.axes[dim];
        let ends = [offsets[0], offsets[offsets.len() - 1]];
        let (first, last) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let is_met = last >= 0 && flow.output.lens[dim].saturating_add_signed(first) <= flow.input.lens[dim];
        let is_dense = last.abs_diff(first) + 1 == offsets.len() && phases.iter().all(|&phase| phase == 0);
        [period, stride] == [1; 2] && is_dense && is_met
    };
    flow.inputs == 1 && flow.filter() == [1, 3, 3] && (0..3).all(fits)
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub lanes: Lanes,
    /// Whether [`super::weight_stationary`] takes its tiles.
    pub slides: bool,
    /// Of a whole tile.
    pub registers: usize,
}

impl Shape {
    pub fn new(flow: &Flow, machine: Machine) -> Result<Self> {
        let lanes = lanes_for(flow, machine)?;
        let len = flow.steps()[lanes.line() + 1];
        let slides = len >= SHORTEST_SLIDE && can_slide(flow);
        Ok(Self {
            lanes,
            slides,
            registers: even_piece(len, if slides { LONGEST_SLIDE } else { machine.registers / 2 }, 1),
        })
    }

    /// The model's time for one input channel of one tile.
    pub fn cycles(self, flow: &Flow) -> f64 {
        let Self { lanes, registers, .. } = self;
        let (load, phases) = match lanes {
            Lanes::Channels => (0.45, flow.phases()),
            Lanes::Columns => (0.8, flow.phases()),
            Lanes::EvenColumns => (1.8, flow.phases()),
            Lanes::DoubledColumns => (1.0, flow.phases() / 2),
        };
        let along = &flow.axes[lanes.line()];
        let stroke = (along.offsets.len() as f64 / (along.stride * along.period) as f64).clamp(1.0, STROKE as f64);
        8.0 + flow.taps() as f64 / phases as f64 * (0.4 * registers as f64 + (6.0 + load * registers as f64) / stroke)
    }

    /// The tiles along one dimension.
    pub fn grid(self, flow: &Flow, dim: usize, machine: Machine) -> Grid {
        let period = flow.axes[dim].period;
        match dim {
            _ if dim == self.lanes.line() => Grid { len: self.registers, spacing: period },
            2 => Grid { len: machine.lanes, spacing: 1 },
            _ => Grid { len: 1, spacing: period },
        }
    }

    /// The images, and the cells along each dimension.
    pub fn cells(self, flow: &Flow, machine: Machine) -> [usize; 4] {
        let [d, h, w] = [0, 1, 2].map(|dim| flow.output.lens[dim].div_ceil(self.grid(flow, dim, machine).cell()));
        [flow.batch, d, h, w]
    }
}

/// Along one dimension, a tile has `len` outputs that lie `spacing` apart, and so many tiles interleave in a cell.
#[derive(Clone, Copy)]
pub struct Grid {
    pub len: usize,
    pub spacing: usize,
}

impl Grid {
    pub fn cell(self) -> usize {
        self.len * self.spacing
    }
}
