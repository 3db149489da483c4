//! Local response normalisation.

use anyroc_core::error::Result;
use anyroc_core::ops::lrn::Lrn;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Axis, DataType};

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, vector_width};

pub(super) const LRN: Solver<Gpu, Lrn> = Solver::exact("gpu-lrn", plan);

const SOURCE: Source = Source::new("lrn", "lrn/lrn.hip");
const THREADS: usize = 256;

twin! {
    struct Dimension {
        len: Divisor,
        reach: [usize; 2],
        strides: [usize; 5],
    }

    struct Params {
        /// The output, `x`, `y`, `dy` and the scales, which is also the order of the strides.
        operands: [usize; 5],
        alpha: f64,
        beta: f64,
        weight: f64,
        exponent: f64,
        k: f64,
        vectors: usize,
        dimensions: [Dimension; 5],
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Lrn>) -> Result<Plan<Lrn>> {
    let [inner, outer @ ..] = task.dimensions;
    let is_dense = inner.reach == [0; 2] && inner.axis.strides == [1; 5];
    let steps = outer.iter().flat_map(|dimension| dimension.axis.strides).chain([inner.axis.len]);
    let width = vector_width(task.aligned && is_dense, task.data_type.size(), steps);
    let dimension = |axis: Axis<5>, reach| Dimension { len: Divisor::new(axis.len), reach, strides: axis.strides };
    let mut dimensions = task.dimensions.map(|at| dimension(at.axis, at.reach));
    dimensions[0].len = Divisor::new(inner.axis.len / width);
    dimensions[0].strides = inner.axis.strides.map(|stride| stride * width);

    let spec = SOURCE
        .with_threads(THREADS)
        .alias("T", task.data_type)
        .alias("Compute", if task.has_long_sums() { DataType::F64 } else { task.data_type.accumulator() })
        .constant("BACKWARD", task.backward)
        .constant("WIDTH", width)
        .constant("RANK", task.dimensions.iter().filter(|dimension| dimension.axis.len > 1).count().max(1))
        .constant("WINDOWED", (0..5).map(|dim| usize::from(dimensions[dim].reach != [0; 2]) << dim).sum::<usize>());
    let (kernel, problem, vectors) = (gpu.kernel(spec)?, task.problem.clone(), task.elements() / width);
    Ok(Box::new(move |stream, args| {
        let ([x, y, dy, saved], [_, beta, k]) = (args.inputs, args.coefficients);
        let scales = if problem.keeps_scales { *args.kept_scales } else { saved };
        let scales = if problem.keeps_scales || problem.backward { scales.address() } else { 0 };
        let operands = [args.output.address(), x.address(), y.address(), dy.address(), scales];
        let (alpha, weight, exponent) = (args.alpha, problem.weight(args.coefficients), -beta);
        let params = Params { operands, alpha, beta: args.beta, weight, exponent, k, vectors, dimensions };
        kernel.launch(stream, vectors.div_ceil(THREADS), &params)
    }))
}
