//! Forward and backward-data as an implicit GEMM, for any problem.
//!
//! The microkernel's rows are the steps of a staged patch, its columns are output channels, and its depth runs over
//! input channels and taps. A thread packs the filter as it goes and keeps it if it fits the second-level cache.

use std::ops::Range;

use super::channels::Channels;
use super::flow::{Flow, unflatten};
use super::patch::{Patch, Patches};
use super::stage::{Order, Stage, Staged};
use super::{Layout, Planned};
use crate::backend::cpu::gemm::{Block, Machine, Sink, Source, Table, even_piece, pieces};
use crate::backend::cpu::memory::{Lookahead, Scratch, try_collect};
use crate::backend::cpu::pool;
use crate::backend::cpu::simd::Real;
use crate::error::Result;
use crate::ops::convolution::SPATIAL;
use crate::tensor::DataType;

pub struct Direct {
    patches: Patches,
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
    cycles: f64,
}

pub struct Tables {
    rows: Table,
    /// For each choice of taps and each phase, how many of them it takes and its steps over a chunk.
    choices: Vec<(Taps, Vec<(usize, Table)>)>,
}

/// Along each dimension, the taps that a patch takes.
type Taps = [Range<usize>; SPATIAL];

/// Above this many patches and phases in an image, few of them are near its padding, and all take every tap.
const MOST_CHOOSING: usize = 1 << 14;

/// How many patches, from the first, show every choice of taps.
fn choosing(flow: &Flow, patches: Patches) -> Option<usize> {
    Some(patches.in_one_image()).filter(|count| count.saturating_mul(flow.phases()) <= MOST_CHOOSING)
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
    fn steps(&self, flow: &Flow, choice: &Taps, phase: usize) -> Result<(usize, Table)> {
        let mut taps = flow.taps_of(phase)?;
        taps.retain(|&tap| unflatten(tap, flow.filter()).iter().zip(choice).all(|(tap, taken)| taken.contains(tap)));
        let steps = Table::new(self.chunk * taps.len(), |step| {
            let (channel, tap) = (step / taps.len(), taps[step % taps.len()]);
            [channel * self.input.channel_pitch + self.input.tap(tap), (channel * flow.taps() + tap) * self.width]
        })?;
        Ok((taps.len(), steps))
    }
}

impl Layout for Direct {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<Self>> {
        let (taps, phases, mut options) = (flow.taps(), flow.phases(), Vec::new());
        let width = flow.width(machine);
        let chunk =
            even_piece(flow.inputs, (machine.cache / 4 / width).min(1152) / taps, machine.line.min(1152 / taps).max(1));
        let chunks = flow.inputs.div_ceil(chunk);
        let is_real = matches!(flow.input_type, DataType::F32 | DataType::F64);
        let in_place = is_real && phases == 1 && chunks == 1 && flow.output.is_channels_last();
        for patches in Patches::options(flow.steps(), (1024 / phases).max(6)) {
            let input = Stage::input(flow, patches, Order::like(&flow.input, chunk, machine), false, machine)?;
            let output = Stage::output(flow, patches, Order::Interleaved(width), None, machine)?;
            let samples = patches.in_one_image().min(16);
            let taken = |sample| {
                taps_at(flow, patches, patches.get(sample * patches.in_one_image() / samples)).map(|taps| taps.len())
            };
            let taken =
                (0..samples).map(|sample| taken(sample).iter().product::<usize>()).sum::<usize>().div_ceil(samples);
            for columns in pieces(flow.outputs, 2048, width) {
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
                let each =
                    (products * (chunks * phases) as f64 + copies) * machine.crowding(held) * flow.scatter(machine);
                let (threads, cycles) = Machine::spread(tasks, each);
                let (input, output) = (input.clone(), output.clone());
                options.push(Self {
                    patches,
                    columns,
                    width,
                    chunk,
                    keeps_filter,
                    in_place,
                    input,
                    output,
                    threads,
                    cycles,
                });
            }
        }
        Ok(options)
    }

    fn cycles(&self) -> f64 {
        self.cycles
    }

    fn tables(&self, flow: &Flow, _: Machine) -> Result<Tables> {
        let mut choices = Vec::new();
        for index in 0..choosing(flow, self.patches).unwrap_or(1) {
            let choice = taps_at(flow, self.patches, self.patches.get(index));
            if choices.iter().all(|(known, _)| *known != choice) {
                let phases = try_collect(flow.phases(), |phase| self.steps(flow, &choice, phase))?;
                choices.push((choice, phases));
            }
        }
        let written = |step| if self.in_place { self.output.step_in_image(step) } else { self.output.step(step) };
        Ok(Tables { rows: Table::new(self.patches.steps(), |step| [self.input.step(step), written(step)])?, choices })
    }

    fn run<R: Real>(
        Planned { flow, layout, tables, machine }: &Planned<Self>,
        [image, filter]: [Source; 2],
        sink: Sink,
    ) -> Result<()> {
        let Self { patches, columns, width, chunk, keeps_filter, in_place, ref input, ref output, threads, .. } =
            *layout;
        let (chunks, panels, blocks) =
            (flow.inputs.div_ceil(chunk), columns.div_ceil(width), flow.outputs.div_ceil(columns));
        let panel_len = chunk * flow.taps() * width;
        let lens = [
            input.len,
            panel_len * if keeps_filter { chunks * panels } else { 1 },
            output.len * if chunks > 1 { panels } else { 1 },
        ];
        let mut scratch = Scratch::<R>::new(threads, lens.iter().sum())?;
        let scratch = scratch.parts();

        let count = flow.groups * blocks * patches.count();
        // What a task's `round`th pass takes, if anything.
        let pass = |task: usize, round: usize| {
            let block = Channels::of_block(flow, [flow.inputs, columns], task / patches.count());
            Some((
                patches.get(task % patches.count()),
                block.chunk(chunk, round / panels)?.panel(width, round % panels)?,
            ))
        };
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [staged, packed, sums] = scratch(thread).split(lens);
            let (mut staged, mut ahead, mut kept) = (Staged::new(staged), Lookahead::default(), None);
            for task in tasks {
                let packs = kept.replace(task / patches.count()) != kept || !keeps_filter;
                for round in 0..chunks * panels {
                    let Some((patch, own)) = pass(task, round) else { continue };
                    let panel = packed.part(if keeps_filter { round * panel_len } else { 0 }, panel_len);
                    let sums = sums.skip(if chunks > 1 { round % panels * output.len } else { 0 });
                    if round % panels == 0 {
                        input.load(image, patch, own.image_inputs(flow), &mut staged);
                    }
                    if packs {
                        own.pack_filter(flow, filter, panel, width, *machine);
                    }

                    let (closes, written) = (own.inputs.end == flow.inputs, own.image_outputs(flow));
                    ahead.clear();
                    let (next_task, next_round) =
                        if round + 1 < chunks * panels { (task, round + 1) } else { (task + 1, 0) };
                    if closes && !in_place {
                        output.foresee(sink.as_source(), patch, written.clone(), &mut ahead);
                    }
                    if next_task < count
                        && let Some((patch, next)) = pass(next_task, next_round)
                    {
                        if in_place {
                            output.foresee(sink.as_source(), patch, next.image_outputs(flow), &mut ahead);
                        }
                        if next_round % panels == 0 {
                            input.foresee(image, patch, next.image_inputs(flow), &mut ahead);
                        }
                        if packs {
                            next.foresee_filter(flow, filter, &mut ahead);
                        }
                    }

                    let (sums, [alpha, beta]) = match in_place {
                        true => {
                            (sink.direct().skip(output.start_in_image(patch, written.start)), [sink.alpha, sink.beta])
                        }
                        false => (sums, [1.0, if own.inputs.start == 0 { 0.0 } else { 1.0 }]),
                    };
                    let choice = taps_at(flow, patches, patch);
                    let (_, phases) = tables.choices.iter().find(|known| known.0 == choice).expect("all are listed");
                    for (phase, (taps, steps)) in phases.iter().enumerate() {
                        let block = Block {
                            a: *staged.view,
                            b: *panel,
                            out: sums.skip(output.tap(phase)),
                            rows: tables.rows.first(patch.steps()),
                            steps: steps.first(own.inputs.len() * taps),
                            columns: own.outputs.len(),
                            panel_pitch: machine.panel,
                            alpha: R::from_f64(alpha),
                            beta: R::from_f64(beta),
                        };
                        block.multiply(&mut ahead);
                    }
                    if in_place {
                        output.announce(patch, written, sink);
                    } else if closes {
                        output.store(*sums, patch, written, sink);
                    }
                }
            }
        });
        Ok(())
    }
}
