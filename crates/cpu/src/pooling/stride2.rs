//! 2-D pooling along dense rows with a stride of 2 and windows 2 or 3 wide, with no packing.
//!
//! The last two columns of each window are a pair, and two vectors of a row deinterleave into the pairs' first and
//! second columns. A third column is the second of the pair before. So a row costs little more than its loads.

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Mode, Pooling, Window};
use anyroc_core::tensor::Layout;

use super::{Call, PREFETCH_BYTES, Worker, indices};
use crate::convert::SLACK;
use crate::index::segments;
use crate::memory::View;
use crate::simd::*;

pub fn check(problem: &Pooling) -> Result<()> {
    let [d_axis, _, w_axis] = problem.extents;
    ensure!(d_axis.window == Window::default() && d_axis.image == 1, Unsupported, "it is not 2-D");
    ensure!(!problem.has_long_sums(), Unsupported, "the window is too tall for f32 sums");
    let Window { len, pad, stride } = w_axis.window;
    ensure!(
        stride == 2 && matches!((len, pad), (2, 0) | (3, 0 | 1)),
        Unsupported,
        "the window is not 2 or 3 wide with stride 2"
    );
    let layouts = [&problem.image, &problem.pooled].into_iter().chain(problem.indices.as_ref().map(|at| &at.layout));
    ensure!(layouts.map(Layout::strides).all(|strides| strides[4] == 1), Unsupported, "the rows are not dense");
    Ok(())
}

pub fn run<T: Element>(call: &Call<T::Real>) -> Result<()> {
    let (problem, lens) = (call.problem, call.problem.input_and_output()[1].lens());
    let (rows, runs) = ([lens[0], lens[1], lens[3]], (lens[4], [1; 2]));
    call.parallel_for(rows.iter().product(), runs, [problem.extents[2].pooled + 2 * SLACK, 0, 0], &|steps, worker| {
        call.fill_column_terms(worker.buffers[0]);
        match (problem.backward, problem.mode, problem.indices.is_some()) {
            (false, Mode::Max, true) => dispatch!(simd => forward::<T, _, true, true>(simd, call, steps, rows, worker)),
            (false, Mode::Max, _) => dispatch!(simd => forward::<T, _, true, false>(simd, call, steps, rows, worker)),
            (false, ..) => dispatch!(simd => forward::<T, _, false, false>(simd, call, steps, rows, worker)),
            (true, Mode::Max, _) => dispatch!(simd => backward::<T, _, true>(simd, call, steps, rows, worker)),
            (true, ..) => dispatch!(simd => backward::<T, _, false>(simd, call, steps, rows, worker)),
        }
    })
}

/// Values and their indices.
type Found<R, S> = [Vector<R, S>; 2];

#[inline(always)]
fn forward<T: Element, S: Simd, const MAX: bool, const INDEXED: bool>(
    simd: S,
    call: &Call<T::Real>,
    steps: Range<usize>,
    lens: [usize; 3],
    worker: &mut Worker<T::Real>,
) {
    let (problem, [_, h_axis, w_axis], width) = (call.problem, call.problem.extents, lanes::<T, S>());
    let (x, pitch, weights) = (call.input().cast::<T>(), call.image[3], worker.buffers[0]);
    let (has_third, first_pair) = (w_axis.window.len == 3, w_axis.window.len - 2 - w_axis.window.pad);
    let identity = T::Real::from_f64(problem.identity()).splat(simd);
    // Left padding must never be the argmax, though its lower index would win a tie with -∞.
    let padding = if MAX { T::Real::from_f64(f64::NAN).splat(simd) } else { identity };
    let (of_image, index_step) = problem.indices.map_or((false, 0), |at| (at.of_image, at.steps[1]));
    let ramp = indices::ramp::<T::Real, S>(simd, 2 * u32::from(of_image));
    for ([n, c, _], pooled_rows) in segments(steps, lens) {
        let [image_at, pooled_at, index_at] = call.offsets([n, c, 0, 0, 0]);
        for oh in pooled_rows {
            let at = [pooled_at + oh * call.pooled[3], index_at + oh * call.indices[3]];
            let ([values, argmax], rows) = (worker.runs(at, w_axis.pooled), h_axis.window_range(oh));
            let (top, top_index) = (image_at + rows.start * pitch, problem.index_term(1, oh, rows.start));
            let row_weight = if MAX { T::Real::ONE } else { T::Real::ONE / call.divisor(1, oh) };
            let nothing = [identity, indices::splat::<T::Real, S>(simd, top_index)];
            // Reduces the window's rows over two vectors of columns, of which `count` exist.
            let down = inlined!(|w: usize, count: usize| {
                let (mut found, split) = ([nothing; 2], count.min(width));
                for row in 0..if count > 0 { rows.len() } else { 0 } {
                    let run = x.part(top + row * pitch + w, count);
                    let index = top_index.wrapping_add(index_step.wrapping_mul(row as u32));
                    let index = indices::splat::<T::Real, S>(simd, index);
                    for ([result, best_index], (at, count)) in
                        found.iter_mut().zip([(0, split), (split, count - split)])
                    {
                        run.prefetch_l2(at + PREFETCH_BYTES / size_of::<T>());
                        let next = if count == width { run.load(simd, at) } else { run.load_first(simd, at, count) };
                        let next = if MAX { next.first_or(count, nothing[0]) } else { next };
                        if INDEXED {
                            *best_index = next.simd_gt(*result).select(index, *best_index);
                        }
                        *result = if MAX { result.at_least(next) } else { *result + next };
                    }
                }
                found
            });
            let mut before = if first_pair > 0 { down(0, 1)[0] } else { [padding, nothing[1]] };
            for ow in (0..w_axis.pooled).step_by(width) {
                let w = 2 * ow + first_pair;
                let [low, high] = if w + 2 * width <= w_axis.image {
                    down(w, 2 * width)
                } else {
                    down(w, w_axis.image.saturating_sub(w))
                };
                let (value_pairs, index_pairs) = (low[0].deinterleave(high[0]), low[1].deinterleave(high[1]));
                let origin = if of_image { w as u32 } else { u32::from(has_third) };
                let column = inlined!(|[values, rows]: Found<T::Real, S>, tap: i32| {
                    [values, indices::add(rows, indices::offset(ramp, origin.wrapping_add_signed(tap)))]
                });
                let second = [value_pairs.1, index_pairs.1];
                let mut best =
                    join::<T::Real, S, MAX, INDEXED>(column([value_pairs.0, index_pairs.0], 0), column(second, 1));
                if has_third {
                    let rotated = [second[0].rotate_elements_right::<1>(), second[1].rotate_elements_right::<1>()];
                    let third = [before[0].first_or(1, rotated[0]), before[1].first_or(1, rotated[1])];
                    (best, before) = (join::<T::Real, S, MAX, INDEXED>(best, column(third, -1)), rotated);
                }
                values.store(simd, ow, if MAX { best[0] } else { best[0] * (weights.load(simd, ow) * row_weight) });
                if INDEXED {
                    argmax.store(simd, ow, best[1]);
                }
            }
            if MAX {
                call.fill_empty_windows(rows.is_empty(), [values, argmax]);
            }
        }
    }
}

#[inline(always)]
fn join<R: Real, S: Simd, const MAX: bool, const INDEXED: bool>(a: Found<R, S>, b: Found<R, S>) -> Found<R, S> {
    [if MAX { a[0].at_least(b[0]) } else { a[0] + b[0] }, if INDEXED { indices::of_larger::<R, S>(a, b) } else { a[1] }]
}

#[inline(always)]
fn backward<T: Element, S: Simd, const MAX: bool>(
    simd: S,
    call: &Call<T::Real>,
    steps: Range<usize>,
    lens: [usize; 3],
    worker: &mut Worker<T::Real>,
) {
    let (problem, [_, h_axis, w_axis], width) = (call.problem, call.problem.extents, lanes::<T, S>());
    let (dy, stored, weights) = (call.input().cast::<T>(), View::<u8>::new(&call.args.indices), worker.buffers[0]);
    let (has_third, first_pair) = (w_axis.window.len == 3, w_axis.window.len - 2 - w_axis.window.pad);
    let (of_image, size) = problem.indices.map_or((false, 0), |at| (at.of_image, at.size));
    let (ramp, zero) = (indices::ramp::<T::Real, S>(simd, 2 * u32::from(of_image)), T::Real::ZERO.splat(simd));
    for ([n, c, _], rows) in segments(steps, lens) {
        let [image_at, pooled_at, index_at] = call.offsets([n, c, 0, 0, 0]);
        for h in rows {
            let dx = worker.values.run(image_at + h * call.image[3], w_axis.image);
            let mut is_first = true;
            for oh in h_axis.windows_covering(h) {
                let dy = dy.part(pooled_at + oh * call.pooled[3], w_axis.pooled);
                let stored = stored.part((index_at + oh * call.indices[3]) * size, w_axis.pooled * size);
                let row_index = problem.index_term(1, oh, h);
                let row_weight = if MAX { T::Real::ONE } else { T::Real::ONE / call.divisor(1, oh) };
                stored.prefetch_l2(PREFETCH_BYTES / 4);
                let windows = inlined!(|ow: usize| {
                    let (ow, count) = (ow.min(w_axis.pooled), w_axis.pooled.saturating_sub(ow).min(width));
                    let gradients = dy.load_first(simd, ow, count);
                    match MAX {
                        true => [gradients, indices::load::<T::Real, S>(simd, stored, size, ow, count)],
                        false => [gradients * (weights.load(simd, ow) * row_weight), zero],
                    }
                });
                // The gradient that some windows give to their column `tap`, which is image column `w` for the first.
                let share = inlined!(|[gradients, argmax]: Found<T::Real, S>, w: usize, tap: usize| {
                    let own = row_index.wrapping_add(if of_image { w } else { tap } as u32);
                    let pair = [argmax, indices::offset(ramp, own)];
                    if MAX { indices::where_equal::<T::Real, S>(simd, pair, gradients) } else { gradients }
                });
                if first_pair > 0 {
                    dx.set(0, share(windows(0), 0, 0)[0] + if is_first { T::Real::ZERO } else { dx.get(0) });
                }
                let (mut ow, mut w) = (0, first_pair);
                while w < w_axis.image {
                    dy.prefetch_l2(ow + PREFETCH_BYTES / size_of::<T>());
                    let (own, tap) = (windows(ow), usize::from(has_third));
                    let (first, mut second) = (share(own, w, tap), share(own, w + 1, tap + 1));
                    if has_third {
                        second += share(windows(ow + 1), w + 1, 0);
                    }
                    let ((low, high), dx) = (first.interleave(second), dx.part(w, 2 * width));
                    dx.store(simd, 0, if is_first { low } else { low + dx.load(simd, 0) });
                    dx.store(simd, width, if is_first { high } else { high + dx.load(simd, width) });
                    (ow, w) = (ow + width, w + 2 * width);
                }
                is_first = false;
            }
            if is_first {
                dx.fill(T::Real::ZERO);
            }
        }
    }
}
