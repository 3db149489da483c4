//! The loops around the microkernel, as in BLIS.
//!
//! A task owns a block of `c`. For each KC block it packs its columns of `b` into L2, and multiplies them by MC rows of
//! `a` at a time. Operands that already suit the microkernel are not packed. If `c` is too small to share among the
//! threads, K is split too, and the partial sums are added in a fixed order.

mod prefetch;

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::error::Result;

use super::blocking::{Blocking, Matmul};
use super::cascade::Cascade;
use super::cost::Arch;
use super::dot::Dot;
use super::dot_blocks::{DotBlock, DotBlocks, DotBuffers};
use super::microkernel::{MacroTile, prefetch_capacity};
use super::offsets::OffsetTable;
use super::panels::{Panels, constant_panels, pack_panels};
use crate::convert::{PostOps, Sink, Source, axis};
use crate::index::{nth_block, ranges};
use crate::memory::{Form, Forms, Prefetcher, Scratch, View, ViewMut};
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
    panels: Panels,
    dot: Option<DotBlocks>,
    forms: Option<Arc<Forms>>,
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

/// The complete sums of a block, by the rows and columns of the product that was asked for.
pub struct Finished<'a, R> {
    pub entry: usize,
    pub ranges: [Range<usize>; 2],
    /// The consumer may overwrite them.
    pub sums: ViewMut<'a, R>,
    pub strides: [usize; 2],
}

/// Takes the blocks that the microkernel does not write to the output itself, in place of the sink.
pub type Consumer<'a, R> = &'a (dyn Fn(Finished<R>) + Sync);

/// Per-thread state of a call.
struct Worker<'a, R> {
    a: Source<'a>,
    b: Source<'a>,
    sink: Sink<'a>,
    consumer: Option<Consumer<'a, R>>,
    packed_a: ViewMut<'a, R>,
    packed_b: ViewMut<'a, R>,
    totals: ViewMut<'a, R>,
    /// The offset in `b` and the sizes of what `packed_b` holds.
    b_key: [usize; 3],
    /// The offset in `a` and the rows of what `packed_a` keeps.
    a_key: [usize; 2],
    constant_b: Option<&'a Form>,
    dot: Option<DotBuffers<'a>>,
    /// Whether the dot-product unit's kernel writes the output.
    unit_writes: bool,
    queue: Prefetcher,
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
    /// `forms` are those of the constant operand, if there is one.
    pub fn new(blocking: Blocking, forms: Option<Arc<Forms>>) -> Result<Self> {
        let arch = Arch::of::<R>();
        let Blocking { matmul: Matmul { a, b, c, .. }, kc, mc, .. } = blocking;
        let (a_pitch, acc_pitch) = (arch.pitch(kc), arch.pitch(blocking.n));
        let [a_row, a_step] = if blocking.packs_a { [a_pitch, 1] } else { a.strides };
        let k_offsets = |b_step: usize| OffsetTable::strided(kc, [a_step, b_step]);
        let dot = blocking.dot.map(|dot| DotBlocks::new(dot, &blocking, acc_pitch)).transpose()?;
        Ok(Self {
            m_offsets: OffsetTable::strided(mc, [a_row, if blocking.writes_c { c.strides[0] } else { acc_pitch }])?,
            k_offsets: [k_offsets(b.strides[1])?, k_offsets(arch.nr)?],
            counts: blocking.counts(),
            cascade: dot.as_ref().map_or(Cascade::new(kc, 1), |dot| dot.cascade),
            panels: blocking.panels(arch),
            dot,
            forms: forms.filter(|_| blocking.has_constant_b),
            blocking,
            arch,
            a_pitch,
            acc_pitch,
            real: std::marker::PhantomData,
        })
    }

    /// `prepare` runs once all the scratch memory is allocated, before any output is written.
    pub fn run(&self, inputs: [Source; 2], sink: Sink, prepare: &dyn Fn()) -> Result<()> {
        self.run_with(inputs, (sink, None), prepare)
    }

    pub fn run_with(
        &self,
        inputs: [Source; 2],
        (sink, consumer): (Sink, Option<Consumer<R>>),
        prepare: &dyn Fn(),
    ) -> Result<()> {
        let Blocking { matmul, m, n, kc, mc, dot, threads, writes_c, .. } = self.blocking;
        let [a, b] = if self.blocking.swapped { [inputs[1], inputs[0]] } else { inputs };
        let (blocks, parts) = (matmul.batch * self.counts[0] * self.counts[1], self.counts[2]);
        let a_len = match self.blocking {
            Blocking { reuses_a: true, k, .. } => k.div_ceil(kc) * m * self.a_pitch,
            Blocking { packs_a, .. } => usize::from(packs_a) * mc * self.a_pitch,
        };
        let b_len = kc * n.next_multiple_of(self.arch.nr);
        let acc_rows = if self.blocking.has_one_pass() { m.min(mc) } else { m };
        let acc_len =
            if writes_c { 0 } else { acc_rows.next_multiple_of(dot.map_or(1, Dot::tile_rows)) * self.acc_pitch };
        let totals_len = if writes_c { 0 } else { self.cascade.totals_len::<R>(self.blocking.k.div_ceil(kc), acc_len) };
        let dot_len = self.dot.as_ref().map_or(0, |dot| dot.lens.iter().sum());
        let [a_len, b_len] = if self.is_integer() { [0; 2] } else { [a_len, b_len] };
        let lens = [dot_len, acc_len, a_len, b_len.next_multiple_of(self.arch.line), totals_len];
        let form = self.forms.as_ref().map(|forms| constant_panels::<R>(forms, b, &matmul, dot)).transpose()?;
        let mut own = Scratch::<R>::new(threads, lens.iter().sum())?;
        let mut shared = (parts > 1).then(|| Scratch::<R>::new(1, blocks * parts * acc_len)).transpose()?;
        let (own, shared) = (own.parts(), shared.as_mut().map(Scratch::view));
        prepare();

        pool::run_by_thread(threads, blocks * parts, |tasks, thread| {
            let [words, own_acc, packed_a, packed_b, totals] = own(thread).split(lens);
            let (constant_b, dot) = (form.as_deref(), self.dot.as_ref().map(|dot| dot.buffers(words.cast())));
            let queue = Prefetcher::with_batch(if self.prefetches() { 512 } else { 0 });
            let (b_key, a_key) = ([0; 3], [0; 2]);
            let unit_writes = consumer.is_none() && self.dot.as_ref().is_some_and(|dot| dot.writes(&sink));
            let mut worker = Worker {
                a,
                b,
                sink,
                consumer,
                packed_a,
                packed_b,
                totals,
                b_key,
                a_key,
                constant_b,
                dot,
                unit_writes,
                queue,
            };
            for index in tasks {
                let task = self.task(index);
                let acc = shared.map_or(own_acc, |shared| shared.part(index * acc_len, acc_len));
                self.multiply(&mut worker, &task, acc, (index + 1 < blocks * parts).then_some(index + 1));
            }
        });
        if let Some(shared) = shared {
            let height = m.div_ceil(threads).min(mc);
            let mc_blocks = m.div_ceil(height);
            pool::run(pool::threads_for(shared.len(), 1 << 14).min(threads), blocks * mc_blocks, |index, _| {
                let (task, mc_block) = (self.task(index / mc_blocks * parts), index % mc_blocks * height);
                let m = task.m.start + mc_block..task.m.end.min(task.m.start + mc_block + height);
                if !m.is_empty() {
                    let acc = shared.skip(index / mc_blocks * parts * acc_len + mc_block * self.acc_pitch);
                    add_parts(parts, |part| acc.part(part * acc_len, m.len() * self.acc_pitch));
                    self.write_back((sink, consumer), &Task { m, ..task }, acc);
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

    fn is_integer(&self) -> bool {
        self.blocking.dot.is_some_and(Dot::is_integer)
    }

    fn multiply(&self, worker: &mut Worker<R>, task: &Task, acc: ViewMut<R>, next_index: Option<usize>) {
        let Blocking { ref matmul, kc, mc, writes_c, .. } = self.blocking;
        let (passes, has_one_pass) = (task.ks.len().div_ceil(kc), self.blocking.has_one_pass());
        let needs_totals = self.cascade.needs_totals(passes);
        for (pass, ks) in ranges(task.ks.clone(), kc).enumerate() {
            let scales = match writes_c {
                true => [worker.sink.alpha, if pass == 0 { worker.sink.beta } else { 1.0 }],
                false => [1.0, if self.cascade.restarts(pass) { 0.0 } else { 1.0 }],
            };
            for m in ranges(task.m.clone(), mc) {
                let c = match writes_c {
                    true => worker.sink.typed().skip(matmul.c.at(task.entry, [m.start, task.n.start])),
                    false => acc.skip(if has_one_pass { 0 } else { (m.start - task.m.start) * self.acc_pitch }),
                };
                if self.prefetches() {
                    self.prefetch(worker, &Task { ks: ks.start..task.ks.end, ..task.clone() }, m.start, next_index);
                    worker.queue.pace(prefetch_capacity([m.len(), task.n.len(), ks.len()], self.arch));
                }
                let block = Task { m, ks: ks.clone(), ..task.clone() };
                let post_ops = self.post_ops(worker.sink, &block).filter(|_| writes_c && pass + 1 == passes);
                let took_words = self.multiply_words(worker, &block, c, scales[1] != 0.0);
                if !took_words {
                    self.multiply_reals(worker, [task, &block], (c, post_ops.as_ref()), scales.map(R::from_f64));
                }
                match pass + 1 == passes && post_ops.is_none() {
                    true if writes_c || (took_words && worker.unit_writes) => self.run_epilogue(worker.sink, &block),
                    true if self.counts[2] == 1 && !needs_totals => {
                        self.write_back((worker.sink, worker.consumer), &block, c)
                    }
                    _ => {}
                }
            }
            if !writes_c {
                self.cascade.carry([pass, passes], acc, worker.totals);
            }
        }
        if self.counts[2] == 1 && needs_totals {
            self.write_back((worker.sink, worker.consumer), task, acc);
        }
        worker.a_key = [matmul.a.at(task.entry, [task.m.start, 0]), task.m.len()];
    }

    /// Returns false if there is no dot-product unit, or if it cannot take this block.
    #[inline]
    fn multiply_words(&self, worker: &mut Worker<R>, block: &Task, c: ViewMut<R>, adds: bool) -> bool {
        let (Some(dot), Some(buffers)) = (&self.dot, &mut worker.dot) else { return false };
        let (Matmul { a, b, c: output, .. }, Task { entry, m, n, ks }) = (&self.blocking.matmul, block);
        let block = DotBlock {
            inputs: [worker.a, worker.b],
            offsets: [a.at(*entry, [m.start, ks.start]), b.at(*entry, [n.start, ks.start])],
            sizes: [m.len(), n.len(), ks.len()],
            constant: worker.constant_b.map(|form| (form.view().skip(self.in_constant_b(block)), form.exponents)),
            c: c.cast(),
            adds,
            output: worker.unit_writes.then(|| (&worker.sink, output.at(*entry, [m.start, n.start]))),
        };
        dot.multiply(buffers, &block, &mut worker.queue)
    }

    #[inline]
    fn multiply_reals(
        &self,
        worker: &mut Worker<R>,
        [task, block]: [&Task; 2],
        (c, post_ops): (ViewMut<R>, Option<&PostOps<R>>),
        [alpha, beta]: [R; 2],
    ) {
        let (Blocking { matmul, packs_a, packs_b, .. }, Task { entry, m, n, ks }) = (&self.blocking, block);
        let (a_at, b_at) = (matmul.a.at(*entry, [m.start, ks.start]), matmul.b.at(*entry, [n.start, ks.start]));
        // Whole registers are read, which may take in what follows a row of `b`, but must end within the buffer.
        let end = b_at + (ks.len() - 1) * matmul.b.strides[1] + n.len().next_multiple_of(self.arch.fma_lanes);
        let packs_b = *packs_b || end * size_of::<R>() > worker.b.bytes().len();
        let (b, panel_pitch) = match worker.constant_b {
            Some(form) if self.dot.is_none() => (form.view().skip(self.in_constant_b(block)), self.panels.pitch),
            _ if packs_b => (self.pack_b(worker, b_at, n.len(), ks.len()), ks.len() * self.arch.nr),
            _ => (worker.b.typed().skip(b_at), self.arch.nr),
        };
        let a = if *packs_a {
            let (packed_a, [row, step]) = (self.a_slot(worker, task, [m.start, ks.start]), matmul.a.strides);
            if !self.has_a(worker, task) {
                worker.a.read(a_at, packed_a, &[axis(m.len(), row, self.a_pitch), axis(ks.len(), step, 1)]);
            }
            *packed_a
        } else {
            worker.a.typed().skip(a_at)
        };
        let (m_offsets, k_offsets) =
            (self.m_offsets.first(m.len()), self.k_offsets[usize::from(packs_b)].first(ks.len()));
        MacroTile { a, b, c, m_offsets, k_offsets, n: n.len(), panel_pitch, alpha, beta }
            .multiply_then(post_ops, &mut worker.queue);
    }

    /// Those of a block, if its columns are dense channels.
    #[inline]
    fn post_ops<'a>(&self, sink: Sink<'a>, block: &Task) -> Option<PostOps<'a, R>> {
        let (post_ops, c) = (sink.post_ops?, &self.blocking.matmul.c);
        let start = [c.at(block.entry, [block.m.start, block.n.start]), block.n.start];
        (!self.blocking.swapped && c.strides[1] == 1).then(|| post_ops.cast().skip(start))
    }

    /// Where a block starts in a constant `b`.
    fn in_constant_b(&self, block: &Task) -> usize {
        let Panels { nr, pitch, .. } = self.panels;
        block.n.start / nr * pitch + block.ks.start / self.blocking.dot.map_or(1, Dot::per_word) * nr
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

    fn write_back(&self, (sink, consumer): (Sink, Option<Consumer<R>>), task: &Task, acc: ViewMut<R>) {
        if let Some(consumer) = consumer {
            let (mut ranges, mut strides) = ([task.m.clone(), task.n.clone()], [self.acc_pitch, 1]);
            if self.blocking.swapped {
                ranges.reverse();
                strides.reverse();
            }
            return consumer(Finished { entry: task.entry, ranges, sums: acc, strides });
        }
        let c = &self.blocking.matmul.c;
        let loops = [axis(task.m.len(), self.acc_pitch, c.strides[0]), axis(task.n.len(), 1, c.strides[1])];
        let at = c.at(task.entry, [task.m.start, task.n.start]);
        if let Some(post_ops) = self.post_ops(sink, task).filter(|_| sink.is_plain::<R>()) {
            return post_ops.copy(*acc, sink.typed().skip(at), task.n.len(), &loops[..1]);
        }
        if self.is_integer() {
            sink.write_integers(acc.cast(), at, &loops)
        } else {
            sink.write(*acc, at, &loops)
        }
        self.run_epilogue(sink, task);
    }

    /// For finished rows. The channels are the columns of the original, unswapped product.
    #[inline]
    fn run_epilogue(&self, sink: Sink, task: &Task) {
        let (c, swapped, m) = (&self.blocking.matmul.c, self.blocking.swapped, &task.m);
        let (first, channel) = if swapped { (m.start, [1, 0]) } else { (task.n.start, [0, 1]) };
        let lens = [m.len(), task.n.len()];
        let loops = [0, 1].map(|dim| axis(lens[dim], c.strides[dim], channel[dim]));
        sink.finished([c.at(task.entry, [m.start, task.n.start]), first], &loops);
    }
}
