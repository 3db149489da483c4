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

// A butterfly all-reduce: the sum over each aligned run of LANES lanes, in all of them.
template <int LANES, class T>
INLINE T warp_sum(T value) {
    UNROLL_FOR (int mask = LANES / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
    return value;
}
