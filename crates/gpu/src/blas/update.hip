// A product of depth 1 into a matrix of any storage. Reading and writing that bounds it, so a thread has SHARE elements
// of one row in flight.

#include "tile/common.h"
#include "blas/blas.h"
#include "blas/output.h"

constexpr int HEIGHT = 128, WIDTH = sizeof(C) <= 4 ? 32 : 16, APART = THREADS / HEIGHT, SHARE = WIDTH / APART;

KERNEL(p) {
    Output output(p);
    if (output.changes_nothing()) return;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, HEIGHT, WIDTH);
        i64 i = tile.row + threadIdx.x % HEIGHT, first = tile.column + threadIdx.x / HEIGHT * SHARE;
        if (i >= p.c.sizes[0] || !p.c.meets_band(i, first, 1, SHARE)) continue;
        // The row stores the thread's columns from `from` to `to`.
        int from = max_of<i64>(i - p.c.band[0] - first, 0),
            to = min_of<i64>(min_of(i + p.c.band[1] + 1, p.c.sizes[1]) - first, SHARE);
        C* c = p.c.member<C>(tile.batch) + p.c.along(0, i);
        C olds[SHARE];
        UNROLL_FOR (int n = 0; n < SHARE; n++)
            olds[n] = output.adds && n >= from && n < to ? c[p.c.along(1, first + n)] : C{};

        T products[SHARE] = {};
        if (output.multiplies) {
            const A* a = p.a.member<A>(tile.batch);
            const B* b = p.b.member<B>(tile.batch);
            auto x = [&](i64 at) { return conjugate(cast<T>(a[at * p.a.strides[0]]), p.a.is(CONJUGATED)); };
            auto y = [&](i64 at) { return conjugate(cast<T>(b[at * p.b.strides[1]]), p.b.is(CONJUGATED)); };
            T own = scaled(output.alpha, x(i));
            UNROLL_FOR (int n = 0; n < SHARE; n++)
                if (n < to) products[n] = own * y(first + n);
            if (p.kind == MIRRORED_PRODUCT) {
                own = scaled(output.alpha, y(i));
                UNROLL_FOR (int n = 0; n < SHARE; n++)
                    if (n < to) products[n] += conjugate(own * x(first + n), p.c.is(HERMITIAN));
            }
        }
        UNROLL_FOR (int n = 0; n < SHARE; n++) {
            if (n >= from && n < to)
                c[p.c.along(1, first + n)] = output.blend(products[n], olds[n], p.c.is(HERMITIAN) && i == first + n);
        }
    }
}
