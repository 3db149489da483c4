//! What a fusion plan, its steps and their arguments hold.

use std::sync::Arc;

use anyroc_core::ops::batch_norm::BatchNormArgs;
use anyroc_core::ops::chain::StageArgs;
use anyroc_core::ops::fusion::Step;
use anyroc_core::tensor::{Input, Tensor};

#[derive(Clone)]
pub struct FusionPlan {
    pub input: Tensor,
    /// The output tensor of the steps so far.
    pub output: Tensor,
    pub steps: Arc<Vec<Step>>,
    /// The token of each step's [`FusionStep`], which ends with the plan.
    pub tokens: Arc<Vec<usize>>,
    pub is_compiled: bool,
    /// Whether its convolutions were given the direct algorithm.
    pub exact: bool,
}

#[derive(Clone, Copy)]
pub struct FusionStep {
    /// Its place in its plan.
    pub number: usize,
    pub step: Step,
}

#[derive(Clone, Copy)]
pub enum StepArgs {
    Convolution {
        w: Input,
        alpha: f64,
    },
    /// An activation fills only the coefficients, and an affine step the rest.
    Stage(StageArgs),
    /// Without the plan's input and output, and the activation's coefficients.
    BatchNorm(BatchNormArgs),
}

/// By each step's number, its arguments and the step that they were checked against.
#[derive(Clone, Default)]
pub struct FusionArgs(pub Arc<Vec<Option<(Step, StepArgs)>>>);
