mod correlated;
mod fused;
mod reference;
mod shapes;

use anyroc_core::ops::convolution::Direction::{self, BackwardData, BackwardWeights, Forward};
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64, I8, I32};

use crate::harness::{Case, Data, Factors, Operand, Random, check_gradient, evaluate};
use reference::placement;
use shapes::Shape;

const NAMES: [&str; 3] = ["x", "w", "y"];

/// The positions among `x`, `w` and `y` of the two inputs and the output.
fn roles(direction: Direction, transposed: bool) -> [usize; 3] {
    match direction {
        Forward => [0, 1, 2],
        BackwardData => [2, 1, 0],
        BackwardWeights if transposed => [0, 2, 1],
        BackwardWeights => [2, 0, 1],
    }
}

fn call(shape: &Shape, direction: Direction, operands: Vec<Operand>, scalars: Option<[f64; 2]>) -> Case<Convolution> {
    let problem = Convolution::new(direction, &shape.geometry, shape.tensors.each_ref(), scalars.is_some()).unwrap();
    let [first, second, output] = roles(direction, shape.geometry.transposed);
    let [alpha, beta] = scalars.unwrap_or([1.0, 0.0]);
    Case::new(problem, operands, move |at| ConvolutionArgs {
        inputs: [*at[first], *at[second]],
        output: at[output],
        alpha,
        beta,
    })
}

fn case(random: &mut Random, direction: Direction, [input, result]: [DataType; 2]) -> Case<Convolution> {
    let irregular = random.one_in(3);
    let transposed = input != I8 && random.one_in(if irregular { 3 } else { 12 });
    let [.., output] = roles(direction, transposed);
    let shape = Shape::draw(random, [input, input, result], output, transposed, irregular);
    case_of(random, shape, direction)
}

fn few_outputs_case(random: &mut Random, data_type: DataType) -> Case<Convolution> {
    let shape = Shape::with_few_outputs(random, data_type);
    case_of(random, shape, Forward)
}

fn narrow_groups_case(random: &mut Random, data_type: DataType) -> Case<Convolution> {
    let direction = random.pick(&[Forward, BackwardData, BackwardWeights]);
    let shape = Shape::with_narrow_groups(random, data_type, roles(direction, false)[2]);
    case_of(random, shape, direction)
}

fn scale_case(random: &mut Random) -> Case<Convolution> {
    let (direction, data_type) = (random.pick(&[Forward, BackwardData]), random.pick(&[F32, F32, F16]));
    let shape = Shape::with_scale_by_channel(random, data_type, roles(direction, false)[2]);
    case_of(random, shape, direction)
}

fn wide_pixels_case(random: &mut Random) -> Case<Convolution> {
    let types = random.pick(&[[I8, I8, I32], [I8, I8, F32], [Bf16; 3]]);
    let shape = Shape::with_wide_pixels(random, types);
    case_of(random, shape, Forward)
}

fn many_pixels_case(random: &mut Random, data_type: DataType) -> Case<Convolution> {
    let direction = random.pick(&[Forward, Forward, BackwardData]);
    let shape = Shape::with_many_pixels(random, data_type, roles(direction, false)[2]);
    case_of(random, shape, direction)
}

fn one_tap_case(random: &mut Random, data_type: DataType) -> Case<Convolution> {
    let direction = random.pick(&[Forward, BackwardData]);
    let shape = Shape::with_one_tap(random, data_type, roles(direction, false)[2]);
    case_of(random, shape, direction)
}

fn few_channels_case(random: &mut Random, data_type: DataType) -> Case<Convolution> {
    let shape = Shape::with_few_channels(random, data_type);
    case_of(random, shape, BackwardWeights)
}

fn few_inputs_case(random: &mut Random, data_type: DataType, direction: Direction) -> Case<Convolution> {
    let shape = Shape::with_few_inputs(random, data_type, roles(direction, false)[2]);
    case_of(random, shape, direction)
}

fn planes_case(random: &mut Random) -> Case<Convolution> {
    let data_type = random.pick(&[F32, F16, Bf16]);
    let shape = Shape::with_planes(random, data_type);
    case_of(random, shape, BackwardWeights)
}

/// Large enough that col2im's threads take several images or channels each.
fn large_dx_case(random: &mut Random) -> Case<Convolution> {
    let shape = Shape::with_large_dx(random);
    case_of(random, shape, BackwardData)
}

fn tap_runs_case(random: &mut Random) -> Case<Convolution> {
    let (direction, shape) = (random.pick(&[Forward, BackwardWeights]), Shape::with_tap_runs(random));
    case_of(random, shape, direction)
}

fn aligned_stem_case(random: &mut Random, direction: Direction) -> Case<Convolution> {
    let shape = Shape::with_aligned_stem(random, roles(direction, false)[2]);
    case_of(random, shape, direction)
}

fn channel_vectors_case(random: &mut Random) -> Case<Convolution> {
    let (direction, data_type) = (random.pick(&[Forward, BackwardData, BackwardWeights]), random.pick(&[F16, Bf16]));
    let shape = Shape::with_channel_vectors(random, data_type);
    case_of(random, shape, direction)
}

fn one_pixel_case(random: &mut Random) -> Case<Convolution> {
    let (direction, data_type) = (random.pick(&[Forward, BackwardData, BackwardWeights]), random.pick(&[F32, Bf16]));
    let shape = Shape::with_one_pixel(random, data_type, roles(direction, false)[2]);
    case_of(random, shape, direction)
}

fn square_filter_case(random: &mut Random) -> Case<Convolution> {
    let shape = Shape::with_square_filter(random);
    case_of(random, shape, BackwardWeights)
}

fn large_filter_case(random: &mut Random, data_type: DataType) -> Case<Convolution> {
    let shape = Shape::with_large_filter(random, data_type);
    case_of(random, shape, BackwardData)
}

fn strided_nchw_case(random: &mut Random) -> Case<Convolution> {
    let shape = Shape::small_nchw(random, F32, 2);
    case_of(random, shape, BackwardData)
}

fn correlated_case(random: &mut Random) -> Case<Convolution> {
    let direction = random.pick(&[Forward, BackwardData]);
    let [image, _, output] = roles(direction, false);
    let shape = Shape::with_3x3_filter(random, output);
    let mut inputs: [Vec<f64>; 3] = Default::default();
    inputs[image] = correlated::image(random, &shape, image);
    inputs[1] = correlated::filter(random, &shape, output);
    case_on(random, shape, direction, Factors::both(Data::NonNegative), inputs)
}

/// Infinities and NaN in the weights, which must not meet the zeros that an implicit GEMM puts around `dy`.
fn bad_weights_case(random: &mut Random) -> Case<Convolution> {
    let data_type = random.pick(&[F32, F16]);
    let shape = match random.between(0, 3) {
        0 => Shape::with_many_pixels(random, data_type, 0),
        3 => Shape::without_interior(random, data_type),
        kind => Shape::draw(random, [data_type; 3], 0, false, kind == 1),
    };
    let one_in = (shape.tensors[1].elements() / random.pick(&[2, 10, 100])).max(2);
    let factors = Factors::of([Data::NonFinite { nan: random.one_in(2), one_in }, Data::NonNegative]);
    case_with(random, shape, BackwardData, factors)
}

fn long_sum_case(random: &mut Random, direction: Direction) -> Case<Convolution> {
    let shape = Shape::with_long_sums(random, F32, roles(direction, false)[2]);
    let factors = Factors::for_long_sums(random);
    case_with(random, shape, direction, factors)
}

fn case_of(random: &mut Random, shape: Shape, direction: Direction) -> Case<Convolution> {
    let factors = reference::draw_factors(random, &shape, roles(direction, shape.geometry.transposed)[2]);
    case_with(random, shape, direction, factors)
}

fn case_with(random: &mut Random, shape: Shape, direction: Direction, factors: Factors) -> Case<Convolution> {
    let [.., output] = roles(direction, shape.geometry.transposed);
    let draw =
        |at| if at == output { Vec::new() } else { reference::draw_values(random, &shape, &factors, at, output) };
    let inputs = [0, 1, 2].map(draw);
    case_on(random, shape, direction, factors, inputs)
}

/// `inputs` has the values of `x`, `w` and `y`, but for the one that is written.
fn case_on(
    random: &mut Random,
    shape: Shape,
    direction: Direction,
    factors: Factors,
    inputs: [Vec<f64>; 3],
) -> Case<Convolution> {
    let [input, _, result] = shape.tensors.map(|tensor| tensor.data_type);
    let transposed = shape.geometry.transposed;
    let [.., output] = roles(direction, transposed);
    // An alpha of 0 is left out: nothing says whether it must hide an infinite sum.
    let scalars = factors.scalars().filter(|_| random.one_in(4));
    let scalars = scalars.map(|data| [random.factor(data, F32), random.scalars(data, F32)[1]]);
    let [alpha, beta] = scalars.unwrap_or([1.0, 0.0]);
    let whole_range = input == I8 && (result != I8 || random.one_in(4));
    let mut operands = Vec::from_iter((0..3).map(|at| {
        let (scalar, placement) = (if at == output { beta } else { 1.0 }, placement(&shape.tensors[at]));
        if whole_range || at == output {
            let next = || if whole_range { random.byte() } else { random.value(factors.addend()) };
            return Operand::scaled_by(scalar, NAMES[at], placement, next);
        }
        Operand::from_values(NAMES[at], placement, &inputs[at])
    }));

    let values = std::array::from_fn(|at| operands[at].values());
    let (terms, repeats) = (shape.terms(output), shape.repeats_elements());
    let may_be_nan = reference::may_be_nan(&shape, &values, output);
    let estimates = reference::sums(&shape, &values, output).into_iter().enumerate().map(|(at, sum)| {
        let sum = sum.axpby(alpha, beta, values[output][at]);
        factors.estimate(sum, input, terms, repeats).or_nan_if(may_be_nan[at])
    });
    let written = operands.remove(output).expecting(estimates);
    operands.insert(output, written);

    let is_gradient = direction != if transposed { BackwardData } else { Forward };
    call(&shape, direction, operands, scalars)
        .repeatable(shape.geometry.deterministic)
        .vendors_spread_nan(is_gradient && !factors.is_finite())
        .with_note(format!("{factors:?}, alpha {alpha}, beta {beta}, transposed {transposed}"))
}

crate::suite! {
    forward_f32: 200, |random| case(random, Forward, [F32; 2]);
    forward_f64: 40, |random| case(random, Forward, [F64; 2]);
    forward_f16: 50, |random| case(random, Forward, [F16; 2]);
    forward_bf16: 40, |random| case(random, Forward, [Bf16; 2]);
    forward_i8_to_i32: 20, |random| case(random, Forward, [I8, I32]);
    forward_i8_to_f32: 15, |random| case(random, Forward, [I8, F32]);
    forward_i8: 15, |random| case(random, Forward, [I8; 2]);
    few_outputs_f32: 12, |random| few_outputs_case(random, F32);
    few_outputs_f16: 12, |random| few_outputs_case(random, F16);
    narrow_groups_f32: 20, |random| narrow_groups_case(random, F32);
    narrow_groups_bf16: 20, |random| narrow_groups_case(random, Bf16);
    scale_by_channel: 8, scale_case;
    wide_pixels: 12, wide_pixels_case;
    many_pixels_f16: 20, |random| many_pixels_case(random, F16);
    one_tap_f16: 30, |random| one_tap_case(random, F16);
    few_channels_f32: 12, |random| few_channels_case(random, F32);
    one_pixel: 40, one_pixel_case;
    few_inputs_f16: 40, |random| few_inputs_case(random, F16, Forward);
    few_inputs_weights_bf16: 10, |random| few_inputs_case(random, Bf16, BackwardWeights);
    planes_weights: 60, planes_case;
    large_dx_f16: 8, large_dx_case;
    few_inputs_aligned_weights: 30, |random| aligned_stem_case(random, BackwardWeights);
    few_inputs_aligned: 16, |random| aligned_stem_case(random, Forward);
    tap_runs_f16: 20, tap_runs_case;
    four_or_fewer_in_a_group: 40, channel_vectors_case;
    few_channels_f16: 30, |random| few_channels_case(random, F16);
    few_channels_bf16: 10, |random| few_channels_case(random, Bf16);
    backward_data_f32: 130, |random| case(random, BackwardData, [F32; 2]);
    backward_data_f64: 30, |random| case(random, BackwardData, [F64; 2]);
    backward_data_f16: 40, |random| case(random, BackwardData, [F16; 2]);
    backward_data_bf16: 30, |random| case(random, BackwardData, [Bf16; 2]);
    backward_data_bad_weights: 40, bad_weights_case;
    backward_weights_f32: 130, |random| case(random, BackwardWeights, [F32; 2]);
    square_filter_weights_f32: 16, square_filter_case;
    strided_nchw_f32: 4, strided_nchw_case;
    correlated_f32: 40, correlated_case;
    large_filter_f32: 24, |random| large_filter_case(random, F32);
    large_filter_f16: 8, |random| large_filter_case(random, F16);
    long_sum_forward_f32: 4, |random| long_sum_case(random, Forward);
    long_sum_backward_data_f32: 4, |random| long_sum_case(random, BackwardData);
    long_sum_backward_weights_f32: 10, |random| long_sum_case(random, BackwardWeights);
    backward_weights_f64: 30, |random| case(random, BackwardWeights, [F64; 2]);
    backward_weights_f16: 40, |random| case(random, BackwardWeights, [F16; 2]);
    backward_weights_bf16: 30, |random| case(random, BackwardWeights, [Bf16; 2]);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("convolution gradients", 12) {
        let transposed = random.one_in(2);
        let shape = loop {
            let shape = Shape::draw(&mut random, [F64; 3], 2, transposed, true);
            if !shape.tensors.iter().any(|tensor| tensor.overlaps_itself()) {
                break shape;
            }
        };
        let point = shape.tensors.map(|tensor| random.values(Data::Reals, tensor.elements()));
        // One direction's result, with the values of one tensor replaced.
        let run = |direction, replaced: usize, values: &[f64]| {
            let operands = (0..3).map(|at| {
                let values = if at == replaced { values } else { &point[at] };
                Operand::from_values(NAMES[at], placement(&shape.tensors[at]), values)
            });
            evaluate(&call(&shape, direction, operands.collect(), None)).swap_remove(roles(direction, transposed)[2])
        };
        for (direction, varied) in [(BackwardData, 0), (BackwardWeights, 1)] {
            check_gradient(
                &mut random,
                &point[varied],
                |moved| run(Forward, varied, moved),
                |dy| run(direction, 2, dy),
            )
            .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: in {direction:?}, {error}\n  {shape:?}"));
        }
    }
}
