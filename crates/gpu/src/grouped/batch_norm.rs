//! Batch norm: one fold for each group's sums, which become its entry in the table of one pass.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{BatchNorm, BatchNormArgs, Pass};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::groups::{Groups, by_number};
use anyroc_core::tensor::{DataType, Input, Output};
use bytemuck::Zeroable;

use super::fold::{self, Fold};
use super::pass::{self, ENTRY_LEN, Origin};
use super::sheet::{Floats, Tiling};
use crate::jit::source::Source;
use crate::runtime::Gpu;

pub(crate) const BATCH_NORM: Solver<Gpu, BatchNorm> = Solver::exact("gpu-batch-norm", plan);

const SOURCE: Source = Source::new("moments", "grouped/moments.hip");

fn plan(gpu: &'static Gpu, task: &Task<BatchNorm>) -> Result<Plan<BatchNorm>> {
    let BatchNorm { x, dy, output, parameters, .. } = &task.problem;
    let (numbers, types, inputs) =
        (output.packed_alike(parameters.layout.lens()), parameters.types, 1 + dy.iter().len());
    let (data_type, compute_type, second) = (x.data_type, x.data_type.accumulator(), dy.as_ref().unwrap_or(x));

    let (groups, places) = (Groups::new(&numbers, [x, second, x]), by_number(&numbers, [x, &parameters.layout, x]));
    let specialise = |tiling: &Tiling| tiling.specialise(SOURCE, data_type, compute_type);
    let fold = Fold::new(gpu, &groups, &places, [data_type.size(), inputs], task.aligned, specialise)?;
    let stage = (Origin::Table, Activation::Identity, &numbers);
    let pass = pass::Pass::new(gpu, &numbers, (output, x, dy.as_deref()), &[stage], task.aligned)?;

    let mut composite = Composite::new(gpu);
    let partials = composite.scratch(fold.partials * 2 * inputs * size_of::<f64>());
    let table = composite.scratch(numbers.elements() * ENTRY_LEN * compute_type.size());
    Ok(composite.plan::<BatchNorm>(move |run, args| {
        let job = fold_job(args, types, Floats::new(*run.buffer(table), compute_type));
        // The reduction also updates the running statistics or the parameters' gradients, which count as output.
        run.launch(args.output, |stream| fold.launch(stream, job, run.buffer(partials)))?;
        let (addresses, table) = ([args.output.address(), job.inputs[0], job.inputs[1]], run.buffer(table).address());
        let job = pass::Job { addresses, table, alpha: args.alpha, beta: args.beta, ..Zeroable::zeroed() };
        run.launch(args.output, |stream| pass.launch(stream, job))
    }))
}

/// In the order of `kernels/moments.hip`.
fn fold_job(args: &BatchNormArgs, types: [DataType; 4], table: Floats) -> fold::Job {
    let statistics = |pair: Option<[Input; 2]>| {
        pair.map_or(Zeroable::zeroed(), |[mean, variance]| {
            [Floats::new(mean, types[2]), Floats::new(variance, types[3])]
        })
    };
    let readable = |pair: Option<[Output; 2]>| pair.map(|pair| pair.map(|buffer| *buffer));
    let (dy, bias, saved, blended, [alpha, beta]) = match args.pass {
        Pass::Forward { bias, running, average_factor: factor, saved } => {
            (Input::NONE, bias, readable(saved), statistics(readable(running)), [factor, 1.0 - factor])
        }
        Pass::Backward { dy, saved, gradients, gradient_scalars } => {
            (dy, Input::NONE, saved, gradients.map(|gradient| Floats::new(*gradient, types[1])), gradient_scalars)
        }
    };
    let (scale, bias, saved) = (Floats::new(args.scale, types[0]), Floats::new(bias, types[1]), statistics(saved));
    fold::Job {
        inputs: [args.x.address(), dy.address()],
        buffers: [table, scale, bias, saved[0], saved[1], blended[0], blended[1]],
        numbers: [alpha, beta, args.epsilon],
    }
}
