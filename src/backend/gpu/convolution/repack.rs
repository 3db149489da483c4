//! Lends a solver that wants packed tensors to problems that have other layouts, by copying through scratch memory.

use std::sync::Arc;

use crate::backend::Device;
use crate::backend::gpu::Gpu;
use crate::ensure;
use crate::error::Result;
use crate::ops::convolution::{Convolution, ConvolutionArgs, with_five_dims};
use crate::ops::copy::{Contiguous, ContiguousArgs};
use crate::solver::{Choice, Plan, Task};
use crate::tensor::{Layout, Tensor};

/// Plans the task with channels-last tensors by `inner`, and wraps each plan in the copies that this takes.
pub fn through_channels_last(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    inner: impl FnOnce(&Task<Convolution>) -> Result<Vec<Plan<Convolution>>>,
) -> Result<Vec<Plan<Convolution>>> {
    ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
    let packed =
        |tensor: &Tensor| with_five_dims(&Tensor::new(tensor.data_type, Layout::channels_last(tensor.lens())?));
    let problem = Convolution { x: packed(&task.x)?, w: packed(&task.w)?, y: packed(&task.y)?, ..task.problem.clone() };
    let repacked = Task { problem, aligned: true };
    ensure!(repacked != *task, Unsupported, "the tensors are channels-last already");
    let plans = inner(&repacked)?;

    let (own, wanted) = (task.operands(), repacked.operands());
    let copy = |operand: usize| -> Result<Option<Arc<Choice<Contiguous>>>> {
        let (from, to) = if operand < 2 { (own, wanted) } else { (wanted, own) };
        let copy = Task { problem: Contiguous::new(from[operand], to[operand])?, aligned: task.aligned };
        (own[operand] != wanted[operand] || !task.aligned).then(|| gpu.catalog().of().choose(&copy)).transpose()
    };
    let copies = [copy(0)?, copy(1)?, copy(2)?];
    let sizes: [usize; 3] =
        std::array::from_fn(|operand| if copies[operand].is_some() { wanted[operand].bytes() } else { 0 });

    let wrap = |plan: Plan<Convolution>| -> Plan<Convolution> {
        let copies = copies.clone();
        Box::new(move |stream, args| {
            gpu.scratch(stream, sizes, |staged| {
                let mut inputs = args.inputs;
                for ((input, copy), y) in inputs.iter_mut().zip(&copies).zip(staged) {
                    if let Some(copy) = copy {
                        (copy.plan)(stream, &ContiguousArgs { x: *input, y })?;
                        *input = *y;
                    }
                }
                let Some(copy) = &copies[2] else { return plan(stream, &ConvolutionArgs { inputs, ..*args }) };
                plan(stream, &ConvolutionArgs { inputs, output: staged[2], ..*args })?;
                (copy.plan)(stream, &ContiguousArgs { x: *staged[2], y: args.output })
            })
        })
    };
    Ok(plans.into_iter().map(wrap).collect())
}
