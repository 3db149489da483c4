// Where a thread's accumulators lie in a tile: as the tensor cores leave them, or as suits products by FMA.
//
// A thread has BLOCK_ACCS of them for each 16 columns, in THREAD_ROWS rows that it shares with ROW_LANES adjacent
// lanes. RUN adjacent accumulators lie in adjacent columns. `slot_of` says which of the thread's rows accumulator `n`
// lies in, and `row_of` where that row is in the tile.
#pragma once

#include "attention/params.h"
#include "tile/load.h"

#if TENSOR_CORES
#include "tile/mma.h"

constexpr int M_FRAGS = WARP_ROWS / 16, BLOCK_ACCS = M_FRAGS * MMA_ACCS, THREAD_ROWS = M_FRAGS * LANE_ROWS;
constexpr int ROW_LANES = 16 * LANE_ROWS / MMA_ACCS, RUN = MMA_SYNC ? 2 : 1;

INLINE constexpr int slot_of(int n) { return n / MMA_ACCS % M_FRAGS * LANE_ROWS + n / RUN % LANE_ROWS; }
INLINE i32 row_of(int slot) {
    return threadIdx.x / WAVE * WARP_ROWS + slot / LANE_ROWS * 16 + acc_row(acc_index(slot % LANE_ROWS, 0), lane_id());
}
#else
constexpr int BLOCK_ACCS = 4, THREAD_ROWS = 4, ROW_LANES = 16, RUN = 1;

INLINE constexpr int slot_of(int n) { return n % 4; }
INLINE i32 row_of(int slot) { return threadIdx.x / 16 * 4 + slot; }
#endif

// An accumulator's column is the thread's first one and a constant.
INLINE i32 thread_column() { return threadIdx.x % ROW_LANES * RUN; }
INLINE constexpr int column_step(int n) { return n / BLOCK_ACCS * 16 + (RUN == 2 ? n % 2 + n / 4 % 2 * 8 : 0); }
INLINE i32 column_of(int n) { return thread_column() + column_step(n); }

// Among four lanes, each of which has a word of four vectors, leaves one whole vector in each.
INLINE Vector<u32, 4> transposed_in_quad(Vector<u32, 4> words) {
    UNROLL_FOR (int step = 0; step < 4; step++) {
        int mask = 1 + step / 2, low = step % 2 * (3 - mask);
        bool is_upper = threadIdx.x & mask;
        u32 received = shuffle_xor(is_upper ? words.at[low] : words.at[low + mask], mask);
        words.at[low] = is_upper ? received : words.at[low];
        words.at[low + mask] = is_upper ? words.at[low + mask] : received;
    }
    return words;
}

// From a lane's pairs of 16-bit values in a 16 x 16 block whose rows are queries, to its pairs in the tile.
INLINE Vector<u32, 4> in_tile_order(Vector<u32, 4> pairs) {
    if (!KEY_ROWS) return pairs;
    return {{movmatrix(pairs.at[0]), movmatrix(pairs.at[2]), movmatrix(pairs.at[1]), movmatrix(pairs.at[3])}};
}

constexpr int SCORES = COLUMNS / 16 * BLOCK_ACCS;

template <int WHICH>
constexpr int SIZE_OF = WHICH ? SIZE_1 : SIZE_0;

template <int WHICH, class First, class Second>
INLINE auto& either(First& first, Second& second) {
    if constexpr (WHICH) return second;
    else return first;
}
