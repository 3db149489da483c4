//! What a tiling makes the GPU do, for the cost model.

use std::array::from_fn;

use anyroc_core::tensor::VECTOR_BYTES;

use super::problem::AXES;
use super::tiling::{Access, Tiling};
use crate::conv::cost::Unit::{Dram, L2, Loads, Math, Serial};
use crate::conv::cost::{Term, transfer_time};
use crate::runtime::Gpu;

/// How many aligned pieces of `piece` bytes hold a box. Each of its loops is a count and a stride in bytes.
fn pieces<const N: usize>(mut loops: [(usize, usize); N], element_bytes: usize, piece: usize) -> f64 {
    loops.sort_unstable_by_key(|&(_, stride)| stride);
    let (mut count, mut span) = (1.0, element_bytes);
    for (len, stride) in loops.into_iter().filter(|&(len, _)| len > 1) {
        span += (len - 1) * stride;
        let misalignment = piece - (1 << (span | piece).trailing_zeros());
        count = (count * len as f64).min((span + misalignment) as f64 / piece as f64);
    }
    count
}

impl Tiling<'_> {
    /// The sectors or lines of a step's input, or of a tile's rows.
    fn pieces(&self, side: usize, piece: usize) -> f64 {
        let (problem, size) = (self.problem, self.problem.data_type.size());
        let channels = match side {
            0 => problem.channels[0].len.min(self.vectors * problem.per_vector()),
            _ => (self.tile_columns.min(self.columns()) * problem.channels[1].len).div_ceil(self.columns()),
        };
        let loops: [_; 2 * AXES + 1] = from_fn(|index| {
            let Some(axis) = problem.axes.get(index / 2) else {
                return (channels, problem.channels[side].stride * size);
            };
            let (patch, division) = (self.patch[index / 2], self.axes[index / 2]);
            let (len, step) = match (side, index % 2) {
                (0, 0) => (patch.len, patch.stride),
                (0, _) => (patch.phases * division.folded_taps, axis.dilation),
                (_, 0) => (division.pixels, division.lattice * axis.phases),
                _ => (division.folded_phases, 1),
            };
            (len, step * axis.images[side].stride * size)
        });
        pieces(loops, size, piece)
    }

    /// The share of the pairs of a tile and a box of taps that reach the image along an axis, from a few of each.
    fn unpadded_share(&self, dim: usize) -> f64 {
        let (axis, division, image) = (&self.problem.axes[dim], self.axes[dim], self.problem.axes[dim].images[0]);
        let (tiles, boxes, reach) = (self.tiles_along(dim), self.tap_boxes(dim), self.reach(0, dim) as isize);
        if boxes == 1 {
            return 1.0;
        }
        let samples = |count: usize| (0..count.min(8)).map(move |at| (2 * at + 1) * count / (2 * count.min(8)));
        let box_step = (division.box_taps * self.patch[dim].dilation) as isize;
        let meets = |(tile, tap_box): (usize, usize)| {
            let corner = tile % division.lattice + tile / division.lattice * division.lattice * division.pixels;
            let shift = if self.problem.is_reversed() {
                axis.dilation as isize - (tap_box as isize + 1) * box_step
            } else {
                tap_box as isize * box_step
            };
            let at = image.start + (corner * axis.stride) as isize + shift;
            at < image.len as isize && at + reach >= 0
        };
        let pairs = samples(tiles).flat_map(|tile| samples(boxes).map(move |tap_box| (tile, tap_box)));
        pairs.filter(|&pair| meets(pair)).count().max(1) as f64 / (tiles.min(8) * boxes.min(8)) as f64
    }

    /// A step's fragments of 16 by 64 bytes: of the block's rows, of its busiest warp's, and of the columns. An average
    /// phase has this share of the taps.
    fn step_fragments(&self, tap_share: f64) -> [f64; 3] {
        let (shape, fragments, is_wgrad) = (self.shape, self.fragments(), self.problem.is_wgrad());
        let filled = self.channel_vectors() as f64 / self.channel_vectors().next_multiple_of(self.vectors) as f64;
        let k = match is_wgrad {
            true => (self.listed_pixels()[1] / 4 / self.problem.per_vector()) as f64,
            false => (self.k_vectors() as f64 / 4.0 * tap_share * filled).max(1.0),
        };
        let (n_frags, warps) = (shape.tile_n.div_ceil(16), fragments.div_ceil(shape.m_frags));
        let mut counts = match (shape.uses_wgmma, is_wgrad) {
            (true, _) => [fragments.next_multiple_of(4), fragments.div_ceil(8), 1],
            (false, true) => [fragments, fragments.div_ceil(self.m_warps()), self.m_warps() * n_frags],
            (false, false) => [warps * shape.m_frags, shape.m_frags, warps * n_frags],
        }
        .map(|count| count as f64 * k);
        if is_wgrad {
            counts[1] *= (k / self.k_warps() as f64).ceil() / k;
        }
        counts
    }

    /// Counts for the busiest SM, or where they are latencies for the busiest block.
    pub fn counts(&self, gpu: &Gpu) -> [Term; 39] {
        let (problem, shape, is_wgrad) = (self.problem, self.shape, self.problem.is_wgrad());
        let (sms, items, size) = (gpu.sm_count(), self.tiles() * self.splits, problem.data_type.size());
        let [tiles, block_tiles] = [sms, sms * shape.blocks].map(|count| items.div_ceil(count) as f64);
        let reduces = is_wgrad || self.splits > 1;
        // The share of the taps that an average phase has, and of the phases that have any.
        let (mut tap_share, mut live_share) = (1.0, 1.0);
        for (dim, axis) in problem.axes.iter().enumerate().filter(|&(dim, _)| self.phases(dim) > 1) {
            let share = 1.0 - (axis.phases - axis.long_phases) as f64 / (axis.phases * self.taps(dim)) as f64;
            tap_share *= share;
            live_share *= if axis.taps == 1 { share } else { 1.0 };
        }
        let unpadded = (0..3).map(|dim| self.unpadded_share(dim)).product::<f64>();
        // Where few steps reach the image, some blocks have far more of them than others.
        let unpadded = unpadded.max(0.4 * unpadded.sqrt());
        let tile_steps = self.k_steps().div_ceil(self.splits) as f64 * live_share * unpadded;
        let (steps, block_steps) = (tiles * tile_steps, block_tiles * tile_steps);
        let sharing = if self.keeps_operands { block_tiles.min(self.weight_sets() as f64) } else { 1.0 };

        let (mut loads, mut round_trips, mut sectors, mut lines) = ([0.0; 4], 0.0, 0.0, 0.0);
        for side in 0..if is_wgrad { 2 } else { 1 } {
            let (access, vectors) = (self.access(side), self.listed_pixels()[side] * self.loaded_vectors()[side]);
            loads[access as usize] += steps * vectors as f64 / 32.0 / sharing;
            let batch = shape.warps * 32 * shape.load_registers / problem.per_vector();
            let trips = if access == Access::Vectors && size == 2 { 1 } else { vectors.div_ceil(batch) };
            round_trips += block_steps * trips as f64 / sharing;
            sectors += steps * self.pieces(side, 32) / sharing;
            lines += steps * self.pieces(side, 128) / sharing;
        }
        let keeps_weights = is_wgrad || (self.keeps_operands && self.weight_sets() == 1);
        let weight_bytes = if keeps_weights { 0.0 } else { steps * self.stage_bytes() as f64 };

        let [of_rows, of_warp, of_columns] = self.step_fragments(tap_share / live_share);
        let (width, halo) = (self.axes[0].pixels, self.patch[0].len - self.axes[0].pixels);
        let conflicts =
            if width.is_multiple_of(8) || halo.is_multiple_of(8) { 0.0 } else { (8.0 / width as f64).min(1.0) };
        let products = shape.tile_n as f64 / 8.0 * if size == 4 { 6.0 } else { 2.0 };

        let sums_taps = self.axes[0].column_taps > 1;
        let stored = if reduces { 0.0 } else { tiles };
        let stores = stored * (self.rows() * self.tile_columns.min(self.columns())) as f64 / 32.0;
        let packed = if is_wgrad { 0 } else { self.weight_sets() * problem.groups * self.steps() * self.stage_bytes() };
        let reduced = if reduces {
            (self.tiles() * self.fragments() * 16 * self.tile_columns.min(self.columns())) as f64 / sms as f64
        } else {
            0.0
        };
        let [input, output] = problem.channels.map(|channels| transfer_time(gpu, (channels.span * size) as f64));
        // A stride may leave some of the input unread.
        let input = input.min(transfer_time(gpu, sectors * 32.0 * sms as f64));
        let (packed, stored_sectors) = ((packed / VECTOR_BYTES) as f64 / sms as f64, stored * self.pieces(1, 32));
        let is_scattered = problem.channels.iter().all(|channels| channels.weight_stride != 1);
        let row_stores = self.row_stores().filter(|_| !sums_taps).map_or(0.0, |[width, _]| stores / width as f64);
        // Warps that have no rows still help to store a tile.
        let staged = stored * (shape.tile_m() * self.tile_columns) as f64 / 32.0;
        [
            (Serial, 1.0),
            (Serial, f64::from(is_wgrad)),
            (Serial, f64::from(reduces && !is_wgrad)),
            (Serial, f64::from(problem.pads_dy)),
            (Serial, packed),
            (Serial, if is_scattered { packed + reduced } else { 0.0 }),
            (Serial, reduced * self.splits as f64),
            (Serial, reduced),
            (Serial, self.listed_pixels()[0] as f64),
            // Nothing overlaps the first step's loads, or the last tile's stores.
            (Serial, loads.iter().sum::<f64>() / steps * sharing),
            (Serial, stores / tiles),
            (Serial, weight_bytes / steps),
            (Loads, loads[0]),
            (Loads, loads[1]),
            (Loads, loads[2]),
            (Loads, loads[3]),
            (Loads, round_trips),
            (Loads, steps),
            (Loads, lines),
            (Math, steps * of_rows),
            (Math, steps * of_rows * conflicts),
            (Math, steps * of_columns),
            (Math, steps * of_rows * products),
            (Math, block_steps * of_warp),
            (Math, block_steps * of_warp * products),
            (Math, steps),
            (Math, tiles),
            (Math, staged),
            (Math, if self.row_stores().is_none() && !sums_taps { stores } else { 0.0 }),
            (Math, row_stores),
            (Math, if sums_taps { stores } else { 0.0 }),
            (Math, stored_sectors),
            (Math, stored * self.pieces(1, 128)),
            (L2, sectors),
            (L2, weight_bytes),
            (L2, stored_sectors),
            (Dram, input + if is_wgrad { output } else { 0.0 }),
            (Dram, if is_wgrad { 0.0 } else { output }),
            (Dram, transfer_time(gpu, (stored_sectors * 32.0 - stores * (32 * size) as f64).max(0.0) * sms as f64)),
        ]
    }
}
