use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::blas::{Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
use anyroc_core::ops::epilogue::EpilogueArgs;
use anyroc_core::ops::fused::{FusedGemm, FusedGemmArgs};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64, I8, I32};
use anyroc_core::tensor::{Input, Layout, Scalar, Tensor};

use crate::harness::{Case, Data, Estimate, Factors, Operand, Placement, Random, Sum, blas_scalar};

/// Keeps the reference to a few hundredths of a second.
const MAX_PRODUCTS: usize = 40_000_000;
const MAX_ELEMENTS: usize = 1_200_000;

/// What cutting both factors to TF32 can change a product by.
const TF32_ERROR: f64 = 1.0 / 512.0;

/// `m`, `n`, `k` and the batch.
pub fn sizes(random: &mut Random) -> [usize; 4] {
    loop {
        let ranges = match random.between(0, 15) {
            0..=4 => [(1, 70), (1, 70), (1, 70), (1, 1)],
            5 | 6 => [(1, 100), (1, 100), (1, 100), (2, 8)],
            7 | 8 => [(2, 33), (2, 33), (2, 33), (8, 400)],
            9 => [(64, 3000), (1, 17), (16, 1500), (1, 2)],
            10 => [(1, 17), (64, 3000), (16, 1500), (1, 2)],
            11 => [(1, 80), (1, 80), (1000, 20_000), (1, 2)],
            12 => [(100, 5000), (100, 5000), (1, 40), (1, 1)],
            13 | 14 => [(100, 600), (100, 600), (64, 1100), (1, 2)],
            _ => [(1, 200), (1, 200), (1, 1), (1, 3)],
        };
        let [m, n, k, batch] = ranges.map(|(min, max)| random.size(min, max));
        if m * n * k * batch <= MAX_PRODUCTS && (m * k + k * n + 2 * m * n) * batch <= MAX_ELEMENTS {
            return [m, n, if k == 1 && random.one_in(2) { 0 } else { k }, batch];
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Factor,
    Addend,
    Result,
}

pub fn stored(random: &mut Random, [rows, columns]: [usize; 2], batch: usize, role: Role, is_dense: bool) -> Stored {
    let transposed = role == Role::Factor && random.one_in(2);
    let [rows, columns] = if transposed { [columns, rows] } else { [rows, columns] };
    let mut leading = if is_dense { rows } else { random.pick(&[rows, rows + 1, rows + 5, rows.next_multiple_of(8)]) };
    let whole = leading * columns;
    let batch_stride = match if is_dense { 0 } else { random.between(0, 5) } {
        1 if role != Role::Result => 0,
        2 => -((whole + random.between(0, 1)) as i64),
        3 => (whole | 1) as i64,
        // The matrices take turns, column by column, as attention heads do.
        4 => {
            let own = leading;
            leading *= batch;
            own as i64
        }
        _ => whole as i64,
    };
    Stored { transposed, leading: leading as i64, batch_stride }
}

/// `A·B`, matrix by matrix and row by row, from the rows of `A` and the columns of `B`.
pub fn products(rows: &[f64], columns: &[f64], [m, n, k, batch]: [usize; 4]) -> Vec<Sum> {
    let mut sums = Vec::with_capacity(batch * m * n);
    for matrix in 0..batch {
        for i in 0..m {
            let row = &rows[(matrix * m + i) * k..][..k];
            sums.extend((0..n).map(|j| Sum::of_products(row, &columns[(matrix * n + j) * k..][..k])));
        }
    }
    sums
}

fn case(random: &mut Random, types: [DataType; 3]) -> Case<Gemm> {
    let sizes = sizes(random);
    case_of(random, types, sizes)
}

fn tiny_batch_case(random: &mut Random, data_type: DataType) -> Case<Gemm> {
    let step = random.pick(&[4, 4, 1]);
    let [m, n, k] = [(); 3].map(|()| step * random.between(1, 32 / step));
    let batch = random.spread(2, 200);
    case_of(random, [data_type, data_type, F32], [m, n, k, batch])
}

/// Such as the scores of attention.
fn small_k_case(random: &mut Random, data_type: DataType) -> Case<Gemm> {
    let sizes = [(100, 600), (20, 300), (8, 256 / data_type.size()), (1, 3)].map(|(min, max)| random.size(min, max));
    case_of(random, [data_type, data_type, F32], sizes)
}

/// One long side, or a batch, beside short ones. Memory bounds these.
fn memory_bound_case(random: &mut Random, input: DataType, output: DataType) -> Case<Gemm> {
    loop {
        let mut sizes = [40, 40, 70, 3].map(|max| random.size(1, max));
        for _ in 0..random.between(1, 2) {
            sizes[random.between(0, 3)] = random.size(100, 30_000);
        }
        let [m, n, k, batch] = sizes;
        if m * n * k * batch <= MAX_PRODUCTS / 4 && (m * k + k * n + 2 * m * n) * batch <= MAX_ELEMENTS / 2 {
            return case_of(random, [input, output, F32], sizes);
        }
    }
}

/// A small output of up to two million terms.
fn long_sum_case(random: &mut Random, input: DataType, output: DataType) -> Case<Gemm> {
    let longest = random.pick(&[2, 6, 40]);
    let [m, n] = [(); 2].map(|()| random.size(1, longest));
    let k = (4 * MAX_ELEMENTS / (m + n)).min(2 * MAX_PRODUCTS / (m * n));
    let (k, factors) = (random.size(k / 2, k), Factors::for_long_sums(random));
    case_with(random, [input, output, F32], [m, n, k, 1], factors)
}

fn case_of(random: &mut Random, types: [DataType; 3], sizes: [usize; 4]) -> Case<Gemm> {
    let [m, n, k, batch] = sizes;
    let factors = Factors::draw(random, types[0], [batch * m * k, batch * k * n], k);
    case_with(random, types, sizes, factors)
}

fn case_with(random: &mut Random, types: [DataType; 3], sizes: [usize; 4], factors: Factors) -> Case<Gemm> {
    let [input, output, scalar] = types;
    let [m, n, k, batch] = sizes;
    let (scalars_on_device, is_dense) = (random.one_in(4), random.one_in(2));
    let [mut alpha, beta] = factors.scalars().map_or([1.0, 0.0], |data| random.scalars(data, scalar));
    if scalar == I32 && random.one_in(8) {
        alpha *= 1_000_003.0;
    }
    let (in_place, allows_tf32) = (!random.one_in(3), input == F32 && !factors.is_extreme() && random.one_in(8));

    let [a, b] = [[m, k], [k, n]].map(|lens| stored(random, lens, batch, Role::Factor, is_dense));
    let d = stored(random, [m, n], batch, Role::Result, is_dense);
    let c = if in_place { d } else { stored(random, [m, n], batch, Role::Addend, is_dense) };
    let mut shape = GemmShape::new([m, n, k].map(|size| size as i64), batch as i64, [a, b, c, d]).unwrap().unwrap();

    let placements = [Placement::rows(input, &shape.a), Placement::columns(input, &shape.b)];
    let [a, b] = [0, 1].map(|at| {
        let mut values = factors.values(random, at, &[batch, [m, n][at], k], |index| index / k).into_iter();
        let next = || if input == I8 { random.byte() } else { values.next().unwrap() };
        Operand::scaled_by(alpha, ["A", "B"][at], placements[at].clone(), next)
    });
    let next = || if input == I8 { random.byte() } else { random.value(factors.addend()) };
    let c = Operand::scaled_by(beta, "C", Placement::rows(output, &shape.c), next);
    let estimates = products(&a.values(), &b.values(), sizes).into_iter().zip(c.values()).map(|(sum, old)| {
        let sum = sum.axpby(alpha, beta, old);
        match input {
            I8 => Estimate::exactly((sum.value as i64 as i32).into()),
            _ => {
                let cut = allows_tf32 && factors.addend() != Data::Integers;
                let estimate = factors.estimate(sum, input, k, false);
                estimate.widened(if cut { TF32_ERROR * sum.magnitude } else { 0.0 })
            }
        }
    });

    let (alpha_operand, alpha_argument) = blas_scalar("alpha", scalar, alpha, scalars_on_device);
    let (beta_operand, beta_argument) = blas_scalar("beta", scalar, beta, scalars_on_device);
    let mut operands = vec![alpha_operand, beta_operand, a, b];
    match in_place {
        true => operands.push(c.expecting(estimates)),
        false => operands.extend([c, Operand::poisoned("D", Placement::rows(output, &shape.d)).expecting(estimates)]),
    }
    if alpha == 0.0 && !scalars_on_device {
        shape = shape.without_product();
    }
    let problem = Gemm {
        shape,
        types: GemmTypes::new(input, output, scalar).unwrap(),
        scalars_on_device,
        allows_tf32,
        fp16_alt: Default::default(),
    };
    Case::new(problem, operands, move |at| {
        let [a, b] = if shape.a.is_empty() { [Input::NONE; 2] } else { [*at[2], *at[3]] };
        GemmArgs { alpha: alpha_argument(at[0]), a, b, beta: beta_argument(at[1]), c: *at[4], d: at[at.len() - 1] }
    })
    .with_note(format!("{factors:?}, alpha {alpha}, beta {beta}, in place {in_place}"))
}

/// A bias for each row or column of `D`, and an activation.
fn fused_case(random: &mut Random, data_type: DataType) -> Case<FusedGemm> {
    let sizes @ [m, n, k, batch] = [70, 70, 70, 3].map(|max| random.size(1, max));
    let [a, b] = [[m, k], [k, n]].map(|lens| stored(random, lens, batch, Role::Factor, false));
    let d = stored(random, [m, n], batch, Role::Result, true);
    let shape = GemmShape::new([m, n, k].map(|size| size as i64), batch as i64, [a, b, d, d]).unwrap().unwrap();
    let (per_row, activation) = (random.one_in(2), random.pick(&[Activation::Identity, Activation::Relu]));
    let bias = Tensor::new(data_type, Layout::packed(&if per_row { [1, 1, m] } else { [1, n, 1] }).unwrap());
    let beta = random.pick(&[0.0, 1.0]);

    // Whole numbers this small leave nothing to round, in any type.
    let mut next = || random.between(0, 2) as f64 - 1.0;
    let a = Operand::new("A", Placement::rows(data_type, &shape.a), &mut next);
    let b = Operand::new("B", Placement::columns(data_type, &shape.b), &mut next);
    let biases = Operand::new("the bias", Placement::tensor(&bias), &mut next);
    let d = Operand::scaled_by(beta, "D", Placement::rows(data_type, &shape.d), &mut next);
    let (sums, added) = (products(&a.values(), &b.values(), sizes), biases.values());
    let estimates = sums.into_iter().zip(d.values()).enumerate().map(|(at, (sum, old))| {
        let value = sum.axpby(1.0, beta, old).value + added[if per_row { at / n % m } else { at % n }];
        Estimate::exactly(if activation == Activation::Relu { value.max(0.0) } else { value })
    });

    let types = GemmTypes::new(data_type, data_type, F32).unwrap();
    let gemm = Gemm { shape, types, scalars_on_device: false, allows_tf32: false, fp16_alt: Default::default() };
    let problem = FusedGemm::new(gemm, Some(&bias), activation).unwrap();
    Case::new(problem, vec![a, b, biases, d.expecting(estimates)], move |at| FusedGemmArgs {
        base: GemmArgs {
            alpha: Scalar::Host(1.0),
            a: *at[0],
            b: *at[1],
            beta: Scalar::Host(beta),
            c: *at[3],
            d: at[3],
        },
        epilogue: EpilogueArgs { bias: *at[2], z: Input::NONE, z_factor: 0.0, coefficients: [0.0; 3] },
    })
}

crate::suite! {
    f32: 200, |random| case(random, [F32, F32, F32]);
    f64: 100, |random| case(random, [F64, F64, F64]);
    f16: 60, |random| case(random, [F16, F16, F32]);
    f16_with_f16_scalars: 30, |random| case(random, [F16, F16, F16]);
    f16_to_f32: 30, |random| case(random, [F16, F32, F32]);
    bf16: 60, |random| case(random, [Bf16, Bf16, F32]);
    bf16_to_f32: 30, |random| case(random, [Bf16, F32, F32]);
    tiny_batch_f32: 10, |random| tiny_batch_case(random, F32);
    tiny_batch_f16: 10, |random| tiny_batch_case(random, F16);
    shallow_f32: 10, |random| small_k_case(random, F32);
    shallow_f16: 10, |random| small_k_case(random, F16);
    memory_bound_f32: 20, |random| memory_bound_case(random, F32, F32);
    memory_bound_bf16: 20, |random| memory_bound_case(random, Bf16, Bf16);
    memory_bound_f16_to_f32: 10, |random| memory_bound_case(random, F16, F32);
    long_sum_f32: 8, |random| long_sum_case(random, F32, F32);
    long_sum_bf16: 3, |random| long_sum_case(random, Bf16, Bf16);
    long_sum_bf16_to_f32: 3, |random| long_sum_case(random, Bf16, F32);
    i8_to_i32: 60, |random| case(random, [I8, I32, I32]);
}

mod fused {
    use super::*;

    crate::suite! {
        f32: 20, |random| fused_case(random, F32);
        bf16: 10, |random| fused_case(random, Bf16);
    }
}
