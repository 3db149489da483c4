//! One layer's recurrence through every solver, with all that it saves.

use anyroc_core::ops::rnn::{Cell, Layer, Projected, ProjectedArgs, Recurrence, RecurrenceArgs, Sequences};
use anyroc_core::tensor::{DataType, Input, Output};

use super::noisy::Noisy;
use super::reference::{Direction, Saved, exact, steps, times};
use super::{dense, lengths, packed_rows, reals};
use crate::harness::{Case, Data, Estimate, Operand, Random};

/// The hidden size, the samples and the steps.
type Sizes = fn(&mut Random) -> [usize; 3];

fn ordinary(random: &mut Random) -> [usize; 3] {
    let (hidden, steps) = (random.size(1, 140), random.spread(1, 12));
    [hidden, random.size(1, (300_000 / (hidden * hidden * steps)).clamp(1, 250)), steps]
}

/// Threads and blocks split the units, and the backward pass has more terms than one accumulator takes.
fn wide(random: &mut Random) -> [usize; 3] {
    [random.size(190, 420), random.between(1, 3), random.between(2, 3)]
}

/// Too many weights for one block of a GPU, and few enough for a few.
fn medium(random: &mut Random) -> [usize; 3] {
    [random.between(120, 170), random.spread(1, 20), random.between(2, 3)]
}

/// Enough samples for tensor cores.
fn batched(random: &mut Random) -> [usize; 3] {
    [random.between(50, 70), random.between(24, 40), 2]
}

/// What a case has beside its sizes.
#[derive(Clone, Copy)]
enum Kind {
    Plain,
    /// `x` has this width. It and its weights are the last two operands.
    Projected(usize),
    /// A pass in f32 that is linear in values about this large: a ReLU forward, or a tanh backward.
    Scaled(f64),
}

/// An array of rows that each have a part for each direction.
struct Rows {
    values: Vec<Noisy>,
    width: usize,
}

impl Rows {
    fn of(operand: &Operand, layer: &Layer, width: usize) -> Self {
        Self { values: exact(layer.data_type, &operand.values()), width }
    }

    fn get(&self, part: usize) -> Vec<Noisy> {
        self.values[part * self.width..][..self.width].to_vec()
    }

    fn set(&mut self, part: usize, values: &[Noisy]) {
        self.values[part * self.width..][..self.width].copy_from_slice(values);
    }

    fn estimates(&self) -> impl Iterator<Item = Estimate> {
        self.values.iter().map(|value| value.estimate())
    }
}

/// The recurrence, and its operands with their expected values.
fn draw(random: &mut Random, backward: bool, sizes: Sizes, kind: Kind) -> (Recurrence, Vec<Operand>, Data) {
    let ([hidden, samples, longest], directions) = (sizes(random), random.between(1, 2));
    let cell = random.pick(&[Cell::Relu, Cell::Tanh, Cell::Lstm, Cell::Lstm, Cell::Gru, Cell::Gru]);
    let (cell, data_type, scale) = match kind {
        Kind::Scaled(scale) => (if backward { Cell::Tanh } else { Cell::Relu }, DataType::F32, scale),
        _ => (cell, random.pick(&DataType::FLOATS), 1.0),
    };
    let [has_bias, saves] = [(); 2].map(|()| !backward && !random.one_in(3));
    let layer = Layer { cell, data_type, hidden, directions, samples, has_bias, saves, backward };
    let mut lengths = lengths(random, samples, longest);
    lengths.sort_by_key(|&length| std::cmp::Reverse(length));
    let (problem, rows) =
        (Recurrence { layer, batches: Sequences::of_lengths(&lengths).unwrap().batches }, packed_rows(&lengths));

    let (gates, wide, parts, [h_type, _]) =
        (layer.gate_count(), layer.wide_type(), problem.batches.rows() * directions, layer.state_types());
    // Saved gates lie between 0 and 1. Inputs may saturate a gate, or hold a NaN that no other sample may get.
    let hard = [
        Data::Scaled(2.0),
        Data::Scaled(2.0),
        Data::Scaled(100.0),
        Data::Outliers { value: f64::NAN, one_in: parts * gates / 2 + 1 },
    ];
    let data = if backward { Data::NonNegative } else { random.pick(&hard) };
    let mut operands = vec![
        reals(random, "the weights", data_type, directions * gates * hidden, (hidden as f64).powf(-0.5)),
        reals(random, "the biases", data_type, 2 * directions * gates, 0.5 * scale),
        Operand::new("the gates", dense(wide, parts * gates), || {
            (random.value(data) - f64::from(backward && cell == Cell::Relu) / 2.0) * if backward { 1.0 } else { scale }
        }),
        reals(random, "the factors", wide, parts * hidden, 1.5),
        reals(random, "the previous h", data_type, parts * hidden, 1.0),
        reals(random, "y or dy", data_type, parts * hidden, scale),
        Operand::poisoned("the input gradients", dense(data_type, parts * gates)),
        Operand::poisoned("the recurrent gradients", dense(data_type, parts * gates)),
        reals(random, "h", h_type, directions * samples * hidden, scale),
        reals(random, "c", wide, directions * samples * hidden, 1.0),
    ];
    let widths = [gates * hidden, gates, gates, hidden, hidden, hidden, gates, gates, hidden, hidden];
    let mut arrays: [_; 10] = std::array::from_fn(|at| Rows::of(&operands[at], &layer, widths[at]));
    let width = if let Kind::Projected(width) = kind { Some(width) } else { None };
    let inputs = width.map(|width| {
        let x = Operand::new("x", dense(data_type, problem.batches.rows() * width), || random.value(data));
        let weights = reals(random, "its weights", data_type, directions * gates * width, (width as f64).powf(-0.5));
        let (rows, matrices) = (Rows::of(&x, &layer, width), Rows::of(&weights, &layer, gates * width));
        for part in 0..parts {
            arrays[2].set(part, &times(&matrices.get(part % directions), &rows.get(part / directions)));
        }
        [x, weights]
    });
    let [weights, biases, gates, factors, previous, y, of_input, of_state, h, c] = &mut arrays;
    for direction in 0..directions {
        let (weights, biases) = (weights.get(direction), [0, directions].map(|first| biases.get(first + direction)));
        let reference =
            Direction { cell, data_type, weights: &weights, biases: has_bias.then_some([&biases[0], &biases[1]]) };
        for (sample, rows) in rows.iter().enumerate() {
            let (own, order) = (direction * samples + sample, steps(rows.len(), direction ^ usize::from(backward)));
            let mut states = [h.get(own), c.get(own)];
            for part in order.map(|step| rows[step] * directions + direction) {
                if backward {
                    let saved =
                        Saved { gates: gates.get(part), factors: factors.get(part), previous: previous.get(part) };
                    let gradients = reference.step_back(&saved, &y.get(part), &mut states);
                    of_input.set(part, &gradients[0]);
                    of_state.set(part, &gradients[1]);
                } else {
                    let saved = reference.step(&gates.get(part), &mut states);
                    gates.set(part, &saved.gates);
                    factors.set(part, &saved.factors);
                    previous.set(part, &saved.previous);
                    y.set(part, &states[0]);
                }
            }
            h.set(own, &states[0]);
            c.set(own, &states[1]);
        }
    }

    let (is_gru, is_lstm) = (cell == Cell::Gru, cell == Cell::Lstm);
    let is_written = [
        false,
        false,
        saves,
        saves && (is_gru || is_lstm),
        saves,
        !backward,
        backward,
        backward && is_gru,
        true,
        is_lstm,
    ];
    let checked = operands.into_iter().zip(arrays.iter().zip(is_written));
    operands = checked
        .map(|(operand, (array, is_written))| if is_written { operand.expecting(array.estimates()) } else { operand })
        .collect();
    if inputs.is_some() && !saves {
        let gates = operands.remove(2);
        operands.insert(2, gates.expecting(vec![Estimate::ANY; arrays[2].values.len()]));
    }
    operands.extend(inputs.into_iter().flatten());
    (problem, operands, data)
}

fn args(layer: Layer, at: &[Output]) -> RecurrenceArgs {
    RecurrenceArgs {
        weights: *at[0],
        biases: *at[1],
        gates: at[2],
        factors: at[3],
        previous: at[4],
        y: if layer.backward { Output::NONE } else { at[5] },
        dy: if layer.backward { *at[5] } else { Input::NONE },
        input_gradients: at[6],
        recurrent_gradients: at[6 + usize::from(layer.cell == Cell::Gru)],
        states: [at[8], at[9]],
    }
}

fn case(random: &mut Random, backward: bool, sizes: Sizes, kind: Kind) -> Case<Recurrence> {
    let (problem, operands, data) = draw(random, backward, sizes, kind);
    let layer = problem.layer;
    Case::new(problem, operands, move |at| args(layer, at)).repeatable(true).with_note(format!("{data:?}"))
}

crate::suite! {
    forward: 59, |random| case(random, false, ordinary, Kind::Plain);
    backward: 59, |random| case(random, true, ordinary, Kind::Plain);
    forward_wide: 8, |random| case(random, false, wide, Kind::Plain);
    backward_wide: 8, |random| case(random, true, wide, Kind::Plain);
    across_blocks: 12, |random| {
        let backward = random.one_in(2);
        case(random, backward, medium, Kind::Plain)
    };
    extreme_values: 12, |random| {
        let (backward, scale) = (!random.one_in(4), random.pick(&[1e-36, 1e26, 1e33]));
        case(random, backward, batched, Kind::Scaled(scale))
    };
}

mod projected {
    use super::*;

    fn case(random: &mut Random, sizes: Sizes) -> Case<Projected> {
        let width = random.size(1, 90);
        let (recurrence, operands, data) = draw(random, false, sizes, Kind::Projected(width));
        let layer = recurrence.layer;
        let args = move |at: &[Output]| ProjectedArgs { x: *at[10], weights: *at[11], layer: args(layer, at) };
        Case::new(Projected { recurrence, width }, operands, args).repeatable(true).with_note(format!("{data:?}"))
    }

    crate::suite! {
        narrow: 29, |random| case(random, ordinary);
        many_units: 4, |random| case(random, wide);
    }
}
