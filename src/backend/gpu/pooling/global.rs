//! The average of whole images, which is a mean over sets, and its gradient, which is a broadcast.

use bytemuck::{Pod, Zeroable};

use crate::backend::gpu::Gpu;
use crate::backend::gpu::elementwise::{self, Formula, Sweep};
use crate::backend::gpu::kernel::{Source, kernel_source};
use crate::backend::gpu::nest::{Divisor, vector_width};
use crate::backend::gpu::sets::Sets;
use crate::ensure;
use crate::error::Result;
use crate::ops::pooling::{Extent, Mode, Pooling};
use crate::ops::softmax::SoftmaxArgs;
use crate::solver::{Plan, Solver, Task};
use crate::tensor::{Axis, Walk};

pub const GLOBAL_AVERAGE: Solver<Gpu, Pooling> = Solver::exact("gpu-pooling-global", |gpu, task| {
    ensure!(task.mode != Mode::Max, Unsupported, "it is not an average");
    ensure!(task.extents.iter().all(Extent::is_whole), Unsupported, "the window is not the whole image");
    let plane = task.extents.iter().map(|extent| extent.image).product();
    match task.backward {
        false => plan_mean(gpu, task),
        true if task.image.is_packed() && task.pooled.is_packed() && plane > 1 => plan_spread(gpu, task, plane),
        true => plan_broadcast(gpu, task, plane),
    }
});

const SPREAD: Source = kernel_source!("pooling_spread", "blend", "pooling_spread");
const THREADS: usize = 256;
const PIECES: usize = 4;

/// One dimension of the image and of the pooled tensor, whose spatial strides are 0.
fn axis(problem: &Pooling, dim: usize) -> Axis<2> {
    Axis {
        len: problem.image.lens()[dim],
        strides: [&problem.image, &problem.pooled].map(|layout| layout.strides()[dim]),
    }
}

fn plan_mean(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    let [sets, members] = [0..2, 2..5].map(|dims| {
        let axes = dims.map(|dim| axis(task, dim));
        Walk::from_axes(axes.map(|Axis { len, strides: [x, y] }| Axis { len, strides: [y, x, x] }))
    });
    let columns = task.has_dense_channels();
    let launcher =
        Sets { function: None, data_type: task.data_type, members, sets, columns }.plan(gpu, task.aligned)?;
    Ok(Box::new(move |stream, args| {
        launcher.launch(
            stream,
            &SoftmaxArgs { inputs: [args.input; 2], output: args.output, alpha: args.alpha, beta: args.beta },
        )
    }))
}

fn plan_broadcast(gpu: &'static Gpu, task: &Task<Pooling>, plane: usize) -> Result<Plan<Pooling>> {
    let formula = Formula::numeric("Convert", 1, [task.data_type, task.data_type, task.data_type.accumulator()]);
    let sweep = Sweep::new(gpu, &formula, Walk::from_axes((0..5).map(|dim| axis(task, dim))).axes(), task.aligned)?;
    Ok(Box::new(move |stream, args| {
        let (addresses, alpha) = ([args.output.address(), args.input.address(), 0, 0], args.alpha / plane as f64);
        sweep.launch(
            stream,
            &elementwise::Params { addresses, alpha: alpha.into(), beta: args.beta.into(), ..sweep.params },
        )
    }))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SpreadParams {
    /// `dy`, then `dx`.
    addresses: [usize; 2],
    scalars: [f64; 2],
    vectors: usize,
    plane: Divisor,
}

fn plan_spread(gpu: &'static Gpu, task: &Task<Pooling>, plane: usize) -> Result<Plan<Pooling>> {
    let width = vector_width(task.aligned, task.data_type.size(), [task.image.elements(), 1 << plane.ilog2()]);
    let member =
        SPREAD.with_threads(THREADS).define("T", task.data_type).define("Compute", task.data_type.accumulator());
    let kernel = gpu.kernel(member.define("WIDTH", width).define("PIECES", PIECES))?;
    let (vectors, divisor) = (task.image.elements() / width, Divisor::new(plane));
    Ok(Box::new(move |stream, args| {
        let (addresses, scalars) =
            ([args.input.address(), args.output.address()], [args.alpha / plane as f64, args.beta]);
        kernel.launch(
            stream,
            vectors.div_ceil(THREADS * PIECES),
            &SpreadParams { addresses, scalars, vectors, plane: divisor },
        )
    }))
}
