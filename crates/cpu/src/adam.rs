//! Adam, block by block. Memory bounds it.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::adam::{Adam, AdamArgs, FOUND_INF, GRAD, GRAD_SCALE, MAX_EXP_AVG_SQ, PARAM, STEP, Update};
use anyroc_core::ops::tensors::{Buffers, Tensors};
use anyroc_core::solver::{Plan, Solver, Task};

use crate::convert::{Sink, Source};
use crate::index::nth_block;
use crate::memory::cache::{PREFETCH_BYTES, starts_line};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const ADAM: Solver<Cpu, Adam> = Solver::exact("cpu-adam", plan);

const BLOCK: usize = 512;

/// The inputs, and the outputs, that are arrays.
const ARRAYS: usize = STEP;

fn plan(cpu: &'static Cpu, task: &Task<Adam>) -> Result<Plan<Adam>> {
    let mut composite = Composite::new(cpu);
    let packing = composite.pack_all(&task.tensors, task.aligned)?;
    Ok(composite.plan::<Adam>(move |run, args| {
        packing.run(run, &args.buffers, |buffers| {
            run.launch(
                buffers.outputs[PARAM],
                |_| with_real!(packing.tensors.input(PARAM).data_type, R => step::<R>(&packing.tensors, buffers, args)),
            )
        })
    }))
}

fn step<R: Real>(tensors: &Tensors<8, 6>, Buffers { inputs, outputs }: &Buffers<8, 6>, args: &AdamArgs) -> Result<()> {
    let source = |which: usize| Some(Source::new(&inputs[which], tensors.inputs[which]?.data_type));
    let sink = |which: usize| Some(Sink::of(ViewMut::new(&outputs[which]), tensors.outputs[which]?.data_type));
    let scalar = |which: usize| source(which).map(|source| source.get(0));
    let (steps, is_skipped) = (scalar(STEP), scalar(FOUND_INF).is_some_and(|found| found != 0.0));
    let number = steps.map_or(args.step, |steps| (steps as i32 as u32).wrapping_add(1));
    let update = (!is_skipped).then(|| corrected(args.update, number, scalar(GRAD_SCALE).unwrap_or(1.0)));

    let len = tensors.input(PARAM).elements();
    let threads = pool::threads_for_bytes(7 * len * size_of::<R>());
    let mut scratch = Scratch::<R>::new(threads, 2 * ARRAYS * BLOCK)?;
    let (buffers, sources, sinks) = (scratch.parts(), std::array::from_fn(source), std::array::from_fn(sink));
    let (sources, sinks): ([_; ARRAYS], [_; ARRAYS]) = (sources, sinks);
    pool::parallel_for(threads, len.div_ceil(BLOCK), |blocks, thread| {
        for block in blocks.map(|index| nth_block(len, BLOCK, index)) {
            let buffer = |number: usize| buffers(thread).part(number * BLOCK, block.len());
            let old = std::array::from_fn(|which| Some(sources[which]?.view(block.start, 1, buffer(which))));
            let new: [_; ARRAYS] = std::array::from_fn(|which| match sinks[which]? {
                sink if sink.is_plain::<R>() => Some(sink.bytes.cast().part(block.start, block.len())),
                _ => Some(buffer(ARRAYS + which)),
            });
            dispatch!(simd => apply::<R, _>(simd, update, block.len(), old, new));
            for (sink, new) in sinks.into_iter().flatten().zip(new.into_iter().flatten()) {
                if !sink.is_plain::<R>() {
                    sink.store(*new, block.start, 1);
                }
            }
        }
    });
    if let Some((sink, steps)) = sink(STEP).zip(steps) {
        sink.set(0, if is_skipped { steps } else { f64::from(number as i32) });
    }
    Ok(())
}

/// With the bias corrections and the gradient's scale folded in.
fn corrected(update: Update, step: u32, grad_scale: f64) -> Update {
    // 1 - βᵗ, without cancellation.
    let [first, second] = update.betas.map(|beta| -(f64::from(step) * beta.ln()).exp_m1());
    Update {
        grad_sign: update.grad_sign / grad_scale,
        step_size: update.step_size * if update.corrects_step_size { second.sqrt() / first } else { 1.0 },
        epsilon: update.epsilon * if update.corrects_epsilon { second.sqrt() } else { 1.0 },
        ..update
    }
}

/// Without an update it copies. Each vector of every input is read before that of any output is written.
#[inline(always)]
fn apply<R: Real, S: Simd>(
    simd: S,
    update: Option<Update>,
    len: usize,
    old: [Option<View<R>>; ARRAYS],
    new: [Option<ViewMut<R>>; ARRAYS],
) {
    for_each_vector!(at, count in len, lanes::<R, S>() => {
        let mut values = [R::ZERO.splat(simd); ARRAYS];
        for which in 0..ARRAYS {
            let Some(old) = old[which] else { continue };
            values[which] = old.load_first(simd, at, count);
            if starts_line::<R>(at) {
                old.prefetch(at + PREFETCH_BYTES / size_of::<R>());
            }
        }
        if let Some(update) = &update {
            values = updated::<R, S>(update, values, old[MAX_EXP_AVG_SQ].is_some());
        }
        // The half-typed copy has the gradient's position.
        values[GRAD] = values[PARAM];
        for which in 0..ARRAYS {
            let Some(new) = new[which] else { continue };
            new.store_first(simd, at, count, values[which]);
        }
    });
}

#[inline(always)]
fn updated<R: Real, S: Simd>(update: &Update, values: [Vector<R, S>; ARRAYS], amsgrad: bool) -> [Vector<R, S>; ARRAYS] {
    let ([p, m, v, max, grad], [beta1, beta2], real) = (values, update.betas, R::from_f64);
    let g = grad * real(update.grad_sign);
    let g = if update.l2 == 0.0 { g } else { p.mul_add(real(update.l2), g) };
    let (m, v) = (m * real(beta1) + g * real(1.0 - beta1), v * real(beta2) + g * g * real(1.0 - beta2));
    let max = if amsgrad { v.at_least(max) } else { v };
    let change = m * real(update.step_size) / (max.sqrt() + real(update.epsilon));
    [(p * real(update.decay_before) - change) * real(update.decay_after), m, v, max, g]
}
