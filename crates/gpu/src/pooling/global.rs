//! The average of whole images, which is a mean over sets, and its gradient, which is a broadcast.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Extent, Mode, Pooling};
use anyroc_core::ops::softmax::SoftmaxArgs;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Axis, Walk};
use bytemuck::{Pod, Zeroable};

use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::softmax::Sets;
use crate::tile::{Divisor, vector_width};

pub const GLOBAL_AVERAGE: Solver<Gpu, Pooling> = Solver::exact("gpu-pooling-global", |gpu, task| {
    ensure!(task.mode != Mode::Max, Unsupported, "it is not an average");
    ensure!(task.extents.iter().all(Extent::is_whole), Unsupported, "the window is not the whole image");
    if task.backward { plan_spread(gpu, task) } else { plan_mean(gpu, task) }
});

const SPREAD: Source = Source::new("pooling_spread", "pooling/spread.hip");
const THREADS: usize = 256;
const PIECES: usize = 4;

fn plan_mean(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    let (x, y) = (&task.image, &task.pooled);
    // A walk is ordered by its first layout, which for the members must be `x`.
    let [sets, members] = [(0..2, y), (2..5, x)].map(|(dims, first)| {
        Walk::from_axes(dims.map(|dim| Axis { len: x.lens()[dim], strides: [first, x, x].map(|at| at.strides()[dim]) }))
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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SpreadParams {
    /// `dy`, then `dx`.
    addresses: [usize; 2],
    scalars: [f64; 2],
    vectors: usize,
    /// The positions of a plane, and the vectors of a pixel.
    divisors: [Divisor; 2],
}

impl crate::jit::source::Twin for SpreadParams {}

fn plan_spread(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    let (dx, channels, plane) = (&task.image, task.image.lens()[1], task.image.elements() / task.pooled.elements());
    let channels_last = dx.is_channels_last() && channels > 1;
    ensure!(task.pooled.is_packed() && (channels_last || dx.is_packed()), Unsupported, "the tensors are not packed");
    let steps = if channels_last { [channels; 2] } else { [dx.elements(), 1 << plane.ilog2()] };
    let width = vector_width(task.aligned, task.data_type.size(), steps);
    let member =
        SPREAD.with_threads(THREADS).define("T", task.data_type).define("Compute", task.data_type.accumulator());
    let kernel =
        gpu.kernel(member.define("WIDTH", width).define("PIECES", PIECES).define("CHANNELS_LAST", channels_last))?;
    let (vectors, divisors) = (dx.elements() / width, [plane, channels / width].map(Divisor::new));
    Ok(Box::new(move |stream, args| {
        let (addresses, scalars) =
            ([args.input.address(), args.output.address()], [args.alpha / plane as f64, args.beta]);
        kernel.launch(
            stream,
            vectors.div_ceil(THREADS * PIECES),
            &SpreadParams { addresses, scalars, vectors, divisors },
        )
    }))
}
