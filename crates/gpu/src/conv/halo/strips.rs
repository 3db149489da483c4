//! The numbering of pixels that lets every tap read one copy of the input.
//!
//! An image is cut into vertical strips, each padded with the filter's halo to its right and below. The *positions* of
//! all padded strips are numbered in one row-major sequence, so a tap is the same offset at every position. Outputs at
//! the padded positions are dropped. With a stride of 2, the even and odd inputs (the *phases*) are held separately.
//! A *plane* is one phase of 8 channels at all of a tile's positions.

use crate::contraction::{A, Contraction};

/// How the taps move through the input along the width or the height.
#[derive(Clone, Copy)]
pub struct Axis {
    pub outputs: usize,
    pub taps: usize,
    stride: usize,
    dilation: usize,
    pub phases: usize,
    /// Between phases, in `A`.
    pub phase_stride: isize,
    /// The offset of the last tap, in positions.
    halo: usize,
    pub padded_len: usize,
}

impl Axis {
    /// The taps must run forward.
    pub fn of(op: &Contraction, dim: usize) -> Option<Self> {
        let (pixels, taps, image) = (op.m.spatial[dim], op.k.spatial[dim], op.image?);
        let (stride, dilation) = (pixels.step.unsigned_abs(), if taps.len > 1 { taps.step.unsigned_abs() } else { 1 });
        (stride <= 2 && dilation <= 64).then_some(())?;
        let phases = if taps.len > 1 && dilation % stride != 0 { 2 } else { 1 };
        let halo = (taps.len - 1) * dilation / stride;

        // The zeros at the end of one row or image can also be those at the start of the next.
        let (start, step) = (image.start[dim], stride as isize);
        let leading_zeros = (-(start + phases as isize - 1)).max(0).unsigned_abs().div_ceil(stride);
        let data_end = num_integer::div_ceil(image.lens[dim] as isize - start, step).max(0).unsigned_abs();
        let unshared = pixels.len + halo;
        let padded_len = unshared.saturating_sub(leading_zeros).max(data_end.min(unshared)).max(pixels.len);
        let phase_stride = pixels.strides[A] / step;
        Some(Self { outputs: pixels.len, taps: taps.len, stride, dilation, phases, phase_stride, halo, padded_len })
    }
}

#[derive(Clone, Copy)]
pub struct Strips {
    pub axes: [Axis; 2],
    /// In one image.
    pub count: usize,
    /// The outputs, and the positions, in a row of a strip.
    pub width: usize,
    pub pitch: usize,
}

impl Strips {
    /// Rows start at multiples of `alignment` positions.
    pub fn new(axes @ [w, _]: [Axis; 2], max_width: usize, alignment: usize) -> Self {
        let count = w.outputs.div_ceil(max_width);
        let width = w.outputs.div_ceil(count).next_multiple_of(alignment);
        let pitch = if count == 1 { w.padded_len } else { width + w.halo };
        Self { axes, count, width, pitch: pitch.next_multiple_of(alignment) }
    }

    pub fn phases(&self) -> usize {
        self.axes[0].phases * self.axes[1].phases
    }

    pub fn taps(&self) -> usize {
        self.axes[0].taps * self.axes[1].taps
    }

    /// How many positions beyond a tile its taps read.
    pub fn halo(&self) -> usize {
        self.axes[1].halo * self.pitch + self.axes[0].halo
    }

    /// The phase that a tap reads, and its offset in positions.
    pub fn locate_tap(&self, tap: usize) -> (usize, usize) {
        let [w, h] = self.axes;
        let (x, y) = (tap % w.taps * w.dilation, tap / w.taps * h.dilation);
        (y % h.stride * w.phases + x % w.stride, y / h.stride * self.pitch + x / w.stride)
    }
}
