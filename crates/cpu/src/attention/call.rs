//! What both passes do with a call's buffers: copies of panels and tiles, and the products between them.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use anyroc_core::ops::attention::{Attention, AttentionArgs, DropoutMask, Factor, K, MASK};
use anyroc_core::tensor::{DataType, Input};

use super::kernels::{self, Rows};
use super::tiling::{KEY_TILE, Panel, Tiling};
use super::words::{Slot, WordBuffers};
use crate::convert::{Sink, Source, axis, reversed, scalar};
use crate::gemm::{MacroTile, Offsets};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::Real;

pub struct Call<'a, R> {
    pub tiling: &'a Tiling,
    pub problem: &'a Attention,
    pub args: &'a AttentionArgs,
    pub dropout: Option<DropoutMask>,
    score: R,
    /// The bits of f32 magnitudes, which order as the numbers do.
    amax: [AtomicU32; 4],
}

/// A copy of some keys of K and of V.
pub struct Tile<'a, R> {
    pub keys: Range<usize>,
    pub values: [View<'a, R>; 2],
    /// Of K and of V, once a product has asked.
    is_finite: [OnceCell<bool>; 2],
    /// The next tile, which the products fetch meanwhile.
    next: RefCell<Prefetcher>,
    words: Option<WordBuffers<'a>>,
}

impl<R> Tile<'_, R> {
    /// Those of its keys that a panel sees.
    pub fn visible(&self, panel: &Panel) -> Range<usize> {
        self.keys.start..self.keys.end.min(panel.keys)
    }
}

pub fn value(factor: Factor) -> f64 {
    let terms = factor.device.iter().filter(|term| !term.is_none());
    terms.fold(factor.host, |product, term| product * f64::from(View::<f32>::new(term).get(0)))
}

impl<'a, R: Real> Call<'a, R> {
    pub fn new(tiling: &'a Tiling, args: &'a AttentionArgs) -> Self {
        let (problem, settings) = (&tiling.problem, args.dropout);
        let dropout = problem.has_dropout.then(|| {
            let added = |term: Input| if term.is_none() { 0 } else { View::<u64>::new(&term).get(0) };
            let words = [0, 1].map(|at| settings.host[at].wrapping_add(added(settings.device[at])));
            DropoutMask::new(problem, scalar(settings.probability, DataType::F32), words)
        });
        let (dropout, score) = (dropout.filter(|mask| mask.threshold > 0), R::from_f64(value(args.scales.score)));
        Self { tiling, problem, args, dropout, score, amax: Default::default() }
    }

    pub fn source(&self, at: usize) -> Source<'a> {
        Source::new(&self.args.inputs[at], self.problem.data_type)
    }

    /// It applies the output's factors.
    pub fn sink(&self, output: usize) -> Sink<'a> {
        let [before, after] = self.args.scales.outputs[output].map(value);
        Sink::new(&self.args.outputs[output], self.problem.data_type, [before * after, 0.0])
    }

    /// Copies a panel's rows of a tensor to the columns of `to`.
    pub fn load_panel(&self, at: usize, panel: &Panel, to: ViewMut<R>) {
        let operand = &self.problem.operands[at];
        if panel.padded > panel.columns() {
            to.fill(R::ZERO);
        }
        let (start, loops) = panel.copy(operand, 0..operand.lens[3], [1, self.tiling.width]);
        self.source(at).read(start, to, &loops);
    }

    /// The reverse, for the first output.
    pub fn store_panel(&self, panel: &Panel, from: View<R>) {
        let operand = &self.problem.operands[self.problem.results()[0]];
        let (start, loops) = panel.copy(operand, 0..operand.lens[3], [1, self.tiling.width]);
        self.sink(0).write(from, start, &reversed(loops));
        self.note_output(0, from, [operand.lens[3], panel.columns(), self.tiling.width]);
    }

    /// Calls `visit` with each tile of the first `keys` keys.
    pub fn for_each_tile(
        &self,
        key_head: usize,
        keys: usize,
        [key_copy, value_copy, words]: [ViewMut<R>; 3],
        mut visit: impl FnMut(&Tile<R>),
    ) {
        let (batch, head) = (key_head / self.problem.key_heads(), key_head % self.problem.key_heads());
        let copies = [key_copy, value_copy];
        let mut tile = Tile {
            words: self.tiling.words.as_ref().map(|tables| tables.buffers(words.cast())),
            keys: 0..0,
            values: copies.map(|copy| *copy),
            is_finite: Default::default(),
            next: RefCell::default(),
        };
        for first in (0..keys).step_by(KEY_TILE) {
            tile.keys = first..keys.min(first + KEY_TILE);
            tile.is_finite = Default::default();
            tile.next.get_mut().clear();
            tile.words.iter_mut().for_each(WordBuffers::clear);
            for (which, copy) in copies.into_iter().enumerate() {
                let (operand, source) = (&self.problem.operands[K + which], self.source(K + which));
                let ([.., key, element], pitch) = (operand.strides, self.tiling.tables[which].pitch);
                let loops = |len| [axis(len, key, pitch), axis(operand.lens[3], element, 1)];
                source.read(operand.offset(batch, head, first), copy, &loops(tile.keys.len()));
                let next = loops(KEY_TILE.min(keys - tile.keys.end));
                source.prefetch(operand.offset(batch, head, tile.keys.end), &next, tile.next.get_mut());
            }
            visit(&tile);
        }
    }

    /// `c = alpha·a·b + beta·c`, with `n` columns. If `b` needs several panels, each is square.
    pub fn multiply(
        &self,
        (tile, slot): (&Tile<R>, Slot),
        [a, b]: [View<R>; 2],
        [m_offsets, k_offsets]: [Offsets; 2],
        (c, n): (ViewMut<R>, usize),
        [alpha, beta]: [R; 2],
    ) {
        let panel_pitch = self.tiling.width * self.tiling.width;
        let (product, queue) =
            (MacroTile { a, b, c, m_offsets, k_offsets, n, panel_pitch, alpha, beta }, &mut tile.next.borrow_mut());
        if !tile.words.as_ref().is_some_and(|words| words.multiply(&product.as_f32(), slot, self.tiling.width, queue)) {
            product.multiply(queue);
        }
    }

    /// The products of a tile of K or V with a panel's rows, one key to a row of `out`.
    pub fn dots(
        &self,
        which: usize,
        (tile, panel): (&Tile<R>, &Panel),
        rows: View<R>,
        out: ViewMut<R>,
        scales: [R; 2],
    ) {
        let tables = &self.tiling.tables[which];
        let offsets = [tables.keys.first(tile.visible(panel).len()), tables.dimensions.all()];
        self.multiply(
            (tile, [Slot::Keys, Slot::Values][which]),
            [tile.values[which], rows],
            offsets,
            (out, panel.padded),
            scales,
        );
    }

    /// Whether a key of the tile may be hidden from a query of the panel.
    pub fn hides(&self, (tile, panel): (&Tile<R>, &Panel)) -> bool {
        self.problem.mask_type.is_some() || self.problem.visible_keys(panel.start[1]) < tile.visible(panel).end
    }

    /// Adds a tile of K or V, weighted, to each column of `sums`. The first tile overwrites them.
    pub fn add_weighted(&self, which: usize, (tile, panel): (&Tile<R>, &Panel), weights: View<R>, sums: ViewMut<R>) {
        let tables = &self.tiling.tables[which];
        let (size, keys, width) = (self.problem.head_sizes[which], tile.visible(panel).len(), self.tiling.width);
        let is_finite = || kernels::is_finite(tile.values[which], [tile.keys.len(), size, tables.pitch]);
        if self.hides((tile, panel)) && !tile.is_finite[which].get_or_init(is_finite) {
            if tile.keys.start == 0 {
                sums.fill(R::ZERO);
            }
            let sums = Rows { values: sums, count: size, columns: panel.padded, pitch: width };
            return kernels::add_seen(sums, (tile.values[which], [1, tables.pitch]), (weights, width), keys, false);
        }
        let offsets = [tables.dimensions.all(), tables.keys.first(keys)];
        let scales = [R::ONE, if tile.keys.start == 0 { R::ZERO } else { R::ONE }];
        let slot = [Slot::TransposedKeys, Slot::TransposedValues][which];
        self.multiply((tile, slot), [tile.values[which], weights], offsets, (sums, panel.padded), scales);
    }

    /// A tile's scores, with both masks applied. `spare` is as large.
    pub fn scores(&self, (tile, panel): (&Tile<R>, &Panel), queries: View<R>, [scores, spare]: [ViewMut<R>; 2]) {
        let (keys, width) = (tile.visible(panel), self.tiling.width);
        self.dots(0, (tile, panel), queries, scores, [self.score, R::ZERO]);
        if let Some(mask_type) = self.problem.mask_type {
            self.load_mask(Source::new(&self.args.inputs[MASK], mask_type), panel, keys.clone(), spare);
            let rows = Rows { values: scores, count: keys.len(), columns: panel.padded, pitch: width };
            kernels::add_mask(rows, *spare, R::from_f64(self.args.scales.mask_sign));
        }
        for key in self.problem.visible_keys(panel.start[1]).max(keys.start)..keys.end {
            let hidden = key.saturating_add_signed(-self.problem.diagonal) - panel.start[1];
            for head in 0..panel.lens[0] {
                let start = (key - keys.start) * width + head * panel.lens[1];
                scores.part(start, hidden).fill(R::from_f64(f64::NEG_INFINITY));
            }
        }
    }

    fn load_mask(&self, mask: Source, panel: &Panel, keys: Range<usize>, to: ViewMut<R>) {
        let (operand, width) = (&self.problem.operands[MASK], self.tiling.width);
        let (start, loops) = panel.copy(operand, keys.clone(), [1, width]);
        // A padding mask is the same for every query.
        if loops[..2].iter().all(|along| along.len == 1 || along.strides[0] == 0) {
            let mut row = [R::ZERO; KEY_TILE];
            mask.load(start, operand.strides[3], ViewMut::of(&mut row[..keys.len()]));
            return kernels::broadcast(&row[..keys.len()], to, width);
        }
        if panel.padded > panel.columns() {
            to.fill(R::ZERO);
        }
        mask.read(start, to, &loops);
    }

    /// Counts rows of some columns, a pitch apart, towards an output's amax.
    pub fn note_output(&self, output: usize, values: View<R>, [rows, columns, pitch]: [usize; 3]) {
        if self.problem.has_amax {
            let largest = kernels::largest_magnitude(values, [rows, columns, pitch]);
            self.note_amax(output, largest * value(self.args.scales.outputs[output][0]));
        }
    }

    pub fn note_amax(&self, which: usize, value: f64) {
        if self.problem.has_amax && !value.is_nan() {
            self.amax[which].fetch_max((value.abs() as f32).to_bits(), Ordering::Relaxed);
        }
    }

    pub fn store_amax(&self) {
        let wanted = self.args.amax.iter().zip(&self.amax).filter(|(to, _)| self.problem.has_amax && !to.is_none());
        wanted.for_each(|(to, bits)| ViewMut::<u32>::new(to).set(0, bits.load(Ordering::Relaxed)));
    }
}
