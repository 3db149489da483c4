//! A convolution as a correlation of one image into another, whichever its direction.
//!
//! A wgrad has the geometry of the forward pass. A dgrad runs backward through `dy`, and each of a stride's phases is a
//! correlation of its own.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction, Window};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Tensor, VECTOR_BYTES};

use crate::conv::dgrad_fixup::pads_dy;

/// Width, height, depth and images.
pub const AXES: usize = 4;

/// Offsets and coordinates stay below this, so that sums of a few fit 32 bits.
const MAX_INDEX: usize = 1 << 29;

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub len: usize,
    pub stride: usize,
    /// The coordinate for the grid's first pixel, with the first tap or phase.
    pub start: isize,
}

/// Pixel `i` of the grid reads `i·stride ± tap·dilation` of the input, and writes `i·phases + phase` of the output.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub pixels: usize,
    pub stride: usize,
    pub dilation: usize,
    pub taps: usize,
    pub phases: usize,
    /// The phases after these have one tap fewer.
    pub long_phases: usize,
    /// The input and the output.
    pub images: [Extent; 2],
    /// In the weights, for each phase. The next tap of a phase is `phases` times as far.
    pub weight_stride: usize,
}

impl Axis {
    fn plain(len: usize, strides: [usize; 2]) -> Self {
        let images = strides.map(|stride| Extent { len, stride, start: 0 });
        Self { pixels: len, stride: 1, dilation: 1, taps: 1, phases: 1, long_phases: 1, images, weight_stride: 0 }
    }

    fn is_plain(&self) -> bool {
        let is_whole = self.images.iter().all(|image| image.start == 0 && image.len == self.pixels);
        self.taps == 1 && self.phases == 1 && self.stride == 1 && is_whole
    }

    /// Whether the tensors' pixels along `outer` continue where those along this axis end, with no taps along either.
    fn merges_with(&self, outer: &Self) -> bool {
        let continues = (0..2).all(|side| outer.images[side].stride == self.images[side].stride * self.pixels);
        self.is_plain() && outer.is_plain() && self.pixels > 1 && continues
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Channels {
    /// Of one group.
    pub len: usize,
    pub stride: usize,
    pub weight_stride: usize,
    /// The elements from the tensor's first to its last.
    pub span: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Correlation {
    pub direction: Direction,
    pub data_type: DataType,
    pub axes: [Axis; AXES],
    /// Of the input and the output.
    pub channels: [Channels; 2],
    pub groups: usize,
    pub weight_group_stride: usize,
    pub aligned: bool,
    /// Whether a fix-up kernel follows.
    pub pads_dy: bool,
}

impl Correlation {
    pub fn new(task: &Task<Convolution>) -> Result<Self> {
        let Convolution { x, w, y, direction, .. } = &task.problem;
        ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
        let span = |tensor: &Tensor| tensor.bytes() / tensor.data_type.size();
        let reach = |dim: usize| {
            let Window { pad, stride, dilation, .. } = task.windows[dim];
            (task.output_image()[dim] * stride).saturating_add(task.filter()[dim] * dilation + pad)
        };
        let counts = [x, w, y].into_iter().flat_map(|tensor| [span(tensor) / 2, tensor.elements() / 2]);
        ensure!(counts.chain((0..3).map(reach)).all(|count| count < MAX_INDEX), Unsupported, "an index is too large");

        let is_dgrad = *direction == Direction::BackwardData;
        let images = if is_dgrad { [y, x] } else { [x, y] };
        let mut axes = [Axis::plain(task.batch(), images.map(|image| image.strides()[0])); AXES];
        for (axis, dim) in axes.iter_mut().zip([4, 3, 2]) {
            let (Window { pad, stride, dilation, .. }, taps) = (task.windows[dim - 2], w.lens()[dim]);
            let dilation = if taps > 1 { dilation } else { 1 };
            let extent = |side: usize, start| Extent {
                len: images[side].lens()[dim],
                stride: images[side].strides()[dim],
                start,
            };
            *axis = Axis { dilation, taps, weight_stride: w.strides()[dim], ..Axis::plain(y.lens()[dim], [0; 2]) };
            if is_dgrad {
                ensure!(stride == 1 || dilation == 1, Unsupported, "a dgrad with a stride must not be dilated");
                (axis.phases, axis.taps) = (stride, taps.div_ceil(stride));
                axis.long_phases = taps - (axis.taps - 1) * stride;
                axis.pixels = (x.lens()[dim] - 1 + pad % stride) / stride + 1;
                axis.images = [extent(0, (pad / stride) as isize), extent(1, -((pad % stride) as isize))];
            } else {
                axis.stride = if axis.pixels > 1 { stride } else { 1 };
                axis.images = [extent(0, -(pad as isize)), extent(1, 0)];
            }
        }
        for outer in (1..AXES).rev() {
            let inner = (0..outer).rfind(|&inner| axes[inner].pixels > 1 || !axes[inner].is_plain());
            if let Some(inner) = inner.filter(|&inner| axes[inner].merges_with(&axes[outer])) {
                let strides = axes[inner].images.map(|image| image.stride);
                axes[inner] = Axis::plain(axes[inner].pixels * axes[outer].pixels, strides);
                axes[outer] = Axis::plain(1, [0; 2]);
            }
        }

        let of = |tensor: &Tensor, dim: usize| {
            let (len, stride) = (tensor.lens()[1] / task.groups, tensor.strides()[1]);
            Channels { len, stride, weight_stride: w.strides()[dim], span: span(tensor) }
        };
        Ok(Self {
            direction: *direction,
            data_type: x.data_type,
            axes,
            channels: if is_dgrad { [of(y, 0), of(x, 1)] } else { [of(x, 1), of(y, 0)] },
            groups: task.groups,
            weight_group_stride: w.strides()[0] * task.group_outputs(),
            aligned: task.aligned,
            pads_dy: pads_dy(task),
        })
    }

    pub fn is_wgrad(&self) -> bool {
        self.direction == Direction::BackwardWeights
    }

    pub fn is_reversed(&self) -> bool {
        self.direction == Direction::BackwardData
    }

    pub fn per_vector(&self) -> usize {
        VECTOR_BYTES / self.data_type.size()
    }

    /// Whether the input's or the output's channels are adjacent.
    pub fn is_channels_last(&self, side: usize) -> bool {
        self.channels[side].stride == 1
    }

    /// The widest aligned vector of the input's or the output's channels.
    pub fn channel_width(&self, side: usize) -> usize {
        let starts = self.axes.iter().map(|axis| axis.images[side].stride).chain([self.channels[side].len]);
        crate::tile::vector_width(self.aligned && self.is_channels_last(side), self.data_type.size(), starts)
    }
}
