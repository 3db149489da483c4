//! The tiles of an image. Those that meet the padding alike share a [`Window`], so an image has few of them.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::SPATIAL;

use super::shape::{Grid, Shape};
use super::window::{Side, Window};
use crate::conv::geometry::Flow;
use crate::conv::patch::Patch;
use crate::convert::{Loop, axis};
use crate::gemm::Machine;
use crate::index::unflatten;
use crate::memory::try_collect;

#[derive(Clone, Copy)]
pub struct Tile<'a> {
    /// Its origin in the input and the output.
    pub at: [usize; 2],
    pub window: &'a Window,
}

pub struct Tiles {
    grids: [Grid; SPATIAL],
    /// For each tile along each dimension, its offsets in the input and output, and which side it has.
    cuts: [Vec<([usize; 2], usize)>; SPATIAL],
    sides: [usize; SPATIAL],
    /// One for each combination of sides.
    windows: Vec<Window>,
}

impl Tiles {
    /// `tap_pitch` is the distance between taps in the packed filter.
    pub fn new(flow: &Flow, shape: Shape, tap_pitch: usize, machine: Machine) -> Result<Self> {
        let (grids, cells) = ([0, 1, 2].map(|dim| shape.grid(flow, dim, machine)), shape.cells(flow, machine));
        let mut sides: [Vec<Side>; SPATIAL] = Default::default();
        let mut cuts = |dim: usize| {
            let (axis, grid, sides) = (&flow.axes[dim], grids[dim], &mut sides[dim]);
            try_collect(cells[dim + 1] * grid.spacing, |tile| {
                let first = tile / grid.spacing * grid.cell() + tile % grid.spacing;
                let side = Side::new(axis, [flow.input.lens[dim], flow.output.lens[dim]], first, grid);
                let index = sides.iter().rposition(|known| *known == side).unwrap_or_else(|| {
                    sides.push(side);
                    sides.len() - 1
                });
                let read = (first / axis.period * axis.stride).wrapping_mul(flow.input.strides[dim]);
                Ok(([read, first.wrapping_mul(flow.output.strides[dim])], index))
            })
        };
        let cuts = [cuts(0)?, cuts(1)?, cuts(2)?];
        let counts = sides.each_ref().map(Vec::len);
        let windows = try_collect(counts.iter().product(), |index| {
            let chosen = unflatten(index, counts);
            Ok(Window::new(flow, shape, [0, 1, 2].map(|dim| &sides[dim][chosen[dim]]), tap_pitch))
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
    pub fn outputs(&self, flow: &Flow, patch: Patch) -> [Loop; SPATIAL] {
        [0, 1, 2].map(|dim| {
            let [first, len] = [patch.origin, patch.extent].map(|cells| cells[dim + 1] * self.grids[dim].cell());
            axis(len.min(flow.output.lens[dim] - first), flow.output.strides[dim], 0)
        })
    }
}
