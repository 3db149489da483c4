use anyroc_core::ops::blas::{Batch, Reduce, ReduceKind};
use anyroc_core::tensor::DataType::{self, Bf16, C32, C64, F16, F32, F64, I32, I64};
use num_complex::Complex64;

use super::FOUR_TYPES;
use super::stored::{Bound, Setting, Shape, Storage, Stored, case, no_factors};
use crate::harness::{Case, Data, Random};

/// One element for each batch entry, side by side.
fn results(random: &mut Random, setting: Setting, data_type: DataType) -> Stored {
    loop {
        let stored = Shape::general(data_type, [1, 1]).output(random, Setting { listed: false, ..setting });
        if stored.map.batch == Batch::strided(setting.count, 1) {
            return stored;
        }
    }
}

fn columns(vector: &Stored) -> Vec<Vec<Complex64>> {
    vector.matrices().into_iter().map(|rows| rows.concat()).collect()
}

fn dot_case(random: &mut Random) -> Case<Reduce> {
    let (own, result) =
        random.pick(&[(F32, F32), (F64, F64), (C32, C32), (C64, C64), (F16, F16), (Bf16, Bf16), (F32, F64)]);
    let setting = Setting::draw(random, own);
    let len = setting.size(random, 100_000);
    let setting = setting.or_hard(random, own, len);
    let [x, mut y] = [(); 2].map(|()| Shape::vector(random, own, len));
    if random.one_in(10) {
        y.storage = Storage::Vector(0);
    }
    let (kind, conjugated) = (if random.one_in(6) { ReduceKind::Total } else { ReduceKind::Dot }, random.one_in(2));
    let x = Shape { conjugated: conjugated && kind == ReduceKind::Dot, ..x }.input(random, setting);
    let (y, result) = match kind {
        ReduceKind::Dot => (y.input(random, setting), result),
        _ => (Stored::none(), own.accumulator()),
    };
    let (xs, ys) = (columns(&x), columns(&y));
    let sums = results(random, setting, result).expecting(|entry, _| {
        let factor = |at: usize| ys.get(entry).map_or(Complex64::ONE, |y| y[at]);
        let sum = (0..len).fold(Bound::default(), |sum, at| sum.plus(factor(at), Bound::of(xs[entry][at])));
        sum.rounded(setting.data, result.accumulator(), len)
    });
    case(kind, no_factors(setting, own), [Some(x), Some(y)], [sums])
}

/// asum, and nrm2 on values whose squares overflow or underflow.
fn size_case(random: &mut Random) -> Case<Reduce> {
    let (kind, half) =
        (random.pick(&[ReduceKind::Magnitudes, ReduceKind::Norm, ReduceKind::Norm]), random.pick(&[F16, Bf16]));
    let own = if kind == ReduceKind::Norm && random.one_in(4) { half } else { random.pick(&FOUR_TYPES) };
    let setting = Setting { data: Data::Reals, ..Setting::draw(random, own) };
    let (len, step) = (setting.size(random, 100_000), random.pick(&[1, 1, 3]));
    let reach = if own == F16 {
        4
    } else if own.part() == F64 {
        990
    } else {
        100
    };
    let scale = 2f64.powi(random.pick(&[0, 0, reach, -reach, reach * 2 / 3, -reach * 2 / 3]));
    let mut x = Shape { storage: Storage::Vector(step), ..Shape::general(own, [len, 1]) }.input(random, setting);
    let data = if scale == 1.0 { setting.or_hard(random, own, len).data } else { Data::Reals };
    x.fill(|_| Complex64::new(random.value(data), random.value(data)) * scale);
    let xs = columns(&x);
    let sizes = results(random, setting, own.part()).expecting(|entry, _| {
        let values = xs[entry].iter().map(|value| value / scale);
        let size: f64 = match kind {
            ReduceKind::Norm => values.map(|value| value.norm_sqr()).sum::<f64>().sqrt(),
            _ => values.map(|value| value.l1_norm()).sum(),
        };
        Bound::of((size * scale).into()).rounded(data, own.accumulator(), len)
    });
    case(kind, no_factors(setting, own), [Some(x), Some(Stored::none())], [sizes])
}

/// iamax and iamin, with ties and NaN.
fn search_case(random: &mut Random) -> Case<Reduce> {
    let (kind, own) = (random.pick(&[ReduceKind::Largest, ReduceKind::Smallest]), random.pick(&FOUR_TYPES));
    let setting = Setting::draw(random, own);
    let (len, step) = (setting.size(random, 100_000), random.pick(&[1, 1, 3]));
    let (max, has_nan) = (random.spread(1, 100_000), random.one_in(4));
    let mut x = Shape { storage: Storage::Vector(step), ..Shape::general(own, [len, 1]) }.input(random, setting);
    x.fill(|_| {
        let [re, im] = [(); 2].map(|()| random.between(0, 2 * max) as f64 - max as f64);
        Complex64::new(if has_nan && random.one_in(5) { f64::NAN } else { re }, im)
    });
    let (xs, sign, index) =
        (columns(&x), if kind == ReduceKind::Largest { 1.0 } else { -1.0 }, random.pick(&[I32, I64]));
    let places = results(random, setting, index).expecting(|entry, _| {
        let score = |at: usize| sign * xs[entry][at].l1_norm();
        let best = (0..len).fold(0, |best, at| if score(at) > score(best) { at } else { best });
        Bound { value: ((best + 1) as f64).into(), tolerance: 0.0 }
    });
    case(kind, no_factors(setting, own), [Some(x), Some(Stored::none())], [places])
}

crate::suite! {
    dot: 150, dot_case;
    sizes: 150, size_case;
    searches: 120, search_case;
}
