// GEMM with N of at most 8, and gemv. Bound by reading A once, so threads load vectors along A's contiguous dimension
// and B comes from the cache.

#include "contraction/contraction.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, TILE_M = 4, TILE_N = 4;
constexpr int WIDTH = 8, UNROLL = 2;                // Elements per load of A; loads in flight per row.
constexpr bool A_K_MAJOR = true, B_VECTORS = true;  // B_VECTORS: B has aligned vectors of WIDTH along K.
#endif

typedef Contraction Params;

constexpr int LANES = 32, LANE_SETS = THREADS / LANES;

// COUNT elements of column `n`, from `k` on.
template <int COUNT>
INLINE Vector<In, COUNT> load_b(const Params& p, const In* b, int n, u64 k) {
    b += clamp_index(n, p.n.len.value) * p.n.strides[B];
    if (B_VECTORS) return load<COUNT>(b + k);
    Vector<In, COUNT> values;
    UNROLL_FOR (int e = 0; e < COUNT; e++) values.at[e] = b[(i64)(k + e) * p.k.channel.strides[B]];
    return values;
}

template <int COUNT>
INLINE void add_dots(const Params& p, const In* (&a)[TILE_M], const In* b, u64 k, Acc (&acc)[TILE_M][TILE_N]) {
    Vector<In, COUNT> x[TILE_M];
    UNROLL_FOR (int i = 0; i < TILE_M; i++)
        x[i] = load<COUNT>(a[i] + (i64)k * (WIDTH > 1 ? 1 : p.k.channel.strides[A]));
    UNROLL_FOR (int j = 0; j < TILE_N; j++) {
        Vector<In, COUNT> y = load_b<COUNT>(p, b, j, k);
        UNROLL_FOR (int i = 0; i < TILE_M; i++)
            UNROLL_FOR (int e = 0; e < COUNT; e++) acc[i][j] += convert<Acc>(x[i].at[e]) * convert<Acc>(y.at[e]);
    }
}

// Each set of 32 lanes takes a tile, divides K among its lanes, and reduces by shuffles.
INLINE void multiply_k_major(const Params& p) {
    u32 lane = threadIdx.x % LANES;
    FOR_EACH_BLOCK (block, (p.tiles + LANE_SETS - 1) / LANE_SETS) {
        u64 index = block * LANE_SETS + threadIdx.x / LANES;
        Tile<u64> tile(p, clamp_index(index, p.tiles), TILE_M, TILE_N);
        if (index >= p.tiles) tile.k_end = tile.k_begin;
        const In *a[TILE_M], *b = p.b + tile.base(p, B);
        UNROLL_FOR (int i = 0; i < TILE_M; i++)
            a[i] = p.a + tile.base(p, A) + clamp_index(tile.m + i, p.m.size) * p.m.channel.strides[A];

        Acc acc[TILE_M][TILE_N] = {};
        u64 k = tile.k_begin + lane * WIDTH;
        for (; k + ((UNROLL - 1) * LANES + 1) * WIDTH <= tile.k_end; k += UNROLL * LANES * WIDTH)
            UNROLL_FOR (int i = 0; i < UNROLL; i++) add_dots<WIDTH>(p, a, b, k + i * LANES * WIDTH, acc);
        NO_UNROLL_FOR (; k + WIDTH <= tile.k_end; k += LANES * WIDTH) add_dots<WIDTH>(p, a, b, k, acc);
        NO_UNROLL_FOR (; k < tile.k_end; k++) add_dots<1>(p, a, b, k, acc);

        Acc result = 0;
        UNROLL_FOR (int i = 0; i < TILE_M * TILE_N; i++) {
            Acc sum = warp_sum<LANES>(acc[i % TILE_M][i / TILE_M]);
            if (i == lane) result = sum;
        }
        u64 m = tile.m + lane % TILE_M, n = lane / TILE_M;
        if (index < p.tiles && m < p.m.size && n < p.n.len.value)
            Epilogue(p, tile.batch, tile.split).store_element(m, p.m.locate(m), n, result);
    }
}

// A lane takes WIDTH rows. Each set of 32 lanes takes a slice of K, and the block reduces in shared memory.
INLINE void multiply_m_major(const Params& p) {
    __shared__ Acc slices[LANE_SETS][TILE_M];
    u32 lane = threadIdx.x % LANES, slice = threadIdx.x / LANES;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<u64> tile(p, index, TILE_M, TILE_N);
        const In* a = p.a + tile.base(p, A) + min_of(tile.m + lane * WIDTH, p.m.size - WIDTH) * p.m.channel.strides[A];
        const In* b = p.b + tile.base(p, B);

        Acc acc[WIDTH][TILE_N] = {};
        auto load_a = [&](u64 k) { return load<WIDTH>(a + k * p.k.channel.strides[A]); };
        auto multiply = [&](Vector<In, WIDTH> x, u64 k) {
            UNROLL_FOR (int j = 0; j < TILE_N; j++) {
                Acc y = convert<Acc>(load_b<1>(p, b, j, k).at[0]);
                UNROLL_FOR (int e = 0; e < WIDTH; e++) acc[e][j] += convert<Acc>(x.at[e]) * y;
            }
        };
        u64 k = tile.k_begin + slice;
        for (; k + (UNROLL - 1) * LANE_SETS < tile.k_end; k += UNROLL * LANE_SETS) {
            Vector<In, WIDTH> x[UNROLL];
            UNROLL_FOR (int i = 0; i < UNROLL; i++) x[i] = load_a(k + i * LANE_SETS);
            UNROLL_FOR (int i = 0; i < UNROLL; i++) multiply(x[i], k + i * LANE_SETS);
        }
        NO_UNROLL_FOR (; k < tile.k_end; k += LANE_SETS) multiply(load_a(k), k);

        Epilogue out(p, tile.batch, tile.split);
        UNROLL_FOR (int j = 0; j < TILE_N; j++) {
            UNROLL_FOR (int e = 0; e < WIDTH; e++) slices[slice][lane * WIDTH + e] = acc[e][j];
            __syncthreads();
            for (u32 i = threadIdx.x; i < TILE_M && tile.m + i < p.m.size && j < p.n.len.value; i += THREADS) {
                Acc sum = 0;
                UNROLL_FOR (int other = 0; other < LANE_SETS; other++) sum += slices[other][i];
                out.store_element(tile.m + i, p.m.locate(tile.m + i), j, sum);
            }
            __syncthreads();
        }
    }
}

// For an M-major gemv with no bound (0), NVRTC would save registers by keeping two loads in flight in place of UNROLL.
RESIDENT_KERNEL(p, !A_K_MAJOR && TILE_N == 1 ? 4 : 0) {
    if constexpr (A_K_MAJOR) multiply_k_major(p);
    else multiply_m_major(p);
}
