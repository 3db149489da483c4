// The epilogue of tma.hip for an output whose channels are aligned vectors. Each wgmma's results leave as one box.
#pragma once

#include "conv/tma/tile.h"
#include "tile/tma_store.h"

// One warpgroup's, with the swizzle.
struct alignas(1024) BoxStaging {
    T rows[COLUMNS][BOX];

    // `channel` is the warpgroup's first. Thread 0 must wait for the last store before the block ends.
    INLINE void store_tile(const Params& p, const Accumulators& acc, const Tile& tile, u32 channel, u32 barrier,
                           u32 thread) {
        Biases biases(p.to, channel, thread);
        u32 vector = (thread / 32 * 2 + thread / 8 % 2) ^ thread % 8;
        i32 at[AXES];
        UNROLL_FOR (int dim = 0; dim < AXES; dim++)
            at[dim] = IS_DGRAD ? tile.corner[dim] * (u32)p.axes[dim].phases.value + tile.phases[dim] : tile.corner[dim];
        UNROLL_FOR (int j = 0; j < FRAGS; j++) {
            if (j > 0 && channel + j * BOX >= p.to.channels) break;
            if (thread == 0) tma_store_wait<0>();
            warpgroup_sync(barrier);
            UNROLL_FOR (int pixel = 0; pixel < COLUMNS; pixel += 16) {
                u32 words[4], row = thread % 8 + (pixel + 8 < COLUMNS ? thread / 16 % 2 * 8 : 0);
                biases.finish(words, p.to, acc, j, pixel);
                stmatrix<true>(&rows[pixel + row][8 * vector], words);
            }
            fence_proxy_async();
            warpgroup_sync(barrier);
            if (thread == 0) tma_store_box(p.output, channel + j * BOX, at, rows);
        }
    }
};
