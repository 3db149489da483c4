//! Row softmax, and the row mean of global pooling. A row is the elements that are normalised together.

use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::softmax::{Function, Softmax, SoftmaxArgs};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::{Axis, DataType, VECTOR_BYTES, Walk};
use bytemuck::Zeroable;

use self::Method::{Online, Registers, Staged};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, LoopNest, compiled_rank, vector_width};

pub(super) const SOFTMAX: Solver<Gpu, Softmax> = Solver::exact("gpu-softmax", |gpu, task| {
    let &Softmax { function, data_type, row: columns, rows, .. } = &task.problem;
    let interleaved = task.rows_interleave();
    Rows { function: Some(function), data_type, columns, rows, interleaved }.plan(gpu, task.aligned)
});

const SOURCE: Source = Source::new("softmax", "softmax/softmax.hip");
const THREADS: usize = 256;
const MAX_THREADS: usize = 1024;

/// The bytes that a thread should keep in flight, and that a row's threads should cover with one access.
const BYTES_IN_FLIGHT: usize = 64;

/// About the threads that fill a GPU.
const GPU_THREADS: usize = 1 << 17;

/// Shorter rows gain too little from full vectors to pay for peeling.
const MIN_PEELED_LEN: usize = 128;

/// Bounds the rounding error: each chunk is added to a running sum, which the online softmax also rescales.
const MAX_CHUNKS_PER_SPLIT: usize = MAX_F32_TERMS / 4;

/// The kernel's `Phase`.
const UNSPLIT: u64 = 0;
const WRITE_PARTIALS: u64 = 1;
const MERGE_PARTIALS: u64 = 2;

twin! {
    struct Params {
        output: usize,
        inputs: [usize; 2],
        partials: usize,
        alpha: f64,
        beta: f64,
        phase: u64,
        blocks: usize,
        rows: usize,
        row_len: usize,
        vectors: usize,
        chunks_per_split: usize,
        splits: Divisor,
        row_nest: LoopNest,
        column_nest: LoopNest,
    }
}

/// `rows` steps from row to row and `columns` along one, in the output and the two inputs.
pub(super) struct Rows {
    /// `None` gives each row one output, its mean.
    pub function: Option<Function>,
    pub data_type: DataType,
    pub columns: Walk<3>,
    pub rows: Walk<3>,
    /// Whether neighbours in memory belong to different rows.
    pub interleaved: bool,
}

/// Where a row is kept, as `softmax.hip` explains.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    Registers,
    Staged,
    Online,
}

/// A method, and the kernel's `THREADS`, `ROW_THREADS`, `WIDTH` and `VECTORS`.
type Tiling = (Method, [usize; 4]);

impl Rows {
    fn inputs(&self) -> usize {
        self.function.map_or(1, Function::input_count)
    }

    /// The layouts that have an element in every column.
    fn full_layouts(&self) -> std::ops::Range<usize> {
        usize::from(self.function.is_none())..3
    }

    fn vector_width(&self, aligned: bool) -> usize {
        let (along, across) = if self.interleaved { (&self.rows, &self.columns) } else { (&self.columns, &self.rows) };
        let (layouts, run) = (if self.interleaved { 0..3 } else { self.full_layouts() }, along.axes()[0]);
        let others = along.axes()[1..].iter().chain(across.axes()).filter(|axis| axis.len > 1);
        let steps = others.flat_map(|axis| layouts.clone().map(|which| axis.strides[which]));
        let is_dense = layouts.clone().all(|which| run.strides[which] == 1);
        vector_width(aligned && is_dense, self.data_type.size(), steps.chain([run.len]))
    }

    fn rows_are_dense(&self) -> bool {
        matches!(self.columns.axes(), [run] if self.full_layouts().all(|which| run.strides[which] == 1))
    }

    fn rows_are_packed(&self) -> bool {
        let len = self.columns.elements();
        let pitches = [self.function.map_or(1, |_| len), len, len];
        self.rows_are_dense() && matches!(self.rows.axes(), [axis] if axis.strides == pitches)
    }

    /// The elements that a thread can hold within the 64 registers that the largest block leaves it.
    fn capacity(&self) -> usize {
        let elements = 128 / self.data_type.accumulator().size() / self.inputs();
        // Strided elements also cost registers for their offsets.
        if self.interleaved || self.rows_are_dense() { elements } else { elements / 4 }
    }

    /// A thread's elements of a staged tile. A mean keeps nothing in registers, and so can take more.
    fn staged_elements(&self) -> usize {
        let elements = BYTES_IN_FLIGHT / self.data_type.size();
        if self.function.is_some() { elements.min(self.capacity()) } else { 2 * elements }
    }

    /// The flag says whether rows are peeled.
    fn tiling(&self, aligned: bool) -> (Tiling, bool) {
        let (len, width) = (self.columns.elements(), self.vector_width(aligned));
        let (full, staged_elements) = (VECTOR_BYTES / self.data_type.size(), self.staged_elements());
        let is_ragged = aligned && width < full && self.rows_are_dense();
        // At least 8 rows per block, so that its tile is a whole number of vectors.
        if is_ragged && self.rows_are_packed() && len <= staged_elements * THREADS / 8 {
            let row_threads = len.div_ceil(staged_elements).next_power_of_two();
            return ((Staged, [THREADS, row_threads, 1, rounded_count(len.div_ceil(row_threads))]), false);
        }
        if self.interleaved {
            let tiling = if self.function.is_some() { self.tile_interleaved(width) } else { self.tile_means(width) };
            return (tiling, false);
        }
        let peeled = is_ragged && len >= MIN_PEELED_LEN && self.full_layouts().all(|at| self.rows.coincide(at, 1));
        (self.tile_rows(if peeled { full } else { width.min(self.capacity()) }, peeled), peeled)
    }

    fn tile_rows(&self, width: usize, peeled: bool) -> Tiling {
        let (vectors, max_vectors) = (self.columns.elements() / width, self.capacity() / width);
        let in_flight = BYTES_IN_FLIGHT / (width * self.data_type.size());
        let preferred = vectors.div_ceil(in_flight).min(THREADS).max(vectors.min(in_flight));
        let needed = vectors.div_ceil(max_vectors).max(if peeled { 2 * width } else { 1 });
        let row_threads = preferred.max(needed).next_power_of_two();
        if row_threads > MAX_THREADS {
            // The largest block: with fewer rows in progress, more of each stays in L2 for the second read.
            return (Online, [MAX_THREADS, MAX_THREADS, width, max_vectors.min(in_flight)]);
        }
        (Registers, [row_threads.max(THREADS), row_threads, width, rounded_count(vectors.div_ceil(row_threads))])
    }

    fn tile_interleaved(&self, widest: usize) -> Tiling {
        let (columns, size) = (self.columns.elements(), self.data_type.size());
        // Narrower vectors let a thread hold more of each row, so that fewer threads must share one.
        let width = widest.min((self.capacity() / columns.next_power_of_two()).max(4 / size).max(1));
        let (max_vectors, sector_threads) = (self.capacity() / width, 32 / (width * size));
        let row_threads = columns.div_ceil(max_vectors).next_power_of_two();
        if row_threads * sector_threads > MAX_THREADS {
            let (threads, rows) = (MAX_THREADS / 2, (self.rows.elements() / width).next_power_of_two().min(32));
            return (Online, [threads, threads / rows, width, max_vectors]);
        }
        let threads = (4 * row_threads * sector_threads).clamp(THREADS, MAX_THREADS);
        (Registers, [threads, row_threads, width, rounded_count(columns.div_ceil(row_threads))])
    }

    /// Interleaved means are read once anyway, so they keep full vectors and share a row only to fill the GPU.
    fn tile_means(&self, width: usize) -> Tiling {
        let (len, rows, vectors) = (self.columns.elements(), self.rows.elements() / width, 8);
        let row_threads = (GPU_THREADS / rows).clamp(1, len.div_ceil(vectors).min(THREADS / 8)).next_power_of_two();
        (if len > row_threads * vectors { Online } else { Registers }, [THREADS, row_threads, width, vectors])
    }

    pub fn plan(&self, gpu: &'static Gpu, aligned: bool) -> Result<Plan<Softmax>> {
        let ((method, [threads, row_threads, width, thread_vectors]), peeled) = self.tiling(aligned);
        let (staged, interleaved) = (method == Staged, self.interleaved && method != Staged);
        let in_vectors = |walk: &Walk<3>, width: usize| {
            let mut axes = walk.axes().to_vec();
            axes[0] = Axis { len: axes[0].len / width, strides: axes[0].strides.map(|stride| stride * width) };
            (LoopNest::new(&axes), walk.elements() / width)
        };
        let vector_rows = if interleaved { width } else { 1 };
        let (row_nest, rows) = in_vectors(&self.rows, vector_rows);
        let (column_nest, vectors) = in_vectors(&self.columns, width / vector_rows);
        let iterations = if staged { (self.staged_elements() / 2 / thread_vectors).max(1) } else { 1 };
        let tiles = rows.div_ceil(threads / row_threads * iterations);
        let chunks = vectors.div_ceil(row_threads * thread_vectors);
        let chunks_per_split = chunks.div_ceil((4 * gpu.sm_count() / tiles).max(1)).min(MAX_CHUNKS_PER_SPLIT);
        let splits = chunks.div_ceil(chunks_per_split);

        let spec = SOURCE
            .with_threads(threads)
            .constant("OP", self.function.map_or("SoftmaxOp::Mean".into(), |op| format!("SoftmaxOp::{op:?}")))
            .alias("T", self.data_type)
            .alias("Compute", self.data_type.accumulator())
            .constant("ROW_THREADS", row_threads)
            .constant("WIDTH", width)
            .constant("VECTORS", thread_vectors)
            .constant("ITERATIONS", iterations)
            .constant("INTERLEAVED", interleaved)
            .constant("STAGED", staged)
            .constant("PEELED", peeled)
            .constant("ONLINE", method == Online)
            .constant("DENSE", self.rows_are_dense() && !interleaved)
            .constant("COLUMN_RANK", compiled_rank(self.columns.axes().len()))
            .constant("ROW_RANK", compiled_rank(self.rows.axes().len()));
        let stats_bytes = 2 * self.data_type.accumulator().size();
        let partial_bytes = if splits > 1 { self.rows.elements() * splits * stats_bytes } else { 0 };
        let (kernel, blocks, divisor) = (gpu.kernel(spec)?, tiles * splits, Divisor::new(splits));
        let row_len = self.columns.elements();
        let sizes = Params { blocks, rows, row_len, vectors, chunks_per_split, splits: divisor, ..Params::zeroed() };
        let params = Params { row_nest, column_nest, ..sizes };
        let phases: &[u64] = if splits > 1 { &[WRITE_PARTIALS, MERGE_PARTIALS] } else { &[UNSPLIT] };
        Ok(Box::new(move |stream, &SoftmaxArgs { inputs, output, alpha, beta }| {
            gpu.scratch(stream, [partial_bytes], |[partials]| {
                let (output, inputs) = (output.address(), inputs.map(|input| input.address()));
                let params = Params { output, inputs, partials: partials.address(), alpha, beta, ..params };
                phases.iter().try_for_each(|&phase| kernel.launch(stream, blocks, &Params { phase, ..params }))
            })
        }))
    }
}

/// Rounds up to one of a few values, since each costs a compile.
fn rounded_count(count: usize) -> usize {
    if count <= 4 { count.next_power_of_two() } else { count.next_multiple_of(4) }
}
