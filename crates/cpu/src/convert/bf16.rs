//! Rounds to bf16 with AVX-512 BF16. In integer arithmetic that takes longer than AMX needs for a short sum.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use half::bf16;

use super::strided::CopyNest;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The nest's runs must be dense. Returns false if the processor lacks the instruction.
pub fn narrow(nest: &CopyNest, from: View<f32>, to: ViewMut<bf16>) -> bool {
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512bf16,bmi2")]
    fn narrow(nest: &CopyNest, from: View<f32>, to: ViewMut<bf16>) {
        nest.for_each_line(|[read, written], line| {
            for_each_vector!(at, count in line.len, 32 => {
                narrow_two_registers(from.part(read + at, count), to.part(written + at, count))
            })
        })
    }
    let is_supported = matches!(level(), Level::Avx512(..)) && is_x86_feature_detected!("avx512bf16");
    if is_supported {
        // SAFETY: the features have just been detected.
        unsafe { narrow(nest, from, to) };
    }
    is_supported
}

/// Up to 32 elements.
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512bf16,bmi2")]
#[inline]
pub fn narrow_two_registers(from: View<f32>, to: ViewMut<bf16>) {
    const SUBNORMAL: i32 = 1 << 5;
    let (mask, to) = (_bzhi_u32(!0, from.len().min(32) as u32), to.part(0, from.len()));
    // SAFETY: the masks cover no more than the two views.
    unsafe {
        let low = _mm512_maskz_loadu_ps(mask as u16, from.as_ptr());
        let high = _mm512_maskz_loadu_ps((mask >> 16) as u16, from.as_ptr().wrapping_add(16));
        // The instruction would flush them.
        if _mm512_fpclass_ps_mask::<SUBNORMAL>(low) | _mm512_fpclass_ps_mask::<SUBNORMAL>(high) == 0 {
            let halves = std::mem::transmute::<__m512bh, __m512i>(_mm512_cvtne2ps_pbh(high, low));
            _mm512_mask_storeu_epi16(to.as_mut_ptr().cast(), mask, halves);
        } else {
            narrow_each(from, to);
        }
    }
}

#[cold]
fn narrow_each(from: View<f32>, to: ViewMut<bf16>) {
    super::runs::store(from, to, 1, [1.0, 0.0], false)
}
