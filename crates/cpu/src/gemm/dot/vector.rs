//! The dot-product instructions on vector registers. Each takes the place of the FMA in the usual microkernel.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::gemm::fma::{Fma, fma_lanes};
use crate::gemm::{MAX_CHAIN, MR, MacroTile};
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
    /// From i32.
    fn to_f32(self, sums: Self::Bits) -> Self::Bits;
}

pub fn multiply<I: Instruction>(instruction: I, tile: &MacroTile<f32>, mode: Mode, queue: &mut Prefetcher) {
    // A step of bf16 rounds twice.
    let chain = if mode.is_integer { usize::MAX } else { MAX_CHAIN / 2 };
    tile.multiply_with(AsFma(instruction, mode), chain, None, queue)
}

/// What the microkernel does before and after the instruction.
#[derive(Clone, Copy)]
pub struct Mode {
    pub is_integer: bool,
    /// If `b` is 128 too large, the words of `a` that are adjacent. Each sum then starts from -128 times that of its row.
    pub biased_run: Option<usize>,
    pub converts_to_f32: bool,
}

/// Out of line, since each size of tile calls it.
#[inline(never)]
fn compensation<I: Instruction>(instruction: I, tile: &MacroTile<f32>, rows: &[[usize; 2]], run: usize) -> [i32; MR] {
    instruction.enter(inlined!(|| {
        let (fma, lanes) = (instruction.fma(), fma_lanes::<f32, I::Fma>());
        let (bias, mut sums) = (same_bits(fma.splat(f32::from_bits(0x8080_8080))), [same_bits(fma.splat(0f32)); MR]);
        for steps in tile.k_offsets.offsets().chunks(run) {
            unroll!(6, row => {
                let words = tile.a.part(rows[row.min(rows.len() - 1)][0] + steps[0][0], steps.len());
                for_each_vector!(at, count in words.len(), lanes => {
                    sums[row] = instruction.dot(bias, same_bits(fma.load_first(words, at, count)), sums[row]);
                });
            });
        }
        let mut totals = [0; MR];
        unroll!(6, row => {
            let mut all = [0i32; 16];
            fma.store::<f32>(ViewMut::of(&mut all).cast(), 0, same_bits(sums[row]));
            totals[row] = all[..lanes].iter().fold(0i32, |total, &lane| total.wrapping_add(lane)).wrapping_neg();
        });
        totals
    }))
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

    #[inline(always)]
    fn to_f32(self, sums: S::i32s) -> S::i32s {
        sums.to_float::<S::f32s>().bitcast()
    }
}

/// Only `Unit::multiply` makes these tokens, for a unit that it has detected.
macro_rules! instruction {
    ($arch:literal, $name:ident($fma:ty), $bits:ty, $features:literal, $text:literal, $class:ident, $add:path $(, $to_f32:path)?) => {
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

            #[inline(always)]
            fn to_f32(self, sums: $bits) -> $bits {
                // SAFETY: `self` proves CPU support.
                $(let sums = same_bits(unsafe { $to_f32(sums) });)?
                sums
            }
        }
    };
}

instruction! {
    "x86_64", AvxVnni(fearless_simd::x86::Avx2), __m256i,
    "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,lzcnt,movbe,popcnt,xsave,avxvnni", "{{vex}} vpdpbusd {0}, {1}, {2}", ymm_reg,
    _mm256_add_epi32, _mm256_cvtepi32_ps
}
instruction! {
    "x86_64", Avx512Vnni(Avx512F), __m512i,
    "avx512f,avx512vl,avx512dq,bmi1,bmi2,avx512vnni", "vpdpbusd {0}, {1}, {2}", zmm_reg, _mm512_add_epi32,
    _mm512_cvtepi32_ps
}
instruction! {
    "x86_64", Avx512Bf16(Avx512F), __m512,
    "avx512f,avx512vl,avx512dq,bmi1,bmi2,avx512bf16", "vdpbf16ps {0}, {1}, {2}", zmm_reg, _mm512_add_ps
}
instruction! {
    "aarch64", NeonDot(fearless_simd::aarch64::Neon), std::arch::aarch64::int32x4_t,
    "neon,dotprod", "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b", vreg, std::arch::aarch64::vaddq_s32,
    std::arch::aarch64::vcvtq_f32_s32
}
instruction! {
    "aarch64", NeonBf16(fearless_simd::aarch64::Neon), std::arch::aarch64::float32x4_t,
    "neon,bf16", "bfdot {0:v}.4s, {1:v}.8h, {2:v}.8h", vreg, std::arch::aarch64::vaddq_f32
}

#[derive(Clone, Copy)]
struct AsFma<I>(I, Mode);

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
    fn mul_add_registers<R: Real>(
        self,
        values: Register<I, R>,
        factors: Register<I, R>,
        addend: Register<I, R>,
    ) -> Register<I, R> {
        same_bits(self.0.dot(same_bits(values), same_bits(factors), same_bits(addend)))
    }

    #[inline(always)]
    fn add_old<R: Real>(self, old: Register<I, R>, _beta: R, sums: Register<I, R>) -> Register<I, R> {
        same_bits(self.0.add(same_bits(old), same_bits(sums)))
    }

    #[inline(always)]
    fn initial<R: Real>(self, tile: &MacroTile<R>, rows: &[[usize; 2]]) -> [R; MR] {
        let run = self.1.biased_run;
        bytemuck::cast(run.map_or([0; MR], |run| compensation(self.0, &tile.as_f32(), rows, run)))
    }

    #[inline(always)]
    fn finish<R: Real>(self, sums: Register<I, R>) -> Register<I, R> {
        if self.1.converts_to_f32 { same_bits(self.0.to_f32(same_bits(sums))) } else { sums }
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
