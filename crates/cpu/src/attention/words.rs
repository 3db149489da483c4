//! The products on a dot-product unit. Each packs its f32 operands as words first, which rounds weights to bf16 if the
//! inputs are of that type. K and V stay packed for all the panels that visit their tile.

use std::cell::Cell;

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;

use super::kernels::{self, MAX_COLUMNS, Rows};
use super::tiling::KEY_TILE;
use crate::convert::Source;
use crate::gemm::dot::{Dot, Exponents, SPARE_WORDS, Words};
use crate::gemm::{Arch, MacroTile, OffsetTable, Panels};
use crate::index::ranges;
use crate::memory::{Prefetcher, ViewMut};

/// The words that AMX takes at a time.
const RUN: usize = 16;

/// Where `a` is packed: K or V, as it is or transposed, or a tile of weights.
#[derive(Clone, Copy)]
pub enum Slot {
    Keys,
    Values,
    TransposedKeys,
    TransposedValues,
    Weights,
}
const SLOTS: usize = Slot::Weights as usize + 1;

pub struct WordTables {
    dot: Dot,
    /// Of `a`: from row to row, and from part to part.
    a_pitches: [usize; 2],
    panels: Panels,
    /// For each pitch of `c`.
    m_tables: Vec<(usize, OffsetTable)>,
    k_table: OffsetTable,
    pub lens: [usize; 3],
}

/// The sizes and the range of what a slot holds.
type Held = ([usize; 2], Exponents);

/// A thread's buffers.
pub struct WordBuffers<'a> {
    tables: &'a WordTables,
    buffers: [ViewMut<'a, f32>; 3],
    held: [Cell<Option<Held>>; SLOTS],
}

impl WordTables {
    pub fn new(dot: Dot, head_size: usize, c_pitches: [usize; 3]) -> Result<Self> {
        let (arch, longest) = (Arch::of::<f32>(), head_size.max(KEY_TILE).next_multiple_of(2 * RUN));
        let (words, panels) = (dot.words(longest), Panels::new(Some(dot), longest, arch));
        let a_pitches = [arch.pitch(words), longest * arch.pitch(words)];
        let m_table = |pitch| Ok((pitch, OffsetTable::strided(longest, [a_pitches[0], pitch])?));
        Ok(Self {
            dot,
            a_pitches,
            panels,
            m_tables: c_pitches.into_iter().map(m_table).collect::<Result<_>>()?,
            k_table: dot.k_table([words / RUN, RUN], [a_pitches[1], panels.part_pitch], |run| [run * RUN; 2])?,
            lens: [SLOTS * dot.parts() * a_pitches[1], panels.len(longest), SPARE_WORDS],
        })
    }

    pub fn buffers<'a>(&'a self, scratch: ViewMut<'a, f32>) -> WordBuffers<'a> {
        WordBuffers { tables: self, buffers: scratch.split(self.lens), held: Default::default() }
    }
}

impl WordBuffers<'_> {
    /// For a new tile of K and V.
    pub fn clear(&mut self) {
        self.held = Default::default();
    }

    /// Returns false, with nothing done, where the FMA kernel has to take the product. `width` is that of `b`'s panels.
    pub fn multiply(&self, product: &MacroTile<f32>, slot: Slot, width: usize, queue: &mut Prefetcher) -> bool {
        let (&WordTables { dot, a_pitches, panels, .. }, [all_a, b, spare]) = (self.tables, self.buffers);
        let ([m, k], n) = ([product.m_offsets, product.k_offsets].map(|own| own.offsets().len()), product.n);
        let ([Some(a_row), Some(c_pitch)], [Some(a_step), _]) =
            (product.m_offsets.strides(), product.k_offsets.strides())
        else {
            return false;
        };
        // The rows that fill a tile must not spoil any sums.
        let rows = m.next_multiple_of(dot.tile_rows());
        if rows > m && (product.beta != 0.0 || product.c.len() < rows * c_pitch) {
            return false;
        }
        let len = if dot.is_amx() { dot.words(k).next_multiple_of(RUN) } else { dot.words(k) };
        let [a_source, b_source] = [product.a, product.b].map(|view| Source::of(view.cast(), DataType::F32));
        let (a, held) = (all_a.skip(slot as usize * dot.parts() * a_pitches[1]), &self.held[slot as usize]);
        let a_exponents = match held.get().filter(|held| held.0 == [m, k] && !matches!(slot, Slot::Weights)) {
            Some((_, exponents)) => exponents,
            None => {
                let words = Words { to: a, len, pitch: a_pitches[0], part_pitch: a_pitches[1], spare };
                dot.pack_a(a_source, 0, [m, k], [a_row, a_step], words)
            }
        };
        held.set(Some(([m, k], a_exponents)));
        let mut b_exponents = Exponents::NONE;
        for (index, columns) in ranges(0..n, width).enumerate() {
            let words = Words {
                to: b.skip(panels.len(columns.start)),
                len,
                pitch: panels.pitch,
                part_pitch: panels.part_pitch,
                spare,
            };
            b_exponents.merge(dot.pack_b(b_source, index * product.panel_pitch, [columns.len(), k], [1, width], words));
        }
        if !dot.is_accurate(a_exponents, b_exponents) {
            return false;
        }

        let m_table = self.tables.m_tables.iter().find(|table| table.0 == c_pitch).expect("every pitch is listed");
        let (m_offsets, k_offsets) = (m_table.1.first(rows), self.tables.k_table.first(dot.steps(len, RUN)));
        let tile = MacroTile { a: *a, b: *b, m_offsets, k_offsets, panel_pitch: panels.pitch, alpha: 1.0, ..*product };
        dot.multiply(&tile, RUN, queue);
        if product.alpha != 1.0 {
            debug_assert!(product.beta == 0.0);
            let rows = Rows { values: product.c, count: m, columns: n, pitch: c_pitch };
            kernels::multiply(rows, *ViewMut::of(&mut [product.alpha; MAX_COLUMNS]), 0);
        }
        true
    }
}
