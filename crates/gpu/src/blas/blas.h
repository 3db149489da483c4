// What the BLAS kernels share: complex numbers, scalars in either pointer mode, and one index map for every operand.
#pragma once

#include "tile/common.h"

#ifndef ENTRY   // The planner defines these. The values here let the file parse alone.
using A = f32;  // A, B and C are the first three operands' element types.
using B = f32;
using C = f32;
using T = f32;  // The type of the arithmetic.
constexpr int THREADS = 256;
constexpr bool PACKED = false;           // Some operand is in packed triangular storage.
constexpr bool ALIGNED_COMPLEX = false;  // A complex number can move in one access.
#endif

template <class R>
struct alignas(ALIGNED_COMPLEX ? 2 * sizeof(R) : sizeof(R)) Complex {
    R re, im;

    friend INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
    friend INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
    friend INLINE Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
    friend INLINE Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }
    friend INLINE void operator+=(Complex& a, Complex b) { a = a + b; }
    friend INLINE Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    friend INLINE Complex shuffle_xor(Complex a, int mask) {
        return {shuffle_xor(a.re, mask), shuffle_xor(a.im, mask)};
    }
    friend INLINE R real_part(Complex x) { return x.re; }
    friend INLINE R imaginary_part(Complex x) { return x.im; }
    friend INLINE void multiply_add(Complex& sum, Complex a, Complex b) {
        sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
    }
};

// These take real numbers too.
template <class X>
INLINE X real_part(X x) {
    return x;
}
template <class X>
INLINE X imaginary_part(X) {
    return 0;
}
template <class X>
INLINE bool equals(X x, int real) {
    return real_part(x) == real && imaginary_part(x) == 0;
}

template <class X>
using RealOf = decltype(real_part(X{}));
template <class X>
constexpr bool IS_COMPLEX = !Same<X, RealOf<X>>::value;
typedef RealOf<T> Real;
// The type in which the partial sums of a long sum are added.
typedef Conditional<Same<Real, f32>::value, Conditional<IS_COMPLEX<T>, c64, f64>, T> Wide;

template <class X, class R>
INLINE X from_parts(R re, R im = 0) {
    if constexpr (IS_COMPLEX<X>) return {(RealOf<X>)re, (RealOf<X>)im};
    else return (X)re;
}

template <class To, class From>
INLINE To cast(From x) {
    if constexpr (IS_COMPLEX<To>) return from_parts<To>(real_part(x), imaginary_part(x));
    else return convert<To>(x);
}

template <class X>
INLINE X real_if(X x, bool condition) {
    if constexpr (IS_COMPLEX<X>) x.im = condition ? 0 : x.im;
    return x;
}

template <class X>
INLINE X conjugate(X x, bool condition = true) {
    if constexpr (IS_COMPLEX<X>) x.im = condition ? -x.im : x.im;
    return x;
}

template <class X>
INLINE void multiply_add(X& sum, X a, X b) {
    sum += a * b;
}

template <class X>
INLINE Real larger_part(X x) {
    return fmax(fabs(real_part(x)), fabs(imaginary_part(x)));
}

// A real factor scales the two parts separately, so that an infinity in one makes no NaN in the other.
template <class X>
INLINE X scaled(X factor, X x) {
    return imaginary_part(factor) == 0 ? real_part(factor) * x : factor * x;
}

// blas/kernel.rs mirrors the types below in Rust.

// An alpha or beta: the value, unless the pointer is not null. One that is not a float is an i32.
struct BlasScalar {
    f64 re, im;
    TypedPointer pointer;
    u64 parts;  // 2 if it is complex.

    INLINE f64 part(int n) const {
        return pointer.data_type == TypedPointer::OTHER ? ((const i32*)pointer.address)[n] : pointer.get<f64>(n);
    }

    INLINE T get() const {
        return pointer.address ? from_parts<T>(part(0), parts == 2 ? part(1) : 0) : from_parts<T>(re, im);
    }
};

// MIRRORED: symmetric or Hermitian, with one triangle stored. BATCH_ARRAY: `address` is an array of pointers.
enum Flag : u64 { BATCH_ARRAY = 1, CONJUGATED = 2, MIRRORED = 4, HERMITIAN = 8, UNIT_DIAGONAL = 16, COLUMN_MAJOR = 32 };

// An `Operand` of anyroc_core::ops::blas, and its address. Element (i, j) is stored if it is within `band` diagonals
// below and above the main one. In packed storage each stride exceeds the one before by `growth`.
struct View {
    u64 address;
    i64 origin, batch_stride;
    i64 sizes[2], strides[2], growth[2], band[2];
    u64 flags;

    INLINE bool is(Flag flag) const { return flags & flag; }

    template <class X>
    INLINE X* entry(u64 batch) const {
        return (is(BATCH_ARRAY) ? ((X* const*)address)[batch] : (X*)address + (i64)batch * batch_stride) + origin;
    }

    INLINE View transposed() const {
        return {address,
                origin,
                batch_stride,
                {sizes[1], sizes[0]},
                {strides[1], strides[0]},
                {growth[1], growth[0]},
                {band[1], band[0]},
                flags ^ COLUMN_MAJOR};
    }

    INLINE i64 along(int axis, i64 index) const {
        return index * strides[axis] + (PACKED ? growth[axis] * (index * (index - 1) >> 1) : 0);
    }
    INLINE i64 offset(i64 i, i64 j) const { return along(0, i) + along(1, j); }
    INLINE bool in_band(i64 i, i64 j) const { return i - j <= band[0] && j - i <= band[1]; }
    INLINE bool stores(i64 i, i64 j) const { return i < sizes[0] && j < sizes[1] && in_band(i, j); }
    INLINE bool overlaps_band(i64 i, i64 j, int height, int width) const {
        return i - j - width < band[0] && j - i - height < band[1];
    }

    // Whether a tile is stored in full, and avoids any diagonal that needs special handling.
    INLINE bool is_dense(i64 i, i64 j, int height, int width) const {
        bool overlaps_diagonal = (is(HERMITIAN) || is(UNIT_DIAGONAL)) && i < j + width && j < i + height;
        return stores(i + height - 1, j) && stores(i, j + width - 1) && !overlaps_diagonal;
    }

    // An element of the logical matrix, or 0 outside it.
    template <class X>
    INLINE X at(const X* base, i64 i, i64 j) const {
        bool is_reflected = is(MIRRORED) && !in_band(i, j);
        i64 row = is_reflected ? j : i, column = is_reflected ? i : j;
        if (!stores(row, column)) return X{};
        if (is(UNIT_DIAGONAL) && i == j) return cast<X>(1.0f);
        X value = conjugate(base[offset(row, column)], is(CONJUGATED) != (is_reflected && is(HERMITIAN)));
        return real_if(value, is(HERMITIAN) && i == j);
    }

    // The whole block loads a tile with coalesced accesses, and calls `put(row, column, value)` for each element.
    template <int HEIGHT, int WIDTH, class X, class Put>
    INLINE void load_tile(const X* base, i64 i, i64 j, Put put) const {
        constexpr int ITEMS = HEIGHT * WIDTH / THREADS;
        bool is_reflected = is(MIRRORED) && !in_band(i, j), column_major = is(COLUMN_MAJOR) != is_reflected;
        u32 row = column_major ? threadIdx.x % HEIGHT : threadIdx.x / WIDTH;
        u32 column = column_major ? threadIdx.x / HEIGHT : threadIdx.x % WIDTH;
        u32 row_step = column_major ? 0 : THREADS / WIDTH, column_step = column_major ? THREADS / HEIGHT : 0;
        if (!PACKED && (is_reflected ? is_dense(j, i, WIDTH, HEIGHT) : is_dense(i, j, HEIGHT, WIDTH))) {
            i64 down = is_reflected ? strides[1] : strides[0], across = is_reflected ? strides[0] : strides[1];
            const X* first = base + (i + row) * down + (j + column) * across;
            i64 step = row_step * down + column_step * across;
            X values[ITEMS];
            UNROLL_FOR (int n = 0; n < ITEMS; n++) values[n] = first[n * step];
            bool conjugates = is(CONJUGATED) != (is_reflected && is(HERMITIAN));
            UNROLL_FOR (int n = 0; n < ITEMS; n++)
                put(row + n * row_step, column + n * column_step, conjugate(values[n], conjugates));
        } else {
            _Pragma("unroll 2") for (int n = 0; n < ITEMS; n++, row += row_step, column += column_step)
                put(row, column, at(base, i + row, j + column));
        }
    }
};

// An operand whose scalar is 0 is not read, and neither is its pointer array.
struct Params {
    // The inputs, and then the outputs.
    View a, b, c, d, e;
    BlasScalar alpha, beta;
    Divisor row_tiles, column_tiles;
    u64 tiles;
    // The problem's `kind` enum.
    u64 kind;
    // Each kernel reads `argument` under one of its other names.
    union {
        u64 argument, log2_tile_threads, splits, k_per_split, flag_bytes, first_row, is_transposed;
    };
    u64 sequential;
    // Scratch memory that a first launch fills for a second.
    void* partials;
    u64 second_launch;
};

// A tile's first row and column, and its batch entry.
struct Tile {
    i64 row, column;
    u64 batch;

    INLINE Tile(const Params& p, u64 index, i64 height, i64 width) {
        row = p.row_tiles.divmod(index) * height;
        column = p.column_tiles.divmod(index) * width;
        batch = index;
    }
};
