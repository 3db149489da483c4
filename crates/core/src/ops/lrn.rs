//! Local response normalisation and its gradient.
//!
//! With `scale = k + α/area · Σx²` over each element's window, `y = x·scale^-β`. The gradient is
//! `dx = dy·scale^-β - 2αβ/area · x · Σ(dy·y/scale)`, over the elements whose windows hold this one.

use super::checks::{check_one_float_type, check_same_lens};
use super::{MAX_F32_TERMS, Operation};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Axis, DataType, Dims, Input, Layout, Output, Tensor, Walk};

/// What an LRN descriptor says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Whether the window lies along the channels rather than along every spatial dimension.
    pub across_channels: bool,
    /// The window's length. An even one reaches further ahead than behind.
    pub len: usize,
    /// α, β and k.
    pub coefficients: [f64; 3],
}

/// One dimension. Its strides are those of the output, `x`, `y`, `dy` and the scales.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dimension {
    pub axis: Axis<5>,
    /// The window's radius before and after an element, in this pass. Both are below the length.
    pub reach: [usize; 2],
}

impl Dimension {
    /// The positions that are summed for position `at`.
    #[inline(always)]
    pub fn around(&self, at: usize) -> std::ops::Range<usize> {
        at.saturating_sub(self.reach[0])..self.axis.len.min(at + self.reach[1] + 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Lrn {
    pub backward: bool,
    pub data_type: DataType,
    /// Innermost first in the output's order, and padded with lengths of 1. At most three have a window.
    pub dimensions: [Dimension; 5],
    /// Whether a forward pass keeps its scales for the backward one. They have the tensors' type, packed in `y`'s
    /// order.
    pub keeps_scales: bool,
    window: usize,
    window_rank: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct LrnArgs {
    /// `x`, and for the backward pass `y`, `dy` and the scales.
    pub inputs: [Input; 4],
    pub kept_scales: Output,
    pub output: Output,
    pub alpha: f64,
    pub beta: f64,
    /// α, β and k.
    pub coefficients: [f64; 3],
}

impl Lrn {
    pub fn forward(settings: &Settings, x: &Tensor, y: &Tensor, keeps_scales: bool) -> Result<Self> {
        let problem = Self::new(settings, false, [("y", y), ("x", x), ("y", y), ("y", y)])?;
        Ok(Self { keeps_scales, ..problem })
    }

    pub fn backward(settings: &Settings, y: &Tensor, dy: &Tensor, x: &Tensor, dx: &Tensor) -> Result<Self> {
        Self::new(settings, true, [("dx", dx), ("x", x), ("y", y), ("dy", dy)])
    }

    fn new(settings: &Settings, backward: bool, tensors: [(&str, &Tensor); 4]) -> Result<Self> {
        let &Settings { across_channels, len, coefficients: [.., k] } = settings;
        ensure!(len > 0, InvalidValue, "the LRN descriptor has not been set");
        ensure!(k != 0.0, InvalidValue, "lrnK is 0, which would make the scale of a window of zeros 0");
        check_one_float_type(&tensors)?;
        tensors.iter().try_for_each(|&tensor| check_same_lens(tensor, tensors[0]))?;
        let [(name, output), (_, x), (_, y), (_, dy)] = tensors;
        let rank = output.rank();
        ensure!((3..=5).contains(&rank), InvalidSize, "{name} has {rank} dimensions, but LRN takes 3 to 5");
        output.check_writable(name)?;

        let layouts = [&output.layout, x, y, dy, &Self::scales_layout(y)?];
        let reach = if backward { [len / 2, (len - 1) / 2] } else { [(len - 1) / 2, len / 2] };
        let (mut dimensions, mut count) = ([Dimension::default(); 5], 0);
        for &dim in outermost_first(output).iter().rev().filter(|&&dim| output.lens()[dim] > 1) {
            let axis = Axis { len: output.lens()[dim], strides: layouts.map(|layout| layout.strides()[dim]) };
            let has_window = if across_channels { dim == 1 } else { dim > 1 };
            let reach = reach.map(|reach| if has_window { reach.min(axis.len - 1) } else { 0 });
            let continues = |inner: &Dimension| {
                [inner.reach, reach] == [[0; 2]; 2] && inner.axis.strides.map(|at| at * inner.axis.len) == axis.strides
            };
            match dimensions[..count].last_mut().filter(|inner| continues(inner)) {
                Some(inner) => inner.axis.len *= axis.len,
                None => (dimensions[count], count) = (Dimension { axis, reach }, count + 1),
            }
        }
        let window_rank = if across_channels { 1 } else { rank - 2 };
        Ok(Self { backward, data_type: output.data_type, dimensions, keeps_scales: false, window: len, window_rank })
    }

    pub fn scales_layout(y: &Layout) -> Result<Layout> {
        Layout::packed_in_order(y.lens(), outermost_first(y).iter().copied())
    }

    pub fn elements(&self) -> usize {
        self.dimensions.iter().map(|dimension| dimension.axis.len).product()
    }

    /// Whether a window has more terms than an f32 accumulator should take.
    pub fn has_long_sums(&self) -> bool {
        let terms = self.dimensions.iter().map(|at| at.axis.len.min(at.reach[0] + at.reach[1] + 1));
        self.data_type != DataType::F64 && terms.product::<usize>() > MAX_F32_TERMS
    }

    pub fn input_count(&self) -> usize {
        if self.backward { 4 } else { 1 }
    }

    /// What multiplies this pass's sum.
    pub fn weight(&self, [alpha, beta, _]: [f64; 3]) -> f64 {
        let per_element = alpha / (self.window as f64).powi(self.window_rank as i32);
        if self.backward { -2.0 * beta * per_element } else { per_element }
    }

    /// The bytes that one of the five layouts spans.
    pub fn bytes(&self, which: usize) -> usize {
        let last: usize = self.dimensions.iter().map(|at| (at.axis.len - 1) * at.axis.strides[which]).sum();
        (last + 1) * self.data_type.size()
    }
}

fn outermost_first(layout: &Layout) -> Dims {
    let mut order: Dims = (0..layout.rank()).collect();
    order.sort_by_key(|&dim| std::cmp::Reverse(layout.strides()[dim]));
    order
}

impl Operation for Lrn {
    type Args = LrnArgs;
    const NAME: &'static str = "lrn";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let inputs = (0..self.input_count()).map(|at| (args.inputs[at], self.bytes(at + 1)));
        inputs.chain([
            (*args.output, self.bytes(0)),
            (*args.kept_scales, if self.keeps_scales { self.bytes(4) } else { 0 }),
        ])
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let is_input =
            |buffer: Output| args.inputs[..self.input_count()].iter().any(|at| at.address() == buffer.address());
        let (walk, size) = (Walk::in_order(self.dimensions.map(|at| at.axis)), self.data_type.size());
        let overlaps = |at: usize| walk.overlap((0, size, *args.output), (at + 1, size, args.inputs[at]));
        let in_place = (0..self.input_count()).any(overlaps);
        ensure!(!in_place, InvalidPointer, "the output overlaps an input, but LRN cannot work in place");
        let is_shared = is_input(args.kept_scales) || args.kept_scales.address() == args.output.address();
        ensure!(!self.keeps_scales || !is_shared, InvalidPointer, "the workspace is also one of the tensors");
        Ok(())
    }
}
