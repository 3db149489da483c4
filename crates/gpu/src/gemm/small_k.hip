// GEMM whose K is at most 256 bytes, on warp-level tensor cores. Bound by writing the column-major D, so it
// uses aligned vector stores whatever D's leading dimension.
//
// A block puts all of its tile's A and B in shared memory. Columns that are PERIOD apart have the same alignment in D,
// so a warp takes 16 such columns, and starts its rows at a vector boundary. It permutes the rows of A so that each
// lane accumulates RUN adjacent ones, which it stores straight from registers. Only the partial runs at a column's two
// ends pass through shared memory, so that each is written in one transaction.

#include "contraction/mma_loaders.h"

#ifndef ENTRY                                 // The planner defines these. The values here let the file parse alone.
constexpr int STEPS = 2, FIXED_BYTES = 2064;  // Steps of 128 bytes of K; the shared memory before A and B.
#endif

struct Params : Contraction {
    u32 tile_m, tile_n;  // At most TILE_M and TILE_N.
};

constexpr int WARPS = THREADS / WAVE, PERIOD = TILE_N / 16, WIDTH = 16 / sizeof(Out);
constexpr int RUN = WIDTH > LANE_ROWS ? WIDTH : LANE_ROWS;
constexpr int M_FRAGS = RUN / LANE_ROWS, LANE_COLS = MMA_ACCS / LANE_ROWS;

typedef f32 Accumulators[M_FRAGS][1][MMA_ACCS];

struct alignas(16) Shared {
    Out ends[TILE_N][2][RUN];
    u32 fallback_tile;  // The latest tile with values outside bf16x3's range.
};

// A and B in shared memory, and their strides between steps.
struct Inputs {
    Vec128 *a, *b;
    u32 a_step, b_step;
};

// A tile with its extents, which are smaller at the edges of D.
struct SizedTile : Tile<> {
    u32 rows, cols;

    INLINE SizedTile(const Params& p, u32 index) : Tile(p, index, p.tile_m, p.tile_n) {
        rows = min_of<u32>(p.m.size - m, p.tile_m), cols = min_of<u32>(p.n.len.value - n, p.tile_n);
    }

    INLINE i32 offset(const Params& p, Operand of, u32 row, u32 col) const {
        return m + row + p.n.offset32(of, n + col);
    }

    // How many elements after a 32-byte sector boundary a column starts.
    INLINE u32 misalignment(const Params& p, const Epilogue& out, u32 col) const {
        return ((u32)((u64)out.d / sizeof(Out)) + offset(p, D, 0, col)) % min_of(PERIOD, 2 * WIDTH);
    }
};

// Returns whether a value is outside bf16x3's range.
INLINE bool load_step(const Params& p, const Inputs& in, const SizedTile& tile, int step) {
    auto locator = [&](Operand operand, u32 first, u32 count, u32 stride) {
        return [&p, &tile, operand, step, first, count, stride](u32 mn, u32 k, i32& offset) {
            offset = (first + mn) * stride + p.k.channel.offset32(operand, step * TILE_K + k);
            return (mn < count) & (step * TILE_K + k < tile.k_end);
        };
    };
    LoaderA a;
    LoaderB b;
    a.load(p.a + tile.base(p, A), locator(A, tile.m, tile.rows, p.m.channel.strides[A]));
    b.load(p.b + tile.base(p, B), locator(B, tile.n, tile.cols, p.n.strides[B]));
    return (a.store_to(in.a + step * in.a_step, p.tile_m) | b.store_to(in.b + step * in.b_step, p.tile_n)) && BF16X3;
}

template <bool HAS_BETA>
INLINE void store_runs(const Params& p, Shared& shared, const Epilogue& out, const SizedTile& tile, u32 first_row,
                       u32 first_col, const Accumulators& acc) {
    // A row before the tile wraps round to a large number.
    u32 lane = no_hoist(lane_id()), row = first_row + row_set(acc_row(0, lane)) * RUN;
    bool is_whole = row < tile.rows && row + RUN <= tile.rows,
         is_end = !is_whole && row + RUN - 1 < tile.rows + RUN - 1;
    UNROLL_FOR (int j = 0; j < LANE_COLS; j++) {
        u32 col = first_col + PERIOD * acc_column(acc_index(0, j), lane);
        auto value = [&](int e) { return acc[e / LANE_ROWS][0][acc_index(e % LANE_ROWS, j)]; };
        Out* to = out.d + tile.offset(p, D, row, col);
        // C may be aligned differently from D, so a nonzero beta uses no vectors.
        UNROLL_FOR (int e = 0; e < RUN && HAS_BETA; e++)
            if (row + e < tile.rows && col < tile.cols)
                out.store_vector<1>(to + e, {value(e)}, true, tile.offset(p, C, row + e, col), 0, 0);
        UNROLL_FOR (int start = 0; start < RUN && !HAS_BETA; start += WIDTH) {
            Vector<Out, WIDTH> values;
            UNROLL_FOR (int e = 0; e < WIDTH; e++) values.at[e] = convert<Out>(out.alpha * value(start + e));
            if (is_whole && col < tile.cols) store(to + start, values);
            if (is_end) store(&shared.ends[col][(i32)row >= 0][start], values);
        }
    }
}

INLINE void store_ends(const Params& p, const Shared& shared, const Epilogue& out, const SizedTile& tile) {
    constexpr int COL_STEP = THREADS / (2 * RUN);
    static_assert(COL_STEP % PERIOD == 0, "a thread's columns have the same alignment");
    u32 element = threadIdx.x % RUN, is_tail = threadIdx.x / RUN % 2, col = threadIdx.x / (2 * RUN);
    u32 shift = tile.misalignment(p, out, col) % RUN;
    u32 first = (is_tail ? (tile.rows + shift) / RUN * RUN : 0) - shift, row = first + element;
    if (row >= tile.rows || ((i32)first >= 0) != is_tail) return;
#pragma unroll 4
    for (; col < tile.cols; col += COL_STEP) out.d[tile.offset(p, D, row, col)] = shared.ends[col][is_tail][element];
}

// One warp's 16 columns, PERIOD apart from `col` on.
INLINE void multiply_columns(const Params& p, Shared& shared, const Inputs& in, const Epilogue& out,
                             const SizedTile& tile, u32 col, bool needs_fallback) {
    auto b_at = [&](u32 j) { return in.b + padded_row(min_of(col + PERIOD * j, tile.cols - 1)); };
    Fragment<In, B> b[2 * STEPS];
    UNROLL_FOR (int k = 0; k < 2 * STEPS; k++)
        b[k].load([&](u32 j, u32 v) { return b_at(j) + k / 2 * in.b_step + k % 2 * 4 + v; });

    NO_UNROLL_FOR (u32 row = -tile.misalignment(p, out, col); (i32)row < (i32)tile.rows; row += 16 * M_FRAGS) {
        auto a_at = [&](int i, u32 r) {
            return in.a + padded_row(min_of(row + row_set(r) * RUN + i * LANE_ROWS + row_in_set(r), tile.rows - 1));
        };
        Accumulators acc = {};
        if (needs_fallback) {
            NO_UNROLL_FOR (u32 step = 0; step < STEPS; step++)
                mma_fallback<In>(
                    acc, [&](int i, u32 r, u32 v) { return a_at(i, r) + step * in.a_step + v; },
                    [&](int, u32 j, u32 v) { return b_at(j) + step * in.b_step + v; });
        } else {
            UNROLL_FOR (int k = 0; k < 2 * STEPS; k++) {
                UNROLL_FOR (int i = 0; i < M_FRAGS; i++) {
                    Fragment<In, A> a;
                    a.load([&](u32 r, u32 v) { return a_at(i, r) + k / 2 * in.a_step + k % 2 * 4 + v; });
                    mma(acc[i][0], a, b[k]);
                }
            }
        }
        if (out.beta != 0) store_runs<true>(p, shared, out, tile, row, col, acc);
        else store_runs<false>(p, shared, out, tile, row, col, acc);
    }
}

RESIDENT_KERNEL(p, 2) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= FIXED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    Vec128* a = (Vec128*)(&shared + 1);
    Inputs in = {a, a + STEPS * padded_row(p.tile_m), padded_row(p.tile_m), padded_row(p.tile_n)};
    if (BF16X3 && threadIdx.x == 0) shared.fallback_tile = ~0u;
    if (BF16X3) __syncthreads();

    FOR_EACH_BLOCK (index, p.tiles) {
        SizedTile tile(p, index);
        bool is_out_of_range = false;
        UNROLL_FOR (int step = 0; step < STEPS; step++) is_out_of_range |= load_step(p, in, tile, step);
        if (is_out_of_range) shared.fallback_tile = index;
        __syncthreads();
        Epilogue out(p, tile.batch, 0);
        bool needs_fallback = !HAS_TENSOR_CORES || (BF16X3 && shared.fallback_tile == (u32)index);
        NO_UNROLL_FOR (u32 col = threadIdx.x / WAVE; col < min_of<u32>(PERIOD, tile.cols); col += WARPS)
            multiply_columns(p, shared, in, out, tile, col, needs_fallback);
        __syncthreads();
        if (out.beta == 0) store_ends(p, shared, out, tile);
    }
}
