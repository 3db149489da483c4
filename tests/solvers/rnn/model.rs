//! A whole network on one sample at a time, with its own reading of the order of the weights.

use std::ops::Range;

use anyroc_core::ops::rnn::Network;

use super::noisy::Noisy;
use super::reference::{Direction, Saved, steps, times, transposed_times};

/// A vector for each step.
pub type Sequence = Vec<Vec<Noisy>>;

/// `h` and `c` for each layer and direction.
pub type States = Vec<[Vec<Noisy>; 2]>;

pub struct Model<'a> {
    network: &'a Network,
    weights: &'a [Noisy],
    /// For each layer and direction: the input and recurrent matrices, and then their biases.
    places: Vec<[Range<usize>; 4]>,
}

/// What a forward pass saw, for each layer: its input and each direction's saved values.
pub struct Trace(Vec<(Sequence, Vec<Vec<Saved>>)>);

/// For each layer and direction, every step's gradients of the two terms with the vectors that made those terms.
pub type Terms = Vec<Vec<[[Vec<Noisy>; 2]; 2]>>;

/// The factor that dropout gives an element, from its layer, step and column.
pub type Mask<'a> = &'a dyn Fn(usize, usize, usize) -> f64;

impl<'a> Model<'a> {
    pub fn new(network: &'a Network, weights: &'a [Noisy]) -> Self {
        let (directions, gates, mut end) = (network.directions, network.cell.gates() * network.hidden, 0);
        let mut places = vec![[0..0, 0..0, 0..0, 0..0]; network.layers * directions];
        for (layer, kind) in [[0, 1], [2, 3]]
            .into_iter()
            .flat_map(|kinds| (0..network.layers).flat_map(move |at| kinds.map(|kind| (at, kind))))
        {
            let width =
                if layer > 0 { directions * network.hidden } else { network.input * usize::from(!network.skips_input) };
            let len = gates * [width, network.hidden, network.has_bias.into(), network.has_bias.into()][kind];
            for direction in 0..directions {
                places[layer * directions + direction][kind] = end..end + len;
                end += len;
            }
        }
        assert_eq!(end, weights.len());
        Self { network, weights, places }
    }

    /// With its input matrix.
    fn direction(&self, index: usize) -> (Direction<'a>, &'a [Noisy]) {
        let [input, weights, first, second] = self.places[index].clone().map(|range| &self.weights[range]);
        let biases = self.network.has_bias.then_some([first, second]);
        (Direction { cell: self.network.cell, data_type: self.network.data_type, weights, biases }, input)
    }

    fn drop_out(&self, sequence: &mut Sequence, layer: usize, mask: Mask) {
        for (step, vector) in sequence.iter_mut().enumerate() {
            for (column, value) in vector.iter_mut().enumerate() {
                let factor = value.constant(mask(layer, step, column));
                if factor.value != 1.0 {
                    *value = (*value * factor).stored(self.network.data_type);
                }
            }
        }
    }

    pub fn forward(&self, mut sequence: Sequence, states: &mut States, mask: Mask) -> (Sequence, Trace) {
        let (network, mut trace) = (self.network, Vec::new());
        for layer in 0..network.layers {
            if layer > 0 {
                self.drop_out(&mut sequence, layer - 1, mask);
            }
            let (mut output, mut saved) =
                (vec![Vec::new(); sequence.len()], vec![vec![Saved::default(); sequence.len()]; network.directions]);
            for (direction, saved) in saved.iter_mut().enumerate() {
                let index = layer * network.directions + direction;
                let (reference, matrix) = self.direction(index);
                for step in steps(sequence.len(), direction) {
                    let input = if matrix.is_empty() {
                        sequence[step].repeat(network.cell.gates())
                    } else {
                        times(matrix, &sequence[step])
                    };
                    saved[step] = reference.step(&input, &mut states[index]);
                    output[step].extend(&states[index][0]);
                }
            }
            trace.push((std::mem::replace(&mut sequence, output), saved));
        }
        (sequence, Trace(trace))
    }

    pub fn backward(
        &self,
        trace: &Trace,
        mut dy: Sequence,
        states: &mut States,
        mask: Mask,
        terms: &mut Terms,
    ) -> Sequence {
        let (network, hidden) = (self.network, self.network.hidden);
        for (layer, (input, saved)) in trace.0.iter().enumerate().rev() {
            let mut of_gates = vec![Vec::new(); dy.len()];
            for (direction, saved) in saved.iter().enumerate() {
                let index = layer * network.directions + direction;
                for step in steps(dy.len(), direction).rev() {
                    let own = &dy[step][direction * hidden..][..hidden];
                    let gradients = self.direction(index).0.step_back(&saved[step], own, &mut states[index]);
                    of_gates[step].extend(&gradients[0]);
                    terms[index].push([gradients, [input[step].clone(), saved[step].previous.clone()]]);
                }
            }
            let first = layer * network.directions;
            let matrix = &self.weights[self.places[first][0].start..self.places[first][1].start];
            let of_input = |gates: &Vec<Noisy>| match matrix.is_empty() {
                true => (0..hidden).map(|unit| sum(gates[unit..].iter().step_by(hidden).copied())).collect(),
                false => transposed_times(matrix, gates),
            };
            dy = of_gates
                .iter()
                .map(|gates| of_input(gates).iter().map(|dx| dx.stored(network.data_type)).collect())
                .collect();
            if layer > 0 {
                self.drop_out(&mut dy, layer - 1, mask);
            }
        }
        dy
    }

    pub fn weight_gradients(&self, terms: &Terms) -> Vec<Noisy> {
        let (mut dw, gates) = (self.weights.to_vec(), self.network.cell.gates() * self.network.hidden);
        for (places, terms) in self.places.iter().zip(terms) {
            for (kind, range) in places.iter().enumerate() {
                let (which, width) = (kind % 2, range.len() / gates);
                for (at, gradient) in dw[range.clone()].iter_mut().enumerate() {
                    *gradient = match kind {
                        0 | 1 => {
                            gradient.dot(terms.iter().map(|[of, by]| (of[which][at / width], by[which][at % width])))
                        }
                        _ => sum(terms.iter().map(|[of, _]| of[which][at])),
                    };
                }
            }
        }
        dw
    }
}

fn sum(terms: impl Iterator<Item = Noisy>) -> Noisy {
    let mut terms = terms.peekable();
    let first = *terms.peek().expect("there is a term");
    first.dot(terms.map(|term| (term, term.constant(1.0))))
}
