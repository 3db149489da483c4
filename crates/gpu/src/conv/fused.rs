//! Fused convolutions that add the bias and apply the activation as they write their output.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::convolution::Direction;
use anyroc_core::ops::fused::FusedConvolution;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use super::implicit::{DEEPEST_HALF_SUM, check_halo, check_pointwise, suits_halo, suits_pointwise};
use super::lowering::first_contraction;
use super::{depthwise, halo, pointwise};
use crate::contraction::{Contraction, Fusion, Job, Operands, wgmma};
use crate::runtime::Gpu;

pub const STENCIL: Solver<Gpu, FusedConvolution> = Solver::exact("gpu-fused-stencil", |gpu, task| {
    plan(task, |part| depthwise::job(gpu, part, depthwise::Role::FORWARD, 0))
})
.suited_to(|_, task| task.base.groups > 1);

pub const HALO: Solver<Gpu, FusedConvolution> =
    Solver::exact("gpu-fused-halo", |gpu, task: &Task<FusedConvolution>| {
        ensure!(task.epilogue.z.is_none(), Unsupported, "it has z");
        check_halo(&task.base).and_then(|()| plan(task, |part| halo::job(gpu, part)))
    })
    .suited_to(|_, task| suits_halo(&task.base))
    .available_if(wgmma::availability);

pub const POINTWISE: Solver<Gpu, FusedConvolution> =
    Solver::exact("gpu-fused-pointwise", |gpu, task: &Task<FusedConvolution>| {
        check_pointwise(&task.base).and_then(|()| plan(task, |part| pointwise::job(gpu, part)))
    })
    .suited_to(|gpu, task| suits_pointwise(gpu, &task.base))
    .available_if(wgmma::availability);

pub const MATRIX_UNITS: Solver<Gpu, FusedConvolution> =
    Solver::exact("gpu-fused-matrix-units", |gpu, task| plan(task, |part| wgmma::job(gpu, part, 0)))
        .suited_to(|_, task| beats_two_passes(task))
        .available_if(wgmma::availability);

fn beats_two_passes(task: &FusedConvolution) -> bool {
    let convolution = &task.base;
    let depth = convolution.group_inputs() * convolution.filter().iter().product::<usize>();
    let is_shallow = depth <= DEEPEST_HALF_SUM;
    convolution.group_outputs() > 8
        && (convolution.x.data_type == DataType::F32 || is_shallow || convolution.group_inputs() < 8)
}

fn plan(
    task: &Task<FusedConvolution>,
    job: impl FnOnce(&Contraction) -> Result<Job>,
) -> Result<Plan<FusedConvolution>> {
    let (convolution, y) = (&task.base, &task.y);
    ensure!(convolution.direction == Direction::Forward, Unsupported, "it is transposed");
    let is_per_channel =
        task.epilogue.bias.is_none_or(|bias| bias.lens() == [1, y.lens()[1], 1, 1, 1] && bias.is_packed());
    ensure!(is_per_channel, Unsupported, "the bias is not one packed value a channel");
    // z takes the place that the old output has in an unfused convolution.
    let has_z = task.epilogue.z.is_some();
    ensure!(task.epilogue.z.is_none_or(|z| z == *y), Unsupported, "z and y differ in layout");
    ensure!(!has_z || !convolution.scaled, Unsupported, "it has z, and alpha and beta are not 1 and 0");

    let plain = first_contraction(&Task { problem: convolution.clone(), aligned: task.aligned });
    let fusion = Fusion { bias: task.epilogue.bias.map(|bias| bias.data_type), activation: task.epilogue.activation };
    let job = job(&Contraction { fusion: Some(fusion), ..plain })?;
    let epsilon = Activation::epsilon(y.data_type);
    Ok(Box::new(move |stream, args| {
        let (own, [first, second, third]) = (&args.base, args.epilogue.coefficients);
        let (beta, c) = if has_z { (args.epilogue.z_factor, args.epilogue.z) } else { (own.beta, *own.output) };
        let operands = Operands::new(own.alpha, own.inputs, beta, c, own.output);
        job(stream, &operands.with_fusion(args.epilogue.bias, [first, second, third, epsilon]))
    }))
}
