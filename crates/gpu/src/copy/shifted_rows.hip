// Copies rows with unaligned starts, in aligned 16-byte loads and stores. Memory-bound. A thread writes UNROLL vectors
// of y, each funnel-shifted out of the two vectors of x that hold it. Only the ends of a row move element by element.

#include "tile/funnel_shift.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = u16;
constexpr int THREADS = 256, UNROLL = 2;
#endif

struct Params {
    T* y;
    const T* x;
    // The innermost loop counts a row's vectors and has no strides.
    LoopNest nest;
    u64 vectors, row_len;
};

constexpr int WIDTH = 16 / sizeof(T);

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.vectors + THREADS * UNROLL - 1) / (THREADS * UNROLL)) {
        Vector<u32, 4> loaded[UNROLL][2];
        T* y[UNROLL];
        const T* x[UNROLL];
        // The number of the row's elements before this vector, and from its start on. Both are capped.
        i32 before[UNROLL], after[UNROLL];
        auto is_inner = [&](int i) { return before[i] >= WIDTH && after[i] >= 2 * WIDTH; };
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            u64 index = (block * UNROLL + i) * THREADS + threadIdx.x;
            auto at = p.nest.locate<2>(index);
            i64 start = at.innermost * WIDTH - (u64)(p.y + at.of[0]) % 16 / sizeof(T);
            y[i] = p.y + at.of[0] + start, x[i] = p.x + at.of[1] + start;
            before[i] = min_of<i64>(start, WIDTH);
            after[i] = index < p.vectors ? min_of<i64>(p.row_len - start, 2 * WIDTH) : 0;
            const u32* aligned = (const u32*)(x[i] - (u64)x[i] % 16 / sizeof(T));
            UNROLL_FOR (int n = 0; n < 2; n++) loaded[i][n] = load_or_zero<4>(aligned + 4 * n, is_inner(i));
        }
        UNROLL_FOR (int i = 0; i < UNROLL; i++) {
            if (is_inner(i)) {
                store<4>((u32*)y[i], funnel_shift(loaded[i][0], loaded[i][1], (u64)x[i] % 16));
                continue;
            }
            T edge[WIDTH];
            UNROLL_FOR (int e = 0; e < WIDTH; e++) edge[e] = e >= -before[i] && e < after[i] ? x[i][e] : 0;
            UNROLL_FOR (int e = 0; e < WIDTH; e++)
                if (e >= -before[i] && e < after[i]) y[i][e] = edge[e];
        }
    }
}
