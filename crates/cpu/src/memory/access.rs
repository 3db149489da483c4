//! Masked loads and stores, non-temporal stores and prefetches, which `fearless_simd` lacks.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::simd::*;

/// A register whose first `count` elements come from memory, and whose others are zero.
///
/// # Safety
/// The elements must be readable and fit in a register. For [`store_first`] they must be writable.
#[inline(always)]
pub unsafe fn load_first<T, S: Simd>(simd: S, from: *const T, count: usize) -> S::u8s {
    let mut bytes = S::u8s::splat(simd, 0);
    let to = bytes.as_mut_slice().as_mut_ptr();
    // SAFETY: `simd` proves CPU support, `to` has a register's size, and masked-off lanes are not touched.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { is_avx512::<S>() } {
            let loaded = match size_of::<T>() {
                4 => _mm512_maskz_loadu_epi32(_bzhi_u32(!0, count as u32) as u16, from.cast()),
                _ => _mm512_maskz_loadu_epi8(_bzhi_u64(!0, (count * size_of::<T>()) as u32), from.cast()),
            };
            to.cast::<__m512i>().write_unaligned(loaded);
            return bytes;
        } else if const { is_avx2::<S>() && size_of::<T>() >= 4 } {
            to.cast::<__m256i>().write_unaligned(_mm256_maskload_epi32(from.cast(), word_mask::<T>(count)));
            return bytes;
        }
        from.cast::<u8>().copy_to_nonoverlapping(to, count * size_of::<T>());
    }
    bytes
}

#[inline(always)]
pub unsafe fn store_first<T, S: Simd>(to: *mut T, count: usize, bytes: S::u8s) {
    let from = bytes.as_slice().as_ptr();
    // SAFETY: as for `load_first`; the vector's type proves CPU support.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { is_avx512::<S>() } {
            let value = from.cast::<__m512i>().read_unaligned();
            return match size_of::<T>() {
                4 => _mm512_mask_storeu_epi32(to.cast(), _bzhi_u32(!0, count as u32) as u16, value),
                _ => _mm512_mask_storeu_epi8(to.cast(), _bzhi_u64(!0, (count * size_of::<T>()) as u32), value),
            };
        } else if const { is_avx2::<S>() && size_of::<T>() >= 4 } {
            return _mm256_maskstore_epi32(to.cast(), word_mask::<T>(count), from.cast::<__m256i>().read_unaligned());
        }
        from.copy_to_nonoverlapping(to.cast(), count * size_of::<T>());
    }
}

/// Stores the lanes whose bits are set in `mask`.
///
/// # Safety
/// Those lanes must be writable.
#[inline(always)]
pub unsafe fn store_lanes<S: Simd>(to: *mut u32, mask: u32, words: S::u32s) {
    let from = words.as_slice().as_ptr();
    // SAFETY: the vector's type proves CPU support, and masked-off lanes are not touched.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { is_avx512::<S>() } {
            return _mm512_mask_storeu_epi32(to.cast(), mask as u16, from.cast::<__m512i>().read_unaligned());
        } else if const { is_avx2::<S>() } {
            let value = from.cast::<__m256i>().read_unaligned();
            let signs =
                _mm256_sllv_epi32(_mm256_set1_epi32(mask as i32), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
            return if mask == 0xff {
                _mm256_storeu_si256(to.cast(), value)
            } else {
                _mm256_maskstore_epi32(to.cast(), signs, value)
            };
        }
        (0..S::u32s::LEN)
            .filter(|lane| mask >> lane & 1 == 1)
            .for_each(|lane| to.add(lane).write_unaligned(*from.add(lane)));
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn word_mask<T>(count: usize) -> __m256i {
    let words = (count * size_of::<T>() / 4) as i32;
    _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
}

/// Stores the first `count` bytes of a register, non-temporally if the address is aligned to `count`, a constant.
///
/// # Safety
/// The bytes must be writable and fit in a register.
#[inline(always)]
pub unsafe fn store_nt<S: Simd>(to: *mut u8, count: usize, bytes: S::u8s) {
    // Without the barrier, the compiler may gather half a register piece by piece.
    let bytes = if count < S::u8s::LEN { crate::simd::barrier(bytes) } else { bytes };
    let from = bytes.as_slice().as_ptr();
    // SAFETY: the vector's type proves CPU support, and the alignment is checked.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if to.addr().is_multiple_of(count) {
            if const { is_avx512::<S>() } && count == 64 {
                return _mm512_stream_si512(to.cast(), from.cast::<__m512i>().read_unaligned());
            } else if const { is_avx512::<S>() } && count == 32 {
                return _mm256_stream_si256(to.cast(), _mm512_castsi512_si256(from.cast::<__m512i>().read_unaligned()));
            } else if const { is_avx2::<S>() } && count == 32 {
                return _mm256_stream_si256(to.cast(), from.cast::<__m256i>().read_unaligned());
            } else if count == 16 {
                return _mm_stream_si128(to.cast(), from.cast::<__m128i>().read_unaligned());
            }
        }
        from.copy_to_nonoverlapping(to, count);
    }
}

/// Makes this thread's non-temporal stores visible. A task that made any must end with it.
#[inline(always)]
pub fn store_fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: x86-64 includes SSE.
    unsafe {
        _mm_sfence()
    }
}

/// Prefetches into L1, or else L2. The address need not be valid.
#[inline(always)]
pub fn prefetch<const L1: bool>(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: x86-64 includes SSE, and a prefetch never faults.
    unsafe {
        if L1 { _mm_prefetch::<_MM_HINT_T0>(address.cast()) } else { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Only advice, which the system may ignore.
pub fn prefer_huge_pages(pages: &mut [u8]) {
    // SAFETY: the range is ours, and this advice leaves its contents alone.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
}
