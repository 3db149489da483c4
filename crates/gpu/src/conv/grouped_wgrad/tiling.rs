//! Which groups and pixels a block takes, how it holds them, and how its waves share them. `slabs.hip` has the terms.

use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;
use anyroc_core::{ensure, error};

use crate::contraction::{A, B, Contraction, Loop};
use crate::runtime::Gpu;
use crate::tile::vector_width;

/// In elements, which have two bytes.
const CELL: usize = VECTOR_BYTES / 2;
const UNIT: usize = 16;
const CACHE_LINE: usize = 64;

const STEP_PIXELS: usize = 32;
const USUAL_WAVES: usize = 8;
const MAX_WAVES: usize = 12;
const MAX_WAVE_TAPS: usize = 9;
const MAX_BLOCKS: usize = 4;

/// The registers of a processor and of a thread, and what a thread needs beside its sums and the data in flight.
const PROCESSOR_REGISTERS: usize = 64 << 10;
const THREAD_REGISTERS: usize = 255;
const ADDRESSING_REGISTERS: usize = 44;

/// How a block holds `x` or `y`.
#[derive(Clone, Copy)]
pub(super) struct Side {
    /// Of one bundle.
    pub units: usize,
    /// How many are copied for each pixel.
    pub channels: usize,
    /// The elements from one line to the next. An odd number of cells keeps neighbours in different banks.
    pub line: usize,
    /// Whether memory has whole cells to copy.
    pub has_cells: bool,
}

/// Pairs are across and down.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub is_narrow: bool,
    pub y_in_rows: bool,
    pub bundle_groups: usize,
    pub bundles: usize,
    pub x: Side,
    pub y: Side,
    pub wave_y_units: usize,
    pub filter: [usize; 2],
    pub strides: [usize; 2],
    pub tile: [usize; 2],
}

/// Whether the operand's cells run along one loop, and are aligned wherever the others lead.
fn has_cells(contraction: &Contraction, operand: usize, along: Loop, others: [Loop; 3]) -> bool {
    let starts = others.map(|each| each.strides[operand]).into_iter().chain([contraction.origins[operand]]);
    let width = vector_width(contraction.aligned, 2, starts.map(isize::unsigned_abs).chain([along.len]));
    along.strides[operand] == 1 && width == CELL
}

impl Tiling {
    pub(super) fn new(gpu: &Gpu, contraction: &Contraction) -> Result<Self> {
        let Contraction { rows: taps, depth: pixels, columns, batch, .. } = *contraction;
        let (inputs, outputs, [across, down, _]) = (taps.channel.len, columns.len, pixels.spatial);
        let (filter, strides) = ([0, 1].map(|dim| taps.spatial[dim].len), [across, down].map(|dim| dim.step as usize));
        let is_narrow = batch.len == 1 && inputs <= CELL;
        let shares_units = !is_narrow && inputs == outputs && UNIT.is_multiple_of(inputs);
        let fills_cells = batch.len == 1 || inputs.is_multiple_of(CELL) && outputs.is_multiple_of(CELL);
        ensure!(shares_units || fills_cells, Unsupported, "its groups do not start at multiples of {CELL} channels");

        let bundle_groups = if shares_units { UNIT / inputs } else { 1 };
        let bundles = (CACHE_LINE / (bundle_groups * inputs.max(outputs))).clamp(1, batch.len.div_ceil(bundle_groups));
        let side = |operand, channel: Loop, [across, down, _]: [Loop; 3]| {
            let (of_bundle, all) = (bundle_groups * channel.len, Loop { len: channel.len * batch.len, ..channel });
            let units = of_bundle.div_ceil(UNIT);
            let channels = (bundles - 1) * of_bundle + units * UNIT;
            let has_cells = has_cells(contraction, operand, all, [across, down, pixels.channel]);
            Side { units, channels, line: channels | CELL, has_cells }
        };
        let (mut x, mut y) = (side(A, taps.channel, taps.spatial), side(B, columns, pixels.spatial));
        if is_narrow {
            // The taps of each pixel of y must start at a cell.
            let channels = if inputs <= CELL / 2 && strides[0] == 2 { CELL / 2 } else { CELL };
            x = Side { units: (filter[0] * channels).div_ceil(UNIT), channels, line: channels, ..x };
        }
        let width = match (across.len, down.len) {
            (_, 1) => STEP_PIXELS,
            (..=8, _) => 8,
            _ => 16,
        };
        let y_in_rows = has_cells(contraction, B, across, [down, pixels.channel, columns]);
        if y_in_rows {
            y = Side { line: width | CELL, has_cells: true, ..y };
        }

        let wave_y_units = if !is_narrow && y.units.is_multiple_of(2) { 2 } else { 1 };
        let tile = [width, STEP_PIXELS / width];
        let least = Self { is_narrow, y_in_rows, bundle_groups, bundles, x, y, wave_y_units, filter, strides, tile };
        ensure!(least.wave_taps() <= MAX_WAVE_TAPS, Unsupported, "a wave's registers do not hold so many taps");
        ensure!(least.team() <= MAX_WAVES, Unsupported, "a group has too many channels for one block");
        let tilings = [4, 2, 1].into_iter().filter(|&steps| steps == 1 || steps * tile[1] < 2 * down.len);
        let mut tilings = tilings.map(|steps| Self { tile: [width, steps * tile[1]], ..least });
        tilings.find(|tiling| tiling.blocks(gpu) > 0).ok_or_else(|| error!(Unsupported, "no tile fits a processor"))
    }

    fn wave_taps(&self) -> usize {
        if self.is_narrow { self.filter[1] } else { self.filter[0] * self.filter[1] }
    }

    fn wave_sums(&self) -> usize {
        self.wave_taps() * self.wave_y_units * UNIT * UNIT
    }

    /// The waves that work on the same pixels.
    fn team(&self) -> usize {
        (self.bundles * self.y.units / self.wave_y_units).saturating_mul(self.x.units)
    }

    pub(super) fn waves(&self) -> usize {
        (USUAL_WAVES / self.team()).max(1) * self.team()
    }

    /// The pixels of `x` that a tile's units reach.
    pub(super) fn patch(&self) -> [usize; 2] {
        let reach = if self.is_narrow { [self.x.units * UNIT / self.x.channels, self.filter[1]] } else { self.filter };
        [0, 1].map(|dim| (self.tile[dim] - 1) * self.strides[dim] + reach[dim])
    }

    /// Two buffers, which later pass on one team's sums, and a unit of zeros.
    pub(super) fn shared_bytes(&self) -> usize {
        let y_lines = self.tile[1] * if self.y_in_rows { self.y.channels } else { self.tile[0] };
        let buffer_bytes = 2 * (self.patch()[0] * self.patch()[1] * self.x.line + y_lines * self.y.line);
        let passed_sums = if self.waves() > self.team() { self.team() * self.wave_sums() } else { 0 };
        (2 * buffer_bytes).max(passed_sums * size_of::<f32>()) + 2 * UNIT
    }

    /// How many fit one processor.
    pub(super) fn blocks(&self, gpu: &Gpu) -> usize {
        let (lanes, threads) = (gpu.target.wave_size, self.waves() * gpu.target.wave_size);
        let in_flight = [(self.x, self.patch()), (self.y, self.tile)]
            .map(|(side, [width, height])| if side.has_cells { 0 } else { width * height * side.channels });
        let registers = self.wave_sums() / lanes + (in_flight[0] + in_flight[1]) / threads + ADDRESSING_REGISTERS;
        let by_registers = if registers > THREAD_REGISTERS { 0 } else { PROCESSOR_REGISTERS / (threads * registers) };
        by_registers.min(gpu.properties.max_shared_bytes_per_block / self.shared_bytes()).min(MAX_BLOCKS)
    }
}
