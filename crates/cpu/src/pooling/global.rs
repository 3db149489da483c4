//! Global pooling of dense planes: forward reduces each plane to one number, and backward broadcasts one over it.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::pooling::{Extent, Mode, Pooling};
use anyroc_core::tensor::Layout;

use super::{Call, PREFETCH_BYTES, Worker, indices, real};
use crate::index::segments;
use crate::memory::View;
use crate::simd::*;

/// Partial sums restart after this many elements, which keeps them accurate. Gradients are written in such pieces.
const PIECE: usize = 512;

/// A sum moves into f64 after this many elements.
const BLOCK: usize = PIECE * MAX_F32_TERMS / 2;

pub fn check(problem: &Pooling) -> Result<()> {
    let (lens, strides) = (problem.image.lens(), problem.image.strides());
    let plane = Layout::new(&lens[2..], &strides[2..])?;
    ensure!(problem.extents.iter().all(Extent::is_whole), Unsupported, "the window is not the whole image");
    ensure!(plane.is_packed() && plane.elements() > 1, Unsupported, "a channel's plane is not contiguous");
    Ok(())
}

/// The elements of one channel of one image.
fn plane_len<R>(call: &Call<R>) -> usize {
    call.problem.extents.iter().map(|extent| extent.image).product()
}

pub fn run<T: Element>(call: &Call<T::Real>) -> Result<()> {
    let lens = [0, 1].map(|dim| call.problem.image.lens()[dim]);
    let steps = if call.problem.backward { [1; 2] } else { [call.pooled[1], call.indices[1]] };
    call.parallel_for(lens[0] * lens[1], (PIECE, steps), [PIECE, 0, 0], &|steps, worker| {
        for ([n, _], channels) in segments(steps, lens) {
            for c in channels.clone().step_by(PIECE) {
                let (at, count) = (call.offsets([n, c, 0, 0, 0]), PIECE.min(channels.end - c));
                match (call.problem.backward, call.problem.mode) {
                    (true, _) => dispatch!(simd => scatter(simd, call, at, count, worker)),
                    (_, Mode::Max) => dispatch!(simd => reduce::<T, _, true>(simd, call, at, count, worker)),
                    _ => dispatch!(simd => reduce::<T, _, false>(simd, call, at, count, worker)),
                }
            }
        }
    })
}

/// Takes `count` channels, from these offsets in the image, the pooled tensor and the indices on.
#[inline(always)]
fn reduce<T: Element, S: Simd, const MAX: bool>(
    simd: S,
    call: &Call<T::Real>,
    [image_at, pooled_at, index_at]: [usize; 3],
    count: usize,
    worker: &mut Worker<T::Real>,
) {
    let len = plane_len(call);
    let (x, identity) = (call.input().cast::<T>(), T::Real::from_f64(call.problem.identity()));
    let ([values, argmax], pitch) = (worker.runs([pooled_at, index_at], count), call.image[1]);
    for c in 0..count {
        let plane = x.part(image_at + c * pitch, len);
        let result = if MAX {
            reduce_run::<T, S, true>(simd, plane, identity).reduce_max()
        } else if len <= BLOCK {
            reduce_run::<T, S, false>(simd, plane, identity).reduce_sum() / real::<T::Real>(len)
        } else {
            T::Real::from_f64(long_sum(plane) / len as f64)
        };
        values.set(c, result);
        if MAX && call.problem.indices.is_some() {
            indices::set(argmax, c, if result > identity { position(simd, plane, result) as u32 } else { 0 });
        }
    }
}

#[inline(always)]
fn scatter<R: Real, S: Simd>(simd: S, call: &Call<R>, at: [usize; 3], count: usize, worker: &mut Worker<R>) {
    let ([image_at, pooled_at, index_at], stored, plane) = (at, View::new(&call.args.indices), plane_len(call));
    let dy = call.source().view(pooled_at, call.pooled[1], worker.buffers[0].part(0, count));
    let (size, weight) = (call.problem.indices.map(|indices| indices.size), R::ONE / real::<R>(plane));
    for c in 0..count {
        let best_index = size.map(|size| indices::read_one(stored, size, index_at + c * call.indices[1]) as usize);
        let (share, mut start) = (if best_index.is_some() { R::ZERO } else { dy.get(c) * weight }.splat(simd), 0);
        while start < plane {
            let len = PIECE.min(plane - start);
            let dx = worker.values.run(image_at + c * call.image[1] + start, len);
            for_each_vector!(at, _count in len, lanes::<R, S>() => dx.store(simd, at, share));
            if let Some(best_index) = best_index.filter(|best_index| (start..start + len).contains(best_index)) {
                dx.set(best_index - start, dy.get(c));
            }
            start += len;
        }
    }
}

/// The maximum or the sum in each lane.
#[inline(always)]
fn reduce_run<T: Element, S: Simd, const MAX: bool>(simd: S, run: View<T>, identity: T::Real) -> Vector<T::Real, S> {
    let (mut rest, mut result) = (run, identity.splat(simd));
    while !rest.is_empty() {
        let (piece, mut partial) = (rest.part(0, PIECE.min(rest.len())), identity.splat(simd));
        for_each_vector!(at, count in piece.len(), lanes::<T, S>() => {
            piece.prefetch_l2(at + PREFETCH_BYTES / size_of::<T>());
            let is_whole = count == lanes::<T, S>();
            let next = if is_whole { piece.load(simd, at) } else { piece.load_first(simd, at, count) };
            partial = if MAX { partial.at_least(next.first_or(count, partial)) } else { partial + next };
        });
        (result, rest) = (if MAX { result.at_least(partial) } else { result + partial }, rest.skip(piece.len()));
    }
    result
}

#[inline(never)]
fn long_sum<T: Element>(run: View<T>) -> f64 {
    let blocks = (0..run.len()).step_by(BLOCK).map(|start| run.part(start, BLOCK.min(run.len() - start)));
    blocks
        .map(|block| dispatch!(simd => reduce_run::<T, _, false>(simd, block, T::Real::ZERO).reduce_sum()).to_f64())
        .sum()
}

/// Where a value first occurs in a run that has it. The zeros of a short vector come after all of its elements.
#[inline(always)]
fn position<T: Element, S: Simd>(simd: S, run: View<T>, value: T::Real) -> usize {
    for at in (0..run.len()).step_by(lanes::<T, S>()) {
        let matches = run.load_first(simd, at, run.len() - at).simd_eq(value).to_bitmask();
        if matches != 0 {
            return at + matches.trailing_zeros() as usize;
        }
    }
    0
}
