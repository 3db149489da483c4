//! The tiles that a block of `streaming.hip` can have, and their place in shared memory.

use anyroc_core::ensure;
use anyroc_core::error::Result;

use crate::contraction::{A, B, Contraction, D, Loop, mma};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;
use crate::tile::runs::Strided;

pub const MAX_WARPS: usize = 8;

/// What a warp takes of K at a time.
pub const SLICE: usize = 16;

/// The most that a tile's inputs may take of shared memory.
const MAX_STAGE_BYTES: usize = 96 << 10;

/// A GEMM as the kernel sees it. Arrays are over A, B and D.
pub struct Problem<'a> {
    pub gpu: &'a Gpu,
    pub op: &'a Contraction,
    /// Whether A and B are K-major, and D is row-major.
    pub is_transposed: [bool; 3],
    pub matrices: [Strided; 3],
    /// How many elements a lane reads at a time.
    pub widths: [usize; 3],
    /// How many runs lie from one batch entry to the next, if that is a whole number.
    pub entry_runs: [Option<usize>; 3],
}

/// A block's tile. A task is one warp's tile.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// A task's 16 rows and 8 columns.
    pub frags: [usize; 2],
    /// Along M, N and the batch.
    pub tasks: [usize; 3],
    /// The warps that share the tasks, and those that share each one's K.
    pub owners: usize,
    pub k_warps: usize,
    pub tile_k: usize,
}

impl Shape {
    pub fn tile_m(&self) -> usize {
        16 * self.frags[0] * self.tasks[0]
    }

    pub fn tile_n(&self) -> usize {
        8 * self.frags[1] * self.tasks[1]
    }

    pub fn warps(&self) -> usize {
        self.owners * self.k_warps
    }

    /// How many tasks a warp takes in turn.
    pub fn passes(&self) -> usize {
        self.tasks.iter().product::<usize>().div_ceil(self.owners)
    }
}

/// The powers of two up to `max`, and `all` if it is within that.
fn counts(all: usize, max: usize) -> impl Iterator<Item = usize> + Clone {
    (1..=all.min(max)).filter(move |&count| count.is_power_of_two() || count == all)
}

impl<'a> Problem<'a> {
    pub fn new(gpu: &'a Gpu, op: &'a Contraction) -> Result<Self> {
        mma::check(gpu, op)?;
        ensure!(op.types.input.size() == 2 || gpu.has_fast_f64(), Unsupported, "f32 needs fast f64 tensor cores");
        ensure!(op.k.size() > 0 && op.aux.is_none(), Unsupported, "k is 0, or there is an auxiliary matrix");
        let (m, n, k) = (op.m.channel, op.n, op.k.channel);
        let is_unit = |each: Loop, operand: usize| each.len == 1 || each.strides[operand] == 1;
        let pairs = [(A, m, k), (B, n, k), (D, m, n)];
        let is_dense =
            pairs.iter().all(|&(operand, first, second)| is_unit(first, operand) || is_unit(second, operand));
        ensure!(is_dense, Unsupported, "a matrix has no unit stride");
        let is_transposed = pairs.map(|(operand, first, second)| {
            !is_unit(first, operand) || (second.len > 1 && second.strides[operand] == 1 && first.len == 1)
        });
        let (mut entry_runs, mut widths) = ([None; 3], [1; 3]);
        let matrices = [0, 1, 2].map(|at| {
            let (operand, first, second) = pairs[at];
            let (inner, outer) = if is_transposed[at] { (second, first) } else { (first, second) };
            let size = if operand == D { op.types.output.size() } else { op.types.input.size() };
            let [stride, batch_stride] =
                [outer, op.batch].map(|each| each.strides[operand] * isize::from(each.len > 1));
            let runs_on = outer.len > 1 && stride > 0 && batch_stride == stride * outer.len as isize;
            entry_runs[at] = if batch_stride == 0 { Some(0) } else { runs_on.then_some(outer.len) };
            let starts = [stride, batch_stride, op.origins[operand]];
            let is_aligned = op.aligned && starts.iter().all(|start| start * size as isize % 16 == 0);
            let uses_ldmatrix = is_aligned && size == 2 && operand != D;
            let has_pairs = size == 2 && is_transposed[at] && op.aligned && starts.iter().all(|start| start % 2 == 0);
            widths[at] = if uses_ldmatrix { 8 } else { 1 + usize::from(has_pairs) };
            // Otherwise eight lanes lie along the first dimension, and four along the second.
            let step = if size == 4 && operand != D { 1 } else { 2 };
            let place = |lane: usize, pitch| match (uses_ldmatrix, is_transposed[at]) {
                (true, _) => lane * pitch,
                (false, true) => lane / 4 * pitch + lane % 4 * step,
                (false, false) => lane % 4 * step * pitch + lane / 4,
            };
            let access_bytes = if uses_ldmatrix { 16 } else { size };
            let mut matrix = Strided::new(size, [inner.len, stride as usize], is_aligned, access_bytes, place);
            matrix.is_written = operand == D;
            matrix
        });
        Ok(Self { gpu, op, is_transposed, matrices, widths, entry_runs })
    }

    pub fn is_f32(&self) -> bool {
        self.op.types.input.size() == 4
    }

    pub fn uses_ldmatrix(&self, operand: usize) -> bool {
        self.widths[operand] == 8
    }

    /// How many blocks of the most warps the registers must allow.
    pub fn min_blocks(&self, [m_frags, n_frags]: [usize; 2]) -> usize {
        if m_frags * n_frags <= if self.is_f32() { 2 } else { 4 } { 3 } else { 2 }
    }

    /// The length and the number of the runs in a tile of one matrix, given the tile's M, N and K.
    fn runs(&self, matrix: usize, [m, n, k]: [usize; 3], entries: usize) -> [usize; 2] {
        let [first, second] = [[m, k], [n, k], [m, n]][matrix];
        let [len, count] = if self.is_transposed[matrix] { [second, first] } else { [first, second] };
        [len, count + (entries - 1) * self.entry_runs[matrix].unwrap_or(0)]
    }

    /// The runs that move.
    pub fn tile_of(&self, matrix: usize, shape: &Shape) -> [usize; 2] {
        let op = self.op;
        let sizes = [shape.tile_m().min(op.m.size()), shape.tile_n().min(op.n.len), shape.tile_k.min(op.k.size())];
        self.runs(matrix, sizes, shape.tasks[2])
    }

    /// Warps read whole fragments of A and B, and `ldmatrix` reads 16 columns at a time.
    pub fn bytes(&self, matrix: usize, shape: &Shape) -> usize {
        let tile_n = shape.tile_n() + 8 * (shape.frags[1] % 2) * usize::from(self.uses_ldmatrix(B));
        let read = self.runs(matrix, [shape.tile_m(), tile_n, shape.tile_k], shape.tasks[2]);
        let moved = self.tile_of(matrix, shape);
        self.matrices[matrix].bytes(moved[0], if matrix == 2 { moved } else { read })
    }

    fn frags(&self) -> Vec<[usize; 2]> {
        let (m, n) = (self.op.m.size(), self.op.n.len);
        let n_frags = if n <= 96 { n.div_ceil(8 * n.div_ceil(32)) } else { 4 };
        let is_useful = |&m_frags: &usize| match m_frags {
            1 => m <= 16 || m.div_ceil(16) == 3,
            2 => m > 16,
            _ => m > 32 && (!self.is_f32() || n_frags <= 2),
        };
        Vec::from_iter([1, 2, 4].into_iter().filter(is_useful).map(|m_frags| [m_frags, n_frags]))
    }

    pub fn shapes(&self) -> Vec<Shape> {
        let (op, k) = (self.op, self.op.k.size());
        let all_k = k.next_multiple_of(if self.is_f32() { 4 } else { SLICE });
        let mut shapes = Vec::new();
        for frags in self.frags() {
            let needed = [op.m.size().div_ceil(16 * frags[0]), op.n.len.div_ceil(8 * frags[1])];
            for [m, n] in counts(needed[0], 32).flat_map(|m| counts(needed[1], 8).map(move |n| [m, n])) {
                let is_whole = [m, n] == needed;
                let max_entries = if is_whole && self.entry_runs.iter().all(Option::is_some) { 64 } else { 1 };
                for tasks in counts(op.batch.len, max_entries).map(|entries| [m, n, entries]) {
                    let count = tasks.iter().product::<usize>();
                    let mut add =
                        |owners, k_warps, tile_k| shapes.push(Shape { frags, tasks, owners, k_warps, tile_k });
                    // Warps take turns at tasks only if the tile has all of K.
                    for owners in [MAX_WARPS / 2, MAX_WARPS].into_iter().filter(|&owners| count > owners) {
                        add(owners, 1, all_k);
                    }
                    for k_warps in counts(k.div_ceil(SLICE), MAX_WARPS / count).filter(|warps| warps.is_power_of_two())
                    {
                        // Small blocks are for matrices that have no more tasks than that.
                        if count * k_warps >= MAX_WARPS / 2 || is_whole {
                            let slices = counts(k.div_ceil(SLICE * k_warps), 8);
                            let lens = slices.map(|slices| all_k.min(SLICE * slices * k_warps));
                            lens.filter(|&len| len == all_k || tasks[2] == 1).for_each(|len| add(count, k_warps, len));
                        }
                    }
                }
            }
        }
        let size = op.types.input.size();
        shapes.retain(|shape| {
            let rows = shape.tile_m().min(op.m.size()) + shape.tile_n().min(op.n.len);
            rows * shape.tile_k * size <= MAX_STAGE_BYTES && shape.tile_k <= op.max_k(TENSOR_CORE_TERMS)
        });
        shapes
    }
}
