//! dot, asum, nrm2, iamax and iamin, which are bandwidth-bound.
//!
//! A vector is cut into parts that are short, which keeps rounding small, and fixed, so that the result does not depend
//! on the number of threads. The parts' results are combined in f64.

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Operand, Reduce, ReduceKind};
use anyroc_core::solver::{Plan, Solver};
use num_complex::Complex64;

use super::batch;
use super::kernels::{DotProduct, swap_pairs, zero};
use super::matrix::{MatrixMut, MatrixView};
use super::number::{Number, with_number, with_runs};
use crate::memory::cache::{self, PREFETCH_BYTES};
use crate::memory::{Scratch, View};
use crate::simd::*;
use crate::{Cpu, pool};

pub const PARTS: Solver<Cpu, Reduce> =
    Solver::exact("cpu-reduce", |_, task| batch::plan(task, |task| Ok(with_number!(task, N => plan::<N>(**task)))));

/// It reads half types in place, and needs no scratch memory for a short vector.
pub const DENSE_DOT: Solver<Cpu, Reduce> = Solver::exact("cpu-dot", |_, task| {
    let ([x, y], is_dot) = (task.inputs, task.kind == ReduceKind::Dot);
    ensure!(is_dot && [x.strides[0], y.strides[0]] == [1; 2], Unsupported, "it is not a dot of dense vectors");
    ensure!(task.arithmetic() == x.data_type.accumulator(), Unsupported, "the result is wider than the vectors");
    batch::plan(task, |task| Ok(with_runs!(x.data_type, N, T => plan_dot::<N, T>(task))))
});

const PART_BYTES: usize = 64 << 10;

fn plan_dot<N: Number, T: Element<Real = N::Part>>(problem: &Reduce) -> Plan<Reduce> {
    let (Reduce { inputs: [x, _], outputs: [result], .. }, part_len) = (*problem, PART_BYTES / size_of::<T>());
    let (len, conjugates) = (x.sizes[0] * N::PARTS, x.conjugated);
    let (parts, threads) = (len.div_ceil(part_len), pool::threads_for_bytes(2 * len * size_of::<T>()));
    Box::new(move |_, args| {
        let of_part = |part: usize| {
            let (start, inputs) = (part * part_len, &args.inputs);
            let [x, y] = [0, 1].map(|at| View::<T>::new(&inputs[at]).part(start, part_len.min(len - start)));
            dot::<N, T>(x, y, conjugates)
        };
        let sum: Complex64 = if threads == 1 {
            (0..parts).map(of_part).sum()
        } else {
            let mut scratch = Scratch::<Complex64>::new(1, parts)?;
            let sums = scratch.view();
            pool::run(threads, parts, |part, _| sums.set(part, of_part(part)));
            (0..parts).map(|part| sums.get(part)).sum()
        };
        MatrixMut::new(result, &args.outputs[0]).set([0, 0], sum);
        Ok(())
    })
}

fn plan<N: Number>(mut problem: Reduce) -> Plan<Reduce> {
    // Two vectors that both run backwards pair the same elements as two that run forwards.
    if problem.inputs.iter().all(|vector| vector.strides[0] < 0) {
        problem.inputs = problem.inputs.map(|own| Operand { origin: 0, strides: [-own.strides[0], 0], ..own });
    }
    Box::new(move |_, args| {
        let value = measure::<N>(&problem, args)?;
        MatrixMut::new(problem.outputs[0], &args.outputs[0]).set([0, 0], value);
        Ok(())
    })
}

fn measure<N: Number>(problem: &Reduce, args: &Args<2, 1>) -> Result<Complex64> {
    let (kind, conjugates) = (problem.kind, problem.inputs[0].conjugated);
    let [x, y] =
        [0, 1].map(|at| MatrixView::new(Operand { conjugated: false, ..problem.inputs[at] }, &args.inputs[at]));
    let len = x.map.sizes[0];
    let part_len = len.min(PART_BYTES / size_of::<N>());
    let (parts, rows) = (len.div_ceil(part_len), |part: usize| part * part_len..len.min((part + 1) * part_len));
    let threads =
        pool::threads_for_bytes(len.saturating_mul(size_of::<N>() * if kind == ReduceKind::Dot { 2 } else { 1 }));
    let (mut scratch, mut results) = (Scratch::<N>::new(threads, 2 * part_len)?, Scratch::<Complex64>::new(1, parts)?);
    let (own, results) = (scratch.parts(), results.view());
    let each = |kernel: &(dyn Fn(View<N>, View<N>) -> Complex64 + Sync)| {
        pool::run(threads, parts, |part, thread| {
            let [first, second] = own(thread).split([part_len; 2]);
            let x = x.read(rows(part), 0, first);
            results.set(part, kernel(x, if kind == ReduceKind::Dot { y.read(rows(part), 0, second) } else { x }));
        });
        (0..parts).map(|part| results.get(part))
    };
    Ok(match kind {
        ReduceKind::Dot => each(&|x, y| dot::<N, N::Part>(x.cast(), y.cast(), conjugates)).sum(),
        ReduceKind::Total => each(&|x, _| (0..x.len()).map(|at| x.get(at).to_wide()).sum()).sum(),
        ReduceKind::Magnitudes => each(&|x, _| sum::<N::Part, false>(x.cast(), 1.0).into()).sum(),
        ReduceKind::Norm => {
            let squares = |scale| each(&|x, _| sum::<N::Part, true>(x.cast(), scale).into()).sum::<Complex64>().re;
            // Where squares overflow or lose digits to underflow, a second pass scales by a power of two.
            let (least, up, down) = if size_of::<N::Part>() == 4 { (-124, 100, -90) } else { (-1020, 600, -600) };
            match squares(1.0) {
                f64::INFINITY => squares(2f64.powi(down)).sqrt() * 2f64.powi(-down),
                tiny if tiny < len as f64 * 2f64.powi(least) => squares(2f64.powi(up)).sqrt() * 2f64.powi(-up),
                plain => plain.sqrt(),
            }
            .into()
        }
        ReduceKind::Largest | ReduceKind::Smallest if magnitude(x.get::<N>([0, 0])).is_nan() => Complex64::ONE,
        ReduceKind::Largest | ReduceKind::Smallest => {
            let sign = if kind == ReduceKind::Largest { 1.0 } else { -1.0 };
            let bests =
                each(&|x, _| dispatch!(simd => max_magnitude(simd, x, sign)).into()).map(|best| best.re).enumerate();
            let (part, best) = bests.fold((0, f64::NEG_INFINITY), |old, new| if new.1 > old.1 { new } else { old });
            let run = x.read(rows(part), 0, own(0));
            let found = (0..run.len()).find(|&at| sign * magnitude(run.get(at)) == best).unwrap_or_default();
            ((rows(part).start + found + 1) as f64).into()
        }
    })
}

#[inline(always)]
fn magnitude<N: Number>(value: N) -> f64 {
    let Complex64 { re, im } = value.to_wide();
    (N::Part::from_f64(re.abs()) + N::Part::from_f64(im.abs())).to_f64()
}

/// Covers a part in the order that keeps the most memory traffic in flight. Each piece starts a new dependency chain.
#[inline(always)]
fn pieces<R>(len: usize) -> impl Iterator<Item = Range<usize>> {
    let piece = PREFETCH_BYTES / size_of::<R>();
    cache::interleaved(0..len.div_ceil(piece)).map(move |number| number * piece..len.min((number + 1) * piece))
}

#[inline(always)]
fn load_ahead<T: Element, S: Simd>(simd: S, run: View<T>, ahead: usize, at: usize, count: usize) -> Vector<T::Real, S> {
    run.prefetch(at + ahead);
    run.load_first(simd, at, count)
}

#[inline(never)]
fn dot<N: Number, T: Element<Real = N::Part>>(x: View<T>, y: View<T>, conjugates: bool) -> Complex64 {
    dispatch!(simd => {
        let (mut total, ahead) = (DotProduct::<N, _>::new(simd), cache::prefetch_distance::<T>());
        for piece in pieces::<T>(x.len()) {
            let (x, y, mut own) = (x.part(piece.start, piece.len()), y.part(piece.start, piece.len()), DotProduct::new(simd));
            for_each_vector!(at, count in x.len(), lanes_of::<T>(simd) => {
                own.add(load_ahead(simd, x, ahead, at, count), load_ahead(simd, y, ahead, at, count));
            });
            total.merge(own);
        }
        DotProduct::totals(simd, [total], conjugates)[0].to_wide()
    })
}

/// `Σ |x|`, or `Σ (scale * x)²`.
fn sum<R: Real, const SQUARES: bool>(x: View<R>, scale: f64) -> f64 {
    dispatch!(simd => {
        let (mut total, ahead, scale) = (R::ZERO.splat(simd), cache::prefetch_distance::<R>(), R::from_f64(scale));
        for piece in pieces::<R>(x.len()) {
            let (x, mut own) = (x.part(piece.start, piece.len()), R::ZERO.splat(simd));
            for_each_vector!(at, count in x.len(), lanes_of::<R>(simd) => {
                let values = load_ahead(simd, x, ahead, at, count);
                own = if SQUARES { (values * scale).mul_add(values * scale, own) } else { own + values.abs() };
            });
            total += own;
        }
        total.reduce_sum().to_f64()
    })
}

/// The maximum of `sign` times each element's magnitude, ignoring NaN.
#[inline(always)]
fn max_magnitude<N: Number, S: Simd>(simd: S, x: View<N>, sign: f64) -> f64 {
    let (parts, lanes) = (x.cast::<N::Part>(), lanes::<N::Part, S>());
    let (whole, lowest) = (parts.len() / lanes * lanes, zero::<N, S>(simd) + N::Part::from_f64(f64::NEG_INFINITY));
    let (mut best, ahead) = (lowest, cache::prefetch_distance::<N::Part>());
    for piece in pieces::<N::Part>(whole) {
        let (parts, mut own) = (parts.part(piece.start, piece.len()), lowest);
        for at in (0..parts.len()).step_by(lanes) {
            let mut sizes = load_ahead(simd, parts, ahead, at, lanes).abs();
            if N::IS_COMPLEX {
                sizes += swap_pairs::<N::Part, S>(sizes);
            }
            sizes *= N::Part::from_f64(sign);
            own = sizes.simd_gt(own).select(sizes, own);
        }
        best = own.simd_gt(best).select(own, best);
    }
    let rest = (whole / N::PARTS..x.len()).map(|at| sign * magnitude(x.get(at)));
    best.as_slice().iter().map(|lane| lane.to_f64()).chain(rest).fold(f64::NEG_INFINITY, f64::max)
}
