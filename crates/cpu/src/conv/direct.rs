//! Forward and backward-data as an implicit GEMM, for any problem.
//!
//! The microkernel's rows are the steps of a staged patch, its columns are output channels, and its depth runs over
//! input channels and taps. A thread packs the filter as it goes and keeps it if it fits the second-level cache.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::SPATIAL;
use anyroc_core::tensor::DataType;

use super::channels::Channels;
use super::geometry::Flow;
use super::packing::{Order, Stage, Staged};
use super::padding::{Region, is_finite, meets_padding};
use super::patch::{Patch, Patches};
use super::{Layout, Planned};
use crate::convert::{Sink, Source};
use crate::gemm::{Block, Cascade, MAX_CHAIN, Machine, Table, even_piece, pieces};
use crate::index::unflatten;
use crate::memory::{Lookahead, Scratch, ViewMut, try_collect};
use crate::pool;
use crate::simd::Real;

pub struct Direct {
    pub patches: Patches,
    /// The output channels of a task and of a panel.
    columns: usize,
    width: usize,
    /// The input channels staged together.
    chunk: usize,
    keeps_filter: bool,
    /// Whether the microkernel writes the caller's output.
    in_place: bool,
    input: Stage,
    output: Stage,
    threads: usize,
}

pub struct Tables {
    rows: Table,
    choices: Vec<(Taps, Vec<Phase>)>,
    is_padded: bool,
}

/// The taps that one phase takes of a choice, and its steps over a chunk.
struct Phase {
    taps: Vec<usize>,
    steps: Table,
}

/// Along each dimension, the taps that a patch takes.
type Taps = [Range<usize>; SPATIAL];

/// Above this many patches and phases in an image, few of them are near its padding, and all take every tap.
const MAX_CHOOSING: usize = 1 << 14;

/// How many patches, from the first, show every choice of taps.
fn choosing(flow: &Flow, patches: Patches) -> Option<usize> {
    Some(patches.in_one_image()).filter(|count| count.saturating_mul(flow.phases()) <= MAX_CHOOSING)
}

/// A dilated filter leaves out those that meet only padding. Others have too few to pay for more tables.
fn taps_at(flow: &Flow, patches: Patches, patch: Patch) -> Taps {
    let chooses = choosing(flow, patches).is_some();
    [0, 1, 2].map(|dim| match (&flow.axes[dim], patch.origin[dim + 1]) {
        (axis, first)
            if chooses
                && axis.offsets.len() <= 7
                && axis.offsets.windows(2).any(|pair| pair[0].abs_diff(pair[1]) > 2) =>
        {
            axis.meeting(first..first + patch.extent[dim + 1], flow.input.lens[dim])
        }
        (axis, _) => 0..axis.offsets.len(),
    })
}

impl Direct {
    /// One for each of the numbers of `columns`.
    pub fn with_patches(
        flow: &Flow,
        patches: Patches,
        columns: &[usize],
        machine: Machine,
    ) -> Result<Vec<(f64, Self)>> {
        let (taps, phases, width) = (flow.taps(), flow.phases(), flow.width(machine));
        let most = (machine.cache / 4 / width).min(MAX_CHAIN) / taps;
        let chunk = even_piece(flow.inputs, most, machine.line.min(MAX_CHAIN / taps).max(1));
        let chunks = flow.inputs.div_ceil(chunk);
        let is_real = matches!(flow.input_type, DataType::F32 | DataType::F64);
        let in_place = is_real && phases == 1 && chunks == 1 && flow.output.is_channels_last();
        let input = Stage::input(flow, patches, Order::like(&flow.input, chunk, machine), false, machine)?;
        let output = Stage::output(flow, patches, Order::Interleaved(width), None, machine)?;
        let samples = patches.in_one_image().min(16);
        let taken = |sample| {
            taps_at(flow, patches, patches.get(sample * patches.in_one_image() / samples)).map(|taps| taps.len())
        };
        let taken = (0..samples).map(|sample| taken(sample).iter().product::<usize>()).sum::<usize>().div_ceil(samples);
        let option = |&columns: &usize| {
            let (panels, blocks) = (columns.div_ceil(width), flow.groups * flow.outputs.div_ceil(columns));
            let filter = panels * width * chunks * chunk * taps;
            let keeps_filter = filter <= machine.cache / 2 && patches.count() > 1;
            let tasks = blocks.saturating_mul(patches.count());
            let uses = if keeps_filter { patches.count().min(tasks.div_ceil(pool::threads())) } else { 1 };
            let sums = output.len * if chunks > 1 { panels } else { 1 };
            let held = input.len + sums + if keeps_filter { filter } else { width * chunk * taps };
            let copies = chunks as f64 * machine.copy(input.len, false)
                + panels as f64 * machine.copy(output.len, !flow.output.is_channels_last())
                + machine.copy(filter, flow.filter_strides[2] != 1) / uses as f64;
            let products = machine.multiply(patches.steps(), columns, (chunk * taken).div_ceil(phases));
            let each = (products * (chunks * phases) as f64 + copies) * machine.crowding(held) * flow.scatter(machine);
            let ((threads, cycles), input, output) = (Machine::spread(tasks, each), input.clone(), output.clone());
            (cycles, Self { patches, columns, width, chunk, keeps_filter, in_place, input, output, threads })
        };
        Ok(columns.iter().map(option).collect())
    }

    fn phase(&self, flow: &Flow, choice: &Taps, phase: usize) -> Result<Phase> {
        let mut taps = flow.taps_of(phase)?;
        taps.retain(|&tap| unflatten(tap, flow.filter()).iter().zip(choice).all(|(tap, taken)| taken.contains(tap)));
        let steps = Table::new(self.chunk * taps.len(), |step| {
            let (channel, tap) = (step / taps.len(), taps[step % taps.len()]);
            [channel * self.input.channel_pitch + self.input.tap(tap), (channel * flow.taps() + tap) * self.width]
        })?;
        Ok(Phase { taps, steps })
    }
}

impl Layout for Direct {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
        let (columns, mut options) = (pieces(flow.outputs, 2048, flow.width(machine)), Vec::new());
        for patches in Patches::options(flow.steps(), (1024 / flow.phases()).max(6)) {
            options.extend(Self::with_patches(flow, patches, &columns, machine)?);
        }
        Ok(options)
    }

    fn tables(&self, flow: &Flow, _: Machine) -> Result<Tables> {
        let mut choices = Vec::new();
        for index in 0..choosing(flow, self.patches).unwrap_or(1) {
            let choice = taps_at(flow, self.patches, self.patches.get(index));
            if choices.iter().all(|(known, _)| *known != choice) {
                let phases = try_collect(flow.phases(), |phase| self.phase(flow, &choice, phase))?;
                choices.push((choice, phases));
            }
        }
        let written = |step| if self.in_place { self.output.step_in_image(step) } else { self.output.step(step) };
        let rows = Table::new(self.patches.steps(), |step| [self.input.step(step), written(step)])?;
        Ok(Tables { rows, choices, is_padded: meets_padding(flow, flow.whole()) })
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref flow, layout: Self { patches, columns, threads, .. }, .. } = *planned;
        let mut scratch = Scratch::<R>::new(threads, planned.scratch_len::<R>())?;
        let (scratch, count) = (scratch.parts(), flow.groups * flow.outputs.div_ceil(columns) * patches.count());
        let channels = |block: usize| Channels::of_block(flow, [flow.inputs, columns], block);
        let task = |task: usize| (patches.get(task % patches.count()), channels(task / patches.count()));
        pool::run_by_thread(threads, count, |tasks, thread| {
            let mut worker = Worker::new(planned, inputs, sink, scratch(thread));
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

    /// The room for the input, the packed filter, the sums and their totals.
    fn lens<R>(&self) -> [usize; 4] {
        let Direct { keeps_filter, ref input, ref output, .. } = self.layout;
        let [chunks, panels] = self.counts();
        let sums = output.len * if chunks > 1 { panels } else { 1 };
        let filter = self.panel_len() * if keeps_filter { chunks * panels } else { 1 };
        [input.len, filter, sums, self.cascade().totals_len::<R>(chunks, sums)]
    }

    /// The chunks and the panels of a task.
    fn counts(&self) -> [usize; 2] {
        [self.flow.inputs.div_ceil(self.layout.chunk), self.layout.columns.div_ceil(self.layout.width)]
    }

    fn panel_len(&self) -> usize {
        self.layout.chunk * self.flow.taps() * self.layout.width
    }

    fn cascade(&self) -> Cascade {
        let steps = self.layout.chunk * self.flow.taps();
        Cascade::new(steps.min(MAX_CHAIN), steps.div_ceil(MAX_CHAIN))
    }
}

/// What one thread has during a call.
pub struct Worker<'a, R> {
    planned: &'a Planned<Direct>,
    inputs: [Source<'a>; 2],
    sink: Sink<'a>,
    staged: Staged<'a, R>,
    packed: ViewMut<'a, R>,
    sums: ViewMut<'a, R>,
    totals: ViewMut<'a, R>,
    ahead: Lookahead,
    /// The group and outputs whose filter was packed last, and the rounds in which it is not finite.
    kept: Option<(usize, Range<usize>)>,
    non_finite: Vec<usize>,
}

impl<'a, R: Real> Worker<'a, R> {
    pub fn new(planned: &'a Planned<Direct>, inputs: [Source<'a>; 2], sink: Sink<'a>, scratch: ViewMut<'a, R>) -> Self {
        let [staged, packed, sums, totals] = scratch.split(planned.lens::<R>());
        let (staged, ahead) = (Staged::new(staged), Lookahead::default());
        Self { planned, inputs, sink, staged, packed, sums, totals, ahead, kept: None, non_finite: Vec::new() }
    }

    /// Finishes one of the plan's patches for up to its number of columns, and starts to fetch the `next` task.
    pub fn convolve(&mut self, task: &(Patch, Channels), next: Option<(Patch, Channels)>) {
        let Self {
            planned: planned @ Planned { flow, layout, tables, machine }, inputs: [image, filter], sink, ..
        } = *self;
        let Direct { patches, width, chunk, keeps_filter, in_place, ref input, ref output, .. } = *layout;
        let ([chunks, panels], panel_len, cascade) = (planned.counts(), planned.panel_len(), planned.cascade());
        // What a task's `round`th pass takes, if anything.
        let pass = |(patch, block): &(Patch, Channels), round: usize| {
            Some((*patch, block.chunk(chunk, round / panels)?.panel(width, round % panels)?))
        };
        let packs = self.kept.replace((task.1.group, task.1.outputs.clone())) != self.kept || !keeps_filter;
        if packs {
            self.non_finite.clear();
        }
        for round in 0..chunks * panels {
            let Some((patch, own)) = pass(task, round) else { continue };
            let panel = self.packed.part(if keeps_filter { round * panel_len } else { 0 }, panel_len);
            let slot = if chunks > 1 { round % panels } else { 0 };
            let sums = self.sums.part(slot * output.len, output.len);
            if round % panels == 0 {
                input.load(image, patch, own.image_inputs(flow), &mut self.staged);
            }
            if packs {
                own.pack_filter(flow, filter, panel, width, *machine);
                if tables.is_padded && !is_finite(*panel, own.inputs.len() * flow.taps(), width, own.outputs.len()) {
                    self.non_finite.push(round);
                }
            }

            let (closes, written, ahead) = (own.inputs.end == flow.inputs, own.image_outputs(flow), &mut self.ahead);
            ahead.clear();
            let (next_task, next_round) =
                if round + 1 < chunks * panels { (Some(task), round + 1) } else { (next.as_ref(), 0) };
            if closes && !in_place {
                output.foresee(sink.as_source(), patch, written.clone(), ahead);
            }
            if let Some((patch, next)) = next_task.and_then(|task| pass(task, next_round)) {
                if in_place {
                    output.foresee(sink.as_source(), patch, next.image_outputs(flow), ahead);
                }
                if next_round % panels == 0 {
                    input.foresee(image, patch, next.image_inputs(flow), ahead);
                }
                if packs {
                    next.foresee_filter(flow, filter, ahead);
                }
            }

            let (out, [alpha, beta]) = match in_place {
                true => (sink.typed().skip(output.start_in_image(patch, written.start)), [sink.alpha, sink.beta]),
                false => (sums, [1.0, if cascade.opens(round / panels) { 0.0 } else { 1.0 }]),
            };
            let choice = taps_at(flow, patches, patch);
            let (_, phases) = tables.choices.iter().find(|known| known.0 == choice).expect("all are listed");
            for (phase, Phase { taps, steps }) in phases.iter().enumerate() {
                let block = Block {
                    a: *self.staged.view,
                    b: *panel,
                    out: out.skip(output.tap(phase)),
                    rows: tables.rows.first(patch.steps()),
                    steps: steps.first(own.inputs.len() * taps.len()),
                    columns: own.outputs.len(),
                    panel_pitch: machine.panel,
                    alpha: R::from_f64(alpha),
                    beta: R::from_f64(beta),
                };
                if self.non_finite.binary_search(&round).is_err() {
                    block.multiply(ahead);
                    continue;
                }
                let (mut rows, mut steps) = (Vec::new(), Vec::new());
                for region in Region::all(flow, patch) {
                    let steps = block.steps.select(region.places(own.inputs.len(), taps.iter().copied()), &mut steps);
                    Block { rows: block.rows.select(region.steps(), &mut rows), steps, ..block }.multiply(ahead);
                }
            }
            let totals = self.totals.skip(cascade.totals_len::<R>(chunks, slot * output.len));
            cascade.carry([round / panels, chunks], sums, totals);
            if in_place {
                output.announce(patch, written, sink);
            } else if closes {
                output.store(*sums, patch, written, sink);
            }
        }
    }
}
