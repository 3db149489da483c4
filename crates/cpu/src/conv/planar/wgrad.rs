//! Each element of the filter's gradient is an inner product of a plane of `dy` with a shifted plane of `x`.

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::{Planes, filter_loops};
use crate::conv::geometry::Conv;
use crate::conv::packing::PackedPatch;
use crate::conv::padding::{Region, is_finite, meets_padding};
use crate::conv::{Planned, Schedule};
use crate::convert::{Sink, Source, reversed};
use crate::gemm::{Arch, Cascade, InnerProducts, KBlock, MAX_CHAIN, OffsetTable, Offsets, SplitK, Update};
use crate::memory::{Prefetcher, Scratch};
use crate::simd::Real;

pub struct PlanarWgrad {
    planes: Planes,
    /// The steps that are adjacent in both operands.
    run: usize,
    /// Whether K is a whole plane, in which packed `dy` is zero between the rows.
    is_flat: bool,
    split_k: SplitK,
}

pub struct Tables {
    runs: OffsetTable,
    /// The offsets of each input channel's taps in `x` and in the sums, and those of each output channel in `dy` and there.
    taps: OffsetTable,
    outputs: OffsetTable,
}

impl PlanarWgrad {
    fn new(conv: &Conv, planes: Planes, is_flat: bool, arch: Arch) -> Option<(f64, Self)> {
        let Planes { patches, input: ref x, output: ref dy, .. } = planes;
        let (strides, mut run) = ([x, dy].map(|packing| packing.step_strides()), 1);
        for dim in (0..4).rev().filter(|&dim| patches.extent[dim] > 1) {
            if strides.iter().any(|strides| strides[dim] != run) {
                break;
            }
            run *= patches.extent[dim];
        }
        let (depth, by_runs) = (conv.ic * conv.taps(), patches.steps() / run * run.div_ceil(arch.lanes));
        let vectors = if is_flat { (x.step(patches.steps() - 1) + 1).div_ceil(arch.lanes) } else { by_runs };
        let by_rows = patches.steps() / patches.extent[3] * patches.extent[3].div_ceil(arch.lanes);
        if vectors.max(by_runs).max(by_rows) > MAX_CHAIN || (is_flat && vectors >= by_runs) {
            return None;
        }
        // Each run costs about half a step more.
        let vectors = vectors + if is_flat { 0 } else { patches.steps() / run / 2 };
        let products = 100.0 + 0.85 * arch.inner_cost(depth.max(conv.oc), depth.min(conv.oc), vectors);
        let copies = x.read_cost(planes.groups * conv.ic, arch) + dy.read_cost(planes.groups * conv.oc, arch);
        let len = planes.groups * conv.oc * depth;
        let costs = [planes.cost(products, copies, arch), arch.copy_cost(len, true)];
        let split_k =
            SplitK::new(planes.blocks(conv), patches.count(), len, Cascade::new(by_rows.max(vectors), 1), costs, arch);
        Some((split_k.cycles, Self { planes, run, is_flat, split_k }))
    }
}

impl Schedule for PlanarWgrad {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let depth = conv.ic * conv.taps();
        let is_narrow = (conv.oc < 2 * arch.line || depth < 4 * arch.line) && depth.saturating_mul(conv.oc) <= arch.l2;
        ensure!(is_narrow, Unsupported, "each group has enough channels to fill registers");
        let mut options = Vec::new();
        for packed in Planes::options(conv, arch)? {
            let [x, dy] = [&packed.input, &packed.output]
                .map(|packing| packing.in_place(conv, arch).filter(|packing| packing.step_strides()[3] == 1));
            // Only packed values can be searched for an infinity that would meet the padding.
            let dy = dy.filter(|_| !conv.is_padded());
            let (input, output) = (x.unwrap_or(packed.input.clone()), dy.unwrap_or(packed.output.clone()));
            options.extend(Self::new(conv, Planes { input, output, ..packed }, false, arch));
            options.extend(Self::new(conv, packed, true, arch));
        }
        ensure!(!options.is_empty(), Unsupported, "the rows are too short");
        Ok(options)
    }

    fn tables(&self, conv: &Conv, _: Arch) -> Result<Tables> {
        let (Planes { patches, input: x, output: dy, .. }, taps) = (&self.planes, conv.taps());
        Ok(Tables {
            runs: OffsetTable::new(patches.steps() / self.run, |run| [x, dy].map(|one| one.step(run * self.run)))?,
            taps: OffsetTable::new(conv.ic * taps, |at| {
                [at / taps * x.channel_pitch + x.tap(at % taps), at * conv.oc]
            })?,
            outputs: OffsetTable::strided(conv.oc, [dy.channel_pitch, 1])?,
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy_source, x_source]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { conv, schedule, tables, .. } = planned;
        let Self { planes: ref planes @ Planes { patches, input: ref x, output: ref dy, .. }, run, is_flat, split_k } =
            *schedule;
        let mut scratch = Scratch::<R>::new(split_k.threads, x.len + dy.len)?;
        let (scratch, depth) = (scratch.parts(), conv.ic * conv.taps());
        let updater = |thread| {
            let [mut x_packed, mut dy_packed] = scratch(thread).split([x.len, dy.len]).map(PackedPatch::new);
            let mut queue = Prefetcher::with_batch(512);
            move |Update { k_block, sums, is_first, next }: Update<R>| {
                let ([groups, inputs, outputs], patch) =
                    (planes.channels(conv, k_block.block), patches.get(k_block.patch));
                if is_first {
                    sums.fill(R::ZERO);
                }
                let (channels, plane) = ([inputs.len(), outputs.len()], dy.step(patch.steps() - 1) + 1);
                let a = x.view(x_source, patch, inputs, &mut x_packed);
                let b = dy.view(dy_source, patch, outputs, &mut dy_packed);
                queue.clear();
                if let Some(KBlock { block, patch }) = next {
                    let [_, inputs, outputs] = planes.channels(conv, block);
                    x.prefetch(x_source, patches.get(patch), inputs, &mut queue);
                    dy.prefetch(dy_source, patches.get(patch), outputs, &mut queue);
                }
                queue.share_among(groups.len());
                let (runs, len) = match is_flat && is_finite(a, channels[0], x.channel_pitch, x.channel_pitch) {
                    true => (tables.runs.first(1), plane),
                    false => (tables.runs.first(patch.steps().div_ceil(run)), run.min(patch.steps())),
                };
                let (rows, columns) = (tables.taps.all(), tables.outputs.all());
                let all = InnerProducts {
                    a,
                    b,
                    c: sums,
                    rows,
                    columns,
                    runs,
                    len,
                    is_swapped: false,
                    stream_pitch: None,
                    scales: [R::ONE; 2],
                };
                let mut add = |all: InnerProducts<R>| {
                    for group in 0..groups.len() {
                        let (a, b) =
                            (a.skip(group * conv.ic * x.channel_pitch), b.skip(group * conv.oc * dy.channel_pitch));
                        InnerProducts { a, b, c: sums.skip(group * conv.oc * depth), ..all }
                            .tallest()
                            .multiply(&mut queue);
                    }
                };
                if !meets_padding(conv, patch) || is_finite(b, channels[1], dy.channel_pitch, plane) {
                    return add(all);
                }
                let (mut taps, mut runs) = (Vec::new(), Vec::new());
                for region in Region::all(conv, patch) {
                    let rows = rows.select(region.k_indices(conv.ic, 0..conv.taps()), &mut taps);
                    let runs = Offsets::of(region.rows().map(|row| [x.step(row), dy.step(row)]), &mut runs);
                    add(InnerProducts { rows, runs, len: region.width(), ..all });
                }
            }
        };
        split_k.run(updater, 1, |[block, _], sums| {
            let [groups, ..] = planes.channels(conv, block);
            sink.write(*sums, conv.filter_at(groups.start, 0, 0), &reversed(filter_loops(conv, groups.len())));
        })
    }
}
