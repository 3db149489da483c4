//! The paths behind the batch-norm entry points, which their V2 forms share.

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{BatchNorm, BatchNormArgs, Mode, Parameters, Pass};
use anyroc_core::ops::chain::{Affine, Chain, ChainArgs, Stage, StageArgs};
use anyroc_core::tensor::{Input, Output, Tensor};

use super::{Described, miopenHandle_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{ActivationDescriptor, MiopenContext};

/// A descriptor and its data, as the caller passed them.
type Operand<Pointer> = (miopenTensorDescriptor_t, Pointer);

/// Which elements share a mean and a variance.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenBatchNormMode_t {
    /// Those that differ only in their place in the batch. The parameters are 1 x C x H x W.
    miopenBNPerActivation = 0,
    /// Those of one channel. The parameters are 1 x C x 1 x 1.
    miopenBNSpatial = 1,
}

impl Enum<miopenBatchNormMode_t> {
    pub fn mode(self) -> Result<Mode> {
        Ok([Mode::PerActivation, Mode::Spatial][self.get("bn_mode")? as usize])
    }
}

pub struct Forward {
    context: MiopenContext,
    mode: Mode,
    x: Described<Input>,
    y: Described<Output>,
    scalars: [f64; 2],
    parameters: [Tensor; 4],
    scale_and_bias: [In<c_void>; 2],
    activation: ActivationDescriptor,
}

impl Forward {
    pub fn new(
        handle: miopenHandle_t,
        mode: Enum<miopenBatchNormMode_t>,
        [alpha, beta]: [Out<c_void>; 2],
        (xDesc, x): Operand<In<c_void>>,
        (yDesc, y): Operand<Out<c_void>>,
        parameters: [Tensor; 4],
        scale_and_bias: [Out<c_void>; 2],
    ) -> Result<Self> {
        let (context, mode) = (handle.get("handle")?, mode.mode()?);
        let (x, y) = (x.described("x", xDesc)?, y.described("y", yDesc)?);
        let scalars = [alpha.factor("alpha", &y)?, beta.factor("beta", &y)?];
        let (scale_and_bias, activation) = (scale_and_bias.map(|pointer| *pointer), ActivationDescriptor::default());
        Ok(Self { context, mode, x, y, scalars, parameters, scale_and_bias, activation })
    }

    pub fn with_activation(self, activation: ActivationDescriptor) -> Self {
        Self { activation, ..self }
    }

    pub fn train(&self, factor: f64, running: [Out<c_void>; 2], epsilon: f64, saved: [Out<c_void>; 2]) -> Result<()> {
        let running = self.statistics(["resultRunningMean", "resultRunningVariance"], running)?;
        let saved = self.statistics(["resultSaveMean", "resultSaveInvVariance"], saved)?;
        self.by_batch(factor, running, epsilon, saved)
    }

    pub fn infer(&self, [mean, variance]: [Out<c_void>; 2], epsilon: f64) -> Result<()> {
        if mean.is_null() || variance.is_null() {
            return self.by_batch(0.0, None, epsilon, None);
        }
        let Self { x, y, scalars: [alpha, beta], scale_and_bias: [scale, bias], .. } = self;
        let parameters = Parameters::new(self.mode, x, self.parameters.each_ref())?;
        let stage = estimates(&parameters, [*scale, *bias, *mean, *variance], epsilon)?;
        let stage = StageArgs { coefficients: self.activation.coefficients, ..stage };
        let args = ChainArgs { alpha: *alpha, beta: *beta, ..ChainArgs::new(x.buffer, y.buffer, &[stage]) };
        let stages = vec![Stage { affine: Affine::Normalize(parameters), activation: self.activation.mode }];
        self.context.run(Chain::new(x, None, y, stages)?, &args)
    }

    /// A pair counts only if both are there.
    fn statistics(&self, names: [&str; 2], [mean, variance]: [Out<c_void>; 2]) -> Result<Option<[Output; 2]>> {
        let both =
            || Ok([mean.output(names[0], &self.parameters[2])?, variance.output(names[1], &self.parameters[3])?]);
        (!mean.is_null() && !variance.is_null()).then(both).transpose()
    }

    fn by_batch(
        &self,
        average_factor: f64,
        running: Option<[Output; 2]>,
        epsilon: f64,
        saved: Option<[Output; 2]>,
    ) -> Result<()> {
        let Self { ref x, ref y, scalars: [alpha, beta], scale_and_bias: [scale, bias], ref parameters, .. } = *self;
        let (scale, bias) = (scale.input("bnScale", &parameters[0])?, bias.input("bnBias", &parameters[1])?);
        let pass = Pass::Forward { bias, running, average_factor, saved };
        let ActivationDescriptor { mode: activation, coefficients } = self.activation;
        let args = BatchNormArgs { x: x.buffer, scale, output: y.buffer, alpha, beta, epsilon, coefficients, pass };
        self.context.run(BatchNorm::forward(self.mode, x, y, parameters.each_ref())?.with_activation(activation), &args)
    }
}

/// The scale, bias, mean and variance of a batch norm by estimates.
pub fn estimates(parameters: &Parameters, pointers: [In<c_void>; 4], epsilon: f64) -> Result<StageArgs> {
    let mut stage = StageArgs { epsilon, ..StageArgs::NONE };
    for (which, name) in ["bnScale", "bnBias", "estimatedMean", "estimatedVariance"].into_iter().enumerate() {
        stage.parameters[which] = pointers[which].input(name, &parameters.tensor(which))?;
    }
    Ok(stage)
}

pub struct Backward {
    context: MiopenContext,
    problem: BatchNorm,
    x: Input,
    dy: Input,
    dx: Output,
    bias: Input,
    coefficients: [f64; 3],
}

impl Backward {
    pub fn new(
        handle: miopenHandle_t,
        mode: Enum<miopenBatchNormMode_t>,
        (xDesc, x): Operand<In<c_void>>,
        (dyDesc, dy): Operand<In<c_void>>,
        (dxDesc, dx): Operand<Out<c_void>>,
        parameters: [Tensor; 4],
    ) -> Result<Self> {
        let context = handle.get("handle")?;
        let (x, dy, dx) = (x.described("x", xDesc)?, dy.described("dy", dyDesc)?, dx.described("dx", dxDesc)?);
        let problem = BatchNorm::backward(mode.mode()?, [&x, &dy, &dx], parameters.each_ref())?;
        Ok(Self {
            context,
            problem,
            x: x.buffer,
            dy: dy.buffer,
            dx: dx.buffer,
            bias: Input::NONE,
            coefficients: [0.0; 3],
        })
    }

    pub fn with_activation(self, activation: ActivationDescriptor, bias: In<c_void>) -> Result<Self> {
        let ActivationDescriptor { mode, coefficients } = activation;
        if mode == Activation::Identity {
            return Ok(self);
        }
        let bias = bias.input("bnBias", &self.problem.parameters.tensor(1))?;
        Ok(Self { problem: self.problem.with_activation(mode), bias, coefficients, ..self })
    }

    /// The scalars are the alpha and beta of `dx`, then those of the parameters' gradients.
    pub fn run(
        self,
        scalars: [In<c_void>; 4],
        scale: In<c_void>,
        [of_scale, of_bias]: [Out<c_void>; 2],
        epsilon: f64,
        [mean, inverse]: [In<c_void>; 2],
    ) -> Result<()> {
        let Self { context, problem, x, dy, dx, bias, coefficients } = self;
        let tensor = |which| problem.parameters.tensor(which);
        let factor = |at: usize, name| scalars[at].factor(name, &problem.output);
        let (alpha, beta) = (factor(0, "alphaDataDiff")?, factor(1, "betaDataDiff")?);
        let gradient_scalars = [factor(2, "alphaParamDiff")?, factor(3, "betaParamDiff")?];
        let gradients =
            [of_scale.output("resultBnScaleDiff", &tensor(1))?, of_bias.output("resultBnBiasDiff", &tensor(1))?];
        let saved = match mean.is_null() || inverse.is_null() {
            true => None,
            false => Some([mean.input("savedMean", &tensor(2))?, inverse.input("savedInvVariance", &tensor(3))?]),
        };
        let (scale, pass) =
            (scale.input("bnScale", &tensor(0))?, Pass::Backward { dy, bias, saved, gradients, gradient_scalars });
        context.run(problem, &BatchNormArgs { x, scale, output: dx, alpha, beta, epsilon, coefficients, pass })
    }
}
