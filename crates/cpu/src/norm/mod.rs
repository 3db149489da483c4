//! Batch norm in training, forward and backward. One reduction finds the sums of each group (the elements that share a
//! mean). These become the coefficients of one affine pass.

mod activation;
pub mod group;
pub mod layer;
mod moments;

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{self, BatchNorm, BatchNormArgs};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};
use anyroc_core::tensor::{DataType, Input};

use crate::Cpu;
use crate::chain::affine::COLUMNS;
use crate::chain::pass::{AffinePass, Call};
use crate::convert::{Sink, Source};
use crate::index::inner_runs;
use crate::memory::{Scratch, View, ViewMut, cache};
use crate::reduce::blocking::{Callbacks, GroupReduction};
use crate::simd::*;

pub const BATCH_NORM: Solver<Cpu, BatchNorm> = Solver::exact("cpu-batch-norm", |_, task| {
    Ok(with_float!(task.x.data_type, T => match (task.dy, task.activation) {
        (None, _) => plan::<T, 2>(task),
        (Some(_), Activation::Identity) => plan::<T, 4>(task),
        (Some(dy), _) => activation::plan::<T>(task, &dy),
    }))
});

/// `K` counts the sums of [`moments`].
fn plan<T: Element, const K: usize>(problem: &BatchNorm) -> Plan<BatchNorm> {
    let BatchNorm { ref x, ref dy, ref output, ref parameters, activation, .. } = *problem;
    let (numbers, tabulate) = (output.packed_alike(parameters.layout.lens()), tabulator::<T, K>(problem));
    let pass =
        AffinePass::<T>::new(&numbers, output, x, dy.as_deref(), cache::overflows(output.elements() * size_of::<T>()));
    Box::new(move |_, args| {
        let mut memory = Scratch::new(1, pass.workspace_bytes(1))?;
        let (workspace, activations) = (pass.workspace(memory.view()), &[(activation, args.coefficients)]);
        tabulate(args, workspace.table(0))?;
        let call = Call { y: args.output, x: args.x, z: dy_of(args), activations, scalars: [args.alpha, args.beta] };
        pass.run(&call, workspace);
        Ok(())
    })
}

fn dy_of(args: &BatchNormArgs) -> Input {
    if let batch_norm::Pass::Backward { dy, .. } = args.pass { dy } else { Input::NONE }
}

type Table<'a, R> = [ViewMut<'a, R>; COLUMNS];

/// The reduction, which writes the statistics or the parameters' gradients, and fills the table of the pass.
fn tabulator<T: Element, const K: usize>(
    problem: &BatchNorm,
) -> impl Fn(&BatchNormArgs, Table<T::Real>) -> Result<()> + use<T, K> {
    let BatchNorm { x, dy, output, parameters, .. } = problem;
    let numbers = output.packed_alike(parameters.layout.lens());
    let reduction =
        GroupReduction::new(&ReduceLoops::new(&numbers, [x, dy.as_ref().unwrap_or(x), x]), size_of::<T>(), K / 2);
    let (outputs, types, members) =
        (kept_loops(&numbers, [x, &parameters.layout]), parameters.types, problem.reduced_len());
    move |args, table| {
        let dy = dy_of(args);
        let (inputs, strides) = ([View::<T>::new(&args.x), View::new(&dy)], outputs.axes()[0].strides);
        reduction.run(&Callbacks::<K> {
            identity: [0.0; K],
            add: &|block, totals| moments::add(inputs, block, totals),
            merge: &|a, b| std::array::from_fn(|column| a[column] + b[column]),
            finalize: &|groups, totals| {
                for (run, [in_x, in_parameters]) in inner_runs(&outputs, groups.clone()) {
                    for (step, number) in run.enumerate() {
                        let group = Group {
                            first: inputs[0].get(in_x + step * strides[0]).widen_f64(),
                            sums: std::array::from_fn(|at| {
                                totals.get(at).map_or(0.0, |sums| sums.get(number - groups.start))
                            }),
                            members: members as f64,
                            offset: in_parameters + step * strides[1],
                        };
                        table.iter().zip(group.finalize(args, types)).for_each(|(column, one)| column.set(number, one));
                    }
                }
            },
        })
    }
}

struct Group {
    /// The group's first element, which the sums are shifted by.
    first: f64,
    sums: [f64; 4],
    members: f64,
    /// Its offset in the parameter tensors.
    offset: usize,
}

impl Group {
    /// Writes the group's statistics or gradients, and returns its affine coefficients.
    fn finalize<R: Real>(&self, args: &BatchNormArgs, types: [DataType; 4]) -> [R; COLUMNS] {
        let Self { first, sums: [d, d_squared, dy, dy_d], members, offset } = *self;
        let mut mean_offset = d / members;
        let variance = (d_squared / members - mean_offset * mean_offset).clamp(0.0, f64::INFINITY);
        let mut inverse = (variance + args.epsilon).sqrt().recip();
        let scale = Source::new(&args.scale, types[0]).get(offset);
        let [slope, shift, weight] = match args.pass {
            batch_norm::Pass::Forward { bias, running, average_factor, saved } => {
                let unbiased = variance * members / (members - 1.0).max(1.0);
                let averaging = [average_factor, 1.0 - average_factor];
                for (pair, second, scalars) in [(running, unbiased, averaging), (saved, inverse, [1.0, 0.0])] {
                    if let Some([means, variances]) = pair {
                        Sink::new(&means, types[2], scalars).set(offset, first + mean_offset);
                        Sink::new(&variances, types[3], scalars).set(offset, second);
                    }
                }
                [scale * inverse, Source::new(&bias, types[1]).get(offset), 0.0]
            }
            batch_norm::Pass::Backward { saved, gradients, gradient_scalars, .. } => {
                if let Some([means, inverses]) = saved {
                    mean_offset = Source::new(&means, types[2]).get(offset) - first;
                    inverse = Source::new(&inverses, types[3]).get(offset);
                }
                let (of_scale, weight) = (inverse * (dy_d - mean_offset * dy), scale * inverse);
                Sink::new(&gradients[0], types[1], gradient_scalars).set(offset, of_scale);
                Sink::new(&gradients[1], types[1], gradient_scalars).set(offset, dy);
                [-weight * inverse * of_scale / members, -weight * dy / members, weight]
            }
        };
        // The shift compensates for the rounding of the center.
        let center = R::from_f64(first + mean_offset).to_f64();
        [center, slope, shift + slope * (center - first - mean_offset), weight].map(R::from_f64)
    }
}
