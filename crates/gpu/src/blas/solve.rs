//! Triangular solves by substitution.

use anyroc_core::composite::{Composite, Step};
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Operand, Solve, Structure};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::VECTOR_BYTES;

use super::kernel::{Params, THREADS, plan_launch, specialise};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("blas_solve", "blas/solve.hip");
const PANEL: usize = 32;
const COLUMNS: usize = THREADS / PANEL;

pub const SUBSTITUTION: Solver<Gpu, Solve> = Solver::exact("gpu-substitution", |gpu, task: &Task<Solve>| {
    let spec = specialise(SOURCE, task, false).constant("FALLBACK", false);
    plan_launch(gpu, spec, Params::tiled(task, [usize::MAX, COLUMNS]), THREADS)
})
.suited_to(|_, task| is_small(task));

/// One panel and one wave of blocks take less time than the three launches of [`with_fallback`].
pub fn is_small(problem: &Solve) -> bool {
    let [rows, columns] = problem.outputs[0].sizes;
    rows <= PANEL && columns.div_ceil(COLUMNS).saturating_mul(problem.batch()) <= 512
}

/// Vendors multiply by the inverse of the diagonal, which overflows or underflows where an element is tiny or huge.
///
/// The host cannot see that without waiting. So a launch before `routine` reads the diagonal and, if it has such an element,
/// solves a copy of `b` by substitution, and a launch after it stores that solution over the vendor's.
pub fn with_fallback(gpu: &'static Gpu, task: &Task<Solve>, routine: Plan<Solve>) -> Result<Plan<Solve>> {
    let ([a], [b]) = (task.inputs, task.outputs);
    if a.structure == Structure::Unit {
        return Ok(routine);
    }
    // The copy follows a flag for each batch entry.
    let flag_bytes = task.batch().next_multiple_of(VECTOR_BYTES);
    let bytes = flag_bytes + Operand::dense(b.data_type, b.sizes, task.batch()).bytes();
    let params = Params::tiled(task, [usize::MAX, COLUMNS]).with(0, flag_bytes);
    let kernel = gpu.kernel(specialise(SOURCE, task, false).constant("FALLBACK", true))?;
    // Few blocks, since each reads the whole diagonal.
    let blocks = params.tiles.min(2 * gpu.sm_count());
    let (mut composite, routine) = (Composite::new(gpu), Step::with_plan(task.clone(), routine));
    let copy = composite.scratch(bytes);
    Ok(composite.plan::<Solve>(move |run, args| {
        let copy = run.buffer(copy);
        let mut params = params.bind(args, copy);
        run.launch(copy, |stream| kernel.launch(stream, blocks, &params))?;
        run.step(&routine, args)?;
        params.second_launch = 1;
        run.launch(args.outputs[0], |stream| kernel.launch(stream, blocks, &params))
    }))
}
