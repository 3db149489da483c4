// What the BLAS kernels share: complex numbers, scalars in either pointer mode, and one index map for every operand.
// A, B and C are the operands' element types, and T is the type of the arithmetic.
#pragma once

// Only where ALIGNED_PAIRS says so can a complex number move in one access.
#ifdef ALIGNED_PAIRS
template <class R>
struct alignas(2 * sizeof(R)) Complex {
    R re, im;
};
#else
template <class R>
struct Complex {
    R re, im;
};
#endif
typedef Complex<f32> c32;
typedef Complex<f64> c64;

template <class X>
struct Parts {
    typedef X Real;
    static constexpr int COUNT = 1;
};
template <class R>
struct Parts<Complex<R>> {
    typedef R Real;
    static constexpr int COUNT = 2;
};

template <class R>
INLINE Complex<R> operator+(Complex<R> a, Complex<R> b) {
    return {a.re + b.re, a.im + b.im};
}
template <class R>
INLINE Complex<R> operator-(Complex<R> a, Complex<R> b) {
    return {a.re - b.re, a.im - b.im};
}
template <class R>
INLINE Complex<R> operator*(R a, Complex<R> b) {
    return {a * b.re, a * b.im};
}
template <class R>
INLINE Complex<R> operator/(Complex<R> a, R b) {
    return {a.re / b, a.im / b};
}
template <class R>
INLINE void operator+=(Complex<R>& a, Complex<R> b) {
    a = a + b;
}
template <class R>
INLINE Complex<R> operator*(Complex<R> a, Complex<R> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class R>
INLINE Complex<R> shuffle_xor(Complex<R> a, int mask) {
    return {shuffle_xor(a.re, mask), shuffle_xor(a.im, mask)};
}

template <class X>
INLINE X real_part(X x) {
    return x;
}
template <class R>
INLINE R real_part(Complex<R> x) {
    return x.re;
}
template <class X>
INLINE X imaginary_part(X) {
    return 0;
}
template <class R>
INLINE R imaginary_part(Complex<R> x) {
    return x.im;
}
template <class X>
INLINE bool equals(X x, int real) {
    return real_part(x) == real && imaginary_part(x) == 0;
}

template <class X, class R>
INLINE X number(R re, R im = 0) {
    typedef typename Parts<X>::Real Real;
    if constexpr (Parts<X>::COUNT == 2) return {(Real)re, (Real)im};
    else return (X)re;
}

template <class To, class From>
INLINE To cast(From x) {
    if constexpr (Parts<To>::COUNT == 2) return number<To>(real_part(x), imaginary_part(x));
    else return convert<To>(x);
}

template <class X>
INLINE X made_real(X x, bool wanted) {
    if constexpr (Parts<X>::COUNT == 2) x.im = wanted ? 0 : x.im;
    return x;
}

template <class X>
INLINE X conjugate(X x, bool wanted = true) {
    if constexpr (Parts<X>::COUNT == 2) x.im = wanted ? -x.im : x.im;
    return x;
}

template <class X>
INLINE void add_product(X& sum, X a, X b) {
    sum += a * b;
}
template <class R>
INLINE void add_product(Complex<R>& sum, Complex<R> a, Complex<R> b) {
    sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

// A real factor leaves the two parts apart, so that an infinity in one makes no NaN in the other.
template <class X>
INLINE X scaled(X factor, X x) {
    return imaginary_part(factor) == 0 ? real_part(factor) * x : factor * x;
}

typedef Parts<T>::Real Real;

// The type that gathers the pieces of a long sum.
template <class X>
struct Widened {
    typedef X Type;
};
template <>
struct Widened<f32> {
    typedef f64 Type;
};
template <>
struct Widened<c32> {
    typedef c64 Type;
};
typedef Widened<T>::Type Wide;

// The twins of the types below are in blas/launch.rs.

enum Format : u64 { HALF, BRAIN, SINGLE, DOUBLE, INTEGER };

// An alpha or beta: the value, unless the address is not 0.
struct Factor {
    f64 re, im;
    const void* address;
    u64 format, parts;

    INLINE f64 part(int n) const {
        if (format == HALF) return widen(((const f16*)address)[n]);
        if (format == BRAIN) return widen(((const bf16*)address)[n]);
        if (format == INTEGER) return ((const i32*)address)[n];
        return format == SINGLE ? ((const f32*)address)[n] : ((const f64*)address)[n];
    }

    INLINE T get() const { return address ? number<T>(part(0), parts == 2 ? part(1) : 0) : number<T>(re, im); }
};

enum Trait : u64 { LISTED = 1, CONJUGATED = 2, MIRRORED = 4, HERMITIAN = 8, UNIT_DIAGONAL = 16, ROWS_ADJACENT = 32 };

// An Operand of ops/blas/map.rs, and where it is.
struct View {
    u64 address;
    i64 origin, batch_stride;
    i64 sizes[2], strides[2], growth[2], band[2];
    u64 traits;

    INLINE bool is(Trait trait) const { return traits & trait; }

    template <class X>
    INLINE X* member(u64 batch) const {
        return (is(LISTED) ? ((X* const*)address)[batch] : (X*)address + (i64)batch * batch_stride) + origin;
    }

    INLINE View transposed() const {
        return {address,
                origin,
                batch_stride,
                {sizes[1], sizes[0]},
                {strides[1], strides[0]},
                {growth[1], growth[0]},
                {band[1], band[0]},
                traits ^ ROWS_ADJACENT};
    }

    INLINE i64 along(int axis, i64 index) const {
        return index * strides[axis] + (PACKED ? growth[axis] * (index * (index - 1) >> 1) : 0);
    }
    INLINE i64 offset(i64 i, i64 j) const { return along(0, i) + along(1, j); }
    INLINE bool in_band(i64 i, i64 j) const { return i - j <= band[0] && j - i <= band[1]; }
    INLINE bool stores(i64 i, i64 j) const { return i < sizes[0] && j < sizes[1] && in_band(i, j); }
    INLINE bool meets_band(i64 i, i64 j, int height, int width) const {
        return i - j - width < band[0] && j - i - height < band[1];
    }

    // Whether a block is all stored, and clear of any diagonal with rules of its own.
    INLINE bool is_plain(i64 i, i64 j, int height, int width) const {
        bool meets_diagonal = (is(HERMITIAN) || is(UNIT_DIAGONAL)) && i < j + width && j < i + height;
        return stores(i + height - 1, j) && stores(i, j + width - 1) && !meets_diagonal;
    }

    // An element of the matrix that the view stands for, or 0 outside it.
    template <class X>
    INLINE X at(const X* base, i64 i, i64 j) const {
        bool is_image = is(MIRRORED) && !in_band(i, j);
        i64 row = is_image ? j : i, column = is_image ? i : j;
        if (!stores(row, column)) return X{};
        if (is(UNIT_DIAGONAL) && i == j) return cast<X>(1.0f);
        X value = conjugate(base[offset(row, column)], is(CONJUGATED) != (is_image && is(HERMITIAN)));
        return made_real(value, is(HERMITIAN) && i == j);
    }

    // The whole thread block hands `put` the elements of a block. Neighbouring threads read neighbours in memory.
    template <int HEIGHT, int WIDTH, class X, class Put>
    INLINE void visit(const X* base, i64 i, i64 j, Put put) const {
        constexpr int SHARE = HEIGHT * WIDTH / THREADS;
        bool is_image = is(MIRRORED) && !in_band(i, j), downwards = is(ROWS_ADJACENT) != is_image;
        u32 row = downwards ? threadIdx.x % HEIGHT : threadIdx.x / WIDTH, row_step = downwards ? 0 : THREADS / WIDTH;
        u32 column = downwards ? threadIdx.x / HEIGHT : threadIdx.x % WIDTH,
            column_step = downwards ? THREADS / HEIGHT : 0;
        if (!PACKED && (is_image ? is_plain(j, i, WIDTH, HEIGHT) : is_plain(i, j, HEIGHT, WIDTH))) {
            i64 down = is_image ? strides[1] : strides[0], across = is_image ? strides[0] : strides[1];
            const X* first = base + (i + row) * down + (j + column) * across;
            i64 step = row_step * down + column_step * across;
            X held[SHARE];
            UNROLL_FOR (int n = 0; n < SHARE; n++) held[n] = first[n * step];
            bool conjugates = is(CONJUGATED) != (is_image && is(HERMITIAN));
            UNROLL_FOR (int n = 0; n < SHARE; n++)
                put(row + n * row_step, column + n * column_step, conjugate(held[n], conjugates));
        } else {
            _Pragma("unroll 2") for (int n = 0; n < SHARE; n++, row += row_step, column += column_step)
                put(row, column, at(base, i + row, j + column));
        }
    }
};

// An operand whose factor is 0 is not read, and neither is its list of pointers.
struct Params {
    // The inputs, and then the outputs.
    View a, b, c, d, e;
    Factor alpha, beta;
    Divisor row_tiles, column_tiles;
    u64 tiles;
    // The problem's kind, and two numbers that each kernel explains.
    u64 kind, extent, mode;
    // Where a first launch leaves its parts for a second to finish.
    void* parts;
    u64 finishing;
};

// One piece of a launch.
struct Tile {
    i64 row, column;
    u64 batch;

    INLINE Tile(const Params& p, u64 index, i64 height, i64 width) {
        row = p.row_tiles.divmod(index) * height;
        column = p.column_tiles.divmod(index) * width;
        batch = index;
    }
};
