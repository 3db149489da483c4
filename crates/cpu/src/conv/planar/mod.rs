//! Groups with too few channels to fill a register, in any layout: the vector lanes are pixels instead.
//!
//! A patch is packed as one plane a channel, with consecutive steps adjacent. A whole plane is then one long row, whose
//! results in the padding are dropped. Bound by unaligned loads.

mod kernels;
mod wgrad;

pub use wgrad::PlanarWgrad;

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::geometry::Conv;
use super::packing::{Order, PackedPatch, Packing};
use super::padding::{Region, is_finite};
use super::patch::{Patch, Patches};
use super::{Planned, Schedule};
use crate::convert::{Loop, Sink, Source};
use crate::gemm::{Arch, OffsetTable, block_size};
use crate::index::nth_block;
use crate::memory::{Prefetcher, Scratch, try_collect};
use crate::pool;
use crate::simd::Real;
use kernels::{ForwardKernel, MAX_VECTORS};

/// A patch of a few groups.
#[derive(Clone)]
struct Planes {
    patches: Patches,
    groups: usize,
    input: Packing,
    output: Packing,
}

impl Planes {
    fn options(conv: &Conv, arch: Arch) -> Result<Vec<Self>> {
        let mut blocks =
            [1, 4, 16, 64].map(|channels| block_size(conv.groups, channels / conv.ic.min(conv.oc), 1)).to_vec();
        blocks.dedup();
        let mut options = Vec::new();
        for patches in Patches::options(conv.steps(), 4096) {
            for &groups in &blocks {
                let input = Packing::input(conv, patches, Order::Planar(groups * conv.ic), true, arch)?;
                let output = Packing::output(conv, patches, Order::Planar(groups * conv.oc), Some(&input), arch)?;
                options.push(Self { patches, groups, input, output });
            }
        }
        Ok(options)
    }

    /// The cycles for one task, if one group's arithmetic takes `products`.
    fn cost(&self, products: f64, copies: f64, arch: Arch) -> f64 {
        let working_set = self.input.footprint + self.output.footprint;
        (500.0 + copies + self.groups as f64 * products)
            * arch.l2_penalty(2 * working_set)
            * if working_set > 512 * arch.line { 1.15 } else { 1.0 }
    }

    fn blocks(&self, conv: &Conv) -> usize {
        conv.groups.div_ceil(self.groups)
    }

    /// The groups of a block, and their input and output channels.
    fn channels(&self, conv: &Conv, block: usize) -> [Range<usize>; 3] {
        let groups = nth_block(conv.groups, self.groups, block);
        [1, conv.ic, conv.oc].map(|each| groups.start * each..groups.end * each)
    }
}

/// The loops that copy the filters of some groups to a packed `[group][input][tap][output]` block.
fn filter_loops(conv: &Conv, groups: usize) -> [Loop; 6] {
    let input = conv.taps() * conv.oc;
    conv.filter_loops([groups, conv.ic, conv.oc], [conv.ic * input, input, 1, conv.oc])
}

pub struct Planar {
    planes: Planes,
    threads: usize,
}

impl Schedule for Planar {
    /// For each phase, its taps, and its K offsets in the filter and the input.
    type Tables = Vec<(Vec<usize>, OffsetTable)>;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        // A large K overflows the cache, which pays only where the direct solver would leave most lanes idle.
        let max_depth = if conv.oc <= 4 { 1 << 16 } else { 2048 };
        let narrow = conv.oc < 2 * arch.line && conv.ic * conv.taps() <= max_depth && conv.phases() <= 64;
        ensure!(narrow, Unsupported, "each group has enough channels to fill registers");
        let option = |planes: Planes| {
            let columns = planes.input.step(planes.patches.steps() - 1) + 1;
            let depth = (conv.ic * conv.taps()).div_ceil(conv.phases());
            let products = conv.phases() as f64 * (arch.gemm_cost(conv.oc.max(2), columns, depth) + 60.0);
            let tasks = planes.blocks(conv).saturating_mul(planes.patches.count());
            let copies = planes.input.read_cost(planes.groups * conv.ic, arch)
                + planes.output.write_cost(planes.groups * conv.oc, arch);
            let (threads, cycles) = Arch::parallelize(tasks, planes.cost(products, copies, arch));
            (cycles, Self { planes, threads })
        };
        Ok(Planes::options(conv, arch)?.into_iter().map(option).collect())
    }

    fn tables(&self, conv: &Conv, _: Arch) -> Result<Self::Tables> {
        let input = &self.planes.input;
        try_collect(conv.phases(), |phase| {
            let taps = conv.taps_of(phase)?;
            let ks = OffsetTable::new(conv.ic * taps.len(), |step| {
                let (channel, tap) = (step / taps.len(), taps[step % taps.len()]);
                [(channel * conv.taps() + tap) * conv.oc, channel * input.channel_pitch + input.tap(tap)]
            })?;
            Ok((taps, ks))
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { conv, schedule, tables, arch } = planned;
        let Self { planes: ref planes @ Planes { patches, ref input, ref output, .. }, threads, .. } = *schedule;
        let (filter_len, blocks) = (conv.oc * conv.ic * conv.taps(), planes.blocks(conv));
        let lens = [input.len + MAX_VECTORS * arch.line, output.len, planes.groups * filter_len];
        let mut scratch = Scratch::<R>::new(threads, lens.iter().sum())?;
        let (scratch, count) = (scratch.parts(), blocks * patches.count());
        // Tasks go in the input's memory order.
        let place = |task: usize| match conv.input.is_channels_last() {
            true => (task % blocks, patches.get(task / blocks)),
            false => (task / patches.count(), patches.get(task % patches.count())),
        };
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [input_buf, sums, filter_buf] = scratch(thread).split(lens);
            let (mut input_buf, mut queue, mut kept) = (PackedPatch::new(input_buf), Prefetcher::default(), None);
            let mut is_filter_finite = true;
            for task in tasks {
                let (block, patch) = place(task);
                let [groups, inputs, outputs] = planes.channels(conv, block);
                if kept.replace(block) != kept {
                    filter.read(conv.filter_at(groups.start, 0, 0), filter_buf, &filter_loops(conv, groups.len()));
                    is_filter_finite = is_finite(*filter_buf, groups.len(), filter_len, filter_len);
                }
                input.pack(image, patch, inputs, &mut input_buf);
                queue.clear();
                output.prefetch(sink.as_source(), patch, outputs.clone(), &mut queue);
                if task + 1 < count {
                    let (block, patch) = place(task + 1);
                    input.prefetch(image, patch, planes.channels(conv, block)[1].clone(), &mut queue);
                }
                let columns = input.step(patch.steps() - 1) + 1;
                for (phase, (taps, ks)) in tables.iter().enumerate() {
                    let sums = sums.skip(output.tap(phase));
                    for group in 0..groups.len() {
                        let kernel = ForwardKernel {
                            filter: *filter_buf.skip(group * filter_len),
                            input: *input_buf.view.skip(group * conv.ic * input.channel_pitch),
                            out: sums.skip(group * conv.oc * output.channel_pitch),
                            ks: ks.all(),
                            planes: conv.oc,
                            plane_pitch: output.channel_pitch,
                            len: columns,
                            traffic: 1 + input.len.div_ceil(output.len),
                        };
                        kernel.run(&mut queue);
                        if !is_filter_finite && !is_finite(kernel.filter, 1, filter_len, filter_len) {
                            redo_borders(conv, (input, patch), taps, kernel);
                        }
                    }
                }
                output.unpack(*sums, patch, outputs, sink);
            }
        });
        Ok(())
    }
}

/// Recomputes the steps that overlap the padding, without the taps that lie over it.
fn redo_borders<R: Real>(conv: &Conv, (input, patch): (&Packing, Patch), taps: &[usize], all: ForwardKernel<R>) {
    let (mut ks, mut queue) = (Vec::new(), Prefetcher::default());
    for region in Region::all(conv, patch).filter(|region| !region.has_every_tap()) {
        let ks = all.ks.select(region.k_indices(conv.ic, taps.iter().copied()), &mut ks);
        for at in region.rows().map(|row| input.step(row)) {
            ForwardKernel { input: all.input.skip(at), out: all.out.skip(at), ks, len: region.width(), ..all }
                .run(&mut queue);
        }
    }
}
