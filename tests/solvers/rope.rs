use anyroc_core::ops::rope::Rope;
use anyroc_core::tensor::{DataType, Layout, Tensor};

use crate::harness::{Case, Data, Estimate, Random, Slots, Sum, check_gradient, evaluate};

fn finish(is_backward: bool, slots: Slots<3, 1>) -> Case<Rope> {
    let inputs = [0, 1, 2].map(|which| slots.tensors.input(which));
    let problem = Rope::new(is_backward, inputs, slots.tensors.output(0)).unwrap();
    slots.case(problem, |buffers| buffers)
}

fn case(random: &mut Random) -> Case<Rope> {
    let (data_type, elements, arrangement) =
        (random.pick(&DataType::FLOATS), random.spread(1, 40_000), random.pick(&[0, 0, 2]));
    let (mut lens, is_backward, in_place) = (random.lens(4, elements), random.one_in(2), random.one_in(3));
    lens[3] *= random.pick(&[2, 8]);
    // The last is a table that ends within a row.
    let table =
        if random.one_in(5) { vec![2 * random.spread(1, elements)] } else { lens[random.between(0, 3)..].to_vec() };
    let tensor = |random: &mut Random, lens, is_output| {
        Tensor::new(data_type, random.image_layout(arrangement, lens, is_output))
    };
    let (mut slots, data) = (Slots::default(), random.squarable_data(data_type, elements));
    let x = slots.input(0, tensor(random, &lens, in_place), || random.value(data));
    let [cos, sin] =
        [1, 2].map(|which| slots.input(which, tensor(random, &table, false), || random.value(Data::Reals)));
    let expected = Vec::from_iter((0..x.len()).map(|at| {
        let (own, sign) = (at % cos.len(), if at % 2 == 0 { -1.0 } else { 1.0 });
        let sin = if is_backward { -sign * sin[own ^ 1] } else { sign * sin[own] };
        Sum::of_products(&[x[at], x[at ^ 1]], &[cos[own], sin]).estimate(data, data_type.accumulator(), 2)
    }));
    if in_place {
        slots.in_place(0, 0, expected)
    } else {
        slots.output(0, "the output", tensor(random, &lens, true), expected)
    }
    finish(is_backward, slots)
}

crate::suite! {
    both_directions: 60, case;
}

#[test]
fn gradients_match_finite_differences() {
    let (mut random, vector) = (Random::new(0), |len| Tensor::new(DataType::F64, Layout::packed(&[len]).unwrap()));
    let [x, cos, sin] = [30, 10, 10].map(|len| random.values(Data::Reals, len));
    let run = |is_backward, first: &[f64]| {
        let mut slots = Slots::default();
        for (which, values) in [first, &cos, &sin].into_iter().enumerate() {
            let mut next = values.iter();
            slots.input(which, vector(values.len()), || *next.next().unwrap());
        }
        slots.output(0, "the output", vector(x.len()), vec![Estimate::ANY; x.len()]);
        evaluate(&finish(is_backward, slots)).pop().unwrap()
    };
    check_gradient(&mut random, &x, |x| run(false, x), |dy| run(true, dy)).unwrap();
}
