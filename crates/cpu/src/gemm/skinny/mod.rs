//! GEMM with a small size, and batches of small matrices. Memory bounds both.
//!
//! The work is cut into blocks that are as contiguous as can be: several batch entries, or a piece of the one long size.
//! A kernel reads a block in place wherever the type and the strides allow, and prefetches the next one meanwhile.

mod blocking;
mod shallow;
mod tiny;

pub use blocking::{Blocking, Kernel};

use anyroc_core::error::Result;

use super::{Arch, InnerProducts, KBlock, MR, MacroTile, Matmul, OffsetTable, Operand, Update, prefetch_capacity};
use crate::convert::{Sink, Source};
use crate::index::{ranges, unflatten};
use crate::memory::{Prefetcher, Scratch, View, ViewMut, cache};
use crate::simd::*;

/// The least K for which a row is a stream of its own.
const MIN_STREAM: usize = 256;

const MAX_PANEL_ROWS: usize = 64;
const MIN_PANEL_K: usize = 12;

/// Shallow panels are taken several at a time, up to this many cache lines.
const PANEL_LINES: usize = 256;

pub struct Skinny<R> {
    blocking: Blocking,
    counts: [usize; 4],
    arch: Arch,
    rows: OffsetTable,
    /// The inner products' columns, and otherwise the K offsets: for the usual `b`, and for a packed one.
    tables: [OffsetTable; 2],
    real: std::marker::PhantomData<R>,
}

/// A block's operands. Their offsets and strides are those of a [`Matmul`].
#[derive(Clone, Copy)]
struct Operands<'a, R> {
    a: Source<'a>,
    b: View<'a, R>,
    c: ViewMut<'a, R>,
    is_b_packed: bool,
    prefetches: bool,
    scales: [f64; 2],
}

impl<R: Real> Skinny<R> {
    pub fn new(blocking: Blocking) -> Result<Self> {
        let Blocking { matmul, block, packs, kernel, .. } = blocking;
        let [a, b, c] = [0, 1, 2].map(|which| if packs[which] { block } else { matmul }.operands()[which].strides);
        let (rows, tables) = match kernel {
            Kernel::Tiny | Kernel::Shallow => (0, [(0, [0; 2]); 2]),
            Kernel::Outer => (block.m, [b, block.b.strides].map(|b| (block.k, [a[1], b[1]]))),
            Kernel::Inner => (block.m, [(block.n, [b[0], c[1]]), (1, [0; 2])]),
        };
        let [first, second] = tables.map(|(len, strides)| OffsetTable::strided(len, strides));
        Ok(Self {
            blocking,
            counts: blocking.counts(),
            arch: Arch::of::<R>(),
            rows: OffsetTable::strided(rows, [a[0], c[0]])?,
            tables: [first?, second?],
            real: std::marker::PhantomData,
        })
    }

    /// `prepare` runs once all the scratch memory is allocated, before any output is written.
    pub fn run(&self, inputs: [Source; 2], sink: Sink, prepare: &dyn Fn()) -> Result<()> {
        let Blocking { ref matmul, block: ref whole, packs, split_k, swapped, .. } = self.blocking;
        let inputs @ [a, b] = if swapped { [inputs[1], inputs[0]] } else { inputs };
        if self.counts == [1; 4] && packs == [false; 3] && !self.overreads(matmul, b) {
            prepare();
            let scales = [sink.alpha, sink.beta];
            let operands = Operands { a, b: b.typed(), c: sink.typed(), is_b_packed: false, prefetches: false, scales };
            self.multiply(matmul, operands, &mut Prefetcher::default());
            self.run_epilogue(sink, matmul, 0);
            return Ok(());
        }
        let may_pack = [packs[0], packs[1] || self.blocking.kernel == Kernel::Outer];
        let lens = [0, 1].map(|which| {
            usize::from(may_pack[which])
                * (self.blocking.packed_len(which) + self.arch.line).next_multiple_of(self.arch.line)
        });
        let mut scratch = Scratch::<R>::new(split_k.threads, lens.iter().sum())?;
        let (scratch, sources) = (scratch.parts(), [a, b, sink.as_source()]);
        // The kernels read in order, which the hardware follows well enough unless it has to wait for memory.
        let prefetches = cache::exceeds_l3(sources.iter().map(|one| one.bytes().len()).sum())
            && self.blocking.kernel != Kernel::Shallow;
        let updater = |thread| {
            let (packed, mut held) = (scratch(thread).split(lens), [None; 2]);
            let mut queue = Prefetcher::with_batch(if prefetches { 512 } else { 0 });
            move |Update { k_block, sums, is_first, next }: Update<R>| {
                let own = self.block(k_block);
                let (mut block, packs_b) = (own, packs[1] || self.overreads(&own, b));
                for which in (0..2).filter(|&which| [packs[0], packs_b][which]) {
                    let layouts = [&own, whole].map(|one| one.operands()[which]);
                    let wanted = Some((layouts[0].origin, own.loops(which, layouts)));
                    if held[which].is_none() && which == 1 && !whole.n.is_multiple_of(self.arch.fma_lanes) {
                        // The unused lanes are multiplied too, and stale subnormals there would be slow.
                        packed[1].fill(R::ZERO);
                    }
                    if std::mem::replace(&mut held[which], wanted) != wanted {
                        inputs[which].read(layouts[0].origin, packed[which], &own.loops(which, layouts));
                    }
                    *[&mut block.a, &mut block.b][which] = layouts[1];
                }
                if prefetches {
                    self.prefetch(sources, &own, next, &mut queue);
                }
                let (c, scales) = match packs[2] {
                    true => (sums, [1.0, f64::from(!is_first)]),
                    false => (sink.typed(), [sink.alpha, sink.beta]),
                };
                block.c = if packs[2] { whole.c } else { own.c };
                let a = if packs[0] { Source::of(*packed[0].cast(), R::TYPE) } else { a };
                let b = if packs_b { *packed[1] } else { b.typed() };
                self.multiply(&block, Operands { a, b, c, is_b_packed: packs_b, prefetches, scales }, &mut queue);
            }
        };
        split_k.run_after(prepare, updater, usize::from(packs[2] || sink.epilogue.is_some()), |[block, _], sums| {
            let own = self.block(KBlock { block, patch: 0 });
            if packs[2] {
                sink.write(*sums, own.c.origin, &own.loops(2, [whole.c, own.c]));
            }
            self.run_epilogue(sink, &own, block);
        })
    }

    /// For block number `index`. The channels are the columns of the original, unswapped product.
    #[inline]
    fn run_epilogue(&self, sink: Sink, block: &Matmul, index: usize) {
        if sink.epilogue.is_some() {
            let (Blocking { block: whole, swapped, .. }, [entries, rows, columns, _]) = (&self.blocking, self.counts);
            let [_, row, column] = unflatten(index, [entries, rows, columns]);
            let (first, strides) = if *swapped { (row * whole.m, [1, 0]) } else { (column * whole.n, [0, 1]) };
            let channels = Operand { origin: first, batch_stride: 0, strides };
            sink.finished([block.c.origin, first], &block.loops(2, [block.c, channels]));
        }
    }

    /// A block as a product of its own, in the caller's buffers.
    fn block(&self, KBlock { block, patch }: KBlock) -> Matmul {
        let (Blocking { matmul: all, block: whole, .. }, [entries, rows, columns, _]) = (&self.blocking, self.counts);
        let [entry, row, column] = unflatten(block, [entries, rows, columns]);
        let [entry, row, column, step] = [entry * whole.batch, row * whole.m, column * whole.n, patch * whole.k];
        let from = |operand: Operand, start| Operand { origin: operand.at(entry, start), ..operand };
        Matmul {
            batch: whole.batch.min(all.batch - entry),
            m: whole.m.min(all.m - row),
            n: whole.n.min(all.n - column),
            k: whole.k.min(all.k - step),
            a: from(all.a, [row, step]),
            b: from(all.b, [column, step]),
            c: from(all.c, [row, column]),
            ..*all
        }
    }

    /// Whether the microkernel's last whole register of `b` would end beyond the buffer.
    fn overreads(&self, block: &Matmul, b: Source) -> bool {
        let end = block.b.at(block.batch - 1, [0, block.k - 1]) + block.n.next_multiple_of(self.arch.fma_lanes);
        self.blocking.kernel == Kernel::Outer && end * size_of::<R>() > b.bytes().len()
    }

    /// Whether the rows of `a` are so long that each is best prefetched as a stream of its own, by the kernel.
    fn streams_rows(&self) -> bool {
        let Blocking { kernel, packs, block, .. } = self.blocking;
        kernel == Kernel::Inner && !packs[0] && block.k >= MIN_STREAM && block.n <= 8
    }

    /// Queues what the next block adds, and the output that this one is copied to.
    fn prefetch(&self, sources: [Source; 3], own: &Matmul, next: Option<KBlock>, queue: &mut Prefetcher) {
        queue.clear();
        let next = next.map(|next| self.block(next));
        for which in [2, 0, 1].into_iter().filter(|&which| which > 0 || !self.streams_rows()) {
            let is_new = |next: &&Matmul| next.operands()[which].origin != own.operands()[which].origin;
            let wanted =
                next.as_ref().filter(is_new).map(|next| if which == 2 && self.blocking.packs[2] { own } else { next });
            if let Some(block) = wanted {
                let operand = block.operands()[which];
                sources[which].prefetch(operand.origin, &block.loops(which, [operand; 2]), queue);
            }
        }
    }

    #[inline]
    fn multiply(&self, block: &Matmul, operands: Operands<R>, queue: &mut Prefetcher) {
        let (Operands { a, b, c, is_b_packed, .. }, &Matmul { m, n, k, .. }) = (operands, block);
        let scales @ [alpha, beta] = operands.scales.map(R::from_f64);
        match self.blocking.kernel {
            Kernel::Tiny => tiny::multiply(block, &tiny::Matrices { a: a.typed(), b, c, scales }, queue),
            Kernel::Shallow => shallow::multiply(block, &tiny::Matrices { a: a.typed(), b, c, scales }),
            Kernel::Outer => {
                // A few rows take one panel of `b` at a time. It then stays in L1, and the next arrives meanwhile.
                let by_panels = !is_b_packed && (MR + 1..=MAX_PANEL_ROWS).contains(&m) && k >= MIN_PANEL_K;
                let panels = (PANEL_LINES * self.arch.line / (k * self.arch.nr)).max(1);
                let (width, panel_pitch) = (if by_panels { n.min(panels * self.arch.nr) } else { n }, self.arch.nr);
                queue.share_among(block.batch * n.div_ceil(width));
                queue.pace(prefetch_capacity([m, width, k], self.arch));
                queue.next_panel = if width < n { width } else { 0 };
                let (m_offsets, k_offsets) = (self.rows.first(m), self.tables[usize::from(is_b_packed)].first(k));
                for entry in 0..block.batch {
                    let at = block.operands().map(|operand| operand.at(entry, [0; 2]));
                    for columns in ranges(0..n, width) {
                        let (a, b, c) =
                            (a.typed().skip(at[0]), b.skip(at[1] + columns.start), c.skip(at[2] + columns.start));
                        MacroTile { a, b, c, m_offsets, k_offsets, n: columns.len(), panel_pitch, alpha, beta }
                            .multiply(queue);
                    }
                }
            }
            Kernel::Inner => with_float!(a.data_type(), T => self.multiply_inner::<T>(block, operands, queue)),
        }
    }

    fn multiply_inner<T: Element>(&self, block: &Matmul, operands: Operands<R>, queue: &mut Prefetcher) {
        let (a, b, c) = (operands.a.typed::<T>(), operands.b.cast::<T::Real>(), operands.c.cast::<T::Real>());
        let (rows, columns, runs) = (self.rows.first(block.m), self.tables[0].first(block.n), self.tables[1].all());
        let scales = operands.scales.map(T::Real::from_f64);
        let stream_pitch = (self.streams_rows() && operands.prefetches).then_some(block.a.strides[0]);
        queue.share_among(block.batch);
        for entry in 0..block.batch {
            let at = block.operands().map(|operand| operand.at(entry, [0; 2]));
            let (a, b, c) = (a.skip(at[0]), b.skip(at[1]), c.skip(at[2]));
            InnerProducts { a, b, c, rows, columns, runs, len: block.k, is_swapped: false, stream_pitch, scales }
                .multiply(queue);
        }
    }
}
