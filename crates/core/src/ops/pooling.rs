//! The maximum or the average of each window of an image, and its gradient.

use std::ops::Range;

use super::checks::{check_one_float_type, check_same_lens};
use super::convolution::with_five_dims;
use super::{MAX_F32_TERMS, Operation};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Dims, Input, Layout, Output, Tensor};

pub use super::convolution::SPATIAL;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Starts from -∞ at the window's first position in the image, skips NaN and keeps the first of a tie. With no
    /// such position, the result is the most negative finite value at index 0.
    #[default]
    Max,
    /// Divides by the number of positions that lie in the image. With none, the result is 0.
    Average,
    /// Divides by the whole window.
    AverageInclusive,
}

/// The length and the stride are positive, and all three fit 31 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub len: usize,
    pub pad: usize,
    pub stride: usize,
}

impl Default for Window {
    fn default() -> Self {
        Self { len: 1, pad: 0, stride: 1 }
    }
}

impl Window {
    /// The last position in the padded image at which the window fits.
    fn last_start(self, image: usize) -> usize {
        (image + 2 * self.pad).saturating_sub(self.len)
    }
}

/// What a pooling descriptor says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub mode: Mode,
    pub windows: tinyvec::ArrayVec<[Window; SPATIAL]>,
    /// An index has `1 << index_type` bytes.
    pub index_type: u8,
    /// Whether an index counts the positions of the image rather than those of the window.
    pub indexes_image: bool,
    /// Whether a maximum is the window's last NaN, if it has one.
    pub propagates_nan: bool,
}

impl Settings {
    pub fn index_size(&self) -> usize {
        1 << self.index_type
    }

    pub fn output_lens(&self, x: &Layout) -> Result<Dims> {
        let (rank, spatial) = (x.rank(), self.windows.len());
        ensure!(spatial > 0, InvalidValue, "the pooling descriptor has not been set");
        ensure!(rank == spatial + 2, InvalidSize, "{spatial}-D pooling needs {} dimensions, not {rank}", spatial + 2);
        let pooled =
            self.windows.iter().zip(&x.lens()[2..]).map(|(window, &len)| window.last_start(len) / window.stride + 1);
        Ok(x.lens()[..2].iter().copied().chain(pooled).collect())
    }
}

/// One spatial dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub window: Window,
    pub image: usize,
    pub pooled: usize,
}

impl Extent {
    /// Where window `at` starts, which may be outside the image.
    #[inline(always)]
    pub fn start(&self, at: usize) -> isize {
        (at * self.window.stride) as isize - self.window.pad as isize
    }

    /// The positions of the image that window `at` covers.
    #[inline(always)]
    pub fn window_range(&self, at: usize) -> Range<usize> {
        let clipped = |position: isize| (position.max(0) as usize).min(self.image);
        clipped(self.start(at))..clipped(self.start(at) + self.window.len as isize)
    }

    /// The windows that cover a position of the image.
    #[inline(always)]
    pub fn windows_covering(&self, position: usize) -> Range<usize> {
        let Window { len, pad, stride } = self.window;
        let windows = |reach: usize| if stride <= 2 { reach >> (stride - 1) } else { reach / stride }.min(self.pooled);
        windows((position + pad + stride).saturating_sub(len))..windows(position + pad + stride)
    }

    /// Whether there is one window, and it is the image.
    pub fn is_whole(&self) -> bool {
        self.window.len == self.image && self.window.pad == 0
    }
}

/// The argmax of each window, as a row-major count of the positions of its window or its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Indices {
    /// 1, 2, 4 or 8 bytes. Every index fits 32 bits.
    pub size: usize,
    pub of_image: bool,
    /// The index's stride in each spatial dimension.
    pub steps: [u32; SPATIAL],
    /// Packed, with the channels last if `y` has them so.
    pub layout: Layout,
}

/// The layouts have five dimensions, with lengths of 1 for the outer spatial ones that the caller's lack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Pooling {
    pub mode: Mode,
    pub backward: bool,
    pub data_type: DataType,
    pub extents: [Extent; SPATIAL],
    /// `x` or `dx`.
    pub image: Layout,
    /// `y` or `dy`.
    pub pooled: Layout,
    /// Written by the forward pass and read by the backward one.
    pub indices: Option<Indices>,
    /// Only a forward pass of max pooling may have it.
    pub propagates_nan: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct PoolingArgs {
    pub input: Input,
    pub output: Output,
    /// A window passes its gradient on only if its index names one of its own positions, so any bits are safe.
    pub indices: Output,
    pub alpha: f64,
    pub beta: f64,
}

impl Pooling {
    pub fn forward(settings: &Settings, x: &Tensor, y: &Tensor, keeps_indices: bool) -> Result<Self> {
        check_one_float_type(&[("x", x), ("y", y)])?;
        y.check_writable("y")?;
        let propagates_nan = settings.propagates_nan && settings.mode == Mode::Max;
        Ok(Self { propagates_nan, ..Self::new(settings, x, y, keeps_indices)? })
    }

    /// `x` and `y` are those of the forward pass, whose values play no part.
    pub fn backward(settings: &Settings, y: &Tensor, dy: &Tensor, x: &Tensor, dx: &Tensor) -> Result<Self> {
        check_one_float_type(&[("x", x), ("y", y), ("dy", dy), ("dx", dx)])?;
        check_same_lens(("dy", dy), ("y", y))?;
        check_same_lens(("dx", dx), ("x", x))?;
        dx.check_writable("dx")?;
        let forward = Self::new(settings, x, y, true)?;
        Ok(Self { backward: true, image: with_five_dims(dx)?.layout, pooled: with_five_dims(dy)?.layout, ..forward })
    }

    fn new(settings: &Settings, x: &Tensor, y: &Tensor, has_indices: bool) -> Result<Self> {
        let expected = settings.output_lens(x)?;
        // Frameworks with a ceiling mode ask for one more window, which hangs over the edge.
        let rounded_up = |dim: usize| {
            let window = settings.windows[dim - 2];
            window.last_start(x.lens()[dim]).div_ceil(window.stride) + 1
        };
        let fits = |dim: usize| y.lens()[dim] == expected[dim] || (dim >= 2 && y.lens()[dim] == rounded_up(dim));
        ensure!(
            y.rank() == x.rank() && (0..y.rank()).all(fits),
            InvalidSize,
            "y has lengths {:?}, but pooling {:?} gives {expected:?}",
            y.lens(),
            x.lens()
        );
        let (image, pooled) = (with_five_dims(x)?.layout, with_five_dims(y)?.layout);
        let missing = SPATIAL - settings.windows.len();
        let extents = std::array::from_fn(|dim| Extent {
            window: dim.checked_sub(missing).map_or_else(Window::default, |given| settings.windows[given]),
            image: image.lens()[dim + 2],
            pooled: pooled.lens()[dim + 2],
        });
        let has_indices = has_indices && settings.mode == Mode::Max;
        let indices = has_indices.then(|| Indices::new(settings, &extents, &pooled)).transpose()?;
        let (mode, data_type) = (settings.mode, x.data_type);
        Ok(Self { mode, backward: false, data_type, extents, image, pooled, indices, propagates_nan: false })
    }

    pub fn index_bytes(&self) -> usize {
        self.indices.map_or(0, |indices| indices.layout.elements() * indices.size)
    }

    /// The input's layout and the output's.
    pub fn input_and_output(&self) -> [&Layout; 2] {
        if self.backward { [&self.pooled, &self.image] } else { [&self.image, &self.pooled] }
    }

    /// Whether there are several channels, and they are contiguous in every operand.
    pub fn has_dense_channels(&self) -> bool {
        let layouts = [&self.image, &self.pooled].into_iter().chain(self.indices.as_ref().map(|at| &at.layout));
        layouts.map(|layout| layout.strides()[1]).all(|stride| stride == 1) && self.image.lens()[1] > 1
    }

    /// Whether an output sums more terms than an f32 accumulator should.
    pub fn has_long_sums(&self) -> bool {
        let terms = |Extent { window, image, pooled }| match self.backward {
            true => window.len.div_ceil(window.stride).min(pooled),
            false => window.len.min(image),
        };
        let is_sum = self.backward || self.mode != Mode::Max;
        is_sum && self.data_type != DataType::F64 && self.extents.map(terms).iter().product::<usize>() > MAX_F32_TERMS
    }

    /// The identity element of the window's reduction.
    pub fn identity(&self) -> f64 {
        if self.mode == Mode::Max { f64::NEG_INFINITY } else { 0.0 }
    }

    /// The result of a window of nothing but padding.
    pub fn empty_result(&self) -> f64 {
        match self.data_type {
            _ if self.mode != Mode::Max => 0.0,
            DataType::F16 => half::f16::MIN.into(),
            DataType::Bf16 => half::bf16::MIN.into(),
            DataType::F32 => f32::MIN.into(),
            _ => f64::MIN,
        }
    }

    /// An average's divisor is the product of this over the spatial dimensions.
    #[inline(always)]
    pub fn divisor(&self, dim: usize, at: usize) -> usize {
        let extent = &self.extents[dim];
        if self.mode == Mode::Average { extent.window_range(at).len().max(1) } else { extent.window.len }
    }

    /// The index of a position in window `at` is the wrapping sum of this over the spatial dimensions.
    #[inline(always)]
    pub fn index_term(&self, dim: usize, at: usize, position: usize) -> u32 {
        let Some(indices) = &self.indices else { return 0 };
        let origin = if indices.of_image { 0 } else { self.extents[dim].start(at) };
        ((position as isize - origin) as u32).wrapping_mul(indices.steps[dim])
    }

    /// The same for the window's first position in the image.
    #[inline(always)]
    pub fn first_index_term(&self, dim: usize, at: usize) -> u32 {
        self.index_term(dim, at, self.extents[dim].window_range(at).start)
    }
}

impl Indices {
    fn new(settings: &Settings, extents: &[Extent; SPATIAL], y: &Layout) -> Result<Self> {
        let (size, of_image) = (settings.index_size(), settings.indexes_image);
        let lens = extents.map(|extent| if of_image { extent.image } else { extent.window.len });
        let positions = lens.iter().fold(1usize, |product, &len| product.saturating_mul(len));
        let (bits, whole) = (8 * size, if of_image { "image" } else { "window" });
        // MIOpen reserves the type's largest value.
        ensure!(
            positions < usize::MAX >> (64 - bits),
            InvalidValue,
            "the {whole} has {positions} positions, too many for indices of {bits} bits; see miopenSetPoolingIndexType"
        );
        ensure!(positions < 1 << 32, Unsupported, "the {whole} has {positions} positions, and indices stop at 2^32");
        let layout = if y.strides()[1] == 1 { Layout::channels_last(y.lens()) } else { Layout::packed(y.lens()) }?;
        Ok(Self { size, of_image, steps: [(lens[1] * lens[2]) as u32, lens[2] as u32, 1], layout })
    }
}

impl Operation for Pooling {
    type Args = PoolingArgs;
    const NAME: &'static str = "pooling";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let [input, output] = self.input_and_output().map(|layout| layout.span() * self.data_type.size());
        [(args.input, input), (*args.output, output), (*args.indices, self.index_bytes())]
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let [input, output, indices] = [args.input, *args.output, *args.indices].map(Input::address);
        let [from, to] = self.input_and_output().map(|layout| Tensor::new(self.data_type, *layout));
        let in_place = from.overlaps(args.input, &to, *args.output);
        ensure!(!in_place, InvalidPointer, "the output overlaps the input, but pooling cannot work in place");
        let is_disjoint = self.indices.is_none() || (indices != input && indices != output);
        ensure!(is_disjoint, InvalidPointer, "the workspace is also one of the tensors");
        Ok(())
    }
}
