//! Fused convolutions that add the bias and apply the activation in their epilogue.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::ops::fused::FusedConvolution;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use super::implicit::{MAX_HALF_K, check_halo, check_pointwise, suits_halo, suits_pointwise};
use super::lowering::first_contraction;
use super::{depthwise, halo, pointwise};
use crate::contraction::{Contraction, Operands, Planner, wgmma};
use crate::runtime::Gpu;

pub const DEPTHWISE: Solver<Gpu, FusedConvolution> = Solver::exact("gpu-fused-stencil", |gpu, task| {
    plan(gpu, task, |gpu, op| depthwise::Direct::new(op, false, [1; 2])?.plan(gpu, 0))
})
.suited_to(|_, task| task.base.groups > 1);

pub const HALO: Solver<Gpu, FusedConvolution> =
    Solver::exact("gpu-fused-halo", |gpu, task: &Task<FusedConvolution>| {
        ensure!(task.epilogue.z.is_none(), Unsupported, "a residual z is not supported");
        check_halo(&task.base).and_then(|()| plan(gpu, task, halo::plan))
    })
    .suited_to(|_, task| suits_halo(&task.base))
    .available_if(wgmma::availability);

pub const POINTWISE: Solver<Gpu, FusedConvolution> =
    Solver::exact("gpu-fused-pointwise", |gpu, task: &Task<FusedConvolution>| {
        check_pointwise(&task.base).and_then(|()| plan(gpu, task, pointwise::plan))
    })
    .suited_to(|gpu, task| suits_pointwise(gpu, &task.base))
    .available_if(wgmma::availability);

pub const WGMMA: Solver<Gpu, FusedConvolution> =
    Solver::exact("gpu-fused-matrix-units", |gpu, task| plan(gpu, task, |gpu, op| wgmma::plan(gpu, op, 0)))
        .suited_to(|_, task| beats_two_passes(&task.base))
        .available_if(wgmma::availability);

/// The alternative is the vendor's convolution and then an elementwise kernel.
fn beats_two_passes(task: &Convolution) -> bool {
    let k = task.group_inputs() * task.filter().iter().product::<usize>();
    task.group_outputs() > 8 && (task.x.data_type == DataType::F32 || k <= MAX_HALF_K || task.group_inputs() < 8)
}

fn plan(gpu: &'static Gpu, task: &Task<FusedConvolution>, planner: Planner) -> Result<Plan<FusedConvolution>> {
    let (convolution, y) = (&task.base, &task.y);
    ensure!(convolution.direction == Direction::Forward, Unsupported, "transposed convolution is not supported");
    let is_per_channel =
        task.epilogue.bias.is_none_or(|bias| bias.lens() == [1, y.lens()[1], 1, 1, 1] && bias.is_packed());
    ensure!(is_per_channel, Unsupported, "the bias is not one packed value a channel");
    // The residual z is the operand C, which is otherwise the old output.
    let has_z = task.epilogue.z.is_some();
    ensure!(task.epilogue.z.is_none_or(|z| z == *y), Unsupported, "z and y differ in layout");
    ensure!(!has_z || !convolution.scaled, Unsupported, "with z, alpha and beta must be 1 and 0");

    let plain = first_contraction(&Task { problem: convolution.clone(), aligned: task.aligned });
    let (bias, activation) = (task.epilogue.bias.map(|bias| bias.data_type), task.epilogue.activation);
    let launch = planner(gpu, &Contraction { bias, activation, ..plain })?;
    let epsilon = Activation::epsilon(y.data_type);
    Ok(Box::new(move |stream, args| {
        let (base, [act_alpha, act_beta, act_gamma]) = (&args.base, args.epilogue.coefficients);
        let (beta, c) = if has_z { (args.epilogue.z_factor, args.epilogue.z) } else { (base.beta, *base.output) };
        let operands = Operands::new(base.alpha, base.inputs, beta, c, base.output);
        launch(stream, &operands.with_fusion(args.epilogue.bias, [act_alpha, act_beta, act_gamma, epsilon]))
    }))
}
