//! Element-by-element work on vectors and matrices.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Combine, Formula, Operand};
use anyroc_core::solver::{Plan, Solver, Task};

use super::launch::{Launch, Params, along_lines, has_adjacent_rows, is_plain, specialise};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const LINES: Source = Source::new("blas_combine_lines", "blas/combine_lines.hip");
const TILES: Source = Source::new("blas_combine_tiles", "blas/combine_tiles.hip");
const TILE: [usize; 2] = [64, 32];

pub const COMBINE_LINES: Solver<Gpu, Combine> = Solver::exact("gpu-combine-lines", plan_lines).suited_to(|_, task| {
    let problem = downwards(task);
    let is_narrow = problem.outputs[0].sizes.iter().any(|&size| size < 8);
    is_narrow || problem.inputs.iter().all(|input| has_adjacent_rows(input) || input.strides[1] == 0)
});

pub const COMBINE_TILES: Solver<Gpu, Combine> = Solver::exact("gpu-combine-tiles", |gpu, task| {
    let problem = downwards(task);
    let params = Params::tiled(&problem, TILE).of_kind(problem.kind as u64);
    Ok(Launch::new(gpu, specialise(TILES, &problem), params)?.into_plan())
});

/// The same problem, transposed if need be so that the output's memory runs down its columns.
fn downwards(problem: &Combine) -> Combine {
    if has_adjacent_rows(&problem.outputs[0]) {
        return *problem;
    }
    Combine {
        inputs: problem.inputs.map(Operand::transpose),
        outputs: problem.outputs.map(Operand::transpose),
        ..*problem
    }
}

fn plan_lines(gpu: &'static Gpu, task: &Task<Combine>) -> Result<Plan<Combine>> {
    ensure!(task.operands().all(is_plain), Unsupported, "an operand has a structure");
    ensure!(!matches!(task.kind, Formula::MirroredSum | Formula::Identity), Unsupported, "the formula has one");
    Ok(along_lines(gpu, LINES, &downwards(task), task.kind as u64)?.into_plan())
}
