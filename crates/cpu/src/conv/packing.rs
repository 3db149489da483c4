//! Packs the part of an image that one patch touches into scratch memory, converted and with its padding as zeros.
//!
//! There every tap is a fixed offset from every step, whatever the caller's type, layout and geometry. Each element is
//! held about once, and never more often than in im2col.

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::SPATIAL;

use super::geometry::{Conv, Image, by_channel};
use super::patch::{Patch, Patches};
use super::span::Span;
use crate::convert::{Loop, Sink, Source, axis, reversed};
use crate::gemm::Arch;
use crate::index::unflatten;
use crate::memory::cache::LINE;
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::Real;

/// Finding a box's loops, once to copy it and once to prefetch it.
const BOX_CYCLES: f64 = 150.0;

/// Waiting for a short run that lies apart from the last.
const SCATTERED_CYCLES: f64 = 25.0;

/// Where a packed patch has its channels.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// Innermost, with this pitch from pixel to pixel.
    Interleaved(usize),
    /// Outermost, with this many planes.
    Planar(usize),
}

impl Order {
    /// The one that needs no transpose.
    pub fn like(image: &Image, channels: usize, arch: Arch) -> Self {
        match image.is_channels_last() {
            true if channels < arch.line => Self::Interleaved(channels),
            true => Self::Interleaved(arch.pitch(channels)),
            false => Self::Planar(channels),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Packing {
    image: Image,
    /// Shared, since every candidate schedule holds a copy.
    spans: Arc<[Span; SPATIAL]>,
    extent: [usize; 4],
    /// By image, and by element along each dimension.
    pitches: [usize; 4],
    run_pitch: usize,
    pub channel_pitch: usize,
    pub len: usize,
    /// What it takes in the cache, even if it is not packed.
    pub footprint: usize,
    is_in_place: bool,
}

/// A packed patch's memory, and for each dimension the step at which its padding was last zeroed.
pub struct PackedPatch<'a, R> {
    pub view: ViewMut<'a, R>,
    padded_at: Option<[Option<usize>; SPATIAL]>,
}

impl<'a, R> PackedPatch<'a, R> {
    pub fn new(view: ViewMut<'a, R>) -> Self {
        Self { view, padded_at: None }
    }

    /// Has the next packing zero all that it does not write.
    pub fn clear(&mut self) {
        self.padded_at = None;
    }
}

impl Packing {
    pub fn new(image: Image, spans: [Span; SPATIAL], patches: Patches, order: Order, arch: Arch) -> Result<Self> {
        let ([d, h, w], images) = (spans.each_ref().map(|span| span.len), patches.extent[0]);
        let (Order::Interleaved(channels) | Order::Planar(channels)) = order;
        let pixels = spans.iter().fold(images as f64, |pixels, span| pixels * span.len as f64 * span.runs.len() as f64);
        ensure!(pixels * (channels as f64) < 1e15, OutOfMemory, "one patch of this convolution has {pixels} pixels");
        let (pixel, channel_pitch, len) = match order {
            Order::Interleaved(pitch) => (pitch, 1, (pixels as usize * pitch).next_multiple_of(arch.line)),
            Order::Planar(planes) => (1, arch.pitch(pixels as usize), planes * arch.pitch(pixels as usize)),
        };
        let pitches = [d * h * w, h * w, w, 1].map(|pixels| pixels * pixel);
        Ok(Self {
            image,
            spans: Arc::new(spans),
            extent: patches.extent,
            pitches,
            run_pitch: images * pitches[0],
            channel_pitch,
            len,
            footprint: len,
            is_in_place: false,
        })
    }

    /// The packing of the input. `split` is as for [`Span::new`].
    pub fn input(conv: &Conv, patches: Patches, order: Order, split: bool, arch: Arch) -> Result<Self> {
        let span =
            |dim: usize| Span::new(&conv.axes[dim].offsets, conv.axes[dim].stride, patches.extent[dim + 1], split);
        Self::new(conv.input, [span(0)?, span(1)?, span(2)?], patches, order, arch)
    }

    /// The packing of the output, with its phases as the taps. A planar one takes the pitches of `like`, so that an
    /// offset means the same step in both.
    pub fn output(conv: &Conv, patches: Patches, order: Order, like: Option<&Self>, arch: Arch) -> Result<Self> {
        let span = |dim: usize| {
            let period = conv.axes[dim].period;
            let span = Span::window(0, period, period, patches.extent[dim + 1], like.is_some());
            span.map(|span| Span { len: like.map_or(span.len, |like| like.spans[dim].len), ..span })
        };
        Self::new(conv.output, [span(0)?, span(1)?, span(2)?], patches, order, arch)
    }

    /// The packing of the output as a matrix of `rows` with this `pitch` for each phase. `steps` are the rows from one
    /// step to the next, by image and along each dimension.
    pub fn output_in_rows(conv: &Conv, patches: Patches, steps: [usize; 4], [rows, pitch]: [usize; 2]) -> Result<Self> {
        let span =
            |dim: usize| Span::window(0, conv.axes[dim].period, conv.axes[dim].period, patches.extent[dim + 1], true);
        Ok(Self {
            image: conv.output,
            spans: Arc::new([span(0)?, span(1)?, span(2)?]),
            extent: patches.extent,
            pitches: steps.map(|rows| rows * pitch),
            run_pitch: rows * pitch,
            channel_pitch: 1,
            len: conv.phases() * rows * pitch,
            footprint: conv.phases() * rows * pitch,
            is_in_place: false,
        })
    }

    /// The same patch as it lies in the image, unless it has to be converted or padded. Only [`Self::view`] reads it.
    pub fn in_place(&self, conv: &Conv, arch: Arch) -> Option<Self> {
        let is_inside = |dim: usize| {
            let (span, last) = (&self.spans[dim], conv.steps()[dim + 1] - 1);
            (0..span.taps.len())
                .map(|tap| span.position(tap))
                .all(|at| at >= 0 && at as usize + last * span.stride < self.image.lens[dim])
        };
        let is_real = conv.input_type.is_float() && conv.input_type.size() * arch.line == LINE;
        (is_real && (0..SPATIAL).all(is_inside)).then(|| Self {
            channel_pitch: self.image.channel_stride,
            len: 0,
            is_in_place: true,
            ..self.clone()
        })
    }

    /// The cycles to make so many channels of a patch readable.
    pub fn read_cost(&self, channels: usize, arch: Arch) -> f64 {
        match self.is_in_place {
            true => self.fetch_cost(channels, arch),
            false => self.copy_cost(channels, arch, |loops| arch.nest_cost(&loops)),
        }
    }

    pub fn write_cost(&self, channels: usize, arch: Arch) -> f64 {
        self.copy_cost(channels, arch, |loops| arch.nest_cost(&reversed(loops)))
    }

    /// `each` gives the cycles to copy one box.
    pub fn copy_cost(&self, channels: usize, arch: Arch, each: impl Fn([Loop; 5]) -> f64) -> f64 {
        self.boxes() * (BOX_CYCLES + each(self.whole_box(channels))) + self.fetch_cost(channels, arch)
    }

    /// A few channels of a wide pixel still take a whole cache line, for which the hardware does not prefetch.
    fn fetch_cost(&self, channels: usize, arch: Arch) -> f64 {
        let pixel = if self.image.is_channels_last() { self.image.strides[2] } else { 0 };
        let is_scattered = channels < 4 * arch.line && pixel >= channels + 4 * arch.line;
        let latency = if is_scattered {
            self.boxes() * self.whole_box(1).iter().map(|axis| axis.len).product::<usize>() as f64
        } else {
            0.0
        };
        arch.fetch_cost(self.footprint) * (0.6 * pixel.min(arch.line) as f64 / channels as f64).max(1.0)
            + SCATTERED_CYCLES * latency
    }

    fn boxes(&self) -> f64 {
        self.spans.iter().map(|span| span.runs.len() as f64).product()
    }

    /// The loops of a box that the padding cuts as little as it can.
    fn whole_box(&self, channels: usize) -> [Loop; 5] {
        let Image { lens, strides, batch_stride, channel_stride } = self.image;
        let [d, h, w] = [0, 1, 2].map(|dim| {
            let Span { spacing, ref runs, .. } = self.spans[dim];
            axis(
                runs[0].1.min(lens[dim].div_ceil(spacing)),
                spacing.saturating_mul(strides[dim]),
                self.pitches[dim + 1],
            )
        });
        [
            axis(channels, channel_stride, self.channel_pitch),
            axis(self.extent[0], batch_stride, self.pitches[0]),
            d,
            h,
            w,
        ]
    }

    /// From one step to the next, by image and along each dimension.
    pub fn step_strides(&self) -> [usize; 4] {
        if self.is_in_place {
            let [d, h, w] = [0, 1, 2].map(|dim| self.spans[dim].stride.saturating_mul(self.image.strides[dim]));
            return [self.image.batch_stride, d, h, w];
        }
        let along = |dim: usize| self.spans[dim].stride / self.spans[dim].spacing * self.pitches[dim + 1];
        [self.pitches[0], along(0), along(1), along(2)]
    }

    /// The offset of a patch's `index`th step.
    pub fn step(&self, index: usize) -> usize {
        unflatten(index, self.extent).iter().zip(self.step_strides()).map(|(position, stride)| position * stride).sum()
    }

    /// The pixels of a run along the width, and whether they lie apart in the image.
    pub fn line_len(&self) -> usize {
        self.spans[2].len
    }

    pub fn skips_pixels(&self) -> bool {
        self.spans[2].spacing > 1
    }

    /// The offset of the `index`th tap from its step.
    pub fn tap(&self, index: usize) -> usize {
        let tap = unflatten(index, self.spans.each_ref().map(|span| span.taps.len()));
        if self.is_in_place {
            return (0..SPATIAL).map(|dim| self.spans[dim].position(tap[dim]) as usize * self.image.strides[dim]).sum();
        }
        let (mut run, mut offset) = (0, 0);
        for (dim, span) in self.spans.iter().enumerate() {
            let [own_run, slot] = span.taps[tap[dim]];
            (run, offset) = (run * span.runs.len() + own_run, offset + slot * self.pitches[dim + 1]);
        }
        run * self.run_pitch + offset
    }

    pub fn pack<R: Real>(&self, source: Source, patch: Patch, channels: Range<usize>, packed: &mut PackedPatch<R>) {
        let to = packed.view;
        self.pack_with(patch, channels, packed, |[at, slot], loops| source.read(at, to.skip(slot), &loops));
    }

    /// A patch in place, or else packed.
    pub fn view<'a, R: Real>(
        &self,
        source: Source<'a>,
        patch: Patch,
        channels: Range<usize>,
        packed: &mut PackedPatch<'a, R>,
    ) -> View<'a, R> {
        if self.is_in_place {
            let start: usize =
                patch.origin.iter().zip(self.step_strides()).map(|(position, stride)| position * stride).sum();
            return source.typed().skip(start + channels.start * self.channel_pitch);
        }
        self.pack(source, patch, channels, packed);
        *packed.view
    }

    /// Zeroes the padding, and has `copy` fill each box of the rest.
    pub fn pack_with<R: Real>(
        &self,
        patch: Patch,
        channels: Range<usize>,
        packed: &mut PackedPatch<R>,
        copy: impl FnMut([usize; 2], [Loop; 5]),
    ) {
        let padded_at = [0, 1, 2].map(|dim| {
            let (span, step) = (&self.spans[dim], patch.origin[dim + 1]);
            let cut = |run: usize| span.inside(run, step, self.image.lens[dim]).0.len() < span.runs[run].1;
            (0..span.runs.len()).any(cut).then_some(step)
        });
        let still_zero =
            |old: [_; SPATIAL]| (0..SPATIAL).all(|dim| padded_at[dim].is_none() || padded_at[dim] == old[dim]);
        if !packed.padded_at.replace(padded_at).is_some_and(still_zero) {
            packed.view.fill(R::ZERO);
        }
        self.for_each_box(patch, channels, copy);
    }

    pub fn unpack<R: Real>(&self, packed: View<R>, patch: Patch, channels: Range<usize>, sink: Sink) {
        if let Some(post_ops) =
            sink.post_ops.filter(|_| sink.is_plain::<R>() && [self.image.channel_stride, self.channel_pitch] == [1, 1])
        {
            return self.for_each_box(patch, channels.clone(), |[at, slot], [_, pixels @ ..]| {
                let to = sink.typed().skip(at);
                post_ops.cast().skip([at, channels.start]).copy(
                    packed.skip(slot),
                    to,
                    channels.len(),
                    &reversed(pixels),
                )
            });
        }
        self.unpack_with(patch, channels, sink, |slot, at, loops| sink.write(packed.skip(slot), at, loops));
    }

    /// `write` gets each box's offsets in the buffer and in the image, and the loops from one to the other.
    pub fn unpack_with(
        &self,
        patch: Patch,
        channels: Range<usize>,
        sink: Sink,
        write: impl Fn(usize, usize, &[Loop; 5]),
    ) {
        self.for_each_box(patch, channels.clone(), |[at, slot], loops| {
            write(slot, at, &reversed(loops));
            sink.finished([at, channels.start], &by_channel(loops));
        });
    }

    /// For a patch that was written in place, not through [`Self::unpack`].
    pub fn run_epilogue(&self, patch: Patch, channels: Range<usize>, sink: Sink) {
        self.for_each_box(patch, channels.clone(), |[at, _], loops| {
            sink.finished([at, channels.start], &by_channel(loops))
        });
    }

    /// Where a channel of a patch starts in the image, if each step is one pixel.
    pub fn start_in_image(&self, patch: Patch, channel: usize) -> usize {
        self.image.offset(patch.origin) + channel * self.image.channel_stride
    }

    /// The offset of the `index`th step from there.
    pub fn step_in_image(&self, index: usize) -> usize {
        self.image.offset(unflatten(index, self.extent))
    }

    /// Queues prefetches of what packing or unpacking will touch in the image.
    pub fn prefetch(&self, source: Source, patch: Patch, channels: Range<usize>, queue: &mut Prefetcher) {
        if !source.needs_prefetch {
            return;
        }
        let mut rows = usize::MAX;
        self.for_each_box(patch, channels, |[at, _], loops| {
            // Runs that differ only along the width share their cache lines.
            if std::mem::replace(&mut rows, at).abs_diff(at) >= loops[4].strides[0].max(1) {
                source.prefetch(at, &loops, queue);
            }
        });
    }

    /// Visits each combination of runs: its offsets in the image and the buffer, and the loops from one to the other.
    fn for_each_box(&self, patch: Patch, channels: Range<usize>, mut visit: impl FnMut([usize; 2], [Loop; 5])) {
        let (image, counts) = (&self.image, self.spans.each_ref().map(|span| span.runs.len()));
        'runs: for index in 0..counts.iter().product() {
            let mut at = patch.origin[0] * image.batch_stride + channels.start * image.channel_stride;
            let mut slot = index * self.run_pitch;
            let mut loops = [axis(channels.len(), image.channel_stride, self.channel_pitch); 5];
            loops[1] = axis(patch.extent[0], image.batch_stride, self.pitches[0]);
            for (dim, run) in unflatten(index, counts).into_iter().enumerate() {
                let (span, pitch) = (&self.spans[dim], self.pitches[dim + 1]);
                let (inside, first) = span.inside(run, patch.origin[dim + 1], image.lens[dim]);
                if inside.is_empty() {
                    continue 'runs;
                }
                (at, slot) = (at + first * image.strides[dim], slot + inside.start * pitch);
                loops[dim + 2] = axis(inside.len(), span.spacing.saturating_mul(image.strides[dim]), pitch);
            }
            visit([at, slot], loops);
        }
    }
}
