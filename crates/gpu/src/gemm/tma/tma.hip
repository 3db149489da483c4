// A half-typed matmul with its whole epilogue, on Hopper: a persistent, warp-specialised kernel. Tensor-core-bound.
//
// One thread loads A and B by TMA, 64 of K a stage, in boxes of 64 x 64. The blocks of a cluster take adjacent columns
// and share the loads of A. A consumer warpgroup accumulates TILE_M rows of FRAGS x 64 columns, as the transpose, so
// that each warp has whole runs of D's rows. With PING_PONG the two consumers take turns at tiles of their own, and
// one's epilogue hides behind the other's products. Otherwise they share a tile. A half-typed D with a plain epilogue
// leaves by box_store.h, and any other by vector_store.h.

#include "tile/pipeline.h"
#ifdef USES_BOX_STORE
#include "gemm/tma/box_store.h"
#else
#include "gemm/tma/vector_store.h"
#endif

struct Stage {
    In a[TILE_M / BOX][BOX * BOX], b[TILE_N / BOX][BOX * BOX];
};

struct Shared {
    Stage stages[STAGES];
    OutputMemory output;
    Pipeline<STAGES> pipeline;
    Mbarrier turns[CONSUMERS];
};

template <int BLOCKS, bool MN_MAJOR>
INLINE void load_box(In* to, const TensorMap& map, u32 mn, u32 k, u32 entry, Mbarrier& full) {
    tma_load<BLOCKS>(to, map, MN_MAJOR ? mn : k, MN_MAJOR ? k : mn, entry, full);
}

INLINE void producer(const Params& p, Shared& shared) {
    u32 step = 0;
    for (u32 index = blockIdx.x / CLUSTER; index < p.tiles; index += gridDim.x / CLUSTER) {
        Tile tile(p, index);
        NO_UNROLL_FOR (u32 k = 0; k < p.steps * BOX; k += BOX, step++) {
            Stage& stage = shared.stages[step % STAGES];
            Mbarrier& full = shared.pipeline.full[step % STAGES];
            shared.pipeline.producer_acquire(step);
            UNROLL_FOR (int i = 0; i < TILE_M / BOX; i++) {
                if ((i + step) % CLUSTER != blockIdx.x % CLUSTER) continue;
                load_box<CLUSTER, A_M_MAJOR>(stage.a[i], p.a, tile.m + i * BOX, k, tile.entry * p.is_batched[A], full);
            }
            UNROLL_FOR (int j = 0; j < TILE_N / BOX; j++)
                load_box<1, B_N_MAJOR>(stage.b[j], p.b, tile.n + j * BOX, k, tile.entry * p.is_batched[B], full);
            arrive_expecting(full, sizeof(Stage));
        }
    }
    // The block must live until the others' consumers have last arrived at its barriers.
    for (int left = STAGES; CLUSTER > 1 && left > 0; left--) shared.pipeline.producer_acquire(step++);
}

// `first_box` is the warpgroup's in B.
INLINE void multiply(const Params& p, Shared& shared, Accumulators& acc, u32 step, u32 first_box, Mbarrier& next_turn) {
    auto release = [&](u32 step) {
        warp_sync();
        Mbarrier& empty = shared.pipeline.empty[step % STAGES];
        if (threadIdx.x % 32 < CLUSTER) CLUSTER > 1 ? arrive_in_block(empty, threadIdx.x % 32) : empty.arrive();
    };
    NO_UNROLL_FOR (u32 done = 0; done < p.steps; done++, step++) {
        const Stage& stage = shared.stages[step % STAGES];
        shared.pipeline.consumer_wait(step);
        UNROLL_FOR (int j = 0; j < FRAGS; j++) fence_operand(acc[j]);
        wgmma_fence();
        UNROLL_FOR (int k = 0; k < 4; k++)
            UNROLL_FOR (int j = 0; j < FRAGS; j++)
                wgmma_ss_swizzled<B_N_MAJOR, A_M_MAJOR>(acc[j], stage.b[first_box + j], stage.a[0], k);
        wgmma_commit();
        wgmma_wait_all_but_last();
        if (done > 0) release(step - 1);
    }
    if (PING_PONG) next_turn.arrive();
    wgmma_wait_all();
    UNROLL_FOR (int j = 0; j < FRAGS; j++) fence_operand(acc[j]);
    release(step - 1);
}

INLINE void consumer(const Params& p, Shared& shared, u32 own) {
    constexpr u32 STRIDE = PING_PONG ? CONSUMERS : 1;
    Output out(p, shared.output);
    u32 first_box = PING_PONG ? 0 : own * FRAGS, clusters = gridDim.x / CLUSTER;
    for (u32 count = PING_PONG ? own : 0, index; (index = blockIdx.x / CLUSTER + count * clusters) < p.tiles;
         count += STRIDE) {
        Tile tile(p, index);
        u32 n = tile.n + first_box * BOX + threadIdx.x / 32 % 4 * 16;
        out.begin_tile(p, tile, n);
        Accumulators acc = {};
        // The first consumer's first turn is phase -1, which is complete from the start.
        if (PING_PONG) shared.turns[own].wait(count / CONSUMERS + own - 1);
        multiply(p, shared, acc, count * p.steps, first_box, shared.turns[1 - own]);
        out.store_tile(p, acc, tile, n);
    }
    out.finish();
}

TMA_KERNEL(p, CLUSTER) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= SHARED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    shared.pipeline.init(1, 4 * CLUSTER * (PING_PONG ? 1 : CONSUMERS));
    shared.output.init();
    if (threadIdx.x < CONSUMERS) shared.turns[threadIdx.x].init(128);
    if (threadIdx.x == 128 * CONSUMERS) prefetch_tensor_map(p.a), prefetch_tensor_map(p.b);
    fence_proxy_async();
    __syncthreads();
    if (CLUSTER > 1) cluster_sync();
    griddep_wait();
    griddep_launch_dependents();
    if (threadIdx.x >= 128 * CONSUMERS) {
        setmaxnreg_dec<24>();
        if (threadIdx.x == 128 * CONSUMERS) producer(p, shared);
    } else {
        setmaxnreg_inc<240>();
        // The shuffle tells the compiler that the number is the same in the whole warp.
        consumer(p, shared, warp_shuffle(threadIdx.x / 128, 0));
    }
}
