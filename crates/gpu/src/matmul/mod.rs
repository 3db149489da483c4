//! Our matmul solvers: the GEMM kernels with a fused epilogue, Hopper's TMA kernel, and the epilogue as a pass.

mod transform;

use anyroc_core::composite::matmul::in_steps;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::Gemm;
use anyroc_core::ops::matmul::{Broadcast, Matmul};
use anyroc_core::solver::{Plan, Solver, Task};

pub use self::transform::TRANSFORM;
use crate::contraction::{Aux, Contraction, Operands, Planner, mma, tiled, wgmma};
use crate::gemm::choice::{Method, is_fastest};
use crate::gemm::{self, epilogue, skinny, small, small_k, streaming, tma, unaligned};
use crate::runtime::Gpu;

pub const SKINNY: Solver<Gpu, Matmul> = Solver::exact("gpu-matmul-skinny", |gpu, task| plan(gpu, task, skinny::plan))
    .suited_to(|gpu, task| suits(task, |gemm| gemm::suits_skinny(gpu, gemm)));

pub const SMALL: Solver<Gpu, Matmul> = Solver::exact("gpu-matmul-small", |gpu, task| plan(gpu, task, small::plan))
    .suited_to(|_, task| suits(task, gemm::suits_small));

pub const SMALL_K: Solver<Gpu, Matmul> = Solver::exact("gpu-matmul-shallow", |gpu, task| {
    plan_oriented(gpu, task, small_k::plan, |gemm| (gemm::contraction(gemm), false))
})
.suited_to(|gpu, task| suits(task, |gemm| is_fastest(gpu, gemm, Method::SmallK)))
.available_if(streaming::availability);

pub const STREAMING: Solver<Gpu, Matmul> = Solver::exact("gpu-matmul-streaming", |gpu, task| {
    plan_oriented(gpu, task, streaming::plan, gemm::streaming_contraction)
})
.suited_to(|gpu, task| suits(task, |gemm| is_fastest(gpu, gemm, Method::Streaming)))
.available_if(streaming::availability);

pub const UNALIGNED: Solver<Gpu, Matmul> = Solver::exact("gpu-matmul-unaligned", |gpu, task| {
    plan_oriented(gpu, task, unaligned::plan, |gemm| gemm::unaligned_contraction(gpu, gemm))
})
.suited_to(|gpu, task| suits(task, |gemm| is_fastest(gpu, gemm, Method::Unaligned)))
.available_if(wgmma::availability);

pub const MMA: Solver<Gpu, Matmul> = Solver::exact("gpu-matmul-mma", |gpu, task| plan(gpu, task, mma::plan))
    .suited_to(|gpu, task| suits(task, |gemm| gemm::suits_mma(gpu, gemm)))
    .available_if(mma::availability);

pub const WGMMA: Solver<Gpu, Matmul> = Solver::exact("gpu-matmul-wgmma", |gpu, task| {
    plan_oriented(gpu, task, |gpu, op| wgmma::plan(gpu, op, 0), |gemm| gemm::wgmma_contraction(gpu, gemm))
})
.suited_to(|_, task| suits(task, gemm::suits_wgmma))
.available_if(wgmma::availability);

pub const TMA: Solver<Gpu, Matmul> =
    Solver::exact("gpu-matmul-tma", tma::plan).suited_to(tma::suits).available_if(wgmma::availability);

pub const TILED: Solver<Gpu, Matmul> =
    Solver::exact("gpu-matmul-tiled", |gpu, task| plan(gpu, task, tiled::plan)).suited_to(|_, _| false);

/// A small product is better off with any kernel that needs no second launch.
pub const IN_STEPS: Solver<Gpu, Matmul> =
    in_steps().with_bounded_steps().suited_to(|_, task| !suits(task, |gemm| !gemm::is_large(gemm)));

fn suits(task: &Task<Matmul>, test: impl Fn(&Task<Gemm>) -> bool) -> bool {
    task.base_gemm().is_ok_and(|problem| test(&Task { problem, aligned: task.aligned }))
}

fn plan(gpu: &'static Gpu, task: &Task<Matmul>, planner: Planner) -> Result<Plan<Matmul>> {
    plan_oriented(gpu, task, planner, |gemm| gemm::oriented_contraction(gpu, gemm))
}

fn plan_oriented(
    gpu: &'static Gpu,
    task: &Task<Matmul>,
    planner: Planner,
    orient: impl Fn(&Task<Gemm>) -> (Contraction, bool),
) -> Result<Plan<Matmul>> {
    let (gemm, epilogue) = (Task { problem: task.base_gemm()?, aligned: task.aligned }, task.epilogue);
    let input = gemm.types.input;
    ensure!(
        input.is_float() && epilogue.compute_type(input) == input.accumulator(),
        Unsupported,
        "the types are mixed"
    );
    let is_like_d = epilogue.aux.is_none_or(|aux| aux.matrix == epilogue.d);
    ensure!(is_like_d, Unsupported, "the auxiliary matrix and D differ in type or layout");

    let (plain, transposes) = orient(&gemm);
    let op = Contraction {
        bias: epilogue.bias.map(|(data_type, _)| data_type),
        bias_along_m: epilogue.bias.is_some_and(|(_, along)| (along == Broadcast::PerRow) != transposes),
        activation: epilogue.activation,
        aux: epilogue.aux.map(|aux| if aux.is_input { Aux::Read } else { Aux::Written }),
        ..plain
    };
    let launch = planner(gpu, &op)?;
    Ok(Box::new(move |stream, args| {
        let base = args.base_gemm();
        let operands = Operands::new(base.alpha, [base.a, base.b], base.beta, base.c, base.d)
            .with_fusion(args.epilogue.bias, epilogue::coefficients(&epilogue, &args.epilogue))
            .with_aux(args.epilogue.aux());
        launch(stream, &if transposes { operands.transposed() } else { operands })
    }))
}
