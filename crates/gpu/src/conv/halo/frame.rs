//! The geometry that lets every tap read one copy of the input.
//!
//! An image is cut into upright strips, and a *frame* is one strip's outputs with room for the taps' reach to their
//! right and below. All frames' positions are numbered in one run, so a tap is the same shift at every position. The
//! outputs at the extra positions are dropped. With a stride, each phase of the input is a plane of its own.
//!
//! A *cell* is 8 channels of one position, and a *chunk* is as many cells of channels as are brought in together.

use crate::contraction::{A, Contraction};

/// How the taps move through the input across or down.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub outputs: usize,
    pub taps: usize,
    stride: usize,
    dilation: usize,
    pub phases: usize,
    /// Between phases, in `A`.
    pub phase_stride: isize,
    /// The shift of the last tap.
    pub reach: usize,
    /// A whole side's length in a frame.
    pub len: usize,
}

impl Side {
    /// The taps must go forward.
    pub(super) fn of(contraction: &Contraction, dim: usize) -> Option<Self> {
        let (pixels, taps, window) =
            (contraction.rows.spatial[dim], contraction.depth.spatial[dim], contraction.window?);
        let (stride, dilation) = (pixels.step.unsigned_abs(), if taps.len > 1 { taps.step.unsigned_abs() } else { 1 });
        (stride <= 2 && dilation <= 64).then_some(())?;
        let phases = if taps.len > 1 && dilation % stride != 0 { 2 } else { 1 };
        let reach = (taps.len - 1) * dilation / stride;

        // Padding at the end of one line can be the padding at the start of the next.
        let (start, step) = (window.start[dim], stride as isize);
        let blank_at_start = (-(start + phases as isize - 1)).max(0).unsigned_abs().div_ceil(stride);
        let filled = num_integer::div_ceil(window.lens[dim] as isize - start, step).max(0).unsigned_abs();
        let unshared = pixels.len + reach;
        let len = unshared.saturating_sub(blank_at_start).max(filled.min(unshared)).max(pixels.len);
        let phase_stride = pixels.strides[A] / step;
        Some(Self { outputs: pixels.len, taps: taps.len, stride, dilation, phases, phase_stride, reach, len })
    }

    /// A tap's phase and shift.
    fn place(&self, tap: usize) -> (usize, usize) {
        (tap * self.dilation % self.stride, tap * self.dilation / self.stride)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub sides: [Side; 2],
    pub strips: usize,
    pub strip_width: usize,
    pub pitch: usize,
}

impl Frame {
    /// With strips no wider than `widest`, whose lines start at multiples of `alignment` positions.
    pub(super) fn new(sides: [Side; 2], widest: usize, alignment: usize) -> Self {
        let across = sides[0];
        let strips = across.outputs.div_ceil(widest);
        let strip_width = across.outputs.div_ceil(strips).next_multiple_of(alignment);
        let pitch = if strips == 1 { across.len } else { strip_width + across.reach };
        Self { sides, strips, strip_width, pitch: pitch.next_multiple_of(alignment) }
    }

    pub(super) fn phases(&self) -> usize {
        self.sides[0].phases * self.sides[1].phases
    }

    pub(super) fn taps(&self) -> usize {
        self.sides[0].taps * self.sides[1].taps
    }

    /// How many positions beyond a tile its taps read.
    pub(super) fn halo(&self) -> usize {
        self.sides[1].reach * self.pitch + self.sides[0].reach
    }

    /// Of one image, or one layer of a volume.
    pub(super) fn positions(&self) -> usize {
        self.strips * self.sides[1].len * self.pitch
    }

    /// Where a tap reads the first position of a tile: the plane's number, and the position in it.
    pub(super) fn start_of(&self, tap: usize) -> (usize, usize) {
        let [across, down] = self.sides;
        let ((x_phase, x), (y_phase, y)) = (across.place(tap % across.taps), down.place(tap / across.taps));
        (y_phase * across.phases + x_phase, y * self.pitch + x)
    }
}
