//! The bias, residual and activation that may follow a convolution or a GEMM.

use super::Operation;
use super::activation::Activation;
use super::chain::{Affine, Chain, ChainArgs, Stage, StageArgs};
use super::checks::check_alike;
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Input, Output, Tensor};

/// `y = activation(y + bias + z_factor·z)`, for float types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Epilogue {
    /// Each dimension has length 1 or the output's. Its type may be another float type than the output's.
    pub bias: Option<Tensor>,
    /// The residual, with the output's lengths and type.
    pub z: Option<Tensor>,
    pub activation: Activation,
}

/// Neither buffer overlaps the output.
#[derive(Clone, Copy, Debug)]
pub struct EpilogueArgs {
    pub bias: Input,
    pub z: Input,
    pub z_factor: f64,
    /// The activation's α, β and γ.
    pub coefficients: [f64; 3],
}

impl Epilogue {
    pub fn new(y: &Tensor, [bias, z]: [Option<&Tensor>; 2], activation: Activation) -> Result<Self> {
        check_alike(("y", y), &[("z", z.unwrap_or(y))])?;
        let bias = bias.map(|bias| Affine::bias(bias, y)).transpose()?.and_then(|affine| affine.tensors()[1]);
        Ok(Self { bias, z: z.copied(), activation })
    }

    pub fn is_identity(&self) -> bool {
        self.bias.is_none() && self.z.is_none() && self.activation == Activation::Identity
    }

    /// The epilogue as a pass of its own over `y`.
    pub fn as_chain(&self, y: &Tensor) -> Result<Chain> {
        let affine = self.bias.map_or(Affine::Identity, |bias| Affine::Bias { bias });
        Chain::new(y, self.z.as_ref(), y, vec![Stage { affine, activation: self.activation }])
    }
}

impl EpilogueArgs {
    /// For [`Epilogue::as_chain`].
    pub fn as_chain(&self, y: Output) -> ChainArgs {
        let stage = StageArgs { coefficients: self.coefficients, ..StageArgs::bias(self.bias) };
        ChainArgs { z: self.z, z_factor: self.z_factor, ..ChainArgs::new(*y, y, &[stage]) }
    }
}

/// An operation with one output, which an epilogue can follow.
pub trait Fusable: Operation {
    const FUSED_NAME: &'static str;
}

/// An operation and its epilogue. A solver may round to the output's type between the two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Fused<Op> {
    pub base: Op,
    /// The output of `base`, in the dimensions that the epilogue's tensors have.
    pub y: Tensor,
    pub epilogue: Epilogue,
}

#[derive(Clone, Copy, Debug)]
pub struct FusedArgs<Args> {
    pub base: Args,
    pub epilogue: EpilogueArgs,
}

impl<Op: Fusable> Operation for Fused<Op> {
    type Args = FusedArgs<Op::Args>;
    const NAME: &'static str = Op::FUSED_NAME;

    fn output(args: &Self::Args) -> Option<Output> {
        Op::output(&args.base)
    }

    fn is_idempotent(args: &Self::Args) -> bool {
        Op::is_idempotent(&args.base)
    }

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let [bias, z] = [&self.epilogue.bias, &self.epilogue.z].map(|tensor| tensor.as_ref().map_or(0, Tensor::bytes));
        self.base.buffers(&args.base).into_iter().chain([(args.epilogue.bias, bias), (args.epilogue.z, z)])
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let (Epilogue { bias, z, .. }, output) = (&self.epilogue, Op::output(&args.base).unwrap_or(Output::NONE));
        for (name, tensor, buffer) in [("the bias", bias, args.epilogue.bias), ("z", z, args.epilogue.z)] {
            let overlaps = tensor.as_ref().is_some_and(|own| own.overlaps(buffer, &self.y, *output));
            ensure!(!overlaps, InvalidPointer, "{name} overlaps the output");
        }
        self.base.check_aliasing(&args.base)
    }
}
