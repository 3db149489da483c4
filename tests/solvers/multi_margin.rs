use anyroc_core::ops::multi_margin::{MultiMargin, MultiMarginArgs};
use anyroc_core::tensor::{DataType, Tensor};

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, Slots, Sum};

const UNTOUCHED: f64 = -7.0;

fn case(random: &mut Random) -> Case<MultiMargin> {
    let (data_type, classes) = (random.pick(&DataType::FLOATS), random.size(1, 5000));
    let (samples, is_squared, is_summed) = (random.spread(1, 20_000 / classes), random.one_in(2), random.one_in(2));
    let (margin, scale) = (random.pick(&[1.0, 0.25]), random.pick(&[1.0, 1.0 / samples as f64]));
    let mut tensor = |data_type, lens: &[usize]| Tensor::new(data_type, random.output_layout(lens));
    let inputs =
        [tensor(data_type, &[samples, classes]), tensor(DataType::I64, &[samples]), tensor(data_type, &[classes])];
    let (output, mut slots) = (tensor(data_type, &[if is_summed { 1 } else { samples }]), Slots::default());
    let data = if random.one_in(2) { Data::Reals } else { random.constant() };
    let x = slots.input(0, inputs[0], || random.value(data));
    let targets = slots.input(1, inputs[1], || match random.one_in(10) {
        true => random.pick(&[-1.0, classes as f64, 1e15]),
        false => random.between(0, classes - 1) as f64,
    });
    let weights = slots.input(2, inputs[2], || random.value(Data::NonNegative));

    let losses = x.chunks(classes).zip(targets).map(|(x, target)| {
        let (target, mut loss) = ((0.0..classes as f64).contains(&target).then_some(target as usize)?, Sum::default());
        for class in (0..classes).filter(|&class| class != target) {
            let (hinge, terms) = ((margin - x[target] + x[class]).max(0.0), margin + x[target].abs() + x[class].abs());
            let [value, magnitude] = [hinge, terms].map(|base| base.powi(1 + i32::from(is_squared)));
            loss.merge(Sum { value, magnitude });
        }
        Some(loss.axpby(scale * weights[target] / classes as f64, 0.0, 0.0))
    });
    let estimate = |sum: Sum, terms| sum.estimate(data, data_type.accumulator(), terms);
    let expected = if is_summed {
        let mut total = Sum::default();
        losses.flatten().for_each(|loss| total.merge(loss));
        vec![estimate(total, x.len())]
    } else {
        losses.map(|loss| loss.map_or(Estimate::exactly(UNTOUCHED), |loss| estimate(loss, classes))).collect()
    };
    slots.update(0, output, Operand::new("the losses", Placement::tensor(&output), || UNTOUCHED).expecting(expected));
    let problem = MultiMargin::new(inputs.each_ref(), &output, is_squared, is_summed).unwrap();
    slots.case(problem, move |buffers| MultiMarginArgs { buffers, margin, scale })
}

crate::suite! {
    losses: 50, case;
}
