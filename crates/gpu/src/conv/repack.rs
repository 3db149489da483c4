//! Lends a solver that wants packed tensors to problems that have other layouts.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, with_five_dims};
use anyroc_core::ops::copy::ContiguousArgs;
use anyroc_core::solver::{Plan, Stream, Task};
use anyroc_core::tensor::{Input, Layout, Output, Tensor};

use crate::runtime::Gpu;
use crate::staging::{Copier, Staging, copier};

pub(super) fn channels_last(tensor: &Tensor) -> Result<Tensor> {
    laid_out(tensor, Layout::channels_last)
}

fn laid_out(tensor: &Tensor, layout: fn(&[usize]) -> Result<Layout>) -> Result<Tensor> {
    with_five_dims(&Tensor::new(tensor.data_type, layout(tensor.lens())?))
}

/// The filters as a dense matrix, copied to channels-last order in scratch memory unless they lie so already.
pub(super) struct Filters {
    pub tensor: Tensor,
    reorder: Option<Copier>,
}

impl Filters {
    /// `is_usable` says that the caller can take `w` in the order that it has.
    pub(super) fn new(gpu: &'static Gpu, task: &Task<Convolution>, is_usable: bool) -> Result<Self> {
        if is_usable || task.w.is_channels_last() {
            return Ok(Self { tensor: task.w, reorder: None });
        }
        let tensor = channels_last(&task.w)?;
        Ok(Self { reorder: Some(copier(gpu, &task.w, &tensor, task.aligned)?), tensor })
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        if self.reorder.is_some() { self.tensor.bytes() } else { 0 }
    }

    pub(super) fn prepare(&self, stream: Stream, w: Input, scratch: Output) -> Result<Input> {
        let Some(reorder) = &self.reorder else { return Ok(w) };
        (reorder.plan)(stream, &ContiguousArgs { x: w, y: scratch }).map(|()| *scratch)
    }
}

/// Plans the task with its tensors in `layout` by `inner`, and wraps each plan in the copies that this takes.
pub fn through_layout(
    layout: fn(&[usize]) -> Result<Layout>,
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    inner: impl FnOnce(&Task<Convolution>) -> Result<Vec<Plan<Convolution>>>,
) -> Result<Vec<Plan<Convolution>>> {
    ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
    let [x, w, y] = [&task.x, &task.w, &task.y].map(|tensor| laid_out(tensor, layout));
    let problem = Convolution { x: x?, w: w?, y: y?, ..task.problem.clone() };
    let repacked = Task { problem, aligned: true };
    ensure!(repacked != *task, Unsupported, "the tensors have that layout already");
    let plans = inner(&repacked)?;
    let staging = Staging::new(gpu, task.operands(), repacked.operands(), task.aligned)?;
    let wrap = |plan: Plan<Convolution>| -> Plan<Convolution> {
        let staging = staging.clone();
        Box::new(move |stream, args| {
            staging.run(stream, args.inputs, args.output, |inputs, output| {
                plan(stream, &ConvolutionArgs { inputs, output, ..*args })
            })
        })
    };
    Ok(plans.into_iter().map(wrap).collect())
}
