use anyroc_core::ops::ctc::{Ctc, CtcArgs, Integers};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64, I32};
use anyroc_core::tensor::{Layout, Output, Tensor};

use crate::harness::{
    Case, Data, Estimate, Operand, Placement, Random, check_gradient, evaluate, smallest_subnormal, unit_roundoff,
};

/// The least and greatest steps, labels and classes, and the most samples.
type Limits = ([[usize; 2]; 3], usize);

const ORDINARY: Limits = ([[1, 50], [0, 40], [1, 70]], 6);
const LONG_SEQUENCES: Limits = ([[3000, 5000], [3, 12], [3, 6]], 1);
/// More than a GPU's block takes at once.
const LONG_LABELS: Limits = ([[640, 700], [515, 550], [20, 30]], 1);
const MANY_CLASSES: Limits = ([[2, 4], [1, 3], [20_000, 50_000]], 2);

/// Everything about a call but its data.
#[derive(Clone, Debug)]
struct Call {
    problem: Ctc,
    /// Each sample's steps and labels.
    samples: Vec<(i32, Vec<i32>)>,
    /// For the labels, their lengths and the steps.
    on_device: [bool; 3],
    in_place: bool,
}

impl Call {
    fn draw(random: &mut Random, data_type: DataType, ([steps, labels, classes], samples): Limits) -> Self {
        let lens =
            [random.between(steps[0], steps[1]), random.between(1, samples), random.size(classes[0], classes[1])];
        let (blank, in_place) = (random.between(0, lens[2] - 1), random.one_in(4));
        let layout = if random.one_in(2) { Layout::packed(&lens).unwrap() } else { random.output_layout(&lens) };
        let gradients = Tensor::new(data_type, layout);
        let x =
            if in_place || random.one_in(2) { gradients } else { Tensor::new(data_type, random.input_layout(&lens)) };
        let samples = Vec::from_iter((0..lens[1]).map(|_| {
            let steps = if random.one_in(2) { lens[0] } else { random.between(steps[0] - 1, lens[0]) };
            // A small alphabet gives repeats. It may hold the blank, as MIOpen allows.
            let alphabet = if labels[0] == 0 && random.one_in(2) { lens[2].min(3) } else { lens[2] };
            let count = random.between(labels[0], labels[1]);
            let mut labels = Vec::from_iter((0..count).map(|_| random.between(0, alphabet - 1) as i32));
            while labels.len() + labels.windows(2).filter(|pair| pair[0] == pair[1]).count() > steps {
                labels.pop();
            }
            (steps as i32, labels)
        }));
        let max_labels = samples.iter().map(|(_, labels)| labels.len()).max().unwrap() + random.pick(&[0, 0, 5]);
        let problem = Ctc::new(&x, &gradients, blank as i32, !random.one_in(3)).unwrap().with_max_labels(max_labels);
        Self { problem, samples, on_device: [(); 3].map(|()| random.one_in(2)), in_place }
    }

    fn losses(&self) -> Placement {
        Placement::new(self.problem.x.data_type, 0, [(self.samples.len(), 1)])
    }

    /// The operands are `x`, the gradients and the losses.
    fn with(&self, mut operands: Vec<Operand>) -> Case<Ctc> {
        // The 0 keeps the array from being empty.
        let labels = self.samples.iter().flat_map(|(_, labels)| labels.clone()).chain([0]).collect();
        let label_lens = self.samples.iter().map(|(_, labels)| labels.len() as i32).collect();
        let arrays: [Vec<i32>; 3] = [labels, label_lens, self.samples.iter().map(|(steps, _)| *steps).collect()];
        operands.extend(arrays.iter().map(|array| {
            let values = Vec::from_iter(array.iter().map(|&value| f64::from(value)));
            Operand::from_values("integers", Placement::new(I32, 0, [(array.len(), 1)]), &values)
        }));
        let Self { on_device, in_place, .. } = *self;
        let bind = move |at: &[Output]| {
            let [labels, label_lens, step_lens] = [0, 1, 2].map(|which| match on_device[which] {
                true => Integers::Device(*at[3 + which]),
                false => Integers::Host(arrays[which][..].into()),
            });
            CtcArgs { x: *at[0], labels, label_lens, step_lens, losses: at[2], gradients: at[usize::from(!in_place)] }
        };
        Case::new(self.problem.clone(), operands, bind).repeatable(true).with_note(format!("{self:?}"))
    }
}

fn log_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let max = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    if max == f64::NEG_INFINITY { max } else { max + terms.map(|term| (term - max).exp()).sum::<f64>().ln() }
}

/// By step and state, the logarithm of the paths that arrive there. The states are blanks and labels in turn.
fn arrivals(rows: &[&[f64]], states: &[usize]) -> Vec<Vec<f64>> {
    let mut all = vec![Vec::from_iter((0..states.len()).map(|state| if state < 2 { 0.0 } else { f64::NEG_INFINITY }))];
    for (step, row) in rows.iter().enumerate() {
        let next = (0..states.len()).map(|state| {
            let skips = state % 2 == 1 && state > 1 && states[state] != states[state - 2];
            let from = state.saturating_sub(1 + usize::from(skips))..=state;
            log_sum(from.map(|from| all[step][from] + row[states[from]]))
        });
        all.push(next.collect());
    }
    all
}

/// From log-probabilities: the loss, and its derivative by each probability, negated and as a logarithm.
fn reference(rows: &[Vec<f64>], labels: &[i32], blank: usize) -> (f64, Vec<Vec<f64>>) {
    let mut states =
        Vec::from_iter([blank].into_iter().chain(labels.iter().flat_map(|&label| [label as usize, blank])));
    let forward = arrivals(&Vec::from_iter(rows.iter().map(Vec::as_slice)), &states);
    states.reverse();
    let backward = arrivals(&Vec::from_iter(rows.iter().rev().map(Vec::as_slice)), &states);
    let (last, total) = (states.len() - 1, forward[rows.len()][states.len() - 1]);
    let slopes = rows.iter().enumerate().map(|(step, row)| {
        let mut slopes = vec![f64::NEG_INFINITY; row.len()];
        for (state, &class) in states.iter().enumerate() {
            let paths = forward[step][last - state] + backward[rows.len() - 1 - step][state] - total;
            slopes[class] = log_sum([slopes[class], paths].into_iter());
        }
        slopes
    });
    (-total, slopes.collect())
}

fn case(random: &mut Random, data_type: DataType, limits: Limits) -> Case<Ctc> {
    let mut call = Call::draw(random, data_type, limits);
    let ([steps, samples, classes], Ctc { x, gradients, blank, applies_softmax, .. }) =
        (call.problem.lens(), call.problem.clone());
    // Values on the device reach a solver unchecked.
    let invalid = (samples > 1 && random.one_in(5)).then(|| random.between(0, samples - 1));
    if let Some((own_steps, labels)) = invalid.map(|sample| &mut call.samples[sample]) {
        match labels.last_mut().filter(|_| random.one_in(2)) {
            Some(label) => *label = random.pick(&[-1, classes as i32]),
            None => *own_steps = random.pick(&[-1, steps as i32 + 1]),
        }
    }
    // A large scale puts the states of one step thousands of binades apart. A mask of -inf may leave no path.
    let (scale, shift) = (random.pick(&[0.0, 1.0, 1.0, 8.0, 8.0, 300.0]), random.pick(&[0.0, 0.0, 1000.0]));
    let masks = limits == ORDINARY && random.one_in(4);
    let input = Operand::new("x", Placement::tensor(&x), || match applies_softmax {
        _ if masks && random.one_in(15) => f64::NEG_INFINITY,
        true => shift + scale * random.value(Data::Reals),
        false => -scale * random.value(Data::NonNegative),
    });
    let output = Operand::new("gradients", Placement::tensor(&gradients), || 7.0);
    let values = input.values();
    let mut expected =
        Vec::from_iter(if call.in_place { &input } else { &output }.values().into_iter().map(Estimate::exactly));

    let (roundoff, underflow) =
        (unit_roundoff(data_type.accumulator()), 16.0 * smallest_subnormal(data_type.accumulator()));
    let losses = Vec::from_iter(call.samples.iter().enumerate().map(|(sample, (steps, labels))| {
        if invalid == Some(sample) {
            return Estimate::exactly(f64::NAN);
        }
        let places = |step: usize| (step * samples + sample) * classes..(step * samples + sample + 1) * classes;
        let rows = Vec::from_iter((0..*steps as usize).map(|step| {
            let row = &values[places(step)];
            let max = if applies_softmax { row.iter().copied().fold(f64::NEG_INFINITY, f64::max) } else { 0.0 };
            let rest = if applies_softmax { log_sum(row.iter().map(|x| x - max)) } else { 0.0 };
            Vec::from_iter(row.iter().map(|x| x - max - rest))
        }));
        let (loss, slopes) = reference(&rows, labels, blank);
        let has_nan = rows.iter().flatten().any(|value| value.is_nan());
        // Each step rounds a logarithm in f64, in the solver and in the reference.
        let drift =
            8.0 * unit_roundoff(F64) * (rows.len() as f64 + 8.0) * (loss.abs() + scale + rows.len() as f64 + 8.0);
        for (step, row) in rows.iter().enumerate() {
            for (class, estimate) in expected[places(step)].iter_mut().enumerate() {
                let (p, slope) = if applies_softmax {
                    (row[class].exp(), slopes[step][class] + row[class])
                } else {
                    (0.0, slopes[step][class])
                };
                // Subtracting the maximum rounds the exponent.
                let of_softmax = if p > 0.0 { p * roundoff * (32.0 + 2.0 * row[class].abs()) } else { 0.0 };
                let slack = of_softmax + (p + slope.exp()) * drift + underflow.max(16.0 * f64::MIN_POSITIVE);
                let is_defined = loss.is_finite() && !has_nan && slope < 700.0;
                *estimate = if is_defined { Estimate::within(p - slope.exp(), slack) } else { Estimate::ANY };
            }
        }
        let of_softmax = if applies_softmax { 16.0 * roundoff * rows.len() as f64 } else { 0.0 };
        if has_nan { Estimate::exactly(f64::NAN) } else { Estimate::within(loss, of_softmax + drift) }
    }));
    let losses = Operand::poisoned("losses", call.losses()).expecting(losses);
    call.with(match call.in_place {
        true => vec![input.expecting(expected), output, losses],
        false => vec![input, output.expecting(expected), losses],
    })
}

crate::suite! {
    f32: 160, |random| case(random, F32, ORDINARY);
    f64: 60, |random| case(random, F64, ORDINARY);
    f16: 30, |random| case(random, F16, ORDINARY);
    bf16: 20, |random| case(random, Bf16, ORDINARY);
    long_sequences: 6, |random| case(random, F32, LONG_SEQUENCES);
    long_labels: 4, |random| case(random, F32, LONG_LABELS);
    many_classes: 6, |random| case(random, F32, MANY_CLASSES);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("ctc gradients", 12) {
        let mut call = Call { in_place: false, ..Call::draw(&mut random, F64, ([[1, 12], [0, 6], [2, 7]], 3)) };
        let (tensor, [_, samples, classes], Ctc { blank, applies_softmax, .. }) =
            (call.problem.gradients, call.problem.lens(), call.problem);
        call.problem = Ctc::new(&tensor, &tensor, blank as i32, applies_softmax).unwrap();
        // Without the softmax, the gradient is by the probabilities.
        let run = |point: &[f64]| {
            let x = Vec::from_iter(point.iter().map(|&value| if applies_softmax { value } else { value.ln() }));
            let input = Operand::from_values("x", Placement::tensor(&tensor), &x);
            let gradients = Operand::new("gradients", Placement::tensor(&tensor), || 0.0);
            evaluate(&call.with(vec![input, gradients, Operand::poisoned("losses", call.losses())]))
        };
        let point = Vec::from_iter((0..tensor.elements()).map(|_| 1.5 + random.value(Data::Reals)));
        let backward = |weights: &[f64]| {
            let gradients = run(&point).swap_remove(1).into_iter().enumerate();
            gradients.map(|(at, gradient)| gradient * weights[at / classes % samples]).collect()
        };
        check_gradient(&mut random, &point, |moved| run(moved).swap_remove(2), backward)
            .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: {error}\n  {call:?}"));
    }
}
