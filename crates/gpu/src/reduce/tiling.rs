//! A tensor as a matrix, and its tiling over threads, for reductions, batch norm and chains.
//!
//! Each column is a group: the elements that share one result or one set of coefficients, such as a channel. A thread
//! stays in one column, so that the group's state stays in its registers, and steps down the rows. A vector spans
//! neighbouring columns or runs down one, whichever is contiguous. Small planes, such as 7×7, are too short and
//! misaligned for coalesced vectors, so each position in such a plane becomes a column of its own.

use anyroc_core::tensor::reduce_loops::ReduceLoops;
use anyroc_core::tensor::{Axis, DataType, VECTOR_BYTES};
use bytemuck::Zeroable;

use crate::jit::source::{Source, Specialisation, twin};
use crate::tile::{Divisor, LoopNest, compiled_rank, vector_width};

pub const THREADS: usize = 256;

/// The loads of each input that a thread keeps in flight.
pub const UNROLL: usize = 4;

/// A row-major block's width in threads, if there are enough rows for the rest.
const BLOCK_COLUMNS: usize = 32;

const SMALL_PLANE_BYTES: usize = 2048;

twin! {
    pub struct Grid2d {
        /// The contiguous one of these two counts vectors.
        columns: usize,
        rows: usize,
        column_tiles: Divisor,
        pub row_tiles: usize,
        rows_per_thread: u32,
        /// A block's other threads lie down the rows.
        log2_block_columns: u32,
        /// The columns of one group: 1, or the size of a small plane.
        pub group_columns: Divisor,
        column_nest: LoopNest,
        row_nest: LoopNest,
    }
}

/// A grid, and the constants that its kernels are specialised on.
pub struct Tiling {
    pub grid: Grid2d,
    row_major: bool,
    width: usize,
    /// Upper bounds on the loops of the columns and of the rows.
    ranks: [usize; 2],
}

impl Tiling {
    /// Memory is accessed through the first `operands` layouts. Planes become columns only if `min_rows` remain.
    pub fn new(groups: &ReduceLoops, element_size: usize, operands: usize, aligned: bool, min_rows: usize) -> Self {
        let (mut columns, mut rows) = (groups.kept.axes().to_vec(), groups.reduced.axes().to_vec());
        let width_along = |along: &[Axis<3>], others: &[Axis<3>]| {
            let dense = along[0].strides[..operands].iter().all(|&stride| stride == 1);
            let steps = along[1..].iter().chain(others).filter(|axis| axis.len > 1);
            let steps = steps.flat_map(|axis| axis.strides[..operands].iter().copied());
            vector_width(aligned && dense, element_size, steps.chain([along[0].len]))
        };
        let (mut row_major, mut group_columns, plane) = (groups.is_kept_innermost, 1, rows[0]);
        let plane_bytes = plane.len * element_size;
        if !row_major
            && (plane.strides, columns[0].strides) == ([1; 3], [plane.len; 3])
            && (plane_bytes < SMALL_PLANE_BYTES || !plane_bytes.is_multiple_of(VECTOR_BYTES))
            && plane_bytes < 1 << 30
            && groups.reduced.elements() / plane.len >= min_rows
        {
            columns[0] = Axis { len: columns[0].len * plane.len, ..plane };
            rows.remove(0);
            (row_major, group_columns) = (true, plane.len);
        }
        let (along, others) = if row_major { (&mut columns, &rows) } else { (&mut rows, &columns) };
        let width = width_along(along, others);
        along[0] = Axis { len: along[0].len / width, strides: along[0].strides.map(|stride| stride * width) };

        let [column_count, row_count] =
            [&columns, &rows].map(|axes| axes.iter().map(|axis| axis.len).product::<usize>());
        let min_columns = if row_major { column_count.next_power_of_two().min(BLOCK_COLUMNS) } else { 1 };
        let block_columns = min_columns.max(THREADS / row_count.div_ceil(UNROLL).next_power_of_two());
        let grid = Grid2d {
            columns: column_count,
            rows: row_count,
            column_tiles: Divisor::new(column_count.div_ceil(block_columns)),
            log2_block_columns: block_columns.ilog2(),
            group_columns: Divisor::new(group_columns),
            column_nest: LoopNest::new(&columns),
            row_nest: LoopNest::new(&rows),
            ..Grid2d::zeroed()
        };
        let ranks = [&columns, &rows].map(|axes| compiled_rank(axes.len()));
        Self { grid, row_major, width, ranks }.with_rows_per_thread(UNROLL)
    }

    /// `rows` is a multiple of [`UNROLL`].
    pub fn with_rows_per_thread(mut self, rows: usize) -> Self {
        let block_rows = THREADS >> self.grid.log2_block_columns;
        (self.grid.rows_per_thread, self.grid.row_tiles) = (rows as u32, self.grid.rows.div_ceil(block_rows * rows));
        self
    }

    /// The columns that one vector spans.
    pub fn vector_columns(&self) -> usize {
        if self.row_major { self.width } else { 1 }
    }

    pub fn blocks(&self) -> usize {
        self.grid.column_tiles.value() * self.grid.row_tiles
    }

    pub fn max_groups_per_block(&self) -> usize {
        ((self.vector_columns() << self.grid.log2_block_columns) - 1).div_ceil(self.grid.group_columns.value()) + 1
    }

    pub fn specialise(&self, source: Source, data_type: DataType, compute_type: DataType) -> Specialisation {
        source
            .with_threads(THREADS)
            .alias("T", data_type)
            .alias("Compute", compute_type)
            .constant("ROW_MAJOR", self.row_major)
            .constant("WIDTH", self.width)
            .constant("UNROLL", UNROLL)
            .constant("COLUMN_RANK", self.ranks[0])
            .constant("ROW_RANK", self.ranks[1])
    }
}
