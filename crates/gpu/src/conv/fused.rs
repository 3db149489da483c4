//! Fused convolutions that add the bias and apply the activation in their epilogue.

use anyroc_core::composite::Composite;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction};
use anyroc_core::ops::epilogue::FusedArgs;
use anyroc_core::ops::fused::FusedConvolution;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;
use strum::VariantArray;

use super::choice::Method;
use super::cost::transfer_time;
use super::implicit::{MAX_HALF_K, check_halo, check_pointwise, suits_halo, suits_pointwise};
use super::lowering::first_contraction;
use super::staging::{Fusion, FusionArgs};
use super::tilings::Pick;
use super::{depthwise, depthwise_staged, halo, pointwise, stem, tma};
use crate::contraction::{Contraction, Operands, Planner, mma, wgmma};
use crate::runtime::Gpu;

/// What a short kernel adds to the one before it.
const LAUNCH_NANOSECONDS: f64 = 2500.0;

pub const DEPTHWISE: Solver<Gpu, FusedConvolution> = Solver::exact("gpu-fused-stencil", |gpu, task| {
    plan(gpu, task, |gpu, op| depthwise::Direct::new(op, false, [1; 2])?.plan(gpu, 0))
})
.suited_to(|_, task| task.base.groups > 1);

pub const DEPTHWISE_STAGED: Solver<Gpu, FusedConvolution> = Solver::exact("gpu-fused-staged", plan_staged)
    .suited_to(|gpu, task| beats_other_methods(gpu, task, Method::DepthwiseStaged))
    .available_if(mma::availability);

pub const STEM: Solver<Gpu, FusedConvolution> = Solver::exact("gpu-fused-stem", plan_stem)
    .suited_to(|gpu, task| beats_other_methods(gpu, task, Method::Stem))
    .available_if(wgmma::availability);

pub const TMA: Solver<Gpu, FusedConvolution> = Solver::exact("gpu-fused-tma", plan_tma)
    .suited_to(|gpu, task| beats_other_methods(gpu, task, Method::Tma))
    .available_if(wgmma::availability);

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

/// A method whose kernel has no such epilogue pays for a second pass.
fn beats_other_methods(gpu: &Gpu, task: &Task<FusedConvolution>, method: Method) -> bool {
    let second_pass = LAUNCH_NANOSECONDS + transfer_time(gpu, 2.0 * task.y.bytes() as f64);
    let cost = |other: Method| {
        let is_fused = matches!(
            other,
            Method::Stem
                | Method::Tma
                | Method::Halo
                | Method::Pointwise
                | Method::Wgmma
                | Method::Depthwise
                | Method::DepthwiseStaged
        );
        Some(other.cost(gpu, &plain(task))? + if is_fused { 0.0 } else { second_pass })
    };
    cost(method).is_some_and(|own| Method::VARIANTS.iter().copied().filter_map(cost).all(|other| own <= other))
}

fn plain(task: &Task<FusedConvolution>) -> Task<Convolution> {
    Task { problem: task.base.clone(), aligned: task.aligned }
}

fn check(task: &FusedConvolution) -> Result<()> {
    ensure!(task.base.direction == Direction::Forward, Unsupported, "transposed convolution is not supported");
    let is_per_channel =
        task.epilogue.bias.is_none_or(|bias| bias.lens() == [1, task.y.lens()[1], 1, 1, 1] && bias.is_packed());
    ensure!(is_per_channel, Unsupported, "the bias is not one packed value a channel");
    Ok(())
}

/// For the kernels whose epilogue has no residual.
fn fusion(task: &FusedConvolution) -> Result<Fusion> {
    check(task)?;
    ensure!(task.epilogue.z.is_none(), Unsupported, "a residual z is not supported");
    Ok(Fusion { bias: task.epilogue.bias.map(|bias| bias.data_type), activation: task.epilogue.activation })
}

fn fusion_args(data_type: DataType, args: &FusedArgs<ConvolutionArgs>) -> FusionArgs {
    let [alpha, beta, gamma] = args.epilogue.coefficients;
    FusionArgs {
        bias: args.epilogue.bias.address(),
        coefficients: [alpha, beta, gamma, Activation::epsilon(data_type)],
    }
}

fn plan_stem(gpu: &'static Gpu, task: &Task<FusedConvolution>) -> Result<Plan<FusedConvolution>> {
    let (fusion, data_type) = (fusion(task)?, task.y.data_type);
    let launch = stem::forward::tiling(gpu, &plain(task), Pick::Rank(0))?.launcher(gpu, fusion)?;
    Ok(Box::new(move |stream, args| launch(stream, args.base.inputs, args.base.output, fusion_args(data_type, args))))
}

fn plan_staged(gpu: &'static Gpu, task: &Task<FusedConvolution>) -> Result<Plan<FusedConvolution>> {
    let (fusion, data_type) = (fusion(task)?, task.y.data_type);
    let launch = depthwise_staged::tiling(gpu, &plain(task), Pick::Rank(0))?.launcher(gpu, fusion)?;
    Ok(Box::new(move |stream, args| launch(stream, args.base.inputs, args.base.output, fusion_args(data_type, args))))
}

fn plan_tma(gpu: &'static Gpu, task: &Task<FusedConvolution>) -> Result<Plan<FusedConvolution>> {
    let (fusion, data_type, plain, mut composite) = (fusion(task)?, task.y.data_type, plain(task), Composite::new(gpu));
    let variants = tma::Problem::variants(gpu, &plain)?;
    let tiling = tma::tiling(gpu, &plain, &variants, Pick::Rank(0), false)?;
    let launches = tma::Launches::new(gpu, &mut composite, &plain, &tiling, fusion)?;
    Ok(composite.plan::<FusedConvolution>(move |run, args| {
        launches.run(run, args.base.inputs, args.base.output, fusion_args(data_type, args))
    }))
}

fn plan(gpu: &'static Gpu, task: &Task<FusedConvolution>, planner: Planner) -> Result<Plan<FusedConvolution>> {
    check(task)?;
    let (convolution, y) = (&task.base, &task.y);
    // The residual z is the operand C, which is otherwise the old output.
    let has_z = task.epilogue.z.is_some();
    ensure!(task.epilogue.z.is_none_or(|z| z == *y), Unsupported, "z and y differ in layout");
    ensure!(!has_z || !convolution.scaled, Unsupported, "with z, alpha and beta must be 1 and 0");

    let plain = first_contraction(&plain(task));
    let (bias, activation) = (task.epilogue.bias.map(|bias| bias.data_type), task.epilogue.activation);
    let launch = planner(gpu, &Contraction { bias, activation, ..plain })?;
    let data_type = y.data_type;
    Ok(Box::new(move |stream, args| {
        let base = &args.base;
        let (beta, c) = if has_z { (args.epilogue.z_factor, args.epilogue.z) } else { (base.beta, *base.output) };
        let operands = Operands::new(base.alpha, base.inputs, beta, c, base.output);
        launch(stream, &operands.with_fusion(args.epilogue.bias, fusion_args(data_type, args).coefficients))
    }))
}
