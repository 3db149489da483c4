use anyroc_core::ops::elementwise::Formula;
use anyroc_core::ops::formula_sum::{FormulaSum, FormulaSumArgs};
use anyroc_core::tensor::{DataType, Tensor};

use crate::elementwise::reference;
use crate::harness::{Case, Data, Random, Slots, Sum};

fn case(random: &mut Random) -> Case<FormulaSum> {
    let (data_type, elements) = (random.pick(&DataType::FLOATS), random.spread(1, 50_000));
    let (lens, formula) = (random.lens(3, elements), random.pick(&[Formula::SoftMargin, Formula::PreluSlopeGradient]));
    let (channels, alpha) = (random.pick(&[1, lens[1]]), random.pick(&[1.0, 1.0 / elements as f64]));
    let (mut slots, data) = (Slots::<2, 1>::default(), if random.one_in(2) { Data::Reals } else { random.constant() });
    let inputs = [(); 2].map(|()| Tensor::new(data_type, random.input_layout(&lens)));
    let [a, b] = [0, 1].map(|which| slots.input(which, inputs[which], || random.value(data)));

    let mut sums = vec![Sum::default(); channels];
    (0..a.len()).for_each(|at| sums[at / lens[2] % channels].merge(reference::formula(formula, [a[at], b[at], 0.0])));
    let estimate = |sum: Sum| sum.axpby(alpha, 0.0, 0.0).estimate(data, data_type.accumulator(), a.len() / channels);
    let output = Tensor::new(data_type, random.output_layout(&[1, channels, 1]));
    slots.output(0, "the sums", output, sums.into_iter().map(estimate).collect());
    let problem = FormulaSum::new(formula, [("a", &inputs[0]), ("b", &inputs[1])], ("output", &output)).unwrap();
    slots.case(problem, move |buffers| FormulaSumArgs { inputs: buffers.inputs, output: buffers.outputs[0], alpha })
}

crate::suite! {
    sums: 30, case;
}
