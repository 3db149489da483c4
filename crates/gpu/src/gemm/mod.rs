//! Our GEMM solvers, and where each is expected to beat the vendor's library.

pub mod choice;
pub mod epilogue;
pub mod padding;
pub mod skinny;
pub mod small;
pub mod small_k;
pub mod split_k;
pub mod streaming;
pub mod tma;
pub mod unaligned;

use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmTypes};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use self::choice::{Method, is_modelled};
use crate::arch::TensorCores;
use crate::contraction::{Contraction, Loop, Operands, Planner, Types, mma, tiled, wgmma};
use crate::runtime::Gpu;

pub const SKINNY: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-skinny", |gpu, task| plan(gpu, task, skinny::plan)).suited_to(suits_skinny);

pub const SMALL: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-small", |gpu, task| plan(gpu, task, small::plan)).suited_to(|_, task| suits_small(task));

pub const SMALL_K: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-shallow", |gpu, task| plan_oriented(gpu, (contraction(task), false), small_k::plan))
        .suited_to(|gpu, task| is_modelled(gpu, task) || suits_small_k(task))
        .with_cost(|gpu, task| choice::time(gpu, task, Method::SmallK))
        .available_if(streaming::availability);

pub const STREAMING: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-streaming", |gpu, task| plan_oriented(gpu, streaming_contraction(task), streaming::plan))
        .suited_to(is_modelled)
        .with_cost(|gpu, task| choice::time(gpu, task, Method::Streaming))
        .available_if(streaming::availability);

pub const MMA: Solver<Gpu, Gemm> = Solver::exact("gpu-gemm-waves", |gpu, task| plan(gpu, task, mma::plan))
    .suited_to(|gpu, task| !is_modelled(gpu, task) && suits_mma(gpu, task))
    .available_if(mma::availability);

pub const WGMMA: Solver<Gpu, Gemm> = Solver::exact("gpu-gemm-matrix-units", |gpu, task| {
    plan_oriented(gpu, wgmma_contraction(gpu, task), |gpu, op| wgmma::plan(gpu, op, 0))
})
.suited_to(|gpu, task| is_modelled(gpu, task) || suits_wgmma(task))
.with_cost(|gpu, task| choice::time(gpu, task, Method::Wgmma))
.available_if(wgmma::availability);

pub const TMA: Solver<Gpu, Gemm> = Solver::exact("gpu-gemm-tma", tma::plan_gemm)
    .suited_to(is_modelled)
    .with_cost(|gpu, task| choice::time(gpu, task, Method::Tma))
    .available_if(wgmma::availability);

pub const UNALIGNED: Solver<Gpu, Gemm> = Solver::exact("gpu-gemm-unaligned", |gpu, task| {
    plan_oriented(gpu, unaligned_contraction(gpu, task), unaligned::plan)
})
.suited_to(is_modelled)
.with_cost(|gpu, task| choice::time(gpu, task, Method::Unaligned))
.available_if(wgmma::availability);

/// Where there is no vendor's library to take the padded matrices.
pub const MMA_PADDED: Solver<Gpu, Gemm> = Solver::exact("gpu-gemm-waves-padded", |gpu, task| {
    padding::through_padding(gpu, task, |task| plan(gpu, task, mma::plan))
})
.suited_to(|_, task| padding::pays(task))
.available_if(mma::availability);

pub const TILED: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-tiled", |gpu, task| plan(gpu, task, tiled::plan)).suited_to(|_, _| false);

/// Below this many multiplications, a launch takes longer than the arithmetic, with or without tensor cores.
const MIN_TENSOR_CORE_PRODUCTS: usize = 1 << 24;

pub fn is_large(gemm: &Gemm) -> bool {
    gemm.sizes().into_iter().fold(gemm.batch(), usize::saturating_mul) >= MIN_TENSOR_CORE_PRODUCTS
}

fn suits_tensor_cores(task: &Task<Gemm>) -> bool {
    is_large(task) && !(task.types.input == DataType::F32 && task.allows_tf32)
}

/// Whether the vendor's library would use its slow kernels, since padded copies would cost more than they save.
fn stays_misaligned(task: &Task<Gemm>) -> bool {
    padding::is_misaligned(task) && !padding::pays(task)
}

pub fn suits_small(task: &Task<Gemm>) -> bool {
    task.types.input.size() > 2 || task.sizes().into_iter().all(|size| size < 32)
}

pub fn suits_wgmma(task: &Task<Gemm>) -> bool {
    suits_tensor_cores(task) && (task.types.input == DataType::F32 || stays_misaligned(task))
}

pub fn suits_skinny(gpu: &Gpu, task: &Task<Gemm>) -> bool {
    let [m, n, k] = task.sizes();
    let has_long_dots = task.a.transposed && !task.b.transposed && k >= 2048 && !padding::is_misaligned_input(task);
    let max_n = match task.types.input {
        // Elsewhere the streaming kernel is faster.
        DataType::F32 if is_modelled(gpu, task) && gpu.has_fast_f64() => {
            if has_long_dots {
                3
            } else {
                1
            }
        }
        // It reads a misaligned matrix element by element, and a short one with few of its lanes.
        DataType::F32 if is_modelled(gpu, task) && (padding::is_misaligned_input(task) || m.max(n) < 128) => 1,
        DataType::F32 if gpu.arch.wgmma => 4,
        DataType::F32 | DataType::F64 => 8,
        _ if is_modelled(gpu, task) && !has_long_dots => 1,
        _ => 2,
    };
    k >= 128 && m.min(n) <= max_n
}

fn suits_small_k(task: &Task<Gemm>) -> bool {
    let [m, n, k] = task.sizes();
    suits_tensor_cores(task) && m > 128 && n > 32 && k <= 16
}

pub fn suits_mma(gpu: &Gpu, task: &Task<Gemm>) -> bool {
    let [m, n, k] = task.sizes();
    match task.types.input {
        _ if !suits_tensor_cores(task) => false,
        // rocBLAS's f32 kernels use the same instructions as ours.
        DataType::F32 => (m.min(n) <= 16 || m.max(n) <= 64) && gpu.arch.tensor_cores == Some(TensorCores::MmaSync),
        _ => stays_misaligned(task) && (k < 1024 || !gpu.arch.wgmma),
    }
}

pub fn contraction(task: &Task<Gemm>) -> Contraction {
    let ([m, n, k], GemmTypes { input, output, scalar, .. }) = (task.sizes(), task.types);
    let matrices = [task.a, task.b, task.c, task.d];
    let [a_row, b_row, c_row, d_row] = matrices.map(|matrix| matrix.row_stride() as isize);
    let [a_column, b_column, c_column, d_column] = matrices.map(|matrix| matrix.column_stride() as isize);
    let loops = [
        Loop::new(m, [a_row, 0, c_row, d_row]),
        Loop::new(n, [0, b_column, c_column, d_column]),
        Loop::new(k, [a_column, b_row, 0, 0]),
        Loop::new(task.batch(), matrices.map(|matrix| matrix.batch_stride)),
    ];
    let types = Types { input, output, scalar, compute: input.accumulator() };
    Contraction::gemm(types, loops, matrices.map(|matrix| matrix.origin() as isize), task.aligned)
}

/// The contraction, and whether it is the transposed product. The kernels prefer a small N to a small M.
pub fn oriented_contraction(gpu: &Gpu, task: &Task<Gemm>) -> (Contraction, bool) {
    let [m, n, k] = task.sizes();
    // `wgmma.hip` splits an f32 B in a pass of its own. The smaller operand is that one where both run along K, or where
    // the other is far larger than it and D.
    let may_swap = (task.a.transposed && !task.b.transposed) || n.min(k) / 4 >= m;
    let packs_less = gpu.arch.wgmma && task.types.input == DataType::F32 && may_swap;
    if m < n && (m <= 32 || packs_less) { (contraction(task).transposed(), true) } else { (contraction(task), false) }
}

/// The same for `wgmma.hip`, which in f32 takes the other orientation where its model finds that clearly faster.
pub fn wgmma_contraction(gpu: &Gpu, task: &Task<Gemm>) -> (Contraction, bool) {
    let ((usual, transposes), [m, n, k]) = (oriented_contraction(gpu, task), task.sizes());
    let (other, may_swap) = (usual.transposed(), task.types.input == DataType::F32 && m.min(n) >= 48 && k > 32);
    let cycles = |op| wgmma::cycles(gpu, op).unwrap_or(f64::INFINITY);
    if may_swap && cycles(&other) < 0.9 * cycles(&usual) { (other, !transposes) } else { (usual, transposes) }
}

/// The same for the streaming kernel, whose warps have up to 64 rows but only 32 columns.
pub fn streaming_contraction(task: &Task<Gemm>) -> (Contraction, bool) {
    let [m, n, _] = task.sizes();
    if m < n && m <= 64 { (contraction(task).transposed(), true) } else { (contraction(task), false) }
}

/// The same for `unaligned.hip`, by its model.
pub fn unaligned_contraction(gpu: &Gpu, task: &Task<Gemm>) -> (Contraction, bool) {
    let (usual, time) = (contraction(task), |op| unaligned::time(gpu, op).unwrap_or(f64::INFINITY));
    let other = usual.transposed();
    if time(&other) < time(&usual) { (other, true) } else { (usual, false) }
}

fn plan(gpu: &'static Gpu, task: &Task<Gemm>, planner: Planner) -> Result<Plan<Gemm>> {
    plan_oriented(gpu, oriented_contraction(gpu, task), planner)
}

fn plan_oriented(gpu: &'static Gpu, (op, transposes): (Contraction, bool), planner: Planner) -> Result<Plan<Gemm>> {
    let launch = planner(gpu, &op)?;
    Ok(Box::new(move |stream, args| {
        let operands = Operands::new(args.alpha, [args.a, args.b], args.beta, args.c, args.d);
        launch(stream, &if transposes { operands.transposed() } else { operands })
    }))
}
