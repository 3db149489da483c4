//! The products that do not ride on a GEMM: those of level 2, small ones and tropical ones.

use anyroc_core::composite::{Composite, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Args, Combine, Factor, Formula, Multiplication, Operand, Product, Scalars};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Input, Scalar};

use super::launch::{BLOCKS_A_PROCESSOR, Launch, Params, THREADS, is_plain, specialise};
use crate::contraction::{Contraction, Loop, Operands, Space, Types, skinny};
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;

const WITH_VECTOR: Source = Source::new("blas_matvec", "blas/matvec.hip");
const UPDATING: Source = Source::new("blas_update", "blas/update.hip");
const MULTIPLYING: Source = Source::new("blas_product", "blas/product.hip");

const MATVEC_OUTPUTS: usize = 64;
const MIN_MATVEC_DEPTH: usize = 256;
/// At least four threads share a block's depth.
const MAX_MATVEC_DEPTH: usize = 4 * MAX_F32_TERMS;
const PRODUCT_TILE: [usize; 2] = [32, 32];

pub const GEMV: Solver<Gpu, Product> = Solver::exact("gpu-gemv", plan_gemv);
pub const MATVEC: Solver<Gpu, Product> = Solver::exact("gpu-matvec", plan_matvec);

pub const UPDATE: Solver<Gpu, Product> = Solver::exact("gpu-update", |gpu, task| {
    ensure!(task.sizes()[2] <= 1, Unsupported, "k is more than 1");
    let is_sum = matches!(task.kind, Multiplication::Plain | Multiplication::Mirrored);
    ensure!(is_sum && task.inputs.iter().all(is_plain), Unsupported, "it is no update by two vectors");
    let tile = [128, if task.outputs[0].data_type.size() <= 4 { 32 } else { 16 }];
    let params = Params::tiled(task, tile).of_kind(task.kind as u64);
    Ok(Launch::new(gpu, with_alignment(specialise(UPDATING, task), task), params)?.into_plan())
});

pub const DIRECT: Solver<Gpu, Product> = Solver::exact("gpu-product", plan_direct).suited_to(|_, task| {
    let [m, n, k] = task.sizes();
    k <= 32 || (k <= 256 && (m * n).saturating_mul(task.batch()) <= 1 << 18)
});

fn with_alignment(member: Specialisation, task: &Task<Product>) -> Specialisation {
    let is_aligned = task.aligned && task.operands().all(|operand| !operand.batch.listed);
    if is_aligned && task.arithmetic().is_complex() { member.define("ALIGNED_PAIRS", "") } else { member }
}

/// The skinny kernel moves real matrices in whole vectors.
fn plan_gemv(gpu: &'static Gpu, task: &Task<Product>) -> Result<Plan<Product>> {
    let ([a, x], [y], [m, n, k]) = (task.inputs, task.outputs, task.sizes());
    ensure!(task.kind == Multiplication::Plain && n == 1 && k > 1, Unsupported, "it is no matrix times a vector");
    let data_type = y.data_type;
    let is_like_y = |operand: &Operand| operand.data_type == data_type && is_plain(operand) && !operand.batch.listed;
    ensure!(
        matches!(data_type, DataType::F32 | DataType::F64)
            && task.scalars.types == [data_type; 2]
            && task.operands().all(is_like_y),
        Unsupported,
        "the operands are not all plain f32 or f64"
    );
    let product = Contraction {
        types: Types::uniform(data_type),
        rows: Space::linear(Loop::new(m, [a.strides[0], 0, y.strides[0], y.strides[0]])),
        depth: Space::linear(Loop::new(k, [a.strides[1], x.strides[0], 0, 0])),
        columns: Loop::UNIT,
        batch: Loop::new(task.batch(), [a, x, y, y].map(|operand| operand.batch.stride)),
        origins: [a, x, y, y].map(|operand| (operand.origin + operand.batch.origin()) as isize),
        window: None,
        fusion: None,
        aligned: task.aligned,
    };
    let job = skinny::job(gpu, &product)?;
    Ok(Box::new(move |stream, &Args { alpha, beta, inputs, outputs: [y] }| {
        job(stream, &Operands::new(Scalar::from(alpha), inputs, Scalar::from(beta), *y, y))
    }))
}

fn plan_matvec(gpu: &'static Gpu, task: &Task<Product>) -> Result<Plan<Product>> {
    let is_turned = task.sizes()[1] > 1;
    let problem = if is_turned { task.transpose() } else { task.problem };
    let ([a, x], [y], [m, n, k]) = (problem.inputs, problem.outputs, problem.sizes());
    let is_sum = matches!(problem.kind, Multiplication::Plain | Multiplication::InPlace);
    ensure!(is_sum && n == 1 && is_plain(&x) && is_plain(&y), Unsupported, "it is no matrix times a vector");
    let member = with_alignment(specialise(WITH_VECTOR, &problem), task);

    let band = if a.is_mirrored() { 2 * a.band[0].max(a.band[1]) } else { a.band[0] + a.band[1] };
    let (depth, row_tiles) = (k.min(MATVEC_OUTPUTS + band).max(1), m.div_ceil(MATVEC_OUTPUTS));
    // A triangle leaves half of the tiles idle, and short ones share its work out evenly.
    let wanted_splits = (4 * BLOCKS_A_PROCESSOR * gpu.sm_count()).div_ceil(row_tiles * task.batch());
    let extent = depth.div_ceil(wanted_splits).next_multiple_of(MIN_MATVEC_DEPTH).min(MAX_MATVEC_DEPTH);
    let splits = depth.div_ceil(extent);

    let finish = Params::tiled(&problem, [THREADS, 1]).of_kind(problem.kind as u64).with_extent(splits);
    let params = Params::new(&problem, [row_tiles, splits]).of_kind(problem.kind as u64);
    let mut launch = Launch::new(gpu, member, params.with_extent(extent))?;
    // In place, no element of x may change before every block has read it.
    if splits > 1 || (problem.kind == Multiplication::InPlace && row_tiles > 1) {
        launch = launch.finished_by(finish, splits * m * task.batch() * task.arithmetic().size());
    }
    Ok(Box::new(move |stream, args| {
        let [first, second] = args.inputs;
        launch.run(stream, &Args { inputs: if is_turned { [second, first] } else { args.inputs }, ..*args })
    }))
}

fn plan_direct(gpu: &'static Gpu, task: &Task<Product>) -> Result<Plan<Product>> {
    let launch = |problem: &Product| {
        let member = specialise(MULTIPLYING, problem).define("TROPICAL", u8::from(problem.is_tropical()));
        let member = member.define("MAX_TERMS", MAX_F32_TERMS);
        Launch::new(gpu, member, Params::tiled(problem, PRODUCT_TILE).of_kind(problem.kind as u64))
    };
    let shared = usize::from(!is_plain(&task.inputs[0]));
    // A block that has all the depth has read its inputs before it writes, and no other block needs them.
    if task.kind != Multiplication::InPlace || task.sizes()[2] <= PRODUCT_TILE[0] {
        return Ok(launch(task)?.into_plan());
    }

    let (source, mut problem) = (task.inputs[shared], task.problem);
    let copy = Operand::dense(source.data_type, source.sizes, task.batch());
    problem.inputs[shared] = copy;
    let launch = launch(&problem)?;
    let (inputs, scalars) = ([source, Operand::NONE], Scalars::on_host(source.data_type));
    let copying = Combine { kind: Formula::Copy, inputs, outputs: [copy], scalars };
    let mut composite = Composite::new(gpu);
    let (set_aside, block) = (composite.step(copying, task.aligned)?, composite.scratch(copy.bytes()));
    let multiply = Step::with_plan(Task { problem, aligned: task.aligned }, launch.into_plan());
    Ok(composite.plan::<Product>(move |run, args| {
        let (mut inputs, block) = (args.inputs, run.buffer(block));
        let source = [std::mem::replace(&mut inputs[shared], *block), Input::NONE];
        run.step(&set_aside, &Args { alpha: Factor::ONE, beta: Factor::ZERO, inputs: source, outputs: [block] })?;
        run.step(&multiply, &Args { inputs, ..*args })
    }))
}
