use anyroc_core::ops::softmax::{Function, Scope, Softmax, SoftmaxArgs};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64};
use anyroc_core::tensor::{Output, Tensor};

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, Sum, check_gradient, evaluate, unit_roundoff};

/// One row's results. Each magnitude is what that result's rounding errors grow with.
fn reference(function: Function, first: &[f64], dy: &[f64]) -> Vec<Sum> {
    let maximum = first.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut total = Sum::default();
    for (x, dy) in first.iter().zip(dy) {
        total.add(match function {
            Function::Softmax | Function::Log => (x - maximum).exp(),
            Function::Gradient => x * dy,
            Function::LogGradient => *dy,
        });
    }
    let result = |(&x, &dy): (&f64, &f64)| {
        let (shifted, Sum { value: sum, magnitude }) = (x - maximum, total);
        let (value, magnitude) = match function {
            // The exponential magnifies the subtraction's rounding.
            Function::Softmax => (shifted.exp() / sum, shifted.exp() / sum * (1.0 - shifted.max(-1e3) / 8.0)),
            Function::Log => (shifted - sum.ln(), 1.0 - shifted + sum.ln()),
            Function::Gradient => (x * (dy - sum), x.abs() * (dy.abs() + magnitude)),
            Function::LogGradient => (dy - x.exp() * sum, dy.abs() + x.exp() * magnitude),
        };
        Sum { value, magnitude }
    };
    first.iter().zip(dy).map(result).collect()
}

/// Everything about a call but its data.
struct Call {
    function: Function,
    scope: Scope,
    /// The output, then the inputs.
    tensors: [Tensor; 3],
    /// The input that is also the output.
    in_place: Option<usize>,
    scalars: [f64; 2],
}

impl Call {
    /// Lists a tensor's elements row by row.
    fn placement(&self, which: usize) -> Placement {
        let tensor = &self.tensors[which];
        Placement::permuted(tensor, [0].into_iter().chain(2..tensor.rank()).chain([1]))
    }

    fn row_len(&self) -> usize {
        let lens = self.tensors[0].lens();
        if self.scope == Scope::Channel { lens[1] } else { lens[1..].iter().product() }
    }

    /// The operands are the inputs and then, unless it is one of them, the output.
    fn with(&self, operands: Vec<Operand>) -> Case<Softmax> {
        let &Self { function, scope, tensors: [output, first, second], in_place, scalars: [alpha, beta] } = self;
        let (logarithmic, count) = (matches!(function, Function::Log | Function::LogGradient), function.input_count());
        let problem = match function.is_gradient() {
            true => Softmax::backward(logarithmic, scope, &first, &second, &output),
            false => Softmax::forward(logarithmic, scope, &first, &output),
        };
        let args = move |at: &[Output]| SoftmaxArgs {
            inputs: [*at[0], *at[count - 1]],
            output: at[in_place.unwrap_or(count)],
            alpha,
            beta,
        };
        Case::new(problem.unwrap(), operands, args)
            .with_note(format!("alpha {alpha}, beta {beta}, in place {in_place:?}"))
    }
}

fn draw_lens(random: &mut Random, elements: usize) -> Vec<usize> {
    let (row_len, few) = (random.size(1, elements), random.between(1, 6));
    match random.pick(&[1, 2, 2, 4, 4, 4, 5]) {
        1 => random.pick(&[[few, elements / few, 1, 1], [1, elements / few, 1, few]]).to_vec(),
        2 => vec![elements / row_len, row_len, 1, 1],
        rank => random.lens(rank, elements),
    }
}

fn case(random: &mut Random, functions: [Function; 2], types: &[DataType], sizes: [usize; 2]) -> Case<Softmax> {
    let (function, data_type, elements) =
        (random.pick(&functions), random.pick(types), random.spread(sizes[0], sizes[1]));
    let (lens, arrangement, count) = (draw_lens(random, elements), random.between(0, 2), function.input_count());
    let mut tensors = [true, false, false]
        .map(|is_output| Tensor::new(data_type, random.image_layout(arrangement, &lens, is_output)));
    let in_place = random.one_in(4).then(|| random.between(0, count - 1));
    if let Some(input) = in_place {
        tensors[input + 1] = tensors[0];
    }
    let data = Data::Reals;
    let scalars = if random.one_in(2) { [1.0, 0.0] } else { [random.factor(data, F32), random.scalars(data, F32)[1]] };
    let call = Call {
        function,
        scope: random.pick(&[Scope::Channel, Scope::Channel, Scope::Instance]),
        tensors,
        in_place,
        scalars,
    };

    let [centre, range] = match function {
        Function::Gradient => [0.5, 0.5],
        Function::LogGradient => [-4.0, 4.0],
        _ => random.pick(&[[0.0, 1.0], [0.0, 8.0], [0.0, 100.0], [-2000.0, 8.0], [30_000.0, 50.0]]),
    };
    // Masks are -∞, and may cover long stretches. NaN and +∞ spoil their own row alone.
    let masked = if function.is_gradient() { 0 } else { random.pick(&[0, 0, 0, 1, 9]) };
    let has_non_finite = !function.is_gradient() && random.one_in(6);
    // Of x, or of dy. Beside a logit of 18, each of the other terms is too small to change an f32 sum.
    let hard_data = random.one_in(3).then(|| match random.between(0, 3) {
        0 => random.constant(),
        1 => Data::Outliers { value: 18.0, one_in: call.row_len() },
        _ => random.hard_data(data_type, elements),
    });
    let mut position = 0;
    let mut operands = vec![Operand::new("the first input", call.placement(1), || {
        position += 1;
        match position % call.row_len() * 10 / call.row_len() {
            tenth if tenth < masked => f64::NEG_INFINITY,
            _ if has_non_finite && random.one_in(3 * call.row_len()) => random.pick(&[f64::NAN, f64::INFINITY]),
            _ if let (Some(data), false) = (hard_data, function.is_gradient()) => random.value(data),
            _ => centre + range * random.value(data),
        }
    })];
    operands.extend(
        function
            .is_gradient()
            .then(|| Operand::new("dy", call.placement(2), || random.value(hard_data.unwrap_or(data)))),
    );

    let (first, last) = (operands[0].values(), operands[count - 1].values());
    let rows = first.chunks(call.row_len()).zip(last.chunks(call.row_len()));
    let output = match in_place {
        Some(input) => operands.remove(input),
        None => Operand::scaled_by(scalars[1], "the output", call.placement(0), || random.value(data)),
    };
    let compute = data_type.accumulator();
    // The reference's own sum rounds too, and tiny exponentials count as 0.
    let roundings = 16.0 + 2.0 * (call.row_len() as f64).sqrt();
    let underflow = 8.0 * if compute == F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let estimates =
        rows.flat_map(|(first, dy)| reference(function, first, dy)).zip(output.values()).map(|(result, old)| {
            let result = result.axpby(scalars[0], scalars[1], old);
            match hard_data {
                Some(data) => result.estimate(data, compute, call.row_len()).widened(underflow),
                None => {
                    Estimate::within(result.value, roundings * unit_roundoff(compute) * result.magnitude + underflow)
                }
            }
        });
    operands.insert(in_place.unwrap_or(count), output.expecting(estimates));
    call.with(operands).repeatable(random.one_in(4))
}

const FORWARD: [Function; 2] = [Function::Softmax, Function::Log];
const BACKWARD: [Function; 2] = [Function::Gradient, Function::LogGradient];
const MEDIUM: [usize; 2] = [20, 100_000];
const LONG: [usize; 2] = [100_000, 400_000];

crate::suite! {
    forward_wide: 120, |random| case(random, FORWARD, &[F32, F32, F64], MEDIUM);
    forward_halves: 80, |random| case(random, FORWARD, &[F16, Bf16], MEDIUM);
    backward_wide: 80, |random| case(random, BACKWARD, &[F32, F32, F64], MEDIUM);
    backward_halves: 60, |random| case(random, BACKWARD, &[F16, Bf16], MEDIUM);
    long_forward: 30, |random| case(random, FORWARD, &DataType::FLOATS, LONG);
    long_backward: 20, |random| case(random, BACKWARD, &DataType::FLOATS, LONG);
    larger_than_the_caches: 4, |random| case(random, [Function::Softmax, Function::Gradient], &[F32, F16], [2 << 20, 3 << 20]);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("softmax gradients", 8) {
        let (lens, scope) = (draw_lens(&mut random, 500), random.pick(&[Scope::Channel, Scope::Instance]));
        let tensor = Tensor::new(F64, random.output_layout(&lens));
        let run = |function: Function, inputs: &[&[f64]]| {
            let call = Call { function, scope, tensors: [tensor; 3], in_place: None, scalars: [1.0, 0.0] };
            let operands = inputs.iter().map(|values| Operand::from_values("an input", call.placement(0), values));
            let operands = operands.chain([Operand::poisoned("the output", call.placement(0))]);
            evaluate(&call.with(operands.collect())).pop().unwrap()
        };
        let x = random.values(Data::Reals, tensor.elements());
        for (function, gradient) in FORWARD.into_iter().zip(BACKWARD) {
            let forward = |x: &[f64]| run(function, &[x]);
            check_gradient(&mut random, &x, forward, |dy| run(gradient, &[&forward(&x), dy]))
                .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: in {function:?}, {error}"));
        }
    }
}
