// Substitution with a triangle in any storage, for COLUMNS right-hand sides a block. The chain of divisions bounds it.
// The rows go in panels: 32 lanes solve one column of a panel among themselves, and then each thread takes the panel's
// share off one of the rows to come.
//
// With GUARDS it runs before and after a vendor's routine, as blas/solve.rs explains. `parts` then holds a flag for
// each batch entry, and from byte `extent` on the copy of B.

#include "tile/common.h"
#include "blas/blas.h"

constexpr int PANEL = 32, COLUMNS = THREADS / PANEL;

template <class R>
INLINE R quotient(R x, R divisor) {
    return x / divisor;
}

template <class R>
INLINE Complex<R> times_two_to(int exponent, Complex<R> x) {
    return {ldexp(x.re, exponent), ldexp(x.im, exponent)};
}

template <class X>
INLINE Real larger_part(X x) {
    return fmax(fabs(real_part(x)), fabs(imaginary_part(x)));
}

// Both numbers are scaled to about 1, which is exact and keeps their products in range.
template <class R>
INLINE Complex<R> quotient(Complex<R> x, Complex<R> divisor) {
    if (divisor.im == 0) return x / divisor.re;
    int above = 0, below = 0;
    frexp(larger_part(x), &above), frexp(larger_part(divisor), &below);
    x = times_two_to(-above, x), divisor = times_two_to(-below, divisor);
    return times_two_to(above - below, x * conjugate(divisor) / (divisor.re * divisor.re + divisor.im * divisor.im));
}

// Whether an element of the diagonal has an inverse, or if complex a square, near the ends of the type's range. The
// whole block calls it.
INLINE bool has_extreme_diagonal(const Params& p, u64 batch) {
    constexpr bool IS_REAL = Parts<T>::COUNT == 1;
    constexpr Real LIMIT = sizeof(Real) == 4 ? (IS_REAL ? 0x1p100 : 0x1p50) : (IS_REAL ? 0x1p960 : 0x1p480);
    __shared__ bool found;
    const T* a = p.a.member<T>(batch);
    bool sees_one = false;
    _Pragma("unroll 8") for (i64 i = threadIdx.x; i < p.a.sizes[0]; i += THREADS) {
        Real size = larger_part(a[p.a.offset(i, i)]);
        sees_one |= size > LIMIT || (size > 0 && size < 1 / LIMIT);
    }
    __syncthreads();
    if (threadIdx.x == 0) found = false;
    __syncthreads();
    if (sees_one) found = true;
    __syncthreads();
    return found;
}

KERNEL(p) {
    __shared__ T corner[PANEL][PANEL + 1], solved[PANEL][COLUMNS];
    T alpha = p.alpha.get();
    i64 order = p.a.sizes[0], panels = (order + PANEL - 1) / PANEL;
    bool is_upper = p.a.band[0] == 0, is_extreme = false;
    int lane = threadIdx.x % PANEL, own = threadIdx.x / PANEL;
    u64 checked_batch = ~0ull;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, 0, COLUMNS);
        int columns = min_of<i64>(p.b.sizes[1] - tile.column, COLUMNS);
        T* b = p.b.member<T>(tile.batch) + p.b.along(1, tile.column);
        i64 down = p.b.strides[0], across = p.b.strides[1];
        auto element = [&](i64 row, int column) -> T& { return b[row * down + column * across]; };
        if (GUARDS) {
            bool* flag = (bool*)p.parts + tile.batch;
            if (tile.batch != checked_batch) is_extreme = p.finishing ? *flag : has_extreme_diagonal(p, tile.batch);
            checked_batch = tile.batch;
            if (!p.finishing && tile.column == 0 && threadIdx.x == 0) *flag = is_extreme;
            if (!is_extreme) continue;
            T* copy = (T*)((u8*)p.parts + p.extent) + (tile.batch * p.b.sizes[1] + tile.column) * order;
            for (i64 row = lane; row < order && own < columns; row += PANEL) {
                if (p.finishing) element(row, own) = copy[own * order + row];
                else copy[own * order + row] = element(row, own);
            }
            if (p.finishing) continue;
            b = copy, down = 1, across = order;
        }
        if (!equals(alpha, 1) && own < columns) {
            for (i64 row = lane; row < order; row += PANEL)
                element(row, own) = equals(alpha, 0) ? T{} : scaled(alpha, element(row, own));
        }
        if (equals(alpha, 0)) continue;

        const T* a = p.a.member<T>(tile.batch);
        for (i64 panel = 0; panel < panels; panel++) {
            i64 first = (is_upper ? panels - 1 - panel : panel) * PANEL;
            int size = min_of<i64>(order - first, PANEL), reach = min_of<i64>(max_of(p.a.band[0], p.a.band[1]), PANEL);
            p.a.visit<PANEL, PANEL>(a, first, first, [&](u32 i, u32 k, T value) { corner[k][i] = value; });
            __syncthreads();

            bool exists = lane < size && own < columns;
            T x = exists ? element(first + lane, own) : T{}, diagonal = corner[lane][lane];
            // A wave with no column stays out, and one with some goes through it whole.
            for (int step = 0; step < size && threadIdx.x / WAVE * WAVE < columns * PANEL; step++) {
                int k = is_upper ? size - 1 - step : step, ahead = is_upper ? k - lane : lane - k;
                if (lane == k && !p.a.is(UNIT_DIAGONAL)) x = quotient(x, diagonal);
                T known = shuffle_xor(x, lane ^ k);
                if (ahead > 0 && ahead <= reach) x = x - corner[k][lane] * known;
            }
            solved[lane][own] = x;
            if (exists) element(first + lane, own) = x;
            __syncthreads();

            i64 from = is_upper ? max_of<i64>(first - p.a.band[1], 0) : first + PANEL;
            i64 to = is_upper ? first : min_of(first + PANEL + p.a.band[0], order);
            for (i64 row = from + threadIdx.x; row < to; row += THREADS) {
                constexpr int RUN = 64 / sizeof(T);
                int least = max_of<i64>(row - p.a.band[0] - first, 0),
                    end = min_of<i64>(row + p.a.band[1] + 1 - first, size);
                T sums[COLUMNS] = {};
                NO_UNROLL_FOR (int start = least; start < end; start += RUN) {
                    T held[RUN];
                    UNROLL_FOR (int n = 0; n < RUN; n++)
                        held[n] = start + n < end ? a[p.a.offset(row, first + start + n)] : T{};
                    UNROLL_FOR (int n = 0; n < RUN; n++) {
                        if (start + n >= end) break;
                        UNROLL_FOR (int j = 0; j < COLUMNS; j++)
                            add_product(sums[j], conjugate(held[n], p.a.is(CONJUGATED)), solved[start + n][j]);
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
