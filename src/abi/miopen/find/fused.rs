//! Problems that run as fusion plans: fused ones, and a bias, an activation or a batch norm alone.

use anyroc_core::ops::batch_norm::{Mode, Parameters, Pass};
use anyroc_core::ops::chain::{Affine, StageArgs};
use anyroc_core::ops::fusion::Step;
use anyroc_core::tensor::{Input, Output, Tensor};

use super::id::miopenTensorArgumentId_t::{self as Id, *};
use super::operands::{Buffers, Operands};
use crate::abi::miopen::call::Sequence;
use crate::abi::miopen::fusion::{check_fits, sequence};
use crate::abi::miopen::fusion_training::batch_norm_args;
use crate::abi::miopen::{Described, cast};
use crate::abi::prelude::*;
use crate::handles::ProblemDirection::{Backward, BackwardWeights, Forward, Inference};
use crate::handles::{Operator, Part, StepArgs};

/// The values that a search times a batch norm with.
const EPSILON: f64 = 1e-5;
const AVERAGE_FACTOR: f64 = 0.1;

pub fn lower(parts: &[Part], buffers: Buffers) -> Result<Sequence> {
    let [first, last] = [0, parts.len() - 1].map(|at| Operands { part: &parts[at], buffers });
    let [input_id, output_id] = [ends(first.part)?[0], ends(last.part)?[1]];
    let x = first.input(input_id)?;
    let (mut current, mut steps, mut args) = (x.tensor, Vec::new(), Vec::new());
    for (at, part) in parts.iter().enumerate() {
        let (operands, [reads, writes]) = (Operands { part, buffers }, ends(part)?);
        // Between the steps, a descriptor only passes its layout on to an output that has none.
        let fitted = |id: Id, given: Option<Tensor>, expected: Tensor| {
            given.map_or(Ok(expected), |given| check_fits(id.name(), &given, &expected).map(|()| given))
        };
        current = fitted(reads, operands.declared(reads).filter(|_| at > 0), current)?;
        let (step, own) = step(operands, &current, parts.len() > 1)?;
        let output = if matches!(step, Step::Convolution { .. }) { step.output(&current)? } else { current };
        let given = if at + 1 == parts.len() { operands.find_tensor(writes) } else { operands.declared(writes) };
        current = fitted(writes, given, output)?;
        steps.push(step);
        args.push(own);
    }
    sequence(&steps, args, &x, &Described { buffer: last.buffer(output_id, &current)?, tensor: current }, false)
}

/// The ids of a part's input and output.
fn ends(part: &Part) -> Result<[Id; 2]> {
    Ok(match (part.operator, part.direction) {
        (Operator::Convolution(_), Forward | Inference) => [miopenTensorConvolutionX, miopenTensorConvolutionY],
        (Operator::Bias, Forward | Inference) => [miopenTensorBiasX, miopenTensorBiasY],
        (Operator::Activation(_), Forward | Inference) => [miopenTensorActivationX, miopenTensorActivationY],
        (Operator::Activation(_), Backward) => [miopenTensorActivationDY, miopenTensorActivationDX],
        (Operator::BatchNorm { .. }, Forward | Inference) => [miopenTensorBatchnormX, miopenTensorBatchnormY],
        (Operator::BatchNorm { .. }, Backward) => [miopenTensorBatchnormDY, miopenTensorBatchnormDX],
        (Operator::Activation(_) | Operator::BatchNorm { .. }, BackwardWeights) => {
            return Err(error!(InvalidValue, "an activation or a batch norm has no backward-weights direction"));
        }
        (Operator::Bias, _) => return Err(error!(Unsupported, "a fused bias problem must be forward")),
        _ => return Err(error!(Unsupported, "only forward convolutions, biases, batch norms and activations fuse")),
    })
}

/// A part that [`ends`] has accepted, as a step that reads `x`.
fn step(operands: Operands, x: &Tensor, is_fused: bool) -> Result<(Step, StepArgs)> {
    Ok(match (operands.part.operator, operands.part.direction) {
        (Operator::Convolution(descriptor), _) => {
            for id in [miopenTensorConvolutionX, miopenTensorConvolutionW] {
                cast::check_none(id.name(), operands.cast(id))?;
            }
            let Described { tensor, buffer } = operands.input(miopenTensorConvolutionW)?;
            let step = Step::Convolution { geometry: descriptor.geometry, w: tensor };
            (step, StepArgs::Convolution { w: buffer, alpha: 1.0 })
        }
        (Operator::Bias, _) => {
            let bias = operands.input(miopenTensorBias)?;
            (Step::Affine(Affine::bias(&bias, x)?), StepArgs::Stage(StageArgs::bias(bias.buffer)))
        }
        (Operator::Activation(descriptor), direction) => {
            let step = if direction == Backward { Step::ActivationGradient } else { Step::Activation };
            let stage = StageArgs { coefficients: descriptor.coefficients, ..StageArgs::NONE };
            (step(descriptor.mode), StepArgs::Stage(stage))
        }
        (Operator::BatchNorm { mode, .. }, Inference) => inference(operands, mode, x)?,
        (Operator::BatchNorm { mode, keeps_running }, Forward) => training(operands, mode, keeps_running, x)?,
        (Operator::BatchNorm { mode, .. }, _) => gradient(operands, mode, x, is_fused)?,
        _ => unreachable!("the part cannot be fused"),
    })
}

type Pair = [Described<Output>; 2];

const SCALE_AND_BIAS: [Id; 2] = [miopenTensorBatchnormScale, miopenTensorBatchnormBias];
const SAVED: [Id; 2] = [miopenTensorBatchnormSavedMean, miopenTensorBatchnormSavedVariance];

fn pair(operands: Operands, [first, second]: [Id; 2]) -> Result<Pair> {
    Ok([operands.output(first)?, operands.output(second)?])
}

fn optional_pair(operands: Operands, ids: [Id; 2]) -> Result<Option<Pair>> {
    ids.iter().all(|&id| operands.has(id)).then(|| pair(operands, ids)).transpose()
}

fn buffers(pair: &Pair) -> [Output; 2] {
    [pair[0].buffer, pair[1].buffer]
}

fn inference(operands: Operands, mode: Mode, x: &Tensor) -> Result<(Step, StepArgs)> {
    let [scale, bias] = pair(operands, SCALE_AND_BIAS)?;
    let [mean, variance] =
        pair(operands, [miopenTensorBatchnormEstimatedMean, miopenTensorBatchnormEstimatedVariance])?;
    let step = Step::Affine(Affine::Normalize(Parameters::new(mode, x, [&scale, &bias, &mean, &variance])?));
    let (parameters, epsilon) =
        ([scale, bias, mean, variance].map(|one| *one.buffer), operands.scalar(miopenScalarBatchnormEpsilon, EPSILON)?);
    Ok((step, StepArgs::Stage(StageArgs { parameters, epsilon, ..StageArgs::NONE })))
}

fn training(operands: Operands, mode: Mode, keeps_running: bool, x: &Tensor) -> Result<(Step, StepArgs)> {
    let ([scale, bias], saved) = (pair(operands, SCALE_AND_BIAS)?, optional_pair(operands, SAVED)?);
    let ids = [miopenTensorBatchnormRunningMean, miopenTensorBatchnormRunningVariance];
    let running = keeps_running.then(|| pair(operands, ids)).transpose()?;
    let with = |[mean, variance]: [&Described<Output>; 2]| Parameters::new(mode, x, [&scale, &bias, mean, variance]);
    let parameters = with(saved.as_ref().or(running.as_ref()).map_or([&scale; 2], Pair::each_ref))?;
    let is_alike = running.as_ref().map_or(Ok(parameters), |pair| with(pair.each_ref()))? == parameters;
    ensure!(is_alike, InvalidValue, "the running and the saved statistics differ in type");
    let pass = Pass::Forward {
        bias: *bias.buffer,
        running: running.as_ref().map(buffers),
        average_factor: if keeps_running {
            operands.scalar(miopenScalarBatchnormExpAvgFactor, AVERAGE_FACTOR)?
        } else {
            0.0
        },
        saved: saved.as_ref().map(buffers),
    };
    let args =
        batch_norm_args(Input::NONE, *scale.buffer, operands.scalar(miopenScalarBatchnormEpsilon, EPSILON)?, pass);
    Ok((Step::BatchNorm { mode, parameters, keeps_running }, args))
}

fn gradient(operands: Operands, mode: Mode, dy: &Tensor, is_fused: bool) -> Result<(Step, StepArgs)> {
    let (x, scale) = (operands.input(miopenTensorBatchnormX)?, operands.output(miopenTensorBatchnormScale)?);
    let gradients = pair(operands, [miopenTensorBatchnormScaleDiff, miopenTensorBatchnormBiasDiff])?;
    let saved = optional_pair(operands, SAVED)?;
    let [mean, variance] = saved.as_ref().map_or([&scale; 2], Pair::each_ref);
    let with = |bias: &Tensor| Parameters::new(mode, dy, [&scale, bias, mean, variance]);
    let parameters = with(&gradients[1])?;
    // Only the gradient of a fused activation reads the bias.
    let bias = is_fused.then(|| operands.input(miopenTensorBatchnormBias)).transpose()?;
    let is_alike = with(&gradients[0])? == parameters && with(bias.as_deref().unwrap_or(&gradients[1]))? == parameters;
    ensure!(is_alike, InvalidValue, "the bias and the two parameters' gradients differ in type");
    let epsilon = if saved.is_some() { 0.0 } else { operands.scalar(miopenScalarBatchnormEpsilon, EPSILON)? };
    let pass = Pass::Backward {
        dy: Input::NONE,
        bias: bias.map_or(Input::NONE, |bias| bias.buffer),
        saved: saved.as_ref().map(|pair| buffers(pair).map(|buffer| *buffer)),
        gradients: buffers(&gradients),
        gradient_scalars: [1.0, 0.0],
    };
    let step = Step::BatchNormGradient { mode, parameters, x: x.tensor };
    Ok((step, batch_norm_args(x.buffer, *scale.buffer, epsilon, pass)))
}
