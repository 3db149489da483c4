// rotg, or with ROTMG rotmg. A thread takes one member of the batch, and the launch bounds it.

#include "tile/common.h"
#include "blas/blas.h"

#if ROTMG
INLINE void construct(const Params& p, u64 batch) {
    constexpr T STEP = 4096, RANGE = STEP * STEP;
    T &d1 = *p.b.member<T>(batch), &d2 = *p.c.member<T>(batch), &x1 = *p.d.member<T>(batch);
    auto parameter = [&](int n) -> T& { return p.e.member<T>(batch)[p.e.along(0, n)]; };
    T y1 = *p.a.member<T>(batch), p1 = d1 * x1, p2 = d2 * y1, q1 = p1 * x1, q2 = p2 * y1;
    if (!(d1 < 0) && p2 == 0) {
        parameter(0) = -2;
        return;
    }

    // H by columns, with the elements that its flag implies.
    T flag = -1, h[4] = {}, weights[2] = {}, x = 0;
    if (!(d1 < 0) && fabs(q1) > fabs(q2)) {
        T below = -y1 / x1, above = p2 / p1, u = 1 - above * below;
        if (u > 0)
            flag = 0, h[0] = h[3] = 1, h[1] = below, h[2] = above, weights[0] = d1 / u, weights[1] = d2 / u, x = x1 * u;
    } else if (!(d1 < 0) && !(q2 < 0)) {
        flag = 1, h[0] = p1 / p2, h[1] = -1, h[2] = 1, h[3] = x1 / y1;
        T u = 1 + h[0] * h[3];
        weights[0] = d2 / u, weights[1] = d1 / u, x = y1 * u;
    }
    UNROLL_FOR (int row = 0; row < 2; row++) {
        T& weight = weights[row];
        while (weight != 0 && weight - weight == 0 && (fabs(weight) <= 1 / RANGE || fabs(weight) >= RANGE)) {
            T factor = fabs(weight) >= RANGE ? STEP : 1 / STEP;
            flag = -1, weight /= factor * factor, h[row] *= factor, h[row + 2] *= factor;
            if (row == 0) x *= factor;
        }
    }
    d1 = weights[0], d2 = weights[1], x1 = x, parameter(0) = flag;
    if (flag != 0) parameter(1) = h[0], parameter(4) = h[3];
    if (flag != 1) parameter(2) = h[1], parameter(3) = h[2];
}
#else
template <class R>
INLINE void construct(R& a, R& b, R& c, R& s) {
    bool is_a_larger = fabs(a) > fabs(b);
    R r = copysign(hypot(a, b), is_a_larger ? a : b);
    c = b == 0 ? 1 : a == 0 ? 0 : a / r;
    s = b == 0 ? 0 : a == 0 ? 1 : b / r;
    if (b != 0) a = r, b = is_a_larger ? s : c != 0 ? 1 / c : 1;
    else b = 0;
}

template <class R>
INLINE void construct(Complex<R>& a, Complex<R>& b, R& c, Complex<R>& s) {
    R size = hypot(a.re, a.im), r = hypot(size, hypot(b.re, b.im));
    if (size == 0) {
        a = b, c = 0, s = {1, 0};
        return;
    }
    Complex<R> direction = a / size;
    c = size / r, s = direction * (conjugate(b) / r), a = r * direction;
}

INLINE void construct(const Params& p, u64 batch) {
    construct(*p.b.member<T>(batch), *p.c.member<T>(batch), *p.d.member<Real>(batch), *p.e.member<T>(batch));
}
#endif

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.tiles + THREADS - 1) / THREADS) {
        if (block * THREADS + threadIdx.x < p.tiles) construct(p, block * THREADS + threadIdx.x);
    }
}
