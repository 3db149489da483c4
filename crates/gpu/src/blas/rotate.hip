// Mixes the pairs of elements of two vectors, B and C. Memory bounds it. With `mode` set a step is 0, so that one
// thread takes the pairs in order.

#include "tile/common.h"
#include "blas/blas.h"
#include "blas/lines.h"

enum Rotation : u64 { SWAP, PLANE, MODIFIED, MATRIX };

struct Mixer {
    bool swaps, is_idle = false;
    T xx = {}, xy = {}, yx = {}, yy = {};

    INLINE Mixer(const Params& p, u64 batch) : swaps(p.kind == SWAP) {
        if (p.kind == PLANE) {
            xx = yy = made_real(p.alpha.get(), true);
            xy = p.beta.get();
            yx = (Real)-1 * conjugate(xy);
        } else if (p.kind == MATRIX) {
            xx = number<T>(p.alpha.re), xy = number<T>(p.alpha.im), yx = number<T>(p.beta.re),
            yy = number<T>(p.beta.im);
        } else if (p.kind == MODIFIED) {
            auto parameter = [&](int n) { return cast<T>(p.a.member<A>(batch)[p.a.along(0, n)]); };
            Real flag = real_part(parameter(0));
            is_idle = flag == -2;
            xx = flag == 0 ? number<T>(1) : parameter(1);
            yx = flag <= 0 ? parameter(2) : number<T>(-1);
            xy = flag <= 0 ? parameter(3) : number<T>(1);
            yy = flag == 0 ? number<T>(1) : parameter(4);
        }
    }

    INLINE void mix(B& x, B& y) const {
        B old = x;
        x = swaps ? y : cast<B>(scaled(xx, cast<T>(old)) + scaled(xy, cast<T>(y)));
        y = swaps ? old : cast<B>(scaled(yx, cast<T>(old)) + scaled(yy, cast<T>(y)));
    }
};

KERNEL(p) {
    for_each_share(p, p.b.sizes[0], [&](const Tile& tile, const Share& share) {
        Mixer mixer(p, tile.batch);
        if (mixer.is_idle) return;
        Line<B> x(p.b, tile.batch, 0), y(p.c, tile.batch, 0);
        if (p.mode) {
            for (i64 i = 0; i < share.len; i++) mixer.mix(x.start[i * x.step], y.start[i * y.step]);
            return;
        }
        Held<B> xs = x.read(share), ys = y.read(share);
        FOR_EACH_HELD(n) mixer.mix(xs[n], ys[n]);
        x.write(share, xs);
        y.write(share, ys);
    });
}
