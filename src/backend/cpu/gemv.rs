//! Matrix times vector. Reading the matrix bounds it, so both kernels read eight distant lines of it at once.
//!
//! A task keeps the sums of a band of rows in the first-level cache. Where there are too few bands for the threads,
//! the columns are split too, and the parts are added in a fixed order afterwards.

use std::ops::Range;

use super::level1::offset;
use super::memory::{Scratch, View, ViewMut, narrow_run, scalar, widen_run};
use super::simd::*;
use super::{Cpu, pool, sweep};
use crate::error::Result;
use crate::ops::blas::{Gemv, GemvArgs};
use crate::solver::{Plan, Solver};

pub(super) const BANDS: Solver<Cpu, Gemv> =
    Solver::exact("cpu-gemv", |_, task| Ok(with_float!(task.data_type, T => plan::<T>(task))));

/// The rows or columns that a kernel reads at once.
const LINES: usize = 8;

/// The most rows in a band, and the most columns whose `x` is widened at once.
const SPAN: usize = 4096;

/// Eight lines leave room in the memory pipeline for only a short lead on each.
const PREFETCH_BYTES: usize = 512;

fn plan<T: Element>(problem: &Gemv) -> Plan<Gemv> {
    let work = Work::new(problem);
    Box::new(move |_, args| work.run::<T>(args))
}

struct Work {
    problem: Gemv,
    threads: usize,
    /// The rows in a band.
    height: usize,
    /// The parts that the columns are split into.
    parts: usize,
}

/// What one call adds.
#[derive(Clone, Copy)]
struct Call<'a, T: Element> {
    a: View<'a, T>,
    x: View<'a, T>,
    y: ViewMut<'a, T>,
    alpha: T::Real,
    beta: T::Real,
}

impl Work {
    fn new(problem: &Gemv) -> Self {
        let (rows, columns) = (problem.a.rows, problem.a.columns);
        let threads = sweep::threads_for(rows * columns * problem.data_type.size());
        let tasks = if threads == 1 { 1 } else { 4 * threads };
        // Cuts go across the stored lines first, which keeps each task's reads long.
        let bands =
            rows.div_ceil(SPAN).max(if problem.a.transposed || columns < 8 * LINES * tasks { tasks } else { 1 });
        let height = rows.div_ceil(bands).next_multiple_of(if problem.a.transposed { LINES } else { 64 }).min(rows);
        let parts = tasks.div_ceil(rows.div_ceil(height)).min(columns.div_ceil(8 * LINES));
        Self { problem: problem.clone(), threads, height, parts }
    }

    fn run<T: Element>(&self, args: &GemvArgs) -> Result<()> {
        let [alpha, beta] = [args.alpha, args.beta].map(|value| T::Real::from_f64(scalar(value, T::TYPE)));
        let call = Call::<T> { a: View::new(&args.a), x: View::new(&args.x), y: ViewMut::new(&args.y), alpha, beta };
        let (rows, columns) = (self.problem.a.rows, self.problem.a.columns);
        if self.problem.scales_only || alpha == T::Real::ZERO {
            for at in (0..rows).map(|row| offset(self.problem.y, row)) {
                call.y.set(at, T::narrow(if beta == T::Real::ZERO { beta } else { beta * call.y.get(at).widen() }));
            }
            return Ok(());
        }

        let (bands, x_len) = (rows.div_ceil(self.height), columns.min(SPAN).next_multiple_of(16));
        let band = |index: usize| index * self.height..rows.min((index + 1) * self.height);
        let mut scratch = Scratch::new(self.threads, x_len + self.height)?;
        let own = scratch.parts();
        if self.parts == 1 {
            pool::run(self.threads, bands, |index, thread| {
                let sums = own(thread).part(x_len, band(index).len());
                self.multiply(call, band(index).start, 0..columns, own(thread), sums);
                self.store(call, band(index).start, *sums);
            });
            return Ok(());
        }

        let mut partial = Scratch::new(self.parts, rows)?;
        let sums = partial.parts();
        let sums = |part: usize, index: usize| sums(part).part(band(index).start, band(index).len());
        pool::run(self.threads, self.parts * bands, |task, thread| {
            let (part, index) = (task / bands, task % bands);
            self.multiply(
                call,
                band(index).start,
                pool::share(columns, self.parts, part),
                own(thread),
                sums(part, index),
            );
        });
        pool::run(self.threads, bands, |index, _| {
            let total = sums(0, index);
            for part in (1..self.parts).map(|part| sums(part, index).part(0, total.len())) {
                (0..total.len()).for_each(|row| total.set(row, total.get(row) + part.get(row)));
            }
            self.store(call, band(index).start, *total);
        });
        Ok(())
    }

    /// Sets `sums` to the products of the rows from `top` on, over some columns.
    fn multiply<T: Element>(
        &self,
        call: Call<T>,
        top: usize,
        columns: Range<usize>,
        spare: ViewMut<T::Real>,
        sums: ViewMut<T::Real>,
    ) {
        let (matrix, vector) = (&self.problem.a, self.problem.x);
        sums.fill(T::Real::ZERO);
        for left in columns.clone().step_by(SPAN) {
            let a = call.a.skip(top * matrix.row_stride() + left * matrix.column_stride());
            let widened = spare.part(0, SPAN.min(columns.end - left));
            dispatch!(simd => {
                let mut x = *widened;
                if vector.step != 1 {
                    (0..x.len()).for_each(|at| widened.set(at, call.x.get(offset(vector, left + at)).widen()));
                } else if T::TYPE == T::Real::TYPE {
                    x = call.x.part(left, x.len()).cast();
                } else {
                    widen_run(simd, call.x.skip(left), widened);
                }
                add_products(simd, a, matrix.leading, matrix.transposed, x, sums);
            });
        }
    }

    fn store<T: Element>(&self, Call { y, alpha, beta, .. }: Call<T>, top: usize, sums: View<T::Real>) {
        if self.problem.y.step == 1 {
            return dispatch!(simd => narrow_run(simd, sums, y.skip(top), [alpha, beta], false));
        }
        for row in 0..sums.len() {
            let (at, product) = (offset(self.problem.y, top + row), alpha * sums.get(row));
            y.set(at, T::narrow(if beta == T::Real::ZERO { product } else { product + beta * y.get(at).widen() }));
        }
    }
}

/// `sums += A·x`, where the stored lines of `A` are `leading` apart.
#[inline(always)]
fn add_products<T: Element, S: Simd>(
    simd: S,
    a: View<T>,
    leading: usize,
    lines_are_rows: bool,
    x: View<T::Real>,
    sums: ViewMut<T::Real>,
) {
    let lines = if lines_are_rows { sums.len() } else { x.len() };
    let apart = lines / LINES;
    for first in 0..apart {
        let group = std::array::from_fn::<_, LINES, _>(|at| first + at * apart);
        match lines_are_rows {
            true => add_rows(simd, a, leading, group, x, sums),
            false => add_columns(simd, a, leading, group, x, sums),
        }
    }
    for line in apart * LINES..lines {
        match lines_are_rows {
            true => add_rows(simd, a, leading, [line], x, sums),
            false => add_columns(simd, a, leading, [line], x, sums),
        }
    }
}

#[inline(always)]
fn add_rows<T: Element, S: Simd, const N: usize>(
    simd: S,
    a: View<T>,
    leading: usize,
    rows: [usize; N],
    x: View<T::Real>,
    sums: ViewMut<T::Real>,
) {
    let (mut lines, mut products) = ([a; N], [T::Real::ZERO.splat(simd); N]);
    for which in 0..N {
        lines[which] = a.part(rows[which] * leading, x.len());
    }
    for_each_vector!(at, count in x.len(), lanes::<T, S>() => {
        let factors = x.load_first(simd, at, count);
        for which in 0..N {
            lines[which].prefetch(at + PREFETCH_BYTES / size_of::<T>());
            products[which] = lines[which].load_first(simd, at, count).mul_add(factors, products[which]);
        }
    });
    for which in 0..N {
        sums.set(rows[which], sums.get(rows[which]) + products[which].reduce_sum());
    }
}

#[inline(always)]
fn add_columns<T: Element, S: Simd, const N: usize>(
    simd: S,
    a: View<T>,
    leading: usize,
    columns: [usize; N],
    x: View<T::Real>,
    sums: ViewMut<T::Real>,
) {
    let zero = T::Real::ZERO.splat(simd);
    let (mut lines, mut factors) = ([a; N], [zero; N]);
    for which in 0..N {
        (lines[which], factors[which]) =
            (a.part(columns[which] * leading, sums.len()), x.get(columns[which]).splat(simd));
    }
    for_each_vector!(at, count in sums.len(), lanes::<T, S>() => {
        // The running sum joins last: it rounds less often, and short columns do not wait for it.
        let mut products = zero;
        for which in 0..N {
            lines[which].prefetch(at + PREFETCH_BYTES / size_of::<T>());
            products = lines[which].load_first(simd, at, count).mul_add(factors[which], products);
        }
        sums.store_first(simd, at, count, sums.load_first(simd, at, count) + products);
    });
}
