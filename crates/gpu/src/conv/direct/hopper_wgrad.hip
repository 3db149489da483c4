// wgrad.hip's weight gradient for wide layers of f16 or bf16, on Hopper's tensor cores: a warp-specialised kernel, as
// hopper.h describes. wgmma reads dy where the producers put it. Bound by the tensor cores, or by loads of single
// elements.

#include "conv/direct/hopper.h"
#include "conv/direct/wgrad.h"

INLINE void producer(const Params& p, u8* memory, u32 id) {
    auto steps = Steps<true, LOADER_THREADS>::strided(p, memory, 1 + id);
    for (u32 number = 0, count = 0; number < steps.count; number++) {
        const Step* step = steps.at(p, number, [&] { warpgroup_sync(2 + id); });
        if (step->is_empty || count++ % 2 != id) continue;
        State state(count - 1, p.stages);
        pipeline_in(memory).producer_acquire(state);
        load_step(p, memory, state.stage * p.stage_stride, *step);
        fence_proxy_async();
        commit_stage(memory, state);
    }
}

template <int COUNT>
INLINE void multiply(const Params& p, u8* memory, u32 stage, Accumulators& acc) {
    const Source& dy = p.sources[1];
    const u32* pixels = pixel_slots(p, memory, stage) + FragmentA::transposed_k(0);
    u32 rows[COUNT], own[2] = {pixels[0], pixels[16]};
    UNROLL_FOR (int i = 0; i < COUNT; i++)
        rows[i] = weight_row_slot(p, memory, 16 * own_fragment(i) + FragmentA::transposed_row(0));
    NO_UNROLL_FOR (u32 k = 0; k < dy.pixels; k += FRAGMENT_K) {
        FragmentA a[COUNT];
        UNROLL_FOR (int i = 0; i < COUNT; i++)
            a[i].gather_transposed([&](int, int v) { return memory + min_of(rows[i] + own[v], p.zero); });
        UNROLL_FOR (int v = 0; v < 2; v++) own[v] = pixels[min_of(k + FRAGMENT_K, dy.pixels - FRAGMENT_K) + 16 * v];
        auto b_at = [&](int v) { return memory + dy.data + stage + (k + 16 * v) * 16; };
        multiply_fragments<COUNT, true>(acc, a, b_at, 128, dy.plane_bytes);
    }
}

INLINE void consumer(const Params& p, u8* memory) {
    auto steps = Steps<true, CONSUMER_THREADS>::strided(p, memory, 0);
    for (u32 number = 0, count = 0, item = blockIdx.x; number < steps.count; item += gridDim.x) {
        sync_consumers();
        fill_vector_slots(p, memory, item);
        sync_consumers();
        Accumulators acc = {};
        multiply_item(p, memory, steps, number, count, [&](auto blocks, u32 stage) {
            // For the producers' asynchronous copies.
            fence_proxy_async();
            multiply<blocks.value>(p, memory, stage, acc);
        });
        store_partials(p, p.partials + (u64)item * tile_partials(p), acc);
    }
}

RESIDENT_KERNEL(p, 1) {
    DYNAMIC_SHARED(memory);
    run_roles(p, memory, [&](u32 id) { producer(p, memory, id); }, [&] { consumer(p, memory); });
}
