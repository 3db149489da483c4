//! From a problem and its buffers to the calls that compute it.

use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, Geometry};
use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs};
use anyroc_core::ops::softmax::{Softmax, SoftmaxArgs};
use anyroc_core::tensor::Input;

use super::id::miopenTensorArgumentId_t::*;
use super::operands::{Buffers, Operands};
use super::{fused, mha};
use crate::abi::miopen::call::Sequence;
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
        _ => fused::lower(parts, buffers),
    }
}

fn convolution(geometry: &Geometry, operands: Operands) -> Result<Sequence> {
    let x = operands.output(miopenTensorConvolutionX)?;
    let (w, y) = (operands.output(miopenTensorConvolutionW)?, operands.output(miopenTensorConvolutionY)?);
    let (direction, inputs, output) = match operands.part.direction {
        ProblemDirection::Forward | ProblemDirection::Inference => (Direction::Forward, [&x, &w], &y),
        ProblemDirection::Backward => (Direction::BackwardData, [&y, &w], &x),
        ProblemDirection::BackwardWeights if geometry.transposed => (Direction::BackwardWeights, [&x, &y], &w),
        ProblemDirection::BackwardWeights => (Direction::BackwardWeights, [&y, &x], &w),
    };
    let args =
        ConvolutionArgs { inputs: inputs.map(|input| *input.buffer), output: output.buffer, alpha: 1.0, beta: 0.0 };
    Ok(Sequence::of(Convolution::new(direction, geometry, [&x, &w, &y], false)?, args))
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
