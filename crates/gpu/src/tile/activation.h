// MIOpen's activation functions and their gradients, as ops/activation.rs defines them.
#pragma once

#include "tile/common.h"

template <class T>
struct Coefficients {
    T alpha, beta, gamma, epsilon;

    static INLINE Coefficients from(const f64 (&c)[4]) { return {(T)c[0], (T)c[1], (T)c[2], (T)c[3]}; }
};

// On half types an activation is nearly compute-bound, so NVIDIA gets shorter f32 forms of the same accuracy.
template <class T>
INLINE T logistic(T x) {
    return 1 / (1 + exp(-x));
}
template <class T>
INLINE T expm1_of_negative(T x) {
    return expm1(x);
}

#ifdef __CUDA_ARCH__
INLINE f32 logistic(f32 x) {
    f32 small = expf(-fabsf(x)), large;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(large) : "f"(1 + small));
    return x < 0 ? small * large : large;
}

INLINE f32 expm1_of_negative(f32 x) {
    f32 power, series = 1.f / 5040;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * 1.442695041f));
    constexpr f32 TERMS[] = {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1};
    UNROLL_FOR (int n = 0; n < 6; n++) series = series * x + TERMS[n];
    return x > -0.42f ? series * x : power - 1;
}
#endif

template <Activation MODE, class T>
INLINE T activate(T x, Coefficients<T> c) {
    switch (MODE) {
        case Activation::Identity: return x;
        case Activation::Logistic: return logistic(x);
        case Activation::Tanh: return c.beta * tanh(c.alpha * x);
        case Activation::Relu: return x <= 0 ? 0 : x;
        case Activation::SoftRelu: return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
        case Activation::Abs: return fabs(x);
        case Activation::Power: return c.alpha + c.beta * x <= c.epsilon ? 0 : pow(c.alpha + c.beta * x, c.gamma);
        case Activation::ClippedRelu: return x != x ? x : min_of(c.alpha, max_of(x, (T)0));
        case Activation::LeakyRelu: return x > 0 ? x : c.alpha * x;
        case Activation::Elu: {
            // Branch-free, since a divergent warp would run both sides anyway.
            T negative = c.alpha * expm1_of_negative(x > 0 ? 0 : x);
            return x > 0 ? x + negative : negative;
        }
        default: return x != x ? x : max_of(c.alpha, min_of(c.beta, x));
    }
}

template <Activation MODE, class T>
INLINE T activation_gradient(T dy, T x, T y, Coefficients<T> c) {
    switch (MODE) {
        case Activation::Identity: return dy;
        case Activation::Logistic: return dy * y * (1 - y);
        case Activation::Tanh: return fabs(c.beta) <= c.epsilon ? 0 : dy * c.alpha * (c.beta - y * y / c.beta);
        case Activation::Relu: return x > 0 ? dy : 0;
        case Activation::SoftRelu: {
            T t = exp(x > 50 ? 50 : x);
            return dy * (t / (t + 1));
        }
        case Activation::Abs: return x > 0 ? dy : -dy;
        case Activation::Power:
            return c.alpha + c.beta * x <= c.epsilon ? 0 : dy * c.beta * c.gamma * y / (c.alpha + c.beta * x);
        case Activation::ClippedRelu: return x > 0 && x <= c.alpha ? dy : 0;
        case Activation::LeakyRelu: return x > 0 ? dy : c.alpha * dy;
        case Activation::Elu: return x > 0 ? dy : dy * (y + c.alpha);
        default: return x > c.alpha && x <= c.beta ? dy : 0;
    }
}

// The same, where y was not kept.
template <Activation MODE, class T>
INLINE T gradient_at(T dy, T x, Coefficients<T> c) {
    return activation_gradient<MODE>(dy, x, activate<MODE>(x, c), c);
}

// Which of x and y a function's gradient reads, beside dy.
constexpr __device__ bool gradient_reads_x(Activation mode) {
    return mode != Activation::Identity && mode != Activation::Logistic && mode != Activation::Tanh;
}

constexpr __device__ bool gradient_reads_y(Activation mode) {
    return mode == Activation::Logistic || mode == Activation::Tanh || mode == Activation::Power ||
           mode == Activation::Elu;
}
