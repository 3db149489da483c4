//! Everything that one kernel does element by element: activations, conversions, copies along rows and fills.

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::copy::{Contiguous, Fill};
use anyroc_core::ops::elementwise::{Elementwise, Function};
use anyroc_core::solver::{Plan, Solver, Stream, Task};
use anyroc_core::tensor::{Axis, MAX_RANK, VECTOR_BYTES};
use bytemuck::{Pod, Zeroable};

use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::{LoopNest, ScalarParam, bits_type, vector_width};

pub(super) const ELEMENTWISE: Solver<Gpu, Elementwise> = Solver::exact("gpu-elementwise", plan_elementwise);
pub(super) const COPY_ROWS: Solver<Gpu, Contiguous> = Solver::exact("gpu-copy-rows", plan_copy);
pub(super) const FILL: Solver<Gpu, Fill> = Solver::exact("gpu-fill", plan_fill);

const SOURCE: Source = Source::new("elementwise", "elementwise/elementwise.hip");
const THREADS: usize = 256;

/// The elements of a row that 32 threads share where the strides allow no vectors.
const RUN: usize = 256;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    /// The output, then the inputs.
    addresses: [usize; 4],
    alpha: ScalarParam,
    beta: ScalarParam,
    coefficients: [f64; 4],
    bits: u64,
    pieces: usize,
    row_len: usize,
    nest: LoopNest,
}

impl crate::jit::source::Twin for Params {}

/// What the kernel computes, in its own terms.
struct Formula {
    function: String,
    mode: Activation,
    inputs: usize,
    /// Of the inputs, the output and the arithmetic.
    types: [String; 3],
    widest_element: usize,
}

impl Formula {
    fn numeric(problem: &Elementwise) -> Self {
        let (function, mode) = match problem.function {
            Function::Convert => ("Convert".into(), Activation::Identity),
            Function::Activation(mode) => ("Activation".into(), mode),
            Function::ActivationGradient(mode) => ("Gradient".into(), mode),
            Function::Binary(op) => (format!("{op:?}"), Activation::Identity),
        };
        let types = [problem.input_type, problem.output_type, problem.compute_type()].map(|one| one.to_string());
        let widest_element = problem.input_type.size().max(problem.output_type.size());
        Self { function, mode, inputs: problem.function.input_count(), types, widest_element }
    }

    fn on_bits(function: &str, inputs: usize, element_size: usize) -> Self {
        let types = [bits_type(element_size), bits_type(element_size), "f32".into()];
        Self { function: function.into(), mode: Activation::Identity, inputs, types, widest_element: element_size }
    }
}

/// The kernel for one formula and loop nest, with the parameters that calls share.
struct Sweep {
    kernel: Kernel<Params>,
    blocks: usize,
    params: Params,
}

impl Sweep {
    fn new<const N: usize>(gpu: &'static Gpu, formula: &Formula, axes: &[Axis<N>], aligned: bool) -> Result<Self> {
        let (row, operands) = (axes[0], 0..=formula.inputs);
        let dense = row.strides[0] == 1 && operands.clone().all(|operand| row.strides[operand] <= 1);
        let moving = operands.filter(|&operand| row.strides[operand] != 0);
        let steps = moving.flat_map(|operand| axes[1..].iter().map(move |axis| axis.strides[operand]));
        let width = vector_width(aligned && dense, formula.widest_element, steps).min(1 << row.len.ilog2());
        let repeated: usize =
            (0..formula.inputs).map(|input| usize::from(width > 1 && row.strides[input + 1] == 0) << input).sum();

        let spread = width == 1 && row.len >= RUN / 2;
        let (step, pieces_a_thread) = match width * formula.widest_element {
            _ if spread => (RUN, RUN / 32),
            16.. => (width, 2),
            _ => (width, 4),
        };
        let mut axes = axes.to_vec();
        axes[0] = Axis { len: row.len.div_ceil(step), strides: row.strides.map(|stride| stride.wrapping_mul(step)) };
        let pieces = axes.iter().map(|axis| axis.len).product::<usize>() * (step / width);
        let member = SOURCE
            .with_threads(THREADS)
            .define("FUNCTION_NAME", &formula.function)
            .define("MODE_NAME", format_args!("{:?}", formula.mode))
            .define("INPUTS", formula.inputs)
            .define("In", &formula.types[0])
            .define("Out", &formula.types[1])
            .define("Compute", &formula.types[2])
            .define("WIDTH", width)
            .define("PIECES", pieces_a_thread)
            .define("SPREAD", spread)
            .define("RAGGED", row.len % width != 0)
            .define("REPEATED", repeated)
            .define("MAX_RANK", if axes.len() == 1 { 1 } else { MAX_RANK });
        Ok(Self {
            kernel: gpu.kernel(member)?,
            blocks: pieces.div_ceil(THREADS * pieces_a_thread),
            params: Params { pieces, row_len: row.len, nest: LoopNest::new(&axes), ..Params::zeroed() },
        })
    }

    fn launch(&self, stream: Stream, params: &Params) -> Result<()> {
        self.kernel.launch(stream, self.blocks, params)
    }
}

/// Whether rows start at addresses that rule out the widest accesses, as 7×7 planes do.
pub(super) fn has_ragged_rows(_: &Gpu, task: &Task<Elementwise>) -> bool {
    let axes = task.walk.axes();
    axes.len() > 1 && !(axes[0].len * task.output_type.size()).is_multiple_of(VECTOR_BYTES)
}

fn plan_elementwise(gpu: &'static Gpu, task: &Task<Elementwise>) -> Result<Plan<Elementwise>> {
    let sweep = Sweep::new(gpu, &Formula::numeric(task), task.walk.axes(), task.aligned)?;
    let epsilon = Activation::epsilon(task.input_type);
    Ok(Box::new(move |stream, args| {
        let ([a, b, c], [first, second, third]) = (args.inputs, args.coefficients);
        let params = Params {
            addresses: [*args.output, a, b, c].map(|buffer| buffer.address()),
            alpha: args.alpha.into(),
            beta: args.beta.into(),
            coefficients: [first, second, third, epsilon],
            ..sweep.params
        };
        sweep.launch(stream, &params)
    }))
}

fn plan_copy(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let sweep = Sweep::new(gpu, &Formula::on_bits("Copy", 1, task.element_size), task.walk.axes(), task.aligned)?;
    Ok(Box::new(move |stream, args| {
        sweep.launch(stream, &Params { addresses: [args.y.address(), args.x.address(), 0, 0], ..sweep.params })
    }))
}

fn plan_fill(gpu: &'static Gpu, task: &Task<Fill>) -> Result<Plan<Fill>> {
    let sweep = Sweep::new(gpu, &Formula::on_bits("Fill", 0, task.element_size), task.walk.axes(), task.aligned)?;
    Ok(Box::new(move |stream, args| {
        sweep.launch(stream, &Params { addresses: [args.y.address(), 0, 0, 0], bits: args.bits, ..sweep.params })
    }))
}
