// A barrier across blocks, whose arrival and wait are separate calls. Only blocks of a cooperative launch may wait for
// each other: any other launch may leave one of them without an SM for ever.
#pragma once

#include "tile/common.h"

// It counts arrivals from 0. Every thread of a block makes each call.
struct GridBarrier {
    u32* count;

    // Releases the block's stores so far. `leader` is true in one thread.
    INLINE void arrive(bool leader) const {
#if NVIDIA_ARCH >= 700
        __syncthreads();
        if (leader) asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(count) : "memory");
#else
        __threadfence();
        __syncthreads();
        if (leader) atomicAdd(count, 1u);
#endif
    }

    INLINE void wait(bool leader, u32 arrivals) const {
        // The difference stays right when the count wraps.
        while (leader && (i32)(peek() - arrivals) < 0) {
        }
        __syncthreads();
#if NVIDIA_ARCH < 700
        __threadfence();
#endif
    }

    INLINE u32 peek() const {
#if NVIDIA_ARCH >= 700
        u32 value;
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(count) : "memory");
        return value;
#else
        return atomicAdd(count, 0u);
#endif
    }
};
