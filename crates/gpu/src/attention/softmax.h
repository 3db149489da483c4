// The arithmetic of a row's softmax, and what is kept of it.
#pragma once

#include "attention/params.h"

constexpr f32 LOG2_E = 1.44269504f;

INLINE f32 exponential_2(f32 x) {
#ifdef __CUDA_ARCH__
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return exp2f(x);
#endif
}
INLINE f32 exponential(f32 x) { return exponential_2(x * LOG2_E); }
INLINE f64 exponential(f64 x) { return exp(x); }

// These pass over NaN.
INLINE f32 larger(f32 a, f32 b) { return fmaxf(a, b); }
INLINE f64 larger(f64 a, f64 b) { return fmax(a, b); }
INLINE Compute larger_magnitude(Compute largest, Compute x) { return larger(largest, x < 0 ? -x : x); }

template <int LANES>
INLINE Compute warp_largest(Compute value) {
    UNROLL_FOR (int mask = LANES / 2; mask > 0; mask /= 2) value = larger(value, shuffle_xor(value, mask));
    return value;
}

// The bits of f32 magnitudes order as the numbers do.
INLINE void note_amax(u32* amax, Compute largest) {
    if constexpr (HAS_AMAX) {
        largest = warp_largest<WAVE>(largest);
        if (amax && threadIdx.x % WAVE == 0) atomicMax(amax, bit_cast<u32>((f32)largest) & 0x7fffffff);
    }
}

// A query that sees no key gives zeros.
INLINE Compute shift_of(Compute maximum) { return maximum == -infinity() ? 0 : maximum; }
INLINE f64 inverse_of(f64 sum) { return sum == 0 ? 0 : 1 / sum; }
INLINE f32 inverse_of(f32 sum) {
#ifdef __CUDA_ARCH__
    // Within one unit in the last place, and with no branch.
    f32 inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(sum));
    return sum == 0 ? 0 : inverse;
#else
    return sum == 0 ? 0 : 1 / sum;
#endif
}

INLINE void store_statistics(const Attention& p, u64 row, Compute maximum, Compute inverse) {
    if (p.statistics[1]) p.statistics[0][row] = maximum, p.statistics[1][row] = inverse;
    else if (p.statistics[0]) p.statistics[0][row] = inverse == 0 ? 0 : maximum - log(inverse);
}
