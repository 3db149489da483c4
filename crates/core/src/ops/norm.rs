//! Layer, RMS and group norm, with or without a fused add, and their gradients.
//!
//! A row is the elements that share statistics. With `x̂ = (x - mean)·rstd` and `rstd = 1 / √(variance + ε)`, the
//! output is `weight·x̂ + bias`. The variance is biased, and RMS norm takes the mean to be 0.

use super::Operation;
use super::checks::{check_alike, check_float, check_same_type};
use super::tensors::{Buffers, Tensors, named};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Axis, DataType, Dims, Input, Layout, Tensor, Walk};

/// Positions among the inputs. The addend is added to `x` first. Only a backward pass has `dy` and the statistics.
pub const X: usize = 0;
pub const ADDEND: usize = 1;
pub const DY: usize = 2;
pub const WEIGHT: usize = 3;
pub const BIAS: usize = 4;
pub const MEAN: usize = 5;
pub const RSTD: usize = 6;

const INPUTS: [&str; 7] = ["x", "x2", "dy", "weight", "bias", "mean", "rstd"];
const FORWARD_OUTPUTS: [&str; 3] = ["y", "mean", "rstd"];
const BACKWARD_OUTPUTS: [&str; 3] = ["dx", "dw", "db"];

/// With fewer elements in a channel, the sums of each would be about as large as the data.
const MIN_SPATIAL: usize = 32;

/// The outputs are `y`, the mean and `rstd`, or else `dx`, `dw` and `db`. The last two are optional.
pub type NormTensors = Tensors<7, 3>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Over the dimensions from this one on, with a weight for each element of a row.
    Layer { first_dim: usize },
    /// The same, without the mean.
    Rms { first_dim: usize },
    /// Over each group of a sample's channels, with a weight for each channel.
    Group { groups: usize },
}

/// Element `i` of row `r` has parameter `(r % groups)·channels + i / spatial`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub rows: usize,
    pub len: usize,
    pub groups: usize,
    /// The parameters of one row.
    pub channels: usize,
    pub spatial: usize,
}

impl Shape {
    pub fn parameters(self) -> usize {
        self.groups * self.channels
    }
}

/// Parameters and statistics may have any float type and any lengths with the right count. They go in row-major order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Norm {
    pub kind: Kind,
    pub shape: Shape,
    pub tensors: NormTensors,
}

/// The first output may be `x`, the addend or `dy`.
#[derive(Clone, Copy, Debug)]
pub struct NormArgs {
    pub buffers: Buffers<7, 3>,
    /// A backward pass ignores it.
    pub epsilon: f64,
}

impl Kind {
    fn shape(self, x: &Tensor) -> Result<Shape> {
        let (lens, rank) = (x.lens(), x.rank());
        let (groups, channels, spatial) = match self {
            Self::Layer { first_dim } | Self::Rms { first_dim } => {
                ensure!(first_dim <= rank, InvalidValue, "normalized_dim is {first_dim}, but x has {rank} dimensions");
                (1, lens[first_dim..].iter().product(), 1)
            }
            Self::Group { groups } => {
                ensure!(rank >= 2, InvalidSize, "x has 1 dimension, but needs a batch and channels");
                let divides = groups > 0 && lens[1].is_multiple_of(groups);
                ensure!(divides, InvalidValue, "{} channels do not divide into {groups} groups", lens[1]);
                (groups, lens[1] / groups, lens[2..].iter().product())
            }
        };
        let len = channels * spatial;
        Ok(Shape { rows: x.elements() / len, len, groups, channels, spatial })
    }

    /// The first dimension that a row runs along.
    fn first_dim(self) -> usize {
        match self {
            Self::Layer { first_dim } | Self::Rms { first_dim } => first_dim,
            Self::Group { .. } => 1,
        }
    }
}

impl Norm {
    /// It is a backward pass if `dy` is present. `x` and the first output must be.
    pub fn new(kind: Kind, tensors: NormTensors) -> Result<Self> {
        let problem = Self { kind, shape: kind.shape(tensors.input(X))?, tensors };
        let (Self { shape, tensors, .. }, names) = (&problem, problem.output_names());
        let Tensors { inputs, outputs } = tensors;
        named(INPUTS, &inputs[..WEIGHT]).try_for_each(|input| check_alike((names[0], tensors.output(0)), &[input]))?;
        tensors.check_writable(names)?;

        let check_count = |(name, tensor): (&str, &Tensor), wanted: usize| {
            let count = tensor.elements();
            ensure!(count == wanted, InvalidSize, "{name} has {count} elements, but needs {wanted}");
            check_float((name, tensor))
        };
        let of_outputs = if problem.is_backward() { shape.parameters() } else { shape.rows };
        named(["weight", "bias"], &inputs[WEIGHT..]).try_for_each(|one| check_count(one, shape.parameters()))?;
        named(["mean", "rstd"], &inputs[MEAN..]).try_for_each(|one| check_count(one, shape.rows))?;
        named([names[1], names[2]], &outputs[1..]).try_for_each(|one| check_count(one, of_outputs))?;

        if let Some(bias) = &inputs[BIAS] {
            ensure!(inputs[WEIGHT].is_some(), InvalidValue, "a bias needs a weight");
            check_same_type(("bias", bias), ("weight", tensors.input(WEIGHT)))?;
        }
        let saved = [inputs[MEAN].is_some(), inputs[RSTD].is_some()];
        let needed = [problem.is_backward() && problem.is_centred(), problem.is_backward()];
        ensure!(saved == needed, InvalidValue, "a backward pass, and no other, takes the forward pass's statistics");
        Ok(problem)
    }

    pub fn is_backward(&self) -> bool {
        self.tensors.inputs[DY].is_some()
    }

    pub fn is_centred(&self) -> bool {
        !matches!(self.kind, Kind::Rms { .. })
    }

    pub fn data_type(&self) -> DataType {
        self.tensors.input(X).data_type
    }

    /// Whether the gradient of the weight and that of the bias are wanted.
    pub fn gradients(&self) -> [bool; 2] {
        [1, 2].map(|which| self.is_backward() && self.tensors.outputs[which].is_some())
    }

    /// Whether an operand has the lengths of `x`. `which` counts the inputs and then the outputs.
    pub fn is_large(which: usize) -> bool {
        which < WEIGHT || which == INPUTS.len()
    }

    /// For a group norm whose rows are not all packed, a layout with an element for each channel of each sample.
    pub fn strided_channels(&self) -> Result<Layout> {
        let Tensors { inputs, outputs } = &self.tensors;
        let mut large = inputs[..WEIGHT].iter().chain(&outputs[..1]).flatten();
        ensure!(self.shape.spatial >= MIN_SPATIAL, Unsupported, "it is not a group norm with large channels");
        ensure!(inputs[ADDEND].is_none(), Unsupported, "a fused add is not supported");
        ensure!(large.any(|tensor| !self.is_dense(X, tensor)), Unsupported, "the rows are packed");
        let lens = self.tensors.input(X).lens().iter().enumerate().map(|(dim, &len)| if dim < 2 { len } else { 1 });
        Layout::packed(&lens.collect::<Dims>())
    }

    /// Whether the row kernels can use an operand where it lies: each row is packed, and so is a small operand.
    pub fn is_dense(&self, which: usize, tensor: &Tensor) -> bool {
        let first_dim = if Self::is_large(which) { self.kind.first_dim() } else { 0 };
        let mut row = tensor.dims().rev().take(tensor.rank() - first_dim);
        row.try_fold(1, |packed, (len, stride)| (len == 1 || stride == packed).then_some(packed * len)).is_some()
    }

    /// The nest whose steps are the rows of the output, `x`, the addend and `dy`, which must be dense.
    pub fn rows(&self, tensors: &NormTensors) -> Walk<4> {
        let x = tensors.input(X);
        let all = [&tensors.outputs[0], &tensors.inputs[X], &tensors.inputs[ADDEND], &tensors.inputs[DY]];
        let strides = all.map(|tensor| tensor.as_ref().unwrap_or(x).strides());
        let outer = (0..self.kind.first_dim()).rev();
        let outer = outer.map(|dim| Axis { len: x.lens()[dim], strides: strides.map(|all| all[dim]) });
        Walk::in_order([Axis { len: self.shape.groups, strides: [self.shape.len; 4] }].into_iter().chain(outer))
    }

    fn output_names(&self) -> [&'static str; 3] {
        if self.is_backward() { BACKWARD_OUTPUTS } else { FORWARD_OUTPUTS }
    }
}

impl Operation for Norm {
    type Args = NormArgs;
    const NAME: &'static str = "norm";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        self.tensors.extents(&args.buffers)
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let names = (INPUTS, self.output_names());
        self.tensors.check_aliasing(&args.buffers, names, |output, other| output == 0 && other < WEIGHT)
    }
}
