//! Plans `depthwise.hip`, the direct kernel for convolutions whose groups have a few input channels.

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use crate::contraction::{A, B, Contraction, D, Image, Launcher, Schedule, Space};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, vector_width};

const SOURCE: Source = Source::new("depthwise", "conv/depthwise.hip");
const THREADS: usize = 128;
const MAX_LANES: usize = 48;

/// The registers that a thread may fill with weights, and with weights and its tile of `y` together.
const WEIGHT_REGISTERS: usize = 100;
const DATA_REGISTERS: usize = 164;

twin! {
    struct Extra {
        lanes: Divisor,
        channel_blocks: Divisor,
        tiles_w: Divisor,
        tiles_h: Divisor,
        y_tiles: usize,
        tile_blocks: usize,
    }
}

/// A convolution in the kernel's terms, with taps that run forward through `x`. Pairs are width and height.
pub struct Direct {
    op: Contraction,
    is_wgrad: bool,
    pixels: Space,
    taps: Space,
    image: Image,
    upsample: [usize; 2],
    /// How many of the inserted zeros come before a tile's first pixel of `x`.
    phase: [usize; 2],
    /// The operand that `y` is.
    y: usize,
}

/// What one thread computes at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct ThreadTile {
    groups: usize,
    group_outputs: usize,
    size: [usize; 2],
}

impl Direct {
    /// `upsample` is a dgrad's strides, and otherwise ones.
    pub fn new(op: &Contraction, is_wgrad: bool, upsample: [usize; 2]) -> Result<Self> {
        let mut op = op.with_forward_taps();
        let mut image = op.image.ok_or_else(|| error!(Unsupported, "it is not a convolution"))?;
        let (pixels, mut taps, y) = if is_wgrad { (op.k, op.m, B) } else { (op.m, op.k, D) };
        ensure!(op.types.input.is_float(), Unsupported, "integers are not supported");
        ensure!(taps.spatial.iter().all(|tap| tap.len <= 9), Unsupported, "the filter is longer than 9");
        ensure!(taps.channel.len <= 16, Unsupported, "a group has more than 16 channels");
        op.check_dense_2d(pixels, taps)?;
        op.check_32_bit_offsets()?;

        taps.channel_innermost = false;
        *(if is_wgrad { &mut op.m } else { &mut op.k }) = taps;

        // From here on the coordinates count the pixels of x, without the inserted zeros.
        let phase = [0, 1].map(|dim| (-image.start[dim]).rem_euclid(upsample[dim] as isize) as usize);
        for dim in 0..2 {
            let start = (image.start[dim] + phase[dim] as isize) / upsample[dim] as isize;
            let shift = (start - image.start[dim]).wrapping_mul(taps.spatial[dim].strides[A]);
            (image.start[dim], op.origins[A]) = (start, op.origins[A].wrapping_add(shift));
        }
        op.image = Some(image);
        Ok(Self { op, is_wgrad, pixels, taps, image, upsample, phase, y })
    }

    /// The stride between an operand's channels, which is the groups' if a group has only one.
    fn channel_stride(&self, operand: usize) -> isize {
        let inner = if operand == A { self.taps.channel } else { self.op.n };
        if inner.len > 1 { inner.strides[operand] } else { self.op.batch.strides[operand] }
    }

    fn is_channels_last(&self) -> bool {
        self.channel_stride(A) == 1
    }

    /// For the weights, and for the tile of `y`.
    fn registers(&self, tile: ThreadTile) -> [usize; 2] {
        let outputs = tile.groups * tile.group_outputs * self.op.types.input.accumulator().size() / 4;
        [outputs * self.taps.size(), outputs * tile.size[0] * tile.size[1]]
    }

    /// The thread tiles that fit the registers, cheapest first.
    fn thread_tiles(&self) -> Vec<ThreadTile> {
        let Contraction { n, batch, .. } = self.op;
        // A thread takes 1, 2 or 4 groups, or else that many outputs of one group.
        let takes_groups = n.len == 1 && self.taps.channel.len == 1 && self.is_channels_last();
        let counts = [1, 2, 4].into_iter().filter(|&count| (if takes_groups { batch } else { n }).len % count == 0);
        let sizes: &[[usize; 2]] = match (self.pixels.spatial[1].len, self.is_channels_last()) {
            (1, _) => &[[8, 1], [4, 1]],
            // A strided tile of eight columns reads more of x than a thread can have in flight.
            (_, true) if !self.is_wgrad && self.pixels.spatial[0].step > 1 => &[[4, 4], [4, 2]],
            (_, true) => &[[8, 4], [4, 8], [4, 4], [8, 2], [4, 2]],
            (_, false) => &[[8, 4], [4, 8], [4, 4], [8, 2], [4, 2], [2, 8], [2, 4], [1, 8]],
        };
        let thread_tiles = counts.flat_map(|count| {
            let (groups, group_outputs) = if takes_groups { (count, 1) } else { (1, count) };
            sizes.iter().map(move |&size| ThreadTile { groups, group_outputs, size })
        });
        let fits = |&tile: &ThreadTile| {
            let [weights, y] = self.registers(tile);
            let has_room = weights <= WEIGHT_REGISTERS && y <= 64 && weights + y <= DATA_REGISTERS;
            has_room && tile.size[0].is_multiple_of(self.upsample[0])
        };
        let mut thread_tiles: Vec<_> = thread_tiles.filter(fits).collect();
        thread_tiles.sort_by_key(|&tile| self.instructions(tile));
        thread_tiles
    }

    /// The cost model: proportional to the instructions for all of one image's outputs.
    fn instructions(&self, tile: ThreadTile) -> usize {
        let x_len = |dim: usize| {
            let span = (tile.size[dim] - 1) * self.pixels.spatial[dim].step as usize + self.taps.spatial[dim].len;
            span.div_ceil(self.upsample[dim])
        };
        let ([vec_w, vec_c], channels) = (self.vector(A, tile), tile.groups * self.taps.channel.len);
        let x_loads = x_len(1) * (x_len(0).div_ceil(vec_w) + usize::from(vec_w > 1)) * channels / vec_c;
        let conversions = usize::from(self.op.types.input.size() == 2) * x_len(0) * x_len(1) * channels;
        let outputs = tile.groups * tile.group_outputs;
        let y_elements = outputs * tile.size[0] * tile.size[1];
        let y_accesses = y_elements / self.vector(self.y, tile).iter().product::<usize>();
        let products = y_elements * self.taps.size() / (self.upsample[0] * self.upsample[1]);
        let per_tile = 40 + products + 2 * y_elements + conversions + 6 * (x_loads + y_accesses);
        // Where a row of a planar tile is several vectors, each access of a warp takes only part of every sector.
        let (size, y_vec_w) = (self.op.types.input.size(), self.vector(self.y, tile)[0]);
        let wasted_sectors = if self.is_channels_last() { 0 } else { (tile.size[0] - y_vec_w) * size };
        let waste = y_accesses * wasted_sectors * if self.is_wgrad { 2 } else { 4 };
        (per_tile + waste) * self.tile_counts(tile).iter().product::<usize>() * 4 / outputs
    }

    /// A warp's instructions with the best thread tile, for all the outputs, if a tile fits.
    pub fn warp_instructions(&self) -> Option<f64> {
        let outputs = self.op.n.len * self.op.batch.len * self.pixels.channel.len;
        self.thread_tiles().first().map(|&tile| self.instructions(tile) as f64 * outputs as f64 / 128.0)
    }

    fn tile_counts(&self, tile: ThreadTile) -> [usize; 2] {
        [0, 1].map(|dim| self.pixels.spatial[dim].len.div_ceil(tile.size[dim]))
    }

    /// How many columns and how many channels one access to `x` or `y` covers. One of them is 1.
    fn vector(&self, operand: usize, tile: ThreadTile) -> [usize; 2] {
        let Contraction { n, batch, origins, aligned, types, .. } = self.op;
        let (plane, inner) =
            if operand == A { (self.taps, self.taps.channel.len) } else { (self.pixels, tile.group_outputs) };
        let [w, h] = [0, 1].map(|dim| plane.spatial[dim].strides[operand]);
        let (image_stride, channel_stride) = (self.pixels.channel.strides[operand], self.channel_stride(operand));
        let width = |steps: &[isize]| {
            let steps = steps.iter().chain([&h, &image_stride]).map(|step| step.unsigned_abs());
            vector_width(aligned, types.input.size(), steps)
        };
        let group = batch.strides[operand];
        if channel_stride == 1 {
            let next_thread = if batch.len > 1 { group * tile.groups as isize } else { 0 };
            return [1, width(&[origins[operand], w, next_thread, (tile.groups * inner) as isize])];
        }
        let (len, first, next_tile) = match operand {
            A => (self.image.lens[0], self.image.start[0], tile.size[0] / self.upsample[0]),
            _ => (plane.spatial[0].len, 0, tile.size[0]),
        };
        let steps =
            [origins[operand] - first, group, channel_stride, n.strides[operand], len as isize, next_tile as isize];
        [if w == 1 { width(&steps) } else { 1 }, 1]
    }

    /// The threads along the channels, a block's share of them, and the most that it may have.
    fn lanes(&self, tile: ThreadTile) -> [usize; 3] {
        let Contraction { n, batch, .. } = self.op;
        let channel_threads = n.len * batch.len / (tile.groups * tile.group_outputs);
        // In a planar layout the lanes of a block are the threads that read the same x.
        let (sharing, max_lanes) =
            if self.is_channels_last() { (channel_threads, MAX_LANES) } else { (n.len / tile.group_outputs, 2) };
        let useful_threads = |lanes: &usize| (THREADS / lanes * lanes * lanes.min(&16), *lanes);
        let lanes = (1..=max_lanes).filter(|lanes| sharing % lanes == 0).max_by_key(useful_threads).unwrap_or(1);
        [channel_threads, lanes, max_lanes]
    }

    /// With the best thread tile. They must divide the channels, so a prime count leaves one.
    pub fn best_lanes(&self) -> Option<usize> {
        self.thread_tiles().first().map(|&tile| self.lanes(tile)[1])
    }

    /// Uses the thread tile that the cost model ranks at `rank`, where 0 is the best.
    pub fn plan(&self, gpu: &'static Gpu, rank: usize) -> Result<Launcher> {
        let tile = self.thread_tiles().get(rank).copied();
        let tile = tile.ok_or_else(|| error!(Unsupported, "a group's weights do not fit a thread's registers"))?;
        let [channel_threads, lanes, max_lanes] = self.lanes(tile);
        let (channel_blocks, slots) = (channel_threads / lanes, THREADS / lanes);

        let [w, h] = self.tile_counts(tile);
        let y_tiles = w * h * self.pixels.channel.len;
        let blocks_per_sm = match self.registers(tile).iter().sum() {
            ..=48 => 5,
            49..=84 => 4,
            85..=116 => 3,
            _ => 2,
        };
        // Loading or reducing the weights costs a block about as much as one tile for each thread.
        let capacity = gpu.sm_count() * blocks_per_sm;
        let cost = |each: &usize| (channel_blocks * each).div_ceil(capacity) * (y_tiles.div_ceil(each * slots) + 1);
        let choices = (1..=8).map(|waves| (waves * capacity / channel_blocks).clamp(1, y_tiles.div_ceil(slots)));
        let (mut tile_blocks, mut schedule) = (choices.min_by_key(cost).unwrap_or(1), Schedule::new(1, 1, 1));
        if self.is_wgrad {
            schedule = Schedule { max_splits: tile_blocks, ..schedule }.split_for_accuracy(&self.op, slots);
            tile_blocks = schedule.splits(&self.op);
        }

        let has_partial_tiles = (0..2).any(|dim| !self.pixels.spatial[dim].len.is_multiple_of(tile.size[dim]));
        let kernel = SOURCE
            .with_threads(THREADS)
            .constants(["BLOCKS", "MAX_LANES"], [blocks_per_sm, max_lanes])
            .constants(["WGRAD", "HAS_PARTIAL_TILES"], [self.is_wgrad, self.is_wgrad && has_partial_tiles])
            .constant("GROUPS", tile.groups)
            .constants(["GROUP_INPUTS", "GROUP_OUTPUTS"], [self.taps.channel.len, tile.group_outputs])
            .constants(["FILTER_W", "FILTER_H"], [0, 1].map(|dim| self.taps.spatial[dim].len))
            .constants(["STRIDE_W", "STRIDE_H"], [0, 1].map(|dim| self.pixels.spatial[dim].step))
            .constants(["TILE_W", "TILE_H"], tile.size)
            .constants(["UPSAMPLE_W", "UPSAMPLE_H"], self.upsample)
            .constants(["PHASE_W", "PHASE_H"], self.phase)
            .constants(["X_VEC_W", "X_VEC_C"], self.vector(A, tile))
            .constants(["Y_VEC_W", "Y_VEC_C"], self.vector(self.y, tile))
            .constant("X_SHIFT", self.image.start[0].rem_euclid(self.vector(A, tile)[0] as isize));
        let blocks = channel_blocks * tile_blocks;
        let [lanes, channel_blocks, tiles_w, tiles_h] = [lanes, channel_blocks, w, h].map(Divisor::new);
        let extra = Extra { lanes, channel_blocks, tiles_w, tiles_h, y_tiles, tile_blocks };
        self.op.launcher(gpu, kernel, schedule, blocks, extra)
    }
}
