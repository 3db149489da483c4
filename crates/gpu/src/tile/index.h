// Kernel parameters for every operation: scalars, pointers, fast division and loop nests. mod.rs mirrors them in Rust.
#pragma once

#include "tile/convert.h"

// An alpha or beta: the value, unless the address is not null.
struct ScalarParam {
    f64 value;
    const void* address;

    template <class Stored, class T>
    INLINE T get() const {
        return address ? convert<T>(*(const Stored*)address) : (T)value;
    }
};

// A buffer whose float type is known only at run time. The address may be null.
struct TypedPointer {
    enum : u64 { F32, F16, BF16, F64, OTHER };
    void* address;
    u64 data_type;

    template <class T>
    INLINE T get(i64 at) const {
        if (data_type == F32) return ((const f32*)address)[at];
        if (data_type == F64) return ((const f64*)address)[at];
        u16 bits = ((const u16*)address)[at];
        return data_type == F16 ? widen(f16{bits}) : widen(bf16{bits});
    }

    // Stores alpha * value + beta * old, unless the address is null. A beta of 0 leaves the old value unread.
    INLINE void set(i64 at, f64 value, f64 alpha = 1, f64 beta = 0) const {
        if (!address) return;
        value = beta == 0 ? alpha * value : alpha * value + beta * get<f64>(at);
        if (data_type == F32) ((f32*)address)[at] = value;
        else if (data_type == F64) ((f64*)address)[at] = value;
        else ((u16*)address)[at] = data_type == F16 ? convert<f16>(value).bits : convert<bf16>(value).bits;
    }
};

__device__ __attribute__((noinline)) u64 divide_slowly(u64 n, u64 d) { return n / d; }

// Division by a multiply and a shift, as in CUTLASS's FastDivmod.
struct Divisor {
    u64 value;
    u32 multiplier, shift;

    // For a number and a divisor below 2^31.
    INLINE u32 divide_small(u32 n) const { return (__umulhi(n, multiplier) + n) >> shift; }

    // Replaces `n` by the quotient, and returns the remainder.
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
    u64 innermost;  // The index of the innermost loop.
};

struct LoopNest {
    u64 rank;
    Divisor lens[8];
    i64 strides[8][4];

    // Maps a linear index to the first N operands' offsets. The nest has at most RANK loops, innermost first.
    template <int N, int RANK = 8>
    INLINE Offsets<N> locate(u64 index) const {
        Offsets<N> offsets = {};
        UNROLL_FOR (int dim = 0; dim < RANK; dim++) {
            bool last = dim == RANK - 1 || dim + 1 >= rank;
            u64 coordinate = last ? index : lens[dim].divmod(index);
            if (dim == 0) offsets.innermost = coordinate;
            UNROLL_FOR (int i = 0; i < N; i++) offsets.of[i] += coordinate * strides[dim][i];
            if (last) break;
        }
        return offsets;
    }
};
