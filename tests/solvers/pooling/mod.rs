mod reference;

use anyroc_core::ops::pooling::{Mode, Pooling, PoolingArgs, Settings, Window};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64, I8, I32, I64};
use anyroc_core::tensor::{Layout, Output, Tensor};

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, check_gradient, evaluate};
use reference::Windows;

const MODES: [Mode; 4] = [Mode::Max, Mode::Max, Mode::Average, Mode::AverageInclusive];

/// The lengths of `x`, and the windows over it.
type Shape = (Vec<usize>, Vec<Window>);

/// The windows of real networks.
fn usual(random: &mut Random, max: usize) -> Shape {
    let [len, pad, stride] = random.pick(&[[3, 1, 2], [3, 1, 2], [3, 0, 2], [2, 0, 2], [2, 0, 2], [3, 1, 1]]);
    let (channels, width) = (random.size(1, 80), random.size(3, 72));
    let height = random.between(3, 12);
    let mut lens = vec![(max / (channels * height * width)).max(1), channels, height, width];
    if random.one_in(6) {
        lens.insert(2, random.between(2, 4));
    }
    let windows = vec![Window { len, pad, stride }; lens.len() - 2];
    (lens, windows)
}

/// Includes windows that outgrow the image, skip positions, or hold nothing but padding.
fn odd(random: &mut Random, max: usize) -> Shape {
    let rank = random.pick(&[3, 4, 4, 4, 5, 5]);
    let longest = if rank < 5 && random.one_in(4) { 40 } else { 5 };
    let window = |_| {
        let len = random.spread(1, longest);
        Window { len, pad: random.pick(&[0, 0, len / 2, len / 2, 1, len + 1]), stride: random.spread(1, 4) }
    };
    let windows = (2..rank).map(window).collect();
    (random.lens(rank, max / longest), windows)
}

fn global(random: &mut Random, max: usize) -> Shape {
    let rank = random.pick(&[4, 4, 5]);
    let mut lens = random.lens(rank, max);
    if random.one_in(2) {
        let (channels, side) = (random.size(1, 300), random.size(2, 16));
        lens = vec![(max / (channels * side * side)).max(1), channels, side, side];
    }
    let windows = lens[2..].iter().map(|&len| Window { len, pad: 0, stride: 1 }).collect();
    (lens, windows)
}

/// A few windows of very many positions.
fn large(random: &mut Random, max: usize) -> Shape {
    let (rank, channels) = (random.pick(&[3, 4, 4, 5]), random.pick(&[1, 2, 5]));
    let lens = [&[1, channels][..], &random.lens(rank - 2, max / channels)].concat();
    let window =
        |&len: &usize| Window { len: (len - random.between(0, 1)).max(1), pad: 0, stride: random.spread(1, 3) };
    let windows = lens[2..].iter().map(window).collect();
    (lens, windows)
}

/// Very many windows over each of a few positions.
fn overlapping(random: &mut Random, _: usize) -> Shape {
    let lens = vec![1, random.pick(&[1, 2, 5]), random.between(1, 2), random.between(1, 3)];
    let window = |_| {
        let len = random.between(40, 200);
        Window { len, pad: len - 1, stride: random.pick(&[1, 1, 2]) }
    };
    (lens, (0..2).map(window).collect())
}

fn lowest(data_type: DataType) -> f64 {
    match data_type {
        F16 => -65504.0,
        Bf16 => f32::from_bits(0xff7f_0000).into(),
        F32 => f32::MIN.into(),
        _ => f64::MIN,
    }
}

fn index_placement(settings: &Settings, y: &Tensor) -> Placement {
    let layout = if y.strides()[1] == 1 { Layout::channels_last(y.lens()) } else { Layout::packed(y.lens()) };
    Placement::tensor(&Tensor::new([I8, F16, I32, I64][usize::from(settings.index_type)], layout.unwrap()))
}

/// The operands are the input, the output and perhaps the indices.
fn bind(problem: Pooling, operands: Vec<Operand>, [alpha, beta]: [f64; 2]) -> Case<Pooling> {
    let args = move |at: &[Output]| PoolingArgs {
        input: *at[0],
        output: at[1],
        indices: at.get(2).copied().unwrap_or(Output::NONE),
        alpha,
        beta,
    };
    Case::new(problem, operands, args).with_note(format!("alpha {alpha}, beta {beta}"))
}

fn draw_settings(random: &mut Random, (lens, windows): &Shape) -> Settings {
    let indexes_image = random.one_in(3);
    let positions: usize =
        if indexes_image { lens[2..].iter().product() } else { windows.iter().map(|at| at.len).product() };
    let index_type = random.pick(&[0, 0, 0, 1, 2, 3]).max(u8::from(positions >= 0xff) + u8::from(positions >= 0xffff));
    let (mode, propagates_nan) = (random.pick(&MODES), random.one_in(3));
    Settings { mode, windows: windows.iter().copied().collect(), index_type, indexes_image, propagates_nan }
}

fn case(
    random: &mut Random,
    backward: bool,
    types: &[DataType],
    shape: fn(&mut Random, usize) -> Shape,
    max: usize,
) -> Case<Pooling> {
    let elements = random.spread(if max > MEDIUM { max / 2 } else { 200 }, max);
    let (shape, data_type) = (shape(random, elements), random.pick(types));
    let (settings, lens, data) = (draw_settings(random, &shape), shape.0, random.data(data_type));
    let input_data = match random.between(0, 5) {
        0 | 1 => random.hard_data(data_type, elements),
        2 | 3 if settings.windows.iter().any(|window| window.len >= 40) => random.constant(),
        _ => data,
    };
    let mut pooled = settings.output_lens(&Layout::packed(&lens).unwrap()).unwrap();
    if random.one_in(6) {
        for (dim, window) in (2..).zip(&settings.windows) {
            pooled[dim] = (lens[dim] + 2 * window.pad).saturating_sub(window.len).div_ceil(window.stride) + 1;
        }
    }
    let arrangement = random.between(0, 2);
    let [x, y] = [(&lens[..], backward), (&pooled, !backward)]
        .map(|(lens, is_output)| Tensor::new(data_type, random.image_layout(arrangement, lens, is_output)));
    let scalars = if random.one_in(2) { [1.0, 0.0] } else { [random.factor(data, F32), random.scalars(data, F32)[1]] };

    let (is_max, windows) = (settings.mode == Mode::Max, Windows::new(&settings, &lens, &pooled));
    let rarity_of_specials = if is_max && random.one_in(3) { random.pick(&[1, 2, 10]) } else { usize::MAX };
    let specials = [f64::NEG_INFINITY, lowest(data_type), f64::NEG_INFINITY, f64::NAN, f64::INFINITY];
    let specials = &specials[..random.pick(&[1, 2, 5, 5])];
    let image = Operand::new("x", Placement::tensor(&x), || match random.one_in(rarity_of_specials) {
        true => random.pick(specials),
        false => random.value(input_data),
    });
    let (maxima, mut argmax) = windows.maxima(&image.values(), lowest(data_type));
    let (problem, input, results, indices) = if backward {
        let forward_y = if arrangement == 2 { Tensor::new(data_type, random.output_layout(&pooled)) } else { y };
        let dy = Operand::new("dy", Placement::tensor(&y), || random.value(input_data));
        if random.one_in(5) {
            argmax.iter_mut().for_each(|index| *index = random.bits() >> 56);
        }
        let results = windows.gradients(&dy.values(), is_max.then_some(&argmax));
        let mut next = argmax.into_iter();
        let indices =
            Operand::from_bits("the indices", index_placement(&settings, &forward_y), || next.next().unwrap());
        (Pooling::backward(&settings, &forward_y, &y, &x, &x), dy, results, is_max.then_some(indices))
    } else {
        let results = if is_max { maxima } else { windows.averages(&image.values()) };
        let keeps_indices = !random.one_in(3);
        let indices = Operand::poisoned("the indices", index_placement(&settings, &y)).expecting_bits(argmax);
        (
            Pooling::forward(&settings, &x, &y, keeps_indices),
            image,
            results,
            (is_max && keeps_indices).then_some(indices),
        )
    };

    let placement = Placement::tensor(if backward { &x } else { &y });
    let output = Operand::scaled_by(scalars[1], "the output", placement, || random.value(data));
    let is_exact = is_max && !backward && scalars == [1.0, 0.0];
    let kind = match input_data {
        // The errors of a repeated element add up rather than cancel.
        _ if [&x, &y].iter().any(|tensor| tensor.overlaps_itself()) => Data::Constant(1.0),
        // A divisor rounds even these.
        Data::Integers => Data::Reals,
        _ => input_data,
    };
    let terms = windows.terms(backward);
    let estimates = Vec::from_iter(results.into_iter().zip(output.values()).map(|(result, old)| match result {
        _ if is_exact => Estimate::exactly(result.value),
        // Scaling the most negative value may overflow before or after the old output joins it.
        _ if result.value == lowest(data_type) => Estimate::ANY,
        _ => result.axpby(scalars[0], scalars[1], old).estimate(kind, data_type.accumulator(), terms),
    }));
    bind(problem.unwrap(), [input, output.expecting(estimates)].into_iter().chain(indices).collect(), scalars)
}

const MEDIUM: usize = 60_000;
const WIDE: &[DataType] = &[F32, F32, F64];
const HALVES: &[DataType] = &[F16, F16, Bf16];

crate::suite! {
    forward_usual_wide: 70, |random| case(random, false, WIDE, usual, MEDIUM);
    forward_usual_halves: 50, |random| case(random, false, HALVES, usual, MEDIUM);
    forward_odd: 120, |random| case(random, false, &DataType::FLOATS, odd, MEDIUM);
    forward_global: 60, |random| case(random, false, &DataType::FLOATS, global, MEDIUM);
    backward_usual_wide: 70, |random| case(random, true, WIDE, usual, MEDIUM);
    backward_usual_halves: 50, |random| case(random, true, HALVES, usual, MEDIUM);
    backward_odd: 120, |random| case(random, true, &DataType::FLOATS, odd, MEDIUM);
    backward_global: 60, |random| case(random, true, &DataType::FLOATS, global, MEDIUM);
    forward_long_sums: 16, |random| case(random, false, &[F32, F32, F32, F16], large, 400_000);
    backward_long_sums: 12, |random| case(random, true, &[F32, F32, F32, F16], overlapping, MEDIUM);
    larger_than_the_caches: 3, |random| case(random, true, &[F32, F16], usual, 5 << 20);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("pooling gradients", 12) {
        let shape = random.pick(&[usual, odd, global])(&mut random, 600);
        let (settings, arrangement) = (draw_settings(&mut random, &shape), random.between(0, 1));
        let x = Tensor::new(F64, random.image_layout(arrangement, &shape.0, true));
        let y = Tensor::new(F64, random.image_layout(arrangement, &settings.output_lens(&x).unwrap(), true));
        // Distinct values, so that no small step changes a window's argmax.
        let mut values = Vec::from_iter((0..x.elements()).map(|at| at as f64 / x.elements() as f64));
        (1..values.len()).for_each(|at| values.swap(at, random.between(0, at)));
        let argmax = Windows::new(&settings, x.lens(), y.lens()).maxima(&values, f64::MIN).1;

        let run = |problem: Pooling, [from, to]: [&Tensor; 2], values: &[f64]| {
            let (input, mut next) = (Operand::from_values("the input", Placement::tensor(from), values), argmax.iter());
            let indices = Operand::from_bits("the indices", index_placement(&settings, &y), || *next.next().unwrap());
            let operands = vec![input, Operand::poisoned("the output", Placement::tensor(to)), indices];
            evaluate(&bind(problem, operands, [1.0, 0.0])).swap_remove(1)
        };
        let forward = |values: &[f64]| run(Pooling::forward(&settings, &x, &y, true).unwrap(), [&x, &y], values);
        let backward = |dy: &[f64]| run(Pooling::backward(&settings, &y, &y, &x, &x).unwrap(), [&y, &x], dy);
        check_gradient(&mut random, &values, forward, backward)
            .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: with {settings:?}, {error}"));
    }
}
