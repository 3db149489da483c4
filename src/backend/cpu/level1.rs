//! Scal, Axpy and Dot. Memory bounds dense vectors; strided ones go element by element.

use std::ops::Range;

use super::memory::{Scratch, View, ViewMut, scalar};
use super::simd::{Vector as Register, *};
use super::sweep::{self, PREFETCH_BYTES};
use super::{Cpu, pool};
use crate::error::Result;
use crate::ops::blas::{Axpy, AxpyArgs, Dot, DotArgs, Scal, ScalArgs, Vector};
use crate::solver::Solver;

pub(super) const SCAL: Solver<Cpu, Scal> = Solver::exact("cpu-scal", |_, task| {
    let (x, run): (_, fn(_, &_)) = (task.x, with_float!(task.data_type, T => scal::<T>));
    Ok(Box::new(move |_, args| {
        run(x, args);
        Ok(())
    }))
});

pub(super) const AXPY: Solver<Cpu, Axpy> = Solver::exact("cpu-axpy", |_, task| {
    let (vectors, run): (_, fn(_, &_) -> _) = (pair(task.x, task.y), with_float!(task.data_type, T => axpy::<T>));
    Ok(Box::new(move |_, args| run(vectors, args)))
});

pub(super) const DOT: Solver<Cpu, Dot> = Solver::exact("cpu-dot", |_, task| {
    let (vectors, run): (_, fn(_, &_) -> _) = (pair(task.x, task.y), with_float!(task.data_type, T => dot::<T>));
    Ok(Box::new(move |_, args| run(vectors, args)))
});

/// Two vectors that both run backwards pair the same elements as two that run forwards.
fn pair(mut x: Vector, mut y: Vector) -> [Vector; 2] {
    if x.step < 0 && y.step < 0 {
        (x.step, y.step) = (-x.step, -y.step);
    }
    [x, y]
}

/// Where a vector's element lies.
#[inline(always)]
pub(super) fn offset(vector: Vector, index: usize) -> usize {
    vector.origin().wrapping_add_signed(index as isize * vector.step)
}

fn piece_len<T>() -> usize {
    PREFETCH_BYTES / size_of::<T>()
}

/// The elements of some pieces, in the order that keeps the most memory traffic in flight.
#[inline(always)]
fn pieces<T>(numbers: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    sweep::interleaved(numbers).map(move |piece| piece * piece_len::<T>()..len.min((piece + 1) * piece_len::<T>()))
}

/// `y = alpha·x`, plus `y` if `ADDS`.
fn update<T: Element, const ADDS: bool>(alpha: T::Real, x: View<T>, y: ViewMut<T>, [from, to]: [Vector; 2]) {
    let threads = sweep::threads_for(to.len * size_of::<T>() * (2 + usize::from(ADDS)));
    sweep::share_out(threads, to.len.div_ceil(piece_len::<T>()), |numbers, _| {
        dispatch!(simd => for piece in pieces::<T>(numbers.clone(), to.len) {
            if [from.step, to.step] == [1, 1] {
                update_dense::<T, ADDS, _>(simd, alpha, x.skip(piece.start), y.part(piece.start, piece.len()));
                continue;
            }
            for index in piece {
                let (product, at) = (alpha * x.get(offset(from, index)).widen(), offset(to, index));
                y.set(at, T::narrow(if ADDS { product + y.get(at).widen() } else { product }));
            }
        })
    });
}

#[inline(always)]
fn update_dense<T: Element, const ADDS: bool, S: Simd>(simd: S, alpha: T::Real, x: View<T>, y: ViewMut<T>) {
    let (alpha, x) = (alpha.splat(simd), x.part(0, y.len()));
    for_each_vector!(at, count in y.len(), lanes::<T, S>() => {
        x.prefetch(at + piece_len::<T>());
        let values = x.load_first(simd, at, count);
        if ADDS {
            y.prefetch(at + piece_len::<T>());
        }
        y.store_first(simd, at, count, if ADDS { values.mul_add(alpha, y.load_first(simd, at, count)) } else { values * alpha });
    });
}

fn scal<T: Element>(vector: Vector, args: &ScalArgs) {
    let x = ViewMut::new(&args.x);
    update::<T, false>(T::Real::from_f64(scalar(args.alpha, T::TYPE)), *x, x, [vector; 2]);
}

fn axpy<T: Element>([from, to]: [Vector; 2], args: &AxpyArgs) -> Result<()> {
    let (alpha, x, y) = (scalar(args.alpha, T::TYPE), View::<T>::new(&args.x), ViewMut::<T>::new(&args.y));
    if alpha != 0.0 && to.step == 0 {
        let sum = sum_of_products(x, View::of(&[T::narrow(T::Real::ONE)]), [from, to])?;
        y.set(0, T::narrow(T::Real::from_f64(alpha * sum + y.get(0).widen().to_f64())));
    } else if alpha != 0.0 {
        update::<T, true>(T::Real::from_f64(alpha), x, y, [from, to]);
    }
    Ok(())
}

fn dot<T: Element>(vectors: [Vector; 2], args: &DotArgs) -> Result<()> {
    let sum = sum_of_products::<T>(View::new(&args.x), View::new(&args.y), vectors)?;
    ViewMut::new(&args.result).set(0, T::narrow(T::Real::from_f64(sum)));
    Ok(())
}

/// The parts are short, which keeps rounding small, and fixed, so that the number of threads changes no bit.
fn sum_of_products<T: Element>(x: View<T>, y: View<T>, vectors: [Vector; 2]) -> Result<f64> {
    const PIECES_IN_A_PART: usize = 64;
    let (len, part_len) = (vectors[0].len, PIECES_IN_A_PART * piece_len::<T>());
    let sum_part = |part: usize| {
        let numbers = part * PIECES_IN_A_PART..len.min((part + 1) * part_len).div_ceil(piece_len::<T>());
        dispatch!(simd => sum_pieces(simd, x, y, vectors, numbers.clone()))
    };
    let (parts, threads) = (len.div_ceil(part_len), sweep::threads_for(2 * len * size_of::<T>()));
    if threads == 1 {
        return Ok((0..parts).map(sum_part).sum());
    }
    let mut scratch = Scratch::<f64>::new(1, parts)?;
    let sums = scratch.view();
    pool::run(threads, parts, |part, _| sums.set(part, sum_part(part)));
    Ok((0..parts).map(|part| sums.get(part)).sum())
}

#[inline(always)]
fn sum_pieces<T: Element, S: Simd>(
    simd: S,
    x: View<T>,
    y: View<T>,
    vectors: [Vector; 2],
    numbers: Range<usize>,
) -> f64 {
    let ([first, second], zero) = (vectors, T::Real::ZERO.splat(simd));
    let (mut dense, mut strided): (Register<T::Real, S>, f64) = (zero, 0.0);
    for piece in pieces::<T>(numbers, first.len) {
        // Each piece starts its own chain of additions, so that neighbours overlap in time.
        if [first.step, second.step] == [1, 1] {
            let (x, y, mut sums) = (x.part(piece.start, piece.len()), y.part(piece.start, piece.len()), zero);
            for_each_vector!(at, count in x.len(), lanes::<T, S>() => {
                x.prefetch(at + piece_len::<T>());
                y.prefetch(at + piece_len::<T>());
                sums = x.load_first(simd, at, count).mul_add(y.load_first(simd, at, count), sums);
            });
            dense += sums;
        } else {
            let factor = |view: View<T>, vector, index| view.get(offset(vector, index)).widen().to_f64();
            strided += piece.map(|index| factor(x, first, index) * factor(y, second, index)).sum::<f64>();
        }
    }
    dense.reduce_sum().to_f64() + strided
}
