//! The tilings of the staged depthwise kernels, and what each makes the GPU do. `tile.h` defines the terms.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::Task;
use anyroc_core::tensor::Tensor;

use crate::arch::SM_REGISTERS;
use crate::conv::cost::Unit::{Dram, L2, Loads, Math, Serial};
use crate::conv::cost::{Term, flag, transfer_time};
use crate::conv::dgrad_fixup::pads_dy;
use crate::conv::reduce::{MAX_SPLITS, Partials};
use crate::conv::staging::{PER_VECTOR, store_width};
use crate::runtime::Gpu;
use crate::summation::MAX_ROUNDINGS;

/// A thread's, for each of its two channels.
const MAX_WEIGHTS: usize = 49;
const MAX_BLOCKS: usize = 5;
const THREAD_REGISTERS: usize = 255;

/// A block's channels and its slots.
const BLOCK_SHAPES: [[usize; 2]; 3] = [[32, 8], [48, 8], [64, 4]];

/// Pairs are the width and the height.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub task: &'a Task<Convolution>,
    /// `x` and `y`.
    pub images: [&'a Tensor; 2],
    pub filter: [usize; 2],
    pub stride: usize,
    pub upsample: usize,
    /// Where the first tap of the first pixel lies in the upsampled `x`.
    pub starts: [isize; 2],
}

impl<'a> Problem<'a> {
    pub fn new(task: &'a Task<Convolution>) -> Result<Self> {
        let (group, filter, stride) =
            (task.group_inputs(), [2, 1].map(|dim| task.filter()[dim]), task.windows[2].stride);
        let is_narrow = task.groups > 1 && group == task.group_outputs() && [1, 2, 4].contains(&group);
        ensure!(is_narrow, Unsupported, "the groups do not have 1, 2 or 4 channels on both sides");
        let has_vectors = [&task.x, &task.y].iter().all(|image| store_width(image, task.aligned) == PER_VECTOR);
        ensure!(
            task.x.data_type.size() == 2 && has_vectors,
            Unsupported,
            "the channels are not vectors of a half type"
        );
        ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
        ensure!(filter[0] * filter[1] * group <= MAX_WEIGHTS, Unsupported, "the weights do not fit the registers");
        let is_usual = (1..3).all(|dim| {
            let (window, taps) = (task.windows[dim], task.filter()[dim]);
            window.stride == stride && (window.dilation == 1 || taps == 1) && (stride..=16).contains(&taps)
        });
        ensure!(task.is_2d() && stride <= 2 && is_usual, Unsupported, "it has no kernel for such windows");
        let counts = [&task.x, &task.w, &task.y].map(|tensor| tensor.span().max(tensor.elements()));
        let is_small = counts.into_iter().chain(task.windows.map(|window| window.pad)).all(|count| count < 1 << 30);
        ensure!(is_small, Unsupported, "an offset is too large");
        let pads = [2, 1].map(|dim| task.windows[dim].pad as isize);
        Ok(match task.direction {
            Direction::BackwardData => {
                let starts = [0, 1].map(|dim| pads[dim] + 1 - filter[dim] as isize);
                Self { task, images: [&task.y, &task.x], filter, stride: 1, upsample: stride, starts }
            }
            _ => Self { task, images: [&task.x, &task.y], filter, stride, upsample: 1, starts: pads.map(|pad| -pad) },
        })
    }

    pub fn is_wgrad(&self) -> bool {
        self.task.direction == Direction::BackwardWeights
    }

    pub fn phases(&self) -> [usize; 2] {
        self.starts.map(|start| (-start).rem_euclid(self.upsample as isize) as usize)
    }

    /// The pixels of `x` under so many of `y`.
    pub fn patch(&self, lens: [usize; 2]) -> [usize; 2] {
        [0, 1]
            .map(|dim| ((lens[dim] - 1) * self.stride + self.filter[dim] - 1 - self.phases()[dim]) / self.upsample + 1)
    }

    fn weights(&self) -> usize {
        self.filter[0] * self.filter[1] * self.task.group_inputs()
    }

    fn tiles(&self) -> &'static [[usize; 2]] {
        match (self.stride, self.upsample) {
            (2, _) => &[[7, 2], [4, 2]],
            (_, 2) => &[[8, 4], [14, 2]],
            _ => &[[7, 4], [8, 4], [7, 2]],
        }
    }

    /// Gives `visit` each candidate.
    pub fn for_each_tiling(self, gpu: &Gpu, mut visit: impl FnMut(Tiling<'a>)) {
        for (&tile, [channels, all]) in self.tiles().iter().flat_map(|tile| BLOCK_SHAPES.map(|shape| (tile, shape))) {
            for (across, down) in (0..=all.ilog2()).flat_map(|a| (0..=all.ilog2() - a).map(move |d| (1 << a, 1 << d))) {
                let slots = [across, down, all / across / down];
                let whole = Tiling { problem: self, tile, channels, slots, parts: 1 };
                let resident = whole.resident_blocks(gpu) * gpu.sm_count();
                // A wgrad's accumulators round once for each pixel.
                let least = if self.is_wgrad() { whole.items().div_ceil(MAX_ROUNDINGS / tile[0] / tile[1]) } else { 1 };
                let waves = (least * whole.channel_runs()).div_ceil(resident.max(1));
                let parts = (waves * resident / whole.channel_runs()).clamp(least, whole.items());
                let has_room = || {
                    let partials = Partials::by_tap(&self.task.w).filter(|_| parts <= MAX_SPLITS);
                    partials.is_some_and(|each| parts * each.elements() < gpu.kept_scratch_bytes() / 4)
                };
                if resident > 0 && (!self.is_wgrad() || has_room()) {
                    visit(Tiling { parts, ..whole });
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    pub problem: Problem<'a>,
    pub tile: [usize; 2],
    /// Of a block.
    pub channels: usize,
    /// A block's tiles along the width, the height and the images.
    pub slots: [usize; 3],
    /// The blocks that share the boxes of the same channels.
    pub parts: usize,
}

impl Tiling<'_> {
    pub fn threads(&self) -> usize {
        self.channels / 2 * self.slots.iter().product::<usize>()
    }

    pub fn channel_runs(&self) -> usize {
        self.problem.task.x.lens()[1].div_ceil(self.channels)
    }

    /// In `x` and in `y`.
    pub fn box_lens(&self) -> [[usize; 2]; 2] {
        let lens = [0, 1].map(|dim| self.slots[dim] * self.tile[dim]);
        [self.problem.patch(lens), lens]
    }

    /// The same.
    pub fn box_pixels(&self) -> [usize; 2] {
        self.box_lens().map(|[width, height]| width * height * self.slots[2])
    }

    /// The pieces of a column with which a thread spends the fewest instructions on a box of `x` or `y`, and those.
    pub fn copy(&self, side: usize) -> (usize, usize) {
        let ([width, height], at_once) = (self.box_lens()[side], self.threads() * PER_VECTOR / self.channels);
        let instructions =
            |pieces: usize| (width * pieces * self.slots[2]).div_ceil(at_once) * (30 + 11 * height.div_ceil(pieces));
        (1..=height).map(|pieces| (pieces, instructions(pieces))).min_by_key(|each| each.1).unwrap_or((1, 0))
    }

    pub fn boxes(&self) -> [usize; 2] {
        [0, 1].map(|dim| self.problem.images[1].lens()[4 - dim].div_ceil(self.box_lens()[1][dim]))
    }

    pub fn items(&self) -> usize {
        self.boxes().iter().product::<usize>() * self.problem.task.batch().div_ceil(self.slots[2])
    }

    pub fn is_ragged(&self) -> bool {
        self.problem.is_wgrad() && !self.problem.images[1].lens()[4].is_multiple_of(self.tile[0])
    }

    pub fn stage_bytes(&self) -> usize {
        let [x, y] = self.box_pixels();
        (x + if self.problem.is_wgrad() { y } else { 0 }) * 2 * self.channels
    }

    /// A wgrad reuses the stages for each thread's sums.
    pub fn shared_bytes(&self) -> usize {
        let sums = if self.problem.is_wgrad() { 2 * self.problem.weights() * self.threads() } else { 0 };
        (2 * self.stage_bytes()).max(sums * size_of::<f32>())
    }

    /// What the registers allow an SM, or 0 if a thread has too few.
    pub fn max_blocks(&self) -> usize {
        let row = self.problem.patch(self.tile)[0] * self.problem.task.group_inputs().max(2);
        let registers = 2 * (self.problem.weights() + self.tile[0] * self.tile[1]) + row + 28;
        if registers > THREAD_REGISTERS { 0 } else { (SM_REGISTERS / (registers * self.threads())).min(MAX_BLOCKS) }
    }

    fn resident_blocks(&self, gpu: &Gpu) -> usize {
        self.max_blocks().min(gpu.properties.max_shared_bytes_per_block / (self.shared_bytes() + 1024))
    }

    /// Counts for the busiest SM.
    pub fn counts(&self, gpu: &Gpu) -> [Term; 17] {
        let (problem, task, is_wgrad) = (self.problem, self.problem.task, flag(self.problem.is_wgrad()));
        let blocks = (self.parts * self.channel_runs()).div_ceil(gpu.sm_count());
        let (waves, rounds) =
            (blocks.div_ceil(self.resident_blocks(gpu)) as f64, self.items().div_ceil(self.parts) as f64);
        let (items, warps) = (blocks as f64 * rounds, (self.threads() / 32) as f64);
        let (pixels, patch) = ((self.tile[0] * self.tile[1]) as f64, problem.patch(self.tile));
        let products = pixels * (2 * problem.weights()) as f64 / problem.upsample.pow(2) as f64;
        let loads = (patch[0] * patch[1] * (1 + task.group_inputs().max(2))) as f64;
        let [x, y] = problem.images.map(|image| transfer_time(gpu, (2 * image.elements()) as f64));
        let copies = self.copy(0).1 as f64 + self.copy(1).1 as f64 * is_wgrad;
        // An SM has four schedulers, which few warps load unevenly.
        let resident = blocks.min(self.resident_blocks(gpu)) * self.threads() / 32;
        let warps = warps * resident.next_multiple_of(4) as f64 / resident as f64;
        // Pieces that are not whole lines of the cache cost more.
        let straddles = flag(self.channels != 64 || !task.x.lens()[1].is_multiple_of(64));
        [
            (Serial, 1.0),
            (Serial, is_wgrad),
            (Serial, flag(pads_dy(task))),
            (Serial, waves * problem.weights() as f64),
            (Serial, self.stage_bytes() as f64 * blocks as f64),
            (Math, items * warps * products),
            (Math, items * warps * products * flag(self.is_ragged())),
            (Math, items * warps * loads),
            (Math, items * warps * pixels),
            (Math, items * warps * copies),
            (Loads, waves * rounds),
            (Loads, waves * rounds * (products + loads)),
            (Loads, waves * rounds * copies),
            (L2, items * self.stage_bytes() as f64),
            (Dram, x + y * is_wgrad),
            (Dram, y * (1.0 - is_wgrad)),
            (Dram, (x + y) * straddles),
        ]
    }
}
