//! The products that do not use a GEMM: level 2, small ones and tropical ones.

use anyroc_core::composite::{Composite, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Args, Combine, Factor, Formula, Multiplication, Operand, Product, Scalars};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Input, Scalar};

use super::kernel::{BLOCKS_PER_SM, Params, THREADS, is_general, plan_launch, plan_two_launches, specialise};
use crate::contraction::{Contraction, Loop, Operands, Types};
use crate::gemm::skinny;
use crate::jit::source::Source;
use crate::runtime::Gpu;

const MATVEC_SOURCE: Source = Source::new("blas_matvec", "blas/matvec.hip");
const UPDATE_SOURCE: Source = Source::new("blas_update", "blas/update.hip");
const PRODUCT_SOURCE: Source = Source::new("blas_product", "blas/product.hip");

const MATVEC_OUTPUTS: usize = 64;
const MIN_MATVEC_K: usize = 256;
/// At least four threads share each sum, so none adds more than [`MAX_F32_TERMS`].
const MAX_MATVEC_K: usize = 4 * MAX_F32_TERMS;
const PRODUCT_TILE: [usize; 2] = [32, 32];

pub const GEMV: Solver<Gpu, Product> = Solver::exact("gpu-gemv", plan_gemv);
pub const MATVEC: Solver<Gpu, Product> = Solver::exact("gpu-matvec", plan_matvec);

pub const UPDATE: Solver<Gpu, Product> = Solver::exact("gpu-update", |gpu, task| {
    ensure!(task.sizes()[2] <= 1, Unsupported, "k is more than 1");
    let is_sum = matches!(task.kind, Multiplication::Plain | Multiplication::Mirrored);
    ensure!(is_sum && task.inputs.iter().all(is_general), Unsupported, "it is not a rank-1 or rank-2 update");
    let tile = [128, if task.outputs[0].data_type.size() <= 4 { 32 } else { 16 }];
    let params = Params::tiled(task, tile).with(task.kind as u64, 0);
    plan_launch(gpu, specialise(UPDATE_SOURCE, task, task.aligned), params, THREADS)
});

pub const DIRECT: Solver<Gpu, Product> = Solver::exact("gpu-product", plan_direct).suited_to(|_, task| {
    let [m, n, k] = task.sizes();
    k <= 32 || (k <= 256 && (m * n).saturating_mul(task.batch()) <= 1 << 18)
});

/// A real gemv goes to the skinny GEMM kernel, which has vectorised loads.
fn plan_gemv(gpu: &'static Gpu, task: &Task<Product>) -> Result<Plan<Product>> {
    let ([a, x], [y], [m, n, k]) = (task.inputs, task.outputs, task.sizes());
    ensure!(task.kind == Multiplication::Plain && n == 1 && k > 1, Unsupported, "it is not a matrix-vector product");
    let data_type = y.data_type;
    let is_like_y =
        |operand: &Operand| operand.data_type == data_type && is_general(operand) && !operand.batch.pointer_array;
    ensure!(
        matches!(data_type, DataType::F32 | DataType::F64)
            && task.scalars.types == [data_type; 2]
            && task.operands().all(is_like_y),
        Unsupported,
        "the operands are not all general f32 or f64"
    );
    let m = Loop::new(m, [a.strides[0], 0, y.strides[0], y.strides[0]]);
    let k = Loop::new(k, [a.strides[1], x.strides[0], 0, 0]);
    let batch = Loop::new(task.batch(), [a, x, y, y].map(|operand| operand.batch.stride));
    let origins = [a, x, y, y].map(|operand| (operand.origin + operand.batch.origin()) as isize);
    let gemv = Contraction::gemm(Types::uniform(data_type), [m, Loop::UNIT, k, batch], origins, task.aligned);
    let job = skinny::plan(gpu, &gemv)?;
    Ok(Box::new(move |stream, &Args { alpha, beta, inputs, outputs: [y] }| {
        job(stream, &Operands::new(Scalar::from(alpha), inputs, Scalar::from(beta), *y, y))
    }))
}

fn plan_matvec(gpu: &'static Gpu, task: &Task<Product>) -> Result<Plan<Product>> {
    let is_transposed = task.sizes()[1] > 1;
    let problem = if is_transposed { task.transpose() } else { task.problem };
    let ([a, x], [y], [m, n, k]) = (problem.inputs, problem.outputs, problem.sizes());
    let is_sum = matches!(problem.kind, Multiplication::Plain | Multiplication::InPlace);
    ensure!(is_sum && n == 1 && is_general(&x) && is_general(&y), Unsupported, "it is not a matrix-vector product");
    let spec = specialise(MATVEC_SOURCE, &problem, task.aligned);

    let band = if a.is_mirrored() { 2 * a.band[0].max(a.band[1]) } else { a.band[0] + a.band[1] };
    let (band_k, row_tiles) = (k.min(MATVEC_OUTPUTS + band).max(1), m.div_ceil(MATVEC_OUTPUTS));
    // A triangle leaves half of the tiles idle, so many short splits balance the load.
    let wanted_splits = (4 * BLOCKS_PER_SM * gpu.sm_count()).div_ceil(row_tiles * task.batch());
    let k_per_split = band_k.div_ceil(wanted_splits).next_multiple_of(MIN_MATVEC_K).min(MAX_MATVEC_K);
    let splits = band_k.div_ceil(k_per_split);

    let first = Params::new(&problem, [row_tiles, splits]).with(problem.kind as u64, k_per_split);
    // In place, no element of x may change before every block has read it.
    let plan = if splits > 1 || (problem.kind == Multiplication::InPlace && row_tiles > 1) {
        let second = Params::tiled(&problem, [THREADS, 1]).with(problem.kind as u64, splits);
        plan_two_launches(gpu, spec, [first, second], splits * m * task.batch() * task.arithmetic().size())?
    } else {
        plan_launch(gpu, spec, first, THREADS)?
    };
    Ok(Box::new(move |stream, args| {
        let [first, second] = args.inputs;
        plan(stream, &Args { inputs: if is_transposed { [second, first] } else { args.inputs }, ..*args })
    }))
}

fn plan_direct(gpu: &'static Gpu, task: &Task<Product>) -> Result<Plan<Product>> {
    let plan = |problem: &Product| {
        let spec = specialise(PRODUCT_SOURCE, problem, false).constant("TROPICAL", problem.is_tropical());
        let params = Params::tiled(problem, PRODUCT_TILE).with(problem.kind as u64, 0);
        plan_launch(gpu, spec.constant("MAX_TERMS", MAX_F32_TERMS), params, THREADS)
    };
    let aliased = usize::from(!is_general(&task.inputs[0]));
    // In place, the aliased input is copied first, unless K fits one tile, which only its own block reads.
    if task.kind != Multiplication::InPlace || task.sizes()[2] <= PRODUCT_TILE[0] {
        return plan(task);
    }

    let (source, mut problem) = (task.inputs[aliased], task.problem);
    let copy = Operand::dense(source.data_type, source.sizes, task.batch());
    problem.inputs[aliased] = copy;
    let product = plan(&problem)?;
    let (inputs, scalars) = ([source, Operand::NONE], Scalars::on_host(source.data_type));
    let copying = Combine { kind: Formula::Copy, inputs, outputs: [copy], scalars };
    let mut composite = Composite::new(gpu);
    let (copy_input, buffer) = (composite.step(copying, task.aligned)?, composite.scratch(copy.bytes()));
    let multiply = Step::with_plan(Task { problem, aligned: task.aligned }, product);
    Ok(composite.plan::<Product>(move |run, args| {
        let (mut inputs, buffer) = (args.inputs, run.buffer(buffer));
        let source = [std::mem::replace(&mut inputs[aliased], *buffer), Input::NONE];
        run.step(&copy_input, &Args { alpha: Factor::ONE, beta: Factor::ZERO, inputs: source, outputs: [buffer] })?;
        run.step(&multiply, &Args { inputs, ..*args })
    }))
}
