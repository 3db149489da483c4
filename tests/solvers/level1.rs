//! Scal, Axpy and Dot.

use anyroc::ops::blas::{Axpy, AxpyArgs, Dot, DotArgs, Scal, ScalArgs};
use anyroc::tensor::DataType::{self, Bf16, F16, F32, F64};

use crate::harness::{Case, Operand, Placement, Random, Sum, blas_scalar};

fn len(random: &mut Random) -> i64 {
    random.size(1, 200_000) as i64
}

fn steps(random: &mut Random) -> [i64; 2] {
    if random.one_in(2) { [1, 1] } else { [(); 2].map(|()| random.pick(&[1, -1, -1, 2, -3, 0])) }
}

fn scal_case(random: &mut Random, data_type: DataType) -> Case<Scal> {
    let problem = Scal::new(data_type, len(random), random.pick(&[1, 1, 2, 3])).unwrap().unwrap();
    let data = random.data(data_type);
    let [alpha, _] = random.scalars(data, data_type);
    let next = || if random.one_in(50) { f64::NAN } else { random.value(data) };
    let x = Operand::new("x", Placement::vector(data_type, &problem.x), next);
    let scaled =
        x.values().into_iter().map(|x| Sum::of_products(&[alpha], &[x]).estimate(data, data_type.accumulator(), 1));
    let (scalar, argument) = blas_scalar("alpha", data_type, alpha, random.one_in(2));
    Case::new(problem, vec![scalar, x.expecting(scaled)], move |at| ScalArgs { alpha: argument(at[0]), x: at[1] })
        .noting(format!("alpha {alpha}"))
}

fn axpy_case(random: &mut Random, data_type: DataType) -> Case<Axpy> {
    let [incx, incy] = steps(random);
    let in_place = incx == incy && incy != 0 && random.one_in(6);
    let problem = Axpy::new(data_type, len(random), incx, incy).unwrap().unwrap();
    let data = random.data(data_type);
    let [alpha, _] = random.scalars(data, data_type);
    let x = Operand::scaled_by(alpha, "x", Placement::vector(data_type, &problem.x), || random.value(data));
    let y = Operand::new("y", Placement::vector(data_type, &problem.y), || random.value(data));
    let (terms, old) = (if in_place { y.values() } else { x.values() }, y.values());

    // Terms that are all the same have one sign, so their rounding errors add up rather than cancel.
    let gathered = if incy == 0 { terms.len() } else { 1 };
    let roundings = if incx == 0 { gathered * gathered } else { gathered };
    let estimates = terms.chunks(gathered).zip(old).flat_map(|(terms, old)| {
        let mut sum = Sum::default();
        terms.iter().for_each(|&term| sum.add(term));
        std::iter::repeat_n(sum.blend(alpha, 1.0, old).estimate(data, data_type.accumulator(), roundings), gathered)
    });
    let (scalar, argument) = blas_scalar("alpha", data_type, alpha, random.one_in(2));
    Case::new(problem, vec![scalar, x, y.expecting(estimates)], move |at| AxpyArgs {
        alpha: argument(at[0]),
        x: *at[if in_place { 2 } else { 1 }],
        y: at[2],
    })
    .noting(format!("alpha {alpha}, in place {in_place}"))
}

fn dot_case(random: &mut Random, data_type: DataType) -> Case<Dot> {
    let [incx, incy] = steps(random);
    let problem = Dot::new(data_type, len(random), incx, incy).unwrap().unwrap();
    let data = random.data(data_type);
    let [x, y] = [("x", &problem.x), ("y", &problem.y)]
        .map(|(name, vector)| Operand::new(name, Placement::vector(data_type, vector), || random.value(data)));
    let roundings = problem.x.len.pow(if [incx, incy] == [0, 0] { 2 } else { 1 });
    let sum = Sum::of_products(&x.values(), &y.values()).estimate(data, data_type.accumulator(), roundings);
    let result = Operand::poisoned("result", Placement::scalar(data_type)).expecting([sum]);
    Case::new(problem, vec![x, y, result], |at| DotArgs { x: *at[0], y: *at[1], result: at[2] })
}

macro_rules! in_every_type {
    ($($routine:ident: $case:ident,)+) => {$(
        mod $routine {
            use super::*;

            crate::suite! {
                f32: 60, |random| $case(random, F32);
                f64: 40, |random| $case(random, F64);
                f16: 40, |random| $case(random, F16);
                bf16: 40, |random| $case(random, Bf16);
            }
        }
    )+};
}

in_every_type! {
    scal: scal_case,
    axpy: axpy_case,
    dot: dot_case,
}
