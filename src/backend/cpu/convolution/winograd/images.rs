//! Forward and backward-data. A task transforms a patch's inputs once and runs each of its panels over them. A thread
//! keeps its transformed filter if that fits the cache, and otherwise transforms each piece just before its use.

use super::transform::transform;
use super::{Places, Tiling, check, tiles};
use crate::backend::cpu::convolution::channels::Channels;
use crate::backend::cpu::convolution::flow::Flow;
use crate::backend::cpu::convolution::patch::Patches;
use crate::backend::cpu::convolution::stage::Staged;
use crate::backend::cpu::convolution::{Layout, Planned};
use crate::backend::cpu::gemm::{Block, Machine, Sink, Source, Table, even_piece, pieces};
use crate::backend::cpu::memory::{Lookahead, Scratch, ViewMut};
use crate::backend::cpu::pool;
use crate::backend::cpu::simd::Real;
use crate::error::Result;

/// The input channels of the filter that are packed together, few enough to stay in the first-level cache.
const PACKED_INPUTS: usize = 16;

pub struct Winograd {
    tiling: Tiling,
    /// The output channels of a task.
    columns: usize,
    keeps_filter: bool,
    threads: usize,
    cycles: f64,
}

pub struct Tables {
    places: Places,
    rows: Table,
    steps: Table,
}

impl Winograd {
    fn new(flow: &Flow, tiling: Tiling, columns: usize, machine: Machine) -> Self {
        let Tiling { patches, chunk, width, .. } = tiling;
        let (chunks, panels) = (flow.inputs.div_ceil(chunk), columns.div_ceil(width));
        let ([inputs, outputs, filter], [read, write, pack]) = (tiling.lens(), tiling.costs(flow, machine));
        let keeps_filter = chunks * panels * filter <= machine.cache * 3 / 5 && patches.count() > 1;
        let tasks = (flow.groups * flow.outputs.div_ceil(columns)).saturating_mul(patches.count());
        let uses = if keeps_filter { patches.count().min(tasks.div_ceil(pool::threads())) } else { 1 };
        let products = tiling.points() as f64 * (machine.multiply(patches.steps(), width, chunk) + 60.0);
        let each = chunks as f64 * read + panels as f64 * (write + chunks as f64 * (products + pack / uses as f64));
        let held = inputs + outputs + tiling.output.len + filter * if keeps_filter { chunks * panels } else { 1 };
        let (threads, cycles) =
            Machine::spread(tasks, each * machine.crowding(held + chunks * inputs / 8) * flow.scatter(machine));
        Self { tiling, columns, keeps_filter, threads, cycles }
    }
}

impl Layout for Winograd {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<Self>> {
        check(flow)?;
        let (width, mut options) = (flow.width(machine), Vec::new());
        // Narrower panels let more threads each transform a part of the filter of their own.
        let idles = flow.groups * flow.outputs.div_ceil(width) < pool::threads() && width == 4 * machine.tile_lanes;
        for width in [width].into_iter().chain(idles.then_some(width / 2)) {
            for (side, chunk) in [(4, 64), (4, 32), (2, 64), (2, 32)] {
                let chunk = even_piece(flow.inputs, chunk, machine.line);
                for patches in Patches::options(tiles(flow, side), 128) {
                    let tiling = Tiling::new(flow, side, patches, [chunk, width], machine)?;
                    let columns = pieces(flow.outputs, 2048, width);
                    options
                        .extend(columns.into_iter().map(|columns| Self::new(flow, tiling.clone(), columns, machine)));
                }
            }
        }
        Ok(options)
    }

    fn cycles(&self) -> f64 {
        self.cycles
    }

    fn tables(&self, _: &Flow, _: Machine) -> Result<Tables> {
        let Tiling { patches, chunk, pitch, width, .. } = self.tiling;
        let (rows, steps) = (Table::strided(patches.steps(), [pitch, width])?, Table::strided(chunk, [1, width])?);
        Ok(Tables { places: self.tiling.places(false)?, rows, steps })
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        planned.convolve(inputs, sink)
    }
}

impl Planned<Winograd> {
    fn convolve(&self, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Self { ref flow, ref tables, layout: Winograd { ref tiling, columns, keeps_filter, threads, .. }, .. } =
            *self;
        let Tiling { patches, chunk, width, planes, ref input, ref output, .. } = *tiling;
        let (chunks, panels, blocks) =
            (flow.inputs.div_ceil(chunk), columns.div_ceil(width), flow.outputs.div_ceil(columns));
        let ([inputs_len, outputs_len, filter_len], [input_squares, output_squares, _]) =
            (tiling.lens(), tiling.squares(flow));
        let lens = [
            input.len,
            inputs_len * if panels > 1 { chunks } else { 1 },
            filter_len * if keeps_filter { chunks * panels } else { 1 },
            outputs_len,
            output.len.max(PACKED_INPUTS * 9 * width),
        ];
        let mut scratch = Scratch::<f32>::new(threads, lens.iter().sum())?;
        let (scratch, count) = (scratch.parts(), flow.groups * blocks * patches.count());

        // What a task's `round`th pass takes, if anything.
        let pass = |task: usize, round: usize| {
            let block = Channels::of_block(flow, [flow.inputs, columns], task / patches.count());
            Some((
                patches.get(task % patches.count()),
                block.chunk(chunk, round % chunks)?.panel(width, round / chunks)?,
            ))
        };
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [staged, all_inputs, all_filters, sums, spare] = scratch(thread).split(lens);
            let (mut staged, mut ahead, mut kept) = (Staged::new(staged), Lookahead::default(), None);
            for task in tasks {
                let packs = kept.replace(task / patches.count()) != kept || !keeps_filter;
                for round in 0..chunks * panels {
                    let Some((patch, own)) = pass(task, round) else { break };
                    let Channels { inputs, outputs, .. } = &own;
                    let a = all_inputs.skip(if panels > 1 { round % chunks * inputs_len } else { 0 });
                    let b = all_filters.skip(if keeps_filter { round * filter_len } else { 0 });
                    if round < chunks {
                        input.load(image, patch, own.image_inputs(flow), &mut staged);
                        let places = tables.places.inputs.first(patch.steps()).offsets();
                        transform((*staged.view, input_squares[0]), (a, input_squares[1]), places, inputs.len());
                    }
                    if packs {
                        self.transform_filter(filter, &own, spare, b);
                    }

                    let (closes, written) = (inputs.end == flow.inputs, own.image_outputs(flow));
                    ahead.clear();
                    if closes {
                        output.foresee(sink.as_source(), patch, written.clone(), &mut ahead);
                    }
                    let (next_task, next_round) =
                        if round + 1 < chunks * panels { (task, round + 1) } else { (task + 1, 0) };
                    if next_task < count
                        && let Some((patch, next)) = pass(next_task, next_round)
                    {
                        if next_round < chunks {
                            input.foresee(image, patch, next.image_inputs(flow), &mut ahead);
                        }
                        if packs {
                            next.foresee_filter(flow, filter, &mut ahead);
                        }
                    }

                    for point in 0..tiling.points() {
                        let block = Block {
                            a: *a.skip(point * planes[0]),
                            b: *b.skip(point * planes[2]),
                            out: sums.skip(point * planes[1]),
                            rows: tables.rows.first(patch.steps()),
                            steps: tables.steps.first(inputs.len()),
                            columns: outputs.len().next_multiple_of(self.machine.tile_lanes),
                            panel_pitch: 0,
                            alpha: 1.0,
                            beta: if inputs.start == 0 { 0.0 } else { 1.0 },
                        };
                        block.multiply(&mut ahead);
                    }
                    if closes {
                        let places = tables.places.outputs.first(patch.steps()).offsets();
                        transform((*sums, output_squares[1]), (spare, output_squares[0]), places, outputs.len());
                        output.store(*spare, patch, written, sink);
                    }
                }
            }
        });
        Ok(())
    }

    fn transform_filter(&self, filter: Source, channels: &Channels, spare: ViewMut<f32>, to: ViewMut<f32>) {
        let (width, [.., squares]) = (self.layout.tiling.width, self.layout.tiling.squares(&self.flow));
        let packed = spare.part(0, PACKED_INPUTS * 9 * width);
        for (index, some) in (0..).map_while(|index| channels.chunk(PACKED_INPUTS, index)).enumerate() {
            some.pack_filter(&self.flow, filter, packed, width, self.machine);
            let (places, to) =
                (self.tables.places.filter.first(some.inputs.len()), to.skip(index * PACKED_INPUTS * width));
            transform((*packed, squares[0]), (to, squares[1]), places.offsets(), some.outputs.len());
        }
    }
}
