//! scal and axpy on dense vectors, in place and with none of the set-up that matrices need.

use anyroc_core::ensure;
use anyroc_core::ops::blas::{Combine, Formula, Operand};
use anyroc_core::solver::{Plan, Solver};

use super::batch;
use super::kernels::weighted_sum_of_parts;
use super::matrix::factors;
use super::number::{Number, with_runs};
use crate::memory::{View, ViewMut};
use crate::simd::Element;
use crate::{Cpu, pool};

pub const DENSE: Solver<Cpu, Combine> = Solver::exact("cpu-combine-vectors", |_, task| {
    let (c, inputs) = (task.outputs[0], if task.kind == Formula::Sum { 2 } else { 1 });
    let is_dense = |own: &Operand| *own == Operand { batch: own.batch, ..Operand::vector(c.data_type, c.sizes[0], 1) };
    ensure!(matches!(task.kind, Formula::Scale | Formula::Sum), Unsupported, "the formula is {:?}", task.kind);
    ensure!(is_dense(&c) && task.inputs[..inputs].iter().all(is_dense), Unsupported, "an operand is no dense vector");
    ensure!(task.arithmetic() == c.data_type.accumulator(), Unsupported, "the scalars are wider than the vectors");
    batch::plan(task, |task| Ok(with_runs!(c.data_type, N, T => plan::<N, T>(task))))
});

fn plan<N: Number, T: Element<Real = N::Part>>(problem: &Combine) -> Plan<Combine> {
    let (len, scalars, is_sum) =
        (problem.outputs[0].sizes[0] * N::PARTS, problem.scalars, problem.kind == Formula::Sum);
    let threads = pool::threads_for_bytes(len * size_of::<T>() * (2 + usize::from(is_sum)));
    Box::new(move |_, args| {
        let [alpha, beta] = factors::<N>(&scalars, [args.alpha, args.beta]);
        let (a, b, c) =
            (View::<T>::new(&args.inputs[0]), View::<T>::new(&args.inputs[1]), ViewMut::new(&args.outputs[0]));
        pool::parallel_for(threads, len.div_ceil(64), |blocks, _| {
            let (start, count) = (64 * blocks.start, len.min(64 * blocks.end) - 64 * blocks.start);
            let (to, term) = (c.part(start, count), |factor, run| (factor, View::part(run, start, count)));
            match (is_sum && alpha == N::ZERO, !is_sum || beta == N::ZERO) {
                (false, true) => weighted_sum_of_parts([term(alpha, a)], to),
                (false, false) => weighted_sum_of_parts([term(beta, b), term(alpha, a)], to),
                (true, true) => to.fill(T::zeroed()),
                (true, false) if beta == N::ONE => to.copy_from(0, term(beta, b).1),
                (true, false) => weighted_sum_of_parts([term(beta, b)], to),
            }
        });
        Ok(())
    })
}
