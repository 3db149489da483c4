// The parameters and tiles of tma.hip, which its two epilogues share.
#pragma once

#include "gemm/epilogue.h"
#include "tile/tma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 In;
constexpr int THREADS = 384, TILE_M = 192, FRAGS = 2, STAGES = 5, CLUSTER = 2, SHARED_BYTES = 219 << 10;
constexpr bool PING_PONG = true, A_M_MAJOR = false, B_N_MAJOR = false;
#endif

struct Params {
    TensorMap a, b, c, d;  // Only box_store.h uses the last two.
    EpilogueParams epilogue;
    Divisor m_tiles, n_tiles;  // Of a cluster.
    u32 tiles, steps;
    u16 is_batched[4];  // A, B, C and D.
};

constexpr int BOX = 64, CONSUMERS = 2, TILE_N = BOX * FRAGS * (PING_PONG ? 1 : CONSUMERS), ACCS = TILE_M / 2;
typedef f32 Accumulators[FRAGS][ACCS];

// Tiles go through all of M for a band of about 2048 columns, so that those in flight share their operands in L2.
struct Tile {
    u32 m, n, entry;

    INLINE Tile(const Params& p, u32 index) {
        constexpr u32 BAND = 2048 / (CLUSTER * TILE_N);
        entry = index;
        u32 inner = p.m_tiles.divmod(entry), outer = p.n_tiles.divmod(entry), first = outer / BAND * BAND;
        u32 width = min_of<u32>(p.n_tiles.value - first, BAND), place = (outer - first) * (u32)p.m_tiles.value + inner;
        m = place / width * TILE_M;
        n = ((first + place % width) * CLUSTER + blockIdx.x % CLUSTER) * TILE_N;
    }
};
