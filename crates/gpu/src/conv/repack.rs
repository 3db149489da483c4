//! Runs a solver that wants packed tensors on other layouts, by copying the tensors through scratch memory.

use std::ops::Range;

use anyroc_core::composite::{Composite, Staged, Staging, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, with_five_dims};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{Layout, Tensor};

use super::staging::PER_VECTOR;
use crate::runtime::Gpu;

pub(super) fn channels_last(tensor: &Tensor) -> Result<Tensor> {
    with_five_dims(&Tensor::new(tensor.data_type, Layout::channels_last(tensor.lens())?))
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
    // Channels that a wgrad's copies add only give more weights, which are dropped, so they may hold anything.
    let is_padded = task.direction == Direction::BackwardWeights && task.groups == 1 && task.x.data_type.size() == 2;
    let repack = |tensor: &Tensor, channel_dims: Range<usize>| {
        let mut lens = tensor.lens().to_vec();
        lens[channel_dims].iter_mut().filter(|_| is_padded).for_each(|len| *len = len.next_multiple_of(PER_VECTOR));
        with_five_dims(&Tensor::new(tensor.data_type, layout(&lens)?))
    };
    let (x, w, y) = (repack(&task.x, 1..2)?, repack(&task.w, 0..2)?, repack(&task.y, 1..2)?);
    let problem = Convolution { x, w, y, ..task.problem.clone() };
    let repacked = Task { problem, aligned: true };
    ensure!(repacked != *task, Unsupported, "the tensors have that layout already");
    let plans = inner(&repacked)?;
    let mut composite = Composite::new(gpu);
    let mut staging = Staging::default();
    for (at, (own, padded)) in task.operands().into_iter().zip(repacked.operands()).enumerate() {
        if own != padded || !task.aligned {
            let part = Tensor::new(own.data_type, Layout::new(own.lens(), padded.strides())?);
            let (from, to) = if at < 2 { (own, &part) } else { (&part, own) };
            staging.0[at] = composite.stage(from, to, padded.bytes(), task.aligned)?;
        }
    }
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
