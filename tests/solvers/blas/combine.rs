use anyroc_core::ops::blas::{Combine, Formula, Structure};
use anyroc_core::tensor::DataType::{self, Bf16, C32, C64, F16, F32, F64, I8, I32};
use num_complex::Complex64;

use super::FOUR_TYPES;
use super::stored::{Bound, Setting, Shape, Storage, Stored, any_storage, case, no_factors};
use crate::harness::{Case, Random};

type Factors = (Setting, [DataType; 2], [Complex64; 2]);

/// An input that is `None` is `c`.
fn finish(kind: Formula, factors: Factors, [a, b]: [Option<Stored>; 2], c: Stored) -> Case<Combine> {
    let (setting, _, [alpha, beta]) = factors;
    let [first, second] = [&a, &b].map(|input| input.as_ref().unwrap_or(&c).matrices());
    let mirror = |value: Complex64| if c.map.structure == Structure::Hermitian { value.conj() } else { value };
    let result = |entry: usize, [i, j]: [usize; 2]| {
        let at =
            |all: &[Vec<Vec<Complex64>>], i: usize, j: usize| all.get(entry).map_or(Complex64::ZERO, |own| own[i][j]);
        let (a, b, none) = (at(&first, i, j), at(&second, i, j), Bound::default());
        let sum = none.plus(alpha, Bound::of(a)).plus(beta, Bound::of(b));
        let bound = match kind {
            Formula::Copy => return Bound { value: a, tolerance: 0.0 },
            Formula::Identity => return Bound { value: f64::from(i == j).into(), tolerance: 0.0 },
            Formula::Scale => Bound { value: alpha * a, tolerance: alpha.l1_norm() * a.l1_norm() },
            Formula::Times => none.plus(b, Bound::of(a)),
            Formula::Sum => sum,
            Formula::MirroredSum => sum.plus(mirror(alpha), Bound::of(mirror(at(&first, j, i)))),
        };
        bound.rounded(setting.data, c.map.data_type.accumulator(), 1)
    };
    let is_kept = matches!(kind, Formula::Sum | Formula::MirroredSum)
        && b.is_none()
        && [alpha, beta] == [0.0, 1.0].map(Into::into);
    case(kind, factors, [a, b], [if is_kept { c } else { c.clone().expecting(result) }])
}

/// copy, scal and axpy.
fn vector_case(random: &mut Random) -> Case<Combine> {
    let (data_type, scalar) = random.pick(&[
        (F32, F32),
        (F64, F64),
        (C32, C32),
        (C64, C64),
        (C32, F32),
        (C64, F64),
        (F16, F16),
        (F16, F32),
        (Bf16, Bf16),
        (Bf16, F32),
    ]);
    let setting = Setting::draw(random, data_type);
    let (len, [alpha, _]) = (setting.size(random, 100_000), setting.factors(random, [scalar; 2]));
    let x = Shape::vector(random, data_type, len).input(random, setting);
    let mut y = Shape::vector(random, data_type, len).output(random, setting);
    let (factors, none) = ((setting, [scalar; 2], [alpha, Complex64::ONE]), Some(Stored::none()));
    match random.between(0, 3) {
        0 => finish(Formula::Copy, no_factors(setting, data_type), [Some(x), none], y),
        1 => {
            if alpha == Complex64::ZERO {
                y = y.scaled_by(alpha);
            }
            finish(Formula::Scale, factors, [None, none], y)
        }
        _ => finish(Formula::Sum, factors, [Some(x.scaled_by(alpha)), None], y),
    }
}

/// geam, dgmm and the start of trtri.
fn matrix_case(random: &mut Random) -> Case<Combine> {
    let data_type = random.pick(&FOUR_TYPES);
    let setting = Setting::draw(random, data_type);
    let shape = Shape::general(data_type, [(); 2].map(|()| setting.size(random, 300)));
    let [alpha, beta] = setting.factors(random, [data_type; 2]);
    let [a, b] = [(); 2].map(|()| shape.with_any_op(random).input(random, setting));
    let (c, none) = (shape.output(random, setting), Some(Stored::none()));
    let factors = (setting, [data_type; 2], [alpha, beta]);
    match random.between(0, 5) {
        0 => finish(Formula::Identity, no_factors(setting, data_type), [none.clone(), none], c),
        1 => finish(Formula::Times, no_factors(setting, data_type), [None, Some(b)], c),
        2 => finish(Formula::Sum, factors, [None, Some(b.scaled_by(beta))], c.scaled_by(alpha)),
        _ => finish(Formula::Sum, factors, [Some(a.scaled_by(alpha)), Some(b.scaled_by(beta))], c),
    }
}

/// What products copy before their GEMM.
fn expanding_case(random: &mut Random) -> Case<Combine> {
    let (from, to) = random.pick(&[
        (F32, F32),
        (F64, F64),
        (C32, C32),
        (C64, C64),
        (F32, F64),
        (F16, F16),
        (Bf16, Bf16),
        (I8, I8),
        (I32, I32),
    ]);
    let setting = Setting::draw(random, from);
    let n = setting.size(random, 300);
    let (storage, rests) =
        (any_storage(random, n), [Structure::Zero, Structure::Unit, Structure::Symmetric, Structure::Hermitian]);
    let a = match FOUR_TYPES.contains(&from) && !random.one_in(4) {
        true => Shape::triangle(random, from, n, storage, &rests),
        false => Shape::general(from, [n, setting.size(random, 300)]),
    };
    let c = Shape { transposed: random.one_in(3), ..Shape::general(to, a.sizes) }.output(random, setting);
    let a = a.with_any_op(random).input(random, setting);
    finish(Formula::Copy, no_factors(setting, to), [Some(a), Some(Stored::none())], c)
}

/// How products add their GEMM to a triangle.
fn triangle_case(random: &mut Random) -> Case<Combine> {
    let (sums, output) =
        random.pick(&[(F32, F32), (F64, F64), (C32, C32), (C64, C64), (F32, F16), (F32, Bf16), (F64, F32)]);
    let setting = Setting::draw(random, output);
    let (n, storage) = (setting.size(random, 300), random.pick(&[Storage::Full, Storage::Packed]));
    let shape = Shape::triangle(random, output, n, storage, &[Structure::Symmetric, Structure::Hermitian]);
    let types =
        [sums, if shape.triangle.is_some_and(|own| own.1 == Structure::Hermitian) { sums.part() } else { sums }];
    let [alpha, beta] = setting.factors(random, types);
    let a = Shape::general(sums, [n, n]).input(random, setting).scaled_by(alpha);
    let (kind, c) = (random.pick(&[Formula::Sum, Formula::MirroredSum]), shape.output(random, setting).scaled_by(beta));
    finish(kind, (setting, types, [alpha, beta]), [Some(a), None], c)
}

crate::suite! {
    vectors: 250, vector_case;
    matrices: 150, matrix_case;
    expanded: 150, expanding_case;
    triangles: 120, triangle_case;
}
