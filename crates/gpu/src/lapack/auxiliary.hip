// Row swaps, COLUMNS columns a block, and the search for a zero on a diagonal. Bound by memory latency, so CHUNK swaps
// are composed into one gather: a thread takes one of the rows that they touch, and follows them back to its source.

#include "lapack/lapack.h"
#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int COLUMNS = 16;
#endif

constexpr int CHUNK = 32, ITEMS = COLUMNS * 2 * CHUNK / THREADS;

enum Kind : u64 { SWAP, SWAP_BACKWARDS, FIND_ZERO };

INLINE void find_zero(const Params& p, u64 batch) {
    const T* a = p.a.entry<T>(batch);
    Candidate first = {0, ~0u};
    for (i64 i = threadIdx.x; i < p.a.sizes[0]; i += THREADS)
        if (equals(a[p.a.offset(i, i)], 0)) first.merge({0, (u32)i});
    block_reduce<THREADS>(first);
    if (threadIdx.x == 0) *p.b.entry<i32>(batch) = first.row + 1;
}

INLINE void swap_rows(const Params& p, Tile tile) {
    __shared__ u32 others[CHUNK];
    const i32* pivots = p.a.entry<i32>(tile.batch);
    const bool backwards = p.kind == SWAP_BACKWARDS;
    const u32 chunks = (p.a.sizes[0] + CHUNK - 1) / CHUNK, slot = threadIdx.x % CHUNK;
    const i64 left = tile.column + threadIdx.x / (2 * CHUNK) * ITEMS;
    T* b = p.b.entry<T>(tile.batch) + left * p.b.strides[1];
    for (u32 turn = 0; turn < chunks; turn++) {
        u32 top = (backwards ? chunks - 1 - turn : turn) * CHUNK;
        if (threadIdx.x < CHUNK) {
            u32 other = top + slot < p.a.sizes[0] ? (u32)pivots[top + slot] - 1 - (u32)p.first_row : ~0u;
            others[slot] = other < p.b.sizes[0] ? other : top + slot;
        }
        __syncthreads();
        // A row that two threads have gets the same value from both.
        u32 row = threadIdx.x / CHUNK % 2 ? others[slot] : top + slot, source = row;
        UNROLL_FOR (int step = 0; step < CHUNK; step++) {
            u32 k = backwards ? step : CHUNK - 1 - step;
            source = source == top + k ? others[k] : source == others[k] ? top + k : source;
        }
        T values[ITEMS];
        auto moves = [&](int item) { return source != row && left + item < p.b.sizes[1]; };
        UNROLL_FOR (int item = 0; item < ITEMS; item++)
            values[item] = moves(item) ? b[source + item * p.b.strides[1]] : T{};
        __syncthreads();
        UNROLL_FOR (int item = 0; item < ITEMS; item++)
            if (moves(item)) b[row + item * p.b.strides[1]] = values[item];
    }
}

KERNEL(p) {
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, 0, COLUMNS);
        if (p.kind == FIND_ZERO) find_zero(p, tile.batch);
        else swap_rows(p, tile);
    }
}
