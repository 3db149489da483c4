// What the LU and QR kernels share: the choice of a pivot, and division that stays in range.
#pragma once

#include "blas/blas.h"

INLINE bool is_used(const View& operand) { return operand.sizes[0] > 0; }

// `x - a * b`.
INLINE T minus_product(T x, T a, T b) {
    multiply_add(x, Real(-1) * a, b);
    return x;
}

// The largest value in each aligned run of LANES lanes, in all of them.
template <int LANES>
INLINE u32 lanes_max(u32 value) {
#if NVIDIA_ARCH >= 800
    if constexpr (LANES == WAVE) value = __reduce_max_sync(~0u, value);
    else
#endif
        UNROLL_FOR (int mask = LANES / 2; mask > 0; mask /= 2) value = max_of(value, shuffle_xor(value, mask));
    return value;
}

// A row that could be the pivot. The largest magnitude wins, and then the first row.
struct Candidate {
    Real magnitude;
    u32 row;

    // `|re| + |im|`, where a NaN counts as 0.
    INLINE static Real magnitude_of(T x) { return fmax(fabs(real_part(x)) + fabs(imaginary_part(x)), Real(0)); }

    INLINE bool beats(Candidate other) const {
        return magnitude > other.magnitude || (magnitude == other.magnitude && row < other.row);
    }

    INLINE void merge(Candidate other) {
        if (other.beats(*this)) *this = other;
    }

    // The winning row of each run of LANES lanes. Floats that are not negative have the order of their bits.
    template <int LANES>
    INLINE u32 winning_row() const {
        u64 bits = bit_cast<Conditional<sizeof(Real) == 4, u32, u64>>(magnitude);
        bool leads = true;
        UNROLL_FOR (int shift = 8 * sizeof(Real) - 32; shift >= 0; shift -= 32) {
            u32 word = leads ? bits >> shift : 0;
            leads &= lanes_max<LANES>(word) == word;
        }
        return ~lanes_max<LANES>(leads ? ~row : 0);
    }
};

// The power of two that brings a magnitude to about 1.
template <class R>
INLINE R normalizer(R magnitude) {
    typedef Conditional<sizeof(R) == 4, u32, u64> Bits;
    constexpr int MANTISSA = sizeof(R) == 4 ? 23 : 52, BIAS = sizeof(R) == 4 ? 127 : 1023;
    u32 exponent = bit_cast<Bits>(magnitude) >> MANTISSA & (2 * BIAS + 1);
    return bit_cast<R>(Bits(2 * BIAS - min_of<u32>(exponent, 2 * BIAS - 1)) << MANTISSA);
}

// Divides by multiplying, as LAPACK does. The divisor is first scaled to about 1, so its inverse is always in range.
struct Reciprocal {
    Real scale;
    T inverse;

    Reciprocal() = default;
    INLINE explicit Reciprocal(T divisor)
        : scale(normalizer(IS_COMPLEX<T> ? larger_part(divisor) : real_part(divisor))) {
        T unit = scale * divisor;
        if (IS_COMPLEX<T>) inverse = 1 / real_part(unit * conjugate(unit)) * conjugate(unit);
        else inverse = from_parts<T>(1 / real_part(unit));
    }

    INLINE T times(T x) const { return scale * x * inverse; }
};
