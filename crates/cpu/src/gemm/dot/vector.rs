//! The dot-product instructions on vector registers. Each takes the place of the FMA in the usual microkernel.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::gemm::fma::Fma;
use crate::gemm::{MAX_CHAIN, MacroTile};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

type Register<I, R> = <<I as Instruction>::Fma as Fma>::Register<R>;

/// A token for an instruction that the processor has.
pub trait Instruction: Copy {
    type Fma: Fma;
    /// One register.
    type Bits: Copy;

    fn fma(self) -> Self::Fma;
    /// As [`Fma::enter`].
    fn enter<T>(self, work: impl FnOnce() -> T) -> T;
    /// Adds the dot product of each lane's words to that lane of `sums`.
    fn dot(self, b: Self::Bits, a: Self::Bits, sums: Self::Bits) -> Self::Bits;
    fn add(self, sums: Self::Bits, more: Self::Bits) -> Self::Bits;
}

pub fn multiply<I: Instruction>(instruction: I, tile: &MacroTile<f32>, queue: &mut Prefetcher) {
    // A step of bf16 rounds twice.
    tile.multiply_with(AsFma(instruction), MAX_CHAIN / 2, None, queue)
}

/// For a `b` that is 128 too large: each row of `c` starts from -128 times the sum of its row of `a`.
#[cfg(target_arch = "x86_64")]
pub fn multiply_biased<I: Instruction>(instruction: I, tile: &MacroTile<f32>, run: usize, queue: &mut Prefetcher) {
    start_rows(tile, run);
    multiply(instruction, &MacroTile { beta: 1.0, ..*tile }, queue)
}

#[cfg(target_arch = "x86_64")]
fn start_rows(tile: &MacroTile<f32>, run: usize) {
    #[inline(always)]
    fn start<S: Simd>(simd: S, tile: MacroTile<f32>, run: usize) {
        let lanes = S::i32s::LEN;
        for &[row, out] in tile.m_offsets.offsets() {
            let mut sums = S::i32s::splat(simd, 0);
            for steps in tile.k_offsets.offsets().chunks(run) {
                let words = tile.a.part(row + steps[0][0], steps.len());
                for_each_vector!(at, count in words.len(), lanes => {
                    let pairs = words.load_first_bits(simd, at, count).bitcast::<S::i8s>().pairwise_widening_add();
                    sums += pairs.pairwise_widening_add();
                });
            }
            let start = S::i32s::splat(simd, sums.reduce_sum().wrapping_mul(-128));
            let c = tile.c.part(out, tile.n.next_multiple_of(lanes));
            for at in (0..c.len()).step_by(lanes) {
                c.store_bits(at, if tile.beta == 0.0 { start } else { start + c.load_bits::<S, S::i32s>(simd, at) });
            }
        }
    }
    dispatch!(simd => start(simd, *tile, run))
}

/// Pairs of i16.
#[derive(Clone, Copy)]
pub struct PairwiseDot<S>(pub S);

impl<S: Simd> Instruction for PairwiseDot<S> {
    type Fma = S;
    type Bits = S::i32s;

    #[inline(always)]
    fn fma(self) -> S {
        self.0
    }

    #[inline(always)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        self.0.vectorize(work)
    }

    #[inline(always)]
    fn dot(self, b: S::i32s, a: S::i32s, sums: S::i32s) -> S::i32s {
        sums + b.bitcast::<S::i16s>().pairwise_dot_product(a.bitcast::<S::i16s>())
    }

    #[inline(always)]
    fn add(self, sums: S::i32s, more: S::i32s) -> S::i32s {
        sums + more
    }
}

/// Only `Unit::multiply` makes these tokens, for a unit that it has detected.
macro_rules! instruction {
    ($arch:literal, $name:ident($fma:ty), $bits:ty, $features:literal, $text:literal, $class:ident, $add:path) => {
        #[cfg(target_arch = $arch)]
        #[derive(Clone, Copy)]
        pub struct $name(pub(super) $fma);

        #[cfg(target_arch = $arch)]
        impl Instruction for $name {
            type Fma = $fma;
            type Bits = $bits;

            #[inline(always)]
            fn fma(self) -> $fma {
                self.0
            }

            #[inline(always)]
            fn enter<T>(self, work: impl FnOnce() -> T) -> T {
                #[target_feature(enable = $features)]
                #[inline]
                fn with_features<T>(work: impl FnOnce() -> T) -> T {
                    work()
                }
                // SAFETY: `self` proves CPU support.
                unsafe { with_features(work) }
            }

            #[inline(always)]
            fn dot(self, b: $bits, a: $bits, sums: $bits) -> $bits {
                #[target_feature(enable = $features)]
                #[inline]
                fn dot(b: $bits, a: $bits, mut sums: $bits) -> $bits {
                    // SAFETY: the instruction touches only these registers.
                    unsafe {
                        std::arch::asm!($text, inout($class) sums, in($class) b, in($class) a, options(pure, nomem, nostack))
                    };
                    sums
                }
                // SAFETY: `self` proves CPU support.
                unsafe { dot(b, a, sums) }
            }

            #[inline(always)]
            fn add(self, sums: $bits, more: $bits) -> $bits {
                // SAFETY: `self` proves CPU support.
                unsafe { $add(sums, more) }
            }
        }
    };
}

instruction! {
    "x86_64", AvxVnni(fearless_simd::x86::Avx2), __m256i,
    "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,lzcnt,movbe,popcnt,xsave,avxvnni", "{{vex}} vpdpbusd {0}, {1}, {2}", ymm_reg,
    _mm256_add_epi32
}
instruction! {
    "x86_64", Avx512Vnni(Avx512F), __m512i,
    "avx512f,avx512vl,avx512dq,bmi1,bmi2,avx512vnni", "vpdpbusd {0}, {1}, {2}", zmm_reg, _mm512_add_epi32
}
instruction! {
    "x86_64", Avx512Bf16(Avx512F), __m512,
    "avx512f,avx512vl,avx512dq,bmi1,bmi2,avx512bf16", "vdpbf16ps {0}, {1}, {2}", zmm_reg, _mm512_add_ps
}
instruction! {
    "aarch64", NeonDot(fearless_simd::aarch64::Neon), std::arch::aarch64::int32x4_t,
    "neon,dotprod", "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b", vreg, std::arch::aarch64::vaddq_s32
}
instruction! {
    "aarch64", NeonBf16(fearless_simd::aarch64::Neon), std::arch::aarch64::float32x4_t,
    "neon,bf16", "bfdot {0:v}.4s, {1:v}.8h, {2:v}.8h", vreg, std::arch::aarch64::vaddq_f32
}

#[derive(Clone, Copy)]
struct AsFma<I>(I);

/// From one type of register to another.
#[inline(always)]
fn same_bits<A: Copy, B: Copy>(register: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: both are one register, which may hold any bits, and at most a token that the caller has.
    unsafe { std::mem::transmute_copy(&register) }
}

impl<I: Instruction> Fma for AsFma<I> {
    type Register<R: Real> = Register<I, R>;
    const REGISTERS: usize = I::Fma::REGISTERS;
    const BYTES: usize = I::Fma::BYTES;

    #[inline(always)]
    fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        self.0.enter(work)
    }

    #[inline(always)]
    fn portable(self) -> impl Simd {
        self.0.fma().portable()
    }

    #[inline(always)]
    fn splat<R: Real>(self, value: R) -> Register<I, R> {
        self.0.fma().splat(value)
    }

    #[inline(always)]
    fn load<R: Real>(self, from: View<R>, at: usize) -> Register<I, R> {
        self.0.fma().load(from, at)
    }

    #[inline(always)]
    fn load_first<R: Real>(self, from: View<R>, at: usize, count: usize) -> Register<I, R> {
        self.0.fma().load_first(from, at, count)
    }

    #[inline(always)]
    fn store<R: Real>(self, to: ViewMut<R>, at: usize, values: Register<I, R>) {
        self.0.fma().store(to, at, values)
    }

    #[inline(always)]
    fn store_first<R: Real>(self, to: ViewMut<R>, at: usize, count: usize, values: Register<I, R>) {
        self.0.fma().store_first(to, at, count, values)
    }

    #[inline(always)]
    fn mul_add<R: Real>(self, values: Register<I, R>, factor: R, addend: Register<I, R>) -> Register<I, R> {
        same_bits(self.0.dot(same_bits(values), same_bits(self.splat(factor)), same_bits(addend)))
    }

    #[inline(always)]
    fn add_old<R: Real>(self, old: Register<I, R>, _beta: R, sums: Register<I, R>) -> Register<I, R> {
        same_bits(self.0.add(same_bits(old), same_bits(sums)))
    }

    #[inline(always)]
    fn clamp<R: Real>(self, values: Register<I, R>, low: R, high: R) -> Register<I, R> {
        self.0.fma().clamp(values, low, high)
    }

    #[inline(always)]
    fn barrier<R: Real>(self, values: Register<I, R>) -> Register<I, R> {
        self.0.fma().barrier(values)
    }
}
