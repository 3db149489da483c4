//! Batch norm: a reduction writes a table of coefficients for each channel, and the chain kernel applies them.
//! An activation, or its gradient, is part of those two kernels.

pub mod group;
pub mod layer;
mod operands;

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{BatchNorm, Pass};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};
use anyroc_core::tensor::{Input, Output, Tensor};

use crate::elementwise::chain::{AffineOp, ChainKernel, ENTRY_LEN};
use crate::jit::source::{Source, twin};
use crate::reduce::reduce_2d::{Reduce2d, Reduce2dPlan};
use crate::runtime::Gpu;
use crate::tile::{LoopNest, TypedPointer};

pub const BATCH_NORM: Solver<Gpu, BatchNorm> = Solver::exact("gpu-batch-norm", plan);

const SOURCE: Source = Source::new("batch_norm", "norm/batch_norm.hip");
const SAVED_TABLE: Source = Source::new("batch_norm_saved_table", "norm/saved_table.hip");
const THREADS: usize = 256;

twin! {
    struct Params {
        reduction: Reduce2d,
        table: usize,
        forward_table: usize,
        coefficients: [f64; 4],
        scale: TypedPointer,
        bias: TypedPointer,
        saved: [TypedPointer; 2],
        updated: [TypedPointer; 2],
        alpha: f64,
        beta: f64,
        epsilon: f64,
    }

    struct SavedTableParams {
        table: usize,
        scale: TypedPointer,
        bias: TypedPointer,
        saved: [TypedPointer; 2],
        channels: usize,
        nest: LoopNest,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<BatchNorm>) -> Result<Plan<BatchNorm>> {
    let BatchNorm { ref x, ref dy, ref output, ref parameters, activation, .. } = task.problem;
    let (numbering, mut composite) = (output.packed_alike(parameters.layout.lens()), Composite::new(gpu));
    let (compute_type, [scale_type, bias_type, statistic_types @ ..]) = (x.data_type.accumulator(), parameters.types);
    let table_bytes = numbering.elements() * ENTRY_LEN * compute_type.size();

    let mut plan_reduction = |dy: Option<&Tensor>, activation: Activation| {
        let (groups, inputs) = (ReduceLoops::new(&numbering, [x, dy.unwrap_or(x), x]), 1 + dy.iter().len());
        let nests = (&groups, &kept_loops(&numbering, [x, &parameters.layout, x]));
        let reduce = Reduce2dPlan::<Params>::new(gpu, nests, [x.data_type.size(), inputs], task.aligned, |tiling| {
            tiling.specialise(SOURCE, x.data_type, compute_type).variant("ACTIVATION", "Activation", activation)
        });
        reduce.map(|reduce| (composite.scratch(reduce.partials * 2 * inputs * size_of::<f64>()), reduce))
    };
    // The activation's gradient needs the forward pass's table, from the saved statistics or else from `x`.
    let recomputes = dy.is_some() && activation != Activation::Identity;
    let (partials, reduce) = plan_reduction(dy.as_ref(), if recomputes { activation } else { Activation::Identity })?;
    let from_x = recomputes.then(|| plan_reduction(None, Activation::Identity)).transpose()?;
    let from_saved = || gpu.kernel(SAVED_TABLE.with_threads(THREADS).alias("Compute", compute_type));
    let forward = from_x.zip(recomputes.then(from_saved).transpose()?);
    let (channels, nest) = (numbering.elements(), LoopNest::new(kept_loops(&numbering, [&parameters.layout]).axes()));

    let stages: &[_] = match recomputes {
        true => &[(AffineOp::Table, Activation::Identity, &numbering), (AffineOp::Gradient, activation, &numbering)],
        false => &[(AffineOp::Table, activation, &numbering)],
    };
    let apply = ChainKernel::new(gpu, &numbering, (output, x, dy.as_deref()), stages, task.aligned)?;
    let tables = [table_bytes, if recomputes { table_bytes } else { 0 }].map(|bytes| composite.scratch(bytes));
    let statistics = move |pair: Option<[Input; 2]>| {
        [0, 1].map(|at| TypedPointer::new(pair.map_or(Input::NONE, |pair| pair[at]), statistic_types[at]))
    };
    let threshold = Activation::epsilon(x.data_type);
    Ok(composite.plan::<BatchNorm>(move |run, args| {
        let as_inputs = |pair: Option<[Output; 2]>| pair.map(|pair| pair.map(|buffer| *buffer));
        let (dy, bias, saved, updated, [alpha, beta]) = match args.pass {
            Pass::Forward { bias, running, average_factor: factor, saved } => {
                (Input::NONE, bias, as_inputs(saved), statistics(as_inputs(running)), [factor, 1.0 - factor])
            }
            Pass::Backward { dy, bias, saved, gradients, gradient_scalars: scalars } => {
                (dy, bias, saved, gradients.map(|gradient| TypedPointer::new(*gradient, bias_type)), scalars)
            }
        };
        let (reduction, tables) =
            (reduce.bind([args.x, dy], run.buffer(partials)), tables.map(|table| run.buffer(table)));
        let (scale, bias) = (TypedPointer::new(args.scale, scale_type), TypedPointer::new(bias, bias_type));
        let (has_saved, saved, epsilon) = (saved.is_some(), statistics(saved), args.epsilon);
        let ([table, forward_table], [a, b, c]) = (tables.map(|table| table.address()), args.coefficients);
        let coefficients = [a, b, c, threshold];
        let params =
            Params { reduction, table, forward_table, coefficients, scale, bias, saved, updated, alpha, beta, epsilon };
        match &forward {
            Some((_, from_saved)) if has_saved => {
                let params = SavedTableParams { table: forward_table, scale, bias, saved, channels, nest };
                run.launch(tables[1], |stream| from_saved.launch(stream, channels.div_ceil(THREADS), &params))?;
            }
            Some(((partials, from_x), _)) => {
                let reduction = from_x.bind([args.x, Input::NONE], run.buffer(*partials));
                let params = Params { reduction, table: forward_table, updated: statistics(None), ..params };
                run.launch(tables[1], |stream| from_x.launch(stream, &params))?;
            }
            None => {}
        }
        // The reduction also updates the running statistics or the parameters' gradients, which count as output.
        run.launch(args.output, |stream| reduce.launch(stream, &params))?;
        let mut params = apply.bind(args.output, [args.x, dy], [args.alpha, args.beta]);
        (params.table, params.gradient_table) = if recomputes { (forward_table, table) } else { (table, 0) };
        params.stages[usize::from(recomputes)].coefficients = coefficients;
        run.launch(args.output, |stream| apply.launch(stream, &params))
    }))
}
