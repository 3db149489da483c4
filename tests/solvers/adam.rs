use anyroc_core::ops::adam::{Adam, AdamArgs, FOUND_INF, GRAD, GRAD_SCALE, HALF_PARAM, Hyperparameters, STEP, Update};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, I8, I32};
use anyroc_core::tensor::{Layout, Tensor};

use crate::harness::{Case, Data, Estimate, Random, Slots, Sum};

#[derive(Clone, Copy, Debug)]
enum Variant {
    Adam { is_decoupled: bool, maximizes: bool },
    Transformers { step_size: Option<f64>, corrects_bias: bool },
}

/// The new parameter, moments and maximum, by the formulas that PyTorch and Transformers publish.
fn reference(variant: Variant, given: Hyperparameters, step: i32, [p, m, v, max, grad]: [f64; 5]) -> [Sum; 4] {
    let Hyperparameters { rate, betas: [beta1, beta2], weight_decay, epsilon } = given;
    let [first, second] = [beta1, beta2].map(|beta| -(f64::from(step) * beta.ln()).exp_m1());
    let g = match variant {
        Variant::Adam { is_decoupled, maximizes } => Sum::of_products(
            &[if maximizes { -1.0 } else { 1.0 }, if is_decoupled { 0.0 } else { weight_decay }],
            &[grad, p],
        ),
        Variant::Transformers { .. } => Sum::of_products(&[1.0], &[grad]),
    };
    let m = g.axpby(1.0 - beta1, beta1, m);
    let v = Sum { value: g.value.powi(2), magnitude: g.magnitude.powi(2) }.axpby(1.0 - beta2, beta2, v);
    let max = Sum { value: v.value.max(max), magnitude: v.magnitude.max(max) };
    let (root, decay) = (max.value.sqrt(), 1.0 - rate * weight_decay);
    let p = match variant {
        Variant::Adam { is_decoupled, .. } => {
            m.axpby(-rate / first / (root / second.sqrt() + epsilon), if is_decoupled { decay } else { 1.0 }, p)
        }
        Variant::Transformers { step_size, corrects_bias } => {
            let step_size = step_size.unwrap_or(if corrects_bias { rate * second.sqrt() / first } else { rate });
            m.axpby(-step_size / (root + epsilon), 1.0, p).axpby(decay, 0.0, 0.0)
        }
    };
    // Cancellation in the gradient reaches the parameter through the root too.
    let cancellation = if max.value > 0.0 { max.magnitude / max.value } else { 1.0 };
    [Sum { magnitude: p.magnitude * cancellation, ..p }, m, v, max]
}

fn case(random: &mut Random) -> Case<Adam> {
    let (data_type, rank, elements) = (random.pick(&DataType::FLOATS), random.between(1, 4), random.spread(1, 50_000));
    let (lens, arrangement) = (random.lens(rank, elements), random.between(0, 2));
    let tensor = |random: &mut Random, data_type| Tensor::new(data_type, random.image_layout(arrangement, &lens, true));
    let scalar = |data_type| Tensor::new(data_type, Layout::packed(&[1]).unwrap());
    let given = Hyperparameters {
        rate: random.pick(&[1e-3, 0.5]),
        betas: random.pick(&[[0.9, 0.999], [0.0, 0.95], [0.5, 0.99999]]),
        weight_decay: random.pick(&[0.0, 0.1]),
        epsilon: random.pick(&[1e-8, 1e-3]),
    };
    let variant = match random.one_in(3) {
        true => Variant::Transformers { step_size: random.one_in(3).then_some(0.25), corrects_bias: random.one_in(2) },
        false => Variant::Adam { is_decoupled: random.one_in(2), maximizes: random.one_in(2) },
    };

    let (mut slots, count) = (Slots::default(), random.between(3, 4));
    let kinds = [Data::Reals, Data::Reals, Data::Rectified, Data::NonNegative];
    let old = Vec::from_iter(
        (0..count).map(|which| slots.input(which, tensor(random, data_type), || random.value(kinds[which]))),
    );
    let grad_type = random.pick(&[data_type, data_type, F16, Bf16, F32]);
    let grad = slots.input(GRAD, tensor(random, grad_type), || random.value(Data::Reals));
    let scale =
        if random.one_in(2) { slots.input(GRAD_SCALE, scalar(I32), || random.pick(&[3.0, 1024.0]))[0] } else { 1.0 };
    let is_skipped = random.one_in(2) && slots.input(FOUND_INF, scalar(I8), || random.pick(&[0.0, 0.0, 1.0]))[0] != 0.0;
    let (step, is_on_device) = (random.spread(1, 5000) as i32, random.one_in(2));
    if is_on_device {
        slots.input(STEP, scalar(I32), || f64::from(step - 1));
        let expected = vec![Estimate::exactly(f64::from(step - i32::from(is_skipped)))];
        if random.one_in(2) {
            slots.in_place(STEP, STEP, expected)
        } else {
            slots.output(STEP, "step", scalar(I32), expected)
        }
    }

    let results = Vec::from_iter(grad.iter().enumerate().map(|(at, grad)| {
        let [p, m, v, max] = std::array::from_fn(|which| old.get(which).map_or(0.0, |values| values[at]));
        let new = reference(variant, given, step, [p, m, v, max, grad / scale]);
        let estimate = |sum: Sum| sum.estimate(Data::Reals, data_type.accumulator(), 1);
        if is_skipped { [p, m, v, max].map(Estimate::exactly) } else { new.map(estimate) }
    }));
    let expected = |which: usize| Vec::from_iter(results.iter().map(|result| result[which]));
    for (which, name) in ["param", "expAvg", "expAvgSq", "maxExpAvgSq"].into_iter().enumerate().take(count) {
        match random.one_in(2) {
            true => slots.in_place(which, which, expected(which)),
            false => slots.output(which, name, tensor(random, data_type), expected(which)),
        }
    }
    if data_type == F32 && random.one_in(2) {
        let half = random.pick(&[F16, Bf16]);
        slots.output(HALF_PARAM, "the half-typed copy", tensor(random, half), expected(0));
    }
    let update = match variant {
        Variant::Adam { is_decoupled, maximizes } => Update::adam(given, is_decoupled, maximizes),
        Variant::Transformers { step_size, corrects_bias } => Update::transformers(given, step_size, corrects_bias),
    };
    let (problem, update, step) =
        (Adam::new(slots.tensors.clone()).unwrap(), update.unwrap(), if is_on_device { 0 } else { step as u32 });
    slots.case(problem, move |buffers| AdamArgs { buffers, update, step }).with_note(format!("{variant:?}, {given:?}"))
}

crate::suite! {
    steps: 60, case;
}
