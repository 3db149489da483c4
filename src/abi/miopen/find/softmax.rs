//! Softmax's descriptor and problem.

use super::problem::{create, miopenProblem_t, miopenProblemDirection_t};
use crate::abi::miopen::miopenStatus_t;
use crate::abi::miopen::softmax::{miopenSoftmaxAlgorithm_t, miopenSoftmaxMode_t, variant};
use crate::abi::prelude::*;
use crate::handles::{Operator, SoftmaxDescriptor};

/// The alpha, beta, algorithm and mode of a softmax problem. MIOpen has no call that destroys one.
pub type miopenSoftmaxDescriptor_t = Token<SoftmaxDescriptor>;

/// Makes a descriptor with alpha 1, beta 0, `MIOPEN_SOFTMAX_FAST` and `MIOPEN_SOFTMAX_MODE_INSTANCE`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateSoftmaxDescriptor(softmaxDesc: Out<miopenSoftmaxDescriptor_t>) -> miopenStatus_t {
    guard(|| softmaxDesc.create("softmaxDesc", SoftmaxDescriptor::default()))
}

/// Sets what `miopenSoftmaxForward_V2` takes as arguments.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetSoftmaxDescriptor(
    softmaxDesc: miopenSoftmaxDescriptor_t,
    alpha: f32,
    beta: f32,
    algorithm: Enum<miopenSoftmaxAlgorithm_t>,
    mode: Enum<miopenSoftmaxMode_t>,
) -> miopenStatus_t {
    guard(|| {
        variant(algorithm, mode)?;
        softmaxDesc
            .set("softmaxDesc", SoftmaxDescriptor { alpha, beta, algorithm: algorithm.number(), mode: mode.number() })
    })
}

/// Reads back a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetSoftmaxDescriptor(
    softmaxDesc: miopenSoftmaxDescriptor_t,
    alpha: Out<f32>,
    beta: Out<f32>,
    algorithm: Out<miopenSoftmaxAlgorithm_t>,
    mode: Out<miopenSoftmaxMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let descriptor = softmaxDesc.get("softmaxDesc")?;
        let (algorithm, mode) = (algorithm.checked("algorithm")?, mode.checked("mode")?);
        Out::write_each(["alpha", "beta"], [alpha, beta], [descriptor.alpha, descriptor.beta])?;
        algorithm.set(miopenSoftmaxAlgorithm_t::VARIANTS[descriptor.algorithm as usize]);
        mode.set(miopenSoftmaxMode_t::VARIANTS[descriptor.mode as usize]);
        Ok(())
    })
}

/// Starts a softmax's problem. It takes X and Y, or backward Y, DY and DX. It cannot be fused.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateSoftmaxProblem(
    problem: Out<miopenProblem_t>,
    operatorDesc: miopenSoftmaxDescriptor_t,
    direction: Enum<miopenProblemDirection_t>,
) -> miopenStatus_t {
    guard(|| create(problem, Operator::Softmax(operatorDesc.get("operatorDesc")?), direction))
}
