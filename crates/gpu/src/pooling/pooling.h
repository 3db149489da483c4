// What the two windowed pooling kernels share.
#pragma once

#include "tile/epilogue.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
using Index = u8;
using Int = i32;  // Wide enough for every offset and coordinate.
using Unsigned = u32;
constexpr auto MODE = PoolingMode::Max;
constexpr int THREADS = 256, CHANNELS = 4;  // A thread has a vector of CHANNELS adjacent channels.
constexpr bool BACKWARD = false, CHANNELS_LAST = true, HAS_DEPTH = false, PROPAGATES_NAN = false;
constexpr bool INDEXED = true, IMAGE_INDICES = false;  // Argmax indices count within the image, or else the window.
#endif

// One spatial dimension. `at` is a pooled coordinate, and `position` is one in the image.
struct Axis {
    i64 window, pad, image, pooled, index_step;
    Divisor stride;

    INLINE Int start(Int at) const { return at * (Int)stride.value - (Int)pad; }
    // The window, clipped to the image.
    INLINE Int window_begin(Int at) const { return max_of<Int>(start(at), 0); }
    INLINE Int window_end(Int at) const { return min_of<Int>(start(at) + (Int)window, image); }
    INLINE bool is_empty(Int at) const { return window_begin(at) >= window_end(at); }

    // position / stride, clamped to [0, pooled].
    INLINE Int windows_before(Int position) const {
        Unsigned count = max_of<Int>(position, 0);
        stride.divmod(count);
        return min_of<Int>(count, pooled);
    }
    // The range of windows that contain a position.
    INLINE Int first_window(Int position) const {
        return windows_before(position + (Int)(pad + stride.value - window));
    }
    INLINE Int end_window(Int position) const { return windows_before(position + (Int)(pad + stride.value)); }

    INLINE Compute divisor(Int at) const {
        return MODE == PoolingMode::Average ? max_of<Int>(window_end(at) - window_begin(at), 1) : (Int)window;
    }
    INLINE u32 index_term(Int at, Int position) const {
        return (u32)(position - (IMAGE_INDICES ? 0 : start(at))) * (u32)index_step;
    }
};

struct Strides {
    i64 of[5];

    INLINE Int at(Int n, Int c, Int d, Int h, Int w) const {
        return n * (Int)of[0] + c * (Int)of[1] + d * (Int)of[2] + h * (Int)of[3] + w * (Int)of[4];
    }
};

struct Params {
    const T* input;
    T* output;
    Index* indices;
    f64 alpha, beta, empty_result;
    u64 tiles;
    // Along C, D, H and W.
    Divisor tile_counts[4];
    Strides image, pooled, index_strides;
    Axis axes[3];
};

// A thread's part of the output: its sample and first channel, and its tile index along each spatial dimension.
struct Tile {
    Int n, c, d, h, w;

    INLINE Tile(const Params& p, Unsigned index) {
        if (CHANNELS_LAST) c = p.tile_counts[0].divmod(index) * CHANNELS;
        w = p.tile_counts[3].divmod(index);
        h = p.tile_counts[2].divmod(index);
        d = HAS_DEPTH ? p.tile_counts[1].divmod(index) : 0;
        if (!CHANNELS_LAST) c = p.tile_counts[0].divmod(index);
        n = index;
    }
};

INLINE Compute identity() { return MODE == PoolingMode::Max ? -infinity() : 0.0f; }

INLINE void accumulate(Compute& result, u32& argmax, Compute next, u32 index) {
    if (MODE != PoolingMode::Max) {
        result += next;
    } else if (!INDEXED && !PROPAGATES_NAN) {
        result = fmax(result, next);
    } else if (next > result || (PROPAGATES_NAN && next != next)) {
        result = next;
        argmax = index;
    }
}
