//! The reductions and rotations of level 1.

use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Construction, Givens, Reduce, Rotate};
use anyroc_core::solver::{Plan, Solver, Task};

use super::launch::{BLOCKS_A_PROCESSOR, Launch, Params, THREADS, along_lines, share_of_line, specialise};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const REDUCING: Source = Source::new("blas_reduce", "blas/reduce.hip");
const ROTATING: Source = Source::new("blas_rotate", "blas/rotate.hip");
const CONSTRUCTING: Source = Source::new("blas_givens", "blas/givens.hip");

const TALLY_BYTES: usize = 24;

/// A block gets through this many rounds of loads in the time that a second launch would take.
const ROUNDS_OF_A_LAUNCH: usize = 4;

pub const REDUCE: Solver<Gpu, Reduce> = Solver::exact("gpu-reduce", plan_reduce);
pub const ROTATE: Solver<Gpu, Rotate> = Solver::exact("gpu-rotate", plan_rotate);

pub const GIVENS: Solver<Gpu, Givens> = Solver::exact("gpu-givens", |gpu, task| {
    let member = specialise(CONSTRUCTING, task).define("ROTMG", u8::from(task.kind == Construction::Modified));
    Ok(Launch::new(gpu, member, Params::new(task, [1, 1]))?.with_threads_a_tile(1).into_plan())
});

fn plan_reduce(gpu: &'static Gpu, task: &Task<Reduce>) -> Result<Plan<Reduce>> {
    let rounds = task.inputs[0].sizes[0].div_ceil(THREADS * share_of_line(task));
    let most_splits = (4 * BLOCKS_A_PROCESSOR * gpu.sm_count()).div_ceil(task.batch());
    let rounds_a_block = rounds.div_ceil(most_splits).min(MAX_F32_TERMS / share_of_line(task));
    let splits = if rounds <= ROUNDS_OF_A_LAUNCH { 1 } else { rounds.div_ceil(rounds_a_block) };
    let member = specialise(REDUCING, task)
        .define("MEASURE", format_args!("{:?}", task.kind))
        .define("TALLY_BYTES", TALLY_BYTES);
    let params = |parts| Params::new(task, [parts, 1]).with_extent(splits);
    let launch = Launch::new(gpu, member, params(splits))?;
    Ok(if splits > 1 { launch.finished_by(params(1), splits * task.batch() * TALLY_BYTES) } else { launch }.into_plan())
}

fn plan_rotate(gpu: &'static Gpu, task: &Task<Rotate>) -> Result<Plan<Rotate>> {
    if task.outputs.iter().all(|vector| vector.strides[0] != 0) {
        return Ok(along_lines(gpu, ROTATING, task, task.kind as u64)?.into_plan());
    }
    let in_order = Params::new(task, [1, 1]).of_kind(task.kind as u64).with_mode(true);
    Ok(Launch::new(gpu, specialise(ROTATING, task), in_order)?.with_threads_a_tile(1).into_plan())
}
