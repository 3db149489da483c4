// Combine for operands of any structure, in tiles of HEIGHT x WIDTH. Memory-bound, so each input is read in its own
// memory order and transposed through shared memory.

#include "blas/combine.h"

constexpr int HEIGHT = 64, WIDTH = 32, ITEMS = HEIGHT * WIDTH / THREADS, STEP = THREADS / HEIGHT;

// A thread has ITEMS elements of one row, STEP columns apart.
KERNEL(p) {
    __shared__ union {
        A a[WIDTH][HEIGHT + 1];
        B b[WIDTH][HEIGHT + 1];
    } staged;
    Combiner combiner(p);
    u32 row = threadIdx.x % HEIGHT, column = threadIdx.x / HEIGHT;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, HEIGHT, WIDTH);
        if (!p.c.overlaps_band(tile.row, tile.column, HEIGHT, WIDTH)) continue;
        C* c = p.c.entry<C>(tile.batch);
        i64 i = tile.row + row;
        bool is_dense = p.c.is_dense(tile.row, tile.column, HEIGHT, WIDTH);
        auto write = [&](auto value) {
            UNROLL_FOR (int n = 0; n < ITEMS; n++) {
                i64 j = tile.column + column + n * STEP;
                if (is_dense) c[p.c.offset(i, j)] = value(n);
                else if (p.c.stores(i, j))
                    c[p.c.offset(i, j)] = real_if(value(n), p.c.is(HERMITIAN) && i == j && !combiner.keeps_b);
            }
        };

        T values[ITEMS] = {};
        if (combiner.reads_a) {
            const A* a = p.a.entry<A>(tile.batch);
            __syncthreads();
            p.a.load_tile<HEIGHT, WIDTH>(a, tile.row, tile.column, [&](u32 i, u32 j, A x) { staged.a[j][i] = x; });
            __syncthreads();
            if (p.kind == COPY) {
                write([&](int n) { return cast<C>(staged.a[column + n * STEP][row]); });
                continue;
            }
            UNROLL_FOR (int n = 0; n < ITEMS; n++) {
                A value = staged.a[column + n * STEP][row];
                values[n] = p.kind == TIMES ? cast<T>(value) : combiner.first_term(value);
            }
            if (p.kind == MIRRORED_SUM) {
                __syncthreads();
                p.a.load_tile<WIDTH, HEIGHT>(a, tile.column, tile.row, [&](u32 j, u32 i, A x) { staged.a[j][i] = x; });
                __syncthreads();
                UNROLL_FOR (int n = 0; n < ITEMS; n++)
                    values[n] += conjugate(combiner.first_term(staged.a[column + n * STEP][row]), p.c.is(HERMITIAN));
            }
        }
        if (combiner.reads_b) {
            View b = p.b;
            if (combiner.keeps_b) b.flags &= ~(u64)HERMITIAN;
            __syncthreads();
            b.load_tile<HEIGHT, WIDTH>(b.entry<B>(tile.batch), tile.row, tile.column,
                                       [&](u32 i, u32 j, B value) { staged.b[j][i] = value; });
            __syncthreads();
        }
        write([&](int n) {
            B b = combiner.reads_b ? staged.b[column + n * STEP][row] : B{};
            if (combiner.keeps_b) return cast<C>(b);
            if (p.kind == IDENTITY) return cast<C>((f32)(i == tile.column + column + n * STEP));
            return cast<C>(p.kind == TIMES ? values[n] * cast<T>(b) : combiner.sum(values[n], b));
        });
    }
}
