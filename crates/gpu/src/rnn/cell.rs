//! The cell as a kernel of its own, and the parameters that it shares with the persistent one.

use anyroc_core::error::Result;
use anyroc_core::ops::rnn::{CellStep, CellStepArgs, Layer, RecurrenceArgs, TimeStep};
use anyroc_core::solver::{Plan, Solver, Task};

use crate::jit::source::{Source, Specialisation, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

pub const CELL: Solver<Gpu, CellStep> = Solver::exact("gpu-rnn-cell", plan);

const SOURCE: Source = Source::new("rnn_cell", "rnn/cell.hip");
const THREADS: usize = 256;

twin! {
    pub struct LayerParams {
        biases: usize,
        gates: usize,
        factors: usize,
        previous: usize,
        y: usize,
        dy: usize,
        input_gradients: usize,
        recurrent_gradients: usize,
        h: usize,
        c: usize,
        hidden: usize,
        directions: usize,
        samples: usize,
    }

    struct StepParams {
        row: usize,
        count: usize,
        previous_row: usize,
        previous_count: usize,
    }

    struct Params {
        layer: LayerParams,
        step: StepParams,
        products: usize,
        direction: usize,
        hidden: Divisor,
    }
}

impl LayerParams {
    pub fn new(layer: &Layer, args: &RecurrenceArgs) -> Self {
        Self {
            biases: if layer.has_bias { args.biases.address() } else { 0 },
            gates: args.gates.address(),
            factors: args.factors.address(),
            previous: if layer.saves || layer.backward { args.previous.address() } else { 0 },
            y: args.y.address(),
            dy: args.dy.address(),
            input_gradients: args.input_gradients.address(),
            recurrent_gradients: args.recurrent_gradients.address(),
            h: args.states[0].address(),
            c: args.states[1].address(),
            hidden: layer.hidden,
            directions: layer.directions,
            samples: layer.samples,
        }
    }
}

impl From<TimeStep> for StepParams {
    fn from(TimeStep { row, count, previous_row, previous_count }: TimeStep) -> Self {
        Self { row, count, previous_row, previous_count }
    }
}

/// Adds what `rnn/cell.h` needs.
pub fn with_cell(kernel: Specialisation, layer: &Layer) -> Specialisation {
    kernel
        .alias("T", layer.data_type)
        .alias("Compute", layer.wide_type())
        .constant("CELL", layer.cell as usize)
        .constant("GATES", layer.cell.gates())
        .constant("BACKWARD", layer.backward)
}

fn plan(gpu: &'static Gpu, task: &Task<CellStep>) -> Result<Plan<CellStep>> {
    let layer = task.problem.0;
    let (kernel, hidden) = (gpu.kernel(with_cell(SOURCE.with_threads(THREADS), &layer))?, Divisor::new(layer.hidden));
    Ok(Box::new(move |stream, args: &CellStepArgs| {
        let (step, products, direction) = (args.step.into(), args.products.address(), args.direction);
        let params = Params { layer: LayerParams::new(&layer, &args.layer), step, products, direction, hidden };
        kernel.launch(stream, (layer.touched(args.step) * layer.hidden).div_ceil(THREADS), &params)
    }))
}
