// Intrinsics on float and double. AMD's are approximations, so exact results will do.

#include "primitives.h"

#define INTRINSICS(T, NAME)                                                                    \
    EXPORT T __amdgcn_rcp_##NAME(T x) { return 1 / x; }                                        \
    EXPORT T __amdgcn_sqrt_##NAME(T x) { return __builtin_elementwise_sqrt(x); }               \
    EXPORT T __amdgcn_rsq_##NAME(T x) { return 1 / __builtin_elementwise_sqrt(x); }            \
    EXPORT bool __amdgcn_class_##NAME(T x, u32 classes) { return classes >> class_of(x) & 1; } \
    EXPORT T __amdgcn_fract_##NAME(T x) {                                                      \
        constexpr T BELOW_ONE = 1 - T(sizeof(T) == 4 ? 0x1p-24 : 0x1p-53);                     \
        T fraction = x - __builtin_elementwise_floor(x);                                       \
        return fraction > BELOW_ONE ? BELOW_ONE : fraction;                                    \
    }

// Signalling NaN, quiet NaN, and then from negative infinity to positive infinity.
template <class T>
INLINE u32 class_of(T x) {
    u32 magnitude = __builtin_fpclassify(0, 3, 2, 1, 0, x);
    return __builtin_isnan(x) ? !__builtin_issignaling(x) : __builtin_signbit(x) ? 5 - magnitude : 6 + magnitude;
}

INTRINSICS(float, f32)
INTRINSICS(double, f64)

EXPORT float __amdgcn_exp2_f32(float x) { return __builtin_exp2f(x); }
EXPORT float __amdgcn_log_f32(float x) { return __builtin_log2f(x); }
// These take turns, not radians.
EXPORT float __amdgcn_sin_f32(float x) { return __builtin_sinf((x - __builtin_rintf(x)) * 6.2831853f); }
EXPORT float __amdgcn_cos_f32(float x) { return __builtin_cosf((x - __builtin_rintf(x)) * 6.2831853f); }

EXPORT float __amdgcn_fmed3_f32(float a, float b, float c) {
    float low = __builtin_fminf(a, b), high = __builtin_fmaxf(a, b);
    bool has_nan = a != a || b != b || c != c;
    return has_nan ? __builtin_fminf(low, c) : __builtin_fmaxf(low, __builtin_fminf(high, c));
}

EXPORT u64 __amdgcn_s_memtime() { return __builtin_readcyclecounter(); }
EXPORT u64 __amdgcn_s_memrealtime() { return __ockl_steadyctr_u64(); }

EXPORT void __ockl_atomic_add_noret_f32(float* sum, float value) {
    __scoped_atomic_fetch_add(sum, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
