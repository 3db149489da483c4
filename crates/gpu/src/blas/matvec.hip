// A matrix of any storage and structure times a vector. Reading the matrix bounds it.
//
// A block has OUTPUTS elements of the result, and `extent` of the depth that their band reaches. A thread follows a
// line that crosses A's memory, 32 lanes share one that runs along it, and a mirrored matrix is read both ways. Where
// the depth has several parts, a second launch adds them in order.

#include "tile/common.h"
#include "blas/blas.h"
#include "blas/output.h"

constexpr int OUTPUTS = 64, STEPS = sizeof(A) < 16 ? 8 : 4, LANES = 32;

// One lane's share of the sum over [start, end) of a row (`axis` 0) or a column of what is stored.
template <int SHARERS>
INLINE T line_sum(const Params& p, const A* a, const B* x, bool axis, i64 line, i64 start, i64 end, u32 lane) {
    View view = axis ? p.a.transposed() : p.a;
    i64 before = view.band[0], after = view.band[1];
    if (p.a.is(MIRRORED) || p.a.is(UNIT_DIAGONAL)) {
        if (after == 0) after = -1;
        else before = -1;
    }
    i64 from = max_of(start, line - before), to = min_of(end, line + after + 1);
    T sum = {};
    if (line >= view.sizes[0] || from >= to) return sum;

    bool conjugates = p.a.is(CONJUGATED) != (p.a.is(HERMITIAN) && axis);
    u32 first = from - start, count = to - from;
    a += view.along(0, line) + (PACKED ? 0 : view.along(1, start));
    x += start * p.b.strides[0];
    // Threads with neighbouring rows stay in the same columns.
    NO_UNROLL_FOR (u32 depth = first / 32 * 32 + lane; depth < first + count; depth += SHARERS * STEPS) {
        A as[STEPS];
        B xs[STEPS];
        UNROLL_FOR (int n = 0; n < STEPS; n++) {
            u32 k = depth + n * SHARERS;
            bool inside = k - first < count;
            as[n] = inside ? a[view.along(1, PACKED ? start + k : k)] : A{};
            xs[n] = inside ? x[k * p.b.strides[0]] : B{};
        }
        UNROLL_FOR (int n = 0; n < STEPS; n++)
            add_product(sum, conjugate(cast<T>(as[n]), conjugates), conjugate(cast<T>(xs[n]), p.b.is(CONJUGATED)));
    }
    return sum;
}

// One lane's shares of LINES lines that are stored all the way, `apart` in memory. Their elements are `step` apart.
template <int SHARERS, int LINES>
INLINE void whole_sums(const Params& p, const A* a, i64 apart, i64 step, bool conjugates, const B* x, u32 depth,
                       u32 lane, T (&sums)[LINES]) {
    constexpr int RUN = max_of<int>(min_of<int>(64 / sizeof(A), 16) / LINES, 1);
    a += lane * step, x += lane * p.b.strides[0];
    NO_UNROLL_FOR (u32 done = 0; done < depth; done += RUN * SHARERS) {
        A held[RUN][LINES];
        UNROLL_FOR (int n = 0; n < RUN * LINES; n++)
            held[n / LINES][n % LINES] = a[n % LINES * apart + n / LINES * SHARERS * step];
        UNROLL_FOR (int n = 0; n < RUN; n++, a += SHARERS * step, x += SHARERS * p.b.strides[0]) {
            T factor = conjugate(cast<T>(*x), p.b.is(CONJUGATED));
            UNROLL_FOR (int line = 0; line < LINES; line++)
                add_product(sums[line], conjugate(cast<T>(held[n][line]), conjugates), factor);
        }
    }
}

// The whole block calls it, and the first OUTPUTS threads get their sums.
INLINE T block_sums(const Params& p, const Tile& tile) {
    constexpr int SLICES = THREADS / OUTPUTS, LINES = OUTPUTS / (THREADS / LANES);
    __shared__ T shares[SLICES + 1][OUTPUTS];
    i64 reach = max_of(p.a.band[0], p.a.is(MIRRORED) ? p.a.band[1] : 0);
    i64 start = max_of<i64>(tile.row - reach, 0) + tile.column * p.extent,
        end = min_of<i64>(start + p.extent, p.b.sizes[0]);
    if (start >= end || (!p.a.is(MIRRORED) && !p.a.meets_band(tile.row, start, OUTPUTS, end - start))) return T{};

    const A* a = p.a.member<A>(tile.batch);
    const B* x = p.b.member<B>(tile.batch);
    u32 own = threadIdx.x % OUTPUTS, slice = threadIdx.x / OUTPUTS, lane = threadIdx.x % LANES,
        first_line = threadIdx.x / LANES * LINES;
    bool is_image = p.a.is(MIRRORED) && !p.a.in_band(tile.row, start);
    View view = is_image ? p.a.transposed() : p.a;
    bool is_whole = !PACKED && (end - start) % 64 == 0 && view.is_plain(tile.row, start, OUTPUTS, end - start);
    bool downwards = view.is(ROWS_ADJACENT), both_ways = p.a.is(MIRRORED) && !is_whole,
         follows = both_ways || !downwards;

    T crossing[1] = {};
    if (is_whole) {
        bool conjugates = p.a.is(CONJUGATED) != (is_image && p.a.is(HERMITIAN));
        const A* first = a + view.offset(tile.row + (downwards ? own : first_line), start);
        if (downwards) {
            whole_sums<SLICES>(p, first, 0, view.strides[1], conjugates, x + start * p.b.strides[0], end - start, slice,
                               crossing);
        } else {
            T sums[LINES] = {};
            whole_sums<LANES>(p, first, view.strides[0], view.strides[1], conjugates, x + start * p.b.strides[0],
                              end - start, lane, sums);
            UNROLL_FOR (int line = 0; line < LINES; line++) {
                T sum = warp_sum<LANES>(sums[line]);
                if (lane == 0) shares[SLICES][first_line + line] = sum;
            }
        }
    } else {
        if (both_ways || downwards)
            crossing[0] = line_sum<SLICES>(p, a, x, !p.a.is(ROWS_ADJACENT), tile.row + own, start, end, slice);
        NO_UNROLL_FOR (u32 line = first_line; follows && line < first_line + LINES; line++) {
            T sum = warp_sum<LANES>(line_sum<LANES>(p, a, x, p.a.is(ROWS_ADJACENT), tile.row + line, start, end, lane));
            if (lane == 0) shares[SLICES][line] = sum;
        }
    }
    shares[slice][own] = crossing[0];
    __syncthreads();
    T sum = {};
    i64 i = tile.row + own;
    if (slice == 0) {
        for (int other = 0; other < SLICES + follows; other++) sum += shares[other][own];
        bool has_diagonal = (p.a.is(MIRRORED) || p.a.is(UNIT_DIAGONAL)) && !is_whole && i >= start && i < end;
        if (has_diagonal) sum += scaled(cast<T>(p.a.at(a, i, i)), cast<T>(p.b.at(x, i, 0)));
    }
    __syncthreads();
    return sum;
}

KERNEL(p) {
    Output output(p);
    if (output.changes_nothing()) return;
    T* parts = (T*)p.parts;
    i64 rows = p.c.sizes[0], splits = p.finishing ? p.extent : p.column_tiles.value;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile tile(p, index, p.finishing ? THREADS : OUTPUTS, 1);
        i64 i = tile.row + threadIdx.x, first_part = tile.batch * splits * rows + i;
        T sum = output.multiplies && !p.finishing ? block_sums(p, tile) : T{};
        if (i >= rows || (threadIdx.x >= OUTPUTS && !p.finishing)) continue;
        if (p.finishing) {
            Wide total = {};
            _Pragma("unroll 8") for (i64 split = 0; split < splits; split++) total +=
                cast<Wide>(parts[first_part + split * rows]);
            sum = cast<T>(total);
        } else if (parts) {
            parts[first_part + tile.column * rows] = sum;
            continue;
        }
        C& y = p.c.member<C>(tile.batch)[i * p.c.strides[0]];
        y = output.blend(scaled(output.alpha, sum), output.adds ? y : C{});
    }
}
