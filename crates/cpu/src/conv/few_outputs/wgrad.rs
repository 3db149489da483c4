//! The transpose of [`crate::conv::direct_wgrad`]'s GEMM: M is the output channels, and N is a run of packed `x`.

use anyroc_core::error::Result;

use super::{check, joined_taps};
use crate::conv::bands;
use crate::conv::geometry::Conv;
use crate::conv::packing::{Order, PackedPatch, Packing};
use crate::conv::padding::{Region, is_finite, meets_padding};
use crate::conv::patch::{Channels, Patches};
use crate::conv::{Planned, Schedule};
use crate::convert::{Sink, Source, reversed};
use crate::gemm::{Arch, Cascade, KBlock, MR, MacroTile, OffsetTable, SplitK, Update, block_sizes, prefetch_capacity};
use crate::memory::{Prefetcher, Scratch, collect};
use crate::simd::Real;

pub struct FewOutputsWgrad {
    patches: Patches,
    ic_block: usize,
    joined_taps: usize,
    x: Packing,
    dy: Packing,
    /// From one output channel to the next in the sums.
    pitch: usize,
    split_k: SplitK,
}

pub struct Tables {
    m_table: OffsetTable,
    k_table: OffsetTable,
    /// Each tap's offset in `x`.
    taps: Vec<usize>,
    skips_rows: bool,
}

impl Schedule for FewOutputsWgrad {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        check(conv, arch)?;
        let (taps, mut options) = (conv.taps(), Vec::new());
        let max_ic = (arch.l2 / 4 / (conv.oc * taps)).min(16 * arch.line);
        for patches in Patches::options(conv.steps(), 448).into_iter().take(8) {
            let dy = Packing::output(conv, patches, Order::like(&conv.output, conv.oc, arch), None, arch)?;
            // Only packed values can be searched for an infinity that would meet the padding.
            let dy = dy.in_place(conv, arch).filter(|_| !conv.is_padded()).unwrap_or(dy);
            for ic_block in block_sizes(conv.ic, max_ic, arch.line.min(max_ic).max(1)).into_iter().take(4) {
                let x = Packing::input(conv, patches, Order::Interleaved(ic_block), false, arch)?;
                let (joined_taps, pitch) = (joined_taps(conv, &x, ic_block), arch.pitch(taps * ic_block));
                let (n, k) = (joined_taps * ic_block, patches.steps());
                // The loads of `x` cross cache lines, which bounds a tile of few rows.
                let loads = 1.3 * (conv.oc.div_ceil(MR) * n.div_ceil(arch.fma_lanes) * k) as f64;
                let products = (taps / joined_taps) as f64 * (150.0 + arch.gemm_cost(conv.oc, n, k).max(loads));
                let add = 500.0 + products + x.read_cost(ic_block, arch) + dy.read_cost(conv.oc, arch);
                let len = conv.oc * pitch;
                let add = add * arch.l2_penalty(2 * (x.len + dy.footprint) + len);
                let (blocks, costs) = (Channels::blocks(conv, [ic_block, conv.oc]), [add, arch.copy_cost(len, true)]);
                let split_k = SplitK::new(blocks, patches.count(), len, Cascade::new(k, 1), costs, arch);
                options
                    .push((split_k.cycles, Self { patches, ic_block, joined_taps, x, dy: dy.clone(), pitch, split_k }));
            }
        }
        Ok(options)
    }

    fn tables(&self, conv: &Conv, _: Arch) -> Result<Tables> {
        let Self { patches, x, dy, pitch, .. } = self;
        Ok(Tables {
            m_table: OffsetTable::strided(conv.oc, [dy.channel_pitch, *pitch])?,
            k_table: OffsetTable::new(patches.steps(), |step| [dy.step(step), x.step(step)])?,
            taps: collect(conv.taps(), |tap| x.tap(tap))?,
            skips_rows: bands::wgrad_skips_rows(conv)
                && conv.oc * self.ic_block * conv.filter()[2] >= bands::MIN_ROW_WEIGHTS,
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy_source, x_source]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, ref schedule, ref tables, arch } = *planned;
        let Self { patches, ic_block, joined_taps, ref x, ref dy, pitch, split_k } = *schedule;
        // The last register of a run may end beyond the patch.
        let lens = [x.len + arch.line, dy.len];
        let mut scratch = Scratch::<R>::new(split_k.threads, lens.iter().sum())?;
        let scratch = scratch.parts();
        let channels = |block: usize| Channels::of_block(conv, [ic_block, conv.oc], block);
        let updater = |thread| {
            let [mut x_packed, mut dy_packed] = scratch(thread).split(lens).map(PackedPatch::new);
            let (mut queue, mut steps) = (Prefetcher::with_batch(512), Vec::new());
            move |Update { k_block, sums, is_first, next }: Update<R>| {
                let (own, patch) = (channels(k_block.block), patches.get(k_block.patch));
                let all = MacroTile {
                    a: dy.view(dy_source, patch, own.global_oc(conv), &mut dy_packed),
                    b: x.view(x_source, patch, own.global_ic(conv), &mut x_packed),
                    c: sums,
                    m_offsets: tables.m_table.all(),
                    k_offsets: tables.k_table.first(patch.steps()),
                    n: (joined_taps - 1) * ic_block + own.ic.len(),
                    panel_pitch: arch.nr,
                    alpha: R::ONE,
                    beta: if is_first { R::ZERO } else { R::ONE },
                };
                let at_tap =
                    |tap: usize| MacroTile { b: all.b.skip(tables.taps[tap]), c: sums.skip(tap * ic_block), ..all };
                queue.clear();
                if let Some(KBlock { block, patch }) = next {
                    x.prefetch(x_source, patches.get(patch), channels(block).global_ic(conv), &mut queue);
                    dy.prefetch(dy_source, patches.get(patch), channels(block).global_oc(conv), &mut queue);
                }
                queue.share_among(conv.taps() / joined_taps);
                queue.pace(prefetch_capacity([conv.oc, all.n, patch.steps()], arch));
                if !meets_padding(conv, patch) || is_finite(all.a, 1, dy.len, dy.len) {
                    let (width, bands) = (conv.filter()[2], tables.skips_rows.then(|| bands::bands(conv, patch)));
                    for row in 0..conv.taps() / width {
                        let inside = bands.as_ref().map(|bands| bands::steps_inside(conv, bands, row));
                        let k_offsets = inside.map_or(all.k_offsets, |inside| all.k_offsets.select(inside, &mut steps));
                        for tap in (row * width..(row + 1) * width).step_by(joined_taps) {
                            MacroTile { k_offsets, ..at_tap(tap) }.multiply(&mut queue);
                        }
                    }
                    return;
                }
                if is_first {
                    sums.fill(R::ZERO);
                }
                for region in Region::all(conv, patch) {
                    let k_offsets = all.k_offsets.select(region.steps(), &mut steps);
                    for tap in region.inside(0..conv.taps()) {
                        MacroTile { k_offsets, n: own.ic.len(), beta: R::ONE, ..at_tap(tap) }.multiply(&mut queue);
                    }
                }
            }
        };
        split_k.run(updater, 1, |[block, _], sums| {
            let Channels { group, ic, .. } = channels(block);
            let loops = conv.filter_loops([1, ic.len(), conv.oc], [0, 1, pitch, ic_block]);
            sink.write(*sums, conv.filter_at(group, ic.start, 0), &reversed(loops));
        })
    }
}
