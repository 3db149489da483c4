//! Chains of affine maps and activations, such as bias, inference batch norm and ReLU. Each stage's parameters become a
//! table of coefficients, and one [`mod@pass`] applies them all.

pub mod affine;
pub mod pass;

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::chain::{Chain, ChainArgs, MAX_STAGES, StageArgs};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::reduce_loops::kept_loops;
use anyroc_core::tensor::{DataType, Layout, Walk};

use crate::chain::affine::COLUMNS;
use crate::chain::pass::{AffinePass, Call};
use crate::convert::Source;
use crate::copy::nt_variants;
use crate::index::inner_runs;
use crate::memory::{Scratch, ViewMut, cache};
use crate::simd::*;
use crate::{Cpu, pool};

pub const CHAIN: Solver<Cpu, Chain> =
    Solver::exact("cpu-chain", |_, task| plan(task, cache::overflows(task.y.elements() * task.y.data_type.size())))
        .with_variants(|_, task| nt_variants(task, plan))
        .with_workspace(
            |task| with_float!(task.x.data_type, T => pass::<T>(task, false).1.workspace_bytes(task.stages.len())),
        );

/// Where a stage finds each group's parameters.
struct Parameters {
    walk: Walk<1>,
    /// Of the scale, bias, mean and variance.
    types: [Option<DataType>; 4],
    activation: Activation,
}

fn pass<T: Element>(problem: &Chain, allow_nt: bool) -> (Layout, AffinePass<T>) {
    let numbers = problem.y.packed_alike(&problem.parameter_lens());
    (numbers, AffinePass::new(&numbers, &problem.y, &problem.x, problem.z.as_deref(), allow_nt))
}

fn plan(problem: &Chain, allow_nt: bool) -> Result<Plan<Chain>> {
    Ok(with_float!(problem.x.data_type, T => plan_for::<T>(problem, allow_nt)))
}

fn plan_for<T: Element>(problem: &Chain, allow_nt: bool) -> Plan<Chain> {
    let (numbers, pass) = pass::<T>(problem, allow_nt);
    let sources = Vec::from_iter(problem.stages.iter().map(|stage| Parameters {
        walk: kept_loops(&numbers, [stage.affine.layout().unwrap_or(&numbers)]),
        types: stage.affine.tensors().map(|tensor| Some(tensor?.data_type)),
        activation: stage.activation,
    }));
    let threads = pool::threads_for_bytes(numbers.elements() * sources.len() * COLUMNS * size_of::<T::Real>());
    let workspace_bytes = pass.workspace_bytes(sources.len());
    Box::new(move |_, args: &ChainArgs| {
        let is_lent = args.workspace.bytes() >= workspace_bytes;
        let mut own = (!is_lent).then(|| Scratch::new(1, workspace_bytes)).transpose()?;
        let workspace = pass.workspace(own.as_mut().map_or_else(|| ViewMut::new(&args.workspace), Scratch::view));
        pool::parallel_for(threads, numbers.elements(), |groups, _| {
            for (stage, source) in sources.iter().enumerate() {
                source.tabulate(&args.stages[stage], args.z_factor, groups.clone(), workspace.table(stage));
            }
        });
        let activations: [_; MAX_STAGES] = std::array::from_fn(|stage| {
            let mode = sources.get(stage).map_or(Activation::Identity, |source| source.activation);
            (mode, args.stages[stage].coefficients)
        });
        let (activations, scalars) = (&activations[..sources.len()], [args.alpha, args.beta]);
        pass.run(&Call { y: args.y, x: args.x, z: args.z, activations, scalars }, workspace);
        Ok(())
    })
}

impl Parameters {
    fn tabulate<R: Real>(&self, args: &StageArgs, z_factor: f64, groups: Range<usize>, table: [ViewMut<R>; COLUMNS]) {
        for (run, [offset]) in inner_runs(&self.walk, groups) {
            let [center, scale, shift, weight] = table.map(|column| column.part(run.start, run.len()));
            // The weight column holds the variances until it is filled, last.
            let (variance, stride) = (weight, self.walk.axes()[0].strides[0]);
            for (which, column) in [scale, shift, center, variance].into_iter().enumerate() {
                match self.types[which] {
                    Some(data_type) => Source::new(&args.parameters[which], data_type).load(offset, stride, column),
                    // Adding -0 changes nothing, not even the sign of a zero.
                    None => column.fill(R::from_f64([1.0, -0.0, 0.0, 1.0][which])),
                }
            }
            for (column, factor) in [(scale, args.factors[0]), (shift, self.types[1].map_or(1.0, |_| args.factors[1]))]
            {
                if factor != 1.0 {
                    (0..column.len()).for_each(|at| column.set(at, column.get(at) * R::from_f64(factor)));
                }
            }
            if self.types[3].is_some() {
                let epsilon = R::from_f64(args.epsilon);
                dispatch!(simd, scale, variance, epsilon => for_each_vector!(at, count in scale.len(), lanes_of::<R>(simd) => {
                    let root = (variance.load_first(simd, at, count) + epsilon).sqrt();
                    scale.store_first(simd, at, count, scale.load_first(simd, at, count) / root);
                }));
            }
            weight.fill(R::from_f64(z_factor));
        }
    }
}
