use anyroc_core::ops::lrn::{Lrn, LrnArgs, Settings};
use anyroc_core::tensor::DataType::{self, F32, F64};
use anyroc_core::tensor::{Input, Layout, Output, Tensor};

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, Sum, check_gradient, evaluate};

/// The elements in the window of element `at`, all counted in row-major order.
fn window(settings: &Settings, lens: &[usize], at: usize) -> Vec<usize> {
    let mut neighbours = vec![at];
    for dim in if settings.across_channels { 1..2 } else { 2..lens.len() } {
        let step: usize = lens[dim + 1..].iter().product();
        let own = at / step % lens[dim];
        let reached = own.saturating_sub((settings.len - 1) / 2)..lens[dim].min(own + settings.len / 2 + 1);
        neighbours = neighbours
            .iter()
            .flat_map(|neighbour| reached.clone().map(move |to| neighbour + to * step - own * step))
            .collect();
    }
    neighbours
}

fn area(settings: &Settings, lens: &[usize]) -> f64 {
    (settings.len as f64).powi(if settings.across_channels { 1 } else { lens.len() as i32 - 2 })
}

fn scales(settings: &Settings, lens: &[usize], x: &[f64]) -> Vec<f64> {
    let [alpha, _, k] = settings.coefficients;
    let squares = |at| window(settings, lens, at).into_iter().map(|neighbour| x[neighbour] * x[neighbour]).sum::<f64>();
    (0..x.len()).map(|at| k + alpha / area(settings, lens) * squares(at)).collect()
}

fn gradients(settings: &Settings, lens: &[usize], [x, y, dy, scales]: [&[f64]; 4]) -> Vec<Sum> {
    let ([alpha, beta, _], mut dx) = (settings.coefficients, vec![Sum::default(); x.len()]);
    for at in 0..x.len() {
        dx[at].add(dy[at] * scales[at].powf(-beta));
        for neighbour in window(settings, lens, at) {
            dx[neighbour].add(-2.0 * alpha * beta / area(settings, lens) * x[neighbour] * dy[at] * y[at] / scales[at]);
        }
    }
    dx
}

fn draw(random: &mut Random, elements: usize) -> (Settings, Vec<usize>) {
    let (across_channels, rank) = (random.one_in(2), random.pick(&[3, 4, 4, 4, 5]));
    let len = if across_channels { random.pick(&[1, 2, 3, 5, 5, 5, 8, 41]) } else { random.between(1, 5) };
    let coefficients =
        [random.pick(&[1e-4, 0.5, 3.0]), random.pick(&[0.75, 0.75, 0.5, 1.25, 0.0]), random.pick(&[1.0, 2.0, 0.25])];
    (Settings { across_channels, len, coefficients }, random.lens(rank, elements))
}

fn scales_placement(y: &Tensor) -> Placement {
    Placement::tensor(&Tensor::new(y.data_type, Lrn::scales_layout(y).unwrap()))
}

/// The operands are the inputs, the output and perhaps the scales to keep.
fn bind(problem: Lrn, settings: &Settings, operands: Vec<Operand>, [alpha, beta]: [f64; 2]) -> Case<Lrn> {
    let (count, coefficients) = (problem.input_count(), settings.coefficients);
    let args = move |at: &[Output]| LrnArgs {
        inputs: std::array::from_fn(|input| if input < count { *at[input] } else { Input::NONE }),
        output: at[count],
        kept_scales: at.get(count + 1).copied().unwrap_or(Output::NONE),
        alpha,
        beta,
        coefficients,
    };
    Case::new(problem, operands, args).with_note(format!("alpha {alpha}, beta {beta}, {settings:?}"))
}

/// Windows of more terms than an f32 accumulator takes.
fn draw_long(random: &mut Random, _: usize) -> (Settings, Vec<usize>) {
    let settings = draw(random, 1).0;
    match settings.across_channels {
        true => (Settings { len: 2500, ..settings }, vec![1, random.between(1030, 1300), random.between(1, 2)]),
        false => (Settings { len: 70, ..settings }, vec![1, random.between(1, 2), 33, random.between(33, 38)]),
    }
}

fn case(random: &mut Random, backward: bool, draw: fn(&mut Random, usize) -> (Settings, Vec<usize>)) -> Case<Lrn> {
    let (elements, data_type, data) = (random.spread(10, 20_000), random.pick(&DataType::FLOATS), Data::Reals);
    let ((settings, lens), arrangement) = (draw(random, elements), random.between(0, 2));
    let [output, x, y, dy] = [true, false, false, false]
        .map(|is_output| Tensor::new(data_type, random.image_layout(arrangement, &lens, is_output)));
    let scalars = if random.one_in(2) { [1.0, 0.0] } else { [random.factor(data, F32), random.scalars(data, F32)[1]] };
    let x_data = if random.one_in(3) { random.squarable_data(data_type, x.elements()) } else { data };
    let mut filled = |name, tensor, data| Operand::new(name, Placement::tensor(tensor), || 3.0 * random.value(data));
    let mut operands = vec![filled("x", &x, x_data)];
    let exact_scales = scales(&settings, &lens, &operands[0].values());
    // A power loses as many roundings as the scale's logarithm, which only hard data make large.
    let terms = area(&settings, &lens) as usize + if x_data == data { 0 } else { 64 };
    let estimate = |sum: Sum| sum.estimate(x_data, data_type.accumulator(), terms);

    let (problem, results, kept) = if backward {
        operands.extend([filled("y", &y, data), filled("dy", &dy, data)]);
        operands.push(Operand::from_values("the scales", scales_placement(&y), &exact_scales));
        let values: [_; 4] = std::array::from_fn(|at| operands[at].values());
        let results = gradients(&settings, &lens, values.each_ref().map(Vec::as_slice));
        (Lrn::backward(&settings, &y, &dy, &x, &output), results, None)
    } else {
        let alone = |value: f64| Sum { value, magnitude: value.abs() };
        let results = operands[0].values().into_iter().zip(&exact_scales);
        let results = results.map(|(x, scale)| alone(x * scale.powf(-settings.coefficients[1]))).collect();
        let kept = random.one_in(2).then(|| {
            let estimates = exact_scales.iter().map(|&scale| estimate(alone(scale)));
            Operand::poisoned("the scales", scales_placement(&output)).expecting(estimates)
        });
        (Lrn::forward(&settings, &x, &output, kept.is_some()), results, kept)
    };
    let output = Operand::scaled_by(scalars[1], "the output", Placement::tensor(&output), || random.value(data));
    let blended = results.into_iter().zip(output.values()).map(|(sum, old)| sum.axpby(scalars[0], scalars[1], old));
    let estimates: Vec<Estimate> = blended.map(estimate).collect();
    operands.extend([output.expecting(estimates)].into_iter().chain(kept));
    bind(problem.unwrap(), &settings, operands, scalars)
}

crate::suite! {
    forward: 120, |random| case(random, false, draw);
    backward: 120, |random| case(random, true, draw);
    forward_long_sums: 4, |random| case(random, false, draw_long);
    backward_long_sums: 4, |random| case(random, true, draw_long);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("lrn gradients", 12) {
        let (settings, lens) = draw(&mut random, 500);
        let tensor = Tensor::new(F64, Layout::packed(&lens).unwrap());
        let run = |problem: Lrn, inputs: &[&[f64]]| {
            let operands =
                inputs.iter().map(|values| Operand::from_values("an input", Placement::tensor(&tensor), values));
            let outputs = ["the output", "the scales"].map(|name| Operand::poisoned(name, Placement::tensor(&tensor)));
            evaluate(&bind(problem, &settings, operands.chain(outputs).collect(), [1.0, 0.0])).split_off(inputs.len())
        };
        let x = random.values(Data::Reals, tensor.elements());
        let forward = |x: &[f64]| run(Lrn::forward(&settings, &tensor, &tensor, true).unwrap(), &[x]);
        let (saved, problem) = (forward(&x), Lrn::backward(&settings, &tensor, &tensor, &tensor, &tensor).unwrap());
        let backward = |dy: &[f64]| run(problem.clone(), &[&x, &saved[0], dy, &saved[1]]).swap_remove(0);
        check_gradient(&mut random, &x, |x| forward(x).swap_remove(0), backward)
            .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: with {settings:?}, {error}"));
    }
}
