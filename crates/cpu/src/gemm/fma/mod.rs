//! The few vector operations that microkernels need, on the widest registers.
//!
//! `fearless_simd` offers AVX-512 only with the extensions of Ice Lake. Microkernels need none of those, so through
//! this trait they get 512 bits on Skylake and Cascade Lake too.

#[cfg(target_arch = "x86_64")]
mod avx512;

use std::ops::{Add, Mul, Sub};

use super::{MR, MacroTile};
use crate::memory::{View, ViewMut};
use crate::simd::*;

pub trait Fma: Copy {
    type Register<R: Real>: Copy
        + Add<Output = Self::Register<R>>
        + Sub<Output = Self::Register<R>>
        + Mul<R, Output = Self::Register<R>>;
    const REGISTERS: usize;
    const BYTES: usize;

    /// Runs `work`, which must be `#[inline(always)]`, compiled for these registers.
    fn enter<T>(self, work: impl FnOnce() -> T) -> T;
    /// The token for the portable code around a tile.
    fn portable(self) -> impl Simd;
    fn splat<R: Real>(self, value: R) -> Self::Register<R>;
    fn load<R: Real>(self, from: View<R>, at: usize) -> Self::Register<R>;
    /// `count` elements, which must fit, and then zeros.
    fn load_first<R: Real>(self, from: View<R>, at: usize, count: usize) -> Self::Register<R>;
    fn store<R: Real>(self, to: ViewMut<R>, at: usize, values: Self::Register<R>);
    fn store_first<R: Real>(self, to: ViewMut<R>, at: usize, count: usize, values: Self::Register<R>);
    fn mul_add_registers<R: Real>(
        self,
        values: Self::Register<R>,
        factors: Self::Register<R>,
        addend: Self::Register<R>,
    ) -> Self::Register<R>;
    #[inline(always)]
    fn mul_add<R: Real>(self, values: Self::Register<R>, factor: R, addend: Self::Register<R>) -> Self::Register<R> {
        self.mul_add_registers::<R>(values, self.splat(factor), addend)
    }
    /// A NaN stays.
    fn clamp<R: Real>(self, values: Self::Register<R>, low: R, high: R) -> Self::Register<R>;
    /// Adds what the output held to a tile's sums.
    #[inline(always)]
    fn add_old<R: Real>(self, old: Self::Register<R>, beta: R, sums: Self::Register<R>) -> Self::Register<R> {
        self.mul_add(old, beta, sums)
    }
    /// What the sums of each of these rows of `a` start from.
    #[inline(always)]
    fn initial<R: Real>(self, _tile: &MacroTile<R>, _rows: &[[usize; 2]]) -> [R; MR] {
        [R::ZERO; MR]
    }
    /// Converts complete sums to what is stored.
    #[inline(always)]
    fn finish<R: Real>(self, sums: Self::Register<R>) -> Self::Register<R> {
        sums
    }
    /// See [`barrier`].
    fn barrier<R: Real>(self, values: Self::Register<R>) -> Self::Register<R>;
}

/// The elements in one of `F`'s registers.
pub const fn fma_lanes<R: Real, F: Fma>() -> usize {
    F::BYTES / size_of::<R>()
}

/// `dispatch_fma!(fma => tile(fma, …))` is [`dispatch!`] for the widest [`Fma`].
macro_rules! dispatch_fma {
    ($fma:ident => $kernel:expr) => {{
        use $crate::simd::{Level, level};
        match level() {
            Level::Baseline($fma) => $fma.enter(inlined!(|| $kernel)),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2($fma, None) => $fma.enter(inlined!(|| $kernel)),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_, Some($fma)) | Level::Avx512(_, $fma) => $fma.enter(inlined!(|| $kernel)),
        }
    }};
}
pub(crate) use dispatch_fma;

impl<S: Simd> Fma for S {
    type Register<R: Real> = Vector<R, S>;
    const REGISTERS: usize = if has_32_registers::<S>() { 32 } else { 16 };
    const BYTES: usize = size_of::<S::u8s>();

    #[inline(always)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        self.vectorize(work)
    }

    #[inline(always)]
    fn portable(self) -> impl Simd {
        self
    }

    #[inline(always)]
    fn splat<R: Real>(self, value: R) -> Vector<R, S> {
        value.splat(self)
    }

    #[inline(always)]
    fn load<R: Real>(self, from: View<R>, at: usize) -> Vector<R, S> {
        from.load(self, at)
    }

    #[inline(always)]
    fn load_first<R: Real>(self, from: View<R>, at: usize, count: usize) -> Vector<R, S> {
        from.load_first(self, at, count)
    }

    #[inline(always)]
    fn store<R: Real>(self, to: ViewMut<R>, at: usize, values: Vector<R, S>) {
        to.store(self, at, values)
    }

    #[inline(always)]
    fn store_first<R: Real>(self, to: ViewMut<R>, at: usize, count: usize, values: Vector<R, S>) {
        to.store_first(self, at, count, values)
    }

    #[inline(always)]
    fn mul_add_registers<R: Real>(
        self,
        values: Vector<R, S>,
        factors: Vector<R, S>,
        addend: Vector<R, S>,
    ) -> Vector<R, S> {
        values.mul_add(factors, addend)
    }

    #[inline(always)]
    fn clamp<R: Real>(self, values: Vector<R, S>, low: R, high: R) -> Vector<R, S> {
        values.at_most(high.splat(self)).at_least(low.splat(self))
    }

    #[inline(always)]
    fn barrier<R: Real>(self, values: Vector<R, S>) -> Vector<R, S> {
        barrier(values)
    }
}
