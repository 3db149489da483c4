//! Softmax. A set is the elements that are normalised together, its members. A tile of whole sets stays in the caches
//! through its passes, so memory is read once and written once. Sets that are too large for that, or whose members need
//! several loops, go piece by piece and are read twice.

mod pieces;
mod tile;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::softmax::{Softmax, SoftmaxArgs};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::{Axis, DataType, Walk};

use crate::convert::{SLACK, Sink, Source, Writer, padded, writer_len};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};
use tile::{Kernels, NextTile, Tile};

pub const TILES: Solver<Cpu, Softmax> =
    Solver::exact("cpu-softmax-tiles", |_, task| with_real!(task.data_type, R => plan_tiles::<R>(task)));

pub const PIECES: Solver<Cpu, Softmax> =
    Solver::exact("cpu-softmax-pieces", |_, task| with_real!(task.data_type, R => Ok(pieces::plan::<R>(task))));

/// The elements of a tile whose buffers fit L1, and of one that fits L2.
const SMALL_TILE: usize = 1 << 10;
const LARGE_TILE: usize = 1 << 17;

/// A tile of interleaved sets has rows this long if it can, since short runs waste memory bandwidth.
const LONG_ROW: usize = 512;

/// The exponential makes an element cost about as much as moving this many.
const COST: usize = 4;

fn threads<R>(problem: &Softmax) -> usize {
    pool::threads_for_bytes(problem.elements() * size_of::<R>() * COST)
}

fn writer<'a, R: Real>(args: &'a SoftmaxArgs, stored: DataType, step: usize, buffer: ViewMut<'a, R>) -> Writer<'a, R> {
    Writer::new(Sink::new(&args.output, stored, [args.alpha, args.beta]), step, &args.inputs, buffer)
}

struct Tiles<R: Real> {
    data_type: DataType,
    kernels: Kernels<R>,
    short: Option<tile::ShortKernel<R>>,
    inputs: usize,
    /// Whether a set is a column of the tile rather than a row.
    columns: bool,
    member: Axis<3>,
    set: Axis<3>,
    outer: Walk<3>,
    tile_sets: usize,
    threads: usize,
}

fn plan_tiles<R: Real>(problem: &Softmax) -> Result<Plan<Softmax>> {
    let (member, set, columns) = (problem.row.axes()[0], problem.rows.axes()[0], problem.rows_interleave());
    ensure!(problem.row.axes().len() == 1, Unsupported, "the members of a set are not evenly spaced");
    let tile_sets = match columns {
        true => (LARGE_TILE / 2 / member.len).clamp(SLACK, LONG_ROW) / SLACK * SLACK,
        false => (SMALL_TILE / member.len).max(1),
    };
    let tile_sets = tile_sets.min(set.len);
    ensure!(tile_sets * member.len <= 2 * LARGE_TILE, Unsupported, "sets of {} do not fit L2", member.len);
    let is_short = !columns && member.len <= tile::MAX_SHORT_ROW && set.strides[0] == member.len * member.strides[0];
    let tiles = Tiles::<R> {
        data_type: problem.data_type,
        kernels: Kernels::new(problem.function, columns),
        short: tile::short_kernel(problem.function).filter(|_| is_short),
        inputs: problem.function.input_count(),
        columns,
        member,
        set,
        outer: Walk::from_axes(problem.rows.axes()[1..].iter().copied()),
        tile_sets,
        threads: threads::<R>(problem),
    };
    Ok(Box::new(move |_, args| tiles.run(args)))
}

impl<R: Real> Tiles<R> {
    /// The rows of a tile of this many sets, and what runs along each.
    fn shape(&self, sets: usize) -> [Axis<3>; 2] {
        let set = Axis { len: sets, ..self.set };
        if self.columns { [self.member, set] } else { [set, self.member] }
    }

    fn run(&self, args: &SoftmaxArgs) -> Result<()> {
        let (elements, per_set) = (self.tile_sets * self.member.len + SLACK, self.tile_sets + SLACK);
        let lens = [writer_len(SMALL_TILE), elements, elements, per_set, per_set, 2 * per_set].map(padded);
        let mut scratch = Scratch::<R>::new(self.threads, lens.iter().sum())?;
        let (parts, along) = (scratch.parts(), self.set.len.div_ceil(self.tile_sets));
        let size = self.data_type.size();
        pool::parallel_for(self.threads, along * self.outer.elements(), |numbers, thread| {
            let [buffer, first, second, maxima, totals, totals64] = parts(thread).split(lens);
            let mut writer = writer(args, self.data_type, self.shape(0)[1].strides[0], buffer);
            for number in numbers {
                let (start, outer) = (number % along * self.tile_sets, self.outer.offsets(number / along));
                let offsets: [usize; 3] = std::array::from_fn(|which| outer[which] + start * self.set.strides[which]);
                let [rows, run] = self.shape(self.tile_sets.min(self.set.len - start));
                let inputs = [(1, first), (2, second)].map(|(which, buffer)| {
                    let buffer = buffer.part(0, rows.len * run.len);
                    if which > self.inputs {
                        return *buffer;
                    }
                    let from = Source::new(&args.inputs[which - 1], self.data_type);
                    let (pitch, step) = (rows.strides[which], run.strides[which]);
                    if pitch == run.len * step || rows.len == 1 {
                        return from.view(offsets[which], step, buffer);
                    }
                    for row in 0..rows.len {
                        from.load(offsets[which] + row * pitch, step, buffer.part(row * run.len, run.len));
                    }
                    *buffer
                });
                let next = [1, self.inputs].map(|which| {
                    let next = (offsets[which] + self.tile_sets * self.set.strides[which]) * size;
                    let from = View::new(&args.inputs[which - 1]);
                    NextTile { values: from.skip(next.min(from.len())), pitch: rows.strides[which] * size }
                });
                let totals64 = totals64.cast();
                let (len, terms) = (run.len, second);
                let tile = Tile { rows: rows.len, len, inputs, terms, maxima, totals, totals64, next, size };
                if let Some(kernel) = self.short {
                    kernel(&tile, writer.run(offsets[0], rows.len * run.len));
                    continue;
                }
                (self.kernels.maxima)(&tile);
                (self.kernels.totals)(&tile);
                (self.kernels.results)(&tile, &mut writer, [offsets[0], rows.strides[0], run.strides[0]]);
            }
        });
        Ok(())
    }
}
