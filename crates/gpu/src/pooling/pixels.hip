// Pooling with any window, one output pixel per thread. The backward pass gathers from the windows that contain its
// pixel, so it needs no atomics. Memory-bound, since overlapping windows hit in the caches.

#include "pooling/pooling.h"

INLINE void forward(const Params& p, const Tile& at) {
    const Axis &depth = p.axes[0], &height = p.axes[1], &width = p.axes[2];
    Compute results[CHANNELS];
    u32 argmax[CHANNELS];
    bool is_empty = depth.is_empty(at.d) || height.is_empty(at.h) || width.is_empty(at.w);
    u32 first = depth.index_term(at.d, depth.window_begin(at.d)) + height.index_term(at.h, height.window_begin(at.h)) +
                width.index_term(at.w, width.window_begin(at.w));
    UNROLL_FOR (int e = 0; e < CHANNELS; e++) {
        results[e] = is_empty ? (Compute)p.empty_result : identity();
        argmax[e] = is_empty ? 0 : first;
    }
    for (Int d = depth.window_begin(at.d); d < depth.window_end(at.d); d++) {
        for (Int h = height.window_begin(at.h); h < height.window_end(at.h); h++) {
            u32 row_index = depth.index_term(at.d, d) + height.index_term(at.h, h);
            _Pragma("unroll 4") for (Int w = width.window_begin(at.w); w < width.window_end(at.w); w++) {
                auto x = load<CHANNELS>(p.input + p.image.at(at.n, at.c, d, h, w));
                UNROLL_FOR (int e = 0; e < CHANNELS; e++) {
                    accumulate(results[e], argmax[e], widen(x.at[e]), row_index + width.index_term(at.w, w));
                }
            }
        }
    }
    Vector<Index, CHANNELS> indices;
    UNROLL_FOR (int e = 0; e < CHANNELS; e++) {
        if (MODE != PoolingMode::Max) results[e] /= depth.divisor(at.d) * height.divisor(at.h) * width.divisor(at.w);
        indices.at[e] = argmax[e];
    }
    T* y = p.output + p.pooled.at(at.n, at.c, at.d, at.h, at.w);
    blend<CHANNELS>(y, y, results, p.alpha, p.beta);
    if (INDEXED) store<CHANNELS>(p.indices + p.index_strides.at(at.n, at.c, at.d, at.h, at.w), indices);
}

INLINE void backward(const Params& p, const Tile& at) {
    const Axis &depth = p.axes[0], &height = p.axes[1], &width = p.axes[2];
    Compute sums[CHANNELS] = {};
    for (Int d = depth.first_window(at.d); d < depth.end_window(at.d); d++) {
        for (Int h = height.first_window(at.h); h < height.end_window(at.h); h++) {
            for (Int w = width.first_window(at.w); w < width.end_window(at.w); w++) {
                auto dy = load<CHANNELS>(p.input + p.pooled.at(at.n, at.c, d, h, w));
                if (INDEXED) {
                    auto argmax = load<CHANNELS>(p.indices + p.index_strides.at(at.n, at.c, d, h, w));
                    u32 own_index = depth.index_term(d, at.d) + height.index_term(h, at.h) + width.index_term(w, at.w);
                    UNROLL_FOR (int e = 0; e < CHANNELS; e++)
                        if ((u32)argmax.at[e] == own_index) sums[e] += widen(dy.at[e]);
                } else {
                    Compute weight = 1 / (depth.divisor(d) * height.divisor(h) * width.divisor(w));
                    UNROLL_FOR (int e = 0; e < CHANNELS; e++) sums[e] += weight * widen(dy.at[e]);
                }
            }
        }
    }
    T* dx = p.output + p.image.at(at.n, at.c, at.d, at.h, at.w);
    blend<CHANNELS>(dx, dx, sums, p.alpha, p.beta);
}

KERNEL(p) {
    FOR_EACH_THREAD (index, p.tiles) BACKWARD ? backward(p, Tile(p, index)) : forward(p, Tile(p, index));
}
