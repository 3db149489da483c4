//! A convolution in the terms of `params.h`.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction, Window, with_five_dims};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Layout, Tensor};
use anyroc_core::{ensure, error};

use crate::contraction::wgmma;
use crate::conv::dgrad_fixup::pads_dy;
use crate::conv::staging::{PER_VECTOR, store_width};
use crate::runtime::Gpu;

/// Width, height, depth and images, until a tiling reorders them.
pub const AXES: usize = 4;

/// The channels of a box.
pub const BOX: usize = 64;

/// The furthest apart that TMA takes a box's pixels.
const MAX_STRIDE: usize = 8;

/// Offsets and coordinates stay below this, so that sums of a few fit 31 bits.
const MAX_INDEX: usize = 1 << 29;

/// One dimension of the input, which the filter slides over, and of the output, which for a wgrad is `dy`.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub lens: [usize; 2],
    pub strides: [usize; 2],
    /// Between the inputs of adjacent pixels.
    pub stride: usize,
    pub phases: usize,
    pub dilation: usize,
    pub pad: usize,
    pub taps: usize,
    /// In the list of all taps.
    pub tap_stride: usize,
}

impl Axis {
    fn plain(len: usize, strides: [usize; 2]) -> Self {
        Self { lens: [len; 2], strides, stride: 1, phases: 1, dilation: 1, pad: 0, taps: 1, tap_stride: 0 }
    }

    fn is_plain(&self) -> bool {
        [self.taps, self.phases, self.stride] == [1; 3] && self.pad == 0 && self.lens[0] == self.lens[1]
    }

    /// Of one phase of the output.
    pub fn pixels(&self) -> usize {
        self.lens[1].div_ceil(self.phases)
    }

    /// The most that a phase has.
    pub fn phase_taps(&self) -> usize {
        self.taps.div_ceil(self.phases)
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub direction: Direction,
    pub data_type: DataType,
    /// As the kernels get them, in the order of [`Convolution::operands`]. An input that TMA cannot read is copied.
    pub operands: [Tensor; 3],
    /// The bytes of each such copy.
    pub copied_bytes: [usize; 2],
    pub axes: [Axis; AXES],
    /// Of the input and the output.
    pub channels: [usize; 2],
    /// From one tap of the weights to the next.
    pub tap_pitch: usize,
    pub aligned: bool,
    pub pads_dy: bool,
}

/// The stride of a filter's taps as one list, if they form one.
fn tap_pitch(w: &Tensor) -> Option<usize> {
    let [outputs, inputs, taps] = [w.lens()[0], w.lens()[1], w.lens()[2..].iter().product()];
    w.reshaped(&[outputs, inputs, taps]).map(|flat| if taps > 1 { flat.strides()[2] } else { 0 })
}

/// The tensor if TMA can read it, or else one like it with channels innermost, padded to whole vectors.
fn readable(tensor: &Tensor, is_usable: bool) -> Result<Tensor> {
    let has_vectors = tensor.dims().enumerate().all(|(dim, (len, stride))| {
        len == 1 || if dim == 1 { stride == 1 } else { stride > 0 && stride.is_multiple_of(PER_VECTOR) }
    });
    if is_usable && has_vectors {
        return Ok(*tensor);
    }
    let mut padded = tensor.lens().to_vec();
    padded[1] = padded[1].next_multiple_of(PER_VECTOR);
    with_five_dims(&Tensor::new(
        tensor.data_type,
        Layout::new(tensor.lens(), Layout::channels_last(&padded)?.strides())?,
    ))
}

impl Problem {
    pub fn new(gpu: &Gpu, task: &Task<Convolution>) -> Result<Self> {
        wgmma::availability(gpu)?;
        let (direction, data_type) = (task.direction, task.x.data_type);
        ensure!(data_type.size() == 2, Unsupported, "{data_type} is not supported");
        ensure!(task.groups == 1, Unsupported, "groups are not supported");
        ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
        let (is_dgrad, is_wgrad) = (direction == Direction::BackwardData, direction == Direction::BackwardWeights);
        let [first, second, result] = task.operands();
        let has_taps_in_order = is_wgrad || tap_pitch(second).is_some();
        let operands = [readable(first, task.aligned)?, readable(second, task.aligned && has_taps_in_order)?, *result];
        let copied_bytes = [0, 1]
            .map(|at| if task.aligned && operands[at] == *task.operands()[at] { 0 } else { operands[at].bytes() });
        let ([input, output], w) = match is_wgrad {
            true => ([&operands[1], &operands[0]], &operands[2]),
            false => ([&operands[0], &operands[2]], &operands[1]),
        };
        let tap_pitch = tap_pitch(w).ok_or_else(|| error!(Unsupported, "dw's taps are not evenly spaced"))?;
        ensure!(operands.iter().all(|tensor| tensor.span() < 2 * MAX_INDEX), Unsupported, "an offset is too large");

        let mut axes = [Axis::plain(task.batch(), [input, output].map(|image| image.strides()[0])); AXES];
        let mut tap_stride = 1;
        for (axis, dim) in axes.iter_mut().zip([4, 3, 2]) {
            let (Window { pad, stride, dilation, .. }, taps) = (task.windows[dim - 2], w.lens()[dim]);
            let (lens, dilation) =
                ([input, output].map(|image| image.lens()[dim]), if taps > 1 { dilation } else { 1 });
            let reach = task.y.lens()[dim].saturating_mul(stride).saturating_add(taps.saturating_mul(dilation));
            ensure!(reach.saturating_add(pad) < MAX_INDEX / 256, Unsupported, "a coordinate is too large");
            let (stride, phases) = if is_dgrad { (1, stride) } else { (if lens[1] > 1 { stride } else { 1 }, 1) };
            ensure!(phases == 1 || dilation == 1, Unsupported, "a dgrad with a stride must not be dilated");
            ensure!(stride <= MAX_STRIDE, Unsupported, "a stride is over {MAX_STRIDE}");
            let strides = [input, output].map(|image| image.strides()[dim]);
            *axis = Axis { lens, strides, stride, phases, dilation, pad, taps, tap_stride };
            tap_stride *= taps;
        }
        for outer in (1..AXES).rev() {
            let Some(inner) = (0..outer).rfind(|&inner| axes[inner].lens != [1; 2] || !axes[inner].is_plain()) else {
                break;
            };
            let [a, b] = [axes[inner], axes[outer]];
            if a.is_plain() && b.is_plain() && b.strides == a.strides.map(|stride| stride * a.lens[0]) {
                (axes[inner], axes[outer]) = (Axis::plain(a.lens[0] * b.lens[0], a.strides), Axis::plain(1, [0; 2]));
            }
        }
        let channels = [input, output].map(|image| image.lens()[1]);
        Ok(Self {
            direction,
            data_type,
            operands,
            copied_bytes,
            axes,
            channels,
            tap_pitch,
            aligned: task.aligned,
            pads_dy: pads_dy(task),
        })
    }

    pub fn is_wgrad(&self) -> bool {
        self.direction == Direction::BackwardWeights
    }

    pub fn is_dgrad(&self) -> bool {
        self.direction == Direction::BackwardData
    }

    /// The boxes along the input's channels.
    pub fn chunks(&self) -> usize {
        self.channels[0].div_ceil(BOX)
    }

    pub fn taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.taps).product()
    }

    pub fn store_width(&self) -> usize {
        store_width(&self.operands[2], self.aligned)
    }
}
