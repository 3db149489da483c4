//! Batch norm: a reduction writes a table of coefficients for each channel, and the chain kernel applies them.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{BatchNorm, Pass};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};
use anyroc_core::tensor::{Input, Output};

use crate::elementwise::chain::{self, AffineOp, ChainKernel, ENTRY_LEN};
use crate::jit::source::{Source, twin};
use crate::reduce::reduce_2d::{Reduce2d, Reduce2dPlan};
use crate::runtime::Gpu;
use crate::tile::TypedPointer;

pub const BATCH_NORM: Solver<Gpu, BatchNorm> = Solver::exact("gpu-batch-norm", plan);

const SOURCE: Source = Source::new("batch_norm", "norm/batch_norm.hip");

twin! {
    struct Params {
        reduction: Reduce2d,
        table: usize,
        scale: TypedPointer,
        bias: TypedPointer,
        saved: [TypedPointer; 2],
        updated: [TypedPointer; 2],
        alpha: f64,
        beta: f64,
        epsilon: f64,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<BatchNorm>) -> Result<Plan<BatchNorm>> {
    let BatchNorm { x, dy, output, parameters, .. } = &task.problem;
    let (numbering, inputs) = (output.packed_alike(parameters.layout.lens()), 1 + dy.iter().len());
    let (compute_type, [scale_type, bias_type, statistic_types @ ..]) = (x.data_type.accumulator(), parameters.types);

    let groups = ReduceLoops::new(&numbering, [x, dy.as_ref().unwrap_or(x), x]);
    let nests = (&groups, &kept_loops(&numbering, [x, &parameters.layout, x]));
    let reduce = Reduce2dPlan::new(gpu, nests, [x.data_type.size(), inputs], task.aligned, |tiling| {
        tiling.specialise(SOURCE, x.data_type, compute_type)
    })?;
    let stage = (AffineOp::Table, Activation::Identity, &numbering);
    let apply = ChainKernel::new(gpu, &numbering, (output, x, dy.as_deref()), &[stage], task.aligned)?;

    let mut composite = Composite::new(gpu);
    let partials = composite.scratch(reduce.partials * 2 * inputs * size_of::<f64>());
    let table = composite.scratch(numbering.elements() * ENTRY_LEN * compute_type.size());
    let statistics = move |pair: Option<[Input; 2]>| {
        [0, 1].map(|at| TypedPointer::new(pair.map_or(Input::NONE, |pair| pair[at]), statistic_types[at]))
    };
    Ok(composite.plan::<BatchNorm>(move |run, args| {
        let as_inputs = |pair: Option<[Output; 2]>| pair.map(|pair| pair.map(|buffer| *buffer));
        let (dy, bias, saved, updated, [alpha, beta]) = match args.pass {
            Pass::Forward { bias, running, average_factor: factor, saved } => {
                (Input::NONE, bias, as_inputs(saved), statistics(as_inputs(running)), [factor, 1.0 - factor])
            }
            Pass::Backward { dy, saved, gradients, gradient_scalars: scalars } => {
                (dy, Input::NONE, saved, gradients.map(|gradient| TypedPointer::new(*gradient, bias_type)), scalars)
            }
        };
        let (reduction, table) = (reduce.bind([args.x, dy], run.buffer(partials)), run.buffer(table).address());
        let (scale, bias) = (TypedPointer::new(args.scale, scale_type), TypedPointer::new(bias, bias_type));
        let (saved, epsilon) = (statistics(saved), args.epsilon);
        let params = Params { reduction, table, scale, bias, saved, updated, alpha, beta, epsilon };
        // The reduction also updates the running statistics or the parameters' gradients, which count as output.
        run.launch(args.output, |stream| reduce.launch(stream, &params))?;
        let params = chain::Params { table, ..apply.bind(args.output, [args.x, dy], [args.alpha, args.beta]) };
        run.launch(args.output, |stream| apply.launch(stream, &params))
    }))
}
