// gemv, symv, trmv and the like, for a matrix of any storage and structure. Bound by reading the matrix.
//
// A block computes OUTPUTS elements over `k_per_split` of the K range that their band covers. If A is column-major,
// SLICES threads share a row. If it is row-major, 32 lanes share one. A mirrored matrix is read both ways. With
// split-K, a second launch adds the partial sums in order.

#include "blas/epilogue.h"

constexpr int OUTPUTS = 64, UNROLL = sizeof(A) < 16 ? 8 : 4, LANES = 32;

// A partial dot product of x with [start, end) of stored row r (`axis` 0) or column r: every STRIDE-th term from `lane`
// on. A mirrored or unit diagonal is left to the caller.
template <int STRIDE>
INLINE T banded_dot(const Params& p, const A* a, const B* x, bool axis, i64 r, i64 start, i64 end, u32 lane) {
    View view = axis ? p.a.transposed() : p.a;
    i64 before = view.band[0], after = view.band[1];
    if (p.a.is(MIRRORED) || p.a.is(UNIT_DIAGONAL)) {
        if (after == 0) after = -1;
        else before = -1;
    }
    i64 from = max_of(start, r - before), to = min_of(end, r + after + 1);
    T sum = {};
    if (r >= view.sizes[0] || from >= to) return sum;

    bool conjugates = p.a.is(CONJUGATED) != (p.a.is(HERMITIAN) && axis);
    u32 first = from - start, count = to - from;
    a += view.along(0, r) + (PACKED ? 0 : view.along(1, start));
    x += start * p.b.strides[0];
    // Rounding down keeps the threads of neighbouring rows in the same columns, so that loads coalesce.
    NO_UNROLL_FOR (u32 k0 = first / 32 * 32 + lane; k0 < first + count; k0 += STRIDE * UNROLL) {
        A as[UNROLL];
        B xs[UNROLL];
        UNROLL_FOR (int n = 0; n < UNROLL; n++) {
            u32 k = k0 + n * STRIDE;
            bool inside = k - first < count;
            as[n] = inside ? a[view.along(1, PACKED ? start + k : k)] : A{};
            xs[n] = inside ? x[k * p.b.strides[0]] : B{};
        }
        UNROLL_FOR (int n = 0; n < UNROLL; n++)
            multiply_add(sum, conjugate(cast<T>(as[n]), conjugates), conjugate(cast<T>(xs[n]), p.b.is(CONJUGATED)));
    }
    return sum;
}

// The same for ROWS rows that are stored in full, `pitch` apart. Their elements are `step` apart.
template <int STRIDE, int ROWS>
INLINE void dense_dots(const Params& p, const A* a, i64 pitch, i64 step, bool conjugates, const B* x, u32 k_count,
                       u32 lane, T (&sums)[ROWS]) {
    constexpr int RUN = max_of<int>(min_of<int>(64 / sizeof(A), 16) / ROWS, 1);
    a += lane * step, x += lane * p.b.strides[0];
    NO_UNROLL_FOR (u32 k0 = 0; k0 < k_count; k0 += RUN * STRIDE) {
        A values[RUN][ROWS];
        UNROLL_FOR (int n = 0; n < RUN * ROWS; n++)
            values[n / ROWS][n % ROWS] = a[n % ROWS * pitch + n / ROWS * STRIDE * step];
        UNROLL_FOR (int n = 0; n < RUN; n++, a += STRIDE * step, x += STRIDE * p.b.strides[0]) {
            T factor = conjugate(cast<T>(*x), p.b.is(CONJUGATED));
            UNROLL_FOR (int r = 0; r < ROWS; r++)
                multiply_add(sums[r], conjugate(cast<T>(values[n][r]), conjugates), factor);
        }
    }
}

// The whole block calls it, and the first OUTPUTS threads get their sums.
INLINE T block_dots(const Params& p, const Tile& tile) {
    constexpr int SLICES = THREADS / OUTPUTS, ROWS = OUTPUTS / (THREADS / LANES);
    __shared__ T partial_sums[SLICES + 1][OUTPUTS];
    i64 bandwidth = max_of(p.a.band[0], p.a.is(MIRRORED) ? p.a.band[1] : 0);
    i64 start = max_of<i64>(tile.row - bandwidth, 0) + tile.column * p.k_per_split,
        end = min_of<i64>(start + p.k_per_split, p.b.sizes[0]);
    if (start >= end || (!p.a.is(MIRRORED) && !p.a.overlaps_band(tile.row, start, OUTPUTS, end - start))) return T{};

    const A* a = p.a.entry<A>(tile.batch);
    const B* x = p.b.entry<B>(tile.batch);
    u32 row = threadIdx.x % OUTPUTS, slice = threadIdx.x / OUTPUTS, lane = threadIdx.x % LANES,
        first_row = threadIdx.x / LANES * ROWS;
    bool is_reflected = p.a.is(MIRRORED) && !p.a.in_band(tile.row, start);
    View view = is_reflected ? p.a.transposed() : p.a;
    bool is_dense = !PACKED && (end - start) % 64 == 0 && view.is_dense(tile.row, start, OUTPUTS, end - start);
    bool column_major = view.is(COLUMN_MAJOR), reads_both_triangles = p.a.is(MIRRORED) && !is_dense,
         uses_warps = reads_both_triangles || !column_major;

    T slice_sum[1] = {};
    if (is_dense) {
        bool conjugates = p.a.is(CONJUGATED) != (is_reflected && p.a.is(HERMITIAN));
        const A* first = a + view.offset(tile.row + (column_major ? row : first_row), start);
        if (column_major) {
            dense_dots<SLICES>(p, first, 0, view.strides[1], conjugates, x + start * p.b.strides[0], end - start, slice,
                               slice_sum);
        } else {
            T sums[ROWS] = {};
            dense_dots<LANES>(p, first, view.strides[0], view.strides[1], conjugates, x + start * p.b.strides[0],
                              end - start, lane, sums);
            UNROLL_FOR (int r = 0; r < ROWS; r++) {
                T sum = warp_sum<LANES>(sums[r]);
                if (lane == 0) partial_sums[SLICES][first_row + r] = sum;
            }
        }
    } else {
        if (reads_both_triangles || column_major)
            slice_sum[0] = banded_dot<SLICES>(p, a, x, !p.a.is(COLUMN_MAJOR), tile.row + row, start, end, slice);
        NO_UNROLL_FOR (u32 r = first_row; uses_warps && r < first_row + ROWS; r++) {
            T sum = banded_dot<LANES>(p, a, x, p.a.is(COLUMN_MAJOR), tile.row + r, start, end, lane);
            sum = warp_sum<LANES>(sum);
            if (lane == 0) partial_sums[SLICES][r] = sum;
        }
    }
    partial_sums[slice][row] = slice_sum[0];
    __syncthreads();
    T sum = {};
    i64 i = tile.row + row;
    if (slice == 0) {
        for (int other = 0; other < SLICES + uses_warps; other++) sum += partial_sums[other][row];
        bool has_diagonal = (p.a.is(MIRRORED) || p.a.is(UNIT_DIAGONAL)) && !is_dense && i >= start && i < end;
        if (has_diagonal) sum += scaled(cast<T>(p.a.at(a, i, i)), cast<T>(p.b.at(x, i, 0)));
    }
    __syncthreads();
    return sum;
}

KERNEL(p) {
    Epilogue epilogue(p);
    if (epilogue.is_no_op()) return;
    T* partials = (T*)p.partials;
    i64 rows = p.c.sizes[0], splits = p.second_launch ? p.splits : p.column_tiles.value;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, p.second_launch ? THREADS : OUTPUTS, 1);
        i64 i = tile.row + threadIdx.x, first_partial = tile.batch * splits * rows + i;
        T sum = epilogue.reads_inputs && !p.second_launch ? block_dots(p, tile) : T{};
        if (i >= rows || (threadIdx.x >= OUTPUTS && !p.second_launch)) continue;
        if (p.second_launch) {
            Wide total = {};
#pragma unroll 8
            for (i64 s = 0; s < splits; s++) total += cast<Wide>(partials[first_partial + s * rows]);
            sum = cast<T>(total);
        } else if (partials) {
            partials[first_partial + tile.column * rows] = sum;
            continue;
        }
        C& y = p.c.entry<C>(tile.batch)[i * p.c.strides[0]];
        y = epilogue.blend(scaled(epilogue.alpha, sum), epilogue.reads_c ? y : C{});
    }
}
