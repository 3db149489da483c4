use anyroc_core::ops::kthvalue::Kthvalue;
use anyroc_core::tensor::{DataType, Tensor};

use crate::harness::{Case, Data, Estimate, Random, Slots};

fn case(random: &mut Random) -> Case<Kthvalue> {
    let (data_type, rank, elements) = (random.pick(&DataType::FLOATS), random.between(1, 4), random.spread(1, 20_000));
    let (mut lens, dim) = (random.lens(rank, elements), random.between(0, rank - 1));
    let (len, inner) = (lens[dim], lens[dim + 1..].iter().product::<usize>());
    let (hard, any) = (random.hard_data(data_type, elements), random.between(1, len));
    let (data, k) = (random.pick(&[Data::Integers, Data::Reals, hard, hard]), random.pick(&[1, len, any, any]));
    let (mut slots, input) = (Slots::default(), Tensor::new(data_type, random.input_layout(&lens)));
    let x = slots.input(0, input, || random.value(data));

    let selected = (0..x.len() / len).map(|row| {
        let value = |at: usize| x[(row / inner * len + at) * inner + row % inner];
        let order = |&a: &usize, &b: &usize| {
            let [a, b] = [a, b].map(|at| if value(at).is_nan() { f64::NAN.abs() } else { value(at) });
            a.total_cmp(&b)
        };
        let mut indices = Vec::from_iter(0..len);
        indices.sort_by(order);
        let index = (0..len).find(|at| order(at, &indices[k - 1]).is_eq()).unwrap();
        (Estimate::exactly(value(index)), Estimate::exactly(index as f64))
    });
    let (values, indices) = selected.unzip();
    lens[dim] = 1;
    let outputs = [data_type, DataType::I64].map(|data_type| Tensor::new(data_type, random.output_layout(&lens)));
    slots.output(0, "the values", outputs[0], values);
    slots.output(1, "the indices", outputs[1], indices);
    slots.case(Kthvalue::new(&input, dim, k, outputs.each_ref()).unwrap(), |buffers| buffers)
}

crate::suite! {
    selections: 60, case;
}
