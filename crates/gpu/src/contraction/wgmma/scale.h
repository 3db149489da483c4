// The powers of two by which one step's f32 operands are scaled before they are split into bf16 parts.
//
// Scaled by 2^23, even a subnormal's parts are normal numbers. A step with values so large that this would overflow is
// scaled by less. That may cut bits off its smallest values, and it falls back to plain f32 arithmetic unless those
// bits are far below the last place of every accumulator.
#pragma once

#include "tile/wgmma.h"

constexpr int DEFAULT_SHIFT = 23;

// Limits on biased exponents, after scaling.
constexpr int MIN_EXPONENT = 17;       // The three parts hold every bit.
constexpr int MAX_EXPONENT = 253;      // The first part rounds to a finite number.
constexpr int MIN_EXPONENT_SUM = 132;  // A product is normal.
constexpr int MAX_EXPONENT_SUM = 374;  // 32 products have a finite sum.

INLINE f32 power_of_two(int exponent) { return bit_cast<f32>((exponent + 127) << 23); }

// The bits of the largest magnitude. NaN does not count, since it passes through the parts as it should.
template <int N>
INLINE u32 max_magnitude(const u32 (&bits)[N]) {
    f32 largest[2] = {};
    UNROLL_FOR (int n = 0; n < N; n++) largest[n % 2] = fmaxf(largest[n % 2], fabsf(bit_cast<f32>(bits[n])));
    return bit_cast<u32>(fmaxf(largest[0], largest[1]));
}

constexpr u32 INFINITY_BITS = 0x7f800000;

// The biased exponents of the smallest and largest numbers that are finite and not zero.
struct Exponents {
    int min, max;
    bool has_infinity;

    template <int N>
    static INLINE Exponents over_warp(const u32 (&bits)[N], u32 magnitude) {
        bool is_infinite = magnitude == INFINITY_BITS;
        if (is_infinite) {
            magnitude = 0;
            UNROLL_FOR (int n = 0; n < N; n++)
                magnitude = max_of(magnitude, (bits[n] & INFINITY_BITS) == INFINITY_BITS ? 0 : bits[n] & INFINITY_BITS);
        }
        // Doubling drops the sign, and subtracting one makes zero the maximum.
        u32 key = ~0u;
        UNROLL_FOR (int n = 0; n < N; n++) key = min_of(key, bits[n] * 2 - 1);
        // A subnormal needs all of DEFAULT_SHIFT, since tensor cores keep fewer bits beside a subnormal first part.
        int min = redux_min(key) >> 24;
        return {min > 0 ? min : MIN_EXPONENT - DEFAULT_SHIFT, (int)(redux_max(magnitude) >> 23), warp_any(is_infinite)};
    }

    INLINE Exponents merged(Exponents other) const {
        return {min_of(min, other.min), max_of(max, other.max), has_infinity || other.has_infinity};
    }
    INLINE int max_shift() const { return min_of(DEFAULT_SHIFT, MAX_EXPONENT - max); }
    INLINE bool splits_exactly(int shift) const { return min + shift >= MIN_EXPONENT; }

    // For B: the bits of the magnitude of A below which both operands can take DEFAULT_SHIFT.
    INLINE u32 default_shift_limit() const {
        u32 exponent = min_of(MAX_EXPONENT, MAX_EXPONENT_SUM - DEFAULT_SHIFT - max) - DEFAULT_SHIFT;
        return max_shift() == DEFAULT_SHIFT ? (exponent + 1) << 23 : 0;
    }
};

// B is scaled first, by as much as it can be.
struct ScaleOfB {
    Exponents exponents;
    int shift;

    INLINE explicit ScaleOfB(const Exponents (&warps)[4])
        : exponents(warps[0].merged(warps[1]).merged(warps[2].merged(warps[3]))), shift(exponents.max_shift()) {}

    // If not, the stage holds B's smallest values as RawBits.
    INLINE bool is_split() const { return exponents.splits_exactly(shift); }

    INLINE int shift_of_a(Exponents a) const {
        return min_of(a.max_shift(), MAX_EXPONENT_SUM - a.max - exponents.max - shift);
    }

    // The bits of the magnitude from which an accumulator hides what bf16x3 loses in this step. 0 if it loses nothing.
    INLINE u32 absorbing_magnitude(Exponents a) const {
        // A scaled value or product loses less than 2^LOSS. A step's 96 losses must stay below 2^-26 of the
        // accumulator.
        constexpr int LOSS = -103, MARGIN = 33, NOTHING = -1000;
        int a_shift = shift_of_a(a), both = a_shift + shift;
        if (min_of(a_shift, both) <= -127) return ~0u;
        int of_a = a.splits_exactly(a_shift) ? NOTHING : exponents.max - 126 - a_shift;
        int of_b = is_split() ? NOTHING : a.max - 126 - shift;
        int of_products = both >= 0 || a.min + exponents.min + both >= MIN_EXPONENT_SUM ? NOTHING : -both;
        int largest = max_of(max_of(of_a, of_b), of_products);
        if (largest == NOTHING) return 0;
        // An infinity needs its partner's sign, and must not meet a value that was flushed to zero.
        if (a.has_infinity || exponents.has_infinity) return ~0u;
        return (u32)min_of(max_of(largest + LOSS + MARGIN + 127, 1), 255) << 23;
    }
};

// A value of B that is too small to split has 11 of its unscaled bits in each part. To wgmma those are numbers below
// 2^-111, which are lost as the value would be. The fallback gets the value back whole.
struct RawBits {
    static INLINE bool is_needed(u32 bits, int shift) {
        int exponent = bits >> 23 & 0xff;
        return exponent == 0 || exponent + shift < MIN_EXPONENT;
    }
    static INLINE u32 part(u32 bits, int which) { return bits >> 11 * which & 0x7ff; }

    // The parts are in the high halves of f32 numbers. An infinity's first part is small too, but not its last.
    static INLINE bool is_in(f32 first, f32 last) {
        return ((bit_cast<u32>(first) | bit_cast<u32>(last)) & 0x78000000) == 0;
    }
    static INLINE f32 value(f32 first, f32 second, f32 last) {
        return bit_cast<f32>(bit_cast<u32>(first) >> 16 | bit_cast<u32>(second) >> 5 | bit_cast<u32>(last) << 6);
    }
};
