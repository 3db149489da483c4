//! Softmax over sets of any size and layout, in two sweeps that threads share piece by piece. The first finds each
//! piece's maximum and total, these are merged for each set, and the second writes the results.

use anyroc_core::error::Result;
use anyroc_core::ops::softmax::{Function, Softmax, SoftmaxArgs};
use anyroc_core::solver::Plan;

use super::tile::{Ahead, Kernels, LONGEST_RUN, Tile};
use super::{threads, writer};
use crate::convert::{SLACK, Source, padded, writer_len};
use crate::index::inner_runs;
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

const PIECE: usize = 1024;

struct Pieces<R: Real> {
    problem: Softmax,

    kernels: Kernels<R>,
    pieces_a_set: usize,
}

pub fn plan<R: Real>(problem: &Softmax) -> Plan<Softmax> {
    let (kernels, pieces_a_set) = (Kernels::new(problem.function, false), problem.members.elements().div_ceil(PIECE));
    let pieces = Pieces::<R> { problem: problem.clone(), kernels, pieces_a_set };
    Box::new(move |_, args| pieces.run(args))
}

impl<R: Real> Pieces<R> {
    fn run(&self, args: &SoftmaxArgs) -> Result<()> {
        let (problem, threads) = (&self.problem, threads::<R>(&self.problem));
        let (count, step) = (problem.sets.elements() * self.pieces_a_set, problem.members.axes()[0].strides[0]);
        let lens = [writer_len(LONGEST_RUN), PIECE, PIECE + SLACK, SLACK, SLACK].map(padded);
        let (mut scratch, mut figures) = (Scratch::new(threads, lens.iter().sum())?, Scratch::<[R; 2]>::new(1, count)?);
        let (parts, figures) = (scratch.parts(), figures.view());

        pool::parallel_for(threads, count, |numbers, thread| {
            let [_, buffers @ ..] = parts(thread).split(lens);
            for number in numbers {
                let tile = self.load(args, number, buffers);
                (self.kernels.maxima)(&tile);
                (self.kernels.totals)(&tile);
                figures.set(number, [tile.maxima.get(0), tile.totals.get(0)]);
            }
        });
        for first in (0..count).step_by(self.pieces_a_set) {
            self.merge(figures.part(first, self.pieces_a_set));
        }
        pool::parallel_for(threads, count, |numbers, thread| {
            let [buffer, buffers @ ..] = parts(thread).split(lens);
            let mut writer = writer(args, problem.data_type, step, buffer);
            for number in numbers {
                let (tile, [maximum, total]) = (self.load(args, number, buffers), figures.get(number));
                tile.maxima.set(0, maximum);
                if problem.function == Function::Softmax {
                    (self.kernels.totals)(&tile);
                }
                for (at, len, offsets) in self.runs(number) {
                    let inputs = tile.inputs.map(|input| input.skip(at));
                    tile.totals.set(0, total);
                    let run = Tile { len, inputs, terms: tile.terms.skip(at), ..tile };
                    (self.kernels.results)(&run, &mut writer, [offsets[0], 0, step]);
                }
            }
        });
        Ok(())
    }

    /// The evenly spaced parts of a piece: where each starts within it, its length, and its offset in each layout.
    fn runs(&self, number: usize) -> impl Iterator<Item = (usize, usize, [usize; 3])> {
        let Softmax { members, sets, .. } = &self.problem;
        let (set, start) = (sets.offsets(number / self.pieces_a_set), number % self.pieces_a_set * PIECE);
        inner_runs(members, start..members.elements().min(start + PIECE))
            .map(move |(run, offsets)| (run.start - start, run.len(), std::array::from_fn(|at| set[at] + offsets[at])))
    }

    /// One piece, as a tile of one row.
    fn load<'a>(&self, args: &'a SoftmaxArgs, number: usize, buffers: [ViewMut<'a, R>; 4]) -> Tile<'a, R> {
        let ([first, second, maxima, totals], size) = (buffers, self.problem.data_type.size());
        let inputs = [*first, *second];
        let ahead = [Ahead { values: *first.cast(), pitch: 0 }; 2];
        let carried = ViewMut::of(&mut []);
        let mut tile = Tile { rows: 1, len: 0, inputs, terms: second, maxima, totals, carried, ahead, size };
        for (at, len, offsets) in self.runs(number) {
            for (input, buffer) in [first, second].into_iter().enumerate().take(self.problem.function.input_count()) {
                let (from, offset) = (View::new(&args.inputs[input]), offsets[input + 1]);
                let stride = self.problem.members.axes()[0].strides[input + 1];
                Source::of(from, self.problem.data_type).load(offset, stride, buffer.part(at, len));
                tile.ahead[input].values = from.skip(from.len().min((offset + len) * size));
            }
            tile.len += len;
        }
        tile
    }

    /// Gives every piece of a set the maximum and the total of them all.
    fn merge(&self, figures: ViewMut<[R; 2]>) {
        let each = || (0..figures.len()).map(|at| figures.get(at).map(R::to_f64));
        let highest = each().map(|[maximum, _]| maximum).fold(f64::MIN, f64::max);
        let weight = |maximum: f64| if self.problem.function.is_gradient() { 1.0 } else { (maximum - highest).exp() };
        let total = each().map(|[maximum, total]| total * weight(maximum)).sum();
        figures.fill([highest, total].map(R::from_f64));
    }
}
