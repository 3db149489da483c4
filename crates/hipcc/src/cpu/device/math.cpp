// The mathematical functions that AMD's OCML leaves to instructions, and those for which a CPU has a better way.
//
// None of the f32 ones calls anything, so a loop over threads that uses them can be vectorised. `__anyroc_llvm_*` take
// the place of LLVM's intrinsics of those names, which would become calls of libm.

#pragma clang fp contract(fast)

#include "types.h"

constexpr float INFINITE = __builtin_inff(), NOT_A_NUMBER = __builtin_nanf("");
constexpr double LN_2 = 0x1.62e42fefa39efp-1, LOG2_E = 0x1.71547652b82fep0, LOG10_2 = 0x1.34413509f79ffp-2;

template <class T>
struct Format;
template <>
struct Format<float> {
    using Bits = u32;
    static constexpr int FRACTION = 23, BIAS = 127;
};
template <>
struct Format<double> {
    using Bits = u64;
    static constexpr int FRACTION = 52, BIAS = 1023;
};

template <class T>
INLINE T clamp(T x, T low, T high) {
    return x < low ? low : x > high ? high : x;
}

template <class T>
INLINE T horner(T, double last) {
    return T(last);
}
template <class T, class... Rest>
INLINE T horner(T x, double first, Rest... rest) {
    return T(first) + x * horner(x, rest...);
}

// For an exponent of a normal number.
template <class T>
INLINE T power_of_2(int exponent) {
    return bits<T>(typename Format<T>::Bits(exponent + Format<T>::BIAS) << Format<T>::FRACTION);
}

// The fraction is in [0.5, 1). Zeros, infinities and NaN stay, with an exponent of 0.
template <class T>
INLINE T split(T x, int& exponent) {
    using Bits = typename Format<T>::Bits;
    constexpr int FRACTION = Format<T>::FRACTION, BIAS = Format<T>::BIAS, ONES = 2 * BIAS + 1;
    bool is_tiny = __builtin_elementwise_abs(x) < power_of_2<T>(1 - BIAS);
    Bits word = bits<Bits>(is_tiny ? x * power_of_2<T>(FRACTION) : x);
    int field = int(word >> FRACTION) & ONES;
    bool is_special = field == 0 || field == ONES;
    exponent = is_special ? 0 : field - (BIAS - 1) - (is_tiny ? FRACTION : 0);
    return is_special ? x : bits<T>(word & ~(Bits(ONES) << FRACTION) | Bits(BIAS - 1) << FRACTION);
}

// Three steps reach every exponent. The smallest comes last, so that a subnormal result is rounded only once.
template <class T>
INLINE T scale(T x, int exponent) {
    constexpr int HIGH = Format<T>::BIAS, LOW = 1 - HIGH;
    int last = clamp(exponent, LOW, HIGH), middle = clamp(exponent - last, LOW, HIGH);
    return x * power_of_2<T>(clamp(exponent - last - middle, LOW, HIGH)) * power_of_2<T>(middle) * power_of_2<T>(last);
}

// Rounds to an integer, which is then in the low bits of `shifted`. Unlike a cast, this is defined for NaN.
INLINE float nearest(float x, int& integer) {
    constexpr float SHIFT = 0x1.8p23f;
    float shifted = x + SHIFT;
    integer = bits<u32>(shifted) - bits<u32>(SHIFT);
    return shifted - SHIFT;
}

// e^r 2^n, for r = high + low within ln(2) / 2, and |n| < 250.
INLINE float exp_reduced(float high, float low, int n) {
    float r = high + low, rest = r * r * horner(r, 1 / 2., 1 / 6., 1 / 24., 1 / 120., 1 / 720., 1 / 5040.);
    float sum = 1.0f + (high + (low + rest));
    n = clamp(n, -250, 250);
    // A product that underflows takes a hundred cycles on Intel's processors, but one with zero does not.
    return sum * power_of_2<float>(n >> 1) * (n < -150 ? 0 : power_of_2<float>(n - (n >> 1)));
}

// x is m 2^exponent, with m in [sqrt(1/2), sqrt(2)). It must be positive and finite.
INLINE float log_reduce(float x, float& exponent) {
    constexpr int SQRT_HALF = 0x3f3504f3;
    bool is_tiny = x < 0x1p-126f;
    u32 word = bits<u32>(is_tiny ? x * 0x1p24f : x);
    int power = int(word - SQRT_HALF) >> 23;
    exponent = power - (is_tiny ? 24 : 0);
    return bits<float>(word - (u32(power) << 23));
}

INLINE float log_special(float x, float ordinary) {
    return x == 0 ? -INFINITE : x == INFINITE ? x : x > 0 ? ordinary : NOT_A_NUMBER;
}

// To 40 bits.
INLINE double log2_wide(float x) {
    float exponent;
    double m = log_reduce(x, exponent), s = (m - 1) / (m + 1);
    return exponent + 2 * LOG2_E * s * horner(s * s, 1., 1 / 3., 1 / 5., 1 / 7., 1 / 9., 1 / 11., 1 / 13.);
}

struct Angle {
    double radians;  // within pi / 4
    u32 quadrant;
};

INLINE u32 low_bits(double integer) { return bits<u64>(integer + 0x1.8p52); }

// Cody and Waite's reduction, with 33 bits in the first part of pi / 2.
INLINE Angle reduce_small(float x) {
    double n = __builtin_rint(x * 0x1.45f306dc9c883p-1);
    return {x - n * 0x1.921fb544p0 - n * 0x1.0b4611a626331p-34, low_bits(n)};
}

// Payne and Hanek's. Each part of 2 / pi has 28 bits, so its product with a float is exact and can be taken modulo 4.
INLINE Angle reduce_large(float x) {
    constexpr double PARTS[] = {0xa2f9836p-28,  0xe4e4415p-56,  0x29fc275p-84, 0x7d1f534p-112,
                                0xddc0db6p-140, 0x295993cp-168, 0x439041fp-196};
    double fraction = 0, whole = 0;
#pragma unroll
    for (double part : PARTS) {
        double product = x * part;
        fraction += product - 4 * __builtin_rint(product / 4);
        double n = __builtin_rint(fraction);
        fraction -= n;
        whole += n;
    }
    return {fraction * 0x1.921fb54442d18p0, low_bits(whole)};
}

INLINE Angle reduce(float x) {
    return __builtin_expect(__builtin_fabsf(x) > 1e5f, 0) ? reduce_large(x) : reduce_small(x);
}

// The cosine is the sine one quadrant on.
INLINE float sine(Angle angle, u32 quadrants) {
    double r = angle.radians, square = r * r;
    u32 quadrant = angle.quadrant + quadrants;
    float odd = r * horner(square, 1., -1 / 6., 1 / 120., -1 / 5040., 1 / 362880.);
    float even = horner(square, 1., -1 / 2., 1 / 24., -1 / 720., 1 / 40320., -1 / 3628800.);
    float magnitude = quadrant & 1 ? even : odd;
    return quadrant & 2 ? -magnitude : magnitude;
}

EXPORT float __anyroc_llvm_ldexp_f32_i32(float x, int exponent) { return scale(x, exponent); }
EXPORT double __anyroc_llvm_ldexp_f64_i32(double x, int exponent) { return scale(x, exponent); }

// LLVM's frexp gives a pair, which C++ would return in another form.
#define FREXP(T, SUFFIX)                         \
    EXPORT T __anyroc_fraction_##SUFFIX(T x) {   \
        int exponent;                            \
        return split(x, exponent);               \
    }                                            \
    EXPORT int __anyroc_exponent_##SUFFIX(T x) { \
        int exponent;                            \
        split(x, exponent);                      \
        return exponent;                         \
    }
FREXP(float, f32)
FREXP(double, f64)

// Casts that saturate and turn NaN into 0, as a GPU's do. Programs clamp with them.
#define CAST(NAME, From, To, LEAST, END)                                                    \
    EXPORT To __anyroc_cast_##NAME(From x) {                                                \
        return x >= From(END) ? To(END - 1) : x > From(LEAST) ? To(x) : x == x ? LEAST : 0; \
    }
#define CASTS(NAME, From)                                                     \
    CAST(NAME##_i32, From, int, -0x7fffffff - 1, (1l << 31))                  \
    CAST(NAME##_u32, From, u32, 0, (1l << 32))                                \
    CAST(NAME##_i64, From, i64, -0x7fffffffffffffff - 1, (__int128(1) << 63)) \
    CAST(NAME##_u64, From, u64, 0, (__int128(1) << 64))
CASTS(f32, float)
CASTS(f64, double)

// The bits of the nearest bf16.
EXPORT u32 __anyroc_round_to_bf16(float x) {
    u32 word = bits<u32>(x);
    return (x != x ? word | 0x400000 : word + 0x7fff + (word >> 16 & 1)) >> 16;
}

EXPORT float __anyroc_llvm_exp_f32(float x) {
    int n;
    x = clamp(x, -110.0f, 90.0f);
    float whole = nearest(x * float(LOG2_E), n);
    return exp_reduced(x - whole * 0x1.62e4p-1f, -whole * 0x1.7f7d1cp-20f, n);
}

EXPORT float __anyroc_llvm_exp2_f32(float x) {
    int n;
    x = clamp(x, -160.0f, 130.0f);
    float r = (x - nearest(x, n)) * float(LN_2);
    return exp_reduced(r, -0.0f, n);
}

EXPORT float __anyroc_llvm_exp10_f32(float x) {
    int n;
    x = clamp(x, -48.0f, 40.0f);
    float whole = nearest(x * float(1 / LOG10_2), n);
    return exp_reduced((x - whole * LOG10_2) * (LN_2 / LOG10_2), -0.0f, n);
}

EXPORT float __anyroc_llvm_log_f32(float x) {
    float exponent, f = log_reduce(x, exponent) - 1, s = f / (2 + f), square = s * s, half_f2 = f * f / 2;
    float rest = s * (half_f2 + square * horner(square, 2 / 3., 2 / 5., 2 / 7., 2 / 9.)) + exponent * 0x1.7f7d1cp-20f;
    return log_special(x, exponent * 0x1.62e4p-1f + (f - (half_f2 - rest)));
}

EXPORT float __anyroc_llvm_log2_f32(float x) { return log_special(x, log2_wide(x)); }
EXPORT float __anyroc_llvm_log10_f32(float x) { return log_special(x, log2_wide(x) * LOG10_2); }

EXPORT float __ocml_pow_f32(float x, float y) {
    if (__builtin_constant_p(y) && y == 2) {
        return x * x;
    }
    float base = __builtin_fabsf(x);
    double logarithm = base > 0 && base < INFINITE ? log2_wide(base) : log_special(base, 0);
    double power = base == 1 && y == y ? 0 : clamp(y * logarithm, -200.0, 200.0), whole = __builtin_rint(power);
    double sum =
        horner((power - whole) * LN_2, 1., 1., 1 / 2., 1 / 6., 1 / 24., 1 / 120., 1 / 720., 1 / 5040., 1 / 40320.);
    float magnitude = sum * (whole < -150 ? 0 : power_of_2<double>(clamp(int(low_bits(whole)), -200, 200)));
    bool is_whole = __builtin_truncf(y) == y, is_odd = is_whole && __builtin_truncf(y / 2) != y / 2;
    float result = x < 0 && x > -INFINITE && !is_whole ? NOT_A_NUMBER
                   : is_odd                            ? __builtin_copysignf(magnitude, x)
                                                       : magnitude;
    return x == 1 || y == 0 ? 1 : result;
}

EXPORT float __ocml_sin_f32(float x) { return x == 0 ? x : sine(reduce(x), 0); }
EXPORT float __ocml_cos_f32(float x) { return sine(reduce(x), 1); }
EXPORT float __ocml_native_sin_f32(float x) { return sine(reduce_small(x), 0); }
EXPORT float __ocml_native_cos_f32(float x) { return sine(reduce_small(x), 1); }
EXPORT float __anyroc_llvm_sin_f32(float x) { return __ocml_sin_f32(x); }
EXPORT float __anyroc_llvm_cos_f32(float x) { return __ocml_cos_f32(x); }
EXPORT float __anyroc_llvm_pow_f32(float x, float y) { return __ocml_pow_f32(x, y); }

EXPORT float __ocml_sincos_f32(float x, PRIVATE float* cosine) {
    Angle angle = reduce(x);
    *cosine = sine(angle, 1);
    return x == 0 ? x : sine(angle, 0);
}

// OCML's would need the table of 2 / pi that AMD's GPUs have, and its `pow` is no faster than libm's even in vectors.
extern "C" double j0(double), j1(double), y0(double), y1(double);
EXPORT double __ocml_j0_f64(double x) { return j0(x); }
EXPORT double __ocml_j1_f64(double x) { return j1(x); }
EXPORT double __ocml_y0_f64(double x) { return y0(x); }
EXPORT double __ocml_y1_f64(double x) { return y1(x); }
EXPORT double __ocml_pow_f64(double x, double y) { return __builtin_elementwise_pow(x, y); }
EXPORT double __ocml_sin_f64(double x) { return __builtin_elementwise_sin(x); }
EXPORT double __ocml_cos_f64(double x) { return __builtin_elementwise_cos(x); }
EXPORT double __ocml_tan_f64(double x) { return __builtin_elementwise_tan(x); }
EXPORT double __ocml_sincos_f64(double x, PRIVATE double* cosine) {
    *cosine = __builtin_elementwise_cos(x);
    return __builtin_elementwise_sin(x);
}

// OCML sets the rounding mode through this, as 0 to 3 for nearest, up, down and zero. LLVM counts from zero's.
EXPORT void __amdgcn_s_setreg(int, int mode) { __builtin_set_flt_rounds((mode + 1) % 4); }

// OCML's settings.
#define SETTING extern "C" __attribute__((address_space(4))) const
SETTING bool __oclc_unsafe_math_opt = false;
SETTING bool __oclc_finite_only_opt = false;
SETTING int __oclc_ISA_version = 10300;
