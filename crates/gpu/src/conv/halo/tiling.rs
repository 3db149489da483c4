//! The cost model that picks the frame, the tile's length and the chunk.

use super::frame::{Frame, Side};
use super::{CELL_BYTES, CELL_CHANNELS, MAX_CELLS, TILE_CHANNELS};
use crate::contraction::{A, Along, Contraction, D, Space};
use crate::runtime::Gpu;
use crate::tile::vector_width;

/// What a block holds beside its patches and weights.
pub(super) const FIXED_BYTES: usize = 21 << 10;

/// What a filling thread may have in flight.
const LOAD_REGISTERS: usize = 72;

/// The compiler holds one product to the 128 registers that each of 512 threads starts with.
const TILE_PIXELS: [usize; 4] = [192, 176, 160, 128];

/// Shared memory beyond this leaves the cache too small for the loads in flight.
const ROOMY_BYTES: usize = 195 << 10;

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub frame: Frame,
    /// The positions of a tile.
    pub pixels: usize,
    pub chunk_cells: usize,
    /// How many chunks shared memory holds.
    pub slots: usize,
    pub keeps_weights: bool,
    /// Whether one access reads a cell of `A`.
    pub a_has_cells: bool,
    pub d_width: usize,
    pub channels: usize,
    z_taps: usize,
    layers: usize,
    /// The tiles of channels in all groups, each with weights of its own.
    pub weight_sets: usize,
}

/// `None` if none fits.
pub(super) fn cheapest_tiling(gpu: &Gpu, contraction: &Contraction, sides: [Side; 2]) -> Option<Tiling> {
    let (channels, by_columns) = (contraction.depth.channel, contraction.columns_first());
    let a_has_cells = channels.strides[A] == 1
        && channels.len.is_multiple_of(CELL_CHANNELS)
        && sides.iter().all(|side| side.outputs * side.taps == 1 || side.phase_stride % CELL_CHANNELS as isize == 0)
        && contraction.width(A, Along::Depth) == CELL_CHANNELS;
    let widest = if by_columns { contraction.width(D, Along::Columns) } else { line_width(contraction) };
    let d_widths = [1, 2, 4, 8].into_iter().filter(|&width| if by_columns { width == widest } else { width <= widest });
    let mut strip_widths = [usize::MAX, 128, 64, 32].map(|widest| widest.min(sides[0].outputs)).to_vec();
    strip_widths.dedup();

    let mut tilings = Vec::new();
    for d_width in d_widths {
        for &strip_width in &strip_widths {
            for pixels in TILE_PIXELS {
                for chunk_cells in [1, 2, 4, 8].into_iter().filter(|cells| cells / 2 * CELL_CHANNELS < channels.len) {
                    let tiling = Tiling {
                        frame: Frame::new(sides, strip_width, if by_columns { 1 } else { d_width }),
                        pixels,
                        chunk_cells,
                        slots: 2,
                        keeps_weights: false,
                        a_has_cells,
                        d_width,
                        channels: channels.len,
                        z_taps: contraction.depth.spatial[2].len,
                        layers: contraction.rows.spatial[2].len * contraction.rows.channel.len,
                        weight_sets: contraction.columns.len.div_ceil(TILE_CHANNELS) * contraction.batch.len,
                    };
                    tilings.extend(tiling.with_best_use_of_memory(gpu));
                }
            }
        }
    }
    tilings.into_iter().min_by_key(|tiling| tiling.cycles(gpu, contraction))
}

/// The most elements of `D` that one access can write within a line of an image.
fn line_width(contraction: &Contraction) -> usize {
    let Space { spatial: [across, down, deep], channel: images, .. } = contraction.rows;
    let outer = [down, deep, images, contraction.columns, contraction.batch];
    let starts = outer.into_iter().filter(|each| each.len > 1).map(|each| each.strides[D]);
    let starts = starts.chain([contraction.origins[D]]).map(isize::unsigned_abs).chain([across.len]);
    vector_width(contraction.aligned && across.strides[D] == 1, contraction.types.output.size(), starts)
}

impl Tiling {
    fn with_best_use_of_memory(self, gpu: &Gpu) -> Option<Self> {
        let fits = self.cells() <= MAX_CELLS && self.load_registers() <= LOAD_REGISTERS && self.positions() < 1 << 30;
        let wastes_few = gpu.sm_count() % self.weight_sets <= gpu.sm_count() / 16;
        let uses = [(true, 4), (true, 2), (false, 4), (false, 2)];
        let mut uses = uses.into_iter().map(|(keeps_weights, slots)| Self { keeps_weights, slots, ..self });
        uses.find(|tiling| fits && tiling.shared_bytes() <= ROOMY_BYTES && (!tiling.keeps_weights || wastes_few))
    }

    pub(super) fn channel_chunks(&self) -> usize {
        self.channels.div_ceil(self.chunk_cells * CELL_CHANNELS)
    }

    pub(super) fn chunks(&self) -> usize {
        self.channel_chunks() * self.z_taps
    }

    /// That a position's products take from one chunk. They go in pairs, so the last may be a filler of zeros.
    pub(super) fn cells(&self) -> usize {
        (self.frame.taps() * self.chunk_cells).next_multiple_of(2)
    }

    /// Padded so that the threads that share a position write to different banks.
    pub(super) fn plane_cells(&self) -> usize {
        let least = self.pixels + self.frame.halo();
        if self.a_has_cells { least.next_multiple_of(8) + 8 / self.chunk_cells % 8 } else { least }
    }

    pub(super) fn stage_cells(&self) -> usize {
        let filler = (self.cells() - self.frame.taps() * self.chunk_cells) * self.pixels;
        (self.frame.phases() * self.chunk_cells * self.plane_cells() + filler).next_multiple_of(8)
    }

    pub(super) fn chunk_weight_bytes(&self) -> usize {
        self.cells() * TILE_CHANNELS * CELL_BYTES
    }

    pub(super) fn shared_bytes(&self) -> usize {
        let weight_slots = if self.keeps_weights { self.chunks() } else { self.slots };
        FIXED_BYTES + self.slots * self.stage_cells() * CELL_BYTES + weight_slots * self.chunk_weight_bytes()
    }

    fn positions(&self) -> usize {
        self.frame.positions().saturating_mul(self.layers)
    }

    pub(super) fn tiles(&self) -> usize {
        self.positions().div_ceil(self.pixels) * self.weight_sets
    }

    /// A block that keeps its weights must meet the same ones in every tile.
    pub(super) fn blocks(&self, gpu: &Gpu) -> usize {
        let unit = if self.keeps_weights { self.weight_sets } else { 1 };
        self.tiles().min(gpu.sm_count() / unit * unit)
    }

    fn load_registers(&self) -> usize {
        self.frame.phases() * self.chunk_cells * if self.a_has_cells { 4 } else { self.channels.min(CELL_CHANNELS) }
    }

    fn loads_a_thread(&self) -> usize {
        self.plane_cells().div_ceil(128)
    }

    /// In how many turns a thread fills a chunk. Each waits for memory once.
    fn batches(&self) -> usize {
        self.loads_a_thread().div_ceil((LOAD_REGISTERS / self.load_registers()).min(6))
    }

    pub(super) fn loads_in_flight(&self) -> usize {
        self.loads_a_thread().div_ceil(self.batches())
    }

    /// A rough time. The units, the path to shared memory and the filling threads work side by side.
    pub(super) fn cycles(&self, gpu: &Gpu, contraction: &Contraction) -> usize {
        let (chunks, pairs) = (self.chunks(), self.cells() / 2);
        let multiplying = chunks * (pairs * self.pixels / 2 + 60);
        let cells = self.frame.phases() * self.chunk_cells * self.plane_cells();
        let cell_accesses =
            if self.a_has_cells { 8 + 16 / self.chunk_cells } else { 4 + 2 * self.channels.min(CELL_CHANNELS) };
        let copying = if self.keeps_weights { 0 } else { 16 * pairs };
        // A short line of a planar image is mostly parts of sectors.
        let with_edges =
            |cycles: usize, is_planar: bool| cycles + usize::from(is_planar) * cycles * 24 / self.frame.pitch;
        let writing = with_edges(self.pixels * (2 + 8 / self.d_width), !contraction.columns_first());
        let reading = with_edges(cells * cell_accesses / 32, !self.a_has_cells);
        let moving = chunks * (pairs * (self.pixels / 4 + 16) + reading + copying) + writing;
        let instructions = self.batches() * self.loads_in_flight() * (50 + 4 * self.load_registers());
        let filling = chunks * (self.batches() * 1000 + 2 * instructions) / 2;

        let busy = [multiplying, moving, filling];
        let tile = busy.into_iter().max().unwrap_or(0) + busy.into_iter().sum::<usize>() / 12;
        let memory = contraction.outputs() * 2 / 1600;
        (self.tiles().div_ceil(self.blocks(gpu)) * tile).max(memory)
            + self.tiles() * tile / gpu.sm_count() / 16
            + 2 * filling / chunks
            + 2 * writing
    }
}
