//! Local response normalisation, a piece of the innermost dimension at a time.
//!
//! The terms of the outer dimensions' windows are summed into a zero-padded buffer, and the innermost dimension's
//! window then slides along that. `pow` bounds the speed, except for the usual β of ¾, which takes two square roots.

use anyroc_core::error::Result;
use anyroc_core::ops::lrn::{Lrn, LrnArgs};
use anyroc_core::solver::Solver;
use anyroc_core::tensor::DataType;

use crate::convert::{SLACK, Sink, Source, UNSCALED, Writer, padded, writer_len};
use crate::index::coordinates;
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const LINES: Solver<Cpu, Lrn> = Solver::exact("cpu-lrn", |_, task| {
    let problem = task.problem.clone();
    with_real!(if task.has_long_sums() { DataType::F64 } else { task.data_type }, R => {
        Ok(Box::new(move |_, args| Call { problem: &problem, args }.run::<R>()))
    })
});

const PIECE: usize = 1024;

/// An element costs about as much as moving this many.
const COST: usize = 8;

/// The layouts, as the problem numbers them.
const OUTPUT: usize = 0;
const X: usize = 1;
const Y: usize = 2;
const DY: usize = 3;
const SCALES: usize = 4;

struct Call<'a> {
    problem: &'a Lrn,
    args: &'a LrnArgs,
}

/// A position in each dimension, innermost first.
type Position = [usize; 5];

impl Call<'_> {
    fn run<R: Real>(&self) -> Result<()> {
        let (&Self { problem, args }, inner) = (self, self.problem.dimensions[0]);
        let threads = pool::threads_for_bytes(problem.elements() * size_of::<R>() * COST);
        let widest = PIECE + inner.reach[0] + inner.reach[1] + SLACK;
        let buffer_lens = [writer_len(PIECE), writer_len(PIECE), widest, widest, widest, widest].map(padded);
        let mut scratch = Scratch::<R>::new(threads, buffer_lens.iter().sum())?;
        let parts = scratch.parts();
        let mut lens = problem.dimensions.map(|dimension| dimension.axis.len);
        lens[0] = lens[0].div_ceil(PIECE);
        lens.reverse();
        let sink = Sink::new(&args.output, problem.data_type, [args.alpha, args.beta]);
        let scale_sink = Sink::new(&args.kept_scales, problem.data_type, UNSCALED);
        pool::parallel_for(threads, lens.iter().product(), |steps, thread| {
            let [output, scales, buffers @ ..] = parts(thread).split(buffer_lens);
            let mut output = Writer::new(sink, inner.axis.strides[OUTPUT], &[], output);
            let mut scales = Writer::new(scale_sink, inner.axis.strides[SCALES], &[], scales);
            for mut at in coordinates(steps, lens) {
                at.reverse();
                at[0] *= PIECE;
                let len = PIECE.min(inner.axis.len - at[0]);
                let results = output.run(self.offset(OUTPUT, at), len);
                let kept = problem.keeps_scales.then(|| scales.run(self.offset(SCALES, at), len));
                dispatch!(simd => {
                    self.sum_neighbours(simd, at, len, buffers);
                    self.finish(simd, at, len, buffers, (results, kept));
                });
            }
        });
        Ok(())
    }

    fn offset(&self, which: usize, at: Position) -> usize {
        self.problem.dimensions.iter().zip(at).map(|(dimension, at)| at * dimension.axis.strides[which]).sum()
    }

    fn load<'b, R: Real>(&'b self, which: usize, at: Position, len: usize, buffer: ViewMut<'b, R>) -> View<'b, R> {
        let from = Source::new(&self.args.inputs[which - X], self.problem.data_type);
        from.view(self.offset(which, at), self.problem.dimensions[0].axis.strides[which], buffer.part(0, len))
    }

    /// Leaves in `line` the sums over the outer dimensions' windows, as far around the piece as its windows reach.
    #[inline(always)]
    fn sum_neighbours<R: Real, S: Simd>(&self, simd: S, at: Position, len: usize, buffers: [ViewMut<R>; 4]) {
        let [line, buffers @ ..] = buffers;
        let dimensions = &self.problem.dimensions;
        let mut around: [_; 5] = std::array::from_fn(|dim| dimensions[dim].around(at[dim]));
        let (first, [behind, ahead]) = (around[0].start, dimensions[0].reach);
        let reached = dimensions[0].around(at[0] + len - 1).end - first;
        around[0] = first..first + 1;
        line.part(0, behind + len + ahead + SLACK).fill(R::ZERO);
        let (sums, lens) = (line.skip(first + behind - at[0]), around.each_ref().map(|range| range.len()));
        for step in coordinates(0..lens.iter().product(), lens) {
            let neighbour = std::array::from_fn(|dim| around[dim].start + step[dim]);
            if self.problem.backward {
                let [dy, y, scale] =
                    [(DY, 0), (Y, 1), (SCALES, 2)].map(|(which, at)| self.load(which, neighbour, reached, buffers[at]));
                for_each_vector!(at, count in reached, lanes::<R, S>() => {
                    let product = dy.load_first(simd, at, count) * y.load_first(simd, at, count);
                    let term = product / scale.load_first(simd, at, count);
                    sums.store_first(simd, at, count, sums.load(simd, at) + term);
                });
            } else {
                let x = self.load(X, neighbour, reached, buffers[0]);
                for_each_vector!(at, count in reached, lanes::<R, S>() => {
                    let x = x.load_first(simd, at, count);
                    sums.store(simd, at, x.mul_add(x, sums.load(simd, at)));
                });
            }
        }
    }

    #[inline(always)]
    fn finish<R: Real, S: Simd>(
        &self,
        simd: S,
        at: Position,
        len: usize,
        [line, buffers @ ..]: [ViewMut<R>; 4],
        (results, kept): (ViewMut<R>, Option<ViewMut<R>>),
    ) {
        let (problem, [behind, ahead]) = (self.problem, self.problem.dimensions[0].reach);
        let [_, beta, k] = self.args.coefficients.map(R::from_f64);
        let weight = R::from_f64(problem.weight(self.args.coefficients));
        let x = self.load(X, at, len, buffers[0]);
        let saved =
            problem.backward.then(|| [self.load(DY, at, len, buffers[1]), self.load(SCALES, at, len, buffers[2])]);
        for at in (0..len).step_by(lanes::<R, S>()) {
            let (x, mut sum) = (x.load_first(simd, at, len - at), line.load(simd, at));
            for shift in 1..=behind + ahead {
                sum += line.load(simd, at + shift);
            }
            let (scale, scaled, correction) = match saved {
                Some([dy, scale]) => {
                    (scale.load_first(simd, at, len - at), dy.load_first(simd, at, len - at), sum * weight * x)
                }
                None => (sum * weight + k, x, R::ZERO.splat(simd)),
            };
            if let Some(kept) = kept {
                kept.store(simd, at, scale);
            }
            let root = scale.sqrt();
            let result = if beta.to_f64() == 0.75 { scaled / (root * root.sqrt()) } else { scaled * scale.pow(-beta) };
            results.store(simd, at, result + correction);
        }
    }
}
