//! Padded sequences to and from the packed order. The tables travel as kernel parameters, so a graph can hold them.

use anyroc_core::error::Result;
use anyroc_core::ops::rnn::{Repack, RepackArgs};
use anyroc_core::solver::{Plan, Solver, Task};
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, vector_width};

pub const REPACK: Solver<Gpu, Repack> = Solver::exact("gpu-repack", plan);

const SOURCE: Source = Source::new("rnn_repack", "rnn/repack.hip");
const THREADS: usize = 256;

/// A launch's tables fit the 4 KB that parameters may have.
const MAX_SPANS: usize = 64;
const MAX_SAMPLES: usize = 512;

twin! {
    struct Span {
        first_step: usize,
        first_row: usize,
        batch: usize,
    }

    struct Params {
        from: usize,
        to: usize,
        packs: usize,
        is_sorted: usize,
        span_count: usize,
        first_sample: usize,
        vectors: usize,
        strides: [usize; 2],
        width: Divisor,
        samples: Divisor,
        spans: [Span; MAX_SPANS],
        order: [u32; MAX_SAMPLES],
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Repack>) -> Result<Plan<Repack>> {
    let vector_bytes = vector_width(task.aligned, task.element_size, [task.width]) * task.element_size;
    let spec = SOURCE
        .with_threads(THREADS)
        .constant("VECTOR_BYTES", vector_bytes)
        .constant("MAX_SPANS", MAX_SPANS)
        .constant("MAX_SAMPLES", MAX_SAMPLES);
    let (kernel, problem, width) = (gpu.kernel(spec)?, task.problem.clone(), task.row_bytes() / vector_bytes);
    Ok(Box::new(move |stream, args: &RepackArgs| {
        let mut params = Params {
            from: args.from.address(),
            to: args.to.address(),
            packs: problem.packs.into(),
            is_sorted: problem.order.is_none().into(),
            strides: problem.strides,
            width: Divisor::new(width),
            ..Params::zeroed()
        };
        for spans in problem.batches.spans().chunks(MAX_SPANS) {
            let (widest, steps) = (spans[0].batch, spans.iter().map(|span| span.steps).sum::<usize>());
            for (own, span) in params.spans.iter_mut().zip(spans) {
                *own = Span { first_step: span.first_step, first_row: span.first_row, batch: span.batch };
            }
            let chunk = if problem.order.is_some() { MAX_SAMPLES } else { widest };
            for first in (0..widest).step_by(chunk) {
                let samples = chunk.min(widest - first);
                if let Some(order) = &problem.order {
                    params.order[..samples].copy_from_slice(&order[first..][..samples]);
                }
                (params.span_count, params.first_sample) = (spans.len(), first);
                (params.samples, params.vectors) = (Divisor::new(samples), steps * samples * width);
                kernel.launch(stream, params.vectors.div_ceil(THREADS), &params)?;
            }
        }
        Ok(())
    }))
}
