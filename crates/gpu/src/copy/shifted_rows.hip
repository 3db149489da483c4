// Copies rows whose starts are not aligned, in aligned 16-byte accesses on both sides. A thread writes one vector of y,
// which it cuts from the two vectors of x that hold it. Only the ends of a row move element by element.

#include "tile/common.h"

struct Params {
    T* y;
    const T* x;
    // The innermost loop counts a row's vectors and has no strides.
    LoopNest nest;
    u64 pieces, row_len;
};

constexpr int WIDTH = 16 / sizeof(T);

INLINE Vector<u32, 4> cut(Vector<u32, 4> first, Vector<u32, 4> second, u32 bytes) {
    u32 words[8];
    UNROLL_FOR (int n = 0; n < 4; n++) words[n] = first.at[n], words[n + 4] = second.at[n];
    UNROLL_FOR (int n = 0; n < 6; n++) words[n] = bytes & 8 ? words[n + 2] : words[n];
    UNROLL_FOR (int n = 0; n < 5; n++) words[n] = bytes & 4 ? words[n + 1] : words[n];
    UNROLL_FOR (int n = 0; n < 4; n++) first.at[n] = ((u64)words[n + 1] << 32 | words[n]) >> bytes % 4 * 8;
    return first;
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.pieces + THREADS * PIECES - 1) / (THREADS * PIECES)) {
        Vector<u32, 4> held[PIECES][2];
        T* y[PIECES];
        const T* x[PIECES];
        // The elements of the row that lie before a piece, and from its start on.
        i32 before[PIECES], after[PIECES];
        auto is_inner = [&](int i) { return before[i] >= WIDTH && after[i] >= 2 * WIDTH; };
        UNROLL_FOR (int i = 0; i < PIECES; i++) {
            u64 index = (block * PIECES + i) * THREADS + threadIdx.x;
            auto at = p.nest.locate<2>(index);
            i64 start = at.innermost * WIDTH - (u64)(p.y + at.of[0]) % 16 / sizeof(T);
            y[i] = p.y + at.of[0] + start, x[i] = p.x + at.of[1] + start;
            before[i] = min_of<i64>(start, WIDTH);
            after[i] = index < p.pieces ? min_of<i64>(p.row_len - start, 2 * WIDTH) : 0;
            const u32* aligned = (const u32*)(x[i] - (u64)x[i] % 16 / sizeof(T));
            UNROLL_FOR (int n = 0; n < 2; n++) held[i][n] = load_or_zero<4>(aligned + 4 * n, is_inner(i));
        }
        UNROLL_FOR (int i = 0; i < PIECES; i++) {
            if (is_inner(i)) {
                store<4>((u32*)y[i], cut(held[i][0], held[i][1], (u64)x[i] % 16));
                continue;
            }
            T ends[WIDTH];
            UNROLL_FOR (int e = 0; e < WIDTH; e++) ends[e] = e >= -before[i] && e < after[i] ? x[i][e] : 0;
            UNROLL_FOR (int e = 0; e < WIDTH; e++)
                if (e >= -before[i] && e < after[i]) y[i][e] = ends[e];
        }
    }
}
