//! Copies of long rows with unaligned starts, as a slice or an odd leading dimension makes them.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Axis, VECTOR_BYTES};

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{LoopNest, bits_type, vector_width};

pub const SHIFTED_ROWS: Solver<Gpu, Contiguous> = Solver::exact("gpu-copy-shifted-rows", plan);

const SOURCE: Source = Source::new("shifted_rows", "copy/shifted_rows.hip");
const THREADS: usize = 256;
const UNROLL: usize = 2;
const MIN_ROW_BYTES: usize = 256;

twin! {
    struct Params {
        y: usize,
        x: usize,
        nest: LoopNest,
        vectors: usize,
        row_len: usize,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let (mut axes, size) = (task.walk.axes().to_vec(), task.element_size);
    let row_len = axes[0].len;
    ensure!(axes[0].strides == [1, 1], Unsupported, "the rows are strided");
    ensure!(row_len * size >= MIN_ROW_BYTES, Unsupported, "the rows are short");
    let width = vector_width(task.aligned, size, axes[1..].iter().flat_map(|axis| axis.strides));
    ensure!(width * size < 8, Unsupported, "the rows are aligned");

    axes[0] = Axis { len: (row_len * size).div_ceil(VECTOR_BYTES) + 1, strides: [0; 2] };
    let vectors = axes.iter().map(|axis| axis.len).product();
    let params = Params { y: 0, x: 0, nest: LoopNest::new(&axes), vectors, row_len };
    let kernel = gpu.kernel(SOURCE.with_threads(THREADS).alias("T", bits_type(size)).constant("UNROLL", UNROLL))?;
    let blocks = vectors.div_ceil(THREADS * UNROLL);
    Ok(Box::new(move |stream, args| {
        kernel.launch(stream, blocks, &Params { y: args.y.address(), x: args.x.address(), ..params })
    }))
}
