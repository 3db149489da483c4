//! What a saved solution holds. Programs keep these in their model files, so the names and meanings here never change.
//!
//! No type of the library's own appears in the schema: an enum is its number in MIOpen's header. A new field needs
//! `#[serde(default)]`, so that old bytes load, and a new format version if an old release must not ignore it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyroc_core::ops::batch_norm::Mode;
use anyroc_core::ops::convolution::{self, Geometry, SPATIAL};
use anyroc_core::solver;
use anyroc_core::tensor::{self, Layout};
use serde::{Deserialize, Serialize};

use super::id::miopenTensorArgumentId_t;
use super::problem::{MAX_PARTS, miopenProblemDirection_t};
use crate::abi::miopen::activation::miopenActivationMode_t;
use crate::abi::miopen::batch_norm_request::miopenBatchNormMode_t;
use crate::abi::miopen::cast;
use crate::abi::miopen::tensor_descriptor::miopenDataType_t;
use crate::abi::prelude::*;
use crate::handles::{
    self, ActivationDescriptor, ConvolutionDescriptor, FindProblem, FindSolution, MhaDescriptor, SoftmaxDescriptor,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Solution {
    parts: Vec<Part>,
    plans: Vec<Plan>,
    milliseconds: f32,
    device: String,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    solver: String,
    /// Null for the solver's default plan.
    variant: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Part {
    operator: Operator,
    direction: i32,
    tensors: Vec<Tensor>,
}

#[derive(Serialize, Deserialize)]
struct Tensor {
    id: u32,
    data_type: i32,
    lengths: Vec<usize>,
    strides: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cast_type: Option<i32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operator {
    Convolution { windows: Vec<Window>, groups: i32, transposed: bool, deterministic: bool, fp16_alt: Option<bool> },
    Activation { mode: i32, coefficients: [f64; 3] },
    Bias,
    BatchNorm { mode: i32, running: bool },
    Softmax { alpha: f32, beta: f32, algorithm: i32, mode: i32 },
    Mha { scale: f32 },
}

#[derive(Serialize, Deserialize)]
struct Window {
    pad: i32,
    stride: i32,
    dilation: i32,
    output_pad: i32,
}

fn known<E: VariantArray + Copy>(name: &str, number: i32) -> Result<E> {
    Enum::from_number(number).get(name)
}

impl Solution {
    pub fn of(solution: &FindSolution) -> Self {
        let plan =
            |plan: &solver::Solution| Plan { solver: plan.solver.clone(), variant: plan.variant.try_into().ok() };
        Self {
            parts: solution.problem.0.iter().map(Part::of).collect(),
            plans: solution.plans.iter().map(plan).collect(),
            milliseconds: solution.milliseconds,
            device: solution.device.to_string(),
        }
    }

    /// Makes the checks that the descriptors' setters would have made.
    pub fn checked(self) -> Result<FindSolution> {
        let Self { parts, plans, milliseconds, device } = self;
        ensure!((1..=MAX_PARTS).contains(&parts.len()), InvalidSize, "it has {} operators", parts.len());
        ensure!(!plans.is_empty(), InvalidSize, "it names no plan");
        let plan = |Plan { solver, variant }| solver::Solution {
            solver,
            variant: variant.map_or(solver::Solution::DEFAULT_VARIANT, |number| number as usize),
        };
        let problem = FindProblem(Arc::new(parts.into_iter().map(Part::checked).collect::<Result<_>>()?));
        Ok(FindSolution { problem, plans: plans.into_iter().map(plan).collect(), milliseconds, device: device.into() })
    }
}

impl Part {
    fn of(part: &handles::Part) -> Self {
        let tensor = |(&id, tensor): (&u32, &tensor::Tensor)| Tensor {
            id,
            data_type: miopenDataType_t::of(tensor.data_type) as i32,
            lengths: tensor.lens().into(),
            strides: tensor.strides().into(),
            cast_type: part.casts.get(&id).map(|&cast| miopenDataType_t::of(cast) as i32),
        };
        let tensors = part.tensors.iter().map(tensor).collect();
        Self { operator: Operator::of(&part.operator), direction: part.direction as i32, tensors }
    }

    fn checked(self) -> Result<handles::Part> {
        let mut casts = BTreeMap::new();
        let tensor = |Tensor { id, data_type, lengths, strides, cast_type }| {
            miopenTensorArgumentId_t::checked(Enum::from_number(id as c_int), "id")?;
            let data_type = known::<miopenDataType_t>("data_type", data_type)?.data_type();
            if let Some(number) = cast_type {
                let wanted = known::<miopenDataType_t>("cast_type", number)?.data_type();
                casts.extend(cast::effective(data_type, wanted)?.map(|cast| (id, cast)));
            }
            Ok((id, tensor::Tensor::new(data_type, Layout::new(&lengths, &strides)?)))
        };
        Ok(handles::Part {
            operator: self.operator.checked()?,
            direction: known::<miopenProblemDirection_t>("direction", self.direction)?.direction(),
            tensors: self.tensors.into_iter().map(tensor).collect::<Result<_>>()?,
            casts,
        })
    }
}

impl Operator {
    fn of(operator: &handles::Operator) -> Self {
        match *operator {
            handles::Operator::Convolution(ConvolutionDescriptor { geometry, .. }) => {
                let Geometry { windows, groups, transposed, deterministic, fp16_alt } = geometry;
                let windows = windows.iter().map(Window::of).collect();
                Self::Convolution { windows, groups: groups as i32, transposed, deterministic, fp16_alt }
            }
            handles::Operator::Activation(ActivationDescriptor { mode, coefficients }) => {
                Self::Activation { mode: miopenActivationMode_t::VARIANTS[mode as usize] as i32, coefficients }
            }
            handles::Operator::Bias => Self::Bias,
            handles::Operator::Mha(MhaDescriptor { scale }) => Self::Mha { scale },
            handles::Operator::BatchNorm { mode, keeps_running } => {
                Self::BatchNorm { mode: (mode == Mode::Spatial).into(), running: keeps_running }
            }
            handles::Operator::Softmax(SoftmaxDescriptor { alpha, beta, algorithm, mode }) => {
                Self::Softmax { alpha, beta, algorithm, mode }
            }
        }
    }

    fn checked(self) -> Result<handles::Operator> {
        Ok(match self {
            Self::Convolution { windows, groups, transposed, deterministic, fp16_alt } => {
                ensure!((1..=SPATIAL).contains(&windows.len()), InvalidSize, "it has {} windows", windows.len());
                let windows = windows.iter().map(Window::checked).collect::<Result<_>>()?;
                let geometry =
                    Geometry { windows, groups: at_least(1, "groups", groups)?, transposed, deterministic, fp16_alt };
                handles::Operator::Convolution(ConvolutionDescriptor { geometry, ..ConvolutionDescriptor::default() })
            }
            Self::Activation { mode, coefficients } => {
                let mode = known::<miopenActivationMode_t>("mode", mode)?.activation();
                handles::Operator::Activation(ActivationDescriptor { mode, coefficients })
            }
            Self::Bias => handles::Operator::Bias,
            Self::Mha { scale } => handles::Operator::Mha(MhaDescriptor { scale }),
            Self::BatchNorm { mode, running } => {
                let mode = Enum::of(known::<miopenBatchNormMode_t>("mode", mode)?).mode()?;
                handles::Operator::BatchNorm { mode, keeps_running: running }
            }
            // Lowering checks the two enums.
            Self::Softmax { alpha, beta, algorithm, mode } => {
                handles::Operator::Softmax(SoftmaxDescriptor { alpha, beta, algorithm, mode })
            }
        })
    }
}

impl Window {
    fn of(window: &convolution::Window) -> Self {
        let [pad, stride, dilation, output_pad] =
            [window.pad, window.stride, window.dilation, window.output_pad].map(|value| value as i32);
        Self { pad, stride, dilation, output_pad }
    }

    fn checked(&self) -> Result<convolution::Window> {
        Ok(convolution::Window {
            pad: at_least(0, "pad", self.pad)?,
            stride: at_least(1, "stride", self.stride)?,
            dilation: at_least(1, "dilation", self.dilation)?,
            output_pad: at_least(0, "output_pad", self.output_pad)?,
        })
    }
}
