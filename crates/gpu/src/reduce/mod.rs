//! Tensor reductions, and the 2-D reduction that they share with batch norm.

pub mod reduce_2d;
pub mod tiling;

use anyroc_core::error::Result;
use anyroc_core::ops::reduction::Reduction;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};

use self::reduce_2d::{Reduce2d, Reduce2dPlan};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{TypedPointer, bits_type};

pub const REDUCTION: Solver<Gpu, Reduction> = Solver::exact("gpu-reduction", plan);

const SOURCE: Source = Source::new("reduce", "reduce/reduce.hip");

/// An f64 value and a 64-bit index.
const PARTIAL_BYTES: usize = 16;

twin! {
    struct Params {
        reduction: Reduce2d,
        c: TypedPointer,
        indices: usize,
        alpha: f64,
        beta: f64,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Reduction>) -> Result<Plan<Reduction>> {
    let Reduction { rule, a, c, .. } = task.problem;
    let numbering = a.packed_alike(c.lens());
    let positions = if rule.index_bytes.is_some() { task.positions() } else { a.layout };
    let nests =
        (&ReduceLoops::new(&numbering, [&a, &a, &positions]), &kept_loops(&numbering, [&a, &c, &task.indices()]));
    let plan = Reduce2dPlan::new(gpu, nests, [a.data_type.size(), 1], task.aligned, |tiling| {
        tiling
            .specialise(SOURCE, a.data_type, rule.compute_type)
            .variant("OP", "ReduceOp", rule.reducer)
            .constant("PROPAGATES_NAN", rule.propagates_nan)
            .constant("HAS_INDICES", rule.index_bytes.is_some())
            .alias("Index", bits_type(rule.index_bytes.unwrap_or(4)))
    })?;
    Ok(Box::new(move |stream, args| {
        gpu.scratch(stream, [plan.partials * PARTIAL_BYTES], |[partials]| {
            let (reduction, c) = (plan.bind([args.a; 2], partials), TypedPointer::new(*args.c, c.data_type));
            let indices = args.indices.address();
            plan.launch(stream, &Params { reduction, c, indices, alpha: args.alpha, beta: args.beta })
        })
    }))
}
