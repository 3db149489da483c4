//! Backward-weights (wgrad) as an implicit GEMM, for any problem.
//!
//! It is [`super::direct`] with M and K exchanged: M is input channels times taps, and K is the steps of a patch.
//! Packed `dy` is the microkernel's `b`. A dot-product unit takes the packed patches from there.

use anyroc_core::error::Result;

use super::bands;
use super::direct::MAX_OC_IN_PLACE;
use super::dot::wgrad::{DotWgrad, MAX_K};
use super::geometry::Conv;
use super::packing::{Order, PackedPatch, Packing};
use super::padding::{Region, is_finite, meets_padding};
use super::patch::{Channels, Patches};
use super::{Planned, Schedule};
use crate::convert::{Sink, Source};
use crate::gemm::dot::Dot;
use crate::gemm::{Arch, Cascade, KBlock, MR, MacroTile, OffsetTable, SplitK, Update, block_sizes, prefetch_capacity};
use crate::memory::{Prefetcher, Scratch};
use crate::simd::Real;

/// With more rows, each element of `dy` is read often enough to pay for packing it.
const MAX_ROWS_IN_PLACE: usize = 48;

pub struct DirectWgrad {
    patches: Patches,
    /// The output channels of a block and of a panel.
    oc_block: usize,
    width: usize,
    /// The input channels of a block.
    ic_block: usize,
    x: Packing,
    dy: Packing,
    /// For all patches but those whose last register would end beyond the tensor.
    dy_in_place: Option<Packing>,
    dot: Option<Dot>,
    split_k: SplitK,
}

pub struct Tables {
    /// The M offsets for a whole block of input channels, and for the last one.
    m_table: [OffsetTable; 2],
    /// For packed `dy`, and for `dy` in place.
    k_tables: [OffsetTable; 2],
    skips_rows: bool,
    dot: Option<DotWgrad>,
}

/// The strides of the M index by channel and by tap, chosen so that a tile's rows share cache lines of `x`.
fn row_strides(x: &Packing, channels: usize, taps: usize) -> [usize; 2] {
    if x.channel_pitch == 1 { [1, channels] } else { [taps, 1] }
}

/// The M indices of some of the taps.
fn rows_of(
    x: &Packing,
    channels: usize,
    taps: usize,
    some: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    let [by_channel, by_tap] = row_strides(x, channels, taps);
    some.into_iter().flat_map(move |tap| (0..channels).map(move |at| at * by_channel + tap * by_tap))
}

impl DirectWgrad {
    fn add_dot_options(
        conv: &Conv,
        dot: Dot,
        patches: Patches,
        arch: Arch,
        options: &mut Vec<(f64, Self)>,
    ) -> Result<()> {
        for ic_block in block_sizes(conv.ic, 256, 32).into_iter().take(5) {
            let x = Packing::input(conv, patches, Order::Planar(ic_block), true, arch)?;
            let (k, taps) = (x.step(patches.steps() - 1) + 1, conv.taps());
            for oc_block in block_sizes(conv.oc, 512, dot.tile_columns()).into_iter().take(5).filter(|_| k <= MAX_K) {
                let width = arch.pitch(oc_block);
                let dy = Packing::output(conv, patches, Order::Interleaved(width), Some(&x), arch)?;
                let len = ic_block.next_multiple_of(dot.tile_rows()) * taps * width;
                let copies = arch.copy_cost(x.len, conv.input.is_channels_last())
                    + arch.copy_cost(dy.len, !conv.output.is_channels_last());
                let add = DotWgrad::cost(dot, [ic_block, oc_block, taps, k]) + copies;
                let add = add * arch.l2_penalty(x.len + 2 * dy.len + len) * conv.group_penalty(arch);
                let (blocks, costs) = (Channels::blocks(conv, [ic_block, oc_block]), [add, arch.copy_cost(len, true)]);
                let split_k = SplitK::new(blocks, patches.count(), len, DotWgrad::cascade(dot, k), costs, arch);
                options.push((
                    split_k.cycles,
                    Self {
                        patches,
                        oc_block,
                        width,
                        ic_block,
                        x: x.clone(),
                        dy,
                        dy_in_place: None,
                        dot: Some(dot),
                        split_k,
                    },
                ));
            }
        }
        Ok(())
    }
}

impl Schedule for DirectWgrad {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let (taps, mut options) = (conv.taps(), Vec::new());
        let width = conv.oc_panel(arch);
        for patches in Patches::options(conv.steps(), 448).into_iter().take(6) {
            let dy = Packing::output(conv, patches, Order::Interleaved(width), None, arch)?;
            for ic_block in block_sizes(conv.ic, 2304 / taps, arch.line.min(1152 / taps).max(1)) {
                let x = Packing::input(conv, patches, Order::like(&conv.input, ic_block, arch), false, arch)?;
                let x = x.in_place(conv, arch).filter(|_| conv.oc <= MAX_OC_IN_PLACE).unwrap_or(x);
                let dy_in_place =
                    dy.in_place(conv, arch).filter(|dy| dy.channel_pitch == 1 && ic_block * taps <= MAX_ROWS_IN_PLACE);
                let dy_in_place = dy_in_place.filter(|_| !conv.is_padded());
                let dy_cost = dy_in_place.as_ref().unwrap_or(&dy).read_cost(width.min(conv.oc), arch);
                let x_cost = x.read_cost(ic_block, arch);
                for oc_block in block_sizes(conv.oc, 1024, width) {
                    let (panels, panel_len) = (oc_block.div_ceil(width), ic_block * taps * width);
                    let blocks = conv.groups * conv.ic.div_ceil(ic_block) * conv.oc.div_ceil(oc_block);
                    let copies = 500.0 + x_cost + panels as f64 * dy_cost;
                    let add = arch.gemm_cost(ic_block * taps, oc_block, patches.steps()) + copies;
                    let add = add * arch.l2_penalty(x.footprint + dy.len + panels * panel_len);
                    let costs = [add, arch.copy_cost(panels * panel_len, true)];
                    let cascade = Cascade::new(patches.steps(), 1);
                    let split_k = SplitK::new(blocks, patches.count(), panels * panel_len, cascade, costs, arch);
                    let (x, dy, dy_in_place) = (x.clone(), dy.clone(), dy_in_place.clone());
                    options.push((
                        split_k.cycles,
                        Self { patches, oc_block, width, ic_block, x, dy, dy_in_place, dot: None, split_k },
                    ));
                }
            }
        }
        if let Some(dot) = Dot::of(conv.input_type, false) {
            for patches in Patches::options(conv.steps(), MAX_K).into_iter().take(8) {
                Self::add_dot_options(conv, dot, patches, arch, &mut options)?;
            }
        }
        Ok(options)
    }

    fn tables(&self, conv: &Conv, arch: Arch) -> Result<Tables> {
        let (x, taps) = (&self.x, conv.taps());
        let rows = |channels: usize| {
            let [by_channel, by_tap] = row_strides(x, channels, taps);
            OffsetTable::new(channels * taps, |row| {
                let (channel, tap) = (row / by_channel % channels, row / by_tap % taps);
                [channel * x.channel_pitch + x.tap(tap), (channel * taps + tap) * self.width]
            })
        };
        let k_table = |dy: &Packing| OffsetTable::new(self.patches.steps(), |step| [x.step(step), dy.step(step)]);
        let k_tables = [k_table(&self.dy)?, k_table(self.dy_in_place.as_ref().unwrap_or(&self.dy))?];
        let sizes = [taps, self.width, x.step(self.patches.steps() - 1) + 1];
        let dot = self.dot.map(|dot| DotWgrad::new(dot, x, sizes, arch)).transpose()?;
        let row = self.ic_block * conv.filter()[2];
        let skips_rows = bands::wgrad_skips_rows(conv)
            && x.channel_pitch == 1
            && row >= 4 * MR
            && row * self.width >= bands::MIN_ROW_WEIGHTS;
        Ok(Tables { skips_rows, m_table: [rows(self.ic_block)?, rows(conv.ic % self.ic_block)?], k_tables, dot })
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy_source, x_source]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { conv, schedule, tables, arch } = planned;
        let Self { patches, oc_block, width, ic_block, ref x, ref dy, split_k, .. } = *schedule;
        let lens = [x.len, dy.len, tables.dot.as_ref().map_or(0, |dot| dot.lens.iter().sum())];
        let mut scratch = Scratch::<R>::new(split_k.threads, lens.iter().sum())?;
        let (scratch, panel_len) = (scratch.parts(), ic_block * conv.taps() * width);
        let channels = |block: usize| Channels::of_block(conv, [ic_block, oc_block], block);
        let updater = |thread| {
            let [x_packed, dy_packed, words] = scratch(thread).split(lens);
            let [mut x_packed, mut dy_packed] = [x_packed, dy_packed].map(PackedPatch::new);
            let (mut queue, mut rows, mut steps) = (Prefetcher::with_batch(512), Vec::new(), Vec::new());
            move |Update { k_block, sums, is_first, next }: Update<R>| {
                let (own, patch) = (channels(k_block.block), patches.get(k_block.patch));
                let a = x.view(x_source, patch, own.global_ic(conv), &mut x_packed);
                for (index, panel) in (0..).map_while(|index| own.panel(width, index)).enumerate() {
                    let reach = tables.k_tables[1].first(patch.steps()).largest()[1]
                        + panel.oc.len().next_multiple_of(arch.fma_lanes);
                    let mut view = |dy: &Packing| dy.view(dy_source, patch, panel.global_oc(conv), &mut dy_packed);
                    let in_place = schedule.dy_in_place.as_ref().map(&mut view).filter(|b| b.len() >= reach);
                    let (b, k_table) =
                        (in_place.unwrap_or_else(|| view(dy)), &tables.k_tables[usize::from(in_place.is_some())]);
                    queue.clear();
                    if let Some(following) = own.panel(width, index + 1) {
                        dy.prefetch(dy_source, patch, following.global_oc(conv), &mut queue);
                    } else if let Some(KBlock { block, patch }) = next {
                        let (first, patch) =
                            (channels(block).panel(width, 0).expect("it has channels"), patches.get(patch));
                        dy.prefetch(dy_source, patch, first.global_oc(conv), &mut queue);
                        x.prefetch(x_source, patch, first.global_ic(conv), &mut queue);
                    }
                    queue.pace(prefetch_capacity([own.ic.len() * conv.taps(), panel.oc.len(), patch.steps()], *arch));
                    let block = MacroTile {
                        a,
                        b,
                        c: sums.skip(index * panel_len),
                        m_offsets: tables.m_table[usize::from(own.ic.len() < ic_block)]
                            .first(own.ic.len() * conv.taps()),
                        k_offsets: k_table.first(patch.steps()),
                        n: panel.oc.len(),
                        panel_pitch: arch.nr,
                        alpha: R::ONE,
                        beta: if is_first { R::ZERO } else { R::ONE },
                    };
                    let k = x.step(patch.steps() - 1) + 1;
                    if let Some(dot) = &tables.dot
                        && dot.multiply(&block.as_f32(), x, [own.ic.len(), width, k], words.cast(), &mut queue)
                    {
                        continue;
                    }
                    if !meets_padding(conv, patch)
                        || is_finite(block.b, dy.step(patch.steps() - 1) / width + 1, width, block.n)
                    {
                        if !tables.skips_rows {
                            block.multiply(&mut queue);
                            continue;
                        }
                        let (width, bands, channels) = (conv.filter()[2], bands::bands(conv, patch), own.ic.len());
                        for row in 0..conv.taps() / width {
                            let m_offsets = block
                                .m_offsets
                                .select(rows_of(x, channels, conv.taps(), row * width..(row + 1) * width), &mut rows);
                            let k_offsets = block.k_offsets.select(bands::steps_inside(conv, &bands, row), &mut steps);
                            MacroTile { m_offsets, k_offsets, ..block }.multiply(&mut queue);
                        }
                        continue;
                    }
                    if is_first {
                        block.c.part(0, panel_len).fill(R::ZERO);
                    }
                    for region in Region::all(conv, patch) {
                        let inside = rows_of(x, own.ic.len(), conv.taps(), region.inside(0..conv.taps()));
                        let m_offsets = block.m_offsets.select(inside, &mut rows);
                        let k_offsets = block.k_offsets.select(region.steps(), &mut steps);
                        MacroTile { m_offsets, k_offsets, beta: R::ONE, ..block }.multiply(&mut queue);
                    }
                }
            }
        };
        split_k.run(updater, oc_block.div_ceil(width), |[block, index], sums| {
            if let Some(panel) = channels(block).panel(width, index) {
                panel.write_filter(conv, *sums.skip(index * panel_len), width, sink);
            }
        })
    }
}
