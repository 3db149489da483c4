// The gradient of a global average, between packed tensors. It all but only writes, so a thread stores PIECES full
// vectors whatever a plane's length. Along planes, a vector is no longer than one, and so lies in at most two.

#include "tile/common.h"
#include "tile/epilogue.h"

struct Params {
    const T* dy;
    T* dx;
    f64 alpha, beta;
    u64 vectors;
    // The second counts the vectors of a pixel.
    Divisor plane, channels;
};

// What one vector of dx comes from.
struct Source {
    Vector<T, CHANNELS_LAST ? WIDTH : 2> dy;
    i32 in_first_plane;

    INLINE void read(const Params& p, u64 vector) {
#if CHANNELS_LAST
        u64 within = p.channels.divmod(vector);
        p.plane.divmod(vector);
        dy = load<WIDTH>(p.dy + (vector * p.channels.value + within) * WIDTH);
#else
        u64 plane = vector * WIDTH;
        in_first_plane = min_of<u64>(p.plane.value - p.plane.divmod(plane), WIDTH);
        dy = {p.dy[plane], p.dy[plane + (in_first_plane < WIDTH)]};
#endif
    }

    INLINE Compute scaled(int e, Compute alpha) const {
        if (CHANNELS_LAST) return alpha * widen(dy.at[e]);
        Compute first = alpha * widen(dy.at[0]), second = alpha * widen(dy.at[!CHANNELS_LAST]);
        return e < in_first_plane ? first : second;
    }
};

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.vectors + THREADS * PIECES - 1) / (THREADS * PIECES)) {
        u64 first = block * (THREADS * PIECES) + threadIdx.x;
        Source sources[PIECES];
        UNROLL_FOR (int i = 0; i < PIECES; i++) sources[i].read(p, min_of(first + i * THREADS, p.vectors - 1));
        UNROLL_FOR (int i = 0; i < PIECES; i++) {
            Compute gradients[WIDTH];
            UNROLL_FOR (int e = 0; e < WIDTH; e++) gradients[e] = sources[i].scaled(e, p.alpha);
            T* dx = p.dx + (first + i * THREADS) * WIDTH;
            if (first + i * THREADS < p.vectors) blend<WIDTH>(dx, dx, gradients, 1, p.beta);
        }
    }
}
