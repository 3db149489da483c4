// A consumer warpgroup's wgmma: the dot products of its 64 rows with a tile of columns, and the tile's weighted sums.
#pragma once

#include "attention/hopper/lazy_softmax.h"
#include "attention/results.h"

constexpr int PRODUCTS = PARTS == 3 ? PART_PRODUCTS : 1;

// The ptxas of CUDA 12.0 serialises wgmma in a loop that does not wait for them.
#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ == 12
constexpr bool CAN_LOOP = false;
#else
constexpr bool CAN_LOOP = true;
#endif

// A tile's weights as wgmma's A: four words for each 16 columns.
struct PackedWeights {
    u32 words[PARTS][SCORES / 2];

    INLINE void pack(const f32 (&weights)[SCORES]) {
        UNROLL_FOR (int word = 0; word < SCORES / 2; word++) {
            Bf16x3 split;
            if (PARTS == 3) split.split(0, weights[2 * word], weights[2 * word + 1]);
            else split.parts[0][0] = pack_pair<Half>(weights[2 * word], weights[2 * word + 1]);
            UNROLL_FOR (int part = 0; part < PARTS; part++) words[part][word] = split.parts[part][0];
        }
    }

    INLINE void fence() {
        UNROLL_FOR (int part = 0; part < PARTS; part++) fence_operand(words[part]);
    }
};

class Products {
    Shared& shared;
    const u32 first_row = warpgroup() * 64, zero;
    PackedWeights packed[2], next;  // With LAZY, `next` may be packed while wgmma still reads the last tile's.
    LazySoftmax lazy;

    // A lone stage must seem to change with the step, or its descriptors are hoisted out of the loop and spill.
    template <int STAGE_COUNT>
    INLINE u32 stage_of(u32 count, u32 step) const {
        return STAGE_COUNT == 1 ? step & zero : count % STAGE_COUNT;
    }

    template <int STAGE_COUNT>
    static INLINE void release(Pipeline<STAGE_COUNT>& pipeline, u32 step) {
        warp_sync();
        if (threadIdx.x % 32 == 0) pipeline.consumer_release(step);
    }

    // Tensor cores round toward zero, so the small products of f32 come first. Each launch has them in the same order.
    template <int WHICH>
    INLINE void multiply_rows(const Cursor& at, f32 (&acc)[SCORES]) {
        auto& rows = shared.rows<WHICH>()[stage_of<ROW_STAGES>(at.item, at.step)];
        auto& columns = shared.columns<WHICH>()[stage_of<STAGES>(at.step, at.step)];
        // Unrolled, the products share descriptors, and the compiler would spill those of a large head.
        constexpr int UNROLLED = SIZE_OF<WHICH> > 64 && CAN_LOOP ? 1 : PRODUCTS;
#pragma unroll UNROLLED
        for (int n = 0; n < PRODUCTS; n++) {
            int of_rows = PARTS == 1 ? 0 : KEY_ROWS ? part_of_b(n) : part_of_a(n);
            int of_columns = PARTS == 1 ? 0 : KEY_ROWS ? part_of_a(n) : part_of_b(n);
            const Half *a = rows[of_rows].blocks[0][first_row], *b = columns[of_columns].blocks[0][0];
            UNROLL_FOR (int k = 0; k < SIZE_OF<WHICH>; k += 16)
                wgmma_tiles(acc, a, rows[0].offset(0, k), b, columns[0].offset(0, k), k > 0 || n > 0);
        }
    }

    // Into `acc`, the result's columns from `first` on.
    template <int WHICH, int COUNT>
    INLINE void multiply_weights(u32 step, f32 (&acc)[COUNT], int first) {
        constexpr u32 BLOCK_BYTES = SwizzledTile<Half, COLUMNS, 64>::BLOCK_BYTES;
        auto& columns = shared.columns<WHICH>()[stage_of<STAGES>(step, step)];
        UNROLL_FOR (int n = 0; n < PRODUCTS; n++) {
            UNROLL_FOR (int k = 0; k < COLUMNS; k += 16) {
                u32 offset = (PARTS == 1 ? 0 : part_of_b(n)) * sizeof columns[0] + columns[0].offset(k, first);
                const u32* a = packed[WHICH].words[PARTS == 1 ? 0 : part_of_a(n)] + k / 4;
                wgmma_registers<BLOCK_BYTES>(acc, a, columns[0].blocks[0][0], offset, PARTS == 1 || n + k > 0);
            }
        }
    }

    template <int WHICH>
    INLINE void await_operand(u32 step, bool hides, Results& results) {
        auto& stages = shared.stages<WHICH>();
        if (hides && warp_any(stages.has_removed[step % STAGES])) {
            auto weighs = [&](int n) { return packed[WHICH].words[0][n / 2] >> n % 2 * 16 & 0x7fff; };
            stages.removed[step % STAGES].poison(results.of<WHICH>(), weighs);
        }
        packed[WHICH].fence(), fence_operand(results.of<WHICH>());
    }

    // Each tile of f32 has accumulators of its own, a few columns at a time, which are then added to the nearest.
    template <int WHICH, int FIRST = 0>
    INLINE void add_rounded(u32 step, Results& results) {
        constexpr int WIDTH = min_of(SIZE_OF<WHICH> - FIRST, ACCS + SCORES * (BACKWARD ? 3 : 2) > 128 ? 64 : 128);
        f32 part[WIDTH / 2];
        wgmma_fence(), multiply_weights<WHICH>(step, part, FIRST), wgmma_commit(), wgmma_wait_all();
        fence_operand(part);
        UNROLL_FOR (int n = 0; n < WIDTH / 2; n++) results.of<WHICH>()[FIRST / 2 + n] += part[n];
        if constexpr (FIRST + WIDTH < SIZE_OF<WHICH>) add_rounded<WHICH, FIRST + WIDTH>(step, results);
    }

public:
    // The dot products of operands 0 and 1, and then their weights.
    f32 s[SCORES], dp[SCORES];
    bool needs_correction = true;

    INLINE Products(const Params& p, Shared& shared) : shared(shared), zero(p.zero) {}

    INLINE void await_tile(const Cursor& at) {
        if (at.is_first) shared.row_pipeline.consumer_wait(at.item);
        shared.stages<LEADING>().pipeline.consumer_wait(at.step);
        if (WEIGHS_0 && STAGES > 1) shared.stages_0.pipeline.consumer_wait(at.step);
    }

    INLINE void start_dots(const Cursor& at) {
        wgmma_fence();
        if constexpr (WEIGHS_0) multiply_rows<1>(at, dp);
        // With one stage, operand 0 arrives meanwhile.
        if (WEIGHS_0 && STAGES == 1) wgmma_commit(), shared.stages_0.pipeline.consumer_wait(at.step), wgmma_fence();
        multiply_rows<0>(at, s);
        wgmma_commit();
    }

    // Once the dot products are done.
    INLINE void weigh(const Params& p, const Cursor& at, Weights& weights) {
        fence_operand(s);
        if (WEIGHS_0) fence_operand(dp);
        if (at.work.is_last(p.attention)) release(shared.row_pipeline, at.item);
        if (!BACKWARD) release(shared.stages_0.pipeline, at.step);
        if (!WEIGHS_1) release(shared.stages_1.pipeline, at.step);
        PackedWeights& to = WEIGHS_AHEAD ? next : packed[1];
        if constexpr (LAZY) needs_correction = lazy.weigh(p.attention, at, weights, s, to.words[0]), to.fence();
        else weights.weigh(p.attention, at.work, shared.terms[at.step % STAGES], s, dp);
        if (BACKWARD && !WEIGHS_0) release(shared.stages_0.pipeline, at.step);
        // Waiting for operand 1 here also keeps ptxas from moving a later wait for wgmma ahead of the exponentials.
        if (!WEIGHS_0 && !LAZY) fence_operand(s);
        if (!WEIGHS_0) shared.stages_1.pipeline.consumer_wait(at.step);
    }

    INLINE void pack() {
        // ptxas would elide a plain copy, and then serialise the wgmma whose registers `next` overwrites.
        UNROLL_FOR (int word = 0; word < SCORES / 2 && LAZY && WEIGHS_AHEAD; word++)
            packed[1].words[0][word] = next.words[0][word] + zero;
        if (WEIGHS_1 && !LAZY) packed[1].pack(s);
        if (WEIGHS_0) packed[0].pack(dp);
    }

    INLINE void start_sums(u32 step, bool hides, Results& results) {
        if constexpr (WEIGHS_1) await_operand<1>(step, hides, results);
        if constexpr (WEIGHS_0) await_operand<0>(step, hides, results);
        wgmma_fence();
        if constexpr (WEIGHS_1) multiply_weights<1>(step, results.of<1>(), 0);
        if constexpr (WEIGHS_0) multiply_weights<0>(step, results.of<0>(), 0);
        wgmma_commit();
    }

    INLINE void finish_sums(u32 step, Results& results) {
        wgmma_wait_all();
        if constexpr (WEIGHS_1) fence_operand(results.of<1>()), release(shared.stages_1.pipeline, step);
        if constexpr (WEIGHS_0) fence_operand(results.of<0>()), release(shared.stages_0.pipeline, step);
    }

    // For f32, in place of the three above.
    template <int WHICH>
    INLINE void add_parts(u32 step, bool hides, Results& results) {
        packed[WHICH].pack(WHICH ? s : dp);
        await_operand<WHICH>(step, hides, results);
        add_rounded<WHICH>(step, results);
        release(shared.stages<WHICH>().pipeline, step);
    }
};
