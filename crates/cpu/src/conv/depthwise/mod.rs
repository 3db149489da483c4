//! Depthwise convolution, and groups of a few channels, on the caller's tensors with no packing of the image.

mod block;
mod blocking;
mod checked;
mod line;
mod output_stationary;
mod shape;
mod weight_stationary;
mod window;

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Direction;

use super::geometry::Conv;
use super::{Planned, Schedule};
use crate::convert::{Sink, Source, axis};
use crate::gemm::{Arch, Cascade, SplitK, Update};
use crate::index::nth_block;
use crate::memory::Scratch;
use crate::pool;
use crate::simd::*;
use blocking::{Blocking, Tables, Task};
use line::{Forward, Wgrad};

pub struct Depthwise {
    blocking: Blocking,
    threads: usize,
    /// Only for backward-weights.
    split_k: Option<SplitK>,
}

impl Schedule for Depthwise {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let forward = |blocking: Blocking| {
            let tasks = blocking.blocks(conv).saturating_mul(blocking.patches.count());
            let uses = blocking.patches.count().min(tasks.div_ceil(pool::threads()));
            let pack = arch.copy_cost(blocking.packing.len, false) / uses as f64;
            let (threads, cycles) = Arch::parallelize(tasks, 0.95 * blocking.cycles + pack);
            (cycles, Self { blocking, threads, split_k: None })
        };
        let wgrad = |blocking: Blocking| {
            let costs = [1.2 * blocking.cycles, arch.copy_cost(blocking.packing.len, false)];
            let (blocks, cascade) = (blocking.blocks(conv), Cascade::new(0, blocking.registers()));
            let split_k = SplitK::new(blocks, blocking.patches.count(), blocking.packing.len, cascade, costs, arch);
            (split_k.cycles, Self { blocking, threads: split_k.threads, split_k: Some(split_k) })
        };
        Ok(match conv.direction {
            Direction::BackwardWeights => Blocking::options(conv, arch.lanes, arch)?.into_iter().map(wgrad).collect(),
            _ => Blocking::options(conv, 1, arch)?.into_iter().map(forward).collect(),
        })
    }

    fn tables(&self, conv: &Conv, arch: Arch) -> Result<Tables> {
        self.blocking.tables(conv, arch)
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        with_float!(planned.conv.input_type, T => match planned.schedule.split_k {
            Some(split_k) => planned.wgrad::<T>(split_k, inputs, sink),
            None => planned.convolve::<T>(inputs, sink),
        })
    }
}

impl Planned<Depthwise> {
    fn convolve<T: Element>(&self, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Self { ref conv, ref tables, schedule: Depthwise { blocking, threads, .. }, .. } = *self;
        let mut packed = Scratch::<T::Real>::new(threads, blocking.packing.len)?;
        let (packed, scales) = (packed.parts(), sink.scales());

        let patches = blocking.patches.count();
        let count = blocking.blocks(conv) * patches;
        pool::run_by_thread(threads, count, |tasks, thread| {
            let (kernel, mut kept) = (Forward::<T> { filter: *packed(thread), output: sink.typed(), scales }, None);
            for index in tasks {
                let pair = &[index, (index + 1).min(count - 1)]
                    .map(|index| blocking.task(conv, [index / patches, index % patches]));
                let Task { groups, patch, origin } = &pair[0];
                if kept.replace(groups.start) != kept {
                    blocking.packing.read(conv, filter, groups.clone(), packed(thread));
                }
                tables.run(conv, pair, image.typed(), kernel);
                let [d, h, w] = tables.tiles.outputs(conv, *patch);
                let channels = axis(groups.len() * conv.oc, conv.output.channel_stride, 1);
                let start = [tables.tiles.start(*patch, *origin)[1], groups.start * conv.oc];
                sink.finished(start, &[channels, d, h, w]);
            }
        });
        Ok(())
    }

    fn wgrad<T: Element>(&self, split_k: SplitK, [dy, x]: [Source; 2], sink: Sink) -> Result<()> {
        let Self { ref conv, ref tables, schedule: Depthwise { blocking, .. }, .. } = *self;
        let add = |Update { k_block, sums, is_first, next }: Update<T::Real>| {
            if is_first {
                sums.fill(T::Real::ZERO);
            }
            let pair = [k_block, next.unwrap_or(k_block)].map(|one| blocking.task(conv, [one.block, one.patch]));
            tables.run(conv, &pair, x.typed(), Wgrad::<T> { dy: dy.typed(), sums });
        };
        let groups = |block: usize| nth_block(conv.groups, blocking.groups, block);
        split_k.run(|_| add, 1, |[block, _], sums| blocking.packing.write(conv, sums, groups(block), sink))
    }
}
