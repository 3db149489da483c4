use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{BatchNorm, BatchNormArgs, Mode, Pass};
use anyroc_core::ops::elementwise::Function;
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64};
use anyroc_core::tensor::{Layout, Tensor};

use super::{LARGE, MEDIUM, group_of_each, image_lens, parameter_type, roundings, tensors};
use crate::elementwise::reference::{activate, apply};
use crate::harness::{
    Case, Data, Estimate, Operand, Placement, Random, Sum, check_gradient, evaluate, smallest_subnormal, unit_roundoff,
};

/// Everything about a call but its data.
#[derive(Clone, Copy, Debug)]
struct Call {
    mode: Mode,
    /// The output, `x` and `dy`.
    tensors: [Tensor; 3],
    parameters: [Tensor; 4],
    is_backward: bool,
    /// The place among the tensors of the one that is also the output.
    in_place: usize,
    has_saved: bool,
    has_running: bool,
    scalars: [f64; 2],
    /// The alpha and beta of the running statistics or of the parameters' gradients.
    parameter_scalars: [f64; 2],
    epsilon: f64,
    activation: Activation,
    coefficients: [f64; 3],
}

impl Call {
    fn draw(random: &mut Random, data_type: DataType, is_backward: bool, max: usize) -> Self {
        let (mode, lens) = (random.pick(&[Mode::Spatial, Mode::Spatial, Mode::PerActivation]), image_lens(random, max));
        let mut tensors = tensors(random, data_type, &lens);
        let in_place = if random.one_in(4) { random.between(1, 1 + usize::from(is_backward)) } else { 0 };
        tensors[in_place] = tensors[0];
        let lens = mode.parameter_lens(&tensors[1]).unwrap();
        let layout = if random.one_in(4) { random.output_layout(&lens) } else { Layout::packed(&lens).unwrap() };
        let mut scalars = || if random.one_in(3) { random.scalars(Data::Reals, F32) } else { [1.0, 0.0] };
        let (scalars, parameter_scalars, factor) = (scalars(), scalars(), random.pick(&[0.1, 0.1, 0.5, 1.0, 0.0]));
        Self {
            mode,
            tensors,
            parameters: [(); 4].map(|()| Tensor::new(parameter_type(random, data_type), layout)),
            is_backward,
            in_place,
            has_saved: !random.one_in(3),
            has_running: !random.one_in(3),
            scalars,
            parameter_scalars: if is_backward { parameter_scalars } else { [factor, 1.0 - factor] },
            epsilon: random.pick(&[1e-5, 1e-5, 0.1]),
            activation: Activation::Identity,
            coefficients: [0.0; 3],
        }
    }

    fn with_activation(self, random: &mut Random) -> Self {
        let any = random.pick(&Activation::ALL);
        let activation = random.pick(&[Activation::Relu, Activation::ClippedRelu, any, any]);
        Self { activation, coefficients: [(); 3].map(|()| random.factor(Data::Reals, F32)), ..self }
    }

    /// The gradient at the activation's input, which is known to within `tolerance` times its magnitude. The result's
    /// magnitude allows for that, and is NaN where rounding decides which branch is taken.
    fn through_activation(&self, dy: f64, input: Sum, tolerance: f64) -> Sum {
        let Self { activation, coefficients, tensors: [Tensor { data_type, .. }, ..], .. } = *self;
        let threshold = Activation::epsilon(data_type);
        let at = |side: f64| {
            let x = input.value + side * tolerance * input.magnitude;
            let y = apply(Function::Activation(activation), [x; 3], coefficients, threshold)?.value;
            apply(Function::ActivationGradient(activation), [dy, x, y], coefficients, threshold)
        };
        let (Some(below), Some(mut result), Some(above)) = (at(-1.0), at(0.0), at(1.0)) else {
            return Sum { value: 0.0, magnitude: f64::NAN };
        };
        if activation == Activation::Identity {
            return result;
        }
        // A solver may round it to the data's type, which changes nothing if the activation only clamps.
        let is_exact = result.value == 0.0 || result.value.abs() == dy.abs();
        let rounding =
            if is_exact { 0.0 } else { result.value.abs() * unit_roundoff(data_type) + smallest_subnormal(data_type) };
        let spread = (below.value - result.value).abs().max((above.value - result.value).abs());
        let fits = input.magnitude.is_finite() && result.value.abs() + spread < 1e4;
        result.magnitude += if fits { (spread + rounding) / tolerance } else { f64::NAN };
        result
    }

    /// The operands are the three tensors, the scale and bias, the saved pair and the updated pair.
    fn with(self, operands: Vec<Operand>) -> Case<BatchNorm> {
        let ([output, x, dy], parameters) = (self.tensors.each_ref(), self.parameters.each_ref());
        let problem = match self.is_backward {
            true => BatchNorm::backward(self.mode, [x, dy, output], parameters),
            false => BatchNorm::forward(self.mode, x, output, parameters),
        };
        let bind = move |at: &[anyroc_core::tensor::Output]| {
            let (saved, updated) = (self.has_saved.then_some([at[5], at[6]]), [at[7], at[8]]);
            let pass = if self.is_backward {
                let saved = saved.map(|pair| pair.map(|buffer| *buffer));
                Pass::Backward {
                    dy: *at[2],
                    bias: *at[4],
                    saved,
                    gradients: updated,
                    gradient_scalars: self.parameter_scalars,
                }
            } else {
                let running = self.has_running.then_some(updated);
                Pass::Forward { bias: *at[4], running, average_factor: self.parameter_scalars[0], saved }
            };
            let Self { scalars: [alpha, beta], epsilon, coefficients, .. } = self;
            BatchNormArgs {
                x: *at[1],
                scale: *at[3],
                output: at[self.in_place],
                alpha,
                beta,
                epsilon,
                coefficients,
                pass,
            }
        };
        Case::new(problem.unwrap().with_activation(self.activation), operands, bind)
            .repeatable(true)
            .with_note(format!("{self:?}"))
    }

    /// In the order of the operands.
    fn placements(&self) -> [Placement; 9] {
        let ([output, x, dy], [scale, bias, mean, variance]) = (self.tensors, self.parameters);
        let updated = if self.is_backward { [bias; 2] } else { [mean, variance] };
        [output, x, dy, scale, bias, mean, variance, updated[0], updated[1]].map(|tensor| Placement::tensor(&tensor))
    }
}

const NAMES: [&str; 9] =
    ["the output", "x", "dy", "scale", "bias", "saved mean", "saved inverse", "first updated", "second updated"];

/// One group's statistics, from two passes about its first element.
#[derive(Clone, Copy, Default)]
struct Statistics {
    first: f64,
    past_first: f64,
    variance: f64,
    inverse: f64,
    /// What errors in the mean are relative to: the spread, and next to nothing of the mean itself.
    spread: f64,
}

fn statistics(x: &[f64], groups: &[usize], count: usize, epsilon: f64, roundoff: f64) -> Vec<Statistics> {
    let (mut all, reduced_len) = (vec![Statistics::default(); count], (x.len() / count) as f64);
    x.iter().zip(groups).rev().for_each(|(x, &group)| all[group].first = *x);
    x.iter().zip(groups).for_each(|(x, &group)| all[group].past_first += (x - all[group].first) / reduced_len);
    x.iter().zip(groups).for_each(|(x, &group)| all[group].variance += all[group].centred(*x).powi(2) / reduced_len);
    for group in &mut all {
        group.inverse = 1.0 / (group.variance + epsilon).sqrt();
        group.spread = group.variance.sqrt() + 16.0 * roundoff * group.first.abs();
    }
    all
}

impl Statistics {
    fn mean(&self) -> f64 {
        self.first + self.past_first
    }

    fn centred(&self, x: f64) -> f64 {
        x - self.first - self.past_first
    }

    fn normalised(&self, x: f64) -> Sum {
        Sum { value: self.centred(x) * self.inverse, magnitude: (self.centred(x).abs() + self.spread) * self.inverse }
    }
}

fn times(sum: Sum, factor: f64) -> Sum {
    sum.axpby(factor, 0.0, 0.0)
}

fn case(random: &mut Random, data_type: DataType, is_backward: bool, max: usize) -> Case<BatchNorm> {
    let call = Call::draw(random, data_type, is_backward, max);
    case_of(random, call)
}

fn activation_case(random: &mut Random, data_type: DataType, is_backward: bool) -> Case<BatchNorm> {
    let call = Call::draw(random, data_type, is_backward, MEDIUM).with_activation(random);
    case_of(random, call)
}

fn case_of(random: &mut Random, call: Call) -> Case<BatchNorm> {
    let (data_type, is_backward) = (call.tensors[0].data_type, call.is_backward);
    let (placements, count) = (call.placements(), call.parameters[0].elements());
    let groups = group_of_each(call.parameters[0].lens(), call.tensors[0].lens());
    let (reduced_len, roundoff) = ((groups.len() / count) as f64, unit_roundoff(data_type.accumulator()));
    // Sums of squares about 0 would lose every digit of the variance to the largest of these.
    let mean = random.pick(&[0.0, 0.0, 3.0, -0.03 / unit_roundoff(data_type)]);
    let hard_data = (data_type != F64 && random.one_in(3)).then(|| random.squarable_data(data_type, groups.len()));
    // The first elements are the likeliest to be taken for typical ones.
    let mut outliers_left = if hard_data.is_some() && random.one_in(3) { random.between(1, 2) } else { 0 };
    let mut operands = Vec::from_iter((0..9).map(|at| {
        let scalar =
            [call.scalars[1], 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, call.parameter_scalars[1], call.parameter_scalars[1]][at];
        Operand::scaled_by(scalar, NAMES[at], placements[at].clone(), || match (at, hard_data) {
            (1, _) if outliers_left > 0 => {
                outliers_left -= 1;
                60_000.0
            }
            (1, Some(data)) => random.value(data),
            (1, None) => mean + random.value(Data::Reals),
            _ => random.value(Data::Reals),
        })
    }));
    let mut all = statistics(&operands[1].values(), &groups, count, call.epsilon, roundoff);
    if is_backward && call.has_saved {
        // Kept within f16's range, which the saved mean's type may have.
        let means = Vec::from_iter(all.iter().map(|group| group.mean().clamp(-6e4, 6e4)));
        let inverses = Vec::from_iter(all.iter().map(|group| group.inverse));
        operands[5] = Operand::from_values(NAMES[5], placements[5].clone(), &means);
        operands[6] = Operand::from_values(NAMES[6], placements[6].clone(), &inverses);
        for ((group, mean), inverse) in all.iter_mut().zip(operands[5].values()).zip(operands[6].values()) {
            (group.past_first, group.inverse) = (mean - group.first, inverse);
        }
    }

    let values = Vec::from_iter(operands.iter().map(Operand::values));
    let [_, x, dy, scale, bias, ..] = &values[..] else { unreachable!() };
    let normalised = |at: usize| all[groups[at]].normalised(x[at]);
    let tolerance = if hard_data.is_some() { 1e-4 } else { roundings(reduced_len as usize, &call.tensors) * roundoff };
    let affine = |at: usize| normalised(at).axpby(scale[groups[at]], 1.0, bias[groups[at]]);
    let of_groups = |result: &dyn Fn(&Statistics) -> Sum| Vec::from_iter(all.iter().map(result));
    let mut results: Vec<(usize, Vec<Sum>, [f64; 2])> = Vec::new();
    if is_backward {
        let dy = Vec::from_iter((0..x.len()).map(|at| call.through_activation(dy[at], affine(at), tolerance)));
        let product = |a: Sum, b: Sum| Sum { value: a.value * b.value, magnitude: a.magnitude * b.magnitude };
        let (mut of_scale, mut of_bias) = (vec![Sum::default(); count], vec![Sum::default(); count]);
        for (at, &group) in groups.iter().enumerate() {
            of_scale[group].merge(product(normalised(at), dy[at]));
            of_bias[group].merge(dy[at]);
        }
        let dx = groups.iter().enumerate().map(|(at, &group)| {
            let mut sum = product(normalised(at), of_scale[group]);
            sum.merge(of_bias[group]);
            sum = times(sum, -1.0 / reduced_len);
            sum.merge(dy[at]);
            times(sum, scale[group] * all[group].inverse)
        });
        results.push((call.in_place, dx.collect(), call.scalars));
        results.extend([(7, of_scale, call.parameter_scalars), (8, of_bias, call.parameter_scalars)]);
    } else {
        let y = (0..x.len()).map(affine).map(|y| match call.activation {
            Activation::Identity => y,
            mode => {
                let known =
                    activate(mode, y, call.coefficients, data_type, tolerance).filter(|_| y.magnitude.is_finite());
                // An exponential's tail may underflow.
                let underflow = smallest_subnormal(data_type.accumulator()) / roundoff;
                known.map_or(Sum { value: 0.0, magnitude: f64::NAN }, |y| Sum {
                    magnitude: y.magnitude + underflow,
                    ..y
                })
            }
        });
        results.push((call.in_place, y.collect(), call.scalars));
        let means =
            of_groups(&|group| Sum { value: group.mean(), magnitude: group.spread + group.mean().abs() / 16.0 });
        if call.has_saved {
            let inverses = of_groups(&|group| Sum { value: group.inverse, magnitude: group.inverse });
            results.extend([(5, means.clone(), [1.0, 0.0]), (6, inverses, [1.0, 0.0])]);
        }
        if call.has_running {
            let unbiased = reduced_len / (reduced_len - 1.0).max(1.0);
            let variances =
                of_groups(&|group| times(Sum { value: group.variance, magnitude: group.spread.powi(2) }, unbiased));
            results.extend([(7, means, call.parameter_scalars), (8, variances, call.parameter_scalars)]);
        }
    }

    for (at, sums, [alpha, beta]) in results {
        // A value may pass through f32 on its way to a half type.
        let is_half = at > 2 && call.parameters.iter().any(|tensor| tensor.data_type.size() == 2);
        let narrowing = if is_half { unit_roundoff(F32) } else { 0.0 };
        let sums = sums.into_iter().zip(&values[at]).map(|(sum, &old)| (sum.magnitude, sum.axpby(alpha, beta, old)));
        // An infinity or a NaN may spoil its own group in either way, even through an alpha of 0.
        let estimates = sums.map(|(magnitude, sum)| match magnitude.is_finite() {
            true => Estimate::within(sum.value, tolerance * sum.magnitude + narrowing * sum.value.abs()),
            false => Estimate::ANY,
        });
        let written = operands.remove(at).expecting(estimates);
        operands.insert(at, written);
    }
    call.with(operands).with_note(format!("{hard_data:?}, {call:?}"))
}

crate::suite! {
    forward_f32: 90, |random| case(random, F32, false, MEDIUM);
    forward_f64: 30, |random| case(random, F64, false, MEDIUM);
    forward_f16: 50, |random| case(random, F16, false, MEDIUM);
    forward_bf16: 20, |random| case(random, Bf16, false, MEDIUM);
    backward_f32: 90, |random| case(random, F32, true, MEDIUM);
    backward_f64: 30, |random| case(random, F64, true, MEDIUM);
    backward_f16: 50, |random| case(random, F16, true, MEDIUM);
    backward_bf16: 20, |random| case(random, Bf16, true, MEDIUM);
    activation_f32: 40, |random| activation_case(random, F32, false);
    activation_f16: 15, |random| activation_case(random, F16, false);
    activation_gradient_f32: 60, |random| activation_case(random, F32, true);
    activation_gradient_f64: 15, |random| activation_case(random, F64, true);
    activation_gradient_f16: 20, |random| activation_case(random, F16, true);
    activation_gradient_bf16: 10, |random| activation_case(random, Bf16, true);
    forward_larger_than_the_caches: 2, |random| case(random, F32, false, LARGE);
    backward_larger_than_the_caches: 2, |random| case(random, F32, true, LARGE);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("batch norm gradients", 10) {
        let drawn = Call::draw(&mut random, F64, true, 6000);
        let (tensors, parameters) = ([drawn.tensors[0]; 3], [Tensor::new(F64, drawn.parameters[0].layout); 4]);
        let (scalars, parameter_scalars) = ([1.0, 0.0], [1.0, 0.0]);
        let call = Call { tensors, parameters, in_place: 0, scalars, parameter_scalars, epsilon: 0.1, ..drawn };
        // Only a smooth activation has a slope near every point.
        let activation =
            random.pick(&[Activation::Identity, Activation::Identity, Activation::Tanh, Activation::SoftRelu]);
        let call = Call { activation, coefficients: [0.5, 1.5, 0.0], ..call };
        let lens = (0..9).map(|at| if at < 3 { tensors[0] } else { parameters[0] }.elements());
        let point = Vec::from_iter(lens.map(|len| random.values(Data::Reals, len)));
        // Every operand after one pass, with the values of one replaced.
        let run = |is_backward, point: &[Vec<f64>], replaced: usize, values: &[f64]| {
            let values = |at: usize| if at == replaced { values } else { &point[at] };
            let placements = call.placements().into_iter().enumerate();
            let operands = placements.map(|(at, placement)| Operand::from_values(NAMES[at], placement, values(at)));
            evaluate(&Call { is_backward, ..call }.with(operands.collect()))
        };
        let after_forward = run(false, &point, 1, &point[1]);
        for (varied, gradient) in [(1, 0), (3, 7), (4, 8)] {
            let forward = |moved: &[f64]| run(false, &point, varied, moved).swap_remove(0);
            let backward = |dy: &[f64]| run(true, &after_forward, 2, dy).swap_remove(gradient);
            check_gradient(&mut random, &point[varied], forward, backward)
                .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: for {}, {error}\n  {call:?}", NAMES[varied]));
        }
    }
}
