// direct.hip's forward convolution and dgrad for wide layers of f16 or bf16, on Hopper's tensor cores: a persistent,
// warp-specialised kernel, as hopper.h describes. Tensor-core-bound if taps share the patch, and else bound by its
// loads.

#include "conv/direct/hopper.h"
#include "conv/direct/store.h"

INLINE void producer(const Params& p, u8* memory, u32 id) {
    auto steps = Steps<false, LOADER_THREADS>::strided(p, memory, 1 + id);
    for (u32 number = 0, count = 0; number < steps.count; number++) {
        const Step* step = steps.at(p, number, [&] { warpgroup_sync(2 + id); });
        if (step->is_empty || count++ % 2 != id) continue;
        State state(count - 1, p.stages);
        u32 stage = state.stage * p.stage_stride;
        auto copy_weights = [&] {
            if (threadIdx.x % LOADER_THREADS != 0) return;
            const u8* from = p.packed + (u64)step->stage * p.stage_bytes;
            tma_load(memory + p.weights + stage, from, p.stage_bytes, pipeline_in(memory).full[state.stage]);
        };
        pipeline_in(memory).producer_acquire(state);
        // The first patches load while the weights are being packed.
        if (count > 2) copy_weights();
        load_pixels(p, p.sources[0], p.inputs[0], memory, stage, step->boxes[0], step->channels[0]);
        if (count <= 2) griddep_wait(), copy_weights();
        commit_stage(memory, state);
    }
    griddep_wait();
}

template <int COUNT>
INLINE void multiply(const Params& p, const u8* memory, u32 stage, Accumulators& acc) {
    const u32* slots = (const u32*)(memory + p.weights + stage) + FIRST_SLOT;
    const Vec128* weights = (const Vec128*)(memory + p.weights + stage + p.header_bytes);
    u32 rows[COUNT], left = warp_shuffle(slots[-FIRST_SLOT], 0);
    UNROLL_FOR (int i = 0; i < COUNT; i++)
        rows[i] = stage + row_slot(p, memory, 16 * own_fragment(i) + FragmentA::own_row());
    slots += FragmentA::own_vector(0);
    auto own = load<FRAGMENT_VECTORS>(slots);
    NO_UNROLL_FOR (; left > 0; left--, weights += 4 * TILE_N) {
        FragmentA a[COUNT];
        UNROLL_FOR (int i = 0; i < COUNT; i++)
            a[i].gather([&](int v) { return memory + min_of(rows[i] + own.at[v], p.zero); });
        own = load<FRAGMENT_VECTORS>(slots += 4);
        multiply_fragments<COUNT, false>(acc, a, [&](int v) { return weights + v * TILE_N; }, 2 * TILE_N * 16, 128);
    }
}

INLINE void consumer(const Params& p, u8* memory) {
    auto steps = Steps<false, CONSUMER_THREADS>::strided(p, memory, 0);
    for (u32 number = 0, count = 0; number < steps.count;) {
        Accumulators acc = {};
        const Step* step = multiply_item(p, memory, steps, number, count, [&](auto blocks, u32 stage) {
            multiply<blocks.value>(p, memory, stage, acc);
        });
        if (p.partials) store_partials(p, p.partials + (u64)step->item * tile_partials(p), acc);
        else store_tile(p, memory, *step, acc, [] { sync_consumers(); });
    }
}

// It overlaps pack_weights.hip, before which all earlier kernels have ended.
EAGER_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    run_roles(p, memory, [&](u32 id) { producer(p, memory, id); }, [&] { consumer(p, memory); });
}
