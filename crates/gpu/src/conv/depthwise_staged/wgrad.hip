// The wgrad of a half-typed, channels-last convolution with groups of up to four channels, by FMA. A thread keeps its
// gradients in registers, and each block writes one split's partials. Small filters are bound by memory, and large ones
// by FMA.

#include "conv/depthwise_staged/tile.h"

#ifndef ENTRY                     // The planner defines this. The value here lets the file parse alone.
constexpr bool IS_RAGGED = true;  // Whether a row may end within a tile.
#endif

constexpr int SUMS = FILTER_H * FILTER_W * GROUP;

// Adds up the block's slots, always in the same order.
INLINE void store_partials(const Params& p, u8* memory, const Weights& sums, u32 part, u32 first) {
    auto* shares = (Vector<f32, 2>(*)[THREADS])memory;
    __syncthreads();
    UNROLL_FOR (int i = 0; i < SUMS; i++) {
        const f32* pair = sums[i / GROUP / FILTER_W][i / GROUP % FILTER_W][i % GROUP];
        shares[i][threadIdx.x] = {{pair[0], pair[1]}};
    }
    __syncthreads();
    u32 lane = threadIdx.x % LANES, channel = first + 2 * lane;
    NO_UNROLL_FOR (u32 i = threadIdx.x / LANES; i < SUMS && channel < p.channels; i += THREADS / LANES) {
        Vector<f32, 2> total = {};
        UNROLL_FOR (int slot = 0; slot < THREADS; slot += LANES)
            UNROLL_FOR (int e = 0; e < 2; e++) total.at[e] += shares[i][slot + lane].at[e];
        store((f32*)p.output + ((u64)(part * SUMS + i) * p.channels + channel), total);
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    u32 part = blockIdx.x, first = p.channel_runs.divmod(part) * CHANNELS;
    Slot slot(p);
    Weights sums = {};
    auto accumulate = [&](const u8* stage, const Corner& corner) {
        i32 columns = slot.room(p, corner, 0), rows = slot.room(p, corner, 1);
        if (min_of(min_of(columns, rows), slot.room(p, corner, 2)) <= 0) return;
        const u8* dy = slot.in_stage<1>(p, stage);
        f32 gradients[TILE_H][TILE_W][2];
        for_each_row(p, slot.in_stage<0>(p, stage), [&](int row, int tap_row, auto products) {
            const u8* line = dy + row * (u32)p.images[1].box_lens[0].value * PIXEL_BYTES;
            UNROLL_FOR (int column = 0; column < TILE_W && tap_row == 0; column++)
                load_widened(gradients[row][column], line + column * PIXEL_BYTES);
            // Past the image dy is zero, but x may be infinite or NaN.
            if (row >= rows) return;
            UNROLL_FOR (int column = 0; column < TILE_W; column++) {
                if (IS_RAGGED && column >= columns) continue;
                products(column, [&](int tap, int input, int output, f32 x) {
                    sums[tap_row][tap][input][output] += x * gradients[row][column][output];
                });
            }
        });
    };
    for_each_box<true>(p, memory, part, first, [] {}, accumulate);
    store_partials(p, memory, sums, part, first);
}
