// The forward pass and dgrad of a convolution with narrow groups, by FMA, for any rank, filter, stride and dilation.
// Small filters are bound by memory and large ones by FMA. x is read through L1, and the block's weights lie in shared
// memory as f32. The phases of a strided dgrad are one launch: each thread visits only the taps that reach its pixels.

#include "conv/grouped/window.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
// RAGGED: a window may have fewer than TAPS taps. LONG: the sums need two levels of accumulators.
constexpr bool RAGGED = true, LONG = true, UPSAMPLED = true;
#endif

constexpr int INPUTS = DEPTHWISE ? 1 : X_WIDTH, W_WIDTH = OUTPUTS < 4 ? OUTPUTS : 4;

typedef f32 Sums[PIXELS][OUTPUTS];

// Stages the weights of some input channels. It returns whether this thread saw one that is infinite or NaN.
INLINE bool stage_weights(const Params& p, f32* weights, u32 first_lane, u32 first_input, u32 inputs) {
    constexpr int UNROLL = 4;
    u32 outputs = min_of<u32>(p.lanes.value, p.channel_threads - first_lane) * OUTPUTS;
    u32 terms = inputs * (u32)p.taps.value, sharing = max_of(THREADS / terms, 1u);
    f32 check = 0;
    NO_UNROLL_FOR (u32 item = threadIdx.x; item < terms * sharing; item += THREADS) {
        u32 term = item % terms, rest = term;
        i32 offset = p.w_first;
        UNROLL_FOR (int dim = 0; dim < 3; dim++) offset += p.dims[dim].taps.divmod(rest) * p.dims[dim].w_stride;
        offset += p.k.channel.offset32(B, first_input + rest);
        NO_UNROLL_FOR (u32 first = item / terms; first < outputs; first += UNROLL * sharing) {
            Vector<In, 1> loaded[UNROLL];
            UNROLL_FOR (int i = 0; i < UNROLL; i++) {
                u32 output = first + i * sharing, own = output % OUTPUTS;
                Channel channel(p, first_lane + output / OUTPUTS);
                (DEPTHWISE ? channel.group : channel.n) += own;
                i32 at = offset + p.batch.offset32(B, channel.group) + p.n.offset32(B, channel.n);
                loaded[i] = load_or_zero<1>(p.b + at, output < outputs && channel.n < (u32)p.n.len.value);
            }
            UNROLL_FOR (int i = 0; i < UNROLL; i++) {
                check += 0 * widen(loaded[i].at[0]);
                if (first + i * sharing < outputs)
                    weights[term * p.pitch + first + i * sharing] = widen(loaded[i].at[0]);
            }
        }
    }
    return check != 0;
}

INLINE u32 tap_step(const Dimension& dim) { return UPSAMPLED ? dim.upsample.value : 1; }

// The first tap that reaches a pixel along one dimension, and where it meets x.
struct FirstTap {
    u32 tap;
    i32 x;

    INLINE FirstTap(const Dimension& dim, u32 pixel) {
        u32 next = UPSAMPLED ? dim.upsample.divide_small(pixel + dim.phase + tap_step(dim) - 1) : pixel * dim.stride;
        tap = UPSAMPLED ? next * tap_step(dim) - pixel - dim.phase : 0, x = next + dim.start;
    }
};

// Calls `visit(tap, x)` for the taps of a dimension that are inside x.
template <int DIM, class Visit>
INLINE void for_each_tap(const Params& p, FirstTap at, Visit visit) {
    if (DIM >= RANK) return visit(0, 0);
    const Dimension& dim = p.dims[DIM];
    NO_UNROLL_FOR (; at.tap < (u32)dim.taps.value; at.tap += tap_step(dim), at.x += dim.dilation)
        if ((u32)at.x < (u32)dim.x_len) visit(at.tap, at.x);
}

INLINE void multiply_tap(const Params& p, Sums& sums, const f32 (*x)[X_WIDTH], const f32* weights, u32 mask) {
    UNROLL_FOR (int input = 0; input < INPUTS; input++) {
        UNROLL_FOR (int first = 0; first < OUTPUTS; first += W_WIDTH) {
            auto w = load<W_WIDTH>(weights + input * (u32)p.taps.value * p.pitch + first);
            UNROLL_FOR (int i = 0; i < PIXELS * W_WIDTH; i++) {
                int pixel = i / W_WIDTH, output = first + i % W_WIDTH;
                if (mask >> pixel & 1) sums[pixel][output] += x[pixel][DEPTHWISE ? output : input] * w.at[i % W_WIDTH];
            }
        }
    }
}

// Adds the products of the staged input channels. EXACT takes a tap at a time and leaves out the padding, where zero
// times a weight would be NaN.
template <bool EXACT>
INLINE void correlate(const Params& p, Sums& sums, Sums& totals, const Pixel& pixel, const In* x, const f32* weights,
                      u32 inputs) {
    constexpr int COUNT = EXACT ? 1 : TAPS;
    const Dimension &along = p.dims[0], &second = p.dims[1], &third = p.dims[2];
    FirstTap first(along, pixel.at[0]), of_second(second, pixel.at[1]), of_third(third, pixel.at[2]);
    u32 taps = along.taps.value, residues_end = min_of(first.tap + p.tap_spacing, taps), terms = 0;
    NO_UNROLL_FOR (; first.tap < residues_end; first.tap += tap_step(along), first.x += along.dilation) {
        NO_UNROLL_FOR (FirstTap at = first; at.tap < taps;
                       at.tap += COUNT * p.tap_spacing, at.x += COUNT * (i32)p.window_step.value) {
            u32 mask = window_mask(p, at.x) & (1u << (PIXELS + COUNT - 1)) - 1;
            Packed<X_WIDTH> window[WINDOW] = {};
            NO_UNROLL_FOR (u32 input = 0; input < inputs; input += INPUTS) {
                for_each_tap<2>(p, of_third, [&](u32 third_tap, i32 third_x) {
                    i32 offset = input * p.x_channel + third_x * third.x_stride + at.x * along.x_stride;
                    u32 row = (RANK > 2 ? input * (u32)third.taps.value + third_tap : input) *
                              (RANK > 1 ? (u32)second.taps.value : 1);
                    for_each_tap<1>(p, of_second, [&](u32 second_tap, i32 second_x) {
                        load_window(p, window, x + (offset + second_x * second.x_stride), mask);
                        f32 values[WINDOW][X_WIDTH];
                        UNROLL_FOR (int i = 0; i < WINDOW * X_WIDTH; i++)
                            values[i / X_WIDTH][i % X_WIDTH] = unpack<X_WIDTH>(window[i / X_WIDTH], i % X_WIDTH);
                        const f32* w = weights + ((row + second_tap) * taps + at.tap) * p.pitch;
                        UNROLL_FOR (int tap = 0; tap < COUNT; tap++) {
                            if (RAGGED && tap > 0 && at.tap + tap * p.tap_spacing >= taps) break;
                            multiply_tap(p, sums, values + tap, w + tap * p.tap_spacing * p.pitch, EXACT ? mask : ~0u);
                        }
                    });
                    if (!LONG || (terms += COUNT * INPUTS * (u32)second.taps.value) < 256) return;
                    UNROLL_FOR (int i = 0; i < PIXELS * OUTPUTS; i++)
                        totals[i / OUTPUTS][i % OUTPUTS] += sums[i / OUTPUTS][i % OUTPUTS],
                            sums[i / OUTPUTS][i % OUTPUTS] = 0;
                    terms = 0;
                });
            }
        }
    }
    UNROLL_FOR (int i = 0; LONG && i < PIXELS * OUTPUTS; i++)
        totals[i / OUTPUTS][i % OUTPUTS] += sums[i / OUTPUTS][i % OUTPUTS], sums[i / OUTPUTS][i % OUTPUTS] = 0;
}

INLINE void store_pixels(const Params& p, const Epilogue& out, Sums& sums, const Pixel& pixel, const Channel& channel) {
    i32 first = pixel.y_offset(p) + channel.n * p.y_channel, step = (i32)p.pixel_spacing.value * p.dims[0].y_stride;
    u32 count = pixel.count(p);
    auto for_each_vector = [&](auto* start, auto visit) {
        UNROLL_FOR (int output = 0; output < OUTPUTS; output += Y_WIDTH) {
            if (!channel.has(p, output)) break;
            auto* at = start + (first + output * p.y_channel);
            UNROLL_FOR (int i = 0; i < PIXELS; i++, at = offset_by(at, step))
                visit(at, &sums[i][output], output, i < count);
        }
    };
    UNROLL_FOR (int i = 0; i < PIXELS * OUTPUTS; i++) sums[i / OUTPUTS][i % OUTPUTS] *= out.alpha;
    if (out.beta != 0) {
        for_each_vector(out.c, [&](const Out* from, f32* values, int, bool exists) {
            auto old = load_or_zero<Y_WIDTH>(from, exists);
            UNROLL_FOR (int e = 0; e < Y_WIDTH; e++) values[e] += out.beta * widen(old.at[e]);
        });
    }
    for_each_vector(out.d, [&](Out* to, const f32* values, int output, bool exists) {
        f32 results[Y_WIDTH];
        UNROLL_FOR (int e = 0; e < Y_WIDTH; e++)
            results[e] = out.bias_activation(values[e], out.load_bias(channel.n + output + e));
        store_if(exists, to, narrow<Out>(results));
    });
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    Thread thread(p);
    u32 inputs = p.inputs.value;
    FOR_EACH_BLOCK (block, p.channel_blocks.value * ((p.items + p.block_items - 1) / p.block_items)) {
        u32 part = block, first_lane = p.channel_blocks.divmod(part) * (u32)p.lanes.value;
        u32 begin = part * p.block_items, end = min_of(begin + p.block_items, p.items);
        Channel channel(p, first_lane + thread.lane);
        Epilogue out(p, channel.group, 0);
        const In* x = p.a + p.batch.offset32(A, channel.group);
        const f32* weights = (f32*)memory + thread.lane * OUTPUTS;
        bool is_active = thread.is_active(p, first_lane), has_non_finite = false;

        for (u32 item = begin; item < end; item += (u32)p.slots.value) {
            Pixel pixel(p, item + thread.slot);
            bool has_work = is_active && item + thread.slot < end;
            Sums sums = {}, totals = {};
            NO_UNROLL_FOR (u32 input = 0; input < inputs; input += p.staged_inputs) {
                u32 count = min_of(p.staged_inputs, inputs - input);
                if (item == begin || p.staged_inputs < inputs) {
                    __syncthreads();
                    has_non_finite = __syncthreads_or(stage_weights(p, (f32*)memory, first_lane, input, count));
                }
                if (!has_work) continue;
                const In* from = x + (pixel.image * p.x_image + input * p.x_channel);
                if (has_non_finite) correlate<true>(p, sums, totals, pixel, from, weights, count);
                else correlate<false>(p, sums, totals, pixel, from, weights, count);
            }
            if (has_work) store_pixels(p, out, LONG ? totals : sums, pixel, channel);
        }
    }
}
