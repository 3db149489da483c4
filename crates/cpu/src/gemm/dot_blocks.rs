//! The step of the blocked GEMM that packs one block of each operand as words, and multiplies them on a dot-product unit.

use anyroc_core::error::Result;

use super::dot::{Dot, Exponents, Output, SPARE_WORDS, Words};
use super::panels::Panels;
use super::{Arch, Blocking, Cascade, MacroTile, OffsetTable};
use crate::convert::{Sink, Source};
use crate::memory::{Prefetcher, View, ViewMut};

pub struct DotBlocks {
    dot: Dot,
    strides: [[usize; 2]; 2],
    /// The words of a run along K.
    run: usize,
    /// Of packed `a`: from row to row, and from part to part.
    a_pitches: [usize; 2],
    panels: Panels,
    pub lens: [usize; 3],
    pub cascade: Cascade,
    m_offsets: OffsetTable,
    k_offsets: OffsetTable,
    /// The rows of `a` and of the output, if one pass completes sums whose columns are dense there.
    output_rows: Option<OffsetTable>,
}

/// A thread's packed blocks.
pub struct DotBuffers<'a> {
    a: ViewMut<'a, f32>,
    b: ViewMut<'a, f32>,
    spare: ViewMut<'a, f32>,
    /// The offset and the sizes of what `b` holds.
    b_key: [usize; 3],
    b_exponents: Exponents,
}

/// An MC × KC block of `a`, a KC × NC block of `b`, and their accumulators.
pub struct DotBlock<'a> {
    pub inputs: [Source<'a>; 2],
    pub offsets: [usize; 2],
    pub sizes: [usize; 3],
    /// The block of `b`, if it is packed already.
    pub constant: Option<(View<'a, f32>, Exponents)>,
    pub c: ViewMut<'a, f32>,
    pub adds: bool,
    /// A sink that [`DotBlocks::writes`], and the block's offset there.
    pub output: Option<(&'a Sink<'a>, usize)>,
}

impl DotBlocks {
    pub fn new(dot: Dot, blocking: &Blocking, acc_pitch: usize) -> Result<Self> {
        let (Blocking { matmul, n, kc, mc, has_constant_b, .. }, arch) = (*blocking, Arch::of::<f32>());
        let (words, panels) = (dot.words(kc), blocking.panels(arch));
        let (run, a_pitches) = (dot.run(words), [arch.pitch(words), mc * arch.pitch(words)]);
        let k_offsets = dot.k_table([words / run, run], [a_pitches[1], panels.part_pitch], |index| [index * run; 2])?;
        let writes_c = blocking.has_one_pass() && matmul.output.is_some() && matmul.c.strides[1] == 1;
        Ok(Self {
            dot,
            strides: [matmul.a.strides, matmul.b.strides],
            run,
            a_pitches,
            panels,
            lens: [
                dot.parts() * a_pitches[1],
                if has_constant_b { 0 } else { panels.len(n).next_multiple_of(16) },
                SPARE_WORDS,
            ],
            cascade: dot.cascade(kc, k_offsets.all().offsets().len()),
            m_offsets: OffsetTable::strided(mc, [a_pitches[0], acc_pitch])?,
            k_offsets,
            output_rows: writes_c.then(|| OffsetTable::strided(mc, [a_pitches[0], matmul.c.strides[0]])).transpose()?,
        })
    }

    /// Whether the kernel writes this sink itself.
    pub fn writes(&self, sink: &Sink) -> bool {
        self.output_rows.is_some() && self.dot.can_write(sink)
    }

    pub fn buffers<'a>(&self, scratch: ViewMut<'a, f32>) -> DotBuffers<'a> {
        let [a, b, spare] = scratch.split(self.lens);
        DotBuffers { a, b, spare, b_key: [0; 3], b_exponents: Exponents::NONE }
    }

    /// Returns false, with `c` as it was, if the data is beyond the unit's range.
    pub fn multiply(&self, buffers: &mut DotBuffers, block: &DotBlock, queue: &mut Prefetcher) -> bool {
        let (&Self { dot, run, a_pitches, panels, .. }, &DotBlock { inputs, offsets, sizes: [m, n, k], .. }) =
            (self, block);
        let len = if dot.is_amx() { dot.words(k).next_multiple_of(run) } else { dot.words(k) };
        let words =
            Words { to: buffers.b, len, pitch: panels.pitch, part_pitch: panels.part_pitch, spare: buffers.spare };
        if block.constant.is_none() && std::mem::replace(&mut buffers.b_key, [offsets[1], n, k]) != buffers.b_key {
            buffers.b_exponents = dot.pack_b(inputs[1], offsets[1], [n, k], self.strides[1], words);
        }
        let (b, b_exponents) = block.constant.unwrap_or((*buffers.b, buffers.b_exponents));
        let words = Words { to: buffers.a, pitch: a_pitches[0], part_pitch: a_pitches[1], ..words };
        let is_accurate =
            dot.is_accurate(dot.pack_a(inputs[0], offsets[0], [m, k], self.strides[0], words), b_exponents);
        if is_accurate {
            let tile = MacroTile {
                a: *buffers.a,
                b,
                c: block.c,
                m_offsets: self.m_offsets.first(m.next_multiple_of(dot.tile_rows())),
                k_offsets: self.k_offsets.first(dot.steps(len, run)),
                n,
                panel_pitch: panels.pitch,
                alpha: 1.0,
                beta: f32::from(block.adds),
            };
            let output = block.output.zip(self.output_rows.as_ref());
            dot.multiply_to(output.map(|((sink, at), rows)| Output::new(sink, at, rows.first(m))), &tile, run, queue);
        }
        is_accurate
    }
}
