//! Group norm whose rows are not packed, such as channels-last. It reads `x` twice, and copies nothing.
//!
//! Batch norm's reduction finds the sums of each channel of each sample, a small kernel turns those into a table of
//! coefficients, and the chain kernel applies them.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::norm::{BIAS, DY, Norm, Shape, WEIGHT, X};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};

use super::operands::{GradientSums, statistics, typed};
use crate::elementwise::chain::{self, AffineOp, ChainKernel, ENTRY_LEN};
use crate::jit::source::{Source, twin};
use crate::reduce::reduce_2d::{Reduce2d, Reduce2dPlan};
use crate::runtime::Gpu;
use crate::tile::{Divisor, TypedPointer};

pub const GROUP_NORM: Solver<Gpu, Norm> = Solver::exact("gpu-group-norm", plan);

const SUMS: Source = Source::new("group_norm_sums", "norm/group_sums.hip");
const TABLE: Source = Source::new("group_norm_table", "norm/group_table.hip");
const THREADS: usize = 256;
const TEAM: usize = 32;

/// A channel's first element and four sums, in f64.
const CHANNEL_BYTES: usize = 40;

twin! {
    struct SumsParams {
        reduction: Reduce2d,
        channels: usize,
    }

    struct TableParams {
        sums: usize,
        table: usize,
        terms: [usize; 2],
        weight: TypedPointer,
        bias: TypedPointer,
        statistics: [TypedPointer; 2],
        rows: usize,
        channels: usize,
        spatial: usize,
        table_strides: [usize; 2],
        groups: Divisor,
        epsilon: f64,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Norm>) -> Result<Plan<Norm>> {
    let (mut composite, row_major) = (Composite::new(gpu), task.strided_channels()?);
    let packing =
        composite.pack(&task.tensors, task.aligned, |which, tensor| Norm::is_large(which) || tensor.is_packed())?;
    let (x, dy, output) = (task.tensors.input(X), task.tensors.inputs[DY].as_deref(), task.tensors.output(0));
    let (numbering, inputs) = (output.packed_alike(row_major.lens()), 1 + dy.iter().len());
    let (Shape { rows, groups, channels, spatial, .. }, compute_type) = (task.shape, x.data_type.accumulator());

    let nests = (&ReduceLoops::new(&numbering, [x, dy.unwrap_or(x), x]), &kept_loops(&numbering, [x, &row_major, x]));
    let reduce = Reduce2dPlan::new(gpu, nests, [x.data_type.size(), inputs], task.aligned, |tiling| {
        tiling.specialise(SUMS, x.data_type, compute_type).variant("ACTIVATION", "Activation", Activation::Identity)
    })?;
    let spec = TABLE.with_threads(THREADS).alias("Compute", compute_type).constant("TEAM", TEAM);
    let tabulate = gpu.kernel(spec.constant("BACKWARD", task.is_backward()))?;
    let stage = (AffineOp::Table, Activation::Identity, &numbering);
    let apply = ChainKernel::new(gpu, &numbering, (output, x, dy), &[stage], task.aligned)?;

    let partials = composite.scratch(reduce.partials * 2 * inputs * size_of::<f64>());
    let sums = composite.scratch(rows * channels * CHANNEL_BYTES);
    let table = composite.scratch(rows * channels * ENTRY_LEN * compute_type.size());
    let gradients = GradientSums::new((gpu, &mut composite), task, DataType::F64, [rows / groups, 1], None)?;
    let (table_strides, groups) = ([0, 1].map(|dim| numbering.strides()[dim]), Divisor::new(groups));
    Ok(composite.plan::<Norm>(move |run, args| {
        packing.run(run, &args.buffers, |buffers| {
            let (output, data) = (buffers.outputs[0], [X, DY].map(|which| buffers.inputs[which]));
            let (sums, table) = (run.buffer(sums), run.buffer(table).address());
            let params = SumsParams { reduction: reduce.bind(data, run.buffer(partials)), channels: sums.address() };
            run.launch(sums, |stream| reduce.launch(stream, &params))?;

            let [weight, bias] =
                [WEIGHT, BIAS].map(|which| typed(buffers.inputs[which], packing.tensors.inputs[which]));
            let params = TableParams {
                sums: sums.address(),
                table,
                terms: gradients.terms(run),
                weight,
                bias,
                statistics: statistics(&packing.tensors, buffers),
                rows,
                channels,
                spatial,
                table_strides,
                groups,
                epsilon: args.epsilon,
            };
            run.launch(output, |stream| tabulate.launch(stream, rows.div_ceil(THREADS / TEAM), &params))?;
            let params = chain::Params { table, ..apply.bind(output, data, [1.0, 0.0]) };
            run.launch(output, |stream| apply.launch(stream, &params))?;
            gradients.finish(run, buffers)
        })
    }))
}
