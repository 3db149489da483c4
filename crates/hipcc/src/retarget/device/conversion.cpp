// Conversions that round down, up or towards zero. Each rounds to nearest, and steps back if that went the wrong way.

#include "primitives.h"

enum class Rounding { DOWN, UP, TO_ZERO };

template <class To, class Bits, class From>
INLINE To convert(From exact, Rounding rounding) {
    To nearest = To(exact);
    bool is_above, is_below;
    if constexpr (__is_integral(From)) {
        // Rounding may carry the largest integers to a power of two that the type cannot hold.
        constexpr To LIMIT = To(1ul << (8 * sizeof(From) - 1)) * (From(-1) < 0 ? 1 : 2);
        is_above = nearest >= LIMIT || From(nearest) > exact;
        is_below = nearest < LIMIT && From(nearest) < exact;
    } else {
        is_above = From(nearest) > exact;
        is_below = From(nearest) < exact;
    }
    bool is_negative = exact < 0;
    bool goes_down = rounding == Rounding::DOWN || (rounding == Rounding::TO_ZERO && !is_negative);
    if (goes_down ? !is_above : !is_below) return nearest;
    return bits<To>(Bits(bits<Bits>(nearest) + (goes_down == is_negative ? 1 : -1)));
}

#define CONVERSIONS(NAME, To, Bits, From)                                                   \
    EXPORT To __ocml_cvtrtn_##NAME(From x) { return convert<To, Bits>(x, Rounding::DOWN); } \
    EXPORT To __ocml_cvtrtp_##NAME(From x) { return convert<To, Bits>(x, Rounding::UP); }   \
    EXPORT To __ocml_cvtrtz_##NAME(From x) { return convert<To, Bits>(x, Rounding::TO_ZERO); }

CONVERSIONS(f16_f32, half, u16, float)
CONVERSIONS(f32_f64, float, u32, double)
CONVERSIONS(f32_s32, float, u32, int)
CONVERSIONS(f32_u32, float, u32, u32)
CONVERSIONS(f32_s64, float, u32, i64)
CONVERSIONS(f32_u64, float, u32, u64)
CONVERSIONS(f64_s64, double, u64, i64)
CONVERSIONS(f64_u64, double, u64, u64)

EXPORT vector<half, 2> __amdgcn_cvt_pkrtz(float a, float b) {
    return {__ocml_cvtrtz_f16_f32(a), __ocml_cvtrtz_f16_f32(b)};
}
