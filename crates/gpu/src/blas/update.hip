// Rank-1 and rank-2 updates (ger, syr, her2 and the like) of a matrix in any storage, in tiles of HEIGHT x WIDTH. Bound
// by reading and writing C, so a thread keeps ITEMS elements of one row in flight.

#include "blas/epilogue.h"

constexpr int HEIGHT = 128, WIDTH = sizeof(C) <= 4 ? 32 : 16, COLUMN_STEP = THREADS / HEIGHT,
              ITEMS = WIDTH / COLUMN_STEP;

KERNEL(p) {
    Epilogue epilogue(p);
    if (epilogue.is_no_op()) return;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, HEIGHT, WIDTH);
        i64 i = tile.row + threadIdx.x % HEIGHT, first = tile.column + threadIdx.x / HEIGHT * ITEMS;
        if (i >= p.c.sizes[0] || !p.c.overlaps_band(i, first, 1, ITEMS)) continue;
        // Of this thread's columns, those in [from, to) are stored.
        int from = max_of<i64>(i - p.c.band[0] - first, 0),
            to = min_of<i64>(min_of(i + p.c.band[1] + 1, p.c.sizes[1]) - first, ITEMS);
        C* c = p.c.entry<C>(tile.batch) + p.c.along(0, i);
        C old[ITEMS];
        UNROLL_FOR (int n = 0; n < ITEMS; n++)
            old[n] = epilogue.reads_c && n >= from && n < to ? c[p.c.along(1, first + n)] : C{};

        T products[ITEMS] = {};
        if (epilogue.reads_inputs) {
            const A* a = p.a.entry<A>(tile.batch);
            const B* b = p.b.entry<B>(tile.batch);
            auto x = [&](i64 at) { return conjugate(cast<T>(a[at * p.a.strides[0]]), p.a.is(CONJUGATED)); };
            auto y = [&](i64 at) { return conjugate(cast<T>(b[at * p.b.strides[1]]), p.b.is(CONJUGATED)); };
            T row_factor = scaled(epilogue.alpha, x(i));
            UNROLL_FOR (int n = 0; n < ITEMS; n++)
                if (n < to) products[n] = row_factor * y(first + n);
            if (p.kind == MIRRORED_PRODUCT) {
                row_factor = scaled(epilogue.alpha, y(i));
                UNROLL_FOR (int n = 0; n < ITEMS; n++)
                    if (n < to) products[n] += conjugate(row_factor * x(first + n), p.c.is(HERMITIAN));
            }
        }
        UNROLL_FOR (int n = 0; n < ITEMS; n++) {
            if (n >= from && n < to)
                c[p.c.along(1, first + n)] = epilogue.blend(products[n], old[n], p.c.is(HERMITIAN) && i == first + n);
        }
    }
}
