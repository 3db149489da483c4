// Householder QR of a matrix of any size, by one block in global memory: the block makes a reflector, and each warp
// applies it to a column at a time. Bound by the latency of barriers and of L2.
//
// With MAX_TAUS above 0 it is gels, for up to that many reflectors. A wide matrix is factored as its transpose, which
// leaves LAPACK's LQ factors, and solves the conjugate of the system.

#include "lapack/lapack.h"
#include "tile/reduce.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int MAX_TAUS = 64;
#endif

struct Matrix {
    T* start;
    i64 rows, columns, row_stride, column_stride;

    INLINE Matrix(const View& view, u64 batch)
        : start(view.entry<T>(batch)),
          rows(view.sizes[0]),
          columns(view.sizes[1]),
          row_stride(view.strides[0]),
          column_stride(view.strides[1]) {}

    INLINE T& operator()(i64 row, i64 column) const { return start[row * row_stride + column * column_stride]; }

    // The block visits some rows of every column, and then waits.
    template <class Visit>
    INLINE void for_rows(i64 first, i64 end, Visit visit) const {
        for (i64 column = threadIdx.x / WAVE; column < columns; column += THREADS / WAVE)
            for (i64 row = first + threadIdx.x % WAVE; row < end; row += WAVE) visit(row, column);
        __syncthreads();
    }
};

// larfg on column `j` from its diagonal down. It gives tau.
INLINE T make_reflector(const Matrix& a, i64 j) {
    T alpha = a(j, j);
    Real peak = 0;
    for (i64 row = j + 1 + threadIdx.x; row < a.rows; row += THREADS) {
        T x = a(row, j);
        // fmax would drop a NaN, and the column would then pass for zeros.
        peak = fmax(peak, equals(x, 0) || larger_part(x) > 0 ? larger_part(x) : Real(1));
    }
    peak = block_all_reduce<ReduceOp::Max, THREADS, THREADS, false>(peak);
    if (peak == 0 && imaginary_part(alpha) == 0) return T{};

    Real scale = normalizer(fmax(peak, larger_part(alpha)));
    auto square = [&](T x) { return real_part(scale * x * conjugate(scale * x)); };
    f64 sum = 0;
    for (i64 row = j + 1 + threadIdx.x; row < a.rows; row += THREADS) sum += square(a(row, j));
    sum = block_all_reduce<ReduceOp::Sum, THREADS, THREADS, false>(sum) + square(alpha);
    Real beta = -copysign((Real)sqrt(sum), real_part(alpha));
    T difference = from_parts<T>(beta) - scale * alpha;
    Reciprocal reciprocal(Real(-1) * difference);
    for (i64 row = j + 1 + threadIdx.x; row < a.rows; row += THREADS) a(row, j) = reciprocal.times(scale * a(row, j));
    if (threadIdx.x == 0) a(j, j) = from_parts<T>(beta / scale);
    __syncthreads();
    return difference / beta;
}

// Multiplies the columns of `c` from `first` on by `I - tau * v * v^H`, where `v` is reflector `j` of `a`.
INLINE void reflect(const Matrix& a, i64 j, T tau, const Matrix& c, i64 first) {
    const i64 top = j + threadIdx.x % WAVE;
    auto v = [&](i64 row) { return row == j ? cast<T>(1.0f) : a(row, j); };
    for (i64 column = first + threadIdx.x / WAVE; column < c.columns && !equals(tau, 0); column += THREADS / WAVE) {
        Wide sum{};
        _Pragma("unroll 4") for (i64 row = top; row < a.rows; row += WAVE) sum +=
            cast<Wide>(conjugate(v(row)) * c(row, column));
        T weight = tau * warp_sum<WAVE>(cast<T>(sum));
        _Pragma("unroll 4") for (i64 row = top; row < a.rows; row += WAVE) c(row, column) =
            minus_product(c(row, column), weight, v(row));
    }
    __syncthreads();
}

// Solves with the upper triangle of `a`, or with its adjoint. A row of `b` is divided only at the end, so that one
// barrier a step is enough.
INLINE void substitute(const Matrix& a, bool is_adjoint, const Matrix& b) {
    const i64 n = a.columns;
    auto r = [&](i64 row, i64 column) { return is_adjoint ? conjugate(a(column, row)) : a(row, column); };
    for (i64 step = 0; step < n; step++) {
        i64 k = is_adjoint ? step : n - 1 - step;
        Reciprocal reciprocal(r(k, k));
        b.for_rows(is_adjoint ? k + 1 : 0, is_adjoint ? n : k, [&](i64 row, i64 column) {
            b(row, column) = minus_product(b(row, column), r(row, k), reciprocal.times(b(k, column)));
        });
    }
    b.for_rows(0, n, [&](i64 row, i64 column) { b(row, column) = Reciprocal(r(row, row)).times(b(row, column)); });
}

INLINE void solve_least_squares(const Params& p, u64 batch) {
    __shared__ T taus[max_of<int>(MAX_TAUS, 1)];
    const bool is_wide = p.a.sizes[0] < p.a.sizes[1], is_overdetermined = p.kind;
    const Matrix a(is_wide ? p.a.transposed() : p.a, batch), b(p.b, batch);
    auto conjugate_b = [&] {
        if (IS_COMPLEX<T> && is_wide) b.for_rows(0, b.rows, [&](i64 i, i64 j) { b(i, j) = conjugate(b(i, j)); });
    };
    conjugate_b();
    int first_zero = 0;
    for (i64 j = 0; j < a.columns; j++) {
        T tau = make_reflector(a, j);
        if (threadIdx.x == 0) taus[j] = tau;
        if (!first_zero && equals(a(j, j), 0)) first_zero = j + 1;
        reflect(a, j, conjugate(tau), a, j + 1);
        if (is_overdetermined) reflect(a, j, conjugate(tau), b, 0);
    }
    if (threadIdx.x == 0) *p.c.entry<i32>(batch) = first_zero;
    substitute(a, !is_overdetermined, b);
    if (!is_overdetermined) {
        b.for_rows(a.columns, b.rows, [&](i64 row, i64 column) { b(row, column) = T{}; });
        for (i64 j = a.columns - 1; j >= 0; j--) reflect(a, j, taus[j], b, 0);
    }
    conjugate_b();
}

KERNEL(p) {
    FOR_EACH_BLOCK (batch, p.tiles) {
        if (MAX_TAUS > 0) {
            solve_least_squares(p, batch);
            continue;
        }
        const Matrix a(p.a, batch);
        for (i64 j = 0; j < min_of(a.rows, a.columns); j++) {
            T tau = make_reflector(a, j);
            if (threadIdx.x == 0) p.b.entry<T>(batch)[j] = tau;
            reflect(a, j, conjugate(tau), a, j + 1);
        }
    }
}
