//! A convolution with its bias, residual and activation.

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::convolution::ConvolutionArgs;
use anyroc_core::ops::elementwise::Function;
use anyroc_core::ops::epilogue::EpilogueArgs;
use anyroc_core::ops::fused::{FusedConvolution, FusedConvolutionArgs};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64};
use anyroc_core::tensor::{Input, Layout, Tensor};

use super::reference::{draw_factors, draw_values, may_be_nan, placement, sums};
use super::shapes::Shape;
use crate::elementwise::reference::apply;
use crate::harness::{Case, Data, Estimate, Operand, Random, round_to, smallest_subnormal, unit_roundoff};

fn case(random: &mut Random, data_type: DataType) -> Case<FusedConvolution> {
    let (irregular, transposed) = (random.one_in(4), random.one_in(12));
    let shape = Shape::draw(random, [data_type; 3], 2, transposed, irregular);
    case_of(random, shape, irregular, true)
}

fn one_tap_case(random: &mut Random, data_type: DataType) -> Case<FusedConvolution> {
    let shape = Shape::with_one_tap(random, data_type, 2);
    case_of(random, shape, false, true)
}

fn few_inputs_case(random: &mut Random, data_type: DataType) -> Case<FusedConvolution> {
    let shape = Shape::with_few_inputs(random, data_type, 2);
    case_of(random, shape, false, true)
}

fn channel_vectors_case(random: &mut Random) -> Case<FusedConvolution> {
    let shape = Shape::with_channel_vectors(random, Bf16);
    case_of(random, shape, false, false)
}

fn small_nchw_case(random: &mut Random) -> Case<FusedConvolution> {
    let shape = Shape::small_nchw(random, F16, 1);
    case_of(random, shape, false, false)
}

fn scale_case(random: &mut Random) -> Case<FusedConvolution> {
    let shape = Shape::with_scale_by_channel(random, F32, 2);
    case_of(random, shape, false, true)
}

/// Prepared weights then skip the zeros of `x`.
fn sparse_input_case(random: &mut Random) -> Case<FusedConvolution> {
    let shape = Shape::with_wide_pixels(random, [F32; 3]);
    case_with(random, shape, [false, true, true])
}

/// Without `extras` it has no residual, and alpha and beta are 1 and 0.
fn case_of(random: &mut Random, shape: Shape, irregular: bool, extras: bool) -> Case<FusedConvolution> {
    case_with(random, shape, [irregular, extras, false])
}

/// If it `is_sparse`, most of `x` is 0.
fn case_with(random: &mut Random, shape: Shape, [irregular, extras, is_sparse]: [bool; 3]) -> Case<FusedConvolution> {
    let data_type = shape.tensors[2].data_type;
    let [x, w, y] = shape.tensors;
    let by_channel = |(dim, &len)| if dim == 1 || (irregular && random.one_in(4)) { len } else { 1 };
    let bias_layout = Layout::packed(&Vec::from_iter(y.lens().iter().enumerate().map(by_channel))).unwrap();
    let bias = Tensor::new(random.pick(&[data_type, data_type, F32]), bias_layout);
    let z = Tensor::new(data_type, if irregular { random.input_layout(y.lens()) } else { y.layout });
    let (has_bias, has_z) = (!random.one_in(8), extras && random.one_in(3));
    // No steep activation, so that the sum's bound holds after the activation too.
    let any = random.pick(&[Activation::Identity, Activation::ClippedRelu, Activation::LeakyRelu, Activation::Elu]);
    let (activation, coefficients) = (random.pick(&[Activation::Relu, any]), [random.pick(&[0.5, 1.0]), 1.0, 1.0]);
    let is_scaled = extras && random.one_in(4);
    let scalars = is_scaled.then(|| [random.factor(Data::Reals, F32), random.scalars(Data::Reals, F32)[1]]);
    let ([alpha, beta], z_factor) = (scalars.unwrap_or([1.0, 0.0]), random.factor(Data::Reals, F32));

    let (terms, factors) = (shape.terms(2), draw_factors(random, &shape, 2));
    let tensors = [("x", x), ("w", w), ("y", y), ("z", z), ("the bias", bias)];
    let mut operands = Vec::from_iter(tensors.into_iter().enumerate().map(|(at, (name, tensor))| {
        if at >= 2 {
            let scalar = if name == "y" { beta } else { 1.0 };
            return Operand::scaled_by(scalar, name, placement(&tensor), || random.value(Data::Reals));
        }
        // Weights of a network's size keep the sums near 1, where the activations bend.
        let size = if name == "w" { (terms as f64).sqrt().recip() } else { 1.0 };
        let mut values = draw_values(random, &shape, &factors, at, 2).into_iter();
        let mut next = |value: f64| if is_sparse && name == "x" && !random.one_in(4) { 0.0 } else { size * value };
        Operand::new(name, placement(&tensor), || next(values.next().unwrap()))
    }));
    let values = [0, 1, 2].map(|at| operands[at].values());
    let (z_values, bias_values) = (operands[3].values(), operands[4].values());
    let channels_last = |lens: &[usize]| [&lens[..1], &lens[2..], &lens[1..2]].concat();
    let offsets = Layout::packed(&channels_last(bias.lens())).unwrap().broadcast_to(&channels_last(y.lens())).unwrap();
    let like = if factors.is_ordinary() && !shape.repeats_elements() { Data::Reals } else { Data::NonNegative };
    let may_be_nan = may_be_nan(&shape, &values, 2);
    let activate = |x| apply(Function::Activation(activation), [x; 3], coefficients, 0.0).unwrap().value;
    let estimates =
        sums(&shape, &values, 2).into_iter().zip(offsets.offsets()).enumerate().map(|(at, (sum, place))| {
            let product = sum.axpby(alpha, beta, values[2][at]);
            let sum = product.axpby(1.0, f64::from(has_bias), bias_values[place]);
            let sum = sum.axpby(1.0, if has_z { z_factor } else { 0.0 }, z_values[at]);
            let estimate = sum.estimate(like, data_type.accumulator(), terms).through(activate);
            // The product may be rounded to the output's type first.
            let rounding = match product.value.abs() {
                size if !size.is_finite() || product.magnitude == 0.0 => 0.0,
                size if round_to(data_type, size + estimate.tolerance).is_infinite() => return Estimate::ANY,
                size => unit_roundoff(data_type) * size + smallest_subnormal(data_type),
            };
            let own = 16.0 * unit_roundoff(data_type.accumulator()) * estimate.value.abs();
            estimate.widened(rounding + own).or_nan_if(may_be_nan[at])
        });
    let written = operands.remove(2).expecting(estimates);
    operands.insert(2, written);

    let bias_and_z = [has_bias.then_some(&bias), has_z.then_some(&z)];
    let problem =
        FusedConvolution::new(&shape.geometry, [&x, &w, &y], bias_and_z, activation, scalars.is_some()).unwrap();
    Case::new(problem, operands, move |at| FusedConvolutionArgs {
        base: ConvolutionArgs { inputs: [*at[0], *at[1]], output: at[2], alpha, beta },
        epilogue: EpilogueArgs {
            bias: if has_bias { *at[4] } else { Input::NONE },
            z: if has_z { *at[3] } else { Input::NONE },
            z_factor,
            coefficients,
        },
    })
    .with_prepared(|prepared, task| prepared.convolution(task).map(Some))
    .vendors_spread_nan(shape.geometry.transposed && !factors.is_finite())
    .with_note(format!("{factors:?}, alpha {alpha}, beta {beta}, z factor {z_factor}, coefficients {coefficients:?}"))
}

crate::suite! {
    fused_f32: 80, |random| case(random, F32);
    fused_sparse_input_f32: 16, sparse_input_case;
    fused_scale_by_channel_f32: 3, scale_case;
    fused_one_tap_f32: 10, |random| one_tap_case(random, F32);
    fused_f64: 10, |random| case(random, F64);
    fused_f16: 30, |random| case(random, F16);
    fused_one_tap_f16: 20, |random| one_tap_case(random, F16);
    fused_few_inputs_f16: 10, |random| few_inputs_case(random, F16);
    fused_depthwise_bf16: 60, channel_vectors_case;
    fused_nchw_f16: 4, small_nchw_case;
    fused_bf16: 15, |random| case(random, Bf16);
}
