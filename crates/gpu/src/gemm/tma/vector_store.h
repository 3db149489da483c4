// Any epilogue for tma.hip. The f32 sums pass through shared memory, so that each lane gets vectors of D's rows.
#pragma once

#include "gemm/tma/tile.h"

static_assert(WIDTH == 8, "eight lanes store a box's rows");

// A warp passes 8 columns of 64 rows at a time through shared memory. The second half of each vector lies apart from
// the first, and columns are padded, to avoid bank conflicts.
constexpr int HALF_PITCH = 36, COLUMN_PITCH = 2 * HALF_PITCH;

struct OutputMemory {
    f32 staging[4 * CONSUMERS][8 * COLUMN_PITCH];

    INLINE void init() {}
};

// A warp's columns start at `n`, and are 16 of every 64.
struct Output {
    MatmulEpilogue out;
    f32* staging;

    INLINE Output(const Params& p, OutputMemory& memory) : out(p.epilogue), staging(memory.staging[threadIdx.x / 32]) {}

    INLINE void begin_tile(const Params& p, const Tile& tile, u32 n) {
        u32 lane = threadIdx.x % 32, column = n + lane / 16 * BOX + lane % 16;
        if (!(HAS_C || READS_AUX) || lane / 16 >= FRAGS || column >= p.epilogue.columns) return;
        NO_UNROLL_FOR (u32 row = tile.m; row < min_of<u32>(tile.m + TILE_M, p.epilogue.rows); row += BOX) {
            if (HAS_C) prefetch_l2(p.epilogue.c.at(tile.entry, row, column));
            if (READS_AUX) prefetch_l2(p.epilogue.aux.at(tile.entry, row, column));
        }
    }

    INLINE void store_tile(const Params& p, const Accumulators& acc, const Tile& tile, u32 n) {
        constexpr u32 PER_BOX = 4 * FRAGS, COUNT = TILE_M / BOX * PER_BOX;
        u32 lane = no_hoist(threadIdx.x % 32);
        auto row = [&](u32 i) { return tile.m + i / PER_BOX * BOX + lane % 8 * WIDTH; };
        auto column = [&](u32 i) { return n + i / 4 % FRAGS * BOX + i % 4 * 4 + lane / 8; };
        auto exists = [&](u32 i) { return row(i) < (u32)p.epilogue.rows && column(i) < (u32)p.epilogue.columns; };
        auto load_inputs = [&](u32 i) {
            return out.load_inputs(tile.entry, row(i), column(i), i < COUNT && exists(i));
        };
        auto load_rows = [&](u32 i) { return out.load_rows(min_of<u32>(row(i), p.epilogue.rows - WIDTH)); };

        MatmulEpilogue::Inputs inputs[2] = {load_inputs(0), load_inputs(1)};
        MatmulEpilogue::Rows rows, next_rows = load_rows(0);
        UNROLL_FOR (u32 i = 0; i < COUNT; i += 2) {
            if (i % PER_BOX == 0) rows = next_rows;
            if (i % PER_BOX == 0 && i + PER_BOX < COUNT) next_rows = load_rows(i + PER_BOX);
            warp_sync();
            f32* to = staging + lane / 4 * COLUMN_PITCH + lane / 2 % 2 * HALF_PITCH + lane % 2 * 2;
            const f32* own = acc[i / 4 % FRAGS] + i / PER_BOX * 32 + i % 4;
            UNROLL_FOR (int j = 0; j < 8; j++) store_shared(to + 4 * j, own[4 * j], own[4 * j + 1]);
            warp_sync();
            UNROLL_FOR (int half = 0; half < 2; half++) {
                const f32* from = staging + (4 * half + lane / 8) * COLUMN_PITCH + lane % 8 * 4;
                auto values = bit_cast<Values>(Vector<Vector<f32, 4>, 2>{load<4>(from), load<4>(from + HALF_PITCH)});
                if (exists(i + half)) out.apply(values, rows, inputs[half], tile.entry, row(i), column(i + half));
                inputs[half] = load_inputs(i + 2 + half);
            }
        }
    }

    INLINE void finish() { out.finish(); }
};
