//! Channels-last pooling, one output pixel at a time. Overlapping windows hit in the caches, so it is bandwidth-bound
//! once a pixel has a few vectors.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::tensor::Layout;

use super::window::{UNROLLED, WindowReducer};
use super::{Call, Worker, indices};
use crate::index::segments;
use crate::memory::{View, ViewMut};
use crate::simd::*;

const PREFETCH_ELEMENTS: usize = 1024;

fn pixels(layout: &Layout) -> [usize; 4] {
    [0, 2, 3, 4].map(|dim| layout.lens()[dim])
}

pub fn forward<R: Real>(call: &Call<R>) -> Result<()> {
    let (problem, [d_axis, h_axis, w_axis]) = (call.problem, &call.problem.extents);
    let (lens, channels) = (pixels(&problem.pooled), problem.image.lens()[1]);
    let [_, index_step, _] = problem.indices.map_or([0; 3], |indices| indices.steps);
    call.parallel_for(lens.iter().product(), (channels, [1; 2]), [0; 3], &|steps, worker| {
        let mut reducer = WindowReducer::new(call, 1);
        for ([n, od, oh, _], pooled_columns) in segments(steps, lens) {
            let ([_, pooled_at, index_at], slices, rows) =
                (call.offsets([n, 0, od, oh, 0]), d_axis.window_range(od), h_axis.window_range(oh));
            let (top, top_index) =
                (n * call.image[0] + rows.start * call.image[3], problem.index_term(1, oh, rows.start));
            let row_divisor = call.row_divisor(od, oh);
            for ow in pooled_columns {
                let at = [pooled_at + ow * call.pooled[4], index_at + ow * call.indices[4]];
                reducer.begin(worker.runs(at, channels), channels);
                let columns = w_axis.window_range(ow);
                let corner_index = top_index.wrapping_add(problem.index_term(2, ow, columns.start));
                for d in slices.clone() {
                    let mut row = top + d * call.image[2] + columns.start * call.image[4];
                    let mut index = corner_index.wrapping_add(problem.index_term(0, od, d));
                    for _ in rows.clone() {
                        for w in 0..columns.len() {
                            reducer.add(row + w * call.image[4], index.wrapping_add(w as u32));
                        }
                        (row, index) = (row + call.image[3], index.wrapping_add(index_step));
                    }
                }
                reducer.finish(Some(row_divisor * call.divisor(2, ow)));
            }
        }
    })
}

pub fn backward<T: Element>(call: &Call<T::Real>) -> Result<()> {
    let (lens, channels) = (pixels(&call.problem.image), call.problem.image.lens()[1]);
    let runs = (channels.max(BLOCK_LEN), [1; 2]);
    call.parallel_for(lens.iter().product(), runs, [0; 3], &|steps, worker| match call.problem.indices {
        Some(_) => dispatch!(simd => scatter_gradients::<T, _, true>(simd, call, steps, worker)),
        None => dispatch!(simd => scatter_gradients::<T, _, false>(simd, call, steps, worker)),
    })
}

/// The elements in a block of adjacent pixels of `dx`, which is accumulated in L1.
const BLOCK_LEN: usize = 2048;

/// Each window that overlaps a block of pixels is loaded once, and adds its gradient to them.
#[inline(always)]
fn scatter_gradients<T: Element, S: Simd, const MAX: bool>(
    simd: S,
    call: &Call<T::Real>,
    steps: Range<usize>,
    worker: &mut Worker<T::Real>,
) {
    let (problem, [d_axis, h_axis, w_axis], width) = (call.problem, call.problem.extents, lanes::<T, S>());
    let (dy, stored, channels) = (call.input().cast::<T>(), View::new(&call.args.indices), problem.image.lens()[1]);
    let size = problem.indices.map_or(0, |indices| indices.size);
    let block_pixels = if call.image[4] == channels { (BLOCK_LEN / channels).max(1) } else { 1 };
    for ([n, d, h, _], columns) in segments(steps, pixels(&problem.image)) {
        let ([image_at, ..], slices, rows) =
            (call.offsets([n, 0, d, h, 0]), d_axis.windows_covering(d), h_axis.windows_covering(h));
        for start in columns.clone().step_by(block_pixels) {
            let end = columns.end.min(start + block_pixels);
            let dx = worker.values.run(image_at + start * call.image[4], (end - start) * channels);
            for at in (0..(end - start) * channels).step_by(width) {
                dx.store(simd, at, T::Real::ZERO.splat(simd));
            }
            for (od, oh) in slices.clone().flat_map(|od| rows.clone().map(move |oh| (od, oh))) {
                let ([_, pooled_at, index_at], row_divisor) =
                    (call.offsets([n, 0, od, oh, 0]), call.row_divisor(od, oh));
                let row_index = problem.index_term(0, od, d).wrapping_add(problem.index_term(1, oh, h));
                for ow in w_axis.windows_covering(start).start..w_axis.windows_covering(end - 1).end {
                    let held = w_axis.window_range(ow);
                    let held = held.start.max(start)..held.end.min(end);
                    let window = Window {
                        dy: dy.part(pooled_at + ow * call.pooled[4], channels),
                        stored: stored.part((index_at + ow * call.indices[4]) * size, channels * size),
                        size,
                        weight: if MAX { T::Real::ONE } else { T::Real::ONE / (row_divisor * call.divisor(2, ow)) },
                        dx: dx.skip((held.start - start) * channels),
                        pixels: held.len(),
                        first_index: row_index.wrapping_add(problem.index_term(2, ow, held.start)),
                    };
                    let unrolled = channels - channels % (UNROLLED * width);
                    for at in (0..unrolled).step_by(UNROLLED * width) {
                        window.scatter::<S, MAX, UNROLLED>(simd, at, width);
                    }
                    for at in (unrolled..channels).step_by(width) {
                        window.scatter::<S, MAX, 1>(simd, at, width.min(channels - at));
                    }
                }
            }
        }
    }
}

/// One pixel of `dy`, and the pixels of a block that are in its window.
struct Window<'a, T: Element> {
    dy: View<'a, T>,
    stored: View<'a, u8>,
    size: usize,
    weight: T::Real,
    dx: ViewMut<'a, T::Real>,
    pixels: usize,
    first_index: u32,
}

impl<T: Element> Window<'_, T> {
    /// `N` vectors of `count` channels each. A partial one adds zeros to the pixel that follows.
    #[inline(always)]
    fn scatter<S: Simd, const MAX: bool, const N: usize>(&self, simd: S, at: usize, count: usize) {
        let (width, zero) = (lanes::<T, S>(), T::Real::ZERO.splat(simd));
        let (dy, mut gradients, mut argmax) = (self.dy.part(at, N * count), [zero; N], [zero; N]);
        self.stored.prefetch_l2((at + PREFETCH_ELEMENTS) * self.size);
        for vector in 0..N {
            dy.prefetch_l2(vector * width + PREFETCH_ELEMENTS);
            let loaded = if N > 1 { dy.load(simd, vector * width) } else { dy.load_first(simd, 0, count) };
            gradients[vector] = if MAX { loaded } else { loaded * self.weight };
            if MAX {
                argmax[vector] = indices::load::<T::Real, S>(simd, self.stored, self.size, at + vector * width, count);
            }
        }
        for pixel in 0..self.pixels {
            let dx = self.dx.part(pixel * self.dy.len() + at, N * width);
            let own = indices::splat::<T::Real, S>(simd, self.first_index.wrapping_add(pixel as u32));
            for (vector, (gradient, best_index)) in gradients.into_iter().zip(argmax).enumerate() {
                let share =
                    if MAX { indices::where_equal::<T::Real, S>(simd, [best_index, own], gradient) } else { gradient };
                dx.store(simd, vector * width, dx.load(simd, vector * width) + share);
            }
        }
    }
}
