//! LU, QR and their solves, against the unblocked algorithms. The matrices are well conditioned, so that every element
//! has a tight bound and no pivot is in doubt.

mod lu;
mod qr;

use anyroc_core::tensor::DataType;
use num_complex::Complex64;

use super::FOUR_TYPES;
use super::stored::{Bound, Setting, Shape, Storage, Stored};
use crate::harness::{Data, Random, unit_roundoff};

type Rows = Vec<Vec<Complex64>>;

/// What the operands of a case have in common.
#[derive(Clone, Copy)]
struct Family {
    data_type: DataType,
    setting: Setting,
    /// A power of two, which may put the data near an end of the type's range.
    scale: f64,
    /// Whether its matrices are large enough to go in blocks.
    is_large: bool,
}

impl Family {
    fn draw(random: &mut Random, is_large: bool) -> Self {
        let data_type = random.pick(&FOUR_TYPES);
        let count = if is_large { random.between(1, 2) } else { random.pick(&[1, 2, 3, 19]) };
        let setting = Setting { data: Data::Reals, count, ..Setting::draw(random, data_type) };
        let exponent = if data_type.part() == DataType::F64 { 1000 } else { 118 };
        Self { data_type, setting, scale: 2f64.powi(random.pick(&[0, 0, 0, exponent, -exponent])), is_large }
    }

    fn side(&self, random: &mut Random) -> usize {
        match self.setting.count {
            _ if self.is_large => random.between(65, 170),
            19 => random.between(1, 20),
            _ => random.size(1, 64),
        }
    }

    /// Each column has one large element. That is on the diagonal, unless the rows are `shuffled`.
    fn matrices(
        &self,
        random: &mut Random,
        sizes: [usize; 2],
        shuffled: bool,
        is_kept: impl Fn([usize; 2]) -> bool,
    ) -> Stored {
        let mut stored = Shape::general(self.data_type, sizes).output(random, self.setting);
        let (mut order, spread) = (Vec::from_iter(0..sizes[0]), 0.5 / (sizes[0].max(sizes[1]) as f64).sqrt());
        stored.fill(|[i, j]| {
            for at in (1..order.len()).filter(|_| shuffled).take(if [i, j] == [0, 0] { usize::MAX } else { 0 }) {
                order.swap(at, random.between(0, at));
            }
            let [re, im] = [(); 2].map(|()| random.value(Data::Reals));
            let value = if order[i] == j {
                Complex64::new(re + 3f64.copysign(re), im)
            } else {
                spread * Complex64::new(re, im)
            };
            if is_kept([i, j]) { self.scale * value } else { Complex64::ZERO }
        });
        stored
    }

    fn right_sides(&self, random: &mut Random, sizes: [usize; 2]) -> Stored {
        Shape::general(self.data_type, sizes).output(random, Setting { data: Data::Scaled(self.scale), ..self.setting })
    }

    fn integers(&self, random: &mut Random, len: usize) -> Stored {
        let shape = Shape { storage: Storage::Vector(1), ..Shape::general(DataType::I32, [len, 1]) };
        shape.output(random, Setting { listed: false, data: Data::Integers, ..self.setting })
    }

    fn unscaled(&self, stored: &Stored) -> Vec<Rows> {
        let mut matrices = stored.matrices();
        matrices.iter_mut().flatten().flatten().for_each(|value| *value /= self.scale);
        matrices
    }

    /// For a result of `steps` steps, in a matrix whose large elements are a few times `unit`.
    fn bound(&self, value: Complex64, unit: f64, steps: usize) -> Bound {
        Bound {
            value: value * unit,
            tolerance: (48.0 + 8.0 * (steps as f64).sqrt()) * unit_roundoff(self.data_type.part()) * unit,
        }
    }
}

fn exactly(number: usize) -> Bound {
    Bound { value: (number as f64).into(), tolerance: 0.0 }
}

fn first_zero(rows: &Rows) -> usize {
    (0..rows.len().min(rows[0].len())).find(|&at| rows[at][at] == Complex64::ZERO).map_or(0, |at| at + 1)
}

const ANY: Bound = Bound { value: Complex64::ZERO, tolerance: f64::INFINITY };

fn adjoint(rows: &Rows) -> Rows {
    (0..rows[0].len()).map(|j| rows.iter().map(|row| row[j].conj()).collect()).collect()
}

/// Solves in place with one triangle of the top of `a`.
fn substitute(a: &Rows, is_upper: bool, is_unit: bool, b: &mut Rows) {
    let n = a.len().min(a[0].len());
    for i in (0..n).map(|step| if is_upper { n - 1 - step } else { step }) {
        for j in 0..b[0].len() {
            let known: Complex64 = (if is_upper { i + 1..n } else { 0..i }).map(|l| a[i][l] * b[l][j]).sum();
            b[i][j] = (b[i][j] - known) / if is_unit { Complex64::ONE } else { a[i][i] };
        }
    }
}

crate::suite! {
    getrf: 120, |random| lu::factorization(random, false);
    geqrf: 40, |random| qr::factorization(random, false);
    large_getrf: 20, |random| lu::factorization(random, true);
    large_geqrf: 20, |random| qr::factorization(random, true);
}

mod solves {
    crate::suite! {
        getrs_and_getri: 100, |random| super::lu::solve(random, false);
        large: 16, |random| super::lu::solve(random, true);
    }
}

mod least_squares {
    crate::suite! {
        gels: 60, |random| super::qr::least_squares(random, false);
        large: 16, |random| super::qr::least_squares(random, true);
    }
}

mod auxiliary {
    crate::suite! {
        laswp_and_info: 60, super::lu::auxiliary;
    }
}
