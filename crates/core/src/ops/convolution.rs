//! Cross-correlation in one to three dimensions, and its two gradients.

use super::Operation;
use crate::error::Result;
use crate::tensor::{DataType, Dims, Input, Layout, Output, Tensor};
use crate::{ensure, error};

/// The spatial dimensions of every convolution and pooling. One with fewer gets leading ones of length 1.
pub const SPATIAL: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// `y` from `x` and `w`.
    Forward,
    /// dgrad: `x` from `y` and `w`.
    BackwardData,
    /// wgrad: `w` from `y` and `x`.
    BackwardWeights,
}

/// How a filter moves along one dimension: output `o` and filter tap `t` read input `o·stride + t·dilation - pad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub pad: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Extra length at the end of a transposed convolution's output.
    pub output_pad: usize,
}

impl Default for Window {
    fn default() -> Self {
        Self { pad: 0, stride: 1, dilation: 1, output_pad: 0 }
    }
}

impl Window {
    /// `None` on overflow. As in MIOpen, a filter larger than the padded input gives one output.
    fn output_len(self, input: usize, taps: usize, transposed: bool) -> Option<usize> {
        let span = (taps - 1).checked_mul(self.dilation)?.checked_add(1)?;
        if transposed {
            let full = (input - 1).checked_mul(self.stride)?.checked_add(span)?.checked_add(self.output_pad)?;
            Some(full.saturating_sub(2 * self.pad).max(1))
        } else {
            Some((input + 2 * self.pad).saturating_sub(span) / self.stride + 1)
        }
    }
}

/// What a convolution descriptor says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// One to three, with strides and dilations of at least 1 and every value within a C `int`.
    pub windows: tinyvec::ArrayVec<[Window; SPATIAL]>,
    pub groups: usize,
    pub transposed: bool,
    /// Asks for the same bits on every run.
    pub deterministic: bool,
    /// Whether the caller has turned [`Convolution::fp16_alt`] on or off.
    pub fp16_alt: Option<bool>,
}

impl Geometry {
    pub fn output_lens(&self, x: &Layout, w: &Layout) -> Result<Dims> {
        let rank = self.windows.len() + 2;
        for (name, layout) in [("x", x), ("w", w)] {
            ensure!(
                layout.rank() == rank,
                InvalidSize,
                "{name} has {} dimensions, but this convolution needs {rank}",
                layout.rank()
            );
        }
        let (x, w, groups) = (x.lens(), w.lens(), self.groups);
        ensure!(
            groups > 0 && w[0] % groups == 0,
            InvalidValue,
            "the first length of w, {}, does not divide into {groups} groups",
            w[0]
        );
        let all_groups = w[1].saturating_mul(groups);
        let (taken, produced) = if self.transposed { (w[0], all_groups) } else { (all_groups, w[0]) };
        ensure!(
            x[1] == taken,
            InvalidSize,
            "x has {} channels, but w with lengths {w:?} in {groups} groups takes {taken}",
            x[1]
        );

        let mut lens: Dims = [x[0], produced].into_iter().collect();
        for ((window, &input), &taps) in self.windows.iter().zip(&x[2..]).zip(&w[2..]) {
            ensure!(
                !self.transposed || window.output_pad < window.stride,
                InvalidValue,
                "the output padding, {}, must be less than the stride, {}",
                window.output_pad,
                window.stride
            );
            let len = window.output_len(input, taps, self.transposed);
            lens.push(len.ok_or_else(|| error!(InvalidSize, "x and w give an output length that overflows"))?);
        }
        Ok(lens)
    }
}

/// A plain convolution: a transposed one arrives with its roles exchanged.
///
/// The tensors have five dimensions: `x` is `[n, c, d, h, w]`, `w` is `[k, c / groups, d, h, w]` and `y` is
/// `[n, k, d, h, w]`. A dimension of length 1 has stride 0. Taps that fall outside `x` count as zero, on either side.
/// All three have one float type, or the direction is forward, the inputs are i8 and `y` is i32, f32 or i8.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Convolution {
    pub direction: Direction,
    pub x: Tensor,
    pub w: Tensor,
    pub y: Tensor,
    pub windows: [Window; SPATIAL],
    pub groups: usize,
    pub deterministic: bool,
    /// Whether subnormal f16 inputs must not be flushed, even at the price of [`super::blas::Fp16Alt`]. As in MIOpen,
    /// that is the default for both gradients.
    pub fp16_alt: bool,
    /// Whether alpha and beta may be other than 1 and 0.
    pub scaled: bool,
    /// Whether the caller asked for the direct algorithm, which rules out a bounded solver such as Winograd.
    pub exact: bool,
}

/// Alpha and beta apply in f32, or in f64 for f64 and integer outputs, which round to nearest even and saturate.
#[derive(Clone, Copy, Debug)]
pub struct ConvolutionArgs {
    /// In the order of [`Convolution::operands`].
    pub inputs: [Input; 2],
    pub output: Output,
    pub alpha: f64,
    pub beta: f64,
}

impl Convolution {
    /// The direction and tensors are the caller's. In a transposed backward-weights call the caller's `x` and `dy`
    /// are swapped, so the inputs are then given as `x`, `dy`; every other call gives them in the usual order.
    pub fn new(direction: Direction, geometry: &Geometry, [x, w, y]: [&Tensor; 3], scaled: bool) -> Result<Self> {
        let expected = geometry.output_lens(x, w)?;
        ensure!(y.lens() == &expected[..], InvalidSize, "y has lengths {:?}, but x and w give {expected:?}", y.lens());
        check_types(direction == Direction::Forward && !geometry.transposed, x.data_type, w.data_type, y.data_type)?;
        match direction {
            Direction::Forward => y.check_writable("y")?,
            Direction::BackwardData => x.check_writable("dx")?,
            Direction::BackwardWeights => w.check_writable("dw")?,
        }

        let (x, y) = if geometry.transposed { (y, x) } else { (x, y) };
        let direction = match direction {
            Direction::Forward if geometry.transposed => Direction::BackwardData,
            Direction::BackwardData if geometry.transposed => Direction::Forward,
            _ => direction,
        };
        let mut windows = [Window::default(); SPATIAL];
        for (slot, window) in windows.iter_mut().rev().zip(geometry.windows.iter().rev()) {
            *slot = Window { output_pad: 0, ..*window };
        }
        let (x, w, y) = (with_five_dims(x)?, with_five_dims(w)?, with_five_dims(y)?);
        let fp16_alt = x.data_type == DataType::F16 && geometry.fp16_alt.unwrap_or(direction != Direction::Forward);
        let Geometry { groups, deterministic, .. } = *geometry;
        Ok(Self { direction, x, w, y, windows, groups, deterministic, fp16_alt, scaled, exact: false })
    }

    /// The two inputs, then the output.
    pub fn operands(&self) -> [&Tensor; 3] {
        match self.direction {
            Direction::Forward => [&self.x, &self.w, &self.y],
            Direction::BackwardData => [&self.y, &self.w, &self.x],
            Direction::BackwardWeights => [&self.y, &self.x, &self.w],
        }
    }

    pub fn batch(&self) -> usize {
        self.x.lens()[0]
    }

    /// The channels of `x` in one group.
    pub fn group_inputs(&self) -> usize {
        self.w.lens()[1]
    }

    /// The channels of `y` in one group.
    pub fn group_outputs(&self) -> usize {
        self.w.lens()[0] / self.groups
    }

    /// The spatial lengths of `x`.
    pub fn image(&self) -> [usize; SPATIAL] {
        spatial(self.x.lens())
    }

    /// The spatial lengths of `w`.
    pub fn filter(&self) -> [usize; SPATIAL] {
        spatial(self.w.lens())
    }

    /// The spatial lengths of `y`.
    pub fn output_image(&self) -> [usize; SPATIAL] {
        spatial(self.y.lens())
    }

    /// A strided dgrad splits into this many dense problems, one for each position modulo the stride. Otherwise 1.
    pub fn phases(&self) -> usize {
        let periods = self.windows.iter().zip(self.image()).map(|(window, len)| window.stride.min(len));
        if self.direction == Direction::BackwardData { periods.product() } else { 1 }
    }

    /// Whether the depth dimension is trivial, so that a 2-D routine can take the problem.
    pub fn is_2d(&self) -> bool {
        [self.image(), self.filter(), self.output_image()].iter().all(|lens| lens[0] == 1) && self.windows[0].pad == 0
    }
}

/// The last three of five lengths or strides.
pub fn spatial(dims: &[usize]) -> [usize; SPATIAL] {
    [dims[2], dims[3], dims[4]]
}

fn check_types(forward: bool, x: DataType, w: DataType, y: DataType) -> Result<()> {
    ensure!(x == w, InvalidValue, "x is {x}, but w is {w}");
    if x == DataType::I8 {
        ensure!(forward, InvalidValue, "x is i8, which only a plain forward convolution takes");
        ensure!(
            matches!(y, DataType::I32 | DataType::F32 | DataType::I8),
            InvalidValue,
            "y is {y}, but i8 inputs give i32, f32 or i8"
        );
    } else {
        ensure!(x == y, InvalidValue, "x is {x}, but y is {y}");
        ensure!(x.is_float(), Unsupported, "x is {x}, but convolution takes f16, bf16, f32, f64 or i8");
    }
    Ok(())
}

/// Gives an `[n, c, …]` tensor of three to five dimensions its missing spatial ones, and unit dimensions stride 0.
pub fn with_five_dims(tensor: &Tensor) -> Result<Tensor> {
    let (mut lens, mut strides) = ([1; 5], [0; 5]);
    for (dim, (len, stride)) in tensor.dims().enumerate().filter(|(_, (len, _))| *len > 1) {
        let at = if dim < 2 { dim } else { dim + 5 - tensor.rank() };
        (lens[at], strides[at]) = (len, stride);
    }
    Ok(Tensor { layout: Layout::new(&lens, &strides)?, ..*tensor })
}

impl Operation for Convolution {
    type Args = ConvolutionArgs;
    const NAME: &'static str = "convolution";

    fn output(args: &Self::Args) -> Option<Output> {
        Some(args.output)
    }

    fn is_idempotent(args: &Self::Args) -> bool {
        args.beta == 0.0
    }

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        [args.inputs[0], args.inputs[1], *args.output].into_iter().zip(self.operands().map(Tensor::bytes))
    }

    fn is_deterministic(&self) -> bool {
        self.deterministic
    }

    fn relaxed(&self) -> Option<Self> {
        self.exact.then_some(Self { exact: false, ..*self })
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let [first, second, output] = self.operands();
        let in_place =
            [first, second].into_iter().zip(args.inputs).any(|(input, at)| input.overlaps(at, output, *args.output));
        ensure!(!in_place, InvalidPointer, "the output overlaps an input, but a convolution cannot run in place");
        Ok(())
    }
}
