//! The products of backward-weights on a dot-product unit, from the patches that [`crate::conv::direct_wgrad`] packs.
//!
//! K is a whole plane of the patch, in which `dy` is zero between the lines. So each tap is a GEMM whose `a` is the planes
//! of `x` from that tap's offset on.

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;

use crate::conv::packing::Packing;
use crate::convert::Source;
use crate::gemm::dot::{Dot, SPARE_WORDS, Words};
use crate::gemm::{Arch, Cascade, MacroTile, OffsetTable, Panels};
use crate::index::ranges;
use crate::memory::{Prefetcher, ViewMut};

/// The channels of `x` that are packed together.
const MC: usize = 32;

/// The longest K that keeps those in L1.
pub const MAX_K: usize = 768;

pub struct DotWgrad {
    dot: Dot,
    taps: usize,
    run: usize,
    a_pitch: usize,
    panels: Panels,
    pub lens: [usize; 3],
    /// A tap's rows: for the unit, and for the FMA kernel.
    m_tables: [OffsetTable; 2],
    k_table: OffsetTable,
}

impl DotWgrad {
    /// `width` is the pitch of `dy` and of the sums.
    pub fn new(dot: Dot, x: &Packing, [taps, width, k]: [usize; 3], arch: Arch) -> Result<Self> {
        let (words, panels) = (dot.words(k), Panels::new(Some(dot), k, arch));
        let (run, a_pitch) = (dot.run(words), arch.pitch(words));
        let rows = |pitch| OffsetTable::strided(MC, [pitch, taps * width]);
        Ok(Self {
            dot,
            taps,
            run,
            a_pitch,
            panels,
            lens: [dot.parts() * MC * a_pitch, panels.len(width).next_multiple_of(arch.line), SPARE_WORDS],
            m_tables: [rows(a_pitch)?, rows(x.channel_pitch)?],
            k_table: dot.k_table([words / run, run], [MC * a_pitch, panels.part_pitch], |index| [index * run; 2])?,
        })
    }

    /// The cycles for one patch.
    pub fn cost(dot: Dot, [ic, oc, taps, k]: [usize; 4]) -> f64 {
        let (blocks, words) = (ic.div_ceil(MC), dot.words(k));
        let each = dot.cost([ic.div_ceil(blocks), oc, words], dot.run(words))
            + 1.5 * dot.pack_cost(ic.div_ceil(blocks), k, false);
        (taps * blocks) as f64 * each + 2.0 * dot.pack_cost(oc, k, false)
    }

    pub fn cascade(dot: Dot, k: usize) -> Cascade {
        dot.cascade(k, dot.steps(dot.words(k), dot.run(dot.words(k))))
    }

    /// Does the work of `block`, whose planes have `k` elements. Returns false, with nothing done, if `dy` is not finite.
    pub fn multiply(
        &self,
        block: &MacroTile<f32>,
        x: &Packing,
        [channels, width, k]: [usize; 3],
        scratch: ViewMut<f32>,
        queue: &mut Prefetcher,
    ) -> bool {
        let (&Self { dot, run, a_pitch, panels, .. }, [a, b, spare]) = (self, scratch.split(self.lens));
        let [x_planes, dy] = [block.a, block.b].map(|view| Source::of(view.cast(), DataType::F32));
        let len = if dot.is_amx() { dot.words(k).next_multiple_of(run) } else { dot.words(k) };
        let words = Words { to: b, len, pitch: panels.pitch, part_pitch: panels.part_pitch, spare };
        let b_exponents = dot.pack_b(dy, 0, [block.n, k], [1, width], words);
        if !b_exponents.is_finite() {
            return false;
        }
        let words = Words { to: a, pitch: a_pitch, part_pitch: MC * a_pitch, ..words };
        for rows in ranges(0..channels, MC) {
            for tap in 0..self.taps {
                let (at, c) =
                    (rows.start * x.channel_pitch + x.tap(tap), block.c.skip((rows.start * self.taps + tap) * width));
                let a_exponents = dot.pack_a(x_planes, at, [rows.len(), k], [x.channel_pitch, 1], words);
                // An infinity must not meet the zeros between the lines.
                if dot.is_accurate(a_exponents, b_exponents) && a_exponents.is_finite() {
                    let m_offsets = self.m_tables[0].first(rows.len().next_multiple_of(dot.tile_rows()));
                    let k_offsets = self.k_table.first(dot.steps(len, run));
                    let tile = MacroTile { a: *a, b: *b, c, m_offsets, k_offsets, panel_pitch: panels.pitch, ..*block };
                    dot.multiply(&tile, run, queue);
                } else {
                    MacroTile { a: block.a.skip(at), c, m_offsets: self.m_tables[1].first(rows.len()), ..*block }
                        .multiply(queue);
                }
            }
        }
        true
    }
}
