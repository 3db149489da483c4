//! Triangular solves (trsm, trsv) by substitution.
//!
//! Each row depends on the one before, so a small triangle with many right-hand sides vectorises across those, and is
//! bound by L1 loads. Otherwise each column is solved alone, along the triangle's stored lines.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Solve};
use anyroc_core::solver::Solver;
use num_complex::Complex64;

use super::batch;
use super::fused::FusedColumns;
use super::kernels::{self, Coefficient, zero};
use super::matrix::{MatrixMut, MatrixView, factors, runs_along_rows};
use super::number::{Number, with_number};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const MAX_PANEL_ROWS: usize = 64;

/// The width of a panel of right-hand sides: whole tiles on any instruction set.
const PANEL_BYTES: usize = 256;

/// The registers of a row that are solved together.
const TILE: usize = 4;

pub const PANELS: Solver<Cpu, Solve> = Solver::exact("cpu-solve-panels", |_, task| {
    let [rows, columns] = task.outputs[0].sizes;
    ensure!(rows <= MAX_PANEL_ROWS && columns >= 4, Unsupported, "the triangle is large, or the columns are few");
    batch::plan_with(task, with_number!(task, N => |problem, args| solve(problem, args, by_panels::<N>)))
});

pub const LINES: Solver<Cpu, Solve> = Solver::exact("cpu-solve-lines", |_, task| {
    batch::plan_with(task, with_number!(task, N => |problem, args| solve(problem, args, by_lines::<N>)))
});

type Substitution<N> = fn(alpha: N, a: &MatrixView, b: &MatrixMut) -> Result<()>;

fn solve<N: Number>(problem: &Solve, args: &Args<1, 1>, substitute: Substitution<N>) -> Result<()> {
    let [alpha, _] = factors::<N>(&problem.scalars, [args.alpha; 2]);
    let b = MatrixMut::new(problem.outputs[0], &args.outputs[0]);
    if alpha != N::ZERO {
        return substitute(alpha, &MatrixView::new(problem.inputs[0], &args.inputs[0]), &b);
    }
    (0..b.map.sizes[1]).for_each(|j| (0..b.map.sizes[0]).for_each(|i| b.set([i, j], N::ZERO)));
    Ok(())
}

fn by_lines<N: Number>(alpha: N, a: &MatrixView, b: &MatrixMut) -> Result<()> {
    let ([n, columns], is_dot) = (b.map.sizes, runs_along_rows(&a.map));
    let (lines, backwards) = (if is_dot { a.transpose() } else { *a }, a.map.is_upper());
    let threads = pool::threads_for_bytes(a.map.bytes().saturating_mul(columns)).min(columns);
    let mut scratch = Scratch::<N>::new(threads, 2 * n)?;
    let own = scratch.parts();
    pool::run(threads, columns, |column, thread| {
        let [x_buffer, buffer] = own(thread).split([n; 2]);
        let x = b.destination(0..n, column, x_buffer);
        kernels::weighted_sum([(alpha, b.read(0..n, column, x_buffer))], x);
        dispatch!(simd => for step in 0..n {
            let at = if backwards { n - 1 - step } else { step };
            let (rows, mut value) = (lines.map.rows_off_diagonal(at), x.get(at));
            let stored = lines.stored::<N>(rows.clone(), at, buffer).cast::<N::Part>();
            let (len, conjugated) = (stored.len(), [lines.map.conjugated; 2]);
            let line = FusedColumns { lines: [stored], common: 0..len, next: len, conjugated };
            let rest = x.skip(rows.start);
            if is_dot {
                value = value - line.multiply::<N, _, false, true>(simd, ([value], rest), *rest, |_| 0..len)[0];
            }
            value = value.divide(lines.get([at, at]));
            x.set(at, value);
            if !is_dot {
                line.multiply::<N, _, true, false>(simd, ([-value], rest), *rest, |_| 0..len);
            }
        });
        b.write(0, column, *x);
    });
    Ok(())
}

fn by_panels<N: Number>(alpha: N, a: &MatrixView, b: &MatrixMut) -> Result<()> {
    let ([n, columns], width, b_transposed) = (b.map.sizes, PANEL_BYTES / size_of::<N>(), b.transpose());
    let threads = pool::threads_for_bytes(n * columns.saturating_mul(n.max(8) * size_of::<N>()) / 4);
    let (mut a_rows, mut scratch) = (Scratch::<N>::new(1, n * n)?, Scratch::<N>::new(threads, n * width)?);
    let (rows, own) = (a_rows.view(), scratch.parts());
    a.transpose().read_block(0..n, 0..n, rows, n);
    pool::run_chunks(threads, columns, width, |columns, thread| {
        let panel = own(thread);
        if columns.len() < width {
            // The unused lanes are solved too, and stale subnormals there would be slow.
            panel.fill(N::ZERO);
        }
        b_transposed.read_block(columns.clone(), 0..n, panel, width);
        dispatch!(simd => solve_panel(simd, alpha, *rows, a.map.is_upper(), panel.cast(), columns.len()));
        b_transposed.write_block(columns, 0..n, *panel, width);
    });
    Ok(())
}

/// The triangle `a` and `panel` are row-major.
#[inline(always)]
fn solve_panel<N: Number, S: Simd>(simd: S, alpha: N, a: View<N>, upper: bool, panel: ViewMut<N::Part>, nrhs: usize) {
    let (lanes, pitch) = (lanes::<N::Part, S>(), PANEL_BYTES / size_of::<N::Part>());
    let (n, alpha) = (panel.len() / pitch, Coefficient::new(simd, alpha, false));
    let times_i = Coefficient::new(simd, N::from_wide(Complex64::I), false);
    for left in (0..nrhs * N::PARTS).step_by(TILE * lanes) {
        for step in 0..n {
            let i = if upper { n - 1 - step } else { step };
            let (row, own) = (a.part(i * n, n), panel.part(i * pitch + left, TILE * lanes));
            // The triangle's real and imaginary parts have separate accumulators, which saves shuffles.
            let mut sums = [[zero::<N, S>(simd); TILE]; 2];
            // The most recently solved row is added last, so that consecutive rows overlap in the pipeline.
            for earlier in 0..step {
                let l = if upper { n - 1 - earlier } else { earlier };
                let (factors, solved) = (row.get(l).parts(), panel.part(l * pitch + left, TILE * lanes));
                unroll!(4, at => {
                    let values = solved.load(simd, at * lanes);
                    unroll!([0 1] part => if part < N::PARTS {
                        sums[part][at] = values.mul_add(factors[part].splat(simd), sums[part][at]);
                    });
                });
            }
            let diagonal = row.get(i);
            let (size, direction) =
                if diagonal.is_real() { (diagonal.parts()[0], N::ONE) } else { diagonal.normalized() };
            let inverse = Coefficient::new(simd, N::ONE.divide(direction), false);
            unroll!(4, at => {
                let known = if N::IS_COMPLEX { times_i.add_to(sums[0][at], sums[1][at]) } else { sums[0][at] };
                let rest = (alpha.times(own.load(simd, at * lanes)) - known) / size;
                let solved = if diagonal.is_real() { rest } else { inverse.times(rest) };
                own.store(simd, at * lanes, solved);
            });
        }
    }
}
