//! Element-wise operations: activations, binary operations, conversions, copies along rows and fills.

pub mod chain;

use std::fmt::Display;

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::copy::{Contiguous, Fill};
use anyroc_core::ops::elementwise::{Elementwise, Formula, Function};
use anyroc_core::solver::{Plan, Solver, Stream, Task};
use anyroc_core::tensor::{Axis, MAX_RANK, VECTOR_BYTES};
use bytemuck::Zeroable;

use crate::jit::source::{Source, Specialisation, twin};
use crate::runtime::Gpu;
use crate::tile::{LoopNest, ScalarParam, bits_type, vector_width};

pub(super) use chain::CHAIN;
pub(super) const ELEMENTWISE: Solver<Gpu, Elementwise> = Solver::exact("gpu-elementwise", plan_elementwise);
pub(super) const COPY_ROWS: Solver<Gpu, Contiguous> = Solver::exact("gpu-copy-rows", plan_copy);
pub(super) const FILL: Solver<Gpu, Fill> = Solver::exact("gpu-fill", plan_fill);

const SOURCE: Source = Source::new("elementwise", "elementwise/elementwise.hip");
const THREADS: usize = 256;

/// The elements of a row that one warp takes, where strides allow no vectors.
const RUN: usize = 256;

/// What a kernel is compiled with if its operation has no activation and no formula.
const UNUSED: (Activation, Formula) = (Activation::Identity, Formula::Glu);

twin! {
    struct Params {
        output: usize,
        inputs: [usize; 3],
        alpha: ScalarParam,
        beta: ScalarParam,
        coefficients: [f64; 4],
        bits: u64,
        vectors: usize,
        row_len: usize,
        nest: LoopNest,
    }
}

/// The kernel for one `ElementwiseOp` of `tile/ops.h`. `types` are those of the inputs, the output and the arithmetic.
fn specialise(
    op: &str,
    (activation, formula): (Activation, Formula),
    [input, output, compute]: [impl Display; 3],
) -> Specialisation {
    let spec = SOURCE.with_threads(THREADS).alias("In", input).alias("Out", output).alias("Compute", compute);
    spec.constant("OP", format_args!("ElementwiseOp::{op}"))
        .variant("ACTIVATION", "Activation", activation)
        .variant("FORMULA", "Formula", formula)
}

fn specialise_bitwise(op: &str, element_size: usize) -> Specialisation {
    specialise(op, UNUSED, [bits_type(element_size), bits_type(element_size), "f32".into()])
}

/// Tiles a loop nest whose operand 0 is the output. It returns the parameters that all calls share, and the launcher.
fn plan<const N: usize>(
    gpu: &'static Gpu,
    spec: Specialisation,
    axes: &[Axis<N>],
    [inputs, element_size]: [usize; 2],
    aligned: bool,
) -> Result<(Params, impl Fn(Stream, &Params) -> Result<()> + use<N>)> {
    let (row, operands) = (axes[0], 0..=inputs);
    let dense = row.strides[0] == 1 && operands.clone().all(|operand| row.strides[operand] <= 1);
    let strided = operands.filter(|&operand| row.strides[operand] != 0);
    let steps = strided.flat_map(|operand| axes[1..].iter().map(move |axis| axis.strides[operand]));
    let width = vector_width(aligned && dense, element_size, steps).min(1 << row.len.ilog2());
    let broadcast: usize =
        (0..inputs).map(|input| usize::from(width > 1 && row.strides[input + 1] == 0) << input).sum();

    let warp_runs = width == 1 && row.len >= RUN / 2;
    let (step, unroll) = match width * element_size {
        _ if warp_runs => (RUN, RUN / 32),
        16.. => (width, 2),
        _ => (width, 4),
    };
    let mut axes = axes.to_vec();
    axes[0] = Axis { len: row.len.div_ceil(step), strides: row.strides.map(|stride| stride.wrapping_mul(step)) };
    let vectors = axes.iter().map(|axis| axis.len).product::<usize>() * (step / width);
    let rank = if axes.len() == 1 { 1 } else { MAX_RANK };
    let spec = spec.constant("INPUTS", inputs).constant("BROADCAST", broadcast).constant("RANK", rank);
    let spec = spec.constant("WIDTH", width).constant("UNROLL", unroll).constant("WARP_RUNS", warp_runs);
    let kernel = gpu.kernel(spec.constant("RAGGED", row.len % width != 0))?;
    let params = Params { vectors, row_len: row.len, nest: LoopNest::new(&axes), ..Params::zeroed() };
    Ok((params, move |stream, params: &Params| kernel.launch(stream, vectors.div_ceil(THREADS * unroll), params)))
}

/// Whether rows start at addresses that rule out the widest accesses, as 7×7 planes do.
pub(super) fn has_ragged_rows(_: &Gpu, task: &Task<Elementwise>) -> bool {
    let axes = task.walk.axes();
    axes.len() > 1 && !(axes[0].len * task.output_type.size()).is_multiple_of(VECTOR_BYTES)
}

fn plan_elementwise(gpu: &'static Gpu, task: &Task<Elementwise>) -> Result<Plan<Elementwise>> {
    let types = [task.input_type, task.output_type, task.compute_type()];
    let spec = match task.function {
        Function::Convert => specialise("Convert", UNUSED, types),
        Function::Activation(activation) => specialise("Activation", (activation, UNUSED.1), types),
        Function::ActivationGradient(activation) => specialise("Gradient", (activation, UNUSED.1), types),
        Function::Binary(op) => specialise(&format!("{op:?}"), UNUSED, types),
        Function::Formula(formula) => specialise("Formula", (UNUSED.0, formula), types),
    };
    let sizes = [task.function.input_count(), task.input_type.size().max(task.output_type.size())];
    let (params, launch) = plan(gpu, spec, task.walk.axes(), sizes, task.aligned)?;
    let epsilon = Activation::epsilon(task.input_type);
    Ok(Box::new(move |stream, args| {
        let (output, inputs) = (args.output.address(), args.inputs.map(|input| input.address()));
        let ([a, b, c], alpha, beta) = (args.coefficients, args.alpha.into(), args.beta.into());
        launch(stream, &Params { output, inputs, alpha, beta, coefficients: [a, b, c, epsilon], ..params })
    }))
}

fn plan_copy(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let spec = specialise_bitwise("Copy", task.element_size);
    let (params, launch) = plan(gpu, spec, task.walk.axes(), [1, task.element_size], task.aligned)?;
    Ok(Box::new(move |stream, args| {
        launch(stream, &Params { output: args.y.address(), inputs: [args.x.address(), 0, 0], ..params })
    }))
}

fn plan_fill(gpu: &'static Gpu, task: &Task<Fill>) -> Result<Plan<Fill>> {
    let spec = specialise_bitwise("Fill", task.element_size);
    let (params, launch) = plan(gpu, spec, task.walk.axes(), [0, task.element_size], task.aligned)?;
    Ok(Box::new(move |stream, args| launch(stream, &Params { output: args.y.address(), bits: args.bits, ..params })))
}
