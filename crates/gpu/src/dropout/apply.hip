// Applies a dropout mask. A thread takes WIDTH neighbouring elements. Memory-bound.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
constexpr int THREADS = 256, WIDTH = 4, RANK = 1;
#endif

struct Params {
    T* y;
    const T* x;
    const u8* mask;
    // 0 if no element is kept.
    f64 scale;
    u64 vectors;
    LoopNest nest;
};

KERNEL(p) {
    Compute scale = p.scale;
    FOR_EACH_THREAD (index, p.vectors) {
        auto offsets = p.nest.locate<2, RANK>(index);
        auto kept = load<WIDTH>(p.mask + index * WIDTH);
        auto values = load<WIDTH>(p.x + offsets.of[1]);
        UNROLL_FOR (int e = 0; e < WIDTH; e++)
            values.at[e] = convert<T>(kept.at[e] && scale != 0 ? widen(values.at[e]) * scale : Compute(0));
        store<WIDTH>(p.y + offsets.of[0], values);
    }
}
