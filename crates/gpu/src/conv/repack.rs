//! Runs a solver that wants packed tensors on other layouts, by copying the tensors through scratch memory.

use anyroc_core::composite::{Composite, Staged, Staging, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, with_five_dims};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{Layout, Tensor};

use crate::runtime::Gpu;

pub(super) fn channels_last(tensor: &Tensor) -> Result<Tensor> {
    with_layout(tensor, Layout::channels_last)
}

fn with_layout(tensor: &Tensor, layout: fn(&[usize]) -> Result<Layout>) -> Result<Tensor> {
    with_five_dims(&Tensor::new(tensor.data_type, layout(tensor.lens())?))
}

/// The filters as a dense matrix: in place if `is_usable` or channels-last, and otherwise copied to channels-last.
pub(super) fn stage_filters(
    composite: &mut Composite,
    task: &Task<Convolution>,
    is_usable: bool,
) -> Result<(Tensor, Staged)> {
    if is_usable || task.w.is_channels_last() {
        return Ok((task.w, Staged::default()));
    }
    let tensor = channels_last(&task.w)?;
    Ok((tensor, composite.stage(&task.w, &tensor, tensor.bytes(), task.aligned)?))
}

/// Plans the task with its tensors in `layout` by `inner`, and wraps each plan in the copies that this takes.
pub fn through_layout(
    layout: fn(&[usize]) -> Result<Layout>,
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    inner: impl FnOnce(&Task<Convolution>) -> Result<Vec<Plan<Convolution>>>,
) -> Result<Vec<Plan<Convolution>>> {
    ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
    let [x, w, y] = [&task.x, &task.w, &task.y].map(|tensor| with_layout(tensor, layout));
    let problem = Convolution { x: x?, w: w?, y: y?, ..task.problem.clone() };
    let repacked = Task { problem, aligned: true };
    ensure!(repacked != *task, Unsupported, "the tensors have that layout already");
    let plans = inner(&repacked)?;
    let mut composite = Composite::new(gpu);
    let staging = Staging::new(&mut composite, task.operands(), repacked.operands(), task.aligned)?;
    let wrap = |plan| {
        let (staging, step) = (staging.clone(), Step::with_plan(repacked.clone(), plan));
        composite.plan::<Convolution>(move |run, args| {
            staging.run(run, args.inputs, args.output, |inputs, output| {
                run.step(&step, &ConvolutionArgs { inputs, output, ..*args })
            })
        })
    };
    Ok(plans.into_iter().map(wrap).collect())
}
