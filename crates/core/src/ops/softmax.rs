//! Softmax, log-softmax and their gradients. A row is the elements that are normalised together, in any layout.

use super::Operation;
use super::checks::{check_one_float_type, check_same_lens};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Axis, DataType, Input, Output, Tensor, Walk};

/// Sums and the maximum `m` are over one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// `e^(x-m) / Σe^(x-m)`.
    Softmax,
    /// `x - m - ln Σe^(x-m)`.
    Log,
    /// `y·(dy - Σy·dy)`.
    Gradient,
    /// `dy - e^y·Σdy`.
    LogGradient,
}

impl Function {
    pub const fn is_gradient(self) -> bool {
        matches!(self, Self::Gradient | Self::LogGradient)
    }

    pub const fn input_count(self) -> usize {
        1 + self.is_gradient() as usize
    }
}

/// What makes up one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All of one sample.
    Instance,
    /// The channels of one position.
    Channel,
}

/// The walks' layouts are the output and then the inputs: `x` twice, or `y` and `dy`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Softmax {
    pub function: Function,
    pub data_type: DataType,
    /// Over the elements of one row.
    pub row: Walk<3>,
    /// From row to row.
    pub rows: Walk<3>,
}

/// An input may be the output itself.
#[derive(Clone, Copy, Debug)]
pub struct SoftmaxArgs {
    pub inputs: [Input; 2],
    pub output: Output,
    pub alpha: f64,
    pub beta: f64,
}

impl Softmax {
    pub fn forward(logarithmic: bool, scope: Scope, x: &Tensor, y: &Tensor) -> Result<Self> {
        let function = if logarithmic { Function::Log } else { Function::Softmax };
        Self::new(function, scope, [("y", y), ("x", x), ("x", x)])
    }

    pub fn backward(logarithmic: bool, scope: Scope, y: &Tensor, dy: &Tensor, dx: &Tensor) -> Result<Self> {
        let function = if logarithmic { Function::LogGradient } else { Function::Gradient };
        Self::new(function, scope, [("dx", dx), ("y", y), ("dy", dy)])
    }

    fn new(function: Function, scope: Scope, tensors: [(&str, &Tensor); 3]) -> Result<Self> {
        check_one_float_type(&tensors)?;
        tensors.iter().try_for_each(|&tensor| check_same_lens(tensor, tensors[0]))?;
        let (name, output) = tensors[0];
        ensure!(output.rank() >= 2, InvalidSize, "{name} has one dimension, but softmax needs samples and channels");
        output.check_writable(name)?;
        let is_within = |dim: usize| dim == 1 || (dim > 1 && scope == Scope::Instance);
        let [row, rows] = [true, false].map(|within| {
            let axis = |dim: usize| Axis { len: output.lens()[dim], strides: tensors.map(|(_, at)| at.strides()[dim]) };
            Walk::from_axes((0..output.rank()).filter(|&dim| is_within(dim) == within).map(axis))
        });
        Ok(Self { function, data_type: output.data_type, row, rows })
    }

    pub fn elements(&self) -> usize {
        self.row.elements() * self.rows.elements()
    }

    /// Whether neighbours in the output belong to different rows, as the channel mode has it for NCHW.
    pub fn rows_interleave(&self) -> bool {
        let (element, next_row) = (self.row.axes()[0], self.rows.axes()[0]);
        next_row.len > 1 && (element.len == 1 || next_row.strides[0] < element.strides[0])
    }
}

impl Operation for Softmax {
    type Args = SoftmaxArgs;
    const NAME: &'static str = "softmax";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let bytes = |which| (self.row.span(which) + self.rows.span(which) - 1) * self.data_type.size();
        let buffers = [(*args.output, bytes(0)), (args.inputs[0], bytes(1)), (args.inputs[1], bytes(2))];
        buffers.into_iter().take(1 + self.function.input_count())
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        for (at, input) in args.inputs[..self.function.input_count()].iter().enumerate() {
            let coincides = self.row.coincide(0, at + 1) && self.rows.coincide(0, at + 1);
            if !input.intersects(*args.output) || (input.address() == args.output.address() && coincides) {
                continue;
            }
            let (walk, size) = (Walk::in_order([self.row.axes(), self.rows.axes()].concat()), self.data_type.size());
            let overlaps = walk.overlap((0, size, *args.output), (at + 1, size, *input));
            ensure!(!overlaps, InvalidPointer, "the output overlaps an input, but with other strides or another start");
        }
        Ok(())
    }
}
