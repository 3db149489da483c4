//! Which groups and pixels a block takes, its layout in shared memory, and how its warps divide the work.
//! `grouped_wgrad.hip` defines the terms.

use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;
use anyroc_core::{ensure, error};

use crate::arch::SM_REGISTERS;
use crate::contraction::{A, B, Contraction, Loop};
use crate::runtime::Gpu;
use crate::tile::vector_width;

/// In elements, which have two bytes.
const VECTOR: usize = VECTOR_BYTES / 2;
const FRAGMENT: usize = 16;
const CACHE_LINE: usize = 64;

const STEP_PIXELS: usize = 32;
const USUAL_WARPS: usize = 8;
const MAX_WARPS: usize = 12;
const MAX_WARP_TAPS: usize = 9;
const MAX_BLOCKS: usize = 4;

/// The registers of a thread, and what it needs beside its accumulators and the data in flight.
const THREAD_REGISTERS: usize = 255;
const ADDRESSING_REGISTERS: usize = 44;

/// The layout of `x` or `y` in shared memory.
#[derive(Clone, Copy)]
pub struct Staging {
    /// Of one merged group.
    pub fragments: usize,
    /// How many are copied for each pixel.
    pub channels: usize,
    /// The elements from one pixel to the next. An odd number of vectors avoids bank conflicts.
    pub pitch: usize,
    /// Whether global memory has aligned vectors to copy.
    pub has_vectors: bool,
}

/// Pairs are width and height.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub folds_taps: bool,
    pub y_k_major: bool,
    pub merge: usize,
    pub block_groups: usize,
    pub x: Staging,
    pub y: Staging,
    pub warp_y_fragments: usize,
    pub filter: [usize; 2],
    pub strides: [usize; 2],
    pub tile: [usize; 2],
}

/// Whether the operand has vectors along one loop, which are aligned at every index of the others.
fn has_vectors(op: &Contraction, operand: usize, along: Loop, others: [Loop; 3]) -> bool {
    let starts = others.map(|each| each.strides[operand]).into_iter().chain([op.origins[operand]]);
    let width = vector_width(op.aligned, 2, starts.map(isize::unsigned_abs).chain([along.len]));
    along.strides[operand] == 1 && width == VECTOR
}

impl Tiling {
    pub fn new(gpu: &Gpu, op: &Contraction) -> Result<Self> {
        let Contraction { m: taps, k: pixels, n, batch, .. } = *op;
        let (inputs, outputs, [w, h, _]) = (taps.channel.len, n.len, pixels.spatial);
        let (filter, strides) = ([0, 1].map(|dim| taps.spatial[dim].len), [w, h].map(|dim| dim.step as usize));
        let folds_taps = batch.len == 1 && inputs <= VECTOR;
        let merges = !folds_taps && inputs == outputs && FRAGMENT.is_multiple_of(inputs);
        let fills_vectors = batch.len == 1 || inputs.is_multiple_of(VECTOR) && outputs.is_multiple_of(VECTOR);
        ensure!(merges || fills_vectors, Unsupported, "the groups do not start at multiples of {VECTOR} channels");

        let merge = if merges { FRAGMENT / inputs } else { 1 };
        let block_groups = (CACHE_LINE / (merge * inputs.max(outputs))).clamp(1, batch.len.div_ceil(merge));
        let staging = |operand, channel: Loop, [w, h, _]: [Loop; 3]| {
            let (merged, all) = (merge * channel.len, Loop { len: channel.len * batch.len, ..channel });
            let fragments = merged.div_ceil(FRAGMENT);
            let channels = (block_groups - 1) * merged + fragments * FRAGMENT;
            let has_vectors = has_vectors(op, operand, all, [w, h, pixels.channel]);
            Staging { fragments, channels, pitch: channels | VECTOR, has_vectors }
        };
        let (mut x, mut y) = (staging(A, taps.channel, taps.spatial), staging(B, n, pixels.spatial));
        if folds_taps {
            // The taps of each pixel of y must start at a vector.
            let channels = if inputs <= VECTOR / 2 && strides[0] == 2 { VECTOR / 2 } else { VECTOR };
            x = Staging { fragments: (filter[0] * channels).div_ceil(FRAGMENT), channels, pitch: channels, ..x };
        }
        let width = match (w.len, h.len) {
            (_, 1) => STEP_PIXELS,
            (..=8, _) => 8,
            _ => 16,
        };
        let y_k_major = has_vectors(op, B, w, [h, pixels.channel, n]);
        if y_k_major {
            y = Staging { pitch: width | VECTOR, has_vectors: true, ..y };
        }

        let warp_y_fragments = if !folds_taps && y.fragments.is_multiple_of(2) { 2 } else { 1 };
        let tile = [width, STEP_PIXELS / width];
        let base = Self { folds_taps, y_k_major, merge, block_groups, x, y, warp_y_fragments, filter, strides, tile };
        ensure!(base.warp_taps() <= MAX_WARP_TAPS, Unsupported, "too many taps for a warp's registers");
        ensure!(base.slice_warps() <= MAX_WARPS, Unsupported, "a group has too many channels for one block");
        let tilings = [4, 2, 1].into_iter().filter(|&steps| steps == 1 || steps * tile[1] < 2 * h.len);
        let mut tilings = tilings.map(|steps| Self { tile: [width, steps * tile[1]], ..base });
        tilings.find(|tiling| tiling.blocks_per_sm(gpu) > 0).ok_or_else(|| error!(Unsupported, "no tile fits an SM"))
    }

    fn warp_taps(&self) -> usize {
        if self.folds_taps { self.filter[1] } else { self.filter[0] * self.filter[1] }
    }

    fn warp_accumulators(&self) -> usize {
        self.warp_taps() * self.warp_y_fragments * FRAGMENT * FRAGMENT
    }

    /// The warps that together cover all the gradients of a block.
    fn slice_warps(&self) -> usize {
        (self.block_groups * self.y.fragments / self.warp_y_fragments).saturating_mul(self.x.fragments)
    }

    pub fn warps(&self) -> usize {
        (USUAL_WARPS / self.slice_warps()).max(1) * self.slice_warps()
    }

    /// The pixels of `x` that a tile's fragments read.
    pub fn patch(&self) -> [usize; 2] {
        let span =
            if self.folds_taps { [self.x.fragments * FRAGMENT / self.x.channels, self.filter[1]] } else { self.filter };
        [0, 1].map(|dim| (self.tile[dim] - 1) * self.strides[dim] + span[dim])
    }

    /// Two stages, which are reused for one slice's accumulators, and a fragment's row of zeros.
    pub fn shared_bytes(&self) -> usize {
        let y_rows = self.tile[1] * if self.y_k_major { self.y.channels } else { self.tile[0] };
        let stage_bytes = 2 * (self.patch()[0] * self.patch()[1] * self.x.pitch + y_rows * self.y.pitch);
        let reduced = if self.warps() > self.slice_warps() { self.slice_warps() * self.warp_accumulators() } else { 0 };
        (2 * stage_bytes).max(reduced * size_of::<f32>()) + 2 * FRAGMENT
    }

    pub fn blocks_per_sm(&self, gpu: &Gpu) -> usize {
        let (lanes, threads) = (gpu.target.wave_size, self.warps() * gpu.target.wave_size);
        let in_flight = [(self.x, self.patch()), (self.y, self.tile)]
            .map(|(staging, [width, height])| if staging.has_vectors { 0 } else { width * height * staging.channels });
        let registers =
            self.warp_accumulators() / lanes + (in_flight[0] + in_flight[1]) / threads + ADDRESSING_REGISTERS;
        let by_registers = if registers > THREAD_REGISTERS { 0 } else { SM_REGISTERS / (threads * registers) };
        by_registers.min(gpu.properties.max_shared_bytes_per_block / self.shared_bytes()).min(MAX_BLOCKS)
    }
}
