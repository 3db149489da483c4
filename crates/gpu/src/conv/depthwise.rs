//! The kernel for convolutions whose groups have a few input channels.

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};
use bytemuck::{Pod, Zeroable};

use crate::contraction::{A, B, Contraction, D, Job, Schedule, Space, Window};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::tile::{Divisor, vector_width};

const SOURCE: Source = Source::new("stencil", "conv/depthwise.hip");
const THREADS: usize = 128;
const MAX_LANES: usize = 48;

/// The registers that a thread may fill with weights, and with weights and its patch of `y` together.
const WEIGHT_REGISTERS: usize = 100;
const HELD_REGISTERS: usize = 164;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extra {
    lanes: Divisor,
    lane_blocks: Divisor,
    patches_across: Divisor,
    patches_down: Divisor,
    patches: usize,
    parts: usize,
}

/// A convolution's contraction, with taps that go forward through `x`.
struct Stencil {
    contraction: Contraction,
    finds_weights: bool,
    pixels: Space,
    taps: Space,
    window: Window,
    spread: [usize; 2],
    /// How many zeros come before the first pixel of `x` that a patch meets.
    lead: [usize; 2],
    /// The operand that `y` is.
    y: usize,
}

/// What one thread works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Share {
    groups: usize,
    group_outputs: usize,
    /// Across and down.
    patch: [usize; 2],
}

/// What the contraction is to its convolution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The rows are pixels. The window holds those of `A` this far apart, across and down, with zeros between.
    Image { spread: [usize; 2] },
    /// The rows are the taps.
    Weights,
}

impl Role {
    pub const FORWARD: Self = Self::Image { spread: [1; 2] };
}

/// The job with the thread's share that comes in place `rank`.
pub fn job(gpu: &'static Gpu, contraction: &Contraction, role: Role, rank: usize) -> Result<Job> {
    let stencil = Stencil::new(contraction, role)?;
    let share = stencil.shares().get(rank).copied();
    stencil.job(gpu, share.ok_or_else(|| error!(Unsupported, "a thread's registers do not hold a group's weights"))?)
}

impl Stencil {
    fn new(contraction: &Contraction, role: Role) -> Result<Self> {
        let (finds_weights, spread) = if let Role::Image { spread } = role { (false, spread) } else { (true, [1; 2]) };
        let mut contraction = contraction.with_forward_taps();
        let mut window = contraction.window.ok_or_else(|| error!(Unsupported, "it is no convolution"))?;
        let y = if finds_weights { B } else { D };
        let (pixels, mut taps) =
            if finds_weights { (contraction.depth, contraction.rows) } else { (contraction.rows, contraction.depth) };
        ensure!(contraction.types.input.is_float(), Unsupported, "the tensors hold integers");
        ensure!(taps.spatial.iter().all(|tap| tap.len <= 9), Unsupported, "the filter is longer than 9");
        ensure!(taps.channel.len <= 16, Unsupported, "a group has more than 16 channels");
        ensure!(contraction.is_planar(), Unsupported, "it has three dimensions");
        ensure!(contraction.has_small_offsets(), Unsupported, "an offset needs more than 29 bits");
        let is_dense = (0..2).all(|dim| taps.spatial[dim].step == 1 && pixels.spatial[dim].step <= 2);
        ensure!(is_dense, Unsupported, "it is dilated, or has a stride above 2");

        taps.channel_first = false;
        *(if finds_weights { &mut contraction.rows } else { &mut contraction.depth }) = taps;

        // From here on the window counts the pixels of x, without the zeros.
        let lead = [0, 1].map(|dim| (-window.start[dim]).rem_euclid(spread[dim] as isize) as usize);
        for dim in 0..2 {
            let start = (window.start[dim] + lead[dim] as isize) / spread[dim] as isize;
            let shift = (start - window.start[dim]).wrapping_mul(taps.spatial[dim].strides[A]);
            (window.start[dim], contraction.origins[A]) = (start, contraction.origins[A].wrapping_add(shift));
        }
        contraction.window = Some(window);
        Ok(Self { contraction, finds_weights, pixels, taps, window, spread, lead, y })
    }

    /// The stride between an operand's channels, of which a group has `space.channel.len`.
    fn channel_stride(&self, operand: usize) -> isize {
        let inner = if operand == A { self.taps.channel } else { self.contraction.columns };
        if inner.len > 1 { inner.strides[operand] } else { self.contraction.batch.strides[operand] }
    }

    fn is_channels_last(&self) -> bool {
        self.channel_stride(A) == 1
    }

    fn registers(&self, share: Share) -> [usize; 2] {
        let outputs = share.groups * share.group_outputs * self.contraction.types.input.accumulator().size() / 4;
        [outputs * self.taps.size(), outputs * share.patch[0] * share.patch[1]]
    }

    /// Those that fit the registers, by the instructions that they spend on each output.
    fn shares(&self) -> Vec<Share> {
        let Contraction { columns, batch, .. } = self.contraction;
        let is_depthwise = columns.len == 1 && self.taps.channel.len == 1;
        let counts = |len: usize| [1, 2, 4].into_iter().filter(move |count| len.is_multiple_of(*count));
        let channels: Vec<_> = if is_depthwise && self.is_channels_last() {
            counts(batch.len).map(|groups| (groups, 1)).collect()
        } else {
            counts(columns.len).map(|outputs| (1, outputs)).collect()
        };
        let patches: &[[usize; 2]] = match (self.pixels.spatial[1].len, self.is_channels_last()) {
            (1, _) => &[[8, 1], [4, 1]],
            (_, true) => &[[8, 4], [4, 8], [4, 4], [8, 2], [4, 2]],
            (_, false) => &[[8, 4], [4, 8], [4, 4], [8, 2], [4, 2], [2, 8], [2, 4], [1, 8]],
        };
        let shares = channels.iter().flat_map(|&(groups, group_outputs)| {
            patches.iter().map(move |&patch| Share { groups, group_outputs, patch })
        });
        let fits = |&share: &Share| {
            let [weights, patch] = self.registers(share);
            share.patch[0].is_multiple_of(self.spread[0])
                && weights <= WEIGHT_REGISTERS
                && patch <= 64
                && weights + patch <= HELD_REGISTERS
        };
        let mut shares: Vec<_> = shares.filter(fits).collect();
        shares.sort_by_key(|&share| self.instructions(share));
        shares
    }

    /// For all of one image's output channels.
    fn instructions(&self, share: Share) -> usize {
        let x_len = |dim: usize| {
            let places = (share.patch[dim] - 1) * self.pixels.spatial[dim].step as usize + self.taps.spatial[dim].len;
            places.div_ceil(self.spread[dim])
        };
        let ([wide, deep], channels) = (self.vector(A, share), share.groups * self.taps.channel.len);
        let x_loads = x_len(1) * (x_len(0).div_ceil(wide) + usize::from(wide > 1)) * channels / deep;
        let conversions = usize::from(self.contraction.types.input.size() == 2) * x_len(0) * x_len(1) * channels;
        let outputs = share.groups * share.group_outputs;
        let patch = outputs * share.patch[0] * share.patch[1];
        let y_accesses = patch / self.vector(self.y, share).iter().product::<usize>();
        let products = patch * self.taps.size() / (self.spread[0] * self.spread[1]);
        let a_patch = 40 + products + 2 * patch + conversions + 6 * (x_loads + y_accesses);
        // Where a row of a planar patch is several vectors, each access of a wave takes only part of every sector.
        let (size, y_wide) = (self.contraction.types.input.size(), self.vector(self.y, share)[0]);
        let wasted_sectors = if self.is_channels_last() { 0 } else { (share.patch[0] - y_wide) * size };
        let waste = y_accesses * wasted_sectors * if self.finds_weights { 2 } else { 4 };
        (a_patch + waste) * self.patch_counts(share).iter().product::<usize>() * 4 / outputs
    }

    fn patch_counts(&self, share: Share) -> [usize; 2] {
        [0, 1].map(|dim| self.pixels.spatial[dim].len.div_ceil(share.patch[dim]))
    }

    /// How many columns and how many channels one access to `x` or `y` covers. One of them is 1.
    fn vector(&self, operand: usize, share: Share) -> [usize; 2] {
        let Contraction { columns, batch, origins, aligned, types, .. } = self.contraction;
        let (plane, inner) =
            if operand == A { (self.taps, self.taps.channel.len) } else { (self.pixels, share.group_outputs) };
        let ([across, down], image) =
            ([0, 1].map(|dim| plane.spatial[dim].strides[operand]), self.pixels.channel.strides[operand]);
        let width = |steps: &[isize]| {
            vector_width(
                aligned,
                types.input.size(),
                steps.iter().chain([&down, &image]).map(|step| step.unsigned_abs()),
            )
        };
        let group = batch.strides[operand];
        if self.channel_stride(operand) == 1 {
            let next_thread = if batch.len > 1 { group * share.groups as isize } else { 0 };
            return [1, width(&[origins[operand], across, next_thread, (share.groups * inner) as isize])];
        }
        let (len, first, next_patch) = match operand {
            A => (self.window.lens[0], self.window.start[0], share.patch[0] / self.spread[0]),
            _ => (plane.spatial[0].len, 0, share.patch[0]),
        };
        let steps = [
            origins[operand] - first,
            group,
            self.channel_stride(operand),
            columns.strides[operand],
            len as isize,
            next_patch as isize,
        ];
        [if across == 1 { width(&steps) } else { 1 }, 1]
    }

    fn job(&self, gpu: &'static Gpu, share: Share) -> Result<Job> {
        let Contraction { columns, batch, .. } = self.contraction;
        let threads_across = columns.len * batch.len / (share.groups * share.group_outputs);
        // In a planar layout the lanes of a block are the threads that read the same x.
        let (sharing, most) =
            if self.is_channels_last() { (threads_across, MAX_LANES) } else { (columns.len / share.group_outputs, 2) };
        let useful_threads = |lanes: &usize| (THREADS / lanes * lanes * lanes.min(&16), *lanes);
        let lanes = (1..=most).filter(|lanes| sharing.is_multiple_of(*lanes)).max_by_key(useful_threads).unwrap_or(1);
        let (lane_blocks, slots) = (threads_across / lanes, THREADS / lanes);

        let [across, down] = self.patch_counts(share);
        let patches = across * down * self.pixels.channel.len;
        let blocks_a_processor = match self.registers(share).iter().sum() {
            ..=48 => 5,
            49..=84 => 4,
            85..=116 => 3,
            _ => 2,
        };
        // Fetching or adding up the weights costs a block about as much as one round of patches.
        let capacity = gpu.sm_count() * blocks_a_processor;
        let cost = |parts: &usize| (lane_blocks * parts).div_ceil(capacity) * (patches.div_ceil(parts * slots) + 1);
        let filling = (1..=8).map(|waves| (waves * capacity / lane_blocks).clamp(1, patches.div_ceil(slots)));
        let wanted_parts = filling.min_by_key(cost).unwrap_or(1);
        let schedule = match self.finds_weights {
            true => Schedule { splits: wanted_parts, ..Schedule::whole(1, 1, 1) }.accurate(&self.contraction, slots),
            false => Schedule::whole(1, 1, 1),
        };
        let parts = if self.finds_weights { schedule.parts(&self.contraction).0 } else { wanted_parts };

        let ([x_wide, x_deep], [y_wide, y_deep]) = (self.vector(A, share), self.vector(self.y, share));
        let member = SOURCE
            .with_threads(THREADS)
            .define("BLOCKS", blocks_a_processor)
            .define("MAX_LANES", most)
            .define("FINDS_WEIGHTS", self.finds_weights)
            .define("GROUPS", share.groups)
            .define("GROUP_INPUTS", self.taps.channel.len)
            .define("GROUP_OUTPUTS", share.group_outputs)
            .define("FILTER_WIDTH", self.taps.spatial[0].len)
            .define("FILTER_HEIGHT", self.taps.spatial[1].len)
            .define("STRIDE_ACROSS", self.pixels.spatial[0].step)
            .define("STRIDE_DOWN", self.pixels.spatial[1].step)
            .define("SPREAD_ACROSS", self.spread[0])
            .define("SPREAD_DOWN", self.spread[1])
            .define("LEAD_ACROSS", self.lead[0])
            .define("LEAD_DOWN", self.lead[1])
            .define("TILE_WIDTH", share.patch[0])
            .define("TILE_HEIGHT", share.patch[1])
            .define(
                "IS_RAGGED",
                self.finds_weights && (0..2).any(|dim| !self.pixels.spatial[dim].len.is_multiple_of(share.patch[dim])),
            )
            .define("SKEW", self.window.start[0].rem_euclid(x_wide as isize))
            .define("X_WIDE", x_wide)
            .define("X_DEEP", x_deep)
            .define("Y_WIDE", y_wide)
            .define("Y_DEEP", y_deep);
        let [lanes, lane_divisor, patches_across, patches_down] = [lanes, lane_blocks, across, down].map(Divisor::new);
        let extra = Extra { lanes, lane_blocks: lane_divisor, patches_across, patches_down, patches, parts };
        self.contraction.job(gpu, member, schedule, lane_blocks * parts, extra)
    }
}
