// swap, rot and rotm on the vectors B and C, in the slices of vector_io.h. Memory-bound. If an increment is 0, the
// planner sets `sequential`, and one thread takes the pairs in order.

#include "blas/vector_io.h"

// swap, rot with c = alpha and s = beta, rotm with its parameters in A, and a 2 x 2 matrix in alpha and beta.
enum Rotation : u64 { SWAP, PLANE, MODIFIED, MATRIX };

// (x, y) becomes (xx * x + xy * y, yx * x + yy * y).
struct Rotator {
    bool swaps, is_identity = false;
    T xx = {}, xy = {}, yx = {}, yy = {};

    INLINE Rotator(const Params& p, u64 batch) : swaps(p.kind == SWAP) {
        if (p.kind == PLANE) {
            xx = yy = real_if(p.alpha.get(), true);
            xy = p.beta.get();
            yx = (Real)-1 * conjugate(xy);
        } else if (p.kind == MATRIX) {
            xx = from_parts<T>(p.alpha.re), xy = from_parts<T>(p.alpha.im), yx = from_parts<T>(p.beta.re),
            yy = from_parts<T>(p.beta.im);
        } else if (p.kind == MODIFIED) {
            auto parameter = [&](int n) { return cast<T>(p.a.entry<A>(batch)[p.a.along(0, n)]); };
            Real flag = real_part(parameter(0));
            is_identity = flag == -2;
            xx = flag == 0 ? from_parts<T>(1) : parameter(1);
            yx = flag <= 0 ? parameter(2) : from_parts<T>(-1);
            xy = flag <= 0 ? parameter(3) : from_parts<T>(1);
            yy = flag == 0 ? from_parts<T>(1) : parameter(4);
        }
    }

    INLINE void apply(B& x, B& y) const {
        B old = x;
        x = swaps ? y : cast<B>(scaled(xx, cast<T>(old)) + scaled(xy, cast<T>(y)));
        y = swaps ? old : cast<B>(scaled(yx, cast<T>(old)) + scaled(yy, cast<T>(y)));
    }
};

KERNEL(p) {
    for_each_slice(p, p.b.sizes[0], [&](const Tile& tile, const ThreadSlice& slice) {
        Rotator rotator(p, tile.batch);
        if (rotator.is_identity) return;
        Column<B> x(p.b, tile.batch, 0), y(p.c, tile.batch, 0);
        if (p.sequential) {
            for (i64 i = 0; i < slice.len; i++) rotator.apply(x.start[i * x.step], y.start[i * y.step]);
            return;
        }
        Fragment<B> xs = x.read(slice), ys = y.read(slice);
        FOR_EACH_ITEM (n) rotator.apply(xs[n], ys[n]);
        x.write(slice, xs);
        y.write(slice, ys);
    });
}
