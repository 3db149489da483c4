pub mod reference;

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::elementwise::{BinaryOp, Elementwise, ElementwiseArgs, Formula, Function};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64, I8, I32, I64};
use anyroc_core::tensor::{Input, Layout, MAX_RANK, Tensor};

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, check_gradient, evaluate, unit_roundoff};

/// Four ulps for the function, and as much again for the arithmetic around it.
const ROUNDINGS: f64 = 16.0;

const SPECIAL_VALUES: [f64; 11] =
    [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e-12, -1e-12, 100.0, -100.0, 30_000.0, -30_000.0];

/// Everything about a call but its data.
struct Call {
    function: Function,
    inputs: Vec<Tensor>,
    output: Tensor,
    /// The input that is also the output.
    in_place: Option<usize>,
    scalars: [f64; 2],
    coefficients: [f64; 3],
}

impl Call {
    /// The operands are the inputs and then, unless it is one of them, the output.
    fn with(&self, operands: Vec<Operand>) -> Case<Elementwise> {
        let &Self { function, ref output, in_place, scalars: [alpha, beta], coefficients, .. } = self;
        let problem = match (function, &self.inputs[..]) {
            (Function::Convert, [x]) => Elementwise::convert(x, output),
            (Function::Activation(mode), [x]) => Elementwise::activation(mode, x, output),
            (Function::ActivationGradient(mode), [dy, x, y]) => {
                Elementwise::activation_gradient(mode, dy, x, y, output)
            }
            (Function::Binary(op), [a, b]) => Elementwise::binary(op, a, b, output),
            (Function::Formula(formula), inputs) => {
                Elementwise::formula(formula, &Vec::from_iter(inputs.iter().map(|input| ("x", input))), ("y", output))
            }
            _ => panic!("{function:?} takes {} inputs", function.input_count()),
        };
        let count = self.inputs.len();
        Case::new(problem.unwrap(), operands, move |at| ElementwiseArgs {
            inputs: std::array::from_fn(|input| if input < count { *at[input] } else { Input::NONE }),
            output: at[in_place.unwrap_or(count)],
            alpha,
            beta,
            coefficients,
        })
        .with_note(format!("alpha {alpha}, beta {beta}, coefficients {coefficients:?}, in place {in_place:?}"))
    }

    fn estimate(&self, inputs: [f64; 3], old: f64, data: Data) -> Estimate {
        let (input, output, [alpha, beta]) = (self.inputs[0].data_type, self.output.data_type, self.scalars);
        let epsilon = if input == F16 { 1e-4 } else { 1e-6 };
        let Some(result) = reference::apply(self.function, inputs, self.coefficients, epsilon) else {
            return Estimate::ANY;
        };
        let result = result.axpby(alpha, beta, old);
        let wide = [input, output].iter().any(|data_type| matches!(data_type, F64 | I32 | I64));
        // A wide value may pass through f32 on its way to a half type.
        let compute = if wide && !matches!(output, F16 | Bf16) { F64 } else { F32 };
        let only_converts =
            self.function == Function::Convert && self.scalars == [1.0, 0.0] && wide == (compute == F64);
        if only_converts || (data == Data::Integers && reference::is_piecewise_linear(self.function)) {
            return Estimate::exactly(result.value);
        }
        let underflow = if compute == F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        Estimate::within(result.value, ROUNDINGS * (unit_roundoff(compute) * result.magnitude + underflow))
    }
}

fn draw_call(random: &mut Random, function: Function, [input, output]: [DataType; 2], data: Data, max: usize) -> Call {
    let (rank, elements) = (random.spread(1, MAX_RANK), random.spread(if max > 1 << 20 { max / 2 } else { 1 }, max));
    let lens = random.lens(rank, elements);
    let uniform = random.one_in(2);
    let layout = if uniform { random.permuted_layout(&lens) } else { random.output_layout(&lens) };
    let count = function.input_count();
    let in_place = (input == output && random.one_in(4)).then(|| random.between(0, count - 1));
    let inputs = (0..count).map(|at| match function {
        _ if in_place == Some(at) => layout,
        Function::Binary(_) if at == 1 && random.one_in(2) => {
            Layout::packed(&Vec::from_iter(lens.iter().map(|&len| random.pick(&[1, len])))).unwrap()
        }
        Function::Activation(_) if random.one_in(10) => Layout::packed(&[layout.elements()]).unwrap(),
        _ if uniform => layout,
        _ => random.input_layout(&lens),
    });
    let inputs = inputs.map(|layout| Tensor::new(input, layout)).collect();

    let scalars = if random.one_in(2) { [1.0, 0.0] } else { [random.factor(data, F32), random.scalars(data, F32)[1]] };
    let mut coefficients = [(); 3].map(|()| if random.one_in(3) { 1.0 } else { random.factor(data, F32) });
    if random.one_in(2) {
        coefficients[2] = random.pick(&[2.0, 0.5, 3.0, -1.0, -0.5]);
    }
    if function == Function::ActivationGradient(Activation::Tanh) && random.one_in(5) {
        coefficients[1] = 0.0;
    }
    Call { function, inputs, output: Tensor::new(output, layout), in_place, scalars, coefficients }
}

fn case(random: &mut Random, function: Function, types: [DataType; 2], max: usize) -> Case<Elementwise> {
    let data = random.pick(&[Data::Integers, Data::Reals, Data::Reals]);
    let call = draw_call(random, function, types, data, max);
    // A large factor would magnify the underflow of a formula's exponential.
    let is_smooth_formula = matches!(function, Function::Formula(_)) && !reference::is_piecewise_linear(function);
    let has_special_values = data == Data::Reals && random.one_in(2) && !is_smooth_formula;
    let range = match function {
        _ if data == Data::Integers => 1.0,
        Function::Formula(Formula::RoundToF8 | Formula::RoundToBf8) => random.pick(&[1e-4, 0.01, 300.0, 6e4]),
        Function::Formula(_) => random.pick(&[0.01, 1.0, 8.0]),
        Function::Convert => random.pick(&[3.0, 200.0, 1e5, 1e10, 1e20]),
        _ => random.pick(&[0.01, 1.0, 4.0, 4.0, 20.0]),
    };

    let mut operands = Vec::from_iter(call.inputs.iter().enumerate().map(|(at, tensor)| {
        // What an infinite `dy` or `y` gives depends on the order of a gradient's arithmetic.
        let ordinary = matches!(function, Function::ActivationGradient(_))
            && (at == 2 || (at == 0 && !reference::is_piecewise_linear(function)));
        let layout = tensor.broadcast_to(call.output.lens()).unwrap_or(tensor.layout);
        let placement = Placement::tensor(&Tensor { layout, ..*tensor });
        Operand::new(["input 0", "input 1", "input 2"][at], placement, || match random.between(0, 15) {
            0 | 1 if has_special_values && !ordinary => random.pick(&SPECIAL_VALUES),
            2 if has_special_values => random.pick(&call.coefficients),
            _ => range * random.value(data),
        })
    }));
    let values: Vec<_> = operands.iter().map(Operand::values).collect();
    let output = match call.in_place {
        Some(at) => operands.remove(at),
        None => {
            Operand::scaled_by(call.scalars[1], "the output", Placement::tensor(&call.output), || random.value(data))
        }
    };
    let estimates = output.values().into_iter().enumerate().map(|(index, old)| {
        call.estimate(std::array::from_fn(|at| values.get(at).map_or(0.0, |values| values[index])), old, data)
    });
    operands.insert(call.in_place.unwrap_or(operands.len()), output.expecting(estimates));
    call.with(operands)
}

const MEDIUM: usize = 100_000;

fn activation(random: &mut Random, function: fn(Activation) -> Function, data_type: DataType) -> Case<Elementwise> {
    let mode = random.pick(&Activation::ALL);
    case(random, function(mode), [data_type; 2], MEDIUM)
}

fn binary(random: &mut Random, types: &[DataType]) -> Case<Elementwise> {
    let (op, data_type) =
        (random.pick(&[BinaryOp::Add, BinaryOp::Mul, BinaryOp::Min, BinaryOp::Max]), random.pick(types));
    case(random, Function::Binary(op), [data_type; 2], MEDIUM)
}

fn convert(random: &mut Random, inputs: &[DataType]) -> Case<Elementwise> {
    let types = [random.pick(inputs), random.pick(&[F32, F64, F16, Bf16, I8, I32, I64])];
    case(random, Function::Convert, types, MEDIUM)
}

fn formula(random: &mut Random) -> Case<Elementwise> {
    let (formula, data_type) = (random.pick(&Formula::ALL), random.pick(&DataType::FLOATS));
    case(random, Function::Formula(formula), [data_type; 2], MEDIUM)
}

crate::suite! {
    formulas: 100, formula;
    activation_f32: 200, |random| activation(random, Function::Activation, F32);
    activation_f64: 80, |random| activation(random, Function::Activation, F64);
    activation_f16: 60, |random| activation(random, Function::Activation, F16);
    activation_bf16: 60, |random| activation(random, Function::Activation, Bf16);
    gradient_f32: 150, |random| activation(random, Function::ActivationGradient, F32);
    gradient_f64: 60, |random| activation(random, Function::ActivationGradient, F64);
    gradient_f16: 40, |random| activation(random, Function::ActivationGradient, F16);
    gradient_bf16: 40, |random| activation(random, Function::ActivationGradient, Bf16);
    binary_wide: 100, |random| binary(random, &[F32, F32, F64]);
    binary_halves: 60, |random| binary(random, &[F16, Bf16]);
    convert_wide: 80, |random| convert(random, &[F32, F64]);
    convert_halves: 60, |random| convert(random, &[F16, Bf16]);
    convert_integers: 80, |random| convert(random, &[I8, I32, I64]);
    larger_than_the_caches: 3, |random| case(random, Function::Activation(Activation::LeakyRelu), [F32; 2], 4 << 20);
}

#[test]
fn gradients_match_finite_differences() {
    let tensor = Tensor::new(F64, Layout::packed(&[3, 37]).unwrap());
    let run = |function: Function, inputs: &[&[f64]]| {
        let operands = inputs.iter().map(|values| Operand::from_values("an input", Placement::tensor(&tensor), values));
        let operands = operands.chain([Operand::poisoned("the output", Placement::tensor(&tensor))]);
        let (inputs, coefficients) = (vec![tensor; inputs.len()], [0.5, 1.5, 2.5]);
        let call = Call { function, inputs, output: tensor, in_place: None, scalars: [1.0, 0.0], coefficients };
        evaluate(&call.with(operands.collect())).pop().unwrap()
    };
    for (seed, mut random) in Random::series("activation gradients", 2) {
        // Odd sixteenths, which keep clear of every kink.
        let x = Vec::from_iter((0..tensor.elements()).map(|_| random.between(0, 47) as f64 / 8.0 - 2.9375));
        let other = random.values(Data::Reals, x.len());
        let run_formula = |formula, inputs: &[&[f64]]| run(Function::Formula(formula), inputs);
        let (gate, gated) =
            (|x: &[f64]| run_formula(Formula::Glu, &[&other, x]), |x: &[f64]| run_formula(Formula::Glu, &[x, &other]));
        check_gradient(&mut random, &x, gated, gated).unwrap();
        check_gradient(&mut random, &x, gate, |dy| run_formula(Formula::GluGateGradient, &[dy, &other, &x])).unwrap();
        let loss = |x: &[f64]| run_formula(Formula::SoftMargin, &[x, &other]);
        check_gradient(&mut random, &x, loss, |dy| run_formula(Formula::SoftMarginGradient, &[dy, &x, &other]))
            .unwrap();
        let prelu = |x: &[f64], slopes: &[f64]| {
            Vec::from_iter(x.iter().zip(slopes).map(|(x, slope)| x.max(0.0) + slope * x.min(0.0)))
        };
        let to_x = |dy: &[f64]| run_formula(Formula::PreluGradient, &[dy, &x, &other]);
        check_gradient(&mut random, &x, |x| prelu(x, &other), to_x).unwrap();
        let to_slopes = |dy: &[f64]| run_formula(Formula::PreluSlopeGradient, &[dy, &x]);
        check_gradient(&mut random, &other, |slopes| prelu(&x, slopes), to_slopes).unwrap();
        for mode in Activation::ALL {
            let forward = |x: &[f64]| run(Function::Activation(mode), &[x]);
            let backward = |dy: &[f64]| run(Function::ActivationGradient(mode), &[dy, &x, &forward(&x)]);
            check_gradient(&mut random, &x, forward, backward)
                .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: in {mode:?}, {error}"));
        }
    }
}
