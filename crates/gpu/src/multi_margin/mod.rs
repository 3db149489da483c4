//! The multi-class hinge loss.

use anyroc_core::composite::losses;
use anyroc_core::error::Result;
use anyroc_core::ops::multi_margin::MultiMargin;
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::Tensor;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{TypedPointer, row_team};

pub const MULTI_MARGIN: Solver<Gpu, MultiMargin> = Solver::exact("gpu-multi-margin", |gpu, task| {
    losses::multi_margin(gpu, task, |losses| plan_samples(gpu, task, losses))
});

const SOURCE: Source = Source::new("multi_margin", "multi_margin/multi_margin.hip");

twin! {
    struct Params {
        x: usize,
        weights: usize,
        targets: usize,
        losses: TypedPointer,
        samples: usize,
        classes: usize,
        loss_stride: usize,
        margin: f64,
        scale: f64,
        is_squared: u32,
        is_summed: u32,
    }
}

fn plan_samples(gpu: &'static Gpu, problem: &MultiMargin, losses: Tensor) -> Result<Plan<MultiMargin>> {
    let &MultiMargin { samples, classes, is_squared, is_summed, .. } = problem;
    let ((team, threads), data_type) = (row_team(classes), problem.tensors.input(0).data_type);
    let spec = SOURCE.with_threads(threads).alias("T", data_type).alias("Compute", data_type.accumulator());
    let kernel = gpu.kernel(spec.constant("TEAM", team))?;
    Ok(Box::new(move |stream, args| {
        let [x, targets, weights] = args.buffers.inputs.map(|input| input.address());
        let params = Params {
            x,
            weights,
            targets,
            losses: TypedPointer::new(*args.buffers.outputs[0], losses.data_type),
            samples,
            classes,
            loss_stride: losses.strides()[0],
            margin: args.margin,
            scale: args.scale / classes as f64,
            is_squared: is_squared.into(),
            is_summed: is_summed.into(),
        };
        kernel.launch(stream, samples.div_ceil(threads / team), &params)
    }))
}
