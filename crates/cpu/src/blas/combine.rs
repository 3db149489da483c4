//! Elementwise BLAS (axpy, scal, copy, geam, dgmm), which is bandwidth-bound.
//!
//! A task is a tile of the output. Where every operand is dense, the tile is a long part of a column and is done in
//! place. A transposed input is first packed into L1.

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Combine, Formula, Operand, Structure};
use anyroc_core::solver::{Plan, Solver};

use super::matrix::{MatrixMut, MatrixView, factors, is_dense, runs_along_rows};
use super::number::{Number, with_number, with_runs};
use super::{batch, kernels};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::Element;
use crate::{Cpu, pool};

pub const TILES: Solver<Cpu, Combine> =
    Solver::exact("cpu-combine", |_, task| batch::plan(task, |task| Ok(with_number!(task, N => plan::<N>(task)))));

/// The size of a packed tile.
const TILE_BYTES: usize = 32 << 10;

struct Work {
    problem: Combine,
    threads: usize,
    /// The rows and columns of a tile.
    tile: [usize; 2],
    /// The length of the buffer that each of `a`, its transpose, `b` and `c` may need.
    buffer: usize,
    transposes: bool,
}

fn plan<N: Number>(problem: &Combine) -> Plan<Combine> {
    let mut problem = *problem;
    if runs_along_rows(&problem.outputs[0]) {
        problem.inputs = problem.inputs.map(Operand::transpose);
        problem.outputs = problem.outputs.map(Operand::transpose);
    }
    let ([a, b], [rows, columns]) = (problem.inputs, problem.outputs[0].sizes);
    let used = || problem.operands().filter(|operand| !operand.is_empty());
    let threads = pool::threads_for_bytes(rows.saturating_mul(columns).saturating_mul(used().count() * size_of::<N>()));
    let transposes = problem.kind == Formula::MirroredSum
        || (a.is_mirrored() && a != problem.outputs[0])
        || [a, b].iter().any(|input| input.is_general() && runs_along_rows(input));
    let is_plain = |operand: &Operand| is_dense::<N>(operand) && operand.is_general() && !operand.conjugated;
    let packed = TILE_BYTES / size_of::<N>();
    let (tile, buffer) = match () {
        () if transposes => ([rows.min(packed / 64), columns.min(64)], rows.min(packed / 64) * columns.min(64)),
        () if used().all(is_plain) && threads == 1 => ([rows, 1], 0),
        () if used().all(is_plain) => ([rows.div_ceil((8 * threads).div_ceil(columns)).next_multiple_of(64), 1], 0),
        () => ([rows.min(packed / 8), 1], rows.min(packed / 8)),
    };
    let work = Work { problem, threads, tile, buffer, transposes };
    Box::new(move |_, args| work.run::<N>(args))
}

/// An input within one tile.
struct Input<'a, N> {
    elements: &'a MatrixView<'a>,
    buffer: ViewMut<'a, N>,
    /// The tile's first row, first column and pitch in `buffer`, if it is packed.
    packed: Option<[usize; 3]>,
}

impl<'a, N: Number> Input<'a, N> {
    /// An input stored like the output may be the output, whose other triangle another thread is writing.
    fn pack(&mut self, output: &Operand, rows: &Range<usize>, columns: &Range<usize>) {
        let map = &self.elements.map;
        if !map.is_empty() && ((map.is_mirrored() && map != output) || runs_along_rows(map)) {
            self.elements.read_block(rows.clone(), columns.clone(), self.buffer, rows.len());
            self.packed = Some([rows.start, columns.start, rows.len()]);
        }
    }

    #[inline]
    fn read(&self, rows: &Range<usize>, column: usize) -> View<'a, N> {
        match self.packed {
            Some([top, left, pitch]) => *self.buffer.part((column - left) * pitch + rows.start - top, rows.len()),
            None => self.elements.read(rows.clone(), column, self.buffer),
        }
    }
}

impl Work {
    fn run<N: Number>(&self, args: &Args<2, 1>) -> Result<()> {
        let Combine { kind, inputs, outputs: [c], scalars } = self.problem;
        let [alpha, beta] = factors::<N>(&scalars, [args.alpha, args.beta]);
        let is_sum = matches!(kind, Formula::Sum | Formula::MirroredSum);
        let keeps_b = is_sum && (alpha, beta) == (N::ZERO, N::ONE);
        // Only the stored part of `b` is read, so it need not be mirrored.
        let as_stored = |map: Operand| {
            if keeps_b || map.structure == Structure::Symmetric {
                Operand { structure: Structure::Zero, ..map }
            } else {
                map
            }
        };
        if keeps_b && inputs[1] == c && args.inputs[1].address() == args.outputs[0].address() {
            return Ok(());
        }
        let (a, b) =
            (MatrixView::new(inputs[0], &args.inputs[0]), MatrixView::new(as_stored(inputs[1]), &args.inputs[1]));
        let mirror = a.transpose().conjugate_if(c.structure == Structure::Hermitian);
        let (mirror_alpha, c) =
            (alpha.conjugate_if(c.structure == Structure::Hermitian), MatrixMut::new(as_stored(c), &args.outputs[0]));

        let mut scratch = Scratch::<N>::new(self.threads, 4 * self.buffer)?;
        let (own, [height, width], [all_rows, all_columns]) = (scratch.parts(), self.tile, c.map.sizes);
        let down = all_rows.div_ceil(height);
        pool::parallel_for(self.threads, down * all_columns.div_ceil(width), |tiles, thread| {
            let [buffers @ .., buffer] = own(thread).split([self.buffer; 4]);
            let input = |elements, at: usize| Input { elements, buffer: buffers[at], packed: None };
            let [mut a, mut mirror, mut b] = [input(&a, 0), input(&mirror, 1), input(&b, 2)];
            for tile in tiles {
                let [top, left] =
                    if down == 1 { [0, tile * width] } else { [tile % down * height, tile / down * width] };
                let (rows, columns) = (top..all_rows.min(top + height), left..all_columns.min(left + width));
                if rows.start >= c.map.stored_rows(columns.end - 1).end || rows.end <= c.map.stored_rows(left).start {
                    continue;
                }
                if self.transposes {
                    let used = [(&mut a, true), (&mut mirror, kind == Formula::MirroredSum), (&mut b, beta != N::ZERO)];
                    for (input, _) in used.into_iter().filter(|input| input.1) {
                        input.pack(&self.problem.outputs[0], &rows, &columns);
                    }
                }
                for j in columns {
                    let rows = &c.map.stored_among(&rows, j);
                    if rows.is_empty() {
                        continue;
                    }
                    let to = c.destination(rows.clone(), j, buffer);
                    let mut values = *to;
                    match kind {
                        _ if keeps_b => values = b.read(rows, j),
                        Formula::Copy => values = a.read(rows, j),
                        Formula::Scale => kernels::weighted_sum([(alpha, a.read(rows, j))], to),
                        Formula::MirroredSum if alpha != N::ZERO => {
                            let [first, second] = [(alpha, a.read(rows, j)), (mirror_alpha, mirror.read(rows, j))];
                            match beta == N::ZERO {
                                true => kernels::weighted_sum([first, second], to),
                                false => kernels::weighted_sum([(beta, b.read(rows, j)), first, second], to),
                            }
                        }
                        Formula::Sum | Formula::MirroredSum => {
                            kernels::axpby([alpha, beta], || a.read(rows, j), || b.read(rows, j), to);
                        }
                        Formula::Times if b.elements.map.strides[0] == 0 => {
                            kernels::weighted_sum([(b.elements.get([0, j]), a.read(rows, j))], to);
                        }
                        Formula::Times => {
                            let (a, b) = (a.read(rows, j), b.read(rows, j));
                            (0..to.len()).for_each(|at| to.set(at, a.get(at) * b.get(at)));
                        }
                        Formula::Identity => {
                            (0..to.len())
                                .for_each(|at| to.set(at, if rows.start + at == j { N::ONE } else { N::ZERO }));
                        }
                    }
                    c.write(rows.start, j, values);
                }
            }
        });
        Ok(())
    }
}

pub const DENSE: Solver<Cpu, Combine> = Solver::exact("cpu-combine-vectors", |_, task| {
    let (c, inputs) = (task.outputs[0], if task.kind == Formula::Sum { 2 } else { 1 });
    let is_dense = |own: &Operand| *own == Operand { batch: own.batch, ..Operand::vector(c.data_type, c.sizes[0], 1) };
    ensure!(matches!(task.kind, Formula::Scale | Formula::Sum), Unsupported, "the formula is {:?}", task.kind);
    ensure!(
        is_dense(&c) && task.inputs[..inputs].iter().all(is_dense),
        Unsupported,
        "an operand is not a dense vector"
    );
    ensure!(task.arithmetic() == c.data_type.accumulator(), Unsupported, "the scalars are wider than the vectors");
    batch::plan(task, |task| Ok(with_runs!(c.data_type, N, T => plan_vectors::<N, T>(task))))
});

fn plan_vectors<N: Number, T: Element<Real = N::Part>>(problem: &Combine) -> Plan<Combine> {
    let (len, scalars, is_sum) =
        (problem.outputs[0].sizes[0] * N::PARTS, problem.scalars, problem.kind == Formula::Sum);
    let threads = pool::threads_for_bytes(len * size_of::<T>() * (2 + usize::from(is_sum)));
    Box::new(move |_, args| {
        let [alpha, beta] = factors::<N>(&scalars, [args.alpha, args.beta]);
        let (a, b, c) =
            (View::<T>::new(&args.inputs[0]), View::<T>::new(&args.inputs[1]), ViewMut::new(&args.outputs[0]));
        pool::parallel_for(threads, len.div_ceil(64), |blocks, _| {
            let (start, count) = (64 * blocks.start, len.min(64 * blocks.end) - 64 * blocks.start);
            let (to, term) = (c.part(start, count), |factor, run| (factor, View::part(run, start, count)));
            match (is_sum && alpha == N::ZERO, !is_sum || beta == N::ZERO) {
                (false, true) => kernels::weighted_sum_of_parts([term(alpha, a)], to),
                (false, false) => kernels::weighted_sum_of_parts([term(beta, b), term(alpha, a)], to),
                (true, true) => to.fill(T::zeroed()),
                (true, false) if beta == N::ONE => to.copy_from(0, term(beta, b).1),
                (true, false) => kernels::weighted_sum_of_parts([term(beta, b)], to),
            }
        });
        Ok(())
    })
}
