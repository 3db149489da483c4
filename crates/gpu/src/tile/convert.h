// Conversions. Each rounds once, to nearest even; integers and 8-bit floats saturate, and NaN gives an integer 0.
#pragma once

#include "tile/base.h"

#ifdef __CUDA_ARCH__
INLINE f32 widen(f16 x) {
    f32 y;
    asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x.bits));
    return y;
}
INLINE f16 to_f16(f32 x) {
    f16 y;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y.bits) : "f"(x));
    return y;
}
#else
INLINE f32 widen(f16 x) { return bit_cast<_Float16>(x); }
INLINE f16 to_f16(f32 x) { return bit_cast<f16>((_Float16)x); }
#endif
INLINE f32 widen(bf16 x) { return bit_cast<f32>((u32)x.bits << 16); }
template <class T>
INLINE T widen(T x) {
    return x;
}

INLINE f32 infinity() { return bit_cast<f32>(0x7f800000u); }

template <int FRACTION_BITS, int EXPONENT_BIAS, u8 LARGEST>
INLINE f32 widen(Float8<FRACTION_BITS, EXPONENT_BIAS, LARGEST> x) {
    // As an f32 with the same exponent field, times the ratio of the two biases.
    u32 magnitude = x.bits & 0x7f, sign = (u32)(x.bits & 0x80) << 24;
    f32 value = bit_cast<f32>(sign | magnitude << (23 - FRACTION_BITS)) * bit_cast<f32>((254u - EXPONENT_BIAS) << 23);
    if (LARGEST == 0x7f ? x.bits != 0x80 : magnitude <= LARGEST) return value;
    return bit_cast<f32>(magnitude == 0x7c ? sign | 0x7f800000 : 0x7fc00000);
}

// NVIDIA's instruction converts a pair, and CUDA 13.0 mixes its unused half into the next byte of a vector.
template <int FRACTION_BITS, int EXPONENT_BIAS, u8 LARGEST>
INLINE void round_to_float8(Float8<FRACTION_BITS, EXPONENT_BIAS, LARGEST>& y, f32 x) {
    f32 size = fminf(fabsf(x), widen(Float8<FRACTION_BITS, EXPONENT_BIAS, LARGEST>{LARGEST}));
    // Adding a number whose last place is the result's rounds to that place, and leaves the significand there.
    u32 exponent = max_of(bit_cast<u32>(size) >> 23, 128u - EXPONENT_BIAS);
    u32 significand = bit_cast<u32>(size + bit_cast<f32>((exponent + 23 - FRACTION_BITS) << 23));
    u8 magnitude = ((exponent + EXPONENT_BIAS - 128) << FRACTION_BITS) + significand;
    u8 sign = LARGEST == 0x7f && magnitude == 0 ? 0 : bit_cast<u32>(x) >> 24 & 0x80;
    y.bits = x != x ? 0x7f + (LARGEST == 0x7f) : sign | magnitude;
}

INLINE bf16 to_bf16(f32 x) {
#if NVIDIA_ARCH >= 800
    bf16 y;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(y.bits) : "f"(x));
    return y;
#else
    u32 bits = bit_cast<u32>(x);
    return {(u16)(x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
#endif
}

// Rounding to odd keeps a sticky bit, so that a second rounding gives what a single one would.
INLINE f32 round_to_odd(f64 x) {
    f32 near = (f32)x;
    if (near == x || x != x) return near;
    return bit_cast<f32>((bit_cast<u32>(near) - (fabs((f64)near) > fabs(x))) | 1);
}
INLINE f32 round_to_odd(f32 x) { return x; }

template <class To, class From>
INLINE To convert(From from) {
    auto x = widen(from);
    constexpr bool is_float = Same<decltype(x), f32>::value || Same<decltype(x), f64>::value;
    if constexpr (Same<To, From>::value) {
        return from;
    } else if constexpr (Same<To, f16>::value) {
        return to_f16(round_to_odd(x));
    } else if constexpr (Same<To, bf16>::value) {
        return to_bf16(round_to_odd(x));
    } else if constexpr (sizeof(To) == 1 && !Same<To, i8>::value && !Same<To, u8>::value && !Same<To, bool>::value) {
        To y;
        round_to_float8(y, round_to_odd(x));
        return y;
    } else if constexpr (Same<To, f32>::value || Same<To, f64>::value || !is_float) {
        return (To)x;
    } else {
        constexpr To highest = (To)(~0ull >> (65 - 8 * sizeof(To)));
        f64 rounded = rint((f64)x);
        return x != x ? 0 : rounded >= (f64)highest ? highest : rounded <= -1.0 - highest ? -highest - 1 : (To)rounded;
    }
}
