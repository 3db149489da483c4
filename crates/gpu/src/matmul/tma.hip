// A half-typed matmul with its whole epilogue, on Hopper: a persistent, warp-specialised kernel. Tensor-core-bound.
//
// One thread loads A and B by TMA, 64 of K a stage, in boxes of 64 x 64. The blocks of a cluster take adjacent columns
// and share the loads of A. A consumer warpgroup accumulates TILE_M rows of FRAGS x 64 columns, as the transpose, so
// that each warp has whole runs of D's rows. With PING_PONG the two consumers take turns at tiles of their own, and
// one's epilogue hides behind the other's products. Otherwise they share a tile.

#include "matmul/epilogue.h"
#include "tile/pipeline.h"
#include "tile/tma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
typedef f16 In;
constexpr int THREADS = 384, TILE_M = 192, FRAGS = 2, STAGES = 5, CLUSTER = 2, SHARED_BYTES = 219 << 10;
constexpr bool PING_PONG = true, A_M_MAJOR = false, B_N_MAJOR = false;
#endif

struct Params {
    TensorMap a, b;
    EpilogueParams epilogue;
    Divisor m_tiles, n_tiles;  // Of a cluster.
    u32 tiles, steps;
    u32 a_is_batched, b_is_batched;
};

constexpr int BOX = 64, CONSUMERS = 2, TILE_N = BOX * FRAGS * (PING_PONG ? 1 : CONSUMERS), ACCS = TILE_M / 2;
static_assert(WIDTH == 8, "eight lanes store a box's rows");

// A warp passes 8 columns of 64 rows at a time through shared memory. The second half of each vector lies apart from
// the first, and columns are padded, to avoid bank conflicts.
constexpr int HALF_PITCH = 36, COLUMN_PITCH = 2 * HALF_PITCH;

struct Stage {
    In a[TILE_M / BOX][BOX * BOX], b[TILE_N / BOX][BOX * BOX];
};

struct Shared {
    Stage stages[STAGES];
    f32 staging[4 * CONSUMERS][8 * COLUMN_PITCH];
    Pipeline<STAGES> pipeline;
    Mbarrier turns[CONSUMERS];
};

// Tiles go through all of M for a band of about 2048 columns, so that those in flight share their operands in L2.
struct Tile {
    u32 m, n, entry;

    INLINE Tile(const Params& p, u32 index) {
        constexpr u32 BAND = 2048 / (CLUSTER * TILE_N);
        entry = index;
        u32 inner = p.m_tiles.divmod(entry), outer = p.n_tiles.divmod(entry), first = outer / BAND * BAND;
        u32 width = min_of<u32>(p.n_tiles.value - first, BAND), place = (outer - first) * (u32)p.m_tiles.value + inner;
        m = place / width * TILE_M;
        n = ((first + place % width) * CLUSTER + blockIdx.x % CLUSTER) * TILE_N;
    }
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
                load_box<CLUSTER, A_M_MAJOR>(stage.a[i], p.a, tile.m + i * BOX, k, tile.entry * p.a_is_batched, full);
            }
            UNROLL_FOR (int j = 0; j < TILE_N / BOX; j++)
                load_box<1, B_N_MAJOR>(stage.b[j], p.b, tile.n + j * BOX, k, tile.entry * p.b_is_batched, full);
            arrive_expecting(full, sizeof(Stage));
        }
    }
    // The block must live until the others' consumers have last arrived at its barriers.
    for (int left = STAGES; CLUSTER > 1 && left > 0; left--) shared.pipeline.producer_acquire(step++);
}

typedef f32 Accumulators[FRAGS][ACCS];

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

// The warp's columns start at `n`, and are 16 of every 64.
INLINE void prefetch_inputs(const Params& p, const Tile& tile, u32 n) {
    u32 lane = threadIdx.x % 32, column = n + lane / 16 * BOX + lane % 16;
    if (lane / 16 >= FRAGS || column >= p.epilogue.columns) return;
    NO_UNROLL_FOR (u32 row = tile.m; row < min_of<u32>(tile.m + TILE_M, p.epilogue.rows); row += BOX) {
        if (HAS_C) prefetch_l2(p.epilogue.c.at(tile.entry, row, column));
        if (READS_AUX) prefetch_l2(p.epilogue.aux.at(tile.entry, row, column));
    }
}

INLINE void store_tile(const Params& p, MatmulEpilogue& out, f32* staging, const Accumulators& acc, const Tile& tile,
                       u32 n) {
    constexpr u32 PER_BOX = 4 * FRAGS, COUNT = TILE_M / BOX * PER_BOX;
    u32 lane = no_hoist(threadIdx.x % 32);
    auto row = [&](u32 i) { return tile.m + i / PER_BOX * BOX + lane % 8 * WIDTH; };
    auto column = [&](u32 i) { return n + i / 4 % FRAGS * BOX + i % 4 * 4 + lane / 8; };
    auto exists = [&](u32 i) { return row(i) < (u32)p.epilogue.rows && column(i) < (u32)p.epilogue.columns; };
    auto load_inputs = [&](u32 i) { return out.load_inputs(tile.entry, row(i), column(i), i < COUNT && exists(i)); };
    auto load_rows = [&](u32 i) { return out.load_rows(min_of<u32>(row(i), p.epilogue.rows - WIDTH)); };

    MatmulEpilogue::Inputs inputs[2] = {load_inputs(0), load_inputs(1)};
    MatmulEpilogue::Rows rows, next_rows = load_rows(0);
    UNROLL_FOR (u32 i = 0; i < COUNT; i += 2) {
        if (i % PER_BOX == 0) rows = next_rows;
        if (i % PER_BOX == 0 && i + PER_BOX < COUNT) next_rows = load_rows(i + PER_BOX);
        warp_sync();
        f32* to = staging + lane / 4 * COLUMN_PITCH + lane / 2 % 2 * HALF_PITCH + lane % 2 * 2;
        const f32* own = acc[i / 4 % FRAGS] + i / PER_BOX * 32 + i % 4;
        UNROLL_FOR (int j = 0; j < 8; j++) store_shared(to + 4 * j, own[4 * j], own[4 * j + 1]);
        warp_sync();
        UNROLL_FOR (int half = 0; half < 2; half++) {
            const f32* from = staging + (4 * half + lane / 8) * COLUMN_PITCH + lane % 8 * 4;
            auto values = bit_cast<Values>(Vector<Vector<f32, 4>, 2>{load<4>(from), load<4>(from + HALF_PITCH)});
            if (exists(i + half)) out.apply(values, rows, inputs[half], tile.entry, row(i), column(i + half));
            inputs[half] = load_inputs(i + 2 + half);
        }
    }
}

INLINE void consumer(const Params& p, Shared& shared, u32 own) {
    constexpr u32 STRIDE = PING_PONG ? CONSUMERS : 1;
    MatmulEpilogue out(p.epilogue);
    u32 first_box = PING_PONG ? 0 : own * FRAGS, clusters = gridDim.x / CLUSTER;
    for (u32 count = PING_PONG ? own : 0, index; (index = blockIdx.x / CLUSTER + count * clusters) < p.tiles;
         count += STRIDE) {
        Tile tile(p, index);
        u32 n = tile.n + first_box * BOX + threadIdx.x / 32 % 4 * 16;
        if (HAS_C || READS_AUX) prefetch_inputs(p, tile, n);
        Accumulators acc = {};
        // The first consumer's first turn is phase -1, which is complete from the start.
        if (PING_PONG) shared.turns[own].wait(count / CONSUMERS + own - 1);
        multiply(p, shared, acc, count * p.steps, first_box, shared.turns[1 - own]);
        store_tile(p, out, shared.staging[threadIdx.x / 32], acc, tile, n);
    }
    out.finish();
}

TMA_KERNEL(p, CLUSTER) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= SHARED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    shared.pipeline.init(1, 4 * CLUSTER * (PING_PONG ? 1 : CONSUMERS));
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
