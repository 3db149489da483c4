// The wgrad of a convolution with narrow groups, by FMA, for any rank, filter, stride and dilation. Small filters are
// bound by memory and large ones by FMA. A thread accumulates ROWS x TAPS taps for one input channel and OUTPUTS output
// channels, over its share of the pixels. The other taps and channels go to other blocks, which share x and dy in L2.

#include "conv/grouped/window.h"

#ifndef ENTRY            // The planner defines these. The values here let the file parse alone.
constexpr int ROWS = 3;  // Taps along the second dimension.
#endif

constexpr int SUMS = ROWS * TAPS * OUTPUTS, BATCH = SUMS < 16 ? SUMS : 16;

typedef f32 Sums[ROWS][TAPS][OUTPUTS];

// The lanes count the input channels within the chunks of output channels.
struct Channels {
    u32 input;
    Channel output;

    INLINE Channels(const Params& p, u32 index) : input(p.inputs.divmod(index)), output(p, index) {}
};

INLINE void accumulate(const Params& p, Sums& sums, const Pixel& pixel, const u32 (&tap)[3], const In* x, const In* dy,
                       const Channel& channel) {
    u32 count = pixel.count(p);
    i32 step = (i32)p.pixel_spacing.value * p.dims[0].y_stride, at[3] = {};
    Packed<Y_WIDTH> gradients[OUTPUTS / Y_WIDTH][PIXELS] = {};
    UNROLL_FOR (int output = 0; output < OUTPUTS; output += Y_WIDTH) {
        const In* from = dy + (pixel.y_offset(p) + output * p.y_channel);
        UNROLL_FOR (int i = 0; i < PIXELS; i++, from = offset_by(from, step))
            load_packed<Y_WIDTH>(i < count && channel.has(p, output), gradients[output / Y_WIDTH][i], from);
    }

    i32 offset = pixel.image * p.x_image;
    UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
        at[dim] = pixel.at[dim] * p.dims[dim].stride + tap[dim] * p.dims[dim].dilation + p.dims[dim].start;
        offset += at[dim] * p.dims[dim].x_stride;
    }
    u32 mask = RANK < 3 || (u32)at[2] < (u32)p.dims[2].x_len ? window_mask(p, at[0]) : 0;
    UNROLL_FOR (int row = 0; row < ROWS; row++) {
        const Dimension& second = p.dims[1];
        bool is_inside = RANK < 2 || (u32)(at[1] + row * second.dilation) < (u32)second.x_len;
        Packed<X_WIDTH> window[WINDOW] = {};
        load_window(p, window, x + (offset + row * second.dilation * second.x_stride), is_inside ? mask : 0);
        // Past the image dy is zero, but x may be infinite or NaN.
        UNROLL_FOR (int i = 0; i < PIXELS; i++) {
            UNROLL_FOR (int each = 0; each < TAPS * OUTPUTS; each++) {
                int t = each / OUTPUTS, output = each % OUTPUTS;
                f32 input = unpack<X_WIDTH>(window[i + t], DEPTHWISE ? output : 0);
                f32 gradient = unpack<Y_WIDTH>(gradients[output / Y_WIDTH][i], output % Y_WIDTH);
                if (i < count) sums[row][t][output] += input * gradient;
            }
        }
    }
}

// Stores the sum with this number among a lane's, if the filter has that tap.
INLINE void store_sum(const Params& p, u32 lane, u32 which, const u32 (&first_tap)[3], u32 split, f32 sum) {
    Channels channels(p, lane);
    (DEPTHWISE ? channels.output.group : channels.output.n) += which % OUTPUTS;
    u32 tap[3] = {first_tap[0] + which / OUTPUTS % TAPS * p.tap_spacing, first_tap[1] + which / (OUTPUTS * TAPS),
                  first_tap[2]};
    u32 m = channels.input * p.w_first;
    bool exists = lane < p.channel_threads && channels.output.n < (u32)p.n.len.value;
    UNROLL_FOR (int dim = 0; dim < 3; dim++)
        m += tap[dim] * p.dims[dim].w_stride, exists &= tap[dim] < (u32)p.dims[dim].taps.value;
    if (exists) Epilogue(p, channels.output.group, split).store_element(m, p.m.locate(m), channels.output.n, sum);
}

RESIDENT_KERNEL(p, BLOCKS) {
    __shared__ f32 shared[BATCH][THREADS + 1];
    Thread thread(p);
    u32 lanes = p.lanes.value, slots = p.slots.value;
    u64 tap_blocks = p.residues.value * p.windows.value * p.row_blocks.value * p.dims[2].taps.value;
    FOR_EACH_BLOCK (block, tap_blocks * p.channel_blocks.value * p.splits.value) {
        u32 split = block, tap[3];
        tap[0] = p.residues.divmod(split);
        tap[0] += p.windows.divmod(split) * TAPS * p.tap_spacing;
        tap[1] = p.row_blocks.divmod(split) * ROWS, tap[2] = p.dims[2].taps.divmod(split);
        u32 first_lane = p.channel_blocks.divmod(split) * lanes;
        Channels channels(p, first_lane + thread.lane);
        const In* x = p.a + (p.batch.offset32(A, channels.output.group) + channels.input * p.x_channel);
        const In* dy = p.b + (p.batch.offset32(B, channels.output.group) + channels.output.n * p.y_channel);

        Sums sums = {};
        u32 begin = split * p.block_items,
            end = thread.is_active(p, first_lane) ? min_of(begin + p.block_items, p.items) : 0;
        NO_UNROLL_FOR (u32 item = begin + thread.slot; item < end; item += slots) {
            Pixel pixel(p, item);
            accumulate(p, sums, pixel, tap, x, dy, channels.output);
        }

        // `sharing` adjacent threads add up each sum's slots.
        u32 sharing = 1;
        while (sharing < 16 && 2 * sharing * lanes * BATCH <= THREADS) sharing *= 2;
        u32 lane_step = p.is_planar ? slots : 1, slot_step = p.is_planar ? 1 : lanes;
        NO_UNROLL_FOR (u32 start = 0; start < SUMS; start += BATCH) {
            UNROLL_FOR (int i = 0; i < SUMS; i++)
                if (i / BATCH * BATCH == start)
                    shared[i % BATCH][threadIdx.x] = sums[i / (TAPS * OUTPUTS)][i / OUTPUTS % TAPS][i % OUTPUTS];
            __syncthreads();
            NO_UNROLL_FOR (u32 first = 0; first < lanes * BATCH; first += THREADS / sharing) {
                u32 each = first + threadIdx.x / sharing, which = each % BATCH, lane = each / BATCH;
                bool exists = lane < lanes && start + which < SUMS;
                f32 sum = 0;
#pragma unroll 4
                for (u32 slot = threadIdx.x % sharing; exists && slot < slots; slot += sharing)
                    sum += shared[which][lane * lane_step + slot * slot_step];
                for (u32 mask = sharing / 2; mask > 0; mask /= 2) sum += shuffle_xor(sum, mask);
                if (exists && threadIdx.x % sharing == 0)
                    store_sum(p, first_lane + lane, start + which, tap, split, sum);
            }
            __syncthreads();
        }
    }
}
