// Any contraction, on the plain arithmetic units, which bound it. A block stages ROWS x DEPTH of A and
// DEPTH x COLUMNS of B in shared memory while it fetches the next step, and a thread keeps SIDE x SIDE sums.

#include "tile/common.h"
#include "tile/activation.h"
#include "contraction/contraction.h"

typedef Contraction Params;

constexpr int DEPTH = 16;
constexpr int ROW_THREADS = ROWS / SIDE, COLUMN_THREADS = COLUMNS / SIDE;
constexpr int A_SHARE = ROWS * DEPTH / THREADS, B_SHARE = COLUMNS * DEPTH / THREADS;
static_assert(ROW_THREADS * COLUMN_THREADS == THREADS, "the threads cover the tile");

// An index past the end gets this place, which no window holds whatever is added to it.
constexpr Place OUTSIDE = (Place)3 << (8 * sizeof(Place) - 3);

struct Share {
    i64 offset;
    Place place[3];
};

// The element of a WIDE x DEPTH tile that a thread fetches. Neighbours take neighbours in memory.
template <int WIDE>
struct Fetched {
    u32 across, depth;

    INLINE Fetched(int n, bool along_depth) {
        u32 element = n * THREADS + threadIdx.x;
        across = along_depth ? element / DEPTH : element % WIDE;
        depth = along_depth ? element % DEPTH : element / WIDE;
    }
};

// A thread's sums come in runs of four, so that it reads its operands as vectors.
INLINE u32 owned(u32 thread, int threads, int n) { return (n / 4 * threads + thread) * 4 + n % 4; }

KERNEL(p) {
    __shared__ Vector<Sum, 4> a_tile[DEPTH][ROWS / 4 + 1], b_tile[DEPTH][COLUMNS / 4 + 1];
    __shared__ Share rows[ROWS], depths[DEPTH];
    __shared__ i64 b_depths[DEPTH];

    const Loop& first_depth = WINDOWED && !p.depth.channel_first ? p.depth.spatial[0] : p.depth.channel;
    const Loop& first_row = WINDOWED && !p.rows.channel_first ? p.rows.spatial[0] : p.rows.channel;
    bool a_along_depth = first_depth.strides[A] == 1 && first_row.strides[A] != 1;
    bool b_along_depth = p.columns.strides[B] != 1;
    bool columns_first = p.columns_first;
    u32 row_thread = columns_first ? threadIdx.x / COLUMN_THREADS : threadIdx.x % ROW_THREADS;
    u32 column_thread = columns_first ? threadIdx.x % COLUMN_THREADS : threadIdx.x / ROW_THREADS;

    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<> tile(p, index, ROWS, COLUMNS);
        const In* b = p.b + tile.start(p, B) + tile.column * p.columns.strides[B];
        u32 columns = min_of<u64>(COLUMNS, p.columns.len.value - tile.column);

        auto locate_depths = [&](u64 start) {
            if (threadIdx.x >= DEPTH) return;
            Point at = p.depth.locate(start + threadIdx.x);
            bool inside = start + threadIdx.x < tile.depth_end;
            depths[threadIdx.x] = {at.offset[A],
                                   {inside ? (Place)at.place[0] : OUTSIDE, (Place)at.place[1], (Place)at.place[2]}};
            b_depths[threadIdx.x] = at.offset[B];
        };
        In a_held[A_SHARE], b_held[B_SHARE];
        auto fetch = [&] {
            UNROLL_FOR (int n = 0; n < A_SHARE; n++) {
                Fetched<ROWS> e(n, a_along_depth);
                const Share &row = rows[e.across], &depth = depths[e.depth];
                bool inside = true;
                UNROLL_FOR (int dim = 0; dim < (WINDOWED ? 3 : 1); dim++)
                    inside &= (Place)(row.place[dim] + depth.place[dim]) < (Place)p.window_lens[dim];
                a_held[n] = inside ? p.a[row.offset + depth.offset] : In{};
            }
            UNROLL_FOR (int n = 0; n < B_SHARE; n++) {
                Fetched<COLUMNS> e(n, b_along_depth);
                bool inside = e.across < columns && depths[e.depth].place[0] != OUTSIDE;
                b_held[n] = inside ? b[b_depths[e.depth] + e.across * p.columns.strides[B]] : In{};
            }
        };

        for (u32 r = threadIdx.x; r < ROWS; r += THREADS) {
            Point at = p.rows.locate(tile.row + r);
            rows[r].offset = tile.start(p, A) + at.offset[A];
            UNROLL_FOR (int dim = 0; dim < 3; dim++) rows[r].place[dim] = at.place[dim] + p.window_start[dim];
            if (tile.row + r >= p.rows.size) rows[r].place[0] = OUTSIDE;
        }
        locate_depths(tile.depth_start);
        __syncthreads();
        fetch();
        __syncthreads();

        Sum sums[SIDE][SIDE] = {};
        // These are seldom used, and `volatile` keeps them out of the registers.
        volatile Sum totals[SIDE * SIDE];
        for (u64 start = tile.depth_start; start < tile.depth_end; start += DEPTH) {
            UNROLL_FOR (int n = 0; n < A_SHARE; n++) {
                Fetched<ROWS> e(n, a_along_depth);
                a_tile[e.depth][e.across / 4].at[e.across % 4] = convert<Sum>(a_held[n]);
            }
            UNROLL_FOR (int n = 0; n < B_SHARE; n++) {
                Fetched<COLUMNS> e(n, b_along_depth);
                b_tile[e.depth][e.across / 4].at[e.across % 4] = convert<Sum>(b_held[n]);
            }
            locate_depths(start + DEPTH);
            __syncthreads();
            fetch();
            _Pragma("unroll 4") for (int k = 0; k < DEPTH; k++) {
                Vector<Sum, 4> x[SIDE / 4], y[SIDE / 4];
                UNROLL_FOR (int n = 0; n < SIDE / 4; n++) {
                    x[n] = a_tile[k][n * ROW_THREADS + row_thread];
                    y[n] = b_tile[k][n * COLUMN_THREADS + column_thread];
                }
                UNROLL_FOR (int i = 0; i < SIDE; i++) {
                    UNROLL_FOR (int j = 0; j < SIDE; j++) sums[i][j] += x[i / 4].at[i % 4] * y[j / 4].at[j % 4];
                }
            }
            __syncthreads();

            u64 done = start + DEPTH - tile.depth_start;
            bool is_last = start + DEPTH >= tile.depth_end;
            if (is_last ? done <= RUN_DEPTH : done % RUN_DEPTH != 0) continue;
            UNROLL_FOR (int n = 0; n < SIDE * SIDE; n++) {
                Sum &sum = sums[n / SIDE][n % SIDE], total = done > RUN_DEPTH ? totals[n] + sum : sum;
                totals[n] = total;
                sum = is_last ? total : 0;
            }
        }

        Writer writer(p, tile.batch, tile.split);
        UNROLL_FOR (int i = 0; i < SIDE; i++) {
            u64 row = tile.row + owned(row_thread, ROW_THREADS, i);
            if (row >= p.rows.size) continue;
            Point at = p.rows.locate(row);
            UNROLL_FOR (int j = 0; j < SIDE; j++) {
                u32 column = owned(column_thread, COLUMN_THREADS, j);
                if (column < columns) writer.write(row, at, tile.column + column, sums[i][j]);
            }
        }
    }
}
