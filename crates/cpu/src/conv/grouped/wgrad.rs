//! The same kernel with M and K exchanged: M is input channels times taps, and K is the steps of a patch.

use anyroc_core::error::Result;

use super::kernel::LaneProducts;
use super::layout::Layout;
use crate::conv::geometry::Conv;
use crate::conv::packing::PackedPatch;
use crate::conv::padding::{Region, is_finite, meets_padding};
use crate::conv::{Planned, Schedule};
use crate::convert::{Sink, Source, reversed};
use crate::gemm::{Arch, Cascade, KBlock, OffsetTable, SplitK, Update};
use crate::memory::{Prefetcher, Scratch};
use crate::simd::Real;

pub struct GroupedWgrad {
    layout: Layout,
    split_k: SplitK,
}

impl Schedule for GroupedWgrad {
    /// The offsets of M and of K.
    type Tables = [OffsetTable; 2];

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let option = |layout: Layout| {
            let Layout { patches, groups, input: ref x, output: ref dy, filter_len, .. } = layout;
            let copies = x.pack_cost(groups, arch) + dy.pack_cost(groups, arch);
            let add = layout.cost(1, [conv.ic * conv.taps(), conv.oc, patches.steps()], copies, arch);
            let finish = arch.nest_cost(&reversed(layout.filter_loops(conv, groups))) + arch.fetch_cost(filter_len);
            let cascade = Cascade::new(patches.steps(), 1);
            let split_k = SplitK::new(layout.blocks(conv), patches.count(), filter_len, cascade, [add, finish], arch);
            (split_k.cycles, Self { layout, split_k })
        };
        Ok(Layout::options(conv, arch)?.into_iter().map(option).collect())
    }

    fn tables(&self, conv: &Conv, _: Arch) -> Result<Self::Tables> {
        let (Layout { patches, pitch, input: x, output: dy, .. }, taps) = (&self.layout, conv.taps());
        let row = |row: usize| [row / taps * pitch + x.packing.tap(row % taps), row * conv.oc * pitch];
        let step = |step: usize| [x.packing.step(step), dy.packing.step(step)];
        Ok([OffsetTable::new(conv.ic * taps, row)?, OffsetTable::new(patches.steps(), step)?])
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy_source, x_source]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, schedule: Self { ref layout, split_k }, ref tables, .. } = *planned;
        let Layout { patches, pitch, input: ref x, output: ref dy, .. } = *layout;
        let lens = [x.packing.len, dy.packing.len];
        let mut scratch = Scratch::<R>::new(split_k.threads, lens.iter().sum())?;
        let (scratch, groups) = (scratch.parts(), |block: usize| layout.block(conv, block));
        let updater = |thread| {
            let [mut x_packed, mut dy_packed] = scratch(thread).split(lens).map(PackedPatch::new);
            let (mut queue, mut rows, mut steps) = (Prefetcher::with_batch(512), Vec::new(), Vec::new());
            move |Update { k_block, sums, is_first, next }: Update<R>| {
                let (own, patch) = (groups(k_block.block), patches.get(k_block.patch));
                x.pack(x_source, patch, &own, &mut x_packed);
                dy.pack(dy_source, patch, &own, &mut dy_packed);
                queue.clear();
                if let Some(KBlock { block, patch }) = next {
                    x.prefetch(x_source, patches.get(patch), &groups(block), &mut queue);
                    dy.prefetch(dy_source, patches.get(patch), &groups(block), &mut queue);
                }
                let (a, b, ks) = (*x_packed.view, *dy_packed.view, tables[1].first(patch.steps()));
                let all = LaneProducts {
                    a,
                    b,
                    c: sums,
                    rows: tables[0].all(),
                    ks,
                    columns: conv.oc,
                    pitch,
                    count: own.len(),
                    adds: !is_first,
                };
                if !meets_padding(conv, patch) || is_finite(b, 1, lens[1], lens[1]) {
                    return all.multiply(&mut queue);
                }
                if is_first {
                    sums.fill(R::ZERO);
                }
                for region in Region::all(conv, patch) {
                    let rows = all.rows.select(region.k_indices(conv.ic, 0..conv.taps()), &mut rows);
                    let ks = all.ks.select(region.steps(), &mut steps);
                    LaneProducts { rows, ks, adds: true, ..all }.multiply(&mut queue);
                }
            }
        };
        split_k.run(updater, 1, |[block, _], sums| {
            let groups = groups(block);
            sink.write(*sums, conv.filter_at(groups.start, 0, 0), &reversed(layout.filter_loops(conv, groups.len())));
        })
    }
}
