// Rotary position embedding, as ops/rope.rs defines it. Memory-bound: a thread takes WIDTH elements, which are whole
// pairs, and the tables mostly come from L2.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f16;
constexpr int THREADS = 256, WIDTH = 8;
constexpr bool ALIGNED = true, BACKWARD = false;
#endif

struct Params {
    T* y;
    const T *x, *cos, *sin;
    u64 vectors;
    Divisor period;  // In vectors.
};

INLINE Vector<T, WIDTH> read(const T* from) {
    if constexpr (ALIGNED) return load<WIDTH>(from);
    else return {{from[0], from[1]}};
}

KERNEL(p) {
    FOR_EACH_THREAD (index, p.vectors) {
        u64 repeats = index, phase = p.period.divmod(repeats);
        Vector<T, WIDTH> x = read(p.x + index * WIDTH), y;
        Vector<T, WIDTH> cos = read(p.cos + phase * WIDTH), sin = read(p.sin + phase * WIDTH);
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            int from = BACKWARD ? e ^ 1 : e;
            auto crossed = widen(x.at[e ^ 1]) * widen(sin.at[from]);
            y.at[e] = convert<T>(widen(x.at[e]) * widen(cos.at[e]) + (from % 2 ? crossed : -crossed));
        }
        if constexpr (ALIGNED) store<WIDTH>(p.y + index * WIDTH, y);
        else
            UNROLL_FOR (int e = 0; e < WIDTH; e++) p.y[index * WIDTH + e] = y.at[e];
    }
}
