use anyroc_core::ops::lapack::{Auxiliary, AuxiliaryKind, Decomposition, Factorization, LuSolve, RightSide};
use num_complex::Complex64;

use super::super::stored::{Bound, Stored, case, no_factors};
use super::{ANY, Family, Rows, exactly, first_zero, substitute};
use crate::harness::{Case, Random};

/// getf2, which gives the pivots from 0.
fn eliminate(a: &mut Rows, has_pivots: bool) -> Vec<usize> {
    let columns = 0..a[0].len();
    let step = |j: usize| {
        let larger = |best: usize, i: usize| if a[i][j].l1_norm() > a[best][j].l1_norm() { i } else { best };
        let pivot = if has_pivots { (j..a.len()).fold(j, larger) } else { j };
        a.swap(j, pivot);
        let (done, rest) = a.split_at_mut(j + 1);
        for row in rest.iter_mut().filter(|_| done[j][j] != Complex64::ZERO) {
            let factor = row[j] / done[j][j];
            row[j] = factor;
            row.iter_mut().zip(&done[j]).skip(j + 1).for_each(|(own, upper)| *own -= factor * upper);
        }
        pivot
    };
    columns.map(step).collect()
}

pub fn factorization(random: &mut Random, is_large: bool) -> Case<Factorization> {
    let family = Family::draw(random, is_large);
    let (is_panel, has_pivots, has_ties) = (random.one_in(4), !random.one_in(5), !is_large && random.one_in(8));
    let n = if has_ties { random.between(2, 20) } else { family.side(random) };
    let m = if is_panel { n + family.setting.size(random, 60000 / n.max(10)) } else { n };
    let zero_column = random.one_in(5).then(|| random.between(0, n - 1));
    let mut a = family.matrices(random, [m, n], has_pivots && zero_column.is_none(), |[_, j]| Some(j) != zero_column);
    if has_ties {
        // `L * U` with every `L` of ±1 and `U` of 1: all candidates are equal, and the first must win.
        a.fill(|[i, j]| {
            (0..=i.min(j))
                .map(|l| if l < i && (i + l) % 3 == 0 { -family.scale } else { family.scale })
                .sum::<f64>()
                .into()
        });
    }
    let mut factors = family.unscaled(&a);
    let pivots: Vec<_> = factors.iter_mut().map(|rows| eliminate(rows, has_pivots)).collect();
    let first = if is_panel { random.between(0, 100) } else { 0 };
    let outputs = [
        a.expecting(|entry, [i, j]| family.bound(factors[entry][i][j], if i > j { 1.0 } else { family.scale }, n)),
        match has_pivots {
            true => family.integers(random, n).expecting(|entry, [i, _]| exactly(first + pivots[entry][i] + 1)),
            false => Stored::none(),
        },
        match is_panel {
            true => Stored::none(),
            false => family.integers(random, 1).expecting(|entry, _| exactly(first_zero(&factors[entry]))),
        },
    ];
    case(Decomposition::Lu { first }, no_factors(family.setting, family.data_type), [], outputs)
}

/// Any rows, from `first + 1`, and now and then a number that names none.
fn any_pivots(family: &Family, random: &mut Random, count: usize, first: usize, rows: usize) -> Stored {
    let mut pivots = family.integers(random, count);
    pivots.fill(|_| match random.one_in(30) {
        true => random.pick(&[first as f64, -1.0, (first + rows + 1) as f64, i32::MAX.into(), i32::MIN.into()]).into(),
        false => ((first + random.between(1, rows)) as f64).into(),
    });
    pivots
}

fn swap_rows(pivots: &Rows, first: usize, backwards: bool, b: &mut Rows) {
    for row in (0..pivots.len()).map(|step| if backwards { pivots.len() - 1 - step } else { step }) {
        let other = pivots[row][0].re - (first + 1) as f64;
        if (0.0..b.len() as f64).contains(&other) {
            b.swap(row, other as usize);
        }
    }
}

pub fn solve(random: &mut Random, is_large: bool) -> Case<LuSolve> {
    let family = Family::draw(random, is_large);
    let (n, inverts) = (family.side(random), random.one_in(3));
    let zero = (inverts && random.one_in(4)).then(|| random.between(0, n - 1));
    let mut a = family.matrices(random, [n, n], false, |[i, j]| i != j || zero.is_none_or(|zero| i < zero));
    // Only `U` has the scale.
    let mut values = a.matrices().into_iter().flat_map(|rows| (0..n * n).map(move |at| rows[at % n][at / n]));
    a.fill(|[i, j]| values.next().expect("a value for each element") / if i > j { family.scale } else { 1.0 });
    let transposed = !inverts && random.one_in(2);
    if transposed {
        a.map = if random.one_in(2) { a.map.transpose().conjugate() } else { a.map.transpose() };
    }
    let pivots = if inverts && random.one_in(4) { Stored::none() } else { any_pivots(&family, random, n, 0, n) };
    let columns = if inverts {
        n
    } else if random.one_in(2) {
        1
    } else {
        family.setting.size(random, 40)
    };
    let b = family.right_sides(random, [n, columns]).scaled_by(f64::from(!inverts).into());

    let (mut solutions, swaps) = (family.unscaled(&b), pivots.matrices());
    for (entry, (x, mut factors)) in solutions.iter_mut().zip(a.matrices()).enumerate() {
        for (i, j) in (0..n * n).map(|at| (at / n, at % n)) {
            factors[i][j] /= if i == j || (i < j) != transposed { family.scale } else { 1.0 };
            if inverts {
                x[i][j] = f64::from(i == j).into();
            }
        }
        swaps.get(entry).iter().filter(|_| !transposed).for_each(|own| swap_rows(own, 0, false, x));
        substitute(&factors, false, !transposed, x);
        substitute(&factors, true, transposed, x);
        swaps.get(entry).iter().filter(|_| transposed).for_each(|own| swap_rows(own, 0, true, x));
    }
    let unit = if inverts { 1.0 / family.scale } else { 1.0 };
    let b =
        b.expecting(|entry, [i, j]| if zero.is_some() { ANY } else { family.bound(solutions[entry][i][j], unit, n) });
    let info = family.integers(random, 1).expecting(|_, _| exactly(zero.map_or(0, |at| at + 1)));
    let (kind, info) = if inverts { (RightSide::Identity, info) } else { (RightSide::Given, Stored::none()) };
    case(kind, no_factors(family.setting, family.data_type), [Some(a), Some(pivots)], [b, info])
}

pub fn auxiliary(random: &mut Random) -> Case<Auxiliary> {
    let family = Family::draw(random, false);
    let (rows, scalars) = (family.setting.size(random, 300), no_factors(family.setting, family.data_type));
    if random.one_in(4) {
        let zeros = [(); 2].map(|()| random.between(0, 2 * rows));
        let a = family.matrices(random, [rows, rows], false, |[i, j]| i != j || !zeros.contains(&i));
        let matrices = a.matrices();
        let info = family.integers(random, 1).expecting(|entry, _| exactly(first_zero(&matrices[entry])));
        return case(AuxiliaryKind::FindZero, scalars, [Some(a)], [info]);
    }
    let (count, first, backwards) = (random.between(1, rows), random.between(0, 50), random.one_in(2));
    let columns = random.size(1, 40);
    let (pivots, b) = (any_pivots(&family, random, count, first, rows), family.right_sides(random, [rows, columns]));
    let mut swapped = b.matrices();
    swapped.iter_mut().zip(pivots.matrices()).for_each(|(own, pivots)| swap_rows(&pivots, first, backwards, own));
    let b = b.expecting(|entry, [i, j]| Bound { value: swapped[entry][i][j], tolerance: 0.0 });
    case(AuxiliaryKind::SwapRows { first, backwards }, scalars, [Some(pivots)], [b])
}
