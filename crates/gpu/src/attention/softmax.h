// The arithmetic of a row's softmax, and what is kept of it.
#pragma once

#include "attention/params.h"

INLINE f64 exponential(f64 x) { return exp(x); }
INLINE f32 exponential(f32 x) {
#ifdef __CUDA_ARCH__
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * 1.44269504f));
    return x;
#else
    return exp2f(x * 1.44269504f);
#endif
}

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
INLINE Compute inverse_of(Compute sum) { return sum == 0 ? 0 : 1 / sum; }

INLINE void store_statistics(const Params& p, u64 row, Compute maximum, Compute sum) {
    if (p.statistics[0]) p.statistics[0][row] = maximum, p.statistics[1][row] = inverse_of(sum);
}
