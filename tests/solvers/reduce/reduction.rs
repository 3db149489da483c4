use anyroc_core::ops::reduction::Reducer::{self, *};
use anyroc_core::ops::reduction::{Reduction, ReductionArgs, Rule};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64, I8, I32, I64};
use anyroc_core::tensor::{Layout, Output, Tensor};

use super::{LARGE, MEDIUM, group_of_each, image_lens, roundings, tensors};
use crate::harness::{self, Case, Data, Estimate, Operand, Placement, Random, unit_roundoff};

/// The result over one group's elements in row-major order, and its index.
fn reference(rule: Rule, elements: &[f64]) -> (harness::Sum, usize) {
    let plain = |value: f64| harness::Sum { value, magnitude: value.abs() };
    let sum = |term: &dyn Fn(f64) -> f64| {
        let mut sum = harness::Sum::default();
        elements.iter().for_each(|&value| sum.add(term(value)));
        sum
    };
    let select = |key: fn(f64) -> f64, sign: f64, otherwise: f64| {
        if let Some(index) = elements.iter().rposition(|value| value.is_nan() && rule.propagates_nan) {
            return (plain(f64::NAN), index);
        }
        let numbers = elements.iter().map(|&value| key(value)).enumerate().filter(|(_, value)| !value.is_nan());
        let best = numbers.reduce(|best, next| if sign * next.1 > sign * best.1 { next } else { best });
        best.map_or((plain(otherwise), 0), |(index, value)| (plain(value), index))
    };
    match rule.reducer {
        Sum => (sum(&|value| value), 0),
        Mean => (sum(&|value| value / elements.len() as f64), 0),
        Norm1 => (sum(&f64::abs), 0),
        Norm2 => (plain(sum(&|value| value * value).value.sqrt()), 0),
        Product => (plain(elements.iter().product()), 0),
        Min => select(|value| value, -1.0, f64::INFINITY),
        Max => select(|value| value, 1.0, f64::NEG_INFINITY),
        AbsMax => select(f64::abs, 1.0, 0.0),
    }
}

fn case(random: &mut Random, data_type: DataType, reducers: &[Reducer], max: usize) -> Case<Reduction> {
    let (rank, elements) = (random.between(1, 8), random.spread(1, max));
    let lens = if random.one_in(3) && max == MEDIUM { random.lens(rank, elements) } else { image_lens(random, max) };
    let like_a_bias = random.one_in(3);
    let is_kept = |(dim, &len)| if if like_a_bias { dim == 1 } else { random.one_in(2) } { len } else { 1 };
    let kept = Vec::from_iter(lens.iter().enumerate().map(is_kept));
    let a = tensors(random, data_type, &lens)[1];
    let layout = if random.one_in(2) { random.output_layout(&kept) } else { Layout::packed(&kept).unwrap() };
    let c = Tensor::new(if random.one_in(6) { random.pick(&DataType::FLOATS) } else { data_type }, layout);
    let (elements, reducer) = (a.elements() / c.elements(), random.pick(reducers));
    let index_type = random.pick(&[I32, I32, I64, if elements <= 256 { I8 } else { I32 }]);
    let rule = Rule {
        reducer,
        compute_type: random.pick(&[F32, F32, F32, data_type, F64]),
        propagates_nan: random.one_in(2),
        index_bytes: (!random.one_in(3)).then_some(index_type.size()),
    };
    let problem = Reduction::new(rule, &a, &c, ["a", "c"]).unwrap();

    // Integers bring ties. Factors near ±1 keep a product in range, unless they repeat.
    let (data, special_share) = (random.data(data_type), random.pick(&[0, 0, 1, 2, elements]));
    let is_hard = reducer != Product && random.one_in(if max == MEDIUM { 3 } else { 2 });
    let data = match reducer {
        _ if !is_hard => data,
        Norm2 => random.squarable_data(data_type, a.elements()),
        _ => random.hard_data(data_type, a.elements()),
    };
    let input = Operand::new("a", Placement::tensor(&a), || match reducer {
        Product => (1.0 + random.value(Data::Reals) * (8.0 / elements as f64).min(0.5)) * random.pick(&[1.0, -1.0]),
        _ if reducer.selects() && special_share > 0 && random.one_in(special_share) => {
            random.pick(&[f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
        }
        _ => random.value(data),
    });
    let mut groups = vec![Vec::new(); c.elements()];
    input.values().into_iter().zip(group_of_each(&kept, &lens)).for_each(|(value, group)| groups[group].push(value));
    let results = Vec::from_iter(groups.iter().map(|elements| reference(rule, elements)));

    let [alpha, beta] = [random.factor(Data::Integers, F32), random.scalars(Data::Integers, F32)[1]];
    let output =
        Operand::scaled_by(beta, "c", Placement::tensor(&c), || random.value(if is_hard { Data::Reals } else { data }));
    let is_wide = rule.compute_type == F64 || [a, c].iter().any(|tensor| tensor.data_type == F64);
    // A wide value may pass through f32 on its way to a half type.
    let accumulator = if is_wide && c.data_type.size() > 2 { F64 } else { F32 };
    let roundings = match reducer {
        Sum | Norm1 | Min | Max | AbsMax if data == Data::Integers => 0.0,
        Min | Max | AbsMax => 2.0,
        Product => 32.0 + elements as f64,
        _ => roundings(elements, &[a]),
    };
    let sums = results.iter().zip(output.values()).map(|((sum, _), old)| sum.axpby(alpha, beta, old));
    let estimates = Vec::from_iter(sums.map(|sum| match is_hard && !reducer.selects() {
        true => sum.estimate(data, accumulator, elements),
        false => Estimate::within(sum.value, roundings * unit_roundoff(accumulator) * sum.magnitude),
    }));
    let mut operands = vec![input, output.expecting(estimates)];
    if problem.indices_bytes() > 0 {
        let indices = Operand::poisoned("the indices", Placement::tensor(&Tensor::new(index_type, problem.indices())));
        operands.push(indices.expecting_bits(results.iter().map(|&(_, index)| index as u64).collect()));
    }
    let bind = move |at: &[Output]| ReductionArgs {
        a: *at[0],
        c: at[1],
        indices: at.get(2).copied().unwrap_or(Output::NONE),
        alpha,
        beta,
    };
    Case::new(problem, operands, bind).repeatable(true).with_note(format!("{data:?}, alpha {alpha}, beta {beta}"))
}

crate::suite! {
    sums_f32: 80, |random| case(random, F32, &[Sum, Sum, Product, Mean, Norm1, Norm2], MEDIUM);
    selections_f32: 100, |random| case(random, F32, &[Min, Max, AbsMax], MEDIUM);
    reduction_f64: 40, |random| case(random, F64, &Reducer::ALL, MEDIUM);
    reduction_f16: 60, |random| case(random, F16, &Reducer::ALL, MEDIUM);
    reduction_bf16: 30, |random| case(random, Bf16, &Reducer::ALL, MEDIUM);
    larger_than_the_caches: 4, |random| case(random, F32, &[Sum, Max], LARGE);
}
