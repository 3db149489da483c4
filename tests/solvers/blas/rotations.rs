use anyroc_core::ops::blas::{Givens, GivensKind, Rotate, Rotation};
use anyroc_core::tensor::DataType::{Bf16, C32, C64, F16, F32, F64};
use num_complex::Complex64;

use super::FOUR_TYPES;
use super::stored::{Bound, Setting, Shape, Storage, Stored, case, no_factors};
use crate::harness::{Case, Data, Random};

fn rotate_case(random: &mut Random) -> Case<Rotate> {
    let kind = random.pick(&[Rotation::Swap, Rotation::Plane, Rotation::Plane, Rotation::Modified, Rotation::Matrix]);
    let [own, c, s] = match kind {
        Rotation::Swap => [random.pick(&FOUR_TYPES); 3],
        Rotation::Plane => random.pick(&[
            [F32; 3],
            [F64; 3],
            [F16; 3],
            [Bf16; 3],
            [C32; 3],
            [C32, F32, C32],
            [C64, F64, C64],
            [C64, F64, F64],
        ]),
        _ => [random.pick(&[F32, F64]); 3],
    };
    let setting = Setting::draw(random, own);
    let len = setting.size(random, 60_000);
    let mut shapes = [(); 2].map(|()| Shape::vector(random, own, len));
    let repeats = kind == Rotation::Swap && len < 100 && random.one_in(3);
    if repeats {
        shapes[0].storage = Storage::Vector(0);
    }
    let [x, y] = shapes.map(|shape| shape.output(random, setting));
    let [h11, h21, h12, h22] = [(); 4].map(|()| random.factor(setting.data, own.part()));
    let (mut factors, mut parameters) = (no_factors(setting, own), Stored::none());
    let matrix = match kind {
        Rotation::Swap => [0.0, 1.0, 1.0, 0.0].map(Complex64::from),
        Rotation::Plane => {
            factors = (setting, [c, s], setting.factors(random, [c, s]));
            let (c, s) = (factors.2[0].re.into(), factors.2[1]);
            [c, s, -s.conj(), c]
        }
        Rotation::Matrix => {
            factors.2 = [Complex64::new(h11, h12), Complex64::new(h21, h22)];
            [h11, h12, h21, h22].map(Complex64::from)
        }
        Rotation::Modified => {
            let choices = [
                (-2.0, [1.0, 0.0, 0.0, 1.0]),
                (-1.0, [h11, h12, h21, h22]),
                (0.0, [1.0, h12, h21, 1.0]),
                (1.0, [h11, 1.0, -1.0, h22]),
            ];
            let (flag, matrix) = random.pick(&choices);
            parameters = Shape { storage: Storage::Vector(1), ..Shape::general(own, [5, 1]) }.input(random, setting);
            parameters.fill(|[at, _]| [flag, h11, h21, h12, h22][at].into());
            matrix.map(Complex64::from)
        }
    };
    let (xs, ys) = (x.matrices(), y.matrices());
    let mixed = |row: usize, entry: usize, at: usize| {
        // One x that is swapped with each y in turn moves them all along by one.
        let pair = match (repeats, row, at) {
            (true, 0, _) => [xs[entry][0][0], ys[entry][len - 1][0]],
            (true, _, 1..) => [ys[entry][at - 1][0], ys[entry][at][0]],
            _ => [xs[entry][at][0], ys[entry][at][0]],
        };
        let sum =
            Bound::default().plus(matrix[2 * row], Bound::of(pair[0])).plus(matrix[2 * row + 1], Bound::of(pair[1]));
        sum.rounded(if kind == Rotation::Swap { Data::Integers } else { setting.data }, own.accumulator(), 1)
    };
    let outputs = [(0, x), (1, y)].map(|(row, own)| own.expecting(|entry, [at, _]| mixed(row, entry, at)));
    case(kind, factors, [Some(parameters)], outputs)
}

/// What a call gets, and what it gives.
type Example<const IN: usize, const OUT: usize> = ([f64; IN], [f64; OUT]);

/// `[a, b]` and `[r, z, c, s]`.
const REAL: [Example<2, 4>; 6] = [
    ([4.0, 3.0], [5.0, 0.6, 0.8, 0.6]),
    ([-4.0, 3.0], [-5.0, -0.6, 0.8, -0.6]),
    ([3.0, -4.0], [-5.0, -1.0 / 0.6, -0.6, 0.8]),
    ([0.0, 2.0], [2.0, 1.0, 0.0, 1.0]),
    ([0.0, 0.0], [0.0, 0.0, 1.0, 0.0]),
    ([4e30, 3e30], [5e30, 0.6, 0.8, 0.6]),
];

/// `[a, b]` and `[r, b, c, s]`, in parts.
const COMPLEX: [Example<4, 8>; 3] = [
    ([3.0, 4.0, 0.0, 12.0], [7.8, 10.4, 0.0, 12.0, 5.0 / 13.0, 0.0, 9.6 / 13.0, -7.2 / 13.0]),
    ([0.0, 0.0, 1.0, 2.0], [1.0, 2.0, 1.0, 2.0, 0.0, 0.0, 1.0, 0.0]),
    ([0.0, 3.0, 0.0, 0.0], [0.0, 3.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]),
];

/// What the parameters hold before a call, and keep where it does not write.
const KEPT: f64 = 7.0;

/// `[d1, d2, x1, y1]` and `[d1, d2, x1, flag, h11, h21, h12, h22]`.
const MODIFIED: [Example<4, 8>; 6] = [
    ([2.0, 1.0, 2.0, 1.0], [2.0 / 1.125, 1.0 / 1.125, 2.25, 0.0, KEPT, -0.5, 0.25, KEPT]),
    ([1.0, 2.0, 1.0, 2.0], [2.0 / 1.125, 1.0 / 1.125, 2.25, 1.0, 0.25, KEPT, KEPT, 0.5]),
    ([1.0, 2.0, 3.0, 0.0], [1.0, 2.0, 3.0, -2.0, KEPT, KEPT, KEPT, KEPT]),
    ([-1.0, 2.0, 3.0, 4.0], [0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 0.0]),
    ([1.0, -2.0, 1.0, 4.0], [0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 0.0]),
    ([134217728.0, 67108864.0, 2.0, 1.0], [8.0 / 1.125, 4.0 / 1.125, 9216.0, -1.0, 4096.0, -2048.0, 1024.0, 4096.0]),
];

fn givens_case(random: &mut Random) -> Case<Givens> {
    let own = random.pick(&FOUR_TYPES);
    let setting = Setting::draw(random, own);
    let reals = |values: &[f64]| values.iter().map(Complex64::from).collect::<Vec<_>>();
    let pairs = |values: &[f64]| values.chunks(2).map(|pair| Complex64::new(pair[0], pair[1])).collect();
    let (kind, given, made) = match (random.pick(&REAL), random.pick(&COMPLEX), random.pick(&MODIFIED)) {
        (_, (given, made), _) if own.is_complex() => (GivensKind::Plane, pairs(&given), pairs(&made)),
        ((given, made), ..) if random.one_in(2) => (GivensKind::Plane, reals(&given), reals(&made)),
        (.., (given, made)) => (GivensKind::Modified, reals(&given), reals(&made)),
    };
    let mut element = |data_type, len, value: Complex64| {
        let mut stored =
            Shape { storage: Storage::Vector(1), ..Shape::general(data_type, [len, 1]) }.output(random, setting);
        stored.fill(|_| value);
        stored
    };
    let input = given.get(3).map_or(Stored::none(), |&y1| element(own, 1, y1));
    let outputs = [0, 1, 2, 3].map(|at| {
        let (data_type, len) = (if at == 2 { own.part() } else { own }, if at == 3 { made.len() - 3 } else { 1 });
        let before = given.get(at).filter(|_| at < 3).map_or(KEPT.into(), |&value| value);
        element(data_type, len, before).expecting(|_, [row, _]| Bound::of(made[at + row]).rounded(Data::Reals, own, 1))
    });
    case(kind, no_factors(setting, own), [Some(input)], outputs)
}

mod rotate {
    crate::suite! {
        vectors: 200, super::rotate_case;
    }
}

mod givens {
    crate::suite! {
        worked_examples: 120, super::givens_case;
    }
}
