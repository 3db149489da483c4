//! A chain of element-wise stages in one pass over the data, like oneDNN's post-ops. Each stage is a bias, a scale or
//! an inference batch norm, followed by an activation.

use super::Operation;
use super::activation::Activation;
use super::batch_norm::{Mode, Parameters, shape_parameter};
use super::checks::{check_alike, check_in_place};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Dims, Input, Layout, Output, Tensor};

pub const MAX_STAGES: usize = 4;

/// The tensors have the data's rank, and are broadcast along their dimensions of length 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Affine {
    Identity,
    Bias {
        bias: Tensor,
    },
    Scale {
        scale: Tensor,
    },
    /// `scale·(x - mean) / √(variance + ε) + bias`.
    Normalize(Parameters),
}

impl Affine {
    /// A bias that does not broadcast to `x` may still hold one value for each channel, in any shape.
    pub fn bias(bias: &Tensor, x: &Tensor) -> Result<Self> {
        let lens = match bias.broadcast_to(x.lens()) {
            Some(_) => bias.lens().iter().copied().collect(),
            None => Mode::Spatial.parameter_lens(x)?,
        };
        let layout = shape_parameter("the bias", bias, x.data_type, &lens)?;
        Ok(Self::Bias { bias: Tensor { layout, ..*bias } })
    }

    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Identity => None,
            Self::Bias { bias: only } | Self::Scale { scale: only } => Some(only),
            Self::Normalize(parameters) => Some(&parameters.layout),
        }
    }

    /// The scale, bias, mean and variance, where present.
    pub fn tensors(&self) -> [Option<Tensor>; 4] {
        match self {
            Self::Identity => [None; 4],
            Self::Bias { bias } => [None, Some(*bias), None, None],
            Self::Scale { scale } => [Some(*scale), None, None, None],
            Self::Normalize(parameters) => std::array::from_fn(|which| Some(parameters.tensor(which))),
        }
    }
}

/// `activation(affine(x))`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stage {
    pub affine: Affine,
    pub activation: Activation,
}

impl Stage {
    pub const IDENTITY: Self = Self { affine: Affine::Identity, activation: Activation::Identity };
}

#[derive(Clone, Copy, Debug)]
pub struct StageArgs {
    /// In the order of [`Affine::tensors`].
    pub parameters: [Input; 4],
    /// They multiply the scale, which is 1 where there is none, and the bias.
    pub factors: [f64; 2],
    pub epsilon: f64,
    /// The activation's α, β and γ.
    pub coefficients: [f64; 3],
}

impl StageArgs {
    pub const NONE: Self =
        Self { parameters: [Input::NONE; 4], factors: [1.0; 2], epsilon: 0.0, coefficients: [0.0; 3] };

    pub fn bias(bias: Input) -> Self {
        Self { parameters: [Input::NONE, bias, Input::NONE, Input::NONE], ..Self::NONE }
    }
}

/// `y = alpha·stages(x) + beta·y`. Nothing is rounded to the stored type between stages.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Chain {
    pub x: Tensor,
    /// The residual. A multiple of it is added just before the first stage's activation.
    pub z: Option<Tensor>,
    pub y: Tensor,
    /// From one to [`MAX_STAGES`].
    pub stages: Vec<Stage>,
}

/// `y` may be `x` or `z`.
#[derive(Clone, Copy, Debug)]
pub struct ChainArgs {
    pub x: Input,
    pub z: Input,
    pub z_factor: f64,
    pub y: Output,
    pub alpha: f64,
    pub beta: f64,
    pub stages: [StageArgs; MAX_STAGES],
    /// If this is too small, the plan allocates its own.
    pub workspace: Output,
}

impl ChainArgs {
    /// With no `z`, alpha 1 and beta 0.
    pub fn new(x: Input, y: Output, stages: &[StageArgs]) -> Self {
        let stages = std::array::from_fn(|at| stages.get(at).copied().unwrap_or(StageArgs::NONE));
        Self { x, z: Input::NONE, z_factor: 0.0, y, alpha: 1.0, beta: 0.0, stages, workspace: Output::NONE }
    }
}

impl Chain {
    /// The stages were made for a tensor like `x`.
    pub fn new(x: &Tensor, z: Option<&Tensor>, y: &Tensor, stages: Vec<Stage>) -> Result<Self> {
        check_alike(("y", y), &[("x", x), ("z", z.unwrap_or(x))])?;
        assert!((1..=MAX_STAGES).contains(&stages.len()), "a chain cannot have {} stages", stages.len());
        let mut layouts = stages.iter().filter_map(|stage| stage.affine.layout());
        ensure!(layouts.all(|one| one.broadcast_to(x.lens()).is_some()), InvalidSize, "the parameters do not fit x");
        Ok(Self { x: *x, z: z.copied(), y: *y, stages })
    }

    /// The lengths of `x`, with 1 along the dimensions that every parameter is broadcast along.
    pub fn parameter_lens(&self) -> Dims {
        let layouts = || self.stages.iter().filter_map(|stage| stage.affine.layout());
        (0..self.x.rank()).map(|dim| layouts().map(|layout| layout.lens()[dim]).max().unwrap_or(1)).collect()
    }

    fn parameters(&self, args: &ChainArgs) -> impl Iterator<Item = (Input, usize)> {
        let pairs = self.stages.iter().zip(args.stages);
        let pairs = pairs.flat_map(|(stage, args)| args.parameters.into_iter().zip(stage.affine.tensors()));
        pairs.filter_map(|(buffer, tensor)| Some((buffer, tensor?.bytes())))
    }
}

impl Operation for Chain {
    type Args = ChainArgs;
    const NAME: &'static str = "chain";

    fn output(args: &Self::Args) -> Option<Output> {
        Some(args.y)
    }

    fn with_workspace(args: ChainArgs, workspace: Output) -> ChainArgs {
        ChainArgs { workspace, ..args }
    }

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let z_bytes = self.z.as_ref().map_or(0, Tensor::bytes);
        [(args.x, self.x.bytes()), (args.z, z_bytes), (*args.y, self.y.bytes())]
            .into_iter()
            .chain(self.parameters(args))
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        check_in_place("x", (args.x, &self.x), (args.y, &self.y))?;
        self.z.iter().try_for_each(|z| check_in_place("z", (args.z, z), (args.y, &self.y)))?;
        let mut parameters = args.stages.iter().flat_map(|stage| stage.parameters);
        let clashes = parameters.any(|buffer| buffer.address() == args.y.address());
        ensure!(!clashes, InvalidPointer, "the output is also one of the parameters");
        Ok(())
    }
}
