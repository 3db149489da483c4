// What the direct kernels for narrow groups share. Here x is the tensor that the filter slides over, so a dgrad's x is
// dy and its y is dx.
//
// A thread takes PIXELS pixels of y along one dimension, and up to TAPS taps along it at a time. Both are spaced so
// that they move through x by the same step, whatever the stride and dilation. Their products then need only a window
// of PIXELS + TAPS - 1 elements of x. Adjacent threads lie along the channels if those are innermost, or else the
// width.
#pragma once

#include "contraction/contraction.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, BLOCKS = 3, RANK = 2, PIXELS = 8, TAPS = 3;
constexpr int OUTPUTS = 4, X_WIDTH = 4, Y_WIDTH = 4;  // A thread's channels of y; channels in one access.
constexpr bool DEPTHWISE = true;                      // Those channels are groups, and each has its own x.
#endif

constexpr int WINDOW = PIXELS + TAPS - 1;

// Pixel `i` of y and tap `t` meet x at (i * stride + phase + t * dilation) / upsample + start, if that divides.
struct Dimension {
    Divisor taps, upsample;
    i32 y_len, x_len, stride, phase, dilation, start, x_stride, y_stride, w_stride;
    u32 position;  // Among the width, height and depth.
};

struct Params : Contraction {
    Dimension dims[3];   // The window lies along the first.
    Divisor threads[3];  // How many each of the width, height and depth has.
    Divisor pixel_spacing, window_step;
    // A block has `lanes` threads along the channels, times `slots` along the pixels.
    Divisor lanes, slots, channel_blocks, group_chunks, inputs;
    u32 tap_spacing, is_planar, channel_threads, items, block_items;
    i32 x_image, y_image, x_channel, y_channel, w_first;
    // For correlate.hip, which stages the weights of some input channels at once, with `pitch` floats for each tap.
    Divisor taps;
    u32 staged_inputs, pitch;
    // For wgrad.hip. With the third dimension's taps, these count the blocks of taps.
    Divisor residues, windows, row_blocks;
};

struct Thread {
    u32 lane, slot;

    INLINE Thread(const Params& p) {
        u32 outer = threadIdx.x, inner = p.is_planar ? p.slots.divmod(outer) : p.lanes.divmod(outer);
        lane = p.is_planar ? outer : inner, slot = p.is_planar ? inner : outer;
    }

    INLINE bool is_active(const Params& p, u32 first_lane) const {
        return slot < (u32)p.slots.value && lane < (u32)p.lanes.value && first_lane + lane < p.channel_threads;
    }
};

// The first of a thread's channels of y.
struct Channel {
    u32 group, n;

    INLINE Channel(const Params& p, u32 index) : group(index), n(0) {
        if (DEPTHWISE) group *= OUTPUTS;
        else n = p.group_chunks.divmod(group) * OUTPUTS;
    }

    INLINE bool has(const Params& p, int output) const {
        return Y_WIDTH > 1 || DEPTHWISE || output == 0 || n + output < (u32)p.n.len.value;
    }
};

// The first of a thread's pixels of y.
struct Pixel {
    u32 image, at[3] = {};

    INLINE Pixel(const Params& p, u32 index) : image(index) {
        UNROLL_FOR (int position = 0; position < RANK; position++) {
            u32 digit = p.threads[position].divmod(image);
            UNROLL_FOR (int dim = 0; dim < RANK; dim++)
                if (position == 0 || p.dims[dim].position == position) at[dim] = digit;
        }
        at[0] += p.pixel_spacing.divide_small(at[0]) * (u32)p.pixel_spacing.value * (PIXELS - 1);
    }

    INLINE i32 y_offset(const Params& p) const {
        return image * p.y_image + at[0] * p.dims[0].y_stride + at[1] * p.dims[1].y_stride + at[2] * p.dims[2].y_stride;
    }

    // How many of the thread's pixels are in y. It may be more than PIXELS.
    INLINE u32 count(const Params& p) const {
        return p.pixel_spacing.divide_small(p.dims[0].y_len - at[0] + (u32)p.pixel_spacing.value - 1);
    }
};

// A bit for each element of the window from `first` on that is inside x.
INLINE u32 window_mask(const Params& p, i32 first) {
    auto elements_before = [&](i32 end) {
        u32 count = p.window_step.divide_small(max_of(end - first, 0) + (u32)p.window_step.value - 1);
        return 1u << min_of<u32>(count, WINDOW);
    };
    return elements_before(p.dims[0].x_len) - elements_before(0);
}

// The bits of N channels, in whole registers.
template <int N>
using Packed = Conditional<N == 1, u32, typename Word<N * sizeof(In)>::Type>;

template <int N>
INLINE void load_packed(bool valid, Packed<N>& bits, const In* from) {
    if constexpr (N > 1) load_if<>(valid, bits, from);
    else if (valid) bits = load_bits(from);
}

template <int N>
INLINE f32 unpack(Packed<N> bits, int channel) {
    if constexpr (N > 1) return widen(bit_cast<Vector<In, N>>(bits).at[channel]);
    else return widen(bit_cast<In>((Conditional < sizeof(In) == 2, u16, u32 >) bits));
}

// Elements outside the mask keep their values.
INLINE void load_window(const Params& p, Packed<X_WIDTH> (&window)[WINDOW], const In* from, u32 mask) {
    i32 step = (i32)p.window_step.value * p.dims[0].x_stride;
    UNROLL_FOR (int j = 0; j < WINDOW; j++, from = offset_by(from, step))
        load_packed<X_WIDTH>(mask >> j & 1, window[j], from);
}
