//! LU with partial pivoting, and row swaps.
//!
//! A panel is factored left-looking, so each column is written once and the others are only read, from L2.

use anyroc_core::composite::blas::{plan_lu_solve, plan_recursive_lu};
use anyroc_core::error::Result;
use anyroc_core::ops::blas::Args;
use anyroc_core::ops::lapack::{Auxiliary, AuxiliaryKind, Decomposition, Factorization, LuSolve};
use anyroc_core::solver::Solver;

use super::batch;
use super::kernels::{self, Coefficient, swap_pairs, zero};
use super::number::{Number, with_number};
use crate::memory::{View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

/// The columns of a panel. Narrower ones would leave GEMM too short a K.
const LEAF: usize = 16;

/// Up to this many rows a matrix fits L1, and the steps of a recursion would cost more than they save.
const MAX_SMALL_ROWS: usize = 48;

/// The columns whose rows are swapped together, so that their cache misses overlap.
const SWAP_COLUMNS: usize = 4;

pub const RECURSIVE: Solver<Cpu, Factorization> =
    Solver::exact("cpu-lu-recursive", |cpu: &Cpu, task| batch::plan(task, |entry| plan_recursive_lu(cpu, entry, LEAF)))
        .suited_to(|_, task| task.outputs[0].sizes[0] > MAX_SMALL_ROWS);

pub const SOLVE: Solver<Cpu, LuSolve> =
    Solver::exact("cpu-lu-solve", |cpu, task| batch::plan(task, |entry| plan_lu_solve(cpu, entry)));

pub const AUXILIARY: Solver<Cpu, Auxiliary> =
    Solver::exact("cpu-auxiliary", |_, task| batch::plan_with(task, with_number!(task, N => auxiliary::<N>)));

pub fn factor<N: Number>(problem: &Factorization, args: &Args<0, 3>) -> Result<()> {
    let Decomposition::Lu { first } = problem.kind else { unreachable!("the planner has checked the kind") };
    let (map, has_pivots) = (problem.outputs[0], !problem.outputs[1].is_empty());
    let ([m, n], leading) = (map.sizes, map.strides[1] as usize);
    let (a, pivots) = (ViewMut::<N>::new(&args.outputs[0]).skip(map.origin), ViewMut::<i32>::new(&args.outputs[1]));
    for j in 0..n {
        let column = a.part(j * leading, m);
        let pivot = dispatch!(simd, a, column => {
            for l in 0..j {
                subtract_columns(simd, column.part(l + 1, j - l - 1), *a.skip(l * leading + l + 1), 0, *column.part(l, 1));
            }
            subtract_columns(simd, column.skip(j), *a.skip(j), leading, *column.part(0, j));
            if has_pivots { j + largest(simd, *column.skip(j)) } else { j }
        });
        if has_pivots {
            pivots.set(j, (first + pivot + 1) as i32);
            (0..n).for_each(|l| swap(a, l * leading + j, l * leading + pivot));
        }
        if column.get(j) != N::ZERO {
            divide(column.skip(j + 1), column.get(j));
        }
    }
    if !problem.outputs[2].is_empty() {
        ViewMut::new(&args.outputs[2]).set(0, first_zero(*a, n, leading + 1));
    }
    Ok(())
}

/// `x -= Σ factors[l] * column l`, where the columns are `leading` apart.
#[inline(always)]
fn subtract_columns<N: Number, S: Simd>(simd: S, x: ViewMut<N>, columns: View<N>, leading: usize, factors: View<N>) {
    let (x, columns, lanes) = (x.cast::<N::Part>(), columns.cast::<N::Part>(), lanes::<N::Part, S>());
    let (pitch, whole) = (leading * N::PARTS, x.len() - x.len() % (4 * lanes));
    for at in (0..whole).step_by(4 * lanes) {
        let (own, mut sums) = (x.part(at, 4 * lanes), [zero::<N, S>(simd); 4]);
        unroll!(4, part => sums[part] = own.load(simd, part * lanes));
        for l in 0..factors.len() {
            let (factor, column) =
                (Coefficient::new(simd, -factors.get(l), false), columns.part(l * pitch + at, 4 * lanes));
            unroll!(4, part => sums[part] = factor.add_to(sums[part], column.load(simd, part * lanes)));
        }
        unroll!(4, part => own.store(simd, part * lanes, sums[part]));
    }
    for at in (whole..x.len()).step_by(lanes) {
        let count = x.len() - at;
        let mut sums = x.load_first(simd, at, count);
        for l in 0..factors.len() {
            let values = columns.load_first(simd, l * pitch + at, count);
            sums = Coefficient::new(simd, -factors.get(l), false).add_to(sums, values);
        }
        x.store_first(simd, at, count, sums);
    }
}

/// The index of the first element with the largest `|re| + |im|`. A NaN counts as 0.
#[inline(always)]
fn largest<N: Number, S: Simd>(simd: S, x: View<N>) -> usize {
    let (parts, lanes) = (x.cast::<N::Part>(), lanes::<N::Part, S>());
    let magnitudes = inlined!(|at: usize| {
        let values = parts.load_first(simd, at, parts.len() - at).abs();
        if N::IS_COMPLEX { values + swap_pairs::<N::Part, S>(values) } else { values }
    });
    let mut peaks = zero::<N, S>(simd);
    for at in (0..parts.len()).step_by(lanes) {
        let own = magnitudes(at);
        peaks = own.simd_gt(peaks).select(own, peaks);
    }
    let peak = peaks.as_slice().iter().fold(0f64, |peak, own| peak.max(own.to_f64()));
    for at in (0..parts.len()).step_by(lanes).take_while(|_| peak > 0.0) {
        let own = magnitudes(at);
        if own.simd_eq(N::Part::from_f64(peak)).any_true() {
            return (at + own.as_slice().iter().position(|own| own.to_f64() == peak).unwrap_or(0)) / N::PARTS;
        }
    }
    0
}

/// As LAPACK does, it multiplies by the inverse unless that is near an end of the type's range.
pub fn divide<N: Number>(x: ViewMut<N>, divisor: N) {
    let limit = if size_of::<N::Part>() == 4 { 1e36 } else { 1e306 };
    if (1.0 / limit..limit).contains(&divisor.to_wide().l1_norm()) {
        kernels::weighted_sum([(N::ONE.divide(divisor), *x)], x);
    } else {
        (0..x.len()).for_each(|at| x.set(at, x.get(at).divide(divisor)));
    }
}

#[inline(always)]
fn swap<N: Number>(values: ViewMut<N>, first: usize, second: usize) {
    let (kept, other) = (values.get(first), values.get(second));
    values.set(first, other);
    values.set(second, kept);
}

fn first_zero<N: Number>(a: View<N>, n: usize, step: usize) -> i32 {
    (0..n).find(|&at| a.get(at * step) == N::ZERO).map_or(0, |at| at as i32 + 1)
}

fn auxiliary<N: Number>(problem: &Auxiliary, args: &Args<1, 1>) -> Result<()> {
    let ([input], [output]) = (problem.inputs, problem.outputs);
    let AuxiliaryKind::SwapRows { first, backwards } = problem.kind else {
        let (a, step) = (View::<N>::new(&args.inputs[0]).skip(input.origin), input.strides[0] + input.strides[1]);
        ViewMut::new(&args.outputs[0]).set(0, first_zero(a, input.sizes[0], step as usize));
        return Ok(());
    };
    let (pivots, b) = (View::<i32>::new(&args.inputs[0]).part(0, input.sizes[0]), ViewMut::<N>::new(&args.outputs[0]));
    let [rows, columns] = output.sizes;
    // Each swap moves a cache line.
    let threads = pool::threads_for_bytes(pivots.len().saturating_mul(columns).saturating_mul(64));
    pool::parallel_for(threads, columns.div_ceil(SWAP_COLUMNS), |groups, _| {
        for left in groups.map(|group| group * SWAP_COLUMNS) {
            let count = SWAP_COLUMNS.min(columns - left);
            let own: [_; SWAP_COLUMNS] =
                std::array::from_fn(|at| b.part(output.offset([0, left + at.min(count - 1)]), rows));
            let next = SWAP_COLUMNS * output.strides[1] as usize;
            for step in 0..pivots.len() {
                let row = if backwards { pivots.len() - 1 - step } else { step };
                let other = (pivots.get(row) as usize).wrapping_sub(first + 1);
                if other < rows && other != row {
                    unroll!(4, at => if at < count {
                        own[at].prefetch_l2(next + other);
                        swap(own[at], row, other);
                    });
                }
            }
        }
    });
    Ok(())
}
