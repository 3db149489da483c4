// Integer arithmetic, bit fields and dot products.

#include "primitives.h"

EXPORT u32 __ockl_mul24_u32(u32 a, u32 b) { return (a & 0xffffff) * (b & 0xffffff); }
EXPORT u32 __ockl_mul24_i32(int a, int b) { return u32(a << 8 >> 8) * u32(b << 8 >> 8); }
EXPORT u32 __ockl_mul_hi_u32(u32 a, u32 b) { return u64(a) * b >> 32; }
EXPORT int __ockl_mul_hi_i32(int a, int b) { return i64(a) * b >> 32; }
EXPORT u32 __ockl_sadd_u32(u32 a, u32 b, u32 c) { return (a > b ? a - b : b - a) + c; }

EXPORT u8 __ockl_clz_u8(u8 value) { return __builtin_clzg(value, 8); }
EXPORT u16 __ockl_clz_u16(u16 value) { return __builtin_clzg(value, 16); }
EXPORT u32 __ockl_clz_u32(u32 value) { return __builtin_clzg(value, 32); }
EXPORT u64 __ockl_clz_u64(u64 value) { return __builtin_clzg(value, 64); }

EXPORT u32 __amdgcn_alignbyte(u32 high, u32 low, u32 bytes) { return (u64(high) << 32 | low) >> 8 * (bytes & 3); }

EXPORT u32 __amdgcn_ubfe_i32(u32 value, u32 offset, u32 width) {
    return value >> (offset & 31) & ((1u << (width & 31)) - 1);
}
EXPORT int __amdgcn_sbfe_i32(int value, u32 offset, u32 width) {
    u32 unused = -width & 31;
    return unused ? value >> (offset & 31) << unused >> unused : 0;
}

// Each byte of the selector takes a byte (0 to 7), the sign of a 16-bit word (8 to 11), zeros (12) or ones.
EXPORT u32 __amdgcn_perm(u32 high, u32 low, u32 selector) {
    u64 source = u64(high) << 32 | low;
    u32 result = 0;
#pragma unroll
    for (u32 shift = 0; shift < 32; shift += 8) {
        u8 choice = selector >> shift;
        u8 byte = choice < 8    ? source >> 8 * choice
                  : choice < 12 ? -(source >> (16 * (choice - 8) + 15) & 1)
                                : -(choice > 12);
        result |= u32(byte) << shift;
    }
    return result;
}

// Of the fields of BITS bits in two words. Word is int or u32, as the fields are signed or not.
template <int BITS, class Word>
INLINE Word dot(Word a, Word b, Word addend, bool saturates) {
    constexpr bool IS_SIGNED = Word(-1) < 0;
    constexpr i64 MIN = IS_SIGNED ? -(1l << 31) : 0, MAX = MIN + (1l << 32) - 1;
    i64 sum = addend;
#pragma unroll
    for (int shift = 0; shift < 32; shift += BITS) sum += i64(a << shift >> (32 - BITS)) * (b << shift >> (32 - BITS));
    return !saturates ? sum : sum < MIN ? MIN : sum > MAX ? MAX : sum;
}

#define DOT(NAME, BITS, Word, Intrinsic, Library)                                          \
    EXPORT Word __amdgcn_##NAME(Intrinsic a, Intrinsic b, Word addend, bool saturates) {   \
        return dot<BITS>(bits<Word>(a), bits<Word>(b), addend, saturates);                 \
    }                                                                                      \
    EXPORT Word __ockl_##NAME(Library a, Library b, Word addend, bool saturates) {         \
        return __amdgcn_##NAME(bits<Intrinsic>(a), bits<Intrinsic>(b), addend, saturates); \
    }

using short2 = vector<short, 2>;
using char4 = vector<char, 4>;
DOT(sdot2, 16, int, short2, short2)
DOT(udot2, 16, u32, short2, short2)
DOT(sdot4, 8, int, int, char4)
DOT(udot4, 8, u32, u32, char4)
DOT(sdot8, 4, int, int, int)
DOT(udot8, 4, u32, u32, u32)
