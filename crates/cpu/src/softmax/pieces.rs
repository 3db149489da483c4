//! Softmax over sets of any size and layout, in two passes that threads share piece by piece. The first finds each
//! piece's maximum and sum, these are merged for each set as in online softmax, and the second writes the results.

use anyroc_core::error::Result;
use anyroc_core::ops::softmax::{Function, Softmax, SoftmaxArgs};
use anyroc_core::solver::Plan;

use super::tile::{Kernels, MAX_RUN, NextTile, Tile};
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
    set_pieces: usize,
}

pub fn plan<R: Real>(problem: &Softmax) -> Plan<Softmax> {
    let (kernels, set_pieces) = (Kernels::new(problem.function, false), problem.row.elements().div_ceil(PIECE));
    let pieces = Pieces::<R> { problem: problem.clone(), kernels, set_pieces };
    Box::new(move |_, args| pieces.run(args))
}

impl<R: Real> Pieces<R> {
    fn run(&self, args: &SoftmaxArgs) -> Result<()> {
        let (problem, threads) = (&self.problem, threads::<R>(&self.problem));
        let (count, step) = (problem.rows.elements() * self.set_pieces, problem.row.axes()[0].strides[0]);
        let lens = [writer_len(MAX_RUN), PIECE, PIECE + SLACK, SLACK, SLACK].map(padded);
        let (mut scratch, mut statistics) =
            (Scratch::new(threads, lens.iter().sum())?, Scratch::<[R; 2]>::new(1, count)?);
        let (parts, statistics) = (scratch.parts(), statistics.view());

        pool::parallel_for(threads, count, |numbers, thread| {
            let [_, buffers @ ..] = parts(thread).split(lens);
            for number in numbers {
                let tile = self.load(args, number, buffers);
                (self.kernels.maxima)(&tile);
                (self.kernels.totals)(&tile);
                statistics.set(number, [tile.maxima.get(0), tile.totals.get(0)]);
            }
        });
        for first in (0..count).step_by(self.set_pieces) {
            self.merge(statistics.part(first, self.set_pieces));
        }
        pool::parallel_for(threads, count, |numbers, thread| {
            let [buffer, buffers @ ..] = parts(thread).split(lens);
            let mut writer = writer(args, problem.data_type, step, buffer);
            for number in numbers {
                let (tile, [maximum, total]) = (self.load(args, number, buffers), statistics.get(number));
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
        let Softmax { row: members, rows: sets, .. } = &self.problem;
        let (set, start) = (sets.offsets(number / self.set_pieces), number % self.set_pieces * PIECE);
        inner_runs(members, start..members.elements().min(start + PIECE))
            .map(move |(run, offsets)| (run.start - start, run.len(), std::array::from_fn(|at| set[at] + offsets[at])))
    }

    /// One piece, as a tile of one row.
    fn load<'a>(&self, args: &'a SoftmaxArgs, number: usize, buffers: [ViewMut<'a, R>; 4]) -> Tile<'a, R> {
        let ([first, second, maxima, totals], size) = (buffers, self.problem.data_type.size());
        let inputs = [*first, *second];
        let next = [NextTile { values: *first.cast(), pitch: 0 }; 2];
        let totals64 = ViewMut::of(&mut []);
        let mut tile = Tile { rows: 1, len: 0, inputs, terms: second, maxima, totals, totals64, next, size };
        for (at, len, offsets) in self.runs(number) {
            for (input, buffer) in [first, second].into_iter().enumerate().take(self.problem.function.input_count()) {
                let (from, offset) = (View::new(&args.inputs[input]), offsets[input + 1]);
                let stride = self.problem.row.axes()[0].strides[input + 1];
                Source::of(from, self.problem.data_type).load(offset, stride, buffer.part(at, len));
                tile.next[input].values = from.skip(from.len().min((offset + len) * size));
            }
            tile.len += len;
        }
        tile
    }

    /// Gives every piece of a set the maximum and the total of them all.
    fn merge(&self, statistics: ViewMut<[R; 2]>) {
        let each = || (0..statistics.len()).map(|at| statistics.get(at).map(R::to_f64));
        let max = each().map(|[maximum, _]| maximum).fold(f64::MIN, f64::max);
        let weight = |maximum: f64| if self.problem.function.is_gradient() { 1.0 } else { (maximum - max).exp() };
        let total = each().map(|[maximum, total]| total * weight(maximum)).sum();
        statistics.fill([max, total].map(R::from_f64));
    }
}
