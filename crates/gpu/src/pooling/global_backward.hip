// The gradient of global average pooling, between packed tensors: it broadcasts dy over each H x W plane. Bound by its
// stores, so a thread stores UNROLL full vectors whatever the size of a plane. In NCHW a vector is no longer than a
// plane, and so spans at most two.

#include "tile/epilogue.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
constexpr int THREADS = 256, WIDTH = 4, UNROLL = 4;
constexpr bool CHANNELS_LAST = false;
#endif

struct Params {
    const T* dy;
    T* dx;
    f64 alpha, beta;
    u64 vectors;
    Divisor plane, pixel_vectors;
};

// The elements of dy that one vector of dx needs.
struct Source {
    static constexpr int COUNT = CHANNELS_LAST ? WIDTH : 2;
    Vector<T, COUNT> dy;
    i32 in_first_plane;

    INLINE void read(const Params& p, u64 vector) {
        if constexpr (CHANNELS_LAST) {
            u64 within = p.pixel_vectors.divmod(vector);
            p.plane.divmod(vector);
            dy = load<COUNT>(p.dy + (vector * p.pixel_vectors.value + within) * WIDTH);
        } else {
            u64 plane = vector * WIDTH;
            in_first_plane = min_of<u64>(p.plane.value - p.plane.divmod(plane), WIDTH);
            dy.at[0] = p.dy[plane], dy.at[COUNT - 1] = p.dy[plane + (in_first_plane < WIDTH)];
        }
    }

    INLINE Compute scaled(int e, Compute alpha) const {
        if (CHANNELS_LAST) return alpha * widen(dy.at[e]);
        Compute first = alpha * widen(dy.at[0]), second = alpha * widen(dy.at[COUNT - 1]);
        return e < in_first_plane ? first : second;
    }
};

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.vectors + THREADS * UNROLL - 1) / (THREADS * UNROLL)) {
        u64 first = block * (THREADS * UNROLL) + threadIdx.x;
        Source sources[UNROLL];
        UNROLL_FOR (int i = 0; i < UNROLL; i++) sources[i].read(p, min_of(first + i * THREADS, p.vectors - 1));
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            Compute gradients[WIDTH];
            UNROLL_FOR (int e = 0; e < WIDTH; e++) gradients[e] = sources[i].scaled(e, p.alpha);
            T* dx = p.dx + (first + i * THREADS) * WIDTH;
            if (first + i * THREADS < p.vectors) blend<WIDTH>(dx, dx, gradients, 1, p.beta);
        }
    }
}
