//! How threads share out grouped elements. `kernels/sheet.hip` has the twins of these types.
//!
//! The data is a sheet whose columns are the groups and whose rows are their members. A thread keeps to one column,
//! so that what belongs to the group stays in its registers, and steps down the rows. Each access moves a vector that
//! lies across neighbouring columns or down one, as memory has it. Small planes, such as 7×7, neither fill a wave's
//! access nor start at aligned addresses, so each place in a plane becomes a column of its own.

use anyroc_core::tensor::groups::Groups;
use anyroc_core::tensor::{Axis, DataType, Input, VECTOR_BYTES};
use bytemuck::{Pod, Zeroable};

use crate::jit::source::{Source, Specialisation};
use crate::tile::{Divisor, LoopNest, compiled_rank, vector_width};

pub(super) const THREADS: usize = 256;

/// The accesses to each input that a thread has in flight.
pub(super) const BATCH: usize = 4;

/// The threads that read side by side, where the rows are many.
const BREADTH: usize = 32;

const SMALL_PLANE_BYTES: usize = 2048;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sheet {
    /// Both count accesses.
    columns: usize,
    rows: usize,
    /// The blocks along a row, and down a column.
    tiles: Divisor,
    pub splits: usize,
    /// The rows that a thread visits.
    steps: u32,
    /// The logarithm of a block's columns. Its other threads lie down the rows.
    breadth_bits: u32,
    /// The elements of a row that belong to one group.
    pub spread: Divisor,
    column_nest: LoopNest,
    row_nest: LoopNest,
}

/// A sheet, and what its kernels are specialised on.
pub(super) struct Tiling {
    pub sheet: Sheet,
    across: bool,
    width: usize,
    /// The most loops that the columns and the rows may have.
    ranks: [usize; 2],
}

impl Tiling {
    /// The first `moved` layouts are accessed. Planes become columns only if that leaves `least_rows`.
    pub fn new(groups: &Groups, element_size: usize, moved: usize, aligned: bool, least_rows: usize) -> Self {
        let (mut columns, mut rows) = (groups.firsts.axes().to_vec(), groups.members.axes().to_vec());
        let width_along = |along: &[Axis<3>], others: &[Axis<3>]| {
            let dense = along[0].strides[..moved].iter().all(|&stride| stride == 1);
            let steps = along[1..].iter().chain(others).filter(|axis| axis.len > 1);
            let steps = steps.flat_map(|axis| axis.strides[..moved].iter().copied());
            vector_width(aligned && dense, element_size, steps.chain([along[0].len]))
        };
        let (mut across, mut spread, plane) = (groups.across, 1, rows[0]);
        let plane_bytes = plane.len * element_size;
        if !across
            && (plane.strides, columns[0].strides) == ([1; 3], [plane.len; 3])
            && (plane_bytes < SMALL_PLANE_BYTES || !plane_bytes.is_multiple_of(VECTOR_BYTES))
            && plane_bytes < 1 << 30
            && groups.members.elements() / plane.len >= least_rows
        {
            columns[0] = Axis { len: columns[0].len * plane.len, ..plane };
            rows.remove(0);
            (across, spread) = (true, plane.len);
        }
        let (along, others) = if across { (&mut columns, &rows) } else { (&mut rows, &columns) };
        let width = width_along(along, others);
        along[0] = Axis { len: along[0].len / width, strides: along[0].strides.map(|stride| stride * width) };

        let [column_count, row_count] =
            [&columns, &rows].map(|axes| axes.iter().map(|axis| axis.len).product::<usize>());
        let least_breadth = if across { column_count.next_power_of_two().min(BREADTH) } else { 1 };
        let breadth = least_breadth.max(THREADS / row_count.div_ceil(BATCH).next_power_of_two());
        let sheet = Sheet {
            columns: column_count,
            rows: row_count,
            tiles: Divisor::new(column_count.div_ceil(breadth)),
            breadth_bits: breadth.ilog2(),
            spread: Divisor::new(spread),
            column_nest: LoopNest::new(&columns),
            row_nest: LoopNest::new(&rows),
            ..Sheet::zeroed()
        };
        let ranks = [&columns, &rows].map(|axes| compiled_rank(axes.len()));
        Self { sheet, across, width, ranks }.with_steps(BATCH)
    }

    /// `steps` is a multiple of [`BATCH`].
    pub fn with_steps(mut self, steps: usize) -> Self {
        let depth = THREADS >> self.sheet.breadth_bits;
        (self.sheet.steps, self.sheet.splits) = (steps as u32, self.sheet.rows.div_ceil(depth * steps));
        self
    }

    pub fn blocks(&self) -> usize {
        self.sheet.tiles.value() * self.sheet.splits
    }

    /// The columns that one access covers.
    fn lanes(&self) -> usize {
        if self.across { self.width } else { 1 }
    }

    /// The most groups that one block meets.
    pub fn groups_in_a_block(&self) -> usize {
        ((self.lanes() << self.sheet.breadth_bits) - 1).div_ceil(self.sheet.spread.value()) + 1
    }

    pub fn specialise(&self, source: Source, data_type: DataType, compute_type: DataType) -> Specialisation {
        source
            .with_threads(THREADS)
            .define("Stored", data_type)
            .define("Compute", compute_type)
            .define("ACROSS", self.across)
            .define("WIDTH", self.width)
            .define("BATCH", BATCH)
            .define("COLUMN_RANK", self.ranks[0])
            .define("ROW_RANK", self.ranks[1])
    }
}

/// A buffer whose float type is a run-time value, or nothing if the address is 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Floats {
    address: usize,
    /// Its place in [`DataType::FLOATS`].
    kind: usize,
}

impl Floats {
    pub fn new(buffer: Input, data_type: DataType) -> Self {
        Self { address: buffer.address(), kind: DataType::FLOATS.iter().position(|&one| one == data_type).unwrap_or(0) }
    }
}
