//! What a tiling makes the GPU do, for the cost model.

use super::problem::{AXES, BOX};
use super::tiling::{LAST, Tiling};
use crate::conv::cost::Unit::{Dram, L2, Loads, Math, Serial};
use crate::conv::cost::{Term, flag, transfer_time};
use crate::runtime::Gpu;

impl Tiling<'_> {
    /// The mean count of the taps along an axis that a box does not skip, from a few boxes.
    fn live_taps(&self, dim: usize) -> f64 {
        let ((axis, len), boxes) = (self.axes[dim], self.boxes_along(dim));
        let (taps, dilation, samples) = (axis.phase_taps() as isize, axis.dilation as isize, boxes.min(8));
        let live = |sample: usize| {
            let corner = ((2 * sample + 1) * boxes / (2 * samples) * len * axis.stride) as isize;
            let start = match self.problem.is_dgrad() {
                true => corner + (axis.pad / axis.phases) as isize - (taps - 1) * dilation,
                false => corner - axis.pad as isize,
            };
            let within = |distance: isize| (distance.max(0) + dilation - 1) / dilation;
            (within(axis.lens[0] as isize - start).min(taps) - within(-start - ((len - 1) * axis.stride) as isize))
                .max(0)
        };
        let share = if taps == 1 {
            1.0
        } else {
            (0..samples).map(live).sum::<isize>() as f64 / (samples as isize * taps) as f64
        };
        share * axis.taps as f64 / axis.phases as f64
    }

    /// Counts for the busiest SM.
    pub fn counts(&self, gpu: &Gpu) -> [Term; 44] {
        let (problem, shape, sms, is_wgrad) =
            (self.problem, self.shape, gpu.sm_count() as f64, self.problem.is_wgrad());
        let (items, splits) = (self.items().div_ceil(gpu.sm_count()) as f64, self.splits as f64);
        let [input_stage, other_stage] = self.stage_bytes().map(|bytes| bytes as f64);
        // Steps of the pipeline, copies of the input, and wgmmas along K.
        let (steps, copies, k_steps) = if is_wgrad {
            let steps = items * self.boxes().div_ceil(self.splits) as f64;
            (steps, steps, steps * self.rows().div_ceil(16) as f64)
        } else {
            let share = (self.planes().div_ceil(self.splits) as f64) / self.planes() as f64;
            let taps = items * share * (0..AXES).map(|dim| self.live_taps(dim)).product::<f64>();
            let (steps, last) = (taps * problem.chunks() as f64, self.live_taps(LAST).max(1.0));
            (steps, steps * (last / self.run as f64).ceil() / last, taps * problem.channels[0].div_ceil(16) as f64)
        };
        let wgmmas = k_steps * (self.tile_channels() / BOX) as f64;
        let [input_fill, output_fill] = problem.channels.map(|len| len as f64 / len.next_multiple_of(BOX) as f64);
        let busy = (self.items() as f64 / items / sms).min(1.0);
        let tile =
            (if is_wgrad { shape.columns } else { self.rows() } * self.tile_channels().min(problem.channels[1])) as f64;
        let (boxed, staged) = (tile * flag(self.stores_boxes), tile * flag(!self.stores_boxes));
        let (reduces, is_scalar) = (flag(self.reduces()), flag(problem.store_width() <= 1));
        // Consumers that take turns hide each other's stores.
        let exposed = if self.consumers > 1 { items } else { 1.0 };
        let [first, second, result] =
            problem.operands.map(|tensor| transfer_time(gpu, (2 * tensor.elements().min(tensor.span())) as f64));
        let is_planar = problem.store_width() == 0 && !is_wgrad;
        // The sectors that an element's store touches. Adjacent threads lie along the box's first axis that has length.
        let inner = self.axes.iter().find(|axis| axis.1 > 1).filter(|axis| axis.0.strides[1] == 1);
        let sectors =
            flag(is_planar) * inner.map_or(1.0, |&(axis, len)| (axis.phases as f64 / 16.0 + 1.0 / len as f64).min(1.0));
        // A row of a box that straddles two lines of the cache is two requests.
        let [input_straddles, other_straddles] = [usize::from(is_wgrad), usize::from(!is_wgrad)].map(|at| {
            let (tensor, len) = (&problem.operands[at], problem.operands[at].lens()[1]);
            flag(tensor.strides().iter().any(|stride| *stride > 1 && !stride.is_multiple_of(BOX)))
                * (len.min(BOX) as f64 / BOX as f64)
        });
        let copied = transfer_time(gpu, problem.copied_bytes.iter().sum::<usize>() as f64);
        // A dgrad's phases differ in their taps, which an SM with few items does not average out.
        let phases = problem.axes.iter().fold(1, |all, axis| axis.phases.saturating_mul(all));
        let longest_phase = problem
            .axes
            .iter()
            .map(|axis| (axis.phase_taps() * axis.phases) as f64 / axis.taps as f64)
            .product::<f64>();
        let partials = splits * self.partials().elements() as f64 / sms;
        [
            (Serial, 1.0),
            (Serial, reduces),
            (Serial, flag(problem.pads_dy)),
            (Serial, problem.copied_bytes.iter().filter(|&&bytes| bytes > 0).count() as f64),
            (Serial, copied),
            (Serial, copied * flag(problem.store_width() > 0 && problem.copied_bytes[2] == 0)),
            (Serial, reduces * partials * flag(is_scalar > 0.0 && !is_wgrad)),
            (Serial, reduces * partials),
            (Serial, reduces * is_scalar * flag(is_wgrad) * self.partials().elements() as f64 / sms),
            (Serial, exposed * staged),
            (Serial, exposed * tile * is_scalar * (1.0 - reduces)),
            (Serial, exposed),
            (Serial, input_stage + other_stage),
            (Math, wgmmas * shape.columns as f64),
            (Math, wgmmas),
            (Math, steps * flag(self.consumers == 1)),
            (Math, items * staged),
            (Math, items * tile * sectors),
            (Math, items * tile * is_scalar * (1.0 - reduces)),
            (Math, steps * flag(is_wgrad && self.masks() != 0) * self.inner_rows() as f64),
            (Loads, copies * input_stage),
            (Loads, steps * other_stage),
            (Loads, copies * input_stage * flag(problem.channels[0] < BOX)),
            (Loads, copies * input_stage * input_straddles + steps * other_stage * other_straddles),
            (Loads, steps * other_stage * flag(is_wgrad)),
            (Loads, steps / (self.stages[1].min(self.stages[0] * self.run) - 1) as f64),
            (Loads, items),
            (L2, busy * (copies * input_stage * input_fill + steps * other_stage * output_fill)),
            (L2, items * tile * sectors),
            (Dram, first + second),
            (Dram, result),
            (Dram, result * flag(is_planar) * (problem.axes[0].phases - 1) as f64),
            (Serial, exposed * boxed),
            (Math, items * boxed),
            (Loads, items * boxed),
            (Serial, transfer_time(gpu, problem.copied_bytes[2] as f64)),
            (L2, reduces * self.partials().elements() as f64 / sms * flag(is_wgrad && problem.store_width() == 0)),
            (Math, wgmmas * shape.columns as f64 * (longest_phase - 1.0) / items),
            (Loads, steps * (input_stage + other_stage) * (longest_phase - 1.0) / items),
            (Math, items * flag(phases > 1)),
            (Dram, result * flag(phases > 1 && !is_planar)),
            (Dram, result * flag(sectors >= 1.0)),
            // Threads that have no channel still loop over the pixels.
            (Math, items * (self.rows() * shape.frags) as f64 * flag(problem.store_width() == 1) * (1.0 - reduces)),
            (Serial, exposed * tile * flag(is_wgrad) * (1.0 - reduces)),
        ]
    }
}
