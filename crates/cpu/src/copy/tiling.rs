//! Cuts a permuted copy into tiles whose rows are long and dense on both sides.
//!
//! An item is what is contiguous in both layouts: one element, or a short run of them. An output row merges the
//! output's innermost axes until it is long enough, and an input row the input's. All offsets here count bytes.

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::tensor::{Axis, Walk};

use super::shuffle::MAX_CHANNELS;
use super::transpose::Tile;
use crate::index::inner_runs;
use crate::memory::cache::LINE;
use crate::memory::{View, ViewMut};

/// A longer item is copied at full speed by itself.
const MAX_ITEM_BYTES: usize = 1024;

/// A row with this many items merges no further axis.
const MIN_ROW_ITEMS: usize = 256;

/// The most items in a tile's row, which bounds the tables.
const MAX_ROW_ITEMS: usize = 4096;

/// Every strip visits all of a tile's output rows. Each may have a page of its own, which the TLB must hold.
const MAX_OUTPUT_ROWS: usize = 1024;

/// One axis of a tile: contiguous in one layout, and the row index in the other.
pub struct TileAxis {
    pub len: usize,
    /// The other layout's offset at each position within a tile.
    pub offsets: Vec<usize>,
    /// How far those move from one tile to the next.
    pitch: usize,
}

impl TileAxis {
    /// `axes` are contiguous in this layout. A tile cuts only the last.
    fn new(axes: &[Axis<2>], other: usize, max: usize) -> Self {
        let (mut offsets, mut pitch) = (vec![0], 0);
        for (at, axis) in axes.iter().enumerate() {
            let mut len = axis.len;
            if at + 1 == axes.len() {
                // Tiles of equal size, and a multiple of the register transpose where the length allows.
                let room = (max / offsets.len()).max(1);
                let whole = LINE >> offsets.len().trailing_zeros().min(LINE.ilog2());
                let even = len.div_ceil(len.div_ceil(room));
                len = len.min(if whole <= room { even.next_multiple_of(whole) } else { even });
            }
            let stride = axis.strides[other];
            offsets = (0..len).flat_map(|index| offsets.iter().map(move |offset| offset + index * stride)).collect();
            pitch = len * stride;
        }
        Self { len: axes.iter().map(|axis| axis.len).product(), offsets, pitch }
    }

    fn tiles(&self) -> usize {
        self.len.div_ceil(self.offsets.len())
    }

    /// Whether the other layout's rows within a tile are `bytes` apart.
    pub fn is_spaced(&self, bytes: usize) -> bool {
        self.offsets.iter().enumerate().all(|(at, &offset)| offset == at * bytes)
    }
}

pub struct Tiling {
    pub item: usize,
    /// Along the output's rows.
    pub along_y: TileAxis,
    pub along_x: TileAxis,
    outer: Walk<2>,
}

impl Tiling {
    /// There are at least about `min_tiles`, if the rows allow.
    pub fn new(problem: &Contiguous, min_tiles: usize) -> Result<Self> {
        let mut item = problem.element_size;
        let in_bytes = |axis: &Axis<2>| Axis { strides: axis.strides.map(|stride| stride * item), ..*axis };
        let mut axes: Vec<_> = problem.walk.axes().iter().map(in_bytes).collect();
        if axes[0].strides == [item; 2] {
            item *= axes.remove(0).len;
        }
        ensure!(item <= MAX_ITEM_BYTES, Unsupported, "both layouts have contiguous runs of {item} bytes");

        // An axis that could extend both rows goes to the shorter one.
        let (mut rows, mut lens) = ([Vec::new(), Vec::new()], [1, 1]);
        let continues = |axes: &[Axis<2>], side: usize, len: usize| {
            axes.iter().position(|axis| len < MIN_ROW_ITEMS && axis.strides[side] == len * item).map(|at| (side, at))
        };
        while let Some((side, at)) =
            (0..2).filter_map(|side| continues(&axes, side, lens[side])).min_by_key(|&(side, _)| lens[side])
        {
            // As in a pixel shuffle, a longer row would no longer be whole pixels in the other layout.
            let has_pixels = |row: &[Axis<2>]| row.len() == 1 && row[0].strides[1 - side] == lens[1 - side] * item;
            if (2..=MAX_CHANNELS).contains(&lens[1 - side]) && lens[side] * item >= 2 * LINE && has_pixels(&rows[side])
            {
                break;
            }
            lens[side] *= axes[at].len;
            rows[side].push(axes.remove(at));
        }
        ensure!(lens[0] > 1, Unsupported, "the output has no dense rows");
        ensure!(lens[1] > 1 || item > problem.element_size, Unsupported, "the input has no dense rows");

        let outer = Walk::from_axes(axes);
        let y_rows_share_pages = lens[0] * item <= LINE;
        let mut max =
            [lens[0].min(MAX_ROW_ITEMS), lens[1].min(if y_rows_share_pages { MAX_ROW_ITEMS } else { MAX_OUTPUT_ROWS })];
        while outer.elements() * lens[0].div_ceil(max[0]) * lens[1].div_ceil(max[1]) < min_tiles
            && let side = usize::from(max[1] >= max[0])
            && max[side] > LINE
        {
            max[side] = max[side].div_ceil(2);
        }
        Ok(Self {
            item,
            along_y: TileAxis::new(&rows[0], 1, max[0]),
            along_x: TileAxis::new(&rows[1], 0, max[1]),
            outer,
        })
    }

    pub fn count(&self) -> usize {
        self.along_y.tiles() * self.along_x.tiles() * self.outer.elements()
    }

    pub fn for_each(&self, tiles: Range<usize>, x: View<u8>, y: ViewMut<u8>, mut visit: impl FnMut(Tile)) {
        let [down, across] = [&self.along_y, &self.along_x].map(TileAxis::tiles);
        if down * across > 1 {
            let tile = |index: usize| {
                let rest = index / across;
                self.tile([rest % down, index % across], self.outer.offsets(rest / down), x, y)
            };
            return tiles.map(tile).for_each(visit);
        }
        // Such tiles can be so small that the divisions would take longer than the copy.
        let strides = self.outer.axes()[0].strides;
        for (run, start) in inner_runs(&self.outer, tiles) {
            for step in 0..run.len() {
                visit(self.tile([0; 2], [0, 1].map(|side| start[side] + step * strides[side]), x, y));
            }
        }
    }

    #[inline(always)]
    fn tile<'a>(
        &'a self,
        [i, j]: [usize; 2],
        [y_at, x_at]: [usize; 2],
        x: View<'a, u8>,
        y: ViewMut<'a, u8>,
    ) -> Tile<'a> {
        let (along_y, along_x) = (&self.along_y, &self.along_x);
        let (first_i, first_j) = (i * along_y.offsets.len(), j * along_x.offsets.len());
        Tile {
            x: x.skip(x_at + i * along_y.pitch + first_j * self.item),
            x_rows: &along_y.offsets[..along_y.offsets.len().min(along_y.len - first_i)],
            y: y.skip(y_at + j * along_x.pitch + first_i * self.item),
            non_temporal: false,
            y_rows: &along_x.offsets[..along_x.offsets.len().min(along_x.len - first_j)],
        }
    }
}
