//! Elementary functions of f32 and f64 vectors, within 4 ulp over the whole range, subnormal results included.
//!
//! Each reduces its argument to a short interval, where a polynomial of few terms is enough.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::*;

/// ln 2 in two parts, the first so short that its product with any exponent is exact.
const LN_2_HIGH: f64 = 0.693_359_375;
const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;

/// The constants that differ between the two types.
struct Format {
    fraction_bits: u32,
    bias: f64,
    /// `e^x` rounds to 0 below the first and to infinity above the second.
    exp_range: [f64; 2],
    /// `(e^r - 1 - r) / r²` for `|r| ≤ ln(2)/2`, from the constant term up.
    series: &'static [f64],
    ln_terms: u32,
}

/// Fitted for the least relative error in `e^r - 1`, which is 1.3e-8.
const MINIMAX: [f64; 5] = [0.499_999_97, 0.166_665_435, 0.041_667_2, 0.008_366_519, 0.001_388_252_1];

const TAYLOR: [f64; 12] = {
    let (mut series, mut at) = ([0.5; 12], 1);
    while at < series.len() {
        series[at] = series[at - 1] / (at + 2) as f64;
        at += 1;
    }
    series
};

const fn format<R>() -> Format {
    match size_of::<R>() {
        4 => Format { fraction_bits: 23, bias: 127.0, exp_range: [-104.0, 89.0], series: &MINIMAX, ln_terms: 5 },
        _ => Format { fraction_bits: 52, bias: 1023.0, exp_range: [-746.0, 710.0], series: &TAYLOR, ln_terms: 11 },
    }
}

/// The functions are methods so that the vector's type alone selects them.
pub trait Math<S: Simd>: SimdFloat<S, Element: Real, ByteVector = S::u8s> {
    /// A vector like this one with `value` in every lane.
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.token(), Self::Element::from_f64(value))
    }

    /// The larger of the two, or `self` if either is NaN.
    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        // On x86 that is one instruction, whose second operand wins.
        if cfg!(target_arch = "x86_64") { bound.max(self) } else { self.simd_lt(bound).select(bound, self) }
    }

    /// The smaller of the two, or `self` if either is NaN.
    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        if cfg!(target_arch = "x86_64") { bound.min(self) } else { self.simd_gt(bound).select(bound, self) }
    }

    /// The first `count` lanes of this vector, and the others of `rest`.
    #[inline(always)]
    fn first_or(self, count: usize, rest: Self) -> Self {
        if count >= Self::LEN {
            self
        } else {
            Self::Mask::from_bitmask(self.token(), (1 << count) - 1).select(self, rest)
        }
    }

    #[inline(always)]
    fn exp(self) -> Self {
        let [low, high] = format::<Self::Element>().exp_range;
        // Lanes that give 0 are masked rather than left to underflow, which costs a hundred cycles.
        let (underflows, zero) = (self.simd_lt(self.constant(low)), self.constant(0.0));
        let (x, magic) = (underflows.select(zero, self.at_most(self.constant(high))), magic(self, 0.0));
        let n = x.mul_add(self.constant(LOG2_E), magic) - magic;
        // Two factors, since the power itself may be out of range when the result is not.
        let half = n.mul_add(self.constant(0.5), magic);
        let (first, second) = (power_of_two(half), power_of_two(n - (half - magic) + magic));
        underflows.select(zero, exp_m1_near_zero(remainder(x, n)).mul_add(first, first) * second)
    }

    /// `e^x` for `x ≤ 0`, which is a quarter cheaper than for any `x`.
    #[inline(always)]
    fn exp_of_negative(self) -> Self {
        // The power is made 2^64 times too large, so that it is a normal number even if the result is not.
        let (low, magic) = (self.constant(format::<Self::Element>().exp_range[0]), magic(self, 64.0));
        let x = self.at_least(low);
        let rounded = x.mul_add(self.constant(LOG2_E), magic);
        let scale = self.simd_lt(low).select(self.constant(0.0), power_of_two(rounded));
        let scaled = exp_m1_near_zero(remainder(x, rounded - magic)).mul_add(scale, scale);
        scaled * self.constant(1.0 / (1u128 << 64) as f64)
    }

    /// `e^x - 1` for `x ≤ 0`.
    #[inline(always)]
    fn exp_m1_of_negative(self) -> Self {
        let (x, magic) = (self.at_least(self.constant(-40.0)), magic(self, 0.0));
        let rounded = x.mul_add(self.constant(LOG2_E), magic);
        let scale = power_of_two(rounded);
        // One part of ln 2 is enough: the error grows only as the exponential becomes negligible beside the 1.
        let rest = (rounded - magic).mul_add(self.constant(-LN_2), x);
        exp_m1_near_zero(rest).mul_add(scale, scale - self.constant(1.0))
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        let below_one = (self.abs() * self.constant(-2.0)).exp_m1_of_negative();
        (below_one / (below_one + self.constant(2.0))).copysign(self)
    }

    /// `1 / (1 + e^-x)`.
    #[inline(always)]
    fn logistic(self) -> Self {
        let (small, one) = ((-self.abs()).exp_of_negative(), self.constant(1.0));
        self.simd_lt(self.constant(0.0)).select(small, one) / (small + one)
    }

    /// `ln(1 + e^x)`.
    #[inline(always)]
    fn softplus(self) -> Self {
        let (small, half, zero) = ((-self.abs()).exp_of_negative(), self.constant(0.5), self.constant(0.0));
        let halved = small.simd_ge(half);
        let logarithm = ln_1p_near_zero(halved.select(small.mul_sub(half, half), small));
        logarithm + halved.select(self.constant(LN_2), zero) + self.at_least(zero)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        let Format { fraction_bits, bias, .. } = format::<Self::Element>();
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        let integers = (1u64 << fraction_bits) as f64;
        // Small inputs are scaled up, which makes subnormals normal.
        let is_small = self.simd_lt(self.constant(1e-30));
        let bits = is_small.select(self * self.constant(integers), self).to_bits();
        let biased = (bits + (one.to_bits() - self.constant(FRAC_1_SQRT_2).to_bits())) >> fraction_bits;
        let fraction = Self::from_bits(bits - (biased << fraction_bits) + one.to_bits());
        let offset = integers + bias;
        let offset = is_small.select(self.constant(offset + f64::from(fraction_bits)), self.constant(offset));
        let exponent = Self::from_bits(biased | self.constant(integers).to_bits()) - offset;
        let low = exponent.mul_add(self.constant(LN_2_LOW), ln_1p_near_zero(fraction - one));
        let ordinary = exponent.mul_add(self.constant(LN_2_HIGH), low);
        let special = self.simd_eq(zero).select(self.constant(f64::NEG_INFINITY), self.constant(f64::NAN));
        self.simd_gt(zero).select(self.simd_lt(self.constant(f64::INFINITY)).select(ordinary, self), special)
    }

    /// `x^exponent`, for `x > 0`. The exponential magnifies the logarithm's rounding, so f32 goes through f64, and
    /// f64 through the C library.
    #[inline(always)]
    fn pow(mut self, exponent: Self::Element) -> Self {
        let exponent = exponent.to_f64();
        if exponent == 0.0 {
            return self.constant(1.0);
        }
        if const { size_of::<Self::Element>() == 4 } {
            let (low, high) = self.bitcast::<S::f32s>().widen();
            return (low.ln() * exponent).exp().narrow((high.ln() * exponent).exp()).bitcast();
        }
        for lane in self.as_mut_slice() {
            *lane = Self::Element::from_f64(lane.to_f64().powf(exponent));
        }
        self
    }
}

impl<S: Simd, V: SimdFloat<S, Element: Real, ByteVector = S::u8s>> Math<S> for V {}

/// Adding this rounds to an integer, and leaves that plus `extra` as a biased exponent in the lowest bits.
#[inline(always)]
fn magic<S: Simd, V: Math<S>>(like: V, extra: f64) -> V {
    let Format { fraction_bits, bias, .. } = format::<V::Element>();
    like.constant((3u64 << (fraction_bits - 1)) as f64 + bias + extra)
}

/// `2^n`, from `n` plus the [`magic`] number.
#[inline(always)]
fn power_of_two<S: Simd, V: Math<S>>(rounded: V) -> V {
    V::from_bits(rounded.to_bits() << format::<V::Element>().fraction_bits)
}

/// `x - n·ln 2`.
#[inline(always)]
fn remainder<S: Simd, V: Math<S>>(x: V, n: V) -> V {
    n.mul_add(x.constant(-LN_2_LOW), n.mul_add(x.constant(-LN_2_HIGH), x))
}

/// `e^r - 1` for `|r| ≤ ln(2)/2`. The even and odd terms make two chains, which run side by side.
#[inline(always)]
fn exp_m1_near_zero<S: Simd, V: Math<S>>(r: V) -> V {
    let (series, square) = (const { format::<V::Element>().series }, r * r);
    let last = series.len() - 1;
    let mut chains = [r.constant(series[last]), r.constant(series[last - 1])];
    for term in (0..last - 1).rev() {
        chains = [chains[1], chains[0].mul_add(square, r.constant(series[term]))];
    }
    chains[0].mul_add(r, chains[1]).mul_add(square, r)
}

/// `ln(1 + f)` for `f` from -0.3 to 0.5. It is `2·atanh(s)` with `s = f/(2 + f)`, and `2s` is `f - s·f`.
#[inline(always)]
fn ln_1p_near_zero<S: Simd, V: Math<S>>(f: V) -> V {
    let s = f / (f + f.constant(2.0));
    let (square, terms) = (s * s, format::<V::Element>().ln_terms);
    let mut series = f.constant(2.0 / f64::from(2 * terms + 1));
    for term in (1..terms).rev() {
        series = series.mul_add(square, f.constant(2.0 / f64::from(2 * term + 1)));
    }
    series.mul_sub(square, f).mul_add(s, f)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 7] = ["exp", "exp_m1", "tanh", "logistic", "softplus", "ln", "pow"];
    const EXPONENT: f64 = -2.375;

    fn references(x: f64) -> [f64; 7] {
        let small = (-x.abs()).exp();
        let logistic = if x < 0.0 { small } else { 1.0 } / (1.0 + small);
        [x.exp(), (-x.abs()).exp_m1(), x.tanh(), logistic, x.max(0.0) + small.ln_1p(), x.ln(), x.abs().powf(EXPONENT)]
    }

    #[inline(always)]
    fn results<R: Real, S: Simd>(simd: S, x: R) -> [f64; 7] {
        let x = x.splat(simd);
        let power = x.abs().pow(R::from_f64(EXPONENT));
        [x.exp(), (-x.abs()).exp_m1_of_negative(), x.tanh(), x.logistic(), x.softplus(), x.ln(), power]
            .map(|vector| vector[0].to_f64())
    }

    /// `spacing` gives the distance from a value to the next one of its type.
    fn check<R: Real>(values: impl Iterator<Item = R>, spacing: impl Fn(f64) -> f64) {
        let edges = [0.0, -0.0, 1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(R::from_f64);
        let mut worst = [0.0f64; 7];
        for x in values.chain(edges) {
            let baseline = fearless_simd::dispatch!(fearless_simd::Level::baseline(), simd => results(simd, x));
            let expected = references(x.to_f64());
            for found in [baseline, dispatch!(simd => results(simd, x))] {
                for (at, (found, exact)) in found.into_iter().zip(expected).enumerate() {
                    let is_nearest = found == R::from_f64(exact).to_f64() || (found.is_nan() && exact.is_nan());
                    let ulps = if is_nearest { 0.0 } else { (found - exact).abs() / spacing(exact.abs()) };
                    assert!(ulps <= 4.0, "{}({x:e}) is {found:e}, {ulps} ulp from {exact:e}", NAMES[at]);
                    worst[at] = worst[at].max(ulps);
                }
            }
        }
        println!("the largest errors of {NAMES:?} are {worst:.2?} ulp");
    }

    /// Evenly through the range where the exponentials neither vanish nor overflow, and closely around 0.
    fn ordinary<R: Real>() -> impl Iterator<Item = R> {
        let reach = 1.01 * format::<R>().exp_range[0];
        (-100_000..100_000).flat_map(move |step| [reach, 3.0].map(|end| R::from_f64(end * f64::from(step) / 99_991.0)))
    }

    #[test]
    fn f32_is_within_4_ulp() {
        let all = (0..=u32::MAX).step_by(8191).map(f32::from_bits);
        check(all.chain(ordinary()), |value| f64::from((value as f32).next_up() - value as f32));
    }

    #[test]
    fn f64_is_within_4_ulp() {
        let all = (0..300_000u64).map(|step| f64::from_bits(step.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        check(all.chain(ordinary()), |value| value.next_up() - value);
    }
}
