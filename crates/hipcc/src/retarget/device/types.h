// What every device library includes.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long;
using i64 = long;
using half = _Float16;

template <class T, int LANES>
using vector = T __attribute__((ext_vector_type(LANES)));

// A function that AMD's headers or intrinsics call.
#define EXPORT extern "C" __attribute__((always_inline))
#define INLINE static inline __attribute__((always_inline))
// How AMD's math functions take a second result.
#define PRIVATE __attribute__((address_space(5)))

template <class To, class From>
INLINE To bits(From value) {
    return __builtin_bit_cast(To, value);
}
