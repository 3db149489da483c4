// What the two Hopper kernels share: the roles of the warpgroups, their pipeline, and the product of 32 of K.
//
// Two producer warpgroups take turns at loading a step's operands into a stage. Two consumers gather their rows of A
// from it into registers, and multiply by wgmma. Each hides the other's gathering.
#pragma once

#include "conv/direct/loader.h"
#include "tile/pipeline.h"
#include "tile/wgmma_gather.h"

constexpr int MAX_STAGES = 4, CONSUMER_THREADS = WARPS * WAVE;
// The compiler limits one wgmma to the 128 registers that each thread starts with.
constexpr int PARTS = TILE_N > 192 ? 2 : 1, ACCS = TILE_N / PARTS / 2;
constexpr int CONSUMER_REGISTERS = max_of(M_FRAGS * (TILE_N / 2 + 8) + 32, 136),
              PRODUCER_REGISTERS = 256 - CONSUMER_REGISTERS;
static_assert(!USES_WGMMA || (WARPS == 8 && LOADER_THREADS == 128 && THREADS == 512), "two warpgroups have each role");

typedef Pipeline<MAX_STAGES>::State State;

INLINE Pipeline<MAX_STAGES>& pipeline_in(u8* memory) { return *(Pipeline<MAX_STAGES>*)memory; }

INLINE void commit_stage(u8* memory, State state) {
    expect_async_copies(pipeline_in(memory).full[state.stage]);
    pipeline_in(memory).producer_commit(state);
}

INLINE void sync_consumers() { warpgroup_sync<CONSUMER_THREADS>(1); }

// Each K step of 16 has a vector of each fragment. `b_at(v)` points at its B.
template <int COUNT, bool MN_MAJOR, class BAt>
INLINE void multiply_fragments(Accumulators& acc, FragmentA (&a)[COUNT], BAt b_at, u32 k_bytes, u32 n_bytes) {
    auto flat = [&](int i) -> f32(&)[ACCS] { return (f32(&)[ACCS])acc[i / PARTS][i % PARTS * ACCS / MMA_ACCS]; };
    UNROLL_FOR (int i = 0; i < COUNT * PARTS; i++) fence_operand(flat(i));
    wgmma_fence();
    UNROLL_FOR (int v = 0; v < FRAGMENT_VECTORS; v++)
        UNROLL_FOR (int i = 0; i < COUNT * PARTS; i++) {
            const u8* b = (const u8*)b_at(v) + i % PARTS * (ACCS / 4) * n_bytes;
            wgmma_blocks<T, MN_MAJOR>(flat(i), a[i / PARTS].vectors[v].at, b, k_bytes, n_bytes);
        }
    wgmma_commit(), wgmma_wait_all();
    UNROLL_FOR (int i = 0; i < COUNT * PARTS; i++) fence_operand(flat(i));
}

template <int N>
struct Count {
    static constexpr int value = N;
};

// Calls `work` with the count of this warpgroup's 64-row blocks as a constant. A branch between two wgmmas would
// serialise them.
template <int MOST = M_FRAGS, class Work>
INLINE void with_block_count(const Params& p, Work work) {
    if ((MOST - 1) * WARPS + warp_shuffle(threadIdx.x / 128, 0) * 4 < (u32)p.fragments.value) work(Count<MOST>{});
    else if constexpr (MOST > 1) with_block_count<MOST - 1>(p, work);
}

// Takes the consumers through the item that starts at step `number`, and returns its last step. `count` is that of the
// stages so far.
template <class Steps, class Multiply>
INLINE const Step* multiply_item(const Params& p, u8* memory, Steps& steps, u32& number, u32& count,
                                 Multiply multiply) {
    const Step* step;
    for (u32 left = p.steps_per_split.value; left > 0; left--) {
        step = steps.at(p, number++, [] { sync_consumers(); });
        if (warp_shuffle(step->is_empty, 0)) continue;
        State state(count++, p.stages);
        pipeline_in(memory).consumer_wait(state);
        with_block_count(p, [&](auto blocks) { multiply(blocks, state.stage * p.stage_stride); });
        warp_sync();
        if (lane_id() == 0) pipeline_in(memory).consumer_release(state);
    }
    return step;
}

template <class Producer, class Consumer>
INLINE void run_roles(const Params& p, u8* memory, Producer producer, Consumer consumer) {
    pipeline_in(memory).init(LOADER_THREADS, WARPS);
    fill_tables(p, memory);
    fence_proxy_async();
    __syncthreads();
    u32 warpgroup = warp_shuffle(threadIdx.x / 128, 0);  // Tells the compiler that it is warp-uniform.
    if (warpgroup >= 2) {
        setmaxnreg_dec<PRODUCER_REGISTERS>();
        producer(warpgroup - 2);
    } else {
        setmaxnreg_inc<CONSUMER_REGISTERS>();
        consumer();
    }
}
