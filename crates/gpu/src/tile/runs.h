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

// Calls `move(global, shared, exists)` for places that are `step` apart in a range of `left`, a few at a time.
template <class Global, class Shared, class Move>
INLINE void for_each_place(Global* global, u32 global_step, Shared* shared, u32 shared_step, i32 left, i32 step,
                           Move move) {
    constexpr int UNROLL = 4;
    NO_UNROLL_FOR (; left > 0; left -= UNROLL * step) {
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            move(global, shared, left > i * step);
            global = offset_by(global, global_step), shared += shared_step;
        }
    }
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
        u32 shift = misalignment(global), end = shift + len * count;
        auto copy = [](u32 bytes) {
            return [=](const T* from, T* to, bool exists) {
                if (exists) cp_async_prefix(to, from, bytes);
            };
        };
        if (merged) {
            u32 first = threadIdx.x * WIDTH, step = threads * WIDTH, whole = end / WIDTH * WIDTH;
            global -= shift;
            for_each_place(global + first, step, shared + first, step, whole - first, step, copy(16));
            return copy(end % WIDTH * sizeof(T))(global + whole, shared + whole, threadIdx.x == 0 && whole < end);
        }
        NO_UNROLL_FOR (u32 item = threadIdx.x; item < period * (u32)vectors.value; item += threads) {
            u32 run = item, vector = vectors.divmod(run);
            i32 first = vector * WIDTH - (shift + run * stride) % WIDTH, left = len - first;
            for_each_place(global + (i32)(run * stride + first), period * stride,
                           shared + (shift + run * pitch + first), period * pitch, left > 0 ? count - run : 0, period,
                           copy(min_of<u32>(left, WIDTH) * sizeof(T)));
        }
    }

    // The partial vectors at a run's ends are stored by adjacent lanes, and so in one transaction each.
    template <class T>
    INLINE void store(T* global, const T* shared, u32 len, u32 count, u32 threads) const {
        constexpr u32 WIDTH = 16 / sizeof(T);
        u32 shift = misalignment(global);
        if (merged) len *= count, count = 1;
        auto copy = [&](auto unit, u32 run, u32 first, bool is_along_run) {
            constexpr int COUNT = sizeof(unit) / sizeof(T);
            u32 step = threads * WIDTH;
            for_each_place(
                global + (run * stride + first), is_along_run ? step : period * stride,
                shared + (shift + run * pitch + first), is_along_run ? step : period * pitch,
                is_along_run ? len - first - (WIDTH - 1) : count - run, is_along_run ? step : period,
                [](T* to, const T* from, bool exists) { store_if(exists, to, load_or_zero<COUNT>(from, exists)); });
        };
        NO_UNROLL_FOR (u32 item = threadIdx.x; item < (merged ? threads : period * (u32)vectors.value);
                       item += threads) {
            u32 run = item, first = vectors.divmod(run) * WIDTH;
            first += -(shift + run * stride) % WIDTH;
            if (first + WIDTH <= len && run < count) copy(Vector<T, WIDTH>{}, run, first, merged);
        }
        if ((shift | len | (merged ? 0 : stride)) % WIDTH == 0) return;
        NO_UNROLL_FOR (u32 item = threadIdx.x; item < period * 2 * WIDTH; item += threads) {
            u32 run = item / (2 * WIDTH), e = item % WIDTH, head = min_of(-(shift + run * stride) % WIDTH, len);
            bool is_tail = item / WIDTH % 2;
            if (e < (is_tail ? (len - head) % WIDTH : head)) copy(T{}, run, is_tail ? len - 1 - e : e, false);
        }
    }
};
