// Any product in one launch: those too small to amortise the copies around a GEMM, and the tropical (min-plus) ones. A
// block stages TILE x TILE of each input in shared memory, whose bandwidth is the limit. A thread has 2 x 2
// accumulators.

#include "blas/epilogue.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr bool TROPICAL = false;
constexpr int MAX_TERMS = 1024;  // After this many terms, the accumulators are flushed to wider ones.
#endif

constexpr int TILE = 32, HALF_TILE = TILE / 2;
static_assert(HALF_TILE * HALF_TILE == THREADS, "the threads cover the tile");

#define FOR_EACH_ACC(i, j)             \
    UNROLL_FOR (int i = 0; i < 2; i++) \
        UNROLL_FOR (int j = 0; j < 2; j++)

template <class X>
INLINE void accumulate(const Params& p, const Epilogue& epilogue, X& acc, X left, X right) {
    if constexpr (TROPICAL) {
        if (!epilogue.reads_inputs) left = right = 0;
        acc = p.kind == MIN_PLUS ? fmin(acc, left + right) : acc + fmin(left, right);
    } else {
        multiply_add(acc, left, right);
    }
}

// The main loop, which the whole block calls. A thread has rows x and x + HALF_TILE, and columns y and y + HALF_TILE.
INLINE void multiply(const Params& p, const Epilogue& epilogue, u64 batch, i64 row, i64 column, u32 x, u32 y,
                     T (&acc)[2][2]) {
    __shared__ T a[TILE][TILE + 1], b[TILE][TILE + 1];
    auto staged = [&](auto value) { return TROPICAL ? scaled(epilogue.alpha, cast<T>(value)) : cast<T>(value); };
    Wide totals[2][2] = {};
    for (i64 k0 = 0; k0 < p.a.sizes[1]; k0 += TILE) {
        if (k0 > 0 && k0 % MAX_TERMS == 0 && p.kind != MIN_PLUS) {
            FOR_EACH_ACC (i, j) totals[i][j] += cast<Wide>(acc[i][j]), acc[i][j] = T{};
        }
        bool is_a_zero = !p.a.is(MIRRORED) && !p.a.overlaps_band(row, k0, TILE, TILE);
        if (is_a_zero || (!p.b.is(MIRRORED) && !p.b.overlaps_band(k0, column, TILE, TILE))) continue;
        __syncthreads();
        if (epilogue.reads_inputs) {
            p.a.load_tile<TILE, TILE>(p.a.entry<A>(batch), row, k0,
                                      [&](u32 i, u32 k, A value) { a[k][i] = staged(value); });
            p.b.load_tile<TILE, TILE>(p.b.entry<B>(batch), k0, column,
                                      [&](u32 k, u32 j, B value) { b[k][j] = staged(value); });
        }
        __syncthreads();
        int k_count = min_of<i64>(p.a.sizes[1] - k0, TILE);
        _Pragma("unroll 4") for (int k = 0; k < k_count; k++) {
            FOR_EACH_ACC (i, j) accumulate(p, epilogue, acc[i][j], a[k][x + i * HALF_TILE], b[k][y + j * HALF_TILE]);
        }
    }
    if (p.a.sizes[1] > MAX_TERMS) {
        FOR_EACH_ACC (i, j) acc[i][j] = cast<T>(totals[i][j] + cast<Wide>(acc[i][j]));
    }
}

KERNEL(p) {
    Epilogue epilogue(p);
    if (!TROPICAL && epilogue.is_no_op()) return;
    u32 x = threadIdx.x % HALF_TILE, y = threadIdx.x / HALF_TILE;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, TILE, TILE);
        if (!p.c.overlaps_band(tile.row, tile.column, TILE, TILE)) continue;
        C* c = p.c.entry<C>(tile.batch);
        auto stored = [&](int i, int j) {
            i64 row = tile.row + x + i * HALF_TILE, column = tile.column + y + j * HALF_TILE;
            return p.c.stores(row, column) ? c + p.c.offset(row, column) : nullptr;
        };
        T results[2][2] = {};
        if constexpr (TROPICAL) {
            FOR_EACH_ACC (i, j)
                if (epilogue.reads_c && stored(i, j)) results[i][j] = epilogue.beta * cast<T>(*stored(i, j));
            multiply(p, epilogue, tile.batch, tile.row, tile.column, x, y, results);
            FOR_EACH_ACC (i, j)
                if (C* to = stored(i, j)) *to = cast<C>(results[i][j]);
            continue;
        }
        // syr2k and her2k add the transposed product, which a second pass computes from the mirror-image tile.
        int passes = !epilogue.reads_inputs ? 0 : p.kind == MIRRORED_PRODUCT ? 2 : 1;
        NO_UNROLL_FOR (int pass = 0; pass < passes; pass++) {
            T acc[2][2] = {};
            multiply(p, epilogue, tile.batch, pass ? tile.column : tile.row, pass ? tile.row : tile.column,
                     pass ? y : x, pass ? x : y, acc);
            FOR_EACH_ACC (i, j)
                results[i][j] +=
                    conjugate(scaled(epilogue.alpha, pass ? acc[j][i] : acc[i][j]), pass && p.c.is(HERMITIAN));
        }
        FOR_EACH_ACC (i, j) {
            bool is_real = p.c.is(HERMITIAN) && tile.row + x + i * HALF_TILE == tile.column + y + j * HALF_TILE;
            if (C* to = stored(i, j)) *to = epilogue.blend(results[i][j], epilogue.reads_c ? *to : C{}, is_real);
        }
    }
}
