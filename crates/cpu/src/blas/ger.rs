//! Rank-1 and rank-2 updates (ger, syr, her, syr2, her2), which are bandwidth-bound. In a matrix that overflows the
//! caches, a thread interleaves four distant columns, which keeps more cache lines in flight.

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Multiplication, Operand, Product, Structure};
use anyroc_core::solver::{Solver, Task};

use super::batch;
use super::kernels::{Coefficient, prefetch_index};
use super::matrix::{MatrixMut, MatrixView, factors, is_dense};
use super::number::{Number, with_number};
use crate::memory::{Scratch, View, ViewMut, cache};
use crate::simd::*;
use crate::{Cpu, pool};

pub const COLUMNS: Solver<Cpu, Product> = Solver::exact("cpu-outer", |_, task: &Task<Product>| {
    let (c, is_plain) = (task.outputs[0], matches!(task.kind, Multiplication::Plain | Multiplication::Mirrored));
    ensure!(is_plain && task.sizes()[2] == 1, Unsupported, "the product is not a plain one with k = 1");
    let is_dense = with_number!(task, N => is_dense::<N>(&c));
    ensure!(is_dense, Unsupported, "the output's columns are not dense, or are of a narrow type");
    batch::plan_with(task, with_number!(task, N => update::<N>))
});

const INTERLEAVED: usize = 4;

fn update<N: Number>(problem: &Product, args: &Args<2, 1>) -> Result<()> {
    let [alpha, beta] = factors::<N>(&problem.scalars, [args.alpha, args.beta]);
    let ([m, n, _], c) = (problem.sizes(), MatrixMut::new(problem.outputs[0], &args.outputs[0]));
    if alpha == N::ZERO {
        c.scale(0..m, 0..n, beta);
        return Ok(());
    }
    let mut scratch = Scratch::<N>::new(2, m.max(n))?;
    let buffer = scratch.parts();
    let x = MatrixView::new(problem.inputs[0], &args.inputs[0]).read(0..m, 0, buffer(0));
    let y = MatrixView::new(problem.inputs[1].transpose(), &args.inputs[1]).read(0..n, 0, buffer(1));
    let (bytes, is_mirrored) =
        (m.saturating_mul(n).saturating_mul(size_of::<N>()), problem.kind == Multiplication::Mirrored);
    let update = Update { alpha, x, y, map: c.map, all: c.all(), interleaves: cache::overflows(bytes / 2) };
    let threads = pool::threads_for_bytes(bytes);
    let tasks = if threads == 1 { 1 } else { 4 * threads };
    pool::run(threads, tasks, |task, _| {
        let columns = c.map.share(tasks, task, INTERLEAVED);
        c.scale(0..m, columns.clone(), beta);
        match is_mirrored {
            false => dispatch!(simd => update.add::<_, 1>(simd, columns.clone())),
            true => dispatch!(simd => update.add::<_, 2>(simd, columns.clone())),
        }
        if N::IS_COMPLEX && c.map.structure == Structure::Hermitian {
            columns.for_each(|j| c.make_real::<N>(j));
        }
    });
    Ok(())
}

#[derive(Clone, Copy)]
struct Update<'a, N> {
    alpha: N,
    x: View<'a, N>,
    y: View<'a, N>,
    map: Operand,
    all: ViewMut<'a, N>,
    interleaves: bool,
}

impl<'a, N: Number> Update<'a, N> {
    #[inline(always)]
    fn add<S: Simd, const RANK: usize>(self, simd: S, columns: Range<usize>) {
        let (apart, lanes) = (if self.interleaves { columns.len() / INTERLEAVED } else { 0 }, lanes::<N::Part, S>());
        for first in columns.start..columns.start + apart {
            let mut group = [self.start::<S, RANK>(simd, first); INTERLEAVED];
            unroll!([1 2 3] which => group[which] = self.start(simd, first + which * apart));
            let common = group.iter().fold(usize::MAX, |least, own| least.min(own.to.len())) / lanes * lanes;
            for at in (0..common).step_by(lanes) {
                unroll!(4, which => group[which].step(simd, at, lanes));
            }
            unroll!(4, which => group[which].finish(simd, common));
        }
        for j in columns.start + INTERLEAVED * apart..columns.end {
            self.start::<S, RANK>(simd, j).finish(simd, 0);
        }
    }

    /// Updates a column up to a cache line boundary, so that no later store straddles one, and returns the rest.
    #[inline(always)]
    fn start<S: Simd, const RANK: usize>(&self, simd: S, j: usize) -> Column<'a, N, S, RANK> {
        let Self { alpha, x, y, map, all, .. } = self;
        let (rows, is_hermitian) = (map.stored_rows(j), map.structure == Structure::Hermitian);
        let mut terms = [(Coefficient::new(simd, *alpha * y.get(j), false), x.skip(rows.start).cast()); RANK];
        if RANK == 2 {
            let factor = (*alpha * x.get(j)).conjugate_if(is_hermitian);
            terms[RANK - 1] = (Coefficient::new(simd, factor, is_hermitian), y.skip(rows.start).cast());
        }
        let to = all.part(map.offset([rows.start, j]), rows.len());
        let next = map.strides[1].wrapping_add(isize::from(map.growth[1]) * j as isize) as usize;
        let head = cache::to_line_start(to.as_ptr()).min(to.len()) * N::PARTS;
        let whole = Column { terms, to: to.cast(), next: next.wrapping_mul(N::PARTS) };
        whole.part(0..head).finish(simd, 0);
        whole.part(head..whole.to.len())
    }
}

type Term<'a, N, S> = (Coefficient<N, S>, View<'a, <N as Number>::Part>);

/// `to += Σ factor * run`. Positions count real and imaginary parts.
#[derive(Clone, Copy)]
struct Column<'a, N: Number, S: Simd, const RANK: usize> {
    terms: [Term<'a, N, S>; RANK],
    to: ViewMut<'a, N::Part>,
    /// About the distance to the next column, for prefetching.
    next: usize,
}

impl<N: Number, S: Simd, const RANK: usize> Column<'_, N, S, RANK> {
    #[inline(always)]
    fn part(mut self, range: Range<usize>) -> Self {
        for term in &mut self.terms {
            term.1 = term.1.part(range.start, range.len());
        }
        Self { to: self.to.part(range.start, range.len()), next: self.next.wrapping_sub(range.start), ..self }
    }

    #[inline(always)]
    fn step(&self, simd: S, at: usize, count: usize) {
        self.to.prefetch(prefetch_index::<N::Part>(at, self.to.len(), self.next));
        let mut sums = self.to.load_first(simd, at, count);
        for (factor, run) in &self.terms {
            sums = factor.add_to(sums, run.load_first(simd, at, count));
        }
        self.to.store_first(simd, at, count, sums);
    }

    #[inline(always)]
    fn finish(&self, simd: S, done: usize) {
        let rest = self.part(done..self.to.len());
        for_each_vector!(at, count in rest.to.len(), lanes::<N::Part, S>() => rest.step(simd, at, count));
    }
}
