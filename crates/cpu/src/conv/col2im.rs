//! Backward-data as a GEMM and then col2im, for few channels of `dx`, large strides or a filter as large as the image.
//!
//! The GEMM's M is the pixels of `dy`, its N is taps and channels of `dx`, and its K is channels of `dy`. So taps fill
//! the registers where channels cannot, and no padding is multiplied. A block is a box of `dx`, whose sums stay in
//! scratch memory; pixels of `dy` that reach two boxes are multiplied for both. The multipliers bound the speed.
#![allow(unsafe_code)]

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Direction, SPATIAL, Window};
use anyroc_core::tensor::Axis;

use super::channels::Channels;
use super::geometry::{Flow, by_channel};
use super::patch::{Patch, Patches};
use super::split_k::{Addition, Reduction, Term};
use super::{Layout, Planned};
use crate::convert::{Loop, Sink, Source, axis, reversed};
use crate::gemm::{BAND, Block, Cascade, Machine, TILE_ROWS, Table, even_piece, pack_panels};
use crate::index::{steps_within, unflatten};
use crate::memory::{Lookahead, Scratch, View, ViewMut};
use crate::pool;
use crate::simd::*;

/// The most columns of one GEMM.
const MAX_COLUMNS: usize = 512;

/// About the cache lines of products that are made and then added, which should stay in the first-level cache.
const PRODUCT_LINES: usize = 256;

pub struct Col2im {
    boxes: Patches,
    /// The channels of `dx` in a block.
    channels: usize,
    /// What one term of a block takes: some channels of `dy`, and a box of taps.
    chunk: usize,
    taps: Patches,
    /// The strides of staged `dy` by pixel and by channel, and its length.
    dy_strides: [usize; 2],
    dy_len: usize,
    reduction: Reduction,
}

pub struct Tables {
    rows: Table,
    steps: Table,
}

/// The positions of `dx` that one pixel of `dy` spans.
fn span(flow: &Flow, dim: usize) -> usize {
    (flow.filter()[dim] - 1) * flow.windows[dim].dilation + 1
}

/// The pixels of `dy` that reach a box of `dx`.
fn reaching(flow: &Flow, target: Patch) -> Patch {
    let mut pixels = target;
    for (dim, &Window { pad, stride, .. }) in flow.windows.iter().enumerate() {
        let start = target.origin[dim + 1] + pad;
        let [first, end] = [(start + 1).saturating_sub(span(flow, dim)), start + target.extent[dim + 1]]
            .map(|position| position.div_ceil(stride).min(flow.input.lens[dim]));
        (pixels.origin[dim + 1], pixels.extent[dim + 1]) = (first, end - first);
    }
    pixels
}

/// The most pixels that reach any of the boxes.
fn most_reaching(flow: &Flow, boxes: Patches) -> usize {
    let along = |dim: usize| {
        let reach = boxes.extent[dim + 1].saturating_add(span(flow, dim) - 1);
        reach.div_ceil(flow.windows[dim].stride).min(flow.input.lens[dim])
    };
    (0..SPATIAL).map(along).fold(boxes.extent[0], usize::saturating_mul)
}

/// Those that reach a box in the middle of the image, or about that many.
fn typical_reaching(flow: &Flow, boxes: Patches) -> usize {
    let mut origin = [0; 4];
    for dim in 0..SPATIAL {
        origin[dim + 1] = (flow.output.lens[dim] - 1) / boxes.extent[dim + 1] / 2 * boxes.extent[dim + 1];
    }
    reaching(flow, Patch { origin, extent: boxes.extent }).extent.into_iter().fold(1, usize::saturating_mul)
}

/// Ever smaller boxes, each the last one halved where that repeats the least work.
fn box_options(flow: &Flow) -> impl Iterator<Item = Patches> {
    let ([d, h, w], batch) = (flow.output.lens, flow.batch);
    std::iter::successors(Some(Patches::boxes([batch, d, h, w], [batch, d, h, w])), move |last| {
        let halved = (0..4).filter_map(|dim| {
            let (mut extent, unit) = (last.extent, if dim == 0 { 1 } else { flow.windows[dim - 1].stride });
            extent[dim] = extent[dim].div_ceil(2).next_multiple_of(unit);
            let halo = if dim == 0 { 0 } else { span(flow, dim - 1).saturating_sub(unit) };
            (extent[dim] < last.extent[dim]).then(|| (halo as f64 / extent[dim] as f64, extent))
        });
        halved.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, extent)| Patches::boxes([batch, d, h, w], extent))
    })
}

/// The loops that copy some of the filter to lines of `pitch`, one for each input, with outputs innermost in a line.
fn filter_loops(flow: &Flow, [inputs, outputs]: [usize; 2], [_, d, h, w]: [usize; 4], pitch: usize) -> [Loop; 5] {
    [
        axis(outputs, flow.filter_strides[2], 1),
        axis(w, flow.tap_strides[2], outputs),
        axis(h, flow.tap_strides[1], w * outputs),
        axis(d, flow.tap_strides[0], h * w * outputs),
        axis(inputs, flow.filter_strides[1], pitch),
    ]
}

/// The stride in the caller's filter from one column to the next, if they all have one.
fn column_stride(loops: &[Loop; 5]) -> Option<usize> {
    let mut moving = loops[..4].iter().filter(|axis| axis.len > 1);
    let stride = moving.next().map_or(1, |axis| axis.strides[0]);
    moving.all(|axis| axis.strides[0] == axis.strides[1] * stride).then_some(stride)
}

impl Col2im {
    fn new(flow: &Flow, boxes: Patches, [chunk, channels]: [usize; 2], taps: Patches, machine: Machine) -> (f64, Self) {
        let (most, pixels, columns) =
            (most_reaching(flow, boxes), typical_reaching(flow, boxes), taps.steps() * channels);
        // Many columns pay for a transpose, which gives the microkernel its fastest form.
        let transposes = !flow.input.is_channels_last() && columns > 8 * machine.line;
        let pitch = if chunk < machine.line { chunk } else { machine.pitch(chunk) };
        let (dy_strides, dy_len) = match flow.input.is_channels_last() || transposes {
            true => ([pitch, 1], most * pitch),
            false => ([1, machine.pitch(most)], chunk * machine.pitch(most)),
        };
        let blocks = (flow.groups * flow.outputs.div_ceil(channels)).saturating_mul(boxes.count());
        let (terms, len) = (flow.inputs.div_ceil(chunk) * taps.count(), boxes.steps() * channels);

        let interleave = |len| machine.copy(len, true) * (machine.lanes as f64 / channels as f64).max(1.0);
        // One element at a time, and only part of each cache line.
        let gather = |len, stride: usize| 2.0 * len as f64 + machine.copy(len * stride.min(machine.line), false) / 2.0;
        let pack = match column_stride(&filter_loops(flow, [chunk, channels], taps.extent, 0)) {
            Some(1) => machine.copy(chunk * columns, false),
            Some(stride) => gather(chunk * columns, stride),
            None => machine.copy(chunk * columns, false) + interleave(chunk * columns),
        };
        let uses = if terms == 1 { boxes.count().min(blocks.div_ceil(pool::threads())) } else { 1 };
        let run = channels * if flow.windows[2].dilation == 1 { taps.extent[3] } else { 1 };
        let scatter = pixels as f64 * (30.0 + (columns / run * (6 + 2 * run.div_ceil(machine.lanes))) as f64);
        let add = 1000.0
            + machine.copy(pixels * chunk, transposes) / taps.count() as f64
            + pack / uses as f64
            + if chunk == 1 { 0.0 } else { machine.multiply(pixels, columns, chunk) }
            + scatter;
        let write = match (channels == 1, flow.output.is_channels_last()) {
            (true, true) if flow.output.strides[2] > 1 => gather(len, flow.output.strides[2]),
            (false, false) => interleave(len),
            _ => machine.copy(len, false),
        };
        let costs = [add * machine.crowding(dy_len + chunk * columns + len), write + machine.copy(len, false)];
        let reduction =
            Reduction::new(blocks, terms, len + machine.lanes, Cascade::new(chunk, taps.steps()), costs, machine);
        (reduction.cycles, Self { boxes, channels, chunk, taps, dy_strides, dy_len, reduction })
    }

    /// The pitch of the GEMM's result, with room to read a whole register at any column.
    fn pitch(&self, machine: Machine) -> usize {
        machine.pitch((self.taps.steps() * self.channels).next_multiple_of(machine.panel) + machine.lanes)
    }

    /// A block's box and channels.
    fn block(&self, flow: &Flow, block: usize) -> (Patch, Channels) {
        let channels = Channels::of_block(flow, [flow.inputs, self.channels], block / self.boxes.count());
        (self.boxes.get(block % self.boxes.count()), channels)
    }

    fn piece(&self, flow: &Flow, Term { block, patch }: Term) -> Piece {
        let ((target, channels), count) = (self.block(flow, block), self.taps.count());
        let channels = channels.chunk(self.chunk, patch / count).expect("each term has a chunk");
        Piece { target, pixels: reaching(flow, target), channels, taps: self.taps.get(patch % count) }
    }
}

impl Layout for Col2im {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
        ensure!(flow.direction == Direction::BackwardData, Unsupported, "it is not a backward-data pass");
        let [read, steps] = [&flow.input.lens[..], &flow.steps()[1..]].map(|lens| lens.iter().product::<usize>());
        let suits_direct = flow.outputs >= 4 * machine.line && flow.phases() <= 4 && read > steps / 2;
        ensure!(!suits_direct, Unsupported, "the channels fill the registers, and few taps meet padding");

        let ([d, h, w], mut options) = (flow.filter(), Vec::new());
        let mut widths = [1, 16, 64].map(|most| even_piece(flow.outputs, most, 1)).to_vec();
        let mut chunks = [512, 256, 128, 64, 16].map(|most| even_piece(flow.inputs, most, 1)).to_vec();
        widths.dedup();
        chunks.dedup();
        for channels in widths {
            let all_taps = Patches::options([1, d, h, w], MAX_COLUMNS / channels);
            for &chunk in &chunks {
                let fits = |boxes: &Patches| {
                    let sums = boxes.extent.into_iter().fold(channels, usize::saturating_mul);
                    sums.max(most_reaching(flow, *boxes).saturating_mul(chunk)) <= machine.cache
                };
                for boxes in box_options(flow).filter(fits).take(6) {
                    let taps = all_taps.iter().take(4);
                    options.extend(taps.map(|&taps| Self::new(flow, boxes, [chunk, channels], taps, machine)));
                }
            }
        }
        ensure!(!options.is_empty(), Unsupported, "too many pixels of dy reach each one of dx");
        Ok(options)
    }

    fn tables(&self, _: &Flow, machine: Machine) -> Result<Tables> {
        Ok(Tables {
            rows: Table::strided(BAND, [self.dy_strides[0], self.pitch(machine)])?,
            steps: Table::strided(self.chunk, [self.dy_strides[1], machine.panel])?,
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref flow, ref layout, ref tables, machine } = *planned;
        let (&Self { chunk, dy_strides, reduction, .. }, pitch) = (layout, layout.pitch(machine));
        let band = (PRODUCT_LINES * machine.line / pitch / TILE_ROWS * TILE_ROWS).clamp(TILE_ROWS, BAND);
        let lens = [layout.dy_len, chunk * pitch, chunk * pitch, band * pitch];
        let mut scratch = Scratch::<R>::new(reduction.threads, lens.iter().sum())?;
        let scratch = scratch.parts();
        let adder = |thread| {
            let [staged, spare, packed, products] = scratch(thread).split(lens);
            let (mut ahead, mut staged_part, mut packed_part) = (Lookahead::default(), None, None);
            move |Addition { term, sums, opens, next }: Addition<R>| {
                if opens {
                    sums.fill(R::ZERO);
                }
                let piece = layout.piece(flow, term);
                let (pixels, steps) = (piece.pixels.steps(), piece.channels.inputs.len());
                if pixels == 0 {
                    return;
                }
                let parts = [piece.dy(flow, dy_strides), piece.filter(flow, pitch)];
                if staged_part.replace(parts[0]) != staged_part {
                    dy.read(parts[0].0, staged, &parts[0].1);
                }
                if packed_part.replace(parts[1]) != packed_part {
                    piece.pack(flow, filter, [spare, packed], pitch, machine);
                }
                ahead.clear();
                if let Some(next) = next.map(|term| layout.piece(flow, term)).filter(|next| next.pixels.steps() > 0) {
                    let wanted = [(dy, next.dy(flow, dy_strides)), (filter, next.filter(flow, pitch))];
                    for ((source, (at, loops)), _) in wanted.into_iter().zip(parts).filter(|(new, old)| new.1 != *old) {
                        source.foresee(at, &loops, &mut ahead);
                    }
                }
                // With one channel of `dy`, as in depthwise upsampling, the products are multiples of the filter.
                if steps == 1 {
                    let lines = Lines { values: *packed, factors: *staged, strides: [0, dy_strides[0]] };
                    return piece.scatter(flow, 0..pixels, lines, sums);
                }
                for top in (0..pixels).step_by(band) {
                    let (rows, one) = (top..pixels.min(top + band), [R::ONE]);
                    let block = Block {
                        a: *staged.skip(top * dy_strides[0]),
                        b: *packed,
                        out: products,
                        rows: tables.rows.first(rows.len()),
                        steps: tables.steps.first(steps),
                        columns: piece.columns().next_multiple_of(machine.tile_lanes),
                        panel_pitch: steps * machine.panel,
                        alpha: R::ONE,
                        beta: R::ZERO,
                    };
                    block.multiply(&mut ahead);
                    let lines = Lines { values: *products, factors: View::of(&one), strides: [pitch, 0] };
                    piece.scatter(flow, rows, lines, sums);
                }
            }
        };
        reduction.run(adder, 1, |[block, _], sums| {
            let ((target, channels), output) = (layout.block(flow, block), &flow.output);
            let (channels, at) = (channels.image_outputs(flow), output.offset(target.origin));
            let loops = output.loops(target.extent, channels.len(), [channels.len(), 1]);
            let at = at + channels.start * output.channel_stride;
            sink.write(*sums, at, &reversed(loops));
            sink.finished([at, channels.start], &by_channel(loops));
        })
    }
}

/// The products of some pixels: for each, a line of values times a factor.
#[derive(Clone, Copy)]
struct Lines<'a, R> {
    values: View<'a, R>,
    factors: View<'a, R>,
    /// From one pixel to the next, in both.
    strides: [usize; 2],
}

/// One term of one block.
struct Piece {
    /// The boxes of `dx`, of `dy` and of the filter.
    target: Patch,
    pixels: Patch,
    taps: Patch,
    channels: Channels,
}

impl Piece {
    fn columns(&self) -> usize {
        self.taps.steps() * self.channels.outputs.len()
    }

    /// Where its part of `dy` starts, and the loops that stage it.
    fn dy(&self, flow: &Flow, strides: [usize; 2]) -> (usize, [Loop; 5]) {
        let (image, channels) = (&flow.input, self.channels.image_inputs(flow));
        let at = image.offset(self.pixels.origin) + channels.start * image.channel_stride;
        (at, image.loops(self.pixels.extent, channels.len(), strides))
    }

    /// The same for the filter.
    fn filter(&self, flow: &Flow, pitch: usize) -> (usize, [Loop; 5]) {
        let Channels { group, inputs, outputs } = &self.channels;
        let tap: usize = (0..SPATIAL).map(|dim| self.taps.origin[dim + 1] * flow.tap_strides[dim]).sum();
        let loops = filter_loops(flow, [inputs.len(), outputs.len()], self.taps.extent, pitch);
        (flow.filter_at(*group, inputs.start, outputs.start) + tap, loops)
    }

    fn pack<R: Real>(
        &self,
        flow: &Flow,
        filter: Source,
        [spare, packed]: [ViewMut<R>; 2],
        pitch: usize,
        machine: Machine,
    ) {
        let ((at, loops), lens) = (self.filter(flow, pitch), [self.columns(), self.channels.inputs.len()]);
        if let Some(stride) = column_stride(&loops) {
            return pack_panels(filter, at, lens, [stride, flow.filter_strides[1]], packed, machine);
        }
        filter.read(at, spare, &loops);
        pack_panels(Source::of(*spare.cast(), R::TYPE), 0, lens, [1, pitch], packed, machine);
    }

    /// Adds the products of some pixels to the box's sums, which have their channels innermost.
    fn scatter<R: Real>(&self, flow: &Flow, pixels: Range<usize>, lines: Lines<R>, sums: ViewMut<R>) {
        dispatch!(simd => self.scatter_at(simd, flow, pixels, lines, sums))
    }

    #[inline(always)]
    fn scatter_at<R: Real, S: Simd>(
        &self,
        simd: S,
        flow: &Flow,
        pixels: Range<usize>,
        lines: Lines<R>,
        sums: ViewMut<R>,
    ) {
        let ([_, depth, height, width], [.., filter_height, filter_width]) = (self.target.extent, self.taps.extent);
        let (channels, dilations) = (self.channels.outputs.len(), flow.windows.map(|window| window.dilation));
        // A dilation beyond the box leaves at most one row in it.
        let row_strides = [filter_width, dilations[1].min(height) * width].map(|pixels| pixels * channels);
        let mut pixel = unflatten(pixels.start, self.pixels.extent);
        let [mut planes, mut rows] = [0, 1].map(|dim| self.landing(flow, dim, pixel[dim + 1]));
        for line in 0..pixels.len() {
            let (values, factor) =
                (lines.values.skip(line * lines.strides[0]), lines.factors.get(line * lines.strides[1]));
            let (columns, w) = self.landing(flow, 2, pixel[3]);
            // Taps without gaps make one run.
            let (runs, len) =
                if dilations[2] == 1 { (columns.len().min(1), columns.len()) } else { (columns.len(), 1) };
            for (index, plane) in planes.0.clone().enumerate().filter(|_| !rows.0.is_empty()) {
                let from = (plane * filter_height + rows.0.start) * filter_width + columns.start;
                let to = ((pixel[0] * depth + planes.1 + index * dilations[0]) * height + rows.1) * width + w;
                for run in 0..runs {
                    let (values, sums) =
                        (values.skip((from + run) * channels), sums.skip((to + run * dilations[2]) * channels));
                    add_rows(
                        simd,
                        values,
                        factor,
                        sums,
                        Axis { len: rows.0.len(), strides: row_strides },
                        len * channels,
                    );
                }
            }
            pixel[3] += 1;
            if pixel[3] == self.pixels.extent[3] {
                pixel = unflatten(pixels.start + line + 1, self.pixels.extent);
                [planes, rows] = [0, 1].map(|dim| self.landing(flow, dim, pixel[dim + 1]));
            }
        }
    }

    /// Along one dimension, which of the piece's taps land in the box from one of its pixels, and where the first does.
    #[inline(always)]
    fn landing(&self, flow: &Flow, dim: usize, pixel: usize) -> (Range<usize>, usize) {
        let Window { pad, stride, dilation, .. } = flow.windows[dim];
        let first = (self.pixels.origin[dim + 1] + pixel) * stride + self.taps.origin[dim + 1] * dilation;
        let start = self.target.origin[dim + 1] + pad;
        let taps = steps_within(first, dilation, self.taps.extent[dim + 1], start..start + self.target.extent[dim + 1]);
        (taps.clone(), (first + taps.start * dilation).saturating_sub(start))
    }
}

/// Adds `factor` times some rows of `len` values to the sums. Both views need room for a whole register at a row's last
/// element, since masked stores are slow on some processors.
#[inline(always)]
fn add_rows<R: Real, S: Simd>(simd: S, values: View<R>, factor: R, sums: ViewMut<R>, rows: Loop, len: usize) {
    let (lanes, factor) = (lanes::<R, S>(), factor.splat(simd));
    let reach = rows.strides.map(|stride| (rows.len - 1) * stride + len.next_multiple_of(lanes));
    let (values, sums) = (values.part(0, reach[0]), sums.part(0, reach[1]));
    for row in 0..rows.len {
        for_each_vector!(at, count in len, lanes => {
            // SAFETY: both views were cut to hold the last register of the last row.
            let (values, sums) = unsafe {
                let [from, to] = [row * rows.strides[0] + at, row * rows.strides[1] + at];
                (values.part_unchecked(from, lanes), sums.part_unchecked(to, lanes))
            };
            // The spare lanes may hold stale subnormals, which are slow, and the factor may be infinite.
            let (values, old) = (values.load(simd, 0).first_or(count, R::ZERO.splat(simd)), sums.load(simd, 0));
            sums.store(simd, 0, values.mul_add(factor, old).first_or(count, old));
        });
    }
}
