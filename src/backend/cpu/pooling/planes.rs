//! Global pooling of dense planes: each is one run, which becomes one number or comes from one.

use std::ops::Range;

use super::{Call, Runs, Worker, indices, real};
use crate::backend::cpu::memory::View;
use crate::backend::cpu::simd::*;
use crate::backend::cpu::staging::coordinates;
use crate::ensure;
use crate::error::Result;
use crate::ops::pooling::{Extent, Mode, Pooling};
use crate::tensor::Layout;

const PREFETCH_BYTES: usize = 4096;

/// Sums start afresh after this many elements, which keeps them accurate, and gradients leave in such pieces.
const PIECE: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Nest {
    /// The samples and the channels.
    lens: [usize; 2],
    plane: usize,
}

impl Nest {
    pub fn new(problem: &Pooling) -> Result<Self> {
        let (lens, strides) = (problem.image.lens(), problem.image.strides());
        let plane = Layout::new(&lens[2..], &strides[2..])?;
        ensure!(problem.extents.iter().all(Extent::is_whole), Unsupported, "the window is not the whole image");
        ensure!(plane.is_packed() && plane.elements() > 1, Unsupported, "a channel's positions are not one run");
        Ok(Self { lens: [lens[0], lens[1]], plane: plane.elements() })
    }

    pub fn run<T: Element>(self, call: &Call<T::Real>) -> Result<()> {
        let count = self.lens[0] * self.lens[1];
        if call.problem.backward {
            let work =
                |steps, worker: &mut Worker<T::Real>| dispatch!(simd => self.spread::<T, _>(simd, call, steps, worker));
            return call.share_out(count, Runs { longest: PIECE, steps: [1; 2] }, [0; 3], &work);
        }
        let work =
            |steps, worker: &mut Worker<T::Real>| dispatch!(simd => self.reduce::<T, _>(simd, call, steps, worker));
        call.share_out(count, Runs { longest: 1, steps: [1; 2] }, [0; 3], &work)
    }

    /// Each plane's offset in the image, in the pooled tensor and in the indices.
    #[inline(always)]
    fn offsets<R>(self, call: &Call<R>, steps: Range<usize>) -> impl Iterator<Item = [usize; 3]> {
        let strides = [call.image, call.pooled, call.indices];
        coordinates(steps, self.lens).map(move |[n, c]| strides.map(|strides| n * strides[0] + c * strides[1]))
    }

    #[inline(always)]
    fn reduce<T: Element, S: Simd>(
        self,
        simd: S,
        call: &Call<T::Real>,
        steps: Range<usize>,
        worker: &mut Worker<T::Real>,
    ) {
        let (identity, is_max) = (T::Real::from_f64(call.problem.identity()), call.problem.mode == Mode::Max);
        for [image_at, pooled_at, index_at] in self.offsets(call, steps) {
            let (plane, mut result) = (call.input().cast::<T>().part(image_at, self.plane), identity.splat(simd));
            for start in (0..self.plane).step_by(PIECE) {
                let (piece, mut partial) = (plane.part(start, PIECE.min(self.plane - start)), identity.splat(simd));
                for_each_vector!(at, count in piece.len(), lanes::<T, S>() => {
                    piece.prefetch_far(at + PREFETCH_BYTES / size_of::<T>());
                    let next = piece.load_first(simd, at, count);
                    partial = if is_max { partial.at_least(next.first_or(count, partial)) } else { partial + next };
                });
                result = if is_max { result.at_least(partial) } else { result + partial };
            }
            let result = if is_max { result.reduce_max() } else { result.reduce_sum() / real::<T::Real>(self.plane) };
            worker.values.run(pooled_at, 1).set(0, result);
            if let Some(writer) = &mut worker.indices {
                let winner = if result > identity { position(simd, plane, result) } else { 0 };
                indices::set(writer.run(index_at, 1), 0, winner as u32);
            }
        }
    }

    #[inline(always)]
    fn spread<T: Element, S: Simd>(
        self,
        simd: S,
        call: &Call<T::Real>,
        steps: Range<usize>,
        worker: &mut Worker<T::Real>,
    ) {
        let (dy, stored) = (call.input().cast::<T>(), View::new(&call.args.indices));
        for [image_at, pooled_at, index_at] in self.offsets(call, steps) {
            let gradient = dy.load_first(simd, pooled_at, 1)[0];
            let winner = call.problem.indices.map(|at| indices::read_one(stored, at.size, index_at) as usize);
            let share =
                if winner.is_some() { T::Real::ZERO } else { gradient / real::<T::Real>(self.plane) }.splat(simd);
            for start in (0..self.plane).step_by(PIECE) {
                let len = PIECE.min(self.plane - start);
                let dx = worker.values.run(image_at + start, len);
                for at in (0..len).step_by(lanes::<T, S>()) {
                    dx.store(simd, at, share);
                }
                if let Some(winner) = winner.filter(|winner| (start..start + len).contains(winner)) {
                    dx.set(winner - start, gradient);
                }
            }
        }
    }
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
