//! Forward and backward-data. A task transforms a patch's inputs once and runs each of its panels over them. A thread
//! keeps its transformed filter if that fits the cache, and otherwise transforms each piece just before its use.

use anyroc_core::error::Result;

use super::guard::{self, Sums};
use super::transform::transform;
use super::{Tiling, check, tiles};
use crate::conv::channels::Channels;
use crate::conv::direct::{Direct, Worker};
use crate::conv::geometry::Flow;
use crate::conv::packing::Staged;
use crate::conv::patch::{Patch, Patches};
use crate::conv::{Layout, Planned};
use crate::convert::{Sink, Source};
use crate::gemm::{Block, Machine, Table, even_piece, pieces};
use crate::index::unflatten;
use crate::memory::{Lookahead, Scratch, ViewMut};
use crate::pool;
use crate::simd::Real;

/// The input channels of the filter that are packed together, few enough to stay in the first-level cache.
const PACKED_INPUTS: usize = 16;

pub struct Winograd {
    tiling: Tiling,
    /// The output channels of a task.
    columns: usize,
    keeps_filter: bool,
    threads: usize,
}

pub struct Tables {
    places: [Table; 3],
    rows: Table,
    steps: Table,
    fallback: Planned<Direct>,
}

impl Winograd {
    fn new(flow: &Flow, tiling: Tiling, columns: usize, machine: Machine) -> (f64, Self) {
        let Tiling { patches, chunk, width, .. } = tiling;
        let (chunks, panels) = (flow.inputs.div_ceil(chunk), columns.div_ceil(width));
        let ([inputs, outputs, filter], [read, write, pack]) = (tiling.lens(), tiling.costs(flow, machine));
        let keeps_filter = chunks * panels * filter <= machine.cache * 3 / 5 && patches.count() > 1;
        let tasks = (flow.groups * flow.outputs.div_ceil(columns)).saturating_mul(patches.count());
        let uses = if keeps_filter { patches.count().min(tasks.div_ceil(pool::threads())) } else { 1 };
        let products =
            (tiling.points() + guard::PLANES) as f64 * (machine.multiply(patches.steps(), width, chunk) + 60.0);
        let each = chunks as f64 * read + panels as f64 * (write + chunks as f64 * (products + pack / uses as f64));
        let held = inputs + outputs + tiling.output.len + filter * if keeps_filter { chunks * panels } else { 1 };
        let (threads, cycles) =
            Machine::spread(tasks, each * machine.crowding(held + chunks * inputs / 8) * flow.scatter(machine));
        (cycles, Self { tiling, columns, keeps_filter, threads })
    }
}

impl Layout for Winograd {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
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

    fn tables(&self, flow: &Flow, machine: Machine) -> Result<Tables> {
        let Tiling { patches, chunk, pitch, width, .. } = self.tiling;
        let (rows, steps) = (Table::strided(patches.steps(), [pitch, width])?, Table::strided(chunk, [1, width])?);
        let layout =
            Direct::with_patches(flow, self.tiling.direct_patches(flow), &[self.columns], machine)?.swap_remove(0).1;
        let fallback = Planned { tables: layout.tables(flow, machine)?, flow: flow.clone(), layout, machine };
        Ok(Tables { places: self.tiling.places()?, rows, steps, fallback })
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        planned.convolve(inputs, sink)
    }
}

/// What one thread has during a call.
struct Buffers<'a> {
    staged: Staged<'a, f32>,
    /// These three are transformed.
    inputs: ViewMut<'a, f32>,
    filter: ViewMut<'a, f32>,
    sums: ViewMut<'a, f32>,
    spare: ViewMut<'a, f32>,
    ahead: Lookahead,
    /// The block whose filter is kept, and the rounds of it that are there.
    kept: [usize; 2],
}

impl Planned<Winograd> {
    fn convolve(&self, operands: [Source; 2], sink: Sink) -> Result<()> {
        let Self { ref flow, ref tables, layout: Winograd { ref tiling, keeps_filter, threads, .. }, .. } = *self;
        let ([chunks, panels, count], [inputs_len, outputs_len, filter_len]) = (self.counts(), tiling.lens());
        let lens = [
            tiling.input.len,
            inputs_len * if panels > 1 { chunks } else { 1 },
            filter_len * if keeps_filter { chunks * panels } else { 1 },
            outputs_len,
            tiling.output.len.max(PACKED_INPUTS * 9 * tiling.width),
            tables.fallback.scratch_len::<f32>(),
        ];
        let mut scratch = Scratch::<f32>::new(threads, lens.iter().sum())?;
        let (scratch, may_be_exact) = (scratch.parts(), guard::may_be_exact(flow, operands));
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [staged, inputs, filter, sums, spare, direct] = scratch(thread).split(lens);
            let (staged, ahead) = (Staged::new(staged), Lookahead::default());
            let mut buffers = Buffers { staged, inputs, filter, sums, spare, ahead, kept: [0; 2] };
            let mut direct = Worker::new(&tables.fallback, operands, sink, direct);
            for task in tasks {
                let (patch, mut rest) = self.task(task);
                if !may_be_exact {
                    let Some(refused) = self.run_task(task, operands, sink, &mut buffers) else { continue };
                    rest.outputs.start = refused;
                }
                let (pixels, height) = (tiling.pixels(flow, patch), tables.fallback.layout.patches.extent[2]);
                for top in (0..pixels.extent[2]).step_by(height) {
                    let mut rows = pixels;
                    (rows.origin[2], rows.extent[2]) = (pixels.origin[2] + top, height.min(pixels.extent[2] - top));
                    direct.convolve(&(rows, rest.clone()), None);
                }
            }
        });
        Ok(())
    }

    /// The chunks and the panels of a task, and the tasks.
    fn counts(&self) -> [usize; 3] {
        let Self { ref flow, layout: Winograd { ref tiling, columns, .. }, .. } = *self;
        let tasks = flow.groups * flow.outputs.div_ceil(columns) * tiling.patches.count();
        [flow.inputs.div_ceil(tiling.chunk), columns.div_ceil(tiling.width), tasks]
    }

    fn task(&self, task: usize) -> (Patch, Channels) {
        let (patches, columns) = (self.layout.tiling.patches, self.layout.columns);
        let block = Channels::of_block(&self.flow, [self.flow.inputs, columns], task / patches.count());
        (patches.get(task % patches.count()), block)
    }

    /// Stops at the first panel that the guard refuses, and gives its first output channel.
    fn run_task(&self, task: usize, [image, filter]: [Source; 2], sink: Sink, buffers: &mut Buffers) -> Option<usize> {
        let Self { ref flow, ref tables, layout: Winograd { ref tiling, keeps_filter, .. }, .. } = *self;
        let Tiling { patches, side, chunk, width, planes, ref input, ref output, .. } = *tiling;
        let ([chunks, panels, count], [inputs_len, _, filter_len]) = (self.counts(), tiling.lens());
        let ([input_squares, output_squares, _], points) = (tiling.squares(flow), tiling.points());
        let Buffers { ref mut staged, sums, spare, ref mut ahead, ref mut kept, .. } = *buffers;
        // What a task's `round`th pass takes, if anything.
        let pass = |task: usize, round: usize| {
            let (patch, block) = self.task(task);
            Some((patch, block.chunk(chunk, round % chunks)?.panel(width, round / chunks)?))
        };
        if kept[0] != task / patches.count() || !keeps_filter {
            *kept = [task / patches.count(), 0];
        }
        for round in 0..chunks * panels {
            let (patch, own) = pass(task, round)?;
            let (Channels { inputs, outputs, .. }, packs) = (&own, round == kept[1]);
            let (opens, closes) = (inputs.start == 0, inputs.end == flow.inputs);
            let a = buffers.inputs.skip(if panels > 1 { round % chunks * inputs_len } else { 0 });
            let b = buffers.filter.skip(if keeps_filter { round * filter_len } else { 0 });
            let places = tables.places[0].first(patch.steps()).offsets();
            if round < chunks {
                input.load(image, patch, own.image_inputs(flow), staged);
                let pixels = tiling.pixels(flow, patch).extent;
                let outputs = |tile| [2, 3].map(|dim| pixels[dim] - unflatten(tile, patch.extent)[dim] * side);
                let to = [0, 1].map(|plane| a.skip((points + plane) * planes[0]));
                guard::measure_tiles((*staged.view, input_squares[0]), to, places, inputs.len(), outputs);
            }
            if packs {
                self.transform_filter(filter, &own, spare, b);
                kept[1] += 1;
            }

            let columns = outputs.len().next_multiple_of(self.machine.tile_lanes);
            let multiply = |plane: usize, ahead: &mut Lookahead| {
                let block = Block {
                    a: *a.skip(plane * planes[0]),
                    b: *b.skip(plane * planes[2]),
                    out: sums.skip(plane * planes[1]),
                    rows: tables.rows.first(patch.steps()),
                    steps: tables.steps.first(inputs.len()),
                    columns,
                    panel_pitch: 0,
                    alpha: 1.0,
                    beta: if opens { 0.0 } else { 1.0 },
                };
                block.multiply(ahead)
            };
            let (plane_pitch, tiles) = (planes[1], patch.steps());
            let measured = Sums { planes: sums, plane_pitch, side: side + 2, tiles, width, columns: outputs.len() };
            ahead.clear();
            (points..points + guard::PLANES).for_each(|plane| multiply(plane, ahead));
            // Only the last chunk decides for good. The others stop early where there is little hope.
            if !measured.is_energy_within(flow.inputs as f32 / inputs.end as f32) {
                return Some(outputs.start);
            }

            if round < chunks {
                transform((*staged.view, input_squares[0]), (a, input_squares[1]), places, inputs.len());
            }
            if closes {
                output.foresee(sink.as_source(), patch, own.image_outputs(flow), ahead);
            }
            let (next_task, next_round) = if round + 1 < chunks * panels { (task, round + 1) } else { (task + 1, 0) };
            if next_task < count
                && let Some((patch, next)) = pass(next_task, next_round)
            {
                if next_round < chunks {
                    input.foresee(image, patch, next.image_inputs(flow), ahead);
                }
                if packs {
                    next.foresee_filter(flow, filter, ahead);
                }
            }
            (0..points).for_each(|point| multiply(point, ahead));
            measured.update_peak(opens);
            if closes {
                if !measured.is_peak_within() {
                    return Some(outputs.start);
                }
                let places = tables.places[1].first(patch.steps()).offsets();
                transform((*sums, output_squares[1]), (spare, output_squares[0]), places, outputs.len());
                output.store(*spare, patch, own.image_outputs(flow), sink);
            }
        }
        None
    }

    fn transform_filter(&self, filter: Source, channels: &Channels, spare: ViewMut<f32>, to: ViewMut<f32>) {
        let (tiling, [.., squares]) = (&self.layout.tiling, self.layout.tiling.squares(&self.flow));
        let packed = spare.part(0, PACKED_INPUTS * 9 * tiling.width);
        for (index, some) in (0..).map_while(|index| channels.chunk(PACKED_INPUTS, index)).enumerate() {
            some.pack_filter(&self.flow, filter, packed, tiling.width, self.machine);
            let places = self.tables.places[2].first(some.inputs.len()).offsets();
            let to = to.skip(index * PACKED_INPUTS * tiling.width);
            transform((*packed, squares[0]), (to, squares[1]), places, some.outputs.len());
            let planes = [0, 1].map(|plane| to.skip((tiling.points() + plane) * tiling.planes[2]));
            guard::measure_kernels((*packed, squares[0]), planes, places, some.outputs.len());
        }
    }
}
