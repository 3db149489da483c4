//! Winograd's transforms, on one register of channels at a time.
//!
//! They are Toom-Cook with the points 0, ±A, (±B) and infinity. The Lagrange weights are folded into the input
//! transform, which leaves the filter's as cheap as it can be.

use crate::gemm::fma::{Fma, dispatch_fma, fma_lanes};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// Exact in binary, and with a product near 1, which loses several times less accuracy than the textbook's 1 and 2.
const A: f32 = 0.625;
const B: f32 = 1.5;

/// Where the elements of a square lie: `(i, j)` is at the sum of a row's and a column's offset.
#[derive(Clone, Copy, Debug)]
pub struct Square {
    pub side: usize,
    offsets: [[usize; 6]; 2],
}

impl Square {
    /// `offset` takes an index in row-major order.
    pub fn new(side: usize, offset: impl Fn(usize) -> usize) -> Self {
        let along = |step: usize| std::array::from_fn(|index| if index < side { offset(index * step) } else { 0 });
        Self { side, offsets: [along(side), along(1)] }
    }

    #[inline(always)]
    pub fn offset(&self, i: usize, j: usize) -> usize {
        self.offsets[0][i] + self.offsets[1][j]
    }

    /// Reverses the rows or the columns.
    pub fn flipped(mut self, flips: [bool; 2]) -> Self {
        (0..2).filter(|&dim| flips[dim]).for_each(|dim| self.offsets[dim][..self.side].reverse());
        self
    }

    #[inline(always)]
    fn reach(&self) -> usize {
        self.offsets.iter().map(|along| along.iter().fold(0, |most, &offset| offset.max(most))).sum()
    }
}

/// A buffer, and the layout of a square in it.
pub type Input<'a> = (View<'a, f32>, Square);
type Output<'a> = (ViewMut<'a, f32>, Square);

/// Transforms the square at each of `origins`, for `channels` rounded up to whole registers. The sides say which
/// transform it is: equal for the input's, growing for the filter's, and shrinking for the output's.
pub fn transform(from: Input, to: Output, origins: &[[usize; 2]], channels: usize) {
    macro_rules! run {
        ($(($from:literal, $to:literal))*) => {
            match (from.1.side, to.1.side) {
                $(($from, $to) => dispatch_fma!(fma => run::<_, $from, $to>(fma, from, to, origins, channels)),)*
                sides => unreachable!("no transform has sides {sides:?}"),
            }
        };
    }
    run!((6, 6)(3, 6)(6, 4)(4, 4)(3, 4)(4, 2))
}

#[inline(always)]
fn run<F: Fma, const FROM: usize, const TO: usize>(
    fma: F,
    (from, read): Input,
    (to, written): Output,
    origins: &[[usize; 2]],
    channels: usize,
) {
    let (lanes, zero) = (fma_lanes::<f32, F>(), fma.splat(0f32));
    let lens = [read.reach() + lanes, written.reach() + lanes];
    for origin in origins {
        for vector in 0..channels.div_ceil(lanes) {
            let (from, to) =
                (from.part(origin[0] + vector * lanes, lens[0]), to.part(origin[1] + vector * lanes, lens[1]));
            let mut columns = [[zero; 6]; 6];
            unroll!(6, j => if j < FROM {
                unroll!(6, i => if i < FROM {
                    columns[j][i] = fma.load(from, read.offset(i, j));
                });
                columns[j] = line::<F, FROM, TO>(fma, columns[j]);
            });
            unroll!(6, i => if i < TO {
                let [a, b, c, d, e, f] = &columns;
                let row = line::<F, FROM, TO>(fma, [a[i], b[i], c[i], d[i], e[i], f[i]]);
                unroll!(6, j => if j < TO {
                    let value = if FROM == TO { row[j] * (weights::<TO>()[i] * weights::<TO>()[j]) as f32 } else { row[j] };
                    fma.store(to, written.offset(i, j), value);
                });
            });
        }
    }
}

/// For each point, one over the product of its distances from the other finite ones.
#[inline(always)]
fn weights<const POINTS: usize>() -> [f64; 6] {
    let (a2, b2) = (f64::from(A * A), f64::from(B * B));
    let (at_a, at_b) = (0.5 / (a2 * (a2 - b2)), 0.5 / (b2 * (b2 - a2)));
    if POINTS == 4 { [1.0, 0.5, 0.5, 1.0, 0.0, 0.0] } else { [1.0 / (a2 * b2), at_a, at_a, at_b, at_b, 1.0] }
}

/// The largest coefficient of a point in the 1-D output transform.
#[inline(always)]
pub fn gain<const POINTS: usize>(point: usize) -> f32 {
    if POINTS == 6 && matches!(point, 3 | 4) { B * B * B } else { 1.0 }
}

/// The transform in one dimension. Entries past `FROM` are ignored, and those past `TO` mean nothing.
#[inline(always)]
fn line<F: Fma, const FROM: usize, const TO: usize>(fma: F, v: [F::Register<f32>; 6]) -> [F::Register<f32>; 6] {
    let (a2, b2) = (A * A, B * B);
    match (FROM, TO) {
        (4, 4) => [v[0] - v[2], v[2] + v[1], v[2] - v[1], v[3] - v[1], v[0], v[0]],
        (3, 4) => [v[0], v[0] + v[2] + v[1], v[0] + v[2] - v[1], v[2], v[0], v[0]],
        (4, 2) => [v[0] + v[1] + v[2], v[1] - v[2] + v[3], v[0], v[0], v[0], v[0]],
        (6, 6) => {
            let (even_a, odd_a) = (fma.mul_add(v[2], -b2, v[4]), fma.mul_add(v[1], -b2, v[3]));
            let (even_b, odd_b) = (fma.mul_add(v[2], -a2, v[4]), fma.mul_add(v[1], -a2, v[3]));
            let first = fma.mul_add(v[0], a2 * b2, fma.mul_add(v[2], -a2 - b2, v[4]));
            let last = fma.mul_add(v[1], a2 * b2, fma.mul_add(v[3], -a2 - b2, v[5]));
            let [a, minus_a] = [fma.mul_add(odd_a, A, even_a), fma.mul_add(odd_a, -A, even_a)];
            [first, a, minus_a, fma.mul_add(odd_b, B, even_b), fma.mul_add(odd_b, -B, even_b), last]
        }
        (3, 6) => {
            let (even_a, even_b) = (fma.mul_add(v[2], a2, v[0]), fma.mul_add(v[2], b2, v[0]));
            let [a, minus_a] = [fma.mul_add(v[1], A, even_a), fma.mul_add(v[1], -A, even_a)];
            [v[0], a, minus_a, fma.mul_add(v[1], B, even_b), fma.mul_add(v[1], -B, even_b), v[2]]
        }
        _ => {
            let (even_a, odd_a, even_b, odd_b) = (v[1] + v[2], v[1] - v[2], v[3] + v[4], v[3] - v[4]);
            let square = fma.mul_add(even_a, a2, even_b * b2);
            let cube = fma.mul_add(odd_a, a2 * A, fma.mul_add(odd_b, b2 * B, v[5]));
            [v[0] + even_a + even_b, fma.mul_add(odd_a, A, odd_b * B), square, cube, v[0], v[0]]
        }
    }
}
