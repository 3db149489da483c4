//! Fusion plans: any sequence of convolutions, biases, batch norms and activations, as the fewest operations.

use std::ops::Range;

use super::activation::Activation;
use super::chain::{Affine, Chain, MAX_STAGES, Stage};
use super::convolution::Geometry;
use super::fused::FusedConvolution;
use crate::error::Result;
use crate::tensor::{Layout, Tensor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Convolution { geometry: Geometry, w: Tensor },
    Affine(Affine),
    Activation(Activation),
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
    let is_convolution = |step: &Step| matches!(step, Step::Convolution { .. });
    let (mut passes, mut input, mut start, mut used) = (Vec::new(), *x, 0, 0usize);
    // A convolution cannot run in place, so each starts a section that has a buffer of its own.
    for section in steps.chunk_by(|_, next| !is_convolution(next)) {
        let end = start + section.len();
        let output = if end == steps.len() { *y } else { section[0].output(&input)? };
        let scratch = (end < steps.len()).then(|| used..used.saturating_add(output.bytes().next_multiple_of(256)));
        let mut stages = stages(steps, start + usize::from(is_convolution(&section[0]))..end);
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
        for stages in stages.chunks(MAX_STAGES) {
            let chain = Chain::new(&input, None, &output, stages.iter().map(|(stage, _)| *stage).collect())?;
            push(Problem::Chain(chain), stages[0].1.start, stages);
            input = output;
        }
        (start, used) = (end, scratch.map_or(used, |bytes| bytes.end));
    }
    Ok(passes)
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
