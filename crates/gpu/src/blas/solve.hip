// Triangular solve by substitution, with A in any storage and COLUMNS right-hand sides per block. Bound by the latency
// of dependent divisions. The rows go in panels: 32 lanes solve the diagonal block for one right-hand side with
// shuffles, and then each thread subtracts the panel's contribution from one of the remaining rows.
//
// With FALLBACK it runs before and after a vendor's routine, as solve.rs explains. `partials` then holds a flag for
// each batch entry, followed at `flag_bytes` by a copy of B.

#include "blas/blas.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr bool FALLBACK = false;
#endif

constexpr int PANEL = 32, COLUMNS = THREADS / PANEL;

template <class R>
INLINE R quotient(R x, R divisor) {
    return x / divisor;
}

template <class R>
INLINE Complex<R> complex_ldexp(int exponent, Complex<R> x) {
    return {ldexp(x.re, exponent), ldexp(x.im, exponent)};
}

// Both numbers are scaled to about 1, which is exact and keeps their products in range.
template <class R>
INLINE Complex<R> quotient(Complex<R> x, Complex<R> divisor) {
    if (divisor.im == 0) return x / divisor.re;
    int x_exp = 0, d_exp = 0;
    frexp(larger_part(x), &x_exp), frexp(larger_part(divisor), &d_exp);
    x = complex_ldexp(-x_exp, x), divisor = complex_ldexp(-d_exp, divisor);
    return complex_ldexp(x_exp - d_exp, x * conjugate(divisor) / (divisor.re * divisor.re + divisor.im * divisor.im));
}

// Whether an element of the diagonal has an inverse, or if complex a square, near the ends of the type's range. The
// whole block calls it.
INLINE bool has_extreme_diagonal(const Params& p, u64 batch) {
    constexpr Real LIMIT = sizeof(Real) == 4 ? (IS_COMPLEX<T> ? 0x1p50 : 0x1p100) : (IS_COMPLEX<T> ? 0x1p480 : 0x1p960);
    __shared__ bool found;
    const T* a = p.a.entry<T>(batch);
    bool is_extreme = false;
    _Pragma("unroll 8") for (i64 i = threadIdx.x; i < p.a.sizes[0]; i += THREADS) {
        Real size = larger_part(a[p.a.offset(i, i)]);
        is_extreme |= size > LIMIT || (size > 0 && size < 1 / LIMIT);
    }
    __syncthreads();
    if (threadIdx.x == 0) found = false;
    __syncthreads();
    if (is_extreme) found = true;
    __syncthreads();
    return found;
}

KERNEL(p) {
    __shared__ T diagonal_block[PANEL][PANEL + 1], solved[PANEL][COLUMNS];
    T alpha = p.alpha.get();
    i64 rows = p.a.sizes[0], panels = (rows + PANEL - 1) / PANEL;
    bool is_upper = p.a.band[0] == 0, is_extreme = false;
    int lane = threadIdx.x % PANEL, rhs = threadIdx.x / PANEL;
    u64 checked_batch = ~0ull;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, 0, COLUMNS);
        int columns = min_of<i64>(p.b.sizes[1] - tile.column, COLUMNS);
        T* b = p.b.entry<T>(tile.batch) + p.b.along(1, tile.column);
        i64 row_stride = p.b.strides[0], column_stride = p.b.strides[1];
        auto element = [&](i64 row, int column) -> T& { return b[row * row_stride + column * column_stride]; };
        if (FALLBACK) {
            bool* flag = (bool*)p.partials + tile.batch;
            if (tile.batch != checked_batch) is_extreme = p.second_launch ? *flag : has_extreme_diagonal(p, tile.batch);
            checked_batch = tile.batch;
            if (!p.second_launch && tile.column == 0 && threadIdx.x == 0) *flag = is_extreme;
            if (!is_extreme) continue;
            T* copy = (T*)((u8*)p.partials + p.flag_bytes) + (tile.batch * p.b.sizes[1] + tile.column) * rows;
            for (i64 row = lane; row < rows && rhs < columns; row += PANEL) {
                if (p.second_launch) element(row, rhs) = copy[rhs * rows + row];
                else copy[rhs * rows + row] = element(row, rhs);
            }
            if (p.second_launch) continue;
            b = copy, row_stride = 1, column_stride = rows;
        }
        if (!equals(alpha, 1) && rhs < columns) {
            for (i64 row = lane; row < rows; row += PANEL)
                element(row, rhs) = equals(alpha, 0) ? T{} : scaled(alpha, element(row, rhs));
        }
        if (equals(alpha, 0)) continue;

        const T* a = p.a.entry<T>(tile.batch);
        for (i64 panel = 0; panel < panels; panel++) {
            i64 first = (is_upper ? panels - 1 - panel : panel) * PANEL;
            int size = min_of<i64>(rows - first, PANEL);
            int bandwidth = min_of<i64>(max_of(p.a.band[0], p.a.band[1]), PANEL);
            p.a.load_tile<PANEL, PANEL>(a, first, first, [&](u32 i, u32 k, T value) { diagonal_block[k][i] = value; });
            __syncthreads();

            bool exists = lane < size && rhs < columns;
            T x = exists ? element(first + lane, rhs) : T{}, diagonal = diagonal_block[lane][lane];
            // The condition is uniform within a warp, as the shuffle requires.
            for (int step = 0; step < size && threadIdx.x / WAVE * WAVE < columns * PANEL; step++) {
                int k = is_upper ? size - 1 - step : step, distance = is_upper ? k - lane : lane - k;
                if (lane == k && !p.a.is(UNIT_DIAGONAL)) x = quotient(x, diagonal);
                T x_k = shuffle_xor(x, lane ^ k);
                if (distance > 0 && distance <= bandwidth) x = x - diagonal_block[k][lane] * x_k;
            }
            solved[lane][rhs] = x;
            if (exists) element(first + lane, rhs) = x;
            __syncthreads();

            i64 from = is_upper ? max_of<i64>(first - p.a.band[1], 0) : first + PANEL;
            i64 to = is_upper ? first : min_of(first + PANEL + p.a.band[0], rows);
            for (i64 row = from + threadIdx.x; row < to; row += THREADS) {
                constexpr int UNROLL = 64 / sizeof(T);
                int begin = max_of<i64>(row - p.a.band[0] - first, 0);
                int end = min_of<i64>(row + p.a.band[1] + 1 - first, size);
                T sums[COLUMNS] = {};
                NO_UNROLL_FOR (int start = begin; start < end; start += UNROLL) {
                    T values[UNROLL];
                    UNROLL_FOR (int n = 0; n < UNROLL; n++)
                        values[n] = start + n < end ? a[p.a.offset(row, first + start + n)] : T{};
                    UNROLL_FOR (int n = 0; n < UNROLL; n++) {
                        if (start + n >= end) break;
                        UNROLL_FOR (int j = 0; j < COLUMNS; j++)
                            multiply_add(sums[j], conjugate(values[n], p.a.is(CONJUGATED)), solved[start + n][j]);
                    }
                }
                UNROLL_FOR (int j = 0; j < COLUMNS; j++)
                    if (j < columns) sums[j] = element(row, j) - sums[j];
                UNROLL_FOR (int j = 0; j < COLUMNS; j++)
                    if (j < columns) element(row, j) = sums[j];
            }
        }
        __syncthreads();
    }
}
