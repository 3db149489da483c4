//! The blocked product.
//!
//! A task owns a block of the output. For each chunk of the depth it packs its columns of `b` into the second-level
//! cache and sweeps the rows of `a` across them. Operands that already suit the microkernel are used in place. Where
//! the output is too small to share out, tasks split the depth and their sums are added in a fixed order.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;

use super::blocking::{BAND, Blocking, Product};
use super::cascade::Cascade;
use super::cost::Machine;
use super::microkernel::{Block, TILE_ROWS};
use super::offsets::Table;
use crate::convert::{Sink, Source, axis};
use crate::index::piece_of;
use crate::memory::{Lookahead, Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

pub struct Blocked<R> {
    blocking: Blocking,
    machine: Machine,
    counts: [usize; 3],
    cascade: Cascade,
    /// The row pitches of staged `a` and of a block of sums.
    a_pitch: usize,
    sums_pitch: usize,
    rows: Table,
    /// For `b` in place and packed.
    steps: [Table; 2],
    real: std::marker::PhantomData<R>,
}

/// The part of a product that one task does.
#[derive(Clone)]
struct Piece {
    matrix: usize,
    rows: Range<usize>,
    columns: Range<usize>,
    steps: Range<usize>,
}

/// What one thread has during a call.
struct Worker<'a, R> {
    a: Source<'a>,
    b: Source<'a>,
    sink: Sink<'a>,
    staged: ViewMut<'a, R>,
    packed: ViewMut<'a, R>,
    totals: ViewMut<'a, R>,
    /// The offset in `b` and the sizes of what `packed` holds.
    holds: [usize; 3],
    /// The offset in `a` and the rows of what `staged` keeps.
    keeps: [usize; 2],
    ahead: Lookahead,
}

/// Lays a matrix out as the microkernel's `b`: panel by panel, with a line for each step.
pub fn pack_panels<R: Real>(
    source: Source,
    at: usize,
    [columns, steps]: [usize; 2],
    [column, step]: [usize; 2],
    packed: ViewMut<R>,
    machine: Machine,
) {
    let panel = machine.panel;
    let (whole, tail, down) = (columns / panel, columns % panel, axis(steps, step, panel));
    if whole > 0 {
        source.read(at, packed, &[axis(panel, column, 1), down, axis(whole, panel * column, steps * panel)]);
    }
    if tail > 0 {
        let last = packed.part(whole * steps * panel, steps * panel);
        if tail & (machine.tile_lanes - 1) != 0 {
            // The spare lanes are multiplied too, and stale subnormals in them would be slow.
            last.fill(R::ZERO);
        }
        source.read(at + whole * panel * column, last, &[axis(tail, column, 1), down]);
    }
}

/// Adds the partial sums of a split K to the first, always in the same order.
pub fn add_parts<'a, R: Real>(parts: usize, part: impl Fn(usize) -> ViewMut<'a, R>) {
    (1..parts).for_each(|index| add(part(0), *part(index)));
}

fn add<R: Real>(total: ViewMut<R>, part: View<R>) {
    dispatch!(simd => for_each_vector!(at, count in total.len(), lanes_of::<R>(simd) => {
        total.store_first(simd, at, count, total.load_first(simd, at, count) + part.load_first(simd, at, count));
    }))
}

impl<R: Real> Blocked<R> {
    pub fn new(blocking: Blocking) -> Result<Self> {
        let machine = Machine::of::<R>();

        let Blocking { product: Product { a, b, out, .. }, chunk, .. } = blocking;
        let (a_pitch, sums_pitch) = (machine.pitch(chunk), machine.pitch(blocking.columns));
        let [a_row, a_step] = if blocking.stages_a { [a_pitch, 1] } else { a.strides };
        Ok(Self {
            rows: Table::strided(BAND, [a_row, if blocking.direct { out.strides[0] } else { sums_pitch }])?,
            steps: [Table::strided(chunk, [a_step, b.strides[1]])?, Table::strided(chunk, [a_step, machine.panel])?],
            counts: blocking.counts(),
            cascade: Cascade::new(chunk, 1),
            blocking,
            machine,
            a_pitch,
            sums_pitch,
            real: std::marker::PhantomData,
        })
    }

    /// `prepare` runs once all the scratch memory is at hand, before any output is written.
    pub fn run(&self, inputs: [Source; 2], sink: Sink, prepare: impl FnOnce()) -> Result<()> {
        let Blocking { product, rows, columns, chunk, threads, direct, .. } = self.blocking;
        let [a, b] = if self.blocking.swapped { [inputs[1], inputs[0]] } else { inputs };
        let (blocks, parts) = (product.batch * self.counts[0] * self.counts[1], self.counts[2]);
        let staged_len = match self.blocking {
            Blocking { keeps_a: true, depth, .. } => depth.div_ceil(chunk) * rows * self.a_pitch,
            Blocking { stages_a, .. } => usize::from(stages_a) * BAND * self.a_pitch,
        };
        let packed_len = chunk * columns.next_multiple_of(self.machine.panel);
        let sums_len = if direct { 0 } else { rows * self.sums_pitch };
        let totals_len =
            if direct { 0 } else { self.cascade.totals_len::<R>(self.blocking.depth.div_ceil(chunk), sums_len) };
        let lens = [staged_len, packed_len, sums_len, totals_len];
        let mut own = Scratch::<R>::new(threads, lens.iter().sum())?;
        let mut shared = (parts > 1).then(|| Scratch::<R>::new(1, blocks * parts * sums_len)).transpose()?;
        let (own, shared) = (own.parts(), shared.as_mut().map(Scratch::view));
        prepare();

        pool::run_by_thread(threads, blocks * parts, |tasks, thread| {
            let ([staged, packed, own_sums, totals], ahead) = (own(thread).split(lens), Lookahead::default());
            let mut worker = Worker { a, b, sink, staged, packed, totals, holds: [0; 3], keeps: [0; 2], ahead };
            for task in tasks {
                let piece = self.piece(task);
                let sums = shared.map_or(own_sums, |shared| shared.part(task * sums_len, sums_len));
                self.multiply(&mut worker, &piece, sums, (task + 1 < blocks * parts).then_some(task + 1));
            }
        });
        if let Some(shared) = shared {
            let height = rows.div_ceil(threads).min(BAND);
            let bands = rows.div_ceil(height);
            pool::run(pool::threads_for(shared.len(), 1 << 14).min(threads), blocks * bands, |task, _| {
                let (piece, band) = (self.piece(task / bands * parts), task % bands * height);
                let rows = piece.rows.start + band..piece.rows.end.min(piece.rows.start + band + height);
                if !rows.is_empty() {
                    let sums = shared.skip(task / bands * parts * sums_len + band * self.sums_pitch);
                    add_parts(parts, |part| sums.part(part * sums_len, rows.len() * self.sums_pitch));
                    self.finish(sink, &Piece { rows, ..piece }, *sums);
                }
            });
        }
        Ok(())
    }

    #[inline]
    fn piece(&self, task: usize) -> Piece {
        let (Blocking { product, rows, columns, depth, keeps_a, .. }, [row_tasks, column_tasks, parts]) =
            (self.blocking, self.counts);
        let split = |index: usize, count: usize| if count == 1 { (index, 0) } else { (index / count, index % count) };
        let (task, part) = split(task, parts);
        // Consecutive tasks share the operand that a thread keeps.
        let [inner, outer] = if keeps_a { [column_tasks, row_tasks] } else { [row_tasks, column_tasks] };
        let (task, inner) = split(task, inner);
        let (matrix, outer) = split(task, outer);
        let [row, column] = if keeps_a { [outer, inner] } else { [inner, outer] };
        Piece {
            matrix,
            rows: piece_of(product.rows, rows, row),
            columns: piece_of(product.columns, columns, column),
            steps: piece_of(product.depth, depth, part),
        }
    }

    fn multiply(&self, worker: &mut Worker<R>, piece: &Piece, sums: ViewMut<R>, next_task: Option<usize>) {
        let Blocking { product, chunk, direct, .. } = &self.blocking;
        let packs = self.blocking.packs_b || piece.columns.len() & (self.machine.tile_lanes - 1) != 0;
        // An f32 holds only one chunk's sum of integers exactly.
        let finishes_each_chunk = product.input == DataType::I8;
        let (passes, is_staged) = (piece.steps.len().div_ceil(*chunk), self.is_kept(worker, piece));
        for pass in 0..passes {
            let first = piece.steps.start + pass * chunk;
            let steps = first..piece.steps.end.min(first + chunk);
            let (opens, closes) = (pass == 0, pass + 1 == passes);
            let b_at = product.b.at(piece.matrix, [piece.columns.start, first]);
            let b = if packs {
                self.pack(worker, b_at, piece.columns.len(), steps.len())
            } else {
                worker.b.typed().skip(b_at)
            };
            let [alpha, beta] = match (direct, opens) {
                (true, true) => [worker.sink.alpha, worker.sink.beta],
                (true, false) => [worker.sink.alpha, 1.0],
                (false, _) => [1.0, if self.cascade.opens(pass) || finishes_each_chunk { 0.0 } else { 1.0 }],
            }
            .map(R::from_f64);
            for top in piece.rows.clone().step_by(BAND) {
                let rows = BAND.min(piece.rows.end - top);
                let out = match direct {
                    true => worker.sink.typed().skip(product.out.at(piece.matrix, [top, piece.columns.start])),
                    false => sums.skip((top - piece.rows.start) * self.sums_pitch),
                };
                let at = product.a.at(piece.matrix, [top, first]);
                let a = if self.blocking.stages_a {
                    let (staged, [row, step]) = (self.place(worker, piece, [top, first]), product.a.strides);
                    if !is_staged {
                        worker.a.read(at, staged, &[axis(rows, row, self.a_pitch), axis(steps.len(), step, 1)]);
                    }
                    *staged
                } else {
                    worker.a.typed().skip(at)
                };
                let block = Block {
                    a,
                    b,
                    out,
                    rows: self.rows.first(rows),
                    steps: self.steps[usize::from(packs)].first(steps.len()),
                    columns: piece.columns.len(),
                    panel_pitch: if packs { steps.len() * self.machine.panel } else { self.machine.panel },
                    alpha,
                    beta,
                };
                if self.blocking.cycles > 1e5
                    && self.blocking.rows > 3 * TILE_ROWS
                    && self.blocking.columns > self.machine.tile_lanes
                {
                    self.foresee(worker, &Piece { steps: first..piece.steps.end, ..piece.clone() }, top, next_task);
                }
                block.multiply(&mut worker.ahead);
                if *direct && closes {
                    self.announce(worker.sink, piece, top..top + rows);
                }
            }
            if !direct && !finishes_each_chunk {
                self.cascade.carry([pass, passes], sums, worker.totals);
            }
            if !direct && self.counts[2] == 1 && (closes || finishes_each_chunk) {
                let beta = if finishes_each_chunk && !opens { 1.0 } else { worker.sink.beta };
                self.finish(worker.sink.with_beta(beta), piece, *sums);
            }
        }
        worker.keeps = [product.a.at(piece.matrix, [piece.rows.start, 0]), piece.rows.len()];
    }

    /// Queues the next band of `a` and this band's share of the next chunk of `b`. `rest` starts at the current chunk.
    fn foresee(&self, worker: &mut Worker<R>, rest: &Piece, top: usize, next_task: Option<usize>) {
        let Blocking { product: Product { a, b, .. }, chunk, .. } = &self.blocking;
        let next = match rest.steps.len() > *chunk {
            true => Some(Piece { steps: rest.steps.start + chunk..rest.steps.end, ..rest.clone() }),
            false => next_task.map(|task| self.piece(task)),
        };
        worker.ahead.clear();
        let band = if top + BAND < rest.rows.end {
            Some((rest, top + BAND))
        } else {
            next.as_ref().map(|next| (next, next.rows.start))
        };
        if let Some((piece, top)) = band {
            let lens = [BAND.min(piece.rows.end - top), piece.steps.len().min(*chunk)];
            let start = [top, piece.steps.start];
            if self.is_kept(worker, piece) {
                let staged = self.place(worker, piece, start).as_ptr().addr();
                worker.ahead.push(staged, size_of::<R>(), lens.into_iter().zip([self.a_pitch, 1]));
            } else {
                worker.a.foresee(a.at(piece.matrix, start), &a.loops(lens), &mut worker.ahead);
            }
        }
        let Some(next) =
            next.filter(|next| b.at(next.matrix, [next.columns.start, next.steps.start]) != worker.holds[0])
        else {
            return;
        };
        // The last few bands share the work, so that what they fetch is still there when it is packed.
        let (bands, bands_left) = (rest.rows.len().div_ceil(BAND).min(4), (rest.rows.end - top).div_ceil(BAND));
        if bands_left <= bands {
            let (mut start, mut lens) =
                ([next.columns.start, next.steps.start], [next.columns.len(), next.steps.len().min(*chunk)]);
            let outer = usize::from(b.strides[1] > b.strides[0]);
            let share = pool::share(lens[outer], bands, bands - bands_left);
            (start[outer], lens[outer]) = (start[outer] + share.start, share.len());
            worker.b.foresee(b.at(next.matrix, start), &b.loops(lens), &mut worker.ahead);
        }
    }

    #[inline]
    fn is_kept(&self, worker: &Worker<R>, piece: &Piece) -> bool {
        let Blocking { product, keeps_a, .. } = &self.blocking;
        *keeps_a && worker.keeps == [product.a.at(piece.matrix, [piece.rows.start, 0]), piece.rows.len()]
    }

    /// Where a band of `a` is staged.
    #[inline]
    fn place<'a>(&self, worker: &Worker<'a, R>, piece: &Piece, [top, first]: [usize; 2]) -> ViewMut<'a, R> {
        let Blocking { rows, chunk, keeps_a, .. } = self.blocking;
        worker.staged.skip(if keeps_a { (first / chunk * rows + top - piece.rows.start) * self.a_pitch } else { 0 })
    }

    fn pack<'a>(&self, worker: &mut Worker<'a, R>, at: usize, columns: usize, steps: usize) -> View<'a, R> {
        if std::mem::replace(&mut worker.holds, [at, columns, steps]) != [at, columns, steps] {
            pack_panels(worker.b, at, [columns, steps], self.blocking.product.b.strides, worker.packed, self.machine);
        }
        *worker.packed
    }

    fn finish(&self, sink: Sink, piece: &Piece, sums: View<R>) {
        let out = &self.blocking.product.out;
        let loops =
            [axis(piece.rows.len(), self.sums_pitch, out.strides[0]), axis(piece.columns.len(), 1, out.strides[1])];
        sink.write(sums, out.at(piece.matrix, [piece.rows.start, piece.columns.start]), &loops);
        self.announce(sink, piece, piece.rows.clone());
    }

    /// Tells the sink of finished rows, with the columns of the product that was asked for as their channels.
    #[inline]
    fn announce(&self, sink: Sink, piece: &Piece, rows: Range<usize>) {
        let (out, swapped) = (&self.blocking.product.out, self.blocking.swapped);
        let (first, channel) = if swapped { (rows.start, [1, 0]) } else { (piece.columns.start, [0, 1]) };
        let lens = [rows.len(), piece.columns.len()];
        let loops = [0, 1].map(|dim| axis(lens[dim], out.strides[dim], channel[dim]));
        sink.finished([out.at(piece.matrix, [rows.start, piece.columns.start]), first], &loops);
    }
}
