//! The loops around the microkernel, as in BLIS.
//!
//! A task owns a block of `c`. For each KC block it packs its columns of `b` into L2, and multiplies them by MC rows of
//! `a` at a time. Operands that already suit the microkernel are not packed. If `c` is too small to share among the
//! threads, K is split too, and the partial sums are added in a fixed order.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;

use super::blocking::{Blocking, MC, Matmul};
use super::cascade::Cascade;
use super::cost::Arch;
use super::microkernel::{MR, MacroTile};
use super::offsets::OffsetTable;
use crate::convert::{Sink, Source, axis};
use crate::index::nth_block;
use crate::memory::{Prefetcher, Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

pub struct Blocked<R> {
    blocking: Blocking,
    arch: Arch,
    counts: [usize; 3],
    cascade: Cascade,
    /// The row pitches of packed `a` and of the accumulator block.
    a_pitch: usize,
    acc_pitch: usize,
    m_offsets: OffsetTable,
    /// For `b` in place and packed.
    k_offsets: [OffsetTable; 2],
    real: std::marker::PhantomData<R>,
}

/// One task's batch entry, and its ranges of M, N and K.
#[derive(Clone)]
struct Task {
    entry: usize,
    m: Range<usize>,
    n: Range<usize>,
    ks: Range<usize>,
}

/// Per-thread state of a call.
struct Worker<'a, R> {
    a: Source<'a>,
    b: Source<'a>,
    sink: Sink<'a>,
    packed_a: ViewMut<'a, R>,
    packed_b: ViewMut<'a, R>,
    totals: ViewMut<'a, R>,
    /// The offset in `b` and the sizes of what `packed_b` holds.
    b_key: [usize; 3],
    /// The offset in `a` and the rows of what `packed_a` keeps.
    a_key: [usize; 2],
    queue: Prefetcher,
}

/// Packs a matrix as the microkernel's `b`: in panels of NR columns, each row-major.
pub fn pack_panels<R: Real>(
    source: Source,
    at: usize,
    [n, ks]: [usize; 2],
    [column, step]: [usize; 2],
    packed_b: ViewMut<R>,
    arch: Arch,
) {
    let panel = arch.nr;
    let (whole, tail, down) = (n / panel, n % panel, axis(ks, step, panel));
    if whole > 0 {
        source.read(at, packed_b, &[axis(panel, column, 1), down, axis(whole, panel * column, ks * panel)]);
    }
    if tail > 0 {
        let last = packed_b.part(whole * ks * panel, ks * panel);
        if tail & (arch.fma_lanes - 1) != 0 {
            // The unused lanes are multiplied too, and stale subnormals there would be slow.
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
    dispatch!(simd, total, part => for_each_vector!(at, count in total.len(), lanes_of::<R>(simd) => {
        total.store_first(simd, at, count, total.load_first(simd, at, count) + part.load_first(simd, at, count));
    }))
}

impl<R: Real> Blocked<R> {
    pub fn new(blocking: Blocking) -> Result<Self> {
        let arch = Arch::of::<R>();

        let Blocking { matmul: Matmul { a, b, c, .. }, kc, .. } = blocking;
        let (a_pitch, acc_pitch) = (arch.pitch(kc), arch.pitch(blocking.n));
        let [a_row, a_step] = if blocking.packs_a { [a_pitch, 1] } else { a.strides };
        let k_offsets = |b_step: usize| OffsetTable::strided(kc, [a_step, b_step]);
        Ok(Self {
            m_offsets: OffsetTable::strided(MC, [a_row, if blocking.writes_c { c.strides[0] } else { acc_pitch }])?,
            k_offsets: [k_offsets(b.strides[1])?, k_offsets(arch.nr)?],
            counts: blocking.counts(),
            cascade: Cascade::new(kc, 1),
            blocking,
            arch,
            a_pitch,
            acc_pitch,
            real: std::marker::PhantomData,
        })
    }

    /// `prepare` runs once all the scratch memory is allocated, before any output is written.
    pub fn run(&self, inputs: [Source; 2], sink: Sink, prepare: impl FnOnce()) -> Result<()> {
        let Blocking { matmul, m, n, kc, threads, writes_c, .. } = self.blocking;
        let [a, b] = if self.blocking.swapped { [inputs[1], inputs[0]] } else { inputs };
        let (blocks, parts) = (matmul.batch * self.counts[0] * self.counts[1], self.counts[2]);
        let a_len = match self.blocking {
            Blocking { reuses_a: true, k, .. } => k.div_ceil(kc) * m * self.a_pitch,
            Blocking { packs_a, .. } => usize::from(packs_a) * MC * self.a_pitch,
        };
        let b_len = kc * n.next_multiple_of(self.arch.nr);
        let acc_len = if writes_c { 0 } else { m * self.acc_pitch };
        let totals_len = if writes_c { 0 } else { self.cascade.totals_len::<R>(self.blocking.k.div_ceil(kc), acc_len) };
        let lens = [a_len, b_len, acc_len, totals_len];
        let mut own = Scratch::<R>::new(threads, lens.iter().sum())?;
        let mut shared = (parts > 1).then(|| Scratch::<R>::new(1, blocks * parts * acc_len)).transpose()?;
        let (own, shared) = (own.parts(), shared.as_mut().map(Scratch::view));
        prepare();

        pool::run_by_thread(threads, blocks * parts, |tasks, thread| {
            let ([packed_a, packed_b, own_acc, totals], queue) = (own(thread).split(lens), Prefetcher::default());
            let mut worker = Worker { a, b, sink, packed_a, packed_b, totals, b_key: [0; 3], a_key: [0; 2], queue };
            for index in tasks {
                let task = self.task(index);
                let acc = shared.map_or(own_acc, |shared| shared.part(index * acc_len, acc_len));
                self.multiply(&mut worker, &task, acc, (index + 1 < blocks * parts).then_some(index + 1));
            }
        });
        if let Some(shared) = shared {
            let height = m.div_ceil(threads).min(MC);
            let mc_blocks = m.div_ceil(height);
            pool::run(pool::threads_for(shared.len(), 1 << 14).min(threads), blocks * mc_blocks, |index, _| {
                let (task, mc_block) = (self.task(index / mc_blocks * parts), index % mc_blocks * height);
                let m = task.m.start + mc_block..task.m.end.min(task.m.start + mc_block + height);
                if !m.is_empty() {
                    let acc = shared.skip(index / mc_blocks * parts * acc_len + mc_block * self.acc_pitch);
                    add_parts(parts, |part| acc.part(part * acc_len, m.len() * self.acc_pitch));
                    self.write_back(sink, &Task { m, ..task }, *acc);
                }
            });
        }
        Ok(())
    }

    #[inline]
    fn task(&self, index: usize) -> Task {
        let (Blocking { matmul, m, n, k, reuses_a, .. }, [row_tasks, column_tasks, parts]) =
            (self.blocking, self.counts);
        let split = |index: usize, count: usize| if count == 1 { (index, 0) } else { (index / count, index % count) };
        let (index, part) = split(index, parts);
        // Consecutive tasks share the operand that a thread keeps packed.
        let [inner, outer] = if reuses_a { [column_tasks, row_tasks] } else { [row_tasks, column_tasks] };
        let (index, inner) = split(index, inner);
        let (entry, outer) = split(index, outer);
        let [row, column] = if reuses_a { [outer, inner] } else { [inner, outer] };
        let ks = nth_block(matmul.k, k, part);
        Task { entry, m: nth_block(matmul.m, m, row), n: nth_block(matmul.n, n, column), ks }
    }

    fn multiply(&self, worker: &mut Worker<R>, task: &Task, acc: ViewMut<R>, next_index: Option<usize>) {
        let Blocking { matmul, kc, writes_c, .. } = &self.blocking;
        let packs = self.blocking.packs_b || task.n.len() & (self.arch.fma_lanes - 1) != 0;
        // An f32 holds only one KC block's sum of integers exactly.
        let writes_each_pass = matmul.input == DataType::I8;
        let (passes, is_packed) = (task.ks.len().div_ceil(*kc), self.has_a(worker, task));
        for pass in 0..passes {
            let first = task.ks.start + pass * kc;
            let ks = first..task.ks.end.min(first + kc);
            let (is_first, is_last) = (pass == 0, pass + 1 == passes);
            let b_at = matmul.b.at(task.entry, [task.n.start, first]);
            let b = if packs { self.pack_b(worker, b_at, task.n.len(), ks.len()) } else { worker.b.typed().skip(b_at) };
            let [alpha, beta] = match (writes_c, is_first) {
                (true, true) => [worker.sink.alpha, worker.sink.beta],
                (true, false) => [worker.sink.alpha, 1.0],
                (false, _) => [1.0, if self.cascade.restarts(pass) || writes_each_pass { 0.0 } else { 1.0 }],
            }
            .map(R::from_f64);
            for top in task.m.clone().step_by(MC) {
                let m = MC.min(task.m.end - top);
                let c = match writes_c {
                    true => worker.sink.typed().skip(matmul.c.at(task.entry, [top, task.n.start])),
                    false => acc.skip((top - task.m.start) * self.acc_pitch),
                };
                let at = matmul.a.at(task.entry, [top, first]);
                let a = if self.blocking.packs_a {
                    let (packed_a, [row, step]) = (self.a_slot(worker, task, [top, first]), matmul.a.strides);
                    if !is_packed {
                        worker.a.read(at, packed_a, &[axis(m, row, self.a_pitch), axis(ks.len(), step, 1)]);
                    }
                    *packed_a
                } else {
                    worker.a.typed().skip(at)
                };
                let block = MacroTile {
                    a,
                    b,
                    c,
                    m_offsets: self.m_offsets.first(m),
                    k_offsets: self.k_offsets[usize::from(packs)].first(ks.len()),
                    n: task.n.len(),
                    panel_pitch: if packs { ks.len() * self.arch.nr } else { self.arch.nr },
                    alpha,
                    beta,
                };
                if self.blocking.cycles > 1e5 && self.blocking.m > 3 * MR && self.blocking.n > self.arch.fma_lanes {
                    self.prefetch(worker, &Task { ks: first..task.ks.end, ..task.clone() }, top, next_index);
                }
                block.multiply(&mut worker.queue);
                if *writes_c && is_last {
                    self.run_epilogue(worker.sink, task, top..top + m);
                }
            }
            if !writes_c && !writes_each_pass {
                self.cascade.carry([pass, passes], acc, worker.totals);
            }
            if !writes_c && self.counts[2] == 1 && (is_last || writes_each_pass) {
                let beta = if writes_each_pass && !is_first { 1.0 } else { worker.sink.beta };
                self.write_back(Sink { beta, ..worker.sink }, task, *acc);
            }
        }
        worker.a_key = [matmul.a.at(task.entry, [task.m.start, 0]), task.m.len()];
    }

    /// Queues the next MC block of `a`, and part of the next KC block of `b`. `rest` starts at the current KC block.
    fn prefetch(&self, worker: &mut Worker<R>, rest: &Task, top: usize, next_index: Option<usize>) {
        let Blocking { matmul: Matmul { a, b, .. }, kc, .. } = &self.blocking;
        let next = match rest.ks.len() > *kc {
            true => Some(Task { ks: rest.ks.start + kc..rest.ks.end, ..rest.clone() }),
            false => next_index.map(|index| self.task(index)),
        };
        worker.queue.clear();
        let mc_block =
            if top + MC < rest.m.end { Some((rest, top + MC)) } else { next.as_ref().map(|next| (next, next.m.start)) };
        if let Some((task, top)) = mc_block {
            let lens = [MC.min(task.m.end - top), task.ks.len().min(*kc)];
            let start = [top, task.ks.start];
            if self.has_a(worker, task) {
                let packed_a = self.a_slot(worker, task, start).as_ptr().addr();
                worker.queue.push(packed_a, size_of::<R>(), lens.into_iter().zip([self.a_pitch, 1]));
            } else {
                worker.a.prefetch(a.at(task.entry, start), &a.loops(lens), &mut worker.queue);
            }
        }
        let Some(next) = next.filter(|next| b.at(next.entry, [next.n.start, next.ks.start]) != worker.b_key[0]) else {
            return;
        };
        // The last few MC blocks share this, so that the data is still in the cache when it is packed.
        let (mc_blocks, blocks_left) = (rest.m.len().div_ceil(MC).min(4), (rest.m.end - top).div_ceil(MC));
        if blocks_left <= mc_blocks {
            let (mut start, mut lens) = ([next.n.start, next.ks.start], [next.n.len(), next.ks.len().min(*kc)]);
            let outer = usize::from(b.strides[1] > b.strides[0]);
            let share = pool::share(lens[outer], mc_blocks, mc_blocks - blocks_left);
            (start[outer], lens[outer]) = (start[outer] + share.start, share.len());
            worker.b.prefetch(b.at(next.entry, start), &b.loops(lens), &mut worker.queue);
        }
    }

    #[inline]
    fn has_a(&self, worker: &Worker<R>, task: &Task) -> bool {
        let Blocking { matmul, reuses_a, .. } = &self.blocking;
        *reuses_a && worker.a_key == [matmul.a.at(task.entry, [task.m.start, 0]), task.m.len()]
    }

    /// Where an MC × KC block of `a` is packed.
    #[inline]
    fn a_slot<'a>(&self, worker: &Worker<'a, R>, task: &Task, [top, first]: [usize; 2]) -> ViewMut<'a, R> {
        let Blocking { m, kc, reuses_a, .. } = self.blocking;
        worker.packed_a.skip(if reuses_a { (first / kc * m + top - task.m.start) * self.a_pitch } else { 0 })
    }

    fn pack_b<'a>(&self, worker: &mut Worker<'a, R>, at: usize, n: usize, ks: usize) -> View<'a, R> {
        if std::mem::replace(&mut worker.b_key, [at, n, ks]) != [at, n, ks] {
            pack_panels(worker.b, at, [n, ks], self.blocking.matmul.b.strides, worker.packed_b, self.arch);
        }
        *worker.packed_b
    }

    fn write_back(&self, sink: Sink, task: &Task, acc: View<R>) {
        let c = &self.blocking.matmul.c;
        let loops = [axis(task.m.len(), self.acc_pitch, c.strides[0]), axis(task.n.len(), 1, c.strides[1])];
        sink.write(acc, c.at(task.entry, [task.m.start, task.n.start]), &loops);
        self.run_epilogue(sink, task, task.m.clone());
    }

    /// For finished rows. The channels are the columns of the original, unswapped product.
    #[inline]
    fn run_epilogue(&self, sink: Sink, task: &Task, m: Range<usize>) {
        let (c, swapped) = (&self.blocking.matmul.c, self.blocking.swapped);
        let (first, channel) = if swapped { (m.start, [1, 0]) } else { (task.n.start, [0, 1]) };
        let lens = [m.len(), task.n.len()];
        let loops = [0, 1].map(|dim| axis(lens[dim], c.strides[dim], channel[dim]));
        sink.finished([c.at(task.entry, [m.start, task.n.start]), first], &loops);
    }
}
