// Any contraction of f32, f16 or bf16, on warp-level tensor cores.
//
// A block holds one step of A and B in shared memory while it loads the next into registers. Each warp accumulates
// 32 x 32 outputs, or 32 x 16. These leave through shared memory, so that stores are coalesced whatever D's alignment.
// Blocks are small and several share an SM, which suits memory-bound problems.

#include "contraction/mma_loaders.h"

#ifndef ENTRY                           // The planner defines these. The values here let the file parse alone.
constexpr int BLOCKS = 2, D_WIDTH = 4;  // Blocks per SM; elements per store.
constexpr bool PADDED = true, ROW_MAJOR = true, SPLIT_K = false;  // PADDED: some taps fall outside the image.
#endif

struct Params : Contraction {
    BoundsCheck<PADDED> bounds;
};

constexpr int WARP_M = 32, WARP_N = TILE_N < 32 ? TILE_N : 32;
constexpr int M_WARPS = TILE_M / WARP_M, M_FRAGS = WARP_M / 16, N_FRAGS = WARP_N / 16;
static_assert(M_WARPS * (TILE_N / WARP_N) * WAVE == THREADS, "the warps cover the tile");

typedef f32 Accumulators[M_FRAGS][N_FRAGS][MMA_ACCS];

// The offsets and packed coordinates of COUNT indices of M or K. Plain matrices compute them in place of a table.
template <int COUNT>
struct IndexTable {
    struct Entry {
        i32 offset[4];
        u32 coords;
    } table[IM2COL ? COUNT : 1];

    static INLINE Entry locate(const Space& space, u32 index) {
        Point at = space.locate(index);
        return {{(i32)at.offset[A], (i32)at.offset[B], (i32)at.offset[C], (i32)at.offset[D]},
                BoundsCheck<PADDED>::pack(at)};
    }

    INLINE void fill(const Space& space, u32 first) {
        for (u32 i = threadIdx.x; IM2COL && i < COUNT; i += THREADS) table[i] = locate(space, first + i);
    }

    INLINE Entry at(const Space& space, u32 first, u32 i) const { return IM2COL ? table[i] : locate(space, first + i); }
};

// The tile's extents along D's contiguous dimension and across it.
constexpr int INNER = ROW_MAJOR ? TILE_N : TILE_M, OUTER = ROW_MAJOR ? TILE_M : TILE_N;

struct Shared {
    union {
        struct {
            Vec128 a[padded_row(TILE_M)], b[padded_row(TILE_N)];
        } in;
        alignas(16) f32 out[OUTER][INNER + 4];
    };
    IndexTable<TILE_M> m;
    IndexTable<TILE_K> k;
    u32 fallback_k;  // Where the latest step with values outside bf16x3's range begins.
};

// The warp's tile starts at row `m` and column `n` of the block's.
INLINE void multiply_step(Accumulators& acc, const Shared& shared, u32 m, u32 n, bool needs_fallback) {
    const Vec128 *a = shared.in.a + padded_row(m), *b = shared.in.b + padded_row(n);
    auto a_at = [a](int frag, u32 row, u32 v) { return a + padded_row(16 * frag) + padded_row(row) + v; };
    auto b_at = [b](int frag, u32 row, u32 v) { return b + padded_row(16 * frag) + padded_row(row) + v; };
    if (!HAS_TENSOR_CORES || (BF16X3 && needs_fallback)) return mma_fallback<In>(acc, a_at, b_at);
#pragma unroll(BF16X3 ? 1 : 2)
    for (int half = 0; half < 2; half++) {
        Fragment<In, A> x;
        Fragment<In, B> y[N_FRAGS];
        UNROLL_FOR (int j = 0; j < N_FRAGS; j++)
            y[j].load([&](u32 row, u32 v) { return b_at(j, row, 0) + 4 * half + v; });
        UNROLL_FOR (int i = 0; i < M_FRAGS; i++) {
            x.load([&](u32 row, u32 v) { return a_at(i, row, 0) + 4 * half + v; });
            UNROLL_FOR (int j = 0; j < N_FRAGS; j++) mma(acc[i][j], x, y[j]);
        }
    }
}

template <bool HAS_BETA>
INLINE void store_tile(const Params& p, Shared& shared, const Tile<>& tile, const Epilogue& out, u32 rows, u32 cols) {
    constexpr int LANES = INNER / D_WIDTH;
    u32 thread = no_hoist(threadIdx.x), inner = thread % LANES * D_WIDTH;
    if (inner >= (ROW_MAJOR ? cols : rows)) return;
#pragma unroll 4
    for (u32 outer = thread / LANES; outer < (ROW_MAJOR ? rows : cols); outer += THREADS / LANES) {
        u32 row = ROW_MAJOR ? outer : inner, n = tile.n + (ROW_MAJOR ? inner : outer);
        auto acc = load<D_WIDTH>(&shared.out[outer][inner]);
        if (SPLIT_K) {
            store(out.partials + (ROW_MAJOR ? (tile.m + row) * p.n.len.value + n : n * p.m.size + tile.m + row), acc);
        } else {
            auto at = shared.m.at(p.m, tile.m, row);
            auto offset = [&](Operand operand) { return at.offset[operand] + (i32)n * (i32)p.n.strides[operand]; };
            out.store_vector(out.d + offset(D), acc, HAS_BETA, offset(C), BIAS_ALONG_M ? tile.m + row : n,
                             ROW_MAJOR != BIAS_ALONG_M);
        }
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    __shared__ Shared shared;
    u32 warp = threadIdx.x / WAVE, warp_m = warp % M_WARPS * WARP_M, warp_n = warp / M_WARPS * WARP_N;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<> tile(p, index, TILE_M, TILE_N);
        u32 rows = min_of<u32>(p.m.size - tile.m, TILE_M), cols = min_of<u32>(p.n.len.value - tile.n, TILE_N);
        const In *a_base = p.a + tile.base(p, A), *b_base = p.b + tile.base(p, B) + tile.n * p.n.strides[B];
        LoaderA a;
        LoaderB b;
        auto load_step = [&](u32 k0) {
            u32 k_left = max_of(tile.k_end, k0) - k0;
            a.load(a_base, [&](u32 row, u32 k, i32& offset) {
                auto m_at = shared.m.at(p.m, tile.m, row);
                auto k_at = shared.k.at(p.k, k0, k);
                offset = (u32)m_at.offset[A] + k_at.offset[A];
                return (row < rows) & (k < k_left) &
                       (!PADDED || p.bounds.contains(p.bounds.start + m_at.coords, k_at.coords));
            });
            b.load(b_base, [&](u32 col, u32 k, i32& offset) {
                offset = p.n.offset32(B, col) + shared.k.at(p.k, k0, k).offset[B];
                return (col < cols) & (k < k_left);
            });
        };
        shared.m.fill(p.m, tile.m);
        shared.k.fill(p.k, tile.k_begin);
        if (BF16X3 && threadIdx.x == 0) shared.fallback_k = ~0u;
        if (IM2COL) __syncthreads();
        load_step(tile.k_begin);
        if (IM2COL || BF16X3) __syncthreads();

        Accumulators acc = {};
        for (u32 k = tile.k_begin; k < tile.k_end; k += TILE_K) {
            if ((a.store_to(shared.in.a, TILE_M) | b.store_to(shared.in.b, TILE_N)) && BF16X3) shared.fallback_k = k;
            shared.k.fill(p.k, k + TILE_K);
            __syncthreads();
            if (k + TILE_K < tile.k_end) load_step(k + TILE_K);
            if (warp_m < rows && warp_n < cols) multiply_step(acc, shared, warp_m, warp_n, shared.fallback_k == k);
            __syncthreads();
        }

        u32 lane = no_hoist(lane_id());
        UNROLL_FOR (int each = 0; each < M_FRAGS * N_FRAGS * MMA_ACCS && warp_m < rows && warp_n < cols; each++) {
            int i = each / MMA_ACCS / N_FRAGS, j = each / MMA_ACCS % N_FRAGS, e = each % MMA_ACCS;
            u32 row = warp_m + 16 * i + acc_row(e, lane), col = warp_n + 16 * j + acc_column(e, lane);
            (ROW_MAJOR ? shared.out[row][col] : shared.out[col][row]) = acc[i][j][e];
        }
        __syncthreads();
        Epilogue out(p, tile.batch, tile.split);
        if (!SPLIT_K && out.beta != 0) store_tile<true>(p, shared, tile, out, rows, cols);
        else store_tile<false>(p, shared, tile, out, rows, cols);
        if (index + gridDim.x < p.tiles) __syncthreads();
    }
}
