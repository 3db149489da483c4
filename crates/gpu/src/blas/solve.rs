//! Triangular solves by substitution.

use anyroc_core::composite::{Composite, Step};
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Operand, Rest, Solve};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::VECTOR_BYTES;

use super::launch::{Launch, Params, THREADS, specialise};
use crate::jit::source::Source;
use crate::runtime::Gpu;

const SOURCE: Source = Source::new("blas_solve", "blas/solve.hip");
const PANEL: usize = 32;
const COLUMNS: usize = THREADS / PANEL;

pub const SUBSTITUTION: Solver<Gpu, Solve> = Solver::exact("gpu-substitution", |gpu, task: &Task<Solve>| {
    let member = specialise(SOURCE, task).define("GUARDS", false);
    Ok(Launch::new(gpu, member, Params::tiled(task, [usize::MAX, COLUMNS]))?.into_plan())
})
.suited_to(|_, task| is_small(task));

/// One panel and one wave of blocks take less time than the three launches of a [`guarded`] routine.
pub fn is_small(problem: &Solve) -> bool {
    let [rows, columns] = problem.outputs[0].sizes;
    rows <= PANEL && columns.div_ceil(COLUMNS).saturating_mul(problem.batch()) <= 512
}

/// Vendors multiply by the inverse of the diagonal, which overflows or underflows where an element is tiny or huge.
///
/// The host cannot see that without waiting. So a launch before `routine` reads the diagonal and, if it is such a one,
/// solves a copy of `b` by substitution, and a launch after it stores that solution over the vendor's.
pub fn guarded(gpu: &'static Gpu, task: &Task<Solve>, routine: Plan<Solve>) -> Result<Plan<Solve>> {
    let ([a], [b]) = (task.inputs, task.outputs);
    if a.rest == Rest::Unit {
        return Ok(routine);
    }
    // The copy follows a flag for each batch entry.
    let flag_bytes = task.batch().next_multiple_of(VECTOR_BYTES);
    let bytes = flag_bytes + Operand::dense(b.data_type, b.sizes, task.batch()).bytes();
    let params = Params::tiled(task, [usize::MAX, COLUMNS]).with_extent(flag_bytes);
    let launch = Launch::new(gpu, specialise(SOURCE, task).define("GUARDS", true), params)?;
    // Every block reads the whole diagonal.
    let launch = launch.finished_by(params, bytes).with_max_blocks(2 * gpu.sm_count());
    let (mut composite, routine) = (Composite::new(gpu), Step::with_plan(task.clone(), routine));
    let copy = composite.scratch(bytes);
    Ok(composite.plan::<Solve>(move |run, args| {
        let copy = run.buffer(copy);
        run.launch(copy, |stream| launch.run_first(stream, args, copy))?;
        run.step(&routine, args)?;
        run.launch(args.outputs[0], |stream| launch.run_second(stream, args, copy))
    }))
}
