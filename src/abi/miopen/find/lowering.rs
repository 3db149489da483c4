//! From a problem and its buffers to the calls that compute it.

use anyroc_core::ops::chain::Affine;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, Geometry};
use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs};
use anyroc_core::ops::reduction::{Reduction, ReductionArgs, Rule};
use anyroc_core::ops::softmax::{Softmax, SoftmaxArgs};
use anyroc_core::tensor::{Input, Output, Tensor};

use super::id::miopenTensorArgumentId_t::*;
use super::operands::{Buffers, Operands};
use super::{fused, mha};
use crate::abi::miopen::call::{Call, Sequence};
use crate::abi::miopen::cast;
use crate::abi::miopen::softmax::variant;
use crate::abi::prelude::*;
use crate::handles::{ActivationDescriptor, FindProblem, Operator, ProblemDirection, SoftmaxDescriptor};

pub fn lower(FindProblem(parts): &FindProblem, buffers: Buffers) -> Result<Sequence> {
    let [part] = &parts[..] else { return fused::lower(parts, buffers) };
    let operands = Operands { part, buffers };
    match (&part.operator, part.direction) {
        (Operator::Convolution(descriptor), _) => convolution(&descriptor.geometry, operands),
        (Operator::Mha(descriptor), _) => mha::lower(descriptor, operands),
        (Operator::Softmax(descriptor), _) => softmax(descriptor, operands),
        (Operator::Activation(descriptor), ProblemDirection::Backward) => activation_gradient(descriptor, operands),
        (Operator::Bias, ProblemDirection::Backward | ProblemDirection::BackwardWeights) => bias_gradient(operands),
        _ => fused::lower(parts, buffers),
    }
}

fn convolution(geometry: &Geometry, operands: Operands) -> Result<Sequence> {
    let ids = [miopenTensorConvolutionX, miopenTensorConvolutionW, miopenTensorConvolutionY];
    let all = [operands.output(ids[0])?, operands.output(ids[1])?, operands.output(ids[2])?];
    let [x, w, y] = [0, 1, 2];
    let (direction, inputs, output) = match operands.part.direction {
        ProblemDirection::Forward | ProblemDirection::Inference => (Direction::Forward, [x, w], y),
        ProblemDirection::Backward => (Direction::BackwardData, [y, w], x),
        ProblemDirection::BackwardWeights if geometry.transposed => (Direction::BackwardWeights, [x, y], w),
        ProblemDirection::BackwardWeights => (Direction::BackwardWeights, [y, x], w),
    };
    let args =
        ConvolutionArgs { inputs: inputs.map(|at| *all[at].buffer), output: all[output].buffer, alpha: 1.0, beta: 0.0 };
    let problem = Convolution::new(direction, geometry, [&all[x], &all[w], &all[y]], false)?;
    cast::convolution(problem, args, inputs.map(|at| (all[at].tensor, operands.cast(ids[at]))))
}

/// The gradient of `y` is summed for the bias, and is that of `x` as it stands.
fn bias_gradient(operands: Operands) -> Result<Sequence> {
    let (dy, mut sum, mut copy) = (operands.input(miopenTensorBiasY)?, None, None);
    if operands.has(miopenTensorBiasX) && operands.part.direction == ProblemDirection::Backward {
        let dx = operands.output(miopenTensorBiasX)?;
        let args = ElementwiseArgs::plain([dy.buffer, Input::NONE, Input::NONE], dx.buffer);
        copy = Some((Elementwise::convert(&dy, &dx)?, args));
    }
    if copy.is_none() || operands.has(miopenTensorBias) {
        let db = operands.output(miopenTensorBias)?;
        let overlaps = copy.as_ref().is_some_and(|(_, args)| args.output.intersects(*db.buffer));
        ensure!(!overlaps, InvalidValue, "miopenTensorBias overlaps miopenTensorBiasX");
        let shaped = Tensor { layout: Affine::bias(&db, &dy)?.layout().copied().unwrap_or(db.layout), ..*db };
        let args = ReductionArgs { a: dy.buffer, c: db.buffer, indices: Output::NONE, alpha: 1.0, beta: 0.0 };
        sum = Some((Reduction::new(Rule::SUM, &dy, &shaped, ["miopenTensorBiasY", "miopenTensorBias"])?, args));
    }
    Ok(Sequence::new(0, move |_| {
        let sum = sum.clone().map(|call| Box::new(call) as Box<dyn Call>);
        sum.into_iter().chain(copy.clone().map(|call| Box::new(call) as _)).collect()
    }))
}

fn softmax(descriptor: &SoftmaxDescriptor, operands: Operands) -> Result<Sequence> {
    let (logarithmic, scope) = variant(Enum::from_number(descriptor.algorithm), Enum::from_number(descriptor.mode))?;
    let y = operands.output(miopenTensorSoftmaxY)?;
    let (problem, inputs, output) = match operands.part.direction {
        ProblemDirection::Forward | ProblemDirection::Inference => {
            let x = operands.input(miopenTensorSoftmaxX)?;
            (Softmax::forward(logarithmic, scope, &x, &y)?, [x.buffer, Input::NONE], y.buffer)
        }
        ProblemDirection::Backward => {
            let (dy, dx) = (operands.input(miopenTensorSoftmaxDY)?, operands.output(miopenTensorSoftmaxDX)?);
            (Softmax::backward(logarithmic, scope, &y, &dy, &dx)?, [*y.buffer, dy.buffer], dx.buffer)
        }
        ProblemDirection::BackwardWeights => return Err(error!(InvalidValue, "a softmax has no weights")),
    };
    Ok(Sequence::of(
        problem,
        SoftmaxArgs { inputs, output, alpha: descriptor.alpha.into(), beta: descriptor.beta.into() },
    ))
}

fn activation_gradient(descriptor: &ActivationDescriptor, operands: Operands) -> Result<Sequence> {
    let ActivationDescriptor { mode, coefficients } = *descriptor;
    let (x, y) = (operands.input(miopenTensorActivationX)?, operands.input(miopenTensorActivationY)?);
    let (dy, dx) = (operands.input(miopenTensorActivationDY)?, operands.output(miopenTensorActivationDX)?);
    let inputs = [dy.buffer, x.buffer, y.buffer];
    let args = ElementwiseArgs { inputs, output: dx.buffer, alpha: 1.0, beta: 0.0, coefficients };
    Ok(Sequence::of(Elementwise::activation_gradient(mode, &dy, &x, &y, &dx)?, args))
}
