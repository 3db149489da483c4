//! Forward and backward-data as an implicit GEMM, for any problem.
//!
//! M is the steps of a packed patch, N is output channels, and K is input channels times taps. A thread packs the
//! filter as it goes, and reuses it for later patches if it fits L2.

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;

use super::bands::{self, Band, TapRanges};
use super::geometry::Conv;
use super::packing::{Order, PackedPatch, Packing};
use super::padding::{Region, is_finite};
use super::patch::{Channels, Patch, Patches};
use super::{Planned, Schedule};
use crate::convert::{Sink, Source};
use crate::gemm::dot::Exponents;
use crate::gemm::{
    Arch, Cascade, MAX_CHAIN, MacroTile, OffsetTable, block_size, block_sizes, pack_in_parallel, prefetch_capacity,
};
use crate::index::unflatten;
use crate::memory::{Form, Forms, Prefetcher, Scratch, ViewMut, try_collect};
use crate::pool;
use crate::simd::Real;

/// With more output channels, each element of the input is read often enough to pay for packing it.
pub const MAX_OC_IN_PLACE: usize = 128;

pub struct Direct {
    pub patches: Patches,
    /// The output channels of a task and of a panel.
    oc_block: usize,
    width: usize,
    /// The input channels packed together.
    ic_block: usize,
    reuses_filter: bool,
    has_bands: bool,
    /// Whether the microkernel writes the caller's output.
    in_place: bool,
    input: Packing,
    output: Packing,
    threads: usize,
}

pub struct Tables {
    m_table: OffsetTable,
    tap_choices: Vec<(TapRanges, Vec<Phase>)>,
    /// For each patch of an image, or for all: its bands' steps, and the numbers of their choices.
    bands: Vec<Vec<(Range<usize>, usize)>>,
    is_padded: bool,
}

/// The taps that feed one output phase, and their K offsets for one block of input channels.
struct Phase {
    taps: Vec<usize>,
    k_table: OffsetTable,
}

impl Direct {
    /// One schedule, with its cycles, for each size in `oc_block`.
    fn with_patches(
        conv: &Conv,
        patches: Patches,
        oc_block: &[usize],
        may_have_bands: bool,
        arch: Arch,
    ) -> Result<Vec<(f64, Self)>> {
        let (taps, phases, width) = (conv.taps(), conv.phases(), conv.oc_panel(arch));
        let max_ic = (arch.l2 / 4 / width).min(MAX_CHAIN) / taps;
        let ic_block = block_size(conv.ic, max_ic, arch.line.min(MAX_CHAIN / taps).max(1));
        let ic_blocks = conv.ic.div_ceil(ic_block);
        let is_real = matches!(conv.input_type, DataType::F32 | DataType::F64);
        let in_place = is_real && phases == 1 && ic_blocks == 1 && conv.output.is_channels_last();
        let input = Packing::input(conv, patches, Order::like(&conv.input, ic_block, arch), false, arch)?;
        let input = input.in_place(conv, arch).filter(|_| conv.oc <= MAX_OC_IN_PLACE).unwrap_or(input);
        let output = Packing::output(conv, patches, Order::Interleaved(width), None, arch)?;
        let [read, write] = [input.read_cost(ic_block, arch), output.write_cost(width.min(conv.oc), arch)];
        let in_bands =
            bands::relative_cost(conv, patches, [ic_block, width.min(conv.oc)], arch).filter(|_| may_have_bands);
        let option = |&oc_block: &usize| {
            let (panels, blocks) = (oc_block.div_ceil(width), conv.groups * conv.oc.div_ceil(oc_block));
            let filter = panels * width * ic_blocks * ic_block * taps;
            let reuses_filter = filter <= arch.l2 / 2 && patches.count() > 1;
            let tasks = blocks.saturating_mul(patches.count());
            let uses = if reuses_filter { patches.count().min(tasks.div_ceil(pool::threads())) } else { 1 };
            let sums = output.len * if ic_blocks > 1 { panels } else { 1 };
            let working_set = input.footprint + sums + if reuses_filter { filter } else { width * ic_block * taps };
            let filter_cost = match conv.forms {
                Some(_) => 0.4 * arch.copy_cost(filter, false),
                None => arch.copy_cost(filter, conv.filter_strides[2] != 1),
            };
            let copies = ic_blocks as f64 * read
                + panels as f64 * (write + (150 * ic_blocks * phases) as f64)
                + filter_cost / uses as f64;
            let products =
                in_bands.unwrap_or(1.0) * arch.gemm_cost(patches.steps(), oc_block, (ic_block * taps).div_ceil(phases));
            let has_bands = in_bands.is_some();
            let each = (products * (ic_blocks * phases) as f64 + copies) * arch.l2_penalty(working_set);
            let ((threads, cycles), input, output) = (Arch::parallelize(tasks, each), input.clone(), output.clone());
            (
                cycles,
                Self { patches, oc_block, width, ic_block, reuses_filter, has_bands, in_place, input, output, threads },
            )
        };
        Ok(oc_block.iter().map(option).collect())
    }

    /// For the tasks that another algorithm refuses. It packs the filter itself.
    pub fn as_fallback(conv: &Conv, patches: Patches, oc_block: usize, arch: Arch) -> Result<Planned<Self>> {
        let conv = Conv { forms: None, ..conv.clone() };
        let schedule = Self::with_patches(&conv, patches, &[oc_block], false, arch)?.swap_remove(0).1;
        Ok(Planned { tables: schedule.tables(&conv, arch)?, conv, schedule, arch })
    }

    fn phase(&self, conv: &Conv, choice: &TapRanges, phase: usize) -> Result<Phase> {
        let mut taps = conv.taps_of(phase)?;
        taps.retain(|&tap| unflatten(tap, conv.filter()).iter().zip(choice).all(|(tap, taken)| taken.contains(tap)));
        let k_table = OffsetTable::new(self.ic_block * taps.len(), |step| {
            let (channel, tap) = (step / taps.len(), taps[step % taps.len()]);
            [channel * self.input.channel_pitch + self.input.tap(tap), (channel * conv.taps() + tap) * self.width]
        })?;
        Ok(Phase { taps, k_table })
    }
}

impl Schedule for Direct {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let (oc_block, mut options) = (block_sizes(conv.oc, 2048, conv.oc_panel(arch)), Vec::new());
        for patches in Patches::options(conv.steps(), (1024 / conv.phases()).max(6)) {
            options.extend(Self::with_patches(conv, patches, &oc_block, true, arch)?);
        }
        Ok(options)
    }

    fn tables(&self, conv: &Conv, _: Arch) -> Result<Tables> {
        let mut tap_choices = Vec::<(TapRanges, _)>::new();
        let mut number = |Band { steps, taps }: Band| {
            let known = tap_choices.iter().position(|(known, _)| *known == taps);
            if known.is_none() {
                tap_choices.push((taps.clone(), try_collect(conv.phases(), |phase| self.phase(conv, &taps, phase))?));
            }
            Ok((steps, known.unwrap_or(tap_choices.len() - 1)))
        };
        let bands = match self.has_bands {
            true => try_collect(self.patches.in_one_image(), |index| {
                bands::bands(conv, self.patches.get(index)).into_iter().map(&mut number).collect()
            })?,
            false => vec![vec![number(bands::whole(conv, self.patches))?]],
        };
        let written = |step| if self.in_place { self.output.step_in_image(step) } else { self.output.step(step) };
        let m_table = OffsetTable::new(self.patches.steps(), |step| [self.input.step(step), written(step)])?;
        Ok(Tables { m_table, tap_choices, bands, is_padded: conv.is_padded() })
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, schedule: Self { patches, oc_block, threads, .. }, .. } = *planned;
        let form = conv.forms.as_ref().map(|forms| planned.form::<R>(forms, inputs[1])).transpose()?;
        let mut scratch = Scratch::<R>::new(threads, planned.scratch_len::<R>())?;
        let (scratch, count) = (scratch.parts(), conv.groups * conv.oc.div_ceil(oc_block) * patches.count());
        let channels = |block: usize| Channels::of_block(conv, [conv.ic, oc_block], block);
        let task = |task: usize| (patches.get(task % patches.count()), channels(task / patches.count()));
        pool::run_by_thread(threads, count, |tasks, thread| {
            let mut worker = Worker::new(planned, inputs, sink, scratch(thread), form.as_deref());
            tasks.for_each(|index| worker.convolve(&task(index), (index + 1 < count).then(|| task(index + 1))));
        });
        Ok(())
    }
}

impl Planned<Direct> {
    /// What a [`Worker`] needs.
    pub fn scratch_len<R>(&self) -> usize {
        self.lens::<R>().iter().sum()
    }

    /// Every panel of a constant filter, in the order of [`Channels::of_block`].
    fn form<R: Real>(&self, forms: &Forms, filter: Source) -> Result<Arc<Form>> {
        let (Direct { ic_block, width, .. }, conv, len) = (&self.schedule, &self.conv, self.panel_len());
        let (sizes, pieces) = ([*ic_block, *width], Channels::blocks(conv, [*ic_block, *width]));
        forms.get::<R>(conv.form_key("direct", [*ic_block, *width, size_of::<R>()]), pieces * len, |to| {
            pack_in_parallel(0, pieces, |piece, _| {
                let panel = to.part(piece * len, len);
                Channels::of_block(conv, sizes, piece).pack_filter(conv, filter, panel, *width, self.arch);
                if is_finite(*panel, 1, len, len) { Exponents::NONE } else { Exponents::ALL }
            })
        })
    }

    /// The lengths of the packed input, the packed filter, the sums and their f64 totals.
    fn lens<R>(&self) -> [usize; 4] {
        let Direct { reuses_filter, ref input, ref output, .. } = self.schedule;
        let [ic_blocks, panels] = self.counts();
        let sums = output.len * if ic_blocks > 1 { panels } else { 1 };
        let filter = self.panel_len() * if reuses_filter { ic_blocks * panels } else { 1 };
        [input.len, filter, sums, self.cascade().totals_len::<R>(ic_blocks, sums)]
    }

    /// The input channel blocks and the output panels of a task.
    fn counts(&self) -> [usize; 2] {
        [self.conv.ic.div_ceil(self.schedule.ic_block), self.schedule.oc_block.div_ceil(self.schedule.width)]
    }

    fn panel_len(&self) -> usize {
        self.schedule.ic_block * self.conv.taps() * self.schedule.width
    }

    fn cascade(&self) -> Cascade {
        let steps = self.schedule.ic_block * self.conv.taps();
        Cascade::new(steps.min(MAX_CHAIN), steps.div_ceil(MAX_CHAIN))
    }
}

/// Per-thread state of a call.
pub struct Worker<'a, R> {
    planned: &'a Planned<Direct>,
    inputs: [Source<'a>; 2],
    sink: Sink<'a>,
    input_buf: PackedPatch<'a, R>,
    filter_buf: ViewMut<'a, R>,
    sums: ViewMut<'a, R>,
    totals: ViewMut<'a, R>,
    form: Option<&'a Form>,
    queue: Prefetcher,
    /// The group and output channels whose filter was packed last, and the rounds in which it is not finite.
    kept: Option<(usize, Range<usize>)>,
    non_finite: Vec<usize>,
}

impl<'a, R: Real> Worker<'a, R> {
    pub fn new(
        planned: &'a Planned<Direct>,
        inputs: [Source<'a>; 2],
        sink: Sink<'a>,
        scratch: ViewMut<'a, R>,
        form: Option<&'a Form>,
    ) -> Self {
        let [input_buf, filter_buf, sums, totals] = scratch.split(planned.lens::<R>());
        let (input_buf, queue) = (PackedPatch::new(input_buf), Prefetcher::with_batch(512));
        Self {
            planned,
            inputs,
            sink,
            input_buf,
            filter_buf,
            sums,
            totals,
            form,
            queue,
            kept: None,
            non_finite: Vec::new(),
        }
    }

    /// Computes one patch for one block of output channels, and starts to prefetch the `next` task.
    pub fn convolve(&mut self, task: &(Patch, Channels), next: Option<(Patch, Channels)>) {
        let Self { planned: planned @ Planned { conv, schedule, tables, arch }, inputs: [image, filter], sink, .. } =
            *self;
        let Direct { patches, width, ic_block, reuses_filter, in_place, ref input, ref output, .. } = *schedule;
        let ([ic_blocks, panels], panel_len, cascade) = (planned.counts(), planned.panel_len(), planned.cascade());
        // A round is one block of input channels for one panel. The last ones of a task may be empty.
        let pass = |(patch, block): &(Patch, Channels), round: usize| {
            Some((*patch, block.ic_block(ic_block, round / panels)?.panel(width, round % panels)?))
        };
        let form = self.form;
        let constant =
            |own: &Channels| Some(form?.view().part(own.index(conv, [ic_block, width]) * panel_len, panel_len));
        let packs = self.kept.replace((task.1.group, task.1.oc.clone())) != self.kept || !reuses_filter;
        if packs {
            self.non_finite.clear();
        }
        let mut a = *self.input_buf.view;
        for round in 0..ic_blocks * panels {
            let Some((patch, own)) = pass(task, round) else { continue };
            let packed = self.filter_buf.part(if reuses_filter { round * panel_len } else { 0 }, panel_len);
            let panel = constant(&own).unwrap_or(*packed);
            let slot = if ic_blocks > 1 { round % panels } else { 0 };
            let sums = self.sums.part(slot * output.len, output.len);
            if round % panels == 0 {
                a = input.view(image, patch, own.global_ic(conv), &mut self.input_buf);
            }
            if packs {
                if form.is_none() {
                    own.pack_filter(conv, filter, packed, width, *arch);
                }
                let may_be_infinite = tables.is_padded && form.is_none_or(|form| !form.exponents.is_finite());
                if may_be_infinite && !is_finite(panel, own.ic.len() * conv.taps(), width, own.oc.len()) {
                    self.non_finite.push(round);
                }
            }

            let (is_last, written, queue) = (own.ic.end == conv.ic, own.global_oc(conv), &mut self.queue);
            queue.clear();
            let (next_task, next_round) =
                if round + 1 < ic_blocks * panels { (Some(task), round + 1) } else { (next.as_ref(), 0) };
            if is_last && !in_place {
                output.prefetch(sink.as_source(), patch, written.clone(), queue);
            }
            if let Some((patch, next)) = next_task.and_then(|task| pass(task, next_round)) {
                if in_place {
                    output.prefetch(sink.as_source(), patch, next.global_oc(conv), queue);
                }
                if next_round % panels == 0 {
                    input.prefetch(image, patch, next.global_ic(conv), queue);
                }
                match constant(&next) {
                    _ if !packs => {}
                    Some(panel) => panel.queue(queue),
                    None => next.prefetch_filter(conv, filter, queue),
                }
            }

            queue.pace(prefetch_capacity([patch.steps(), own.oc.len(), own.ic.len() * conv.taps()], *arch));

            let post_ops = sink
                .post_ops
                .filter(|_| in_place)
                .map(|post_ops| post_ops.cast().skip([output.start_in_image(patch, written.start), written.start]));
            let (out, [alpha, beta]) = match in_place {
                true => (sink.typed().skip(output.start_in_image(patch, written.start)), [sink.alpha, sink.beta]),
                false => (sums, [1.0, if cascade.restarts(round / panels) { 0.0 } else { 1.0 }]),
            };
            let is_non_finite = self.non_finite.binary_search(&round).is_ok();
            let bands = tables.bands[if schedule.has_bands { patches.index_in_image(patch) } else { 0 }].iter();
            let bands = bands.take_while(|(steps, _)| steps.start < patch.steps());
            let parts = bands.flat_map(|(steps, choice)| {
                tables.tap_choices[*choice].1.iter().enumerate().map(move |one| (steps, one))
            });
            for (band, (phase, Phase { taps, k_table })) in parts {
                let block = MacroTile {
                    a,
                    b: panel,
                    c: out.skip(output.tap(phase)),
                    m_offsets: tables.m_table.first(patch.steps().min(band.end)).skip(band.start),
                    k_offsets: k_table.first(own.ic.len() * taps.len()),
                    n: own.oc.len(),
                    panel_pitch: arch.nr,
                    alpha: R::from_f64(alpha),
                    beta: R::from_f64(beta),
                };
                if !is_non_finite {
                    block.multiply_then(post_ops.as_ref(), queue);
                    continue;
                }
                let (mut rows, mut steps) = (Vec::new(), Vec::new());
                for region in Region::all(conv, patch) {
                    let m_offsets =
                        tables.m_table.all().select(region.steps().filter(|step| band.contains(step)), &mut rows);
                    if m_offsets.offsets().is_empty() {
                        continue;
                    }
                    let k_offsets =
                        block.k_offsets.select(region.k_indices(own.ic.len(), taps.iter().copied()), &mut steps);
                    MacroTile { m_offsets, k_offsets, ..block }.multiply_then(post_ops.as_ref(), queue);
                }
            }
            let totals = self.totals.skip(cascade.totals_len::<R>(ic_blocks, slot * output.len));
            cascade.carry([round / panels, ic_blocks], sums, totals);
            if in_place && post_ops.is_none() {
                output.run_epilogue(patch, written, sink);
            } else if is_last && !in_place {
                output.unpack(*sums, patch, written, sink);
            }
        }
    }
}
