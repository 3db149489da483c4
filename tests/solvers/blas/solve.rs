use anyroc_core::ops::blas::{Solve, Structure, Substitution};
use anyroc_core::tensor::DataType;
use num_complex::Complex64;

use super::FOUR_TYPES;
use super::stored::{Bound, Setting, Shape, Storage, any_storage, case};
use crate::harness::{Case, Data, Random};

fn solve_case(random: &mut Random, is_vector: bool) -> Case<Solve> {
    let own = random.pick(&FOUR_TYPES);
    let setting = Setting { data: Data::Reals, ..Setting::draw(random, own) };
    let n = if random.one_in(4) && setting.count < 9 { random.between(60, 300) } else { setting.size(random, 300) };
    let (storage, b) = match is_vector {
        true => (any_storage(random, n), Shape::vector(random, own, n)),
        false => (
            Storage::Full,
            Shape { transposed: random.one_in(2), ..Shape::general(own, [n, setting.size(random, 150)]) },
        ),
    };
    let [mut alpha, _] = setting.factors(random, [own; 2]);
    if alpha == Complex64::ZERO && !setting.on_device {
        alpha = Complex64::ONE;
    }
    let mut shape = Shape::triangle(random, own, n, storage, &[Structure::Zero, Structure::Unit]).with_any_op(random);
    // From the right, a conjugate transpose arrives as the conjugate alone.
    shape.transposed ^= b.transposed;
    let mut a = shape.input(random, setting);
    // Both operands may lie near an end of the type's range, where an inverse or a square leaves it.
    let exponent = if own.part() == DataType::F64 { 1000 } else { 118 };
    let is_unit = shape.triangle.is_some_and(|(_, rest)| rest == Structure::Unit);
    let scale = 2f64.powi(if is_unit { 0 } else { random.pick(&[0, 0, 0, exponent, -exponent]) });
    // The diagonal dominates, so that errors do not grow from row to row.
    a.fill(|[i, j]| {
        let [re, im] = [(); 2].map(|()| random.value(Data::Reals));
        scale
            * if i == j { Complex64::new(re + 2f64.copysign(re), im) } else { Complex64::new(re, im) / (2 * n) as f64 }
    });
    let b = b.output(random, Setting { data: Data::Scaled(scale), ..setting });
    let (a, b) = (a.scaled_by(alpha), b.scaled_by(alpha));
    let unscaled =
        |rows: &[Vec<Complex64>]| Vec::from_iter(rows.iter().map(|row| row.iter().map(|own| own / scale).collect()));

    let solutions: Vec<_> = a
        .matrices()
        .iter()
        .zip(b.matrices())
        .map(|(rows, right)| substitute(&unscaled(rows), a.map.is_upper(), alpha, &unscaled(&right)))
        .collect();
    let b = b.expecting(|entry, [i, j]| solutions[entry][i][j].rounded(Data::Reals, own, n));
    case(Substitution, (setting, [own; 2], [alpha, Complex64::ZERO]), [Some(a)], [b])
}

fn substitute(a: &[Vec<Complex64>], is_upper: bool, alpha: Complex64, b: &[Vec<Complex64>]) -> Vec<Vec<Bound>> {
    let (n, columns) = (b.len(), b[0].len());
    let mut x = vec![vec![Bound::default(); columns]; n];
    for i in (0..n).map(|step| if is_upper { n - 1 - step } else { step }).filter(|_| alpha != Complex64::ZERO) {
        for j in 0..columns {
            let start = Bound::default().plus(alpha, Bound::of(b[i][j]));
            let rest = (0..n).filter(|&l| l != i).fold(start, |sum, l| sum.plus(-a[i][l], x[l][j]));
            x[i][j] = Bound::default().plus(a[i][i].inv(), rest);
        }
    }
    x
}

crate::suite! {
    vectors: 200, |random| solve_case(random, true);
    matrices: 150, |random| solve_case(random, false);
}
