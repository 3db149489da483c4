//! Groups with too few channels to fill a register, in any layout: registers run along the pixels instead.
//!
//! A patch is staged as planes in which consecutive steps are neighbours, so a whole plane is one long
//! row, whose results in the padding are dropped. Unaligned loads bound the speed.

mod kernels;

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::geometry::Flow;
use super::packing::{Order, Stage, Staged};
use super::padding::{Region, is_finite, meets_padding};
use super::patch::{Patch, Patches};
use super::split_k::{Addition, Reduction, Term};
use super::{Layout, Planned};
use crate::convert::{Loop, Sink, Source, reversed};
use crate::gemm::{Cascade, MAX_CHAIN, Machine, Table, even_piece};
use crate::index::piece_of;
use crate::memory::{Lookahead, Scratch, collect, try_collect};
use crate::pool;
use crate::simd::Real;
use kernels::{Dots, STRIP, Strips, TOGETHER};

/// A patch of a few groups.
#[derive(Clone)]
struct Planes {
    patches: Patches,
    groups: usize,
    input: Stage,
    output: Stage,
}

impl Planes {
    fn options(flow: &Flow, machine: Machine) -> Result<Vec<Self>> {
        // A deep patch crowds the cache, which pays only where the direct solver would leave most lanes idle.
        let max_depth = if flow.outputs <= 4 { 1 << 16 } else { 2048 };
        let narrow = flow.outputs < 2 * machine.line && flow.inputs * flow.taps() <= max_depth && flow.phases() <= 64;
        ensure!(narrow, Unsupported, "each group has enough channels to fill registers");
        let mut options = Vec::new();
        for patches in Patches::options(flow.steps(), 4096) {
            for channels in [1, 4, 16, 64] {
                let groups = even_piece(flow.groups, channels / flow.inputs.min(flow.outputs), 1);
                let input = Stage::input(flow, patches, Order::Planar(groups * flow.inputs), true, machine)?;
                let output = Stage::output(flow, patches, Order::Planar(groups * flow.outputs), Some(&input), machine)?;
                options.push(Self { patches, groups, input, output });
            }
        }
        Ok(options)
    }

    /// The cycles for one task, if one group's arithmetic takes `products`.
    fn cost(&self, flow: &Flow, products: f64, machine: Machine) -> f64 {
        let copy = |stage: &Stage, channels: usize, turns: bool| {
            let filled = if turns {
                (channels.next_multiple_of(machine.line) + machine.line / 2) as f64 / channels as f64
            } else {
                1.0
            };
            200.0 + machine.copy(stage.len, turns) * filled
        };
        let copies = copy(&self.input, self.groups * flow.inputs, flow.input.is_channels_last())
            + copy(&self.output, self.groups * flow.outputs, flow.output.is_channels_last());
        let held = self.input.len + self.output.len;
        (copies + self.groups as f64 * products)
            * machine.crowding(2 * held)
            * if held > 512 * machine.line { 1.15 } else { 1.0 }
    }

    fn blocks(&self, flow: &Flow) -> usize {
        flow.groups.div_ceil(self.groups)
    }

    /// The groups of a block, and their input and output channels.
    fn channels(&self, flow: &Flow, block: usize) -> [Range<usize>; 3] {
        let groups = piece_of(flow.groups, self.groups, block);
        [1, flow.inputs, flow.outputs].map(|each| groups.start * each..groups.end * each)
    }
}

/// The loops that copy the filters of some groups to a packed `[group][input][tap][output]` block.
fn filter_loops(flow: &Flow, groups: usize) -> [Loop; 6] {
    let input = flow.taps() * flow.outputs;
    flow.filter_loops([groups, flow.inputs, flow.outputs], [flow.inputs * input, input, 1, flow.outputs])
}

pub struct Planar {
    planes: Planes,
    threads: usize,
}

impl Layout for Planar {
    /// For each phase, its taps, and its steps' offsets in the filter and the input.
    type Tables = Vec<(Vec<usize>, Table)>;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
        let option = |planes: Planes| {
            let columns = planes.input.step(planes.patches.steps() - 1) + 1;
            let depth = (flow.inputs * flow.taps()).div_ceil(flow.phases());
            let products = flow.phases() as f64 * (machine.multiply(flow.outputs.max(2), columns, depth) + 60.0);
            let tasks = planes.blocks(flow).saturating_mul(planes.patches.count());
            let (threads, cycles) = Machine::spread(tasks, planes.cost(flow, products, machine));
            (cycles, Self { planes, threads })
        };
        Ok(Planes::options(flow, machine)?.into_iter().map(option).collect())
    }

    fn tables(&self, flow: &Flow, _: Machine) -> Result<Self::Tables> {
        let input = &self.planes.input;
        try_collect(flow.phases(), |phase| {
            let taps = flow.taps_of(phase)?;
            let steps = Table::new(flow.inputs * taps.len(), |step| {
                let (channel, tap) = (step / taps.len(), taps[step % taps.len()]);
                [(channel * flow.taps() + tap) * flow.outputs, channel * input.channel_pitch + input.tap(tap)]
            })?;
            Ok((taps, steps))
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { flow, layout, tables, machine } = planned;
        let Self { planes: ref planes @ Planes { patches, ref input, ref output, .. }, threads, .. } = *layout;
        let (filter_len, blocks) = (flow.outputs * flow.inputs * flow.taps(), planes.blocks(flow));
        let lens = [input.len + STRIP * machine.line, output.len, planes.groups * filter_len];
        let mut scratch = Scratch::<R>::new(threads, lens.iter().sum())?;
        let (scratch, count) = (scratch.parts(), blocks * patches.count());
        // Tasks follow the input through memory.
        let place = |task: usize| match flow.input.is_channels_last() {
            true => (task % blocks, patches.get(task / blocks)),
            false => (task / patches.count(), patches.get(task % patches.count())),
        };
        pool::run_by_thread(threads, count, |tasks, thread| {
            let [staged, sums, packed] = scratch(thread).split(lens);
            let (mut staged, mut ahead, mut kept) = (Staged::new(staged), Lookahead::default(), None);
            let mut is_filter_finite = true;
            for task in tasks {
                let (block, patch) = place(task);
                let [groups, inputs, outputs] = planes.channels(flow, block);
                if kept.replace(block) != kept {
                    filter.read(flow.filter_at(groups.start, 0, 0), packed, &filter_loops(flow, groups.len()));
                    is_filter_finite = is_finite(*packed, groups.len(), filter_len, filter_len);
                }
                input.load(image, patch, inputs, &mut staged);
                ahead.clear();
                output.foresee(sink.as_source(), patch, outputs.clone(), &mut ahead);
                if task + 1 < count {
                    let (block, patch) = place(task + 1);
                    input.foresee(image, patch, planes.channels(flow, block)[1].clone(), &mut ahead);
                }
                let columns = input.step(patch.steps() - 1) + 1;
                for (phase, (taps, steps)) in tables.iter().enumerate() {
                    let sums = sums.skip(output.tap(phase));
                    for group in 0..groups.len() {
                        let strips = Strips {
                            filter: *packed.skip(group * filter_len),
                            input: *staged.view.skip(group * flow.inputs * input.channel_pitch),
                            out: sums.skip(group * flow.outputs * output.channel_pitch),
                            steps: steps.all(),
                            planes: flow.outputs,
                            plane_pitch: output.channel_pitch,
                            len: columns,
                            traffic: 1 + input.len.div_ceil(output.len),
                        };
                        strips.filter(&mut ahead);
                        if !is_filter_finite && !is_finite(strips.filter, 1, filter_len, filter_len) {
                            redo_borders(flow, (input, patch), taps, strips);
                        }
                    }
                }
                output.store(*sums, patch, outputs, sink);
            }
        });
        Ok(())
    }
}

/// Filters the steps that meet padding again, without the taps that lie over it.
fn redo_borders<R: Real>(flow: &Flow, (input, patch): (&Stage, Patch), taps: &[usize], all: Strips<R>) {
    let (mut steps, mut ahead) = (Vec::new(), Lookahead::default());
    for region in Region::all(flow, patch).filter(|region| !region.has_every_tap()) {
        let steps = all.steps.select(region.places(flow.inputs, taps.iter().copied()), &mut steps);
        for at in region.rows().map(|row| input.step(row)) {
            Strips { input: all.input.skip(at), out: all.out.skip(at), steps, len: region.width(), ..all }
                .filter(&mut ahead);
        }
    }
}

/// Each element of the filter's gradient is a dot product of two planes.
pub struct PlanarWeights {
    planes: Planes,
    reduction: Reduction,
}

pub struct WeightTables {
    /// The offset of each row of steps.
    rows: Vec<usize>,
    /// Those of each channel's taps, in `x` and in the sums.
    taps: Table,
}

impl Layout for PlanarWeights {
    type Tables = WeightTables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
        let vectors =
            |patches: Patches| patches.steps() / patches.extent[3] * patches.extent[3].div_ceil(machine.lanes);
        let option = |planes: Planes| {
            let (patches, depth, vectors) = (planes.patches, flow.inputs * flow.taps(), vectors(planes.patches));
            let products = (flow.outputs * depth.next_multiple_of(TOGETHER) * (vectors + 10)) as f64;
            let costs = [planes.cost(flow, products, machine), 200.0];
            let len = planes.groups * flow.outputs * depth;
            let (blocks, cascade) = (planes.blocks(flow), Cascade::new(vectors, 1));
            let reduction = Reduction::new(blocks, patches.count(), len, cascade, costs, machine);
            (reduction.cycles, Self { reduction, planes })
        };
        let options = Planes::options(flow, machine)?.into_iter();
        Ok(options.filter(|planes| vectors(planes.patches) <= MAX_CHAIN).map(option).collect())
    }

    fn tables(&self, flow: &Flow, _: Machine) -> Result<WeightTables> {
        let (Planes { patches, input, .. }, taps) = (&self.planes, flow.taps());
        Ok(WeightTables {
            rows: collect(patches.steps() / patches.extent[3], |row| input.step(row * patches.extent[3]))?,
            taps: Table::new(flow.inputs * taps, |index| {
                [index / taps * input.channel_pitch + input.tap(index % taps), index * flow.outputs]
            })?,
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy_source, x_source]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { flow, layout, tables, .. } = planned;
        let Self { planes: ref planes @ Planes { patches, input: ref x, output: ref dy, .. }, reduction } = *layout;
        let mut scratch = Scratch::<R>::new(reduction.threads, x.len + dy.len)?;
        let (scratch, depth) = (scratch.parts(), flow.inputs * flow.taps());
        let adder = |thread| {
            let [mut x_staged, mut dy_staged] = scratch(thread).split([x.len, dy.len]).map(Staged::new);
            let mut ahead = Lookahead::default();
            move |Addition { term, sums, opens, next }: Addition<R>| {
                let ([groups, inputs, outputs], patch) = (planes.channels(flow, term.block), patches.get(term.patch));
                if opens {
                    sums.fill(R::ZERO);
                }
                x.load(x_source, patch, inputs, &mut x_staged);
                dy.load(dy_source, patch, outputs, &mut dy_staged);
                ahead.clear();
                if let Some(Term { block, patch }) = next {
                    let [_, inputs, outputs] = planes.channels(flow, block);
                    x.foresee(x_source, patches.get(patch), inputs, &mut ahead);
                    dy.foresee(dy_source, patches.get(patch), outputs, &mut ahead);
                }
                let dots = |group: usize| Dots {
                    x: *x_staged.view.skip(group * flow.inputs * x.channel_pitch),
                    dy: *dy_staged.view.skip(group * flow.outputs * dy.channel_pitch),
                    sums: sums.skip(group * flow.outputs * depth),
                    taps: tables.taps.all().offsets(),
                    planes: flow.outputs,
                    plane_pitch: dy.channel_pitch,
                    rows: &tables.rows[..patch.steps() / patch.extent[3]],
                    width: patch.extent[3],
                };
                let (channels, len) = (groups.len() * flow.outputs, dy.step(patch.steps() - 1) + 1);
                if !meets_padding(flow, patch) || is_finite(*dy_staged.view, channels, dy.channel_pitch, len) {
                    return (0..groups.len()).for_each(|group| dots(group).add(&mut ahead));
                }
                let mut taps = Vec::new();
                for region in Region::all(flow, patch) {
                    let taps =
                        tables.taps.all().select(region.places(flow.inputs, 0..flow.taps()), &mut taps).offsets();
                    let rows = &Vec::from_iter(region.rows().map(|row| x.step(row)));
                    (0..groups.len())
                        .for_each(|group| Dots { taps, rows, width: region.width(), ..dots(group) }.add(&mut ahead));
                }
            }
        };
        reduction.run(adder, 1, |[block, _], sums| {
            let [groups, ..] = planes.channels(flow, block);
            sink.write(*sums, flow.filter_at(groups.start, 0, 0), &reversed(filter_loops(flow, groups.len())));
        })
    }
}
