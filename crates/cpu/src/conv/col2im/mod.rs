//! Backward-data as a GEMM and then col2im, for few channels of `dx`, large strides or a filter as large as the image.
//!
//! The GEMM's M is the pixels of `dy`, its N is taps and channels of `dx`, and its K is channels of `dy`. So taps fill
//! the registers where channels cannot, and no padding is multiplied. A block is a box of `dx`, accumulated in scratch
//! memory; pixels of `dy` that reach two boxes are multiplied for both. FMA-bound.

mod piece;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Direction, SPATIAL, Window};

use self::piece::{Lines, Piece, column_stride, filter_loops, span};
use super::geometry::{Conv, by_channel};
use super::patch::{Channels, Patch, Patches};
use super::{Planned, Schedule};
use crate::convert::{Sink, Source, reversed};
use crate::gemm::{Arch, Cascade, KBlock, MC, MR, MacroTile, OffsetTable, SplitK, Update, block_size};
use crate::memory::{Prefetcher, Scratch, View};
use crate::pool;
use crate::simd::Real;

const MAX_N: usize = 512;

/// About the cache lines of one GEMM's result, which should stay in L1 until it is scattered.
const PRODUCT_LINES: usize = 256;

pub struct Col2im {
    boxes: Patches,
    /// The channels of `dx` in a block.
    channels: usize,
    /// One [`KBlock`] takes this many channels of `dy`, and a box of taps.
    ic_block: usize,
    taps: Patches,
    /// The strides of packed `dy` by pixel and by channel, and its length.
    dy_strides: [usize; 2],
    dy_len: usize,
    split_k: SplitK,
}

pub struct Tables {
    m_table: OffsetTable,
    k_table: OffsetTable,
}

/// The pixels of `dy` that reach a box of `dx`.
fn dy_pixels(conv: &Conv, target: Patch) -> Patch {
    let mut pixels = target;
    for (dim, &Window { pad, stride, .. }) in conv.windows.iter().enumerate() {
        let start = target.origin[dim + 1] + pad;
        let [first, end] = [(start + 1).saturating_sub(span(conv, dim)), start + target.extent[dim + 1]]
            .map(|position| position.div_ceil(stride).min(conv.input.lens[dim]));
        (pixels.origin[dim + 1], pixels.extent[dim + 1]) = (first, end - first);
    }
    pixels
}

/// The most pixels that reach any of the boxes.
fn max_dy_pixels(conv: &Conv, boxes: Patches) -> usize {
    let along = |dim: usize| {
        let reach = boxes.extent[dim + 1].saturating_add(span(conv, dim) - 1);
        reach.div_ceil(conv.windows[dim].stride).min(conv.input.lens[dim])
    };
    (0..SPATIAL).map(along).fold(boxes.extent[0], usize::saturating_mul)
}

/// About how many reach a box in the middle of the image.
fn typical_dy_pixels(conv: &Conv, boxes: Patches) -> usize {
    let mut origin = [0; 4];
    for dim in 0..SPATIAL {
        origin[dim + 1] = (conv.output.lens[dim] - 1) / boxes.extent[dim + 1] / 2 * boxes.extent[dim + 1];
    }
    dy_pixels(conv, Patch { origin, extent: boxes.extent }).extent.into_iter().fold(1, usize::saturating_mul)
}

/// Candidate box sizes. Each halves the previous one along the dimension that adds the least redundant work.
fn box_options(conv: &Conv) -> impl Iterator<Item = Patches> {
    let ([d, h, w], batch) = (conv.output.lens, conv.batch);
    std::iter::successors(Some(Patches::boxes([batch, d, h, w], [batch, d, h, w])), move |last| {
        let halved = (0..4).filter_map(|dim| {
            let (mut extent, unit) = (last.extent, if dim == 0 { 1 } else { conv.windows[dim - 1].stride });
            extent[dim] = extent[dim].div_ceil(2).next_multiple_of(unit);
            let halo = if dim == 0 { 0 } else { span(conv, dim - 1).saturating_sub(unit) };
            (extent[dim] < last.extent[dim]).then(|| (halo as f64 / extent[dim] as f64, extent))
        });
        halved.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, extent)| Patches::boxes([batch, d, h, w], extent))
    })
}

impl Col2im {
    fn new(conv: &Conv, boxes: Patches, [ic_block, channels]: [usize; 2], taps: Patches, arch: Arch) -> (f64, Self) {
        let (max_pixels, pixels, columns) =
            (max_dy_pixels(conv, boxes), typical_dy_pixels(conv, boxes), taps.steps() * channels);
        // Many columns amortise a transpose, which gives the microkernel its fastest form.
        let transposes = !conv.input.is_channels_last() && columns > 8 * arch.line;
        let pitch = if ic_block < arch.line { ic_block } else { arch.pitch(ic_block) };
        let (dy_strides, dy_len) = match conv.input.is_channels_last() || transposes {
            true => ([pitch, 1], max_pixels * pitch),
            false => ([1, arch.pitch(max_pixels)], ic_block * arch.pitch(max_pixels)),
        };
        let blocks = (conv.groups * conv.oc.div_ceil(channels)).saturating_mul(boxes.count());
        let (k_blocks, len) = (conv.ic.div_ceil(ic_block) * taps.count(), boxes.steps() * channels);

        let interleave = |len| arch.copy_cost(len, true) * (arch.lanes as f64 / channels as f64).max(1.0);
        // A gather moves one element at a time, and uses only part of each cache line.
        let gather = |len, stride: usize| 2.0 * len as f64 + arch.copy_cost(len * stride.min(arch.line), false) / 2.0;
        let pack = match column_stride(&filter_loops(conv, [ic_block, channels], taps.extent, 0)) {
            Some(1) => arch.copy_cost(ic_block * columns, false),
            Some(stride) => gather(ic_block * columns, stride),
            None => arch.copy_cost(ic_block * columns, false) + interleave(ic_block * columns),
        };
        let uses = if k_blocks == 1 { boxes.count().min(blocks.div_ceil(pool::threads())) } else { 1 };
        let run = channels * if conv.windows[2].dilation == 1 { taps.extent[3] } else { 1 };
        let scatter = pixels as f64 * (30.0 + (columns / run * (6 + 2 * run.div_ceil(arch.lanes))) as f64);
        let add = 1000.0
            + arch.copy_cost(pixels * ic_block, transposes) / taps.count() as f64
            + pack / uses as f64
            + if ic_block == 1 { 0.0 } else { arch.gemm_cost(pixels, columns, ic_block) }
            + scatter;
        let write = match (channels == 1, conv.output.is_channels_last()) {
            (true, true) if conv.output.strides[2] > 1 => gather(len, conv.output.strides[2]),
            (false, false) => interleave(len),
            _ => arch.copy_cost(len, false),
        };
        let costs = [add * arch.l2_penalty(dy_len + ic_block * columns + len), write + arch.copy_cost(len, false)];
        let split_k =
            SplitK::new(blocks, k_blocks, len + arch.lanes, Cascade::new(ic_block, taps.steps()), costs, arch);
        (split_k.cycles, Self { boxes, channels, ic_block, taps, dy_strides, dy_len, split_k })
    }

    /// The pitch of the GEMM's result, with room to read a whole register at any column.
    fn pitch(&self, arch: Arch) -> usize {
        arch.pitch((self.taps.steps() * self.channels).next_multiple_of(arch.nr) + arch.lanes)
    }

    /// A block's box and channels.
    fn block(&self, conv: &Conv, block: usize) -> (Patch, Channels) {
        let channels = Channels::of_block(conv, [conv.ic, self.channels], block / self.boxes.count());
        (self.boxes.get(block % self.boxes.count()), channels)
    }

    fn piece(&self, conv: &Conv, KBlock { block, patch }: KBlock) -> Piece {
        let ((target, channels), count) = (self.block(conv, block), self.taps.count());
        let channels = channels.ic_block(self.ic_block, patch / count).expect("each K block has channels");
        Piece { target, pixels: dy_pixels(conv, target), channels, taps: self.taps.get(patch % count) }
    }
}

impl Schedule for Col2im {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        ensure!(conv.direction == Direction::BackwardData, Unsupported, "it is not a backward-data pass");
        let [read, steps] = [&conv.input.lens[..], &conv.steps()[1..]].map(|lens| lens.iter().product::<usize>());
        let suits_direct = conv.oc >= 4 * arch.line && conv.phases() <= 4 && read > steps / 2;
        ensure!(!suits_direct, Unsupported, "the channels fill the registers, and few taps read padding");

        let ([d, h, w], mut options) = (conv.filter(), Vec::new());
        let mut widths = [1, 16, 64].map(|max| block_size(conv.oc, max, 1)).to_vec();
        let mut ic_blocks = [512, 256, 128, 64, 16].map(|max| block_size(conv.ic, max, 1)).to_vec();
        widths.dedup();
        ic_blocks.dedup();
        for channels in widths {
            let all_taps = Patches::options([1, d, h, w], MAX_N / channels);
            for &ic_block in &ic_blocks {
                let fits = |boxes: &Patches| {
                    let sums = boxes.extent.into_iter().fold(channels, usize::saturating_mul);
                    sums.max(max_dy_pixels(conv, *boxes).saturating_mul(ic_block)) <= arch.l2
                };
                for boxes in box_options(conv).filter(fits).take(6) {
                    let taps = all_taps.iter().take(4);
                    options.extend(taps.map(|&taps| Self::new(conv, boxes, [ic_block, channels], taps, arch)));
                }
            }
        }
        ensure!(!options.is_empty(), Unsupported, "too many pixels of dy reach each one of dx");
        Ok(options)
    }

    fn tables(&self, _: &Conv, arch: Arch) -> Result<Tables> {
        Ok(Tables {
            m_table: OffsetTable::strided(MC, [self.dy_strides[0], self.pitch(arch)])?,
            k_table: OffsetTable::strided(self.ic_block, [self.dy_strides[1], arch.nr])?,
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy, filter]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, ref schedule, ref tables, arch } = *planned;
        let (&Self { ic_block, dy_strides, split_k, .. }, pitch) = (schedule, schedule.pitch(arch));
        let mc = (PRODUCT_LINES * arch.line / pitch / MR * MR).clamp(MR, MC);
        let lens = [schedule.dy_len, ic_block * pitch, ic_block * pitch, mc * pitch];
        let mut scratch = Scratch::<R>::new(split_k.threads, lens.iter().sum())?;
        let scratch = scratch.parts();
        let updater = |thread| {
            let [packed_dy, spare, packed_filter, products] = scratch(thread).split(lens);
            let (mut queue, mut dy_key, mut filter_key) = (Prefetcher::default(), None, None);
            move |Update { k_block, sums, is_first, next }: Update<R>| {
                if is_first {
                    sums.fill(R::ZERO);
                }
                let piece = schedule.piece(conv, k_block);
                let (pixels, k) = (piece.pixels.steps(), piece.channels.ic.len());
                if pixels == 0 {
                    return;
                }
                let parts = [piece.dy(conv, dy_strides), piece.filter(conv, pitch)];
                if dy_key.replace(parts[0]) != dy_key {
                    dy.read(parts[0].0, packed_dy, &parts[0].1);
                }
                if filter_key.replace(parts[1]) != filter_key {
                    piece.pack(conv, filter, [spare, packed_filter], pitch, arch);
                }
                queue.clear();
                if let Some(next) = next
                    .filter(|_| dy.needs_prefetch)
                    .map(|k_block| schedule.piece(conv, k_block))
                    .filter(|next| next.pixels.steps() > 0)
                {
                    let wanted = [(dy, next.dy(conv, dy_strides)), (filter, next.filter(conv, pitch))];
                    for ((source, (at, loops)), _) in wanted.into_iter().zip(parts).filter(|(new, old)| new.1 != *old) {
                        source.prefetch(at, &loops, &mut queue);
                    }
                }
                // With one channel of `dy`, as in depthwise upsampling, the products are multiples of the filter.
                if k == 1 {
                    let lines = Lines { values: *packed_filter, factors: *packed_dy, strides: [0, dy_strides[0]] };
                    return piece.scatter(conv, 0..pixels, lines, sums);
                }
                for top in (0..pixels).step_by(mc) {
                    let (rows, one) = (top..pixels.min(top + mc), [R::ONE]);
                    let block = MacroTile {
                        a: *packed_dy.skip(top * dy_strides[0]),
                        b: *packed_filter,
                        c: products,
                        m_offsets: tables.m_table.first(rows.len()),
                        k_offsets: tables.k_table.first(k),
                        n: piece.columns().next_multiple_of(arch.fma_lanes),
                        panel_pitch: k * arch.nr,
                        alpha: R::ONE,
                        beta: R::ZERO,
                    };
                    block.multiply(&mut queue);
                    let lines = Lines { values: *products, factors: View::of(&one), strides: [pitch, 0] };
                    piece.scatter(conv, rows, lines, sums);
                }
            }
        };
        split_k.run(updater, 1, |[block, _], sums| {
            let ((target, channels), output) = (schedule.block(conv, block), &conv.output);
            let (channels, at) = (channels.global_oc(conv), output.offset(target.origin));
            let loops = output.loops(target.extent, channels.len(), [channels.len(), 1]);
            let at = at + channels.start * output.channel_stride;
            sink.write(*sums, at, &reversed(loops));
            sink.finished([at, channels.start], &by_channel(loops));
        })
    }
}
