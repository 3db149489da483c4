// A matrix times at most COLUMNS vectors. Reading A once bounds it, so threads read WIDTH elements at a time along
// A's memory and B comes from the cache.
//
// ALONG_DEPTH: 32 lanes share ROWS rows and add their sums at the end.
// Otherwise a thread owns WIDTH rows, and the block's slices of the depth meet in shared memory.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"

typedef Contraction Params;

template <int N>
INLINE Vector<In, N> load_b(const Params& p, const In* b, u64 depth) {
    if (B_DENSE) return load<N>(b + depth);
    Vector<In, N> values;
    UNROLL_FOR (int e = 0; e < N; e++) values.at[e] = b[(i64)(depth + e) * p.depth.channel.strides[B]];
    return values;
}

#if ALONG_DEPTH
template <int N>
INLINE void add_products(const Params& p, const In* (&a)[ROWS], const In* b, u64 depth, Sum (&sums)[ROWS][COLUMNS]) {
    Vector<In, N> x[ROWS];
    UNROLL_FOR (int r = 0; r < ROWS; r++)
        x[r] = load<N>(a[r] + (i64)depth * (WIDTH > 1 ? 1 : p.depth.channel.strides[A]));
    UNROLL_FOR (int c = 0; c < COLUMNS; c++) {
        Vector<In, N> y = load_b<N>(p, b + within(c, p.columns.len.value) * p.columns.strides[B], depth);
        UNROLL_FOR (int r = 0; r < ROWS; r++) {
            UNROLL_FOR (int e = 0; e < N; e++) sums[r][c] += convert<Sum>(x[r].at[e]) * convert<Sum>(y.at[e]);
        }
    }
}

KERNEL(p) {
    constexpr int LANES = 32, GROUPS = THREADS / LANES;
    u32 lane = threadIdx.x % LANES;
    FOR_EACH_BLOCK (block, (p.tiles + GROUPS - 1) / GROUPS) {
        u64 index = block * GROUPS + threadIdx.x / LANES;
        Tile<> tile(p, within(index, p.tiles), ROWS, COLUMNS);
        if (index >= p.tiles) tile.depth_end = tile.depth_start;
        const In *a[ROWS], *b = p.b + tile.start(p, B);
        UNROLL_FOR (int r = 0; r < ROWS; r++)
            a[r] = p.a + tile.start(p, A) + within(tile.row + r, p.rows.size) * p.rows.channel.strides[A];

        Sum sums[ROWS][COLUMNS] = {};
        u64 depth = tile.depth_start + lane * WIDTH;
        for (; depth + ((STEPS - 1) * LANES + 1) * WIDTH <= tile.depth_end; depth += STEPS * LANES * WIDTH) {
            UNROLL_FOR (int step = 0; step < STEPS; step++)
                add_products<WIDTH>(p, a, b, depth + step * LANES * WIDTH, sums);
        }
        NO_UNROLL_FOR (; depth + WIDTH <= tile.depth_end; depth += LANES * WIDTH)
            add_products<WIDTH>(p, a, b, depth, sums);
        NO_UNROLL_FOR (; depth < tile.depth_end; depth++) add_products<1>(p, a, b, depth, sums);

        Sum own = 0;
        UNROLL_FOR (int n = 0; n < ROWS * COLUMNS; n++) {
            Sum sum = warp_sum<LANES>(sums[n % ROWS][n / ROWS]);
            if (n == lane) own = sum;
        }
        u64 row = tile.row + lane % ROWS, column = lane / ROWS;
        if (index < p.tiles && row < p.rows.size && column < p.columns.len.value) {
            Writer(p, tile.batch, tile.split).write(row, p.rows.locate(row), column, own);
        }
    }
}
#else
// With one column and no bound (0), NVRTC would save registers by keeping two loads in flight in place of STEPS.
RESIDENT_KERNEL(p, COLUMNS == 1 ? 4 : 0) {
    constexpr int LANES = ROWS / WIDTH, SLICES = THREADS / LANES;
    __shared__ Sum shares[SLICES][ROWS];
    u32 lane = threadIdx.x % LANES, slice = threadIdx.x / LANES;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<> tile(p, index, ROWS, COLUMNS);
        const In* a =
            p.a + tile.start(p, A) + min_of(tile.row + lane * WIDTH, p.rows.size - WIDTH) * p.rows.channel.strides[A];
        const In* b = p.b + tile.start(p, B);

        Sum sums[WIDTH][COLUMNS] = {};
        auto add_products = [&](Vector<In, WIDTH> x, u64 depth) {
            UNROLL_FOR (int c = 0; c < COLUMNS; c++) {
                Sum y =
                    convert<Sum>(load_b<1>(p, b + within(c, p.columns.len.value) * p.columns.strides[B], depth).at[0]);
                UNROLL_FOR (int e = 0; e < WIDTH; e++) sums[e][c] += convert<Sum>(x.at[e]) * y;
            }
        };
        u64 depth = tile.depth_start + slice;
        for (; depth + (STEPS - 1) * SLICES < tile.depth_end; depth += STEPS * SLICES) {
            Vector<In, WIDTH> x[STEPS];
            UNROLL_FOR (int step = 0; step < STEPS; step++)
                x[step] = load<WIDTH>(a + (depth + step * SLICES) * p.depth.channel.strides[A]);
            UNROLL_FOR (int step = 0; step < STEPS; step++) add_products(x[step], depth + step * SLICES);
        }
        NO_UNROLL_FOR (; depth < tile.depth_end; depth += SLICES)
            add_products(load<WIDTH>(a + depth * p.depth.channel.strides[A]), depth);

        Writer writer(p, tile.batch, tile.split);
        UNROLL_FOR (int c = 0; c < COLUMNS; c++) {
            UNROLL_FOR (int e = 0; e < WIDTH; e++) shares[slice][lane * WIDTH + e] = sums[e][c];
            __syncthreads();
            for (u32 r = threadIdx.x; r < ROWS && tile.row + r < p.rows.size && c < p.columns.len.value; r += THREADS) {
                Sum sum = 0;
                UNROLL_FOR (int other = 0; other < SLICES; other++) sum += shares[other][r];
                writer.write(tile.row + r, p.rows.locate(tile.row + r), c, sum);
            }
            __syncthreads();
        }
    }
}
#endif
