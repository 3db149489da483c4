// Combine for general operands, column by column in the slices of vector_io.h. Memory-bound.

#include "blas/combine.h"
#include "blas/vector_io.h"

KERNEL(p) {
    Combiner combiner(p);
    for_each_slice(p, p.c.sizes[0], [&](const Tile& tile, const ThreadSlice& slice) {
        Fragment<A> a = {};
        Fragment<B> b = {};
        Fragment<C> c;
        if (combiner.reads_a) a = Column<A>(p.a, tile.batch, tile.column).read(slice);
        if (combiner.reads_b) b = Column<B>(p.b, tile.batch, tile.column).read(slice);
        FOR_EACH_ITEM (n) {
            a[n] = conjugate(a[n], p.a.is(CONJUGATED));
            b[n] = conjugate(b[n], p.b.is(CONJUGATED));
        }
        if (p.kind == COPY) {
            FOR_EACH_ITEM (n) c[n] = cast<C>(a[n]);
        } else if (combiner.keeps_b) {
            FOR_EACH_ITEM (n) c[n] = cast<C>(b[n]);
        } else if (p.kind == TIMES) {
            FOR_EACH_ITEM (n) c[n] = cast<C>(cast<T>(a[n]) * cast<T>(b[n]));
        } else {
            FOR_EACH_ITEM (n) c[n] = cast<C>(combiner.sum(combiner.first_term(a[n]), b[n]));
        }
        Column<C>(p.c, tile.batch, tile.column).write(slice, c);
    });
}
