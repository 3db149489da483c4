//! What the problems, options and solutions of Find 2.0 hold. An id is a `miopenTensorArgumentId_t`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyroc_core::ops::batch_norm::Mode;
use anyroc_core::solver::Solution;
use anyroc_core::tensor::{DataType, Tensor};

use super::{ActivationDescriptor, ConvolutionDescriptor};

#[derive(Clone, Copy)]
pub struct SoftmaxDescriptor {
    pub alpha: f32,
    pub beta: f32,
    /// A `miopenSoftmaxAlgorithm_t` and a `miopenSoftmaxMode_t`.
    pub algorithm: i32,
    pub mode: i32,
}

impl Default for SoftmaxDescriptor {
    fn default() -> Self {
        Self { alpha: 1.0, beta: 0.0, algorithm: 0, mode: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct MhaDescriptor {
    pub scale: f32,
}

/// A kind of problem, with a copy of its descriptor.
#[derive(Clone, Copy)]
pub enum Operator {
    Convolution(ConvolutionDescriptor),
    Activation(ActivationDescriptor),
    Bias,
    BatchNorm { mode: Mode, keeps_running: bool },
    Softmax(SoftmaxDescriptor),
    Mha(MhaDescriptor),
}

/// The numbers are MIOpen's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProblemDirection {
    Forward = 0,
    Backward = 1,
    BackwardWeights = 2,
    Inference = 4,
}

/// One operator of a problem, with the tensors that were described for it.
#[derive(Clone)]
pub struct Part {
    pub operator: Operator,
    pub direction: ProblemDirection,
    pub tensors: BTreeMap<u32, Tensor>,
    /// The cast types of those tensors that have one.
    pub casts: BTreeMap<u32, DataType>,
}

/// It has one part, or more if it is fused.
#[derive(Clone)]
pub struct FindProblem(pub Arc<Vec<Part>>);

#[derive(Clone, Default)]
pub struct FindOptions {
    pub tunes: bool,
    /// The addresses of the caller's tensors, by id.
    pub buffers: Arc<BTreeMap<u32, usize>>,
}

/// It holds names and no plans, so it belongs to no device. Each device caches the plans that it makes for them.
#[derive(Clone)]
pub struct FindSolution {
    pub problem: FindProblem,
    /// One for each of the calls that the problem comes to, and so at least one.
    pub plans: Arc<[Solution]>,
    pub milliseconds: f32,
    /// The model of device that the plans were chosen on.
    pub device: Arc<str>,
}
