// AMD's vector instructions on 32-bit registers, for inline assembly. A name ends in the number of operands that are
// read. It follows the files whose functions it calls.

#include "primitives.h"

#define ONE(NAME, T, RESULT)                           \
    EXPORT u32 __amdgcn_assembly_v_##NAME##_1(u32 x) { \
        T a = bits<T>(x);                              \
        return bits<u32>(RESULT);                      \
    }
#define TWO(NAME, T, RESULT)                                  \
    EXPORT u32 __amdgcn_assembly_v_##NAME##_2(u32 x, u32 y) { \
        T a = bits<T>(x), b = bits<T>(y);                     \
        return bits<u32>(RESULT);                             \
    }
#define THREE(NAME, T, RESULT)                                       \
    EXPORT u32 __amdgcn_assembly_v_##NAME##_3(u32 x, u32 y, u32 z) { \
        T a = bits<T>(x), b = bits<T>(y), c = bits<T>(z);            \
        return bits<u32>(RESULT);                                    \
    }

ONE(mov_b32, u32, a)
ONE(not_b32, u32, ~a)
ONE(bfrev_b32, u32, __builtin_bitreverse32(a))
TWO(and_b32, u32, a& b)
TWO(or_b32, u32, a | b)
TWO(xor_b32, u32, a ^ b)
TWO(lshlrev_b32, u32, b << (a & 31))
TWO(lshrrev_b32, u32, b >> (a & 31))
TWO(ashrrev_i32, int, b >> (a & 31))
THREE(bfe_u32, u32, __amdgcn_ubfe_i32(a, b, c))
THREE(bfe_i32, int, __amdgcn_sbfe_i32(a, b, c))
THREE(bfi_b32, u32, (a & b) | (~a & c))
THREE(perm_b32, u32, __amdgcn_perm(a, b, c))
THREE(and_or_b32, u32, (a & b) | c)
THREE(lshl_or_b32, u32, a << (b & 31) | c)

// The first of each pair is its name before RDNA.
TWO(add_u32, u32, a + b)
TWO(add_nc_u32, u32, a + b)
TWO(sub_u32, u32, a - b)
TWO(sub_nc_u32, u32, a - b)
THREE(add3_u32, u32, a + b + c)
TWO(mul_lo_u32, u32, a* b)
TWO(mul_hi_u32, u32, __ockl_mul_hi_u32(a, b))
TWO(mul_hi_i32, int, __ockl_mul_hi_i32(a, b))
TWO(min_i32, int, a < b ? a : b)
TWO(max_i32, int, a > b ? a : b)
TWO(min_u32, u32, a < b ? a : b)
TWO(max_u32, u32, a > b ? a : b)
TWO(bcnt_u32_b32, u32, __builtin_popcount(a) + b)
THREE(dot4_i32_i8, int, __amdgcn_sdot4(a, b, c, false))
THREE(dot4_u32_u8, u32, __amdgcn_udot4(a, b, c, false))

TWO(add_f32, float, a + b)
TWO(sub_f32, float, a - b)
TWO(mul_f32, float, a* b)
TWO(min_f32, float, __builtin_fminf(a, b))
TWO(max_f32, float, __builtin_fmaxf(a, b))
THREE(fma_f32, float, __builtin_fmaf(a, b, c))
THREE(fmac_f32, float, __builtin_fmaf(a, b, c))
THREE(mac_f32, float, a* b + c)
ONE(rcp_f32, float, __amdgcn_rcp_f32(a))
ONE(rsq_f32, float, __amdgcn_rsq_f32(a))
ONE(sqrt_f32, float, __amdgcn_sqrt_f32(a))
ONE(exp_f32, float, __amdgcn_exp2_f32(a))
ONE(log_f32, float, __amdgcn_log_f32(a))
ONE(cvt_f32_i32, int, float(a))
ONE(cvt_f32_u32, u32, float(a))

TWO(pk_add_f16, half2, a + b)
TWO(pk_mul_f16, half2, a* b)
THREE(pk_fma_f16, half2, __builtin_elementwise_fma(a, b, c))

EXPORT u32 __amdgcn_assembly_v_dot2_f32_f16_3(u32 a, u32 b, u32 addend) {
    return bits<u32>(__amdgcn_fdot2(bits<half2>(a), bits<half2>(b), bits<float>(addend), false));
}
