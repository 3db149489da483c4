//! Forward convolution that skips the zeros of its input, which are half or more of it after a ReLU.
//!
//! It takes prepared f32 weights, with the channels last. Each call samples its input, and is left to the dense algorithm
//! unless that has enough zeros. The input is read in place: a tap over the padding just has no nonzero channel.

mod kernel;

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Direction, SPATIAL};
use anyroc_core::tensor::{Axis, DataType, Walk};

use self::kernel::{Block, MAX_DEPTH, Output, Pixel, VECTORS};
use super::Runner;
use super::geometry::Conv;
use super::padding::is_finite;
use crate::convert::{Sink, Source, axis};
use crate::gemm::dot::Exponents;
use crate::gemm::{Arch, MAX_ROUNDINGS, block_sizes, pack_in_parallel};
use crate::index::{coordinates, nth_block, ranges, unflatten};
use crate::memory::{Form, Forms, Scratch, View, cache};
use crate::pool;

/// The cycles for one pixel and one block of channels: at any density, and for each nonzero.
const PIXEL_CYCLES: usize = 36;
const NONZERO_CYCLES: f64 = 4.7;

/// A layer that would gain only with fewer nonzeros is not worth sampling.
const MIN_DENSITY: f64 = 0.15;

/// The sample is so many runs of channels, each of one cache line.
const SAMPLES: usize = 64;

const MAX_PIXELS: usize = 400;

struct Sparse {
    conv: Conv,
    forms: Arc<Forms>,
    /// The input and output channels of a block of weights.
    depth: usize,
    width: usize,
    /// The pixels of the output, and those of a task.
    pixels: Axis<1>,
    rows: usize,
    threads: usize,
    /// For each step along each dimension, a bit for each tap that is inside the image there.
    inside: [Vec<u64>; SPATIAL],
    /// The share of nonzeros up to which it is the faster.
    max_density: f64,
}

/// Adds the sparse algorithm to a `dense` one, if it could ever be faster. `cycles` are given for one that saves products.
pub fn in_front_of(dense: Runner, cycles: Option<f64>, conv: Conv) -> Runner {
    let Some(sparse) = Sparse::new(conv, cycles.unwrap_or(f64::MAX)) else { return dense };
    Box::new(move |inputs @ [image, filter], sink| {
        if sparse.density(image.typed()) <= sparse.max_density {
            let form = sparse.form(filter)?;
            // A zero times an infinity is NaN, so it cannot be skipped.
            if form.exponents.is_finite() {
                return sparse.run(image.typed(), form.view(), sink);
            }
        }
        dense(inputs, sink)
    })
}

impl Sparse {
    fn new(conv: Conv, dense_cycles: f64) -> Option<Self> {
        let (arch, forms, Conv { input, output, ic, oc, .. }) = (Arch::of::<f32>(), conv.forms.clone()?, &conv);
        let (width, taps, steps) = (VECTORS * arch.lanes, conv.taps(), conv.steps());
        let depth = if MAX_DEPTH * width * size_of::<f32>() < cache::l1_bytes() { MAX_DEPTH } else { MAX_DEPTH / 2 };
        let strides = [output.batch_stride, output.strides[0], output.strides[1], output.strides[2]];
        let walk = Walk::from_axes((0..4).map(|dim| Axis { len: steps[dim], strides: [strides[dim]] }));
        let &[pixels] = walk.axes() else { return None };
        // Narrower registers have more FMA units than loads could feed.
        let suits = (conv.direction, conv.input_type, conv.groups) == (Direction::Forward, DataType::F32, 1)
            && arch.lanes >= 8
            && input.is_channels_last()
            && output.is_channels_last()
            && *ic >= arch.line
            && taps <= u64::BITS as usize
            && steps[1..].iter().all(|&len| len <= 1 << 16)
            && depth + taps * ic.div_ceil(depth) <= MAX_ROUNDINGS;
        if !suits {
            return None;
        }
        let inside = [0, 1, 2].map(|dim| {
            Vec::from_iter((0..steps[dim + 1]).map(|step| {
                let own = conv.axes[dim].taps_reaching(step..step + 1, input.lens[dim]);
                (0..taps).map(|tap| u64::from(own.contains(&unflatten(tap, conv.filter())[dim])) << tap).sum::<u64>()
            }))
        });
        let share = |masks: &Vec<u64>| {
            masks.iter().map(|mask| f64::from(mask.count_ones())).sum::<f64>() / (masks.len() * taps) as f64
        };
        let (unpadded, blocks) = (inside.iter().map(share).product::<f64>(), taps * ic.div_ceil(depth));
        let cost = |rows: usize, density: f64| {
            let products = (rows * taps * ic) as f64 * unpadded * density * NONZERO_CYCLES;
            // Each block of weights first has to come from L2.
            let each = 500.0 + products + (blocks * (rows * PIXEL_CYCLES + depth * VECTORS)) as f64;
            Arch::parallelize(pixels.len.div_ceil(rows) * oc.div_ceil(width), each)
        };
        let options = block_sizes(pixels.len, MAX_PIXELS, 1).into_iter();
        let rows = options.min_by(|&a, &b| cost(a, 0.5).1.total_cmp(&cost(b, 0.5).1))?;
        let [(_, empty), (threads, full)] = [0.0, 1.0].map(|density| cost(rows, density));
        let tasks = 4 * pool::threads();
        let (_, at_peak) = Arch::parallelize(tasks, 1.04 * arch.gemm_cost(pixels.len, *oc, ic * taps) / tasks as f64);
        let max_density = ((dense_cycles.min(at_peak) - empty) / (full - empty)).min(0.8);
        let sparse = Self { conv, forms, depth, width, pixels, rows, threads, inside, max_density };
        (max_density >= MIN_DENSITY).then_some(sparse)
    }

    /// The share of nonzeros in a sample.
    fn density(&self, image: View<f32>) -> f64 {
        const RUN: usize = cache::LINE / size_of::<f32>();
        let (Conv { input, batch, ic, .. }, mut state) = (&self.conv, 0u64);
        let mut below = |len: usize| {
            state = state.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((u128::from(state) * len as u128) >> 64) as usize
        };
        let [d, h, w] = input.lens;
        let nonzeros = (0..SAMPLES).map(|sample| {
            // Channels differ more than pixels do, so they are covered evenly.
            let at = input.offset([*batch, d, h, w].map(&mut below)) + sample * (ic / RUN) / SAMPLES * RUN;
            image.part(at, RUN).cast::<[f32; RUN]>().get(0).iter().filter(|&&value| value != 0.0).count()
        });
        nonzeros.sum::<usize>() as f64 / (SAMPLES * RUN) as f64
    }

    fn panel_len(&self) -> usize {
        self.conv.taps() * self.conv.ic * self.width
    }

    /// Panels of output channels, each as `[tap][ic][oc]`.
    fn form(&self, filter: Source) -> Result<Arc<Form>> {
        let (&Self { ref conv, width, .. }, len) = (self, self.panel_len());
        let panels = conv.oc.div_ceil(width);
        self.forms.get::<f32>(conv.form_key("sparse", [width, 0, 0]), panels * len, |to| {
            pack_in_parallel(0, panels, |index, _| {
                let (panel, columns) = (to.part(index * len, len), nth_block(conv.oc, width, index));
                let loops = conv.filter_loops([1, conv.ic, columns.len()], [0, width, 1, conv.ic * width]);
                filter.read(conv.filter_at(0, 0, columns.start), panel, &loops);
                if is_finite(*panel, 1, len, len) { Exponents::NONE } else { Exponents::ALL }
            })
        })
    }

    fn pixels(&self, rows: Range<usize>) -> impl Iterator<Item = Pixel> {
        let Self { conv: conv @ Conv { input, axes, .. }, inside, .. } = self;
        coordinates(rows, conv.steps()).map(|[image, position @ ..]: [usize; 4]| {
            let along = |dim: usize| (position[dim] * axes[dim].stride).wrapping_add_signed(axes[dim].offsets[0]);
            let at = (0..SPATIAL).map(|dim| along(dim).wrapping_mul(input.strides[dim]));
            let taps = (0..SPATIAL).fold(u64::MAX, |taps, dim| taps & inside[dim][position[dim]]);
            Pixel { at: at.fold(image * input.batch_stride, usize::wrapping_add), taps }
        })
    }

    /// From the first tap to another, in the input.
    fn tap_offset(&self, tap: usize) -> usize {
        let (Conv { input, axes, .. }, tap) = (&self.conv, unflatten(tap, self.conv.filter()));
        let along = |dim: usize| axes[dim].offsets[tap[dim]].abs_diff(axes[dim].offsets[0]);
        (0..SPATIAL).map(|dim| along(dim).wrapping_mul(input.strides[dim])).fold(0, usize::wrapping_add)
    }

    fn run(&self, input: View<f32>, weights: View<f32>, sink: Sink) -> Result<()> {
        let &Self { ref conv, depth, width, pixels: Axis { len, strides: [pitch] }, rows, threads, .. } = self;
        let (panels, mut sums) = (conv.oc.div_ceil(width), Scratch::<f32>::new(threads, rows * width)?);
        let sums = sums.parts();
        pool::run_by_thread(threads, len.div_ceil(rows) * panels, |tasks, thread| {
            let (sums, mut pixels, mut kept) = (sums(thread), Vec::with_capacity(rows), None);
            for task in tasks {
                let (rows, columns) = (nth_block(len, rows, task / panels), nth_block(conv.oc, width, task % panels));
                if kept.replace(rows.start) != kept {
                    pixels.clear();
                    pixels.extend(self.pixels(rows.clone()));
                }
                let start = [rows.start * pitch + columns.start, columns.start];
                let post_ops = sink.post_ops.filter(|_| sink.is_plain::<f32>() && columns.len() == width);
                let output = post_ops.map(|post_ops| Output {
                    to: sink.typed().skip(start[0]),
                    pitch,
                    post_ops: post_ops.skip(start),
                });
                for tap in 0..conv.taps() {
                    for channels in ranges(0..conv.ic, depth) {
                        let k = tap * conv.ic + channels.start;
                        let block = Block {
                            input,
                            pixels: &pixels,
                            tap,
                            offset: self.tap_offset(tap).wrapping_add(channels.start),
                            depth: channels.len(),
                            weights: weights.skip(task % panels * self.panel_len() + k * width),
                            sums,
                            adds: k > 0,
                            output: output.filter(|_| k + channels.len() == conv.taps() * conv.ic),
                        };
                        block.multiply();
                    }
                }
                if output.is_none() {
                    sink.write(*sums, start[0], &[axis(rows.len(), width, pitch), axis(columns.len(), 1, 1)]);
                    sink.finished(start, &[axis(rows.len(), pitch, 0), axis(columns.len(), 1, 1)]);
                }
            }
        });
        Ok(())
    }
}
