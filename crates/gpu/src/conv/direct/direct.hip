// Forward convolution and dgrad of f32, f16 or bf16 in any layout and geometry, on warp-level tensor cores.
//
// A tile is a box of up to TILE_M pixels by TILE_N columns. For each box of taps and run of channels, a block loads the
// patch of the input and the packed weights, and a tap then only moves a fragment's addresses. Nothing is
// double-buffered: the blocks on an SM hide each other's loads. Sizes are all parameters, so one kernel serves a layer
// at any size. Bound by memory on narrow layers, by shared memory where they have many taps, and otherwise by the
// tensor cores.

#include "conv/direct/loader.h"
#include "conv/direct/store.h"

// Returns whether this thread has copied an f32 that bf16x3 cannot take.
INLINE bool finish_weights(const Params& p, const u8* memory) {
    cp_async_wait_all();
    f32 largest = 0;
    for (u32 at = threadIdx.x * 16; BF16X3 && at < p.stage_bytes; at += THREADS * 16)
        if (at >= p.header_bytes) largest = max_magnitude(largest, *(const Vec128*)(memory + p.weights + at));
    return largest >= BF16X3_LIMIT;
}

INLINE void multiply(const Params& p, const u8* memory, Accumulators& acc, bool needs_fallback) {
    u32 first_row = 16 * own_fragment(0);
    if (first_row >= (u32)p.rows.size) return;
    const u32* slots = (const u32*)(memory + p.weights) + FIRST_SLOT;
    const u32* end = slots + 4 * slots[-FIRST_SLOT];
    const Vec128* weights = (const Vec128*)(memory + p.weights + p.header_bytes);
    auto row_at = [&](u32 row) { return row_slot(p, memory, first_row + row); };
    if (BF16X3 && needs_fallback) {
        for (; slots < end; slots += 4, weights += 4 * TILE_N) {
            fma_fragments<T, PER_VECTOR>(
                acc, M_FRAGS, [&](u32 row, u32 v) { return memory + min_of(row_at(row) + slots[v], p.zero); },
                [&](u32 column, u32 v) { return weights + v * TILE_N + column % TILE_N; });
        }
        return;
    }
    u32 rows[M_FRAGS];
    UNROLL_FOR (int i = 0; i < M_FRAGS; i++) rows[i] = row_at(16 * i + FragmentA::own_row());
    weights += FragmentB::own_vector(0) * TILE_N + FragmentB::own_row() % TILE_N;
    auto next = load<FRAGMENT_VECTORS>(slots + FragmentA::own_vector(0));
#pragma unroll(BF16X3 || N_FRAGS > 1 ? 1 : 2)
    for (; slots < end; slots += 4, weights += 4 * TILE_N) {
        auto own = next;
        next = load<FRAGMENT_VECTORS>(slots + 4 + FragmentA::own_vector(0));
        mma_fragments<T, FRAGMENT_COLUMNS>(
            acc, M_FRAGS,
            [&](int i, FragmentA& a) { a.gather([&](int v) { return memory + min_of(rows[i] + own.at[v], p.zero); }); },
            [&](int j, FragmentB& b) { b.gather([&](int v) { return weights + v * TILE_N + 16 * j; }); });
    }
}

// It overlaps pack_weights.hip, before which all earlier kernels have ended.
EAGER_KERNEL(p, BLOCKS) {
    DYNAMIC_SHARED(memory);
    fill_tables(p, memory);
    auto sync = [] { __syncthreads(); };
    // Consecutive tiles of one step share the patch or the weights that the block has.
    auto steps = Steps<false, THREADS>::consecutive(p, memory);
    u32 kept_patch = ~0u, kept_stage = ~0u;
    bool is_patch_unusual = false, has_waited = false;
    for (u32 number = 0; number < steps.count;) {
        Accumulators acc = {};
        const Step* step;
        do {
            step = steps.at(p, number++, sync);
            if (step->is_empty) continue;
            auto copy_weights = [&] {
                const u8* from = p.packed + (u64)step->stage * p.stage_bytes;
                for (u32 at = threadIdx.x * 16; at < p.stage_bytes; at += THREADS * 16)
                    cp_async<16>(memory + p.weights + at, from + at, true);
            };
            // Otherwise the epilogue's barriers have come since the operands were last read.
            if (!p.keeps_operands) __syncthreads();
            if (has_waited && step->stage != kept_stage) copy_weights();
            if (step->patch != kept_patch)
                is_patch_unusual =
                    load_pixels(p, p.sources[0], p.inputs[0], memory, 0, step->boxes[0], step->channels[0]);
            // The first patch loads while the weights are being packed.
            if (!has_waited) griddep_wait(), copy_weights(), has_waited = true;
            if (p.keeps_operands) kept_patch = step->patch, kept_stage = step->stage;
            multiply(p, memory, acc, sync_and_vote(finish_weights(p, memory) | is_patch_unusual));
        } while (!step->is_last);
        if (p.partials) store_partials(p, p.partials + (u64)step->item * tile_partials(p), acc);
        else store_tile(p, memory, *step, acc, sync);
    }
    griddep_wait();
}
