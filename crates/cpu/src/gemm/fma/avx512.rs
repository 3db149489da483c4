//! The [`Fma`] of every processor with AVX-512.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::ops::{Add, Mul, Sub};

use bytemuck::cast;

use super::{Fma, fma_lanes};
use crate::memory::{View, ViewMut};
use crate::simd::{Avx512F, Real, Simd, barrier_zmm};

/// A register of `R`.
#[derive(Clone, Copy)]
pub struct Zmm<R> {
    bits: __m512,
    fma: Avx512F,
    real: PhantomData<R>,
}

impl<R> Zmm<R> {
    #[inline(always)]
    fn new(fma: Avx512F, bits: __m512) -> Self {
        Self { bits, fma, real: PhantomData }
    }
}

/// Calls the intrinsic for f32 or the one for f64, as `R` is.
macro_rules! by_type {
    ($fma:expr, $single:ident, $double:ident, $($operand:expr),*) => {
        // SAFETY: an `Avx512F` exists only if the processor has these instructions.
        Zmm::<R>::new($fma, unsafe {
            match size_of::<R>() {
                4 => $single($($operand.bits),*),
                _ => _mm512_castpd_ps($double($(_mm512_castps_pd($operand.bits)),*)),
            }
        })
    };
}

macro_rules! operator {
    ($trait:ident, $method:ident, $single:ident, $double:ident) => {
        impl<R> $trait for Zmm<R> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                by_type!(self.fma, $single, $double, self, other)
            }
        }
    };
}
operator!(Add, add, _mm512_add_ps, _mm512_add_pd);
operator!(Sub, sub, _mm512_sub_ps, _mm512_sub_pd);

impl<R: Real> Mul<R> for Zmm<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: R) -> Self {
        let factors = self.fma.splat(factor);
        by_type!(self.fma, _mm512_mul_ps, _mm512_mul_pd, self, factors)
    }
}

/// The mask of the 32-bit words that `count` elements take. It never covers more than they do.
#[inline(always)]
fn word_mask<R>(_: Avx512F, count: usize) -> __mmask16 {
    // SAFETY: the token includes AVX2's level, which has BMI2.
    unsafe { _bzhi_u32(!0, (count * size_of::<R>() / 4) as u32) as __mmask16 }
}

impl Fma for Avx512F {
    type Register<R: Real> = Zmm<R>;
    const REGISTERS: usize = 32;
    const BYTES: usize = 64;

    #[inline(always)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512vl,avx512dq,bmi1,bmi2")]
        #[inline]
        fn widely<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves CPU support.
        unsafe { widely(work) }
    }

    #[inline(always)]
    fn portable(self) -> impl Simd {
        self.avx2()
    }

    #[inline(always)]
    fn splat<R: Real>(self, value: R) -> Zmm<R> {
        // SAFETY: `self` proves CPU support.
        Zmm::new(self, unsafe {
            match size_of::<R>() {
                4 => _mm512_set1_ps(cast(value)),
                _ => _mm512_castpd_ps(_mm512_set1_pd(cast(value))),
            }
        })
    }

    #[inline(always)]
    fn load<R: Real>(self, from: View<R>, at: usize) -> Zmm<R> {
        let from = from.part(at, fma_lanes::<R, Self>()).as_ptr();
        // SAFETY: `self` proves CPU support, and `part` checks the bounds.
        Zmm::new(self, unsafe { _mm512_loadu_ps(from.cast()) })
    }

    #[inline(always)]
    fn load_first<R: Real>(self, from: View<R>, at: usize, count: usize) -> Zmm<R> {
        let from = from.part(at, count).as_ptr();
        // SAFETY: as for `load`; masked-off words are not touched.
        Zmm::new(self, unsafe { _mm512_maskz_loadu_ps(word_mask::<R>(self, count), from.cast()) })
    }

    #[inline(always)]
    fn store<R: Real>(self, to: ViewMut<R>, at: usize, values: Zmm<R>) {
        let to = to.part(at, fma_lanes::<R, Self>()).as_mut_ptr();
        // SAFETY: as for `load`.
        unsafe { _mm512_storeu_ps(to.cast(), values.bits) }
    }

    #[inline(always)]
    fn store_first<R: Real>(self, to: ViewMut<R>, at: usize, count: usize, values: Zmm<R>) {
        let to = to.part(at, count).as_mut_ptr();
        // SAFETY: as for `load_first`.
        unsafe { _mm512_mask_storeu_ps(to.cast(), word_mask::<R>(self, count), values.bits) }
    }

    #[inline(always)]
    fn mul_add_registers<R: Real>(self, values: Zmm<R>, factors: Zmm<R>, addend: Zmm<R>) -> Zmm<R> {
        by_type!(self, _mm512_fmadd_ps, _mm512_fmadd_pd, values, factors, addend)
    }

    #[inline(always)]
    fn clamp<R: Real>(self, values: Zmm<R>, low: R, high: R) -> Zmm<R> {
        // The second operand wins if either is NaN.
        let [low, high] = [self.splat(low), self.splat(high)];
        let below = by_type!(self, _mm512_min_ps, _mm512_min_pd, high, values);
        by_type!(self, _mm512_max_ps, _mm512_max_pd, low, below)
    }

    #[inline(always)]
    fn barrier<R: Real>(self, values: Zmm<R>) -> Zmm<R> {
        Zmm::new(self, barrier_zmm(self, values.bits))
    }
}
