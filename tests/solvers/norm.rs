use anyroc_core::ops::norm::{ADDEND, BIAS, DY, Kind, MEAN, Norm, NormArgs, RSTD, WEIGHT, X};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64};
use anyroc_core::tensor::{Layout, Tensor};

use crate::harness::{Case, Data, Estimate, Random, Slots, Sum, check_gradient, evaluate, round_to};

const EPSILON: f64 = 1.0 / 65536.0;

/// The rows of a row-major array.
#[derive(Clone)]
struct Rows {
    kind: Kind,
    lens: Vec<usize>,
    count: usize,
    len: usize,
    parameters: usize,
    /// The consecutive elements that share a parameter.
    run: usize,
}

impl Rows {
    fn new(kind: Kind, lens: Vec<usize>) -> Self {
        let after = |dim: usize| lens[dim..].iter().product::<usize>();
        let (len, parameters, run) = match kind {
            Kind::Layer { first_dim } | Kind::Rms { first_dim } => (after(first_dim), after(first_dim), 1),
            Kind::Group { groups } => (after(1) / groups, lens[1], after(2)),
        };
        Self { kind, count: after(0) / len, lens, len, parameters, run }
    }

    fn draw(random: &mut Random, elements: usize, are_long: bool) -> Self {
        let count = if are_long { random.between(1, 5) } else { random.spread(1, elements.min(3000)) };
        let len = random.size((elements / count).div_ceil(2), elements / count);
        if random.one_in(3) {
            let (groups, channels) = (random.spread(1, count), random.spread(1, len.min(64)));
            let rank = random.pick(&[0, 1, 2, 2, 2, 3]);
            let mut spatial = random.lens(rank, len / channels);
            spatial.iter_mut().take(1).for_each(|len| *len = len.next_multiple_of(random.pick(&[1, 8])));
            return Self::new(Kind::Group { groups }, [vec![count / groups, groups * channels], spatial].concat());
        }
        let (first_dim, rank) = (random.pick(&[0, 1, 1, 1, 1, 2, 2, 3]), random.pick(&[1, 1, 1, 2, 3]));
        let inner = if rank == 1 { vec![len] } else { random.lens(rank, len) };
        let kind = random.pick(&[Kind::Layer { first_dim }, Kind::Layer { first_dim }, Kind::Rms { first_dim }]);
        Self::new(kind, [random.lens(first_dim, count), inner].concat())
    }

    fn is_centred(&self) -> bool {
        !matches!(self.kind, Kind::Rms { .. })
    }

    fn parameter(&self, element: usize) -> usize {
        element / self.run % self.parameters
    }

    /// Each row's mean and variance.
    fn moments(&self, x: &[f64]) -> Vec<[f64; 2]> {
        let average = |terms: &mut dyn Iterator<Item = f64>| terms.sum::<f64>() / self.len as f64;
        let moments = x.chunks(self.len).map(|row| {
            let rough = if self.is_centred() { average(&mut row.iter().copied()) } else { 0.0 };
            let refines = self.is_centred() && rough.is_finite();
            let mean = if refines { rough + average(&mut row.iter().map(|x| x - rough)) } else { rough };
            [mean, average(&mut row.iter().map(|x| (x - mean).powi(2)))]
        });
        moments.collect()
    }
}

fn rstd(variance: f64) -> f64 {
    1.0 / (variance + EPSILON).sqrt()
}

/// `y`, the mean and `rstd`. In f32, errors grow with the spread of a row and hardly with its mean.
fn forward(rows: &Rows, x: &[f64], [weight, bias]: [&[f64]; 2], compute: DataType) -> [Vec<Sum>; 3] {
    let (moments, share_of_mean) = (rows.moments(x), if compute == F64 { 1.0 } else { 1e-5 });
    let spread = |[mean, variance]: [f64; 2]| match rows.is_centred() {
        true => variance.sqrt() + share_of_mean * mean.abs(),
        false => 0.0,
    };
    let y = x.iter().enumerate().map(|(at, x)| {
        let ([mean, variance], parameter) = (moments[at / rows.len], rows.parameter(at));
        let factor = weight[parameter] * rstd(variance);
        let magnitude = factor.abs() * ((x - mean).abs() + spread([mean, variance])) + bias[parameter].abs();
        Sum { value: (x - mean) * factor + bias[parameter], magnitude }
    });
    let means = moments.iter().map(|&row| Sum { value: row[0], magnitude: spread(row) });
    let rstds = moments.iter().map(|&[_, variance]| Sum { value: rstd(variance), magnitude: rstd(variance) });
    [y.collect(), means.collect(), rstds.collect()]
}

/// `dx`, `dw` and `db`.
fn backward(rows: &Rows, [x, dy, weight]: [&[f64]; 3], [means, rstds]: [&[f64]; 2]) -> [Vec<Sum>; 3] {
    let (mut dx, mut dw, mut db) =
        (Vec::new(), vec![Sum::default(); rows.parameters], vec![Sum::default(); rows.parameters]);
    for row in 0..rows.count {
        let elements = row * rows.len..(row + 1) * rows.len;
        let standard = |at: usize| (x[at] - means[row]) * rstds[row];
        let weighted = |at: usize| dy[at] * weight[rows.parameter(at)];
        let (mut products, mut plain) = (Sum::default(), Sum::default());
        for at in elements.clone() {
            products.add(weighted(at) * standard(at) / rows.len as f64);
            plain.add(if rows.is_centred() { weighted(at) / rows.len as f64 } else { 0.0 });
            dw[rows.parameter(at)].add(dy[at] * standard(at));
            db[rows.parameter(at)].add(dy[at]);
        }
        dx.extend(elements.map(|at| Sum {
            value: rstds[row] * (weighted(at) - standard(at) * products.value - plain.value),
            magnitude: rstds[row] * (weighted(at).abs() + standard(at).abs() * products.magnitude + plain.magnitude),
        }));
    }
    [dx, dw, db]
}

fn any_kind(random: &mut Random, is_backward: bool, sizes: [usize; 2], are_long: bool) -> Case<Norm> {
    let (elements, arrangement) = (random.spread(sizes[0], sizes[1]), random.pick(&[0, 0, 0, 1, 2]));
    let (rows, has_addend) = (Rows::draw(random, elements, are_long), random.one_in(4));
    case(random, rows, arrangement, [is_backward, has_addend])
}

fn channels_last(random: &mut Random, is_backward: bool) -> Case<Norm> {
    let (groups, channels) = (random.pick(&[1, 3, 8]), random.pick(&[2, 4, 10]));
    let lens = vec![random.between(1, 3), groups * channels, random.between(6, 20), random.size(6, 40)];
    case(random, Rows::new(Kind::Group { groups }, lens), 1, [is_backward, false])
}

fn case(random: &mut Random, rows: Rows, arrangement: usize, [is_backward, has_addend]: [bool; 2]) -> Case<Norm> {
    let (data_type, elements) = (random.pick(&[F32, F32, F16, F16, Bf16, F64]), rows.count * rows.len);
    let compute = data_type.accumulator();
    let large = |random: &mut Random, is_output| {
        Tensor::new(data_type, random.image_layout(arrangement, &rows.lens, is_output))
    };
    let small_type = random.pick(&[data_type, compute]);
    let small =
        |random: &mut Random, len: usize| Tensor::new(small_type, random.image_layout(arrangement, &[len], true));

    let hard_data = random.one_in(3).then(|| random.squarable_data(data_type, elements));
    let data = hard_data.unwrap_or(Data::Reals);
    let centre = if hard_data.is_none() { random.pick(&[0.0, 0.0, 3.0, -500.0, 50_000.0]) } else { 0.0 };
    let (mut slots, in_place) = (Slots::default(), random.one_in(4).then_some(if is_backward { DY } else { X }));
    let mut x = slots.input(X, large(random, in_place == Some(X)), || centre + random.value(data));
    if has_addend {
        let addend = slots.input(ADDEND, large(random, false), || random.value(Data::Reals));
        x.iter_mut().zip(addend).for_each(|(x, addend)| *x = round_to(compute, *x + addend));
    }
    let (mut weight, mut bias) = (vec![1.0; rows.parameters], vec![0.0; rows.parameters]);
    if !random.one_in(4) {
        weight = slots.input(WEIGHT, small(random, rows.parameters), || random.value(Data::Reals));
        if !is_backward && !random.one_in(3) {
            bias = slots.input(BIAS, small(random, rows.parameters), || random.value(Data::Reals));
        }
    }
    let results = if is_backward {
        let dy = slots.input(DY, large(random, in_place.is_some()), || random.value(data));
        let mut saved = |which: usize, values: Vec<f64>| {
            let mut values = values.into_iter();
            slots.input(which, small(random, rows.count), || values.next().unwrap())
        };
        let (means, variances): (Vec<_>, Vec<_>) = rows.moments(&x).into_iter().map(Into::into).unzip();
        let means = if rows.is_centred() { saved(MEAN, means) } else { means };
        backward(&rows, [&x, &dy, &weight], [&means, &saved(RSTD, variances.into_iter().map(rstd).collect())])
    } else {
        forward(&rows, &x, [&weight, &bias], compute)
    };

    let names = if is_backward { ["dx", "dw", "db"] } else { ["y", "mean", "rstd"] };
    for (which, sums) in results.into_iter().enumerate() {
        let terms = if is_backward && which > 0 { x.len() / rows.parameters } else { rows.len };
        let estimate = |sum: Sum| match sum.value.is_finite() && !sum.magnitude.is_nan() {
            true => sum.estimate(data, compute, terms),
            // The order of a gradient's arithmetic decides between an infinity and NaN.
            false if is_backward => Estimate::ANY,
            false => Estimate::exactly(sum.value).or_nan_if(true),
        };
        let expected = Vec::from_iter(sums.into_iter().map(estimate));
        match (which, in_place) {
            (0, Some(input)) => slots.in_place(0, input, expected),
            (0, None) => slots.output(0, names[0], large(random, true), expected),
            _ if random.one_in(4) => {}
            _ => slots.output(which, names[which], small(random, expected.len()), expected),
        }
    }
    finish(&rows, slots).with_note(format!("{data:?} about {centre}")).repeatable(random.one_in(4))
}

fn finish(rows: &Rows, slots: Slots<7, 3>) -> Case<Norm> {
    let problem = Norm::new(rows.kind, slots.tensors.clone()).unwrap();
    slots.case(problem, |buffers| NormArgs { buffers, epsilon: EPSILON })
}

crate::suite! {
    forward_rows: 100, |random| any_kind(random, false, [10, 60_000], false);
    backward_rows: 80, |random| any_kind(random, true, [10, 60_000], false);
    forward_long_rows: 20, |random| any_kind(random, false, [60_000, 300_000], true);
    backward_long_rows: 20, |random| any_kind(random, true, [60_000, 300_000], true);
    forward_channels_last: 20, |random| channels_last(random, false);
    backward_channels_last: 20, |random| channels_last(random, true);
    forward_beyond_the_caches: 2, |random| any_kind(random, false, [2 << 20, 3 << 20], false);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("norm gradients", 6) {
        let kind = [Kind::Layer { first_dim: 1 }, Kind::Rms { first_dim: 2 }, Kind::Group { groups: 2 }];
        let rows = Rows::new(kind[(seed / 1_000_000) as usize % 3], vec![3, 4, random.between(5, 20)]);
        let (elements, vector) = (rows.count * rows.len, |len| Tensor::new(F64, Layout::packed(&[len]).unwrap()));
        let large = Tensor::new(F64, Layout::packed(&rows.lens).unwrap());
        let run = |inputs: &[(usize, &[f64])], extras: usize| {
            let mut slots = Slots::default();
            for &(which, values) in inputs.iter().filter(|input| input.0 != MEAN || rows.is_centred()) {
                let (tensor, mut values) = (if which < WEIGHT { large } else { vector(values.len()) }, values.iter());
                slots.input(which, tensor, || *values.next().unwrap());
            }
            for (which, tensor) in [large, vector(extras), vector(extras)].into_iter().enumerate() {
                slots.output(which, "an output", tensor, vec![Estimate::ANY; tensor.elements()]);
            }
            let first = slots.number(0);
            evaluate(&finish(&rows, slots)).split_off(first)
        };
        // x, the weights and the biases vary together.
        let (all, addend) =
            (random.values(Data::Reals, elements + 2 * rows.parameters), random.values(Data::Reals, elements));
        let forward = |all: &[f64]| {
            let (weight, bias) = all[elements..].split_at(rows.parameters);
            run(&[(X, &all[..elements]), (ADDEND, &addend), (WEIGHT, weight), (BIAS, bias)], rows.count)
        };
        let (saved, x, weight) = (forward(&all), &all[..elements], &all[elements..][..rows.parameters]);
        let backward = |dy: &[f64]| {
            let inputs = [(X, x), (ADDEND, &addend), (DY, dy), (WEIGHT, weight), (MEAN, &saved[1]), (RSTD, &saved[2])];
            run(&inputs, rows.parameters).concat()
        };
        check_gradient(&mut random, &all, |all| forward(all).swap_remove(0), backward)
            .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: in {:?}, {error}", rows.kind));
    }
}
