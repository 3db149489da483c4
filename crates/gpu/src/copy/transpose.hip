// Copies between layouts whose innermost loops differ. The loops that run along x's memory form one side of a plane,
// those along y's the other, and the rest count planes. Memory bounds all three methods.
//
// VECTORS: a thread turns READ_WIDTH x WRITE_WIDTH elements over in registers. The vectors then change hands in shared
// memory, so that neighbouring threads write neighbours, as they read them.
// ELEMENTS: a block moves a tile of single elements through shared memory, for sizes that allow no vectors.
// Otherwise one side is a few interleaved channels, x's if SPLIT, and a thread's elements are adjacent on that side.

#include "tile/common.h"

struct Params {
    T* y;
    const T* x;
    // Operand 0 of a nest is y, and operand 1 is x.
    LoopNest along_x, along_y, planes;
    u64 x_len, y_len;
    Divisor x_tiles, y_tiles;
    u64 tiles;
};

struct Tile {
    u64 i, o;
    T* y;
    const T* x;

    INLINE Tile(const Params& p, u64 index) {
        if (X_TILES_FIRST) i = p.x_tiles.divmod(index) * TILE_X;
        o = p.y_tiles.divmod(index) * TILE_Y;
        if (!X_TILES_FIRST) i = p.x_tiles.divmod(index) * TILE_X;
        auto plane = p.planes.locate<2>(index);
        y = p.y + plane.of[0];
        x = p.x + plane.of[1];
    }
};

#if defined(VECTORS)
INLINE void move(const Params& p, u64 block) {
    constexpr int LANES_X = TILE_X / READ_WIDTH, LANES_Y = TILE_Y / WRITE_WIDTH;
    __shared__ Vector<T, WRITE_WIDTH> staged[TILE_X][LANES_Y];
    Tile tile(p, block);

    u32 lane = threadIdx.x % LANES_X, band = threadIdx.x / LANES_X;
    u64 i = tile.i + lane * READ_WIDTH, o = tile.o + band * WRITE_WIDTH;
    Vector<T, READ_WIDTH> rows[WRITE_WIDTH];
    UNROLL_FOR (int r = 0; r < WRITE_WIDTH; r++) {
        rows[r] =
            load_or_zero<READ_WIDTH>(tile.x + p.along_y.locate<2, Y_RANK>(o + r).of[1] + i, i < p.x_len && o < p.y_len);
    }
    UNROLL_FOR (int c = 0; c < READ_WIDTH; c++) {
        Vector<T, WRITE_WIDTH> column;
        UNROLL_FOR (int r = 0; r < WRITE_WIDTH; r++) column.at[r] = rows[r].at[c];
        // The xor spreads the lanes over the banks.
        store<WRITE_WIDTH>(staged[lane * READ_WIDTH + c][(band ^ lane) % LANES_Y].at, column);
    }
    __syncthreads();

    band = threadIdx.x % LANES_Y, lane = threadIdx.x / LANES_Y;
    i = tile.i + lane * READ_WIDTH, o = tile.o + band * WRITE_WIDTH;
    UNROLL_FOR (int c = 0; c < READ_WIDTH; c++) {
        if (i >= p.x_len || o >= p.y_len) continue;
        auto column = load<WRITE_WIDTH>(staged[lane * READ_WIDTH + c][(band ^ lane) % LANES_Y].at);
        store<WRITE_WIDTH>(tile.y + p.along_x.locate<1, X_RANK>(i + c).of[0] + o, column);
    }
    __syncthreads();
}
#elif defined(ELEMENTS)
INLINE void move(const Params& p, u64 block) {
    // An odd number of words a row keeps a column's elements in different banks.
    constexpr int PAD = sizeof(T) < 4 ? 4 / sizeof(T) : 1, COUNT = max_of(TILE_X * TILE_Y / THREADS, 1);
    __shared__ T staged[TILE_Y][TILE_X + PAD];
    __shared__ i64 x_of_row[TILE_Y], y_of_column[TILE_X];

    Tile tile(p, block);
    u32 columns = min_of<u64>(TILE_X, p.x_len - tile.i), rows = min_of<u64>(TILE_Y, p.y_len - tile.o);
    for (u32 r = threadIdx.x; r < rows; r += THREADS) x_of_row[r] = p.along_y.locate<2, Y_RANK>(tile.o + r).of[1];
    for (u32 c = THREADS - 1 - threadIdx.x; c < columns; c += THREADS)
        y_of_column[c] = p.along_x.locate<1, X_RANK>(tile.i + c).of[0];
    __syncthreads();

    T held[COUNT];
    u32 c = threadIdx.x % TILE_X;
    const T* x = tile.x + (tile.i + c) * p.along_x.strides[0][1];
    UNROLL_FOR (int n = 0; n < COUNT; n++) {
        u32 r = n * (THREADS / TILE_X) + threadIdx.x / TILE_X;
        held[n] = c < columns && r < rows ? x[x_of_row[r]] : 0;
    }
    UNROLL_FOR (int n = 0; n < COUNT; n++) staged[n * (THREADS / TILE_X) + threadIdx.x / TILE_X][c] = held[n];
    __syncthreads();

    u32 r = threadIdx.x % TILE_Y;
    T* y = tile.y + (tile.o + r) * p.along_y.strides[0][0];
    UNROLL_FOR (int n = 0; n < COUNT; n++) {
        u32 c = n * (THREADS / TILE_Y) + threadIdx.x / TILE_Y;
        if (c < columns && r < rows) y[y_of_column[c]] = staged[r][c];
    }
    __syncthreads();
}
#else
INLINE void move(const Params& p, u64 block) {
    constexpr int CHANNELS = SPLIT ? TILE_X : TILE_Y, WIDTH = SPLIT ? TILE_Y : TILE_X;
    u64 index = block * THREADS + threadIdx.x;
    if (index >= p.tiles) return;
    Tile tile(p, index);

    Vector<T, WIDTH> in[CHANNELS], out;
    UNROLL_FOR (int c = 0; c < CHANNELS; c++) {
        in[c] = load<WIDTH>(tile.x + (SPLIT ? tile.o * CHANNELS + c * WIDTH : tile.i + c * p.along_y.strides[0][1]));
    }
    UNROLL_FOR (int c = 0; c < CHANNELS; c++) {
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            int n = SPLIT ? e * CHANNELS + c : c * WIDTH + e;
            out.at[e] = SPLIT ? in[n / WIDTH].at[n % WIDTH] : in[n % CHANNELS].at[n / CHANNELS];
        }
        store<WIDTH>(tile.y + (SPLIT ? tile.o + c * p.along_x.strides[0][0] : tile.i * CHANNELS + c * WIDTH), out);
    }
}
#endif

KERNEL(p) {
    FOR_EACH_BLOCK (block, (p.tiles + TILES_A_BLOCK - 1) / TILES_A_BLOCK) move(p, block);
}
