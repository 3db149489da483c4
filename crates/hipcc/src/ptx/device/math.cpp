// AMD's math library in terms of libdevice, which names the float version of `name` `namef`.

#include "types.h"

#define FORWARD(Result, NAME, LIBDEVICE, PARAMETERS, ARGUMENTS) \
    extern "C" Result __nv_##LIBDEVICE PARAMETERS;              \
    EXPORT Result __ocml_##NAME PARAMETERS { return __nv_##LIBDEVICE ARGUMENTS; }

#define FORWARD_1(T, NAME, LIBDEVICE) FORWARD(T, NAME, LIBDEVICE, (T a), (a))
#define FORWARD_2(T, NAME, LIBDEVICE) FORWARD(T, NAME, LIBDEVICE, (T a, T b), (a, b))
#define FORWARD_3(T, NAME, LIBDEVICE) FORWARD(T, NAME, LIBDEVICE, (T a, T b, T c), (a, b, c))
#define FORWARD_4(T, NAME, LIBDEVICE) FORWARD(T, NAME, LIBDEVICE, (T a, T b, T c, T d), (a, b, c, d))
#define RENAMED(ARITY, NAME, LIBDEVICE) \
    FORWARD_##ARITY(float, NAME##_f32, LIBDEVICE##f) FORWARD_##ARITY(double, NAME##_f64, LIBDEVICE)
#define SAME(ARITY, NAME) RENAMED(ARITY, NAME, NAME)

// clang-format off
SAME(1, acos) SAME(1, acosh) SAME(1, asin) SAME(1, asinh) SAME(1, atan) SAME(1, atanh) SAME(2, atan2)
SAME(1, cos) SAME(1, cosh) SAME(1, cospi) SAME(1, sin) SAME(1, sinh) SAME(1, sinpi) SAME(1, tan) SAME(1, tanh)
SAME(1, exp) SAME(1, exp10) SAME(1, exp2) SAME(1, expm1) SAME(2, pow)
SAME(1, log) SAME(1, log10) SAME(1, log1p) SAME(1, log2) SAME(1, logb)
SAME(1, cbrt) SAME(1, rcbrt) SAME(1, rsqrt) SAME(2, hypot) SAME(2, rhypot)
SAME(1, erf) SAME(1, erfc) SAME(1, erfcinv) SAME(1, erfcx) SAME(1, erfinv) SAME(1, lgamma) SAME(1, tgamma)
SAME(1, j0) SAME(1, j1) SAME(1, y0) SAME(1, y1) RENAMED(1, i0, cyl_bessel_i0) RENAMED(1, i1, cyl_bessel_i1)
SAME(1, ceil) SAME(1, floor) SAME(1, trunc) SAME(1, rint) SAME(1, nearbyint) SAME(1, round) SAME(1, fabs)
SAME(2, copysign) SAME(2, fdim) SAME(2, fmax) SAME(2, fmin) SAME(2, fmod) SAME(2, remainder) SAME(2, nextafter)
SAME(3, fma) RENAMED(1, ncdf, normcdf) RENAMED(1, ncdfinv, normcdfinv)
RENAMED(3, len3, norm3d) RENAMED(3, rlen3, rnorm3d) RENAMED(4, len4, norm4d) RENAMED(4, rlen4, rnorm4d)

FORWARD_1(float, native_sin_f32, fast_sinf) FORWARD_1(float, native_cos_f32, fast_cosf)
FORWARD_1(float, native_exp_f32, fast_expf) FORWARD_1(float, native_exp10_f32, fast_exp10f)
FORWARD_1(float, native_log_f32, fast_logf) FORWARD_1(float, native_log2_f32, fast_log2f)
FORWARD_1(float, native_log10_f32, fast_log10f)
    // clang-format on

    EXPORT float __ocml_native_sqrt_f32(float x) {
    return __nvvm_sqrt_approx_f(x);
}

#define ROUNDED(ARITY, NAME, FLOAT, DOUBLE, AMD, NVIDIA)         \
    FORWARD_##ARITY(float, NAME##_##AMD##_f32, FLOAT##_##NVIDIA) \
        FORWARD_##ARITY(double, NAME##_##AMD##_f64, DOUBLE##_##NVIDIA)
#define ROUNDING(AMD, NVIDIA)                   \
    ROUNDED(2, add, fadd, dadd, AMD, NVIDIA)    \
    ROUNDED(2, sub, fsub, dsub, AMD, NVIDIA)    \
    ROUNDED(2, mul, fmul, dmul, AMD, NVIDIA)    \
    ROUNDED(2, div, fdiv, ddiv, AMD, NVIDIA)    \
    ROUNDED(1, sqrt, fsqrt, dsqrt, AMD, NVIDIA) \
    ROUNDED(3, fma, fmaf, fma, AMD, NVIDIA)

ROUNDING(rte, rn)
ROUNDING(rtn, rd)
ROUNDING(rtp, ru)
ROUNDING(rtz, rz)

#define IRREGULAR(T, NAME, F)                                                                                \
    FORWARD(T, ldexp_##NAME, ldexp##F, (T x, int n), (x, n))                                                 \
    FORWARD(T, scalbn_##NAME, scalbn##F, (T x, int n), (x, n))                                               \
    FORWARD(int, ilogb_##NAME, ilogb##F, (T x), (x))                                                         \
    extern "C" T __nv_frexp##F(T, int*), __nv_modf##F(T, T*), __nv_remquo##F(T, T, int*);                    \
    extern "C" void __nv_sincos##F(T, T*, T*), __nv_sincospi##F(T, T*, T*);                                  \
    EXPORT T __ocml_frexp_##NAME(T x, PRIVATE int* n) { return __nv_frexp##F(x, (int*)n); }                  \
    EXPORT T __ocml_modf_##NAME(T x, PRIVATE T* whole) { return __nv_modf##F(x, (T*)whole); }                \
    EXPORT T __ocml_remquo_##NAME(T x, T y, PRIVATE int* n) { return __nv_remquo##F(x, y, (int*)n); }        \
    EXPORT T __ocml_sincos_##NAME(T x, PRIVATE T* cos) { return __nv_sincos##F(x, &x, (T*)cos), x; }         \
    EXPORT T __ocml_sincospi_##NAME(T x, PRIVATE T* cos) { return __nv_sincospi##F(x, &x, (T*)cos), x; }     \
    EXPORT T __ocml_sqrt_##NAME(T x) { return __builtin_sqrt##F(x); }                                        \
    EXPORT T __ocml_scalb_##NAME(T x, T n) {                                                                 \
        return n - n == 0 ? __nv_ldexp##F(x, n < -1e6f ? -1e6f : n > 1e6f ? 1e6f : n) : x * __nv_exp2##F(n); \
    }                                                                                                        \
    EXPORT int __ocml_isfinite_##NAME(T x) { return __builtin_isfinite(x); }                                 \
    EXPORT int __ocml_isinf_##NAME(T x) { return __builtin_isinf(x); }                                       \
    EXPORT int __ocml_isnan_##NAME(T x) { return __builtin_isnan(x); }                                       \
    EXPORT int __ocml_signbit_##NAME(T x) { return __builtin_signbit(x); }

IRREGULAR(float, f32, f)
IRREGULAR(double, f64, )

// libdevice's `powi` multiplies, and so loses an ulp for each factor. A square is exact enough.
EXPORT double __ocml_pown_f64(double x, int n) { return __builtin_constant_p(n) && n == 2 ? x * x : __nv_pow(x, n); }
EXPORT float __ocml_pown_f32(float x, int n) {
    if (__builtin_constant_p(n) && n == 2) return x * x;
    // A large exponent loses its parity as a float.
    float magnitude = __nv_powf(__builtin_fabsf(x), n);
    return n & 1 ? __builtin_copysignf(magnitude, x) : magnitude;
}
