// A half-typed GEMM on Hopper whose inputs may have any alignment, with split-K. It is for a large A beside a narrow B,
// where a padded copy would take longer than the product. Bound by memory, or with a wide B by shared memory.
//
// Two warpgroups take 128 x TILE_N, and a ring of cp.async stages brings 64 of K at a time (loader.h). A lies in shared
// memory as misaligned as it was, and warps gather their fragments of it. B is shifted into wgmma's layout in place.

#include "gemm/unaligned/loader.h"
#include "tile/funnel_shift.h"
#include "tile/wgmma_swizzled.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int THREADS = 256, BLOCKS = 2, TILE_N = 48, STAGES = 4, SHARED_BYTES = 108 << 10;
constexpr bool A_K_MAJOR = true, B_K_MAJOR = false, ROW_MAJOR = false;
#endif

typedef Contraction Params;

constexpr int TILE_M = 128, ACCS = TILE_N / 2, A_PITCH = RUN + 8;
constexpr int B_RUNS = B_K_MAJOR ? (TILE_N + 31) / 32 * 32 : (TILE_N + RUN - 1) / RUN * RUN;

// A warp multiplies the rows of a K-major A that it has loaded. Together they have no bank conflicts.
struct LayoutOfA {
    static INLINE u32 offset(u32 warp, u32 index, u32 vector) {
        return (A_K_MAJOR ? 16 * warp + index : 8 * index + warp) * A_PITCH + 8 * vector;
    }
};

// The 128-byte swizzle, with the ninth vectors after all the others.
struct LayoutOfB {
    static INLINE u32 offset(u32 warp, u32 index, u32 vector) {
        return vector == 8 ? B_RUNS * RUN + (8 * index + warp) * 8 : (8 * index + warp) * RUN + 8 * (vector ^ warp);
    }
};

struct alignas(1024) Stage {
    In b[B_RUNS * (RUN + 8)], a[TILE_M * A_PITCH];
};

union Shared {
    Stage stages[STAGES];
    f32 sums[TILE_N][TILE_M + 1];
};

INLINE void align_b(Stage& stage, u32 warp, u32 shift) {
    constexpr int COUNT = B_RUNS / 32;
    u32 lane = threadIdx.x % 32;
    auto at = [&](int i, u32 next) {
        return (u32*)(stage.b + LayoutOfB::offset(warp, 4 * i + lane / 8, lane % 8 + next));
    };
    Vec128 vectors[COUNT];
    UNROLL_FOR (int i = 0; i < COUNT; i++)
        vectors[i] = funnel_shift(load<4>(at(i, 0)), load<4>(at(i, 1)), shift * sizeof(In));
    warp_sync();
    UNROLL_FOR (int i = 0; i < COUNT; i++) store(at(i, 0), vectors[i]);
}

// The row of the tile that is row `row` of a warp's 16.
INLINE u32 row_in_tile(u32 warp, u32 row) { return A_K_MAJOR ? 8 * row + warp : 16 * warp + row; }

INLINE void multiply(const Params& p, const Tile<>& tile, Shared& shared, u32 warp, f32 (&acc)[ACCS]) {
    auto start = [&](const In* matrix, Operand of, const Loop& rows, u32 row) {
        return matrix + (i32)(p.origins[of] + p.batch.offset32(of, tile.batch) + rows.offset32(of, row) +
                              p.k.channel.offset32(of, tile.k_begin));
    };
    Loader<A_K_MAJOR, TILE_M, LayoutOfA> a(start(p.a, A, p.m.channel, tile.m),
                                           (A_K_MAJOR ? p.m : p.k).channel.strides[A],
                                           min_of<u32>(p.m.size - tile.m, TILE_M), warp);
    Loader<B_K_MAJOR, B_RUNS, LayoutOfB> b(start(p.b, B, p.n, tile.n), (B_K_MAJOR ? p.n : p.k.channel).strides[B],
                                           min_of<u32>(p.n.len.value - tile.n, TILE_N), warp);
    i32 k_loaded = tile.k_begin, steps = (tile.k_end - tile.k_begin + TILE_K - 1) / TILE_K;
    auto load_step = [&](Stage& to) {
        if (k_loaded < (i32)tile.k_end) b.load(to.b, p.k.size - k_loaded), a.load(to.a, p.k.size - k_loaded);
        cp_async_commit(), k_loaded += TILE_K;
    };

    // Where the lane's first two elements of A are, which are adjacent along K.
    u32 row = threadIdx.x % 32 / 4, k = threadIdx.x % 4 * 2, firsts[2];
    UNROLL_FOR (int e = 0; e < 2; e++) {
        firsts[e] = A_K_MAJOR ? (16 * warp + row) * A_PITCH + a.shift + k + e
                              : (warp / 4 * TILE_K + k + e) * A_PITCH + a.shift_of(k + e) + warp % 4 * 16 + row;
        firsts[e] = no_hoist(firsts[e]);
    }

    NO_UNROLL_FOR (int stage = 0; stage < STAGES - 1; stage++) load_step(shared.stages[stage]);
    NO_UNROLL_FOR (u32 at = 0, last = STAGES - 1; steps > 0; steps--, last = at, at = at + 1 < STAGES ? at + 1 : 0) {
        Stage& stage = shared.stages[at];
        cp_async_wait<STAGES - 2>();
        if (b.shift > 0) warp_sync(), align_b(stage, warp, b.shift);
        fence_proxy_async(), wgmma_wait_all();
        __syncthreads();
        load_step(shared.stages[last]);

        u32 words[TILE_K / 4];
        UNROLL_FOR (int i = 0; i < TILE_K / 4; i++) {
            const In* from = stage.a + (A_K_MAJOR ? i % 2 * 8 * A_PITCH + i / 2 * 8 : i / 2 * 8 * A_PITCH + i % 2 * 8);
            words[i] = pack_same_halves(load_bits(from + firsts[0]), load_bits(from + firsts[1]));
        }
        fence_operand(words), wgmma_fence();
        UNROLL_FOR (int i = 0; i < TILE_K / 16; i++) {
            constexpr u32 LEADING = B_K_MAJOR ? 0 : TILE_K * RUN * sizeof(In);
            wgmma_registers<LEADING>(acc, words + 4 * i, stage.b, 16 * i * (B_K_MAJOR ? 1 : RUN) * sizeof(In), true);
        }
        wgmma_commit();
    }
    wgmma_wait_all(), fence_operand(acc);
}

// Calls `visit(row, column, sum)` for the tile's outputs, with adjacent lanes along D's contiguous dimension.
template <class Visit>
INLINE void for_each_output(const Params& p, const Tile<>& tile, const Shared& shared, Visit visit) {
    u32 rows = min_of<u32>(p.m.size - tile.m, TILE_M), columns = min_of<u32>(p.n.len.value - tile.n, TILE_N);
#pragma unroll 4
    for (u32 index = threadIdx.x; index < (ROW_MAJOR ? rows * TILE_N : columns * TILE_M); index += THREADS) {
        u32 row = ROW_MAJOR ? index / TILE_N : index % TILE_M, column = ROW_MAJOR ? index % TILE_N : index / TILE_M;
        f32 sum = shared.sums[column][row];
        if (ROW_MAJOR ? column < columns : row < rows) visit(tile.m + row, tile.n + column, sum);
    }
}

INLINE void store_tile(const Params& p, const Tile<>& tile, const Shared& shared) {
    Epilogue out(p, tile.batch, tile.split);
    if (p.partials) {
        return for_each_output(p, tile, shared, [&](u32 m, u32 n, f32 sum) {
            out.partials[ROW_MAJOR ? m * (u32)p.n.len.value + n : n * (u32)p.m.size + m] = sum;
        });
    }
    auto offset = [&](Operand of, u32 m, u32 n) { return (i32)(p.m.channel.offset32(of, m) + p.n.offset32(of, n)); };
    auto store_with = [&](bool has_beta) {
        for_each_output(p, tile, shared, [&](u32 m, u32 n, f32 sum) {
            out.store_vector<1>(out.d + offset(D, m, n), {sum}, has_beta, offset(C, m, n), BIAS_ALONG_M ? m : n, 0);
        });
    };
    out.beta != 0 ? store_with(true) : store_with(false);
}

// The compiler would otherwise read a special register for each copy, to find where shared memory starts.
INLINE void* kept_in_register(void* shared) {
#ifdef __CUDA_ARCH__
    return __cvta_shared_to_generic(warp_shuffle(shared_address(shared), 0));
#else
    return shared;
#endif
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= SHARED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)kept_in_register(memory);
    // The shuffle tells the compiler that the number is the same in the whole warp.
    u32 warp = warp_shuffle(threadIdx.x / 32, 0), lane = threadIdx.x % 32;
    FOR_EACH_BLOCK (index, p.tiles) {
        Tile<> tile(p, index, TILE_M, TILE_N);
        f32 acc[ACCS] = {};
        multiply(p, tile, shared, warp, acc);
        __syncthreads();
        UNROLL_FOR (int e = 0; e < ACCS; e++)
            shared.sums[e / 4 * 8 + lane % 4 * 2 + e % 2][row_in_tile(warp, lane / 4 + e / 2 % 2 * 8)] = acc[e];
        __syncthreads();
        store_tile(p, tile, shared);
        __syncthreads();
    }
}
