// LU with partial pivoting of a matrix of any size, by one block in global memory. In Crout's order each element is
// written once, as a dot product of finished ones. A thread takes ITEMS rows at a time, so that their loads overlap.
// Bound by the latency of three barriers a column, and in a tall panel by what one SM can read from L2.

#include "lapack/lapack.h"

constexpr int WARPS = THREADS / WAVE, ITEMS = sizeof(T) == 16 ? 2 : 4;

// The winning row of the whole block, in all its threads.
INLINE u32 block_pivot(Candidate own) {
    __shared__ Candidate offers[WARPS];
    // Threads without a row have equal candidates.
    u32 row = own.winning_row<WAVE>(), lane = threadIdx.x % WAVE;
    if (lanes_max<WAVE>(own.row == row ? lane : 0) == lane) offers[threadIdx.x / WAVE] = own;
    __syncthreads();
    return offers[lane % WARPS].winning_row<WAVE>();
}

KERNEL(p) {
    const View &pivots = p.b, &info = p.c;
    const i64 m = p.a.sizes[0], n = p.a.sizes[1], leading = p.a.strides[1];
    FOR_EACH_BLOCK (batch, p.tiles) {
        T* a = p.a.entry<T>(batch);
        int first_zero = 0;
        for (i64 j = 0; j < n; j++) {
            T* column = a + j * leading;
            Candidate best = {0, ~0u - 1};
            for (i64 top = j + threadIdx.x; top < m; top += ITEMS * THREADS) {
                auto exists = [&](int item) { return top + item * THREADS < m; };
                T x[ITEMS];
                UNROLL_FOR (int item = 0; item < ITEMS; item++)
                    x[item] = exists(item) ? column[top + item * THREADS] : T{};
                _Pragma("unroll 4") for (i64 k = 0; k < j; k++) {
                    const T *left = a + top + k * leading, upper = column[k];
                    UNROLL_FOR (int item = 0; item < ITEMS; item++)
                        x[item] = minus_product(x[item], exists(item) ? left[item * THREADS] : T{}, upper);
                }
                UNROLL_FOR (int item = 0; item < ITEMS; item++) {
                    if (!exists(item)) break;
                    column[top + item * THREADS] = x[item];
                    best.merge({is_used(pivots) ? Candidate::magnitude_of(x[item]) : 0, u32(top + item * THREADS)});
                }
            }
            const i64 pivot = block_pivot(best);
            if (is_used(pivots) && threadIdx.x == 0) pivots.entry<i32>(batch)[j] = p.first_row + pivot + 1;
            for (i64 k = threadIdx.x; k < n && pivot != j; k += THREADS) {
                T *upper = a + j + k * leading, *lower = a + pivot + k * leading, kept = *upper;
                *upper = *lower, *lower = kept;
            }
            __syncthreads();

            if (T diagonal = column[j]; !equals(diagonal, 0)) {
                Reciprocal reciprocal(diagonal);
                _Pragma("unroll 4") for (i64 row = j + 1 + threadIdx.x; row < m; row += THREADS) column[row] =
                    reciprocal.times(column[row]);
            } else if (!first_zero) {
                first_zero = j + 1;
            }
            // The rest of row `j`, on the threads that have least of the column to do.
            for (i64 right = j + THREADS - threadIdx.x; right < n; right += THREADS) {
                T *above = a + right * leading, x = above[j];
                _Pragma("unroll 8") for (i64 k = 0; k < j; k++) x = minus_product(x, a[j + k * leading], above[k]);
                above[j] = x;
            }
            __syncthreads();
        }
        if (is_used(info) && threadIdx.x == 0) *info.entry<i32>(batch) = first_zero;
    }
}
