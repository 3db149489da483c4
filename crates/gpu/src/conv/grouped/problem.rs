//! A convolution in the terms of `window.h`: `x` is the tensor that the filter slides over, and its taps run forward.

use std::array::from_fn;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Tensor};

use crate::contraction::Contraction;
use crate::conv::lowering::{channels_last, first_contraction};
use crate::tile::vector_width;

/// Keeps every offset that the kernels form, even of a pixel in the padding, within 31 bits.
const MAX_OFFSET: usize = 1 << 29;

/// One spatial dimension. Pixel `i` and tap `t` meet `x` at `(i * stride + start + t * dilation) / upsample`.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub y_len: usize,
    pub x_len: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    pub upsample: usize,
    pub start: isize,
    pub x_stride: usize,
    pub y_stride: usize,
    /// For a wgrad it is a step in the contraction's M.
    pub w_stride: isize,
}

/// One of `x` and `y`.
#[derive(Clone, Copy, Debug)]
pub struct Channels {
    /// In a group.
    pub count: usize,
    pub stride: usize,
    pub image_stride: usize,
    /// The most adjacent channels that one access may move.
    pub max_width: usize,
}

pub struct Problem {
    /// For the epilogue, and the strides of the weights' channels.
    pub op: Contraction,
    pub is_wgrad: bool,
    pub is_planar: bool,
    pub images: usize,
    pub groups: usize,
    /// How many of the axes matter. They come first, from the innermost outward.
    pub rank: usize,
    pub axes: [Axis; 3],
    pub x: Channels,
    pub y: Channels,
    /// The offset of the first tap. For a wgrad it is an input channel's step in M.
    pub w_first: isize,
}

impl Problem {
    pub fn new(task: &Task<Convolution>) -> Result<Self> {
        let input = task.operands()[0].data_type;
        ensure!(
            matches!(input, DataType::F32 | DataType::F16 | DataType::Bf16),
            Unsupported,
            "{input} is not supported"
        );
        let (is_dgrad, is_wgrad) =
            (task.direction == Direction::BackwardData, task.direction == Direction::BackwardWeights);
        let (x, y, w) = if is_dgrad { (&task.y, &task.x, &task.w) } else { (&task.x, &task.y, &task.w) };
        // The phases of a dgrad are one contraction here.
        let mut unstrided = task.clone();
        unstrided.problem.windows.iter_mut().filter(|_| is_dgrad).for_each(|window| window.stride = 1);
        let op = first_contraction(&unstrided);
        op.check_32_bit_offsets()?;

        let mut w_first = 0;
        let mut axes: [Axis; 3] = from_fn(|dim| {
            let (window, at) = (task.windows[2 - dim], 4 - dim);
            let (taps, w_stride) = (w.lens()[at], w.strides()[at] as isize);
            let dilation = if taps > 1 { window.dilation } else { 1 };
            let [(x_len, x_stride), (y_len, y_stride)] = [x, y].map(|each| (each.lens()[at], each.strides()[at]));
            let (start, stride) = (-(window.pad as isize), window.stride);
            let axis = Axis { y_len, x_len, taps, stride, dilation, upsample: 1, start, x_stride, y_stride, w_stride };
            if !is_dgrad {
                return axis;
            }
            let last = taps as isize - 1;
            w_first += last * w_stride;
            Axis { stride: 1, upsample: stride, start: -start - last * dilation as isize, w_stride: -w_stride, ..axis }
        });
        ensure!(
            axes.iter().all(|axis| axis.upsample == 1 || axis.dilation == 1),
            Unsupported,
            "a dgrad has both a stride and a dilation"
        );
        let fits = |axis: &Axis| {
            let reach = [
                axis.y_len.saturating_mul(axis.stride),
                axis.taps.saturating_mul(axis.dilation),
                axis.start.unsigned_abs(),
                axis.upsample,
            ];
            reach.iter().all(|len| len.saturating_mul(axis.x_stride.max(axis.y_stride).max(1)) < MAX_OFFSET / 4)
        };
        let is_small = [x, y].iter().all(|tensor| tensor.bytes() / input.size() < MAX_OFFSET) && axes.iter().all(fits);
        ensure!(is_small, Unsupported, "an offset needs more than 29 bits");
        if is_wgrad {
            let (inputs, mut step) =
                (task.group_inputs(), if op.m.channel_innermost { task.group_inputs() } else { 1 });
            for axis in &mut axes {
                (axis.w_stride, step) = (step as isize, step * axis.taps);
            }
            w_first = if op.m.channel_innermost { 1 } else { (op.m.size() / inputs) as isize };
        }

        let is_unit = |axis: &Axis| [axis.x_len, axis.y_len, axis.taps] == [1; 3] && axis.start == 0;
        axes.sort_by_key(is_unit);
        let rank = axes.iter().filter(|axis| !is_unit(axis)).count().max(1);

        let channels = |tensor: &Tensor| {
            let (lens, strides) = (tensor.lens(), tensor.strides());
            let steps = [0, 2, 3, 4].into_iter().filter(|&at| lens[at] > 1).map(|at| strides[at]);
            let max_width = vector_width(task.aligned && strides[1] == 1, input.size(), steps.chain([lens[1]]));
            Channels { count: lens[1] / task.groups, stride: strides[1], image_stride: strides[0], max_width }
        };
        let is_planar = !channels_last(y) || y.lens()[1] == 1;
        Ok(Self {
            op,
            is_wgrad,
            is_planar,
            images: task.batch(),
            groups: task.groups,
            rank,
            axes,
            x: channels(x),
            y: channels(y),
            w_first,
        })
    }

    pub fn taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.taps).product()
    }

    pub fn element_size(&self) -> usize {
        self.op.types.input.size()
    }
}
