//! geam_ex: min-plus and plus-min matrix products.
//!
//! A task keeps part of a column of the output in L1 and passes over a dense copy of `a`, so it is load-bound.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Args, Multiplication, Product};

use super::kernels;
use super::matrix::{MatrixMut, MatrixView, factors};
use super::number::Number;
use crate::index::ranges;
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

/// The rows of a task.
const HEIGHT: usize = 512;

pub fn multiply<R: Real + Number>(problem: &Product, args: &Args<2, 1>) -> Result<()> {
    let ([m, n, k], [alpha, beta]) = (problem.sizes(), factors::<R>(&problem.scalars, [args.alpha, args.beta]));
    let [a, b] = [0, 1].map(|at| MatrixView::new(problem.inputs[at], &args.inputs[at]));
    let (c, zero) = (MatrixMut::new(problem.outputs[0], &args.outputs[0]), <R as Real>::ZERO);
    // With an alpha of 0 all the terms are 0, so one stands for them.
    let (is_ignored, bands) = (alpha == zero, m.div_ceil(HEIGHT));
    let depth = if is_ignored { k.min(1) } else { k };
    let threads = pool::threads_for(m.saturating_mul(n).saturating_mul(depth), 1 << 16);
    let (mut dense, mut scratch) = (Scratch::<R>::new(1, m.saturating_mul(depth))?, Scratch::new(threads, HEIGHT)?);
    let mut totals = Scratch::new(threads, HEIGHT)?;
    let (dense, own, totals) = (dense.view(), scratch.parts(), totals.parts());
    if is_ignored || k == 0 {
        dense.fill(zero)
    } else {
        a.read_block(0..m, 0..k, dense, m)
    }
    pool::run(threads, bands * n, |task, thread| {
        let (j, top) = (task % n, task / n * HEIGHT);
        let rows = top..m.min(top + HEIGHT);
        let to = c.destination(rows.clone(), j, own(thread));
        kernels::axpby([zero, beta], || *to, || c.read(rows.clone(), j, own(thread)), to);
        let take = |steps: Range<usize>| {
            dispatch!(simd => for l in steps.clone() {
                let factor = if is_ignored { zero } else { b.get([l, j]) };
                step(simd, problem.kind, alpha, *dense.part(l * m + top, to.len()), factor, to);
            })
        };
        if problem.kind == Multiplication::PlusMin && depth > MAX_F32_TERMS {
            kernels::sum_in_blocks(ranges(0..depth, MAX_F32_TERMS), to, totals(thread), take);
        } else {
            take(0..depth);
        }
        c.write(top, j, *to);
    });
    Ok(())
}

#[inline(always)]
fn step<R: Real, S: Simd>(simd: S, kind: Multiplication, alpha: R, a: View<R>, b: R, to: ViewMut<R>) {
    for_each_vector!(at, count in to.len(), lanes::<R, S>() => {
        let (a, old) = (a.load_first(simd, at, count), to.load_first(simd, at, count));
        let new = match kind {
            Multiplication::MinPlus => old.min_precise((a + b) * alpha),
            _ => old + (a * alpha).min_precise(alpha * b),
        };
        to.store_first(simd, at, count, new);
    });
}
