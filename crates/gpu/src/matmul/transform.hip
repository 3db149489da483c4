// A matmul's epilogue as a pass over a matrix X. Memory-bound. A thread takes WIDTH rows of COLUMNS columns, and
// transposes that block in registers where X or C is row-major. LANES threads lie along the rows.

#include "gemm/epilogue.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f32 In;
constexpr int THREADS = 256, COLUMNS = WIDTH;
constexpr bool HAS_X = true, X_TRANSPOSED = true, C_TRANSPOSED = false;
#endif

struct Params {
    EpilogueParams epilogue;
    Matrices<const In> x;
    Divisor lanes, row_tiles, column_tiles;
    u64 tiles;
};

// Only the first `count` columns exist. A transposed block is whole, unless WIDTH is 1.
template <bool TRANSPOSED, class T>
INLINE void load_block(Vector<T, WIDTH> (&block)[COLUMNS], const Matrices<const T>& from, u64 entry, u64 row,
                       u64 column, u32 count) {
    UNROLL_FOR (int j = 0; j < COLUMNS; j++) {
        if constexpr (TRANSPOSED && WIDTH > 1) {
            auto line = load<WIDTH>(from.at(entry, column, row + j));
            UNROLL_FOR (int e = 0; e < WIDTH; e++) block[e].at[j] = line.at[e];
        } else {
            auto at = TRANSPOSED ? from.at(entry, column + j, row) : from.at(entry, row, column + j);
            block[j] = load_or_zero<WIDTH>(at, j < count);
        }
    }
}

KERNEL(p) {
    MatmulEpilogue out(p.epilogue);
    u32 across = threadIdx.x, lane = p.lanes.divmod(across), sets = p.lanes.divide_small(THREADS);
    FOR_EACH_BLOCK (tile, p.tiles) {
        u64 entry = tile, row = (p.row_tiles.divmod(entry) * p.lanes.value + lane) * WIDTH;
        u64 column = (p.column_tiles.divmod(entry) * sets + across) * COLUMNS;
        if (row >= p.epilogue.rows || column >= p.epilogue.columns) continue;
        u32 count = min_of<u64>(p.epilogue.columns - column, COLUMNS);

        Vector<In, WIDTH> x[COLUMNS] = {};
        Vector<Addend, WIDTH> c[COLUMNS] = {};
        Vector<Aux, WIDTH> aux[COLUMNS] = {};
        auto [first, leading, batch_stride] = p.epilogue.aux;
        if (HAS_X) load_block<X_TRANSPOSED>(x, p.x, entry, row, column, count);
        if (HAS_C) load_block<C_TRANSPOSED>(c, p.epilogue.c, entry, row, column, count);
        if (READS_AUX) load_block<false, Aux>(aux, {first, leading, batch_stride}, entry, row, column, count);
        auto rows = out.load_rows(row);
        UNROLL_FOR (int j = 0; j < COLUMNS; j++) {
            Values values;
            UNROLL_FOR (int e = 0; e < WIDTH; e++) values.at[e] = convert<Compute>(x[j].at[e]);
            if (j < count) out.apply(values, rows, {c[j], aux[j]}, entry, row, column + j);
        }
    }
    out.finish();
}
