//! Q, K, V and dO as TMA reads them: in place for a half type, and for f32 from a copy in three bf16 parts.

use anyroc_core::composite::{Composite, Run, Scratch};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::attention::{Attention, AttentionArgs, DO, K, V};
use anyroc_core::solver::{Stream, Task};
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use crate::attention::has_vector_rows;
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::runtime::tensor_map::{TensorMap, TiledTensor};
use crate::tile::Divisor;

const SPLIT: Source = Source::new("attention_split", "attention/hopper/split.hip");
const SPLIT_THREADS: usize = 256;

twin! {
    struct Params {
        from: usize,
        to: usize,
        strides: [usize; 4],
        heads: Divisor,
        rows: Divisor,
        row_vectors: Divisor,
        vectors: usize,
        size: usize,
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    /// Its place among the call's inputs.
    at: usize,
    tensor: TiledTensor,
    parts: Option<(Scratch, Kernel<Params>, Params)>,
}

impl Operand {
    pub fn new(gpu: &'static Gpu, task: &Task<Attention>, at: usize, composite: &mut Composite) -> Result<Self> {
        let (size, strides) = (task.head_sizes[usize::from(at == V || at == DO)], task.operands[at].strides);
        let [heads, rows] = if at == K || at == V { [task.key_heads(), task.keys] } else { [task.heads, task.queries] };
        let (is_split, lens) = (task.data_type == DataType::F32, [size, rows, heads, task.batch]);
        ensure!(is_split || has_vector_rows(task), Unsupported, "the rows are not whole, aligned vectors");
        let (pitch, batch) = (size.next_multiple_of(8), if is_split { 3 * task.batch } else { task.batch });
        let [to_row, to_head, to_batch] = match is_split {
            true => [1, rows, rows * heads].map(|count| count.saturating_mul(pitch)),
            false => [1, 2, 3].map(|dim| if lens[dim] == 1 { pitch } else { strides[3 - dim] }),
        };
        let is_addressable =
            (heads | batch) < 1 << 31 && [to_row, to_head, to_batch].iter().all(|to| (1..1 << 39).contains(to));
        ensure!(is_addressable, Unsupported, "a tensor is broadcast, or too large for TMA");
        let (lens, outermost) = ([size, rows, heads], Some([batch, to_batch]));
        let tensor =
            TiledTensor { data_type: DataType::Bf16, lens, strides: [to_row, to_head], outermost, box_rows: 0 };
        let mut parts = None;
        if is_split {
            let kernel = gpu.kernel(SPLIT.with_threads(SPLIT_THREADS).constant("VECTORS", has_vector_rows(task)))?;
            let bytes = task.batch.saturating_mul(2 * to_batch);
            let [heads, rows, row_vectors] = [heads, rows, size.div_ceil(8)].map(Divisor::new);
            let params =
                Params { from: 0, to: 0, strides, heads, rows, row_vectors, vectors: bytes / VECTOR_BYTES, size };
            parts = Some((composite.scratch(bytes.saturating_mul(3)), kernel, params));
        }
        Ok(Self { at, tensor, parts })
    }

    /// Queues the copy, if it has one.
    pub fn split(&self, run: &Run, stream: Stream, args: &AttentionArgs) -> Result<()> {
        let Some((scratch, kernel, params)) = self.parts else { return Ok(()) };
        let params = Params { from: args.inputs[self.at].address(), to: run.buffer(scratch).address(), ..params };
        kernel.launch(stream, params.vectors.div_ceil(SPLIT_THREADS), &params)
    }

    pub fn map(&self, gpu: &Gpu, run: &Run, args: &AttentionArgs, box_rows: usize) -> Result<TensorMap> {
        let buffer = self.parts.map_or(args.inputs[self.at], |(scratch, ..)| *run.buffer(scratch));
        gpu.tensor_map(&TiledTensor { box_rows, ..self.tensor }, buffer)
    }
}
