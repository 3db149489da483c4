//! The forward pass and the data's gradient: for each layer, one GEMM over all steps and a recurrence.

use super::gemm::{MatMul, plain};
use super::staging::{Rows, Side, States, convert, packed, part, parts_are_aligned};
use crate::composite::{Composite, Run, Step};
use crate::device::Device;
use crate::error::Result;
use crate::ops::dropout::{Advance, Dropout, DropoutArgs};
use crate::ops::elementwise::Elementwise;
use crate::ops::reduction::{Reduction, ReductionArgs, Rule};
use crate::ops::rnn::{Pass, Projected, ProjectedArgs, Recurrence, RecurrenceArgs, Rnn, RnnArgs};
use crate::solver::{Plan, Task};
use crate::tensor::{Input, Layout, Output, Tensor};

/// The first layer's, and if there are any, that of the others.
fn first_and_others<T>(task: &Task<Rnn>, mut of_width: impl FnMut(usize) -> Result<T>) -> Result<Vec<T>> {
    (0..task.layers.min(2)).map(|layer| of_width(task.width(layer))).collect()
}

/// The gates as `[row][direction and gate][hidden]`, each of which gets `x` in skip mode.
fn gate_lens(task: &Task<Rnn>) -> [usize; 3] {
    [task.rows(), task.gate_count() / task.hidden, task.hidden]
}

#[allow(clippy::large_enum_variant, reason = "a plan has at most two")]
enum ForwardLayer {
    Projected(Step<Projected>),
    /// Skip mode.
    Broadcast(Step<Elementwise>, Step<Recurrence>),
}

impl ForwardLayer {
    fn new(composite: &mut Composite, task: &Task<Rnn>, width: usize) -> Result<Self> {
        let (recurrence, lens, aligned) = (task.recurrence(), gate_lens(task), parts_are_aligned(task));
        if width > 0 {
            return composite.step(Projected { recurrence, width }, aligned).map(Self::Projected);
        }
        let x = Tensor::new(task.data_type, Layout::new(&lens, &[task.hidden, 0, 1])?);
        let broadcast = Elementwise::convert(&x, &packed(recurrence.wide_type(), &lens)?)?;
        Ok(Self::Broadcast(composite.step(broadcast, aligned)?, composite.step(recurrence, aligned)?))
    }

    fn run(&self, run: &Run, args: &ProjectedArgs) -> Result<()> {
        match self {
            Self::Projected(step) => run.step(step, args),
            Self::Broadcast(broadcast, recurrence) => {
                convert(run, broadcast, args.x, args.layer.gates)?;
                run.step(recurrence, &args.layer)
            }
        }
    }
}

/// The map from the gradients of a layer's gates to that of its input.
#[allow(clippy::large_enum_variant, reason = "a plan has at most two")]
enum InputGradient {
    Product(MatMul),
    /// Skip mode.
    Sum(Step<Reduction>),
}

impl InputGradient {
    fn new(composite: &mut Composite, task: &Task<Rnn>, width: usize) -> Result<Self> {
        let (data_type, rows, gates, aligned) =
            (task.data_type, task.rows(), task.gate_count(), parts_are_aligned(task));
        if width > 0 {
            let stored = [plain(gates), plain(width), plain(width)];
            return MatMul::new(composite, [data_type; 2], ([rows, width, gates], 1), stored, aligned)
                .map(Self::Product);
        }
        let (gradients, dx) = (packed(data_type, &gate_lens(task))?, packed(data_type, &[rows, 1, task.hidden])?);
        composite.step(Reduction::new(Rule::SUM, &gradients, &dx, ["the gates", "dx"])?, aligned).map(Self::Sum)
    }

    fn run(&self, run: &Run, from: Input, weights: Input, to: Output) -> Result<()> {
        match self {
            Self::Product(product) => product.run(run, from, weights, to),
            Self::Sum(step) => {
                run.step(step, &ReductionArgs { a: from, c: to, indices: Output::NONE, alpha: 1.0, beta: 0.0 })
            }
        }
    }
}

fn dropout(composite: &mut Composite, task: &Task<Rnn>) -> Result<Option<Step<Dropout>>> {
    let (output, draws) = (packed(task.data_type, &[task.rows(), task.output()])?, task.pass == Pass::Training);
    task.drops.then(|| composite.step(Dropout::new(("y", &output), ("y", &output), draws)?, task.aligned)).transpose()
}

/// A layer's weights, states and what it has in the reserve.
fn layer_args(rnn: &Rnn, args: &RnnArgs, layer: usize, states: [Output; 2]) -> RecurrenceArgs {
    let (size, saved) = (rnn.data_type.size(), rnn.spaces.saved(layer));
    let [gates, factors, previous] = match rnn.pass {
        Pass::Inference => [part(args.workspace, rnn.spaces.inference_gates()), Output::NONE, Output::NONE],
        _ => [saved.gates, saved.factors, saved.previous].map(|range| part(args.reserve, range)),
    };
    RecurrenceArgs {
        weights: args.weights.skip(rnn.recurrent_weights(layer) * size),
        biases: args.weights.skip(rnn.biases(layer) * size),
        gates,
        factors,
        previous,
        y: Output::NONE,
        dy: Input::NONE,
        input_gradients: Output::NONE,
        recurrent_gradients: Output::NONE,
        states,
    }
}

pub fn forward(device: &'static dyn Device, task: &Task<Rnn>) -> Result<Plan<Rnn>> {
    let (mut composite, rnn) = (Composite::new(device), task.problem.clone());
    let (x, y) = (Rows::new(&mut composite, task, Side::X, true)?, Rows::new(&mut composite, task, Side::Y, false)?);
    let (states, dropout) = (States::new(&mut composite, task)?, dropout(&mut composite, task)?);
    let layers = first_and_others(task, |width| ForwardLayer::new(&mut composite, task, width))?;

    Ok(composite.plan::<Rnn>(move |run, args: &RnnArgs| {
        let mut input = x.read(run, args.input)?;
        states.load(run, args.initial)?;
        for layer in 0..rnn.layers {
            let (saved, above) = (rnn.spaces.saved(layer), rnn.layers - 1 - layer);
            let output = match rnn.pass {
                _ if above == 0 => y.target(run, args.output),
                Pass::Inference => part(args.workspace, rnn.spaces.between_layers()),
                _ => part(args.reserve, saved.output),
            };
            let own = RecurrenceArgs { y: output, ..layer_args(&rnn, args, layer, states.of_layer(run, layer)) };
            let weights = args.weights.skip(rnn.input_weights(layer) * rnn.data_type.size());
            layers[layer.min(1)].run(run, &ProjectedArgs { x: input, weights, layer: own })?;
            if let Some(dropout) = dropout.as_ref().filter(|_| above > 0) {
                // The first pass after seeding gives every layer the same mask, as MIOpen does. Later ones never repeat.
                let advance = if above == 1 { Advance::Always } else { Advance::IfUsed };
                let (mask, states, probability) = (part(args.reserve, saved.mask), args.generators, args.probability);
                run.step(dropout, &DropoutArgs { x: *output, y: output, probability, mask, states, advance })?;
            }
            input = *output;
        }
        y.finish(run, args.output, args.marker)?;
        states.store(run, args.finals)
    }))
}

pub fn backward(device: &'static dyn Device, task: &Task<Rnn>) -> Result<Plan<Rnn>> {
    let (mut composite, rnn) = (Composite::new(device), task.problem.clone());
    let (dy, dx) = (Rows::new(&mut composite, task, Side::Y, true)?, Rows::new(&mut composite, task, Side::X, false)?);
    let (states, dropout) = (States::new(&mut composite, task)?, dropout(&mut composite, task)?);
    let recurrence = composite.step(task.recurrence(), parts_are_aligned(task))?;
    let of_inputs = first_and_others(task, |width| InputGradient::new(&mut composite, task, width))?;

    Ok(composite.plan::<Rnn>(move |run, args: &RnnArgs| {
        let mut dy = dy.read(run, args.input)?;
        states.load(run, args.initial)?;
        for layer in (0..rnn.layers).rev() {
            let [input_gradients, recurrent_gradients] =
                rnn.spaces.gradients(layer).map(|range| part(args.workspace, range));
            let own = layer_args(&rnn, args, layer, states.of_layer(run, layer));
            run.step(&recurrence, &RecurrenceArgs { dy, input_gradients, recurrent_gradients, ..own })?;
            let output = match layer {
                0 => dx.target(run, args.output),
                _ => part(args.workspace, rnn.spaces.between_layers()),
            };
            let weights = args.weights.skip(rnn.input_weights(layer) * rnn.data_type.size());
            of_inputs[layer.min(1)].run(run, *input_gradients, weights, output)?;
            if let Some(dropout) = dropout.as_ref().filter(|_| layer > 0) {
                let (mask, probability) = (part(args.reserve, rnn.spaces.saved(layer - 1).mask), args.probability);
                let (states, advance) = (Output::NONE, Advance::Never);
                run.step(dropout, &DropoutArgs { x: *output, y: output, probability, mask, states, advance })?;
            }
            dy = *output;
        }
        dx.finish(run, args.output, args.marker)?;
        states.store(run, args.finals)
    }))
}
