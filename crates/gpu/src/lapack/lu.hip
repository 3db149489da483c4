// LU with partial pivoting of a matrix of any size, by one block in global memory. In Crout's order each element is
// written once, as a dot product of finished ones. Bound by the latency of three barriers a column, and in a tall panel
// by what one SM can read from L2.

#include "lapack/lapack.h"
#include "tile/reduce.h"

KERNEL(p) {
    __shared__ u32 pivot;
    __shared__ T diagonal;
    const View &pivots = p.b, &info = p.c;
    const i64 m = p.a.sizes[0], n = p.a.sizes[1], leading = p.a.strides[1];
    FOR_EACH_BLOCK (batch, p.tiles) {
        T* a = p.a.entry<T>(batch);
        auto finish = [&](i64 row, i64 column, i64 terms) {
            T x = a[row + column * leading];
            _Pragma("unroll 8") for (i64 k = 0; k < terms; k++) x =
                minus_product(x, a[row + k * leading], a[k + column * leading]);
            return a[row + column * leading] = x;
        };
        int first_zero = 0;
        for (i64 j = 0; j < n; j++) {
            Candidate best = {0, (u32)j};
            for (i64 row = j + threadIdx.x; row < m; row += THREADS)
                best.merge({Candidate::magnitude_of(finish(row, j, j)), (u32)row});
            block_reduce<THREADS>(best);
            if (threadIdx.x == 0) {
                pivot = is_used(pivots) ? best.row : j;
                diagonal = a[pivot + j * leading];
                if (is_used(pivots)) pivots.entry<i32>(batch)[j] = p.first_row + pivot + 1;
            }
            __syncthreads();
            for (i64 column = threadIdx.x; column < n && pivot != j; column += THREADS) {
                T *upper = a + j + column * leading, *lower = a + pivot + column * leading, kept = *upper;
                *upper = *lower, *lower = kept;
            }
            __syncthreads();
            if (!equals(diagonal, 0)) {
                Reciprocal reciprocal(diagonal);
                T* column = a + j * leading;
                for (i64 row = j + 1 + threadIdx.x; row < m; row += THREADS)
                    column[row] = reciprocal.times(column[row]);
            } else if (!first_zero) {
                first_zero = j + 1;
            }
            for (i64 column = j + 1 + threadIdx.x; column < n; column += THREADS) finish(j, column, j);
            __syncthreads();
        }
        if (is_used(info) && threadIdx.x == 0) *info.entry<i32>(batch) = first_zero;
    }
}
