// Combine for any operands. Memory bounds it, so each input is read along its own memory and turned in shared memory.

#include "tile/common.h"
#include "blas/blas.h"
#include "blas/formula.h"

constexpr int HEIGHT = 64, WIDTH = 32, SHARE = HEIGHT * WIDTH / THREADS, APART = THREADS / HEIGHT;

KERNEL(p) {
    __shared__ union {
        A a[WIDTH][HEIGHT + 1];
        B b[WIDTH][HEIGHT + 1];
    } turned;
    Recipe recipe(p);
    u32 row = threadIdx.x % HEIGHT, column = threadIdx.x / HEIGHT;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, HEIGHT, WIDTH);
        if (!p.c.meets_band(tile.row, tile.column, HEIGHT, WIDTH)) continue;
        C* c = p.c.member<C>(tile.batch);
        i64 i = tile.row + row;
        bool is_plain = p.c.is_plain(tile.row, tile.column, HEIGHT, WIDTH);
        auto write = [&](auto value) {
            UNROLL_FOR (int n = 0; n < SHARE; n++) {
                i64 j = tile.column + column + n * APART;
                if (is_plain) c[p.c.offset(i, j)] = value(n);
                else if (p.c.stores(i, j))
                    c[p.c.offset(i, j)] = made_real(value(n), p.c.is(HERMITIAN) && i == j && !recipe.keeps_b);
            }
        };

        T values[SHARE] = {};
        if (recipe.reads_a) {
            const A* a = p.a.member<A>(tile.batch);
            __syncthreads();
            p.a.visit<HEIGHT, WIDTH>(a, tile.row, tile.column, [&](u32 i, u32 j, A value) { turned.a[j][i] = value; });
            __syncthreads();
            if (p.kind == COPY) {
                write([&](int n) { return cast<C>(turned.a[column + n * APART][row]); });
                continue;
            }
            UNROLL_FOR (int n = 0; n < SHARE; n++) {
                A value = turned.a[column + n * APART][row];
                values[n] = p.kind == TIMES ? cast<T>(value) : recipe.first_term(value);
            }
            if (p.kind == MIRRORED_SUM) {
                __syncthreads();
                p.a.visit<WIDTH, HEIGHT>(a, tile.column, tile.row,
                                         [&](u32 j, u32 i, A value) { turned.a[j][i] = value; });
                __syncthreads();
                UNROLL_FOR (int n = 0; n < SHARE; n++)
                    values[n] += conjugate(recipe.first_term(turned.a[column + n * APART][row]), p.c.is(HERMITIAN));
            }
        }
        if (recipe.reads_b) {
            View b = p.b;
            if (recipe.keeps_b) b.traits &= ~(u64)HERMITIAN;
            __syncthreads();
            b.visit<HEIGHT, WIDTH>(b.member<B>(tile.batch), tile.row, tile.column,
                                   [&](u32 i, u32 j, B value) { turned.b[j][i] = value; });
            __syncthreads();
        }
        write([&](int n) {
            B b = recipe.reads_b ? turned.b[column + n * APART][row] : B{};
            if (recipe.keeps_b) return cast<C>(b);
            if (p.kind == IDENTITY) return cast<C>((f32)(i == tile.column + column + n * APART));
            return cast<C>(p.kind == TIMES ? values[n] * cast<T>(b) : recipe.sum(values[n], b));
        });
    }
}
