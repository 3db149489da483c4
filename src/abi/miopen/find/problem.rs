//! Building problems.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::id::miopenTensorArgumentId_t;
use crate::abi::miopen::activation::{miopenActivationDescriptor_t, miopenActivationMode_t};
use crate::abi::miopen::batch_norm_request::miopenBatchNormMode_t;
use crate::abi::miopen::convolution_descriptor::miopenConvolutionDescriptor_t;
use crate::abi::miopen::{miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{FindProblem, Operator, Part, ProblemDirection};

/// Fusing a problem with itself doubles it, so there must be some limit.
pub(super) const MAX_PARTS: usize = 256;

/// An operator, a direction and the operator's tensors, or several of those fused. It holds copies of descriptors.
pub type miopenProblem_t = Token<FindProblem>;

/// What a problem computes.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenProblemDirection_t {
    /// For a batch norm, by the batch's own statistics.
    miopenProblemDirectionForward = 0,
    /// The gradient of the input.
    miopenProblemDirectionBackward = 1,
    /// The gradient of a convolution's filter.
    miopenProblemDirectionBackwardWeights = 2,
    /// For a batch norm, by estimates. For any other operator it means forward.
    miopenProblemDirectionInference = 4,
}

impl miopenProblemDirection_t {
    pub fn direction(self) -> ProblemDirection {
        match self {
            Self::miopenProblemDirectionForward => ProblemDirection::Forward,
            Self::miopenProblemDirectionBackward => ProblemDirection::Backward,
            Self::miopenProblemDirectionBackwardWeights => ProblemDirection::BackwardWeights,
            Self::miopenProblemDirectionInference => ProblemDirection::Inference,
        }
    }
}

pub fn create(
    problem: Out<miopenProblem_t>,
    operator: Operator,
    direction: Enum<miopenProblemDirection_t>,
) -> Result<()> {
    let direction = direction.get("direction")?.direction();
    let part = Part { operator, direction, tensors: BTreeMap::new(), casts: BTreeMap::new() };
    problem.create("problem", FindProblem(Arc::new(vec![part])))
}

/// Starts a convolution's problem. It takes X, W and Y, and writes Y, X or W by its direction.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateConvProblem(
    problem: Out<miopenProblem_t>,
    operatorDesc: miopenConvolutionDescriptor_t,
    direction: Enum<miopenProblemDirection_t>,
) -> miopenStatus_t {
    guard(|| create(problem, Operator::Convolution(operatorDesc.get("operatorDesc")?), direction))
}

/// Starts an activation's problem. It takes X and Y, and backward also DY and DX.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateActivationProblem(
    problem: Out<miopenProblem_t>,
    operatorDesc: miopenActivationDescriptor_t,
    direction: Enum<miopenProblemDirection_t>,
) -> miopenStatus_t {
    guard(|| {
        let descriptor = operatorDesc.get("operatorDesc")?;
        // A saved solution names the activation by its mode.
        miopenActivationMode_t::of(descriptor.mode)?;
        create(problem, Operator::Activation(descriptor), direction)
    })
}

/// Starts the problem of adding a bias. It takes BiasX, Bias and BiasY, which are named by their forward roles.
///
/// Both backward directions read the gradient in BiasY and write its sum to Bias. `miopenProblemDirectionBackward` also
/// copies it to BiasX if that is given, and may then lack Bias.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateBiasProblem(
    problem: Out<miopenProblem_t>,
    direction: Enum<miopenProblemDirection_t>,
) -> miopenStatus_t {
    guard(|| create(problem, Operator::Bias, direction))
}

/// Starts a batch norm's problem. With `runningMeanVariance`, a forward pass also updates the running pair.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateBatchnormProblem(
    problem: Out<miopenProblem_t>,
    mode: Enum<miopenBatchNormMode_t>,
    runningMeanVariance: Bool,
    direction: Enum<miopenProblemDirection_t>,
) -> miopenStatus_t {
    guard(|| {
        mode.get("mode")?;
        create(problem, Operator::BatchNorm { mode: mode.mode()?, keeps_running: runningMeanVariance.get() }, direction)
    })
}

/// Ends a problem. Its solutions go on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyProblem(problem: miopenProblem_t) -> miopenStatus_t {
    guard_release(|| problem.destroy("problem"))
}

/// Describes one of a problem's tensors. That can be done once, and only before the problem is fused.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetProblemTensorDescriptor(
    problem: miopenProblem_t,
    id: Enum<miopenTensorArgumentId_t>,
    descriptor: miopenTensorDescriptor_t,
) -> miopenStatus_t {
    guard(|| {
        let id = miopenTensorArgumentId_t::checked(id, "id")?;
        let (tensor, cast) = descriptor.tensor_and_cast("descriptor")?;
        problem.update("problem", |FindProblem(parts)| {
            ensure!(parts.len() == 1, InvalidValue, "problem is fused, and so takes no more descriptors");
            ensure!(!parts[0].tensors.contains_key(&(id as u32)), InvalidValue, "{id:?} is described already");
            let part = &mut Arc::make_mut(parts)[0];
            part.tensors.insert(id as u32, tensor);
            part.casts.extend(cast.map(|cast| (id as u32, cast)));
            Ok(())
        })?
    })
}

/// Appends a copy of `problem2` to `problem1`, as steps of a fusion plan. Each step reads the output of the one before,
/// so only the first input and the last output need buffers.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFuseProblems(problem1: miopenProblem_t, problem2: miopenProblem_t) -> miopenStatus_t {
    guard(|| {
        let FindProblem(appended) = problem2.get("problem2")?;
        problem1.update("problem1", |FindProblem(parts)| {
            let count = parts.len() + appended.len();
            ensure!(
                count <= MAX_PARTS,
                InvalidSize,
                "that makes {count} operators, but at most {MAX_PARTS} can be fused"
            );
            Arc::make_mut(parts).extend_from_slice(&appended);
            Ok(())
        })?
    })
}
