// Shuffles and reductions within a warp.
#pragma once

#include "tile/base.h"

// The value of lane `this lane ^ mask`. The whole warp must call it.
template <class T>
INLINE T shuffle_xor(T value, int mask) {
#ifdef __CUDA_ARCH__
    return __shfl_xor_sync(~0u, value, mask);
#else
    return __shfl_xor(value, mask);
#endif
}

// The value of that lane, modulo WAVE. The whole warp must call it.
template <class T>
INLINE T shuffle(T value, int lane) {
#ifdef __CUDA_ARCH__
    return __shfl_sync(~0u, value, lane);
#else
    return __shfl(value, lane & (WAVE - 1));
#endif
}

// Transposes an 8 x 8 matrix of 16-bit elements, of which lane 4 * r + c has pair c of row r.
INLINE u32 movmatrix(u32 pair) {
#if NVIDIA_ARCH >= 750
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    return pair;
#else
    u32 from = threadIdx.x % 4 * 8 + threadIdx.x % 32 / 8, shift = threadIdx.x / 4 % 2 * 16;
    return (shuffle(pair, from) >> shift & 0xffff) | shuffle(pair, from + 4) >> shift << 16;
#endif
}

// A butterfly all-reduce: the sum over each aligned run of LANES lanes, in all of them.
template <int LANES, class T>
INLINE T warp_sum(T value) {
    UNROLL_FOR (int mask = LANES / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
    return value;
}
