//! Dropout, and the seeding of its generators.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::dropout::xorwow::{JUMP_POLYNOMIALS, JUMPS, State};
use anyroc_core::ops::dropout::{Advance, Dropout, DropoutArgs, Seeding, SeedingArgs};
use anyroc_core::solver::{Plan, Solver, Stream, Task};
use anyroc_core::tensor::Output;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{LoopNest, compiled_rank, vector_width};

pub(super) const SEEDING: Solver<Gpu, Seeding> = Solver::exact("gpu-seeding", plan_seeding);
pub(super) const DROPOUT: Solver<Gpu, Dropout> = Solver::exact("gpu-dropout", plan);

const SEED: Source = Source::new("dropout_seed", "dropout/seed.hip");
const DRAW: Source = Source::new("dropout_draw", "dropout/draw.hip");
const APPLY: Source = Source::new("dropout_apply", "dropout/apply.hip");

/// Small blocks spread the few generators over many SMs.
const GENERATOR_THREADS: usize = 128;
const THREADS: usize = 256;

twin! {
    struct SeedParams {
        states: usize,
        count: usize,
        first: [u32; 10],
        jumps: [[u32; 5]; JUMPS],
    }

    struct DrawParams {
        states: usize,
        mask: usize,
        elements: usize,
        streams: usize,
        count: usize,
        threshold: u64,
        advance: u64,
    }

    struct ApplyParams {
        y: usize,
        x: usize,
        mask: usize,
        scale: f64,
        vectors: usize,
        nest: LoopNest,
    }
}

fn plan_seeding(gpu: &'static Gpu, task: &Task<Seeding>) -> Result<Plan<Seeding>> {
    let (kernel, count) = (gpu.kernel(SEED.with_threads(GENERATOR_THREADS).constant("JUMPS", JUMPS))?, task.states);
    Ok(Box::new(move |stream, args: &SeedingArgs| {
        let first = bytemuck::cast(State::seeded(args.seed));
        let params = SeedParams { states: args.states.address(), count, first, jumps: *JUMP_POLYNOMIALS };
        kernel.launch(stream, count.div_ceil(GENERATOR_THREADS), &params)
    }))
}

fn plan(gpu: &'static Gpu, task: &Task<Dropout>) -> Result<Plan<Dropout>> {
    let (mut axes, elements, streams) = (task.walk.axes().to_vec(), task.elements(), task.streams());
    let steps = axes[1..].iter().flat_map(|axis| axis.strides).chain([axes[0].len]);
    let width = vector_width(task.aligned && axes[0].strides == [1; 2], task.data_type.size(), steps);
    axes[0].len /= width;
    axes[0].strides = axes[0].strides.map(|stride| stride * width);
    let spec = APPLY
        .with_threads(THREADS)
        .alias("T", task.data_type)
        .alias("Compute", task.data_type.accumulator())
        .constant("WIDTH", width)
        .constant("RANK", compiled_rank(axes.len()));
    let (apply, nest, vectors) = (gpu.kernel(spec)?, LoopNest::new(&axes), elements / width);
    let draw = task.draws.then(|| gpu.kernel(DRAW.with_threads(GENERATOR_THREADS))).transpose()?;

    let launch = move |stream: Stream, args: &DropoutArgs, mask: Output| {
        let mask = mask.address();
        if let Some(draw) = &draw {
            let count =
                if args.advance == Advance::Always { args.states.bytes() / size_of::<State>() } else { streams };
            let (states, threshold, advance) = (args.states.address(), args.threshold(), args.advance as u64);
            let params = DrawParams { states, mask, elements, streams, count, threshold, advance };
            draw.launch(stream, count.div_ceil(GENERATOR_THREADS), &params)?;
        }
        let (y, x, scale) = (args.y.address(), args.x.address(), args.scale().unwrap_or(0.0));
        apply.launch(stream, vectors.div_ceil(THREADS), &ApplyParams { y, x, mask, scale, vectors, nest })
    };
    Ok(Box::new(move |stream, args| {
        if !args.mask.is_none() {
            return launch(stream, args, args.mask);
        }
        let mut composite = Composite::new(gpu);
        let mask = composite.scratch(elements);
        composite.run(stream, &|run| run.launch(args.y, |stream| launch(stream, args, run.buffer(mask))))
    }))
}
