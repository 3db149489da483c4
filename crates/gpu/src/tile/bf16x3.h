// f32 products on bf16 tensor cores. Three bf16 parts hold all 24 bits, and the six largest of their nine products are
// summed. The other three are below 2^-24 of the whole, and are zero whenever the whole is an f32 number.
#pragma once

#include "tile/convert.h"
#include "tile/vector.h"

INLINE u32 pack_bf16(f32 low, f32 high) {
#if NVIDIA_ARCH >= 800
    u32 word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
#else
    return to_bf16(low).bits | to_bf16(high).bits << 16;
#endif
}

// Two numbers of a half type in one word.
template <class Half>
INLINE u32 pack_pair(f32 low, f32 high) {
    if (!Same<Half, f16>::value) return pack_bf16(low, high);
#if NVIDIA_ARCH >= 800
    u32 word;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
#else
    return to_f16(low).bits | to_f16(high).bits << 16;
#endif
}

// N results in their type, two at a time where that is quicker.
template <class T, int N>
INLINE Vector<T, N> narrow(const f32 (&values)[N]) {
    if constexpr (sizeof(T) == 2 && N > 1) {
        Vector<u32, N / 2> words;
        UNROLL_FOR (int e = 0; e < N / 2; e++) words.at[e] = pack_pair<T>(values[2 * e], values[2 * e + 1]);
        return bit_cast<Vector<T, N>>(words);
    } else {
        Vector<T, N> narrowed;
        UNROLL_FOR (int e = 0; e < N; e++) narrowed.at[e] = convert<T>(values[e]);
        return narrowed;
    }
}

// An infinity becomes the largest finite number.
INLINE u32 pack_finite_bf16(f32 low, f32 high) {
#if NVIDIA_ARCH >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
    u32 word;
    asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
#else
    auto clamped = [](f32 x) { return fminf(fmaxf(x, -0x1.fep127f), 0x1.fep127f); };
    return pack_bf16(clamped(low), clamped(high));
#endif
}

INLINE f32 unpack_bf16(u32 word, int half) { return bit_cast<f32>(half ? word & 0xffff0000 : word << 16); }

// Whether any of some numbers is so small or so large that the products of its parts could leave f32's range.
struct Bf16x3Range {
    u32 smallest = ~0u;
    f32 largest = 0;

    INLINE void add(f32 x) {
        smallest = min_of(smallest, bit_cast<u32>(x) * 2 - 1);  // Drops the sign, and makes zero the maximum.
        largest = fmaxf(largest, fabsf(x));
    }
    INLINE bool is_exceeded() const { return smallest < (127u - 50) << 24 || largest > 0x1p50f; }
};

// The parts of 8 numbers, largest first, two to a word.
struct Bf16x3 {
    u32 parts[3][4];

    // SATURATES puts an infinity in the last part. That is multiplied only by the other operand's first part, which
    // has that operand's sign and is zero only if the operand is. This suits A, whose last part is multiplied first.
    template <bool SATURATES = false>
    INLINE void split(int word, f32 low, f32 high) {
        UNROLL_FOR (int part = 0; part < 3; part++) {
            parts[part][word] = SATURATES && part < 2 ? pack_finite_bf16(low, high) : pack_bf16(low, high);
            low -= unpack_bf16(parts[part][word], 0);
            high -= unpack_bf16(parts[part][word], 1);
        }
    }

    // The same for B, where saturated parts could overflow an accumulator first. An infinity's first part becomes the
    // smallest normal number, so that infinity times infinity is not NaN.
    INLINE void move_infinities() {
        UNROLL_FOR (int n = 0; n < 4; n++) {
            u32 first = parts[0][n], mask = ((first & 0x7fff) == 0x7f80 ? 0xffff : 0) |
                                            ((first & 0x7fff0000) == 0x7f800000 ? 0xffff0000 : 0);
            parts[0][n] &= ~(mask & 0x7f007f00);
            parts[1][n] &= ~mask;
            parts[2][n] = (parts[2][n] & ~mask) | (first & mask);
        }
    }
};

// Which parts product `n` multiplies. Tensor cores round toward zero, so the smallest come first.
constexpr int PART_PRODUCTS = 6;
INLINE constexpr int part_of_a(int n) { return n == 0 ? 2 : n == 2 || n == 3; }
INLINE constexpr int part_of_b(int n) { return n == 1 ? 2 : n == 2 || n == 4; }
