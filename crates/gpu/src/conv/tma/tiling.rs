//! One way to divide a convolution into boxes and tiles, and what follows from it.

use super::problem::{AXES, Axis, BOX, Problem};
use crate::conv::reduce::Partials;
use crate::conv::staging::staging_bytes;

pub const LAST: usize = AXES - 1;
pub const ROW_BYTES: usize = 2 * BOX;

/// The swizzle's period, at which boxes must start.
const ALIGNMENT: usize = 1024;

/// What a kernel is compiled for: a consumer's wgmmas, and their N.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub frags: usize,
    pub columns: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Tiling<'a> {
    pub problem: &'a Problem,
    pub shape: Shape,
    /// In the kernel's order, with a box's length along each.
    pub axes: [(&'a Axis, usize); AXES],
    /// The taps of the last axis that share a copy.
    pub run: usize,
    /// Those that share a tile.
    pub consumers: usize,
    pub splits: usize,
    /// Of the input's ring, and the other operand's.
    pub stages: [usize; 2],
    /// Whether the output leaves by TMA.
    pub stores_boxes: bool,
}

impl Tiling<'_> {
    pub fn rows(&self) -> usize {
        self.axes.iter().map(|axis| axis.1).product()
    }

    /// A box's pixels for each of the last axis.
    pub fn inner_rows(&self) -> usize {
        self.rows() / self.axes[LAST].1
    }

    /// The pixels of one copy of the input along an axis.
    pub fn copied_len(&self, dim: usize) -> usize {
        self.axes[dim].1 + if dim == LAST { (self.run - 1) * self.axes[LAST].0.dilation } else { 0 }
    }

    pub fn input_bytes(&self) -> usize {
        self.inner_rows() * self.copied_len(LAST) * ROW_BYTES
    }

    pub fn boxes_along(&self, dim: usize) -> usize {
        self.axes[dim].0.pixels().div_ceil(self.axes[dim].1)
    }

    pub fn boxes(&self) -> usize {
        (0..AXES).map(|dim| self.boxes_along(dim)).product()
    }

    pub fn tile_channels(&self) -> usize {
        self.consumers * self.shape.frags * BOX
    }

    pub fn channel_tiles(&self) -> usize {
        self.problem.channels[1].div_ceil(self.tile_channels())
    }

    /// See `tile.h`.
    pub fn planes(&self) -> usize {
        self.problem.chunks() * self.axes[..LAST].iter().map(|axis| axis.0.phase_taps()).product::<usize>()
    }

    /// Of a wgrad.
    pub fn column_tiles(&self) -> usize {
        let (units, taps) = (self.shape.columns / BOX, self.axes[LAST].0.taps);
        if self.run > 1 { self.planes() * taps.div_ceil(units) } else { (self.planes() * taps).div_ceil(units) }
    }

    pub fn tiles(&self) -> usize {
        let phases = self.axes.iter().fold(1, |phases, axis| axis.0.phases.saturating_mul(phases));
        let others = if self.problem.is_wgrad() { self.column_tiles() } else { self.boxes().saturating_mul(phases) };
        others.saturating_mul(self.channel_tiles())
    }

    pub fn items(&self) -> usize {
        self.tiles().saturating_mul(self.splits)
    }

    /// Whether a second kernel writes the result.
    pub fn reduces(&self) -> bool {
        self.splits > 1 || (self.problem.is_wgrad() && self.problem.store_width() <= 1)
    }

    pub fn partials(&self) -> Partials {
        let (problem, result) = (self.problem, &self.problem.operands[2]);
        match problem.is_wgrad() {
            true => Partials {
                lens: [problem.channels[1], problem.taps(), problem.channels[0]],
                strides: [result.strides()[0], problem.tap_pitch, result.strides()[1]],
                is_dense: problem.aligned && result.is_channels_last(),
            },
            false => Partials { lens: [1, 1, result.span()], strides: [0, 0, 1], is_dense: problem.aligned },
        }
    }

    /// The axes along which a wgrad's last box has pixels past `dy` that could meet some of `x`, as bits.
    pub fn masks(&self) -> u32 {
        let needs_mask = |&dim: &usize| {
            let (axis, len) = self.axes[dim];
            let is_cut_off = dim == LAST && (axis.lens[1] % len * self.inner_rows()).is_multiple_of(16);
            !axis.lens[1].is_multiple_of(len) && axis.lens[1] * axis.stride < axis.lens[0] + axis.pad && !is_cut_off
        };
        (0..AXES).filter(needs_mask).map(|dim| 1 << dim).sum()
    }

    pub fn stage_bytes(&self) -> [usize; 2] {
        let (input, box_bytes) = (self.input_bytes(), self.rows().next_multiple_of(16) * ROW_BYTES);
        match self.problem.is_wgrad() {
            true if self.run == 1 => [self.shape.columns, self.tile_channels()].map(|len| len / BOX * box_bytes),
            true => [input.next_multiple_of(ALIGNMENT), self.tile_channels() / BOX * box_bytes],
            false => [input.next_multiple_of(ALIGNMENT), self.tile_channels() * ROW_BYTES],
        }
    }

    /// See each kernel's `Shared`.
    pub fn fixed_bytes(&self) -> usize {
        let staging = if self.stores_boxes { self.shape.columns * ROW_BYTES } else { staging_bytes(self.shape.frags) };
        ALIGNMENT + if self.problem.is_wgrad() { 0 } else { 2 * staging }
    }

    pub fn shared_bytes(&self) -> usize {
        self.fixed_bytes() + (0..2).map(|ring| self.stages[ring] * self.stage_bytes()[ring]).sum::<usize>()
    }
}
