//! Batch normalisation by the batch's own statistics, and its gradient. Inference is a [`super::chain`].

use super::Operation;
use super::activation::Activation;
use super::checks::{check_alike, check_in_place, same_offsets};
use crate::error::Result;
use crate::tensor::{DataType, Dims, Input, Layout, Output, Tensor};
use crate::{ensure, error};

/// Which elements share a mean and a variance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Those that differ only in their batch index.
    PerActivation,
    /// Those of one channel.
    Spatial,
}

impl Mode {
    /// The lengths of `x`, with 1 along the dimensions that statistics are taken over.
    pub fn parameter_lens(self, x: &Layout) -> Result<Dims> {
        ensure!(x.rank() >= 2, InvalidSize, "the data has 1 dimension, but needs a batch and channels");
        let is_kept = |dim: usize| dim == 1 || (dim > 1 && self == Self::PerActivation);
        Ok(x.lens().iter().enumerate().map(|(dim, &len)| if is_kept(dim) { len } else { 1 }).collect())
    }
}

/// The scale, bias, mean and variance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Parameters {
    /// It has the lengths of [`Mode::parameter_lens`].
    pub layout: Layout,
    /// Float types, and f64 only beside f64 data.
    pub types: [DataType; 4],
}

impl Parameters {
    pub const NAMES: [&str; 4] = ["the scale", "the bias", "the mean", "the variance"];

    /// The descriptors may have any rank, since MIOpen looks only at their types.
    pub fn new(mode: Mode, x: &Tensor, tensors: [&Tensor; 4]) -> Result<Self> {
        let lens = mode.parameter_lens(x)?;
        let shaped = |at: usize| shape_parameter(Self::NAMES[at], tensors[at], x.data_type, &lens);
        let layout = shaped(0)?;
        for at in (1..4).filter(|&at| tensors[at] != tensors[0]) {
            ensure!(
                same_offsets(&shaped(at)?, &layout),
                InvalidValue,
                "{} has strides {:?}, but the scale has {:?}",
                Self::NAMES[at],
                tensors[at].strides(),
                tensors[0].strides()
            );
        }
        Ok(Self { layout, types: tensors.map(|tensor| tensor.data_type) })
    }

    /// Packed floats, as `miopenDeriveBNTensorDescriptor` describes them.
    pub fn derived(mode: Mode, x: &Tensor) -> Result<Self> {
        Ok(Self { layout: Layout::packed(&mode.parameter_lens(x)?)?, types: [DataType::F32; 4] })
    }

    pub fn tensors(&self) -> [Tensor; 4] {
        std::array::from_fn(|which| self.tensor(which))
    }

    /// In the order of [`Self::NAMES`].
    pub fn tensor(&self, which: usize) -> Tensor {
        Tensor::new(self.types[which], self.layout)
    }
}

/// Checks a parameter's type against the data's, and gives its layout under `lens`.
pub(super) fn shape_parameter(name: &str, parameter: &Tensor, data: DataType, lens: &[usize]) -> Result<Layout> {
    let own = parameter.data_type;
    ensure!(
        own == data || (own.is_float() && own != DataType::F64),
        InvalidValue,
        "{name} is {own}, which does not go with {data} data"
    );
    let shaped = parameter.reshaped(lens);
    shaped.ok_or_else(|| error!(InvalidSize, "{name} has lengths {:?}, but needs {lens:?}", parameter.lens()))
}

/// With `x̂ = (x - mean) / √(variance + ε)`, the output is `activation(scale·x̂ + bias)`, or that function's gradient.
/// A backward pass recomputes the activation's input, and may round the gradient there to the data's type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BatchNorm {
    pub x: Tensor,
    /// Only a backward pass has it.
    pub dy: Option<Tensor>,
    /// `y` or `dx`.
    pub output: Tensor,
    pub parameters: Parameters,
    pub activation: Activation,
}

/// The output may be `x` or `dy`.
#[derive(Clone, Copy, Debug)]
pub struct BatchNormArgs {
    pub x: Input,
    pub scale: Input,
    pub output: Output,
    pub alpha: f64,
    pub beta: f64,
    pub epsilon: f64,
    /// The activation's α, β and γ.
    pub coefficients: [f64; 3],
    pub pass: Pass,
}

#[derive(Clone, Copy, Debug)]
pub enum Pass {
    Forward {
        bias: Input,
        /// The mean and the unbiased variance, which move towards the batch's by `average_factor`.
        running: Option<[Output; 2]>,
        average_factor: f64,
        /// Gets the mean and `1 / √(variance + ε)`.
        saved: Option<[Output; 2]>,
    },
    Backward {
        dy: Input,
        /// Read only if there is an activation.
        bias: Input,
        /// What a forward pass saved. Without it, both are recomputed.
        saved: Option<[Input; 2]>,
        /// The gradients of the scale and the bias. As in MIOpen, both have the bias's type.
        gradients: [Output; 2],
        /// The alpha and beta of the two gradients.
        gradient_scalars: [f64; 2],
    },
}

impl BatchNorm {
    pub fn forward(mode: Mode, x: &Tensor, y: &Tensor, parameters: [&Tensor; 4]) -> Result<Self> {
        check_alike(("y", y), &[("x", x)])?;
        Self::new(mode, x, None, y, parameters)
    }

    pub fn backward(mode: Mode, [x, dy, dx]: [&Tensor; 3], parameters: [&Tensor; 4]) -> Result<Self> {
        check_alike(("dx", dx), &[("x", x), ("dy", dy)])?;
        Self::new(mode, x, Some(*dy), dx, parameters)
    }

    fn new(mode: Mode, x: &Tensor, dy: Option<Tensor>, output: &Tensor, parameters: [&Tensor; 4]) -> Result<Self> {
        let parameters = Parameters::new(mode, x, parameters)?;
        parameters.tensor(2).check_writable("the mean")?;
        Ok(Self { x: *x, dy, output: *output, parameters, activation: Activation::Identity })
    }

    pub fn with_activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// The elements that share a mean.
    pub fn reduced_len(&self) -> usize {
        self.x.elements() / self.parameters.layout.elements()
    }
}

impl Operation for BatchNorm {
    type Args = BatchNormArgs;
    const NAME: &'static str = "batch norm";

    /// The output, `x` and `dy` come first.
    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        const UNUSED: (Input, usize) = (Input::NONE, 0);
        let span = self.parameters.layout.span();
        let [scale, bias, mean, variance] = self.parameters.types.map(|data_type| span * data_type.size());
        let statistics = |pair: Option<[Input; 2]>| pair.map_or([UNUSED; 2], |[a, b]| [(a, mean), (b, variance)]);
        let (dy, [a, b], [c, d], e) = match (args.pass, &self.dy) {
            (Pass::Forward { bias: buffer, running, saved, .. }, None) => {
                let [running, saved] = [running, saved].map(|pair| statistics(pair.map(|pair| pair.map(|one| *one))));
                (UNUSED, running, saved, (buffer, bias))
            }
            (Pass::Backward { dy, bias: buffer, saved, gradients, .. }, Some(tensor)) => {
                let read = if self.activation == Activation::Identity { UNUSED } else { (buffer, bias) };
                ((dy, tensor.bytes()), statistics(saved), gradients.map(|gradient| (*gradient, bias)), read)
            }
            _ => panic!("the arguments are those of the other pass"),
        };
        [(*args.output, self.output.bytes()), (args.x, self.x.bytes()), dy, (args.scale, scale), a, b, c, d, e]
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        check_in_place("x", (args.x, &self.x), (args.output, &self.output))?;
        if let (Pass::Backward { dy, .. }, Some(tensor)) = (args.pass, &self.dy) {
            check_in_place("dy", (dy, tensor), (args.output, &self.output))?;
        }
        let mut parameters = self.buffers(args).into_iter().skip(3);
        let clashes = parameters.any(|(buffer, _)| buffer.address() == args.output.address());
        ensure!(!clashes, InvalidPointer, "the output is also one of the parameters or statistics");
        Ok(())
    }
}
