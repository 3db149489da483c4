//! One GEMM of col2im: the packing of its operands, and the scatter of its products.
#![allow(unsafe_code)]

use std::ops::Range;

use anyroc_core::ops::convolution::{SPATIAL, Window};
use anyroc_core::tensor::Axis;

use crate::conv::geometry::Conv;
use crate::conv::patch::{Channels, Patch};
use crate::convert::{Loop, Source, axis};
use crate::gemm::{Arch, pack_panels};
use crate::index::{steps_within, unflatten};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The positions of `dx` that one pixel of `dy` spans.
pub fn span(conv: &Conv, dim: usize) -> usize {
    (conv.filter()[dim] - 1) * conv.windows[dim].dilation + 1
}

/// Whether several pixels of `dy` may reach the same one of `dx`.
fn windows_overlap(conv: &Conv) -> bool {
    (0..SPATIAL).any(|dim| conv.input.lens[dim] > 1 && span(conv, dim) > conv.windows[dim].stride)
}

/// The loops that copy part of the filter to a row-major K × N matrix with this `pitch`.
pub fn filter_loops(conv: &Conv, [ic, oc]: [usize; 2], [_, d, h, w]: [usize; 4], pitch: usize) -> [Loop; 5] {
    [
        axis(oc, conv.filter_strides[2], 1),
        axis(w, conv.tap_strides[2], oc),
        axis(h, conv.tap_strides[1], w * oc),
        axis(d, conv.tap_strides[0], h * w * oc),
        axis(ic, conv.filter_strides[1], pitch),
    ]
}

/// The stride in the caller's filter from one column to the next, if they all have one.
pub fn column_stride(loops: &[Loop; 5]) -> Option<usize> {
    let mut moving = loops[..4].iter().filter(|axis| axis.len > 1);
    let stride = moving.next().map_or(1, |axis| axis.strides[0]);
    moving.all(|axis| axis.strides[0] == axis.strides[1] * stride).then_some(stride)
}

/// The GEMM's result for some pixels: for each, a row of values times a factor.
#[derive(Clone, Copy)]
pub struct Lines<'a, R> {
    pub values: View<'a, R>,
    pub factors: View<'a, R>,
    /// From one pixel to the next, in both.
    pub strides: [usize; 2],
}

/// The work of one [`crate::gemm::KBlock`].
pub struct Piece {
    /// The boxes of `dx`, of `dy` and of the filter.
    pub target: Patch,
    pub pixels: Patch,
    pub taps: Patch,
    pub channels: Channels,
}

impl Piece {
    pub fn columns(&self) -> usize {
        self.taps.steps() * self.channels.oc.len()
    }

    /// Where its part of `dy` starts, and the loops that pack it.
    pub fn dy(&self, conv: &Conv, strides: [usize; 2]) -> (usize, [Loop; 5]) {
        let (image, channels) = (&conv.input, self.channels.global_ic(conv));
        let at = image.offset(self.pixels.origin) + channels.start * image.channel_stride;
        (at, image.loops(self.pixels.extent, channels.len(), strides))
    }

    /// The same for the filter.
    pub fn filter(&self, conv: &Conv, pitch: usize) -> (usize, [Loop; 5]) {
        let Channels { group, ic, oc } = &self.channels;
        let tap: usize = (0..SPATIAL).map(|dim| self.taps.origin[dim + 1] * conv.tap_strides[dim]).sum();
        let loops = filter_loops(conv, [ic.len(), oc.len()], self.taps.extent, pitch);
        (conv.filter_at(*group, ic.start, oc.start) + tap, loops)
    }

    pub fn pack<R: Real>(&self, conv: &Conv, filter: Source, [spare, to]: [ViewMut<R>; 2], pitch: usize, arch: Arch) {
        let ((at, loops), lens) = (self.filter(conv, pitch), [self.columns(), self.channels.ic.len()]);
        if let Some(stride) = column_stride(&loops) {
            return pack_panels(filter, at, lens, [stride, conv.filter_strides[1]], to, arch);
        }
        filter.read(at, spare, &loops);
        pack_panels(Source::of(*spare.cast(), R::TYPE), 0, lens, [1, pitch], to, arch);
    }

    /// Adds the products of some pixels to the box's sums, which have their channels innermost.
    pub fn scatter<R: Real>(&self, conv: &Conv, pixels: Range<usize>, lines: Lines<R>, sums: ViewMut<R>) {
        dispatch!(simd => self.scatter_at(simd, conv, pixels, lines, sums))
    }

    #[inline(always)]
    fn scatter_at<R: Real>(&self, simd: impl Simd, conv: &Conv, pixels: Range<usize>, of: Lines<R>, to: ViewMut<R>) {
        let ([_, depth, height, width], [.., filter_height, filter_width]) = (self.target.extent, self.taps.extent);
        let (channels, dilations) = (self.channels.oc.len(), conv.windows.map(|window| window.dilation));
        let is_first = self.channels.ic.start == 0 && !windows_overlap(conv);
        // A dilation beyond the box leaves at most one row in it.
        let row_strides = [filter_width, dilations[1].min(height) * width].map(|pixels| pixels * channels);
        let mut pixel = unflatten(pixels.start, self.pixels.extent);
        let [mut planes, mut rows] = [0, 1].map(|dim| self.taps_in_box(conv, dim, pixel[dim + 1]));
        for line in 0..pixels.len() {
            let (values, factor) = (of.values.skip(line * of.strides[0]), of.factors.get(line * of.strides[1]));
            let down = Axis { len: rows.0.len(), strides: row_strides };
            let (columns, w) = self.taps_in_box(conv, 2, pixel[3]);
            // Taps without gaps make one run.
            let (runs, len) =
                if dilations[2] == 1 { (columns.len().min(1), columns.len()) } else { (columns.len(), 1) };
            for (index, plane) in planes.0.clone().enumerate().filter(|_| !rows.0.is_empty()) {
                let from = (plane * filter_height + rows.0.start) * filter_width + columns.start;
                let at = ((pixel[0] * depth + planes.1 + index * dilations[0]) * height + rows.1) * width + w;
                for run in 0..runs {
                    let (values, sums) =
                        (values.skip((from + run) * channels), to.skip((at + run * dilations[2]) * channels));
                    match is_first {
                        true => set_rows(simd, values, factor, sums, down, len * channels),
                        false => add_rows(simd, values, factor, sums, down, len * channels),
                    }
                }
            }
            pixel[3] += 1;
            if pixel[3] == self.pixels.extent[3] && pixel[2] + 1 < self.pixels.extent[2] {
                (pixel[2], pixel[3]) = (pixel[2] + 1, 0);
                rows = self.taps_in_box(conv, 1, pixel[2]);
            } else if pixel[3] == self.pixels.extent[3] {
                pixel = unflatten(pixels.start + line + 1, self.pixels.extent);
                [planes, rows] = [0, 1].map(|dim| self.taps_in_box(conv, dim, pixel[dim + 1]));
            }
        }
    }

    /// Along one dimension, which of the piece's taps land in the box from one of its pixels, and where the first does.
    #[inline(always)]
    fn taps_in_box(&self, conv: &Conv, dim: usize, pixel: usize) -> (Range<usize>, usize) {
        let Window { pad, stride, dilation, .. } = conv.windows[dim];
        let first = (self.pixels.origin[dim + 1] + pixel) * stride + self.taps.origin[dim + 1] * dilation;
        let start = self.target.origin[dim + 1] + pad;
        let taps = steps_within(first, dilation, self.taps.extent[dim + 1], start..start + self.target.extent[dim + 1]);
        (taps.clone(), (first + taps.start * dilation).saturating_sub(start))
    }
}

/// For the first terms of the sums. Loading them would wait for the last row's store, which it may overlap.
#[inline(always)]
fn set_rows<R: Real, S: Simd>(simd: S, values: View<R>, factor: R, sums: ViewMut<R>, rows: Loop, len: usize) {
    let (factor, zero) = (factor.splat(simd), R::ZERO.splat(simd));
    for row in 0..rows.len {
        let (values, sums) = (values.part(row * rows.strides[0], len), sums.part(row * rows.strides[1], len));
        for_each_vector!(at, count in len, lanes::<R, S>() => {
            sums.store_first(simd, at, count, values.load_first(simd, at, count).mul_add(factor, zero));
        });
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
            // The unused lanes may hold stale subnormals, which are slow, and the factor may be infinite.
            let (values, old) = (values.load(simd, 0).first_or(count, R::ZERO.splat(simd)), sums.load(simd, 0));
            sums.store(simd, 0, values.mul_add(factor, old).first_or(count, old));
        });
    }
}
