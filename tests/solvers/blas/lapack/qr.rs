use anyroc_core::ops::lapack::{Decomposition, Factorization, LeastSquares, System};
use num_complex::Complex64;

use super::super::stored::{Shape, Storage, Stored, case, no_factors};
use super::{ANY, Family, Rows, adjoint, exactly, first_zero, substitute};
use crate::harness::{Case, Random};

/// Multiplies the columns of `c` from `left` on by `I - tau * v * vᴴ`, where `v` starts at row `top`.
fn reflect(v: &[Complex64], tau: Complex64, c: &mut Rows, [top, left]: [usize; 2]) {
    for j in left..c[0].len() {
        let weight = tau * v.iter().zip(&c[top..]).map(|(v, row)| v.conj() * row[j]).sum::<Complex64>();
        v.iter().zip(&mut c[top..]).for_each(|(v, row)| row[j] -= weight * v);
    }
}

fn reflector(a: &Rows, j: usize) -> Vec<Complex64> {
    [Complex64::ONE].into_iter().chain(a[j + 1..].iter().map(|row| row[j])).collect()
}

/// geqr2, which gives tau.
fn householder(a: &mut Rows) -> Vec<Complex64> {
    let columns = 0..a.len().min(a[0].len());
    let step = |j: usize| {
        let (alpha, tail) = (a[j][j], a[j + 1..].iter().map(|row| row[j].norm_sqr()).sum::<f64>());
        if tail == 0.0 && alpha.im == 0.0 {
            return Complex64::ZERO;
        }
        let beta = -(alpha.norm_sqr() + tail).sqrt().copysign(alpha.re);
        a[j + 1..].iter_mut().for_each(|row| row[j] /= alpha - beta);
        a[j][j] = beta.into();
        let tau = (beta - alpha) / beta;
        reflect(&reflector(a, j), tau.conj(), a, [j, j + 1]);
        tau
    };
    columns.map(step).collect()
}

fn any_sizes(family: &Family, random: &mut Random) -> [usize; 2] {
    let short = family.side(random);
    let long = short + if random.one_in(4) { 0 } else { family.setting.size(random, 10000 / short.max(20)) };
    if random.one_in(3) { [short, long] } else { [long, short] }
}

pub fn factorization(random: &mut Random, is_large: bool) -> Case<Factorization> {
    let family = Family::draw(random, is_large);
    // Columns that are triangular already have no reflector.
    let ([m, n], triangular) = (any_sizes(&family, random), random.pick(&[0, 0, 0, 1, 40]));
    let a = family.matrices(random, [m, n], false, |[i, j]| i <= j || j >= triangular);
    let mut factors = family.unscaled(&a);
    let (taus, steps) = (Vec::from_iter(factors.iter_mut().map(householder)), m.min(n));
    let tau = Shape { storage: Storage::Vector(1), ..Shape::general(family.data_type, [steps, 1]) };
    let outputs = [
        a.expecting(|entry, [i, j]| family.bound(factors[entry][i][j], if i > j { 1.0 } else { family.scale }, steps)),
        tau.output(random, family.setting).expecting(|entry, [i, _]| family.bound(taus[entry][i], 1.0, steps)),
        Stored::none(),
    ];
    case(Decomposition::Qr, no_factors(family.setting, family.data_type), [], outputs)
}

pub fn least_squares(random: &mut Random, is_large: bool) -> Case<LeastSquares> {
    let family = Family::draw(random, is_large);
    let ([m, n], is_adjoint) = (any_sizes(&family, random), random.one_in(2));
    let (is_wide, short, columns) = (m < n, m.min(n), family.setting.size(random, 70));
    let is_singular = random.one_in(8);
    let a = family.matrices(random, [m, n], false, |[i, j]| !is_singular || short - 1 != if is_wide { i } else { j });
    let b = family.right_sides(random, [m.max(n), columns]);

    let (mut factors, mut solutions) = (family.unscaled(&a), family.unscaled(&b));
    for (stored, x) in factors.iter_mut().zip(&mut solutions) {
        let mut tall = if is_wide { adjoint(stored) } else { stored.clone() };
        let taus = householder(&mut tall);
        if is_wide == is_adjoint {
            (0..short).for_each(|j| reflect(&reflector(&tall, j), taus[j].conj(), x, [j, 0]));
            substitute(&tall, true, false, x);
        } else {
            substitute(&adjoint(&tall), false, false, x);
            x[short..].iter_mut().for_each(|row| row.fill(Complex64::ZERO));
            (0..short).rev().for_each(|j| reflect(&reflector(&tall, j), taus[j], x, [j, 0]));
        }
        *stored = if is_wide { adjoint(&tall) } else { tall };
    }
    let is_reflector = |i: usize, j: usize| if is_wide { i < j } else { i > j };
    // Below a least-squares solution are the residuals, which keep the scale.
    let is_residual = |i: usize| i >= short && is_wide == is_adjoint;
    let outputs = [
        a.expecting(|entry, [i, j]| {
            family.bound(factors[entry][i][j], if is_reflector(i, j) { 1.0 } else { family.scale }, short)
        }),
        b.expecting(|entry, [i, j]| match is_singular {
            true => ANY,
            false => family.bound(solutions[entry][i][j], if is_residual(i) { family.scale } else { 1.0 }, short),
        }),
        family.integers(random, 1).expecting(|entry, _| exactly(first_zero(&factors[entry]))),
    ];
    case(System { is_adjoint }, no_factors(family.setting, family.data_type), [], outputs)
}
