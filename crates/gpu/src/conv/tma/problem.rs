//! A convolution in the terms of `params.h`.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction, Window, with_five_dims};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Layout, Tensor, VECTOR_BYTES};
use anyroc_core::{ensure, error};

use crate::contraction::wgmma;
use crate::conv::dgrad_fixup::pads_dy;
use crate::conv::reduce::tap_pitch;
use crate::conv::staging::{PER_VECTOR, store_width};
use crate::runtime::Gpu;

/// Width, height, depth and images, until a tiling reorders them.
pub const AXES: usize = 4;

/// The channels of a box.
pub const BOX: usize = 64;

/// The furthest apart that TMA takes a box's pixels.
pub const MAX_STRIDE: usize = 8;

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
    /// As the kernels get them, in the order of [`Convolution::operands`]. An input that TMA cannot read is copied,
    /// and the result may be too.
    pub operands: [Tensor; 3],
    /// The bytes of each such copy.
    pub copied_bytes: [usize; 3],
    pub axes: [Axis; AXES],
    /// Of the input and the output.
    pub channels: [usize; 2],
    /// From one tap of the weights to the next.
    pub tap_pitch: usize,
    /// Of the result.
    pub aligned: bool,
    pub pads_dy: bool,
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

/// Without padding, the channels of a row's taps are adjacent in a channels-last `x`, and fill boxes better as one run.
/// Windows that are further apart than TMA can step become a dimension of their own.
fn with_folded_taps(task: &Task<Convolution>) -> Option<Task<Convolution>> {
    let Convolution { x, w, y, windows: [_, down, across], .. } = &task.problem;
    let (channels, [_, height, width]) = (x.lens()[1], task.filter());
    let has_runs =
        [x, w].iter().all(|tensor| (channels == 1 || tensor.strides()[1] == 1) && tensor.strides()[4] == channels);
    let is_inside = |dim: usize| {
        (task.filter()[dim] - 1) * task.windows[dim].dilation < task.image()[dim] && task.windows[dim].pad == 0
    };
    let gains = (channels * width).div_ceil(BOX) < width * channels.div_ceil(BOX) || across.stride > MAX_STRIDE;
    (has_runs && gains && is_inside(2) && across.dilation == 1 && task.direction != Direction::BackwardData)
        .then_some(())?;

    let mut windows = task.windows;
    let mut dims = [x, w, y].map(|tensor| Vec::from_iter(tensor.dims()));
    let [of_x, of_w, of_y] = &mut dims;
    (of_x[1], of_w[1]) = ((channels * width, 1), (channels * width, 1));
    (of_x[4], of_w[4], windows[2]) = ((of_y[4].0, across.stride.checked_mul(channels)?), (1, 0), Window::default());
    if down.stride > MAX_STRIDE && task.is_2d() && is_inside(1) {
        let pitch = of_x[3].1;
        (of_x[2], of_x[3]) =
            ((of_y[3].0, pitch.checked_mul(down.stride)?), (height, pitch.checked_mul(down.dilation)?));
        (of_y[2], of_y[3], windows[1]) = (of_y[3], (1, 0), Window::default());
    }
    let [x, w, y] = dims.map(|dims| {
        let (lens, strides): (Vec<_>, Vec<_>) = dims.into_iter().unzip();
        with_five_dims(&Tensor::new(x.data_type, Layout::new(&lens, &strides).ok()?)).ok()
    });
    Some(Task { problem: Convolution { x: x?, w: w?, y: y?, windows, ..task.problem.clone() }, aligned: task.aligned })
}

impl Problem {
    /// The task as it is, with a row of taps as channels, and with scattered results going through a copy.
    pub fn variants(gpu: &Gpu, task: &Task<Convolution>) -> Result<Vec<Self>> {
        let folded = with_folded_taps(task).and_then(|task| Self::new(gpu, &task, false).ok());
        let folded = folded.filter(|problem| problem.copied_bytes == [0; 3]);
        let plain = match Self::new(gpu, task, false) {
            Ok(plain) => plain,
            Err(refusal) => return folded.map(|folded| vec![folded]).ok_or(refusal),
        };
        let is_scattered = match plain.store_width() {
            0 => plain.is_wgrad() || task.phases() > 1,
            width => width < PER_VECTOR,
        };
        let copied = is_scattered.then(|| Self::new(gpu, task, true).ok()).flatten();
        Ok([plain].into_iter().chain(folded).chain(copied).collect())
    }

    fn new(gpu: &Gpu, task: &Task<Convolution>, copies_result: bool) -> Result<Self> {
        wgmma::availability(gpu)?;
        let (direction, data_type) = (task.direction, task.x.data_type);
        ensure!(data_type.size() == 2, Unsupported, "{data_type} is not supported");
        ensure!(task.groups == 1, Unsupported, "groups are not supported");
        ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
        let (is_dgrad, is_wgrad) = (direction == Direction::BackwardData, direction == Direction::BackwardWeights);
        let [first, second, result] = task.operands();
        let has_taps_in_order = is_wgrad || tap_pitch(second).is_some();
        let result = if copies_result { readable(result, false)? } else { *result };
        let operands = [readable(first, task.aligned)?, readable(second, task.aligned && has_taps_in_order)?, result];
        let copied_bytes = [0, 1, 2].map(|at| {
            if (if at < 2 { task.aligned } else { !copies_result }) && operands[at] == *task.operands()[at] {
                0
            } else {
                operands[at].bytes().next_multiple_of(VECTOR_BYTES)
            }
        });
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
            aligned: task.aligned || copies_result,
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
        if self.copied_bytes[2] > 0 { PER_VECTOR } else { store_width(&self.operands[2], self.aligned) }
    }
}
