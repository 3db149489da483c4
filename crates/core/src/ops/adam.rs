//! One step of Adam, of AdamW, or of the AdamW in Hugging Face's Transformers.

use super::Operation;
use super::checks::{check_float, check_same_lens, check_same_type};
use super::tensors::{Buffers, Tensors, named, permuted};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Input, Tensor};

/// Positions among both the inputs and the outputs. Only AMSGrad has the maximum.
pub const PARAM: usize = 0;
pub const EXP_AVG: usize = 1;
pub const EXP_AVG_SQ: usize = 2;
pub const MAX_EXP_AVG_SQ: usize = 3;
/// Among the inputs.
pub const GRAD: usize = 4;
/// Among the outputs: an optional copy of the new parameters, in a half type.
pub const HALF_PARAM: usize = 4;
/// An optional i32 on both sides: the steps so far, which the call uses plus 1 and then increments.
pub const STEP: usize = 5;
/// An optional i32 input, which the gradient is divided by.
pub const GRAD_SCALE: usize = 6;
/// An optional byte of input. Unless it is 0, each output is a copy of its input.
pub const FOUND_INF: usize = 7;

const INPUTS: [&str; 8] = ["param", "expAvg", "expAvgSq", "maxExpAvgSq", "grad", "stateStep", "gradScale", "foundInf"];
const OUTPUTS: [&str; 6] =
    ["paramOut", "expAvgOut", "expAvgSqOut", "maxExpAvgSqOut", "paramOutFloat16", "stateStepOut"];

/// The dimensions are in the memory order of the parameters, so channels-last tensors are packed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Adam {
    pub tensors: Tensors<8, 6>,
}

/// Any two operands may be the very same elements. Outputs are written in their order.
#[derive(Clone, Copy, Debug)]
pub struct AdamArgs {
    pub buffers: Buffers<8, 6>,
    pub update: Update,
    /// Counted from 1. It is used if there is no step tensor.
    pub step: u32,
}

/// Every variant, in one form:
///
/// ```text
/// g = grad_sign·grad / grad_scale + l2·p
/// m = β₁·m + (1 - β₁)·g
/// v = β₂·v + (1 - β₂)·g²
/// p = decay_after·(decay_before·p - step_size·m / (√v + ε))
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub grad_sign: f64,
    pub l2: f64,
    pub betas: [f64; 2],
    pub decay_before: f64,
    pub decay_after: f64,
    pub step_size: f64,
    pub epsilon: f64,
    /// Whether the step size is multiplied by `√(1 - β₂ᵗ) / (1 - β₁ᵗ)`.
    pub corrects_step_size: bool,
    /// Whether ε is multiplied by `√(1 - β₂ᵗ)`, which is the same as adding it to the corrected root.
    pub corrects_epsilon: bool,
}

/// What all the variants are given.
#[derive(Clone, Copy, Debug)]
pub struct Hyperparameters {
    pub rate: f64,
    pub betas: [f64; 2],
    pub weight_decay: f64,
    pub epsilon: f64,
}

impl Update {
    /// PyTorch's Adam, or its AdamW if the weight decay is decoupled.
    pub fn adam(given: Hyperparameters, is_decoupled: bool, maximizes: bool) -> Result<Self> {
        let Hyperparameters { rate, betas, weight_decay, epsilon } = given;
        for (name, beta) in ["beta1", "beta2"].into_iter().zip(betas) {
            ensure!((0.0..=1.0).contains(&beta), InvalidValue, "{name} is {beta}, but must be from 0 to 1");
        }
        let (l2, decay_before) = if is_decoupled { (0.0, 1.0 - rate * weight_decay) } else { (weight_decay, 1.0) };
        Ok(Self {
            grad_sign: if maximizes { -1.0 } else { 1.0 },
            l2,
            betas,
            decay_before,
            decay_after: 1.0,
            step_size: rate,
            epsilon,
            corrects_step_size: true,
            corrects_epsilon: true,
        })
    }

    /// The weight decay follows the update. Without a step size, the rate is used, and may be corrected for bias.
    pub fn transformers(given: Hyperparameters, step_size: Option<f64>, corrects_bias: bool) -> Result<Self> {
        let adamw = Self::adam(given, true, false)?;
        Ok(Self {
            decay_before: 1.0,
            decay_after: adamw.decay_before,
            step_size: step_size.unwrap_or(given.rate),
            corrects_step_size: corrects_bias && step_size.is_none(),
            corrects_epsilon: false,
            ..adamw
        })
    }
}

impl Adam {
    /// The parameters, the gradient and the two moments must be present.
    pub fn new(mut tensors: Tensors<8, 6>) -> Result<Self> {
        let (param, Tensors { inputs, outputs }) = (*tensors.input(PARAM), &tensors);
        for which in [PARAM, EXP_AVG, EXP_AVG_SQ, MAX_EXP_AVG_SQ, STEP] {
            let (input, output) = (INPUTS[which], OUTPUTS[which]);
            let are_paired = inputs[which].is_some() == outputs[which].is_some();
            ensure!(are_paired, InvalidPointer, "one of {input} and {output} is null, but not the other");
        }
        tensors.check_writable(OUTPUTS)?;
        let first = |count: usize| named(INPUTS, &inputs[..count]).chain(named(OUTPUTS, &outputs[..count]));
        first(GRAD).try_for_each(|tensor| check_same_type(tensor, ("param", &param)))?;
        first(STEP).try_for_each(|tensor| check_float(tensor).and(check_same_lens(tensor, ("param", &param))))?;
        if let Some(Tensor { data_type, .. }) = outputs[HALF_PARAM] {
            ensure!(data_type.size() == 2, InvalidValue, "paramOutFloat16 is {data_type}, but must be f16 or bf16");
        }
        let scalars = named(INPUTS[STEP..].iter().copied(), &inputs[STEP..]);
        for (name, scalar) in scalars.chain(named([OUTPUTS[STEP]], &outputs[STEP..])) {
            let wanted = if name == INPUTS[FOUND_INF] { DataType::I8 } else { DataType::I32 };
            let is_scalar = scalar.elements() == 1 && scalar.data_type == wanted;
            ensure!(is_scalar, InvalidValue, "{name} must be one element of {wanted}");
        }

        let order = param.memory_order();
        for tensor in tensors.inputs[..STEP].iter_mut().chain(&mut tensors.outputs[..STEP]).flatten() {
            *tensor = permuted(tensor, order.iter().rev().copied())?;
        }
        Ok(Self { tensors })
    }
}

impl Operation for Adam {
    type Args = AdamArgs;
    const NAME: &'static str = "adam";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        self.tensors.extents(&args.buffers)
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        // MIOpen's driver gives one buffer for all the moments that it discards.
        let is_array = |other: usize| other % INPUTS.len() < STEP;
        let may_coincide = |output, other| if output == STEP { other == STEP } else { is_array(other) };
        self.tensors.check_aliasing(&args.buffers, (INPUTS, OUTPUTS), may_coincide)
    }
}
