//! Pooling with the channels innermost, one pixel of the output at a time. Overlapping windows meet in the caches,
//! so memory bounds it once a pixel has a few vectors.

use std::ops::Range;

use super::fold::Fold;
use super::{Call, Runs, Worker, indices, offset};
use crate::backend::cpu::memory::View;
use crate::backend::cpu::simd::*;
use crate::backend::cpu::staging::coordinates;
use crate::error::Result;
use crate::tensor::Layout;

const PREFETCH_ELEMENTS: usize = 1024;

fn pixels(layout: &Layout) -> [usize; 4] {
    [0, 2, 3, 4].map(|dim| layout.lens()[dim])
}

pub(super) fn forward<R: Real>(call: &Call<R>) -> Result<()> {
    let (problem, [deep, high, wide]) = (call.problem, &call.problem.extents);
    let (lens, channels) = (pixels(&problem.pooled), problem.image.lens()[1]);
    call.share_out(lens.iter().product(), Runs { longest: channels, steps: [1; 2] }, [0; 3], &|steps, worker| {
        let mut fold = Fold::new(call, 1);
        for [n, od, oh, ow] in coordinates(steps, lens) {
            let at = [n, 0, od, oh, ow];
            fold.begin(worker.runs([offset(&call.pooled, at), offset(&call.indices, at)], channels), channels);
            let columns = wide.held_by(ow);
            let first_index = problem.index_term(2, ow, columns.start);
            for d in deep.held_by(od) {
                for h in high.held_by(oh) {
                    let row = offset(&call.image, [n, 0, d, h, columns.start]);
                    let index = problem.index_term(0, od, d).wrapping_add(problem.index_term(1, oh, h));
                    for w in 0..columns.len() {
                        fold.add(row + w * call.image[4], index.wrapping_add(first_index).wrapping_add(w as u32));
                    }
                }
            }
            let divisor = call.row_divisor(od, oh) * call.divisor(2, ow);
            fold.finish(Some(divisor));
        }
    })
}

pub(super) fn backward<T: Element>(call: &Call<T::Real>) -> Result<()> {
    let (lens, channels) = (pixels(&call.problem.image), call.problem.image.lens()[1]);
    call.share_out(
        lens.iter().product(),
        Runs { longest: channels, steps: [1; 2] },
        [0; 3],
        &|steps, worker| match call.problem.indices {
            Some(_) => dispatch!(simd => gather_gradients::<T, _, true>(simd, call, steps, worker)),
            None => dispatch!(simd => gather_gradients::<T, _, false>(simd, call, steps, worker)),
        },
    )
}

/// Each pixel adds up what the windows that hold it pass on.
#[inline(always)]
fn gather_gradients<T: Element, S: Simd, const MAX: bool>(
    simd: S,
    call: &Call<T::Real>,
    steps: Range<usize>,
    worker: &mut Worker<T::Real>,
) {
    let (problem, [deep, high, wide]) = (call.problem, call.problem.extents);
    let (dy, stored, channels) = (call.input().cast::<T>(), View::new(&call.args.indices), problem.image.lens()[1]);
    let (size, zero) = (problem.indices.map_or(0, |indices| indices.size), T::Real::ZERO.splat(simd));
    for [n, d, h, w] in coordinates(steps, pixels(&problem.image)) {
        let dx = worker.values.run(offset(&call.image, [n, 0, d, h, w]), channels);
        let (columns, mut continues) = (wide.holding(w), false);
        for od in deep.holding(d) {
            for oh in high.holding(h) {
                let (row, index_row) =
                    (offset(&call.pooled, [n, 0, od, oh, 0]), offset(&call.indices, [n, 0, od, oh, 0]));
                let row_index = problem.index_term(0, od, d).wrapping_add(problem.index_term(1, oh, h));
                let row_divisor = call.row_divisor(od, oh);
                for ow in columns.clone() {
                    let dy = dy.part(row + ow * call.pooled[4], channels);
                    let stored = stored.part((index_row + ow * call.indices[4]) * size, channels * size);
                    let own = indices::splat::<T::Real, S>(simd, row_index.wrapping_add(problem.index_term(2, ow, w)));
                    let weight = T::Real::ONE / (row_divisor * call.divisor(2, ow));
                    for_each_vector!(at, count in channels, lanes::<T, S>() => {
                        dy.prefetch_far(at + PREFETCH_ELEMENTS);
                        let gradient = dy.load_first(simd, at, count);
                        let share = if MAX {
                            let winners = indices::load::<T::Real, S>(simd, stored, size, at, count);
                            indices::where_equal::<T::Real, S>(simd, [winners, own], gradient)
                        } else {
                            gradient * weight
                        };
                        dx.store(simd, at, if continues { dx.load(simd, at) + share } else { share });
                    });
                    stored.prefetch_far(PREFETCH_ELEMENTS * size);
                    continues = true;
                }
            }
        }
        if !continues {
            (0..channels).step_by(lanes::<T, S>()).for_each(|at| dx.store(simd, at, zero));
        }
    }
}
