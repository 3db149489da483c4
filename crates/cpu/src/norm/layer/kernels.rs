//! The passes over a run of one row. The first reads it from memory, and the others from the cache.

use crate::memory::cache::{PREFETCH_BYTES, starts_line};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The most elements in one sum. They stay in L1, and no accumulator gets more than 512 terms.
pub const MAX_RUN: usize = 4096;

/// A row's [`Moments`], or the two sums of a backward pass.
pub type Sums = [f64; 4];

/// Equally long runs of the large tensors. A forward pass has `x` for `dy`.
#[derive(Clone, Copy)]
pub struct Run<'a, T> {
    pub x: View<'a, T>,
    pub addend: Option<View<'a, T>>,
    pub dy: View<'a, T>,
    pub output: ViewMut<'a, T>,
}

/// A weight or bias along a run.
#[derive(Clone, Copy)]
pub enum Parameter<'a, R> {
    Each(View<'a, R>),
    All(R),
}

/// The mean of some elements, and the sum of their squared distances from it. The mean is `pivot + correction`, which
/// keeps the digits that merging needs however large it is.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub count: f64,
    pub pivot: f64,
    pub correction: f64,
    pub squares: f64,
}

/// `x̂ = (x - mean)·rstd + shift`. The shift carries what rounding the mean lost.
#[derive(Clone, Copy)]
pub struct Standardiser<R> {
    pub mean: R,
    pub rstd: R,
    pub shift: R,
}

/// How the last pass treats memory.
#[derive(Clone, Copy)]
pub struct Streaming {
    /// The distance to the next batch of rows, which is fetched meanwhile so that reads and writes overlap.
    pub ahead: usize,
    pub non_temporal: bool,
}

/// Two sums over `0..len`, each in four accumulators. The body adds to `$sums`.
macro_rules! sums {
    ($simd:ident, $sums:ident, $at:ident, $count:ident in $len:expr => $body:expr) => {{
        let (len, width) = ($len, lanes::<T, S>());
        let (mut all, mut start) = ([[T::Real::ZERO.splat($simd); 2]; 4], 0);
        while 4 * width <= len && start <= len - 4 * width {
            unroll!(4, which => {
                let ($sums, $at, $count) = (&mut all[which], start + which * width, width);
                $body
            });
            start += 4 * width;
        }
        while start < len {
            let ($sums, $at, $count) = (&mut all[0], start, width.min(len - start));
            $body;
            start += width;
        }
        let [a, b, c, d] = all;
        [((a[0] + b[0]) + (c[0] + d[0])).reduce_sum(), ((a[1] + b[1]) + (c[1] + d[1])).reduce_sum()]
    }};
}

/// Runs the body with the run and its weight. The usual case has a copy of its own, with no tests or bounds in its loop.
macro_rules! with_usual_case {
    ($run:ident = $given:expr, $weight:ident => $body:expr) => {{
        let $run = $given.part(0, $given.x.len());
        if let (None, Parameter::Each(values)) = ($run.addend, $weight) {
            let ($run, $weight) = (Run { addend: None, ..$run }, Parameter::Each(values.part(0, $run.x.len())));
            $body
        } else {
            $body
        }
    }};
}

impl From<Sums> for Moments {
    #[inline(always)]
    fn from([count, pivot, correction, squares]: Sums) -> Self {
        Self { count, pivot, correction, squares }
    }
}

impl From<Moments> for Sums {
    #[inline(always)]
    fn from(Moments { count, pivot, correction, squares }: Moments) -> Self {
        [count, pivot, correction, squares]
    }
}

impl Moments {
    /// Chan's parallel update.
    #[inline]
    pub fn merge(self, other: Self) -> Self {
        if self.count == 0.0 {
            return other;
        }
        let (count, distance) =
            (self.count + other.count, (other.pivot - self.pivot) + (other.correction - self.correction));
        let squares = self.squares + other.squares + distance * distance * (self.count * other.count / count);
        Self { count, correction: self.correction + distance * (other.count / count), squares, ..self }
    }
}

impl<R: Real> Parameter<'_, R> {
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, at: usize, count: usize) -> Vector<R, S> {
        match self {
            Self::Each(values) => values.load_first(simd, at, count),
            Self::All(value) => value.splat(simd),
        }
    }
}

impl<R: Real> Standardiser<R> {
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, x: Vector<R, S>) -> Vector<R, S> {
        (x - self.mean.splat(simd)).mul_add(self.rstd.splat(simd), self.shift.splat(simd))
    }
}

impl<T: Element> Run<'_, T> {
    #[inline(always)]
    pub fn part(self, at: usize, len: usize) -> Self {
        let addend = self.addend.map(|addend| addend.part(at, len));
        Self { x: self.x.part(at, len), addend, dy: self.dy.part(at, len), output: self.output.part(at, len) }
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, at: usize, count: usize) -> Vector<T::Real, S> {
        match self.addend {
            Some(addend) => self.x.load_first(simd, at, count) + addend.load_first(simd, at, count),
            None => self.x.load_first(simd, at, count),
        }
    }

    #[inline(always)]
    fn prefetch(self, at: usize, distance: usize, with_dy: bool) {
        if !starts_line::<T>(at) {
            return;
        }
        self.x.prefetch(at + distance);
        if let Some(addend) = self.addend {
            addend.prefetch(at + distance);
        }
        if with_dy {
            self.dy.prefetch(at + distance);
        }
    }

    /// The corrected two-pass algorithm, for at most [`MAX_RUN`] elements.
    #[inline(always)]
    pub fn moments<S: Simd>(self, simd: S, is_centred: bool) -> Moments {
        let (len, zero) = (self.x.len(), T::Real::ZERO.splat(simd));
        let (run, share) = (self.part(0, len), 1.0 / len as f64);
        let [sum, squares] = sums!(simd, sums, at, count in len => {
            run.prefetch(at, PREFETCH_BYTES / size_of::<T>(), false);
            let x = run.load(simd, at, count);
            *sums = [sums[0] + x, x.mul_add(x, sums[1])];
        });
        if !is_centred {
            return Moments { count: len as f64, squares: squares.to_f64(), ..Moments::default() };
        }
        // A mean well within the spread cancels few digits, and needs no second pass.
        let (mean, squares) = (sum.to_f64() * share, squares.to_f64());
        if 8.0 * mean * sum.to_f64() <= squares && squares.is_finite() {
            return Moments { count: len as f64, pivot: 0.0, correction: mean, squares: squares - mean * sum.to_f64() };
        }
        let pivot = T::Real::from_f64(mean);
        let [sum, squares] = sums!(simd, sums, at, count in len => {
            let distance = (run.load(simd, at, count) - pivot.splat(simd)).first_or(count, zero);
            *sums = [sums[0] + distance, distance.mul_add(distance, sums[1])];
        });
        let correction = sum.to_f64() * share;
        let squares = squares.to_f64() - correction * sum.to_f64();
        Moments {
            count: len as f64,
            pivot: pivot.to_f64(),
            correction,
            squares: if squares < 0.0 { 0.0 } else { squares },
        }
    }

    #[inline(always)]
    pub fn normalise<S: Simd>(
        self,
        simd: S,
        standardiser: Standardiser<T::Real>,
        [weight, bias]: [Parameter<T::Real>; 2],
        streaming: Streaming,
    ) {
        with_usual_case!(run = self, weight => for_each_vector!(at, count in run.x.len(), lanes::<T, S>() => {
            run.prefetch(at, streaming.ahead, false);
            let standard = standardiser.apply(simd, run.load(simd, at, count));
            let y = standard.mul_add(weight.load(simd, at, count), bias.load(simd, at, count));
            run.output.store_as(simd, at, count, y, streaming.non_temporal);
        }));
    }

    /// `Σ weight·dy·x̂` and `Σ weight·dy`, for at most [`MAX_RUN`] elements. It also adds each `dy·x̂` and `dy` to
    /// `gradients`.
    #[inline(always)]
    pub fn gradient_sums<S: Simd>(
        self,
        simd: S,
        standardiser: Standardiser<T::Real>,
        weight: Parameter<T::Real>,
        gradients: [Option<ViewMut<T::Real>>; 2],
    ) -> [f64; 2] {
        let (zero, gradients) = (T::Real::ZERO.splat(simd), gradients.map(|all| Some(all?.part(0, self.x.len()))));
        let [first, second] = with_usual_case!(run = self, weight => sums!(simd, sums, at, count in run.x.len() => {
            run.prefetch(at, PREFETCH_BYTES / size_of::<T>(), true);
            let standard = standardiser.apply(simd, run.load(simd, at, count)).first_or(count, zero);
            let dy = run.dy.load_first(simd, at, count);
            let weighted = dy * weight.load(simd, at, count);
            *sums = [weighted.mul_add(standard, sums[0]), sums[1] + weighted];
            if let Some(dw) = gradients[0] {
                dw.store_first(simd, at, count, dy.mul_add(standard, dw.load_first(simd, at, count)));
            }
            if let Some(db) = gradients[1] {
                db.store_first(simd, at, count, dy + db.load_first(simd, at, count));
            }
        }));
        [first.to_f64(), second.to_f64()]
    }

    /// `dx = rstd·(weight·dy - means[0]·x̂ - means[1])`.
    #[inline(always)]
    pub fn data_gradient<S: Simd>(
        self,
        simd: S,
        standardiser: Standardiser<T::Real>,
        weight: Parameter<T::Real>,
        means: [T::Real; 2],
        streaming: Streaming,
    ) {
        with_usual_case!(run = self, weight => for_each_vector!(at, count in run.x.len(), lanes::<T, S>() => {
            run.prefetch(at, streaming.ahead, true);
            let standard = standardiser.apply(simd, run.load(simd, at, count));
            let weighted = run.dy.load_first(simd, at, count) * weight.load(simd, at, count);
            let dx = (weighted - standard.mul_add(means[0].splat(simd), means[1].splat(simd))) * standardiser.rstd;
            run.output.store_as(simd, at, count, dx, streaming.non_temporal);
        }));
    }
}
