// rotg and rotmg, which construct Givens rotations, with netlib's names. One thread per batch entry; launch-bound.

#include "blas/blas.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr bool ROTMG = false;
#endif

template <class T>
INLINE void rotmg(const Params& p, u64 batch) {
    constexpr T GAMMA = 4096, GAMMA_SQUARED = GAMMA * GAMMA;
    T &d1 = *p.b.entry<T>(batch), &d2 = *p.c.entry<T>(batch), &x1 = *p.d.entry<T>(batch);
    auto parameter = [&](int n) -> T& { return p.e.entry<T>(batch)[p.e.along(0, n)]; };
    T y1 = *p.a.entry<T>(batch), p1 = d1 * x1, p2 = d2 * y1, q1 = p1 * x1, q2 = p2 * y1;
    if (!(d1 < 0) && p2 == 0) {
        parameter(0) = -2;
        return;
    }

    // H in column-major order, including the elements that its flag implies.
    T flag = -1, h[4] = {}, weights[2] = {}, x = 0;
    if (!(d1 < 0) && fabs(q1) > fabs(q2)) {
        T h21 = -y1 / x1, h12 = p2 / p1, u = 1 - h12 * h21;
        if (u > 0)
            flag = 0, h[0] = h[3] = 1, h[1] = h21, h[2] = h12, weights[0] = d1 / u, weights[1] = d2 / u, x = x1 * u;
    } else if (!(d1 < 0) && !(q2 < 0)) {
        flag = 1, h[0] = p1 / p2, h[1] = -1, h[2] = 1, h[3] = x1 / y1;
        T u = 1 + h[0] * h[3];
        weights[0] = d2 / u, weights[1] = d1 / u, x = y1 * u;
    }
    UNROLL_FOR (int row = 0; row < 2; row++) {
        T& weight = weights[row];
        while (weight != 0 && weight - weight == 0 &&
               (fabs(weight) <= 1 / GAMMA_SQUARED || fabs(weight) >= GAMMA_SQUARED)) {
            T factor = fabs(weight) >= GAMMA_SQUARED ? GAMMA : 1 / GAMMA;
            flag = -1, weight /= factor * factor, h[row] *= factor, h[row + 2] *= factor;
            if (row == 0) x *= factor;
        }
    }
    d1 = weights[0], d2 = weights[1], x1 = x, parameter(0) = flag;
    if (flag != 0) parameter(1) = h[0], parameter(4) = h[3];
    if (flag != 1) parameter(2) = h[1], parameter(3) = h[2];
}

template <class R>
INLINE void rotg(R& a, R& b, R& c, R& s) {
    bool is_a_larger = fabs(a) > fabs(b);
    R r = copysign(hypot(a, b), is_a_larger ? a : b);
    c = b == 0 ? 1 : a == 0 ? 0 : a / r;
    s = b == 0 ? 0 : a == 0 ? 1 : b / r;
    if (b != 0) a = r, b = is_a_larger ? s : c != 0 ? 1 / c : 1;
    else b = 0;
}

template <class R>
INLINE void rotg(Complex<R>& a, Complex<R>& b, R& c, Complex<R>& s) {
    R size = hypot(a.re, a.im), r = hypot(size, hypot(b.re, b.im));
    if (size == 0) {
        a = b, c = 0, s = {1, 0};
        return;
    }
    Complex<R> direction = a / size;
    c = size / r, s = direction * (conjugate(b) / r), a = r * direction;
}

template <class T>
INLINE void rotg(const Params& p, u64 batch) {
    rotg(*p.b.entry<T>(batch), *p.c.entry<T>(batch), *p.d.entry<RealOf<T>>(batch), *p.e.entry<T>(batch));
}

KERNEL(p) {
    FOR_EACH_THREAD (batch, p.tiles) {
        if constexpr (ROTMG) rotmg<T>(p, batch);
        else rotg<T>(p, batch);
    }
}
