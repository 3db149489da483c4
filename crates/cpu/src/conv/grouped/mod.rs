//! Many narrow groups, in any layout and of any geometry: each lane of a register is a group.
//!
//! A task packs a patch with its groups innermost. No lane then idles, however short the rows
//! or large the stride and the filter. The price is a transpose, unless it is depthwise with the channels last.

mod kernel;
mod layout;
mod wgrad;

pub use wgrad::GroupedWgrad;

use anyroc_core::error::Result;

use self::kernel::LaneProducts;
use self::layout::Layout;
use super::geometry::Conv;
use super::packing::PackedPatch;
use super::padding::{Region, is_finite, meets_padding};
use super::{Planned, Schedule};
use crate::convert::{Sink, Source};
use crate::gemm::{Arch, OffsetTable};
use crate::memory::{Prefetcher, Scratch, try_collect};
use crate::pool;
use crate::simd::Real;

pub struct Grouped {
    layout: Layout,
    threads: usize,
}

pub struct Tables {
    steps: OffsetTable,
    /// For each phase, its taps, and its K offsets in the input and the filter.
    phases: Vec<(Vec<usize>, OffsetTable)>,
}

impl Schedule for Grouped {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let option = |layout: Layout| {
            let Layout { patches, groups, ref input, ref output, filter_len, .. } = layout;
            let (phases, tasks) = (conv.phases(), layout.blocks(conv).saturating_mul(patches.count()));
            let sizes = [patches.steps(), conv.oc, (conv.ic * conv.taps()).div_ceil(phases)];
            let uses = patches.count().min(tasks.div_ceil(pool::threads()));
            let pack = arch.nest_cost(&layout.filter_loops(conv, groups)) + arch.fetch_cost(filter_len);
            let copies = input.pack_cost(groups, arch) + output.unpack_cost(groups, arch) + pack / uses as f64;
            let (threads, cycles) = Arch::parallelize(tasks, 0.85 * layout.cost(phases, sizes, copies, arch));
            (cycles, Self { layout, threads })
        };
        Ok(Layout::options(conv, arch)?.into_iter().map(option).collect())
    }

    fn tables(&self, conv: &Conv, _: Arch) -> Result<Tables> {
        let (Layout { patches, pitch, .. }, input, output) =
            (&self.layout, &self.layout.input.packing, &self.layout.output.packing);
        let phases = try_collect(conv.phases(), |phase| {
            let taps = conv.taps_of(phase)?;
            let ks = OffsetTable::new(conv.ic * taps.len(), |step| {
                let (channel, tap) = (step / taps.len(), taps[step % taps.len()]);
                [channel * pitch + input.tap(tap), (channel * conv.taps() + tap) * conv.oc * pitch]
            })?;
            Ok((taps, ks))
        })?;
        Ok(Tables { steps: OffsetTable::new(patches.steps(), |at| [input.step(at), output.step(at)])?, phases })
    }

    fn run<R: Real>(planned: &Planned<Self>, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, schedule: Self { ref layout, threads }, ref tables, .. } = *planned;
        let Layout { patches, pitch, ref input, ref output, filter_len, .. } = *layout;
        let lens = [input.packing.len, output.packing.len, filter_len];
        let mut scratch = Scratch::<R>::new(threads, lens.iter().sum())?;
        let (scratch, count) = (scratch.parts(), layout.blocks(conv) * patches.count());
        let place = |task: usize| (layout.block(conv, task / patches.count()), patches.get(task % patches.count()));
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [packed_input, sums, packed_filter] = scratch(thread).split(lens);
            let (mut packed_input, mut queue) = (PackedPatch::new(packed_input), Prefetcher::with_batch(512));
            let (mut kept, mut is_filter_finite, mut buffers) = (None, true, (Vec::new(), Vec::new()));
            for task in tasks {
                let (groups, patch) = place(task);
                if kept.replace(groups.start) != kept {
                    // The unused lanes are multiplied too, and stale subnormals there would be slow.
                    packed_filter.fill(R::ZERO);
                    filter.read(
                        conv.filter_at(groups.start, 0, 0),
                        packed_filter,
                        &layout.filter_loops(conv, groups.len()),
                    );
                    is_filter_finite = is_finite(*packed_filter, 1, filter_len, filter_len);
                }
                input.pack(image, patch, &groups, &mut packed_input);
                queue.clear();
                output.prefetch(sink.as_source(), patch, &groups, &mut queue);
                if task + 1 < count {
                    let (groups, patch) = place(task + 1);
                    input.prefetch(image, patch, &groups, &mut queue);
                }
                queue.share_among(tables.phases.len());
                for (phase, (taps, ks)) in tables.phases.iter().enumerate() {
                    let all = LaneProducts {
                        a: *packed_input.view,
                        b: *packed_filter,
                        c: sums.skip(output.packing.tap(phase)),
                        rows: tables.steps.first(patch.steps()),
                        ks: ks.all(),
                        columns: conv.oc,
                        pitch,
                        count: groups.len(),
                        adds: false,
                    };
                    if is_filter_finite || !meets_padding(conv, patch) {
                        all.multiply(&mut queue);
                        continue;
                    }
                    for region in Region::all(conv, patch) {
                        let rows = all.rows.select(region.steps(), &mut buffers.0);
                        let ks = all.ks.select(region.k_indices(conv.ic, taps.iter().copied()), &mut buffers.1);
                        LaneProducts { rows, ks, ..all }.multiply(&mut queue);
                    }
                }
                output.unpack(*sums, patch, &groups, sink);
            }
        });
        Ok(())
    }
}
