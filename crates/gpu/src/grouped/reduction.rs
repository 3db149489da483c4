//! Reductions, as a fold whose totals are a value and its index.

use anyroc_core::error::Result;
use anyroc_core::ops::reduction::Reduction;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::groups::{Groups, by_number};
use bytemuck::Zeroable;

use super::fold::{Fold, Job};
use super::sheet::{Floats, Tiling};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::tile::bits_type;

pub(crate) const REDUCTION: Solver<Gpu, Reduction> = Solver::exact("gpu-reduction", plan);

const SOURCE: Source = Source::new("reduce", "grouped/reduce.hip");

const TOTAL_BYTES: usize = 16;

fn plan(gpu: &'static Gpu, task: &Task<Reduction>) -> Result<Plan<Reduction>> {
    let Reduction { rule, a, c, .. } = task.problem;
    let numbers = a.packed_alike(c.lens());
    let positions = if rule.index_bytes.is_some() { task.positions() } else { a.layout };
    let (groups, places) =
        (Groups::new(&numbers, [&a, &a, &positions]), by_number(&numbers, [&a, &c, &task.indices()]));
    let specialise = |tiling: &Tiling| {
        tiling
            .specialise(SOURCE, a.data_type, rule.compute_type)
            .define("REDUCER_NAME", format_args!("{:?}", rule.reducer))
            .define("PROPAGATES_NAN", rule.propagates_nan)
            .define("HAS_INDICES", rule.index_bytes.is_some())
            .define("StoredIndex", bits_type(rule.index_bytes.unwrap_or(4)))
    };
    let fold = Fold::new(gpu, &groups, &places, [a.data_type.size(), 1], task.aligned, specialise)?;
    Ok(Box::new(move |stream, args| {
        let mut job = Job { inputs: [args.a.address(), 0], numbers: [args.alpha, args.beta, 0.0], ..Job::zeroed() };
        job.buffers[..2].copy_from_slice(&[*args.c, *args.indices].map(|buffer| Floats::new(buffer, c.data_type)));
        gpu.scratch(stream, [fold.partials * TOTAL_BYTES], |[partials]| fold.launch(stream, job, partials))
    }))
}
