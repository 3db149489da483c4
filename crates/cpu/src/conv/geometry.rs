//! A convolution as a gather from an input image to an output image, so that forward and backward-data share kernels.
//!
//! A *tap* is one position of the filter. A *step* is one output pixel, except in strided backward-data, where it is
//! up to `stride` pixels along each dimension, each a *phase* with its own taps (the sub-pixel decomposition).

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction, SPATIAL, Window, spatial};
use anyroc_core::tensor::{DataType, Tensor};

use crate::convert::{Loop, axis};
use crate::gemm::Arch;
use crate::index::unflatten;
use crate::memory::{FormKey, Forms, collect};

/// A plan's tables have entries for each tap and each phase. This bounds both counts, and so the cost of planning.
const MAX_ENTRIES: usize = 1 << 20;

/// An `[n, c, d, h, w]` tensor.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub lens: [usize; SPATIAL],
    pub strides: [usize; SPATIAL],
    pub batch_stride: usize,
    pub channel_stride: usize,
}

impl Image {
    fn of(tensor: &Tensor) -> Self {
        let (lens, strides) = (spatial(tensor.lens()), tensor.strides());
        Self { lens, strides: spatial(strides), batch_stride: strides[0], channel_stride: strides[1] }
    }

    /// The offset of the first channel at `[n, d, h, w]`.
    pub fn offset(&self, [image, d, h, w]: [usize; 4]) -> usize {
        image * self.batch_stride + d * self.strides[0] + h * self.strides[1] + w * self.strides[2]
    }

    /// The loops that copy `channels` of an `[n, d, h, w]` sub-tensor to a buffer with these pixel and channel strides.
    pub fn loops(&self, [images, d, h, w]: [usize; 4], channels: usize, [pixel, channel]: [usize; 2]) -> [Loop; 5] {
        [
            axis(channels, self.channel_stride, channel),
            axis(images, self.batch_stride, d * h * w * pixel),
            axis(d, self.strides[0], h * w * pixel),
            axis(h, self.strides[1], w * pixel),
            axis(w, self.strides[2], pixel),
        ]
    }

    pub fn is_channels_last(&self) -> bool {
        self.channel_stride == 1
    }
}

/// The taps of one spatial dimension.
///
/// In each step the output advances by `period` positions and the input by `stride`. A tap adds the input at its offset
/// to the output at its phase. Only strided backward-data has a period above 1.
#[derive(Clone, Debug)]
pub struct AxisTaps {
    pub period: usize,
    pub stride: usize,
    pub offsets: Vec<isize>,
    /// A tap whose phase is not below the period reaches no output.
    pub phases: Vec<usize>,
    /// The taps in the order of their phases.
    by_phase: Vec<usize>,
}

impl AxisTaps {
    fn new(window: Window, taps: usize, backward_into: Option<usize>) -> Result<Self> {
        let reach = |tap: usize| (tap * window.dilation).min(1 << 62) as isize - window.pad as isize;
        let stride = window.stride as isize;
        let (period, stride, offsets, phases) = match backward_into {
            None => (1, window.stride, collect(taps, reach)?, collect(taps, |_| 0)?),
            Some(len) => (
                window.stride.min(len),
                1,
                collect(taps, |tap| -reach(tap).div_euclid(stride))?,
                collect(taps, |tap| reach(tap).rem_euclid(stride) as usize)?,
            ),
        };
        let mut by_phase = collect(taps, |tap| tap)?;
        by_phase.sort_unstable_by_key(|&tap| (phases[tap], tap));
        Ok(Self { period, stride, offsets, phases, by_phase })
    }

    fn of_phase(&self, phase: usize) -> &[usize] {
        let before = |phase: usize| self.by_phase.partition_point(|&tap| self.phases[tap] < phase);
        &self.by_phase[before(phase)..before(phase + 1)]
    }

    /// The smallest range that holds every tap that is inside an input of `len` at any of these steps.
    pub fn taps_reaching(&self, steps: Range<usize>, len: usize) -> Range<usize> {
        let [first, last] = [steps.start, steps.end - 1].map(|step| (step * self.stride) as isize);
        let (is_before, is_beyond) =
            (|offset: &isize| last + offset < 0, |offset: &isize| first + offset >= len as isize);
        let offsets = &self.offsets;
        // The offsets rise in forward and fall in backward-data.
        let taps = match offsets[0] <= offsets[offsets.len() - 1] {
            true => offsets.partition_point(is_before)..offsets.partition_point(|offset| !is_beyond(offset)),
            false => offsets.partition_point(is_beyond)..offsets.partition_point(|offset| !is_before(offset)),
        };
        if taps.is_empty() { 0..0 } else { taps }
    }
}

/// For backward-data the input is `dy` and the output `dx`. Backward-weights uses the forward geometry.
#[derive(Clone, Debug)]
pub struct Conv {
    pub direction: Direction,
    pub windows: [Window; SPATIAL],
    pub batch: usize,
    pub groups: usize,
    /// The input and output channels of one group.
    pub ic: usize,
    pub oc: usize,
    pub input: Image,
    pub output: Image,
    pub axes: [AxisTaps; SPATIAL],
    /// The filter's strides by group, input channel and output channel.
    pub filter_strides: [usize; 3],
    pub tap_strides: [usize; SPATIAL],
    pub input_type: DataType,
    /// Whether Winograd is ruled out. See [`Convolution::exact`].
    pub exact: bool,
    /// Those of a constant filter.
    pub forms: Option<Arc<Forms>>,
}

impl Conv {
    pub fn fits_tables(problem: &Convolution) -> bool {
        problem.filter().iter().product::<usize>().max(problem.phases()) <= MAX_ENTRIES
    }

    pub fn new(problem: &Convolution, forms: Option<&Arc<Forms>>) -> Result<Self> {
        ensure!(Self::fits_tables(problem), Unsupported, "the filter or stride spans over {MAX_ENTRIES} positions");
        let backward = problem.direction == Direction::BackwardData;
        let (x, y, w) = (Image::of(&problem.x), Image::of(&problem.y), problem.w.strides());
        let (of_x, of_y) = ((x, problem.group_inputs(), w[1]), (y, problem.group_outputs(), w[0]));
        let (from, to) = if backward { (of_y, of_x) } else { (of_x, of_y) };
        let taps =
            |dim: usize| AxisTaps::new(problem.windows[dim], problem.filter()[dim], backward.then_some(x.lens[dim]));
        Ok(Self {
            direction: problem.direction,
            windows: problem.windows,
            batch: problem.batch(),
            groups: problem.groups,
            ic: from.1,
            oc: to.1,
            input: from.0,
            output: to.0,
            axes: [taps(0)?, taps(1)?, taps(2)?],
            filter_strides: [problem.group_outputs() * w[0], from.2, to.2],
            tap_strides: spatial(w),
            input_type: problem.x.data_type,
            exact: problem.exact,
            forms: forms.cloned(),
        })
    }

    pub fn filter(&self) -> [usize; SPATIAL] {
        self.axes.each_ref().map(|taps| taps.offsets.len())
    }

    pub fn taps(&self) -> usize {
        self.filter().iter().product()
    }

    pub fn phases(&self) -> usize {
        self.axes.iter().map(|taps| taps.period).product()
    }

    /// The images, and then the steps along each dimension.
    pub fn steps(&self) -> [usize; 4] {
        let [d, h, w] = [0, 1, 2].map(|dim| self.output.lens[dim].div_ceil(self.axes[dim].period));
        [self.batch, d, h, w]
    }

    /// Whether a tap lies over the padding at any step.
    pub fn is_padded(&self) -> bool {
        self.axes.iter().zip(self.input.lens).zip(&self.steps()[1..]).any(|((axis, len), &steps)| {
            [0, steps - 1].iter().any(|&step| axis.taps_reaching(step..step + 1, len).len() < axis.offsets.len())
        })
    }

    /// The taps that feed one phase of the output. Both are numbered in row-major order.
    pub fn taps_of(&self, phase: usize) -> Result<Vec<usize>> {
        let phase = unflatten(phase, self.axes.each_ref().map(|taps| taps.period));
        let mut taps = vec![0];
        for (axis, phase) in self.axes.iter().zip(phase) {
            let own = axis.of_phase(phase);
            taps = collect(taps.len() * own.len(), |index| {
                taps[index / own.len()] * axis.phases.len() + own[index % own.len()]
            })?;
        }
        Ok(taps)
    }

    /// The output channels that are packed together: NR, or a few cache lines if the filter has one tap, since copies
    /// then matter more and are slow on short runs.
    pub fn oc_panel(&self, arch: Arch) -> usize {
        self.oc.next_multiple_of(arch.fma_lanes).min(if self.taps() == 1 { 4 * arch.line } else { arch.nr })
    }

    /// The slowdown of an algorithm that takes one group at a time, where that uses little of each cache line.
    pub fn group_penalty(&self, arch: Arch) -> f64 {
        let lines = self.ic.min(self.oc) as f64 / arch.line as f64;
        if self.groups > 1 && self.input.is_channels_last() { (1.0 + 0.25 / (lines * lines)).min(2.5) } else { 1.0 }
    }

    /// For a layout of the filter that depends on `sizes`, and on how this convolution reads it.
    pub fn form_key(&self, layout: &'static str, [a, b, c]: [usize; 3]) -> FormKey {
        let ([group, input, output], direction) = (self.filter_strides, self.direction as usize);
        (layout, [a, b, c, direction, self.groups, self.ic, self.oc, group, input, output])
    }

    pub fn filter_at(&self, group: usize, input: usize, output: usize) -> usize {
        group * self.filter_strides[0] + input * self.filter_strides[1] + output * self.filter_strides[2]
    }

    /// The loops that copy part of the filter to a buffer. `lens` is `[group, ic, oc]`, and the buffer's `pitches` are
    /// `[group, ic, oc, tap]`.
    pub fn filter_loops(&self, lens: [usize; 3], pitches: [usize; 4]) -> [Loop; 6] {
        let ([d, h, w], strides, tap) = (self.filter(), self.tap_strides, pitches[3]);
        let [group, input, output] = [0, 1, 2].map(|dim| axis(lens[dim], self.filter_strides[dim], pitches[dim]));
        [input, output, axis(d, strides[0], h * w * tap), axis(h, strides[1], w * tap), axis(w, strides[2], tap), group]
    }
}

/// Pairs the image strides of [`Image::loops`] with channel strides, for the epilogue.
pub fn by_channel(loops: [Loop; 5]) -> [Loop; 5] {
    std::array::from_fn(|dim| axis(loops[dim].len, loops[dim].strides[0], usize::from(dim == 0)))
}
