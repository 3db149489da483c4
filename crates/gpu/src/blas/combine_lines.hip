// Combine for operands with no structure, column by column. Memory bounds it.

#include "tile/common.h"
#include "blas/blas.h"
#include "blas/lines.h"
#include "blas/formula.h"

KERNEL(p) {
    Recipe recipe(p);
    for_each_share(p, p.c.sizes[0], [&](const Tile& tile, const Share& share) {
        Held<A> a = {};
        Held<B> b = {};
        Held<C> c;
        if (recipe.reads_a) a = Line<A>(p.a, tile.batch, tile.column).read(share);
        if (recipe.reads_b) b = Line<B>(p.b, tile.batch, tile.column).read(share);
        FOR_EACH_HELD(n) {
            a[n] = conjugate(a[n], p.a.is(CONJUGATED));
            b[n] = conjugate(b[n], p.b.is(CONJUGATED));
        }
        if (p.kind == COPY) {
            FOR_EACH_HELD(n) c[n] = cast<C>(a[n]);
        } else if (recipe.keeps_b) {
            FOR_EACH_HELD(n) c[n] = cast<C>(b[n]);
        } else if (p.kind == TIMES) {
            FOR_EACH_HELD(n) c[n] = cast<C>(cast<T>(a[n]) * cast<T>(b[n]));
        } else {
            FOR_EACH_HELD(n) c[n] = cast<C>(recipe.sum(recipe.first_term(a[n]), b[n]));
        }
        Line<C>(p.c, tile.batch, tile.column).write(share, c);
    });
}
