//! A model of the direct kernels' time with each tiling.

use std::array::from_fn;

use super::problem::Problem;
use super::tiling::{THREADS, Tiling};
use crate::conv::cost::Unit::{Dram, L2, Loads, Math, Serial};
use crate::conv::cost::{Term, flag, transfer_time};
use crate::runtime::Gpu;

/// About how many 128-byte lines and 32-byte sectors one access of a warp touches, in `x` and in `y`.
pub type Footprints = [[f64; 2]; 2];

impl Problem {
    pub fn footprints(&self, tiling: &Tiling) -> Footprints {
        let (Tiling { window, outputs, lanes, .. }, threads) = (*tiling, tiling.window.threads(self));
        let (chunks, inputs) = (self.y.count.div_ceil(outputs.count), if self.is_wgrad { self.x.count } else { 1 });
        let (along, size) = (window.order[0], self.element_size());
        let offsets: [[usize; 2]; 32] = from_fn(|thread| {
            let (lane, mut slot) = if self.is_planar { (0, thread) } else { (thread % lanes, thread / lanes) };
            let group = if outputs.is_depthwise { lane * outputs.count } else { lane / inputs / chunks };
            let mut x = (group * self.x.count + lane % inputs) * self.x.stride;
            let mut y = (group * self.y.count + lane / inputs % chunks * outputs.count) * self.y.stride;
            for (dim, axis) in self.axes.iter().enumerate() {
                let (index, spacing) = (slot % threads[dim], window.pixel_spacing);
                let pixel = index + if dim == along { index / spacing * spacing * (window.pixels - 1) } else { 0 };
                x += pixel * axis.stride / axis.upsample * axis.x_stride;
                y += pixel * axis.y_stride;
                slot /= threads[dim];
            }
            [x + slot * self.x.image_stride, y + slot * self.y.image_stride]
        });
        [0, 1].map(|tensor| {
            let mut offsets = offsets.map(|both| both[tensor] * size);
            offsets.sort_unstable();
            // The chance that a boundary lies between two neighbours.
            [128, 32].map(|unit| {
                1.0 + offsets.windows(2).map(|pair| (pair[1] - pair[0]).min(unit)).sum::<usize>() as f64 / unit as f64
            })
        })
    }

    /// What the busiest SM spends on each resource.
    pub fn counts(&self, gpu: &Gpu, tiling: &Tiling, footprints: Footprints) -> [Term; 21] {
        let Tiling { window, outputs, rows, lanes, parts } = *tiling;
        let ([along, second, third], [residues, windows]) =
            (window.order.map(|dim| self.axes[dim]), window.windows(self));
        let [[x_lines, x_sectors], [y_lines, y_sectors]] = footprints;
        let (len, is_half) = (window.pixels + window.taps - 1, usize::from(self.element_size() == 2));
        let (results, y_accesses) = (window.pixels * outputs.count, window.pixels * outputs.count / outputs.y_width);
        let inputs = if outputs.is_depthwise { 1 } else { outputs.x_width };
        let (passes, products, fixed, once) = if self.is_wgrad {
            let sums = rows * window.taps * outputs.count;
            (
                rows,
                sums * window.pixels,
                80 + 4 * y_accesses + is_half * results,
                150 + sums * 4 + sums.div_ceil(16) * (100 + 150 * lanes.div_ceil(16)),
            )
        } else {
            let others = second.taps.div_ceil(second.upsample) * third.taps.div_ceil(third.upsample) * self.x.count;
            let staging = 150 + 25 * (lanes * outputs.count * self.taps() * self.x.count).div_ceil(THREADS);
            let restages = tiling.staged_inputs(self) < self.x.count;
            let fixed = 110 + 45 * residues * windows + 3 * y_accesses + 2 * results + usize::from(restages) * staging;
            (
                residues * windows * others / inputs,
                along.taps.div_ceil(along.upsample) * others * (results + 2),
                fixed,
                staging,
            )
        };
        let loads = passes * (15 + len * (3 + is_half * outputs.x_width));
        let (blocks, sms) = (tiling.blocks_per_part(self) * parts, gpu.sm_count());
        let iterations = tiling.block_items(self) / tiling.slots();
        let (warps, rounds) = (blocks.div_ceil(sms) * THREADS / 32, blocks.div_ceil(sms * tiling.blocks_per_sm(self)));
        let items = (warps * iterations) as f64;
        let [x, y] =
            [self.x.image_stride, self.y.image_stride].map(|stride| stride * self.images * self.element_size());
        let (memory, x_loads, y_accesses) =
            (transfer_time(gpu, (x + y) as f64), items * (passes * len) as f64, items * y_accesses as f64);
        let (lines, once_each) = (x_loads * x_lines + y_accesses * y_lines, (warps * once) as f64);
        // Where a warp leaves most of a sector to a later window, L1 has lost it by then.
        let unused = (x_sectors - (outputs.x_width * self.element_size()) as f64).max(0.0);
        let scattered = (unused - 8.0).max(0.0) * flag(!self.is_planar || self.x.stride == 1);
        let rereads = x_loads * unused * flag(window.pixels > 1);
        [
            (Serial, 1.0),
            (Serial, memory),
            (Serial, items * products as f64),
            (Serial, once_each),
            (Serial, lines),
            (Serial, (rounds * (once + iterations * (loads + fixed + products))) as f64),
            (Serial, flag(self.is_wgrad && parts > 1)),
            (Dram, memory),
            (Math, items * (loads + fixed) as f64),
            (Math, once_each),
            (Math, items * products as f64),
            (Math, lines),
            (Loads, (rounds * (2 + iterations * if self.is_wgrad { 1 } else { self.x.count / inputs })) as f64),
            (Loads, (rounds * iterations * passes) as f64 * flag(!self.is_wgrad)),
            // L1 does not merge stores, so L2 gets each sector of each.
            (L2, y_accesses * y_sectors * flag(!self.is_wgrad)),
            (L2, y_accesses * y_sectors * flag(self.is_wgrad)),
            (L2, items * (len * if self.is_wgrad { 1 } else { self.x.count / inputs * residues }) as f64 * x_sectors),
            (L2, rereads * flag(self.axes[0].stride > 1)),
            (L2, rereads * flag(window.order[0] > 0)),
            (L2, x_loads * scattered * flag(self.x.count > outputs.x_width && !self.is_wgrad)),
            (L2, x_loads * scattered * flag(self.is_wgrad)),
        ]
    }
}
