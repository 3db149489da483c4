// A tensor as a matrix with a column for each group, and its tiling over threads. tiling.rs explains both.
#pragma once

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
constexpr int THREADS = 256, WIDTH = 4, UNROLL = 4;  // A thread has UNROLL vectors of WIDTH elements in flight.
constexpr int COLUMN_RANK = 1, ROW_RANK = 2;         // Upper bounds on the loops of the two nests.
constexpr bool ROW_MAJOR = true;                     // A vector spans neighbouring columns. Otherwise it runs down one.
#endif

constexpr int VECTOR_COLUMNS = ROW_MAJOR ? WIDTH : 1;

// A vector that stays packed. The compiler would otherwise unpack each load, and so wait for it, before the next.
typedef Word<sizeof(T) * WIDTH>::Type Packed;

INLINE Compute unpack(const Packed& packed, int e) {
    return convert<Compute>(bit_cast<Vector<T, WIDTH>>(packed).at[e]);
}

struct Grid2d {
    u64 columns, rows;
    Divisor column_tiles;
    u64 row_tiles;
    u32 rows_per_thread, log2_block_columns;
    Divisor group_columns;
    LoopNest column_nest, row_nest;

    INLINE Offsets<3> column_offsets(u64 column) const { return column_nest.locate<3, COLUMN_RANK>(column); }
    // Clamped to the last row, so that no branch separates a thread's loads.
    INLINE Offsets<3> row_offsets(u64 row) const { return row_nest.locate<3, ROW_RANK>(min_of(row, rows - 1)); }
};

// A thread's column and first row. They may be out of bounds.
struct ThreadCoord {
    u64 row_tile, block_column, column, row;
    // The number of the block's threads in one column, this one's index among them, and their distance in threadIdx.
    u32 block_rows, rank, stride;

    INLINE ThreadCoord(const Grid2d& grid, u64 block) {
        u32 bits = grid.log2_block_columns;
        row_tile = block;
        block_column = grid.column_tiles.divmod(row_tile) << bits;
        block_rows = THREADS >> bits;
        rank = ROW_MAJOR ? threadIdx.x >> bits : threadIdx.x & (block_rows - 1);
        stride = ROW_MAJOR ? 1 << bits : 1;
        column = block_column + (ROW_MAJOR ? threadIdx.x & (stride - 1) : (threadIdx.x << bits) / THREADS);
        row = row_tile * block_rows * grid.rows_per_thread + rank;
    }
};
