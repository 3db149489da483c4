//! The tiles of an image, and what each reads. Tiles that overlap the padding alike share a [`Window`].

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::SPATIAL;

use super::shape::{Grid, MAX_RUN, Shape};
use crate::conv::geometry::{AxisTaps, Conv};
use crate::conv::patch::Patch;
use crate::convert::{Loop, axis};
use crate::gemm::Arch;
use crate::index::unflatten;
use crate::memory::try_collect;

/// A tile along one dimension: its outputs, and each tap with a bit mask of the outputs for which it is in the image.
#[derive(PartialEq)]
pub struct AxisWindow {
    outputs: usize,
    taps: Vec<(usize, u64)>,
}

impl AxisWindow {
    pub fn new(axis: &AxisTaps, [input, output]: [usize; 2], first: usize, grid: Grid) -> Self {
        let outputs = output.saturating_sub(first).div_ceil(grid.spacing).min(grid.len);
        let is_inside = |tap: usize, position: usize| {
            position % axis.period == axis.phases[tap]
                && (position / axis.period * axis.stride).wrapping_add_signed(axis.offsets[tap]) < input
        };
        let bits = |tap| (0..outputs).map(|at| u64::from(is_inside(tap, first + at * grid.spacing)) << at).sum();
        Self { outputs, taps: (0..axis.offsets.len()).map(|tap| (tap, bits(tap))).filter(|tap| tap.1 != 0).collect() }
    }
}

/// Taps that lie one register of the line apart, and so share loads: output `i` reads position `i + t` for tap `t`.
#[derive(Clone, Copy, Default)]
pub struct TapRun {
    /// The offset of its first position from the tile's origin. It wraps if that is in the padding.
    pub at: usize,
    /// Each tap's offset in the packed filter.
    pub weights: [usize; MAX_RUN],
    /// Bit masks of the positions along the line, and of the lanes, that are inside the image.
    pub positions: u64,
    pub lanes: u64,
}

impl TapRun {
    /// Its positions, which are consecutive.
    #[inline(always)]
    pub fn span(self) -> Range<usize> {
        self.positions.trailing_zeros() as usize..(u64::BITS - self.positions.leading_zeros()) as usize
    }
}

#[derive(Default)]
pub struct Window {
    /// The runs of one, two and three taps.
    pub runs: [Vec<TapRun>; MAX_RUN],
    /// The offsets at which its loads start.
    pub reach: Range<isize>,
    /// The registers that hold outputs, and the columns in each.
    pub registers: usize,
    pub columns: usize,
}

impl Window {
    pub fn new(conv: &Conv, shape: Shape, sides: [&AxisWindow; SPATIAL], tap_pitch: usize) -> Self {
        let Shape { lanes, slides, .. } = shape;
        if sides.iter().any(|side| side.outputs == 0) {
            return Self::default();
        }
        let (line, across, [_, height, width]) = (lanes.line(), 3 - lanes.line(), conv.filter());
        let offset =
            |dim: usize, tap: usize| (conv.axes[dim].offsets[tap] as usize).wrapping_mul(conv.input.strides[dim]);
        let weight = |dim: usize, tap: usize| tap * [height * width, width, 1][dim] * tap_pitch;
        let AxisTaps { stride, ref offsets, .. } = conv.axes[line];
        // The weight-stationary kernel needs all three taps of a dimension, even one that reads only padding.
        let taps_of = |dim: usize| match &sides[dim].taps {
            taps if slides && (dim == line || dim == 2) => {
                (0..MAX_RUN).map(|tap| taps.iter().copied().find(|own| own.0 == tap).unwrap_or((tap, 0))).collect()
            }
            taps => taps.clone(),
        };
        let (mut along, beside) = (taps_of(line), taps_of(across));
        along.sort_unstable_by_key(|&(tap, _)| (offsets[tap].rem_euclid(stride as isize), offsets[tap]));
        let neighbours = along.chunk_by(|a, b| offsets[a.0].abs_diff(offsets[b.0]) == stride);

        let (mut window, mut loads) = (Self::default(), Vec::new());
        for taps in neighbours.flat_map(|neighbours| neighbours.chunks(MAX_RUN)) {
            for (&(outer, _), &(inner, lanes)) in
                sides[0].taps.iter().flat_map(|outer| beside.iter().map(move |inner| (outer, inner)))
            {
                let at = offset(0, outer).wrapping_add(offset(across, inner));
                let mut run = TapRun { at: at.wrapping_add(offset(line, taps[0].0)), lanes, ..TapRun::default() };
                for (index, &(tap, bits)) in taps.iter().enumerate() {
                    run.weights[index] = weight(0, outer) + weight(across, inner) + weight(line, tap);
                    run.positions |= bits << index;
                }
                let load =
                    |pos: usize| run.at.wrapping_add((pos * stride).wrapping_mul(conv.input.strides[line])) as isize;
                loads.extend([run.span().start, run.span().end - 1].map(load));
                window.runs[taps.len() - 1].push(run);
            }
        }
        let reach = loads.iter().copied().min().unwrap_or(0)..loads.iter().copied().max().map_or(0, |last| last + 1);
        Self { reach, registers: sides[line].outputs, columns: sides[2].outputs, ..window }
    }
}

#[derive(Clone, Copy)]
pub struct Tile<'a> {
    /// Its origin in the input and the output.
    pub at: [usize; 2],
    pub window: &'a Window,
}

pub struct Tiles {
    grids: [Grid; SPATIAL],
    /// For each tile along each dimension, its offsets in the input and output, and the index of its [`AxisWindow`].
    cuts: [Vec<([usize; 2], usize)>; SPATIAL],
    sides: [usize; SPATIAL],
    /// One for each combination of three of those.
    windows: Vec<Window>,
}

impl Tiles {
    /// `tap_pitch` is the distance between taps in the packed filter.
    pub fn new(conv: &Conv, shape: Shape, tap_pitch: usize, arch: Arch) -> Result<Self> {
        let (grids, cells) = ([0, 1, 2].map(|dim| shape.grid(conv, dim, arch)), shape.cells(conv, arch));
        let mut sides: [Vec<AxisWindow>; SPATIAL] = Default::default();
        let mut cuts = |dim: usize| {
            let (axis, grid, sides) = (&conv.axes[dim], grids[dim], &mut sides[dim]);
            try_collect(cells[dim + 1] * grid.spacing, |tile| {
                let first = tile / grid.spacing * grid.cell() + tile % grid.spacing;
                let side = AxisWindow::new(axis, [conv.input.lens[dim], conv.output.lens[dim]], first, grid);
                let index = sides.iter().rposition(|known| *known == side).unwrap_or_else(|| {
                    sides.push(side);
                    sides.len() - 1
                });
                let read = (first / axis.period * axis.stride).wrapping_mul(conv.input.strides[dim]);
                Ok(([read, first.wrapping_mul(conv.output.strides[dim])], index))
            })
        };
        let cuts = [cuts(0)?, cuts(1)?, cuts(2)?];
        let counts = sides.each_ref().map(Vec::len);
        let windows = try_collect(counts.iter().product(), |index| {
            let chosen = unflatten(index, counts);
            Ok(Window::new(conv, shape, [0, 1, 2].map(|dim| &sides[dim][chosen[dim]]), tap_pitch))
        })?;
        Ok(Self { grids, cuts, sides: counts, windows })
    }

    /// Visits the tiles in a patch of cells of one image, which starts at `origin` in the input and the output.
    #[inline(always)]
    pub fn for_each(&self, patch: Patch, origin: [usize; 2], mut visit: impl FnMut(Tile)) {
        let [depth, height, width] = [0, 1, 2].map(|dim| {
            let spacing = self.grids[dim].spacing;
            &self.cuts[dim][patch.origin[dim + 1] * spacing..][..patch.extent[dim + 1] * spacing]
        });
        for (d, h) in depth.iter().flat_map(|d| height.iter().map(move |h| (d, h))) {
            let row = [0, 1].map(|side| origin[side].wrapping_add(d.0[side]).wrapping_add(h.0[side]));
            let windows = &self.windows[(d.1 * self.sides[1] + h.1) * self.sides[2]..];
            for &(at, side) in width.iter().filter(|cut| windows[cut.1].registers > 0) {
                visit(Tile { at: [0, 1].map(|side| row[side].wrapping_add(at[side])), window: &windows[side] });
            }
        }
    }

    /// The origin of a patch's first tile.
    pub fn start(&self, patch: Patch, origin: [usize; 2]) -> [usize; 2] {
        let cuts = [0, 1, 2].map(|dim| self.cuts[dim][patch.origin[dim + 1] * self.grids[dim].spacing].0);
        [0, 1].map(|side| cuts.iter().fold(origin[side], |at, cut| at.wrapping_add(cut[side])))
    }

    /// The loops over a patch's outputs in one channel.
    pub fn outputs(&self, conv: &Conv, patch: Patch) -> [Loop; SPATIAL] {
        [0, 1, 2].map(|dim| {
            let [first, len] = [patch.origin, patch.extent].map(|cells| cells[dim + 1] * self.grids[dim].cell());
            axis(len.min(conv.output.lens[dim] - first), conv.output.strides[dim], 0)
        })
    }
}
