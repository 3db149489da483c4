//! A depthwise filter of one tap, with the channels last, only scales each channel.
//!
//! The weights are repeated for some pixels, which are then one run however few the channels are. Bandwidth-bound.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Direction;

use super::geometry::Conv;
use super::{Planned, Schedule};
use crate::convert::{Sink, Source, axis};
use crate::gemm::Arch;
use crate::index::ranges;
use crate::memory::Scratch;
use crate::pool;
use crate::simd::*;

/// About the cache lines of a run.
const RUN_LINES: usize = 64;

pub struct Scale {
    /// The pixels of a run, and of the batch.
    run: usize,
    pixels: usize,
    threads: usize,
}

impl Schedule for Scale {
    type Tables = ();

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let ([_, d, h, w], channels) = (conv.steps(), conv.groups);
        let is_unmoved = conv.windows.iter().all(|window| window.pad == 0) && conv.input.lens == conv.output.lens;
        let is_scale = [conv.ic, conv.oc, conv.taps(), conv.phases()] == [1; 4] && is_unmoved;
        ensure!(is_scale && conv.axes.iter().all(|axis| axis.stride == 1), Unsupported, "it is not a scale by channel");
        ensure!(conv.direction != Direction::BackwardWeights, Unsupported, "backward-weights is not supported");
        let is_dense = [conv.input, conv.output].iter().all(|image| {
            let loops = image.loops([conv.batch, d, h, w], channels, [channels, 1]);
            loops.iter().all(|axis| axis.len == 1 || axis.strides[0] == axis.strides[1])
        });
        ensure!(is_dense, Unsupported, "the tensors are not dense with the channels last");
        let pixels = conv.batch * d * h * w;
        // Whole cache lines keep every run aligned like the first.
        let run = (RUN_LINES * arch.line)
            .div_ceil(channels)
            .next_multiple_of(arch.line >> channels.trailing_zeros().min(arch.line.ilog2()));
        let run = run.min(pixels);
        let (threads, cycles) = Arch::parallelize(pixels.div_ceil(run), arch.copy_cost(run * channels, false) / 2.0);
        Ok(vec![(cycles, Self { run, pixels, threads })])
    }

    fn tables(&self, _: &Conv, _: Arch) -> Result<()> {
        Ok(())
    }

    fn run<R: Real>(planned: &Planned<Self>, [image, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, schedule: Self { run, pixels, threads }, .. } = *planned;
        let (channels, len) = (conv.groups, run * conv.groups);
        let (mut weights, mut buffers) = (Scratch::<R>::new(1, len)?, Scratch::<R>::new(threads, len)?);
        let (weights, buffers) = (weights.view(), buffers.parts());
        filter.read(0, weights, &[axis(channels, conv.filter_strides[0], 1), axis(run, 0, channels)]);
        pool::parallel_for(threads, pixels.div_ceil(run), |runs, thread| {
            for own in ranges(runs.start * run..pixels.min(runs.end * run), run) {
                let (at, buffer) = (own.start * channels, buffers(thread).part(0, own.len() * channels));
                let (from, weights) = (image.view(at, 1, buffer), weights.part(0, buffer.len()));
                let to = if sink.is_plain::<R>() { sink.typed().part(at, buffer.len()) } else { buffer };
                dispatch!(simd, from, weights, to => for_each_vector!(at, count in to.len(), lanes_of::<R>(simd) => {
                    to.store_first(simd, at, count, from.load_first(simd, at, count) * weights.load_first(simd, at, count));
                }));
                if !sink.is_plain::<R>() {
                    sink.store(*buffer, at, 1);
                }
                sink.finished([at, 0], &[axis(channels, 1, 1), axis(own.len(), channels, 0)]);
            }
        });
        Ok(())
    }
}
