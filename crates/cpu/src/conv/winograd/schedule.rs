//! Winograd's loops. A task transforms a patch's inputs once and multiplies them by each panel of the filter. A thread
//! reuses its transformed filter if that fits L2, and otherwise transforms each piece just before its use.

use std::sync::Arc;

use anyroc_core::error::Result;

use super::guard::{self, Accumulators};
use super::transform::transform;
use super::{Tiling, check, tiles};
use crate::conv::direct::{Direct, Worker};
use crate::conv::geometry::Conv;
use crate::conv::packing::PackedPatch;
use crate::conv::patch::{Channels, Patch, Patches};
use crate::conv::{Planned, Schedule};
use crate::convert::{Sink, Source};
use crate::gemm::dot::Exponents;
use crate::gemm::{Arch, MacroTile, OffsetTable, block_size, block_sizes, pack_in_parallel, prefetch_capacity};
use crate::index::unflatten;
use crate::memory::{Form, Forms, Prefetcher, Scratch, ViewMut};
use crate::pool;
use crate::simd::Real;

/// The input channels of the filter that are packed together, few enough to stay in L1.
const PACKED_INPUTS: usize = 16;

pub struct Winograd {
    tiling: Tiling,
    /// The output channels of a task.
    oc_block: usize,
    reuses_filter: bool,
    threads: usize,
}

pub struct Tables {
    origins: [OffsetTable; 3],
    m_table: OffsetTable,
    k_table: OffsetTable,
    fallback: Planned<Direct>,
}

impl Winograd {
    fn new(conv: &Conv, tiling: Tiling, oc_block: usize, arch: Arch) -> (f64, Self) {
        let Tiling { patches, ic_block, width, .. } = tiling;
        let (ic_blocks, panels) = (conv.ic.div_ceil(ic_block), oc_block.div_ceil(width));
        let ([inputs, outputs, filter], [read, write, pack]) = (tiling.lens(), tiling.costs(conv, arch));
        let reuses_filter = ic_blocks * panels * filter <= arch.l2 * 3 / 5 && patches.count() > 1;
        let tasks = (conv.groups * conv.oc.div_ceil(oc_block)).saturating_mul(patches.count());
        let uses = if reuses_filter { patches.count().min(tasks.div_ceil(pool::threads())) } else { 1 };
        let products =
            (tiling.points() + guard::PLANES) as f64 * (arch.gemm_cost(patches.steps(), width, ic_block) + 60.0);
        let each =
            ic_blocks as f64 * read + panels as f64 * (write + ic_blocks as f64 * (products + pack / uses as f64));
        let working_set =
            inputs + outputs + tiling.output.len + filter * if reuses_filter { ic_blocks * panels } else { 1 };
        let each = each * arch.l2_penalty(working_set + ic_blocks * inputs / 8) * conv.group_penalty(arch);
        let (threads, cycles) = Arch::parallelize(tasks, each);
        (cycles, Self { tiling, oc_block, reuses_filter, threads })
    }
}

impl Schedule for Winograd {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        check(conv)?;
        let (width, mut options) = (conv.oc_panel(arch), Vec::new());
        // Narrower panels let more threads each transform a part of the filter of their own.
        let idles = conv.groups * conv.oc.div_ceil(width) < pool::threads() && width == 4 * arch.fma_lanes;
        for width in [width].into_iter().chain(idles.then_some(width / 2)) {
            for (side, ic_block) in [(4, 64), (4, 32), (2, 64), (2, 32)] {
                let ic_block = block_size(conv.ic, ic_block, arch.line);
                for patches in Patches::options(tiles(conv, side), 128) {
                    let tiling = Tiling::new(conv, side, patches, [ic_block, width], arch)?;
                    let oc_block = block_sizes(conv.oc, 2048, width);
                    options
                        .extend(oc_block.into_iter().map(|oc_block| Self::new(conv, tiling.clone(), oc_block, arch)));
                }
            }
        }
        Ok(options)
    }

    fn tables(&self, conv: &Conv, arch: Arch) -> Result<Tables> {
        let Tiling { patches, ic_block, pitch, width, .. } = self.tiling;
        let m_table = OffsetTable::strided(patches.steps(), [pitch, width])?;
        let k_table = OffsetTable::strided(ic_block, [1, width])?;
        let fallback = Direct::as_fallback(conv, self.tiling.direct_patches(conv), self.oc_block, arch)?;
        Ok(Tables { origins: self.tiling.origins()?, m_table, k_table, fallback })
    }

    fn run<R: Real>(planned: &Planned<Self>, operands: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, ref tables, schedule: Winograd { ref tiling, reuses_filter, threads, .. }, .. } =
            *planned;
        let ([ic_blocks, panels, count], [inputs_len, outputs_len, filter_len]) = (planned.counts(), tiling.lens());
        let lens = [
            tiling.input.len,
            inputs_len * if panels > 1 { ic_blocks } else { 1 },
            filter_len * if reuses_filter { ic_blocks * panels } else { 1 },
            outputs_len,
            tiling.output.len.max(PACKED_INPUTS * 9 * tiling.width),
            tables.fallback.scratch_len::<f32>(),
        ];
        let form = conv.forms.as_ref().map(|forms| planned.form(forms, operands[1])).transpose()?;
        let mut scratch = Scratch::<f32>::new(threads, lens.iter().sum())?;
        let (scratch, may_be_exact) = (scratch.parts(), guard::may_be_exact(conv, operands));
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [packed_input, inputs, filter, sums, spare, direct] = scratch(thread).split(lens);
            let (packed_input, queue) = (PackedPatch::new(packed_input), Prefetcher::with_batch(128));
            let mut buffers =
                Buffers { packed_input, inputs, filter, sums, spare, form: form.as_deref(), queue, kept: [0; 2] };
            let mut direct = Worker::new(&tables.fallback, operands, sink, direct, None);
            for task in tasks {
                let (patch, mut rest) = planned.task(task);
                if !may_be_exact {
                    let Some(refused) = planned.run_task(task, operands, sink, &mut buffers) else { continue };
                    rest.oc.start = refused;
                }
                let (pixels, height) = (tiling.pixels(conv, patch), tables.fallback.schedule.patches.extent[2]);
                for top in (0..pixels.extent[2]).step_by(height) {
                    let mut rows = pixels;
                    (rows.origin[2], rows.extent[2]) = (pixels.origin[2] + top, height.min(pixels.extent[2] - top));
                    direct.convolve(&(rows, rest.clone()), None);
                }
            }
        });
        Ok(())
    }
}

/// Per-thread buffers of a call.
struct Buffers<'a> {
    packed_input: PackedPatch<'a, f32>,
    /// These three are transformed.
    inputs: ViewMut<'a, f32>,
    filter: ViewMut<'a, f32>,
    sums: ViewMut<'a, f32>,
    spare: ViewMut<'a, f32>,
    form: Option<&'a Form>,
    queue: Prefetcher,
    /// The channel block whose transformed filter is held, and how many of its rounds are.
    kept: [usize; 2],
}

impl Planned<Winograd> {
    /// The input channel blocks and the output panels of a task, and the number of tasks.
    fn counts(&self) -> [usize; 3] {
        let Self { ref conv, schedule: Winograd { ref tiling, oc_block, .. }, .. } = *self;
        let tasks = conv.groups * conv.oc.div_ceil(oc_block) * tiling.patches.count();
        [conv.ic.div_ceil(tiling.ic_block), oc_block.div_ceil(tiling.width), tasks]
    }

    fn task(&self, task: usize) -> (Patch, Channels) {
        let (patches, oc_block) = (self.schedule.tiling.patches, self.schedule.oc_block);
        let block = Channels::of_block(&self.conv, [self.conv.ic, oc_block], task / patches.count());
        (patches.get(task % patches.count()), block)
    }

    /// Stops at the first panel that the guard refuses, and gives its first output channel.
    fn run_task(&self, task: usize, [image, filter]: [Source; 2], sink: Sink, buffers: &mut Buffers) -> Option<usize> {
        let Self { ref conv, ref tables, schedule: Winograd { ref tiling, reuses_filter, .. }, .. } = *self;
        let Tiling { patches, side, ic_block, width, planes, ref input, ref output, .. } = *tiling;
        let ([ic_blocks, panels, count], [inputs_len, _, filter_len]) = (self.counts(), tiling.lens());
        let ([input_squares, output_squares, _], points) = (tiling.squares(conv), tiling.points());
        let Buffers { ref mut packed_input, sums, spare, ref mut queue, ref mut kept, .. } = *buffers;
        // A round is one block of input channels for one panel. The last ones of a task may be empty.
        let pass = |task: usize, round: usize| {
            let (patch, block) = self.task(task);
            Some((patch, block.ic_block(ic_block, round % ic_blocks)?.panel(width, round / ic_blocks)?))
        };
        let form = buffers.form;
        let constant =
            |own: &Channels| Some(form?.view().part(own.index(conv, [ic_block, width]) * filter_len, filter_len));
        if kept[0] != task / patches.count() || !reuses_filter {
            *kept = [task / patches.count(), 0];
        }
        for round in 0..ic_blocks * panels {
            let (patch, own) = pass(task, round)?;
            let (Channels { ic: inputs, oc: outputs, .. }, packs) = (&own, round == kept[1]);
            let (is_first, is_last) = (inputs.start == 0, inputs.end == conv.ic);
            let a = buffers.inputs.skip(if panels > 1 { round % ic_blocks * inputs_len } else { 0 });
            let transformed = buffers.filter.skip(if reuses_filter { round * filter_len } else { 0 });
            let b = constant(&own).unwrap_or(*transformed);
            let origins = tables.origins[0].first(patch.steps()).offsets();
            if round < ic_blocks {
                input.pack(image, patch, own.global_ic(conv), packed_input);
                let pixels = tiling.pixels(conv, patch).extent;
                let outputs = |tile| [2, 3].map(|dim| pixels[dim] - unflatten(tile, patch.extent)[dim] * side);
                let to = [0, 1].map(|plane| a.skip((points + plane) * planes[0]));
                guard::measure_tiles((*packed_input.view, input_squares[0]), to, origins, inputs.len(), outputs);
            }
            if packs && form.is_none() {
                self.transform_filter(filter, &own, spare, transformed);
            }
            kept[1] += usize::from(packs);

            let n = outputs.len().next_multiple_of(self.arch.fma_lanes);
            let multiply = |plane: usize, queue: &mut Prefetcher| {
                let block = MacroTile {
                    a: *a.skip(plane * planes[0]),
                    b: b.skip(plane * planes[2]),
                    c: sums.skip(plane * planes[1]),
                    m_offsets: tables.m_table.first(patch.steps()),
                    k_offsets: tables.k_table.first(inputs.len()),
                    n,
                    panel_pitch: 0,
                    alpha: 1.0,
                    beta: if is_first { 0.0 } else { 1.0 },
                };
                block.multiply(queue)
            };
            let (plane_pitch, tiles) = (planes[1], patch.steps());
            let measured =
                Accumulators { planes: sums, plane_pitch, side: side + 2, tiles, width, columns: outputs.len() };
            queue.clear();
            (points..points + guard::PLANES).for_each(|plane| multiply(plane, queue));
            // Only the last block's test is final. Earlier ones are looser, and save work where that is sure to fail.
            if !measured.is_energy_within(conv.ic as f32 / inputs.end as f32) {
                return Some(outputs.start);
            }

            if round < ic_blocks {
                transform((*packed_input.view, input_squares[0]), (a, input_squares[1]), origins, inputs.len());
            }
            if is_last {
                output.prefetch(sink.as_source(), patch, own.global_oc(conv), queue);
            }
            let (next_task, next_round) =
                if round + 1 < ic_blocks * panels { (task, round + 1) } else { (task + 1, 0) };
            if next_task < count
                && let Some((patch, next)) = pass(next_task, next_round)
            {
                if next_round < ic_blocks {
                    input.prefetch(image, patch, next.global_ic(conv), queue);
                }
                match constant(&next) {
                    _ if !packs => {}
                    Some(points) => points.queue(queue),
                    None => next.prefetch_filter(conv, filter, queue),
                }
            }
            queue.share_among(points);
            queue.pace(prefetch_capacity([tiles, n, inputs.len()], self.arch));
            (0..points).for_each(|point| multiply(point, queue));
            measured.update_peak(is_first);
            if is_last {
                if !measured.is_peak_within() {
                    return Some(outputs.start);
                }
                let origins = tables.origins[1].first(patch.steps()).offsets();
                transform((*sums, output_squares[1]), (spare, output_squares[0]), origins, outputs.len());
                output.unpack(*spare, patch, own.global_oc(conv), sink);
            }
        }
        None
    }

    /// The points of a constant filter, in the order of [`Channels::of_block`].
    fn form(&self, forms: &Forms, filter: Source) -> Result<Arc<Form>> {
        let (&Tiling { side, ic_block, width, .. }, conv) = (&self.schedule.tiling, &self.conv);
        let (len, pieces) = (self.schedule.tiling.lens()[2], Channels::blocks(conv, [ic_block, width]));
        forms.get(conv.form_key("winograd", [side, ic_block, width]), pieces * len, |to| {
            pack_in_parallel(PACKED_INPUTS * 9 * width, pieces, |piece, spare| {
                let channels = Channels::of_block(conv, [ic_block, width], piece);
                self.transform_filter(filter, &channels, spare, to.part(piece * len, len));
                Exponents::NONE
            })
        })
    }

    fn transform_filter(&self, filter: Source, channels: &Channels, spare: ViewMut<f32>, to: ViewMut<f32>) {
        let (tiling, [.., squares]) = (&self.schedule.tiling, self.schedule.tiling.squares(&self.conv));
        let packed = spare.part(0, PACKED_INPUTS * 9 * tiling.width);
        for (index, part) in (0..).map_while(|index| channels.ic_block(PACKED_INPUTS, index)).enumerate() {
            part.pack_filter(&self.conv, filter, packed, tiling.width, self.arch);
            let origins = self.tables.origins[2].first(part.ic.len()).offsets();
            let to = to.skip(index * PACKED_INPUTS * tiling.width);
            transform((*packed, squares[0]), (to, squares[1]), origins, part.oc.len());
            let planes = [0, 1].map(|plane| to.skip((tiling.points() + plane) * tiling.planes[2]));
            guard::measure_kernels((*packed, squares[0]), planes, origins, part.oc.len());
        }
    }
}
