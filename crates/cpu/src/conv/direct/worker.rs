//! The loops of one task of the direct algorithm.

use std::ops::Range;

use super::{Direct, Phase};
use crate::conv::Planned;
use crate::conv::packing::PackedPatch;
use crate::conv::padding::{Region, is_finite};
use crate::conv::patch::{Channels, Patch};
use crate::convert::{Sink, Source};
use crate::gemm::{MacroTile, prefetch_capacity};
use crate::memory::{Form, Prefetcher, ViewMut};
use crate::simd::Real;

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
        let (mut a, each) = (*self.input_buf.view, schedule.channels_per_step());
        for round in 0..ic_blocks * panels {
            let Some((patch, own)) = pass(task, round) else { continue };
            let packed = self.filter_buf.part(if reuses_filter { round * panel_len } else { 0 }, panel_len);
            let panel = constant(&own).unwrap_or(*packed);
            let slot = if ic_blocks > 1 { round % panels } else { 0 };
            let sums = self.sums.part(slot * output.len, output.len);
            let ic_steps = own.ic.len().div_ceil(each);
            if round % panels == 0 {
                // The last quad must not keep channels of an earlier block.
                if ic_blocks > 1 && ic_steps * each > own.ic.len() {
                    self.input_buf.clear();
                }
                a = input.view(image, patch, own.global_ic(conv), &mut self.input_buf);
            }
            if packs {
                if form.is_none() {
                    schedule.pack(conv, &own, filter, packed, *arch);
                }
                let may_be_infinite = tables.is_padded && form.is_none_or(|form| !form.exponents.is_finite());
                if may_be_infinite && !is_finite(panel, ic_steps * conv.taps(), each * width, each * own.oc.len()) {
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
                    k_offsets: k_table.first(ic_steps * taps.len()),
                    n: own.oc.len(),
                    panel_pitch: arch.nr,
                    alpha: R::from_f64(alpha),
                    beta: R::from_f64(beta),
                };
                if !is_non_finite {
                    schedule.multiply(block, post_ops.as_ref(), queue);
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
                        block.k_offsets.select(region.k_indices(ic_steps, taps.iter().copied()), &mut steps);
                    schedule.multiply(MacroTile { m_offsets, k_offsets, ..block }, post_ops.as_ref(), queue);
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
