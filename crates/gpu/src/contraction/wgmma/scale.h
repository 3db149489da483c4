// The powers of two by which one step's f32 factors are scaled before they are split into bf16 parts.
//
// Scaled by 2^23, even a subnormal's parts are normal numbers. A step with values so large that this would overflow is
// scaled by less. Only if that would cut bits off its smallest values does it fall back to plain f32 arithmetic.
#pragma once

constexpr int FULL_SHIFT = 23;

// In biased exponents, after scaling: the least whose parts hold all its bits, the greatest that rounds to a finite
// part, the greatest sum of two whose 32 products add up finitely, and the least whose product is normal.
constexpr int MIN_EXPONENT = 17, MAX_EXPONENT = 253, MAX_EXPONENT_SUM = 374, MIN_EXPONENT_SUM = 132;

INLINE f32 power_of_two(int exponent) { return bit_cast<f32>((exponent + 127) << 23); }

// The bits of the greatest magnitude. NaN does not count, since it passes through the parts as it should.
template <int N>
INLINE u32 max_magnitude(const u32 (&bits)[N]) {
    f32 greatest[2] = {};
    UNROLL_FOR (int n = 0; n < N; n++) greatest[n % 2] = fmaxf(greatest[n % 2], fabsf(bit_cast<f32>(bits[n])));
    return bit_cast<u32>(fmaxf(greatest[0], greatest[1]));
}

constexpr u32 INFINITE = 0x7f800000;

// The biased exponents of the least and greatest numbers that are finite and not zero.
struct Exponents {
    int least, greatest;

    template <int N>
    static INLINE Exponents over_warp(const u32 (&bits)[N], u32 magnitude) {
        if (magnitude == INFINITE) {
            magnitude = 0;
            UNROLL_FOR (int n = 0; n < N; n++)
                magnitude = max_of(magnitude, (bits[n] & INFINITE) == INFINITE ? 0 : bits[n] & INFINITE);
        }
        // Doubling drops the sign, and subtracting one puts zero last.
        u32 key = ~0u;
        UNROLL_FOR (int n = 0; n < N; n++) key = min_of(key, bits[n] * 2 - 1);
        // A subnormal counts as needing FULL_SHIFT, since the tensor cores keep fewer bits beside a subnormal first
        // part.
        int least = hopper::warp_min(key) >> 24;
        return {least > 0 ? least : MIN_EXPONENT - FULL_SHIFT, (int)(hopper::warp_max(magnitude) >> 23)};
    }

    INLINE Exponents merged(Exponents other) const {
        return {min_of(least, other.least), max_of(greatest, other.greatest)};
    }
    INLINE int max_shift() const { return min_of(FULL_SHIFT, MAX_EXPONENT - greatest); }
    INLINE bool splits_exactly(int shift) const { return least + shift >= MIN_EXPONENT; }

    // The bits of the magnitude below which an A takes FULL_SHIFT, as this B then does.
    INLINE u32 full_shift_limit() const {
        u32 exponent = min_of(MAX_EXPONENT, MAX_EXPONENT_SUM - FULL_SHIFT - greatest) - FULL_SHIFT;
        return max_shift() == FULL_SHIFT ? (exponent + 1) << 23 : 0;
    }
};

// B is scaled first, by as much as it can be.
struct ScaleOfB {
    Exponents exponents;
    int shift;

    INLINE explicit ScaleOfB(const Exponents (&shares)[4])
        : exponents(shares[0].merged(shares[1]).merged(shares[2].merged(shares[3]))), shift(exponents.max_shift()) {}

    // If not, its first two planes hold the high and low halves of its bits.
    INLINE bool is_split() const { return exponents.splits_exactly(shift); }

    INLINE int shift_of_a(Exponents a) const {
        return min_of(a.max_shift(), MAX_EXPONENT_SUM - a.greatest - exponents.greatest - shift);
    }

    INLINE bool multiplies_exactly(Exponents a) const {
        int a_shift = shift_of_a(a), both = a_shift + shift;
        bool keeps_products = both >= 0 || a.least + exponents.least + both >= MIN_EXPONENT_SUM;
        return is_split() && a.splits_exactly(a_shift) && keeps_products && min_of(a_shift, both) > -127;
    }
};
