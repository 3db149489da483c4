//! How the threads of the direct kernels divide a convolution.

use num_integer::gcd;

use super::problem::{Axis, Problem};
use crate::runtime::Gpu;
use crate::summation::MAX_ROUNDINGS;

pub const THREADS: usize = 256;

/// The floats of shared memory that a block's weights may take.
const MAX_STAGED: usize = 12 << 10;

/// The most terms that `correlate.hip` may add between two of its tests of a long sum.
const MAX_TERMS_AT_ONCE: usize = 512;

/// Where a thread's pixels lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The dimensions, from the window's on.
    pub order: [usize; 3],
    pub pixels: usize,
    pub taps: usize,
    /// Between the pixels in `y`, between the taps, and between the elements of `x` that both meet.
    pub pixel_spacing: usize,
    pub tap_spacing: usize,
    pub step: usize,
}

/// A thread's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outputs {
    pub count: usize,
    pub is_depthwise: bool,
    pub x_width: usize,
    pub y_width: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub window: Window,
    pub outputs: Outputs,
    /// The taps of the second dimension that a wgrad's thread takes.
    pub rows: usize,
    pub lanes: usize,
    /// How many blocks share the pixels of the same channels.
    pub parts: usize,
}

impl Window {
    /// The threads along the width, height and depth.
    pub fn threads(&self, problem: &Problem) -> [usize; 3] {
        let mut threads = problem.axes.map(|axis| axis.y_len);
        let (len, span) = (threads[self.order[0]], self.pixel_spacing * self.pixels);
        threads[self.order[0]] = len / span * self.pixel_spacing + (len % span).min(self.pixel_spacing);
        threads
    }

    /// The taps along the window's dimension form this many sets of evenly spaced ones, each of so many windows.
    pub fn windows(&self, problem: &Problem) -> [usize; 2] {
        let Axis { taps, upsample, .. } = problem.axes[self.order[0]];
        [taps.min(self.tap_spacing).div_ceil(upsample), taps.div_ceil(self.tap_spacing * self.taps)]
    }

    pub fn is_ragged(&self, problem: &Problem) -> bool {
        self.taps > 1 && !problem.axes[self.order[0]].taps.is_multiple_of(self.tap_spacing * self.taps)
    }
}

impl Tiling {
    pub fn slots(&self) -> usize {
        THREADS / self.lanes
    }

    pub fn items(&self, problem: &Problem) -> usize {
        self.window.threads(problem).iter().product::<usize>() * problem.images
    }

    pub fn block_items(&self, problem: &Problem) -> usize {
        self.items(problem).div_ceil(self.parts).next_multiple_of(self.slots())
    }

    /// The floats from one tap's staged weights to the next's. An odd number of vectors avoids bank conflicts.
    pub fn pitch(&self) -> usize {
        let width = self.outputs.count.min(4);
        ((self.lanes * self.outputs.count / width) | 1) * width
    }

    pub fn staged_inputs(&self, problem: &Problem) -> usize {
        let step = if self.outputs.is_depthwise { 1 } else { self.outputs.x_width };
        problem.x.count.min(MAX_STAGED / (problem.taps() * self.pitch()) / step * step)
    }

    pub fn row_blocks(&self, problem: &Problem) -> usize {
        problem.axes[self.window.order[1]].taps.div_ceil(self.rows)
    }

    /// The blocks that take the same pixels.
    pub fn blocks_per_part(&self, problem: &Problem) -> usize {
        let [residues, windows] = self.window.windows(problem);
        let tap_blocks = residues * windows * self.row_blocks(problem) * problem.axes[self.window.order[2]].taps;
        problem.channel_threads(self.outputs).div_ceil(self.lanes) * if problem.is_wgrad { tap_blocks } else { 1 }
    }

    fn registers(&self, problem: &Problem) -> usize {
        let (Window { pixels, taps, .. }, Outputs { count, x_width, .. }) = (self.window, self.outputs);
        let window = (pixels + taps - 1) * x_width;
        match problem.is_wgrad {
            true => 30 + self.rows * taps * count + pixels * count + window,
            false => {
                44 + pixels * count * (1 + usize::from(problem.is_long()))
                    + window * (6 - problem.element_size() / 2) / 4
            }
        }
    }

    pub fn blocks_per_sm(&self, problem: &Problem) -> usize {
        (256 / self.registers(problem)).clamp(2, 4)
    }
}

impl Problem {
    /// Whether a forward pass or dgrad needs two levels of accumulators.
    pub fn is_long(&self) -> bool {
        self.taps() * self.x.count > MAX_ROUNDINGS
    }

    pub fn channel_threads(&self, outputs: Outputs) -> usize {
        let inputs = if self.is_wgrad { self.x.count } else { 1 };
        if outputs.is_depthwise {
            self.groups / outputs.count
        } else {
            self.groups * self.y.count.div_ceil(outputs.count) * inputs
        }
    }

    fn outputs(&self) -> Vec<Outputs> {
        if self.x.count == 1 && self.y.count == 1 {
            let counts = [1, 2, 4, 8].into_iter().filter(|&count| count <= self.x.max_width.min(self.y.max_width));
            return counts
                .map(|count| Outputs { count, is_depthwise: count > 1, x_width: count, y_width: count })
                .collect();
        }
        let x_width = if self.is_wgrad { 1 } else { gcd(self.x.max_width.min(4), self.x.count) };
        let counts = [1, 2, 4, 8].into_iter().filter(|&count| count < 2 * self.y.count);
        let y_width = |count| if self.y.count.is_multiple_of(count) { gcd(self.y.max_width, count) } else { 1 };
        counts.map(|count| Outputs { count, is_depthwise: false, x_width, y_width: y_width(count) }).collect()
    }

    fn windows(&self) -> Vec<Window> {
        let mut windows = Vec::new();
        for along in (0..3).filter(|&dim| dim == 0 || self.axes[dim].y_len > 1) {
            let Axis { y_len, taps, stride, dilation, upsample, .. } = self.axes[along];
            let (second, third) = ((along + 1) % 3, (along + 2) % 3);
            let is_swapped = (self.axes[third].taps, second) > (self.axes[second].taps, third);
            let order = if is_swapped { [along, third, second] } else { [along, second, third] };
            // Strided pixels share few elements. One pixel's taps are adjacent, so they read each sector at one time.
            if along == 0 && upsample == 1 && taps > 1 && (stride > 1 || y_len < 4) {
                let taps = taps.div_ceil(taps.div_ceil(16));
                windows.push(Window { order, pixels: 1, taps, pixel_spacing: 1, tap_spacing: 1, step: dilation });
            }
            // Wider spacing lets adjacent threads take adjacent pixels, at the price of fewer taps in each window.
            let is_innermost = self.axes[..along].iter().map(|axis| axis.y_len).product::<usize>() < 16;
            let factors: &[usize] = if is_innermost && (self.is_planar || self.groups * self.y.count < 16) {
                &[1, 2, 4, 8, 32]
            } else {
                &[1]
            };
            for factor in factors {
                let pixel_spacing = factor * upsample * dilation / gcd(stride, dilation);
                let step = pixel_spacing * stride / upsample;
                let tap_spacing = step / dilation * upsample;
                let most = taps.div_ceil(tap_spacing);
                let least = if self.is_planar { 4 } else { 2 };
                let sizes = [2, 4, 8, 16].into_iter().filter(|&pixels| {
                    (pixels == least && *factor == 1) || (pixels >= least && pixels * pixel_spacing < 2 * y_len)
                });
                for (pixels, max_taps) in sizes.flat_map(|pixels| [(pixels, 8), (pixels, 16)]) {
                    if max_taps == 8 || most > 8 {
                        let taps = most.div_ceil(most.div_ceil(max_taps));
                        windows.push(Window { order, pixels, taps, pixel_spacing, tap_spacing, step });
                    }
                }
            }
        }
        windows
    }

    fn lanes(&self, outputs: Outputs) -> Vec<usize> {
        let threads = self.channel_threads(outputs);
        let mut lanes = match self.is_planar {
            true => Vec::from_iter([1, 2, 4, 8].into_iter().filter(|&lanes| lanes <= threads)),
            false => Vec::from([4, 8, 16, 32, 64].map(|max| threads.div_ceil(threads.div_ceil(max)))),
        };
        lanes.dedup();
        lanes
    }

    fn fits(&self, tiling: &Tiling) -> bool {
        let Window { order, taps, .. } = tiling.window;
        let at_once = taps * tiling.outputs.x_width * self.axes[order[1]].taps;
        let is_accurate =
            !self.is_long() || (at_once <= MAX_TERMS_AT_ONCE && self.taps() * self.x.count <= 128 * MAX_ROUNDINGS);
        tiling.registers(self) <= 132 && (self.is_wgrad || (is_accurate && tiling.staged_inputs(self) > 0))
    }

    pub fn tilings(&self, gpu: &Gpu) -> Vec<Tiling> {
        let mut tilings = Vec::new();
        for (window, outputs) in self
            .windows()
            .into_iter()
            .flat_map(|window| self.outputs().into_iter().map(move |outputs| (window, outputs)))
        {
            let taps = if self.is_wgrad { self.axes[window.order[1]].taps } else { 1 };
            let mut rows = Vec::from([1, 2, 4, 8].map(|max| taps.div_ceil(taps.div_ceil(max))));
            rows.dedup();
            for (lanes, rows) in
                self.lanes(outputs).into_iter().flat_map(|lanes| rows.iter().map(move |&rows| (lanes, rows)))
            {
                let whole = Tiling { window, outputs, rows, lanes, parts: 1 };
                if !self.fits(&whole) {
                    continue;
                }
                let iterations = whole.items(self).div_ceil(whole.slots());
                // A wgrad's accumulators round once for each pixel.
                let least = if self.is_wgrad { iterations.div_ceil(MAX_ROUNDINGS * 3 / 4 / window.pixels) } else { 1 };
                let capacity = gpu.sm_count() * whole.blocks_per_sm(self);
                let mut parts = Vec::from(
                    [1, 2, 4].map(|waves| (waves * capacity / whole.blocks_per_part(self)).clamp(least, iterations)),
                );
                parts.dedup();
                tilings.extend(
                    parts
                        .into_iter()
                        .map(|parts| Tiling { parts: iterations.div_ceil(iterations.div_ceil(parts)), ..whole }),
                );
            }
        }
        tilings
    }
}
