//! Forward pooling of any layout, one row of the output at a time.
//!
//! The window's rows are reduced to one line in L1, with margins that stand for the padding. Windows then slide along
//! that line, a vector of them at once if their stride is 1 or 2.

use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Mode, Pooling};

use super::window::WindowReducer;
use super::{Call, indices, offset};
use crate::convert::SLACK;
use crate::index::coordinates;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// How far a vector of windows can reach beyond the line while one of them is within it.
const MARGIN: usize = SLACK;

/// A reduced line, with its margins, and where its results go.
struct Line<'a, R> {
    problem: &'a Pooling,
    identity: R,
    values: View<'a, R>,
    indices: View<'a, R>,
    /// Average pooling: the result is `sum * row_weight * column_terms[ow]`.
    row_weight: R,
    /// Max pooling: the index of a window's first position is `row_index + column_terms[ow]`.
    row_index: u32,
    column_terms: View<'a, R>,
    results: [ViewMut<'a, R>; 2],
}

pub fn run<R: Real>(call: &Call<R>) -> Result<()> {
    let (problem, [d_axis, h_axis, w_axis]) = (call.problem, &call.problem.extents);
    let lens: [usize; 4] = std::array::from_fn(|dim| problem.pooled.lens()[dim]);
    let slide = match (problem.mode, problem.indices) {
        (Mode::Max, Some(_)) => slide::<R, true, true>,
        (Mode::Max, None) => slide::<R, true, false>,
        _ => slide::<R, false, false>,
    };
    let runs = (w_axis.pooled, [call.pooled[4], call.indices[4]]);
    let buffers = [w_axis.image + 2 * MARGIN, w_axis.image + 2 * MARGIN, w_axis.pooled + SLACK];
    call.parallel_for(lens.iter().product(), runs, buffers, &|steps, worker| {
        let ([values, indices, column_terms], identity) = (worker.buffers, R::from_f64(problem.identity()));
        values.fill(identity);
        call.fill_column_terms(column_terms);
        let mut reducer = WindowReducer::new(call, call.image[4]);
        for [n, c, od, oh] in coordinates(steps, lens) {
            reducer.begin([values.skip(MARGIN), indices.skip(MARGIN)], w_axis.image);
            for d in d_axis.window_range(od) {
                for h in h_axis.window_range(oh) {
                    let index = problem.index_term(0, od, d).wrapping_add(problem.index_term(1, oh, h));
                    reducer.add(offset(&call.image, [n, c, d, h, 0]), index);
                }
            }
            reducer.finish(None);
            let at = [n, c, od, oh, 0];
            let results = worker.runs([offset(&call.pooled, at), offset(&call.indices, at)], w_axis.pooled);
            slide(&Line {
                problem,
                identity,
                values: *values,
                indices: *indices,
                row_weight: R::ONE / call.row_divisor(od, oh),
                row_index: problem.first_index_term(0, od).wrapping_add(problem.first_index_term(1, oh)),
                column_terms: *column_terms,
                results,
            });
            if problem.mode == Mode::Max {
                call.fill_empty_windows(
                    d_axis.window_range(od).is_empty() || h_axis.window_range(oh).is_empty(),
                    results,
                );
            }
        }
    })
}

fn slide<R: Real, const MAX: bool, const INDEXED: bool>(line: &Line<R>) {
    match line.problem.extents[2].window.stride {
        1 => dispatch!(simd => slide_vectors::<R, _, MAX, INDEXED, 1>(simd, line)),
        2 => dispatch!(simd => slide_vectors::<R, _, MAX, INDEXED, 2>(simd, line)),
        _ => slide_scalar::<R, MAX, INDEXED>(line),
    }
}

#[inline(always)]
fn slide_vectors<R: Real, S: Simd, const MAX: bool, const INDEXED: bool, const STRIDE: usize>(simd: S, line: &Line<R>) {
    let &Line { problem, identity, values, indices, row_weight, row_index, column_terms, results } = line;
    let (w_axis, width) = (problem.extents[2], lanes::<R, S>());
    let of_image = problem.indices.is_some_and(|indices| indices.of_image);
    let ramp = indices::ramp::<R, S>(simd, if of_image { STRIDE as u32 } else { 0 });
    for ow in (0..w_axis.pooled).step_by(width) {
        let (mut result, mut argmax) = (identity.splat(simd), indices::splat::<R, S>(simd, 0));
        let start = w_axis.start(ow);
        let origin = if of_image { 0 } else { start };
        for w in
            start.max(-((STRIDE * width) as isize))..(start + w_axis.window.len as isize).min(w_axis.image as isize)
        {
            let at = MARGIN.wrapping_add_signed(w);
            let next = every_nth::<R, S, STRIDE>(simd, values, at);
            if INDEXED {
                let column = indices::offset(ramp, (w - origin) as u32);
                let index = indices::add(every_nth::<R, S, STRIDE>(simd, indices, at), column);
                // Columns come in order, but a later one may have its maximum in an earlier row.
                argmax = indices::of_larger::<R, S>([result, argmax], [next, index]);
            }
            result = if MAX { result.at_least(next) } else { result + next };
        }
        let terms = column_terms.load(simd, ow);
        results[0].store(simd, ow, if MAX { result } else { result * (terms * row_weight) });
        if INDEXED {
            let first = indices::offset(terms, row_index);
            results[1].store(simd, ow, result.simd_gt(identity.splat(simd)).select(argmax, first));
        }
    }
}

#[inline(always)]
fn every_nth<R: Real, S: Simd, const STRIDE: usize>(simd: S, line: View<R>, at: usize) -> Vector<R, S> {
    let span = line.part(at, STRIDE * lanes::<R, S>());
    if STRIDE == 1 { span.load(simd, 0) } else { span.load(simd, 0).unzip_low(span.load(simd, lanes::<R, S>())) }
}

fn slide_scalar<R: Real, const MAX: bool, const INDEXED: bool>(line: &Line<R>) {
    let &Line { problem, identity, values, indices, row_weight, row_index, column_terms, results } = line;
    for ow in 0..problem.extents[2].pooled {
        let (mut result, mut best_index) = (identity, indices::get(column_terms, ow).wrapping_add(row_index));
        for w in problem.extents[2].window_range(ow) {
            let next = values.get(MARGIN + w);
            if INDEXED {
                let index = indices::get(indices, MARGIN + w).wrapping_add(problem.index_term(2, ow, w));
                best_index = if next > result || (next == result && index < best_index) { index } else { best_index };
            }
            result = if !MAX {
                result + next
            } else if next > result {
                next
            } else {
                result
            };
        }
        results[0].set(ow, if MAX { result } else { result * (column_terms.get(ow) * row_weight) });
        if INDEXED {
            indices::set(results[1], ow, best_index);
        }
    }
}
