//! Element-wise BLAS on vectors and matrices: copy, scal, axpy, geam, dgmm and the like.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Combine, Formula, Operand};
use anyroc_core::solver::{Plan, Solver, Task};

use super::kernel::{Params, THREADS, is_column_major, is_general, plan_columns, plan_launch, specialise};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const COLUMNS: Source = Source::new("blas_combine_columns", "blas/combine_columns.hip");
const TILES: Source = Source::new("blas_combine_tiles", "blas/combine_tiles.hip");
const TILE: [usize; 2] = [64, 32];

pub const COMBINE_COLUMNS: Solver<Gpu, Combine> = Solver::exact("gpu-combine-lines", plan).suited_to(|_, task| {
    let problem = column_major(task);
    let is_narrow = problem.outputs[0].sizes.iter().any(|&size| size < 8);
    is_narrow || problem.inputs.iter().all(|input| is_column_major(input) || input.strides[1] == 0)
});

pub const COMBINE_TILES: Solver<Gpu, Combine> = Solver::exact("gpu-combine-tiles", |gpu, task| {
    let problem = column_major(task);
    let params = Params::tiled(&problem, TILE).with(problem.kind as u64, 0);
    plan_launch(gpu, specialise(TILES, &problem, false), params, THREADS)
});

/// The same problem, transposed if necessary so that the output is column-major.
fn column_major(problem: &Combine) -> Combine {
    if is_column_major(&problem.outputs[0]) {
        return *problem;
    }
    let (inputs, outputs) = (problem.inputs.map(Operand::transpose), problem.outputs.map(Operand::transpose));
    Combine { inputs, outputs, ..*problem }
}

fn plan(gpu: &'static Gpu, task: &Task<Combine>) -> Result<Plan<Combine>> {
    ensure!(task.operands().all(is_general), Unsupported, "an operand is not general");
    ensure!(!matches!(task.kind, Formula::MirroredSum | Formula::Identity), Unsupported, "the formula needs tiles");
    plan_columns(gpu, COLUMNS, &column_major(task), task.kind as u64)
}
