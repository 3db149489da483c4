// A batched transpose, for copies between layouts whose innermost loops differ. Memory-bound. The loops that run along
// x's memory form one side of a matrix, those along y's the other, and the rest are the batch.
//
// Vectors: a thread transposes READ_WIDTH x WRITE_WIDTH elements in registers. The vectors are then exchanged through
// shared memory, so that stores are coalesced as the loads were.
// Elements: a block moves a tile of single elements through shared memory, for sizes that allow no vectors.
// Interleave, Deinterleave: one side is a few adjacent channels, in y or in x. A thread transposes a tile in registers.

#include "tile/common.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = u32;
constexpr auto METHOD = TransposeMethod::Vectors;
constexpr int THREADS = 256, TILE_X = 64, TILE_Y = 64, TILES_PER_BLOCK = 1, READ_WIDTH = 4, WRITE_WIDTH = 4;
constexpr int X_RANK = 1, Y_RANK = 1;  // The number of loops in each side.
constexpr bool X_TILES_FIRST = false;  // Consecutive blocks advance along x's side.
#endif

struct Params {
    T* y;
    const T* x;
    // Operand 0 of a nest is y, and operand 1 is x.
    LoopNest along_x, along_y, batch;
    u64 x_len, y_len;
    Divisor x_tiles, y_tiles;
    u64 tiles;
};

// A tile's first coordinates along x's side (i) and y's side (j), and its matrix in each operand.
struct Tile {
    u64 i, j;
    T* y;
    const T* x;

    INLINE Tile(const Params& p, u64 index) {
        if (X_TILES_FIRST) i = p.x_tiles.divmod(index) * TILE_X;
        j = p.y_tiles.divmod(index) * TILE_Y;
        if (!X_TILES_FIRST) i = p.x_tiles.divmod(index) * TILE_X;
        auto entry = p.batch.locate<2>(index);
        y = p.y + entry.of[0];
        x = p.x + entry.of[1];
    }
};

INLINE void transpose_vectors(const Params& p, u64 block) {
    constexpr int THREADS_X = TILE_X / READ_WIDTH, THREADS_Y = TILE_Y / WRITE_WIDTH;
    __shared__ Vector<T, WRITE_WIDTH> staged[TILE_X][THREADS_Y];
    Tile tile(p, block);

    u32 tx = threadIdx.x % THREADS_X, ty = threadIdx.x / THREADS_X;
    u64 i = tile.i + tx * READ_WIDTH, j = tile.j + ty * WRITE_WIDTH;
    Vector<T, READ_WIDTH> rows[WRITE_WIDTH];
    UNROLL_FOR (int r = 0; r < WRITE_WIDTH; r++) {
        rows[r] =
            load_or_zero<READ_WIDTH>(tile.x + p.along_y.locate<2, Y_RANK>(j + r).of[1] + i, i < p.x_len && j < p.y_len);
    }
    UNROLL_FOR (int c = 0; c < READ_WIDTH; c++) {
        Vector<T, WRITE_WIDTH> column;
        UNROLL_FOR (int r = 0; r < WRITE_WIDTH; r++) column.at[r] = rows[r].at[c];
        // An XOR swizzle avoids bank conflicts.
        store<WRITE_WIDTH>(staged[tx * READ_WIDTH + c][(ty ^ tx) % THREADS_Y].at, column);
    }
    __syncthreads();

    ty = threadIdx.x % THREADS_Y, tx = threadIdx.x / THREADS_Y;
    i = tile.i + tx * READ_WIDTH, j = tile.j + ty * WRITE_WIDTH;
    UNROLL_FOR (int c = 0; c < READ_WIDTH; c++) {
        if (i >= p.x_len || j >= p.y_len) continue;
        auto column = load<WRITE_WIDTH>(staged[tx * READ_WIDTH + c][(ty ^ tx) % THREADS_Y].at);
        store<WRITE_WIDTH>(tile.y + p.along_x.locate<1, X_RANK>(i + c).of[0] + j, column);
    }
    __syncthreads();
}

INLINE void transpose_elements(const Params& p, u64 block) {
    // Padded to an odd number of words a row, to avoid bank conflicts.
    constexpr int PAD = sizeof(T) < 4 ? 4 / sizeof(T) : 1, COUNT = max_of(TILE_X * TILE_Y / THREADS, 1);
    __shared__ T staged[TILE_Y][TILE_X + PAD];
    __shared__ i64 x_of_row[TILE_Y], y_of_column[TILE_X];

    Tile tile(p, block);
    u32 columns = min_of<u64>(TILE_X, p.x_len - tile.i), rows = min_of<u64>(TILE_Y, p.y_len - tile.j);
    for (u32 r = threadIdx.x; r < rows; r += THREADS) x_of_row[r] = p.along_y.locate<2, Y_RANK>(tile.j + r).of[1];
    for (u32 c = THREADS - 1 - threadIdx.x; c < columns; c += THREADS)
        y_of_column[c] = p.along_x.locate<1, X_RANK>(tile.i + c).of[0];
    __syncthreads();

    T values[COUNT];
    u32 c = threadIdx.x % TILE_X;
    const T* x = tile.x + (tile.i + c) * p.along_x.strides[0][1];
    UNROLL_FOR (int n = 0; n < COUNT; n++) {
        u32 r = n * (THREADS / TILE_X) + threadIdx.x / TILE_X;
        values[n] = c < columns && r < rows ? x[x_of_row[r]] : 0;
    }
    UNROLL_FOR (int n = 0; n < COUNT; n++) staged[n * (THREADS / TILE_X) + threadIdx.x / TILE_X][c] = values[n];
    __syncthreads();

    u32 r = threadIdx.x % TILE_Y;
    T* y = tile.y + (tile.j + r) * p.along_y.strides[0][0];
    UNROLL_FOR (int n = 0; n < COUNT; n++) {
        u32 c = n * (THREADS / TILE_Y) + threadIdx.x / TILE_Y;
        if (c < columns && r < rows) y[y_of_column[c]] = staged[r][c];
    }
    __syncthreads();
}

INLINE void transpose_channels(const Params& p, u64 block) {
    constexpr bool SPLIT = METHOD == TransposeMethod::Deinterleave;
    constexpr int CHANNELS = SPLIT ? TILE_X : TILE_Y, WIDTH = SPLIT ? TILE_Y : TILE_X;
    u64 index = block * THREADS + threadIdx.x;
    if (index >= p.tiles) return;
    Tile tile(p, index);

    Vector<T, WIDTH> in[CHANNELS], out;
    UNROLL_FOR (int c = 0; c < CHANNELS; c++) {
        in[c] = load<WIDTH>(tile.x + (SPLIT ? tile.j * CHANNELS + c * WIDTH : tile.i + c * p.along_y.strides[0][1]));
    }
    UNROLL_FOR (int c = 0; c < CHANNELS; c++) {
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            int n = SPLIT ? e * CHANNELS + c : c * WIDTH + e;
            out.at[e] = SPLIT ? in[n / WIDTH].at[n % WIDTH] : in[n % CHANNELS].at[n / CHANNELS];
        }
        store<WIDTH>(tile.y + (SPLIT ? tile.j + c * p.along_x.strides[0][0] : tile.i * CHANNELS + c * WIDTH), out);
    }
}

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.tiles + TILES_PER_BLOCK - 1) / TILES_PER_BLOCK) {
        if constexpr (METHOD == TransposeMethod::Vectors) transpose_vectors(p, block);
        else if constexpr (METHOD == TransposeMethod::Elements) transpose_elements(p, block);
        else transpose_channels(p, block);
    }
}
