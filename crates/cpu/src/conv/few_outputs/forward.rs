//! Each output is an inner product of a window of the input with a filter.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Direction;

use super::{check, joined_taps};
use crate::conv::geometry::Conv;
use crate::conv::packing::{Order, PackedPatch, Packing};
use crate::conv::padding::{Region, is_finite, meets_padding};
use crate::conv::patch::Patches;
use crate::conv::{Planned, Schedule};
use crate::convert::{Sink, Source};
use crate::gemm::{Arch, InnerProducts, MAX_CHAIN, MR, OffsetTable};
use crate::memory::{Prefetcher, Scratch};
use crate::pool;
use crate::simd::Real;

pub struct FewOutputs {
    patches: Patches,
    joined_taps: usize,
    input: Packing,
    output: Packing,
    threads: usize,
}

pub struct Tables {
    steps: OffsetTable,
    outputs: OffsetTable,
    /// The offsets in the input and the filter: of each run, and of each tap.
    runs: [OffsetTable; 2],
}

/// From one output channel to the next in the packed filter.
fn filter_pitch(conv: &Conv, arch: Arch) -> usize {
    arch.pitch(conv.ic * conv.taps())
}

impl Schedule for FewOutputs {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        ensure!(conv.direction == Direction::Forward, Unsupported, "backward-data is not supported");
        check(conv, arch)?;
        let (taps, filter_len) = (conv.taps(), conv.oc * filter_pitch(conv, arch));
        let fits = taps * conv.ic.div_ceil(arch.lanes) <= MAX_CHAIN && filter_len <= arch.l2;
        ensure!(fits, Unsupported, "the filter is too large for one pass");
        let mut options = Vec::new();
        for patches in Patches::options(conv.steps(), 1024) {
            let packed = Packing::input(conv, patches, Order::Interleaved(conv.ic), false, arch)?;
            let input = packed.in_place(conv, arch).filter(|input| input.channel_pitch == 1).unwrap_or(packed);
            let output = Packing::output(conv, patches, Order::like(&conv.output, conv.oc, arch), None, arch)?;
            let joined_taps = joined_taps(conv, &input, conv.ic);
            let tasks = conv.groups.saturating_mul(patches.count());
            let uses = patches.count().min(tasks.div_ceil(pool::threads()));
            let products = arch.inner_cost(
                patches.steps(),
                conv.oc,
                taps / joined_taps * (joined_taps * conv.ic).div_ceil(arch.lanes),
            );
            // Several tiles share their rows, unless those overflow L1.
            let spills = conv.oc > 8 && MR * taps * conv.ic > 512 * arch.line;
            let products = if spills { 1.35 * products } else { products };
            let copies = input.read_cost(conv.ic, arch)
                + output.write_cost(conv.oc, arch)
                + arch.copy_cost(filter_len, conv.filter_strides[1] != 1) / uses as f64;
            let penalty = arch.l2_penalty(2 * input.footprint + output.len + filter_len);
            let (threads, cycles) = Arch::parallelize(tasks, (500.0 + products + copies) * penalty);
            options.push((cycles, Self { patches, joined_taps, input, output, threads }));
        }
        Ok(options)
    }

    fn tables(&self, conv: &Conv, arch: Arch) -> Result<Tables> {
        let Self { patches, joined_taps, input, output, .. } = self;
        let runs =
            |each: usize| OffsetTable::new(conv.taps() / each, |run| [input.tap(run * each), run * each * conv.ic]);
        Ok(Tables {
            steps: OffsetTable::new(patches.steps(), |step| [input.step(step), output.step(step)])?,
            outputs: OffsetTable::strided(conv.oc, [filter_pitch(conv, arch), output.channel_pitch])?,
            runs: [runs(*joined_taps)?, runs(1)?],
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, ref schedule, ref tables, arch } = *planned;
        let (&Self { patches, joined_taps, ref input, ref output, threads }, pitch) =
            (schedule, filter_pitch(conv, arch));
        let (lens, count) = ([input.len, output.len, conv.oc * pitch], conv.groups * patches.count());
        let mut scratch = Scratch::<R>::new(threads, lens.iter().sum())?;
        let scratch = scratch.parts();
        let place = |task: usize| (task / patches.count(), patches.get(task % patches.count()));
        let channels = |group: usize, each: usize| group * each..(group + 1) * each;
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [packed_input, sums, packed_filter] = scratch(thread).split(lens);
            let (mut packed_input, mut queue) = (PackedPatch::new(packed_input), Prefetcher::with_batch(512));
            let (mut kept, mut is_filter_finite) = (None, true);
            for task in tasks {
                let (group, patch) = place(task);
                if kept.replace(group) != kept {
                    let loops = conv.filter_loops([1, conv.ic, conv.oc], [0, 1, pitch, conv.ic]);
                    filter.read(conv.filter_at(group, 0, 0), packed_filter, &loops);
                    is_filter_finite = is_finite(*packed_filter, conv.oc, pitch, conv.ic * conv.taps());
                }
                let all = InnerProducts {
                    a: input.view(image, patch, channels(group, conv.ic), &mut packed_input),
                    b: *packed_filter,
                    c: sums,
                    rows: tables.steps.first(patch.steps()),
                    columns: tables.outputs.all(),
                    runs: tables.runs[0].all(),
                    len: joined_taps * conv.ic,
                    is_swapped: false,
                    stream_pitch: None,
                    scales: [R::ONE, R::ZERO],
                };
                queue.clear();
                output.prefetch(sink.as_source(), patch, channels(group, conv.oc), &mut queue);
                if task + 1 < count {
                    let (group, patch) = place(task + 1);
                    input.prefetch(image, patch, channels(group, conv.ic), &mut queue);
                }
                if is_filter_finite || !meets_padding(conv, patch) {
                    all.multiply(&mut queue);
                } else {
                    let (mut rows, mut taps) = (Vec::new(), Vec::new());
                    for region in Region::all(conv, patch) {
                        let runs = tables.runs[1].all().select(region.inside(0..conv.taps()).into_iter(), &mut taps);
                        let rows = all.rows.select(region.steps(), &mut rows);
                        InnerProducts { rows, runs, len: conv.ic, ..all }.multiply(&mut queue);
                    }
                }
                output.unpack(*sums, patch, channels(group, conv.oc), sink);
            }
        });
        Ok(())
    }
}
