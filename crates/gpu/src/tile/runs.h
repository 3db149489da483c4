// Moving a tile of a matrix between global and shared memory in aligned 16-byte vectors, whatever the matrix's
// alignment.
//
// The tile is a number of contiguous runs. Their pitch in shared memory is congruent to their stride in global memory,
// so each run is misaligned by as much in both, and an element's place is still linear in its coordinates.
#pragma once

#include "tile/load.h"

// How many elements after a vector's start this one lies. The tile's first element lies that far into shared memory.
template <class T>
INLINE u32 misalignment(const T* element) {
    return (u32)(u64)element % 16 / sizeof(T);
}

struct Runs {
    Divisor vectors;  // The most that a run touches.
    u32 stride, pitch;
    u32 period;  // A thread takes one vector of runs that are this many apart, which are aligned alike.
    u32 merged;  // The runs are adjacent, and move as one.

    // Starts to copy `count` runs of `len` elements. It also reads what precedes a run in its first vector.
    template <class T>
    INLINE void load(T* shared, const T* global, u32 len, u32 count, u32 threads) const {
        constexpr u32 WIDTH = 16 / sizeof(T);
        if (merged) len *= count, count = 1;
        u32 shift = misalignment(global);
        NO_UNROLL_FOR (u32 item = threadIdx.x; item < period * (u32)vectors.value; item += threads) {
            u32 run = item, vector = vectors.divmod(run);
            i32 first = vector * WIDTH - (shift + run * stride) % WIDTH, left = len - first;
            if (left <= 0) continue;
            const T* from = global + (i32)(run * stride + first);
            T* to = shared + (shift + run * pitch + first);
            u32 bytes = min_of<u32>(left, WIDTH) * sizeof(T);
            NO_UNROLL_FOR (; run < count; run += 2 * period, from += 2 * period * stride, to += 2 * period * pitch) {
                cp_async_prefix(to, from, bytes);
                if (run + period < count) cp_async_prefix(to + period * pitch, from + period * stride, bytes);
            }
        }
    }

    // The partial vectors at a run's ends are stored by adjacent lanes, and so in one transaction each.
    template <class T>
    INLINE void store(T* global, const T* shared, u32 len, u32 count, u32 threads) const {
        constexpr u32 WIDTH = 16 / sizeof(T);
        if (merged) len *= count, count = 1;
        u32 shift = misalignment(global);
        auto copy = [&](auto vector, u32 run, u32 first) {
            constexpr int COUNT = sizeof(vector) / sizeof(T);
            T* to = global + (run * stride + first);
            const T* from = shared + (shift + run * pitch + first);
#pragma unroll 4
            for (; run < count; run += period, to += period * stride, from += period * pitch)
                ::store(to, ::load<COUNT>(from));
        };
        NO_UNROLL_FOR (u32 item = threadIdx.x; item < period * (u32)vectors.value; item += threads) {
            u32 run = item, first = vectors.divmod(run) * WIDTH;
            first += -(shift + run * stride) % WIDTH;
            if (first + WIDTH <= len) copy(Vector<T, WIDTH>{}, run, first);
        }
        if ((shift | len | (merged ? 0 : stride)) % WIDTH == 0) return;
        NO_UNROLL_FOR (u32 item = threadIdx.x; item < period * 2 * WIDTH; item += threads) {
            u32 run = item / (2 * WIDTH), e = item % WIDTH, head = min_of(-(shift + run * stride) % WIDTH, len);
            bool is_tail = item / WIDTH % 2;
            if (e < (is_tail ? (len - head) % WIDTH : head)) copy(T{}, run, is_tail ? len - 1 - e : e);
        }
    }
};
