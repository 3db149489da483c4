// Any contraction of f32, f16 or bf16 on Hopper's tensor cores: a persistent, warp-specialised kernel.
//
// A step is 128 bytes of K. The producer warpgroup fills a pipeline stage with the step's B and a table of its offsets
// in A. Each consumer warpgroup loads 64 rows of A into registers, one step ahead, and multiplies.
// f32 runs as bf16x3 and is tensor-core-bound. f16 and bf16 are bound by the loads of A.

#include "contraction/wgmma/multiply.h"
#include "tile/pipeline.h"
#ifdef USES_PATCH_LOADER
#include "contraction/wgmma/patch.h"
#else
#include "contraction/wgmma/gather.h"
#endif

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
constexpr int BLOCKS = 1, STAGES = 4, PRODUCER_REGISTERS = 120, CONSUMER_REGISTERS = 192;
constexpr int FIXED_BYTES = 69 << 10;  // The shared memory before the patches.
constexpr bool B_IS_PACKED = false;    // By pack_b.hip.
#endif

struct Shared {
    Stage stages[STAGES];
    i32 b_offsets[2][TILE_K];
    Pipeline<STAGES> pipeline;
    Patches patches;
};

// One thread copies stages that are packed already.
INLINE void copying_producer(const Params& p, Shared& shared) {
    u32 step = 0;
    for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
        Tile<> tile(p, index, TILE_M, TILE_N);
        // With patches, all the taps of one step's channels come before the next channels.
        u32 taps = A_PATCHES ? p.taps : 1, k = tile.k_begin, end = A_PATCHES ? p.k.channel.len.value : tile.k_end;
        do {
            for (u32 tap = 0; tap < taps; tap++, step++) {
                Stage* from = packed_stage(p, tile, k + tap * end);
                shared.pipeline.producer_acquire(step);
                shared.pipeline.producer_copy(step, &shared.stages[step % STAGES], from, sizeof(Stage));
            }
        } while ((k += TILE_K) < end);
    }
}

INLINE void packing_producer(const Params& p, Shared& shared, u32 thread) {
    // The bf16x3 split takes about as long as a load, so where registers allow it overlaps the next step's load.
    constexpr u32 LAG = BF16X3 && TILE_N <= 64;
    u32 index = blockIdx.x;
    Tile<> tile(p, index, TILE_M, TILE_N);
    u32 k = tile.k_begin;
    LoaderB loading(thread);
    KEntry loading_entry, next_entry;
    if (thread < TILE_K) next_entry = locate_k(p, tile, k + thread, shared.b_offsets[0][thread]);
    for (u32 i = 0, has_loaded = false; index < p.tiles || (LAG && has_loaded); i++) {
        LoaderB loaded = loading;
        KEntry loaded_entry = loading_entry;
        if (!BF16X3 || i <= LAG) warpgroup_sync(1);  // Orders `b_offsets`. For f32, `store_to` has a barrier.
        has_loaded = index < p.tiles;
        if (has_loaded) loading.load_step(p, tile, k, shared.b_offsets[i % 2]);

        // The next step's offsets are computed while this one's loads are in flight.
        k += TILE_K;
        if (k >= tile.k_end) {
            index += gridDim.x;
            tile = Tile<>(p, index, TILE_M, TILE_N);
            k = tile.k_begin;
        }
        loading_entry = next_entry;
        if (thread < TILE_K) next_entry = locate_k(p, tile, k + thread, shared.b_offsets[(i + 1) % 2][thread]);
        if (i < LAG) continue;

        u32 step = i - LAG;
        shared.pipeline.producer_acquire(step);
        if (thread < TILE_K) shared.stages[step % STAGES].k_table[thread] = LAG ? loaded_entry : loading_entry;
        (LAG ? loaded : loading).store_to(shared.stages[step % STAGES]);
        fence_proxy_async();
        shared.pipeline.producer_commit(step);
    }
}

// The epilogue of one thread's 2 x COLS accumulators, straight from registers. An access covers VEC_M x VEC_N of them.
struct ThreadOutput {
    static constexpr int COLS = ACCS / 2, VEC_M = D_ROW_PAIRS ? 2 : 1, VEC_N = D_VECTORS ? N_RUN : 1;
    static constexpr int WIDTH = VEC_M * VEC_N;
    u32 tile_m, first_n;

    // The accumulator for element `e` of the access at the thread's row `r` and column `j`.
    static INLINE constexpr int index(int r, int j, int e) {
        return (j + e % VEC_N) / 2 * 4 + (r + e / VEC_N) * 2 + (j + e % VEC_N) % 2;
    }

    // How far the thread's column `j` lies after `first_n`, and the limit on that in row `m`.
    static INLINE constexpr i32 col(int j) { return column_of(j / 2 * 8 + j % 2); }
    INLINE i32 cols(const Params& p, u32 m) const { return m < (u32)p.m.size ? (u32)p.n.len.value - first_n : 0; }

    // Gives `update` each accumulator with its element of a matrix that is stored like C or D. A load could not start
    // before an earlier store, so all of it is read before any of D is written.
    template <class Update>
    INLINE void combine(const Params& p, const Out* matrix, Operand like, f32 (&acc)[ACCS], Update update) const {
        i64 stride = VEC_N > 1 ? 1 : p.n.strides[like];
        UNROLL_FOR (int r = 0; r < 2; r += VEC_M) {
            u32 m = tile_m + thread_row(r);
            const Out* from = matrix + p.m.locate(m).offset[like] + first_n * stride;
            Vector<Out, WIDTH> c[COLS / VEC_N];
            UNROLL_FOR (int j = 0; j < COLS; j += VEC_N)
                c[j / VEC_N] = load_or_zero<WIDTH>(from + col(j) * stride, col(j) < cols(p, m));
            UNROLL_FOR (int j = 0; j < COLS; j += VEC_N)
                UNROLL_FOR (int e = 0; e < WIDTH; e++) update(acc[index(r, j, e)], c[j / VEC_N].at[e]);
        }
    }

    INLINE void apply(const Params& p, const Epilogue& out, f32 (&acc)[ACCS]) const {
        UNROLL_FOR (int e = 0; e < ACCS; e++) acc[e] *= out.alpha;
        if (out.beta != 0) combine(p, out.c, C, acc, [&](f32& sum, Out c) { sum += out.beta * widen(c); });
        UNROLL_FOR (int j = 0; j < COLS && HAS_BIAS; j++) {
            UNROLL_FOR (int r = 0; r < 2; r++) {
                acc[index(r, j, 0)] += out.load_bias(BIAS_ALONG_M ? clamp_index<u32>(tile_m + thread_row(r), p.m.size)
                                                                  : clamp_index<u32>(first_n + col(j), p.n.len.value));
            }
        }
        if (WRITES_AUX) store_to(p, out, acc, out.aux_of(out.d));
        if (READS_AUX) combine(p, out.aux_of(out.d), D, acc, [&](f32& dy, Out x) { dy = out.gradient(dy, x); });
        UNROLL_FOR (int e = 0; e < ACCS && !READS_AUX; e++) acc[e] = out.activation(acc[e]);
    }

    INLINE void store_to(const Params& p, const Epilogue& out, const f32 (&acc)[ACCS], Out* matrix) const {
        i64 stride = VEC_N > 1 ? 1 : !SPLIT_K ? p.n.strides[D] : p.row_major ? 1 : p.m.size;
        UNROLL_FOR (int r = 0; r < 2; r += VEC_M) {
            u32 m = tile_m + thread_row(r);
            Stored* to = SPLIT_K ? (Stored*)out.partials + (p.row_major ? m * p.n.len.value : m)
                                 : (Stored*)matrix + p.m.locate(m).offset[D];
            to += first_n * stride;
            UNROLL_FOR (int j = 0; j < COLS; j += VEC_N) {
                Vector<Stored, WIDTH> values;
                UNROLL_FOR (int e = 0; e < WIDTH; e++) values.at[e] = convert<Stored>(acc[index(r, j, e)]);
                if (col(j) < cols(p, m)) store(to + col(j) * stride, values);
            }
        }
    }
};

INLINE void consumer(const Params& p, Shared& shared) {
    LoaderA a;
    u32 step = 0, tile_steps;
    auto begin_tile = [&](u32 index) {
        Tile<> tile(p, index, TILE_M, TILE_N);
        u32 k = A_PATCHES ? p.k.size : tile.k_end - tile.k_begin;
        tile_steps = max_of((k + TILE_K - 1) / TILE_K, 1u);
        a.begin_tile(p, tile);
    };
    auto load_step = [&](u32 step) {
        shared.pipeline.consumer_wait(step);
        a.load_step(p, shared.patches, shared.stages[step % STAGES].k_table);
    };
    begin_tile(blockIdx.x);
    load_step(0);

    for (u32 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
        f32 acc[ACCS] = {};
        for (u32 left = tile_steps; left > 0; left--, step++) {
            auto prefetch = [&] {
                bool has_next = left > 1 || index + gridDim.x < p.tiles;
                if (left == 1 && has_next) begin_tile(index + gridDim.x);
                if (has_next) load_step(step + 1);
            };
            auto columns = [&] { return (u32)p.n.len.value - Tile<>(p, index, TILE_M, TILE_N).n; };
            if constexpr (BF16X3) multiply_bf16x3(acc, a, shared.stages[step % STAGES], prefetch, columns);
            else multiply_halves(acc, a, shared.stages[step % STAGES], prefetch);
            shared.pipeline.consumer_release(step);
        }

        Tile<> tile(p, index, TILE_M, TILE_N);
        Epilogue out(p, tile.batch, tile.split);
        ThreadOutput output{tile.m, tile.n + column_of(threadIdx.x % 4 * 2)};
        if (!SPLIT_K) output.apply(p, out, acc);
        output.store_to(p, out, acc, out.d);
    }
}

RESIDENT_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    static_assert(sizeof(Shared) <= FIXED_BYTES, "the launch gives enough shared memory");
    Shared& shared = *(Shared*)memory;
    shared.pipeline.init(B_IS_PACKED ? 1 : 128, 128 * CONSUMERS);
    shared.patches.init();
    fence_proxy_async();
    __syncthreads();
    if (threadIdx.x >= 128 * CONSUMERS) {
#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0
        // This ptxas refuses a decrease that changes nothing (C7406).
        if constexpr (PRODUCER_REGISTERS != CONSUMER_REGISTERS)
#endif
            setmaxnreg_dec<PRODUCER_REGISTERS>();
        u32 thread = threadIdx.x - 128 * CONSUMERS;
        if (!B_IS_PACKED) packing_producer(p, shared, thread);
        if (B_IS_PACKED && thread == 0) copying_producer(p, shared);
        if (thread >= 32) shared.patches.produce(p, thread - 32);
    } else {
        setmaxnreg_inc<CONSUMER_REGISTERS>();
        consumer(p, shared);
    }
}
