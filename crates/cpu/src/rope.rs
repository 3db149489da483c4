//! Rotary position embedding, block by block. Memory bounds it.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::rope::Rope;
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};

use crate::convert::{Sink, Source};
use crate::memory::cache::{self, PREFETCH_BYTES, starts_line};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const ROPE: Solver<Cpu, Rope> = Solver::exact("cpu-rope", plan);

const BLOCK: usize = 1024;

fn plan(cpu: &'static Cpu, task: &Task<Rope>) -> Result<Plan<Rope>> {
    let (mut composite, problem) = (Composite::new(cpu), task.problem.clone());
    let packing = composite.pack_all(&task.tensors, task.aligned)?;
    Ok(composite.plan::<Rope>(move |run, args| {
        packing.run(run, args, |buffers| {
            run.launch(
                buffers.outputs[0],
                |_| with_real!(problem.tensors.input(0).data_type, R => all::<R>(&problem, buffers)),
            )
        })
    }))
}

fn all<R: Real>(problem: &Rope, Buffers { inputs, outputs }: &Buffers<3, 1>) -> Result<()> {
    let (x, period) = (problem.tensors.input(0), problem.tensors.input(1).elements());
    let (len, bytes) = (x.elements(), x.elements() * x.data_type.size());
    let sources = inputs.each_ref().map(|input| Source::new(input, x.data_type));
    let sink = Sink::of(ViewMut::new(&outputs[0]), x.data_type);
    let sink = sink.non_temporal_if(cache::overflows(bytes) && period.is_multiple_of(cache::LINE), inputs);
    let threads = pool::threads_for_bytes(2 * bytes);
    let mut scratch = Scratch::<R>::new(threads, 4 * BLOCK)?;
    let buffers = scratch.parts();
    pool::parallel_for(threads, len.div_ceil(BLOCK), |blocks, thread| {
        let (mut start, end) = (blocks.start * BLOCK, len.min(blocks.end * BLOCK));
        while start < end {
            let phase = start % period;
            let count = BLOCK.min(end - start).min(period - phase);
            let buffer = |number: usize| buffers(thread).part(number * BLOCK, count);
            let runs = [0, 1, 2].map(|which| sources[which].view([start, phase, phase][which], 1, buffer(which)));
            dispatch!(simd => rotate::<R, _>(simd, problem.is_backward, runs, buffer(3)));
            sink.store(*buffer(3), start, 1);
            start += count;
        }
        sink.fence();
    });
    Ok(())
}

#[inline(always)]
fn rotate<R: Real, S: Simd>(simd: S, is_backward: bool, [x, cos, sin]: [View<R>; 3], y: ViewMut<R>) {
    let signs = Vector::<R, S>::from_fn(simd, |lane| R::from_f64(if lane % 2 == 0 { -1.0 } else { 1.0 }));
    for_each_vector!(at, count in y.len(), lanes::<R, S>() => {
        if starts_line::<R>(at) {
            x.prefetch(at + PREFETCH_BYTES / size_of::<R>());
        }
        let (x, sin) = (x.load_first(simd, at, count), sin.load_first(simd, at, count) * signs);
        let crossed = if is_backward { shuffle_xor::<R, S>(x * sin, 1) } else { shuffle_xor::<R, S>(x, 1) * sin };
        y.store_first(simd, at, count, x.mul_add(cos.load_first(simd, at, count), crossed));
    });
}
