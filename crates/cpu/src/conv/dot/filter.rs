//! The filter as panels of words: for each block of input channels and each panel, its parts, taps and words.

use std::sync::Arc;

use anyroc_core::error::Result;
use anyroc_core::tensor::Axis;

use crate::conv::geometry::Conv;
use crate::conv::patch::Channels;
use crate::convert::Source;
use crate::copy::{Block, copy_block};
use crate::gemm::dot::{Dot, Exponents, SPARE_WORDS, Words};
use crate::gemm::{Panels, pack_in_parallel};
use crate::index::unflatten;
use crate::memory::{Form, Forms, ViewMut};

/// The output channels that are packed together: whole panels of any unit.
const STAGED: usize = 64;

#[derive(Clone, Copy)]
pub struct FilterLayout {
    pub dot: Dot,
    /// The input channels that are packed together, and the words that hold them.
    pub ic_block: usize,
    pub words: usize,
    pub panels: Panels,
}

impl FilterLayout {
    pub fn new(conv: &Conv, dot: Dot, ic_block: usize) -> Self {
        let (words, nr) = (dot.words(ic_block), dot.nr());
        let part_pitch = conv.taps() * words * nr;
        Self { dot, ic_block, words, panels: Panels { nr, part_pitch, pitch: dot.parts() * part_pitch } }
    }

    /// The scratch memory that [`Self::pack`] needs.
    pub fn spare_len(&self, conv: &Conv) -> usize {
        SPARE_WORDS + (STAGED * self.ic_block * conv.taps()).next_multiple_of(16)
    }

    pub fn pack(&self, conv: &Conv, filter: Source, channels: &Channels, [to, spare]: [ViewMut<f32>; 2]) -> Exponents {
        let (Panels { nr, part_pitch, pitch }, mut exponents) = (self.panels, Exponents::NONE);
        for (index, panel) in (0..).map_while(|index| channels.panel(STAGED, index)).enumerate() {
            let (mut source, lens) = (filter, [panel.oc.len(), panel.ic.len()]);
            let mut at = conv.filter_at(panel.group, panel.ic.start, panel.oc.start);
            let (mut strides, mut tap_strides) = ([conv.filter_strides[2], conv.filter_strides[1]], conv.tap_strides);
            // With the taps innermost, a transpose first makes the other channels dense.
            if let Some(inner) =
                (0..2).find(|&dim| lens[dim] > 1 && strides[dim] == conv.taps() && has_dense_taps(conv))
            {
                let (len, staged) = (lens[1 - inner], spare.skip(SPARE_WORDS).cast());
                let run = Axis { len, strides: [1, strides[1 - inner]] };
                let rows = Axis { len: lens[inner] * conv.taps(), strides: [len, 1] };
                copy_block(
                    filter.bytes(),
                    staged,
                    filter.data_type().size(),
                    &Block { offsets: [0, at], run, rows },
                    false,
                );
                (source, at, tap_strides) =
                    (Source::of(*staged, filter.data_type()), 0, tap_strides.map(|stride| stride * len));
                (strides[inner], strides[1 - inner]) = (conv.taps() * len, 1);
            }
            for tap in 0..conv.taps() {
                let offset: usize =
                    unflatten(tap, conv.filter()).iter().zip(tap_strides).map(|(tap, by)| tap * by).sum();
                let to = to.skip(self.panels.len(index * STAGED) + tap * self.words * nr);
                let words = Words { to, len: self.words, pitch, part_pitch, spare };
                exponents.merge(self.dot.pack_b(source, at + offset, lens, strides, words));
            }
        }
        exponents
    }

    /// Where some channels start in the form of a constant filter.
    pub fn in_form(&self, conv: &Conv, channels: &Channels) -> usize {
        let block = channels.group * conv.ic.div_ceil(self.ic_block) + channels.ic.start / self.ic_block;
        block * self.panels.len(conv.oc) + self.panels.len(channels.oc.start)
    }

    pub fn form(&self, conv: &Conv, forms: &Forms, filter: Source) -> Result<Arc<Form>> {
        let sizes = [self.ic_block, self.panels.nr];
        let (key, pieces) = (conv.form_key("words", [self.dot.key(), self.ic_block, 0]), Channels::blocks(conv, sizes));
        forms.get(key, pieces * self.panels.pitch, |to| {
            pack_in_parallel(self.spare_len(conv), pieces, |piece, spare| {
                let channels = Channels::of_block(conv, sizes, piece);
                self.pack(conv, filter, &channels, [to.skip(self.in_form(conv, &channels)), spare])
            })
        })
    }
}

fn has_dense_taps(conv: &Conv) -> bool {
    let [d, h, w] = conv.filter();
    conv.taps() > 1
        && [(d, h * w), (h, w), (w, 1)].iter().zip(conv.tap_strides).all(|(own, stride)| own.0 == 1 || own.1 == stride)
}
