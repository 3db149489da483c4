// Any product in one launch, for those that are too small for a GEMM to repay its copies, and for the tropical ones.
// A block stages SIDE x SIDE of each input, and a thread keeps 2 x 2 sums. Shared memory bounds it.

#include "tile/common.h"
#include "blas/blas.h"
#include "blas/output.h"

constexpr int SIDE = 32, HALF_SIDE = SIDE / 2;
static_assert(HALF_SIDE * HALF_SIDE == THREADS, "the threads cover the tile");

#define FOR_EACH_SUM(i, j)             \
    UNROLL_FOR (int i = 0; i < 2; i++) \
        UNROLL_FOR (int j = 0; j < 2; j++)

// The whole block calls it. A thread gets the sums of rows x and x + HALF_SIDE of the tile, and of such columns y.
INLINE void multiply(const Params& p, const Output& output, u64 batch, i64 row, i64 column, u32 x, u32 y,
                     T (&sums)[2][2]) {
    __shared__ T a[SIDE][SIDE + 1], b[SIDE][SIDE + 1];
    auto staged = [&](auto value) { return TROPICAL ? scaled(output.alpha, cast<T>(value)) : cast<T>(value); };
    Wide totals[2][2] = {};
    for (i64 start = 0; start < p.a.sizes[1]; start += SIDE) {
        if (start > 0 && start % MAX_TERMS == 0 && p.kind != MIN_PLUS) {
            FOR_EACH_SUM(i, j) totals[i][j] += cast<Wide>(sums[i][j]), sums[i][j] = T{};
        }
        bool is_a_zero = !p.a.is(MIRRORED) && !p.a.meets_band(row, start, SIDE, SIDE);
        if (is_a_zero || (!p.b.is(MIRRORED) && !p.b.meets_band(start, column, SIDE, SIDE))) continue;
        __syncthreads();
        if (output.multiplies) {
            p.a.visit<SIDE, SIDE>(p.a.member<A>(batch), row, start,
                                  [&](u32 i, u32 k, A value) { a[k][i] = staged(value); });
            p.b.visit<SIDE, SIDE>(p.b.member<B>(batch), start, column,
                                  [&](u32 k, u32 j, B value) { b[k][j] = staged(value); });
        }
        __syncthreads();
        int depth = min_of<i64>(p.a.sizes[1] - start, SIDE);
        _Pragma("unroll 4") for (int k = 0; k < depth; k++) {
            FOR_EACH_SUM(i, j) {
                T left = a[k][x + i * HALF_SIDE], right = b[k][y + j * HALF_SIDE];
#if TROPICAL
                if (!output.multiplies) left = right = 0;
                sums[i][j] = p.kind == MIN_PLUS ? fmin(sums[i][j], left + right) : sums[i][j] + fmin(left, right);
#else
                add_product(sums[i][j], left, right);
#endif
            }
        }
    }
    if (p.a.sizes[1] > MAX_TERMS) {
        FOR_EACH_SUM(i, j) sums[i][j] = cast<T>(totals[i][j] + cast<Wide>(sums[i][j]));
    }
}

KERNEL(p) {
    Output output(p);
    if (!TROPICAL && output.changes_nothing()) return;
    u32 x = threadIdx.x % HALF_SIDE, y = threadIdx.x / HALF_SIDE;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, SIDE, SIDE);
        if (!p.c.meets_band(tile.row, tile.column, SIDE, SIDE)) continue;
        C* c = p.c.member<C>(tile.batch);
        auto stored = [&](int i, int j) {
            i64 row = tile.row + x + i * HALF_SIDE, column = tile.column + y + j * HALF_SIDE;
            return p.c.stores(row, column) ? c + p.c.offset(row, column) : nullptr;
        };
        T results[2][2] = {};
#if TROPICAL
        FOR_EACH_SUM(i, j) if (output.adds && stored(i, j)) results[i][j] = output.beta * cast<T>(*stored(i, j));
        multiply(p, output, tile.batch, tile.row, tile.column, x, y, results);
        FOR_EACH_SUM(i, j) if (C* to = stored(i, j))* to = cast<C>(results[i][j]);
#else
        // A mirrored product's second pass is over the tile across the diagonal.
        int passes = !output.multiplies ? 0 : p.kind == MIRRORED_PRODUCT ? 2 : 1;
        NO_UNROLL_FOR (int pass = 0; pass < passes; pass++) {
            T sums[2][2] = {};
            multiply(p, output, tile.batch, pass ? tile.column : tile.row, pass ? tile.row : tile.column, pass ? y : x,
                     pass ? x : y, sums);
            FOR_EACH_SUM(i, j)
            results[i][j] += conjugate(scaled(output.alpha, pass ? sums[j][i] : sums[i][j]), pass && p.c.is(HERMITIAN));
        }
        FOR_EACH_SUM(i, j) {
            bool is_real = p.c.is(HERMITIAN) && tile.row + x + i * HALF_SIDE == tile.column + y + j * HALF_SIDE;
            if (C* to = stored(i, j)) *to = output.blend(results[i][j], output.adds ? *to : C{}, is_real);
        }
#endif
    }
}
