//! Global average pooling. Forward it is the softmax kernel's row mean, and backward a broadcast.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Extent, Mode, Pooling};
use anyroc_core::ops::softmax::SoftmaxArgs;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Axis, Walk};

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::softmax::Rows;
use crate::tile::{Divisor, vector_width};

pub const GLOBAL_AVERAGE: Solver<Gpu, Pooling> = Solver::exact("gpu-pooling-global", |gpu, task| {
    ensure!(task.mode != Mode::Max, Unsupported, "it is not an average");
    ensure!(task.extents.iter().all(Extent::is_whole), Unsupported, "the window is not the whole image");
    if task.backward { plan_backward(gpu, task) } else { plan_forward(gpu, task) }
});

const BACKWARD: Source = Source::new("pooling_global_backward", "pooling/global_backward.hip");
const THREADS: usize = 256;
const UNROLL: usize = 4;

fn plan_forward(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    let (x, y) = (&task.image, &task.pooled);
    // A walk is ordered by its first layout, which within a row must be `x`.
    let [rows, columns] = [(0..2, y), (2..5, x)].map(|(dims, first)| {
        Walk::from_axes(dims.map(|dim| Axis { len: x.lens()[dim], strides: [first, x, x].map(|at| at.strides()[dim]) }))
    });
    let (data_type, interleaved) = (task.data_type, task.has_dense_channels());
    let mean = Rows { function: None, data_type, columns, rows, interleaved }.plan(gpu, task.aligned)?;
    Ok(Box::new(move |stream, args| {
        mean(stream, &SoftmaxArgs { inputs: [args.input; 2], output: args.output, alpha: args.alpha, beta: args.beta })
    }))
}

twin! {
    struct Params {
        dy: usize,
        dx: usize,
        alpha: f64,
        beta: f64,
        vectors: usize,
        plane: Divisor,
        pixel_vectors: Divisor,
    }
}

fn plan_backward(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    let (dx, channels, plane) = (&task.image, task.image.lens()[1], task.image.elements() / task.pooled.elements());
    let channels_last = dx.is_channels_last() && channels > 1;
    ensure!(task.pooled.is_packed() && (channels_last || dx.is_packed()), Unsupported, "the tensors are not packed");
    let steps = if channels_last { [channels; 2] } else { [dx.elements(), 1 << plane.ilog2()] };
    let width = vector_width(task.aligned, task.data_type.size(), steps);
    let spec = BACKWARD.with_threads(THREADS).alias("T", task.data_type).alias("Compute", task.data_type.accumulator());
    let spec = spec.constant("WIDTH", width).constant("UNROLL", UNROLL).constant("CHANNELS_LAST", channels_last);
    let kernel = gpu.kernel(spec)?;
    let (vectors, [divisor, pixel_vectors]) = (dx.elements() / width, [plane, channels / width].map(Divisor::new));
    Ok(Box::new(move |stream, args| {
        let (dy, dx, alpha) = (args.input.address(), args.output.address(), args.alpha / plane as f64);
        let params = Params { dy, dx, alpha, beta: args.beta, vectors, plane: divisor, pixel_vectors };
        kernel.launch(stream, vectors.div_ceil(THREADS * UNROLL), &params)
    }))
}
