// Kernel parameters that every operation uses: scalars, fast division and loop nests. mod.rs has their Rust twins.
#pragma once

#include "tile/convert.h"

struct ScalarParam {
    f64 value;
    const void* address;

    template <class Stored, class T>
    INLINE T get() const {
        return address ? convert<T>(*(const Stored*)address) : (T)value;
    }
};

__device__ __attribute__((noinline)) u64 divide_slowly(u64 n, u64 d) { return n / d; }

struct Divisor {
    u64 value;
    u32 multiplier, shift;

    // For a number and a divisor below 2^31.
    INLINE u32 divide_small(u32 n) const { return (__umulhi(n, multiplier) + n) >> shift; }

    // Takes the remainder off `n`, as the lowest digit of a number in mixed bases.
    INLINE u64 divmod(u64& n) const {
        u64 quotient = (n | value) >> 31 ? divide_slowly(n, value) : divide_small((u32)n);
        u64 remainder = n - quotient * value;
        n = quotient;
        return remainder;
    }

    INLINE u32 divmod(u32& n) const {
        u32 quotient = divide_small(n), remainder = n - quotient * (u32)value;
        n = quotient;
        return remainder;
    }
};

template <int N>
struct Offsets {
    i64 of[N];
    u64 innermost;
};

struct LoopNest {
    u64 rank;
    Divisor lens[8];
    i64 strides[8][4];

    // The first N operands' offsets at one step of a nest of at most RANK loops.
    template <int N, int RANK = 8>
    INLINE Offsets<N> locate(u64 index) const {
        Offsets<N> offsets = {};
        UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
            bool last = dim == RANK - 1 || dim + 1 >= rank;
            u64 digit = last ? index : lens[dim].divmod(index);
            if (dim == 0) offsets.innermost = digit;
            UNROLL_FOR (int i = 0; i < N; i++) offsets.of[i] += digit * strides[dim][i];
            if (last) break;
        }
        return offsets;
    }
};
