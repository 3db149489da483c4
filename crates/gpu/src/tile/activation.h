// The activation functions and their gradients, as ops/activation.rs defines them.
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
// The logistic function as a factor of x, where only its absolute error counts.
template <class T>
INLINE T logistic_factor(T x) {
    return logistic(x);
}
// The standard normal distribution function, likewise.
template <class T>
INLINE T normal_cdf(T x) {
    return erfc(x * (T)-0.70710678118654752) / 2;
}

#ifdef __CUDA_ARCH__
INLINE f32 approximate_reciprocal(f32 x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

INLINE f32 approximate_exp2(f32 x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

INLINE f32 logistic(f32 x) {
    f32 small = expf(-fabsf(x)), large = approximate_reciprocal(1 + small);
    return x < 0 ? small * large : large;
}

INLINE f32 expm1_of_negative(f32 x) {
    f32 power = approximate_exp2(x * 1.442695041f), series = 1.f / 5040;
    constexpr f32 TERMS[] = {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1};
    UNROLL_FOR (int n = 0; n < 6; n++) series = series * x + TERMS[n];
    return x > -0.42f ? series * x : power - 1;
}

INLINE f32 logistic_factor(f32 x) { return approximate_reciprocal(1 + approximate_exp2(x * -1.442695041f)); }

// The tail is 2 to the power of a polynomial, which is fitted for an absolute error of 1.1e-8.
INLINE f32 normal_cdf(f32 x) {
    constexpr f32 TERMS[] = {-2.46344958e-06f, 3.55711957e-05f, -0.000170918108f,
                             -0.000167500077f, 0.00709574879f,  -0.052513701f,
                             -0.459203898f,    -1.15110554f,    -1};
    f32 series = TERMS[0];
    UNROLL_FOR (int n = 1; n < 9; n++) series = series * fabsf(x) + TERMS[n];
    f32 tail = approximate_exp2(series);
    return x > 0 ? 1 - tail : tail;
}
#endif

// The tanh form of GELU is x * logistic(u), with u = GELU_LINEAR * x + GELU_CUBIC * x^3.
constexpr f64 GELU_LINEAR = 1.5957691216057308, GELU_CUBIC = GELU_LINEAR * 0.044715;

template <class T>
INLINE T gelu_logit(T x) {
    return x * ((T)GELU_CUBIC * (x * x) + (T)GELU_LINEAR);
}

// The derivative of x * logistic(u), from u and x * u'.
template <class T>
INLINE T gated_gradient(T logit, T x_times_slope) {
    T large = logistic_factor(fabs(logit)), small = logistic_factor(-fabs(logit));
    return x_times_slope * (small * large) + (logit < 0 ? small : large);
}

// Clamps to where a derivative has become 0 or 1, so that no infinity meets a 0.
template <class T>
INLINE T clamp_size(T x, int bound) {
    return fabs(x) > bound ? copysign((T)bound, x) : x;
}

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
        case Activation::Gelu: return x * normal_cdf(x);
        case Activation::GeluTanh: return x * logistic_factor(gelu_logit(x));
        case Activation::Silu: return x * logistic_factor(x);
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
        case Activation::Gelu:
            x = clamp_size(x, 40);
            return dy * (normal_cdf(x) + x * exp(x * x / -2) * (T)(GELU_LINEAR / 4));
        case Activation::GeluTanh:
            x = clamp_size(x, 40);
            return dy * gated_gradient(gelu_logit(x), x * ((T)(3 * GELU_CUBIC) * (x * x) + (T)GELU_LINEAR));
        case Activation::Silu: return dy * gated_gradient(clamp_size(x, 800), clamp_size(x, 800));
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
