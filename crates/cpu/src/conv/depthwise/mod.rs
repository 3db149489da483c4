//! Depthwise convolution, and groups of a few channels, straight on the caller's memory.

mod block;
mod blocking;
mod checked;
mod filter;
mod line;
mod output_stationary;
mod shape;
mod weight_stationary;
mod window;

use anyroc_core::error::Result;

use super::geometry::Flow;
use super::split_k::{Addition, Reduction, Term};
use super::{Layout, Planned};
use crate::convert::{Sink, Source, axis};
use crate::gemm::{Cascade, Machine};
use crate::index::piece_of;
use crate::memory::Scratch;
use crate::pool;
use crate::simd::*;
use blocking::{Cut, Tables, Task};
use line::{Correlate, Gather};

pub struct Depthwise {
    cut: Cut,
    threads: usize,
}

impl Layout for Depthwise {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
        let option = |cut: Cut| {
            let tasks = cut.blocks(flow).saturating_mul(cut.patches.count());
            let uses = cut.patches.count().min(tasks.div_ceil(pool::threads()));
            let (threads, cycles) =
                Machine::spread(tasks, cut.cycles + machine.copy(cut.packing.len, false) / uses as f64);
            (cycles, Self { cut, threads })
        };
        Ok(Cut::options(flow, 1, machine)?.into_iter().map(option).collect())
    }

    fn tables(&self, flow: &Flow, machine: Machine) -> Result<Tables> {
        self.cut.tables(flow, machine)
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        with_float!(planned.flow.input_type, T => planned.convolve::<T>(inputs, sink))
    }
}

impl Planned<Depthwise> {
    fn convolve<T: Element>(&self, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Self { ref flow, ref tables, layout: Depthwise { cut, threads, .. }, .. } = *self;
        let mut packed = Scratch::<T::Real>::new(threads, cut.packing.len)?;
        let (packed, scales) = (packed.parts(), sink.scales());

        let patches = cut.patches.count();
        let count = cut.blocks(flow) * patches;
        pool::run_by_thread(threads, count, |tasks, thread| {
            let (kernel, mut kept) = (Gather::<T> { filter: *packed(thread), output: sink.typed(), scales }, None);
            for index in tasks {
                let pair = &[index, (index + 1).min(count - 1)]
                    .map(|index| cut.task(flow, [index / patches, index % patches]));
                let Task { groups, patch, origin } = &pair[0];
                if kept.replace(groups.start) != kept {
                    cut.packing.read(flow, filter, groups.clone(), packed(thread));
                }
                tables.run(flow, pair, image.typed(), kernel);
                let [d, h, w] = tables.tiles.outputs(flow, *patch);
                let channels = axis(groups.len() * flow.outputs, flow.output.channel_stride, 1);
                let start = [tables.tiles.start(*patch, *origin)[1], groups.start * flow.outputs];
                sink.finished(start, &[channels, d, h, w]);
            }
        });
        Ok(())
    }
}

pub struct DepthwiseWeights {
    cut: Cut,
    reduction: Reduction,
}

impl Layout for DepthwiseWeights {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
        let option = |cut: Cut| {
            let costs = [cut.cycles, machine.copy(cut.packing.len, false)];
            let (blocks, cascade) = (cut.blocks(flow), Cascade::new(0, cut.registers()));
            let reduction = Reduction::new(blocks, cut.patches.count(), cut.packing.len, cascade, costs, machine);
            (reduction.cycles, Self { cut, reduction })
        };
        Ok(Cut::options(flow, machine.lanes, machine)?.into_iter().map(option).collect())
    }

    fn tables(&self, flow: &Flow, machine: Machine) -> Result<Tables> {
        self.cut.tables(flow, machine)
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        with_float!(planned.flow.input_type, T => planned.convolve::<T>(inputs, sink))
    }
}

impl Planned<DepthwiseWeights> {
    fn convolve<T: Element>(&self, [dy, x]: [Source; 2], sink: Sink) -> Result<()> {
        let Self { ref flow, ref tables, layout: DepthwiseWeights { cut, reduction }, .. } = *self;
        let add = |Addition { term, sums, opens, next }: Addition<T::Real>| {
            if opens {
                sums.fill(T::Real::ZERO);
            }
            let pair = [term, next.unwrap_or(term)].map(|Term { block, patch }| cut.task(flow, [block, patch]));
            tables.run(flow, &pair, x.typed(), Correlate::<T> { dy: dy.typed(), sums });
        };
        let groups = |block: usize| piece_of(flow.groups, cut.groups, block);
        reduction.run(|_| add, 1, |[block, _], sums| cut.packing.write(flow, sums, groups(block), sink))
    }
}
