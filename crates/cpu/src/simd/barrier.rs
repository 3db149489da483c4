//! Optimisation barriers, which keep the compiler from rearranging a microkernel.
#![allow(unsafe_code)]

use std::arch::asm;

use fearless_simd::prelude::*;

/// Forces the value to be computed before any later load starts, and emits no instruction. Without it the compiler
/// hoists the loads of several iterations, and spills accumulators to make room for them.
#[inline(always)]
pub fn barrier<S: Simd, V: SimdBase<S>>(mut value: V) -> V {
    let at = value.as_mut_slice().as_mut_ptr().cast::<u8>();
    // SAFETY: the vector is one register long, and its type proves that the CPU has such registers.
    unsafe {
        match size_of::<V::Array>() {
            #[cfg(target_arch = "x86_64")]
            64 if super::is_avx512::<S>() => in_zmm(at.cast()),
            #[cfg(target_arch = "x86_64")]
            32 if super::is_avx2::<S>() => in_ymm(at.cast()),
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            16 => in_baseline(at.cast()),
            _ => {}
        }
    }
    value
}

/// [`barrier`] for a bare register.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn barrier_zmm(_: super::Avx512F, mut value: std::arch::x86_64::__m512) -> std::arch::x86_64::__m512 {
    // SAFETY: the token proves that the CPU has these registers.
    unsafe { in_zmm(&raw mut value) };
    value
}

/// `at + step`, as one addition. Otherwise the compiler multiplies anew for each access of an unrolled loop.
#[inline(always)]
pub fn opaque_add(at: usize, step: usize) -> usize {
    let mut next = at.wrapping_add(step);
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the assembly is a comment.
    unsafe {
        asm!("/* {0} */", inout(reg) next, options(pure, nomem, nostack, preserves_flags))
    };
    next
}

macro_rules! through_register {
    ($name:ident, $arch:literal, $feature:literal, $type:ty, $class:ident) => {
        #[cfg(target_arch = $arch)]
        #[target_feature(enable = $feature)]
        #[inline]
        #[allow(asm_sub_register, reason = "the register is named only in a comment")]
        unsafe fn $name(at: *mut $type) {
            // SAFETY: the caller lends a whole register's bytes, and the assembly is a comment.
            unsafe {
                let mut bits = at.read_unaligned();
                asm!("/* {0} */", inout($class) bits, options(nostack, preserves_flags));
                at.write_unaligned(bits);
            }
        }
    };
}

through_register!(in_zmm, "x86_64", "avx512f", std::arch::x86_64::__m512, zmm_reg);
through_register!(in_ymm, "x86_64", "avx", std::arch::x86_64::__m256, ymm_reg);
through_register!(in_baseline, "x86_64", "sse2", std::arch::x86_64::__m128, xmm_reg);
through_register!(in_baseline, "aarch64", "neon", std::arch::aarch64::float32x4_t, vreg);
