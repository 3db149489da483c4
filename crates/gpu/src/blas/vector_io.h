// Loads and stores of a vector or a matrix's column, for the memory-bound kernels. A thread keeps UNROLL accesses of up
// to 16 bytes in flight for each operand. Alignment is tested here, since only the device can read a pointer array.
#pragma once

#include "blas/blas.h"

constexpr int WIDEST = sizeof(A) > sizeof(B) ? sizeof(A) : sizeof(B);
constexpr int UNROLL = 4, WIDTH = WIDEST > 1 ? 16 / WIDEST : 8;

// The indices of a thread's UNROLL vectors of WIDTH elements, in a column of `len` elements.
struct ThreadSlice {
    i64 first, pitch, len;

    INLINE i64 index(int n) const { return first + n / WIDTH * pitch + n % WIDTH; }
    INLINE bool has(int n) const { return index(n) < len; }
};

template <class X>
struct Fragment {
    Vector<X, WIDTH> vectors[UNROLL];

    INLINE X& operator[](int n) { return vectors[n / WIDTH].at[n % WIDTH]; }
};

template <class X>
struct Column {
    X* start;
    i64 step;

    INLINE Column(const View& view, u64 batch, i64 column)
        : start(view.entry<X>(batch) + view.along(1, column)), step(view.strides[0]) {}

    INLINE bool is_vectorisable(const ThreadSlice& slice) const {
        return step == 1 && (u64)start % alignof(Vector<X, WIDTH>) == 0 && slice.has(UNROLL * WIDTH - 1);
    }

    // Elements past the end are 0.
    INLINE Fragment<X> read(const ThreadSlice& slice) const {
        Fragment<X> values;
        if (is_vectorisable(slice)) {
            UNROLL_FOR (int v = 0; v < UNROLL; v++) values.vectors[v] = load<WIDTH>(start + slice.index(v * WIDTH));
        } else {
            UNROLL_FOR (int n = 0; n < UNROLL * WIDTH; n++)
                values[n] = slice.has(n) ? start[slice.index(n) * step] : X{};
        }
        return values;
    }

    INLINE void write(const ThreadSlice& slice, Fragment<X>& values) const {
        if (is_vectorisable(slice)) {
            UNROLL_FOR (int v = 0; v < UNROLL; v++) store<WIDTH>(start + slice.index(v * WIDTH), values.vectors[v]);
        } else {
            UNROLL_FOR (int n = 0; n < UNROLL * WIDTH; n++)
                if (slice.has(n)) start[slice.index(n) * step] = values[n];
        }
    }
};

#define FOR_EACH_ITEM(n) UNROLL_FOR (int n = 0; n < UNROLL * WIDTH; n++)

// Calls `work` with this thread's slice of each of its tiles. For short columns, several tiles share a block.
template <class Work>
INLINE void for_each_slice(const Params& p, i64 len, Work work) {
    u32 threads = 1u << p.log2_tile_threads;
    FOR_EACH_BLOCK (block, ((p.tiles << p.log2_tile_threads) + THREADS - 1) / THREADS) {
        u64 index = (block * THREADS + threadIdx.x) >> p.log2_tile_threads;
        if (index >= p.tiles) continue;
        Tile tile(p, index, threads * UNROLL * WIDTH, 1);
        work(tile, ThreadSlice{tile.row + (threadIdx.x & (threads - 1)) * WIDTH, threads * WIDTH, len});
    }
}
