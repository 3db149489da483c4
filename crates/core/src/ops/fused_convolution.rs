//! A forward convolution with the bias, residual and activation that follow it.

use super::Operation;
use super::activation::Activation;
use super::chain::{Affine, Chain, ChainArgs, Stage, StageArgs};
use super::convolution::{Convolution, ConvolutionArgs, Direction, Geometry, with_five_dims};
use super::operands::{check_alike, check_in_place};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Input, Tensor};

/// `y = activation(alpha·convolution(x, w) + beta·y + bias + z_factor·z)`, for float types.
///
/// A solver may round to the type of `y` before it adds the bias and `z`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FusedConvolution {
    /// Its direction is forward, or backward-data for a transposed one.
    pub convolution: Convolution,
    /// Five dimensions, each of length 1 or the output's. Its type may be another float type than the output's.
    pub bias: Option<Tensor>,
    /// Five dimensions, with the output's lengths and type.
    pub z: Option<Tensor>,
    pub activation: Activation,
}

/// `z` is not the output: beta says that.
#[derive(Clone, Copy, Debug)]
pub struct FusedConvolutionArgs {
    pub convolution: ConvolutionArgs,
    pub bias: Input,
    pub z: Input,
    pub z_factor: f64,
    /// The activation's α, β and γ.
    pub coefficients: [f64; 3],
}

impl FusedConvolution {
    /// `scaled` says whether alpha and beta may be other than 1 and 0.
    pub fn new(
        geometry: &Geometry,
        [x, w, y]: [&Tensor; 3],
        [bias, z]: [Option<&Tensor>; 2],
        activation: Activation,
        scaled: bool,
    ) -> Result<Self> {
        let convolution = Convolution::new(Direction::Forward, geometry, [x, w, y], scaled)?;
        check_alike(("y", y), &[("z", z.unwrap_or(y))])?;
        let bias = bias.map(|bias| Affine::bias(bias, y)).transpose()?.and_then(|affine| affine.tensors()[1]);
        let (bias, z) = (bias.as_ref().map(with_five_dims).transpose()?, z.map(with_five_dims).transpose()?);
        Ok(Self { convolution, bias, z, activation })
    }

    pub fn output(&self) -> &Tensor {
        self.convolution.operands()[2]
    }

    /// The pass over the output that follows a plain convolution.
    pub fn epilogue(&self) -> Result<Chain> {
        let affine = self.bias.map_or(Affine::Identity, |bias| Affine::Bias { bias });
        Chain::new(self.output(), self.z.as_ref(), self.output(), vec![Stage { affine, activation: self.activation }])
    }

    /// Takes a `z` that is the output itself into beta, and drops one whose factor is 0.
    pub fn absorb_z(&mut self, args: &mut FusedConvolutionArgs) -> Result<()> {
        let Some(z) = &self.z else { return Ok(()) };
        if args.z_factor != 0.0 {
            if args.z.address() != args.convolution.output.address() {
                return Ok(());
            }
            check_in_place("z", (args.z, z), (args.convolution.output, self.output()))?;
            args.convolution.beta += args.z_factor;
            self.convolution.scaled = true;
        }
        (self.z, args.z) = (None, Input::NONE);
        Ok(())
    }
}

impl FusedConvolutionArgs {
    /// For [`FusedConvolution::epilogue`].
    pub fn epilogue(&self) -> ChainArgs {
        let (y, stage) = (self.convolution.output, StageArgs::bias(self.bias));
        let args = ChainArgs::new(*y, y, &[StageArgs { coefficients: self.coefficients, ..stage }]);
        ChainArgs { z: self.z, z_factor: self.z_factor, ..args }
    }
}

impl Operation for FusedConvolution {
    type Args = FusedConvolutionArgs;
    const NAME: &'static str = "fused convolution";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let [bias, z] = [&self.bias, &self.z].map(|tensor| tensor.as_ref().map_or(0, Tensor::bytes));
        self.convolution.buffers(&args.convolution).into_iter().chain([(args.bias, bias), (args.z, z)])
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        for (name, tensor, buffer) in [("the bias", &self.bias, args.bias), ("z", &self.z, args.z)] {
            let overlaps =
                tensor.as_ref().is_some_and(|own| own.overlaps(buffer, self.output(), *args.convolution.output));
            ensure!(!overlaps, InvalidPointer, "{name} overlaps the output");
        }
        self.convolution.check_aliasing(&args.convolution)
    }
}
