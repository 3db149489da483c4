// getrs and getri of small matrices. LANES lanes take a matrix and COLUMNS right-hand sides, and each keeps LANE_ROWS
// rows of those. The row swaps become a gather, and both substitutions go by columns, with a shuffle for each solved
// element. One right-hand side is bound by reading the matrix, and many by the shuffles.

#include "lapack/lapack.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int LANES = 32, LANE_ROWS = 2, COLUMNS = 4;
#endif

constexpr int TILES = THREADS / LANES;
// The columns of the matrix that are loaded ahead of their use.
constexpr int DEPTH = LANES == 4 || sizeof(T) * LANE_ROWS > 16 ? 4 : 8;

enum RightSide : u64 { GIVEN, IDENTITY };

struct Solver {
    const View& map;
    const T* a;
    int n, lane;
    T x[LANE_ROWS][COLUMNS];
    Reciprocal diagonal[LANE_ROWS];

    INLINE T element(int row, int column) const { return conjugate(a[map.offset(row, column)], map.is(CONJUGATED)); }

    template <bool UPPER>
    INLINE void substitute(bool is_unit) {
        UNROLL_FOR (int turn = 0; turn < LANE_ROWS; turn++) {
            // The solved elements are among each lane's rows of this number.
            const int source = UPPER ? LANE_ROWS - 1 - turn : turn, count = min_of<int>(n - source * LANES, LANES);
            NO_UNROLL_FOR (int start = 0; start < count; start += DEPTH) {
                auto owner = [&](int step) { return UPPER ? count - 1 - start - step : start + step; };
                auto is_pending = [&](int part, int step) {
                    bool follows = UPPER ? lane < owner(step) : lane > owner(step);
                    bool is_later = part == source ? follows : UPPER == (part < source);
                    return is_later && part * LANES + lane < n && start + step < count;
                };
                T values[DEPTH][LANE_ROWS];
                UNROLL_FOR (int step = 0; step < DEPTH; step++)
                    UNROLL_FOR (int part = 0; part < LANE_ROWS; part++)
                        values[step][part] =
                            is_pending(part, step) ? element(part * LANES + lane, source * LANES + owner(step)) : T{};
                UNROLL_FOR (int step = 0; step < DEPTH; step++) {
                    UNROLL_FOR (int j = 0; j < COLUMNS; j++) {
                        if (!is_unit && lane == owner(step)) x[source][j] = diagonal[source].times(x[source][j]);
                        T solved = shuffle_xor(x[source][j], (lane ^ owner(step)) & (LANES - 1));
                        UNROLL_FOR (int part = 0; part < LANE_ROWS; part++)
                            if (is_pending(part, step))
                                x[part][j] = minus_product(x[part][j], values[step][part], solved);
                    }
                }
            }
        }
    }
};

// For each of a lane's rows, the row that the swaps bring there. It follows them backwards.
INLINE void trace_swaps(const i32* pivots, int n, int lane, int (&origins)[LANE_ROWS]) {
    int others[LANE_ROWS];
    UNROLL_FOR (int part = 0; part < LANE_ROWS; part++) {
        int row = part * LANES + lane;
        u32 other = row < n ? (u32)pivots[row] - 1 : row;
        others[part] = other < (u32)n ? other : row;
    }
    UNROLL_FOR (int source = LANE_ROWS - 1; source >= 0; source--) {
        _Pragma("unroll 4") for (int owner = min_of<int>(n - source * LANES, LANES) - 1; owner >= 0; owner--) {
            int row = source * LANES + owner, other = shuffle_xor(others[source], lane ^ owner);
            UNROLL_FOR (int part = 0; part < LANE_ROWS; part++)
                origins[part] = origins[part] == row ? other : origins[part] == other ? row : origins[part];
        }
    }
}

KERNEL(p) {
    const View &pivots = p.b, &b = p.c, &info = p.d;
    const int n = p.a.sizes[0], lane = threadIdx.x % LANES;
    FOR_EACH_BLOCK (block, (p.tiles + TILES - 1) / TILES) {
        // Lanes beyond the last tile take part in the shuffles, and touch no right-hand side.
        u64 index = block * TILES + threadIdx.x / LANES;
        Tile tile(p, min_of(index, p.tiles - 1), 0, COLUMNS);
        int columns = index < p.tiles ? min_of<i64>(b.sizes[1] - tile.column, COLUMNS) : 0;
        T* sides = b.entry<T>(tile.batch) + tile.column * b.strides[1];
        Solver solver{p.a, p.a.entry<T>(tile.batch), n, lane};

        int origins[LANE_ROWS];
        u32 first_zero = ~0u;
        UNROLL_FOR (int part = LANE_ROWS - 1; part >= 0; part--) {
            int row = origins[part] = part * LANES + lane;
            T diagonal = row < n ? solver.element(row, row) : cast<T>(1.0f);
            solver.diagonal[part] = Reciprocal(diagonal);
            if (equals(diagonal, 0)) first_zero = row;
        }
        if (is_used(pivots)) trace_swaps(pivots.entry<i32>(tile.batch), n, lane, origins);
        if (is_used(info)) {
            first_zero = ~lanes_max<LANES>(~first_zero);
            if (columns > 0 && tile.column == 0 && lane == 0) *info.entry<i32>(tile.batch) = first_zero + 1;
        }

        UNROLL_FOR (int part = 0; part < LANE_ROWS; part++) {
            int row = p.is_transposed ? part * LANES + lane : origins[part];
            UNROLL_FOR (int j = 0; j < COLUMNS; j++) {
                if (p.kind == IDENTITY) solver.x[part][j] = cast<T>(row == tile.column + j ? 1.0f : 0.0f);
                else if (row < n && j < columns) solver.x[part][j] = sides[row + j * b.strides[1]];
            }
        }
        solver.substitute<false>(!p.is_transposed);
        solver.substitute<true>(p.is_transposed);
        UNROLL_FOR (int part = 0; part < LANE_ROWS; part++) {
            int row = p.is_transposed ? origins[part] : part * LANES + lane;
            UNROLL_FOR (int j = 0; j < COLUMNS; j++)
                if (row < n && j < columns) sides[row + j * b.strides[1]] = solver.x[part][j];
        }
    }
}
