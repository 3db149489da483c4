use anyroc::ops::blas::{Gemv, GemvArgs};
use anyroc::tensor::{DataType, Input};

use crate::harness::{Case, Operand, Placement, Random, Sum, blas_scalar};

fn case(random: &mut Random, data_type: DataType) -> Case<Gemv> {
    let elements = random.spread(1, 1000) * random.pick(&[1, 30, 600]);
    let lens = random.lens(2, elements);
    let [m, n] = [lens[0] as i64, lens[1] as i64];
    let lda = m + random.pick(&[0, 0, 1, 8]);
    let steps = if random.one_in(2) { [1, 1] } else { [(); 2].map(|()| random.pick(&[1, -1, 2, -3])) };
    let mut problem = Gemv::new(data_type, random.one_in(2), [m, n], lda, steps).unwrap().unwrap();

    let (data, on_device) = (random.data(data_type), random.one_in(3));
    let [alpha, beta] = random.scalars(data, data_type);
    let a = Operand::scaled_by(alpha, "A", Placement::rows(data_type, &problem.a), || random.value(data));
    let x = Operand::scaled_by(alpha, "x", Placement::vector(data_type, &problem.x), || random.value(data));
    let y = Operand::scaled_by(beta, "y", Placement::vector(data_type, &problem.y), || random.value(data));

    let (rows, column) = (a.values(), x.values());
    let estimates = rows.chunks(column.len()).zip(y.values()).map(|(row, old)| {
        Sum::of_products(row, &column).blend(alpha, beta, old).estimate(data, data_type.accumulator(), column.len())
    });

    let scales_only = alpha == 0.0 && !on_device;
    if scales_only {
        problem = problem.without_product();
    }
    let (alpha_operand, alpha_argument) = blas_scalar("alpha", data_type, alpha, on_device);
    let (beta_operand, beta_argument) = blas_scalar("beta", data_type, beta, on_device);
    Case::new(problem, vec![a, x, y.expecting(estimates), alpha_operand, beta_operand], move |at| {
        let [a, x] = if scales_only { [Input::NONE; 2] } else { [*at[0], *at[1]] };
        GemvArgs { alpha: alpha_argument(at[3]), a, x, beta: beta_argument(at[4]), y: at[2] }
    })
    .noting(format!("{data:?}, alpha {alpha}, beta {beta}, on the device {on_device}"))
}

crate::suite! {
    f32: 200, |random| case(random, DataType::F32);
    f64: 100, |random| case(random, DataType::F64);
    f16: 60, |random| case(random, DataType::F16);
    bf16: 60, |random| case(random, DataType::Bf16);
}
