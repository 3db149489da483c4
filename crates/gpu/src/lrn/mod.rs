//! Local response normalisation.

use anyroc_core::error::Result;
use anyroc_core::ops::lrn::Lrn;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;
use bytemuck::{Pod, Zeroable};

use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::tile::{Divisor, vector_width};

pub(super) const LRN: Solver<Gpu, Lrn> = Solver::exact("gpu-lrn", plan);

const SOURCE: Source = Source::new("lrn", "lrn/lrn.hip");
const THREADS: usize = 256;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Dimension {
    len: Divisor,
    reach: [usize; 2],
    strides: [usize; 5],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    /// In the order of the strides.
    addresses: [usize; 5],
    /// Alpha, beta, the sum's weight, the scale's exponent, and k.
    numbers: [f64; 5],
    pieces: usize,
    dimensions: [Dimension; 5],
}

impl crate::jit::source::Twin for Params {}

fn plan(gpu: &'static Gpu, task: &Task<Lrn>) -> Result<Plan<Lrn>> {
    let [inner, outer @ ..] = task.dimensions;
    let is_dense = inner.reach == [0; 2] && inner.axis.strides == [1; 5];
    let steps = outer.iter().flat_map(|dimension| dimension.axis.strides).chain([inner.axis.len]);
    let width = vector_width(task.aligned && is_dense, task.data_type.size(), steps);
    let mut dimensions = task.dimensions.map(|at| Dimension {
        len: Divisor::new(at.axis.len),
        reach: at.reach,
        strides: at.axis.strides,
    });
    dimensions[0].len = Divisor::new(inner.axis.len / width);
    dimensions[0].strides = inner.axis.strides.map(|stride| stride * width);

    let member = SOURCE
        .with_threads(THREADS)
        .define("T", task.data_type)
        .define("Compute", if task.has_long_sums() { DataType::F64 } else { task.data_type.accumulator() })
        .define("BACKWARD", task.backward)
        .define("WIDTH", width)
        .define("RANK", task.dimensions.iter().filter(|dimension| dimension.axis.len > 1).count().max(1))
        .define("REACHING", (0..5).map(|dim| usize::from(dimensions[dim].reach != [0; 2]) << dim).sum::<usize>());
    let (kernel, problem, pieces) = (gpu.kernel(member)?, task.problem.clone(), task.elements() / width);
    Ok(Box::new(move |stream, args| {
        let ([x, y, dy, saved], [_, beta, k]) = (args.inputs, args.coefficients);
        let scales = if problem.keeps_scales {
            args.kept_scales.address()
        } else {
            saved.address() * usize::from(problem.backward)
        };
        let addresses = [args.output.address(), x.address(), y.address(), dy.address(), scales];
        let numbers = [args.alpha, args.beta, problem.weight(args.coefficients), -beta, k];
        kernel.launch(stream, pieces.div_ceil(THREADS), &Params { addresses, numbers, pieces, dimensions })
    }))
}
