// Reductions within a block, in a fixed order. All of the block's BLOCK threads must call them.
#pragma once

#include "tile/common.h"

// A tree reduction in shared memory with `Acc::merge`, over `count` threads (a power of two) that are `stride` apart.
// `rank` is this thread's index among them, and rank 0 gets the result.
template <int BLOCK, class Acc>
INLINE void block_reduce(Acc& acc, u32 rank = threadIdx.x, u32 count = BLOCK, u32 stride = 1) {
    __shared__ Acc shared[BLOCK];
    // Each slot is written once and then read once, so one barrier per level is enough.
    for (u32 half = count / 2; half > 0; half /= 2) {
        if (rank >= half && rank < 2 * half) shared[threadIdx.x] = acc;
        __syncthreads();
        if (rank < half) acc.merge(shared[threadIdx.x + half * stride]);
    }
    if (count > 1) __syncthreads();
}

// The Max or Sum over each set of COUNT threads, in all of them. A set is consecutive threads or, if STRIDED, every
// (BLOCK / COUNT)th thread. It shuffles within warps, and uses shared memory between them.
template <ReduceOp OP, int BLOCK, int COUNT, bool STRIDED, class T>
INLINE T block_all_reduce(T value) {
    constexpr int STRIDE = STRIDED ? BLOCK / COUNT : 1, PITCH = max_of(STRIDE, WAVE), WARPS = STRIDE * COUNT / PITCH;
    auto merge = [](T a, T b) -> T {
        if constexpr (OP == ReduceOp::Max) return fmax(a, b);
        else return a + b;
    };
    UNROLL_FOR (int mask = STRIDE; mask < STRIDE * COUNT && mask < WAVE; mask *= 2) {
        value = merge(value, shuffle_xor(value, mask));
    }
    if constexpr (WARPS > 1) {
        __shared__ T shared[BLOCK];
        __syncthreads();
        shared[threadIdx.x] = value;
        __syncthreads();
        const T* first = shared + (threadIdx.x - threadIdx.x / PITCH % WARPS * PITCH);
        if constexpr (STRIDED) {
            value = first[0];
            UNROLL_FOR (int warp = 1; warp < WARPS; warp++) value = merge(value, first[warp * PITCH]);
        } else {
            value = first[threadIdx.x % WARPS * PITCH];
            UNROLL_FOR (int mask = 1; mask < WARPS; mask *= 2) value = merge(value, shuffle_xor(value, mask));
        }
    }
    return value;
}
