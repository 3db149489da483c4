//! What a tile reads, given where it meets the padding.

use std::ops::Range;

use anyroc_core::ops::convolution::SPATIAL;

use super::shape::{Grid, STROKE, Shape};
use crate::conv::geometry::{Flow, Taps};

/// A tile along one dimension: its outputs, and each tap with the outputs for which it is inside the input, as bits.
#[derive(PartialEq)]
pub struct Side {
    outputs: usize,
    taps: Vec<(usize, u64)>,
}

impl Side {
    pub fn new(axis: &Taps, [input, output]: [usize; 2], first: usize, grid: Grid) -> Self {
        let outputs = output.saturating_sub(first).div_ceil(grid.spacing).min(grid.len);
        let is_inside = |tap: usize, position: usize| {
            position % axis.period == axis.phases[tap]
                && (position / axis.period * axis.stride).wrapping_add_signed(axis.offsets[tap]) < input
        };
        let bits = |tap| (0..outputs).map(|at| u64::from(is_inside(tap, first + at * grid.spacing)) << at).sum();
        Self { outputs, taps: (0..axis.offsets.len()).map(|tap| (tap, bits(tap))).filter(|tap| tap.1 != 0).collect() }
    }
}

/// Taps that lie one register of the line apart, and so share their loads: output `i` meets tap `t` at place `i + t`.
#[derive(Clone, Copy, Default)]
pub struct Stroke {
    /// The offset of its first place from the tile's origin. It wraps where that is in the padding.
    pub at: usize,
    /// Each tap's offset in the packed filter.
    pub weights: [usize; STROKE],
    /// As bits, the places along the line that are inside the image, and the lanes that are.
    pub places: u64,
    pub lanes: u64,
}

impl Stroke {
    /// Its places are consecutive.
    #[inline(always)]
    pub fn span(self) -> Range<usize> {
        self.places.trailing_zeros() as usize..(u64::BITS - self.places.leading_zeros()) as usize
    }
}

#[derive(Default)]
pub struct Window {
    /// Those of one, two and three taps.
    pub strokes: [Vec<Stroke>; STROKE],
    /// The offsets at which its loads start.
    pub reach: Range<isize>,
    /// The registers that hold outputs, and the columns in each.
    pub registers: usize,
    pub columns: usize,
}

impl Window {
    pub fn new(flow: &Flow, Shape { lanes, slides, .. }: Shape, sides: [&Side; SPATIAL], tap_pitch: usize) -> Self {
        if sides.iter().any(|side| side.outputs == 0) {
            return Self::default();
        }
        let (line, across, [_, height, width]) = (lanes.line(), 3 - lanes.line(), flow.filter());
        let offset =
            |dim: usize, tap: usize| (flow.axes[dim].offsets[tap] as usize).wrapping_mul(flow.input.strides[dim]);
        let weight = |dim: usize, tap: usize| tap * [height * width, width, 1][dim] * tap_pitch;
        let Taps { stride, ref offsets, .. } = flow.axes[line];
        // A sliding kernel takes all three taps of a dimension that a tile spans, even one that meets only padding.
        let taps_of = |dim: usize| match &sides[dim].taps {
            taps if slides && (dim == line || dim == 2) => {
                (0..STROKE).map(|tap| taps.iter().copied().find(|own| own.0 == tap).unwrap_or((tap, 0))).collect()
            }
            taps => taps.clone(),
        };
        let (mut along, beside) = (taps_of(line), taps_of(across));
        along.sort_unstable_by_key(|&(tap, _)| (offsets[tap].rem_euclid(stride as isize), offsets[tap]));
        let neighbours = along.chunk_by(|a, b| offsets[a.0].abs_diff(offsets[b.0]) == stride);

        let (mut window, mut loads) = (Self::default(), Vec::new());
        for taps in neighbours.flat_map(|neighbours| neighbours.chunks(STROKE)) {
            for (&(outer, _), &(inner, lanes)) in
                sides[0].taps.iter().flat_map(|outer| beside.iter().map(move |inner| (outer, inner)))
            {
                let at = offset(0, outer).wrapping_add(offset(across, inner));
                let mut stroke = Stroke { at: at.wrapping_add(offset(line, taps[0].0)), lanes, ..Stroke::default() };
                for (index, &(tap, bits)) in taps.iter().enumerate() {
                    stroke.weights[index] = weight(0, outer) + weight(across, inner) + weight(line, tap);
                    stroke.places |= bits << index;
                }
                let load = |place: usize| {
                    stroke.at.wrapping_add((place * stride).wrapping_mul(flow.input.strides[line])) as isize
                };
                loads.extend([stroke.span().start, stroke.span().end - 1].map(load));
                window.strokes[taps.len() - 1].push(stroke);
            }
        }
        let reach = loads.iter().copied().min().unwrap_or(0)..loads.iter().copied().max().map_or(0, |last| last + 1);
        Self { reach, registers: sides[line].outputs, columns: sides[2].outputs, ..window }
    }
}
