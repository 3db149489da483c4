//! The cost model that picks the strips, the tile's length and the K block. `params.h` defines the terms.

use anyroc_core::tensor::VECTOR_BYTES;

use super::strips::{Axis, Strips};
use crate::contraction::{A, Contraction, D, Dim, Space};
use crate::runtime::Gpu;
use crate::tile::vector_width;

pub const TILE_N: usize = 64;
pub const VECTOR_CHANNELS: usize = 8;
pub const MAX_K_VECTORS: usize = 128;

/// A block's shared memory beside its inputs and weights.
pub const FIXED_BYTES: usize = 21 << 10;

/// More shared memory than this leaves L1 too small for the loads in flight.
const MAX_SHARED_BYTES: usize = 195 << 10;

/// The registers for a producer thread's loads in flight.
const LOAD_REGISTERS: usize = 72;

/// The compiler limits one wgmma to the 128 registers that each of 512 threads starts with.
const TILE_MS: [usize; 4] = [192, 176, 160, 128];

#[derive(Clone, Copy)]
pub struct Tiling {
    pub strips: Strips,
    pub tile_m: usize,
    pub block_vectors: usize,
    pub stages: usize,
    pub keeps_weights: bool,
    /// Whether one load reads 8 channels of `A`.
    pub a_has_vectors: bool,
    pub d_width: usize,
    pub channels: usize,
    z_taps: usize,
    /// The images, times their depth.
    slices: usize,
    /// The tiles of N in all groups, each with weights of its own.
    pub weight_sets: usize,
}

/// `None` if none fits.
pub fn cheapest_tiling(gpu: &Gpu, op: &Contraction, axes: [Axis; 2]) -> Option<Tiling> {
    let (channels, is_row_major) = (op.k.channel, op.is_row_major());
    let a_has_vectors = channels.strides[A] == 1
        && channels.len.is_multiple_of(VECTOR_CHANNELS)
        && axes.iter().all(|axis| axis.outputs * axis.taps == 1 || axis.phase_stride % VECTOR_CHANNELS as isize == 0)
        && op.width(A, Dim::K) == VECTOR_CHANNELS;
    let widest = if is_row_major { op.width(D, Dim::N) } else { width_along_rows(op) };
    let mut strip_widths = [usize::MAX, 128, 64, 32].map(|width| width.min(axes[0].outputs)).to_vec();
    strip_widths.dedup();

    let mut tilings = Vec::new();
    for d_width in [1, 2, 4, 8].into_iter().filter(|&width| width == widest || (width < widest && !is_row_major)) {
        for (strip_width, tile_m) in strip_widths.iter().flat_map(|&width| TILE_MS.map(|tile_m| (width, tile_m))) {
            for block_vectors in [1, 2, 4, 8].into_iter().filter(|count| count / 2 * VECTOR_CHANNELS < channels.len) {
                let tiling = Tiling {
                    strips: Strips::new(axes, strip_width, if is_row_major { 1 } else { d_width }),
                    tile_m,
                    block_vectors,
                    stages: 2,
                    keeps_weights: false,
                    a_has_vectors,
                    d_width,
                    channels: channels.len,
                    z_taps: op.k.spatial[2].len,
                    slices: op.m.spatial[2].len * op.m.channel.len,
                    weight_sets: op.n.len.div_ceil(TILE_N) * op.batch.len,
                };
                tilings.extend(tiling.with_best_buffering(gpu));
            }
        }
    }
    tilings.into_iter().min_by_key(|tiling| tiling.cycles(gpu, op))
}

/// The widest store to `D` that stays within one row of an image.
fn width_along_rows(op: &Contraction) -> usize {
    let Space { spatial: [w, h, d], channel: images, .. } = op.m;
    let starts = [h, d, images, op.n, op.batch].into_iter().filter(|each| each.len > 1).map(|each| each.strides[D]);
    let starts = starts.chain([op.origins[D]]).map(isize::unsigned_abs).chain([w.len]);
    vector_width(op.aligned && w.strides[D] == 1, op.types.output.size(), starts)
}

impl Tiling {
    fn with_best_buffering(self, gpu: &Gpu) -> Option<Self> {
        let fits =
            self.k_vectors() <= MAX_K_VECTORS && self.load_registers() <= LOAD_REGISTERS && self.positions() < 1 << 30;
        let idles_few_sms = gpu.sm_count() % self.weight_sets <= gpu.sm_count() / 16;
        let choices = [(true, 4), (true, 2), (false, 4), (false, 2)];
        let mut choices = choices.into_iter().map(|(keeps_weights, stages)| Self { keeps_weights, stages, ..self });
        choices.find(|each| fits && each.shared_bytes() <= MAX_SHARED_BYTES && (!each.keeps_weights || idles_few_sms))
    }

    pub fn channel_blocks(&self) -> usize {
        self.channels.div_ceil(self.block_vectors * VECTOR_CHANNELS)
    }

    pub fn k_blocks(&self) -> usize {
        self.channel_blocks() * self.z_taps
    }

    /// The K of a K block, in vectors. A wgmma takes two, so the last may be zeros.
    pub fn k_vectors(&self) -> usize {
        (self.strips.taps() * self.block_vectors).next_multiple_of(2)
    }

    /// Padded so that the threads that share a position store to different banks.
    pub fn plane_vectors(&self) -> usize {
        let positions = self.tile_m + self.strips.halo();
        if self.a_has_vectors { positions.next_multiple_of(8) + 8 / self.block_vectors % 8 } else { positions }
    }

    fn planes(&self) -> usize {
        self.strips.phases() * self.block_vectors
    }

    pub fn stage_vectors(&self) -> usize {
        let zeros = self.strips.taps() * self.block_vectors % 2 * self.tile_m;
        (self.planes() * self.plane_vectors() + zeros).next_multiple_of(8)
    }

    pub fn block_weight_bytes(&self) -> usize {
        self.k_vectors() * TILE_N * VECTOR_BYTES
    }

    pub fn shared_bytes(&self) -> usize {
        let weight_blocks = if self.keeps_weights { self.k_blocks() } else { self.stages };
        FIXED_BYTES + self.stages * self.stage_vectors() * VECTOR_BYTES + weight_blocks * self.block_weight_bytes()
    }

    fn positions(&self) -> usize {
        (self.strips.count * self.strips.axes[1].padded_len * self.strips.pitch).saturating_mul(self.slices)
    }

    pub fn tiles(&self) -> usize {
        self.positions().div_ceil(self.tile_m) * self.weight_sets
    }

    /// A block that keeps its weights must get the same ones with every tile.
    pub fn blocks(&self, gpu: &Gpu) -> usize {
        let multiple = if self.keeps_weights { self.weight_sets } else { 1 };
        self.tiles().min(gpu.sm_count() / multiple * multiple)
    }

    /// For one position.
    fn load_registers(&self) -> usize {
        self.planes() * if self.a_has_vectors { 4 } else { self.channels.min(VECTOR_CHANNELS) }
    }

    /// In how many batches a producer thread loads its positions of a stage. Each waits for memory once.
    fn batches(&self) -> usize {
        self.plane_vectors().div_ceil(128).div_ceil((LOAD_REGISTERS / self.load_registers()).min(6))
    }

    pub fn loads_in_flight(&self) -> usize {
        self.plane_vectors().div_ceil(128).div_ceil(self.batches())
    }

    /// A rough time. The tensor cores, the path to shared memory and the producers work in parallel.
    pub fn cycles(&self, gpu: &Gpu, op: &Contraction) -> usize {
        let (k_blocks, wgmmas) = (self.k_blocks(), self.k_vectors() / 2);
        let multiplying = k_blocks * (wgmmas * self.tile_m / 2 + 60);
        let accesses =
            if self.a_has_vectors { 8 + 16 / self.block_vectors } else { 4 + 2 * self.channels.min(VECTOR_CHANNELS) };
        let copying = if self.keeps_weights { 0 } else { 16 * wgmmas };
        // A short row of a planar image is mostly partial sectors.
        let with_edges = |cycles, is_planar| cycles + usize::from(is_planar) * cycles * 24 / self.strips.pitch;
        let storing = with_edges(self.tile_m * (2 + 8 / self.d_width), !op.is_row_major());
        let loading = with_edges(self.planes() * self.plane_vectors() * accesses / 32, !self.a_has_vectors);
        let moving = k_blocks * (wgmmas * (self.tile_m / 4 + 16) + loading + copying) + storing;
        let instructions = self.batches() * self.loads_in_flight() * (50 + 4 * self.load_registers());
        let producing = k_blocks * (self.batches() * 1000 + 2 * instructions) / 2;

        let tile = multiplying.max(moving).max(producing) + (multiplying + moving + producing) / 12;
        let steady = (self.tiles().div_ceil(self.blocks(gpu)) * tile).max(op.outputs() * 2 / 1600);
        steady + self.tiles() * tile / gpu.sm_count() / 16 + 2 * producing / k_blocks + 2 * storing
    }
}
