//! The reductions and rotations of level 1.

use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Givens, GivensKind, Reduce, Rotate};
use anyroc_core::solver::{Plan, Solver, Task};

use super::kernel::{self, BLOCKS_PER_SM, Params, THREADS, items_per_thread, plan_launch, specialise};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const REDUCE_SOURCE: Source = Source::new("blas_reduce", "blas/reduce.hip");
const ROTATE_SOURCE: Source = Source::new("blas_rotate", "blas/rotate.hip");
const GIVENS_SOURCE: Source = Source::new("blas_givens", "blas/givens.hip");

const ACCUMULATOR_BYTES: usize = 24;

/// A block loads this many chunks in the time that a second launch would take.
const MAX_UNSPLIT_CHUNKS: usize = 4;

pub const REDUCE: Solver<Gpu, Reduce> = Solver::exact("gpu-reduce", plan_reduce);
pub const ROTATE: Solver<Gpu, Rotate> = Solver::exact("gpu-rotate", plan_rotate);

pub const GIVENS: Solver<Gpu, Givens> = Solver::exact("gpu-givens", |gpu, task| {
    let spec = specialise(GIVENS_SOURCE, task, false).constant("ROTMG", task.kind == GivensKind::Modified);
    plan_launch(gpu, spec, Params::new(task, [1, 1]), 1)
});

fn plan_reduce(gpu: &'static Gpu, task: &Task<Reduce>) -> Result<Plan<Reduce>> {
    let chunks = task.inputs[0].sizes[0].div_ceil(THREADS * items_per_thread(task));
    let max_splits = (4 * BLOCKS_PER_SM * gpu.sm_count()).div_ceil(task.batch());
    let chunks_per_block = chunks.div_ceil(max_splits).min(MAX_F32_TERMS / items_per_thread(task));
    let splits = if chunks <= MAX_UNSPLIT_CHUNKS { 1 } else { chunks.div_ceil(chunks_per_block) };
    let spec = specialise(REDUCE_SOURCE, task, false).variant("OP", "BlasReduceOp", task.kind);
    let spec = spec.constant("ACCUMULATOR_BYTES", ACCUMULATOR_BYTES);
    let params = [splits, 1].map(|blocks| Params::new(task, [blocks, 1]).with(0, splits));
    if splits == 1 {
        return plan_launch(gpu, spec, params[0], THREADS);
    }
    kernel::plan_two_launches(gpu, spec, params, splits * task.batch() * ACCUMULATOR_BYTES)
}

fn plan_rotate(gpu: &'static Gpu, task: &Task<Rotate>) -> Result<Plan<Rotate>> {
    if task.outputs.iter().all(|vector| vector.strides[0] != 0) {
        return kernel::plan_columns(gpu, ROTATE_SOURCE, task, task.kind as u64);
    }
    let mut params = Params::new(task, [1, 1]).with(task.kind as u64, 0);
    params.sequential = 1;
    plan_launch(gpu, specialise(ROTATE_SOURCE, task, false), params, 1)
}
