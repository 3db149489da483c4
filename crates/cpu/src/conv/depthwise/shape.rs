//! The shape of a tile: a line of registers, whose lanes are channels or columns.

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use crate::conv::bands::share_inside;
use crate::conv::geometry::{AxisTaps, Conv};
use crate::gemm::{Arch, MAX_ROUNDINGS, block_size};

/// The longest [`super::window::TapRun`].
pub const MAX_RUN: usize = 3;

/// A shorter line does not amortise the weight loads, and a longer one's positions would not fit a tap run's bit mask.
const MIN_SLIDE: usize = 12;
const MAX_SLIDE: usize = 60;

/// What the lanes of a register hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lanes {
    /// Channels of one pixel. The line runs along the width, whereas with columns it runs along the height.
    Channels,
    Columns,
    /// Every other column of the input, for a stride of 2.
    EvenColumns,
    /// Each column of the input twice, for backward-data with a stride of 2.
    DoubledColumns,
}

impl Lanes {
    /// The dimension of a tile's line.
    pub fn line(self) -> usize {
        if self == Self::Channels { 2 } else { 1 }
    }

    /// The input loads that make one register.
    #[inline(always)]
    pub fn loads(self) -> usize {
        if self == Self::EvenColumns { 2 } else { 1 }
    }
}

/// Each tile is tested against the taps of each dimension, and each that the padding cuts in a new way gets a list of all.
fn has_few_tap_runs(conv: &Conv) -> bool {
    let (mut tests, mut windows) = (0, 1usize);
    for (dim, (axis, window)) in conv.axes.iter().zip(conv.windows).enumerate() {
        let cut = conv.output.lens[dim].min((2 * axis.offsets.len()).saturating_mul(window.dilation) / axis.stride + 1);
        tests += conv.output.lens[dim] * axis.offsets.len();
        windows = windows.saturating_mul(if dim == 2 { cut.div_ceil(8) + axis.period } else { cut });
    }
    conv.taps() <= 256 || (tests <= 1 << 22 && windows.saturating_mul(conv.taps()) <= 1 << 19)
}

fn lanes_for(conv: &Conv, arch: Arch) -> Result<Lanes> {
    let Conv { input, output, ic, oc, axes: [.., ref width], .. } = *conv;
    ensure!(conv.input_type.is_float(), Unsupported, "the inputs are integers");
    ensure!(ic.max(oc) <= 16, Unsupported, "a group has more than 16 channels");
    let few_windows = conv.phases() <= 64 && output.lens.iter().all(|&len| len <= 1 << 16) && has_few_tap_runs(conv);
    ensure!(few_windows, Unsupported, "the tile tables would be too large");
    ensure!(ic * conv.taps() <= MAX_ROUNDINGS, Unsupported, "K is too long for one f32 accumulator");
    let holds_groups = ic == oc && arch.lanes.is_multiple_of(ic);
    if holds_groups && input.is_channels_last() && output.is_channels_last() {
        return Ok(Lanes::Channels);
    }
    match ([input.strides[2], output.strides[2]], width.stride, width.period) {
        ([1, 1], 1, 1) => Ok(Lanes::Columns),
        ([1, 1], 2, 1) => Ok(Lanes::EvenColumns),
        ([1, 1], 1, 2) => Ok(Lanes::DoubledColumns),
        _ => Err(error!(Unsupported, "neither channels nor columns can be vectorised")),
    }
}

/// Whether it is an undilated depthwise 3×3 filter of stride 1, and no window lies wholly in the padding.
fn can_slide(conv: &Conv) -> bool {
    let fits = |dim: usize| {
        let AxisTaps { period, stride, ref offsets, ref phases, .. } = conv.axes[dim];
        let ends = [offsets[0], offsets[offsets.len() - 1]];
        let (first, last) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let is_met = last >= 0 && conv.output.lens[dim].saturating_add_signed(first) <= conv.input.lens[dim];
        let is_dense = last.abs_diff(first) + 1 == offsets.len() && phases.iter().all(|&phase| phase == 0);
        [period, stride] == [1; 2] && is_dense && is_met
    };
    conv.ic == 1 && conv.filter() == [1, 3, 3] && (0..3).all(fits)
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub lanes: Lanes,
    /// Whether [`super::weight_stationary`] takes its tiles.
    pub slides: bool,
    /// The output registers of a whole tile.
    pub registers: usize,
}

impl Shape {
    pub fn new(conv: &Conv, arch: Arch) -> Result<Self> {
        let lanes = lanes_for(conv, arch)?;
        let len = conv.steps()[lanes.line() + 1];
        let slides = len >= MIN_SLIDE && can_slide(conv);
        Ok(Self { lanes, slides, registers: block_size(len, if slides { MAX_SLIDE } else { arch.registers / 2 }, 1) })
    }

    /// The model's time for one input channel of one tile.
    pub fn cycles(self, conv: &Conv) -> f64 {
        let Self { lanes, registers, .. } = self;
        let (load, phases) = match lanes {
            Lanes::Channels => (0.45, conv.phases()),
            Lanes::Columns => (0.8, conv.phases()),
            Lanes::EvenColumns => (1.8, conv.phases()),
            Lanes::DoubledColumns => (1.0, conv.phases() / 2),
        };
        let along = &conv.axes[lanes.line()];
        let is_dense = conv.windows[lanes.line()].dilation == 1;
        let neighbours = if is_dense { along.offsets.len() as f64 / (along.stride * along.period) as f64 } else { 1.0 };
        let taps = conv.taps() as f64 / phases as f64 * share_inside(conv, 0) * share_inside(conv, 1);
        8.0 + taps * (0.4 * registers as f64 + (6.0 + load * registers as f64) / neighbours.clamp(1.0, MAX_RUN as f64))
    }

    /// The tiles along one dimension.
    pub fn grid(self, conv: &Conv, dim: usize, arch: Arch) -> Grid {
        let period = conv.axes[dim].period;
        match dim {
            _ if dim == self.lanes.line() => Grid { len: self.registers, spacing: period },
            2 => Grid { len: arch.lanes, spacing: 1 },
            _ => Grid { len: 1, spacing: period },
        }
    }

    /// The images, and the cells along each dimension.
    pub fn cells(self, conv: &Conv, arch: Arch) -> [usize; 4] {
        let [d, h, w] = [0, 1, 2].map(|dim| conv.output.lens[dim].div_ceil(self.grid(conv, dim, arch).cell()));
        [conv.batch, d, h, w]
    }
}

/// Along one dimension, a tile has `len` outputs that lie `spacing` apart. A cell is `spacing` interleaved tiles.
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
