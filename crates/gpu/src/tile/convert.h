// Conversions. Each rounds once, to nearest even; integers saturate, and NaN gives 0.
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
    } else if constexpr (Same<To, f32>::value || Same<To, f64>::value || !is_float) {
        return (To)x;
    } else {
        constexpr To highest = (To)(~0ull >> (65 - 8 * sizeof(To)));
        f64 rounded = rint((f64)x);
        return x != x ? 0 : rounded >= (f64)highest ? highest : rounded <= -1.0 - highest ? -highest - 1 : (To)rounded;
    }
}
