// The forward pass and dgrad of a half-typed, channels-last convolution with groups of up to four channels, by FMA. A
// thread keeps its weights in registers. Small filters are bound by memory, and large ones by FMA.

#include "conv/depthwise_staged/tile.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr bool HAS_BIAS = false;
constexpr auto ACTIVATION = Activation::Identity;
#endif

INLINE void load_weights(const Params& p, Weights& weights, u32 channel) {
    UNROLL_FOR (int i = 0; i < FILTER_H * FILTER_W * GROUP * 2; i++) {
        int output = i % 2, input = i / 2 % GROUP, column = i / (2 * GROUP) % FILTER_W,
            row = i / (2 * GROUP * FILTER_W);
        u32 own = channel + output;
        i32 offset = own / GROUP * p.w_strides[4] + own % GROUP * p.w_strides[3] + input * p.w_strides[2];
        weights[row][column][input][output] =
            widen(p.other[p.w_first + offset + column * p.w_strides[0] + row * p.w_strides[1]]);
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    u32 part = blockIdx.x, first = p.channel_runs.divmod(part) * CHANNELS, own = first + threadIdx.x % LANES * 2;
    Slot slot(p);
    Weights weights;
    f32 biases[2];
    auto prepare = [&] {
        u32 channel = min_of(own, p.channels - 2);
        load_weights(p, weights, channel);
        UNROLL_FOR (int e = 0; e < 2 && HAS_BIAS; e++) biases[e] = convert<f32>(p.bias[channel + e]);
    };
    for_each_box<false>(p, memory, part, first, prepare, [&](const u8* stage, const Corner& corner) {
        i32 columns = slot.room(p, corner, 0), rows = slot.room(p, corner, 1);
        if (own >= p.channels || min_of(min_of(columns, rows), slot.room(p, corner, 2)) <= 0) return;
        f32 sums[TILE_H][TILE_W][2] = {};
        for_each_row(p, slot.in_stage<0>(p, stage), [&](int row, int tap_row, auto products) {
            UNROLL_FOR (int column = 0; column < TILE_W; column++) {
                products(column, [&](int tap, int input, int output, f32 x) {
                    sums[row][column][output] += x * weights[tap_row][tap][input][output];
                });
            }
        });
        const u32* strides = p.images[1].strides;
        u32 offset = own;
        UNROLL_FOR (int dim = 0; dim < 3; dim++) offset += (corner.at[dim] + slot.at[dim]) * strides[dim];
        UNROLL_FOR (int row = 0; row < TILE_H; row++, offset += strides[1]) {
            if (row >= rows) break;
            T* to = (T*)p.output + offset;
            UNROLL_FOR (int column = 0; column < TILE_W; column++, to = offset_by(to, strides[0])) {
                f32(&pair)[2] = sums[row][column];
                UNROLL_FOR (int e = 0; e < 2; e++) {
                    if constexpr (HAS_BIAS) pair[e] += biases[e];
                    if constexpr (ACTIVATION != Activation::Identity)
                        pair[e] = activate<ACTIVATION, f32>(pair[e], Coefficients<f32>::from(p.coefficients));
                }
                store_if(column < columns, to, narrow<T>(pair));
            }
        }
    });
}
