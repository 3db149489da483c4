//! Fusion plans: any sequence of convolutions, biases, batch norms and activations, as the fewest operations.
//! A backward plan is a batch norm's gradient, with or without that of the activation behind it.

use std::ops::Range;

use super::activation::Activation;
use super::batch_norm::{BatchNorm, Mode, Parameters};
use super::chain::{Affine, Chain, MAX_STAGES, Stage};
use super::convolution::Geometry;
use super::fused::FusedConvolution;
use crate::error;
use crate::error::Result;
use crate::tensor::{Layout, Tensor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Convolution {
        geometry: Geometry,
        w: Tensor,
    },
    Affine(Affine),
    Activation(Activation),
    /// By the batch's own statistics.
    BatchNorm {
        mode: Mode,
        parameters: Parameters,
        keeps_running: bool,
    },
    /// `x` was the input of the forward pass.
    BatchNormGradient {
        mode: Mode,
        parameters: Parameters,
        x: Tensor,
    },
    ActivationGradient(Activation),
}

impl Step {
    /// The step's output for input `x`: a packed tensor, channels-last if `x` is.
    pub fn output(&self, x: &Tensor) -> Result<Tensor> {
        let lens = match self {
            Self::Convolution { geometry, w } => geometry.output_lens(x, w)?,
            _ => x.lens().iter().copied().collect(),
        };
        // Where `x` is both, such as with one channel, the caller most likely means the usual order.
        let layout =
            if x.is_channels_last() && !x.is_packed() { Layout::channels_last(&lens) } else { Layout::packed(&lens) };
        Ok(Tensor { layout: layout?, ..*x })
    }
}

#[expect(clippy::large_enum_variant, reason = "a plan has few passes, and they are made to be run at once")]
pub enum Problem {
    Convolution(FusedConvolution),
    Chain(Chain),
    BatchNorm(BatchNorm),
}

/// One operation. It reads the output of the one before, or the plan's input.
pub struct Pass {
    pub problem: Problem,
    /// The index of its first step.
    pub first: usize,
    /// The indices of the steps in each of its stages.
    pub stages: Vec<Range<usize>>,
    /// The bytes of scratch memory that it writes, unless it writes the plan's output.
    pub scratch: Option<Range<usize>>,
}

/// `y` has the lengths and type of the last step's output. `is_scaled` says whether the convolution at an index
/// has an alpha other than 1. `exact` applies to every convolution.
pub fn passes(
    steps: &[Step],
    x: &Tensor,
    y: &Tensor,
    exact: bool,
    is_scaled: impl Fn(usize) -> bool,
) -> Result<Vec<Pass>> {
    if steps.iter().any(|step| matches!(step, Step::BatchNormGradient { .. } | Step::ActivationGradient(_))) {
        return Ok(vec![backward_pass(steps, x, y)?]);
    }
    let starts_section = |step: &Step| matches!(step, Step::Convolution { .. } | Step::BatchNorm { .. });
    let (mut passes, mut input, mut start, mut used) = (Vec::new(), *x, 0, 0usize);
    // A convolution or a batch's statistics need all of their input, so each starts a section with its own buffer.
    for section in steps.chunk_by(|_, next| !starts_section(next)) {
        let end = start + section.len();
        let output = if end == steps.len() { *y } else { section[0].output(&input)? };
        let scratch = (end < steps.len()).then(|| used..used.saturating_add(output.bytes().next_multiple_of(256)));
        let mut stages = stages(steps, start + usize::from(starts_section(&section[0]))..end);
        let mut push = |problem, first, stages: &[(Stage, Range<usize>)]| {
            let stages = stages.iter().map(|(_, indices)| indices.clone()).collect();
            passes.push(Pass { problem, first, stages, scratch: scratch.clone() });
        };
        if let Step::Convolution { geometry, w } = &section[0] {
            // Where a chain must follow anyway, it takes the bias and the activation at no cost.
            let fuses = matches!(stages[..], [(Stage { affine: Affine::Identity | Affine::Bias { .. }, .. }, _)]);
            let fused = if fuses { std::mem::take(&mut stages) } else { Vec::new() };
            let Stage { affine, activation } = fused.first().map_or(Stage::IDENTITY, |(stage, _)| *stage);
            let (tensors, bias) = ([&input, w, &output], affine.tensors()[1]);
            let mut problem =
                FusedConvolution::new(geometry, tensors, [bias.as_ref(), None], activation, is_scaled(start))?;
            problem.base.exact = exact;
            push(Problem::Convolution(problem), start, &fused);
            input = output;
        }
        if let Step::BatchNorm { mode, parameters, .. } = &section[0] {
            let fuses = matches!(stages[..], [(Stage { affine: Affine::Identity, .. }, _), ..]);
            let fused = Vec::from_iter(stages.drain(..usize::from(fuses)));
            let activation = fused.first().map_or(Activation::Identity, |(stage, _)| stage.activation);
            let problem = BatchNorm::forward(*mode, &input, &output, parameters.tensors().each_ref())?;
            push(Problem::BatchNorm(problem.with_activation(activation)), start, &fused);
            input = output;
        }
        for stages in stages.chunks(MAX_STAGES) {
            let chain = Chain::new(&input, None, &output, stages.iter().map(|(stage, _)| *stage).collect())?;
            push(Problem::Chain(chain), stages[0].1.start, stages);
            input = output;
        }
        (start, used) = (end, scratch.map_or(used, |bytes| bytes.end));
    }
    Ok(passes)
}

/// MIOpen lists the batch norm first, although the activation's gradient comes first, so either order will do.
fn backward_pass(steps: &[Step], dy: &Tensor, dx: &Tensor) -> Result<Pass> {
    let first = steps.iter().position(|step| matches!(step, Step::BatchNormGradient { .. })).unwrap_or(0);
    let others = Vec::from_iter((0..steps.len()).filter(|&number| number != first).map(|number| number..number + 1));
    let activation = match &others[..] {
        [] => Step::ActivationGradient(Activation::Identity),
        [other] => steps[other.start],
        _ => steps[first],
    };
    let (Step::BatchNormGradient { mode, parameters, x }, Step::ActivationGradient(activation)) =
        (steps[first], activation)
    else {
        return Err(error!(Unsupported, "a backward plan must be one batch norm, with at most one activation"));
    };
    let problem = BatchNorm::backward(mode, [&x, dy, dx], parameters.tensors().each_ref())?;
    Ok(Pass { problem: Problem::BatchNorm(problem.with_activation(activation)), first, stages: others, scratch: None })
}

/// Pairs each affine step with the activation that follows it.
fn stages(steps: &[Step], mut indices: Range<usize>) -> Vec<(Stage, Range<usize>)> {
    let next = || {
        let (stage, count) = match steps[indices.clone()] {
            [Step::Affine(affine), Step::Activation(activation), ..] => (Stage { affine, activation }, 2),
            [Step::Affine(affine), ..] => (Stage { affine, ..Stage::IDENTITY }, 1),
            [Step::Activation(activation), ..] => (Stage { activation, ..Stage::IDENTITY }, 1),
            _ => return None,
        };
        indices.start += count;
        Some((stage, indices.start - count..indices.start))
    };
    std::iter::from_fn(next).collect()
}
