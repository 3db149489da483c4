//! One direction of one layer, on one sample.

use anyroc_core::ops::rnn::Cell;
use anyroc_core::tensor::DataType;

use super::noisy::Noisy;

pub fn exact(data_type: DataType, values: &[f64]) -> Vec<Noisy> {
    values.iter().map(|&value| Noisy::exact(data_type, value)).collect()
}

/// A row-major matrix times a vector.
pub fn times(matrix: &[Noisy], vector: &[Noisy]) -> Vec<Noisy> {
    matrix.chunks(vector.len()).map(|row| row[0].dot(row.iter().copied().zip(vector.iter().copied()))).collect()
}

/// Its transpose times a vector.
pub fn transposed_times(matrix: &[Noisy], vector: &[Noisy]) -> Vec<Noisy> {
    let columns = matrix.len() / vector.len();
    (0..columns)
        .map(|at| vector[0].dot(matrix[at..].iter().step_by(columns).copied().zip(vector.iter().copied())))
        .collect()
}

/// The steps of a sequence in the order that a direction takes them.
pub fn steps(length: usize, direction: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..length).map(move |step| if direction == 1 { length - 1 - step } else { step })
}

pub struct Direction<'a> {
    pub cell: Cell,
    pub data_type: DataType,
    pub weights: &'a [Noisy],
    pub biases: Option<[&'a [Noisy]; 2]>,
}

/// What one step leaves for the backward pass.
#[derive(Clone, Default)]
pub struct Saved {
    pub gates: Vec<Noisy>,
    pub factors: Vec<Noisy>,
    pub previous: Vec<Noisy>,
}

impl Direction<'_> {
    pub fn step(&self, input: &[Noisy], [h, c]: &mut [Vec<Noisy>; 2]) -> Saved {
        let (hidden, recurrent) = (h.len(), times(self.weights, h));
        let mut saved = Saved { gates: input.to_vec(), factors: c.clone(), previous: h.clone() };
        for unit in 0..hidden {
            let term = |which: usize, gate: usize| {
                let (at, values) = (gate * hidden + unit, [input, &recurrent][which]);
                self.biases.map_or(values[at], |biases| values[at] + biases[which][at])
            };
            let sum = |gate| term(0, gate) + term(1, gate);
            let (gates, output) = match self.cell {
                Cell::Relu => (vec![sum(0).relu()], sum(0).relu()),
                Cell::Tanh => (vec![sum(0).tanh()], sum(0).tanh()),
                Cell::Lstm => {
                    let (i, f, o, g) = (sum(0).logistic(), sum(1).logistic(), sum(2).logistic(), sum(3).tanh());
                    c[unit] = f * c[unit] + i * g;
                    (vec![i, f, o, g], o * c[unit].tanh())
                }
                Cell::Gru => {
                    let (z, r) = (sum(0).logistic(), sum(1).logistic());
                    let n = (term(0, 2) + r * term(1, 2)).tanh();
                    saved.factors[unit] = term(1, 2);
                    (vec![z, r, n], (z.constant(1.0) - z) * n + z * h[unit])
                }
            };
            gates.into_iter().enumerate().for_each(|(gate, value)| saved.gates[gate * hidden + unit] = value);
            h[unit] = output.stored(self.data_type);
        }
        saved
    }

    /// Gives the gradients of the input's terms and of the recurrent ones.
    pub fn step_back(&self, saved: &Saved, dy: &[Noisy], [dh, dc]: &mut [Vec<Noisy>; 2]) -> [Vec<Noisy>; 2] {
        let (hidden, one) = (dy.len(), dy[0].constant(1.0));
        let mut gradients = [saved.gates.clone(), saved.gates.clone()];
        for unit in 0..hidden {
            let (gate, total) = (|gate: usize| saved.gates[gate * hidden + unit], dh[unit] + dy[unit]);
            dh[unit] = one.constant(0.0);
            let own = match self.cell {
                Cell::Relu => vec![total.through_relu(gate(0))],
                Cell::Tanh => vec![total * (one - gate(0) * gate(0))],
                Cell::Lstm => {
                    let ([i, f, o, g], old) = ([0, 1, 2, 3].map(gate), saved.factors[unit]);
                    let squashed = (f * old + i * g).tanh();
                    let of_c = total * o * (one - squashed * squashed) + dc[unit];
                    dc[unit] = of_c * f;
                    vec![
                        of_c * g * i * (one - i),
                        of_c * old * f * (one - f),
                        total * squashed * o * (one - o),
                        of_c * i * (one - g * g),
                    ]
                }
                Cell::Gru => {
                    let [z, r, n] = [0, 1, 2].map(gate);
                    let of_n = total * (one - z) * (one - n * n);
                    dh[unit] = total * z;
                    vec![
                        total * (saved.previous[unit] - n) * z * (one - z),
                        of_n * saved.factors[unit] * r * (one - r),
                        of_n,
                    ]
                }
            };
            for (at, input) in own.into_iter().enumerate() {
                let recurrent = if self.cell == Cell::Gru && at == 2 { input * gate(1) } else { input };
                gradients[0][at * hidden + unit] = input.stored(self.data_type);
                gradients[1][at * hidden + unit] = recurrent.stored(self.data_type);
            }
        }
        dh.iter_mut().zip(transposed_times(self.weights, &gradients[1])).for_each(|(dh, product)| *dh = *dh + product);
        gradients
    }
}
