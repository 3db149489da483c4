use anyroc_core::ops::blas::{GemmTypes, Multiplication, Operand as BlasOperand, Product, Structure};
use anyroc_core::tensor::DataType::{self, Bf16, C32, C64, F16, F32, F64};
use num_complex::Complex64;

use super::FOUR_TYPES;
use super::stored::{Bound, Setting, Shape, Storage, any_storage, case};
use crate::harness::{Case, Data, Random};

const MIRRORS: [Structure; 2] = [Structure::Symmetric, Structure::Hermitian];
const TRIANGLES: [Structure; 2] = [Structure::Zero, Structure::Unit];

fn finish(
    random: &mut Random,
    setting: Setting,
    kind: Multiplication,
    scalar: DataType,
    shapes: [Shape; 3],
) -> Case<Product> {
    let is_tropical = matches!(kind, Multiplication::MinPlus | Multiplication::PlusMin);
    let hard = setting.or_hard(random, shapes[0].data_type, shapes[0].sizes[0] * shapes[0].sizes[1]);
    // A solver for level 3 multiplies by the zeros outside a triangle or a band.
    let has_zeros = kind == Multiplication::InPlace || matches!(shapes[0].storage, Storage::Banded(_));
    let is_defined = !matches!(hard.data, Data::NonFinite { .. }) || !(has_zeros || is_tropical);
    let setting = if is_defined && kind != Multiplication::MinPlus { hard } else { setting };
    let is_hermitian = shapes[2].triangle.is_some_and(|own| own.1 == Structure::Hermitian);
    let types = [scalar, if is_hermitian { scalar.part() } else { scalar }];
    let [alpha, mut beta] = setting.factors(random, types);
    let in_place = kind == Multiplication::InPlace;
    if in_place {
        beta = Complex64::ZERO;
    }
    let [a, b] = [0, 1].map(|at| shapes[at].input(random, setting).scaled_by(alpha));
    let is_skipped = alpha == Complex64::ZERO && !setting.on_device && !is_tropical;
    let aliases = in_place && !is_skipped && !random.one_in(3);
    let c = shapes[2].output(random, setting).scaled_by(if aliases { alpha } else { beta });
    let mut inputs = [a, b].map(|own| Some(own).filter(|own| !(aliases && own.map.is_general())));

    let [left, right] = inputs.each_ref().map(|input| input.as_ref().unwrap_or(&c).matrices());
    let (old, k) = (c.matrices(), shapes[0].sizes[1]);
    let result = |entry: usize, [i, j]: [usize; 2]| {
        let pairs = |i: usize, j: usize| left[entry][i].iter().zip(&right[entry]).map(move |(&a, row)| (a, row[j]));
        let product = |i, j| pairs(i, j).fold(Bound::default(), |sum, (a, b)| sum.plus(a, Bound::of(b)));
        let kept = Bound::default().plus(beta, Bound::of(old[entry][i][j]));
        let scaled = pairs(i, j).map(|(a, b)| [a, b].map(|own| if alpha.re == 0.0 { 0.0 } else { alpha.re * own.re }));
        let bound = match kind {
            Multiplication::Plain | Multiplication::InPlace => kept.plus(alpha, product(i, j)),
            Multiplication::Mirrored => {
                let mirror = Bound::default().plus(alpha, product(j, i));
                let value = if is_hermitian { mirror.value.conj() } else { mirror.value };
                kept.plus(alpha, product(i, j)).plus(Complex64::ONE, Bound { value, ..mirror })
            }
            Multiplication::MinPlus => {
                let value = scaled.map(|[a, b]| a + b).fold(kept.value.re, f64::min).into();
                Bound { value, tolerance: kept.tolerance + 2.0 * alpha.l1_norm() }
            }
            Multiplication::PlusMin => {
                scaled.fold(kept, |sum, [a, b]| sum.plus(Complex64::ONE, Bound::of(a.min(b).into())))
            }
        };
        bound.rounded(setting.data, scalar.accumulator(), 2 * k)
    };
    let is_kept = !is_tropical && (alpha == Complex64::ZERO || k == 0) && beta == Complex64::ONE;
    let c = if is_kept { c.clone() } else { c.clone().expecting(result) };
    if is_skipped {
        for (input, sizes) in inputs.iter_mut().flatten().zip([[c.map.sizes[0], 0], [0, c.map.sizes[1]]]) {
            input.map = BlasOperand::dense(input.map.data_type, sizes, setting.count);
        }
    }
    case(kind, (setting, types, [alpha, beta]), inputs, [c])
}

/// gemv, symv, trmv and their banded, packed and Hermitian kin.
fn matrix_vector_case(random: &mut Random) -> Case<Product> {
    let own = random.pick(&FOUR_TYPES);
    let (setting, plain) = (Setting::draw(random, own), Multiplication::Plain);
    let n = setting.size(random, 600);
    let storage = any_storage(random, n);
    let general = |random: &mut Random, data_type| {
        let elements = random.spread(1, 1000) * setting.size(random, 400);
        let lens = random.lens(2, elements);
        Shape::general(data_type, [lens[0], lens[1]]).with_any_op(random)
    };
    let (kind, a, output) = match random.between(0, 6) {
        0 | 1 => (plain, general(random, own), own),
        2 if own.is_complex() || random.one_in(2) => {
            let storage = Storage::Banded([(); 2].map(|()| random.spread(1, 200) - 1));
            (plain, Shape { storage, ..Shape::general(own, [n, setting.size(random, 600)]) }.with_any_op(random), own)
        }
        2 => {
            let half = random.pick(&[F16, Bf16]);
            (plain, general(random, half), random.pick(&[half, F32]))
        }
        3 | 4 => (plain, Shape::triangle(random, own, n, storage, &MIRRORS), own),
        _ => (Multiplication::InPlace, Shape::triangle(random, own, n, storage, &TRIANGLES).with_any_op(random), own),
    };
    let [x, y] = [Shape::vector(random, a.data_type, a.sizes[1]), Shape::vector(random, output, a.sizes[0])];
    finish(random, setting, kind, output.accumulator(), [a, x, y])
}

/// ger, syr, syr2 and their packed and Hermitian kin.
fn outer_case(random: &mut Random) -> Case<Product> {
    let own = random.pick(&FOUR_TYPES);
    let setting = Setting::draw(random, own);
    let sizes = [(); 2].map(|()| setting.size(random, 400));
    update(random, setting, own, sizes)
}

/// The same on a matrix that outgrows the caches of a small CPU.
fn large_outer_case(random: &mut Random) -> Case<Product> {
    let (own, min) = random.pick(&[(F64, 1024), (C32, 1024), (C64, 725)]);
    let setting = Setting { count: 1, ..Setting::draw(random, own) };
    let sizes = [(); 2].map(|()| random.between(min, min + 40));
    update(random, setting, own, sizes)
}

fn update(random: &mut Random, setting: Setting, own: DataType, [m, n]: [usize; 2]) -> Case<Product> {
    let storage = random.pick(&[Storage::Full, Storage::Packed]);
    let (kind, c) = match random.one_in(3) {
        true => (Multiplication::Plain, Shape::general(own, [m, n])),
        false => (
            random.pick(&[Multiplication::Plain, Multiplication::Mirrored]),
            Shape::triangle(random, own, n, storage, &MIRRORS),
        ),
    };
    let [x, y] = c.sizes.map(|len| Shape::vector(random, own, len));
    let conjugated = random.one_in(2);
    finish(random, setting, kind, own, [x, Shape { conjugated, ..y.transpose() }, c])
}

fn general(random: &mut Random, [input, output]: [DataType; 2], [m, n, k]: [usize; 3]) -> [Shape; 3] {
    let [a, b] = [[m, k], [k, n]].map(|sizes| Shape::general(input, sizes).with_any_op(random));
    [a, b, Shape::general(output, [m, n])]
}

/// Complex GEMM, and real GEMM on lists.
fn gemm_case(random: &mut Random) -> Case<Product> {
    let GemmTypes { input, output, scalar, .. } = random.pick(&GemmTypes::ALL);
    let [input, output, scalar] = random.pick(&[[C32; 3], [C64; 3], [input, output, scalar]]);
    let setting = Setting::draw(random, input);
    let [m, n, k] = [(); 3].map(|()| setting.size(random, 150));
    let shapes = general(random, [input, output], [m, n, k]);
    finish(
        random,
        Setting { listed: setting.listed || !input.is_complex(), ..setting },
        Multiplication::Plain,
        scalar,
        shapes,
    )
}

/// symm, hemm and trmm.
fn structured_input_case(random: &mut Random) -> Case<Product> {
    let own = random.pick(&FOUR_TYPES);
    let setting = Setting::draw(random, own);
    let (n, other) =
        (if random.one_in(4) { random.between(100, 300) } else { setting.size(random, 150) }, setting.size(random, 80));
    structured_input(random, Setting { count: setting.count.min(3), ..setting }, own, [n, other])
}

/// The same with a `k` that is more than the CPU packs at once.
fn deep_input_case(random: &mut Random) -> Case<Product> {
    let own = random.pick(&[F64, C32, C64]);
    let setting = Setting { count: 1, ..Setting::draw(random, own) };
    let sizes = [random.between(490, 560), random.between(2, 12)];
    structured_input(random, setting, own, sizes)
}

fn structured_input(random: &mut Random, setting: Setting, own: DataType, [n, other]: [usize; 2]) -> Case<Product> {
    let (kind, a) = match random.one_in(3) {
        true => (Multiplication::Plain, Shape::triangle(random, own, n, Storage::Full, &MIRRORS)),
        false => {
            (Multiplication::InPlace, Shape::triangle(random, own, n, Storage::Full, &TRIANGLES).with_any_op(random))
        }
    };
    let (tall, wide) = (Shape::general(own, [n, other]), Shape::general(own, [other, n]));
    let shapes = random.pick(&[[a, tall, tall], [wide, a, wide]]);
    finish(random, setting, kind, own, shapes)
}

/// syrk, syr2k, gemmt and their Hermitian and extended kin.
fn structured_output_case(random: &mut Random) -> Case<Product> {
    let extended =
        random.pick(&[[F16, F16, F32], [F16, F32, F32], [Bf16, Bf16, F32], [F32, F32, F64], [F32, F64, F64]]);
    let [input, output, scalar] = random.pick(&[[F32; 3], [F64; 3], [C32; 3], [C64; 3], extended]);
    let setting = Setting::draw(random, input);
    let (n, k) = match random.between(0, 11) {
        0..3 => (random.between(100, 300), setting.size(random, 50)),
        3 => (setting.size(random, 30), random.between(500, 1200)),
        _ => (setting.size(random, 150), setting.size(random, 50)),
    };
    let ([a, b, _], c) =
        (general(random, [input, output], [n, n, k]), Shape::triangle(random, output, n, Storage::Full, &MIRRORS));
    let kind = if input == scalar && random.one_in(3) { Multiplication::Mirrored } else { Multiplication::Plain };
    finish(random, Setting { count: setting.count.min(3), ..setting }, kind, scalar, [a, b, c])
}

/// gemv, syrk, complex GEMM and geam_ex, with a small output and a large `k`.
fn long_sum_case(random: &mut Random) -> Case<Product> {
    let (own, m, k) = (random.pick(&[F32, C32]), random.between(1, 3), random.size(50_000, 150_000));
    let setting = Setting::for_long_sums(random, own);
    let [a, b, c] = general(random, [own; 2], [m, m, k]);
    let (kind, shapes) = match random.between(0, 3) {
        0 | 1 => (Multiplication::Plain, [a, Shape::vector(random, own, k), Shape::vector(random, own, m)]),
        2 => (Multiplication::Plain, [a, b, Shape::triangle(random, own, m, Storage::Full, &MIRRORS)]),
        _ => (if own == F32 { Multiplication::PlusMin } else { Multiplication::Plain }, [a, b, c]),
    };
    let setting = Setting { listed: setting.listed && kind == Multiplication::Plain, ..setting };
    finish(random, setting, kind, own, shapes)
}

/// geam_ex.
fn tropical_case(random: &mut Random) -> Case<Product> {
    let own = random.pick(&[F16, F32, F64]);
    let setting = Setting { count: 1, listed: false, ..Setting::draw(random, own) };
    let sizes = [setting.size(random, 700), setting.size(random, 60), setting.size(random, 40) - 1];
    let (kind, shapes) =
        (random.pick(&[Multiplication::MinPlus, Multiplication::PlusMin]), general(random, [own; 2], sizes));
    finish(random, setting, kind, own, shapes)
}

crate::suite! {
    matrix_vector: 400, matrix_vector_case;
    outer: 150, outer_case;
    large_outer: 6, large_outer_case;
    gemm: 150, gemm_case;
    structured_inputs: 120, structured_input_case;
    deep_inputs: 16, deep_input_case;
    structured_outputs: 120, structured_output_case;
    long_sums: 16, long_sum_case;
    tropical: 40, tropical_case;
}
