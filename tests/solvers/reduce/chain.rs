use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{Mode, Parameters};
use anyroc_core::ops::chain::{Affine, Chain, ChainArgs, MAX_STAGES, Stage, StageArgs};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64};
use anyroc_core::tensor::{Input, Layout, Output, Tensor};

use super::{LARGE, MEDIUM, group_of_each, image_lens, parameter_type, tensors};
use crate::elementwise::reference::activate;
use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, Sum, unit_roundoff};

const ROUNDINGS: f64 = 16.0;

fn draw_stage(random: &mut Random, x: &Tensor) -> Stage {
    let (mode, kind) = (random.pick(&[Mode::Spatial, Mode::Spatial, Mode::PerActivation]), random.between(0, 7));
    let lens = match kind {
        0 => x.lens().iter().map(|&len| random.pick(&[1, len])).collect(),
        _ => mode.parameter_lens(x).unwrap(),
    };
    let layout = if random.one_in(4) { random.input_layout(&lens) } else { Layout::packed(&lens).unwrap() };
    let tensors = [(); 4].map(|()| Tensor::new(parameter_type(random, x.data_type), layout));
    let affine = match kind {
        0..=2 => Affine::bias(&tensors[0], x).unwrap(),
        3 => Affine::Identity,
        _ => Affine::Normalize(Parameters::new(mode, x, tensors.each_ref()).unwrap()),
    };
    let any = random.pick(&Activation::ALL);
    Stage { affine, activation: random.pick(&[Activation::Identity, Activation::Relu, any, any]) }
}

fn case(random: &mut Random, data_type: DataType, max: usize) -> Case<Chain> {
    let lens = image_lens(random, max);
    let (mut tensors, has_z) = (tensors(random, data_type, &lens), random.one_in(3));
    let in_place = if random.one_in(3) { random.between(1, 1 + usize::from(has_z)) } else { 0 };
    tensors[in_place] = tensors[0];
    let count = if random.one_in(3) { random.between(2, MAX_STAGES) } else { 1 };
    let stages = Vec::from_iter((0..count).map(|_| draw_stage(random, &tensors[1])));
    let [alpha, beta] = if random.one_in(4) { random.scalars(Data::Reals, F32) } else { [1.0, 0.0] };
    let (z_factor, epsilon) = (random.factor(Data::Reals, F32), random.pick(&[1e-5, 0.25]));
    let coefficients = [[(); 3]; MAX_STAGES].map(|three| three.map(|()| random.factor(Data::Reals, F32)));

    let mut operands = Vec::from_iter(["y", "x", "z"].into_iter().zip(&tensors).map(|(name, tensor)| {
        let scalar = if name == "y" { beta } else { 1.0 };
        Operand::scaled_by(scalar, name, Placement::tensor(tensor), || 2.0 * random.value(Data::Reals))
    }));
    let [old, x, z] = [in_place, 1, 2].map(|at| operands[at].values());
    // A magnitude is what the errors so far are relative to. `None` is where they decide which branch is taken.
    let mut results = Vec::from_iter(x.iter().map(|&value| Some(Sum { value, magnitude: 0.0 })));
    let (mut places, tolerance) = ([[None; 4]; MAX_STAGES], ROUNDINGS * unit_roundoff(data_type.accumulator()));
    for (number, stage) in stages.iter().enumerate() {
        let mut columns = [1.0, 0.0, 0.0, 1.0 - epsilon].map(|absent| vec![absent]);
        for (which, tensor) in stage.affine.tensors().iter().enumerate() {
            let Some(tensor) = tensor else { continue };
            let next = || random.value(Data::Reals) + if which == 3 { 1.5 } else { 0.0 };
            let operand = Operand::new(Parameters::NAMES[which], Placement::tensor(tensor), next);
            (columns[which], places[number][which]) = (operand.values(), Some(operands.len()));
            operands.push(operand);
        }
        let groups = group_of_each(stage.affine.layout().map_or(&vec![1; lens.len()], |layout| layout.lens()), &lens);
        for (at, result) in results.iter_mut().enumerate() {
            let [scale, bias, mean, variance] = columns.each_ref().map(|column| column[groups[at] % column.len()]);
            *result = result.and_then(|Sum { value, magnitude }| {
                let centred = Sum { value: value - mean, magnitude: magnitude + (value - mean).abs() };
                let sum = centred.axpby(scale / (variance + epsilon).sqrt(), 1.0, bias);
                let sum = sum.axpby(1.0, if has_z && number == 0 { z_factor } else { 0.0 }, z[at]);
                activate(stage.activation, sum, coefficients[number], data_type, tolerance)
            });
        }
    }
    let estimates = results.into_iter().zip(old).map(|(result, old)| {
        let sum = result.map(|sum| sum.axpby(alpha, beta, old));
        sum.map_or(Estimate::ANY, |sum| {
            Estimate::within(sum.value, tolerance * sum.magnitude + f64::from(f32::MIN_POSITIVE))
        })
    });
    let written = operands.remove(in_place).expecting(estimates);
    operands.insert(in_place, written);

    let problem = Chain::new(&tensors[1], has_z.then_some(&tensors[2]), &tensors[0], stages).unwrap();
    Case::new(problem, operands, move |at| {
        let stages = std::array::from_fn(|number| StageArgs {
            parameters: places[number].map(|place| place.map_or(Input::NONE, |place: usize| *at[place])),
            factors: [1.0; 2],
            epsilon,
            coefficients: coefficients[number],
        });
        ChainArgs {
            x: *at[1],
            z: if has_z { *at[2] } else { Input::NONE },
            z_factor,
            y: at[in_place],
            alpha,
            beta,
            stages,
            workspace: Output::NONE,
        }
    })
    .with_note(format!("alpha {alpha}, beta {beta}, coefficients {coefficients:?}, in place {in_place}"))
}

crate::suite! {
    chain_f32: 120, |random| case(random, F32, MEDIUM);
    chain_f64: 30, |random| case(random, F64, MEDIUM);
    chain_f16: 60, |random| case(random, F16, MEDIUM);
    chain_bf16: 30, |random| case(random, Bf16, MEDIUM);
    larger_than_the_caches: 4, |random| case(random, F32, LARGE);
}
