// Math on half and pairs of half, by way of float.

#include "primitives.h"

using half2 = vector<half, 2>;

#define UNARY(NAME, EXPRESSION)                   \
    EXPORT half __ocml_##NAME##_f16(half value) { \
        float x = value;                          \
        return EXPRESSION;                        \
    }                                             \
    EXPORT half2 __ocml_##NAME##_2f16(half2 pair) { return {__ocml_##NAME##_f16(pair.x), __ocml_##NAME##_f16(pair.y)}; }

UNARY(ceil, __builtin_ceilf(x))
UNARY(floor, __builtin_floorf(x))
UNARY(trunc, __builtin_truncf(x))
UNARY(rint, __builtin_rintf(x))
UNARY(fabs, __builtin_fabsf(x))
UNARY(sqrt, __builtin_sqrtf(x))
UNARY(rsqrt, 1 / __builtin_sqrtf(x))
UNARY(sin, __builtin_sinf(x))
UNARY(cos, __builtin_cosf(x))
UNARY(exp, __builtin_expf(x))
UNARY(exp2, __builtin_exp2f(x))
UNARY(exp10, __builtin_exp10f(x))
UNARY(log, __builtin_logf(x))
UNARY(log2, __builtin_log2f(x))
UNARY(log10, __builtin_log10f(x))

#define PREDICATE(NAME)                                                                    \
    EXPORT int __ocml_##NAME##_f16(half x) { return __builtin_##NAME(x); }                 \
    EXPORT vector<short, 2> __ocml_##NAME##_2f16(half2 pair) {                             \
        return {short(-__ocml_##NAME##_f16(pair.x)), short(-__ocml_##NAME##_f16(pair.y))}; \
    }

PREDICATE(isinf)
PREDICATE(isnan)

EXPORT half __ocml_fmax_f16(half a, half b) { return __builtin_fmaxf16(a, b); }
EXPORT half __ocml_fmin_f16(half a, half b) { return __builtin_fminf16(a, b); }
EXPORT half __ocml_fma_f16(half a, half b, half c) { return __builtin_fmaf16(a, b, c); }
EXPORT half2 __ocml_fma_2f16(half2 a, half2 b, half2 c) { return __builtin_elementwise_fma(a, b, c); }
EXPORT half __ocml_pown_f16(half x, int n) { return __builtin_powf(x, n); }
EXPORT half2 __ocml_pown_2f16(half2 x, vector<int, 2> n) {
    return {__ocml_pown_f16(x.x, n.x), __ocml_pown_f16(x.y, n.y)};
}
EXPORT half __amdgcn_rcp_f16(half x) { return 1 / float(x); }

EXPORT float __amdgcn_fdot2(half2 a, half2 b, float addend, bool clamps) {
    float sum = __builtin_fmaf(a.y, b.y, __builtin_fmaf(a.x, b.x, addend));
    return clamps ? __builtin_fminf(__builtin_fmaxf(sum, 0), 1) : sum;
}
EXPORT float __ockl_fdot2(half2 a, half2 b, float addend, bool clamps) { return __amdgcn_fdot2(a, b, addend, clamps); }
