//! Whole passes. A backward one starts from the reserve and workspace that the library's own earlier passes leave.

use anyroc_core::ops::dropout::Advance;
use anyroc_core::ops::rnn::{Arrangement, Cell, Network, Pass, Rnn, RnnArgs, Sequences, Settings};
use anyroc_core::tensor::DataType::{self, F64};
use anyroc_core::tensor::{Input, Output};

use super::model::{Model, States};
use super::noisy::Noisy;
use super::reference::exact;
use super::{dense, lengths, packed_rows, reals};
use crate::dropout::Generators;
use crate::harness::{Case, Data, Estimate, Operand, Random, check_gradient, evaluate};

/// It is 0 in every float type.
const MARKER: u64 = 0;

struct Setup {
    network: Network,
    lengths: Vec<u32>,
    arrangements: [Arrangement; 2],
    probability: f32,
    /// The generators after a training pass, and its masks.
    generators: Generators,
    masks: Vec<Vec<bool>>,
    /// Whether the initial `h` and `c` and the final ones are passed, and whether there is a marker.
    has: [bool; 5],
}

/// What the forward pass or the backward one reads: `x` or `dy`, the two states, and the weights.
type Inputs = [Vec<f64>; 4];

impl Setup {
    fn draw(random: &mut Random, data_type: DataType, cells: &[Cell], [hidden, samples, longest]: [usize; 3]) -> Self {
        let (layers, directions, skips_input) = (random.between(1, 3), random.between(1, 2), random.one_in(4));
        let settings = Settings {
            cell: random.pick(cells),
            data_type,
            hidden,
            layers,
            directions,
            has_bias: !random.one_in(3),
            skips_input,
        };
        let network = Network::new(settings, if skips_input { hidden } else { random.size(1, 2 * hidden) }).unwrap();
        let (mut lengths, steps) = (lengths(random, samples, longest), longest + random.pick(&[0, 0, 2]));
        let padded = [Arrangement::TimeMajor { steps, samples }, Arrangement::BatchMajor { steps, samples }];
        let first = random.pick(&[Arrangement::Packed, padded[0], padded[1]]);
        let arrangements = [first, random.pick(&[first, first, padded[0], padded[1]])];
        match first {
            Arrangement::Packed => lengths.sort_by_key(|&length| std::cmp::Reverse(length)),
            _ => lengths.rotate_right(random.between(0, samples - 1)),
        }
        let (probability, elements) =
            (random.pick(&[0.0, 0.3]), lengths.iter().sum::<u32>() as usize * network.output());
        let mut generators = Generators::new(random, elements);
        let advance = |layer| if layer + 2 == layers { Advance::Always } else { Advance::IfUsed };
        let masks = (0..layers - 1)
            .filter(|_| probability > 0.0)
            .map(|layer| generators.draw(elements, probability, advance(layer)))
            .collect();
        Self {
            network,
            lengths,
            arrangements,
            probability,
            generators,
            masks,
            has: [(); 5].map(|()| !random.one_in(4)),
        }
    }

    fn problem(&self, pass: Pass) -> Rnn {
        let sequences = Sequences::of_lengths(&self.lengths).unwrap();
        Rnn::new(pass, self.network, sequences, self.arrangements, self.probability > 0.0).unwrap()
    }

    /// For each sample, where each of its vectors starts in `x` or in `y`.
    fn starts(&self, side: usize) -> Vec<Vec<usize>> {
        let (width, packed) = ([self.network.input, self.network.output()][side], packed_rows(&self.lengths));
        let row = |sample: usize, step: usize| match self.arrangements[side] {
            Arrangement::Packed => packed[sample][step],
            Arrangement::TimeMajor { samples, .. } => step * samples + sample,
            Arrangement::BatchMajor { steps, .. } => sample * steps + step,
        };
        (0..packed.len())
            .map(|sample| (0..packed[sample].len()).map(|step| row(sample, step) * width).collect())
            .collect()
    }

    /// Padding is NaN. A state that is not passed is zeros.
    fn inputs(&self, random: &mut Random, pass: Pass) -> Inputs {
        let (rnn, side) = (self.problem(pass), usize::from(pass == Pass::BackwardData));
        let mut draw = |len, scale| reals(random, "", rnn.data_type, len, scale).values();
        let (mut input, width) = (vec![f64::NAN; rnn.extents()[0]], [rnn.input, rnn.output()][side]);
        self.starts(side)
            .concat()
            .into_iter()
            .for_each(|start| input[start..][..width].copy_from_slice(&draw(width, 1.0)));
        let [h, c] = [0, 1].map(|at| draw(rnn.state_elements()[0], f64::from(self.has[at])));
        [input, h, c, draw(rnn.elements(), (rnn.hidden as f64).powf(-0.5))]
    }

    /// `spaces` are the workspace and the reserve. `expected` are the output and the final states, if they are checked.
    fn case(
        &self,
        pass: Pass,
        inputs: &Inputs,
        spaces: Option<&[Vec<f64>]>,
        expected: Option<&[Vec<Option<Noisy>>; 3]>,
    ) -> Case<Rnn> {
        let (rnn, data_type, has, probability) =
            (self.problem(pass), self.network.data_type, self.has, self.probability);
        let mut operands: Vec<_> = (["the input", "h", "c", "the weights"].into_iter().zip(inputs))
            .map(|(name, values)| Operand::from_values(name, dense(data_type, values.len()), values))
            .collect();
        let padding = Estimate::exactly(if has[4] { 0.0 } else { f64::NAN });
        let (lens, is_last) = ([rnn.extents()[1], inputs[1].len(), inputs[1].len()], pass == Pass::BackwardWeights);
        let is_written = [true, has[2] && !is_last, has[3] && rnn.state_elements()[1] > 0];
        for (at, name) in ["the output", "the final h", "the final c"].into_iter().enumerate() {
            let (operand, expected) =
                (Operand::poisoned(name, dense(data_type, lens[at])), expected.filter(|_| is_written[at]));
            operands.push(match expected {
                Some(all) => operand.expecting(all[at].iter().map(|value| value.map_or(padding, Noisy::estimate))),
                None => operand,
            });
        }
        let bytes = [rnn.spaces.workspace_bytes(pass != Pass::Inference), rnn.spaces.reserve_bytes()];
        for (at, name) in ["the workspace", "the reserve"].into_iter().enumerate() {
            let (placement, len) = (dense(F64, bytes[at] / 8), bytes[at] / 8);
            let operand = spaces.map_or(Operand::poisoned(name, placement.clone()), |all| {
                Operand::from_values(name, placement, &all[at])
            });
            let may_change = if at == 0 { !is_last } else { pass == Pass::Training };
            operands.push(if may_change { operand.expecting(vec![Estimate::ANY; len]) } else { operand });
        }
        operands.extend((pass == Pass::Training).then(|| self.generators.operand()));
        let args = move |at: &[Output]| RnnArgs {
            input: *at[0],
            initial: [0, 1].map(|state| if has[state] { *at[1 + state] } else { Input::NONE }),
            weights: *at[3],
            output: at[4],
            finals: [1, 2].map(|state| if is_written[state] { at[4 + state] } else { Output::NONE }),
            marker: has[4].then_some(MARKER),
            workspace: at[7],
            reserve: at[8],
            saved: *at[8],
            probability,
            generators: at.get(9).copied().unwrap_or(Output::NONE),
        };
        Case::new(rnn, operands, args).with_note(format!("lengths {:?}, {has:?}", self.lengths))
    }

    /// The library's output, final states, workspace and reserve.
    fn run(&self, pass: Pass, inputs: &Inputs, spaces: Option<&[Vec<f64>]>) -> Vec<Vec<f64>> {
        evaluate(&self.case(pass, inputs, spaces, None))[4..9].to_vec()
    }

    /// The pass's output and final states. Padding is `None`.
    fn reference(&self, pass: Pass, [forward, backward]: [&Inputs; 2]) -> [Vec<Option<Noisy>>; 3] {
        let (network, rnn, packed) = (&self.network, self.problem(pass), packed_rows(&self.lengths));
        let (hidden, samples, widths) = (network.hidden, packed.len(), [network.input, network.output()]);
        let (starts, weights) = ([0, 1].map(|side| self.starts(side)), exact(network.data_type, &forward[3]));
        let (model, indices) = (Model::new(network, &weights), 0..network.layers * network.directions);
        let mut results = [rnn.extents()[1], forward[1].len(), forward[1].len()].map(|len| vec![None; len]);
        let mut terms = vec![Vec::new(); indices.len()];
        for sample in 0..samples {
            let mask = |layer: usize, step: usize, column: usize| match rnn.drops {
                true => {
                    f64::from(self.masks[layer][packed[sample][step] * widths[1] + column])
                        / (1.0 - f64::from(self.probability))
                }
                false => 1.0,
            };
            let part = |values: &[f64], start: usize, len: usize| exact(network.data_type, &values[start..][..len]);
            let read = |side: usize, inputs: &Inputs| -> (_, States) {
                let states = indices
                    .clone()
                    .map(|index| [1, 2].map(|at| part(&inputs[at], (index * samples + sample) * hidden, hidden)));
                (
                    starts[side][sample].iter().map(|&start| part(&inputs[0], start, widths[side])).collect(),
                    states.collect(),
                )
            };
            let (x, mut states) = read(0, forward);
            let ((mut output, trace), mut side) = (model.forward(x, &mut states, &mask), 1);
            if matches!(pass, Pass::BackwardData | Pass::BackwardWeights) {
                (output, states) = read(1, backward);
                (output, side) = (model.backward(&trace, output, &mut states, &mask, &mut terms), 0);
            }
            let mut write = |at: usize, start: usize, values: &[Noisy]| {
                results[at].iter_mut().skip(start).zip(values).for_each(|(result, &value)| *result = Some(value));
            };
            starts[side][sample].iter().zip(&output).for_each(|(&start, vector)| write(0, start, vector));
            for (index, [h, c]) in states.iter().enumerate() {
                write(1, (index * samples + sample) * hidden, h);
                write(2, (index * samples + sample) * hidden, c);
            }
        }
        if pass == Pass::BackwardWeights {
            results[0] = model.weight_gradients(&terms).into_iter().map(Some).collect();
        }
        results
    }
}

fn ordinary(random: &mut Random) -> [usize; 3] {
    [random.size(1, 40), random.spread(1, 9), random.spread(1, 6)]
}

/// More samples and more different lengths than one launch of the GPU's copy has tables for.
fn many_samples(random: &mut Random) -> [usize; 3] {
    [random.between(1, 2), random.between(520, 560), 70]
}

fn case(random: &mut Random, pass: Pass, sizes: fn(&mut Random) -> [usize; 3]) -> Case<Rnn> {
    let (data_type, sizes) = (random.pick(&DataType::FLOATS), sizes(random));
    // A long run of ReLUs may grow past f16's range.
    let setup = Setup::draw(random, data_type, &Cell::ALL[usize::from(sizes[2] > 10)..], sizes);
    let (forward, mut backward) = (setup.inputs(random, Pass::Training), setup.inputs(random, Pass::BackwardData));
    backward[3].clone_from(&forward[3]);
    let expected = setup.reference(pass, [&forward, &backward]);
    if matches!(pass, Pass::Inference | Pass::Training) {
        return setup.case(pass, &forward, None, Some(&expected));
    }
    let trained = setup.run(Pass::Training, &forward, None);
    match pass {
        Pass::BackwardData => setup.case(pass, &backward, Some(&trained[3..]), Some(&expected)),
        _ => setup.case(
            pass,
            &forward,
            Some(&setup.run(Pass::BackwardData, &backward, Some(&trained[3..]))[3..]),
            Some(&expected),
        ),
    }
}

crate::suite! {
    inference: 39, |random| case(random, Pass::Inference, ordinary);
    training: 39, |random| case(random, Pass::Training, ordinary);
    backward_data: 39, |random| case(random, Pass::BackwardData, ordinary);
    backward_weights: 39, |random| case(random, Pass::BackwardWeights, ordinary);
    many_lengths: 3, |random| case(random, Pass::Inference, many_samples);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("rnn gradients", 16) {
        let sizes = [random.between(1, 6), random.between(1, 4), random.between(1, 5)];
        let setup = Setup { has: [true; 5], ..Setup::draw(&mut random, F64, &Cell::ALL, sizes) };
        let [forward, backward] = [Pass::Training, Pass::BackwardData].map(|pass| setup.inputs(&mut random, pass));
        let split = |all: &[f64], like: &Inputs| -> Inputs {
            let mut rest = all.iter().copied();
            like.each_ref().map(|part| rest.by_ref().take(part.len()).collect())
        };
        // A cell without `c` leaves the final one unwritten, which is NaN here.
        let joined = |parts: &[Vec<f64>]| {
            parts.concat().into_iter().map(|value| if value.is_nan() { 0.0 } else { value }).collect::<Vec<_>>()
        };
        let outputs = |all: &[f64]| joined(&setup.run(Pass::Training, &split(all, &forward), None)[..3]);
        let at = random.values(Data::Scaled(0.7), forward.concat().len());
        let gradients = |of_outputs: &[f64]| {
            let (forward, mut backward) = (split(&at, &forward), split(of_outputs, &backward));
            backward[3].clone_from(&forward[3]);
            let of_data =
                setup.run(Pass::BackwardData, &backward, Some(&setup.run(Pass::Training, &forward, None)[3..]));
            [joined(&of_data[..3]), setup.run(Pass::BackwardWeights, &forward, Some(&of_data[3..])).swap_remove(0)]
                .concat()
        };
        check_gradient(&mut random, &at, outputs, gradients)
            .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: with {:?}, {error}", setup.network));
    }
}
