// A tile's accumulators, which the warps hold in fragments of 16 rows, and their way to memory as split-K partials.
#pragma once

#include "conv/direct/params.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int WARPS = 256 / WAVE, BLOCKS = 2, M_FRAGS = 2, TILE_N = 64;  // WARPS: those that multiply.
constexpr bool USES_WGMMA = false;
#endif

constexpr int TILE_M = 16 * M_FRAGS * WARPS, N_FRAGS = (TILE_N + 15) / 16, FRAGMENT_COLUMNS = TILE_N < 16 ? TILE_N : 16;
constexpr int LANE_ACCS = 16 * FRAGMENT_COLUMNS / WAVE;
constexpr bool BF16X3 = USES_BF16X3<T>;

typedef GatheredFragment<T, A> FragmentA;
typedef GatheredFragment<T, B> FragmentB;
typedef f32 Accumulators[M_FRAGS][N_FRAGS][MMA_ACCS];

// Which of the tile's fragments is the warp's number `i`. A small tile leaves out whole warps, or whole wgmmas.
INLINE u32 own_fragment(int i, u32 thread = threadIdx.x) {
    return USES_WGMMA ? i * WARPS + thread / WAVE : thread / WAVE * M_FRAGS + i;
}

INLINE u32 tile_partials(const Params& p) { return (u32)p.fragments.value * 16 * TILE_N; }

// A tile's partials are column-major.
template <class FragmentOf>
INLINE void store_columns(const Params& p, f32* partials, const Accumulators& acc, FragmentOf fragment_of,
                          u32 padding = 0) {
    u32 lane = no_hoist(lane_id()), rows = (u32)p.fragments.value * 16, pitch = rows + padding;
    UNROLL_FOR (int i = 0; i < M_FRAGS; i++) {
        u32 first = 16 * fragment_of(i);
        if (first >= rows) continue;
        f32* to = partials + (acc_column(0, lane) * pitch + first + acc_row(0, lane));
        UNROLL_FOR (int index = 0; index < N_FRAGS * LANE_ACCS; index++) {
            int j = index / LANE_ACCS, e = index % LANE_ACCS;
            to[(u64)pitch * (16 * j + acc_column(e, 0)) + acc_row(e, 0)] = acc[i][j][e];
        }
    }
}

INLINE void store_partials(const Params& p, f32* partials, const Accumulators& acc, u32 padding = 0) {
    store_columns(p, partials, acc, [](int i) { return own_fragment(i, no_hoist(threadIdx.x)); }, padding);
}
