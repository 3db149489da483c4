//! The multi-class hinge loss of each sample. Memory bounds it.

use anyroc_core::composite::losses;
use anyroc_core::error::Result;
use anyroc_core::ops::multi_margin::{MultiMargin, MultiMarginArgs};
use anyroc_core::solver::Solver;
use anyroc_core::tensor::Tensor;

use crate::convert::{Sink, Source};
use crate::index::ranges;
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const MULTI_MARGIN: Solver<Cpu, MultiMargin> = Solver::exact("cpu-multi-margin", |cpu, task| {
    let problem = task.problem.clone();
    losses::multi_margin(cpu, task, |losses| {
        Ok(Box::new(move |_, args| with_real!(losses.data_type, R => samples::<R>(&problem, &losses, args))))
    })
});

const BLOCK: usize = 1024;

fn samples<R: Real>(problem: &MultiMargin, losses: &Tensor, args: &MultiMarginArgs) -> Result<()> {
    let ([x, targets, weights], classes) = (&args.buffers.inputs, problem.classes);
    let [x, weights] = [x, weights].map(|input| Source::new(input, problem.tensors.input(0).data_type));
    let sink = Sink::of(ViewMut::new(&args.buffers.outputs[0]), losses.data_type);
    let threads = pool::threads_for_bytes(problem.samples * classes * size_of::<R>());
    let mut scratch = Scratch::<R>::new(threads, BLOCK)?;
    let buffers = scratch.parts();
    pool::parallel_for(threads, problem.samples, |samples, thread| {
        for sample in samples {
            let (target, start) = (View::<usize>::new(targets).get(sample), sample * classes);
            if target >= classes {
                if problem.is_summed {
                    sink.set(sample, 0.0);
                }
                continue;
            }
            let (shift, mut total) = (R::from_f64(args.margin - x.get(start + target)), 0.0);
            for block in ranges(0..target, BLOCK).chain(ranges(target + 1..classes, BLOCK)) {
                let run = x.view(start + block.start, 1, buffers(thread).part(0, block.len()));
                total += dispatch!(simd => hinges(simd, run, shift, problem.is_squared));
            }
            sink.set(sample * losses.strides()[0], args.scale * weights.get(target) * total / classes as f64);
        }
    });
    Ok(())
}

#[inline(always)]
fn hinges<R: Real, S: Simd>(simd: S, x: View<R>, shift: R, is_squared: bool) -> f64 {
    let (zero, mut sum) = (R::ZERO.splat(simd), R::ZERO.splat(simd));
    for_each_vector!(at, count in x.len(), lanes::<R, S>() => {
        let hinge = (x.load_first(simd, at, count) + shift).at_least(zero).first_or(count, zero);
        sum = if is_squared { hinge.mul_add(hinge, sum) } else { sum + hinge };
    });
    sum.reduce_sum().to_f64()
}
