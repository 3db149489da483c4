//! How a product is cut into tasks and cache blocks.

use anyroc_core::tensor::DataType;

use super::cascade::Cascade;
use super::cost::{Machine, even_piece, pieces, shortlist};
use super::microkernel::TILE_ROWS;
use crate::convert::{Loop, axis};
use crate::pool;
use crate::simd::Real;

/// One operand of a [`Product`].
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub origin: usize,
    pub batch_stride: isize,
    pub strides: [usize; 2],
}

impl Operand {
    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// The loops that read a block of these sizes.
    pub fn loops(&self, lens: [usize; 2]) -> [Loop; 2] {
        [0, 1].map(|dim| axis(lens[dim], self.strides[dim], 0))
    }

    #[inline(always)]
    pub fn at(&self, matrix: usize, [first, second]: [usize; 2]) -> usize {
        let start = self.origin.wrapping_add_signed(matrix as isize * self.batch_stride);
        start + first * self.strides[0] + second * self.strides[1]
    }
}

/// `out[row][column] = Σ a[row][step] * b[column][step]` for each matrix of a batch. No size is 0.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub batch: usize,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub a: Operand,
    pub b: Operand,
    pub out: Operand,
    pub input: DataType,
    pub output: DataType,
}

impl Product {
    /// The same work with `a` and `b` exchanged.
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, a: self.b, b: self.a, out: self.out.transposed(), ..self }
    }
}

/// An f32 holds any sum of this many products of i8 values exactly.
pub const EXACT_I8_DEPTH: usize = 1024;

/// The rows of `a` that are staged or fetched together.
pub const BAND: usize = 8 * TILE_ROWS;

#[derive(Clone, Copy, Debug)]
pub struct Blocking {
    pub product: Product,
    /// Whether `product` is the transpose of the one asked for.
    pub swapped: bool,
    /// The most that one task takes of each size.
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// The steps that one pass over a task's output takes.
    pub chunk: usize,
    pub stages_a: bool,
    /// Whether a thread stages all of a task's `a`, and keeps it for the tasks beside that one.
    pub keeps_a: bool,
    pub packs_b: bool,
    /// Whether the microkernel writes the caller's output.
    pub direct: bool,
    pub threads: usize,
    pub cycles: f64,
}

impl Blocking {
    /// Those worth timing for arithmetic in `R`, the model's favourite first.
    pub fn shortlist<R: Real>(product: Product) -> Vec<Self> {
        let (real, machine, mut options) = (R::TYPE, Machine::of::<R>(), Vec::new());
        for (product, swapped) in [(product, false), (product.transposed(), true)] {
            let Product { rows, columns, depth, .. } = product;
            let small_output = (product.batch * rows).saturating_mul(columns) <= machine.cache / 4;
            let most_parts = if small_output && product.input != DataType::I8 { pool::threads() } else { 1 };
            for parts in [1, most_parts.div_ceil(4), most_parts, if most_parts > 2 { 2 * most_parts } else { 1 }] {
                for columns in pieces(columns, machine.cache / 128, machine.panel) {
                    for rows in pieces(rows, 4096, TILE_ROWS) {
                        options.extend(Self::new(
                            product,
                            swapped,
                            [rows, columns, depth.div_ceil(parts)],
                            real,
                            machine,
                        ));
                    }
                }
            }
        }
        shortlist(options, |option| option.cycles)
    }

    /// The tasks along the rows, columns and depth.
    pub fn counts(&self) -> [usize; 3] {
        let Product { rows, columns, depth, .. } = self.product;
        [rows.div_ceil(self.rows), columns.div_ceil(self.columns), depth.div_ceil(self.depth)]
    }

    fn new(product: Product, swapped: bool, task: [usize; 3], real: DataType, machine: Machine) -> Option<Self> {
        let (Product { a, b, out, .. }, [rows, columns, depth]) = (product, task);
        let native = product.input == real;
        let (a_in_rows, b_in_lines) = (a.strides[1] == 1 || depth == 1, b.strides[0] == 1 || columns == 1);
        let fits_nearest_cache = |stride: usize| stride.saturating_mul(depth) <= 256 * machine.line;
        // Lines of `b` that lie close together are as good as packed, unless very many rows pay for their alignment.
        // Narrow tiles gain more from a packed `b`, whose offsets they need not look up.
        let few_rows = rows <= if machine.panel > machine.line { 3 * BAND } else { BAND };
        let b_is_compact = (b.strides[1] <= 16 * machine.line && few_rows) || fits_nearest_cache(b.strides[1]);
        let packs_b = !native || !b_in_lines || (rows > 3 * TILE_ROWS && !b_is_compact);
        let a_is_compact = a.strides[1] <= 4 * machine.line || fits_nearest_cache(a.strides[1]);
        let stages_a = !native || (!a_in_rows && (columns > 8 * machine.line || !a_is_compact));
        let deepest = match () {
            // Each step is then a stream from memory, and the hardware follows only so many.
            () if !packs_b && columns > machine.panel && !b_is_compact => 12,
            () if (!packs_b && columns > machine.tile_lanes) || (!stages_a && !a_in_rows) => 128,
            () => (machine.cache * 2 / 5 / columns.next_multiple_of(machine.panel)).min(EXACT_I8_DEPTH),
        };
        let chunk = even_piece(depth, deepest, machine.line.min(deepest));
        let direct = product.output == real
            && (out.strides[1] == 1 || columns == 1)
            && depth == product.depth
            && !Cascade::new(chunk, 1).needs_totals(depth.div_ceil(chunk));
        if !direct && rows * columns > machine.cache / 2 {
            return None;
        }
        // Reading it back from the last cache is faster than turning it again, as long as all threads' copies fit.
        let keeps_a = stages_a
            && !a_in_rows
            && depth == product.depth
            && columns < product.columns
            && rows > BAND
            && rows * depth <= 8 * machine.cache / pool::threads().max(2);
        let mut blocking = Self {
            product,
            swapped,
            rows,
            columns,
            depth,
            chunk,
            stages_a,
            keeps_a,
            packs_b,
            direct,
            threads: 1,
            cycles: 0.0,
        };

        let [row_tasks, column_tasks, parts] = blocking.counts();
        let tasks = (product.batch * parts).saturating_mul(row_tasks * column_tasks);
        let passes = depth.div_ceil(chunk) as f64;
        let mut cycles = 100.0 + passes * machine.multiply(rows, columns, chunk);
        // Even without a copy, each operand has to reach the cache.
        let (fetch, stage) = (0.4 * machine.copy(rows * depth, false), machine.copy(rows * depth, !a_in_rows));
        let in_turn = |neighbours: usize| neighbours.min(tasks.div_ceil(pool::threads())) as f64;
        cycles += if keeps_a {
            fetch + stage / in_turn(column_tasks)
        } else if stages_a {
            stage
        } else {
            fetch
        };
        cycles += machine.copy(rows * columns, false) * 0.4 * passes;
        let reuses = if passes == 1.0 && !keeps_a { in_turn(row_tasks) } else { 1.0 };
        // Short lines that lie far apart come from memory one wait at a time.
        let is_scattered = b_in_lines && columns < product.columns && product.columns * depth > machine.cache;
        let waits = 1.0 + if is_scattered { 16.0 * machine.line as f64 / columns as f64 } else { 0.0 };
        cycles += waits * machine.copy(columns * depth, !b_in_lines) * if packs_b { 1.0 / reuses } else { 0.4 };
        if !direct {
            let writes = if product.input == DataType::I8 { passes } else { parts.min(2) as f64 };
            cycles += 2.5 * writes * machine.copy(rows * columns, out.strides[1] != 1);
        }
        (blocking.threads, blocking.cycles) = Machine::spread(tasks, cycles);
        Some(blocking)
    }
}
