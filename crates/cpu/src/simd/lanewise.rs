//! Lane shuffles and lane masks.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::prelude::*;

use super::{Real, Vector, barrier, is_avx512};

/// A lane mask for a register of `R`.
pub type Mask<R, S> = <Vector<R, S> as SimdBase<S>>::Mask;

/// A butterfly shuffle: lane `i` swaps with lane `i ^ bits`.
#[inline(always)]
pub fn shuffle_xor<R: Real, S: Simd>(values: Vector<R, S>, bits: usize) -> Vector<R, S> {
    let (simd, bytes) = (values.token(), bits * size_of::<R>());
    #[cfg(target_arch = "x86_64")]
    if const { super::is_avx2::<S>() } {
        let (avx2, mut result) =
            (simd.level().as_avx2().expect("the registers are AVX2's"), values.bitcast::<S::u8s>());
        let words = shuffle_words(avx2, bytemuck::pod_read_unaligned(result.as_slice()), bytes as i32 / 4);
        result.as_mut_slice().copy_from_slice(bytemuck::bytes_of(&words));
        return result.bitcast();
    }
    values.swizzle_dyn(S::u8s::from_fn(simd, |byte| byte as u8) ^ bytes as u8)
}

/// The 32-bit lanes of a register, at the levels that have [`permute`] and masked stores.
#[inline]
pub fn permutable_lanes() -> Option<usize> {
    match super::level() {
        #[cfg(target_arch = "x86_64")]
        super::Level::Avx2(..) => Some(8),
        #[cfg(target_arch = "x86_64")]
        super::Level::Avx512(..) => Some(16),
        super::Level::Baseline(_) => None,
    }
}

/// Lane `i` gets lane `order[i]`, which must exist.
#[inline(always)]
pub fn permute<S: Simd>(mut words: S::u32s, order: S::u32s) -> S::u32s {
    #[cfg(target_arch = "x86_64")]
    {
        use bytemuck::{bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned as read};
        let (level, [values, order]) =
            (words.token().level(), [&words, &order].map(|lanes| cast_slice(lanes.as_slice())));
        if const { is_avx512::<S>() } {
            let moved = permute_512(level.as_avx512().expect("the registers are AVX-512's"), read(values), read(order));
            cast_slice_mut(words.as_mut_slice()).copy_from_slice(bytes_of(&moved));
            return words;
        } else if const { super::is_avx2::<S>() } {
            let moved = permute_256(level.as_avx2().expect("the registers are AVX2's"), read(values), read(order));
            cast_slice_mut(words.as_mut_slice()).copy_from_slice(bytes_of(&moved));
            return words;
        }
    }
    let old = words;
    words
        .as_mut_slice()
        .iter_mut()
        .zip(order.as_slice())
        .for_each(|(word, &lane)| *word = old.as_slice()[lane as usize]);
    words
}

/// The lanes that take part in products. AVX-512 masks an FMA for free. Other levels zero a factor, once for all uses.
#[derive(Clone, Copy)]
pub struct LaneMask<R: Real, S: Simd> {
    mask: Mask<R, S>,
    bits: S::u8s,
}

impl<R: Real, S: Simd> LaneMask<R, S> {
    #[inline(always)]
    pub fn new(simd: S, lanes: u64) -> Self {
        let (mask, [all, none]) =
            (Mask::<R, S>::from_bitmask(simd, lanes), [S::u8s::splat(simd, !0), S::u8s::splat(simd, 0)]);
        let bits = mask.select(all.bitcast::<Vector<R, S>>(), none.bitcast()).bitcast();
        Self { mask, bits: if const { is_avx512::<S>() } { bits } else { barrier(bits) } }
    }

    /// Prepares a factor whose other lanes hold anything.
    #[inline(always)]
    pub fn factor(self, values: Vector<R, S>) -> Vector<R, S> {
        if const { is_avx512::<S>() } { values } else { (values.bitcast::<S::u8s>() & self.bits).bitcast() }
    }

    /// `sum + factor * other`.
    #[inline(always)]
    pub fn add_product(self, [sum, factor, other]: [Vector<R, S>; 3]) -> Vector<R, S> {
        let total = factor.mul_add(other, sum);
        if const { is_avx512::<S>() } { self.mask.select(total, sum) } else { total }
    }
}

// AVX2 takes four instructions to shuffle bytes, and one to shuffle words.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn shuffle_words(_simd: Avx2, words: __m256, bits: i32) -> __m256 {
        let order = _mm256_xor_si256(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(bits));
        _mm256_permutevar8x32_ps(words, order)
    }
);
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_256(_simd: Avx2, words: __m256i, order: __m256i) -> __m256i {
        _mm256_permutevar8x32_epi32(words, order)
    }
);
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_512(_simd: Avx512, words: __m512i, order: __m512i) -> __m512i {
        _mm512_permutexvar_epi32(order, words)
    }
);
